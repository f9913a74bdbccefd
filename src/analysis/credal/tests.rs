use super::*;
use crate::analysis::context::AnalysisContext;
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::test_support::{create_constant_policy, create_mdp, with_analysis};
use crate::math::{Number, Real};
use crate::model::{Objective, Recipe, Sense, Value};

fn to_real(numerator: i64, denominator: i64) -> Real {
    Number::ratio(numerator, denominator).into()
}

fn create_finite_objective(sense: Sense, horizon: usize, deterministic: bool) -> Objective {
    Objective { horizon: Some(horizon), is_deterministic: deterministic, ..Objective::new(sense) }
}

fn create_test_hull(analysis: &AnalysisContext<'_>, class: &[Value]) -> Value {
    create_hull(analysis, class, Recipe::built_in("credal", class)).unwrap()
}

fn create_agent(analysis: &AnalysisContext<'_>, action: usize) -> NamedPolicy {
    NamedPolicy::from_value(analysis, &create_constant_policy(action)).unwrap()
}

/// Two one-step environments. A policy that takes action 0 with probability p has the expected
/// payoffs 1 + p and 3 - 3p.
fn create_one_step_class() -> [Value; 2] {
    [("left", 2, 1), ("right", 0, 3)].map(|(name, first, second)| {
        create_mdp(name, 2, &[(0, 0, (1, 1), first, None), (0, 1, (1, 1), second, None)])
    })
}

/// Moves to state 1 with the probability `eighths / 8`, and otherwise to state 2.
fn create_bernoulli_mdp(eighths: i64) -> Value {
    let rows = [
        (0, 0, (eighths, 8), 0, Some(1)),
        (0, 0, (8 - eighths, 8), 0, Some(2)),
        (1, 0, (1, 1), 1, None),
        (2, 0, (1, 1), 0, None),
    ];
    create_mdp(&format!("bernoulli_{eighths}"), 1, &rows)
}

/// The update on reaching state 1, which has probability 1/2. There the two actions pay (2, 1) in
/// the first member and (0, 3) in the second. State 2 pays 0 and 10 respectively.
fn create_test_update(analysis: &AnalysisContext<'_>) -> Update {
    let class =
        [("first", [2, 1], 0), ("second", [0, 3], 10)].map(|(name, payoffs, off_history)| {
            let rows = [
                (0, 0, (1, 2), 0, Some(1)),
                (0, 0, (1, 2), 0, Some(2)),
                (1, 0, (1, 1), payoffs[0], None),
                (1, 1, (1, 1), payoffs[1], None),
                (2, 0, (1, 1), off_history, None),
            ];
            create_mdp(name, 2, &rows)
        });
    let state_and_payoff = Value::tuple([1.into(), 0.into()]);
    let history = Value::list([Value::tuple([0.into(), state_and_payoff])]);
    let objective = create_finite_objective(Sense::Reward, 2, true);
    Update::new(analysis, &create_test_hull(analysis, &class), &history, &objective).unwrap()
}

#[test]
fn worst_case_selects_the_worst_member_for_each_sense() {
    with_analysis(|analysis| {
        let hull = create_test_hull(analysis, &create_one_step_class());
        for (sense, expected) in [(Sense::Reward, 1), (Sense::Loss, 3)] {
            let objective = create_finite_objective(sense, 1, false);
            let actual =
                compute_worst_case(analysis, &create_agent(analysis, 1), &hull, &objective);
            assert_eq!(actual.unwrap(), to_real(expected, 1));
        }
    });
}

#[test]
fn mix_selects_from_each_part_independently() {
    with_analysis(|analysis| {
        let class = create_one_step_class();
        let parts = vec![
            (create_test_hull(analysis, &class), Number::ratio(1, 4)),
            (class[0].clone(), Number::ratio(3, 4)),
        ];
        let mix = create_mix(analysis, parts, Recipe::built_in("mix", &[])).unwrap();
        let objective = create_finite_objective(Sense::Reward, 1, false);
        let actual = compute_worst_case(analysis, &create_agent(analysis, 0), &mix, &objective);
        // 1/4 × min(2, 0) + 3/4 × 2.
        assert_eq!(actual.unwrap(), to_real(3, 2));
    });
}

