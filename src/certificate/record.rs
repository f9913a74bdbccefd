//! Records a prover's answers.

use std::cell::RefCell;
use std::sync::Arc;

use super::file::Answer;
use super::fingerprint::Fingerprint;
use crate::kernel::{Certificate, Goal, Prover};
use crate::model::{Context, Stop};

/// One answer of a prover, with the fingerprint of its goal.
#[derive(Clone, Debug)]
pub struct Attempt {
    pub(super) fingerprint: Fingerprint,
    pub(super) answer: Answer,
}

/// Forwards goals to `prover`, and appends each answer to `attempts` unless that is `None`.
pub(crate) struct Recorder<'a> {
    pub prover: &'a dyn Prover,
    pub attempts: Option<RefCell<Vec<Attempt>>>,
}

impl Prover for Recorder<'_> {
    fn is_replay(&self) -> bool {
        self.prover.is_replay()
    }

    fn get_chain_prover(&self) -> Option<&dyn Prover> {
        self.prover.get_chain_prover()
    }

    fn prove(&self, goal: &Goal<'_>, context: &Context<'_>) -> Result<Certificate, Stop> {
        let result = self.prover.prove(goal, context);
        if let Some(attempts) = &self.attempts {
            let answer = match &result {
                Ok(certificate) => Answer::Offered(Arc::new(certificate.clone())),
                Err(stop) => Answer::GaveUp(stop.to_string()),
            };
            let fingerprint = Fingerprint::compute(goal, context);
            attempts.borrow_mut().push(Attempt { fingerprint, answer });
        }
        result
    }
}
