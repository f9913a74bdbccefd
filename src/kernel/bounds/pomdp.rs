//! An explicit POMDP with finitely many hidden states and rational entries.

use std::collections::BTreeMap;

use num_traits::{One, Zero};

use super::add_product;
use crate::math::Rational;
use crate::model::{Context, Stop};

/// An unnormalised belief: positive weights on hidden states, in ascending order of state.
pub type Weights = Vec<(u32, Rational)>;

/// A non-terminal outcome of an action.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The index of the observation.
    pub observation: u32,
    /// The next hidden state.
    pub next: u32,
    /// The joint probability of `observation` and `next`, which is positive.
    pub probability: Rational,
}

/// An action that is available in a hidden state.
#[derive(Clone, Debug)]
pub struct Choice {
    /// The index of the action.
    pub action: u32,
    /// The expected reward. A loss is a negative reward.
    pub reward: Rational,
    /// The non-terminal outcomes. The episode terminates with the remaining probability.
    pub outcomes: Vec<Outcome>,
}

/// The result of a belief update for one action.
#[derive(Clone, Debug, Default)]
pub struct Step {
    /// The weighted sum of the rewards.
    pub reward: Rational,
    /// The unnormalised, undiscounted successor belief of each observation.
    pub successors: BTreeMap<u32, Weights>,
}

/// A finite POMDP whose Bellman operator is a contraction.
///
/// Every history must determine the set of available actions, which must not be empty.
#[derive(Clone, Debug)]
pub struct Pomdp {
    choices: Vec<Vec<Choice>>,
    discount: Rational,
    horizon: Rational,
    min_return: Rational,
}

impl Pomdp {
    /// The model with `choices` in each state, in ascending order of action. Returns `None` if
    /// `discount` is 1 and some choice continues with probability 1.
    pub fn new(choices: Vec<Vec<Choice>>, discount: Rational) -> Option<Pomdp> {
        let all_choices = || choices.iter().flatten();
        let continuation_probability =
            |choice: &Choice| choice.outcomes.iter().map(|step| &step.probability).sum();
        let max_continuation: Rational =
            all_choices().map(continuation_probability).max().unwrap_or_default();
        let contraction_margin = Rational::one() - &discount * max_continuation;
        let horizon = contraction_margin.sign().is_gt().then(|| contraction_margin.reciprocal())?;
        let min_reward =
            all_choices().map(|choice| &choice.reward).min().cloned().unwrap_or_default();
        let min_return = min_reward.min(Rational::zero()) * &horizon;
        Some(Pomdp { choices, discount, horizon, min_return })
    }

    /// The number of hidden states.
    pub fn state_count(&self) -> usize {
        self.choices.len()
    }

    /// The choices in `state`. The result is empty if `state` is out of range.
    pub fn choices(&self, state: u32) -> &[Choice] {
        self.choices.get(state as usize).map_or(&[], Vec::as_slice)
    }

    /// The choice for `action` in `state`, if the action is available.
    pub fn get_choice(&self, state: u32, action: u32) -> Option<&Choice> {
        let choices = self.choices(state);
        choices
            .binary_search_by_key(&action, |choice| choice.action)
            .ok()
            .map(|index| &choices[index])
    }

    /// The discount.
    pub fn discount(&self) -> &Rational {
        &self.discount
    }

    /// A bound on the expected discounted number of steps, under any policy.
    pub fn horizon(&self) -> &Rational {
        &self.horizon
    }

    /// A lower bound on the expected return of every policy from every state.
    pub fn min_return(&self) -> &Rational {
        &self.min_return
    }

    /// The belief update for `action`, or `None` unless it is available in every state of
    /// `weights`.
    pub fn update_belief(
        &self,
        weights: &Weights,
        action: u32,
        context: &Context<'_>,
    ) -> Result<Option<Step>, Stop> {
        let mut reward = Rational::zero();
        let mut joint = BTreeMap::<u32, BTreeMap<u32, Rational>>::new();
        for (state, weight) in weights {
            let Some(choice) = self.get_choice(*state, action) else { return Ok(None) };
            add_product(&mut reward, weight, &choice.reward, context)?;
            for Outcome { observation, next, probability } in &choice.outcomes {
                let sum = joint.entry(*observation).or_default().entry(*next).or_default();
                add_product(sum, weight, probability, context)?;
            }
        }
        let successors =
            joint.into_iter().map(|(observation, next)| (observation, next.into_iter().collect()));
        Ok(Some(Step { reward, successors: successors.collect() }))
    }
}

/// The sum of some weights.
pub(super) fn sum_weights(weights: &Weights, context: &Context<'_>) -> Result<Rational, Stop> {
    let mut mass = Rational::zero();
    for (_, weight) in weights {
        add_product(&mut mass, weight, &Rational::one(), context)?;
    }
    Ok(mass)
}
