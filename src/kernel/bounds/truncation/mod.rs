//! Value bounds from a finite part of a graph and bounds on the payoffs of the rest.
//!
//! Theorem. Suppose that every expected payoff lies between `min_payoff` and `max_payoff`, and that
//! 0 does too if an episode can end. Then every expected return lies between those two divided by
//! 1 - γ. A Bellman backup of lower (or upper) bounds on the optimal values is again such a bound,
//! also if it is rounded outwards.
//!
//! No certificate is needed, because checking one would cost as much as these backups.

use num_traits::Zero;

use crate::kernel::Fact;
use crate::math::Rational;
use crate::model::{ChoiceId, Context, NodeId, Sense, SparseMdp, Stop};

/// The number of fractional bits of the fixed-point numbers, which all lie in [-1, 1].
const FRACTION_BITS: u32 = 60;
/// Bounds of at most this width, in units in the last place, are not tightened further.
const TARGET_WIDTH: i128 = 1 << 16;
/// The number of nodes that are backed up initially. Nodes further from the roots have less effect.
const INITIAL_NODE_COUNT: usize = 64;

/// The optimal expected discounted return in a partially explored graph without parameters.
pub struct Goal<'a> {
    /// The explored part of the graph.
    pub graph: &'a SparseMdp,
    /// The nodes whose values are summed, with their weights.
    pub roots: &'a [(NodeId, Rational)],
    /// The discount, below 1.
    pub discount: &'a Rational,
    /// Whether payoffs are maximised or minimised.
    pub sense: Sense,
    /// A lower bound on the expected payoff of a step. At most 0 if an episode can end.
    pub min_payoff: &'a Rational,
    /// An upper bound on the expected payoff of a step. At least 0 if an episode can end.
    pub max_payoff: &'a Rational,
}

/// Bounds on the goal's value.
#[derive(Clone, Debug)]
pub struct Bounds {
    /// The lower bound.
    pub low: Rational,
    /// The upper bound.
    pub high: Rational,
    /// The number of nodes that were backed up.
    pub node_count: usize,
    /// Whether the bounds are as tight as the fixed-point precision allows.
    pub is_final: bool,
}

/// Tightens the bounds until they reach the target width, stop improving, or have cost about
/// `work`.
pub fn compute_bounds(
    goal: &Goal<'_>,
    work: u64,
    context: &Context<'_>,
) -> Result<Fact<Bounds>, Stop> {
    let mut table = ValueTable::new(goal, context)?;
    let (mut node_count, mut work_done) = (INITIAL_NODE_COUNT.min(goal.graph.expanded_count()), 0);
    // A sweep has stalled if it changes no bound by more than this fraction of the gap.
    let stall_ratio = FixedPointInterval::from_rational(
        &((Rational::from(1) - goal.discount) / Rational::from(64)),
    )
    .low;
    loop {
        let (change, cost) = table.run_sweep(node_count)?;
        context.budget.charge_work(cost)?;
        work_done += cost;
        let widths = goal.roots.iter().map(|(node, _)| table.values[*node].width());
        let gap = widths.max().unwrap_or(0);
        let has_stalled = change <= (gap * stall_ratio) >> FRACTION_BITS;
        if gap <= TARGET_WIDTH
            || work_done >= work
            || (has_stalled && node_count == goal.graph.expanded_count())
        {
            let sum = |endpoint: fn(&FixedPointInterval) -> i128| -> Rational {
                let value = |node: &NodeId| Rational::from(endpoint(&table.values[*node]) as i64);
                let sum: Rational =
                    goal.roots.iter().map(|(node, weight)| value(node) * weight).sum();
                sum * &table.unit / Rational::from(1_i64 << FRACTION_BITS)
            };
            let (low, high) = (sum(|interval| interval.low), sum(|interval| interval.high));
            return Ok(Fact(Bounds { low, high, node_count, is_final: gap <= TARGET_WIDTH }));
        }
        if has_stalled {
            node_count = goal.graph.expanded_count().min(2 * node_count);
        }
    }
}

/// Two fixed-point numbers that enclose a real one.
#[derive(Clone, Copy, Default)]
struct FixedPointInterval {
    low: i128,
    high: i128,
}

impl FixedPointInterval {
    /// The enclosure of `number`, which must lie in [-1, 1].
    fn from_rational(number: &Rational) -> FixedPointInterval {
        let scaled = number * Rational::from(1_i64 << FRACTION_BITS);
        let to_integer = |endpoint: Rational| i128::from(endpoint.to_i64().unwrap_or_default());
        FixedPointInterval { low: to_integer(scaled.floor()), high: to_integer(scaled.ceil()) }
    }

    fn width(self) -> i128 {
        self.high - self.low
    }

    fn add(self, other: FixedPointInterval) -> FixedPointInterval {
        FixedPointInterval { low: self.low + other.low, high: self.high + other.high }
    }

