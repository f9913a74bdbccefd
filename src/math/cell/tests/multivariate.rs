use proptest::prelude::*;

use super::{RELATIONS, describe_parts, evaluate_comparison};
use crate::math::examples::{evaluate_on_parts, make_seeded_config, parse_cell, parse_number};
use crate::math::polynomial::Multivariate;
use crate::math::signs::SignSet;
use crate::math::{Cell, Interval, Number, Rational, Relation, SignError};

const CUBE: &str = "p in [0, 1]; q in [0, 1]; r in [0, 1]";

/// The parts in which the last of `comparisons` fails although the others hold.
fn find_counterexamples(declarations: &str, comparisons: &[&str]) -> Vec<Cell> {
    let (conclusion, premises) = comparisons.split_last().unwrap();
    let actual = evaluate_on_parts(&parse_cell(declarations), &|cell| {
        for premise in premises {
            if !evaluate_comparison(cell, premise)? {
                return Ok(true);
            }
        }
        evaluate_comparison(cell, conclusion)
    });
    actual.into_iter().filter(|(_, holds)| !holds).map(|(cell, _)| cell).collect()
}

#[test]
fn proves_implications() {
    let cases: &[&[&str]] = &[
        &["p >= q", "q >= r", "p >= r"],
        &["p * q <= (p^2 + q^2) / 2"],
        &["p + q <= 1", "p * q <= 1/4"],
        &["p * q * r <= ((p + q + r) / 3)^3"],
        &["p * q + q * r + r * p <= p^2 + q^2 + r^2"],
        &["p * q >= 1/2", "p >= 1/2"],
        &["p^2 + q^2 == 1", "(p + q)^2 <= 2"],
        &["p^2 + q^2 + r^2 == 1", "p + q + r >= 1"],
        &["p^2 == 1/2", "p^2 + q^2 == 1", "p == q"],
        &["p + q + r == 1", "p^2 + q^2 + r^2 >= 1/3"],
        &["p > 0", "p / (p + q * r) <= 1"],
    ];
    for comparisons in cases {
        assert_eq!(find_counterexamples(CUBE, comparisons).len(), 0, "{comparisons:?}");
    }
    let motzkin = "x^4 * y^2 + x^2 * y^4 + 1 >= 3 * x^2 * y^2";
    assert_eq!(find_counterexamples("x in (-inf, inf); y in (-inf, inf)", &[motzkin]).len(), 0);
}

#[test]
fn finds_isolated_counterexamples() {
    let cases: &[(&[&str], &str)] = &[
        (&["p - q < 1"], "p = 1, q = 0"),
        (&["p + q <= 1", "p * q < 1/4"], "p = 1/2, q = 1/2"),
        (&["(7 * p - 3)^2 + (11 * q - p)^2 > 0"], "p = 3/7, q = 3/77"),
        (&["p^2 + q^2 == 1", "(p + q)^2 < 2"], "p = √2/2, q = √2/2"),
        (
            &["(2 * p^2 - 1)^2 + (3 * q^2 - 1)^2 + (r - p * q)^2 > 0"],
            "p = √2/2, q = √3/3, r = √6/6",
        ),
    ];
    for (comparisons, expected) in cases {
        let actual: Vec<_> = find_counterexamples(CUBE, comparisons)
            .iter()
            .map(|cell| cell.find_witness().unwrap().to_string())
            .collect();
        assert_eq!(actual, [*expected]);
    }
}

#[test]
fn open_endpoints_are_excluded() {
    assert_eq!(find_counterexamples("p in [0, 1); q in [0, 1]", &["p - q < 1"]).len(), 0);
    assert_eq!(
        find_counterexamples("p in (0, 1); q in (0, 1)", &["p^2 - p * q + q^2 > 0"]).len(),
        0
    );
}

