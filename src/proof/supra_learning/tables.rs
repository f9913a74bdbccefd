//! Formats the hypotheses, states and picks of a class of supra-MDPs.

use crate::kernel::supra_learning::class::{HypothesisNode, SolvedHypothesis, SupraClass};
use crate::kernel::supra_learning::product::ProductGame;
use crate::model::{ChoiceId, NodeId, SupraMdp, Worklist};
use crate::proof::learnability::join_lines;
use crate::proof::steps::{
    Detail, Line, Step, code, line, sentence, write_plain_number, write_table,
};
use crate::proof::stochastic_game::format_distributions;

/// The nodes of `mdp` other than the initial and the terminal node.
pub(super) fn list_state_nodes(mdp: &SupraMdp) -> impl ExactSizeIterator<Item = NodeId> + use<> {
    NodeId::range(SupraMdp::FIRST_STATE_INDEX..mdp.graph().node_count())
}

/// The table of the maximin gain of each hypothesis of `class`.
pub(super) fn write_gains(class: &SupraClass, detail: Detail) -> Vec<Step> {
    let format_row = |hypothesis: &SolvedHypothesis| {
        vec![line![code(&hypothesis.mdp.name)], write_plain_number(hypothesis.get_initial_gain())]
    };
    let rows = class.hypotheses().iter().map(|hypothesis| format_row(hypothesis));
    let mut steps = vec![sentence![format!(
        "The maximin gain of a hypothesis is the long-run average {} that the agent can guarantee \
         against its adversary (Murphy):",
        class.sense()
    )]];
    steps.extend(write_table(&["hypothesis", "maximin gain"], rows, detail));
    steps
}

/// The action with index `action`, for a table cell.
pub(super) fn format_action(mdp: &SupraMdp, action: u32) -> Line {
    mdp.get_action_value(action).map_or_else(|| line!["none"], |action| line![code(action)])
}

/// The distributions of the pick of `choice`, for a table cell.
pub(super) fn format_pick(mdp: &SupraMdp, choice: ChoiceId) -> Line {
    format_distributions(&mdp.get_pick(choice).distributions)
}

/// Two table cells: the hypotheses of the knowledge `state`, and their states. Equal descriptions
/// of all states are written once.
pub(super) fn format_knowledge_state(class: &SupraClass, state: &[HypothesisNode]) -> Vec<Line> {
    let get_mdp = |index: u32| &class.get_hypothesis(index).mdp;
    let names = state.iter().map(|&(index, _)| line![code(&get_mdp(index).name)]);
    let mut descriptions: Vec<&str> =
        state.iter().map(|&(index, node)| get_mdp(index).describe_node(node)).collect();
    if descriptions.iter().all(|description| *description == descriptions[0]) {
        descriptions.truncate(1);
    }
    let descriptions = descriptions.into_iter().map(|description| line![code(description)]);
    vec![join_lines(names, ", "), join_lines(descriptions, ", ")]
}

/// The nodes of `product` with several hypotheses that `list_choices` reaches, in breadth-first
/// order.
pub(super) fn list_reached_nodes(
    product: &ProductGame,
    list_choices: impl Fn(NodeId) -> Vec<ChoiceId>,
) -> Vec<NodeId> {
    let mut nodes = Worklist::from_iter([NodeId::new(0)]);
    while let Some(node) = nodes.pop() {
        let edges = list_choices(node).into_iter().flat_map(|choice| product.graph.edges(choice));
        nodes.extend(edges.map(|edge| edge.target));
    }
    nodes.keys().iter().copied().filter(|node| product.states[node.index()].len() > 1).collect()
}

/// The sentence that defines the product game, and gives its value.
pub(super) fn describe_product(class: &SupraClass, product: &ProductGame) -> Step {
    sentence![
        format!(
            "The candidates are the hypotheses that permit the history. In the product game, the \
             adversary may make a choice of any candidate at each step. The step's cost is the \
             amount by which its {} is worse than that candidate's maximin gain. The minimax \
             long-run average cost is G = ",
            class.sense()
        ),
        &product.cost,
        ".",
    ]
}
