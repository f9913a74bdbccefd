//! The reachable states and transitions of an environment, independent of the output format.

use indexmap::IndexMap;
use num_traits::Zero;
use rustc_hash::FxBuildHasher;

use crate::diagnostic::Diagnostic;
use crate::math::Number;
use crate::model::{
    Context, Environment, Objective, Observability, Outcomes, Start, Stop, SymbolicMap, Value,
    Worklist, estimate_number_bytes, estimate_value_bytes,
};

/// The maximum number of states under the default budget.
const MAX_STATES: u64 = 500_000;
/// The maximum size of the states and transitions under the default budget.
const MAX_MEGABYTES: u64 = 250;

/// A finite model with its objective.
pub struct ExplicitModel {
    pub(super) name: String,
    pub(super) objective: Objective,
    pub(super) is_markov_chain: bool,
    pub(super) actions: Vec<Value>,
    /// Empty unless the model has actions and hidden state.
    pub(super) observations: Vec<Value>,
    pub(super) starts: Vec<Transition>,
    pub(super) states: Vec<State>,
    /// Numbers whose convex hull contains each [`Choice::payoff`]. A payoff that depends on a
    /// parameter is represented by those of its outcomes, whose signs vary less often.
    pub(super) payoff_bounds: Worklist<Number>,
    /// The comment lines that apply to every format.
    pub(super) header: Vec<String>,
}

pub(super) struct State {
    pub description: String,
    /// The available actions, in ascending order. Empty if and only if the state is terminal.
    pub choices: Vec<Choice>,
}

pub(super) struct Choice {
    pub action: usize,
    /// The expected payoff, times the normalisation factor of the objective.
    pub payoff: Number,
    /// No two have the same target and observation.
    pub transitions: Vec<Transition>,
}

pub(super) struct Transition {
    pub probability: Number,
    pub target: usize,
    /// An index into [`ExplicitModel::observations`]. `None` if the target is terminal, if there is
    /// no hidden state, or for a start without an observation.
    pub observation: Option<usize>,
}

impl State {
    pub fn is_terminal(&self) -> bool {
        self.choices.is_empty()
    }
}

impl ExplicitModel {
    /// Explores `environment` from `starts`, or else from its initial distribution.
    pub fn explore(
        name: &str,
        environment: &dyn Environment,
        starts: Option<Vec<Start>>,
        objective: Objective,
        context: &Context<'_>,
    ) -> Result<ExplicitModel, Stop> {
        let is_markov_chain = environment.is_markov_chain();
        let mut builder = ModelBuilder {
            name,
            environment,
            context,
            has_observations: !is_markov_chain
                && environment.observability() != Observability::Full,
            payoff_scale: objective.normalization_factor(),
            states: Worklist::default(),
            observations: SymbolicMap::default(),
            payoff_bounds: Worklist::default(),
            has_random_payoff: false,
            byte_count: 0,
        };
        let mut distribution = Distribution::default();
        for start in starts.map_or_else(|| environment.checked_start(context), Ok)? {
            let observation = environment.get_initial_observation(&start);
            let key = builder.intern_target(&start.state, false, || observation)?;
            *distribution.entry(key).or_default() += &start.chance;
        }
        let starts = builder.list_transitions(distribution)?;
        let states = builder.expand_states()?;
        Ok(ExplicitModel {
            name: name.to_owned(),
            header: builder.format_header(&objective),
            objective,
            is_markov_chain,
            actions: environment.actions().to_vec(),
            observations: builder.observations.into_iter().map(|(value, ())| value).collect(),
            starts,
            states,
            payoff_bounds: builder.payoff_bounds,
        })
    }

    pub(super) fn is_partially_observable(&self) -> bool {
        !self.observations.is_empty()
    }

    /// Each choice, with the index of its state.
    pub(super) fn iter_choices(&self) -> impl Iterator<Item = (usize, &Choice)> {
        let states = self.states.iter().enumerate();
        states.flat_map(|(index, state)| state.choices.iter().map(move |choice| (index, choice)))
    }

    /// The error for a model that a format cannot express because of `cause`.
    pub(super) fn make_refusal(&self, cause: &str, help: &str) -> Stop {
        Diagnostic::new(format!("cannot export {}: {cause}", self.name)).with_help(help).into()
    }
}

/// The probability of each pair of a target and an observation.
type Distribution = IndexMap<(usize, Option<usize>), Number, FxBuildHasher>;

struct ModelBuilder<'a> {
    name: &'a str,
    environment: &'a dyn Environment,
    context: &'a Context<'a>,
    has_observations: bool,
    payoff_scale: Number,
    /// The variables of each state, and whether it is terminal.
    states: Worklist<(Vec<Value>, bool)>,
    observations: SymbolicMap<()>,
    payoff_bounds: Worklist<Number>,
    has_random_payoff: bool,
    byte_count: u64,
}

