//! Policy iteration in floating point. It only proposes a policy, so its errors affect only running
//! time.

mod arithmetic;
mod payoffs;

use std::ops::Add;

use num_traits::One;

use super::exact::{Residuals, ScaledInteger};
use super::proper_policy::{StoppingPolicy, TerminationOptions};
use crate::kernel::expected_return::Goal;
use crate::math::Number;
use crate::model::{ChoiceId, Context, Edge, NodeId, Sense, Stop};
use crate::solve::linear::{Arithmetic, LuFactors, MatrixRow, find_components};
use arithmetic::{FloatArithmetic, FloatValue, approximate_number, to_scaled_float};
use payoffs::{GraphPayoffs, Payoffs, ShapedPayoffs};

/// Positive values below this are clamped to it in the first Gauss-Seidel sweep, so that a distant
/// reward does not underflow to 0.
const MIN_MAGNITUDE: f64 = 1e-280;
/// The maximum number of policy evaluations in one search.
const MAX_ROUNDS: usize = 1000;

/// A floating-point approximation of a goal.
pub struct Approximation<'a> {
    goal: &'a Goal<'a>,
    termination: &'a TerminationOptions,
    context: &'a Context<'a>,
    /// The graph's numbers. `weights` holds the same numbers times the discount.
    numbers: Vec<f64>,
    weights: Vec<f64>,
    /// `1 - discount`.
    termination_probability: f64,
}

impl<'a> Approximation<'a> {
    /// Returns `None` if every node has one choice, or a number has no value near the cell's sample
    /// point.
    pub fn new(
        goal: &'a Goal<'a>,
        termination: &'a TerminationOptions,
        context: &'a Context<'a>,
    ) -> Option<Self> {
        if goal.graph.choice_count() == goal.graph.node_count() {
            return None;
        }
        let numbers = goal.graph.numbers().map(|number| approximate_number(number, context));
        let numbers: Vec<f64> = numbers.collect::<Option<_>>()?;
        let discount = approximate_number(goal.discount, context)?;
        let weights = numbers.iter().map(|number| discount * number).collect();
        let termination_probability =
            approximate_number(&(Number::one() - goal.discount), context)?;
        Some(Approximation {
            goal,
            termination,
            context,
            numbers,
            weights,
            termination_probability,
        })
    }

    fn sign(&self) -> f64 {
        if self.goal.sense == Sense::Reward { 1.0 } else { -1.0 }
    }

    /// Replaces the initial `policy` by an approximately optimal one.
    pub fn improve_initial_policy(&self, policy: &mut StoppingPolicy) -> Result<(), Stop> {
        let payoffs =
            GraphPayoffs(self.numbers.iter().map(|number| self.sign() * number).collect());
        if !self.goal.discount.is_one() {
            // Later nodes are farther from the start, so one reverse sweep propagates their values
            // to it.
            let mut node_values = vec![FloatValue::default(); policy.len()];
            for node in self.goal.graph.expanded_nodes().rev() {
                self.run_sweep(&payoffs, [node].into_iter(), &mut node_values, policy);
                if (f64::MIN_POSITIVE..MIN_MAGNITUDE).contains(&node_values[node].value) {
                    node_values[node] = FloatValue::new(MIN_MAGNITUDE);
                }
            }
        }
        self.run_policy_iteration(&payoffs, policy)
    }

    /// Improves `policy` further, given the `residuals` of the previous policy.
    pub fn improve_with_residuals(
        &self,
        residuals: &Residuals,
        policy: &mut StoppingPolicy,
    ) -> Result<(), Stop> {
        let selected = policy
            .iter()
            .zip(&residuals.stops)
            .map(|(c, stop)| c.map_or(stop, |c| &residuals.choices[c]));
        let max_exponent = selected
            .filter(|residual| residual.0 != 0)
            .map(|residual| residual.1)
            .max()
            .unwrap_or(0);
        let scaled = |residuals: &[ScaledInteger]| {
            residuals
                .iter()
                .map(|&residual| self.sign() * to_scaled_float(residual, max_exponent))
                .collect()
        };
        self.run_policy_iteration(
            &ShapedPayoffs { choices: scaled(&residuals.choices), stops: scaled(&residuals.stops) },
            policy,
        )
    }

    /// Alternates policy evaluations with Gauss-Seidel sweeps, and gives both about the same work.
    fn run_policy_iteration(
        &self,
        payoffs: &impl Payoffs,
        policy: &mut StoppingPolicy,
    ) -> Result<(), Stop> {
        let (graph, budget) = (self.goal.graph, self.context.budget);
        let sweep_cost = (2 * graph.choice_count() + graph.edge_count()) as u64 / 2 + 1;
        let (mut next, mut backward) = (policy.clone(), true);
        for _ in 0..MAX_ROUNDS {
            budget.charge_work(policy.len() as u64)?;
            let spent = budget.used_work();
            // With discount 1 a policy may be improper. The exact search then determines the cause.
            let node_values =
                budget.with_temporary_memory(|| self.evaluate_policy(payoffs, &next))?;
            let Some(mut node_values) = node_values else { break };
            policy.clone_from(&next);
            for _ in 0..=(budget.used_work() - spent) / sweep_cost {
                budget.charge_work(sweep_cost)?;
                match backward {
                    true => self.run_sweep(
                        payoffs,
                        graph.expanded_nodes().rev(),
                        &mut node_values,
                        &mut next,
                    ),
                    false => {
                        self.run_sweep(payoffs, graph.expanded_nodes(), &mut node_values, &mut next)
                    }
                }
                backward = !backward;
                if next == *policy {
                    break;
                }
            }
            if next == *policy {
                break;
            }
        }
        Ok(())
    }

