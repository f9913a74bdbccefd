use proptest::prelude::*;

use super::*;
use crate::math::examples::make_seeded_config;

proptest! {
    #![proptest_config(make_seeded_config(1024))]

    #[test]
    fn machine_words_agree_with_big_integers(
        parts in prop::array::uniform4((0..=i128::MAX, prop_oneof![Just(0), 0..127u32])),
        is_narrow: bool,
    ) {
        let [a, b, c, d] = parts.map(|(value, shift)| BigInt::from((value >> shift).max(1)));
        let first = Rational::from_parts(a.clone(), b.clone());
        let second = match is_narrow {
            true => Rational::from_parts(a - 1, b),
            false => Rational::from_parts(c, d),
        };
        let (low, high) = ((&first).min(&second), (&first).max(&second));
        prop_assume!(low < high);
        let expected = find_simplest_parts::<BigInt>(
            (low.numerator(), low.denominator()),
            (high.numerator(), high.denominator()),
        );
        let actual = Rational::find_simplest_between(low, high);
        prop_assert!(*low < actual && actual < *high);
        prop_assert_eq!((actual.numerator(), actual.denominator()), expected);
    }
}
