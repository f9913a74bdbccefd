//! Writes a model in Cassandra's format, with one line for each nonzero entry.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use num_traits::Zero;
use rustc_hash::FxBuildHasher;

use super::cassandra_number::{DecimalLiteral, format_decimal};
use super::explicit_model::{ExplicitModel, Transition};
use super::identifiers::assign_identifiers;
use super::{ExportedText, escape_comment};
use crate::math::Number;
use crate::model::{Context, Sense, Stop, Worklist};

const KEYWORDS: &str = "O R T actions cost costs discount exclude identity include observations \
    reset reward rewards start states uniform values";
const PRISM_HELP: &str = "use `--format prism`";

/// Renders `model` as an MDP or, if it has hidden state, as a POMDP.
pub fn render_cassandra(
    model: &ExplicitModel,
    context: &Context<'_>,
) -> Result<ExportedText, Stop> {
    check_expressible(model)?;
    let mut header = model.header.clone();
    header.push(match model.objective.horizon {
        Some(horizon) => {
            format!("The format has no horizon: solve for {horizon} steps, from `start`.")
        }
        None => "The value is the optimal value from `start`.".to_owned(),
    });
    if model.states.iter().any(|state| state.is_terminal()) {
        header.push("Added: termination enters an absorbing state with payoff 0.".to_owned());
    }
    if model.is_markov_chain {
        header.push("Added: the action `step`, since a Markov chain has none.".to_owned());
    }
    let tables = Tables::build(model, false).unwrap_or_else(|| {
        header.push("Added: each state is paired with the last observation.".to_owned());
        Tables::build(model, true).expect("a split state determines its observation")
    });
    let mut literals = IndexMap::<&Number, Option<DecimalLiteral>, FxBuildHasher>::default();
    for number in tables.iter_numbers() {
        let Some(value) = number.as_rational() else {
            let name = number.variables()[0].name().to_owned();
            let cause = format!("it depends on `{name}`, and Cassandra's format has no parameters");
            return Err(
                model.make_refusal(&cause, &format!("give `--set {name}=VALUE`, or {PRISM_HELP}"))
            );
        };
        context.budget.charge_work(100)?;
        literals.entry(number).or_insert_with(|| format_decimal(value));
    }
    let mut warnings = Vec::new();
    let long_fraction = literals.iter().find(|(_, literal)| literal.is_none()).map(|(it, _)| *it);
    if let Some(number) = long_fraction {
        warnings.push(format!(
            "no decimal is read as exactly {number}, so the file has fractions, which some tools do not read"
        ));
    } else if literals.values().flatten().any(|literal| literal.is_rounded) {
        header.push(
            "A repeating decimal has 17 or more digits. rlproof reads it as the exact fraction."
                .to_owned(),
        );
    }
    let format_number = |number: &Number| match &literals[number] {
        Some(literal) if long_fraction.is_none() => literal.text.clone(),
        _ => number.to_string(),
    };
    let body = tables.format_body(format_number);
    Ok(ExportedText { comment_marker: "#", header, warnings, body })
}

fn check_expressible(model: &ExplicitModel) -> Result<(), Stop> {
    if model.objective.is_average {
        let cause = "Cassandra's format has no `average` objective";
        return Err(model.make_refusal(cause, &format!("give `--discount`, or {PRISM_HELP}")));
    }
    if model.starts.iter().any(|start| start.observation != model.starts[0].observation) {
        let cause = "the agent observes a random start, and a POMDP in Cassandra's format has no initial observation";
        return Err(model.make_refusal(cause, PRISM_HELP));
    }
    for state in model.states.iter().filter(|state| !state.is_terminal()) {
        let is_missing =
            |&index: &usize| state.choices.get(index).is_none_or(|it| it.action != index);
        if let Some(index) = (0..model.actions.len()).find(is_missing) {
            let cause = format!(
                "action {} is not available in state {}, and Cassandra's format has no unavailable actions",
                model.actions[index], state.description
            );
            return Err(model.make_refusal(&cause, PRISM_HELP));
        }
    }
    Ok(())
}

/// Probabilities by index.
type Row = BTreeMap<usize, Number>;

/// The entries of the file. The index of the added observation of termination is the number of the
/// model's observations.
struct Tables<'a> {
    model: &'a ExplicitModel,
    /// Each state of the file: a state of the model and, if states are split, the last observation.
    states: Worklist<(usize, Option<usize>)>,
    start: Row,
    /// The successors of each non-terminal state and action, and the payoff.
    transitions: Vec<((usize, usize), Row, &'a Number)>,
    /// The observations of each successor and action that can occur.
    observations: BTreeMap<(usize, usize), Row>,
}

