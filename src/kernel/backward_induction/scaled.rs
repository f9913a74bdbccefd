//! Backward induction in integers: the values of a layer share one denominator, its scale.
//!
//! With d the common denominator of a node's probabilities and payoffs, d times each of its
//! Q-values is an integer at the next layer's scale. The scale is then multiplied by the least
//! factor that makes every best Q-value an integer, so denominators that cancel, as a posterior's
//! do, do not accumulate.

use std::mem::{replace, swap};

use num_bigint::BigInt;
use num_integer::gcd;
use num_traits::ToPrimitive;

use super::integer::Integer;
use super::{Arithmetic, Goal, InductionError, LayerIndex, LayerMemory, Quotient};
use crate::math::Number;
use crate::model::{Budget, ChoiceId, NodeId, Sense};

/// The maximum number of words by which one step may lengthen the scale. A layer that needs more
/// has unrelated denominators, and a fraction at each node is smaller.
const MAX_GROWTH_WORDS: u64 = 16;

/// If the probabilities have a common denominator of at most this, the scale is multiplied by it at
/// every step. That may waste a few bits, and it saves a division at each node.
const MAX_STEADY_GROWTH: u64 = 1 << 20;

/// A probability or a payoff.
struct Term {
    numerator: Integer,
    denominator: u64,
}

impl Term {
    fn from_number(number: &Number) -> Option<Term> {
        number.as_rational()?.with_parts(|numerator, denominator| {
            Some(Term { numerator: numerator.into(), denominator: denominator.to_u64()? })
        })
    }

    /// Adds `self * value * multiple` to `sum`. The denominator must divide `multiple`. Returns the
    /// work done.
    #[inline(always)]
    fn add_scaled_product(&self, value: &Integer, multiple: u64, sum: &mut Integer) -> u64 {
        let factor = if multiple == self.denominator { 1 } else { multiple / self.denominator };
        sum.add_product(&self.numerator, value, factor);
        2 + self.numerator.word_count() * value.word_count() / 8
    }
}

pub(super) struct ScaledArithmetic<'a> {
    goal: &'a Goal<'a>,
    budget: &'a Budget,
    /// The graph's numbers.
    terms: Vec<Term>,
    /// The numerator and the denominator of the discount.
    discount: (Integer, Integer),
    /// The common denominator of each node, or 0 until it is needed.
    denominators: Vec<u64>,
    /// The discounted values of the next layer, times `scale`. Any further entries are unused
    /// buffers.
    next_values: Vec<Integer>,
    scale: Integer,
    /// The values of this layer, each times `scale` and its entry of `divisors`.
    values: Vec<Integer>,
    divisors: Vec<u64>,
    /// The least common multiple of `divisors` and `steady_growth`.
    growth: Integer,
    steady_growth: u64,
    scratch: [Integer; 2],
    memory: LayerMemory,
}

impl<'a> ScaledArithmetic<'a> {
    pub fn new(
        goal: &'a Goal<'a>,
        budget: &'a Budget,
    ) -> Result<ScaledArithmetic<'a>, InductionError> {
        let discount = goal.discount.as_rational().ok_or(InductionError::Unsupported)?;
        let word_count: u64 = goal.graph.numbers().map(|number| 8 + number.word_count()).sum();
        budget.charge_work(2 * word_count)?;
        budget.charge_memory(8 * word_count + 12 * goal.graph.node_count() as u64)?;
        let terms: Option<Vec<Term>> = goal.graph.numbers().map(Term::from_number).collect();
        let terms = terms.ok_or(InductionError::Unsupported)?;
        let probabilities =
            goal.graph.expanded_nodes().flat_map(|node| goal.graph.edges_from(node));
        budget.charge_work(goal.graph.edge_count() as u64)?;
        let probabilities = probabilities.map(|edge| edge.probability);
        let steady_growth =
            compute_common_denominator(probabilities, &terms, MAX_STEADY_GROWTH).unwrap_or(1);
        Ok(ScaledArithmetic {
            goal,
            budget,
            terms,
            discount: discount
                .with_parts(|numerator, denominator| (numerator.into(), denominator.into())),
            denominators: vec![0; goal.graph.expanded_count()],
            next_values: Vec::new(),
            scale: Integer::from(1),
            values: Vec::new(),
            divisors: Vec::new(),
            growth: steady_growth.into(),
            steady_growth,
            scratch: Default::default(),
            memory: LayerMemory::default(),
        })
    }

    /// The least common denominator of a node's probabilities and payoffs, if it fits a word.
    #[inline]
    fn get_denominator(&mut self, node: NodeId) -> Option<u64> {
        let (graph, cached) = (self.goal.graph, &mut self.denominators[node]);
        if *cached == 0 {
            let probabilities = graph.edges_from(node).iter().map(|edge| edge.probability);
            let payoffs = graph.choices(node).map(|choice| graph.choice(choice).payoff);
            *cached =
                compute_common_denominator(probabilities.chain(payoffs), &self.terms, u64::MAX)?;
        }
        Some(*cached)
    }

    /// Sets `q_value` to the Q-value of `choice`, times the scale and `denominator`. Returns the
    /// work done.
    #[inline]
    fn compute_q_value(
        &self,
        choice: ChoiceId,
        denominator: u64,
        next_layer: &LayerIndex,
        q_value: &mut Integer,
    ) -> u64 {
        let (graph, mut work) = (self.goal.graph, 0);
        let payoff = &self.terms[graph.choice(choice).payoff as usize];
        if payoff.numerator.word_count() > 0 {
            work += payoff.add_scaled_product(&self.scale, denominator, q_value);
        }
        for edge in graph.edges(choice) {
            if let Some(value) = next_layer.get_value(edge.target, &self.next_values) {
                work += self.terms[edge.probability as usize].add_scaled_product(
                    value,
                    denominator,
                    q_value,
                );
            }
        }
        work
    }

    /// Appends `q_value / denominator` to the layer, and enlarges the next scale if that is not an
    /// integer.
    #[inline]
    fn record_value(
        &mut self,
        q_value: &mut Integer,
        denominator: u64,
    ) -> Result<(), InductionError> {
        if self.values.len() == self.divisors.len() {
            self.values.push(Integer::default());
        }
        let value = &mut self.values[self.divisors.len()];
        let is_multiple = |growth| growth >= denominator && growth % denominator == 0;
        if self.growth.as_word().is_some_and(is_multiple) {
            swap(value, q_value);
            self.divisors.push(denominator);
            return Ok(());
        }
        value.assign(q_value);
        let divisor = compute_missing_factor(value.divide(denominator), denominator);
        self.divisors.push(divisor);
        self.budget.charge_work(4 + 2 * q_value.word_count())?;
        if divisor == 1 {
            return Ok(());
        }
        q_value.divide(denominator / divisor);
        value.assign(q_value);
        q_value.assign(&self.growth);
        let factor = compute_missing_factor(q_value.divide(divisor), divisor);
        if factor > 1 {
            self.growth = multiply_integers(&self.growth, &Integer::from(1), factor);
        }
        if self.growth.word_count() > MAX_GROWTH_WORDS {
            Err(InductionError::Unsupported)
        } else {
            Ok(())
        }
    }
}

