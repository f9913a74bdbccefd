//! Builds an explicit POMDP from an environment with finitely many hidden states.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use num_traits::{One, Zero};

use crate::analysis::context::{AnalysisContext, cache_key};
use crate::analysis::rooted_environment::RootedEnvironment;
use crate::analysis::state_space::{BoundsUnavailable, WorkSchedule, get_scheduled_work};
use crate::kernel::bounds::{Choice, Outcome, Weights};
use crate::math::{Number, Rational};
use crate::model::{
    Belief, CachedTransition, Context, Stop, TransitionCache, Value, Worklist, normalize,
};

/// The work limits for enumerating hidden states.
const ENUMERATION_WORK_LIMITS: WorkSchedule = [3_000, 10_000, 30_000, 30_000, 60_000];

/// The live states that are reachable under any actions, in breadth-first order.
pub struct ExplicitPomdp {
    transition_cache: RefCell<TransitionCache>,
    /// The index of each state in the transition cache.
    states: Worklist<u32>,
    /// The choices in each state. Their rewards are the payoffs, even if those are losses.
    pub choices: Vec<Vec<Choice>>,
    /// Each initial observation, with the unnormalised belief that follows it.
    pub roots: Vec<(Option<Value>, Weights)>,
    pub may_terminate: bool,
}

/// An explicit POMDP, or the reason why there is none.
pub type EnumerationResult = Result<Rc<ExplicitPomdp>, BoundsUnavailable>;

cache_key! {
    struct ExplicitPomdpKey { rooted: RootedEnvironment, refinement_level: u32 } => EnumerationResult
}

/// The explicit POMDP of `rooted`, if its states can be enumerated at the context's refinement
/// level.
pub fn get_explicit_pomdp(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
) -> Result<EnumerationResult, Stop> {
    let enumerate = |key: &ExplicitPomdpKey, analysis: &AnalysisContext<'_>| {
        Ok(ExplicitPomdp::enumerate_states(
            &key.rooted,
            &Context { refinement_level: key.refinement_level, ..analysis.evaluation },
        )?
        .map(Rc::new))
    };
    for refinement_level in 0..=analysis.evaluation.refinement_level {
        let result = analysis.get_or_compute(
            ExplicitPomdpKey { rooted: rooted.clone(), refinement_level },
            enumerate,
        )?;
        if !matches!(*result, Err(BoundsUnavailable::UnboundedPayoff)) {
            return Ok(EnumerationResult::clone(&result));
        }
    }
    Ok(Err(BoundsUnavailable::UnboundedPayoff))
}

impl ExplicitPomdp {
    fn enumerate_states(
        rooted: &RootedEnvironment,
        context: &Context<'_>,
    ) -> Result<Result<ExplicitPomdp, BoundsUnavailable>, Stop> {
        let limit = context
            .budget
            .used_work()
            .saturating_add(get_scheduled_work(ENUMERATION_WORK_LIMITS, context));
        let mut transition_cache = TransitionCache::new(rooted.environment.clone());
        let initial_beliefs = transition_cache
            .compute_initial_beliefs(&rooted.list_initial_states(context)?, context)?;
        let (states, choices, roots) = Default::default();
        let mut pomdp = ExplicitPomdp {
            transition_cache: RefCell::new(transition_cache),
            states,
            choices,
            roots,
            may_terminate: false,
        };
        for ((observation, belief), probability) in initial_beliefs {
            let mut weights = BTreeMap::new();
            for (state, conditional) in belief {
                let weight = &probability * &conditional;
                let Some(weight) = weight.as_rational() else {
                    return Ok(Err(BoundsUnavailable::Parametric));
                };
                weights.insert(pomdp.states.insert(state) as u32, weight.clone());
            }
            pomdp.roots.push((observation, weights.into_iter().collect()));
        }
        while let Some(state) = pomdp.states.pop() {
            if context.budget.used_work() > limit {
                return Ok(Err(BoundsUnavailable::UnboundedPayoff));
            }
            let mut choices = Vec::new();
            for action in 0..rooted.environment.actions().len() {
                let row =
                    pomdp.transition_cache.get_mut().get_transitions(state, action, context)?;
                context.budget.charge_work(30 * row.len() as u64)?;
                if !row.is_empty() {
                    let Some(choice) = pomdp.build_choice(action, &row) else {
                        return Ok(Err(BoundsUnavailable::Parametric));
                    };
                    choices.push(choice);
                }
            }
            pomdp.choices.push(choices);
        }
        Ok(Ok(pomdp))
    }

