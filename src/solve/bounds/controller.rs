//! A floating-point finite-state controller, improved by point-based policy iteration.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::belief_grid::BeliefGrid;
use super::bfs::Bfs;
use super::iterative_solver::{System, add_multiple};
use super::model::{FloatPomdp, SparseVector, normalize_weights, sum_weights};
use crate::model::{Context, Stop};

#[derive(Clone)]
pub struct Node {
    pub action: u32,
    /// The next node for each observation, in ascending order of observation.
    pub next: Vec<(u32, u32)>,
    /// The expected return from each hidden state (the node's alpha vector).
    pub values: Vec<f64>,
    /// For each observation, the witness belief for which the next node is chosen.
    witnesses: Rc<[(u32, SparseVector)]>,
}

impl Node {
    pub fn get_next_node(&self, observation: u32) -> Option<u32> {
        let index = self.next.binary_search_by_key(&observation, |&(observation, _)| observation);
        index.ok().map(|index| self.next[index].1)
    }
}

#[derive(Clone)]
pub struct Controller<'a> {
    model: &'a FloatPomdp,
    pub nodes: Vec<Node>,
    /// The nodes' values indexed by state, so that all nodes are evaluated on a belief in one pass.
    values_by_state: Vec<Vec<f64>>,
}

impl<'a> Controller<'a> {
    /// The controller with no nodes, whose value is worse than any policy's.
    pub fn new(model: &'a FloatPomdp) -> Controller<'a> {
        Controller {
            model,
            nodes: Vec::new(),
            values_by_state: vec![Vec::new(); model.state_count()],
        }
    }

    /// The node of maximum value at `weights`, and that value. Ties go to the lowest index.
    pub fn find_best_node(
        &self,
        weights: &[(u32, f64)],
        context: &Context<'_>,
    ) -> Result<(u32, f64), Stop> {
        context.budget.charge_work((15 + self.nodes.len() * (3 + weights.len()) / 12) as u64)?;
        let mut values = vec![0.0; self.nodes.len()];
        for &(state, weight) in weights {
            add_multiple(&mut values, weight, &self.values_by_state[state as usize]);
        }
        let mass = sum_weights(weights);
        let max_value = values.iter().copied().fold(mass * self.penalty_value(), f64::max);
        let node = values
            .iter()
            .position(|&value| value >= max_value - mass * self.model.step_tolerance());
        Ok((node.unwrap_or(0) as u32, max_value))
    }

    /// The controller's value at the roots.
    pub fn compute_lower_bound(&self, context: &Context<'_>) -> Result<f64, Stop> {
        self.model.roots.iter().map(|root| Ok(self.find_best_node(root, context)?.1)).sum()
    }

    /// The number of transitions of all nodes, summed over all states.
    pub fn count_transitions(&self) -> usize {
        let states = || 0..self.model.state_count() as u32;
        let choices = self.nodes.iter().flat_map(|node| {
            states().filter_map(|state| self.model.get_choice(state, node.action))
        });
        choices.map(|choice| choice.transitions.len()).sum()
    }

    /// Adds nodes for the points in `visits` at which a one-step backup improves most, and returns
    /// the controller in which every node has edges to the best next nodes.
    ///
    /// New edges can decrease values as well as increase them. So `self` keeps the best values of
    /// both controllers, which some policy attains, though its own edges may not. If the decrease
    /// persists, `should_restart` connects only new nodes, one for each visited point.
    pub fn improve_at_points(
        &mut self,
        grid: &BeliefGrid<'_>,
        visits: &[(usize, f64)],
        should_restart: bool,
        tolerance: f64,
        context: &Context<'_>,
    ) -> Result<Controller<'a>, Stop> {
        let mut improvements = Vec::new();
        for &(point, visits) in visits {
            if let Some((backup, value)) = self.compute_backup(grid, point, context)? {
                let improvement = value - self.find_best_node(&grid.beliefs[point], context)?.1;
                if improvement > tolerance + self.model.step_tolerance()
                    || self.nodes.is_empty()
                    || should_restart
                {
                    improvements.push((visits * improvement, point, backup));
                }
            }
        }
        improvements.sort_by(|left, right| right.0.total_cmp(&left.0));
        let (mut backups, mut new_nodes) = (FxHashSet::default(), Vec::new());
        for (_, point, backup) in improvements {
            let action = backup.0;
            if should_restart
                || (new_nodes.len() < 8 + self.nodes.len() / 2 && backups.insert(backup))
            {
                new_nodes.push(self.build_node(&grid.beliefs[point], action, context)?);
            }
        }
        let mut candidates =
            if should_restart { Controller::new(self.model) } else { self.clone() };
        candidates.nodes.extend(new_nodes);
        candidates.rebuild_index(context)?;
        let beliefs = || visits.iter().map(|&(point, _)| &grid.beliefs[point]);
        let mut linked = candidates.rebuild_edges(beliefs(), context)?;
        linked.evaluate_nodes(tolerance, context)?;
        let earlier = if should_restart { &self.nodes[..] } else { &[] };
        self.nodes = [&linked.nodes[..], &candidates.nodes, earlier].concat();
        self.rebuild_index(context)?;
        *self = self.rebuild_edges(beliefs(), context)?;
        self.rebuild_index(context)?;
        Ok(linked)
    }

    /// The value assigned to an unavailable action or a missing node.
    fn penalty_value(&self) -> f64 {
        -2.0 * self.model.horizon
    }

