//! The MDP Toolbox's arrays: `P[action][state][next]`, and `R` in any of its three shapes.

use super::node::Node;
use super::{Mdp, PayoffParser, allocate_rows};
use crate::diagnostic::Diagnostic;
use crate::formats::number_literals::LiteralId;
use crate::formats::tabular::Transition;
use crate::model::Value;

pub fn read<'a>(
    transitions: Node<'a>,
    rewards: Node<'a>,
    parser: &mut PayoffParser<'a, '_>,
) -> Result<Mdp, Diagnostic> {
    let matrices = transitions.parse_items("a list with a matrix for each action")?;
    let first_rows =
        matrices.first().map(|matrix| matrix.parse_items("a list with a row for each state"));
    let (states, actions) = (first_rows.transpose()?.map_or(0, |rows| rows.len()), matrices.len());
    let mut rows = allocate_rows(states, actions, transitions)?;
    let rewards = Rewards::read(rewards, states, actions, parser)?;
    let literals = &mut *parser.literals;
    for (action, matrix) in matrices.into_iter().enumerate() {
        for (state, row) in matrix.parse_items_exact(states, "state")?.into_iter().enumerate() {
            let entries = (0..).zip(row.parse_items_exact(states, "next state")?);
            let get_reward = |next: u32| rewards.get(state, action, next as usize);
            // The row of an unavailable action is arbitrary: often zeros, or NaN from 0/0.
            if (0..states as u32).all(|next| get_reward(next).is_none()) {
                continue;
            }
            let entries = entries
                .map(|(next, node)| Ok((next, literals.parse_probability(node.written)?)))
                .collect::<Result<Vec<_>, Diagnostic>>()?;
            let name = || format!("the row `P[{action}][{state}]`");
            let steps = literals.make_distribution(entries, row.span(), name)?.into_iter();
            let steps = steps.map(|(next, probability)| {
                let payoff = literals.use_value(get_reward(next)?).clone();
                Some(Transition {
                    probability,
                    payoff,
                    observation: None,
                    next,
                    is_terminal: false,
                })
            });
            rows[state * actions + action] = steps.collect::<Option<_>>().unwrap_or_default();
        }
    }
    let (states, actions) = ((0..states).map(Value::from), (0..actions).map(Value::from));
    Ok(Mdp { states: states.collect(), actions: actions.collect(), rows })
}

/// An array of rewards, flattened.
struct Rewards {
    /// `None` marks an unavailable action.
    entries: Vec<Option<LiteralId>>,
    /// The strides of the state, the action and the next state in `entries`.
    strides: [usize; 3],
}

impl Rewards {
    fn read<'a>(
        array: Node<'a>,
        states: usize,
        actions: usize,
        parser: &mut PayoffParser<'a, '_>,
    ) -> Result<Rewards, Diagnostic> {
        let opening = array.written.chars().filter(|character| !character.is_whitespace());
        let (shape, strides) = match opening.take_while(|&character| character == '[').count() {
            0 | 1 => (vec![(states, "state")], [1, 0, 0]),
            2 => (vec![(states, "state"), (actions, "action")], [actions, 1, 0]),
            _ => (
                vec![(actions, "action"), (states, "state"), (states, "next state")],
                [states, states * states, 1],
            ),
        };
        let mut level = vec![array];
        for (count, item_name) in shape {
            let lists = level.into_iter().map(|list| list.parse_items_exact(count, item_name));
            level = lists.collect::<Result<Vec<_>, _>>()?.concat();
        }
        let entries = level.into_iter().map(|reward| parser.parse_payoff(reward));
        Ok(Rewards { entries: entries.collect::<Result<_, _>>()?, strides })
    }

    fn get(&self, state: usize, action: usize, next: usize) -> Option<LiteralId> {
        let [by_state, by_action, by_next] = self.strides;
        self.entries[state * by_state + action * by_action + next * by_next]
    }
}
