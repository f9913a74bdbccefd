//! Acyclic games in which Murphy sees the state, and the agent only a set of states that holds it.
//!
//! At a node the agent chooses an action. Murphy sees it and the state, and chooses a response,
//! which has a score and leads to states of later nodes. The agent observes only the branch, which
//! determines the next node. It maximises the expected sum of the scores.

mod deterministic;
mod equilibrium;
#[cfg(test)]
mod tests;

use serde::Serialize;

use crate::math::Number;
use crate::model::{Context, Sense, Stop};
pub use deterministic::{DeterministicValue, compute_deterministic_value};
pub use equilibrium::{
    BeliefNode, Equilibrium, Plan, Reply, Strategies, check_equilibrium, compute_plan_scores,
    prove_equilibrium,
};

/// The maximin score of a game.
#[derive(Serialize)]
pub struct Goal {
    /// The distribution over the states of node 0, at which the game begins.
    pub prior: Vec<Number>,
    /// The actions of each node, which has at least one.
    pub nodes: Vec<Vec<SupportAction>>,
    /// The nodes, each after all its successors.
    pub order: Vec<usize>,
}

/// One action at one node.
#[derive(Serialize)]
pub struct SupportAction {
    /// The next node for each observation.
    pub branches: Vec<usize>,
    /// For each state of the node, Murphy's responses. There is at least one.
    pub responses: Vec<Vec<Response>>,
}

/// One choice of Murphy.
#[derive(Serialize)]
pub struct Response {
    /// The expected score of the step.
    pub score: Number,
    /// The outcomes after which the game continues.
    pub successors: Vec<Successor>,
}

/// One outcome of a response.
#[derive(Serialize)]
pub struct Successor {
    /// The index of the branch.
    pub branch: usize,
    /// The index of the state within the branch's node.
    pub state: usize,
    /// The probability times the discount, which is not negative.
    pub weight: Number,
}

impl Goal {
    /// The number of states of `node`.
    pub fn count_states(&self, node: usize) -> usize {
        self.nodes[node][0].responses.len()
    }

    /// Whether no parameter occurs.
    fn is_constant(&self) -> bool {
        let responses = || self.nodes.iter().flatten().flat_map(|it| it.responses.iter().flatten());
        let weights = responses().flat_map(|it| &it.successors).map(|it| &it.weight);
        responses().map(|it| &it.score).chain(weights).chain(&self.prior).all(Number::is_constant)
    }

    /// The expected score of `action`, and the mass of each state in each branch, if the state has
    /// the distribution `belief` and Murphy's response in each state is drawn from `weights`.
    pub fn compute_step(
        &self,
        action: &SupportAction,
        belief: &[Number],
        weights: &[Vec<Number>],
        context: &Context<'_>,
    ) -> Result<(Number, Vec<Vec<Number>>), Stop> {
        let create_masses = |&node: &usize| vec![Number::default(); self.count_states(node)];
        let (mut score, mut masses) =
            (Number::default(), Vec::from_iter(action.branches.iter().map(create_masses)));
        for ((responses, probability), weights) in action.responses.iter().zip(belief).zip(weights)
        {
            for (response, weight) in responses.iter().zip(weights) {
                let mass = probability * weight;
                add_product(&mut score, &mass, &response.score, context)?;
                for successor in &response.successors {
                    add_product(
                        &mut masses[successor.branch][successor.state],
                        &mass,
                        &successor.weight,
                        context,
                    )?;
                }
            }
        }
        Ok((score, masses))
    }
}

/// Adds `left` times `right` to `sum`, and charges for it.
fn add_product(
    sum: &mut Number,
    left: &Number,
    right: &Number,
    context: &Context<'_>,
) -> Result<(), Stop> {
    *sum += left * right;
    context.budget.charge_work(40 * sum.word_count() + sum.word_count().pow(2))
}

/// The least of the non-empty `scores`.
fn find_minimum(
    scores: impl IntoIterator<Item = Number>,
    context: &Context<'_>,
) -> Result<Number, Stop> {
    Ok(Sense::Loss.find_first_best(scores, |score| score, context.cell)?.unwrap_or_default())
}
