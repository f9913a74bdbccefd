//! Compares the solver and the kernel together with brute force.

mod brute_force;

use num_traits::{One, Zero};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::kernel::expected_return::examples::{Row, build_graph, parse_constant, parse_graph};
use crate::kernel::expected_return::{self, Goal, OptimalReturns};
use crate::math::examples::{make_seeded_config, parse_cell};
use crate::math::{Cell, Number};
use crate::model::{Budget, ChoiceId, Context, NodeId, Sense, SparseMdp, Stop};
use crate::solve::Solvers;
use brute_force::Outcome;

fn prove_returns(
    graph: &SparseMdp,
    discount: &Number,
    sense: Sense,
    cell: &Cell,
) -> Result<OptimalReturns, Stop> {
    let (goal, budget) = (Goal { graph, discount, sense }, Budget::default());
    Ok(OptimalReturns::clone(&*expected_return::prove_returns(
        &goal,
        &Solvers,
        &Context::new(cell, &budget),
    )?))
}

fn to_outcome(graph: &SparseMdp, returns: &OptimalReturns) -> Outcome {
    match returns {
        OptimalReturns::Bounded(optimum) => {
            Outcome::Bounded(graph.expanded_nodes().map(|n| optimum.value(n)).collect())
        }
        OptimalReturns::Unbounded(_) => Outcome::Unbounded,
        OptimalReturns::Undefined(_) => Outcome::Undefined,
    }
}

/// The optimal returns on each part into which `cell` splits.
fn solve_on_parts(
    graph: &SparseMdp,
    discount: &Number,
    sense: Sense,
    cell: &Cell,
) -> Vec<(Cell, OptimalReturns)> {
    match prove_returns(graph, discount, sense, cell) {
        Err(Stop::Split(split)) => split
            .into_parts()
            .iter()
            .flat_map(|part| solve_on_parts(graph, discount, sense, part))
            .collect(),
        result => vec![(cell.clone(), result.unwrap())],
    }
}

/// Models with up to five nodes. Weight on an out-of-range target terminates the run.
fn generate_model(payoffs: &'static [&str]) -> impl Strategy<Value = Vec<Vec<Row>>> {
    (1..=5u32).prop_flat_map(move |count| {
        let row = (select(payoffs), vec((0..=count, 1..4i64), 1..3)).prop_map(
            move |(payoff, weights)| {
                let sum = weights.iter().map(|(_, weight)| weight).sum();
                let transitions = weights.into_iter().filter(|(target, _)| *target < count);
                (
                    parse_constant(payoff),
                    transitions
                        .map(|(target, weight)| (NodeId::from(target), Number::ratio(weight, sum)))
                        .collect(),
                )
            },
        );
        vec(vec(row, 1..4), count as usize)
    })
}

fn generate_sense() -> impl Strategy<Value = Sense> {
    select(&[Sense::Reward, Sense::Loss][..])
}

#[track_caller]
fn assert_agrees(nodes: &[Vec<Row>], discount: &Number, sense: Sense) {
    let graph = build_graph(nodes);
    let returns = prove_returns(&graph, discount, sense, &Cell::default()).unwrap();
    let expected = brute_force::find_optimum(nodes, discount, sense);
    assert_eq!(to_outcome(&graph, &returns), expected);
    if let OptimalReturns::Bounded(optimum) = returns {
        let chosen = |n: NodeId| &nodes[n][graph.get_choice_offset(n, optimum.choice(n)) as usize];
        let chain: Vec<&Row> = graph.expanded_nodes().map(chosen).collect();
        assert_eq!(brute_force::evaluate_policy(&chain, discount, sense), expected);
    }
}

const MIXED: &[&str] = &["0", "0", "0", "1", "-1", "-1", "-2", "1/2"];
const NEAR_TIES: &[&str] =
    &["1", "1", "1.0000000000000000000001", "0.99999999999999999999999999999999999999999"];
const EXTREMES: &[&str] = &["0", "1e400", "-1e400", "1e-400", "2e-400", "1"];

