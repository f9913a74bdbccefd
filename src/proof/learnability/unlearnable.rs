//! The proof that a class is unlearnable: where every policy incurs regret, and how much.

use std::collections::VecDeque;

use num_traits::Zero;

use super::class::{describe_gains, format_beliefs, join_lines, join_names};
use crate::analysis::learnability::SolvedClass;
use crate::kernel::learning::class::{KnowledgeAction, KnowledgeState};
use crate::kernel::learning::gain::ActionClass;
use crate::kernel::learning::revealing::RevealingMdp;
use crate::math::Number;
use crate::model::{Budget, ChoiceId, NodeId};
use crate::proof::steps::{
    Detail, Inline, Line, Step, code, format_count, line, sentence, write_plain_number, write_table,
};

/// A node of the revealing MDP at which its optimal policy incurs regret.
struct RegretWitness {
    node: NodeId,
    /// The actions on a path from the initial node to `node`.
    actions: Vec<u32>,
    /// Whether the regret comes from staying in an end component, rather than from a trap.
    is_recurrent: bool,
}

/// The optimal gains of the members of `revealing_mdp`, and where a policy must fall short of them.
pub(super) fn explain_regret(
    solved: &SolvedClass,
    revealing_mdp: &RevealingMdp,
    detail: Detail,
) -> Vec<Step> {
    let mut steps = vec![describe_gains(solved, revealing_mdp.get_state(NodeId::new(0)), detail)];
    if let Some(witness) = find_regret_witness(solved, revealing_mdp) {
        steps.extend(explain_witness(solved, revealing_mdp, &witness, detail));
    }
    steps
}

/// The sentence that gives the lower bound on the regret that `revealing_mdp` establishes.
pub(super) fn describe_lower_bound(solved: &SolvedClass, revealing_mdp: &RevealingMdp) -> Step {
    let bound =
        Inline::PlainNumber(revealing_mdp.compute_regret_bound(&solved.class, NodeId::new(0)));
    let parts = [
        line!["As γ → 1 every family of policies has mean regret at least ", bound.clone()],
        line![" over "],
        join_names(solved, revealing_mdp.get_state(NodeId::new(0)), " and "),
        line![", and so regret at least ", bound, " in one of them."],
    ];
    Step::Sentence(parts.concat())
}

/// Searches breadth-first under the optimal policy, among the nodes with positive regret.
fn find_regret_witness(
    solved: &SolvedClass,
    revealing_mdp: &RevealingMdp,
) -> Option<RegretWitness> {
    let (class, graph, gains) = (&solved.class, revealing_mdp.graph(), revealing_mdp.gains());
    let policy: Vec<ChoiceId> =
        graph.expanded_nodes().map(|node| gains.find_best_choice(graph, node)).collect();
    let is_chosen = |choice| policy.binary_search(&choice).is_ok();
    let in_end_component = graph.find_end_components(is_chosen, &Budget::default()).ok()?;
    let get_action = |node: NodeId| graph.choice(policy[node]).action;
    let (mut parents, mut queue) =
        (vec![None; graph.node_count()], VecDeque::from([NodeId::new(0)]));
    while let Some(node) = queue.pop_front() {
        let choice = policy[node];
        let action = class.get_action(revealing_mdp.get_state(node), get_action(node))?;
        let is_trap = action.classify_action() == ActionClass::Trap;
        if is_trap || in_end_component[choice] {
            let get_parent = |&child: &NodeId| parents[child];
            let ancestors = std::iter::successors(get_parent(&node), get_parent);
            let mut actions: Vec<u32> = ancestors.map(get_action).collect();
            actions.retain(|&action| solved.get_action(action).is_some());
            actions.reverse();
            return Some(RegretWitness { node, actions, is_recurrent: !is_trap });
        }
        for next in graph.edges(choice).iter().map(|edge| edge.target) {
            if parents[next].is_none() && !revealing_mdp.compute_regret_bound(class, next).is_zero()
            {
                parents[next] = Some(node);
                queue.push_back(next);
            }
        }
    }
    None
}

