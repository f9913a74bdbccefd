//! The labels and the reward structure of a PRISM export.

use num_traits::Zero;

use super::number::format_number;
use super::{Observation, PrismWriter, STOP_OBSERVATION};

/// The maximum number of states that are tested in sequence. A longer list becomes a binary search,
/// because model checkers evaluate every label and reward item in every state.
const MAX_SEQUENTIAL_TESTS: usize = 16;

impl PrismWriter<'_> {
    /// In a POMDP the labels are conditions on `o`, since PRISM requires observable targets.
    pub(super) fn format_labels(&self) -> String {
        let stop_condition =
            self.stop_state.map(|state| match self.model.is_partially_observable() {
                true => format!("o={}", self.get_observation_index(&STOP_OBSERVATION)),
                false => format!("s={state}"),
            });
        let labels =
            [("terminated", self.format_terminal_condition()), ("stopped", stop_condition)];
        let format_label = |(name, condition): (&str, Option<String>)| {
            Some(format!("label \"{name}\" = {};\n", condition?))
        };
        labels.into_iter().filter_map(format_label).collect()
    }

    pub(super) fn format_rewards(&self) -> String {
        let mut rewards_by_action = vec![Vec::new(); self.action_labels.len()];
        for (state, choice) in self.model.iter_choices() {
            let reward = self.encoding.encode_payoff(&choice.payoff);
            if !reward.is_zero() {
                rewards_by_action[choice.action]
                    .push((state, format_number(&reward, &self.param_names)));
            }
        }
        let format_conditional = |rewards: &[(usize, String)]| {
            rewards.iter().rfold("0".to_owned(), |rest, (state, reward)| {
                format!("(s={state} ? {reward} : {rest})")
            })
        };
        let mut items = String::new();
        for (label, rewards) in self.action_labels.iter().zip(&rewards_by_action) {
            if rewards.len() > MAX_SEQUENTIAL_TESTS {
                let search = format_binary_search(rewards, &format_conditional);
                items += &format!("  [{label}] true : {search};\n");
            } else {
                items.extend(
                    rewards
                        .iter()
                        .map(|(state, reward)| format!("  [{label}] s={state} : {reward};\n")),
                );
            }
        }
        if !self.encoding.offset.is_zero()
            && let Some(condition) = self.format_terminal_condition()
        {
            let reward = format_number(&self.encoding.offset, &self.param_names);
            items += &format!("  [] {condition} : {reward};\n");
        }
        let items = if items.is_empty() { "  true : 0;\n" } else { &items };
        format!("rewards \"payoff\"\n{items}endrewards\n")
    }

    /// The condition that holds in exactly the terminal states, if there are any.
    fn format_terminal_condition(&self) -> Option<String> {
        if self.model.is_partially_observable() {
            let index = self.observations.keys().get_index_of(&Observation::Terminated)?;
            return Some(format!("o={index}"));
        }
        let states = self.model.states.iter().enumerate();
        let terminal_states = Vec::from_iter(states.filter(|(_, state)| state.is_terminal()));
        let format_disjunction = |states: &[(usize, _)]| {
            let equations = Vec::from_iter(states.iter().map(|(index, _)| format!("s={index}")));
            format!("({})", equations.join(" | "))
        };
        (!terminal_states.is_empty())
            .then(|| format_binary_search(&terminal_states, &format_disjunction))
    }
}

/// Formats a binary search for `s` in `entries`, which are sorted by state. `format_leaf` formats
/// the expression for a short slice of them.
fn format_binary_search<T>(
    entries: &[(usize, T)],
    format_leaf: &impl Fn(&[(usize, T)]) -> String,
) -> String {
    if entries.len() <= MAX_SEQUENTIAL_TESTS {
        return format_leaf(entries);
    }
    let (left, right) = entries.split_at(entries.len() / 2);
    let [left_text, right_text] = [left, right].map(|half| format_binary_search(half, format_leaf));
    format!("(s<{} ? {left_text} :\n    {right_text})", right[0].0)
}
