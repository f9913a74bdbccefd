//! Proof text for maximin values and worst cases in supra-MDPs.

use super::steps::{
    Detail, Line, Step, code, format_count, line, sentence, write_plain_number, write_table,
};
use super::{ProofBuilder, hidden_game};
use crate::analysis::context::{ValueNames, encode_objective};
use crate::analysis::stochastic_game::{
    BestResponse, Evidence, GameFact, GameGraph, GameSolution, WorstCaseGain, WorstCaseKey,
    WorstCaseSolution,
};
use crate::kernel::games::infinite_horizon::Guarantee;
use crate::model::{AdversaryChoice, ChoiceId, NodeId, Objective, Value};

pub(super) fn write_evidence(builder: &ProofBuilder<'_>, evidence: Evidence<'_>) {
    match evidence {
        Evidence::Maximin { key, solution } => {
            let topic = Value::tuple([key.game.clone(), encode_objective(&key.objective)]);
            builder.add_derivation_once(&topic, |detail| {
                write_maximin(&builder.names.get_name(&key.game), solution, &key.objective, detail)
            });
        }
        Evidence::HiddenMaximin { game, objective, solution } => {
            let topic = Value::tuple([game.clone(), encode_objective(objective)]);
            builder.add_derivation_once(&topic, |detail| {
                hidden_game::write_solution(
                    &builder.names.get_name(game),
                    solution,
                    objective,
                    detail,
                )
            });
        }
        Evidence::WorstCase { key, solution } => {
            let topic = Value::tuple([
                key.agent.key.clone(),
                key.game.clone(),
                encode_objective(&key.objective),
            ]);
            builder.add_derivation_once(&topic, |detail| {
                write_worst_case(&builder.names.get_name(&key.game), key, solution, detail)
            });
        }
        Evidence::WorstCaseGain { key, solution } => builder.add_derivation(|detail| {
            write_worst_case_gain(
                &builder.names.get_name(&key.game),
                &key.agent.name,
                solution,
                detail,
            )
        }),
    }
}

fn write_maximin(
    game_name: &str,
    solution: &GameSolution,
    objective: &Objective,
    detail: Detail,
) -> Vec<Step> {
    let (game_graph, scale) = (&solution.game_graph, objective.normalization_factor());
    let state_count = format_count(game_graph.graph.expanded_count(), "state");
    let introduction = format!(
        ", which has {state_count}, the adversary (Murphy) sees the state \
         and the action."
    );
    let mut steps = vec![sentence!["In ", code(game_name), introduction]];
    match &solution.fact {
        GameFact::Induction(induction) => {
            steps.push(sentence![
                "By backward induction, a state's value is its best worst-case Q-value. At the \
                 first step:"
            ]);
            let mut rows = Vec::new();
            for (root, _) in game_graph.get_initial_distribution() {
                for (choice, value) in induction.root_q_values(root) {
                    rows.push(
                        [
                            format_choice(game_graph, root, *choice),
                            vec![write_plain_number(&(value * &scale))],
                        ]
                        .concat(),
                    );
                }
            }
            let header = ["state", "action", "adversary's choice", "worst case"];
            steps.extend(write_table(&header, rows.into_iter(), detail));
        }
        GameFact::Strategies(guarantees) => {
            let choices = game_graph.graph.expanded_nodes().zip(&guarantees.choices);
            let rows = choices.map(|(node, &choice)| format_choice(game_graph, node, choice));
            steps.extend(write_table(&["state", "action", "adversary's choice"], rows, detail));
            if let (Guarantee::Value(agent_bound), Guarantee::Value(adversary_bound)) =
                (&guarantees.agent, &guarantees.murphy)
            {
                steps.push(sentence![
                    "Fixing either player's strategy gives an MDP for the other. Against these \
                     actions, the adversary's optimal value is ",
                    agent_bound * &scale,
                    ". Against one fixed choice for each action, the agent's is ",
                    adversary_bound * &scale,
                    ".",
                ]);
            }
        }
    }
    steps
}

fn write_worst_case(
    game_name: &str,
    key: &WorstCaseKey,
    solution: &WorstCaseSolution,
    detail: Detail,
) -> Vec<Step> {
    if solution.best_responses.is_empty() {
        return vec![sentence!["No step is taken."]];
    }
    let method = match key.objective.horizon {
        Some(_) => "By backward induction, the optimal first choices are:",
        None => "These choices satisfy its Bellman optimality equation:",
    };
    let size = format!(
        " induces an MDP of {} for the adversary (Murphy). ",
        format_count(solution.node_count, "node")
    );
    let mut steps =
        vec![sentence!["In ", code(game_name), ", ", code(&key.agent.name), size, method]];
    steps.extend(write_best_responses(&solution.best_responses, detail));
    if solution.initial_choices.len() > 1 {
        let scale = key.objective.normalization_factor();
        let rows = solution.initial_choices.iter().map(|(distributions, value)| {
            let value =
                value.as_ref().map_or(line!["diverges"], |it| write_plain_number(&(it * &scale)));
            vec![format_distributions(distributions), value]
        });
        steps.push(sentence!["Before the first action, the adversary takes the worst of these:"]);
        steps.extend(write_table(&["adversary's choice", "worst case"], rows, detail));
    }
    steps
}

fn write_worst_case_gain(
    game_name: &str,
    agent_name: &str,
    solution: &WorstCaseGain,
    detail: Detail,
) -> Vec<Step> {
    let size = format!(
        " induces an MDP of {} for the adversary, whose optimal gain is ",
        format_count(solution.best_responses.len(), "node")
    );
    let introduction =
        sentence!["In ", code(game_name), ", ", code(agent_name), size, &solution.gain, ":"];
    [vec![introduction], write_best_responses(&solution.best_responses, detail)].concat()
}

fn write_best_responses(responses: &[BestResponse], detail: Detail) -> Vec<Step> {
    let rows = responses.iter().map(|BestResponse { state_description, action, choice }| {
        format_row(state_description, action, choice)
    });
    write_table(&["state", "action", "adversary's choice"], rows, detail)
}

/// The table row for the graph's `choice` at `node`.
fn format_choice(game_graph: &GameGraph, node: NodeId, choice: ChoiceId) -> Vec<Line> {
    format_row(
        &game_graph.table.describe_state(node.into()),
        game_graph.get_action(choice),
        &game_graph.adversary_choices[choice],
    )
}

/// A table row: the state, the action, and the distributions that the adversary chooses.
fn format_row(state_description: &str, action: &Value, choice: &AdversaryChoice) -> Vec<Line> {
    vec![
        line![code(state_description)],
        line![code(action)],
        format_distributions(&choice.distributions),
    ]
}

/// The `distributions` that the adversary chooses in one step, for a table cell.
pub(super) fn format_distributions(distributions: &[Value]) -> Line {
    match distributions {
        [] => line!["none"],
        _ => line![code(hidden_game::join_distributions(distributions))],
    }
}
