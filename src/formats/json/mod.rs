//! Mdps saved as JSON: Gymnasium's `P`, and the MDP Toolbox's arrays.

mod gymnasium;
mod node;
mod settings;
mod toolbox;

use super::ImportedModel;
use super::limits::MAX_ROWS;
use super::number_literals::{LiteralId, NumberLiterals};
use super::tabular::{Dynamics, StateNames, Tabular, Transition};
use super::text::Text;
use crate::diagnostic::Diagnostic;
use crate::math::Rational;
use crate::model::{Sense, Value};
use node::{Node, mask_non_finite};

/// The keys of a model's root object, other than the states of a bare Gymnasium table.
const KEYS: [&str; 5] = ["P", "R", "start", "discount", "values"];

/// Reads a `.json` file.
pub fn read(text: Text<'_>) -> Result<ImportedModel, Diagnostic> {
    let masked_text = mask_non_finite(text.source);
    let root = Node::root(text, &masked_text)?;
    let (mut fields, mut other_members) = ([None; KEYS.len()], Vec::new());
    for (key, value) in root.parse_members("Gymnasium's `P`, or an object with the key `P`")? {
        match KEYS.iter().position(|&known| known == key.written) {
            None => other_members.push((key, value)),
            Some(index) if fields[index].is_none() => fields[index] = Some(value),
            Some(_) => return Err(key.make_error(format!("`{}` is given twice", key.written))),
        }
    }
    let [transitions, rewards, start, discount, values] = fields;
    if let (Some(_), Some((key, _))) = (transitions.or(rewards), other_members.first()) {
        return Err(key.make_expected_error(&format!("one of the keys `{}`", KEYS.join("`, `"))));
    }
    let tokens = text.source.split(|c: char| c.is_ascii_whitespace() || "[]{},:".contains(c));
    let literals = &mut NumberLiterals::new(text, tokens);
    let objective = settings::read_objective(values, discount, literals)?;
    let parser = &mut PayoffParser { literals, sense: objective.sense };
    let mdp = match (transitions, rewards) {
        (None, None) => gymnasium::read(root, &other_members, parser)?,
        (Some(table), None) if table.is_object() => {
            gymnasium::read(table, &table.parse_members("an object of states")?, parser)?
        }
        (Some(transitions), Some(rewards)) => toolbox::read(transitions, rewards, parser)?,
        _ => return Err(root.make_error("both arrays `P` and `R` are required")),
    };
    let start = start.map(|start| settings::read_start(start, &mdp.states, literals));
    let model = Tabular {
        start: start.transpose()?,
        states: mdp.states,
        dynamics: ListedDynamics { actions: mdp.actions.len(), rows: mdp.rows },
        actions: mdp.actions,
        observations: Vec::new(),
        assumptions: literals.list_assumptions(),
        file: Some(text.file),
    };
    Ok(model.with_objective(objective))
}

/// Parses payoffs, among which the worst infinity for `sense` marks an unavailable action.
struct PayoffParser<'a, 'b> {
    literals: &'b mut NumberLiterals<'a>,
    sense: Sense,
}

impl<'a> PayoffParser<'a, '_> {
    /// Returns `None` if `node` marks an unavailable action.
    fn parse_payoff(&mut self, node: Node<'a>) -> Result<Option<LiteralId>, Diagnostic> {
        let marker = if self.sense == Sense::Reward { "-Infinity" } else { "Infinity" };
        if node.written == marker {
            return Ok(None);
        }
        let help =
            || format!("a payoff must be a finite number, or `{marker}` for an unavailable action");
        self.literals
            .parse_number(node.written)
            .map(Some)
            .map_err(|diagnostic| diagnostic.with_help(help()))
    }
}

/// The contents of either JSON layout.
struct Mdp {
    states: StateNames,
    actions: Vec<Value>,
    /// The outcomes, by state and then by action.
    rows: Vec<Vec<Transition>>,
}

/// Allocates an empty row for each state and action.
fn allocate_rows(
    states: usize,
    actions: usize,
    root: Node<'_>,
) -> Result<Vec<Vec<Transition>>, Diagnostic> {
    match states.saturating_mul(actions) {
        0 => Err(root.make_error("the model has no states, or no actions")),
        rows @ ..=MAX_ROWS => Ok(vec![Vec::new(); rows]),
        _ => Err(root.make_error(format!(
            "the number of state-action pairs exceeds the limit of {MAX_ROWS}"
        ))),
    }
}

pub struct ListedDynamics {
    pub actions: usize,
    pub rows: Vec<Vec<Transition>>,
}

impl Dynamics for ListedDynamics {
    fn get_transitions(&self, state: usize, action: usize) -> impl Iterator<Item = Transition> {
        self.rows.get(state * self.actions + action).into_iter().flatten().cloned()
    }

    fn payoffs(&self) -> impl Iterator<Item = &Rational> {
        self.rows.iter().flatten().map(|step| &step.payoff)
    }

    fn has_unavailable_actions(&self) -> bool {
        self.rows.iter().any(Vec::is_empty)
    }
}
