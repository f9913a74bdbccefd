//! Compares the solvers with brute force on the unmerged history tree.

use std::sync::Arc;

use petgraph::graph::NodeIndex;
use proptest::prelude::*;
use rlproof::claims::Scope;
use rlproof::math::{Number, Rational};
use rlproof::model::tree::{Position, Tree, TreeNode, Unfolding};
use rlproof::model::{Allowance, Environment, Policy, Stop, Value};
use rlproof::solve::Solvers;

use crate::random_model::{STATE_COUNT, generate_model, generate_policy};
use crate::support::{assert_as_written, create_seeded_config, eval, parse_problem};

/// Builds the tree of `environment` under `policy`, or with every action if that is `None`.
pub fn build_tree(text: &str, environment: &str, policy: Option<&str>, depth: usize) -> Tree {
    let mut problem = parse_problem(text);
    let mut compile = |name| problem.expression("<test>", name, &[]).unwrap();
    let (environment, policy) = (compile(environment), policy.map(&mut compile));
    let build = |scope: &Scope<'_>| -> Result<Tree, Stop> {
        let (environment, objective) = (scope.evaluate(&environment, &[])?, scope.get_objective()?);
        let policy = policy.as_ref().map(|policy| scope.evaluate(policy, &[])).transpose()?;
        let tree_options = Unfolding {
            policy: policy
                .as_ref()
                .and_then(Value::payload::<Arc<dyn Policy>>)
                .map(|policy| &**policy),
            objective: objective.as_ref(),
            max_nodes: usize::MAX,
            ..Unfolding::new(&**environment.payload::<Arc<dyn Environment>>().unwrap(), depth)
        };
        tree_options.tree(scope.context)
    };
    problem.in_cells(&Solvers, &Allowance::default(), build, |_| false).unwrap().remove(0).1
}

pub fn to_rational(number: &Number) -> Rational {
    number.as_rational().unwrap().clone()
}

/// Each leaf is weighted by its probability given the actions, so a chance node is the sum of its
/// children.
pub fn compute_expectimax(
    tree: &Tree,
    node: NodeIndex,
    is_loss: bool,
    leaf: &dyn Fn(&Position) -> Rational,
) -> Rational {
    let child_values =
        tree.graph.neighbors(node).map(|child| compute_expectimax(tree, child, is_loss, leaf));
    match &tree.graph[node] {
        TreeNode::Position(position) if tree.is_leaf(node) => {
            to_rational(&position.chance) * leaf(position)
        }
        TreeNode::Position(_) if is_loss => child_values.min().unwrap(),
        TreeNode::Position(_) => child_values.max().unwrap(),
        _ => child_values.sum(),
    }
}

proptest! {
    #![proptest_config(create_seeded_config(40))]

    #[test]
    fn an_optimal_value_is_the_expectimax(model in generate_model(), depth in 0..4_usize) {
        let text = model.format_declarations("", &format!("discount 2/3, horizon {depth}"), "0");
        for mu in ["Seen", "Hidden"] {
            let expected = compute_expectimax(
                &build_tree(&text, mu, None, depth),
                0.into(),
                model.is_loss,
                &|leaf| to_rational(&leaf.expected_return),
            );
            prop_assert_eq!(eval(&text, &format!("optimal_value({mu})")), expected.to_string());
            prop_assert_eq!(
                eval(&text, &format!("value(optimal_policy({mu}), {mu})")),
                expected.to_string()
            );
        }
    }

    #[test]
    fn a_value_is_the_mean_over_the_leaves(
        model in generate_model(),
        policy_text in generate_policy(),
        depth in 0..4_usize,
    ) {
        let text = model.format_declarations(
            "",
            &format!("discount 2/3, horizon {depth}, normalized"),
            "1/5",
        ) + &policy_text;
        for mu in ["Seen", "Hidden"] {
            let tree = build_tree(&text, mu, Some("Agent"), depth);
            let mean: Number = tree.leaves().map(|leaf| &leaf.chance * &leaf.expected_return).sum();
            prop_assert_eq!(eval(&text, &format!("value(Agent, {mu})")), mean.to_string());
            let history = &tree.leaves().last().unwrap().history;
            let matching_nodes =
                tree.positions().filter(|(_, position)| position.history == *history);
            let probability: Number = matching_nodes.map(|(_, position)| &position.chance).sum();
            prop_assert_eq!(
                eval(&text, &format!("probability({history}, Agent, {mu})")),
                probability.to_string()
            );
        }
    }

    /// With a discount below 1, the optimal value function is the unique fixed point of the tree's
    /// backup.
    #[test]
    fn infinite_horizon_optimal_values_are_a_fixed_point_of_the_tree(model in generate_model()) {
        let text = model.format_declarations("", "discount 9/10", "1/5");
        let compute_optimum = |state: usize| -> Rational {
            let mdp = text.replace("var s = 0", &format!("var s = {state}"));
            eval(&mdp, "optimal_value(Seen)").parse().unwrap()
        };
        let optima: Vec<Rational> = (0..STATE_COUNT).map(compute_optimum).collect();
        let evaluate_leaf = |leaf: &Position| {
            let state: usize = leaf.get_known_state().unwrap()[0].to_string().parse().unwrap();
            let future_value = if leaf.is_terminal { Rational::default() } else { optima[state].clone() };
            to_rational(&leaf.expected_return) + Rational::new(81, 100) * future_value
        };
        for (state, optimum) in optima.iter().enumerate() {
            let mdp = text.replace("var s = 0", &format!("var s = {state}"));
            prop_assert_eq!(
                &compute_expectimax(
                    &build_tree(&mdp, "Seen", None, 2),
                    0.into(),
                    model.is_loss,
                    &evaluate_leaf
                ),
                optimum
            );
        }
    }

    #[test]
    fn the_best_listed_policy_is_optimal(model in generate_model()) {
        let best = if model.is_loss { "min" } else { "max" };
        assert_as_written(&format!(
            "{}claim all({best}(value(pi, Seen, from: s) for pi in policies(Seen)) == optimal_value(Seen, from: s) for s in states(Seen))
            claim {best}(value(pi, Hidden, horizon: 3) for pi in policies(Hidden, horizon: 3)) == optimal_value(Hidden, horizon: 3)
            claim optimal_value(as_mdp(Hidden), horizon: 3) == optimal_value(Hidden, horizon: 3)",
            model.format_declarations("", "discount 1/2", "0"),
        ));
    }

    #[test]
    fn equivalent_environments_have_equal_trees(model in generate_model(), reset_halves in 0..2) {
        let text = model.format_declarations("", "horizon 3", "0");
        let variant = model.format_declarations("", "horizon 3", &format!("{reset_halves}/2"));
        let variant =
            variant[variant.find("environment Hidden").unwrap()..].replace("Hidden", "Twin");
        // Payoffs are made observable, since `equivalent` compares them.
        let text = (text + &variant)
            .replace("observations 0..1", "observations -4..7")
            .replace("observe o", "observe 2 * pay + o");
        let compute_distribution = |mu| {
            let tree = build_tree(&text, mu, None, 3);
            let mut distribution: Vec<_> = tree
                .leaves()
                .map(|leaf| (leaf.history.to_string(), leaf.is_terminal, to_rational(&leaf.chance)))
                .collect();
            distribution.sort();
            distribution
        };
        prop_assert_eq!(
            eval(&text, "equivalent(Hidden, Twin)"),
            (compute_distribution("Hidden") == compute_distribution("Twin")).to_string()
        );
    }
}