impl ModelBuilder<'_> {
    /// Expands every reachable state. The descriptions are formatted last, so that a model that
    /// exceeds a limit is refused sooner.
    fn expand_states(&mut self) -> Result<Vec<State>, Stop> {
        let environment = self.environment;
        let (mut choice_lists, mut outcomes) = (Vec::new(), Outcomes::default());
        while let Some((variables, is_terminal)) = self.states.pop() {
            let add_note = |diagnostic: Diagnostic| {
                let description = environment.describe_state(&variables);
                diagnostic.with_note(format!("while exporting state {description}"))
            };
            let choices = match is_terminal {
                true => Vec::new(),
                false => self
                    .list_choices(&variables, &mut outcomes)
                    .map_err(|error| error.map_diagnostic(add_note))?,
            };
            if choices.is_empty() && !is_terminal {
                return Err(Stop::from_deadlock(environment.describe_state(&variables)));
            }
            choice_lists.push(choices);
        }
        let descriptions = self.states.keys().iter().map(|(it, _)| environment.describe_state(it));
        let states = descriptions.zip(choice_lists);
        Ok(states.map(|(description, choices)| State { description, choices }).collect())
    }

    fn list_choices(
        &mut self,
        state: &[Value],
        outcomes: &mut Outcomes,
    ) -> Result<Vec<Choice>, Stop> {
        let (environment, context, mut choices) = (self.environment, self.context, Vec::new());
        let mut add_choice = |action: usize, outcomes: &mut Outcomes| {
            self.build_choice(action, outcomes).map(|choice| choices.push(choice))
        };
        match environment.visit_choices(state, outcomes, context, &mut add_choice) {
            Some(result) => result?,
            None => {
                for action in 0..environment.actions().len() {
                    environment.checked_step(state, action, outcomes, context)?;
                    if !outcomes.is_empty() {
                        add_choice(action, outcomes)?;
                    }
                }
            }
        }
        choices.shrink_to_fit();
        Ok(choices)
    }

    fn build_choice(&mut self, action: usize, outcomes: &Outcomes) -> Result<Choice, Stop> {
        let environment = self.environment;
        let (mut distribution, mut mean) = (Distribution::default(), Number::zero());
        for (outcome, next) in outcomes.iter() {
            let get_observation = || Some(environment.get_observation(outcome, next));
            let key = self.intern_target(next, outcome.is_terminal, get_observation)?;
            *distribution.entry(key).or_default() += &outcome.probability;
            mean += &(&outcome.probability * &outcome.payoff);
        }
        let payoffs = || outcomes.iter().map(|(outcome, _)| &outcome.payoff);
        self.has_random_payoff |= payoffs().any(|payoff| *payoff != mean);
        let payoff = &mean * &self.payoff_scale;
        match mean.is_constant() {
            true => _ = self.payoff_bounds.insert(payoff.clone()),
            false => self.payoff_bounds.extend(payoffs().map(|it| it * &self.payoff_scale)),
        }
        self.charge_bytes(32 + estimate_number_bytes(&payoff))?;
        Ok(Choice { action, payoff, transitions: self.list_transitions(distribution)? })
    }

    /// The indices of the state `variables` and of its observation.
    fn intern_target(
        &mut self,
        variables: &[Value],
        is_terminal: bool,
        get_observation: impl FnOnce() -> Option<Value>,
    ) -> Result<(usize, Option<usize>), Stop> {
        let (target, is_new) = self.states.insert_full((variables.to_vec(), is_terminal));
        if is_new {
            self.charge_bytes(100 + variables.iter().map(estimate_value_bytes).sum::<u64>())?;
        }
        let observation = (self.has_observations && !is_terminal).then(get_observation).flatten();
        let intern = |value| self.observations.find_or_insert_with(value, self.context.cell, || ());
        Ok((target, observation.map(intern).transpose()?))
    }

    fn list_transitions(&mut self, distribution: Distribution) -> Result<Vec<Transition>, Stop> {
        self.charge_bytes(distribution.values().map(|it| 24 + estimate_number_bytes(it)).sum())?;
        let entries = distribution.into_iter();
        Ok(Vec::from_iter(entries.map(|((target, observation), probability)| Transition {
            probability,
            target,
            observation,
        })))
    }

    /// Adds `bytes` to the size of the model. Fails if the model exceeds a limit.
    fn charge_bytes(&mut self, bytes: u64) -> Result<(), Stop> {
        self.byte_count += bytes;
        let budget = self.context.budget;
        let [max_states, max_megabytes] =
            [MAX_STATES, MAX_MEGABYTES].map(|it| it * budget.multiplier());
        let excess = if self.states.keys().len() as u64 > max_states {
            format!("it has more than {max_states} reachable states")
        } else if self.byte_count > max_megabytes * 1_000_000 {
            format!("its states and transitions exceed {max_megabytes} MB")
        } else {
            return budget.charge_work(bytes);
        };
        let message = format!("cannot export {}: {excess}, and may be infinite", self.name);
        let help = "bound its variables, even under a finite horizon; `--budget` raises the limit";
        Err(Diagnostic::new(message).with_help(help).into())
    }

    fn format_header(&self, objective: &Objective) -> Vec<String> {
        let mut lines =
            vec![format!("{}, exported by rlproof. Objective: {objective}.", self.name)];
        let variable_names = self.environment.variable_names();
        if !variable_names.is_empty() {
            lines.push(format!("State variables: {}.", variable_names.join(", ")));
        }
        if self.has_random_payoff {
            lines.push("A payoff that depends on the outcome is replaced by its mean.".to_owned());
        }
        if objective.is_normalized {
            lines.push("Each payoff is multiplied by 1 - discount.".to_owned());
        }
        if !self.has_observations && self.environment.observability() != Observability::Full {
            lines.push("The chain's observations are omitted: its states are explicit.".to_owned());
        }
        let assumptions = self.environment.assumptions();
        lines.extend(assumptions.iter().map(|assumption| format!("Assumption: {assumption}.")));
        lines
    }
}
