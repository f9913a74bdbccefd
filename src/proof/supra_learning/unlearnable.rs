//! The proof that a class of supra-MDPs is not learnable: the adversary's strategies.

use num_traits::{One, Zero};

use super::tables::{
    describe_product, format_action, format_knowledge_state, format_pick, list_reached_nodes,
};
use crate::kernel::supra_learning::RegretBound;
use crate::kernel::supra_learning::class::SupraClass;
use crate::kernel::supra_learning::product::ProductGame;
use crate::kernel::supra_learning::strategy::{PickRule, Strategy};
use crate::math::Number;
use crate::model::{BeliefMdp, ChoiceId, NodeId, Value};
use crate::proof::learnability::join_lines;
use crate::proof::steps::{
    Detail, Inline, Line, Step, code, format_braced, line, sentence, write_table,
};

/// The sentence that states `bound`.
pub(super) fn describe_bound(class: &SupraClass, bound: &RegretBound) -> Step {
    let entries = class.hypotheses().iter().zip(&bound.prior);
    let entries = entries
        .filter(|(_, weight)| !weight.is_zero())
        .map(|(hypothesis, weight)| format!("{}: {weight}", hypothesis.mdp.name));
    sentence![
        "As γ → 1, every family of policies has a mean regret of at least ",
        &bound.regret,
        " under the prior ",
        code(format_braced(entries)),
        ".",
    ]
}

/// The adversary's optimal strategy in `product`, whose cost is positive.
pub(super) fn explain_product_strategy(
    class: &SupraClass,
    product: &ProductGame,
    detail: Detail,
) -> Vec<Step> {
    let list_responses = |node: NodeId| product.gains.list_responses(node).to_vec();
    let nodes = list_reached_nodes(product, list_responses).into_iter();
    let responses = nodes.flat_map(|node| list_responses(node).into_iter().map(move |c| (node, c)));
    let format_row = |(node, choice): (NodeId, ChoiceId)| {
        let (index, pick) = product.picks[choice]?;
        let mdp = &class.get_hypothesis(index).mdp;
        let (action, pick) = (product.graph.choice(choice).action, mdp.get_pick(pick));
        if mdp.get_action_value(action).is_none() && pick.distributions.is_empty() {
            return None;
        }
        let observation = match &pick.outcomes[0].observation {
            Value::List(items) => join_lines(items.iter().map(|item| line![code(item)]), ", "),
            Value::Tuple(items) if items.len() == 1 => line![code(&items[0])],
            _ => line!["the end"],
        };
        let state = format_knowledge_state(class, &product.states[node.index()]);
        Some(
            [state, vec![format_action(mdp, action), line![code(&mdp.name)], observation]].concat(),
        )
    };
    let rows: Vec<Vec<Line>> = responses.filter_map(format_row).collect();
    let mut steps = vec![
        describe_product(class, product),
        sentence!["These responses of the adversary attain it:"],
    ];
    let header = ["candidates", "state", "action", "choice of", "observation"];
    steps.extend(write_table(&header, rows.into_iter(), detail));
    steps.push(sentence![format!(
        "Each choice has one outcome, the history determines each {}, and no reachable state has a \
         better maximin gain than the start of its hypothesis. So the adversary of a hypothesis can \
         produce these observations while it permits them, and then play optimally at no cost.",
        class.sense()
    )]);
    steps.push(sentence![
        "Let α_i be the discounted share of steps, against these responses, at which i is the \
         candidate with the best maximin gain v_i. The regret in j is at least G α_j, minus \
         |v_j - v_i| α_i for each i with a better gain, minus O(1 - γ). The α_i sum to 1."
    ]);
    steps
}

/// The `strategies` of the adversary, each with its prior weight.
pub(super) fn explain_strategies(
    class: &SupraClass,
    strategies: &[(Strategy, Number)],
    detail: Detail,
) -> Vec<Step> {
    let mut steps = Vec::new();
    for (strategy, weight) in strategies.iter().filter(|(_, weight)| !weight.is_zero()) {
        let name = &class.get_hypothesis(strategy.hypothesis).mdp.name;
        let introduction = line!["With probability ", Inline::PlainNumber(weight.clone())];
        steps.push(Step::Sentence(
            [introduction, line![", the true hypothesis is ", code(name), "."]].concat(),
        ));
        steps.extend(explain_strategy(class, strategy, detail));
    }
    steps.push(sentence![
        "Each strategy defines an environment, in which a policy's return is no worse than its \
         worst case in the hypothesis. Help the agent: with each observation, draw a threshold \
         below its true probability, and reveal which environments give it at least that \
         probability. This gives a finite MDP, whose optimal gain is worse than the mean of the \
         maximin gains."
    ]);
    steps
}

fn explain_strategy(class: &SupraClass, strategy: &Strategy, detail: Detail) -> Vec<Step> {
    let hypothesis = class.get_hypothesis(strategy.hypothesis);
    let mdp = &hypothesis.mdp;
    let mut rows: Vec<Vec<Line>> =
        strategy.rules.iter().filter_map(|rule| format_rule(class, strategy, rule)).collect();
    for node in mdp.list_reachable_nodes() {
        let actions = mdp.list_actions(node).iter().zip(hypothesis.gains.list_responses(node));
        for (available, &response) in actions.filter(|(available, _)| available.picks.len() > 1) {
            let candidates = if strategy.rules.is_empty() { "any" } else { "otherwise" };
            rows.push(vec![
                line![candidates],
                line![code(mdp.describe_node(node))],
                format_action(mdp, available.action),
                format_pick(mdp, response),
            ]);
        }
    }
    if rows.is_empty() {
        return Vec::new();
    }
    let header = ["candidates", "state", "action", "adversary's choice"];
    write_table(&header, rows.into_iter(), detail)
}

/// The table row of `rule`, or `None` if it refers to no state of `class`. The kernel reads only the
/// rules that apply, so the others may be invalid.
fn format_rule(class: &SupraClass, strategy: &Strategy, rule: &PickRule) -> Option<Vec<Line>> {
    for &(index, node) in &rule.state {
        let graph = class.hypotheses().get(index as usize)?.mdp.graph();
        (graph.is_expanded(node) && node != BeliefMdp::TERMINAL_NODE).then_some(())?;
    }
    let &entry = rule.state.iter().find(|(index, _)| *index == strategy.hypothesis)?;
    let mdp = &class.get_hypothesis(entry.0).mdp;
    let available = class.list_actions(entry).get(rule.action_offset)?;
    let picks = available.picks.clone().zip(&rule.weights).filter(|(_, weight)| !weight.is_zero());
    let terms = picks.map(|(choice, weight)| match weight.is_one() {
        true => format_pick(mdp, choice),
        false => {
            [line![Inline::PlainNumber(weight.clone()), " × "], format_pick(mdp, choice)].concat()
        }
    });
    let cells = vec![format_action(mdp, available.action), join_lines(terms, " and ")];
    Some([format_knowledge_state(class, &rule.state), cells].concat())
}
