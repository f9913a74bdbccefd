//! Finite-horizon dynamic programming. The kernel runs backward induction itself, because a check
//! would cost the same.
//!
//! The induction is generic over an `Arithmetic`. Most graphs allow integers with one common scale,
//! which need no gcd; parameters, and probabilities with unrelated denominators, need fractions.

mod common_denominator;
mod forward;
mod fractions;
mod integer;
pub(super) mod layers;
mod scaled;
mod series;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashMap;

use super::Fact;
use crate::math::Number;
use crate::model::{
    Budget, ChoiceId, Context, NodeId, Sense, SparseMdp, Stop, estimate_number_bytes,
};
pub use forward::{VisitGoal, count_visits};
use fractions::FractionArithmetic;
use layers::{LayerIndex, Layers};
use scaled::ScaledArithmetic;

/// The optimal expected discounted return over `horizon` steps.
pub struct Goal<'a> {
    /// The graph. Every node reachable in fewer than `horizon` steps must be expanded.
    pub graph: &'a SparseMdp,
    /// The nodes at time 0.
    pub roots: &'a [NodeId],
    /// The discount.
    pub discount: &'a Number,
    /// Whether payoffs are maximised or minimised.
    pub sense: Sense,
    /// The number of steps.
    pub horizon: usize,
    /// Whether to store an optimal choice for each time step and node.
    pub keep_policy: bool,
}

/// The optimal values of the roots.
#[derive(Clone, Debug, Default)]
pub struct InductionResult {
    best_choices: FxHashMap<NodeId, ChoiceId>,
    action_values: FxHashMap<ChoiceId, Quotient>,
    layers: Layers,
    /// From the last time to the first, an optimal choice for each node of the layer.
    policy: Vec<Box<[u32]>>,
}

impl InductionResult {
    /// The optimal value of `root`.
    pub fn value(&self, root: NodeId) -> Number {
        self.best_choices.get(&root).map(|&choice| self.action_value(choice)).unwrap_or_default()
    }

    /// The first optimal choice at `node`, if it is a root and the horizon is not 0.
    pub fn get_best_choice(&self, node: NodeId) -> Option<ChoiceId> {
        self.best_choices.get(&node).copied()
    }

    /// The optimal Q-value of `choice`, which must belong to a root. The horizon must not be 0.
    pub fn action_value(&self, choice: ChoiceId) -> Number {
        let Quotient { dividend, divisor } = &self.action_values[&choice];
        dividend / divisor
    }

    /// The first optimal choice at `node`, if the policy was stored and `node` is reachable at
    /// `time`.
    pub fn choice(&self, time: usize, node: NodeId) -> Option<ChoiceId> {
        let choices = self.policy.iter().rev().nth(time)?;
        Some(ChoiceId::new(
            choices[self.layers.get_layer(time).binary_search(&node).ok()?] as usize,
        ))
    }

    /// Stores `q_value` for `choice` at `root`, divided by the root's weight.
    fn record_q_value(
        &mut self,
        graph: &SparseMdp,
        root: NodeId,
        choice: ChoiceId,
        mut q_value: Quotient,
        budget: &Budget,
    ) -> Result<(), Stop> {
        if let Some(weight) = graph.weight(root) {
            q_value.divisor *= weight;
        }
        budget.charge_memory(
            estimate_number_bytes(&q_value.dividend) + estimate_number_bytes(&q_value.divisor),
        )?;
        self.action_values.insert(choice, q_value);
        Ok(())
    }
}

/// A quotient that is reduced only on demand.
#[derive(Clone, Debug)]
struct Quotient {
    dividend: Number,
    divisor: Number,
}

/// A representation of the values of two layers: the current one and the next one in time.
trait Arithmetic {
    /// Computes the Q-value of each choice at `node`, and returns the first best choice. Its
    /// Q-value is appended to the current layer. A node with no entry in `next_layer` has value 0.
    fn back_up_node(
        &mut self,
        node: NodeId,
        next_layer: &LayerIndex,
    ) -> Result<ChoiceId, InductionError>;

