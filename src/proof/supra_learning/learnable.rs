//! The proof that a class of supra-MDPs is learnable: the family of policies that learns it.

use super::tables::{
    describe_product, format_action, format_knowledge_state, list_reached_nodes, list_state_nodes,
};
use crate::kernel::games::group_choices_by_action;
use crate::kernel::supra_learning::class::SupraClass;
use crate::kernel::supra_learning::product::ProductGame;
use crate::model::NodeId;
use crate::proof::steps::{Detail, Step, code, line, sentence, write_table};

/// The family that plays the optimal strategy of each hypothesis in turn.
pub(super) fn explain_phases(class: &SupraClass, detail: Detail) -> Vec<Step> {
    let sense = class.sense();
    let mut steps = vec![sentence![format!(
        "The history determines each {sense}, and no reachable state has a worse maximin gain than \
         the start of its hypothesis. Run one phase for each hypothesis, from the best maximin gain \
         to the worst, with these actions:"
    )]];
    let states = class.hypotheses().iter().flat_map(|hypothesis| {
        list_state_nodes(&hypothesis.mdp).map(move |node| (hypothesis, node))
    });
    let rows = Vec::from_iter(states).into_iter().map(|(hypothesis, node)| {
        let mdp = &hypothesis.mdp;
        let action = mdp.list_actions(node)[hypothesis.gains.get_action_offset(node)].action;
        vec![
            line![code(&mdp.name)],
            line![code(mdp.describe_node(node))],
            format_action(mdp, action),
        ]
    });
    steps.extend(write_table(&["hypothesis", "state", "action"], rows, detail));
    steps.push(sentence![format!(
        "End a phase when its hypothesis excludes the history, or when its total {sense} is worse \
         than its maximin gain times its length by more than m = (1 - γ)^(-2/3)."
    )]);
    steps.push(sentence![
        "Each phase before that of the true hypothesis aims at a gain that is no worse, and costs \
         at most m + O(1). The true hypothesis's actions guarantee its gain from every state, so by \
         Azuma's inequality its phase ends within ln(1/(1 - γ))/(1 - γ) steps with probability \
         O(1 - γ). So the regret is O((1 - γ)^(1/3)) in each."
    ]);
    steps
}

/// The agent's optimal strategy in `product`, whose cost is not positive.
pub(super) fn explain_product_strategy(
    class: &SupraClass,
    product: &ProductGame,
    detail: Detail,
) -> Vec<Step> {
    let list_choices = |node: NodeId| {
        let offset = product.gains.get_action_offset(node);
        group_choices_by_action(&product.graph, node).nth(offset).into_iter().flatten().collect()
    };
    let mdp = &class.get_hypothesis(0).mdp;
    let get_action = |node: NodeId| {
        let choice = product.gains.list_responses(node)[product.gains.get_action_offset(node)];
        product.graph.choice(choice).action
    };
    let mut nodes = list_reached_nodes(product, list_choices);
    nodes.retain(|&node| mdp.get_action_value(get_action(node)).is_some());
    let format_row = |&node: &NodeId| {
        let state = format_knowledge_state(class, &product.states[node.index()]);
        [state, vec![format_action(mdp, get_action(node))]].concat()
    };
    let mut steps = vec![describe_product(class, product)];
    if nodes.is_empty() {
        steps.push(sentence!["There is one candidate before the first action."]);
    } else {
        steps.push(sentence!["These actions attain it:"]);
        let header = ["candidates", "state", "action"];
        steps.extend(write_table(&header, nodes.iter().map(format_row), detail));
    }
    steps.push(sentence![
        "When one candidate remains, play its maximin strategy. The true hypothesis is always a \
         candidate, and G ≤ 0. So the regret is O(1 - γ) in each."
    ]);
    steps
}
