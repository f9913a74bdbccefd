//! The fast paths may be inconclusive, but must never return a wrong result.

use num_traits::One;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::{RELATIONS, describe_parts, evaluate_comparison};
use crate::math::cell::order_simplices;
use crate::math::examples::{make_seeded_config, parse_cell, parse_number};
use crate::math::work_limit::WorkLimit;
use crate::math::{Cell, Multivariate, Narrowing, Number, Rational, Relation, SignError};

fn try_fast_sign(cell: &Cell, number: &Number) -> Option<std::cmp::Ordering> {
    let (numerator, denominator) = number.to_parts();
    cell.try_fast_sign(&numerator, &denominator)
}

fn is_refuted(full_cell: &Cell, conditions: &[(Multivariate, Relation)]) -> bool {
    let conditions: Vec<_> =
        conditions.iter().map(|(c, sign)| (c.clone(), (*sign).into())).collect();
    order_simplices::prove_infeasible(
        &full_cell.constraints().domain,
        &conditions,
        &mut WorkLimit::maximum(),
    )
}

proptest! {
    #![proptest_config(make_seeded_config(300))]

    #[test]
    fn sign_filter_detects_every_root(
        roots in vec((-40..40i64, select(&[1, 7, 10, 1000][..])), 1..30),
        (low, width, scale) in (-40..40i64, 0..20i64, select(&[1, 7, 10, 1000][..])),
    ) {
        let (low, high) = (Rational::new(low, scale), Rational::new(low + width, scale));
        let full_cell = parse_cell(&format!("x in [{low}, {high}]"));
        let roots: Vec<_> = roots.into_iter().map(|(numerator, denominator)| Rational::new(numerator, denominator)).collect();
        let factor = |root: &Rational| Number::from_variable(&full_cell.variable(0)) - Number::from(root.clone());
        if let Some(sign) = try_fast_sign(&full_cell, &roots.iter().map(factor).product()) {
            prop_assert!(roots.iter().all(|root| *root < low || *root > high));
            prop_assert_eq!(sign, roots.iter().map(|root| &low - root).product::<Rational>().sign());
        }
    }

    #[test]
    fn order_simplices_never_refute_satisfiable_conditions(
        polynomials in vec(vec((-2..3i64, [0..3i64, 0..2, 0..2]), 1..4), 1..4),
        point in [0..3i64, 1..4, -2..2],
        relation_index in 0..3usize,
        (low, high) in select(&[("[-2", "2"), ("[-2", "inf"), ("(-inf", "2")][..]),
    ) {
        let full_cell = parse_cell(&format!("p in [0, 2]; q in (0, 3]; r in {low}, {high})"));
        let mut conditions = Vec::new();
        for terms in polynomials {
            let at = |value: &dyn Fn(usize) -> Number| -> Number {
                let monomial = |powers: &[i64; 3]| (0..3).map(|i| value(i).pow(powers[i])).product::<Number>();
                terms.iter().map(|(c, powers)| Number::from(*c) * monomial(powers)).sum()
            };
            let sign = at(&|i| point[i].into()).as_rational().unwrap().sign();
            let relation = RELATIONS.into_iter().filter(|r| r.holds_for(sign)).nth(relation_index).unwrap();
            conditions.push((at(&|i| full_cell.param(i)).to_parts().0, relation));
        }
        prop_assert!(!is_refuted(&full_cell, &conditions));
    }
}

#[test]
fn sign_filter_decides_only_values_far_from_zero() {
    let full_cell = parse_cell("x in (0, 9/10)");
    let sign = |formula| {
        try_fast_sign(&full_cell, &parse_number(&full_cell, formula)).map(|sign| sign as i8)
    };
    assert_eq!(sign("x^40 * (x - 1)^3 / (x^2 - x + 1/3)"), Some(-1));
    assert_eq!(sign("(x - 1/3)^2 + 1/10^40"), None);
    assert_eq!(sign("(x - 1/3)^2 - 1/10^40"), None);
}

#[test]
fn order_simplices_decide_inequalities_tight_on_diagonal() {
    let full_cell = parse_cell("p in [0, 1]; q in [0, 1]; r in [0, 1]; s in [0, 1]");
    let means = "p^4 + q^4 + r^4 + s^4 >= 4 * p * q * r * s";
    assert_eq!(describe_parts(&full_cell, means), [format!("{full_cell}: true")]);
    let tight = parse_number(&full_cell, "p^4 + q^4 + r^4 + s^4 - 4 * p * q * r * s").to_parts().0;
    assert!(!is_refuted(&full_cell, &[(tight, Relation::AtMost)]));
}

#[test]
fn order_simplices_handle_unbounded_params() {
    let full_cell = parse_cell("p in [0, inf); q in [0, inf); r in [0, inf); s in [0, 1]");
    let means = "p^4 + q^4 + r^4 + s^4 >= 4 * p * q * r * s";
    assert_eq!(describe_parts(&full_cell, means), [format!("{full_cell}: true")]);
}

fn split_after(full_cell: &Cell, comparisons: &[&str]) -> Vec<String> {
    let mut narrowing = Narrowing::new(full_cell);
    let result = comparisons
        .iter()
        .try_for_each(|c| narrowing.run_query(|cell| evaluate_comparison(cell, c)).map(drop));
    match result.and_then(|()| narrowing.finish()) {
        Err(SignError::Split(split)) => split.into_parts().iter().map(Cell::to_string).collect(),
        other => other.map(|()| Vec::new()).unwrap(),
    }
}

#[test]
fn narrowing_splits_once_at_the_roots_nearest_to_the_point() {
    let full_cell = parse_cell("p in [0, 1); q in [0, 1]");
    let actual = split_after(&full_cell, &["p < 9/10", "p >= 1/10", "p^2 < 1/2", "p > 1/20"]);
    assert_eq!(actual, ["0 <= p < 1/10", "1/10 <= p < √2/2", "√2/2 <= p < 1"]);
    assert!(split_after(&full_cell, &["p < 1", "p * q >= 0"]).is_empty());
}

#[test]
fn narrowing_ends_with_a_partition_when_another_param_splits() {
    let full_cell = parse_cell("p in [0, 1); q in [0, 1]");
    for other in ["q < 1/3", "q < p"] {
        assert_eq!(
            split_after(&full_cell, &["p < 9/10", other]),
            ["0 <= p < 9/10", "9/10 <= p < 1"]
        );
    }
}

#[test]
fn small_quotient_of_large_integers_is_exact() {
    let long = Multivariate::from(num_bigint::BigInt::from(-7).pow(501));
    for short in
        [1, -1, 3, i64::MAX].map(|short| Multivariate::from(num_bigint::BigInt::from(short)))
    {
        let product = &long * &short;
        assert_eq!(product.divide(&long), Some(short));
        assert_eq!((product + Multivariate::one()).divide(&long), None);
    }
}
