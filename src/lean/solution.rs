//! The values of a graph's nodes on one cell, with the signs that the Lean checkers require.

use indexmap::{IndexMap, IndexSet};
use num_traits::{One, Zero};

use super::cell::{CellError, Fraction, LeanCell};
use super::graph::{Backup, Edge, Graph};
use super::model::{Controller, ControllerRow};
use crate::math::{Number, Relation};
use crate::model::{Context, Objective, Stop};
use crate::solve::{Equation, solve_system};

/// For each node, the actions that a policy takes with their probabilities.
type Choices = Vec<Vec<(usize, Number)>>;

/// The values of the nodes and of the starts.
pub struct Solution {
    pub denominator: Number,
    pub numerators: Vec<Number>,
    pub root_values: Vec<Fraction>,
}

#[derive(Clone, Copy)]
pub struct GraphSolver<'a> {
    pub graph: &'a Graph,
    pub objective: &'a Objective,
    pub cell: &'a LeanCell,
    pub context: &'a Context<'a>,
}

fn compute_mean(edges: &[Edge], values: &[Number]) -> Number {
    edges.iter().map(|edge| &edge.weight * &values[edge.target]).sum()
}

fn make_deterministic(actions: &[usize]) -> Choices {
    actions.iter().map(|&action| vec![(action, Number::one())]).collect()
}

impl GraphSolver<'_> {
    /// The values of `controller`, whose product graph this is.
    pub fn evaluate_controller(self, controller: &Controller) -> Result<Solution, CellError> {
        self.check_weights()?;
        for (_, probability) in controller.rows.iter().flat_map(|row| &row.choices) {
            self.cell.require_sign(probability, Relation::AtLeast)?;
        }
        let choices =
            self.graph.nodes.iter().map(|node| controller.rows[node.memory].choices.clone());
        self.build_solution(&self.compute_values(&choices.collect())?)
    }

    /// Values that no action improves, and a controller that takes the actions that attain them.
    pub fn find_optimum(self) -> Result<(Solution, Controller), CellError> {
        self.check_weights()?;
        let actions = GraphSolver { cell: &self.cell.get_midpoint(), ..self }.iterate_policies()?;
        let solution = self.build_solution(&self.compute_values(&make_deterministic(&actions))?)?;
        for (backups, numerator) in self.graph.backups.iter().zip(&solution.numerators) {
            for Backup { payoff, edges } in backups {
                let action_value = &solution.denominator * payoff
                    + &self.objective.discount * compute_mean(edges, &solution.numerators);
                let gap = self.objective.sense.compute_advantage(numerator, &action_value);
                self.cell.require_sign(&gap, Relation::AtLeast)?;
            }
        }
        Ok((solution, self.extract_controller(&actions)))
    }

    fn check_weights(self) -> Result<(), CellError> {
        let discount = &self.objective.discount;
        self.cell.require_sign(discount, Relation::AtLeast)?;
        self.cell.require_sign(&self.objective.normalization_factor(), Relation::AtLeast)?;
        if self.objective.horizon.is_none()
            && self.cell.compute_sign(&(Number::one() - discount))?.is_le()
        {
            return Err(
                Stop::undecided("the horizon is infinite, and the discount may be 1").into()
            );
        }
        let edges = self.graph.backups.iter().flatten().flat_map(|backup| &backup.edges);
        let weights: IndexSet<_> =
            edges.chain(self.graph.roots.iter().flatten()).map(|edge| &edge.weight).collect();
        weights.into_iter().try_for_each(|weight| self.cell.require_sign(weight, Relation::AtLeast))
    }

    fn compute_values(self, choices: &Choices) -> Result<Vec<Number>, Stop> {
        let mut equations = Vec::new();
        for (backups, choices) in self.graph.backups.iter().zip(choices) {
            let (mut constant, mut terms) = (Number::zero(), IndexMap::<usize, Number>::new());
            for (action, probability) in choices {
                constant +=
                    self.cell.specialize_number(&(probability * &backups[*action].payoff))?;
                for Edge { weight, target, .. } in &backups[*action].edges {
                    let weight = probability * weight * &self.objective.discount;
                    *terms.entry(*target).or_default() += self.cell.specialize_number(&weight)?;
                }
            }
            let terms = terms.into_iter().filter(|(_, weight)| !weight.is_zero()).collect();
            equations.push(Equation { constant, terms });
        }
        solve_system(equations, self.context)
    }

    /// An optimal action for each node, by policy iteration. The cell must be a point.
    fn iterate_policies(self) -> Result<Vec<usize>, CellError> {
        let mut actions = vec![0; self.graph.nodes.len()];
        loop {
            self.context.budget.charge_work(100 * self.graph.size as u64)?;
            let values = self.compute_values(&make_deterministic(&actions))?;
            let previous_actions = actions.clone();
            for (node, backups) in self.graph.backups.iter().enumerate() {
                let mut best = values[node].clone();
                for (action, Backup { payoff, edges }) in backups.iter().enumerate() {
                    let value = payoff + &self.objective.discount * compute_mean(edges, &values);
                    let advantage = self.objective.sense.compute_advantage(&value, &best);
                    if self.cell.compute_sign(&advantage)?.is_gt() {
                        (actions[node], best) = (action, value);
                    }
                }
            }
            if actions == previous_actions {
                return Ok(actions);
            }
        }
    }

    fn build_solution(self, values: &[Number]) -> Result<Solution, CellError> {
        let include_denominator =
            |common: Number, value: &Number| (value * &common).denominator() * common;
        let common = values.iter().fold(Number::one(), include_denominator);
        let (_, denominator) = self.cell.make_fraction(Number::one(), common)?;
        let compute_root_value = |edges: &Vec<Edge>| {
            let value = self.objective.normalization_factor() * compute_mean(edges, values);
            let value = self.cell.specialize_number(&value)?;
            self.cell.make_fraction(value.numerator(), value.denominator())
        };
        Ok(Solution {
            numerators: values.iter().map(|value| value * &denominator).collect(),
            root_values: self
                .graph
                .roots
                .iter()
                .map(compute_root_value)
                .collect::<Result<_, _>>()?,
            denominator,
        })
    }

    /// The controller that takes `actions`. After an observation it follows that observation's first
    /// edge, which is the only one unless the posterior is interpolated.
    fn extract_controller(self, actions: &[usize]) -> Controller {
        let (mut nodes, mut rows) = (IndexSet::new(), Vec::new());
        let mut pending = Some((0, self.graph.roots.concat()));
        while let Some((action, edges)) = pending {
            let mut row =
                ControllerRow { choices: vec![(action, Number::one())], ..Default::default() };
            for Edge { observation, target, .. } in edges {
                let successor = row.successors.entry((action, observation));
                successor.or_insert_with(|| nodes.insert_full(target).0 + 1);
            }
            pending = nodes.get_index(rows.len()).map(|&node| {
                (actions[node], self.graph.backups[node][actions[node]].edges.clone())
            });
            rows.push(row);
        }
        Controller { name: String::new(), rows }
    }
}
