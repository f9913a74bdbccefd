use proptest::prelude::*;

use super::*;
use crate::math::Cell;
use crate::math::examples::{make_seeded_config, parse_cell, parse_number};

fn make_cell() -> Cell {
    parse_cell("gamma in [0, 1); alpha in [0, 1]; p in [0, 1]; r in [0, 9]")
}

fn generate_polynomial() -> impl Strategy<Value = Number> {
    let term = (-4..5i64, [0..3i64, 0..2, 0..2]).prop_map(|(coefficient, powers)| {
        let powers =
            powers.iter().enumerate().map(|(index, &power)| make_cell().param(index).pow(power));
        powers.product::<Number>() * Number::from(coefficient)
    });
    prop::collection::vec(term, 1..4)
        .prop_map(|terms| terms.iter().sum::<Number>())
        .prop_filter("0", |sum| !sum.is_zero())
}

proptest! {
    #![proptest_config(make_seeded_config(150))]

    #[test]
    fn equal_functions_have_equal_representations(a in generate_polynomial(), b in generate_polynomial(), c in generate_polynomial()) {
        prop_assert_eq!((&a * &c) / (&b * &c), &a / &b);
        prop_assert_eq!(&a / (&b * &c) + &b / &c, (&a + &b * &b) / (b * c));
    }

    #[test]
    fn formatting_and_serialization_round_trip(a in generate_polynomial(), b in generate_polynomial(), c in generate_polynomial()) {
        for value in [&a * &b * &b / &c, &c / (a * b), c / Number::from(6)] {
            prop_assert_eq!(&parse_number(&make_cell(), &value.to_string()), &value);
            let stored = serde_json::to_string(&value).unwrap();
            prop_assert_eq!(serde_json::from_str::<Number>(&stored).unwrap(), value);
        }
    }

    #[test]
    fn substitution_respects_arithmetic(a in generate_polynomial(), b in generate_polynomial(), value in generate_polynomial()) {
        let (variable, value) = (make_cell().variable(1), value / make_cell().param(3));
        let substitute = |number: &Number| number.substitute_variable(&variable, &value).unwrap();
        prop_assert_eq!(substitute(&(&a * &b + &a)), substitute(&a) * substitute(&b) + substitute(&a));
        prop_assert_eq!(substitute(&make_cell().param(1)), value);
    }
}

#[test]
fn formats_in_factored_form() {
    for text in [
        "1 / (1 - gamma)",
        "r / ((1 - gamma) * (1 + gamma - alpha * gamma))",
        "3/5 - p/5",
        "-gamma / (1 - gamma)^2",
        "(2 * p - 1) / (3 * (1 - gamma^2))",
        "p * (1 - p)",
        "1 - gamma^1000",
        "1 / ((1 + gamma) * (2 - gamma))",
        "gamma^2",
    ] {
        assert_eq!(parse_number(&make_cell(), text).to_string(), text);
    }
    let latex = |text| parse_number(&make_cell(), text).to_latex();
    assert_eq!(latex("2 * p^2 / (1 - gamma)"), r"\frac{2 p^{2}}{1 - \gamma}");
    assert_eq!(latex("-2/5"), r"-\frac{2}{5}");
}

#[test]
fn cancels_factors_of_high_degree() {
    let value = |text| parse_number(&make_cell(), text);
    let quotient =
        value("((3 - 2 * gamma)^40 * (1 + gamma^70)) / ((3 - 2 * gamma)^39 * (7 - gamma^50))");
    assert_eq!(quotient, value("(3 - 2 * gamma) * (1 + gamma^70) / (7 - gamma^50)"));
    assert_eq!(quotient.degree(), 71);
}

#[test]
fn a_pole_has_no_value() {
    assert_eq!(
        parse_number(&make_cell(), "p / (1 - gamma)")
            .substitute_variable(&make_cell().variable(0), &1.into()),
        None
    );
}

#[test]
fn deserialized_numbers_are_validated() {
    let read = |numerator: &str, denominator: &str| {
        let stored = format!(r#"{{"numerator": {numerator}, "denominator": {denominator}}}"#);
        serde_json::from_str::<Number>(&stored).map_err(|error| error.to_string())
    };
    let powers = |list: &str| {
        format!(r#"{{"variable": {{"index": 0, "name": "gamma"}}, "coefficients": [{list}]}}"#)
    };
    let gamma = powers(r#""0", "1""#);
    assert_eq!(read(&powers(r#""0", "2", "0""#), &gamma), Ok(2.into()));
    assert!(read(&gamma, &powers("")).unwrap_err().contains("zero denominator"));
    assert!(read(&gamma, r#""1/2""#).unwrap_err().contains("integers"));
    assert!(
        read(&powers(&format!(r#""1", {gamma}"#)), &gamma)
            .unwrap_err()
            .contains("earlier variables")
    );
    assert!(read(r#""1e999999""#, &gamma).unwrap_err().contains("expected a fraction"));
    assert!(
        read(&powers(&[r#""1""#; 40_000].join(",")), &gamma).unwrap_err().contains("too large")
    );
}
