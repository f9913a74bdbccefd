use super::*;
use crate::analysis::test_support::{
    create_constant_policy, create_mdp, create_objective, with_analysis,
};

/// Action 0 pays 1 and stays. Action 1 pays 3 and ends the episode.
fn create_job() -> Value {
    create_mdp("Job", 2, &[(0, 0, (1, 1), 1, Some(0)), (0, 1, (1, 1), 3, None)])
}

#[test]
fn optimal_value_is_the_better_of_staying_and_leaving() {
    with_analysis(|analysis| {
        let rooted = RootedEnvironment::from_value(analysis, &create_job()).unwrap();
        // The return of action 0 is 1 / (1 - discount).
        for (objective, expected) in [(create_objective(1, 2), 3), (create_objective(9, 10), 10)] {
            assert_eq!(
                compute_optimal_value(analysis, &rooted, &objective).unwrap(),
                Real::from(expected)
            );
        }
    });
}

#[test]
fn tie_goes_to_the_first_action() {
    with_analysis(|analysis| {
        let rooted = RootedEnvironment::from_value(analysis, &create_job()).unwrap();
        let policy = create_optimal_policy(analysis, &rooted, &create_objective(2, 3)).unwrap();
        assert_eq!(policy.to_string(), "markov({0: 0})");
    });
}

#[test]
fn undiscounted_policy_avoids_a_tied_loop() {
    with_analysis(|analysis| {
        let mdp = create_mdp("Wait", 2, &[(0, 0, (1, 1), 0, Some(0)), (0, 1, (1, 1), 3, None)]);
        let rooted = RootedEnvironment::from_value(analysis, &mdp).unwrap();
        let policy = create_optimal_policy(analysis, &rooted, &create_objective(1, 1)).unwrap();
        assert_eq!(policy.to_string(), "markov({0: 1})");
    });
}

#[test]
fn unbounded_return_is_an_input_error() {
    with_analysis(|analysis| {
        let rooted = RootedEnvironment::from_value(analysis, &create_job()).unwrap();
        let stay = NamedPolicy::from_value(analysis, &create_constant_policy(0)).unwrap();
        assert!(matches!(
            compute_value(analysis, &stay, &rooted, &create_objective(1, 1)),
            Err(Stop::Invalid(_))
        ));
    });
}
