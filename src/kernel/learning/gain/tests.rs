use super::*;
use crate::kernel::expected_return::examples::{build_graph, parse_graph};
use crate::kernel::tests::{expect_completed, expect_undecided, with_default_context};
use crate::math::examples::{parse_cell, parse_number};
use crate::solve::Solvers;

/// Node 0 loops with payoff 1, or moves with payoff 0 to the cycle of nodes 1 and 2, which pays 4
/// and 0. Node 2 may also loop with payoff 1.
fn make_two_class_graph() -> SparseMdp {
    parse_graph(&["1 0 | 0 1", "4 2", "0 1 | 1 2"])
}

fn check_on_graph(
    graph: &SparseMdp,
    sense: Sense,
    gains: &[i64],
    biases: &[i64],
) -> Result<Fact<Gains>, Rejection> {
    let gains = gains.iter().map(|&gain| Number::from(gain)).collect();
    let biases = biases.iter().map(|&bias| Unreduced::from(&Number::from(bias))).collect();
    with_default_context(|context| {
        expect_completed(check_gains(Goal { graph, sense }, Certificate { gains, biases }, context))
    })
}

fn check_values(sense: Sense, gains: &[i64], biases: &[i64]) -> Result<Fact<Gains>, Rejection> {
    check_on_graph(&make_two_class_graph(), sense, gains, biases)
}

/// Checks the formulas `payoff`, `gain` and `bias` at p = 0, for one node with a self-loop.
fn check_at_zero(payoff: &str, gain: &str, bias: &str) -> Result<Fact<Gains>, Failure<Rejection>> {
    let symbolic = parse_cell("p in [0, 1]");
    let [payoff, gain, bias] = [payoff, gain, bias].map(|text| parse_number(&symbolic, text));
    let goal = Goal {
        graph: &build_graph(&[vec![(payoff, vec![(NodeId::new(0), 1.into())])]]),
        sense: Sense::Loss,
    };
    let certificate = Certificate { gains: vec![gain], biases: vec![Unreduced::from(&bias)] };
    check_gains(goal, certificate, &Context::new(&parse_cell("p in [0, 0]"), &Budget::default()))
}

#[test]
fn accepts_a_periodic_optimum() {
    let gains = check_values(Sense::Reward, &[2, 2, 2], &[0, 2, 0]).unwrap();
    let action_classes =
        [0, 1, 2, 3, 4].map(|choice| gains.get_action_class(ChoiceId::new(choice)));
    assert_eq!(
        action_classes,
        [
            ActionClass::Safe,
            ActionClass::Tight,
            ActionClass::Tight,
            ActionClass::Tight,
            ActionClass::Safe
        ]
    );
}

#[test]
fn accepts_any_bias_that_solves_the_equations() {
    let gains = check_values(Sense::Loss, &[1, 1, 1], &[0, 10, 7]).unwrap();
    assert_eq!(gains.find_best_choice(&make_two_class_graph(), NodeId::new(2)), ChoiceId::new(4));
}

#[test]
fn rejects_lists_of_the_wrong_length() {
    assert_eq!(check_values(Sense::Reward, &[2, 2], &[0, 2, 0]).unwrap_err(), Rejection::Malformed);
    assert_eq!(check_values(Sense::Reward, &[2, 2, 2], &[]).unwrap_err(), Rejection::Malformed);
}

#[test]
fn rejects_gain_improvable_by_another_class() {
    let rejection = check_values(Sense::Reward, &[1, 2, 2], &[0, 2, 0]).unwrap_err();
    assert_eq!(
        rejection,
        Rejection::GainImproves { node: NodeId::new(0), action: 1, improvement: 1.into() }
    );
}

#[test]
fn rejects_gain_improvable_by_a_cycle() {
    let rejection = check_values(Sense::Reward, &[1, 1, 1], &[2, 3, 0]).unwrap_err();
    assert_eq!(
        rejection,
        Rejection::BiasImproves { node: NodeId::new(2), action: 0, improvement: 2.into() }
    );
}

#[test]
fn rejects_unattained_gain() {
    let rejection = check_values(Sense::Reward, &[3, 3, 3], &[-2, 1, 0]).unwrap_err();
    assert_eq!(rejection, Rejection::NotAttained(NodeId::new(2)));
}

#[test]
fn gain_is_expectation_over_successors() {
    let split = parse_graph(&["0 1@1/4 2@3/4", "8 1", "4 2"]);
    let gains = check_on_graph(&split, Sense::Reward, &[5, 8, 4], &[-5, 0, 0]).unwrap();
    assert_eq!(gains.compute_next_gain(&split, ChoiceId::new(0)), 5.into());
    assert_eq!(
        gains.compute_weighted_gain(&[
            (NodeId::new(1), Number::ratio(3, 4)),
            (NodeId::new(2), Number::ratio(1, 4))
        ]),
        7.into()
    );
}

#[test]
fn the_true_bias_averages_zero() {
    let cycle = parse_graph(&["4 1", "0 0"]);
    let gains = check_on_graph(&cycle, Sense::Reward, &[2, 2], &[7, 5]).unwrap();
    let biases =
        with_default_context(|context| prove_biases(&cycle, &gains, &Solvers, context)).unwrap();
    assert_eq!(*biases, [1, -1].map(Number::from));
}

#[test]
fn rejects_a_gain_in_an_episode_that_ends() {
    let rejection =
        check_on_graph(&parse_graph(&["1 0@1/2"]), Sense::Reward, &[1], &[0]).unwrap_err();
    assert_eq!(rejection, Rejection::NotAttained(NodeId::new(0)));
}

#[test]
fn rejects_a_graph_with_a_frontier() {
    let rejection =
        check_on_graph(&parse_graph(&["1 1"]), Sense::Reward, &[1, 1], &[0, 0]).unwrap_err();
    assert_eq!(rejection, Rejection::Malformed);
}

#[test]
fn rejects_a_bias_with_a_pole() {
    assert_eq!(
        expect_completed(check_at_zero("p", "p", "1/p")).unwrap_err(),
        Rejection::Pole(NodeId::new(0))
    );
}

#[test]
fn rejects_a_gain_with_a_pole() {
    assert_eq!(
        expect_completed(check_at_zero("p", "1/p", "0")).unwrap_err(),
        Rejection::Pole(NodeId::new(0))
    );
}

#[test]
fn rejects_gain_valid_only_in_current_cell() {
    assert_eq!(
        expect_undecided(check_at_zero("1", "1 + p", "0").map_err(Stop::from)),
        "p is not a parameter here"
    );
}
