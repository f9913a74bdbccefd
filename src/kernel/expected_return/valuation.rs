//! A value function, and the Bellman *residual* of each choice: its backup r + γPv minus its node's
//! value.

use num_traits::One;

use super::Goal;
use crate::math::{Estimate, EstimateAccumulator, Narrowing, Number, Relation, Unreduced};
use crate::model::{Budget, ChoiceId, Context, Edge, NodeId, SparseMdp, Stop};

/// The fixed work for one term of an exact sum, in addition to the work per word.
const WORK_PER_TERM: u64 = 60;

/// The payoff of `choice` plus the discounted expectation of the next `values`, minus the value of
/// `subtracted_node` if given.
pub(super) fn compute_backup(
    graph: &SparseMdp,
    discount: &Number,
    values: &[Unreduced],
    choice: ChoiceId,
    subtracted_node: Option<NodeId>,
) -> Unreduced {
    let one = Unreduced::from(&Number::one());
    let term = |edge: &Edge| (discount * graph.number(edge.probability), &values[edge.target]);
    let payoff = (graph.payoff(choice).clone(), &one);
    let subtracted_term = subtracted_node.map(|node| (-Number::one(), &values[node]));
    Unreduced::compute_weighted_sum(
        graph.edges(choice).iter().map(term).chain([payoff]).chain(subtracted_term),
    )
}

/// Compares numbers with 0 in a neighbourhood of the cell's sample point.
pub(crate) struct SignChecker<'a> {
    cell: Narrowing<'a>,
    budget: &'a Budget,
}

impl<'a> SignChecker<'a> {
    pub fn new(context: &Context<'a>) -> SignChecker<'a> {
        SignChecker { cell: Narrowing::new(context.cell), budget: context.budget }
    }

    pub fn holds(&mut self, number: &Unreduced, relation: Relation) -> Result<bool, Stop> {
        if let Some(sign) = self.cell.run_query(|cell| Ok(number.try_fast_sign(cell)))? {
            return Ok(relation.holds_for(sign));
        }
        self.budget.charge_work(number.word_count().saturating_pow(2) / 16)?;
        let number = number.to_reduced();
        Ok(self.cell.run_query(|cell| cell.holds(&number, relation))?)
    }

    /// Splits the cell, unless every result so far holds throughout it.
    pub fn finish(self) -> Result<(), Stop> {
        Ok(self.cell.finish()?)
    }
}

/// Estimates of all the operands of a residual.
struct Estimates {
    values: Vec<Estimate>,
    /// Each of the graph's numbers, undiscounted and discounted.
    numbers: Vec<(Estimate, Estimate)>,
}

impl Estimates {
    /// Returns `None` if a parameter occurs.
    fn new(goal: &Goal<'_>, values: &[Unreduced]) -> Option<Estimates> {
        let estimate =
            |number: &Number| Some(number.as_rational()?.with_parts(Estimate::from_quotient));
        let both = |number| estimate(number).zip(estimate(&(goal.discount * number)));
        Some(Estimates {
            values: values.iter().map(Unreduced::to_estimate).collect::<Option<_>>()?,
            numbers: goal.graph.numbers().map(both).collect::<Option<_>>()?,
        })
    }
}

/// A value for each node of a goal's graph.
pub(crate) struct Valuation<'a> {
    goal: &'a Goal<'a>,
    values: &'a [Unreduced],
    estimates: Option<Estimates>,
}

impl<'a> Valuation<'a> {
    pub fn new(goal: &'a Goal<'a>, values: &'a [Unreduced]) -> Valuation<'a> {
        Valuation { goal, values, estimates: Estimates::new(goal, values) }
    }

    /// The Bellman residual of `choice` at `node`.
    pub fn compute_residual(
        &self,
        node: NodeId,
        choice: ChoiceId,
        context: &Context<'_>,
    ) -> Result<Unreduced, Stop> {
        let Goal { graph, discount, .. } = self.goal;
        let nodes = graph.edges(choice).iter().map(|edge| edge.target).chain([node]);
        context.budget.charge_work(
            nodes
                .map(|n| WORK_PER_TERM + self.values[n].numerator().estimate_arithmetic_cost())
                .sum(),
        )?;
        Ok(compute_backup(graph, discount, self.values, choice, Some(node)))
    }

    /// The mantissa and the exponent of the residual of `choice`, if the estimates determine them.
    /// Its sign is then certain.
    #[inline]
    pub fn estimate_residual(&self, node: NodeId, choice: ChoiceId) -> Option<(i128, i64)> {
        let (graph, Estimates { values, numbers }) = (self.goal.graph, self.estimates.as_ref()?);
        let mut accumulator = EstimateAccumulator::new(-values[node]);
        if graph.choice(choice).has_payoff {
            accumulator.add(numbers[graph.choice(choice).payoff as usize].0);
        }
        for edge in graph.edges(choice) {
            accumulator.add_product(numbers[edge.probability as usize].1, values[edge.target]);
        }
        accumulator.to_certain_sum()
    }

    /// Whether the estimates prove that the backup of `choice` is strictly worse than the value of
    /// `node`.
    #[inline]
    pub fn is_provably_worse(&self, node: NodeId, choice: ChoiceId) -> bool {
        let worse = self.goal.sense.opposite().improvement_relation();
        self.estimate_residual(node, choice)
            .is_some_and(|(mantissa, _)| worse.holds_for(mantissa.cmp(&0)))
    }
}
