use num_bigint::BigInt;
use num_rational::BigRational;
use proptest::prelude::*;

use super::*;
use crate::math::examples::{make_seeded_config, parse_rational};

fn generate_integer() -> impl Strategy<Value = BigInt> {
    let edge_cases = prop::sample::select(vec![i64::MIN, i64::MIN + 1, i64::MAX, 1 << 62, 1 << 32]);
    let factor = prop_oneof![-12..12i64, -12..12i64, edge_cases, any::<i64>()];
    prop::collection::vec(factor, 1..4)
        .prop_map(|factors| factors.into_iter().map(BigInt::from).product())
}

fn generate_reference() -> impl Strategy<Value = BigRational> {
    (generate_integer(), generate_integer()).prop_map(|(numerator, denominator)| {
        BigRational::new(numerator, denominator.max(BigInt::one()))
    })
}

proptest! {
    #![proptest_config(make_seeded_config(2000))]

    #[test]
    fn arithmetic_agrees_with_num_rational(a in generate_reference(), b in generate_reference()) {
        let (x, y) = (Rational::from(a.clone()), Rational::from(b.clone()));
        prop_assert_eq!(&x + &y, (&a + &b).into());
        prop_assert_eq!(&x - &y, (&a - &b).into());
        prop_assert_eq!(&x * &y, (&a * &b).into());
        prop_assert_eq!(&x + &y - &y, x.clone());
        prop_assert_eq!(x.cmp(&y), a.cmp(&b));
        prop_assert_eq!((x.floor(), x.ceil()), (a.floor().into(), a.ceil().into()));
        prop_assert_eq!(x.pow(3), (&a * &a * &a).into());
        prop_assert_eq!(x.to_string().parse(), Ok(x.clone()));
        if !b.is_zero() {
            prop_assert_eq!(x / y, (a / b).into());
        }
    }

    #[test]
    fn no_simpler_fraction_lies_between(a in -40..40i64, b in 1..30i64, c in 1..9i64, d in 1..30i64) {
        let low = Rational::new(a, b);
        let high = &low + Rational::new(c, d);
        let inside = |denominator| {
            let all = (a * denominator / b - 1..=(a + 9 * b) * denominator / b).map(|numerator| Rational::new(numerator, denominator));
            all.filter(|value| low < *value && *value < high).min_by_key(Rational::abs)
        };
        prop_assert_eq!(Some(Rational::find_simplest_between(&low, &high)), (1..).find_map(inside));
    }
}

#[test]
fn parses_every_literal_form() {
    let cases = [
        ("2/5", 2, 5),
        ("0.1", 1, 10),
        (".5", 1, 2),
        ("1.", 1, 1),
        ("1e-3", 1, 1000),
        ("+1", 1, 1),
        ("-2.5E+2", -250, 1),
    ];
    for (text, numerator, denominator) in cases {
        assert_eq!(text.parse(), Ok(Rational::new(numerator, denominator)));
    }
}

#[test]
fn rejects_invalid_literals() {
    for text in ["", ".", "-", "1e", "e3", "1_0", "--1", "1/2/3", "1.2.3", "٣"] {
        assert_eq!(text.parse::<Rational>(), Err(ParseRationalError::Malformed), "{text}");
    }
    assert_eq!("1/0".parse::<Rational>(), Err(ParseRationalError::ZeroDenominator));
    for text in ["1e999999999", "1e-99999999999999999999999"] {
        assert_eq!(text.parse::<Rational>(), Err(ParseRationalError::TooManyDigits));
    }
}

#[test]
fn rounds_to_significant_digits() {
    let cases = [
        ("2/3", "0.6667"),
        ("-1/8", "-0.125"),
        ("9.9996", "10"),
        ("123456", "123500"),
        ("1/3000", "0.0003333"),
        ("1.5e-30", "1.5e-30"),
        ("99999e20", "1e25"),
        ("0", "0"),
    ];
    for (text, expected) in cases {
        assert_eq!(parse_rational(text).to_decimal(4), expected);
    }
}

#[test]
fn gcd_of_word_and_big_integer_matches_reference() {
    for word in [6, 3u64.pow(39), (1 << 62) - 1, 3u64.pow(40), u64::MAX] {
        for exponent in [5u32, 90, 700] {
            let long: BigInt = BigInt::from(-21).pow(exponent) * 5;
            assert_eq!(gcd(&long, &word.into()), num_integer::Integer::gcd(&long, &word.into()));
            assert_eq!(gcd(&(long * word), &word.into()), word.into());
        }
    }
}
