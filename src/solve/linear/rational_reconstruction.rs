//! Rational reconstruction from residues modulo a large integer.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, ToPrimitive, Zero};

/// A reconstructed rational is accepted if it is this many bits shorter than the modulus.
pub const MARGIN_BITS: u64 = 64;

/// The numerator and the denominator of a rational congruent to `residue`, if there is one that is
/// much shorter than `modulus` and whose denominator has at most about `max_bits` bits.
pub fn reconstruct_rational(
    residue: &BigInt,
    modulus: &BigInt,
    max_bits: u64,
) -> Option<(BigInt, BigInt)> {
    // Euclid's algorithm. Each remainder is the residue times its cofactor.
    let mut remainders = (modulus.clone(), residue.mod_floor(modulus));
    let mut cofactors = (BigInt::zero(), BigInt::one());
    while remainders.1.bits() + cofactors.1.bits() + MARGIN_BITS > modulus.bits() {
        if cofactors.1.bits() > max_bits || remainders.1.is_zero() {
            return None;
        }
        if let Some([a, b, c, d]) = compute_lehmer_matrix(&remainders.0, &remainders.1) {
            for (first, second) in [&mut remainders, &mut cofactors] {
                (*first, *second) = (&*first * a + &*second * b, &*first * c + &*second * d);
            }
        } else {
            let (quotient, remainder) = remainders.0.div_rem(&remainders.1);
            let next = cofactors.0 - quotient * &cofactors.1;
            (remainders, cofactors) = ((remainders.1, remainder), (cofactors.1, next));
        }
    }
    Some((remainders.1 * cofactors.1.signum(), cofactors.1.abs()))
}

/// Lehmer's matrix of the steps of Euclid's algorithm that the leading bits determine, if any. Its
/// entries are small, so it never skips the large quotient that follows a small rational.
fn compute_lehmer_matrix(larger: &BigInt, smaller: &BigInt) -> Option<[i64; 4]> {
    let shift = larger.bits().saturating_sub(124);
    let (mut high, mut low) = ((larger >> shift).to_i128()?, (smaller >> shift).to_i128()?);
    let [mut a, mut b, mut c, mut d] = [1, 0, 0, 1];
    while low >> 64 > 0 {
        let quotient = (high + a) / (low + c);
        if quotient != (high + b) / (low + d) {
            break;
        }
        (a, b, c, d) = (c, d, a - quotient * c, b - quotient * d);
        (high, low) = (low, high - quotient * low);
    }
    (b != 0).then(|| [a, b, c, d].map(|entry| entry as i64))
}

/// The numerators and the common denominator of the rationals with these `residues`. `denominator`
/// must equal the common denominator up to a few small missing factors.
pub fn reconstruct_with_common_denominator(
    residues: impl Iterator<Item = BigInt>,
    modulus: &BigInt,
    mut denominator: BigInt,
) -> Option<(Vec<BigInt>, BigInt)> {
    let mut numerators: Vec<BigInt> = Vec::new();
    for residue in residues {
        let (numerator, missing_factor) =
            reconstruct_rational(&(residue * &denominator), modulus, MARGIN_BITS)?;
        if !missing_factor.is_one() {
            numerators
                .iter_mut()
                .chain([&mut denominator])
                .for_each(|known| *known *= &missing_factor);
        }
        numerators.push(numerator);
    }
    Some((numerators, denominator))
}
