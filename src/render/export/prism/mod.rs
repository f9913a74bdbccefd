//! Writes a model in the PRISM language, with one command for each state and action.

mod number;
mod query;
mod rewards;

use std::collections::BTreeSet;

use num_traits::One;

use self::number::{ParamNames, format_number};
use self::query::RewardEncoding;
use super::availability::classify_states;
use super::explicit_model::{ExplicitModel, Transition};
use super::identifiers::assign_identifiers;
use super::{ExportedText, escape_comment};
use crate::math::{Cell, Interval, Number};
use crate::model::{Context, Stop, Worklist};

/// The keywords and functions of PRISM and Storm, then the identifiers that the export declares.
const KEYWORDS: &str = "A C E F G I LRA P Pmax Pmin R Rmax Rmin S T U W X bool ceil clock const \
    ctmc ctmdp double dtmc endinit endinvariant endmodule endobservables endplayer endrewards \
    endsystem false filter floor formula func global init int invariant label log ma max mdp min \
    mod module multi nondeterministic observable observables of player pomdp popta pow prob \
    probabilistic pta quantile rate rewards round smg stochastic system true \
    Model discount o result s";

/// Renders `model` as a `dtmc`, an `mdp` or a `pomdp`.
pub fn render_prism(model: &ExplicitModel, context: &Context<'_>) -> Result<ExportedText, Stop> {
    let writer = PrismWriter::new(model, context)?;
    let mut header = model.header.clone();
    let extra_step_count = usize::from(writer.start_state.is_some());
    let (encoding, names) = (&writer.encoding, &writer.param_names);
    header.extend(encoding.format_query(model, extra_step_count, names, context.cell)?);
    header.extend(writer.describe_added_states());
    let sections = [
        writer.format_declarations(context.cell),
        writer.format_module(),
        writer.format_labels(),
        writer.format_rewards(),
    ];
    Ok(ExportedText {
        comment_marker: "//",
        header,
        warnings: Vec::new(),
        body: sections.join("\n"),
    })
}

/// The meaning of a value of the observable `o`.
#[derive(PartialEq, Eq, Hash)]
enum Observation {
    /// An observation of the model, if any, and the class of the available actions. PRISM requires
    /// states with equal observations to have the same actions.
    Running(Option<usize>, usize),
    Terminated,
    /// The description of an added state.
    Added(&'static str),
}

const START_OBSERVATION: Observation = Observation::Added("before the start");
const STOP_OBSERVATION: Observation = Observation::Added("stopped");

struct PrismWriter<'a> {
    model: &'a ExplicitModel,
    encoding: RewardEncoding,
    action_labels: Vec<String>,
    param_names: ParamNames,
    /// The added state that samples a random start.
    start_state: Option<usize>,
    /// The added absorbing state that implements a discount.
    stop_state: Option<usize>,
    /// The result of [`classify_states`]. Empty unless the model is a POMDP.
    state_classes: Vec<usize>,
    /// The values of `o`, of which 0 is the initial one. Empty unless the model is a POMDP.
    observations: Worklist<Observation>,
}

