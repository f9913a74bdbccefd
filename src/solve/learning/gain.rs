//! Optimal gains, by Howard's policy iteration for multichain models.

use num_traits::{One, Zero};

use crate::kernel::expected_return;
use crate::kernel::learning::gain::{Certificate, Goal, decide_sign, reduce_quotient};
use crate::math::{Number, Unreduced};
use crate::model::{ChoiceId, Context, NodeId, SparseMdp, Stop};
use crate::solve::expected_return::find_approximate_policy;
use crate::solve::linear::{self, Equation};

/// The initial policy is optimal, in floating point, for a discount whose effective horizon is this
/// many steps.
const INITIAL_POLICY_HORIZON: i64 = 1 << 22;

/// The gains and biases of a policy that no choice improves.
pub struct Optimum {
    pub solution: Certificate,
    /// A choice for each node.
    pub policy: Vec<ChoiceId>,
}

/// Solves the optimality equations.
pub fn solve_gains(goal: Goal<'_>, context: &Context<'_>) -> Result<Optimum, Stop> {
    let Goal { graph, sense } = goal;
    let discount = &Number::ratio(INITIAL_POLICY_HORIZON - 1, INITIAL_POLICY_HORIZON);
    let mut policy =
        find_approximate_policy(&expected_return::Goal { graph, discount, sense }, context)?;
    loop {
        let solution = context.budget.with_temporary_memory(|| {
            let anchors = find_anchors(graph, &policy, context)?;
            AnchoredChain { graph, policy: &policy, anchors, context }.compute_gain_and_bias()
        })?;
        if !improve_policy(goal, &solution, &mut policy, context)? {
            return Ok(Optimum { solution, policy });
        }
    }
}

/// A policy's Markov chain, stopped at one *anchor* node in each recurrent class, so that every run
/// terminates.
struct AnchoredChain<'a> {
    graph: &'a SparseMdp,
    policy: &'a [ChoiceId],
    /// The anchor of each recurrent node.
    anchors: Vec<Option<NodeId>>,
    context: &'a Context<'a>,
}

impl AnchoredChain<'_> {
    /// The gains, and the bias that is 0 at the anchors: the expected sum of payoff minus gain
    /// until an anchor is reached.
    fn compute_gain_and_bias(&self) -> Result<Certificate, Stop> {
        let payoff_sums =
            self.solve_sums(|_| true, |node| self.graph.payoff(self.policy[node]).clone())?;
        let steps = self.solve_sums(|node| self.anchors[node].is_some(), |_| Number::one())?;
        let mut gains = vec![Number::zero(); self.policy.len()];
        for node in (0..gains.len()).filter(|&node| self.is_anchor(node)) {
            gains[node] = reduce_quotient(&payoff_sums[node], self.context)?
                / reduce_quotient(&steps[node], self.context)?;
        }
        // Gains are large numbers and mostly equal, so they are expressed as multiples of the one
        // of greatest size.
        let unit = gains
            .iter()
            .filter(|gain| !gain.is_zero())
            .max_by_key(|gain| gain.word_count())
            .cloned();
        let Some(unit) = unit else { return Ok(Certificate { gains, biases: payoff_sums }) };
        let relative_gains =
            self.propagate_from_anchors(gains.iter().map(|gain| gain / &unit).collect())?;
        let relative_gain_sums = self.solve_sums(|_| true, |node| relative_gains[node].clone())?;
        let bias = |(payoff_sums, relative_gains): (&Unreduced, &Unreduced)| {
            self.context.budget.charge_work(200 + payoff_sums.word_count() * unit.word_count())?;
            Ok(payoff_sums.subtract_scaled(&unit, relative_gains))
        };
        let biases =
            payoff_sums.iter().zip(&relative_gain_sums).map(bias).collect::<Result<_, Stop>>()?;
        let gain = |relative_gain: &Number| {
            if relative_gain.is_one() { unit.clone() } else { relative_gain * &unit }
        };
        Ok(Certificate { gains: relative_gains.iter().map(gain).collect(), biases })
    }

    /// Given `values` that are 0 except at anchors, the expected value, from each node, of the
    /// anchor of the recurrent class that it reaches.
    fn propagate_from_anchors(&self, mut values: Vec<Number>) -> Result<Vec<Number>, Stop> {
        for (node, anchor) in self.anchors.iter().enumerate() {
            values[node] = anchor.map_or_else(Number::zero, |anchor| values[anchor].clone());
        }
        let entering =
            |node: usize| self.graph.compute_expectation(self.policy[node], |next| &values[next]);
        let transient = self.solve_sums(|node| self.anchors[node].is_none(), entering)?;
        for (value, part) in values.iter_mut().zip(transient).filter(|(_, part)| !part.is_zero()) {
            *value = reduce_quotient(&part, self.context)?;
        }
        Ok(values)
    }

    fn is_anchor(&self, node: usize) -> bool {
        self.anchors[node] == Some(NodeId::new(node))
    }

    /// The expected sums of `term` until the run terminates, leaves the nodes that satisfy
    /// `is_included`, or reaches an anchor.
    fn solve_sums(
        &self,
        is_included: impl Fn(usize) -> bool,
        term: impl Fn(usize) -> Number,
    ) -> Result<Vec<Unreduced>, Stop> {
        let equation = |node: usize| {
            let edges = self.graph.edges(self.policy[node]).iter();
            let terms = edges
                .map(|edge| (edge.target.index(), self.graph.number(edge.probability).clone()));
            let terms = terms.filter(|&(next, _)| is_included(next) && !self.is_anchor(next));
            Equation { constant: term(node), terms: terms.collect() }
        };
        let equations =
            (0..self.policy.len()).map(|node| is_included(node).then(|| equation(node)));
        linear::solve_unreduced(equations.map(Option::unwrap_or_default), self.context.budget)
    }
}

