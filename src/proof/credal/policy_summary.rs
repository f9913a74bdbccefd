//! Abbreviated text for deterministic policies.

use crate::diagnostic::truncate_text;
use crate::model::Value;
use crate::model::hypothesis::{BeliefEdge, MultiObjectiveMdp, PolicyGraph};

/// The maximum number of steps in a summary.
const MAX_DEPTH: usize = 3;
/// The maximum number of observations that are listed after one step.
const MAX_BRANCHES: usize = 16;
/// The maximum number of characters in a summary.
const MAX_LENGTH: usize = 72;

/// The first steps of `policy_graph`, such as `look, then {heads: pay, tails: refuse}`.
pub(super) fn summarize_policy(
    momdp: &MultiObjectiveMdp,
    policy_graph: &PolicyGraph,
    actions: &[Value],
) -> String {
    let formatter = PolicyFormatter { momdp, policy_graph, actions };
    let text = formatter.format_branches(&momdp.roots, &policy_graph.initial_nodes, MAX_DEPTH);
    if text.is_empty() { "any policy".to_owned() } else { truncate_text(&text, MAX_LENGTH) }
}

struct PolicyFormatter<'a> {
    momdp: &'a MultiObjectiveMdp,
    policy_graph: &'a PolicyGraph,
    actions: &'a [Value],
}

impl PolicyFormatter<'_> {
    /// The policy from its step at `index`, for at most `depth` steps.
    fn format_step(&self, index: usize, depth: usize) -> String {
        let step = &self.policy_graph.nodes[index];
        let choice = step.get_choice(self.momdp);
        let action = &self.actions[choice.action];
        let repetition = format!("{action} forever");
        if step.next.is_empty() {
            return action.to_string();
        } else if step.next.iter().all(|&next| next == index) {
            return repetition;
        } else if depth == 1 {
            return format!("{action}, …");
        }
        match self.format_branches(&choice.edges, &step.next, depth - 1) {
            continuation if continuation == repetition => repetition,
            continuation => format!("{action}, then {continuation}"),
        }
    }

    /// The steps at the indices `next` that follow `links`, merged if their texts are all equal.
    fn format_branches(&self, links: &[BeliefEdge], next: &[usize], depth: usize) -> String {
        let texts: Vec<String> =
            next.iter().take(MAX_BRANCHES).map(|&index| self.format_step(index, depth)).collect();
        if texts.iter().all(|text| *text == texts[0]) && texts.len() == next.len() {
            return texts.into_iter().next().unwrap_or_default();
        }
        let entries: Vec<String> = links
            .iter()
            .zip(texts)
            .map(|(link, text)| format!("{}: {text}", link.observation))
            .collect();
        format!("{{{}}}", entries.join("; "))
    }
}