    /// Sets each of `nodes` in order to its best option and that option's value.
    fn run_sweep(
        &self,
        payoffs: &impl Payoffs,
        nodes: impl Iterator<Item = NodeId>,
        node_values: &mut [FloatValue],
        policy: &mut StoppingPolicy,
    ) {
        let graph = self.goal.graph;
        for node in nodes {
            let backup = |choice: ChoiceId| {
                let term = |edge: &Edge| {
                    node_values[edge.target] * self.weights[edge.probability as usize]
                };
                let payoff = FloatValue::new(payoffs.get_choice_payoff(graph, choice));
                graph.edges(choice).iter().map(term).fold(payoff, Add::add)
            };
            let (option, stopping) =
                (&mut policy[node], FloatValue::new(payoffs.get_stopping_payoff(node)));
            let mut best = option.map_or(stopping, backup);
            for choice in graph.choices(node) {
                let q_value = backup(choice);
                if q_value.exceeds(best) && self.termination.may_take(graph, node, choice) {
                    (best, *option) = (q_value, Some(choice));
                }
            }
            if self.termination.may_stop(node) && stopping.exceeds(best) {
                (best, *option) = (stopping, None);
            }
            node_values[node] = best;
        }
    }

    /// The values of `policy`, or `None` if some run under it never terminates.
    fn evaluate_policy(
        &self,
        payoffs: &impl Payoffs,
        policy: &StoppingPolicy,
    ) -> Result<Option<Vec<FloatValue>>, Stop> {
        let (graph, budget) = (self.goal.graph, self.context.budget);
        let edges = |node: usize| policy[node].map_or(&[][..], |choice| graph.edges(choice));
        budget
            .charge_work((0..policy.len()).map(|node| 50 + 15 * edges(node).len() as u64).sum())?;
        let (mut node_values, mut local_indices) =
            (vec![FloatValue::default(); policy.len()], vec![None; policy.len()]);
        let (mut matrix, mut values, mut magnitudes) = (Vec::new(), Vec::new(), Vec::new());
        for members in
            find_components(policy.len(), |node| edges(node).iter().map(|e| e.target.index()))
        {
            members
                .iter()
                .enumerate()
                .for_each(|(index, &member)| local_indices[member] = Some(index));
            matrix.clear();
            for &member in &members {
                let (termination_probability, payoff) = match policy[member] {
                    Some(choice) => (
                        self.compute_termination_probability(choice),
                        payoffs.get_choice_payoff(graph, choice),
                    ),
                    None => (1.0, payoffs.get_stopping_payoff(NodeId::new(member))),
                };
                let (mut row, mut right_side) = (
                    MatrixRow { row_sum: termination_probability, weights: Vec::new() },
                    FloatValue::new(payoff),
                );
                for edge in edges(member).iter().filter(|edge| edge.target.index() != member) {
                    let weight = self.weights[edge.probability as usize];
                    match local_indices[edge.target] {
                        Some(index) => row.weights.push((index, weight)),
                        None => {
                            (row.row_sum, right_side) = (
                                row.row_sum + weight,
                                right_side + node_values[edge.target] * weight,
                            )
                        }
                    }
                }
                matrix.push(row);
                values.push(right_side.value);
                magnitudes.push(right_side.magnitude);
            }
            if let [MatrixRow { row_sum: termination_probability, .. }] = matrix[..] {
                let Some(inverse) = FloatArithmetic.reciprocal(termination_probability) else {
                    return Ok(None);
                };
                (values[0], magnitudes[0]) = (values[0] * inverse, magnitudes[0] * inverse);
            } else {
                let Some(factors) = LuFactors::new(FloatArithmetic, &matrix, budget)? else {
                    return Ok(None);
                };
                factors.solve(&mut values);
                factors.solve(&mut magnitudes);
            }
            for ((member, value), size) in
                members.into_iter().zip(values.drain(..)).zip(magnitudes.drain(..))
            {
                (node_values[member], local_indices[member]) =
                    (FloatValue { value, magnitude: size }, None);
            }
        }
        Ok(Some(node_values))
    }

    /// The probability that the discount or `choice` terminates the run, computed without
    /// catastrophic cancellation.
    fn compute_termination_probability(&self, choice: ChoiceId) -> f64 {
        let graph = self.goal.graph;
        if !graph.choice(choice).may_terminate {
            return self.termination_probability;
        }
        let edges = graph.edges(choice).iter();
        let complement =
            1.0 - edges.clone().map(|edge| self.weights[edge.probability as usize]).sum::<f64>();
        if complement > 1.0 / 16.0 {
            return complement;
        }
        let continuation_probability: Number =
            edges.map(|edge| graph.number(edge.probability)).sum();
        approximate_number(
            &(Number::one() - self.goal.discount * continuation_probability),
            self.context,
        )
        .unwrap_or(complement)
    }
}
