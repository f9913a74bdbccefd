//! The lower bound: the value of a finite-state controller.

use std::collections::BTreeMap;

use num_traits::Zero;
use serde::{Deserialize, Serialize};

use super::pomdp::sum_weights;
use super::{CheckOutcome, Goal, Pomdp, Rejection, add_product, require_condition};
use crate::kernel::Failure;
use crate::math::Rational;
use crate::model::Context;

/// A deterministic policy with finitely many memory nodes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Controller {
    /// The initial node for each of the goal's roots.
    pub entries: Vec<u32>,
    /// The nodes.
    pub nodes: Vec<Node>,
}

/// One node of a [`Controller`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Node {
    /// The index of the action taken here.
    pub action: u32,
    /// The next node for each observation.
    pub next: BTreeMap<u32, u32>,
    /// The claimed expected return from this node, for each relevant hidden state.
    pub values: BTreeMap<u32, Rational>,
}

impl Controller {
    /// The value of `node` in `state`. If none is given, the POMDP's lower bound on every policy's
    /// return.
    fn get_value<'a>(&'a self, node: Option<&u32>, state: u32, pomdp: &'a Pomdp) -> &'a Rational {
        let node = node.and_then(|&node| self.nodes.get(node as usize));
        node.and_then(|node| node.values.get(&state)).unwrap_or(pomdp.min_return())
    }
}

/// Theorem. Suppose that no value exceeds, by more than ε ≥ 0, the reward of its node's action plus
/// the discounted expectation of the next values. Then any policy that follows `controller` for as
/// long as it specifies an available action has, from each node and state, an expected return of at
/// least the value minus ε times the horizon.
pub(super) fn check_lower_bound(
    goal: &Goal<'_>,
    controller: &Controller,
    context: &Context<'_>,
) -> CheckOutcome<Rational> {
    let Goal { pomdp, roots } = *goal;
    let targets = controller.nodes.iter().flat_map(|node| node.next.values());
    let exists = |&node: &u32| (node as usize) < controller.nodes.len();
    require_condition(targets.chain(&controller.entries).all(exists), Rejection::Malformed)?;
    require_condition(controller.entries.len() == roots.len(), Rejection::Malformed)?;

    let mut excess = Rational::zero();
    for (index, node) in controller.nodes.iter().enumerate() {
        for (&state, value) in &node.values {
            let unavailable = Failure::Rejected(Rejection::Unavailable { node: index, state });
            let choice = pomdp.get_choice(state, node.action).ok_or(unavailable)?;
            let mut next_value = Rational::zero();
            for transition in &choice.outcomes {
                let next = controller.get_value(
                    node.next.get(&transition.observation),
                    transition.next,
                    pomdp,
                );
                add_product(&mut next_value, &transition.probability, next, context)?;
            }
            let mut residual = &choice.reward - value;
            add_product(&mut residual, pomdp.discount(), &next_value, context)?;
            excess = excess.max(-residual);
        }
    }

    let (mut low, error_margin) = (Rational::zero(), -excess * pomdp.horizon());
    for (root, entry) in roots.iter().zip(&controller.entries) {
        add_product(&mut low, &sum_weights(root, context)?, &error_margin, context)?;
        for (state, weight) in root {
            add_product(
                &mut low,
                weight,
                controller.get_value(Some(entry), *state, pomdp),
                context,
            )?;
        }
    }
    Ok(low)
}
