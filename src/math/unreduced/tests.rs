use num_bigint::BigInt;
use proptest::collection::vec;
use proptest::prelude::*;

use super::*;
use crate::math::examples::make_seeded_config;
use crate::math::{Rational, Variable};

fn make_quotient(numerator: BigInt, denominator: BigInt) -> Unreduced {
    Unreduced::from_numerators(vec![numerator.into()], denominator.into()).remove(0)
}

/// Quotients of all sizes, with denominators of either sign.
fn generate_quotient() -> impl Strategy<Value = Unreduced> {
    let integer = || (any::<i64>(), 0..64u32, 0..90u32);
    let power =
        |(word, shift, exponent): (i64, u32, u32)| BigInt::from(6).pow(exponent) * (word >> shift);
    (integer(), integer()).prop_map(move |(numerator, denominator)| {
        let denominator = Some(power(denominator)).filter(|denominator| !denominator.is_zero());
        make_quotient(power(numerator), denominator.unwrap_or_else(BigInt::one))
    })
}

fn to_rational(quotient: &Unreduced) -> Rational {
    quotient.to_reduced().as_rational().unwrap().clone()
}

proptest! {
    #![proptest_config(make_seeded_config(256))]

    #[test]
    fn sums_agree_with_those_in_lowest_terms(terms in vec((-9..9i64, 1..9i64, generate_quotient()), 0..6)) {
        let weighted = || terms.iter().map(|(numerator, denominator, term)| (Number::ratio(*numerator, *denominator), term));
        let expected: Number = weighted().map(|(weight, term)| weight * term.to_reduced()).sum();
        prop_assert_eq!(Unreduced::compute_weighted_sum(weighted()).to_reduced(), expected);
    }

    #[test]
    fn a_common_denominator_keeps_the_values(quotients in vec(generate_quotient(), 0..6)) {
        let (numerators, denominator) = Unreduced::to_common_denominator(quotients.clone());
        for (before, after) in quotients.iter().zip(Unreduced::from_numerators(numerators, denominator)) {
            prop_assert_eq!(before.to_reduced(), after.to_reduced());
        }
    }

    #[test]
    fn accumulator_is_certain_only_when_leading_bits_are_correct(
        pairs in vec((generate_quotient(), generate_quotient()), 1..6),
        cancelled_bits in 0..70i64,
    ) {
        let products: Rational = pairs.iter().map(|(a, b)| to_rational(a) * to_rational(b)).sum();
        let residual = &products * Rational::from(2).pow(-cancelled_bits);
        let mut accumulator = EstimateAccumulator::new((&residual - &products).with_parts(Estimate::from_quotient));
        pairs.iter().for_each(|(a, b)| accumulator.add_product(a.to_estimate().unwrap(), b.to_estimate().unwrap()));
        match accumulator.to_certain_sum() {
            Some((mantissa, exponent)) => {
                let actual = Rational::from(BigInt::from(mantissa)) * Rational::from(2).pow(exponent);
                prop_assert!((&actual - residual).abs() * Rational::from(1 << 16) < actual.abs());
            }
            None => prop_assert!(cancelled_bits > 20 || products.is_zero()),
        }
    }
}

#[test]
fn zero_sum_is_never_certain() {
    let third = make_quotient(1.into(), 3.into()).to_estimate().unwrap();
    let mut accumulator =
        EstimateAccumulator::new(-make_quotient(1.into(), 9.into()).to_estimate().unwrap());
    accumulator.add_product(third, third);
    assert_eq!(accumulator.to_certain_sum(), None);
}

#[test]
fn sums_functions_with_different_denominators() {
    let x = Number::from_variable(&Variable::new(0, "x"));
    let one = Number::one();
    let terms = [&one / (&one - &x), &x / (&one - &x * &x), &one / (&x + Number::from(2))];
    let unreduced = terms.each_ref().map(Unreduced::from);
    let sum = Unreduced::compute_weighted_sum(unreduced.iter().map(|term| (x.reciprocal(), term)));
    assert_eq!(sum.to_reduced(), terms.iter().sum::<Number>() / x);
}

fn parse_quotients(json: &str) -> Result<Vec<Unreduced>, String> {
    serialization::deserialize(&mut serde_json::Deserializer::from_str(json))
        .map_err(|e| e.to_string())
}

#[test]
fn a_shared_denominator_is_stored_once() {
    let integer = |value: i32| Multivariate::from(BigInt::from(value));
    let mut json = Vec::new();
    let thirds = Unreduced::from_numerators(vec![integer(2), integer(-4)], integer(6));
    serialization::serialize(&thirds, &mut serde_json::Serializer::new(&mut json)).unwrap();
    let json = String::from_utf8(json).unwrap();
    assert_eq!(json, r#"{"denominators":["6"],"numerators":[["2",0],["-4",0]]}"#);
    assert_eq!(parse_quotients(&json).unwrap()[1].to_reduced(), Number::ratio(-2, 3));
}

#[test]
fn a_stored_denominator_must_exist_and_not_be_zero() {
    let error = |json| parse_quotients(json).unwrap_err();
    assert!(error(r#"{"denominators":["0"],"numerators":[["1",0]]}"#).contains("zero denominator"));
    assert!(error(r#"{"denominators":["2"],"numerators":[["1",1]]}"#).contains("missing"));
    assert!(error(r#"{"denominators":["1/2"],"numerators":[]}"#).contains("integers"));
}
