mod search;
mod tail;

use num_traits::One;

use super::*;
use crate::kernel;
use crate::kernel::tests::expect_undecided;
use crate::math::{Bound, Cell, Param};
use crate::model::hypothesis::{BeliefChoice, BeliefEdge, PolicyNode};
use crate::model::{Budget, NodeId, Value};

/// A prover that always fails. With a finite horizon, the checks need no further certificate.
struct NoProver;

impl Prover for NoProver {
    fn prove(&self, _: &kernel::Goal<'_>, _: &Context<'_>) -> Result<kernel::Certificate, Stop> {
        Err(Stop::undecided("there is no prover"))
    }
}

fn make_numbers(values: &[i64]) -> Vec<Number> {
    values.iter().map(|&value| value.into()).collect()
}

fn make_thirds(values: &[i64]) -> Vec<Number> {
    values.iter().map(|&value| Number::ratio(value, 3)).collect()
}

fn make_transition(probability: Number, target: u32) -> BeliefEdge {
    BeliefEdge { observation: Value::list([]), probability, target: target.into() }
}

/// One node, at which action 0 gives reward 1 in member 0, and action 1 gives reward 2 in member 1.
fn make_two_reward_mdp(horizon: usize, transitions: &[BeliefEdge]) -> MultiObjectiveMdp {
    let choice = |action: usize| BeliefChoice {
        action,
        payoffs: vec![(action, (action + 1).into())],
        edges: transitions.to_vec(),
        ..BeliefChoice::default()
    };
    MultiObjectiveMdp {
        offsets: make_numbers(&[0, 0]),
        roots: vec![make_transition(1.into(), 0)],
        nodes: vec![vec![choice(0), choice(1)]],
        discount: 1.into(),
        horizon: Some(horizon),
        nirvana_depth: 0,
    }
}

fn make_one_step_policy(choice: usize) -> PolicyGraph {
    PolicyGraph {
        initial_nodes: vec![0],
        nodes: vec![PolicyNode { node: NodeId::new(0), choice, next: Vec::new() }],
    }
}

fn make_saddle_certificate(probabilities: Vec<Number>, prior: Vec<Number>) -> Certificate {
    Certificate::Saddle {
        mixed_policy: [make_one_step_policy(0), make_one_step_policy(1)]
            .into_iter()
            .zip(probabilities)
            .collect(),
        prior,
    }
}

fn unwrap_fact<T: Clone>(
    result: Result<kernel::Fact<T>, Failure<Rejection>>,
) -> Result<T, Rejection> {
    match result {
        Ok(fact) => Ok(T::clone(&fact)),
        Err(Failure::Rejected(rejection)) => Err(rejection),
        Err(Failure::Stopped(error)) => panic!("the check stopped: {error}"),
    }
}

fn check_saddle_value(
    mdp: &MultiObjectiveMdp,
    certificate: Certificate,
) -> Result<Number, Rejection> {
    let (cell, budget) = (Cell::default(), Budget::default());
    let checked = check_saddle(mdp, certificate, &NoProver, &Context::new(&cell, &budget));
    unwrap_fact(checked).map(|saddle| saddle.value)
}

fn check_point(point: &[i64], certificate: Certificate) -> Result<Membership, Rejection> {
    let (cell, budget) = (Cell::default(), Budget::default());
    let vertices = [make_numbers(&[0, 0]), make_numbers(&[3, 3])];
    let hull = Hull {
        point: &make_numbers(point),
        vertices: vertices.iter().map(Vec::as_slice).collect(),
    };
    unwrap_fact(check_membership(&hull, certificate, &Context::new(&cell, &budget)))
}

fn find_deterministic_score(mdp: &MultiObjectiveMdp) -> Score {
    let (cell, budget) = (Cell::default(), Budget::default());
    find_best_deterministic(mdp, &NoProver, &Context::new(&cell, &budget))
        .unwrap()
        .min_score
        .clone()
}

#[test]
fn accepts_mutual_best_responses() {
    let actual = check_saddle_value(
        &make_two_reward_mdp(1, &[]),
        make_saddle_certificate(make_thirds(&[2, 1]), make_thirds(&[2, 1])),
    );
    assert_eq!(actual, Ok(Number::ratio(2, 3)));
}

