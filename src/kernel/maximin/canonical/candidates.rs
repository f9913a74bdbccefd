//! The choices that a maximin policy may make.

use num_traits::Zero;
use rustc_hash::FxHashMap;

use super::LeastFavourablePrior;
use crate::kernel::elimination::add_product;
use crate::math::{Number, Relation};
use crate::model::hypothesis::{BeliefChoice, MultiObjectiveMdp, PolicyGraph, PolicyNode};
use crate::model::{Context, NodeId, Sense, Stop, Worklist};

/// A time and a node of the MDP. With no horizon, the time is always 0.
type TimedNode = (usize, NodeId);

/// The part of a multi-objective MDP that contains every maximin policy, on the histories that it produces.
///
/// A maximin policy's mean score under a least favourable prior is at least the maximin, which is
/// that prior's Bayes value. So it is Bayes-optimal, and with a positive discount each choice that
/// it makes with positive probability attains the Bayes value of its position.
#[derive(Clone, Debug)]
pub struct Candidates {
    /// The index of the position of each root.
    pub entries: Vec<usize>,
    /// The candidate steps at each position, in declaration order: at least one. Their `next` holds
    /// indices of positions.
    pub steps: Vec<Vec<PolicyNode>>,
    /// The number of steps that affect a score.
    pub(super) horizon: Option<usize>,
}

impl Candidates {
    /// Without a `prior`, every available choice is a candidate.
    pub(super) fn explore(
        momdp: &MultiObjectiveMdp,
        mut prior: Option<&LeastFavourablePrior>,
        context: &Context<'_>,
    ) -> Result<Candidates, Stop> {
        let mut horizon = momdp.horizon;
        if context.cell.is_zero(&momdp.discount)? {
            (horizon, prior) =
                (Some(momdp.nirvana_depth.max(1).min(horizon.unwrap_or(usize::MAX))), None);
        }
        let bayes = prior.map(|prior| BayesValues::compute(momdp, prior, context)).transpose()?;
        let mut positions = Worklist::<TimedNode>::default();
        let roots = momdp.roots.iter();
        let entries = roots.map(|root| positions.insert((0, root.target))).collect();
        let mut steps = Vec::new();
        while let Some((time, node)) = positions.pop() {
            let mut candidates = Vec::new();
            for (index, choice) in momdp.nodes[node].iter().enumerate() {
                context.budget.charge_work(40 + 40 * choice.edges.len() as u64)?;
                context.budget.charge_memory(64 + 8 * choice.edges.len() as u64)?;
                if let Some(bayes) = &bayes
                    && !bayes.is_optimal((time, node), choice, context)?
                {
                    continue;
                }
                let successors = list_successors(horizon, time, choice);
                let next = successors.map(|position| positions.insert(position)).collect();
                candidates.push(PolicyNode { node, choice: index, next });
            }
            steps.push(candidates);
        }
        Ok(Candidates { entries, steps, horizon })
    }

    /// The policy that takes the first candidate step at each position, with the same indices.
    pub fn build_first_policy(&self) -> PolicyGraph {
        let steps = self.steps.iter().map(|candidates| candidates[0].clone()).collect();
        PolicyGraph { initial_nodes: self.entries.clone(), nodes: steps }
    }
}

/// The position after each link of `choice`: none at the end of the `horizon`.
fn list_successors(
    horizon: Option<usize>,
    time: usize,
    choice: &BeliefChoice,
) -> impl Iterator<Item = TimedNode> {
    let next_time = time + usize::from(horizon.is_some());
    let links = choice.edges.iter().filter(move |_| horizon != Some(next_time));
    links.map(move |link| (next_time, link.target))
}

/// The optimal mean score under a prior, for each position at which it is finite.
struct BayesValues<'a> {
    mdp: &'a MultiObjectiveMdp,
    weights: &'a [Number],
    values: FxHashMap<TimedNode, Number>,
}

impl<'a> BayesValues<'a> {
    fn compute(
        momdp: &'a MultiObjectiveMdp,
        prior: &'a LeastFavourablePrior,
        context: &Context<'_>,
    ) -> Result<BayesValues<'a>, Stop> {
        let node_values = NodeId::enumerate(&prior.node_values);
        let values = node_values.filter_map(|(node, value)| Some(((0, node), value.clone()?)));
        let mut bayes =
            BayesValues { mdp: momdp, weights: &prior.weights, values: values.collect() };
        let layers = momdp.compute_layers(momdp.horizon.unwrap_or(0), context)?;
        for (time, layer) in layers.iter().enumerate().rev() {
            for &node in layer {
                let mut backups = Vec::new();
                for choice in &momdp.nodes[node] {
                    backups.extend(bayes.compute_backup(time, choice, context)?);
                }
                let best = Sense::Reward.find_first_best(backups, |backup| backup, context.cell)?;
                bayes.values.extend(best.map(|value| ((time, node), value)));
            }
        }
        Ok(bayes)
    }

    fn compute_backup(
        &self,
        time: usize,
        choice: &BeliefChoice,
        context: &Context<'_>,
    ) -> Result<Option<Number>, Stop> {
        let mut backup = Number::zero();
        let successors = list_successors(self.mdp.horizon, time, choice);
        for (link, position) in choice.edges.iter().zip(successors) {
            let Some(value) = self.values.get(&position) else { return Ok(None) };
            add_product(&mut backup, &(&link.probability * &self.mdp.discount), value, context)?;
        }
        for (member, gain) in &choice.payoffs {
            add_product(&mut backup, &self.weights[*member], gain, context)?;
        }
        Ok(Some(backup))
    }

    fn is_optimal(
        &self,
        position: TimedNode,
        choice: &BeliefChoice,
        context: &Context<'_>,
    ) -> Result<bool, Stop> {
        let backup = self.compute_backup(position.0, choice, context)?;
        let Some((backup, value)) = backup.zip(self.values.get(&position)) else {
            return Ok(false);
        };
        Ok(context.cell.compare(&backup, Relation::Equal, value)?)
    }
}
