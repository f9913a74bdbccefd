//! Helpers shared by the kernel's tests, and tests that apply to every prover.

use super::*;
use crate::diagnostic::Diagnostic;
use crate::math::Cell;
use crate::model::{Budget, Sense};

/// A prover that returns the same result for every goal.
pub struct FixedProver(pub Result<Certificate, Stop>);

impl Prover for FixedProver {
    fn prove(&self, _: &Goal<'_>, _: &Context<'_>) -> Result<Certificate, Stop> {
        self.0.clone()
    }
}

/// Calls `run` with a context that has no parameters and the default budget.
pub fn with_default_context<T>(run: impl FnOnce(&Context<'_>) -> T) -> T {
    run(&Context::new(&Cell::default(), &Budget::default()))
}

/// The fact or the rejection in `result`. Panics if the check did not complete.
#[track_caller]
pub fn expect_completed<T, Rejection>(
    result: Result<T, Failure<Rejection>>,
) -> Result<T, Rejection> {
    match result {
        Ok(fact) => Ok(fact),
        Err(Failure::Rejected(rejection)) => Err(rejection),
        Err(Failure::Stopped(error)) => panic!("the check stopped: {error}"),
    }
}

/// The reason why `result` is undecided. Panics if it is not undecided.
#[track_caller]
pub fn expect_undecided<T>(result: Result<T, Stop>) -> String {
    match result {
        Err(error @ Stop::Undecided(_)) => error.to_string(),
        _ => panic!("expected an undecided result"),
    }
}

fn prove_returns_with(prover: &FixedProver) -> Result<Fact<expected_return::OptimalReturns>, Stop> {
    let (graph, discount) = (&expected_return::examples::parse_graph(&["1"]), &1.into());
    let goal = expected_return::Goal { graph, discount, sense: Sense::Reward };
    with_default_context(|context| expected_return::prove_returns(&goal, prover, context))
}

#[test]
fn prover_input_error_becomes_undecided() {
    assert_eq!(
        expect_undecided(prove_returns_with(&FixedProver(Err(Diagnostic::new("bad").into())))),
        "bad"
    );
}

#[test]
fn rejects_a_certificate_of_another_family() {
    let certificate = Certificate::Maximin(maximin::Certificate::Inside(Vec::new()));
    assert_eq!(
        expect_undecided(prove_returns_with(&FixedProver(Ok(certificate)))),
        "the kernel rejected the certificate: it is for another kind of goal"
    );
}
