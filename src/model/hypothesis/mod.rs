//! Hypotheses: credal sets of environments, from which the adversary (Murphy) chooses.

mod common_actions;
mod extended_policy;
mod history_product;
mod history_trie;
mod multi_objective_mdp;
mod nirvana_state;
mod partial_policy;
mod policy_graph;
mod policy_histories;
mod predictor;
mod reachable_steps;
mod repeated;
mod rerooted;
mod traces;
mod update;

use std::sync::Arc;

use num_traits::{One, Zero};

use crate::math::Number;
use crate::model::core::{Context, Environment, Stop, Value, Weighted};
use crate::model::environment::{Member, Mixture};
pub use common_actions::CommonActions;
pub use extended_policy::ExtendedPolicy;
pub use multi_objective_mdp::{BeliefChoice, BeliefEdge, MultiObjectiveMdp};
pub use nirvana_state::NirvanaAdapter;
pub use partial_policy::PartialPolicy;
pub use policy_graph::{PolicyGraph, PolicyNode};
pub use policy_histories::{compute_history_distribution, reaches_nirvana};
pub use predictor::Predictor;
pub use reachable_steps::{
    DeterminismCheck, ObservationRecorder, execute_reachable_steps, explore_payoff_range,
};
pub use repeated::{RepeatedEnvironment, RepeatedGame, RepeatedPredictor};
pub use traces::{Event, PolicyEvents, TraceExplorer};
pub use update::HistoryUpdate;

/// One member of a hypothesis: an environment with a mass λ and an offset b.
///
/// The value of a policy is b + accrued return + continuing mass × prefix discount × V, where V is
/// its value in `environment` and the prefix discount is that of the [`Hypothesis`].
#[derive(Clone)]
pub struct AMeasure {
    /// Its name in proofs.
    pub name: String,
    /// The cache key of results about `environment`.
    pub key: Value,
    /// The environment, rerooted after the history so far. It is irrelevant if the continuing mass
    /// is 0.
    pub environment: Arc<dyn Environment>,
    /// λ.
    pub mass: Number,
    /// b.
    pub offset: Number,
    /// The part of λ in which the episode continues: the constant 0, or positive throughout the
    /// cell.
    pub continuing_mass: Number,
    /// λ times the expected return on the history so far.
    pub accrued_return: Number,
    /// The accrued return, split by the initial states of `environment`. It is empty if all parts
    /// are 0.
    accrued_by_start: Vec<Number>,
    /// The number of steps within which Nirvana is reached, if it ever is.
    pub nirvana_depth: usize,
    /// Whether it may reach Nirvana with a finite payoff, where a policy needs a [`NirvanaAdapter`].
    pub has_finite_nirvana: bool,
}

impl AMeasure {
    /// The a-measure of `environment` with λ = 1 and b = 0.
    pub fn from_environment(
        name: String,
        key: Value,
        environment: Arc<dyn Environment>,
    ) -> AMeasure {
        AMeasure {
            name,
            key,
            environment,
            mass: Number::one(),
            offset: Number::zero(),
            continuing_mass: Number::one(),
            accrued_return: Number::zero(),
            accrued_by_start: Vec::new(),
            nirvana_depth: 0,
            has_finite_nirvana: false,
        }
    }

    /// Whether the continuing mass is positive, so that the value may depend on the policy.
    pub fn is_continuing(&self) -> bool {
        !self.continuing_mass.is_zero()
    }

    /// Whether it is a probability distribution with no offset and no accrued return.
    pub fn is_unweighted(&self) -> bool {
        self.continuing_mass.is_one()
            && self.mass.is_one()
            && self.offset.is_zero()
            && self.accrued_return.is_zero()
    }

    /// The part of the value that does not depend on the policy.
    pub fn constant_return(&self) -> Number {
        &self.offset + &self.accrued_return
    }

    /// (λ, b) times the positive `factor`.
    pub fn scale_by(&self, factor: &Number) -> AMeasure {
        AMeasure {
            mass: &self.mass * factor,
            offset: &self.offset * factor,
            continuing_mass: &self.continuing_mass * factor,
            accrued_return: &self.accrued_return * factor,
            accrued_by_start: self.accrued_by_start.iter().map(|part| part * factor).collect(),
            ..self.clone()
        }
    }