#[test]
fn rejects_exploitable_mixed_policy() {
    let actual = check_saddle_value(
        &make_two_reward_mdp(1, &[]),
        make_saddle_certificate(make_thirds(&[1, 2]), make_thirds(&[2, 1])),
    );
    let (score, bound) = (Number::ratio(1, 3), Number::ratio(2, 3));
    assert_eq!(actual, Err(Rejection::Gap { member: 0, score, bound }));
}

#[test]
fn rejects_prior_that_is_not_least_favorable() {
    let actual = check_saddle_value(
        &make_two_reward_mdp(1, &[]),
        make_saddle_certificate(make_thirds(&[2, 1]), make_thirds(&[0, 3])),
    );
    assert_eq!(
        actual,
        Err(Rejection::Gap { member: 0, score: Number::ratio(2, 3), bound: 2.into() })
    );
}

#[test]
fn weights_must_make_a_distribution() {
    let (mdp, optimal) = (make_two_reward_mdp(1, &[]), make_thirds(&[2, 1]));
    let rejection = |probabilities, prior| {
        check_saddle_value(&mdp, make_saddle_certificate(probabilities, prior)).unwrap_err()
    };
    assert_eq!(rejection(make_numbers(&[1, 1]), optimal.clone()), Rejection::WrongSum(2.into()));
    assert_eq!(rejection(Vec::new(), optimal.clone()), Rejection::WrongSum(0.into()));
    assert_eq!(rejection(optimal.clone(), make_numbers(&[0, 0])), Rejection::WrongSum(0.into()));
    assert_eq!(
        rejection(make_numbers(&[2, -1]), optimal.clone()),
        Rejection::NegativeWeight((-1).into())
    );
    assert_eq!(
        rejection(optimal.clone(), make_numbers(&[-1, 2])),
        Rejection::NegativeWeight((-1).into())
    );
    assert_eq!(rejection(optimal, make_numbers(&[1])), Rejection::Malformed);
}

#[test]
fn policy_must_be_valid_until_horizon() {
    let mdp = make_two_reward_mdp(2, &[make_transition(1.into(), 0)]);
    let policy = |entry, node, choice, next: &[usize]| PolicyGraph {
        initial_nodes: vec![entry],
        nodes: vec![PolicyNode { node, choice, next: next.to_vec() }],
    };
    let no_entry = PolicyGraph { initial_nodes: Vec::new(), ..policy(0, NodeId::new(0), 0, &[0]) };
    let malformed = [
        no_entry,
        policy(1, NodeId::new(0), 0, &[0]),
        policy(0, NodeId::new(1), 0, &[0]),
        policy(0, NodeId::new(0), 2, &[0]),
        policy(0, NodeId::new(0), 0, &[1]),
        policy(0, NodeId::new(0), 0, &[0, 0]),
        make_one_step_policy(0),
    ];
    for policy in malformed {
        let certificate = Certificate::Saddle {
            mixed_policy: vec![(policy, 1.into())],
            prior: make_numbers(&[1, 0]),
        };
        assert_eq!(check_saddle_value(&mdp, certificate), Err(Rejection::Malformed));
    }
}

#[test]
fn rejects_saddle_point_with_nirvana() {
    let mdp = MultiObjectiveMdp { nirvana_depth: 1, ..make_two_reward_mdp(1, &[]) };
    assert_eq!(
        check_saddle_value(
            &mdp,
            make_saddle_certificate(make_thirds(&[2, 1]), make_thirds(&[2, 1]))
        ),
        Err(Rejection::Malformed)
    );
}

#[test]
fn a_certificate_of_another_kind_is_rejected() {
    assert_eq!(
        check_saddle_value(&make_two_reward_mdp(1, &[]), Certificate::Inside(Vec::new())),
        Err(Rejection::Malformed)
    );
    assert_eq!(
        check_point(&[1, 1], make_saddle_certificate(Vec::new(), Vec::new())),
        Err(Rejection::Malformed)
    );
}

