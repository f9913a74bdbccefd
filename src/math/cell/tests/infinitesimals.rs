use std::cmp::Ordering;

use super::{describe_parts, evaluate_comparison};
use crate::math::examples::{evaluate_on_parts, parse_cell, parse_number, parse_rational};
use crate::math::{Real, Relation, Side};

#[test]
fn infinitesimal_is_smaller_than_every_rational() {
    let full_cell = parse_cell("gamma in [0, 1)");
    let (limit_cell, gamma) = full_cell.approach_point(Some(0), &1.into(), Side::Below);
    assert_eq!((limit_cell.param(0), gamma.to_string()), (gamma, "1 - ε".into()));
    assert!(
        evaluate_comparison(&limit_cell, "gamma^50 > 1 - 1/10^90").unwrap()
            && evaluate_comparison(&limit_cell, "gamma < 1").unwrap()
    );
    assert_eq!(limit_cell.floor(&limit_cell.param(0)).unwrap(), 0.into());
    assert!(
        !full_cell.contains(&limit_cell)
            && !limit_cell.contains(&full_cell)
            && limit_cell.contains(&limit_cell.to_sample_cell().unwrap())
    );
    assert!(full_cell.contains(&full_cell.approach_point(None, &1.into(), Side::Below).0));
}

#[test]
fn limits_are_finite_or_infinite() {
    let (limit_cell, _) =
        parse_cell("gamma in [0, 1)").approach_point(Some(0), &1.into(), Side::Below);
    let limit = |formula| limit_cell.compute_limit(&parse_number(&limit_cell, formula)).unwrap();
    assert_eq!(limit("(1 - gamma) / (1 - gamma^3)"), parse_rational("1/3").into());
    assert_eq!(limit("1 - gamma"), 0.into());
    assert_eq!(limit("1 / (gamma - 1)"), Real::Infinite(Ordering::Less));
}

#[test]
fn infinitesimal_query_splits_outer_cell() {
    let full_cell = parse_cell("gamma in [0, 1); p in [0, 1]");
    let limits = evaluate_on_parts(&full_cell, &|cell| {
        let (limit_cell, _) = cell.approach_point(Some(0), &1.into(), Side::Below);
        limit_cell.compute_limit(&parse_number(&limit_cell, "(1 - gamma) / (1 - gamma * p)"))
    });
    let limits: Vec<_> = limits.iter().map(|(cell, limit)| format!("{cell}: {limit}")).collect();
    assert_eq!(limits, ["0 <= p < 1: 0", "p = 1: 1"]);
}

#[test]
fn inner_infinitesimal_is_smaller_than_outer() {
    let (outer, first) =
        parse_cell("p in [0, 1]; q in [0, 1]").approach_point(Some(0), &0.into(), Side::Above);
    let (inner, second) = outer.approach_point(Some(1), &0.into(), Side::Above);
    assert!(inner.compare(&second, Relation::Less, &first.pow(9)).unwrap());
    assert_eq!(inner.compute_limit(&parse_number(&inner, "p^2 / (p + q)")).unwrap(), first.into());
    assert_eq!(
        describe_parts(&inner, "q > 0"),
        ["p = ε for small ε > 0, q = ε' for small ε' > 0: true"]
    );
}

#[test]
fn infinitesimal_cell_rejects_additional_param() {
    let (full_cell, other) =
        (parse_cell("gamma in [0, 1)"), parse_cell("p in [0, 1]").params()[0].clone());
    let (limit_cell, _) = full_cell.approach_point(Some(0), &1.into(), Side::Below);
    assert!(
        full_cell.with_param(other.clone()).is_some() && limit_cell.with_param(other).is_none()
    );
}
