//! Proofs of gains, biases and traps.

use super::ProofBuilder;
use super::steps::{
    Detail, Step, code, format_count, line, sentence, write_plain_number, write_table,
};
use crate::analysis::average_reward::{Evidence, OptimalBiases, SolvedChain, Trap};
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::rooted_environment::RootedEnvironment;
use crate::kernel::learning::class::SolvedMember;
use crate::kernel::learning::gain::ActionClass;
use crate::math::Number;
use crate::model::{ChoiceId, NodeId, Sense, Value};

pub(super) fn write_evidence(builder: &ProofBuilder<'_>, evidence: Evidence<'_>) {
    match evidence {
        Evidence::PolicyGains { agent, rooted, chain, biases } => {
            builder.add_derivation(|detail| {
                explain_policy_gains(agent, rooted, chain, biases, detail)
            });
        }
        Evidence::OptimalGains { rooted, solution, sense } => {
            let topic = Value::tuple([Value::symbol("optimal_gain"), rooted.to_key()]);
            builder.add_derivation_once(&topic, |detail| {
                explain_optimal_gains(rooted, solution, sense, detail)
            });
        }
        Evidence::OptimalBiases { rooted, biases, sense, node } => {
            let topic = Value::tuple([Value::symbol("optimal_bias"), rooted.to_key()]);
            builder.add_derivation_once(&topic, |detail| {
                explain_optimal_biases(rooted, biases, sense, detail)
            });
            if let Some(node) = node {
                builder.add_derivation(|detail| explain_actions(rooted, biases, node, detail));
            }
        }
        Evidence::Traps { solution, traps } => {
            builder.add_derivation(|detail| explain_traps(solution, traps, detail));
        }
    }
}

fn explain_policy_gains(
    agent: &NamedPolicy,
    rooted: &RootedEnvironment,
    SolvedChain { explorer, gains }: &SolvedChain,
    biases: Option<&[Number]>,
    detail: Detail,
) -> Vec<Step> {
    let nodes = explorer.mdp().expanded_nodes();
    let normalization = if biases.is_some() { ", and h averages 0 in the long run" } else { "" };
    let mut steps = vec![sentence![
        code(&agent.name),
        " in ",
        code(&rooted.name),
        format!(" is a Markov chain of {}. ", format_count(nodes.len(), "node")),
        format!(
            "Its gain g and relative values h satisfy g = Pg and g + h = r + \
             Ph{normalization}:"
        ),
    ]];
    let format_row = |node: NodeId| {
        let bias =
            biases.map_or_else(|| gains.bias(node).to_reduced(), |biases| biases[node].clone());
        vec![
            line![code(explorer.generator.describe_node(node))],
            write_plain_number(gains.gain(node)),
            write_plain_number(&bias),
        ]
    };
    steps.extend(write_table(&["state", "g", "h"], nodes.map(format_row), detail));
    steps
}

fn explain_optimal_gains(
    rooted: &RootedEnvironment,
    solution: &SolvedMember,
    sense: Sense,
    detail: Detail,
) -> Vec<Step> {
    let (belief_mdp, graph, gains) = (solution.belief_mdp(), solution.graph(), solution.gains());
    let format_row = |node: NodeId| {
        let action_index = graph.choice(gains.find_best_choice(graph, node)).action as usize;
        let action = line![code(&rooted.environment.actions()[action_index])];
        let belief = line![code(belief_mdp.describe_node(node))];
        vec![
            belief,
            action,
            write_plain_number(gains.gain(node)),
            write_plain_number(&gains.bias(node).to_reduced()),
        ]
    };
    let mut steps = vec![sentence![
        "In ",
        code(&rooted.name),
        " the actions below satisfy g = Pg and g + h = r + Ph. No action improves on the first \
         equation, and none that satisfies it improves on the second. ",
        format!("So g is the {} long-run average {sense}:", sense.optimum_adjective()),
    ]];
    let rows = belief_mdp.belief_nodes().map(format_row);
    steps.extend(write_table(&["state", "action", "g", "h"], rows, detail));
    steps
}

fn explain_optimal_biases(
    rooted: &RootedEnvironment,
    biases: &OptimalBiases,
    sense: Sense,
    detail: Detail,
) -> Vec<Step> {
    let (belief_mdp, graph) = (biases.solution.belief_mdp(), biases.solution.graph());
    let format_row = |node: NodeId| {
        let actions: Vec<String> = biases
            .list_optimal_choices(node)
            .map(|choice| {
                rooted.environment.actions()[graph.choice(choice).action as usize].to_string()
            })
            .collect();
        vec![
            line![code(belief_mdp.describe_node(node))],
            write_plain_number(biases.solution.gains().gain(node)),
            write_plain_number(&biases.values[node]),
            line![code(actions.join(", "))],
        ]
    };
    let best = sense.optimum_adjective();
    let opening = sentence![
        "In ",
        code(&rooted.name),
        format!(
            " the gain g is the {best} long-run average {sense}. The bias h is the {best} total \
             of {sense} minus g, among the policies with that gain. An optimal action satisfies \
             g = Pg and g + h = r + Ph:"
        ),
    ];
    let rows = belief_mdp.belief_nodes().map(format_row);
    [vec![opening], write_table(&["state", "g", "h", "optimal actions"], rows, detail)].concat()
}

fn explain_actions(
    rooted: &RootedEnvironment,
    OptimalBiases { solution, values, .. }: &OptimalBiases,
    node: NodeId,
    detail: Detail,
) -> Vec<Step> {
    let (graph, gains) = (solution.graph(), solution.gains());
    let format_row = |choice: ChoiceId| {
        let backup = graph.compute_backup(choice, &1.into(), |next| &values[next]);
        vec![
            line![code(&rooted.environment.actions()[graph.choice(choice).action as usize])],
            write_plain_number(&gains.compute_next_gain(graph, choice)),
            match gains.get_action_class(choice) {
                ActionClass::Trap => line!["-"],
                _ => write_plain_number(&(backup - gains.gain(node))),
            },
        ]
    };
    let opening = sentence![
        "At ",
        code(solution.belief_mdp().describe_node(node)),
        " the actions are compared by their gain, and those with the best gain by their bias:"
    ];
    let header = ["action", "gain Pg", "bias r - g + Ph"];
    [vec![opening], write_table(&header, graph.choices(node).map(format_row), detail)].concat()
}

fn explain_traps(solution: &SolvedMember, traps: &[Trap], detail: Detail) -> Vec<Step> {
    if traps.is_empty() {
        return vec![sentence!["Every action preserves the expected gain g, so none is a trap."]];
    }
    let format_row = |trap: &Trap| {
        let gains = solution.gains();
        let next_gain = gains.compute_next_gain(solution.graph(), trap.choice);
        vec![
            line![code(&trap.state_action)],
            write_plain_number(gains.gain(trap.node)),
            write_plain_number(&next_gain),
        ]
    };
    let header = ["state and action", "g", "expected next g"];
    let mut steps =
        vec![sentence!["A trap is an action after which the expected gain g is worse:"]];
    steps.extend(write_table(&header, traps.iter().map(format_row), detail));
    steps
}
