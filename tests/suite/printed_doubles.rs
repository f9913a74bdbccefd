//! Printed doubles in model files become short fractions, or stay as typed.

use proptest::prelude::*;
use rlproof::math::Rational;

use crate::formats::eval;
use crate::support::create_seeded_config;

/// Returns the values that a model holds for the comma-separated `rewards`.
fn read_rewards(rewards: &str) -> Vec<Rational> {
    let transitions = vec!["[[1]]"; rewards.split(',').count()].join(",");
    let model = format!(r#"{{"P": [{transitions}], "R": [[{rewards}]], "start": 0}}"#);
    let list =
        eval("m.json", &model, "[optimal_action_value(Model, a, horizon: 1) for a in actions]");
    list.trim_matches(['[', ']']).split(", ").map(|item| item.parse().unwrap()).collect()
}

/// Returns the value that a model holds for the first probability of `row`.
fn read_first_probability(row: &[f64]) -> Rational {
    let tokens: Vec<_> = row.iter().map(|probability| format!("{probability:e}")).collect();
    let (count, row) = (row.len(), tokens.join(" "));
    let model = format!("states: {count} actions: 1 T: 0 : * {row} R: * : * : 0 1");
    eval("m.mdp", &model, "optimal_value(Model, horizon: 1)").parse().unwrap()
}

#[test]
fn doubles_near_short_fractions_are_replaced() {
    for (token, expected) in [
        ("0.30000000000000004", "3/10"),
        ("-0.333333333333333", "-1/3"),
        ("0.33333333333333333333", "1/3"),
        ("1.000000000000000056e-01", "1/10"),
        ("0.3486784401000001", "0.3486784401"),
        ("9.999999717180685e-10", "1e-9"),
        ("3.0000000000000003e-20", "3e-20"),
        ("1000000.3333333334", "3000001/3"),
    ] {
        assert_eq!(read_rewards(token), [expected.parse().unwrap()], "{token}");
    }
}

#[test]
fn other_numbers_stay_as_typed() {
    for token in [
        "0.300000000000004",
        "0.3000000000000011",
        "0.7071067811865476",
        "0.10000000149011612",
        "1.00000000000000000001",
        "1.0000001234567891e-10",
        "5.551115123125783e-17",
        "123456789012345.6",
    ] {
        assert_eq!(read_rewards(token), [token.parse().unwrap()], "{token}");
    }
}

#[test]
fn discount_below_one_stays_below_one() {
    let model = r#"{"P": [[[1]]], "R": [1], "start": 0, "discount": 0.9999999999999999}"#;
    assert_eq!(eval("m.json", model, "optimal_value(Model)"), "10000000000000000");
}

#[test]
fn cancellation_residue_is_zero_but_small_probability_is_not() {
    for residue in [1.0 - 0.7 - 0.3, 1.0 - 0.9 - 0.1] {
        assert_eq!(read_first_probability(&[residue, 0.7, 0.3]), Rational::from(0));
    }
    for probability in [1e-17, 1.234_567_890_123_456_7e-20] {
        assert!(read_first_probability(&[probability, 1.0]) > Rational::from(0));
    }
}

#[test]
fn power_of_two_is_zero_only_if_the_rest_of_its_row_can_leave_it() {
    let (tiny, epsilon) = (2_f64.powi(-60), f64::EPSILON);
    for row in
        [&[tiny, 1.0][..], &[epsilon, 1.0 - epsilon], &[epsilon, 0.5, 0.5], &[tiny, 0.7, 0.3]]
    {
        assert!(read_first_probability(row) > Rational::from(0), "{row:?}");
    }
    assert_eq!(read_first_probability(&[1.0 - 0.999 - 0.001, 0.999, 0.001]), Rational::from(0));
}

proptest! {
    #![proptest_config(create_seeded_config(200))]

    #[test]
    fn complement_of_a_short_decimal_is_exact(
        units in 1..100_i64,
        digits in 2..14_u32,
        count in 1..8_i64,
    ) {
        let scale = 10_i64.pow(digits);
        let success = (scale - units) as f64 / scale as f64;
        let mut row = vec![(1.0 - success) / count as f64; count as usize];
        row.push(success);
        prop_assert_eq!(read_first_probability(&row), Rational::new(units, scale * count));
    }

    #[test]
    fn order_is_never_reversed(
        denominator in 2..12_u32,
        perturbations in prop::collection::vec((-12..12_i64, 13..22_usize), 2..8),
    ) {
        let bits = (1.0 / f64::from(denominator)).to_bits();
        let format_double = |&(offset, precision): &(i64, usize)| {
            format!("{:.precision$}", f64::from_bits(bits.wrapping_add_signed(offset)))
        };
        let mut tokens: Vec<_> = perturbations.iter().map(format_double).collect();
        tokens.sort_by_key(|token| token.parse::<Rational>().unwrap());
        prop_assert!(read_rewards(&tokens.join(",")).is_sorted());
    }
}