#[test]
fn equation_substitutes_param() {
    let full_cell = parse_cell("gamma in [0, 1); p in [0, 1)");
    assert_eq!(
        describe_parts(&full_cell, "gamma * p >= 1/2"),
        ["2 * gamma * p < 1: false", "2 * gamma * p >= 1: true"]
    );
    let (tie, _) =
        &evaluate_on_parts(&parse_cell(CUBE), &|cell| evaluate_comparison(cell, "p == q"))[1];
    assert_eq!((tie.to_string(), tie.param(1)), ("p = q".into(), tie.param(0)));
    assert!(matches!(
        tie.sign(&parse_number(&parse_cell(CUBE), "1 / (p - q)")),
        Err(SignError::Unknown(_))
    ));
}

fn generate_comparison(params: usize) -> impl Strategy<Value = (Number, Relation)> {
    let term =
        (-3..4i64, prop::collection::vec(0..params, 0..3)).prop_map(|(coefficient, factors)| {
            factors.iter().map(|&index| parse_cell(CUBE).param(index)).product::<Number>()
                * Number::from(coefficient)
        });
    let sum = prop::collection::vec(term, 2..5).prop_map(|terms| terms.iter().sum());
    (sum, prop::sample::select(&RELATIONS[..]))
}

fn evaluate_at(number: &Number, point: &[Rational]) -> Option<Number> {
    let substitute = |remaining: Number, (index, value): (usize, &Rational)| {
        remaining.substitute_variable(&parse_cell(CUBE).variable(index), &value.clone().into())
    };
    point.iter().enumerate().try_fold(number.clone(), substitute)
}

fn is_member(part: &Cell, point: &[Rational]) -> bool {
    let is_inside = |(index, value): (usize, &Rational)| {
        part.interval(index).contains(&Interval::from_point(value.clone().into()))
    };
    let is_satisfied = |(polynomial, signs): (&Multivariate, &SignSet)| {
        signs.contains(
            evaluate_at(&Number::from_polynomial(polynomial.clone()), point)
                .unwrap()
                .as_rational()
                .unwrap()
                .sign(),
        )
    };
    point.iter().enumerate().all(is_inside)
        && part.constraints().conditions.iter().all(is_satisfied)
}

proptest! {
    #![proptest_config(make_seeded_config(40))]

    /// The grid is coarse so that its points often lie on boundaries.
    #[test]
    fn each_point_lies_in_one_part_with_equal_results(comparisons in prop::collection::vec(generate_comparison(3), 1..4)) {
        let results = |cell: &Cell| comparisons.iter().map(|(number, relation)| cell.holds(number, *relation)).collect();
        let parts: Vec<(Cell, Vec<bool>)> = evaluate_on_parts(&parse_cell(CUBE), &results);
        let grid = [0, 2, 3, 6].map(|sixths| Rational::new(sixths, 6));
        for index in 0..64 {
            let point = [index % 4, index / 4 % 4, index / 16].map(|digit| grid[digit].clone());
            let expected_result = |(number, relation): &(Number, Relation)| relation.holds_for(evaluate_at(number, &point).unwrap().as_rational().unwrap().sign());
            let actual: Vec<_> = parts.iter().filter(|(part, _)| is_member(part, &point)).map(|(_, results)| results.clone()).collect();
            prop_assert_eq!(actual, [comparisons.iter().map(expected_result).collect::<Vec<_>>()]);
        }
        for (part, expected) in &parts {
            prop_assert!(parse_cell(CUBE).contains(part));
            let point = part.to_sample_cell();
            prop_assert!(point.is_some(), "no point in {}", part);
            prop_assert_eq!(&results(&point.unwrap()).unwrap(), expected);
        }
    }
}

#[test]
fn linear_premises_become_strict_only_with_nonempty_interior() {
    let four = format!("{CUBE}; s in [0, 1]");
    assert_eq!(
        find_counterexamples(&four, &["p + q + r + s <= 1", "p * q + q * r + r * s <= 1/4"]).len(),
        0
    );
    let on_a_plane =
        ["7 * p <= 3 * q + r", "7 * p >= 3 * q + r", "(11 * q - 2)^2 + (13 * r - 3)^2 >= 1/100"];
    assert!(
        find_counterexamples(CUBE, &on_a_plane).iter().any(|cell| cell.find_witness().is_some())
    );
}
