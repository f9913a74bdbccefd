//! The Bayes filter of one action, as integer matrices shared by all beliefs with the same support.

use std::collections::BTreeMap;
use std::rc::Rc;

use num_traits::{One, Zero};
use smallvec::SmallVec;

use super::TransitionCache;
use crate::math::{Cell, Number};
use crate::model::core::{
    Budget, Context, Stop, SymbolicMap, Value, Weighted, estimate_arithmetic_work,
    estimate_number_bytes, estimate_reduction_work,
};

/// The nonzero entries of a column, each with the index of its state in the belief.
type SparseColumn = Vec<(usize, Number)>;

/// The update of one action, for the beliefs with a given support.
#[derive(Debug)]
pub(crate) struct BayesFilter {
    /// The branches, in discovery order; empty if the action is not available.
    pub branches: Vec<FilterBranch>,
    /// The common denominator of the probabilities. It is positive throughout the cell.
    pub denominator: Number,
    /// The expected payoff in each state.
    pub payoffs: SparseColumn,
}

/// The branch of a filter for one observation and termination flag.
#[derive(Debug)]
pub(crate) struct FilterBranch {
    pub observation: Value,
    pub is_terminal: bool,
    /// Whether some outcome has a payoff that is not the constant 0.
    pub has_payoff: bool,
    /// For each state, the contribution of this branch to the expected payoff.
    pub payoffs: SparseColumn,
    /// For each successor state, its joint probabilities with this branch, times the filter's
    /// denominator.
    targets: Vec<(u32, SparseColumn)>,
    /// A multiple of every common divisor of the successor weights, provided that the prior weights
    /// are coprime integers. It is 0 if none is known.
    pub shared_factors: Number,
}

#[derive(Default)]
struct BranchAccumulator {
    targets: BTreeMap<u32, SparseColumn>,
    payoffs: SparseColumn,
    has_payoff: bool,
}

impl FilterBranch {
    /// The joint weights of the successor states and this branch, times the filter's denominator.
    pub fn compute_weights(
        &self,
        belief: &[(u32, Number)],
        budget: &Budget,
    ) -> Result<Weighted<u32>, Stop> {
        let mut weights = Vec::with_capacity(self.targets.len());
        for (next, probabilities) in &self.targets {
            let weight = compute_weighted_sum(belief, probabilities);
            budget.charge_work(estimate_arithmetic_work(&weight) * probabilities.len() as u64)?;
            weights.push((*next, weight));
        }
        Ok(weights)
    }
}

impl TransitionCache {
    /// The filter of `action` for the support of `belief`.
    pub(crate) fn get_filter(
        &mut self,
        belief: &[(u32, Number)],
        action: usize,
        context: &Context<'_>,
    ) -> Result<Rc<BayesFilter>, Stop> {
        let states = belief.iter().map(|(state, _)| *state);
        let key: SmallVec<[u32; 16]> = states.chain([action as u32]).collect();
        context.budget.charge_work(8 + key.len() as u64)?;
        if let Some(filter) = self.filters.get(&key[..]) {
            return Ok(filter.clone());
        }
        let filter = Rc::new(self.build_filter(&key[..belief.len()], action, context)?);
        self.filters.insert(key[..].into(), filter.clone());
        Ok(filter)
    }

    fn build_filter(
        &mut self,
        states: &[u32],
        action: usize,
        context: &Context<'_>,
    ) -> Result<BayesFilter, Stop> {
        self.is_available(states.iter().copied(), action, context)?;
        let mut groups = [SymbolicMap::<BranchAccumulator>::default(), SymbolicMap::default()];
        let (mut denominator, mut payoffs) = (Number::one(), SparseColumn::new());
        let mut bytes = 200 + 4 * states.len() as u64;
        for (index, &state) in states.iter().enumerate() {
            for transition in self.get_transitions(state, action, context)?.iter() {
                let observation = self.get_observation(transition.observation).clone();
                let groups = &mut groups[usize::from(transition.is_terminal)];
                let group = groups.entry(observation, context.cell)?;
                let column = group.targets.entry(transition.next).or_default();
                add_entry(column, index, &transition.probability);
                extend_denominator(&mut denominator, &transition.probability);
                if !transition.payoff.is_zero() {
                    let payoff = &transition.probability * &transition.payoff;
                    add_entry(&mut group.payoffs, index, &payoff);
                    add_entry(&mut payoffs, index, &payoff);
                    group.has_payoff = true;
                }
                context.budget.charge_work(100 + estimate_reduction_work(&denominator))?;
                bytes += 100 + estimate_number_bytes(&denominator);
            }
        }
        let denominator = make_positive(denominator, context.cell)?;
        let mut branches = Vec::new();
        for (groups, is_terminal) in groups.into_iter().zip([false, true]) {
            for (observation, BranchAccumulator { targets, payoffs, has_payoff }) in groups {
                let mut targets: Vec<(u32, SparseColumn)> = targets.into_iter().collect();
                for (_, probability) in targets.iter_mut().flat_map(|(_, column)| column) {
                    *probability *= &denominator;
                }
                let shared_factors = compute_shared_factors(&targets, states.len());
                branches.push(FilterBranch {
                    observation,
                    is_terminal,
                    has_payoff,
                    payoffs,
                    targets,
                    shared_factors,
                });
            }
        }
        context.budget.charge_memory(bytes + 200 * branches.len() as u64)?;
        Ok(BayesFilter { branches, denominator, payoffs })
    }
}

/// Adds `entry` to `column` at `index`. Successive calls must not decrease `index`.
fn add_entry(column: &mut SparseColumn, index: usize, entry: &Number) {
    match column.last_mut() {
        Some((last, sum)) if *last == index => *sum += entry,
        _ => {
            column.reserve_exact(usize::from(column.is_empty()));
            column.push((index, entry.clone()));
        }
    }
}

/// If each state is the only predecessor of some successor, a prime power that divides all
/// successor weights divides one of those entries, since the prime does not divide some prior
/// weight.
fn compute_shared_factors(targets: &[(u32, SparseColumn)], state_count: usize) -> Number {
    let (mut multiple, mut has_own_successor) = (Number::one(), vec![false; state_count]);
    for (_, column) in targets {
        if let [(index, entry)] = &column[..] {
            extend_denominator(&mut multiple, &(Number::one() / entry));
            has_own_successor[*index] = true;
        }
    }
    if has_own_successor.contains(&false) { Number::zero() } else { multiple }
}

/// The dot product of `column` and the weights of `belief`.
pub(crate) fn compute_weighted_sum(belief: &[(u32, Number)], column: &SparseColumn) -> Number {
    let terms = column.iter().map(|(index, entry)| &belief[*index].1 * entry);
    terms.reduce(|sum, term| sum + term).unwrap_or_default()
}

/// Multiplies `common` by the least factor that makes `common * number` an integer or a polynomial.
pub(crate) fn extend_denominator(common: &mut Number, number: &Number) {
    *common *= (&*common * number).denominator();
}

/// The absolute value of `number`, which must be nonzero throughout `cell`.
pub(crate) fn make_positive(number: Number, cell: &Cell) -> Result<Number, Stop> {
    Ok(if cell.sign(&number)?.is_lt() { -number } else { number })
}
