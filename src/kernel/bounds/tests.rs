//! Hand-written certificates for a POMDP in which the agent guesses a hidden side.
//!
//! Action 0 pays 0 and reveals the side. Actions 1 and 2 guess a side: they pay 1 if correct and -1
//! otherwise, and end the episode. At discount 1/2 the optimal policy observes once, with value
//! 1/2.

use std::collections::BTreeMap;

use super::*;
use crate::kernel;
use crate::kernel::tests::{FixedProver, expect_undecided, with_default_context};
use crate::math::{Cell, Number};
use crate::model::{Budget, MdpBuilder, NodeId, Sense, SparseMdp};

fn make_ratio(numerator: i64, denominator: i64) -> Rational {
    Rational::new(numerator, denominator)
}

fn make_choices() -> Vec<Vec<Choice>> {
    let in_state = |side: u32| {
        let outcome = Outcome { observation: side, next: side, probability: 1.into() };
        let observe = Choice { action: 0, reward: 0.into(), outcomes: vec![outcome] };
        let pay = |action| Rational::from(if action == side + 1 { 1 } else { -1 });
        let guess = |action| Choice { action, reward: pay(action), outcomes: Vec::new() };
        vec![observe, guess(1), guess(2)]
    };
    vec![in_state(0), in_state(1)]
}

fn make_uniform_belief() -> Weights {
    vec![(0, make_ratio(1, 2)), (1, make_ratio(1, 2))]
}

fn make_optimal_certificate() -> Certificate {
    let guess = |side: u32| Node {
        action: side + 1,
        next: BTreeMap::new(),
        values: [(side, 1.into())].into(),
    };
    let observe = Node {
        action: 0,
        next: [(0, 1), (1, 2)].into(),
        values: make_uniform_belief().into_iter().collect(),
    };
    let point = |belief, value| Point { belief, value, interpolations: Vec::new() };
    let corner = |side| point(vec![(side, 1.into())], 1.into());
    Certificate {
        controller: Controller { entries: vec![0], nodes: vec![observe, guess(0), guess(1)] },
        belief_grid: BeliefGrid {
            roots: vec![vec![(2, 1.into())]],
            points: vec![corner(0), corner(1), point(make_uniform_belief(), make_ratio(1, 2))],
        },
        is_final: true,
    }
}

