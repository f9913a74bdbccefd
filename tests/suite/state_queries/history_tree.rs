//! Compares the finite-horizon queries about states with brute force on the history tree.

use proptest::prelude::*;
use rlproof::math::Rational;
use rlproof::model::Value;
use rlproof::model::tree::{Position, Tree};

use crate::brute_force::{build_tree, compute_expectimax, to_rational};
use crate::random_model::{STATE_COUNT, generate_model, generate_policy};
use crate::support::{create_seeded_config, eval};

const TERMINAL_VALUES: [i64; STATE_COUNT] = [5, -3, 1];
const TERMINAL_TABLE: &str = "{0: 5, 1: -3, 2: 1}";

fn get_state(position: &Position) -> usize {
    position.get_known_state().unwrap()[0].to_string().parse().unwrap()
}

fn compute_discount_factor(position: &Position) -> Rational {
    Rational::new(2, 3).pow(position.history.steps.len() as i64)
}

/// The return at `leaf`, with the terminal value if the episode is still running.
fn compute_leaf_return(leaf: &Position) -> Rational {
    let terminal_value = if leaf.is_terminal { 0 } else { TERMINAL_VALUES[get_state(leaf)] };
    to_rational(&leaf.expected_return)
        + compute_discount_factor(leaf) * Rational::new(terminal_value, 1)
}

fn compute_mean(tree: &Tree, evaluate_leaf: impl Fn(&Position) -> Rational) -> Rational {
    tree.leaves().map(|leaf| to_rational(&leaf.chance) * evaluate_leaf(leaf)).sum()
}

fn to_indicator(condition: bool) -> Rational {
    Rational::new(condition.into(), 1)
}

fn evaluate_rational(text: &str, expression: &str) -> Rational {
    eval(text, expression).parse().unwrap()
}

/// The live states of `Seen`, each with a copy of `text` in which `Seen` starts there.
fn list_starts(text: &str) -> Vec<(usize, String)> {
    let states =
        (0..STATE_COUNT).filter(|state| eval(text, &format!("{state} in states(Seen)")) == "true");
    states.map(|state| (state, text.replace("var s = 0", &format!("var s = {state}")))).collect()
}