    /// The best action at `point` with the best next nodes, and its Q-value.
    fn compute_backup(
        &self,
        grid: &BeliefGrid<'_>,
        point: usize,
        context: &Context<'_>,
    ) -> Result<Option<(ConditionalPlan, f64)>, Stop> {
        let mut best: Option<(ConditionalPlan, f64)> = None;
        for choice in &grid.points[point].choices {
            let (mut next, mut q_value) = (Vec::new(), choice.reward);
            for successor in &grid.successors[choice.successors.clone()] {
                let (node, value) = self.find_best_node(&successor.weights, context)?;
                next.push(node);
                q_value += self.model.discount * value;
            }
            if best
                .as_ref()
                .is_none_or(|(_, max_value)| q_value > max_value + self.model.step_tolerance())
            {
                best = Some(((choice.action, next), q_value));
            }
        }
        Ok(best)
    }

    /// The node that takes `action`, and then moves to the best nodes for the successors of
    /// `belief`.
    fn build_node(
        &self,
        belief: &[(u32, f64)],
        action: u32,
        context: &Context<'_>,
    ) -> Result<Node, Stop> {
        // Observations that are impossible under `belief` use the successors of the uniform belief.
        let uniform: SparseVector =
            (0..self.model.state_count() as u32).map(|state| (state, 1.0)).collect();
        let mut witnesses = self.model.update_belief(belief, action, context)?.successors;
        witnesses.extend(self.model.update_belief(&uniform, action, context)?.successors);
        witnesses.sort_by_key(|&(observation, _)| observation);
        witnesses.dedup_by_key(|&mut (observation, _)| observation);
        let witnesses = witnesses
            .into_iter()
            .map(|(observation, weights)| (observation, normalize_weights(&weights)))
            .collect();
        let mut node = Node { action, next: Vec::new(), values: Vec::new(), witnesses };
        node.next = self.choose_next_nodes(&node, context)?;
        let value = |state: u32| {
            let (constant, terms) = self.build_equation(&node, state);
            constant
                + terms
                    .map(|(next, state, weight)| {
                        weight * self.nodes[next as usize].values[state as usize]
                    })
                    .sum::<f64>()
        };
        let values = uniform.iter().map(|&(state, _)| value(state)).collect();
        Ok(Node { values, ..node })
    }

    fn choose_next_nodes(
        &self,
        node: &Node,
        context: &Context<'_>,
    ) -> Result<Vec<(u32, u32)>, Stop> {
        let witnesses = node.witnesses.iter().filter(|_| !self.nodes.is_empty());
        witnesses
            .map(|(observation, weights)| {
                Ok((*observation, self.find_best_node(weights, context)?.0))
            })
            .collect()
    }

    /// The equation for the value of `node` in `state`: a constant, and weights on the values of
    /// (node, state) pairs.
    fn build_equation<'n>(
        &'n self,
        node: &'n Node,
        state: u32,
    ) -> (f64, impl Iterator<Item = (u32, u32, f64)> + 'n) {
        let choice = self.model.get_choice(state, node.action);
        let transitions = choice.into_iter().flat_map(|choice| &choice.transitions);
        let terms = transitions.filter_map(|&(observation, next, probability)| {
            Some((node.get_next_node(observation)?, next, self.model.discount * probability))
        });
        // Only the initial nodes have no edges.
        let unlinked =
            choice.iter().filter(|_| node.next.is_empty()).flat_map(|choice| &choice.transitions);
        let unlinked_weight: f64 =
            unlinked.map(|&(_, _, probability)| self.model.discount * probability).sum();
        (
            choice.map_or(self.penalty_value(), |choice| {
                choice.reward + unlinked_weight * self.penalty_value()
            }),
            terms,
        )
    }

    /// The nodes that are best for `beliefs`, and those reachable from them by best edges.
    fn rebuild_edges<'b>(
        &self,
        beliefs: impl Iterator<Item = &'b SparseVector>,
        context: &Context<'_>,
    ) -> Result<Controller<'a>, Stop> {
        let mut bfs = Bfs::new(self.nodes.len());
        for belief in beliefs.filter(|_| !self.nodes.is_empty()) {
            bfs.enqueue(self.find_best_node(belief, context)?.0);
        }
        let mut nodes = Vec::new();
        while let Some(index) = bfs.dequeue() {
            let links = self.choose_next_nodes(&self.nodes[index], context)?.into_iter();
            let next = links.map(|(observation, node)| (observation, bfs.enqueue(node))).collect();
            nodes.push(Node { next, ..self.nodes[index].clone() });
        }
        Ok(Controller { nodes, ..Controller::new(self.model) })
    }

    fn evaluate_nodes(&mut self, tolerance: f64, context: &Context<'_>) -> Result<(), Stop> {
        let (state_count, mut system) = (self.model.state_count() as u32, System::default());
        for node in &self.nodes {
            for state in 0..state_count {
                let (constant, terms) = self.build_equation(node, state);
                system.push(
                    constant,
                    terms.map(|(node, state, weight)| (node * state_count + state, weight)),
                );
            }
        }
        let mut values: Vec<f64> =
            self.nodes.iter().flat_map(|node| &node.values).copied().collect();
        system.solve(&mut values, tolerance, context)?;
        for (node, values) in self.nodes.iter_mut().zip(values.chunks(state_count as usize)) {
            node.values.copy_from_slice(values);
        }
        self.rebuild_index(context)
    }

    fn rebuild_index(&mut self, context: &Context<'_>) -> Result<(), Stop> {
        for (state, values) in self.values_by_state.iter_mut().enumerate() {
            values.clear();
            values.extend(self.nodes.iter().map(|node| node.values[state]));
        }
        context.budget.charge_work((self.nodes.len() * self.values_by_state.len()) as u64)
    }
}

/// An action, with the next node for each successor.
type ConditionalPlan = (u32, Vec<u32>);