fn with_context<T>(run: impl FnOnce(&Context<'_>) -> T) -> T {
    run(&Context::new(&Cell::from_params(Vec::new()), &Budget::default()))
}

fn check_modified_in(
    choices: Vec<Vec<Choice>>,
    modify: impl FnOnce(&mut Certificate),
) -> Result<(Rational, Rational), Rejection> {
    let mut certificate = make_optimal_certificate();
    modify(&mut certificate);
    let pomdp = Pomdp::new(choices, make_ratio(1, 2)).unwrap();
    match with_context(|context| {
        check_bounds(&Goal { pomdp: &pomdp, roots: &[make_uniform_belief()] }, certificate, context)
    }) {
        Ok(bounds) => Ok((bounds.low.clone(), bounds.high.clone())),
        Err(Failure::Rejected(rejection)) => Err(rejection),
        Err(Failure::Stopped(error)) => panic!("{error}"),
    }
}

fn check_modified(
    modify: impl FnOnce(&mut Certificate),
) -> Result<(Rational, Rational), Rejection> {
    check_modified_in(make_choices(), modify)
}

#[test]
fn controller_and_grid_bounds_coincide() {
    assert_eq!(check_modified(|_| {}), Ok((make_ratio(1, 2), make_ratio(1, 2))));
}

#[test]
fn corners_alone_give_fully_observable_value() {
    assert_eq!(
        check_modified(|c| c.belief_grid.roots[0].clear()),
        Ok((make_ratio(1, 2), make_ratio(1, 1)))
    );
}

#[test]
fn overstated_controller_value_lowers_bound() {
    let overstate = |c: &mut Certificate| {
        c.controller.nodes[0].values.values_mut().for_each(|value| *value = make_ratio(3, 4))
    };
    assert_eq!(check_modified(overstate), Ok((make_ratio(1, 4), make_ratio(1, 2))));
}

#[test]
fn understated_grid_value_raises_bound() {
    assert_eq!(
        check_modified(|c| c.belief_grid.points[2].value = make_ratio(1, 4)),
        Ok((make_ratio(1, 2), make_ratio(3, 4)))
    );
}

#[test]
fn point_error_is_relative_to_its_mass() {
    let shrink = |c: &mut Certificate| {
        c.belief_grid.points[2].belief = vec![(0, make_ratio(1, 2000)), (1, make_ratio(1, 2000))];
        c.belief_grid.points[2].value = 0.into();
        c.belief_grid.roots[0][0].1 = 1000.into();
    };
    assert_eq!(check_modified(shrink), Ok((make_ratio(1, 2), make_ratio(1, 1))));
}

#[test]
fn missing_controller_value_defaults_to_min_return() {
    assert_eq!(
        check_modified(|c| c.controller.nodes[0].values.clear()),
        Ok((make_ratio(-2, 1), make_ratio(1, 2)))
    );
}

#[test]
fn missing_controller_edge_defaults_to_min_return() {
    assert_eq!(
        check_modified(|c| c.controller.nodes[0].next.clear()),
        Ok((make_ratio(-5, 2), make_ratio(1, 2)))
    );
}

#[test]
fn discount_one_requires_positive_termination_probability() {
    assert!(Pomdp::new(make_choices(), 1.into()).is_none());
    let mut terminating = make_choices();
    terminating.iter_mut().for_each(|state| state[0].outcomes[0].probability = make_ratio(2, 3));
    assert_eq!(Pomdp::new(terminating, 1.into()).unwrap().horizon(), &Rational::from(3));
}

#[test]
fn rejects_a_node_that_does_not_exist() {
    assert_eq!(check_modified(|c| c.controller.entries[0] = 3), Err(Rejection::Malformed));
    assert_eq!(
        check_modified(|c| _ = c.controller.nodes[0].next.insert(0, 3)),
        Err(Rejection::Malformed)
    );
}

#[test]
fn rejects_missing_root() {
    assert_eq!(check_modified(|c| c.controller.entries.clear()), Err(Rejection::Malformed));
    assert_eq!(check_modified(|c| c.belief_grid.roots.clear()), Err(Rejection::Malformed));
}

#[test]
fn rejects_an_action_that_is_not_available() {
    let unavailable = |node, state| Err(Rejection::Unavailable { node, state });
    let mut without_observe = make_choices();
    without_observe.iter_mut().for_each(|state| _ = state.remove(0));
    assert_eq!(check_modified_in(without_observe, |_| {}), unavailable(0, 0));
    assert_eq!(
        check_modified(|c| _ = c.controller.nodes[1].values.insert(7, 0.into())),
        unavailable(1, 7)
    );
}

#[test]
fn rejects_invalid_belief() {
    assert_eq!(
        check_modified(|c| c.belief_grid.points[2].belief.clear()),
        Err(Rejection::NotABelief(2))
    );
    for weight in [0, -1] {
        assert_eq!(
            check_modified(|c| c.belief_grid.points[2].belief[0].1 = weight.into()),
            Err(Rejection::NotABelief(2))
        );
    }
}

#[test]
fn rejects_states_that_repeat_or_do_not_exist() {
    assert_eq!(
        check_modified(|c| c.belief_grid.points[2].belief[1].0 = 0),
        Err(Rejection::Malformed)
    );
    assert_eq!(
        check_modified(|c| c.belief_grid.points[2].belief[1].0 = 2),
        Err(Rejection::Malformed)
    );
}

#[test]
fn rejects_grid_without_corners() {
    assert_eq!(check_modified(|c| c.belief_grid.points.swap(1, 2)), Err(Rejection::NotACorner(1)));
    assert_eq!(
        check_modified(|c| c.belief_grid.points[0].belief[0].1 = make_ratio(1, 2)),
        Err(Rejection::NotACorner(0))
    );
    assert_eq!(check_modified(|c| c.belief_grid.points.truncate(1)), Err(Rejection::Malformed));
}

#[test]
fn rejects_negative_or_out_of_range_coefficient() {
    assert_eq!(
        check_modified(|c| c.belief_grid.roots[0].push((0, make_ratio(-1, 1)))),
        Err(Rejection::NegativeCoefficient(0))
    );
    assert_eq!(check_modified(|c| c.belief_grid.roots[0][0].0 = 3), Err(Rejection::Malformed));
}

#[test]
fn rejects_interpolation_that_exceeds_belief() {
    let exceeds_belief = |state, excess| Err(Rejection::ExceedsBelief { state, excess });
    assert_eq!(
        check_modified(|c| c.belief_grid.roots[0][0].1 = make_ratio(6, 5)),
        exceeds_belief(0, make_ratio(1, 10))
    );
    // Interpolating a revealed side by the uniform belief would make the observation seem to have
    // no value.
    let uninformed =
        Interpolation { action: 0, observation: 0, coefficients: vec![(2, make_ratio(1, 2))] };
    assert_eq!(
        check_modified(|c| c.belief_grid.points[2].interpolations.push(uninformed)),
        exceeds_belief(1, make_ratio(1, 4))
    );
}

/// A path of which three steps are explored. At each step the agent chooses a payoff of 0 or 1.
fn make_path_graph() -> SparseMdp {
    let mut builder = MdpBuilder::default();
    for node in 0..3 {
        for action in 0..2_usize {
            builder.add_outcome(
                &Number::from(1),
                &Number::from(action),
                Some(NodeId::new(node + 1)),
            );
            builder.finish_choice(action);
        }
        builder.finish_node();
    }
    builder.into_mdp()
}

fn compute_truncated_bounds(
    sense: Sense,
    discount: Rational,
    [min_payoff, max_payoff]: [i64; 2],
) -> Result<(Rational, Rational), Stop> {
    let (graph, roots) = (&make_path_graph(), &[(NodeId::new(0), Rational::from(1))]);
    let (min_payoff, max_payoff) = (&min_payoff.into(), &max_payoff.into());
    let goal =
        truncation::Goal { graph, roots, discount: &discount, sense, min_payoff, max_payoff };
    let bounds = with_context(|context| truncation::compute_bounds(&goal, 1_000_000, context))?;
    Ok((bounds.low.clone(), bounds.high.clone()))
}

#[test]
fn frontier_contributes_full_payoff_range() {
    assert_eq!(
        compute_truncated_bounds(Sense::Reward, make_ratio(1, 2), [-1, 2]).unwrap(),
        (make_ratio(3, 2), make_ratio(9, 4))
    );
    assert_eq!(
        compute_truncated_bounds(Sense::Loss, make_ratio(1, 2), [-1, 2]).unwrap(),
        (make_ratio(-1, 4), make_ratio(1, 2))
    );
}

#[test]
fn truncation_rounds_outwards() {
    // 1 + 1/3 + 1/9, and then 1/27 of -3 or 3 times 3/2.
    let (low, high) = compute_truncated_bounds(Sense::Reward, make_ratio(1, 3), [-3, 3]).unwrap();
    for slack in [make_ratio(23, 18) - low, high - make_ratio(29, 18)] {
        assert!(slack.sign().is_gt() && slack < make_ratio(1, 1 << 50), "{slack}");
    }
}

#[test]
fn truncation_rejects_payoff_outside_range() {
    assert!(matches!(
        compute_truncated_bounds(Sense::Reward, make_ratio(1, 2), [-1, 0]),
        Err(Stop::Undecided(_))
    ));
}

#[test]
fn rejects_certificate_of_another_family() {
    let pomdp = &Pomdp::new(make_choices(), make_ratio(1, 2)).unwrap();
    let prove_with = |certificate| {
        with_default_context(|context| {
            prove_bounds(
                &Goal { pomdp, roots: &[make_uniform_belief()] },
                &FixedProver(Ok(certificate)),
                context,
            )
        })
    };
    assert_eq!(
        prove_with(kernel::Certificate::PomdpBounds(make_optimal_certificate())).unwrap().low,
        make_ratio(1, 2)
    );
    let other = kernel::Certificate::Maximin(kernel::maximin::Certificate::Inside(Vec::new()));
    assert!(expect_undecided(prove_with(other)).ends_with("another kind of goal"));
}