#[test]
fn a_weight_that_is_negative_for_some_params_splits_the_cell() {
    let [low, high] = [0, 2].map(|end| Bound::Closed(end.into()));
    let (cell, budget) =
        (Cell::from_params(vec![Param { name: "p".into(), low, high }]), Budget::default());
    let probabilities = vec![cell.param(0), Number::one() - cell.param(0)];
    let context = Context::new(&cell, &budget);
    let checked = |mdp: MultiObjectiveMdp| {
        let certificate = make_saddle_certificate(probabilities.clone(), make_thirds(&[2, 1]));
        check_saddle(&mdp, certificate, &NoProver, &context).map_err(Stop::from)
    };
    let varying = MultiObjectiveMdp { discount: cell.param(0), ..make_two_reward_mdp(1, &[]) };
    assert!(matches!(checked(varying), Err(Stop::Split(_))));
    assert_eq!(expect_undecided(checked(make_two_reward_mdp(1, &[]))), "p is not a parameter here");
}

#[test]
fn a_coefficient_with_a_pole_is_rejected() {
    let [low, high] = [0, 0].map(|end| Bound::Closed(end.into()));
    let (cell, budget) =
        (Cell::from_params(vec![Param { name: "p".into(), low, high }]), Budget::default());
    let param = Number::from_variable(&cell.variable(0));
    let pole = param.reciprocal();
    let hull = Hull { point: &[param], vertices: Vec::new() };
    let checked =
        check_membership(&hull, Certificate::Outside(vec![pole]), &Context::new(&cell, &budget));
    assert_eq!(unwrap_fact(checked), Err(Rejection::Pole));
}

#[test]
fn convex_combination_must_equal_point() {
    let inside = |weights| Certificate::Inside(weights);
    assert_eq!(
        check_point(&[1, 1], inside(make_thirds(&[2, 1]))),
        Ok(Membership::Inside(make_thirds(&[2, 1])))
    );
    assert_eq!(
        check_point(&[1, 2], inside(make_thirds(&[2, 1]))),
        Err(Rejection::CoordinateMismatch(1))
    );
    assert_eq!(
        check_point(&[6, 6], inside(make_numbers(&[-1, 2]))),
        Err(Rejection::NegativeWeight((-1).into()))
    );
    assert_eq!(
        check_point(&[6, 6], inside(make_numbers(&[0, 2]))),
        Err(Rejection::WrongSum(2.into()))
    );
    assert_eq!(check_point(&[0, 0], inside(make_numbers(&[1]))), Err(Rejection::Malformed));
}

#[test]
fn function_must_strictly_separate_every_vertex() {
    let outside = |function: &[i64]| Certificate::Outside(make_numbers(function));
    assert_eq!(
        check_point(&[1, 2], outside(&[1, -1])),
        Ok(Membership::Outside(make_numbers(&[1, -1])))
    );
    assert_eq!(check_point(&[1, 1], outside(&[1, -1])), Err(Rejection::NotSeparated(0)));
    assert_eq!(check_point(&[1, 2], outside(&[-1, 0])), Err(Rejection::NotSeparated(1)));
    assert_eq!(check_point(&[1, 2], outside(&[1])), Err(Rejection::Malformed));
}

#[test]
fn deterministic_policy_may_randomize_through_observations() {
    // In two steps without observations, it is optimal to take each action once. With an
    // observation of probability 1/3 between them, taking action 0 and then action 1 with
    // probability 2/3 gives 4/3 in both members.
    let random_transitions =
        [make_transition(Number::ratio(1, 3), 0), make_transition(Number::ratio(2, 3), 0)];
    assert_eq!(find_deterministic_score(&make_two_reward_mdp(1, &[])), Some(0.into()));
    assert_eq!(
        find_deterministic_score(&make_two_reward_mdp(2, &[make_transition(1.into(), 0)])),
        Some(1.into())
    );
    assert_eq!(
        find_deterministic_score(&make_two_reward_mdp(2, &random_transitions)),
        Some(Number::ratio(4, 3))
    );
}

#[test]
fn murphy_never_picks_a_member_that_reaches_nirvana() {
    let mut mdp = MultiObjectiveMdp { nirvana_depth: 1, ..make_two_reward_mdp(1, &[]) };
    mdp.nodes[0][1].nirvana_members.push(0);
    assert_eq!(find_deterministic_score(&mdp), Some(2.into()));
    mdp.nodes[0][1].nirvana_members.push(1);
    assert_eq!(find_deterministic_score(&mdp), None);
}