/// For each recurrent node of `policy`, the first node of its recurrent class.
fn find_anchors(
    graph: &SparseMdp,
    policy: &[ChoiceId],
    context: &Context<'_>,
) -> Result<Vec<Option<NodeId>>, Stop> {
    let mut chosen = vec![false; graph.choice_count()];
    policy.iter().for_each(|&choice| chosen[choice] = true);
    let in_end_component = graph.find_end_components(|choice| chosen[choice], context.budget)?;
    let mut anchors = vec![None; policy.len()];
    for class in graph.find_components(|choice| in_end_component[choice]) {
        let first = class.iter().copied().min();
        let anchor = first.filter(|&node| in_end_component[policy[node]]);
        class.iter().for_each(|&node| anchors[node] = anchor);
    }
    Ok(anchors)
}

/// Switches each node to the choice with the least gain residual, and then the least bias residual,
/// if that is strictly better. Returns whether any node switched.
fn improve_policy(
    goal: Goal<'_>,
    solution: &Certificate,
    policy: &mut [ChoiceId],
    context: &Context<'_>,
) -> Result<bool, Stop> {
    let (graph, budget, mut switched) = (goal.graph, context.budget, false);
    for node in graph.expanded_nodes() {
        let (current, mut min_gain_residual) = (policy[node], Number::zero());
        let mut min_bias_residual = Unreduced::default();
        for choice in graph.choices(node).filter(|&choice| choice != current) {
            let gain_residual = solution.compute_gain_residual(goal, node, choice, budget)?;
            let order = context.cell.sign(&(&gain_residual - &min_gain_residual))?;
            if order.is_gt() {
                continue;
            }
            let bias_residual = solution.compute_bias_residual(goal, node, choice, budget)?;
            if order.is_lt()
                || decide_sign(
                    &bias_residual.subtract_scaled(&Number::one(), &min_bias_residual),
                    context,
                )?
                .is_lt()
            {
                (min_gain_residual, min_bias_residual) = (gain_residual, bias_residual);
                (policy[node], switched) = (choice, true);
            }
        }
    }
    Ok(switched)
}
