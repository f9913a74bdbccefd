//! The POMDP in floating point, with rewards scaled to [-1, 1].

use num_rational::BigRational;
use num_traits::{Float, One, ToPrimitive, Zero};

use crate::kernel::bounds::{self, Goal, Weights};
use crate::math::Rational;
use crate::model::{Context, Stop};

/// Weights below this fraction of the total mass are dropped.
const MIN_RELATIVE_WEIGHT: f64 = 1e-30;

/// (index, value) pairs in ascending order of index. Omitted entries are 0.
pub type SparseVector = Vec<(u32, f64)>;

pub struct Choice {
    pub action: u32,
    pub reward: f64,
    /// (observation, next state, probability) triples.
    pub transitions: Vec<(u32, u32, f64)>,
}

/// The result of a belief update for one action.
pub struct Step {
    pub reward: f64,
    /// The unnormalised successor belief of each observation, in ascending order of observation.
    pub successors: Vec<(u32, SparseVector)>,
    /// The number of transitions that were summed.
    pub transition_count: usize,
}

pub struct FloatPomdp {
    pub choices: Vec<Vec<Choice>>,
    pub roots: Vec<SparseVector>,
    pub discount: f64,
    /// A bound on the discounted number of steps, and therefore on every expected return.
    pub horizon: f64,
    /// The reward that corresponds to the scaled value 1.
    pub scale: Rational,
}

impl FloatPomdp {
    pub fn new(goal: &Goal<'_>) -> FloatPomdp {
        let pomdp = goal.pomdp;
        let states = || (0..pomdp.state_count() as u32).map(|state| pomdp.choices(state));
        let max_reward = states().flatten().map(|choice| choice.reward.abs()).max();
        let scale = max_reward.filter(|size| !size.is_zero()).unwrap_or_else(Rational::one);
        let choice = |exact: &bounds::Choice| Choice {
            action: exact.action,
            reward: to_float(&(&exact.reward / &scale)),
            transitions: exact
                .outcomes
                .iter()
                .map(|m| (m.observation, m.next, to_float(&m.probability)))
                .collect(),
        };
        let root = |weights: &Weights| {
            drop_negligible(
                weights.iter().map(|(state, weight)| (*state, to_float(weight))).collect(),
            )
        };
        FloatPomdp {
            choices: states().map(|choices| choices.iter().map(choice).collect()).collect(),
            roots: goal.roots.iter().map(root).collect(),
            discount: to_float(pomdp.discount()),
            horizon: to_float(pomdp.horizon()),
            scale,
        }
    }

    pub fn state_count(&self) -> usize {
        self.choices.len()
    }

    pub fn get_choice(&self, state: u32, action: u32) -> Option<&Choice> {
        let choices = &self.choices[state as usize];
        choices
            .binary_search_by_key(&action, |choice| choice.action)
            .ok()
            .map(|index| &choices[index])
    }

    /// The difference between values that is attributable to rounding in one step.
    pub fn step_tolerance(&self) -> f64 {
        4e-15 * self.horizon
    }

    /// The difference between values that is attributable to rounding accumulated over all steps.
    pub fn accumulated_tolerance(&self) -> f64 {
        25.0 * self.step_tolerance() * self.horizon
    }

    /// The belief update for `action`, over the states of `belief` in which it is available.
    pub fn update_belief(
        &self,
        belief: &[(u32, f64)],
        action: u32,
        context: &Context<'_>,
    ) -> Result<Step, Stop> {
        let (mut reward, mut joint) = (0.0, Vec::new());
        for &(state, weight) in belief {
            let Some(choice) = self.get_choice(state, action) else { continue };
            reward += weight * choice.reward;
            joint.extend(
                choice
                    .transitions
                    .iter()
                    .map(|&(observation, next, p)| (observation, (next, weight * p))),
            );
        }
        joint.sort_by_key(|&(observation, _)| observation);
        let successors = joint.chunk_by(|left, right| left.0 == right.0).map(|transitions| {
            (
                transitions[0].0,
                drop_negligible(sum_duplicates(
                    transitions.iter().map(|&(_, next)| next).collect(),
                )),
            )
        });
        let successors = successors.filter(|(_, weights)| !weights.is_empty()).collect();
        context.budget.charge_work(40 + 10 * joint.len() as u64)?;
        Ok(Step { reward, successors, transition_count: joint.len() })
    }

    /// The actions that are available in every state of a belief.
    pub fn list_available_actions<'a>(
        &'a self,
        belief: &'a [(u32, f64)],
    ) -> impl Iterator<Item = u32> + 'a {
        let first = belief.iter().take(1).flat_map(|&(state, _)| &self.choices[state as usize]);
        let actions = first.map(|choice| choice.action);
        actions.filter(|&action| {
            belief.iter().all(|&(state, _)| self.get_choice(state, action).is_some())
        })
    }
}

/// `entries` with the values of equal indices summed.
pub fn sum_duplicates(mut entries: Vec<(u32, f64)>) -> SparseVector {
    entries.sort_by_key(|&(index, _)| index);
    entries.dedup_by(|later, earlier| {
        let repeats = later.0 == earlier.0;
        earlier.1 += if repeats { later.1 } else { 0.0 };
        repeats
    });
    entries
}

pub fn sum_weights(weights: &[(u32, f64)]) -> f64 {
    weights.iter().map(|(_, weight)| weight).sum()
}

/// The dot product of the sparse `weights` and the dense `values`.
pub fn dot(weights: &[(u32, f64)], values: &[f64]) -> f64 {
    weights.iter().map(|&(index, weight)| weight * values[index as usize]).sum()
}

pub fn normalize_weights(weights: &[(u32, f64)]) -> SparseVector {
    let mass = sum_weights(weights);
    weights.iter().map(|&(state, weight)| (state, weight / mass)).collect()
}

/// Drops the `weights` that are relatively negligible, or small enough to lose precision by
/// underflow.
fn drop_negligible(mut weights: SparseVector) -> SparseVector {
    let threshold = (sum_weights(&weights) * MIN_RELATIVE_WEIGHT).max(1e-200);
    weights.retain(|&(_, weight)| weight > threshold);
    weights
}

pub fn to_float(number: &Rational) -> f64 {
    BigRational::from(number.clone()).to_f64().unwrap_or_default()
}

/// `number` as a rational, or 0 if it is not a normal float.
pub fn to_rational(number: f64) -> Rational {
    if !number.is_normal() {
        return Rational::zero();
    }
    let (mantissa, exponent, sign) = Float::integer_decode(number);
    Rational::from(i64::from(sign) * mantissa as i64) * Rational::from(2).pow(exponent.into())
}
