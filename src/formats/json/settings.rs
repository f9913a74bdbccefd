//! The keys of a JSON model other than its transitions and rewards.

use num_traits::One;

use super::gymnasium::{index_members, make_name};
use super::node::Node;
use crate::diagnostic::Diagnostic;
use crate::formats::number_literals::NumberLiterals;
use crate::formats::tabular::StateNames;
use crate::math::Rational;
use crate::model::{Objective, Sense};

/// Reads the objective from the keys `values` and `discount`.
pub fn read_objective<'a>(
    values: Option<Node<'a>>,
    discount: Option<Node<'a>>,
    literals: &mut NumberLiterals<'a>,
) -> Result<Objective, Diagnostic> {
    let mut objective = Objective::new(match values {
        None => Sense::Reward,
        Some(node) if node.written == "\"reward\"" => Sense::Reward,
        Some(node) if node.written == "\"cost\"" => Sense::Loss,
        Some(node) => return Err(node.make_expected_error("`\"reward\"` or `\"cost\"`")),
    });
    if let Some(discount) = discount {
        objective.discount = literals.parse_discount(discount.written)?.into();
    }
    Ok(objective)
}

/// Reads `start`: a state, a list with a probability for each state, or an object that maps states
/// to probabilities. Returns the initial distribution over indices into `states`.
pub fn read_start<'a>(
    start: Node<'a>,
    states: &StateNames,
    literals: &mut NumberLiterals<'a>,
) -> Result<Vec<(u32, Rational)>, Diagnostic> {
    const EXPECTED: &str = "a state index, or a probability for each state";
    let find_index = |state: u32| {
        let index = states.get_index_of(&make_name(state)).map(|index| index as u32);
        index.ok_or_else(|| start.make_error(format!("the start state {state} is not listed")))
    };
    let entries: Vec<(u32, Node<'a>)> = if start.written.starts_with('[') {
        (0..).zip(start.parse_items_exact(states.len(), "state")?).collect()
    } else if start.is_object() {
        let members = index_members(&start.parse_members(EXPECTED)?, "state")?.into_iter();
        members
            .map(|(state, node)| Ok((find_index(state)?, node)))
            .collect::<Result<_, Diagnostic>>()?
    } else {
        return Ok(vec![(find_index(start.parse_index(EXPECTED)?)?, Rational::one())]);
    };
    let row = entries
        .into_iter()
        .map(|(index, node)| Ok((index, literals.parse_probability(node.written)?)))
        .collect::<Result<_, Diagnostic>>()?;
    literals.make_distribution(row, start.span(), || "`start`".to_owned())
}