    /// The sum of `terms`, which must not be empty.
    pub fn from_sum(
        name: String,
        terms: &[AMeasure],
        context: &Context<'_>,
    ) -> Result<AMeasure, Stop> {
        let sum_field = |part: fn(&AMeasure) -> &Number| terms.iter().map(part).sum::<Number>();
        let continuing_mass = sum_field(|term| &term.continuing_mass);
        let (mut members, mut keys, mut accrued_by_start) = (Vec::new(), Vec::new(), Vec::new());
        for term in terms.iter().filter(|term| term.is_continuing()) {
            let weight = &term.continuing_mass / &continuing_mass;
            keys.push(Value::tuple([term.key.clone(), weight.clone().into()]));
            members.push(term.to_member(weight));
            let end = accrued_by_start.len() + term.environment.checked_start(context)?.len();
            accrued_by_start.extend(term.accrued_by_start.iter().cloned());
            accrued_by_start.resize(end, Number::zero());
        }
        Ok(AMeasure {
            name,
            key: Value::tuple([Value::symbol("mix"), Value::list(keys)]),
            environment: match members.is_empty() {
                true => terms[0].environment.clone(),
                false => Arc::new(Mixture::new(members)?),
            },
            mass: sum_field(|term| &term.mass),
            offset: sum_field(|term| &term.offset),
            continuing_mass,
            accrued_return: sum_field(|term| &term.accrued_return),
            accrued_by_start,
            nirvana_depth: terms.iter().map(|term| term.nirvana_depth).max().unwrap_or(0),
            has_finite_nirvana: terms.iter().any(|term| term.has_finite_nirvana),
        })
    }

    /// The a-measure of `environment`, which [`Predictor::fix_answers`] returned.
    pub fn from_answers(name: String, key: Value, environment: Arc<dyn Environment>) -> AMeasure {
        AMeasure { has_finite_nirvana: true, ..AMeasure::from_environment(name, key, environment) }
    }

    fn to_member(&self, weight: Number) -> Member {
        Member { name: self.name.clone(), environment: self.environment.clone(), weight }
    }
}

/// The convex hull of one or more a-measures, from which the adversary chooses knowing the policy.
#[derive(Clone)]
pub struct Hypothesis {
    /// The a-measures.
    pub members: Vec<AMeasure>,
    /// The discount accumulated over the steps of previous updates.
    pub prefix_discount: Number,
}

/// The continuing members of a hypothesis, as one environment.
pub struct JointMixture {
    /// Their uniform [`Mixture`].
    pub mixture: Arc<dyn Environment>,
    /// For each, its index in the hypothesis, and the factor from a probability in the mixture to
    /// its mass.
    member_scales: Weighted<usize>,
}

impl Hypothesis {
    /// The hypothesis of `members`, before any update.
    pub fn new(members: Vec<AMeasure>) -> Hypothesis {
        Hypothesis { members, prefix_discount: Number::one() }
    }

    /// The number of steps within which any member reaches Nirvana.
    pub fn nirvana_depth(&self) -> usize {
        let continuing_mass = self.members.iter().filter(|member| member.is_continuing());
        continuing_mass.map(|member| member.nirvana_depth).max().unwrap_or(0)
    }

    /// The uniform mixture of the continuing members, if there are any.
    pub fn build_joint_mixture(&self) -> Result<Option<JointMixture>, Stop> {
        let indices: Vec<usize> =
            (0..self.members.len()).filter(|&index| self.members[index].is_continuing()).collect();
        if indices.is_empty() {
            return Ok(None);
        }
        let weight = Number::from(indices.len()).reciprocal();
        let members = indices.iter().map(|&index| self.members[index].to_member(weight.clone()));
        let member_scales =
            indices.iter().map(|&index| (index, &self.members[index].continuing_mass / &weight));
        Ok(Some(JointMixture {
            mixture: Arc::new(Mixture::new(members.collect())?),
            member_scales: member_scales.collect(),
        }))
    }
}