#[test]
fn maximin_value_depends_on_sense_and_determinism() {
    with_analysis(|analysis| {
        let hull = create_test_hull(analysis, &create_one_step_class());
        // 1 + p = 3 - 3p at p = 1/2. The pure policies have the payoffs (2, 0) and (1, 3).
        for (sense, deterministic, expected) in [
            (Sense::Reward, false, to_real(3, 2)),
            (Sense::Reward, true, to_real(1, 1)),
            (Sense::Loss, true, to_real(2, 1)),
        ] {
            let objective = create_finite_objective(sense, 1, deterministic);
            assert_eq!(compute_maximin_value(analysis, &hull, &objective).unwrap(), expected);
        }
    });
}

#[test]
fn minimax_regret_equalises_the_regrets() {
    with_analysis(|analysis| {
        let objective = create_finite_objective(Sense::Reward, 1, false);
        let recipe = Recipe::built_in("minimax_regret", &[]);
        let actual = compute_minimax_regret(analysis, &create_one_step_class(), &objective, recipe);
        // The regrets 1 - p and 3p are equal at p = 1/4.
        assert_eq!(actual.unwrap(), to_real(3, 4));
    });
}

#[test]
fn hull_contains_exactly_the_mixtures_of_its_members() {
    with_analysis(|analysis| {
        let hull = create_test_hull(analysis, &[2, 6].map(create_bernoulli_mdp));
        for eighths in 1..8 {
            let actual = contains(analysis, &hull, &create_bernoulli_mdp(eighths), Some(2));
            assert_eq!(actual.unwrap(), (2..=6).contains(&eighths), "{eighths}/8");
        }
    });
}

#[test]
fn only_extreme_members_affect_equivalence_and_belief() {
    with_analysis(|analysis| {
        let hull = create_test_hull(analysis, &[2, 6].map(create_bernoulli_mdp));
        let redundant = create_test_hull(analysis, &[2, 4, 6].map(create_bernoulli_mdp));
        let wider = create_test_hull(analysis, &[2, 6, 7].map(create_bernoulli_mdp));
        assert!(are_equivalent(analysis, &hull, &redundant, Some(2)).unwrap());
        assert!(!are_equivalent(analysis, &hull, &wider, Some(2)).unwrap());

        let belief = compute_belief(analysis, &redundant, &create_agent(analysis, 0), Some(1));
        let Value::List(distributions) = belief.unwrap() else { panic!("expected a list") };
        let actual = Vec::from_iter(distributions.iter().map(Value::to_string));
        assert_eq!(
            actual,
            [
                "{[(0, (1, 0))]: 1/4, [(0, (2, 0))]: 3/4}",
                "{[(0, (1, 0))]: 3/4, [(0, (2, 0))]: 1/4}"
            ]
        );
    });
}

#[test]
fn raw_update_moves_off_history_returns_to_the_offsets() {
    with_analysis(|analysis| {
        let update = create_test_update(analysis);
        let raw = update.compute_raw(analysis, &create_agent(analysis, 0)).unwrap();
        // The constants 0 and 1 have the worst cases 0 and 1/2, so rescaling doubles each member.
        let rescaled = update.rescale(analysis, &raw).unwrap();
        for (hypothesis, expected) in [(raw, ["1/2 0", "1/2 5"]), (rescaled, ["1 0", "1 10"])] {
            let actual = hypothesis
                .members
                .iter()
                .map(|member| format!("{} {}", member.mass, member.offset));
            assert_eq!(Vec::from_iter(actual), expected);
        }
    });
}

#[test]
fn rescaling_is_dynamically_consistent_and_conditioning_is_not() {
    with_analysis(|analysis| {
        let update = create_test_update(analysis);
        let raw = update.compute_raw(analysis, &create_agent(analysis, 0)).unwrap();
        // The two actions have the worst cases (1, 1/2) from the start, and (0, 1) if conditioned.
        for (updated, expected) in
            [(update.rescale(analysis, &raw), true), (update.condition_members(analysis), false)]
        {
            let actual = is_dynamically_consistent(
                analysis,
                &raw,
                &updated.unwrap(),
                &update.remaining_objective,
            );
            assert_eq!(actual.unwrap(), expected);
        }
    });
}