impl Arithmetic for ScaledArithmetic<'_> {
    #[inline]
    fn back_up_node(
        &mut self,
        node: NodeId,
        next_layer: &LayerIndex,
    ) -> Result<ChoiceId, InductionError> {
        let denominator = self.get_denominator(node).ok_or(InductionError::Unsupported)?;
        let [mut best, mut q_value] = std::mem::take(&mut self.scratch);
        let (mut best_choice, mut work) = (None, 4);
        for choice in self.goal.graph.choices(node) {
            q_value.clear();
            work += self.compute_q_value(choice, denominator, next_layer, &mut q_value);
            let is_better = || match self.goal.sense {
                Sense::Reward => q_value > best,
                Sense::Loss => q_value < best,
            };
            if best_choice.is_none() || is_better() {
                swap(&mut best, &mut q_value);
                best_choice = Some(choice);
            }
        }
        self.budget.charge_work(work)?;
        let word_count = best.word_count() + self.discount.0.word_count();
        self.memory.charge_value(56 + 12 * word_count, self.budget)?;
        self.record_value(&mut best, denominator)?;
        self.scratch = [best, q_value];
        best_choice.ok_or(InductionError::Unsupported)
    }

    fn get_q_value(
        &mut self,
        node: NodeId,
        choice: ChoiceId,
        next_layer: &LayerIndex,
    ) -> Result<Quotient, InductionError> {
        let denominator = self.get_denominator(node).ok_or(InductionError::Unsupported)?;
        let mut q_value = Integer::default();
        self.budget.charge_work(
            100 + self.compute_q_value(choice, denominator, next_layer, &mut q_value),
        )?;
        let divisor = BigInt::from(&self.scale) * denominator;
        Ok(Quotient { dividend: BigInt::from(&q_value).into(), divisor: divisor.into() })
    }

    fn step_back(&mut self) -> Result<(), InductionError> {
        let (numerator, denominator) = &self.discount;
        let [multiple, factor] = &mut self.scratch;
        multiple.clear();
        multiple.add_product(&self.growth, numerator, 1);
        self.next_values
            .resize_with(self.next_values.len().max(self.divisors.len()), Integer::default);
        let mut latest_divisor = 0;
        for ((next_value, value), &divisor) in
            self.next_values.iter_mut().zip(&mut self.values).zip(&self.divisors)
        {
            if divisor != latest_divisor {
                factor.assign(multiple);
                factor.divide(divisor);
                latest_divisor = divisor;
            }
            if factor.as_word() == Some(1) {
                swap(next_value, value);
            } else {
                self.budget.charge_work(factor.word_count() * value.word_count() / 8)?;
                next_value.clear();
                next_value.add_product(value, factor, 1);
            }
        }
        let growth = multiply_integers(&self.growth, denominator, 1);
        self.budget.charge_work(20 + growth.word_count() * self.scale.word_count() / 4)?;
        self.scale = multiply_integers(&self.scale, &growth, 1);
        self.growth = self.steady_growth.into();
        self.divisors.clear();
        self.memory.start_next_layer();
        Ok(())
    }
}

/// The least common denominator of the `terms` at the indices `numbers`, or `None` if it exceeds
/// `max_denominator`.
#[inline]
fn compute_common_denominator(
    numbers: impl Iterator<Item = u32>,
    terms: &[Term],
    max_denominator: u64,
) -> Option<u64> {
    let (mut common, mut latest) = (1u64, 1);
    for number in numbers {
        let denominator = terms[number as usize].denominator;
        if replace(&mut latest, denominator) != denominator {
            let factor = compute_missing_factor(common % denominator, denominator);
            common = common.checked_mul(factor).filter(|&common| common <= max_denominator)?;
        }
    }
    Some(common)
}

/// The least factor f such that `divisor` divides f * n, for any n congruent to `remainder` modulo
/// `divisor`.
#[inline]
fn compute_missing_factor(remainder: u64, divisor: u64) -> u64 {
    match remainder {
        0 => 1,
        1 => divisor,
        _ => divisor / gcd(remainder, divisor),
    }
}

fn multiply_integers(x: &Integer, y: &Integer, factor: u64) -> Integer {
    let mut product = Integer::default();
    product.add_product(x, y, factor);
    product
}
