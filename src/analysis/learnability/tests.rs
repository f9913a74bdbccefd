use num_traits::One;

use super::{EnvironmentClass, compute_limit_regret, is_learnable, is_learned_by};
use crate::analysis::context::AnalysisContext;
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::rooted_environment::ModelClass;
use crate::analysis::test_support::{Row, create_constant_policy, create_mdp, with_analysis};
use crate::math::{Number, Rational, Real, Side};
use crate::model::{Objective, Sense, Stop, Value};

/// The mdp in which the first action `a` leads to an absorbing state that pays `payoffs[a]`.
fn create_irreversible_mdp(name: &str, payoffs: &[i64]) -> Value {
    let create_rows = |(action, &payoff): (usize, &i64)| -> [Row; 2] {
        let next = action + 1;
        [(0, action, (1, 1), 0, Some(next)), (next, 0, (1, 1), payoff, Some(next))]
    };
    let rows: Vec<Row> = payoffs.iter().enumerate().flat_map(create_rows).collect();
    create_mdp(name, payoffs.len(), &rows)
}

/// The bandit in which only `best_action` pays 1. The state is the last payoff.
fn create_bandit(name: &str, best_action: usize) -> Value {
    let create_rows = |state| -> [Row; 2] {
        [(state, best_action, (1, 1), 1, Some(1)), (state, 1 - best_action, (1, 1), 0, Some(0))]
    };
    create_mdp(name, 2, &[0, 1].map(create_rows).concat())
}

fn create_class(analysis: &AnalysisContext<'_>, members: &[Value]) -> EnvironmentClass {
    EnvironmentClass::from_models(analysis, ModelClass { models: members.to_vec(), prior: None })
        .unwrap()
}

/// Two mdps that reward opposite first actions with a gain of 1.
fn create_conflicting_class(analysis: &AnalysisContext<'_>) -> EnvironmentClass {
    let members = [create_irreversible_mdp("A", &[1, 0]), create_irreversible_mdp("B", &[0, 1])];
    create_class(analysis, &members)
}

#[test]
fn bandits_are_learnable_with_zero_limit_regret() {
    with_analysis(|analysis| {
        let class = create_class(analysis, &[create_bandit("A", 0), create_bandit("B", 1)]);
        assert!(is_learnable(analysis, &class.members, Sense::Reward).unwrap());
        let regret = compute_limit_regret(analysis, &class, &Objective::new(Sense::Reward));
        assert_eq!(regret.unwrap(), Real::from(0));
    });
}

#[test]
fn conflicting_class_is_unlearnable_but_its_single_member_is_learnable() {
    with_analysis(|analysis| {
        let members = create_conflicting_class(analysis).members;
        assert!(!is_learnable(analysis, &members, Sense::Reward).unwrap());
        assert!(is_learnable(analysis, &members[..1], Sense::Reward).unwrap());
    });
}

#[test]
fn learnability_and_limit_regret_are_cached_per_sense() {
    with_analysis(|analysis| {
        // Both members have their maximum at action 0. Their minima are at different actions.
        let members =
            [create_irreversible_mdp("A", &[2, 1, 0]), create_irreversible_mdp("B", &[2, 0, 1])];
        let class = create_class(analysis, &members);
        for (sense, expected_learnable, expected_regret) in
            [(Sense::Reward, true, Number::from(0)), (Sense::Loss, false, Number::ratio(1, 2))]
        {
            assert_eq!(is_learnable(analysis, &class.members, sense).unwrap(), expected_learnable);
            let regret = compute_limit_regret(analysis, &class, &Objective::new(sense));
            assert_eq!(regret.unwrap(), expected_regret.into());
        }
    });
}

#[test]
fn limit_of_bayes_regret_is_smaller_prior_weight() {
    with_analysis(|analysis| {
        let mut class = create_conflicting_class(analysis);
        for (weight, expected) in [(1, 1), (3, 2)] {
            class.prior = Some(vec![Number::ratio(weight, 5), Number::ratio(5 - weight, 5)]);
            let regret = compute_limit_regret(analysis, &class, &Objective::new(Sense::Reward));
            assert_eq!(regret.unwrap(), Number::ratio(expected, 5).into());
        }
    });
}

#[test]
fn mixed_minimax_policy_is_undecided_under_deterministic_objective() {
    with_analysis(|analysis| {
        let objective = Objective { is_deterministic: true, ..Objective::new(Sense::Reward) };
        let regret =
            compute_limit_regret(analysis, &create_conflicting_class(analysis), &objective);
        assert!(matches!(regret, Err(Stop::Undecided(_))), "{regret:?}");
    });
}

#[test]
fn constant_policy_learns_only_bandit_in_which_it_is_optimal() {
    with_analysis(|analysis| {
        let (cell, discount) = analysis.cell().approach_point(None, &Rational::one(), Side::Below);
        let (analysis, declared) = (&analysis.with_cell(&cell), &Objective::new(Sense::Reward));
        let class = create_class(analysis, &[create_bandit("A", 0), create_bandit("B", 1)]);
        let agent = &NamedPolicy::from_value(analysis, &create_constant_policy(0)).unwrap();
        for (members, expected) in [(&class.members[..1], true), (&class.members[..], false)] {
            let result = is_learned_by(analysis, members, agent, declared, discount.clone());
            assert_eq!(result.unwrap(), expected);
        }
    });
}

#[test]
fn members_that_disagree_on_available_actions_are_input_error() {
    with_analysis(|analysis| {
        let rows = [(0, 0, (1, 1), 0, Some(0)), (0, 1, (1, 1), 0, Some(0))];
        let members = [create_mdp("A", 2, &rows), create_mdp("B", 2, &rows[..1])];
        let result =
            is_learnable(analysis, &create_class(analysis, &members).members, Sense::Reward);
        let Err(Stop::Invalid(diagnostic)) = result else {
            panic!("expected an error: {result:?}")
        };
        assert!(diagnostic.to_string().contains("availability of action `1`"), "{diagnostic}");
    });
}
