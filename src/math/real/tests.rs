use std::cmp::Ordering::{Greater, Less};

use super::*;
use crate::math::examples::{evaluate_on_parts, parse_cell, parse_number, parse_rational};
use crate::math::{Cell, Region, Relation, SignError, find_extremum};

fn make_enclosure(low: i64, high: i64) -> Real {
    Real::from_bounds(low.into(), high.into())
}

#[test]
fn enclosure_comparison_requires_all_members_to_agree() {
    let compare = |relation, other: Real| {
        make_enclosure(1, 2).compare(relation, &other, &Cell::default()).ok()
    };
    assert_eq!(compare(Relation::AtMost, 2.into()), Some(true));
    assert_eq!(compare(Relation::Less, 2.into()), None);
    assert_eq!(compare(Relation::Less, 1.into()), Some(false));
    assert_eq!(compare(Relation::Equal, make_enclosure(1, 2)), None);
    assert_eq!(compare(Relation::Unequal, make_enclosure(3, 4)), Some(true));
    assert_eq!(compare(Relation::Greater, Real::sqrt(&parse_rational("2")).unwrap()), None);
    assert_eq!(compare(Relation::Less, Real::Infinite(Greater)), Some(true));
}

#[test]
fn enclosure_arithmetic_contains_every_result() {
    let cell = &Cell::default();
    assert_eq!(
        make_enclosure(-2, 3).mul(&make_enclosure(-5, 1), cell).unwrap(),
        make_enclosure(-15, 10)
    );
    assert_eq!(
        make_enclosure(-2, 3).sub(&make_enclosure(0, 1), cell).unwrap(),
        make_enclosure(-3, 3)
    );
    assert_eq!(
        make_enclosure(4, 8).div(&make_enclosure(-2, -1), cell).unwrap(),
        make_enclosure(-8, -2)
    );
    assert_eq!(make_enclosure(-3, 2).pow(2, cell).unwrap(), make_enclosure(0, 9));
    assert_eq!(make_enclosure(-3, 2).pow(3, cell).unwrap(), make_enclosure(-27, 8));
    assert_eq!(make_enclosure(-3, -2).abs(cell).unwrap(), make_enclosure(2, 3));
    assert_eq!(
        make_enclosure(0, 5).min(&make_enclosure(1, 2), cell).unwrap(),
        make_enclosure(0, 2)
    );
    assert!(matches!(
        make_enclosure(1, 2).div(&make_enclosure(-1, 1), cell),
        Err(SignError::Imprecise)
    ));
    assert!(matches!(make_enclosure(1, 2).floor(cell), Err(SignError::Imprecise)));
}

#[test]
fn infinity_arithmetic_fails_only_when_indeterminate() {
    let (cell, infinity) = (&Cell::default(), Real::Infinite(Greater));
    assert_eq!(infinity.mul(&(-2).into(), cell).unwrap(), Real::Infinite(Less));
    assert_eq!(Real::from(3).div(&infinity, cell).unwrap(), 0.into());
    assert!(matches!(infinity.sub(&infinity, cell), Err(SignError::Unknown(_))));
    assert!(matches!(infinity.div(&infinity, cell), Err(SignError::Unknown(_))));
}

#[test]
fn a_param_is_compared_with_an_irrational_number() {
    let full_cell = parse_cell("p in [0, 5]");
    let bound = Real::from(2).sub(&Real::sqrt(&parse_rational("2")).unwrap(), &full_cell).unwrap();
    let parts = evaluate_on_parts(&full_cell, &|cell| {
        Real::from(cell.param(0)).compare(Relation::AtLeast, &bound, cell)
    });
    let region =
        Region::from_cells(0, parts.iter().filter(|(_, holds)| *holds).map(|(cell, _)| cell));
    assert_eq!(region.to_string(), "[2 − √2, 5]");
    assert_eq!(region.find_boundaries(), std::slice::from_ref(&bound));
    assert!(region.contains(&bound, &full_cell).unwrap());
    assert!(!region.contains(&parse_rational("0.58").into(), &full_cell).unwrap());
}

#[test]
fn extrema_are_attained_or_approached() {
    let cases = [
        // The short corridor of Sutton and Barto's example 13.1.
        ("p in (0, 1)", "2 * (p - 2) / (p * (1 - p))", Greater, "−6 − 4√2", "{2 − √2}"),
        ("p in (0, 1)", "2 * (p - 2) / (p * (1 - p))", Less, "-inf", "{}"),
        ("p in [0, 1]", "p * (1 - p)", Less, "0", "{0} or {1}"),
        ("p in [0, 1)", "p^2", Greater, "1", "{}"),
        ("p in [0, inf)", "3 * p / (1 + p)", Greater, "3", "{}"),
        ("p in (-inf, inf)", "p^3", Less, "-inf", "{}"),
        ("p in [0, 1)", "7", Less, "7", "[0, 1)"),
    ];
    for (declaration, formula, direction, value, at) in cases {
        let full_cell = parse_cell(declaration);
        let actual =
            find_extremum(0, &[(full_cell.clone(), parse_number(&full_cell, formula))], direction)
                .unwrap();
        assert_eq!(
            (actual.value.to_string(), actual.attained_on.to_string()),
            (value.into(), at.into())
        );
    }
}

#[test]
fn an_extremum_spans_the_pieces() {
    let pieces = evaluate_on_parts(&parse_cell("p in [0, 1]"), &|cell| {
        let min = Real::from(parse_number(cell, "3 * p * (1 - p)"))
            .min(&parse_rational("2/3").into(), cell)?;
        Ok(min.as_number().unwrap().clone())
    });
    assert_eq!(find_extremum(0, &pieces, Greater).unwrap().attained_on.to_string(), "[1/3, 2/3]");
}
