//! Tests each arithmetic separately, because the fallback to the next one would hide a failure.

use super::*;
use crate::kernel::backward_induction::integer::Integer;

/// The three-step value of node 0, or `None` if scaled integers do not support `graph`.
fn run_scaled(graph: &SparseMdp) -> Option<Number> {
    let (roots, discount): (Vec<NodeId>, _) = (graph.expanded_nodes().collect(), &Number::one());
    let (sense, budget) = (Sense::Reward, &Budget::default());
    let goal = &Goal { graph, roots: &roots, discount, sense, horizon: 3, keep_policy: false };
    let layers = Layers::from_goal(goal, budget).unwrap();
    Some(
        sweep_layers(goal, &layers, ScaledArithmetic::new(goal, budget).ok()?, budget)
            .ok()?
            .value(NodeId::new(0)),
    )
}

/// Node n pays 1 / (n + 1), and loops with probability 1/2.
fn make_harmonic_graph(nodes: u32) -> SparseMdp {
    let node = |n: u32| vec![(Number::ratio(1, i64::from(n) + 1), Number::ratio(1, 2), n)];
    make_graph(&(0..nodes).map(node).collect::<Vec<_>>())
}

#[test]
fn scaled_arithmetic_fails_when_scale_grows_too_fast() {
    assert_eq!(run_scaled(&make_harmonic_graph(100)), Some(Number::ratio(7, 4)));
    assert_eq!(run_scaled(&make_harmonic_graph(2000)), None);
}

#[test]
fn word_and_integer_round_trip() {
    let words = [0, 1, u64::MAX].map(Integer::from);
    assert_eq!(words.each_ref().map(Integer::word_count), [0, 1, 1]);
    assert_eq!(words.each_ref().map(Integer::as_word), [None, Some(1), Some(u64::MAX)]);
}

#[test]
fn tie_throughout_cell_does_not_split() {
    let cell = make_unit_interval();
    let self_loop = |payoff| (payoff, Number::one(), 0);
    let payoffs = [0.into(), 1.into(), Number::one() - cell.param(0), 1.into()];
    let induction =
        run_induction(&make_graph(&[payoffs.map(self_loop).into()]), &Number::one(), 1, &cell)
            .unwrap();
    assert_eq!(induction.best_choices[&NodeId::new(0)], ChoiceId::new(1));
}

#[test]
fn earlier_choice_tied_at_endpoint_splits_cell() {
    let cell = make_unit_interval();
    let self_loop = |payoff| (payoff, Number::one(), 0);
    let payoffs = [Number::one() - cell.param(0), 0.into(), 1.into()];
    let induction =
        run_induction(&make_graph(&[payoffs.map(self_loop).into()]), &Number::one(), 1, &cell);
    assert!(matches!(induction, Err(Stop::Split(_))));
}

#[test]
fn only_the_roots_have_values() {
    let make_choice = |payoff: i32, target| vec![(Number::from(payoff), Number::one(), target)];
    let (graph, discount, sense) =
        (&make_graph(&[make_choice(1, 1), make_choice(2, 1)]), &Number::one(), Sense::Reward);
    let goal =
        Goal { graph, roots: &[NodeId::new(0)], discount, sense, horizon: 2, keep_policy: false };
    let induction =
        run_backward_induction(&goal, &Context::new(&Cell::default(), &Budget::default())).unwrap();
    assert_eq!((induction.value(NodeId::new(0)), induction.best_choices.len()), (3.into(), 1));
}
