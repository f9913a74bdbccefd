use proptest::prelude::*;

use super::*;
use crate::math::examples::{make_seeded_config, parse_rational};
use crate::math::work_limit::WorkLimit;
use crate::math::{Number, Variable};

fn make_polynomial(coefficients: &[i64]) -> Polynomial {
    Polynomial::new(coefficients.iter().map(|&c| c.into()).collect())
}

fn find_roots(polynomial: &Polynomial) -> Vec<Algebraic> {
    isolate_roots(polynomial, None, None, &mut WorkLimit::maximum()).unwrap()
}

fn parse_sqrt(text: &str) -> Algebraic {
    Algebraic::sqrt(&parse_rational(text)).unwrap()
}

proptest! {
    #![proptest_config(make_seeded_config(100))]

    #[test]
    fn finds_exactly_the_constructed_roots(
        fractions in prop::collection::vec((-9..9i64, 1..9i64), 0..5),
        squares in prop::collection::vec((-9..30i64, 1..5i64), 0..3),
    ) {
        let (mut product, mut expected) = (make_polynomial(&[1, 1, 1]), Vec::new());
        for (numerator, denominator) in fractions {
            product *= make_polynomial(&[-numerator, denominator]);
            expected.push(Rational::new(numerator, denominator).into());
        }
        for (numerator, denominator) in squares {
            product *= make_polynomial(&[-numerator, 0, denominator]);
            expected.extend(Algebraic::sqrt(&Rational::new(numerator, denominator)).iter().flat_map(|root| [root.neg(), root.clone()]));
        }
        expected.sort();
        expected.dedup();
        let formatted = |roots: &[Algebraic]| roots.iter().map(Algebraic::to_string).collect::<Vec<_>>();
        prop_assert_eq!(formatted(&find_roots(&product)), formatted(&expected));
        prop_assert_eq!(find_roots(&product), expected);
    }
}

#[test]
fn formats_surds_and_other_roots() {
    let actual = find_roots(
        &(make_polynomial(&[-1, 1, 1])
            * make_polynomial(&[-2, 0, 0, 1])
            * make_polynomial(&[-1, 3])),
    );
    let formatted: Vec<_> = actual.iter().map(Algebraic::to_string).collect();
    assert_eq!(formatted, ["(−1 − √5)/2", "1/3", "(√5 − 1)/2", "the root of x^3 - 2 near 1.25992"]);
    assert_eq!(actual[2].to_source(), "(sqrt(5) - 1)/2");
    assert_eq!(actual[2].to_latex(), r"\frac{\sqrt{5} - 1}{2}");
    assert_eq!(parse_sqrt("32").to_source(), "4 * sqrt(2)");
    assert_eq!(parse_sqrt("2").to_decimal(30), "1.41421356237309504880168872421");
}

#[test]
fn arithmetic_is_exact() {
    let (two, three) = (parse_sqrt("2"), parse_sqrt("3"));
    assert_eq!(two.mul(&three).unwrap(), parse_sqrt("6"));
    assert_eq!(parse_sqrt("8").div(&two).unwrap().as_rational(), Some(&2.into()));
    let (sum, difference) = (three.add(&two).unwrap(), three.add(&two.neg()).unwrap());
    assert_eq!(sum.mul(&difference).unwrap().as_rational(), Some(&1.into()));
    assert_eq!(sum.neg().floor(), (-4).into());
    assert!(two.div(&parse_sqrt("0")).is_err());
    assert_eq!(Algebraic::sqrt(&parse_rational("-1")), None);
}

#[test]
fn distinguishes_close_numbers() {
    let near = Algebraic::sqrt(&(parse_rational("2") + parse_rational("1e-60"))).unwrap();
    assert!(parse_sqrt("2") < near);
    assert_eq!(
        find_roots(&(parse_sqrt("2").defining_polynomial() * near.defining_polynomial()))[2..],
        [parse_sqrt("2"), near.clone()]
    );
    assert_eq!(near.evaluate_sign(&parse_sqrt("2").defining_polynomial()), Ordering::Greater);
}

#[test]
fn norm_keeps_roots_when_a_conjugate_vanishes() {
    let (x, y, z) = (Variable::new(0, "x"), Variable::new(1, "y"), Variable::new(2, "z"));
    let [a, b, c] = [&x, &y, &z].map(Number::from_variable);
    let point = Point::from_iter([(x, parse_sqrt("2")), (y, parse_sqrt("2"))]);
    let norm =
        point.compute_norm(&((&a + b) * (c - a)).to_parts().0, &mut WorkLimit::maximum()).unwrap();
    assert!(find_roots(&norm).contains(&parse_sqrt("2")));
}