proptest! {
    #![proptest_config(make_seeded_config(150))]

    #[test]
    fn discounted_returns_match_brute_force(nodes in generate_model(MIXED), sense in generate_sense(), discount in select(&["0", "1/2", "0.9"][..])) {
        assert_agrees(&nodes, &parse_constant(discount), sense);
    }

    #[test]
    fn undiscounted_returns_match_brute_force(nodes in generate_model(MIXED), sense in generate_sense()) {
        assert_agrees(&nodes, &Number::one(), sense);
    }

    #[test]
    fn mostly_negative_undiscounted_returns_match_brute_force(nodes in generate_model(&["0", "-1", "-1", "-3", "-5", "1"])) {
        assert_agrees(&nodes, &Number::one(), Sense::Reward);
    }

    #[test]
    fn near_ties_match_brute_force(nodes in generate_model(NEAR_TIES), sense in generate_sense(), discount_complement in select(&["0", "0.1", "1e-12", "1e-30"][..])) {
        assert_agrees(&nodes, &(Number::one() - parse_constant(discount_complement)), sense);
    }

    #[test]
    fn payoffs_beyond_float_range_match_brute_force(nodes in generate_model(EXTREMES), discount in select(&["1", "1/2"][..])) {
        assert_agrees(&nodes, &parse_constant(discount), Sense::Reward);
    }

    #[test]
    fn each_discount_cell_matches_its_sample_point(nodes in generate_model(MIXED), sense in generate_sense()) {
        let (graph, full_cell) = (build_graph(&nodes), parse_cell("gamma in (0, 1)"));
        for (piece, returns) in solve_on_parts(&graph, &full_cell.param(0), sense, &full_cell) {
            let point = piece.to_sample_cell().unwrap();
            let Outcome::Bounded(values) = to_outcome(&graph, &returns) else { panic!("it diverges") };
            if point.param(0).is_constant() {
                let values = values.into_iter().map(|value| point.specialize_number(&value?)).collect();
                prop_assert_eq!(Outcome::Bounded(values), brute_force::find_optimum(&nodes, &point.param(0), sense));
            }
        }
    }
}

#[test]
fn first_tied_choice_is_selected() {
    let graph = parse_graph(&["0 0 | 0 1 | 1 | 1/2 0", "2"]);
    let returns =
        prove_returns(&graph, &parse_constant("1/2"), Sense::Reward, &Cell::default()).unwrap();
    assert!(
        matches!(returns, OptimalReturns::Bounded(optimum) if optimum.choice(NodeId::new(0)) == ChoiceId::new(1))
    );
}

#[test]
fn finds_distant_reward_that_underflows_floats() {
    let step = |to| (Number::zero(), vec![(NodeId::new(to), Number::one())]);
    let mut nodes: Vec<_> = (0..400).map(|node| vec![step(node), step(node + 1)]).collect();
    nodes.push(vec![(Number::one(), Vec::new())]);
    let (graph, discount) = (build_graph(&nodes), parse_constant("1/1000"));
    let returns = prove_returns(&graph, &discount, Sense::Reward, &Cell::default()).unwrap();
    assert!(
        matches!(returns, OptimalReturns::Bounded(optimum) if optimum.value(NodeId::new(0)) == Some(discount.pow(400)))
    );
}

#[test]
fn the_policy_changes_at_an_irrational_discount() {
    // Taking 1 now ties with taking 1 at each of the next two steps where gamma + gamma^2 = 1.
    let (graph, full_cell) = (parse_graph(&["1 | 0 1", "1 2", "1"]), parse_cell("gamma in (0, 1)"));
    let describe = |(piece, returns): (Cell, OptimalReturns)| match returns {
        OptimalReturns::Bounded(optimum) => {
            (piece.interval(0).to_string(), optimum.choice(NodeId::new(0)).index())
        }
        _ => panic!("it diverges"),
    };
    let actual: Vec<_> = solve_on_parts(&graph, &full_cell.param(0), Sense::Reward, &full_cell)
        .into_iter()
        .map(describe)
        .collect();
    let golden = "(√5 − 1)/2";
    assert_eq!(actual, [(format!("(0, {golden}]"), 0), (format!("({golden}, 1)"), 1)]);
}