    /// Converts the transitions in `row` to a choice, unless a parameter occurs in them.
    fn build_choice(&mut self, action: usize, row: &[CachedTransition]) -> Option<Choice> {
        let (mut reward, mut probabilities) =
            (Number::zero(), BTreeMap::<(u32, u32), Rational>::new());
        for CachedTransition { probability, payoff, observation, next, is_terminal: ends } in row {
            reward += probability * payoff;
            self.may_terminate |= ends;
            if !ends {
                self.transition_cache
                    .get_mut()
                    .get_observation(*observation)
                    .is_constant()
                    .then_some(())?;
                let next = self.states.insert(*next) as u32;
                *probabilities.entry((*observation, next)).or_default() +=
                    probability.as_rational()?;
            }
        }
        let transitions = probabilities
            .into_iter()
            .map(|((observation, next), probability)| Outcome { observation, next, probability });
        Some(Choice {
            action: action as u32,
            reward: reward.as_rational()?.clone(),
            outcomes: transitions.collect(),
        })
    }

    pub fn get_observation(&self, index: u32) -> Value {
        self.transition_cache.borrow().get_observation(index).clone()
    }

    /// The description of `state` in the names of the problem file.
    pub fn describe_state(&self, state: u32) -> String {
        self.describe_belief(&[(state, Rational::one())])
    }

    /// The description of the belief that is proportional to `weights`.
    pub fn describe_belief(&self, weights: &[(u32, Rational)]) -> String {
        let convert_entry = |(state, weight): &(u32, Rational)| {
            (self.states[*state as usize], weight.clone().into())
        };
        let mut belief: Belief = weights.iter().map(convert_entry).collect();
        normalize(&mut belief);
        self.transition_cache.borrow().describe_belief(&belief)
    }

    /// Checks that every history determines the set of available actions, and that no such set is
    /// empty.
    ///
    /// Two states are possible after one history exactly when their pair is reachable, by equal
    /// actions and observations, from a pair in one initial belief. It suffices to compare the
    /// available actions of those pairs.
    pub fn check_availability(&self, context: &Context<'_>) -> Result<(), Stop> {
        if let Some(deadlocked) = self.choices.iter().position(Vec::is_empty) {
            return Err(Stop::from_deadlock(self.describe_state(deadlocked as u32)));
        }
        let list_actions =
            |state: u32| self.choices[state as usize].iter().map(|choice| choice.action);
        if (0..self.choices.len() as u32).all(|state| list_actions(state).eq(list_actions(0))) {
            return Ok(());
        }
        // The pairs of states that are both possible after some history.
        let mut pairs = Worklist::<(u32, u32)>::default();
        for (_, weights) in &self.roots {
            context.budget.charge_work(10 * (weights.len() as u64).pow(2))?;
            context.budget.charge_memory(24 * (weights.len() as u64).pow(2))?;
            pairs.extend(
                weights
                    .iter()
                    .flat_map(|(left, _)| weights.iter().map(|(right, _)| (*left, *right))),
            );
        }
        while let Some((left, right)) = pairs.pop() {
            if !list_actions(left).eq(list_actions(right)) {
                let states = [left, right].map(|state| self.states[state as usize]);
                for action in list_actions(left).chain(list_actions(right)) {
                    self.transition_cache.borrow_mut().is_available(
                        states,
                        action as usize,
                        context,
                    )?;
                }
            }
            for (left_choice, right_choice) in
                self.choices[left as usize].iter().zip(&self.choices[right as usize])
            {
                for left_step in &left_choice.outcomes {
                    let previous_count = pairs.keys().len();
                    let matching = right_choice
                        .outcomes
                        .iter()
                        .filter(|right_step| right_step.observation == left_step.observation);
                    pairs.extend(matching.map(|right_step| (left_step.next, right_step.next)));
                    context.budget.charge_work(4 * right_choice.outcomes.len() as u64)?;
                    context
                        .budget
                        .charge_memory(24 * (pairs.keys().len() - previous_count) as u64)?;
                }
            }
        }
        Ok(())
    }
}
