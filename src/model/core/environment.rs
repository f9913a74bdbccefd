//! The traits of environments, policy-dependent environments and games.

use std::ops::Range;
use std::sync::Arc;

use num_traits::Zero;

use super::{
    Context, History, Stop, Value, Weighted, check_probability_sum, is_positive_probability,
};
use crate::diagnostic::{Diagnostic, Span};
use crate::math::Number;

/// Which part of the state the agent observes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Observability {
    /// Only the observations of the outcomes.
    Partial,
    /// The full state and each payoff, as in an MDP.
    Full,
    /// [`Environment::observable_state`] and each payoff. The rest of the state is hidden, as in a mixture of
    /// MDPs.
    Mixed,
}

/// One entry of the initial distribution.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Start {
    /// Its probability.
    pub chance: Number,
    /// The state's variables.
    pub state: Vec<Value>,
    /// The observation before the first action, under [`Observability::Partial`].
    pub opening: Option<Value>,
}

/// One outcome of a step.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// Its probability.
    pub probability: Number,
    /// The step's payoff.
    pub payoff: Number,
    /// The observation. `None` denotes that of an MDP: the observable state with the payoff.
    pub observation: Option<Value>,
    /// Whether the episode terminates.
    pub is_terminal: bool,
    next: Range<u32>,
}

/// The outcomes of one step. The buffer is reused, so that a step does not allocate.
#[derive(Debug, Default)]
pub struct Outcomes {
    outcomes: Vec<Outcome>,
    variables: Vec<Value>,
}

impl Outcomes {
    /// Adds an outcome with the successor state `next`, which terminates the episode if
    /// `is_terminal`.
    #[inline]
    pub fn push(
        &mut self,
        probability: Number,
        payoff: Number,
        observation: Option<Value>,
        next: &[Value],
        is_terminal: bool,
    ) {
        self.push_with(|| (probability, payoff, observation), next.iter().cloned(), is_terminal);
    }

    /// [`Outcomes::push`], constructing the outcome in place. `make_parts` returns the probability,
    /// the payoff and the observation.
    #[inline(always)]
    pub(crate) fn push_with(
        &mut self,
        make_parts: impl FnOnce() -> (Number, Number, Option<Value>),
        next: impl Iterator<Item = Value>,
        is_terminal: bool,
    ) {
        let start_offset = self.variables.len() as u32;
        self.variables.extend(next);
        let next = start_offset..self.variables.len() as u32;
        self.outcomes.extend(std::iter::once_with(|| {
            let (probability, payoff, observation) = make_parts();
            Outcome { probability, payoff, observation, is_terminal, next }
        }));
    }

    /// Each outcome, with its next state.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Outcome, &[Value])> {
        self.outcomes.iter().map(|outcome| {
            (outcome, &self.variables[outcome.next.start as usize..outcome.next.end as usize])
        })
    }

    /// Whether there is no outcome: the action is not available.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.outcomes.is_empty()
    }

    /// Removes all outcomes.
    #[inline]
    pub fn clear(&mut self) {
        self.outcomes.clear();
        self.variables.clear();
    }
}

/// Receives the index of an action and its outcomes, which it must leave unchanged.
pub type ChoiceVisitor<'a> = &'a mut dyn FnMut(usize, &mut Outcomes) -> Result<(), Stop>;

/// The implicit action of a Markov chain: the empty tuple. An environment with this as its only
/// action is a chain.
pub fn get_chain_action() -> Value {
    Value::tuple([])
}

/// An initial distribution and, for each state and action, a distribution over outcomes.
///
/// A state is a list of variables. Equal states must have equal outcomes.
pub trait Environment: Send + Sync {
    /// The actions, in declaration order.
    fn actions(&self) -> &[Value];