    /// The product with `factor`, which must not be negative.
    fn multiply(self, factor: FixedPointInterval) -> FixedPointInterval {
        let low = self.low * if self.low < 0 { factor.high } else { factor.low };
        let high = self.high * if self.high < 0 { factor.low } else { factor.high };
        FixedPointInterval { low: low >> FRACTION_BITS, high: -(-high >> FRACTION_BITS) }
    }

    fn select_better(self, other: FixedPointInterval, sense: Sense) -> FixedPointInterval {
        let best = if sense == Sense::Reward { i128::max } else { i128::min };
        FixedPointInterval { low: best(self.low, other.low), high: best(self.high, other.high) }
    }
}

/// Bounds on the value of each node, and lazily computed enclosures of the graph's numbers.
struct ValueTable<'a> {
    goal: &'a Goal<'a>,
    /// The return that corresponds to the fixed-point value 1.
    unit: Rational,
    discount: FixedPointInterval,
    values: Vec<FixedPointInterval>,
    probabilities: Vec<Option<FixedPointInterval>>,
    payoffs: Vec<Option<FixedPointInterval>>,
    /// The work done since it was last charged to the budget.
    uncharged_work: u64,
}

impl<'a> ValueTable<'a> {
    fn new(goal: &'a Goal<'a>, context: &Context<'_>) -> Result<ValueTable<'a>, Stop> {
        let horizon = (Rational::from(1) - goal.discount).reciprocal();
        let max_magnitude = goal.min_payoff.abs().max(goal.max_payoff.abs());
        let unit = if max_magnitude.is_zero() { horizon.clone() } else { max_magnitude * &horizon };
        let constant_return =
            |payoff: &Rational| FixedPointInterval::from_rational(&(payoff * &horizon / &unit));
        let initial_bounds = FixedPointInterval {
            low: constant_return(goal.min_payoff).low,
            high: constant_return(goal.max_payoff).high,
        };
        let (node_count, number_count) = (goal.graph.node_count(), goal.graph.numbers().len());
        context.budget.charge_work(4 * (node_count + number_count) as u64)?;
        Ok(ValueTable {
            goal,
            unit,
            discount: FixedPointInterval::from_rational(goal.discount),
            values: vec![initial_bounds; node_count],
            probabilities: vec![None; number_count],
            payoffs: vec![None; number_count],
            uncharged_work: 0,
        })
    }

    /// Backs up the first `node_count` nodes in reverse order. Returns the maximum change, and the
    /// work done.
    fn run_sweep(&mut self, node_count: usize) -> Result<(i128, u64), Stop> {
        let mut change = 0;
        for node in (0..node_count).rev() {
            let mut best: Option<FixedPointInterval> = None;
            for choice in self.goal.graph.choices(NodeId::new(node)) {
                let backup = self.compute_backup(choice)?;
                best =
                    Some(best.map_or(backup, |best| best.select_better(backup, self.goal.sense)));
            }
            let old = self.values[node];
            let best = best.unwrap_or(old);
            self.values[node] =
                FixedPointInterval { low: old.low.max(best.low), high: old.high.min(best.high) };
            change = change.max(old.width() - self.values[node].width());
        }
        Ok((change, 1 + std::mem::take(&mut self.uncharged_work)))
    }

    fn compute_backup(&mut self, choice: ChoiceId) -> Result<FixedPointInterval, Stop> {
        let graph = self.goal.graph;
        let mut next_value = FixedPointInterval::default();
        for edge in graph.edges(choice) {
            next_value = next_value.add(
                self.values[edge.target].multiply(self.enclose_probability(edge.probability)?),
            );
        }
        self.uncharged_work += 3 + 3 * graph.edges(choice).len() as u64;
        Ok(self
            .enclose_payoff(graph.choice(choice).payoff)?
            .add(next_value.multiply(self.discount)))
    }

    fn enclose_probability(&mut self, index: u32) -> Result<FixedPointInterval, Stop> {
        if let Some(cached) = self.probabilities[index as usize] {
            return Ok(cached);
        }
        let probability = FixedPointInterval::from_rational(self.get_rational(index)?);
        Ok(*self.probabilities[index as usize].insert(probability))
    }

    fn enclose_payoff(&mut self, index: u32) -> Result<FixedPointInterval, Stop> {
        if let Some(cached) = self.payoffs[index as usize] {
            return Ok(cached);
        }
        let payoff = self.get_rational(index)?;
        if payoff < self.goal.min_payoff || payoff > self.goal.max_payoff {
            let reason = format!("the payoff {payoff} is outside the environment's payoff bounds");
            return Err(Stop::undecided(reason));
        }
        Ok(*self.payoffs[index as usize]
            .insert(FixedPointInterval::from_rational(&(payoff / &self.unit))))
    }

    fn get_rational(&mut self, index: u32) -> Result<&'a Rational, Stop> {
        let number = self.goal.graph.number(index);
        self.uncharged_work += 200 * number.word_count();
        number
            .as_rational()
            .ok_or_else(|| Stop::undecided("bounds require a model without parameters"))
    }
}

#[cfg(test)]
mod tests;
