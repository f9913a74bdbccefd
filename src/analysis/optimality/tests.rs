use super::*;
use crate::analysis::test_support::{
    create_constant_policy, create_mdp, create_objective, with_analysis,
};
use crate::model::Table;

/// One step, in which the action `good` pays 1 and the other pays 0.
fn create_door(good: usize) -> Value {
    create_mdp(
        &format!("Door{good}"),
        2,
        &[(0, good, (1, 1), 1, None), (0, 1 - good, (1, 1), 0, None)],
    )
}

/// Weight 1/4 on door 0 and 3/4 on door 1.
fn create_prior(analysis: &AnalysisContext<'_>) -> Value {
    let mut prior = Table::default();
    for (good, quarters) in [(0, 1), (1, 3)] {
        prior.push(create_door(good), Number::ratio(quarters, 4).into(), analysis.cell()).unwrap();
    }
    prior.into()
}

#[test]
fn regret_is_zero_exactly_for_the_optimal_policy() {
    with_analysis(|analysis| {
        let (door, objective, initial) =
            (create_door(1), create_objective(1, 1), InitialOptions::default());
        for (action, expected) in [(0, 1), (1, 0)] {
            let agent = NamedPolicy::from_value(analysis, &create_constant_policy(action)).unwrap();
            assert_eq!(
                compute_regret(analysis, &agent, &door, initial, &objective).unwrap(),
                Real::from(expected)
            );
            assert_eq!(
                is_optimal(analysis, &agent, &door, initial, &objective).unwrap(),
                expected == 0
            );
        }
    });
}

#[test]
fn bayes_regret_is_the_prior_weight_of_the_other_door() {
    with_analysis(|analysis| {
        let (prior, objective) = (create_prior(analysis), create_objective(1, 1));
        let agent = NamedPolicy::from_value(analysis, &create_constant_policy(0)).unwrap();
        assert_eq!(
            compute_bayes_regret(analysis, &agent, &prior, &objective).unwrap(),
            Number::ratio(3, 4).into()
        );
        assert_eq!(
            compute_least_bayes_regret(analysis, &prior, &objective).unwrap(),
            Number::ratio(1, 4).into()
        );
    });
}
