//! Formats the members and the knowledge states of a class.

use crate::analysis::learnability::SolvedClass;
use crate::math::Number;
use crate::model::NodeId;
use crate::proof::steps::{Detail, Inline, Line, Step, code, line};

/// Joins `items` with commas, and with `last_separator` before the last one.
pub fn join_lines(items: impl Iterator<Item = Line>, last_separator: &str) -> Line {
    let (mut items, mut joined) = (items.peekable(), Line::new());
    while let Some(item) = items.next() {
        if !joined.is_empty() {
            joined.push(if items.peek().is_some() { ", " } else { last_separator }.into());
        }
        joined.extend(item);
    }
    joined
}

/// The names of the members of the knowledge `state`, joined by [`join_lines`].
pub(super) fn join_names(
    solved: &SolvedClass,
    state: &[(u32, NodeId)],
    last_separator: &str,
) -> Line {
    join_lines(
        state.iter().map(|&(member, _)| line![code(solved.get_name(member))]),
        last_separator,
    )
}

/// The members of the knowledge `state`, for a table cell.
pub fn format_members(solved: &SolvedClass, state: &[(u32, NodeId)]) -> Line {
    match state.len() {
        count if count > 2 && count == solved.class.members().len() => line!["all"],
        _ => join_names(solved, state, ", "),
    }
}

/// The belief of each member of the knowledge `state`, or one belief if they are all the same.
pub fn format_beliefs(solved: &SolvedClass, state: &[(u32, NodeId)]) -> Line {
    let describe = |&(member, node)| solved.class.member(member).belief_mdp().describe_node(node);
    let mut beliefs: Vec<String> = state.iter().map(describe).collect();
    if beliefs.iter().all(|belief| *belief == beliefs[0]) {
        beliefs.truncate(1);
    }
    join_lines(beliefs.into_iter().map(|belief| line![code(belief)]), ", ")
}

/// The sentence that gives the optimal gain of each member of the knowledge `state`.
pub(super) fn describe_gains(
    solved: &SolvedClass,
    state: &[(u32, NodeId)],
    detail: Detail,
) -> Step {
    let sense = solved.class.sense();
    let format_gain = |(gain, &(member, _)): (&Number, &(u32, NodeId))| {
        line![Inline::PlainNumber(gain.clone()), " in ", code(solved.get_name(member))]
    };
    let gains = solved.class.gains(state).zip(state).map(format_gain).take(detail.max_rows());
    let prefix = format!(
        "If the environment is known, the {} long-run average {sense} is ",
        sense.optimum_adjective()
    );
    let (last_separator, suffix) =
        if state.len() > detail.max_rows() { (", ", ", …") } else { (" and ", ".") };
    Step::Sentence([line![prefix], join_lines(gains, last_separator), line![suffix]].concat())
}
