use super::{describe_parts, evaluate_comparison};
use crate::math::examples::{evaluate_on_parts, parse_cell, parse_number, parse_rational};
use crate::math::{Region, Relation, SignError};

#[test]
fn splits_only_where_the_result_changes() {
    let full_cell = parse_cell("p in [0, 1]");
    assert_eq!(describe_parts(&full_cell, "p * (2 * p - 1)^2 >= 0"), ["0 <= p <= 1: true"]);
    assert_eq!(describe_parts(&full_cell, "p < 1"), ["0 <= p < 1: true", "p = 1: false"]);
    assert_eq!(
        describe_parts(&full_cell, "(2 * p - 1)^2 > 0"),
        ["0 <= p < 1/2: true", "p = 1/2: false", "1/2 < p <= 1: true"]
    );
    assert_eq!(
        describe_parts(&full_cell, "p^2 + p <= 1"),
        ["0 <= p <= (√5 − 1)/2: true", "(√5 − 1)/2 < p <= 1: false"]
    );
    assert_eq!(
        describe_parts(&parse_cell("p in (0, 1)"), "1 / (p * (1 - p)) >= 4"),
        ["0 < p < 1: true"]
    );
    assert_eq!(
        describe_parts(&parse_cell("r in (-inf, inf)"), "r^3 > 1000"),
        ["r <= 10: false", "r > 10: true"]
    );
}

#[test]
fn finds_narrow_counterexample_interval() {
    let full_cell = parse_cell("q in [0, 1]; p in [0, 1]");
    let actual = evaluate_on_parts(&full_cell, &|cell| {
        evaluate_comparison(cell, "(p^2 - 1/2) * (p^2 - 1/2 - 1/10^20) >= 0")
    });
    assert_eq!(actual.iter().map(|(_, result)| *result).collect::<Vec<_>>(), [true, false, true]);
    let (narrow, _) = &actual[1];
    assert_eq!(narrow.list_constrained_params(), [1]);
    let square = narrow
        .find_witness()
        .unwrap()
        .evaluate_number(&parse_number(&full_cell, "p^2 - 1/2"))
        .unwrap();
    assert!(
        (parse_rational("1e-99")..parse_rational("1e-20")).contains(square.as_rational().unwrap())
    );
}

#[test]
fn algebraic_point_decides_every_comparison() {
    let full_cell = parse_cell("p in [0, 1]");
    let (point, _) =
        &evaluate_on_parts(&full_cell, &|cell| evaluate_comparison(cell, "p^2 + p == 1"))[1];
    assert_eq!(point.find_witness().unwrap().to_string(), "p = (√5 − 1)/2");
    assert!(evaluate_comparison(point, "1 / p == 1 + p").unwrap());
    assert!(evaluate_comparison(point, "p > 0.6180339887498948482045").unwrap());
    assert!(evaluate_comparison(point, "p < 0.6180339887498948482046").unwrap());
    assert_eq!(point.approximate_number(&point.param(0)).unwrap().to_decimal(5), "0.61803");
    assert!(full_cell.contains(point) && !point.contains(&full_cell));
}

#[test]
fn point_accepts_numbers_from_parent_cell() {
    let full_cell = parse_cell("p in [0, 1]");
    let point = full_cell.to_sample_cell().unwrap();
    assert_eq!(point.param(0), parse_rational("1/2").into());
    assert!(point.is_zero(&parse_number(&full_cell, "2 * p - 1")).unwrap());
    assert!(matches!(
        point.sign(&parse_number(&full_cell, "1 / (2 * p - 1)")),
        Err(SignError::Unknown(_))
    ));
}

#[test]
fn pole_is_split_off_and_has_no_sign() {
    let full_cell = parse_cell("p in [0, 1]");
    let function = parse_number(&full_cell, "1 / (2 * p^2 - 1)^2");
    let Err(SignError::Split(split)) = full_cell.holds(&function, Relation::Greater) else {
        panic!()
    };
    let results: Vec<_> = split
        .into_parts()
        .iter()
        .map(|part| part.holds(&function, Relation::Greater).ok())
        .collect();
    assert_eq!(results, [Some(true), None, Some(true)]);
}

#[test]
fn floor_splits_unless_unbounded() {
    let full_cell = parse_cell("p in [0, 1)");
    let floors =
        evaluate_on_parts(&full_cell, &|cell| cell.floor(&parse_number(cell, "3 * p - 1")));
    let floors: Vec<_> = floors.iter().map(|(cell, floor)| format!("{cell}: {floor}")).collect();
    assert_eq!(floors, ["0 <= p < 1/3: -1", "1/3 <= p < 2/3: 0", "2/3 <= p < 1: 1"]);
    assert!(matches!(
        full_cell.floor(&parse_number(&full_cell, "1 / (1 - p)")),
        Err(SignError::Unknown(_))
    ));
}

#[test]
fn region_merges_adjacent_intervals() {
    let signs = evaluate_on_parts(&parse_cell("p in [0, 1)"), &|cell| {
        cell.sign(&parse_number(cell, "(p - 3/5) * (p - 4/5)"))
    });
    let region =
        Region::from_cells(0, signs.iter().filter(|(_, sign)| sign.is_ge()).map(|(cell, _)| cell));
    assert_eq!(region.to_string(), "[0, 3/5] or [4/5, 1)");
    assert_eq!(
        region.find_boundaries(),
        [parse_rational("3/5").into(), parse_rational("4/5").into()]
    );
}

#[test]
fn undeclared_variable_has_no_sign() {
    let foreign = parse_cell("q in [1, 2]").param(0);
    assert!(matches!(parse_cell("p in [1, 2]").sign(&foreign), Err(SignError::Unknown(_))));
}
