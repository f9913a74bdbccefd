//! Invalid certificates, and the rejection that each causes.

use rlproof::kernel::games::gains::check_game_gains;
use rlproof::kernel::games::infinite_horizon::Strategies;
use rlproof::kernel::learning::gain;
use rlproof::kernel::supra_learning::strategy::{PickRule, Strategy};
use rlproof::kernel::supra_learning::{Certificate, Learnability, Rejection, check_forced_regret};
use rlproof::kernel::{Failure, games};
use rlproof::math::Number;
use rlproof::model::{BeliefMdp, Sense};
use rlproof::solve::Solvers;

use super::tabular::{Table, get_state_node, with_class};

const HEAVEN: usize = 1;
const HELL: usize = 2;

/// A hypothesis whose first step has these picks for its two actions. Then it pays 1 or 0 forever.
fn create_gate(picks: [&[usize]; 2]) -> Table {
    let picks = picks.into_iter().chain([&[HEAVEN][..], &[HEAVEN], &[HELL], &[HELL]]);
    let picks = picks.map(|states| states.iter().map(|&state| vec![state]).collect());
    Table { picks: picks.collect(), rewards: vec![0, 1, 0] }
}

fn get_rejection<T>(failure: Failure<T>) -> T {
    match failure {
        Failure::Rejected(rejection) => rejection,
        Failure::Stopped(stop) => panic!("the check stopped: {stop}"),
    }
}

/// The regret that `strategies` force in the class of `tables`.
fn check_strategies(tables: &[Table], strategies: Vec<Strategy>) -> Result<Number, Rejection> {
    with_class(tables, |class, context| {
        let result = check_forced_regret(class, Certificate { strategies }, &Solvers, context);
        match &*result.map_err(get_rejection)? {
            Learnability::Unlearnable(bound, _) => Ok(bound.regret.clone()),
            _ => panic!("an accepted certificate must refute the class"),
        }
    })
}

/// A strategy in `hypothesis` whose picks in state 0 have these `weights` for each action.
fn create_strategy(hypothesis: u32, weights: [&[i64]; 2]) -> Strategy {
    let rules = weights.into_iter().enumerate().map(|(action_offset, weights)| PickRule {
        state: vec![(hypothesis, get_state_node(0))],
        action_offset,
        weights: weights.iter().map(|&weight| weight.into()).collect(),
    });
    Strategy { hypothesis, tracked: vec![hypothesis], rules: rules.collect() }
}

fn create_opposite_gates() -> [Table; 2] {
    [create_gate([&[HEAVEN], &[HEAVEN, HELL]]), create_gate([&[HEAVEN, HELL], &[HEAVEN]])]
}

/// Checks `first` with the optimal strategy of the second of the opposite gates.
fn check_first_strategy(first: Strategy) -> Result<Number, Rejection> {
    check_strategies(&create_opposite_gates(), vec![first, create_strategy(1, [&[0, 1], &[1]])])
}

#[test]
fn accepts_strategies_that_force_regret() {
    assert_eq!(check_first_strategy(create_strategy(0, [&[1], &[0, 1]])), Ok(Number::ratio(1, 2)));
}

#[test]
fn rejects_strategies_that_force_no_regret() {
    let result = check_first_strategy(create_strategy(0, [&[1], &[1, 0]]));
    assert_eq!(result, Err(Rejection::NoRegretBound));
}

/// The two environments are not learnable, but their hypothesis has maximin gain 0.
#[test]
fn threshold_is_the_maximin_gain_and_not_the_optimal_gain_of_the_environment() {
    let either_gate = create_gate([&[HEAVEN, HELL], &[HEAVEN, HELL]]);
    let strategies =
        vec![create_strategy(0, [&[1, 0], &[0, 1]]), create_strategy(0, [&[0, 1], &[1, 0]])];
    assert_eq!(check_strategies(&[either_gate], strategies), Err(Rejection::NoRegretBound));
}

#[test]
fn rejects_weights_that_are_not_a_distribution() {
    for weights in [[-1, 2], [1, 1]] {
        let result = check_first_strategy(create_strategy(0, [&[1], &weights]));
        assert_eq!(result, Err(Rejection::NotADistribution));
    }
}

#[test]
fn rejects_invalid_lengths_and_indices() {
    assert_eq!(check_strategies(&create_opposite_gates(), Vec::new()), Err(Rejection::Malformed));
    assert_eq!(check_first_strategy(create_strategy(0, [&[1], &[1]])), Err(Rejection::Malformed));
    for tracked in [vec![], vec![1], vec![1, 0], vec![0, 0], vec![0, 2]] {
        let strategy = Strategy { hypothesis: 0, tracked, rules: Vec::new() };
        assert_eq!(check_first_strategy(strategy), Err(Rejection::Malformed));
    }
}

/// The initial gain that the strategies prove, if the agent plays `action` in state 0 and the
/// adversary answers action 1 with the pick at `response`.
fn check_gain_strategies(action: u32, response: u32) -> Result<Number, games::Rejection> {
    let table = create_gate([&[HEAVEN], &[HEAVEN, HELL]]);
    let mut strategies = Strategies { actions: vec![0; 5], responses: vec![vec![0, 0]; 5] };
    strategies.actions[get_state_node(0)] = action;
    strategies.responses[get_state_node(0)][1] = response;
    with_class(&[table], |class, context| {
        let goal = gain::Goal { graph: class.get_hypothesis(0).mdp.graph(), sense: Sense::Reward };
        let gains = check_game_gains(goal, strategies, &Solvers, context).map_err(get_rejection)?;
        Ok(gains.get_gain(BeliefMdp::INITIAL_NODE).clone())
    })
}

#[test]
fn gain_strategies_must_be_optimal_and_in_range() {
    assert_eq!(check_gain_strategies(0, 1), Ok(Number::from(1_i64)));
    let expected = games::Rejection::GainsDiffer(BeliefMdp::INITIAL_NODE);
    assert_eq!(check_gain_strategies(1, 1), Err(expected));
    assert_eq!(check_gain_strategies(2, 0), Err(games::Rejection::Malformed));
    assert_eq!(check_gain_strategies(0, 2), Err(games::Rejection::Malformed));
}
