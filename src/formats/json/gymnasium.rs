//! Gymnasium's `P`: for each state and action, a list of outcomes.

use std::collections::BTreeMap;

use super::node::Node;
use super::{Mdp, PayoffParser, allocate_rows};
use crate::diagnostic::Diagnostic;
use crate::formats::number_literals::LiteralId;
use crate::formats::tabular::{StateNames, Transition};
use crate::math::Rational;
use crate::model::Value;

const OUTCOME: &str = "`[probability, next state, reward, terminated]`";

pub fn read<'a>(
    root: Node<'a>,
    members: &[(Node<'a>, Node<'a>)],
    parser: &mut PayoffParser<'a, '_>,
) -> Result<Mdp, Diagnostic> {
    let mut table = Vec::new();
    for (state, choices) in index_members(members, "state")? {
        table.push((
            state,
            index_members(&choices.parse_members("an object of actions")?, "action")?,
        ));
    }
    let mut actions: Vec<u32> =
        table.iter().flat_map(|(_, choices)| choices.keys().copied()).collect();
    actions.sort_unstable();
    actions.dedup();
    let states: StateNames = table.iter().map(|&(state, _)| make_name(state)).collect();
    let mut rows = allocate_rows(states.len(), actions.len(), root)?;
    for ((state, choices), rows) in table.iter().zip(rows.chunks_mut(actions.len())) {
        for (action, list) in choices {
            let outcomes = list.parse_items(&format!("a list of {OUTCOME}"))?.into_iter();
            let outcomes = outcomes.map(|node| read_outcome(node, &states, parser));
            let outcomes = outcomes.collect::<Result<Vec<_>, _>>()?;
            let is_forbidden = |(step, probability): &(Option<Transition>, LiteralId)| {
                step.is_none() && !parser.literals.is_zero(*probability)
            };
            if outcomes.iter().all(|(step, _)| step.is_none()) || outcomes.iter().any(is_forbidden)
            {
                continue;
            }
            let row = || format!("the row of state {state} and action {action}");
            let steps = parser.literals.make_distribution(outcomes, list.span(), row)?.into_iter();
            rows[actions.partition_point(|earlier| earlier < action)] = steps
                .filter_map(|(step, probability)| Some(Transition { probability, ..step? }))
                .collect();
        }
    }
    Ok(Mdp { states, actions: actions.into_iter().map(make_name).collect(), rows })
}

pub fn make_name(number: u32) -> Value {
    i64::from(number).into()
}

/// The members of an object whose keys are integers.
pub fn index_members<'a>(
    members: &[(Node<'a>, Node<'a>)],
    item_name: &str,
) -> Result<BTreeMap<u32, Node<'a>>, Diagnostic> {
    let mut numbered = BTreeMap::new();
    let expected = format!("the {item_name} index");
    for &(key, value) in members {
        let number = key.parse_index(&expected)?;
        if numbered.insert(number, value).is_some() {
            return Err(key.make_error(format!("{item_name} {number} is listed twice")));
        }
    }
    Ok(numbered)
}

/// Reads an outcome and its probability. The step is `None` if its payoff marks the action as
/// unavailable.
fn read_outcome<'a>(
    node: Node<'a>,
    states: &StateNames,
    parser: &mut PayoffParser<'a, '_>,
) -> Result<(Option<Transition>, LiteralId), Diagnostic> {
    let [probability, next, reward, terminated] = node.parse_items(OUTCOME)?[..] else {
        return Err(node.make_expected_error(OUTCOME));
    };
    let probability = parser.literals.parse_probability(probability.written)?;
    let make_unlisted_error =
        || next.make_error(format!("the next state {} is not listed", next.written));
    let next = states
        .get_index_of(&make_name(next.parse_index("the next state index")?))
        .ok_or_else(make_unlisted_error)?;
    let reward = parser.parse_payoff(reward)?;
    let ends = match terminated.written {
        "true" | "1" => true,
        "false" | "0" => false,
        _ => return Err(terminated.make_expected_error("`true` or `false`")),
    };
    let step = reward.map(|reward| Transition {
        probability: Rational::default(),
        payoff: parser.literals.use_value(reward).clone(),
        observation: None,
        next: next as u32,
        is_terminal: ends,
    });
    Ok((step, probability))
}
