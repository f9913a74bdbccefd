//! Proofs about the maximin gain of a supra-MDP, and the learnability of a class of them.

mod learnable;
mod tables;
mod unlearnable;

use super::ProofBuilder;
use super::steps::{
    Detail, Step, code, format_count, line, sentence, write_plain_number, write_table,
};
use crate::analysis::supra_learning::Evidence;
use crate::kernel::supra_learning::class::{SolvedHypothesis, SupraClass};
use crate::kernel::supra_learning::{Learnability, Refutation};
use crate::math::Number;
use crate::model::{BeliefMdp, NodeId, Sense};

pub(super) fn write_evidence(builder: &ProofBuilder<'_>, evidence: Evidence<'_>) {
    match evidence {
        Evidence::MaximinGains { hypothesis, sense } => {
            builder.add_derivation(|detail| explain_gains(hypothesis, sense, detail));
        }
        Evidence::Learnability { class, learnability } => {
            builder.add_derivation(|detail| explain_learnability(class, learnability, detail));
            if let Learnability::Unlearnable(bound, _) = learnability {
                builder.add_counterexample(unlearnable::describe_bound(class, bound));
            }
        }
        Evidence::LimitRegret { low, high, is_minimax } => {
            builder.add_derivation(|_| explain_limit_regret(low, high, is_minimax));
        }
    }
}

fn explain_gains(hypothesis: &SolvedHypothesis, sense: Sense, detail: Detail) -> Vec<Step> {
    let SolvedHypothesis { mdp, gains } = hypothesis;
    let nodes = tables::list_state_nodes(mdp);
    let introduction = format!(
        ", which has {}, the adversary (Murphy) sees the state and the action. The gain is the \
         long-run average {sense} per step.",
        format_count(nodes.len(), "state")
    );
    let format_row = |node: NodeId| {
        let offset = gains.get_action_offset(node);
        vec![
            line![code(mdp.describe_node(node))],
            tables::format_action(mdp, mdp.list_actions(node)[offset].action),
            tables::format_pick(mdp, gains.list_responses(node)[offset]),
            write_plain_number(gains.get_gain(node)),
        ]
    };
    let header = ["state", "action", "adversary's choice", "gain"];
    let mut steps = vec![sentence!["In ", code(&mdp.name), introduction]];
    steps.extend(write_table(&header, nodes.map(format_row), detail));
    if mdp.graph().choices(BeliefMdp::INITIAL_NODE).len() > 1 {
        let pick = tables::format_pick(mdp, gains.list_responses(BeliefMdp::INITIAL_NODE)[0]);
        let introduction = line!["In ", code("start"), ", the adversary chooses "];
        steps.push(Step::Sentence([introduction, pick, line!["."]].concat()));
    }
    steps.push(sentence![
        "Fixing these actions gives an MDP for the adversary, and fixing one choice for each action \
         gives one for the agent. The listed gains solve the optimality equations of both. So as \
         γ → 1 the normalised maximin value tends to the mean gain of the initial state, ",
        gains.get_gain(BeliefMdp::INITIAL_NODE),
        ".",
    ]);
    steps
}

fn explain_learnability(
    class: &SupraClass,
    learnability: &Learnability,
    detail: Detail,
) -> Vec<Step> {
    let argument = match learnability {
        Learnability::LearnableInPhases => learnable::explain_phases(class, detail),
        Learnability::LearnableInProduct(product) => {
            learnable::explain_product_strategy(class, product, detail)
        }
        Learnability::Unlearnable(_, Refutation::Product(product)) => {
            unlearnable::explain_product_strategy(class, product, detail)
        }
        Learnability::Unlearnable(_, Refutation::Strategies(strategies)) => {
            unlearnable::explain_strategies(class, strategies, detail)
        }
        Learnability::Unknown { .. } => Vec::new(),
    };
    [tables::write_gains(class, detail), argument].concat()
}

fn explain_limit_regret(low: &Number, high: &Number, is_minimax: bool) -> Vec<Step> {
    let (quantity, reason) = match is_minimax {
        true => ("greatest regret", "The greatest regret is at least that mean"),
        false => (
            "mean regret under the given prior",
            "No regret is negative, so a change of prior scales that bound by at least the least \
             ratio of a new weight to an old one",
        ),
    };
    vec![sentence![
        format!(
            "{reason}, and no regret exceeds the distance from a maximin gain to the worst payoff. \
             So the limit of the {quantity} is between "
        ),
        low,
        " and ",
        high,
        ".",
    ]]
}