impl<'a> PrismWriter<'a> {
    fn new(model: &'a ExplicitModel, context: &Context<'_>) -> Result<PrismWriter<'a>, Stop> {
        let encoding = RewardEncoding::select(model, context.cell)?;
        let iter_transitions =
            || model.starts.iter().chain(model.iter_choices().flat_map(|(_, it)| &it.transitions));
        let numbers = iter_transitions()
            .map(|transition| &transition.probability)
            .chain(model.iter_choices().map(|(_, choice)| &choice.payoff))
            .chain([&model.objective.discount, &encoding.offset]);
        let params = BTreeSet::from_iter(numbers.flat_map(Number::variables));
        let names = params.iter().map(|param| param.name().to_owned());
        let names = Vec::from_iter(names.chain(model.actions.iter().map(ToString::to_string)));
        let mut identifiers = assign_identifiers(&names, "a", KEYWORDS);
        let mut action_labels = identifiers.split_off(params.len());
        if model.is_markov_chain {
            action_labels = vec![String::new()];
        }
        let start_state = (model.starts.len() > 1).then_some(model.states.len());
        let stop_index = model.states.len() + usize::from(start_state.is_some());
        let mut writer = PrismWriter {
            model,
            encoding,
            action_labels,
            param_names: params.into_iter().zip(identifiers).collect(),
            start_state,
            stop_state: (!model.objective.discount.is_one()).then_some(stop_index),
            state_classes: Vec::new(),
            observations: Worklist::default(),
        };
        if model.is_partially_observable() {
            writer.state_classes = classify_states(model, context.budget)?;
            writer.observations = (start_state.map(|_| START_OBSERVATION).into_iter())
                .chain(iter_transitions().map(|transition| writer.get_observation(transition)))
                .chain(writer.stop_state.map(|_| STOP_OBSERVATION))
                .collect();
        }
        Ok(writer)
    }

    fn get_observation(&self, transition: &Transition) -> Observation {
        match self.model.states[transition.target].is_terminal() {
            true => Observation::Terminated,
            false => {
                Observation::Running(transition.observation, self.state_classes[transition.target])
            }
        }
    }

    fn describe_added_states(&self) -> impl Iterator<Item = String> {
        let has_terminal_state = self.model.states.iter().any(|state| state.is_terminal());
        let lines = [
            self.start_state.map(|state| {
                format!("Added: the initial state s={state}, which samples the start in one extra step.")
            }),
            has_terminal_state.then(|| "Added: a self-loop in each \"terminated\" state.".to_owned()),
            self.stop_state.map(|state| {
                format!("Added: the absorbing state s={state}, \"stopped\", which each step enters with probability 1 - discount.")
            }),
            self.stop_state.map(|_| "For probabilities of events, export with `--discount 1`.".to_owned()),
        ];
        lines.into_iter().flatten()
    }

    fn format_declarations(&self, cell: &Cell) -> String {
        let model = self.model;
        let mut text = String::from(match model.is_partially_observable() {
            true => "pomdp\nobservables o endobservables\n",
            false if model.is_markov_chain => "dtmc\n",
            false => "mdp\n",
        });
        for (variable, identifier) in &self.param_names {
            let param = &cell.params()[variable.index()];
            let range = Interval::from_param(param).format_condition(&param.name);
            text += &format!("const double {identifier}; // {}\n", escape_comment(&range));
        }
        if self.stop_state.is_some() {
            let discount = format_number(&model.objective.discount, &self.param_names);
            text += &format!("const double discount = {discount};\n");
        }
        for (label, action) in self.action_labels.iter().zip(&model.actions) {
            if !model.is_markov_chain && *label != action.to_string() {
                text += &format!(
                    "// [{label}] is the action {}\n",
                    escape_comment(&action.to_string())
                );
            }
        }
        for (index, observation) in self.observations.keys().iter().enumerate() {
            let description = match observation {
                Observation::Running(Some(index), _) => model.observations[*index].to_string(),
                Observation::Running(None, _) => "no observation yet".to_owned(),
                Observation::Terminated => "terminated".to_owned(),
                Observation::Added(description) => (*description).to_owned(),
            };
            text += &format!("// o={index}: {}\n", escape_comment(&description));
        }
        text
    }

    fn format_module(&self) -> String {
        let model = self.model;
        let last_state = self.stop_state.or(self.start_state).unwrap_or(model.states.len() - 1);
        let initial_state = self.start_state.unwrap_or(model.starts[0].target);
        // PRISM rejects a range with one value.
        let mut text =
            format!("module Model\n  s : [0..{}] init {initial_state};\n", last_state.max(1));
        if let Some(last_observation) = self.observations.keys().len().checked_sub(1) {
            text += &format!("  o : [0..{}] init 0;\n", last_observation.max(1));
        }
        if let Some(state) = self.start_state {
            text += &format!("  [] s={state} -> {};\n", self.format_updates(&model.starts, None));
        }
        for (index, state) in model.states.iter().enumerate() {
            let suffix = if state.is_terminal() { ", terminated" } else { "" };
            text += &format!("  // {}{suffix}\n", escape_comment(&state.description));
            for choice in &state.choices {
                let updates = self.format_updates(&choice.transitions, self.stop_state);
                text +=
                    &format!("  [{}] s={index} -> {updates};\n", self.action_labels[choice.action]);
            }
            if state.is_terminal() {
                let self_loop =
                    Transition { probability: Number::one(), target: index, observation: None };
                let updates = self.format_updates(&[self_loop], self.stop_state);
                text += &format!("  [] s={index} -> {updates};\n");
            }
        }
        if let Some(state) = self.stop_state {
            text += &format!("  // stopped\n  [] s={state} -> true;\n");
        }
        text + "endmodule\n"
    }

    /// Formats the distribution `transitions`, discounted if `stop_state` is given.
    fn format_updates(&self, transitions: &[Transition], stop_state: Option<usize>) -> String {
        let format_transition = |transition: &Transition| {
            let probability = format_number(&transition.probability, &self.param_names);
            let weight = match (stop_state, transition.probability.is_one()) {
                (None, true) => String::new(),
                (None, false) => format!("{probability}:"),
                (Some(_), true) => "discount:".to_owned(),
                (Some(_), false) => format!("discount*{probability}:"),
            };
            weight
                + &self.format_assignments(transition.target, || self.get_observation(transition))
        };
        let stop_update = stop_state.map(|state| {
            format!("(1-discount):{}", self.format_assignments(state, || STOP_OBSERVATION))
        });
        Vec::from_iter(transitions.iter().map(format_transition).chain(stop_update)).join(" + ")
    }

    fn format_assignments(
        &self,
        target: usize,
        get_observation: impl Fn() -> Observation,
    ) -> String {
        if !self.model.is_partially_observable() {
            return format!("(s'={target})");
        }
        format!("(s'={target})&(o'={})", self.get_observation_index(&get_observation()))
    }

    fn get_observation_index(&self, observation: &Observation) -> usize {
        self.observations.keys().get_index_of(observation).expect("every observation is listed")
    }
}
