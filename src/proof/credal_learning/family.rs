//! Describes the family of policies that simulates a mixed policy of a learning process.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use crate::analysis::credal_learning::ProcessOptimum;
use crate::kernel::learning::class::{KnowledgeState, KnowledgeStates};
use crate::kernel::learning::learnable::{Rule, RuleKind};
use crate::kernel::learning::posterior::PosteriorKind;
use crate::math::Cell;
use crate::model::{Budget, Context, NodeId, Stop, Worklist};
use crate::proof::learnability::class::{format_beliefs, format_members, join_lines};
use crate::proof::learnability::learnable::{explain_rules, format_blocks};
use crate::proof::steps::{
    Detail, Line, Step, code, line, sentence, write_plain_number, write_table,
};

/// For each node that some policy reaches, the indices of the policies that reach it.
type ReachedNodes = BTreeMap<NodeId, Vec<usize>>;

/// The rules of the family: those of the mixed policy, then those for learnable candidates.
pub(super) fn explain_family(optimum: &ProcessOptimum, cell: &Cell, detail: Detail) -> Vec<Step> {
    let (posteriors, budget) = (&optimum.process.posteriors, Budget::default());
    let context = &Context::new(cell, &budget);
    let reached = find_reached_nodes(optimum);
    let is_stop = |node: &&NodeId| *posteriors.get_kind(**node) == PosteriorKind::Learnable;
    let stops =
        reached.keys().filter(is_stop).map(|&node| posteriors.get_posterior(node).0.clone());
    let stops: KnowledgeStates = stops.collect();
    let has_stops = !stops.keys().is_empty();
    let stop_rules = list_stop_rules(optimum, stops, context).unwrap_or_default();

    let mut steps = vec![sentence![
        "Consider this family of policies. It keeps as candidates the members that are consistent \
         with the history."
    ]];
    steps.extend(explain_mixed_policy(optimum, &reached, detail));
    if !stop_rules.is_empty() {
        steps.push(sentence![
            "It attains the optimal gain of each of these candidates, by these rules:"
        ]);
        steps.extend(explain_rules(&optimum.class, &stop_rules, context, detail));
    }
    steps.extend(
        has_stops.then(|| sentence!["When one candidate remains, it acts optimally in it."]),
    );
    steps
}

fn explain_mixed_policy(
    optimum: &ProcessOptimum,
    reached: &ReachedNodes,
    detail: Detail,
) -> Vec<Step> {
    let (solved, posteriors) = (&*optimum.class, &optimum.process.posteriors);
    let format_node = |(&node, policies): (&NodeId, &Vec<usize>)| {
        Some((node, format_rule(optimum, node, policies)?))
    };
    let rules: Vec<(NodeId, Line)> = reached.iter().filter_map(format_node).collect();
    if rules.is_empty() {
        return Vec::new();
    }
    let mut steps = Vec::new();
    let mixed_policy = &optimum.limit.mixed_policy;
    if mixed_policy.len() > 1 {
        let weights = mixed_policy.iter().map(|(_, weight)| write_plain_number(weight));
        let prefix =
            format!("It first draws one of {} policies, with probabilities ", mixed_policy.len());
        steps.push(Step::Sentence(
            [line![prefix], join_lines(weights, " and "), line!["."]].concat(),
        ));
    }
    if mixed_policy.len() > 1 && optimum.is_derandomized {
        steps.push(sentence![
            "The policies differ only where every node can be reached from every other. So a \
             deterministic policy has the same gains: it visits their recurrent classes in turn, \
             each for its share of the discounted time."
        ]);
    }
    let has_likelihoods = rules.iter().any(|&(node, _)| {
        posteriors.get_posterior(node).1.windows(2).any(|pair| pair[0] != pair[1])
    });
    let format_row = |(node, rule): &(NodeId, Line)| {
        let (state, weights) = posteriors.get_posterior(*node);
        let mut row = vec![format_members(solved, state), format_beliefs(solved, state)];
        row.extend(
            has_likelihoods.then(|| join_lines(weights.iter().map(write_plain_number), " : ")),
        );
        row.push(rule.clone());
        row
    };
    let mut header = vec!["candidates", "state"];
    header.extend(has_likelihoods.then_some("likelihoods").into_iter().chain(["action"]));
    steps.extend(write_table(&header, rules.iter().map(format_row), detail));
    if rules.iter().any(|&(node, _)| *posteriors.get_kind(node) != PosteriorKind::Inner) {
        steps.push(sentence![
            "To test, it takes the action m = ⌈(1 - γ)^(-1/2)⌉ times in that state, keeps the \
             block of candidates with the highest likelihood, and returns to the state where it \
             began. This takes O(m) expected steps in every candidate, and the probability of an \
             error tends to 0."
        ]);
    }
    steps
}

/// What the `policies` do at `node`; `None` at a stop, and where there is no action.
fn format_rule(optimum: &ProcessOptimum, node: NodeId, policies: &[usize]) -> Option<Line> {
    let (solved, process) = (&*optimum.class, &optimum.process);
    match process.posteriors.get_kind(node) {
        PosteriorKind::Learnable | PosteriorKind::Unexplored => None,
        PosteriorKind::Announcement(_) => {
            let test =
                process.knowledge.get_free_test(&process.posteriors.get_posterior(node).0)?;
            let parts = [
                line!["test with ", code(solved.get_action(test.action)?), " at "],
                format_beliefs(solved, &test.state),
                line![": "],
                format_blocks(solved, &test.blocks),
            ];
            Some(parts.concat())
        }
        PosteriorKind::Inner => {
            let mut numbers_by_action = IndexMap::<_, Vec<String>>::new();
            for &policy in policies {
                let choice = optimum.limit.mixed_policy[policy].0[node];
                let action = solved.get_action(process.posteriors.graph().choice(choice).action)?;
                numbers_by_action.entry(action).or_default().push((policy + 1).to_string());
            }
            let is_common = numbers_by_action.len() == 1;
            let actions = numbers_by_action.into_iter().map(|(action, numbers)| match is_common {
                true => line![code(action)],
                false => line![code(action), format!(" (policy {})", numbers.join(", "))],
            });
            Some(join_lines(actions, ", "))
        }
    }
}

fn find_reached_nodes(optimum: &ProcessOptimum) -> ReachedNodes {
    let (graph, mut reached) = (optimum.process.posteriors.graph(), ReachedNodes::new());
    for (index, (policy, _)) in optimum.limit.mixed_policy.iter().enumerate() {
        let mut nodes = Worklist::from_iter([NodeId::new(0)]);
        while let Some(node) = nodes.pop() {
            reached.entry(node).or_default().push(index);
            nodes.extend(graph.edges(policy[node]).iter().map(|edge| edge.target));
        }
    }
    reached
}

/// The rules with an action that the family can reach from the stop states in `states`.
fn list_stop_rules<'a>(
    optimum: &'a ProcessOptimum,
    mut states: KnowledgeStates,
    context: &Context<'_>,
) -> Result<Vec<(&'a KnowledgeState, &'a Rule)>, Stop> {
    let mut rules = Vec::new();
    while let Some(state) = states.pop() {
        let Some((state, rule)) = optimum.process.family.get_rule(&state) else { continue };
        let Some(action) = optimum.class.class.get_action(state, rule.action) else { continue };
        states.extend(action.list_successors(context)?);
        if rule.kind == RuleKind::Test {
            states.extend(action.partition_by_distribution(context)?);
        }
        rules.extend(optimum.class.get_action(rule.action).map(|_| (state, rule)));
    }
    Ok(rules)
}