    /// The initial distribution.
    fn start(&self, context: &Context<'_>) -> Result<Vec<Start>, Stop>;

    /// Adds the outcomes of the action with index `action` in `state` to `outcomes`, which is empty
    /// on entry. Adds none if the action is not available.
    fn step(
        &self,
        state: &[Value],
        action: usize,
        outcomes: &mut Outcomes,
        context: &Context<'_>,
    ) -> Result<(), Stop>;

    /// Calls `visit` with the index and the outcomes of each action that is available in `state`, in
    /// action order. `outcomes` is a buffer. The result is `None` if the environment has no faster
    /// method than a step for each action. Otherwise its outcomes must be prevalidated.
    #[doc(hidden)]
    fn visit_choices(
        &self,
        _state: &[Value],
        _outcomes: &mut Outcomes,
        _context: &Context<'_>,
        _visit: ChoiceVisitor<'_>,
    ) -> Option<Result<(), Stop>> {
        None
    }

    /// Whether `state` has the `label`, or `None` if the environment has no such label.
    fn test_label(
        &self,
        _label: &Value,
        _state: &[Value],
        _context: &Context<'_>,
    ) -> Option<Result<bool, Stop>> {
        None
    }

    /// Which part of the state the agent observes.
    fn observability(&self) -> Observability {
        Observability::Partial
    }

    /// The observable part of `state` as a value: its only variable, or the tuple of all.
    fn observable_state(&self, state: &[Value]) -> Value {
        Value::from_variables(state)
    }

    /// The names of a state's variables, if they have names.
    fn variable_names(&self) -> Vec<String> {
        Vec::new()
    }

    /// A description of `state`, including hidden variables, for proofs and messages.
    fn describe_state(&self, state: &[Value]) -> String {
        if state.is_empty() {
            "the one state".to_owned()
        } else {
            self.observable_state(state).to_short_string()
        }
    }

    /// The variables of the MDP state `name`, which is an argument of `from:`.
    fn resolve_state(&self, name: &Value, _context: &Context<'_>) -> Result<Vec<Value>, Stop> {
        Ok(vec![name.clone()])
    }

    /// True if `from:` may name any state that [`Environment::resolve_state`] accepts, even one that
    /// is reached only on termination.
    fn has_state_list(&self) -> bool {
        false
    }

    /// The states that the model lists, whether or not they are reachable.
    fn list_states(&self) -> Option<Vec<Value>> {
        None
    }

    /// The minimum and maximum payoff of a step, if they are known without exploration.
    fn payoff_range(&self, _context: &Context<'_>) -> Result<Option<(Number, Number)>, Stop> {
        Ok(None)
    }

    /// False only if no step terminates the episode.
    fn may_terminate(&self) -> bool {
        true
    }

    /// False only if every action is available in every state.
    fn has_action_guards(&self) -> bool {
        true
    }

    /// False only if `observation` is not a declared observation. It is not called for an MDP.
    fn declares_observation(
        &self,
        _observation: &Value,
        _context: &Context<'_>,
    ) -> Result<bool, Stop> {
        Ok(true)
    }

    /// The indices of all variables that a step with `action` may read or write, if they are known.
    /// States that agree on those variables share one execution of the step.
    fn accessed_variables(&self, _action: usize, _context: &Context<'_>) -> Option<Vec<usize>> {
        None
    }

    /// True if the environment guarantees that its probabilities are positive throughout the cell
    /// and sum to 1. Otherwise every step is validated.
    fn is_prevalidated(&self) -> bool {
        false
    }

    /// The assumptions made in importing the model, which its proofs state.
    fn assumptions(&self) -> Vec<String> {
        Vec::new()
    }

    /// The span of the declaration.
    fn span(&self) -> Option<Span> {
        None
    }
}

impl dyn Environment + '_ {
    /// Whether the only action is [`get_chain_action`]. Queries then take no policy, and output
    /// omits actions.
    pub fn is_markov_chain(&self) -> bool {
        matches!(self.actions(), [action] if *action == get_chain_action())
    }

    /// The initial distribution, restricted to the probabilities that are positive throughout the
    /// cell.
    pub fn checked_start(&self, context: &Context<'_>) -> Result<Vec<Start>, Stop> {
        let mut starts = self.start(context)?;
        if !self.is_prevalidated() {
            retain_support(&mut starts, |start| &start.chance, context)?;
        }
        Ok(starts)
    }

    /// Replaces the contents of `outcomes` by the outcomes of `action` in `state` whose probability
    /// is positive throughout the cell.
    #[inline]
    pub fn checked_step(
        &self,
        state: &[Value],
        action: usize,
        outcomes: &mut Outcomes,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        outcomes.clear();
        self.step(state, action, outcomes, context)?;
        if !outcomes.is_empty() && !self.is_prevalidated() {
            retain_support(&mut outcomes.outcomes, |outcome| &outcome.probability, context)?;
        }
        context.budget.charge_work(4 + 8 * outcomes.outcomes.len() as u64)
    }

    /// The observation of `outcome`, whose successor state is `next`.
    pub fn get_observation(&self, outcome: &Outcome, next: &[Value]) -> Value {
        let make_mdp_observation =
            || Value::tuple([self.observable_state(next), outcome.payoff.clone().into()]);
        outcome.observation.clone().unwrap_or_else(make_mdp_observation)
    }

    /// The observation before the first action, in an episode that begins at `start`.
    pub fn get_initial_observation(&self, start: &Start) -> Option<Value> {
        match self.observability() {
            Observability::Partial => start.opening.clone(),
            Observability::Full | Observability::Mixed => Some(self.observable_state(&start.state)),
        }
    }

