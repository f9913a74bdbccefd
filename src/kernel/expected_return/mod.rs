//! Infinite-horizon expected returns on a finite graph. Policy evaluation is the case of one choice
//! at each node.
//!
//! A return diverges *favourably* if it tends to +∞ for rewards or -∞ for losses, and
//! *unfavourably* in the opposite case.

mod bellman;
#[cfg(test)]
pub(crate) mod examples;
mod occupancy;
mod path_sums;
#[cfg(test)]
mod tests;
mod undiscounted;
mod valuation;

use num_traits::One;
use serde::{Deserialize, Serialize};

use super::{Fact, Failure, Prover, get_checking_context};
use crate::math::{Number, Unreduced};
use crate::model::{Budget, ChoiceId, Context, NodeId, Sense, SparseMdp, Stop};
pub use occupancy::{OccupancyGoal, prove_occupancy};
pub(crate) use path_sums::prove_path_sums;
pub(crate) use valuation::{SignChecker, Valuation};

/// The optimal expected discounted return from every node of a fully explored graph.
pub struct Goal<'a> {
    /// The graph, fully explored.
    pub graph: &'a SparseMdp,
    /// The discount: the constant 1, or at least 0 and below 1 throughout the cell.
    pub discount: &'a Number,
    /// Whether payoffs are maximised or minimised.
    pub sense: Sense,
}

/// A prover's certificate.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Certificate {
    /// The optimal values, and a policy that attains them.
    Optimum {
        /// A value for each node. Where every policy's return diverges unfavourably, it is only a
        /// potential.
        #[serde(with = "crate::math::stored_unreduced")]
        values: Vec<Unreduced>,
        /// For each node, the index of the policy's choice among that node's choices.
        policy: Vec<u32>,
    },
    /// With discount 1, a recurrent class whose gain is better than 0.
    Divergence {
        /// Each node of the class, with the index of its choice and a potential.
        class: Vec<(NodeId, u32, Number)>,
    },
}

/// Why a certificate is rejected.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Rejection {
    /// A list has the wrong length, or a node or choice index is out of range.
    #[error("its dimensions or indices do not match the graph")]
    Malformed,
    /// A value differs from the backup of the policy's choice.
    #[error("at node {node} the value is {value}, but action {action} gives {backup}")]
    NotAttained {
        /// The node.
        node: NodeId,
        /// The index of the policy's action.
        action: u32,
        /// The value claimed.
        value: Number,
        /// The payoff plus the discounted expectation of the next values.
        backup: Number,
    },
    /// The backup of some action is better than the value.
    #[error(
        "at node {node} action {action} gives {backup}, which is better than the value {value}"
    )]
    Improvable {
        /// The node.
        node: NodeId,
        /// The index of the better action.
        action: u32,
        /// The value claimed.
        value: Number,
        /// The payoff plus the discounted expectation of the next values.
        backup: Number,
    },
    /// A potential has a pole in the cell.
    #[error("the potential at node {0} is undefined somewhere in the cell")]
    Pole(NodeId),
    /// The policy may enter a node from which every policy's return diverges.
    #[error("at node {0} the policy may reach a node whose return diverges")]
    RisksDivergence(NodeId),
    /// The policy stays forever in a zero-payoff end component, but the value is not 0.
    #[error("the policy never terminates from node {0}, where the value is not 0")]
    NonzeroIdleValue(NodeId),
    /// Staying forever has return 0, which is better than the value.
    #[error(
        "staying forever in the zero-payoff end component of node {0} is better than the value"
    )]
    IdlingIsBetter(NodeId),
    /// The class in a divergence certificate is not closed, or is not a single recurrent class.
    #[error("its nodes are not a recurrent class")]
    NotRecurrent,
    /// The potentials do not prove that the class's gain is better than 0.
    #[error("the gain of its recurrent class is not proved favourable")]
    NoGain,
}

/// The optimal expected returns, or the reason why they do not exist.
#[derive(Clone, Debug)]
pub enum OptimalReturns {
    /// No policy's return diverges favourably.
    Bounded(Optimum),
    /// Some policy cycles among these nodes forever, and its return diverges favourably.
    Unbounded(Vec<NodeId>),
    /// Some policy cycles among these nodes forever with average payoff 0, and its partial sums do
    /// not converge.
    Undefined(Vec<NodeId>),
}