    /// The Q-value of `choice` at `node`, which must be the node most recently backed up.
    fn get_q_value(
        &mut self,
        node: NodeId,
        choice: ChoiceId,
        next_layer: &LayerIndex,
    ) -> Result<Quotient, InductionError>;

    /// Discounts the current layer's values, and makes it the next layer.
    fn step_back(&mut self) -> Result<(), InductionError>;
}

/// Why an arithmetic did not finish.
enum InductionError {
    /// It cannot represent the graph's numbers efficiently.
    Unsupported,
    Stopped(Stop),
}

impl<Cause: Into<Stop>> From<Cause> for InductionError {
    fn from(cause: Cause) -> InductionError {
        InductionError::Stopped(cause.into())
    }
}

/// Runs backward induction: with n steps left, v(n) is the best of r + γPv(n - 1), and v(0) is 0.
///
/// A positive factor does not change which choice is best, so in a graph whose nodes have
/// [weights](SparseMdp::weight) the same holds for each v times its node's weight.
pub fn run_backward_induction(
    goal: &Goal<'_>,
    context: &Context<'_>,
) -> Result<Fact<InductionResult>, Stop> {
    let budget = context.budget;
    let mut induction = budget.with_temporary_memory(|| {
        let layers = Layers::from_goal(goal, budget)?;
        if series::is_applicable(goal) {
            return series::sum_series(goal, &layers, budget);
        }
        let scaled = || sweep_layers(goal, &layers, ScaledArithmetic::new(goal, budget)?, budget);
        let result = budget.with_temporary_memory(scaled).or_else(|error| match error {
            InductionError::Unsupported => {
                sweep_layers(goal, &layers, FractionArithmetic::new(goal, context)?, budget)
            }
            stopped => Err(stopped),
        });
        match result {
            Ok(induction) => Ok(InductionResult { layers, ..induction }),
            Err(InductionError::Stopped(error)) => Err(error),
            Err(InductionError::Unsupported) => {
                Err(Stop::undecided("a non-terminal state has no available action"))
            }
        }
    })?;
    if !goal.keep_policy {
        induction.layers = Layers::default();
    }
    budget.charge_memory(
        induction.policy.iter().map(|choices| estimate_policy_bytes(choices.len())).sum(),
    )?;
    Ok(Fact(induction))
}

fn sweep_layers(
    goal: &Goal<'_>,
    layers: &Layers,
    mut arithmetic: impl Arithmetic,
    budget: &Budget,
) -> Result<InductionResult, InductionError> {
    let mut induction = InductionResult::default();
    let mut next_layer = LayerIndex::new(goal.graph);
    for time in (0..layers.count()).rev() {
        let layer = layers.get_layer(time);
        let mut policy = Vec::new();
        for &node in layer {
            let best = arithmetic.back_up_node(node, &next_layer)?;
            policy.extend(goal.keep_policy.then_some(best.index() as u32));
            if time > 0 {
                continue;
            }
            induction.best_choices.insert(node, best);
            for choice in goal.graph.choices(node) {
                let q_value = arithmetic.get_q_value(node, choice, &next_layer)?;
                induction.record_q_value(goal.graph, node, choice, q_value, budget)?;
            }
        }
        if goal.keep_policy {
            budget.charge_memory(estimate_policy_bytes(policy.len()))?;
            induction.policy.push(policy.into());
        }
        if time > 0 {
            arithmetic.step_back()?;
            next_layer.assign_layer(layer);
        }
    }
    Ok(induction)
}

fn estimate_policy_bytes(node_count: usize) -> u64 {
    48 + 8 * node_count as u64
}

/// Memory accounting for the values of two layers, whose storage is reused by subsequent layers.
#[derive(Default)]
struct LayerMemory {
    used: u64,
    charged: u64,
}

impl LayerMemory {
    /// Charges `budget` for one more value of `bytes` bytes in the current layer.
    #[inline]
    fn charge_value(&mut self, bytes: u64, budget: &Budget) -> Result<(), Stop> {
        self.used += bytes;
        let additional = self.used.saturating_sub(self.charged);
        self.charged += additional;
        budget.charge_memory(2 * additional)
    }

    fn start_next_layer(&mut self) {
        self.used = 0;
    }
}