fn explain_witness(
    solved: &SolvedClass,
    revealing_mdp: &RevealingMdp,
    witness: &RegretWitness,
    detail: Detail,
) -> Vec<Step> {
    let (state, graph) = (revealing_mdp.get_state(witness.node), revealing_mdp.graph());
    let actions = solved.class.list_actions(state).zip(graph.choices(witness.node));
    let action_gains: Vec<ActionGains<'_>> =
        actions.map(|(action, choice)| ActionGains::new(action, choice, revealing_mdp)).collect();
    let is_initial =
        witness.actions.is_empty() && state.len() == revealing_mdp.get_state(NodeId::new(0)).len();
    let has_information_gap =
        action_gains.iter().any(|gains| gains.informed_mean != gains.uninformed_mean);

    let names = state.iter().map(|&(member, _)| solved.get_name(member));
    let means = ["mean"].into_iter().chain(has_information_gap.then_some("uninformed"));
    let header: Vec<&str> = ["action"].into_iter().chain(names).chain(means).chain([""]).collect();
    let mut steps = vec![match is_initial {
        true => sentence!["If it is unknown, the best gain after each first action is:"],
        false => describe_path(solved, state, &witness.actions),
    }];
    let rows = action_gains.iter().map(|gains| gains.format_row(solved, has_information_gap));
    steps.extend(write_table(&header, rows, detail));
    if has_information_gap {
        steps.push(sentence![
            "The mean is for an agent that is then told the true environment. The uninformed gain \
             is for one that is not."
        ]);
    }
    if witness.is_recurrent {
        steps.push(sentence![
            "At best the agent stays forever where it gets no information, and is suboptimal in \
             some candidate."
        ]);
    }
    if has_information_gap || !is_initial {
        steps.push(sentence![
            "These bounds hold even if each observation also reveals which environments give it \
             at least a random fraction of its true probability. The posterior then stays \
             uniform, and ",
            format!("defines an MDP of {}, ", format_count(graph.node_count(), "node")),
            "whose gains satisfy the optimality equations.",
        ]);
    }
    steps
}

/// The sentence that `actions` may lead to the knowledge `state`.
fn describe_path(solved: &SolvedClass, state: &KnowledgeState, actions: &[u32]) -> Step {
    let path = match actions.len() {
        0 => line!["the start"],
        1..=6 => {
            let actions = actions.iter().filter_map(|&action| solved.get_action(action));
            let actions = join_lines(actions.map(|action| line![code(action)]), ", ");
            [line!["an optimal policy ("], actions, line![")"]].concat()
        }
        step_count => line![format!("an optimal policy ({step_count} steps)")],
    };
    let parts = [
        line!["If it is unknown, "],
        path,
        line![" may lead to "],
        format_beliefs(solved, state),
        line![" with "],
        join_names(solved, state, " and "),
        line![" still possible. There, the best gain after each action is:"],
    ];
    Step::Sentence(parts.concat())
}

/// The optimal gains after an action at a knowledge state.
struct ActionGains<'a> {
    action: KnowledgeAction<'a>,
    /// The gain in each member, for an agent that then observes which member it is in.
    informed: Vec<Number>,
    informed_mean: Number,
    /// The mean gain for an agent that has only the observations of the revealing MDP.
    uninformed_mean: Number,
}

impl<'a> ActionGains<'a> {
    /// The gains after `action`, which is `choice` in `revealing_mdp`.
    fn new(
        action: KnowledgeAction<'a>,
        choice: ChoiceId,
        revealing_mdp: &RevealingMdp,
    ) -> ActionGains<'a> {
        let informed = action
            .iterate_members()
            .map(|(_, member, choice)| member.gains().compute_next_gain(member.graph(), choice));
        let informed: Vec<Number> = informed.collect();
        let informed_mean = informed.iter().sum::<Number>() / Number::from(informed.len());
        let uninformed_mean =
            revealing_mdp.gains().compute_next_gain(revealing_mdp.graph(), choice);
        ActionGains { action, informed, informed_mean, uninformed_mean }
    }

    fn format_row(&self, solved: &SolvedClass, has_uninformed_column: bool) -> Vec<Line> {
        let members = self.action.iterate_members();
        let traps = members.filter(|(_, member, choice)| {
            member.gains().get_action_class(*choice) == ActionClass::Trap
        });
        let names = traps.map(|(member, ..)| line![code(solved.get_name(member))]);
        let remark = match join_lines(names, " and ") {
            names if names.is_empty() => line!["safe"],
            names => [line!["a trap in "], names].concat(),
        };
        let action = solved.get_action(self.action.action).map(code).into_iter().collect();
        let uninformed_mean = has_uninformed_column.then_some(&self.uninformed_mean);
        let gains = self.informed.iter().chain([&self.informed_mean]).chain(uninformed_mean);
        [action].into_iter().chain(gains.map(write_plain_number)).chain([remark]).collect()
    }
}
