use super::{compute_bias, compute_gain, compute_optimal_gain, find_traps};
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::rooted_environment::RootedEnvironment;
use crate::analysis::test_support::{Row, create_constant_policy, create_mdp, with_analysis};
use crate::math::Number;
use crate::model::{Sense, Value};

/// In state 0, action 0 pays 1 and stays. Action 1 pays 5 and leads to state 1, which is absorbing
/// and pays 0.
const ABSORBING: &[Row] =
    &[(0, 0, (1, 1), 1, Some(0)), (0, 1, (1, 1), 5, Some(1)), (1, 0, (1, 1), 0, Some(1))];

/// The gain and the bias of always taking action 0 in the mdp with `rows`.
fn compute_gain_and_bias(rows: &[Row]) -> (Number, Number) {
    with_analysis(|analysis| {
        let agent = &NamedPolicy::from_value(analysis, &create_constant_policy(0)).unwrap();
        let rooted = &RootedEnvironment::from_value(analysis, &create_mdp("M", 1, rows)).unwrap();
        let gain = compute_gain(analysis, agent, rooted).unwrap();
        (gain, compute_bias(analysis, agent, rooted).unwrap())
    })
}

#[test]
fn bias_of_periodic_chain_is_cesaro_sum() {
    // The payoffs are 1, 0, 1, 0, ..., so the partial sums of r - g are 1/2, 0, 1/2, 0, ...
    let rows = [(0, 0, (1, 1), 1, Some(1)), (1, 0, (1, 1), 0, Some(0))];
    assert_eq!(compute_gain_and_bias(&rows), (Number::ratio(1, 2), Number::ratio(1, 4)));
}

#[test]
fn gain_of_multichain_is_weighted_by_absorption_probability() {
    // The first step pays 5. Then each step pays 6 with probability 1/3, or the episode has ended.
    let rows = [(0, 0, (1, 3), 5, Some(1)), (0, 0, (2, 3), 5, None), (1, 0, (1, 1), 6, Some(1))];
    assert_eq!(compute_gain_and_bias(&rows), (Number::from(2), Number::from(3)));
}

#[test]
fn optimal_gain_is_cached_per_sense() {
    with_analysis(|analysis| {
        let mdp = create_mdp("M", 2, ABSORBING);
        let rooted = &RootedEnvironment::from_value(analysis, &mdp).unwrap();
        assert_eq!(compute_optimal_gain(analysis, rooted, Sense::Reward).unwrap(), 1.into());
        assert_eq!(compute_optimal_gain(analysis, rooted, Sense::Loss).unwrap(), 0.into());
    });
}

#[test]
fn trap_is_action_that_worsens_optimal_gain() {
    with_analysis(|analysis| {
        let mdp = create_mdp("M", 2, ABSORBING);
        let rooted = &RootedEnvironment::from_value(analysis, &mdp).unwrap();
        let expected = Value::tuple([0.into(), 1.into()]);
        assert_eq!(find_traps(analysis, rooted, Sense::Reward).unwrap(), [expected]);
        // Action 0 has a loss of 1, but the absorbing state stays reachable.
        assert_eq!(find_traps(analysis, rooted, Sense::Loss).unwrap(), []);
    });
}
