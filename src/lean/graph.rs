//! The nodes and edges of a certificate, which do not depend on the cell.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use num_traits::{One, Zero};

use super::model::{Controller, Model, Outcome};
use super::table::make_size_error;
use crate::math::{Number, Rational};
use crate::model::{Stop, normalize};

/// The number of reachable beliefs in a grid, besides the point masses.
const GRID_SIZE: usize = 16;

/// The maximum size of a probability of a belief, in machine words.
const MAX_PROBABILITY_WORDS: u64 = 16;

/// States in ascending order, with their probabilities.
type Belief = Vec<(usize, Number)>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct NodeKey {
    pub memory: usize,
    /// The remaining steps of a finite horizon, or 0.
    pub step_count: usize,
    pub belief: Belief,
}

#[derive(Clone)]
pub struct Edge {
    pub weight: Number,
    pub observation: usize,
    pub target: usize,
}

/// The expected payoff and the edges of one action at one node.
#[derive(Clone, Default)]
pub struct Backup {
    pub payoff: Number,
    pub edges: Vec<Edge>,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: IndexSet<NodeKey>,
    /// By node and action. An action that the controller does not take has an empty entry.
    pub backups: Vec<Vec<Backup>>,
    /// For each model, the edges from its start.
    pub roots: Vec<Vec<Edge>>,
    /// The number of transitions that Lean checks.
    pub size: usize,
}

/// What the nodes of a graph are.
#[derive(Clone, Copy)]
pub enum NodeKind<'a> {
    /// The controller's memories, each with a state.
    Product(&'a Controller),
    /// All reachable beliefs.
    Belief,
    /// The first reachable beliefs and the point masses. Others are convex combinations of these.
    Grid,
}

impl Graph {
    /// The graph of `models`, which have the same transitions.
    pub fn build(
        models: &[Model],
        horizon: Option<usize>,
        kind: NodeKind<'_>,
        max_size: usize,
    ) -> Result<Graph, Stop> {
        let (mut graph, model) = (Graph::default(), &models[0]);
        for start in models.iter().map(Model::list_start_outcomes) {
            let edges = graph.add_edges(start, (0, 0), horizon.unwrap_or(0), kind)?;
            graph.roots.push(edges);
        }
        let action_count = model.get_actions().len();
        while let Some(node) = graph.nodes.get_index(graph.backups.len()).cloned() {
            let actions: Vec<usize> = match kind {
                NodeKind::Product(controller) => {
                    controller.rows[node.memory].choices.iter().map(|(action, _)| *action).collect()
                }
                NodeKind::Belief | NodeKind::Grid => (0..action_count).collect(),
            };
            let mut backups = vec![Backup::default(); actions.last().map_or(0, |last| last + 1)];
            for action in actions {
                let mut outcomes = Vec::new();
                for (state, weight) in &node.belief {
                    outcomes.extend(model.list_outcomes(*state, action).into_iter().map(
                        |outcome| Outcome { probability: &outcome.probability * weight, ..outcome },
                    ));
                }
                graph.size += outcomes.len();
                if graph.size > max_size {
                    return Err(make_size_error(max_size));
                }
                let payoffs = outcomes.iter().map(|outcome| &outcome.probability * &outcome.payoff);
                backups[action].payoff = payoffs.sum();
                if node.step_count != 1 {
                    let step_count = node.step_count.saturating_sub(1);
                    backups[action].edges =
                        graph.add_edges(outcomes, (node.memory, action), step_count, kind)?;
                }
            }
            graph.backups.push(backups);
        }
        Ok(graph)
    }

    /// The edges for `outcomes`, which follow `source`, a memory and an action.
    fn add_edges(
        &mut self,
        outcomes: Vec<Outcome>,
        source: (usize, usize),
        step_count: usize,
        kind: NodeKind<'_>,
    ) -> Result<Vec<Edge>, Stop> {
        let mut branches = BTreeMap::<usize, BTreeMap<usize, Number>>::new();
        for Outcome { probability, observation, next, .. } in outcomes {
            *branches.entry(observation).or_default().entry(next).or_default() += probability;
        }
        let mut edges = Vec::new();
        for (observation, weights) in branches {
            let mut belief: Belief = weights.into_iter().collect();
            let (memory, parts) = match kind {
                NodeKind::Product(controller) => (
                    controller.get_next_memory(source.0, source.1, observation),
                    split_into_states(belief),
                ),
                NodeKind::Belief | NodeKind::Grid => {
                    let is_full = matches!(kind, NodeKind::Grid) && self.nodes.len() >= GRID_SIZE;
                    match is_full {
                        true => (0, self.interpolate_belief(belief)),
                        false => {
                            let probability = normalize(&mut belief);
                            require_small_polynomials(&belief)?;
                            (0, vec![(belief, probability)])
                        }
                    }
                }
            };
            for (belief, weight) in parts {
                let target = self.nodes.insert_full(NodeKey { memory, step_count, belief }).0;
                edges.push(Edge { weight, observation, target });
            }
        }
        Ok(edges)
    }

    /// The unnormalised `belief` as the greatest possible multiple of one grid belief, followed by
    /// point masses (sawtooth interpolation).
    fn interpolate_belief(&self, mut belief: Belief) -> Vec<(Belief, Number)> {
        let compute_multiple = |grid_belief: &Belief| {
            let ratios = grid_belief.iter().map(|(state, probability)| {
                let (_, weight) = belief.iter().find(|(other, _)| other == state)?;
                (weight / probability).as_rational().cloned()
            });
            ratios.collect::<Option<Vec<Rational>>>()?.into_iter().min()
        };
        let grid = self.nodes.iter().map(|node| &node.belief).filter(|belief| belief.len() > 1);
        let multiples = grid.filter_map(|belief| Some((belief, compute_multiple(belief)?)));
        let Some((grid_belief, multiple)) = multiples.max_by_key(|(_, multiple)| multiple.clone())
        else {
            return split_into_states(belief);
        };
        let multiple = Number::from(multiple);
        for (state, weight) in &mut belief {
            if let Some((_, probability)) = grid_belief.iter().find(|(other, _)| other == state) {
                *weight -= &multiple * probability;
            }
        }
        [vec![(grid_belief.clone(), multiple)], split_into_states(belief)].concat()
    }
}

fn split_into_states(belief: Belief) -> Vec<(Belief, Number)> {
    let support = belief.into_iter().filter(|(_, weight)| !weight.is_zero());
    support.map(|(state, weight)| (vec![(state, Number::one())], weight)).collect()
}

fn require_small_polynomials(belief: &Belief) -> Result<(), Stop> {
    if belief.iter().any(|(_, probability)| !probability.denominator().is_constant()) {
        return Err(Stop::undecided("a posterior is not a polynomial in the parameter"));
    }
    if belief.iter().any(|(_, probability)| probability.word_count() > MAX_PROBABILITY_WORDS) {
        return Err(Stop::undecided("the probabilities of its posteriors have too many digits"));
    }
    Ok(())
}
