//! Reduces a class in which the adversary has no choice to a class of plain environments.

use std::sync::Arc;

use super::hypothesis::MemoizedHypothesis;
use crate::analysis::learnability::EnvironmentClass;
use crate::analysis::model_ref::ModelRef;
use crate::analysis::rooted_environment::{InitialCondition, RootedEnvironment};
use crate::diagnostic::Span;
use crate::math::Number;
use crate::model::{Adversary, Stop, Value};

/// The adversary that selects the first distribution of every list.
struct FirstPickAdversary;

impl Adversary for FirstPickAdversary {
    fn choose_distribution(&self, _: Span, _: usize, _: &[Value]) -> Result<usize, Stop> {
        Ok(0)
    }
}

/// The environments of `hypotheses` with their `prior`, if every action has only one distinct pick.
pub(super) fn to_environment_class(
    hypotheses: &[MemoizedHypothesis],
    prior: Option<&[Number]>,
) -> Result<Option<EnvironmentClass>, Stop> {
    let mut members = Vec::new();
    for hypothesis in hypotheses {
        let (model, mdp) = (&hypothesis.key.model, &hypothesis.entry.mdp);
        let mut actions = mdp.list_reachable_nodes().flat_map(|node| mdp.list_actions(node));
        if actions.any(|available| available.picks.len() > 1) {
            return Ok(None);
        }
        let (model, environment) = match ModelRef::from_value(model) {
            ModelRef::Game(game) => {
                (Value::tuple([model.clone()]), game.fix_adversary(Arc::new(FirstPickAdversary)))
            }
            _ => (model.clone(), mdp.environment.clone()),
        };
        let (name, initial_condition) = (mdp.name.clone(), InitialCondition::Declared);
        members.push(RootedEnvironment { model, name, environment, initial_condition });
    }
    EnvironmentClass::new(members, prior.map(<[Number]>::to_vec)).map(Some)
}