proptest! {
    #![proptest_config(create_seeded_config(30))]

    #[test]
    fn state_distribution_and_occupancy_sum_the_tree(
        model in generate_model(),
        policy_text in generate_policy(),
        depth in 0..4_usize,
    ) {
        let text = model.format_declarations("", &format!("discount 2/3, horizon {depth}"), "0") + &policy_text;
        let tree = build_tree(&text, "Seen", Some("Agent"), depth);
        for state in 0..STATE_COUNT {
            prop_assert_eq!(
                evaluate_rational(&text, &format!("state_distribution(Agent, Seen, at: {depth})[{state}]")),
                compute_mean(&tree, |leaf| to_indicator(get_state(leaf) == state))
            );
        }
        for (state, _) in list_starts(&text) {
            let visits = tree.positions().filter(|(node, position)| !tree.is_leaf(*node) && get_state(position) == state);
            let expected: Rational =
                visits.map(|(_, position)| to_rational(&position.chance) * compute_discount_factor(position)).sum();
            prop_assert_eq!(evaluate_rational(&text, &format!("occupancy(Agent, Seen)[{state}]")), expected);
        }
    }

    #[test]
    fn bounded_reach_probability_is_the_expectimax(
        model in generate_model(),
        policy_text in generate_policy(),
        depth in 0..4_usize,
        target in 1..STATE_COUNT,
    ) {
        let text = model.format_declarations("", "discount 2/3", "0") + &policy_text;
        let is_target = |observation: &Value| matches!(observation, Value::Tuple(pair) if pair[0] == target.into());
        let evaluate_leaf =
            |leaf: &Position| to_indicator(leaf.history.steps.iter().any(|(_, observation)| is_target(observation)));
        let arguments = format!("Seen, [{target}], within: {depth}");
        prop_assert_eq!(
            evaluate_rational(&text, &format!("reach_probability(Agent, {arguments})")),
            compute_mean(&build_tree(&text, "Seen", Some("Agent"), depth), evaluate_leaf)
        );
        let tree = build_tree(&text, "Seen", None, depth);
        for (prefix, is_minimum) in [("max", false), ("min", true)] {
            prop_assert_eq!(
                evaluate_rational(&text, &format!("{prefix}_reach_probability({arguments})")),
                compute_expectimax(&tree, 0.into(), is_minimum, &evaluate_leaf)
            );
        }
    }

    #[test]
    fn optimal_tables_and_greedy_actions_are_the_expectimax(model in generate_model(), depth in 1..4_usize) {
        let text = model.format_declarations("", &format!("discount 2/3, horizon {depth}"), "0");
        let arguments = format!("Seen, terminal: {TERMINAL_TABLE}");
        for (state, start_text) in list_starts(&text) {
            let compute_q_values = |depth| {
                let tree = build_tree(&start_text, "Seen", None, depth);
                let mut nodes: Vec<_> = tree.graph.neighbors(0.into()).collect();
                nodes.sort();
                Vec::from_iter(nodes.into_iter().map(|node| compute_expectimax(&tree, node, model.is_loss, &compute_leaf_return)))
            };
            let select_best = |q_values: &[Rational]| usize::from(q_values[0] != q_values[1] && (q_values[1] < q_values[0]) == model.is_loss);
            let q_values = compute_q_values(depth);
            for (action, q_value) in q_values.iter().enumerate() {
                let entry = format!("optimal_action_values({arguments})[({state}, {action})]");
                prop_assert_eq!(&evaluate_rational(&text, &entry), q_value);
            }
            for query in [format!("optimal_state_values({arguments})[{state}]"), format!("optimal_value({arguments}, from: {state})")] {
                prop_assert_eq!(&evaluate_rational(&text, &query), &q_values[select_best(&q_values)]);
            }
            prop_assert_eq!(
                eval(&text, &format!("decide(greedy({TERMINAL_TABLE}, Seen), [{state}])")),
                format!("{{{}: 1}}", select_best(&compute_q_values(1)))
            );
        }
    }

    #[test]
    fn policy_tables_are_the_means_over_the_leaves(
        model in generate_model(),
        policy_text in generate_policy(),
        depth in 1..4_usize,
    ) {
        let text = model.format_declarations("", &format!("discount 2/3, horizon {depth}"), "0") + &policy_text;
        let arguments = format!("Agent, Seen, terminal: {TERMINAL_TABLE}");
        for (state, start_text) in list_starts(&text) {
            let tree = build_tree(&start_text, "Seen", Some("Agent"), depth);
            for query in [format!("state_values({arguments})[{state}]"), format!("value({arguments}, from: {state})")] {
                prop_assert_eq!(evaluate_rational(&text, &query), compute_mean(&tree, compute_leaf_return));
            }
            for action in 0..2_usize {
                let is_first_action = |leaf: &Position| to_indicator(leaf.history.steps[0].0 == action.into());
                let q_value = evaluate_rational(&text, &format!("action_values({arguments})[({state}, {action})]"));
                prop_assert_eq!(
                    q_value * compute_mean(&tree, is_first_action),
                    compute_mean(&tree, |leaf| is_first_action(leaf) * compute_leaf_return(leaf))
                );
            }
        }
    }

    #[test]
    fn policy_memory_is_that_of_the_tree(model in generate_model(), depth in 0..4_usize) {
        let text = model.format_declarations("", "discount 1", "0")
            + "policy Learner {
              var total = 0
              act { let one ~ flip(1/3); total += if one then 1 else 0; choose if one then 1 else 0 }
              update(a, o) { total = 2 * total + o[1] }
            }\n";
        let tree = build_tree(&text, "Seen", Some("Learner"), depth);
        for leaf in tree.leaves().filter(|leaf| !leaf.is_terminal).take(5) {
            let memory = eval(&text, &format!("policy_memory(Learner, {})", leaf.history));
            prop_assert_eq!(memory, leaf.memories[0].0.to_string());
        }
    }
}
