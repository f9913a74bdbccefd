//! Compares the history tree with worked examples and with the solvers.

use std::sync::Arc;

use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;
use proptest::prelude::*;
use rlproof::claims::Scope;
use rlproof::math::Number;
use rlproof::model::tree::{Tree, TreeEdge, TreeNode, Unfolding};
use rlproof::model::{Allowance, Policy};
use rlproof::solve::Solvers;

use crate::support::{create_seeded_config, eval, parse_problem};

const TIGER: &str = "actions listen, open
observations left, right
objective reward, discount 1/2
environment E {
  var side ~ uniform([left, right])
  step(a) {
    let heard ~ flip(0.85)
    observe if heard == (side == left) then left else right
    if a == open { reward if side == left then -100 else 10; terminate } else { reward -1 }
  }
}";

/// Builds the tree or merged graph of the environment `E`.
fn build_tree(text: &str, policy: Option<&str>, depth: usize, merge: bool) -> Tree {
    let mut problem = parse_problem(text);
    let environment = problem.expression("E", "E", &[]).unwrap();
    let policy = policy.map(|policy| problem.expression("policy", policy, &[]).unwrap());
    let build = |scope: &Scope<'_>| {
        let policy_value = policy.as_ref().map(|policy| scope.evaluate(policy, &[])).transpose()?;
        let environment = scope.environment(&scope.evaluate(&environment, &[])?, None)?;
        let objective = scope.get_objective()?;
        let policy = policy_value
            .as_ref()
            .map(|policy_value| &**policy_value.payload::<Arc<dyn Policy>>().unwrap());
        let tree_options = Unfolding {
            policy,
            objective: objective.as_ref(),
            ..Unfolding::new(&*environment, depth)
        };
        if merge {
            tree_options.build_merged_graph(scope.context)
        } else {
            tree_options.tree(scope.context)
        }
    };
    problem.in_cells(&Solvers, &Allowance::default(), build, |_| false).unwrap().remove(0).1
}

/// Computes the optimal or the policy's expected return over `steps` steps from `node`, at discount
/// 1/2, from the edges alone.
fn compute_return(tree: &Tree, node: NodeIndex, steps: usize) -> Number {
    let evaluate_edge = |edge: petgraph::graph::EdgeReference<'_, TreeEdge>| match edge.weight() {
        TreeEdge::Observation { probability, payoff, .. } => (
            Some(probability.clone()),
            payoff + compute_return(tree, edge.target(), steps - 1) * Number::ratio(1, 2),
        ),
        TreeEdge::Action { probability } => {
            (probability.clone(), compute_return(tree, edge.target(), steps))
        }
        TreeEdge::Member { probability, .. } | TreeEdge::InitialObservation { probability, .. } => {
            (Some(probability.clone()), compute_return(tree, edge.target(), steps))
        }
    };
    let branches: Vec<_> =
        tree.graph.edges(node).filter(|_| steps > 0).map(evaluate_edge).collect();
    let mean: Option<Number> = branches
        .iter()
        .map(|(probability, expected_return)| Some(probability.as_ref()? * expected_return))
        .sum();
    let find_maximum = || {
        branches
            .iter()
            .map(|(_, expected_return)| expected_return)
            .max_by_key(|expected_return| expected_return.as_rational())
            .cloned()
    };
    mean.or_else(find_maximum).unwrap()
}

#[test]
fn leaf_holds_its_probability_and_conditional_expected_return() {
    let tree = build_tree(TIGER, Some("sequence([listen, open])"), 5, false);
    let leaf = tree.leaves().next().unwrap();
    // Hearing left twice has probability (0.85² + 0.15²) / 2, and gives posterior odds of 289 to 9
    // for left.
    assert_eq!(
        (leaf.history.to_string().as_str(), leaf.is_terminal),
        ("[(listen, left), (open, left)]", true)
    );
    assert_eq!(leaf.chance, Number::ratio(149, 400));
    assert_eq!(leaf.expected_return, Number::from(-1) + Number::ratio(-28900 + 90, 2 * 298));
    assert_eq!(tree.leaves().count(), 4);
}

#[test]
fn merging_gives_one_node_per_belief() {
    // After n steps of listening, the belief depends only on the difference of the observation
    // counts.
    let merged = build_tree(TIGER, Some("always(listen)"), 6, true);
    assert_eq!(merged.positions().count(), 13);
    assert_eq!(build_tree(TIGER, Some("always(listen)"), 6, false).positions().count(), 127);
}

#[test]
fn random_initial_state_is_the_root_and_unavailable_actions_are_omitted() {
    let text = "actions a, b\nobjective reward
                mdp E { var s ~ {0: 1/4, 1: 3/4}; step(x) { require x == a or s == 1 } }";
    let tree = build_tree(text, None, 1, false);
    assert!(matches!(tree.graph[NodeIndex::new(0)], TreeNode::InitialChance));
    let leaves: Vec<String> =
        tree.leaves().map(|leaf| format!("{} {}", leaf.history, leaf.chance)).collect();
    assert_eq!(leaves, ["[0, (a, (0, 0))] 1/4", "[1, (a, (1, 0))] 3/4", "[1, (b, (1, 0))] 3/4"]);
}

/// Generates a POMDP with two states, two actions and two outcomes per pair, and a policy with
/// stochastic memory.
fn generate_model() -> impl Strategy<Value = String> {
    let outcome = (0..2, 0..2, -3..4, prop::bool::weighted(0.15));
    prop::collection::vec((outcome.clone(), outcome, 1..4), 4).prop_map(|rows| {
        let format_row = |(first, second, quarters)| {
            format!("{{{first:?}: {quarters}/4, {second:?}: 1 - {quarters}/4}}")
        };
        let rows: Vec<String> = rows.into_iter().map(format_row).collect();
        format!(
            "actions 0..1\nobservations 0..1\nobjective reward, discount 1/2, horizon 3
             environment E {{
               var s ~ {{0: 1/3, 1: 2/3}}
               step(a) {{
                 let (t, o, r, ends) ~ [{}][2 * s + a]
                 s = t; reward r; observe o
                 if ends {{ terminate }}
               }}
             }}
             policy P {{
               var m ~ uniform(0..1)
               act {{ choose ~ {{m: 3/4, 1 - m: 1/4}} }}
               update(a, o) {{ m ~ {{m: 1/2, o: 1/2}} }}
             }}",
            rows.join(", ")
        )
    })
}

proptest! {
    #![proptest_config(create_seeded_config(40))]

    #[test]
    fn the_tree_and_its_merged_graph_agree_with_the_solvers(text in generate_model()) {
        let (value, best) = (eval(&text, "value(P, E)"), eval(&text, "optimal_value(E)"));
        let tree = build_tree(&text, Some("P"), 3, false);
        prop_assert_eq!(tree.leaves().map(|leaf| &leaf.chance).sum::<Number>(), Number::from(1));
        let mean: Number = tree.leaves().map(|leaf| &leaf.chance * &leaf.expected_return).sum();
        prop_assert_eq!(&mean.to_string(), &value);
        for merge in [false, true] {
            let compute_from_edges = |policy| {
                compute_return(&build_tree(&text, policy, 3, merge), NodeIndex::new(0), 3)
                    .to_string()
            };
            prop_assert_eq!(&compute_from_edges(Some("P")), &value);
            prop_assert_eq!(&compute_from_edges(None), &best);
        }
    }
}