    /// Rejects an `observation` in a history that no step can produce, whatever the probabilities.
    pub fn check_observation(
        &self,
        observation: &Value,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        let is_pair =
            matches!(observation, Value::Tuple(pair) if matches!(pair[..], [_, Value::Number(_)]));
        match self.observability() {
            Observability::Partial if !self.declares_observation(observation, context)? => {
                Err(Stop::invalid(format!(
                    "{} is not one of the observations",
                    observation.to_short_string()
                )))
            }
            Observability::Full | Observability::Mixed if !is_pair => {
                let diagnostic = Diagnostic::new(format!(
                    "{} is not an observation of an mdp",
                    observation.to_short_string()
                ));
                Err(diagnostic
                    .with_help("a step of its history is written (action, (state, payoff))")
                    .into())
            }
            _ => Ok(()),
        }
    }

    /// The index of `action`. An undeclared action is an error.
    pub fn find_action_index(&self, action: &Value) -> Result<usize, Stop> {
        self.actions().iter().position(|declared| declared == action).ok_or_else(|| {
            if self.is_markov_chain() {
                let message =
                    format!("a Markov chain has no actions, found {}", action.to_short_string());
                let help = "omit the policy and the action, or declare `step(a)`";
                return Diagnostic::new(message).with_help(help).into();
            }
            let actions = Value::List(self.actions().into()).to_short_string();
            Stop::invalid(format!(
                "{} is not one of the actions {actions}",
                action.to_short_string()
            ))
        })
    }
}

/// Removes the `items` of probability 0, and checks that the probabilities form a distribution.
pub(super) fn retain_support<T>(
    items: &mut Vec<T>,
    probability: impl Fn(&T) -> &Number,
    context: &Context<'_>,
) -> Result<(), Stop> {
    let (count, mut sum) = (items.len(), Number::zero());
    for item in std::mem::take(items) {
        sum += probability(&item);
        if is_positive_probability(probability(&item), context.cell)? {
            items.push(item);
        }
    }
    check_probability_sum(&sum, count, context.cell)
}

/// The results of `policy_at` in a policy-dependent environment.
pub trait Prediction: Send + Sync {
    /// The action distribution after `history`.
    fn policy_at(&self, history: &History, context: &Context<'_>) -> Result<Weighted<Value>, Stop>;

    /// True only if `policy_at` depends on nothing but what a policy without memory observes.
    fn reads_only_last_observation(&self) -> bool {
        false
    }
}

/// A placeholder prediction, for uses that execute no step.
pub(crate) struct NoPrediction;

impl Prediction for NoPrediction {
    fn policy_at(&self, _: &History, _: &Context<'_>) -> Result<Weighted<Value>, Stop> {
        Err(Stop::invalid("`policy_at` is allowed only inside a step"))
    }
}

/// An environment that reads the agent's policy. It is a separate type because the Bellman
/// equations do not hold for it.
pub trait PolicyDependent: Send + Sync {
    /// The environment in which `prediction` evaluates `policy_at`.
    fn fix_prediction(&self, prediction: Arc<dyn Prediction>) -> Arc<dyn Environment>;
}

/// The choices of the adversary (Murphy) within one step, or within `start`.
pub trait Adversary: Send + Sync {
    /// The index in `options` of the distribution chosen at the `murphy` expression at `span`,
    /// which this path through the step has already evaluated `occurrence` times.
    fn choose_distribution(
        &self,
        span: Span,
        occurrence: usize,
        options: &[Value],
    ) -> Result<usize, Stop>;
}

/// A supra-MDP (a robust MDP): a model in which an adversary chooses distributions.
pub trait Game: Send + Sync {
    /// The environment in which `adversary` makes the choices.
    fn fix_adversary(&self, adversary: Arc<dyn Adversary>) -> Arc<dyn Environment>;

    /// Whether the agent's only action is [`get_chain_action`].
    fn is_markov_chain(&self) -> bool {
        false
    }
}

/// An environment is a game in which the adversary has no choice.
impl Game for Arc<dyn Environment> {
    fn fix_adversary(&self, _: Arc<dyn Adversary>) -> Arc<dyn Environment> {
        self.clone()
    }
}

/// A game in which the adversary chooses only the initial distribution, so that it is a credal set.
pub trait InitialChoiceGame: Game {
    /// The environment with the initial distribution `starts`, which the adversary must be able to
    /// choose.
    fn fix_starts(&self, starts: &[Start]) -> Arc<dyn Environment>;
}
