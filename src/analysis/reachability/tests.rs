//! Compares unbounded reachability with the enumeration of all deterministic stationary policies.

use std::rc::Rc;

use num_traits::{One, Zero};
use proptest::collection::vec;
use proptest::prelude::*;

use super::*;
use crate::analysis::test_support::{Row, create_mdp, with_analysis};
use crate::math::Rational;
use crate::math::examples::make_seeded_config;
use crate::model::Value;

const STATE_COUNT: usize = 6;
const TARGET: usize = STATE_COUNT - 1;

/// For each state and each of two actions, a payoff and equally likely successors. The successor
/// `STATE_COUNT` terminates the episode.
type Choices = Vec<(i64, Vec<usize>)>;

fn create_predicate(name: &str, contains: impl Fn(&Value) -> bool + 'static) -> StatePredicate {
    StatePredicate {
        key: Value::symbol(name),
        name: name.to_owned(),
        test: Rc::new(move |variables, _| Ok(contains(&variables[0]))),
    }
}

fn evaluate_query(rows: &[Row], policies: PolicyRange, measure: Measure) -> Result<Real, Stop> {
    with_analysis(|analysis| {
        let rooted = RootedEnvironment::from_value(analysis, &create_mdp("M", 2, rows))?;
        let target = create_predicate("target", |state| *state == TARGET.into());
        compute_reachability(analysis, &ReachQuery { rooted, policies, target, measure })
    })
}

fn list_rows(choices: &Choices) -> Vec<Row> {
    let list_choice_rows = |(index, (payoff, successors)): (usize, &(i64, Vec<usize>))| {
        let probability = (1, successors.len() as i64);
        let make_row = |&next: &usize| {
            (index / 2, index % 2, probability, *payoff, (next < STATE_COUNT).then_some(next))
        };
        successors.iter().map(make_row).collect::<Vec<Row>>()
    };
    choices.iter().enumerate().flat_map(list_choice_rows).collect()
}

/// The probability of reaching the target from state 0 without passing `blocked_state`, and the
/// expected payoff until no path leads there. Bit s of `policy` is the action in state s.
fn evaluate_policy(
    choices: &Choices,
    policy: usize,
    blocked_state: Option<usize>,
) -> (Rational, Rational) {
    let get_choice = |state: usize| &choices[2 * state + (policy >> state & 1)];
    let mut can_reach = [false; STATE_COUNT + 1];
    can_reach[TARGET] = true;
    for state in
        (0..TARGET).cycle().take(TARGET * TARGET).filter(|&state| Some(state) != blocked_state)
    {
        can_reach[state] = get_choice(state).1.iter().any(|&next| can_reach[next]);
    }
    // The rows of I − P, followed by the probability of entering the target, and by the payoff.
    let mut matrix = vec![vec![Rational::zero(); TARGET + 2]; TARGET];
    for (state, row) in matrix.iter_mut().enumerate() {
        row[state] = Rational::one();
        let (payoff, successors) = get_choice(state);
        for &next in successors.iter().filter(|&&next| can_reach[state] && next <= TARGET) {
            let sign = if next == TARGET { 1 } else { -1 };
            row[next] = &row[next] + &Rational::new(sign, successors.len() as i64);
        }
        row[TARGET + 1] = Rational::new(*payoff, 1);
    }
    for pivot in (1..TARGET).rev() {
        let pivot_row = matrix[pivot].clone();
        for row in &mut matrix[..pivot] {
            let factor = &row[pivot] / &pivot_row[pivot];
            row.iter_mut()
                .zip(&pivot_row)
                .for_each(|(entry, other)| *entry = &*entry - &(&factor * other));
        }
    }
    (&matrix[0][TARGET] / &matrix[0][0], &matrix[0][TARGET + 1] / &matrix[0][0])
}

proptest! {
    #![proptest_config(make_seeded_config(300))]

    #[test]
    fn extremes_are_those_of_the_stationary_policies(
        choices in vec((prop_oneof![3 => Just(0_i64), 2 => 1..4_i64], vec(0..=STATE_COUNT, 1..3)), 2 * STATE_COUNT),
        blocked_state in prop::option::of(1..TARGET),
    ) {
        let (rows, policies) = (list_rows(&choices), 0..1 << TARGET);
        let to_real = |value: Option<&Rational>| to_extended_real(value.map(|value| value.clone().into()));

        let probabilities: Vec<_> =
            policies.clone().map(|policy| evaluate_policy(&choices, policy, blocked_state).0).collect();
        let stay_within = blocked_state
            .map(|blocked| create_predicate("unblocked", move |state| *state != blocked.into()));
        let probability = Measure::Probability { stay_within, max_steps: None };
        let maximum = evaluate_query(&rows, PolicyRange::Maximum, probability.clone()).unwrap();
        prop_assert_eq!(maximum, to_real(probabilities.iter().max()));
        let minimum = evaluate_query(&rows, PolicyRange::Minimum, probability).unwrap();
        prop_assert_eq!(minimum, to_real(probabilities.iter().min()));

        let unit_choices = choices.iter().map(|(_, successors)| (1, successors.clone())).collect();
        for (measure, choices) in [(Measure::Payoff, &choices), (Measure::HittingTime, &unit_choices)] {
            let results = policies.clone().map(|policy| evaluate_policy(choices, policy, None));
            let payoffs: Vec<_> =
                results.filter_map(|(probability, payoff)| probability.is_one().then_some(payoff)).collect();
            let minimum = evaluate_query(&rows, PolicyRange::Minimum, measure.clone()).unwrap();
            prop_assert_eq!(minimum, to_real(payoffs.iter().min()));
            let maximum = evaluate_query(&rows, PolicyRange::Maximum, measure).unwrap();
            let is_finite = payoffs.len() == policies.len();
            prop_assert_eq!(maximum, to_real(payoffs.iter().max().filter(|_| is_finite)));
        }
    }
}

#[test]
fn minimum_payoff_excludes_a_zero_payoff_cycle() {
    let rows = [
        (0, 0, (1, 1), 0, Some(1)),
        (0, 1, (1, 1), 7, Some(TARGET)),
        (1, 0, (1, 1), 0, Some(0)),
        (1, 1, (1, 1), 5, Some(TARGET)),
    ];
    assert_eq!(
        evaluate_query(&rows, PolicyRange::Minimum, Measure::Payoff).unwrap(),
        Number::from(5).into()
    );
}

#[test]
fn minimum_payoff_with_a_negative_cycle_is_undecided() {
    let rows = [(0, 0, (1, 1), -1, Some(0)), (0, 1, (1, 1), 7, Some(TARGET))];
    let result = evaluate_query(&rows, PolicyRange::Minimum, Measure::Payoff);
    assert!(
        matches!(&result, Err(Stop::Undecided(reason)) if reason.message.contains("every cycle")),
        "{result:?}"
    );
}