impl<'a> Tables<'a> {
    /// Returns `None` if the distribution of an observation is not determined by the action and the
    /// successor. With `splits_states` it always is.
    fn build(model: &'a ExplicitModel, splits_states: bool) -> Option<Tables<'a>> {
        let mut states = Worklist::default();
        let add_start =
            |start: &Transition| (states.insert((start.target, None)), start.probability.clone());
        let start = model.starts.iter().map(add_start).collect();
        let (mut transitions, mut observations) = (Vec::new(), BTreeMap::new());
        while let Some(source) = states.pop_index() {
            for choice in &model.states[states[source].0].choices {
                let mut joint_rows = BTreeMap::<usize, Row>::new();
                for Transition { probability, target, observation } in &choice.transitions {
                    let target = states.insert((*target, observation.filter(|_| splits_states)));
                    let observation = observation.unwrap_or(model.observations.len());
                    joint_rows.entry(target).or_default().insert(observation, probability.clone());
                }
                let mut successors = Row::new();
                for (target, mut row) in joint_rows {
                    let sum: Number = row.values().cloned().sum();
                    if model.is_partially_observable() {
                        row.values_mut()
                            .for_each(|probability| *probability = &*probability / &sum);
                        let key = (target, choice.action);
                        if *observations.entry(key).or_insert_with(|| row.clone()) != row {
                            return None;
                        }
                    }
                    successors.insert(target, sum);
                }
                transitions.push(((source, choice.action), successors, &choice.payoff));
            }
        }
        Some(Tables { model, states, start, transitions, observations })
    }

    fn iter_numbers(&self) -> impl Iterator<Item = &Number> {
        let transitions = self.transitions.iter();
        std::iter::once(&self.model.objective.discount)
            .chain(self.start.values())
            .chain(transitions.flat_map(|(_, row, payoff)| row.values().chain([*payoff])))
            .chain(self.observations.values().flat_map(Row::values))
    }

    fn is_terminal(&self, state: usize) -> bool {
        self.model.states[self.states[state].0].is_terminal()
    }

    /// The names of the states, the actions and the observations.
    fn list_names(&self) -> [Vec<String>; 3] {
        let model = self.model;
        let format_state = |&(index, observation): &(usize, Option<usize>)| {
            let state = &model.states[index];
            match observation {
                Some(index) => format!("{}, {}", state.description, model.observations[index]),
                None if state.is_terminal() => format!("{}, terminated", state.description),
                None => state.description.clone(),
            }
        };
        let actions = match model.is_markov_chain {
            true => vec!["step".to_owned()],
            false => model.actions.iter().map(ToString::to_string).collect(),
        };
        let mut observations = Vec::from_iter(model.observations.iter().map(ToString::to_string));
        if model.is_partially_observable() && model.states.iter().any(|it| it.is_terminal()) {
            observations.push("terminated".to_owned());
        }
        [self.states.keys().iter().map(format_state).collect(), actions, observations]
    }

    fn format_body(&self, format_number: impl Fn(&Number) -> String) -> String {
        let objective = &self.model.objective;
        let sense = if objective.sense == Sense::Reward { "reward" } else { "cost" };
        let mut text =
            format!("discount: {}\nvalues: {sense}\n", format_number(&objective.discount));
        let [states, actions, observations] = self.list_names();
        let states = declare_names(&mut text, "states", &states);
        let actions = declare_names(&mut text, "actions", &actions);
        let observations = declare_names(&mut text, "observations", &observations);
        let start = match self.start.len() {
            1 => vec![states[0].clone()],
            _ => Vec::from_iter((0..states.len()).map(|state| {
                self.start.get(&state).map_or_else(|| "0".to_owned(), &format_number)
            })),
        };
        text += &format!("start: {}\n\n", start.join(" "));
        let wildcards = if observations.is_empty() { "*" } else { "* : *" };
        for ((state, action), successors, payoff) in &self.transitions {
            let fields = format!("{} : {}", actions[*action], states[*state]);
            for (target, probability) in successors {
                text +=
                    &format!("T: {fields} : {} {}\n", states[*target], format_number(probability));
            }
            if !payoff.is_zero() {
                text += &format!("R: {fields} : {wildcards} {}\n", format_number(payoff));
            }
        }
        for (_, name) in states.iter().enumerate().filter(|(index, _)| self.is_terminal(*index)) {
            text += &format!("T: * : {name} : {name} 1\n");
        }
        let Some(last_observation) = observations.last() else { return text };
        text += "\n";
        for (state, state_name) in states.iter().enumerate() {
            for (action, action_name) in actions.iter().enumerate() {
                let fields = format!("O: {action_name} : {state_name}");
                let Some(row) = self.observations.get(&(state, action)) else {
                    // Every row must sum to 1, even if its action never leads to its state.
                    let comment = if self.is_terminal(state) { "" } else { " # unreachable" };
                    text += &format!("{fields} : {last_observation} 1{comment}\n");
                    continue;
                };
                for (observation, probability) in row {
                    text += &format!(
                        "{fields} : {} {}\n",
                        observations[*observation],
                        format_number(probability)
                    );
                }
            }
        }
        text
    }
}

/// Appends the entry `keyword` for `names` to `text`, unless there are none, and returns their
/// identifiers. A comment gives the original of each name that is changed.
fn declare_names(text: &mut String, keyword: &str, names: &[String]) -> Vec<String> {
    let identifiers = assign_identifiers(names, &keyword[..1], KEYWORDS);
    if !names.is_empty() {
        *text += &format!("{keyword}: {}\n", identifiers.join(" "));
    }
    for (identifier, name) in identifiers.iter().zip(names).filter(|(left, right)| left != right) {
        *text += &format!("#   {identifier} is {}\n", escape_comment(name));
    }
    identifiers
}