/// Optimal values, and a policy that attains them all.
#[derive(Clone, Debug)]
pub struct Optimum {
    values: Vec<Unreduced>,
    policy: Vec<ChoiceId>,
    /// Whether every policy's return from the node diverges unfavourably.
    is_divergent: Vec<bool>,
    discount: Number,
}

impl Optimum {
    /// The optimal value of `node`, or `None` if it diverges unfavourably.
    pub fn value(&self, node: NodeId) -> Option<Number> {
        (!self.is_divergent[node]).then(|| self.values[node].to_reduced())
    }

    /// The weighted sum of the optimal values of `nodes`, or `None` if one diverges unfavourably.
    pub fn compute_weighted_value(&self, nodes: &[(NodeId, Number)]) -> Option<Number> {
        let is_finite = nodes.iter().all(|(node, _)| !self.is_divergent[*node]);
        let term = |(node, weight): &(NodeId, Number)| (weight.clone(), &self.values[*node]);
        is_finite.then(|| Unreduced::compute_weighted_sum(nodes.iter().map(term)).to_reduced())
    }

    /// The optimal Q-value of `choice`, or `None` if it diverges unfavourably.
    pub fn action_value(&self, graph: &SparseMdp, choice: ChoiceId) -> Option<Number> {
        let is_finite = graph.edges(choice).iter().all(|edge| !self.is_divergent[edge.target]);
        is_finite.then(|| {
            valuation::compute_backup(graph, &self.discount, &self.values, choice, None)
                .to_reduced()
        })
    }

    /// [`Optimum::value`], without the cost of putting it in lowest terms.
    pub fn unreduced_value(&self, node: NodeId) -> Option<&Unreduced> {
        (!self.is_divergent[node]).then(|| &self.values[node])
    }

    /// The optimal Q-value of `choice` minus the value of `node`, or `None` if it diverges
    /// unfavourably.
    pub fn compute_advantage(
        &self,
        graph: &SparseMdp,
        node: NodeId,
        choice: ChoiceId,
    ) -> Option<Unreduced> {
        let is_finite = graph.edges(choice).iter().all(|edge| !self.is_divergent[edge.target]);
        is_finite.then(|| {
            valuation::compute_backup(graph, &self.discount, &self.values, choice, Some(node))
        })
    }

    /// The choice of an optimal policy at a node.
    pub fn choice(&self, node: NodeId) -> ChoiceId {
        self.policy[node]
    }
}

/// Requests a certificate for `goal` from `prover`, and checks it.
pub fn prove_returns(
    goal: &Goal<'_>,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Fact<OptimalReturns>, Stop> {
    match super::request_certificate(prover, super::Goal::ExpectedReturn(goal), context)? {
        super::Certificate::ExpectedReturn(certificate) => {
            Ok(check_returns(goal, certificate, context)?)
        }
        _ => Err(super::make_wrong_family_error()),
    }
}

/// Checks a certificate against a goal.
pub fn check_returns(
    goal: &Goal<'_>,
    certificate: Certificate,
    context: &Context<'_>,
) -> Result<Fact<OptimalReturns>, Failure<Rejection>> {
    let graph = goal.graph;
    let context =
        &get_checking_context(graph.is_constant() && goal.discount.is_constant(), context);
    let returns = match certificate {
        _ if !graph.is_fully_explored() => return Err(Failure::Rejected(Rejection::Malformed)),
        Certificate::Divergence { class } => undiscounted::check_divergence(goal, &class, context)?,
        Certificate::Optimum { values, policy } => {
            let node_count = graph.node_count();
            let policy =
                graph.resolve_choice_offsets(&policy).filter(|_| values.len() == node_count);
            let policy = policy.ok_or(Failure::Rejected(Rejection::Malformed))?;
            charge_for_values(&values, context.budget)?;
            let (discount, is_divergent) = (goal.discount.clone(), vec![false; node_count]);
            let optimum = Optimum { values, policy, is_divergent, discount };
            if goal.discount.is_one() {
                undiscounted::check_optimum(goal, optimum, context)?
            } else {
                bellman::check_bellman(goal, &optimum, context)?;
                OptimalReturns::Bounded(optimum)
            }
        }
    };
    Ok(Fact(returns))
}

/// Charges `budget` for storing `values`, and for a product of two of them. A small certificate can
/// encode values with very large products.
fn charge_for_values(values: &[Unreduced], budget: &Budget) -> Result<(), Stop> {
    budget.charge_memory(values.iter().map(|value| value.numerator().byte_count()).sum())?;
    budget.charge_work(Unreduced::bound_term_count(values).saturating_pow(2))
}
