//! Serialisation of numbers in certificate files. Deserialised values are validated and reduced to
//! lowest terms.

use num_traits::Zero;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::Number;
use crate::math::polynomial::Multivariate;
use crate::math::{Rational, Variable};

/// The maximum bit length of the integers needed to reduce a deserialised function.
const MAX_PACKED_BITS: u64 = 1 << 24;

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a fraction in a string, or a rational function")]
enum StoredNumber {
    Constant(Rational),
    Function { numerator: StoredPolynomial, denominator: StoredPolynomial },
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum StoredPolynomial {
    Constant(Rational),
    Powers { variable: Variable, coefficients: Vec<StoredPolynomial> },
}

impl StoredPolynomial {
    fn new(polynomial: &Multivariate) -> Self {
        match polynomial {
            Multivariate::Constant(value) => Self::Constant(value.clone().into()),
            Multivariate::Powers(variable, coefficients) => Self::Powers {
                variable: variable.clone(),
                coefficients: coefficients.iter().map(Self::new).collect(),
            },
        }
    }

    fn to_polynomial(&self) -> Result<Multivariate, &'static str> {
        match self {
            Self::Constant(value) if value.is_integer() => {
                Ok(Multivariate::Constant(value.numerator()))
            }
            Self::Constant(_) => Err("a polynomial's coefficients must be integers"),
            Self::Powers { variable, coefficients } => {
                let coefficients =
                    coefficients.iter().map(Self::to_polynomial).collect::<Result<Vec<_>, _>>()?;
                if coefficients.iter().any(|c| c.main_variable() >= Some(variable)) {
                    return Err("a polynomial's coefficients may contain only earlier variables");
                }
                Ok(Multivariate::new(variable, coefficients))
            }
        }
    }
}

fn deserialize_function(
    numerator: &StoredPolynomial,
    denominator: &StoredPolynomial,
) -> Result<Number, &'static str> {
    let (numerator, denominator) = (numerator.to_polynomial()?, denominator.to_polynomial()?);
    if denominator.is_zero() {
        return Err("a rational function has a zero denominator");
    }
    let (numerator_variables, denominator_variables) =
        (numerator.variables(), denominator.variables());
    let packed_bits = numerator_variables.intersection(&denominator_variables).fold(
        numerator.bits().max(denominator.bits()).max(512),
        |bits, v| {
            bits.saturating_mul(1 + numerator.degree_in(v).max(denominator.degree_in(v)) as u64)
        },
    );
    if packed_bits > MAX_PACKED_BITS {
        return Err("a rational function is too large");
    }
    Ok(Number::from_quotient(&numerator, &denominator))
}

impl Serialize for Multivariate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        StoredPolynomial::new(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Multivariate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        StoredPolynomial::deserialize(deserializer)?.to_polynomial().map_err(de::Error::custom)
    }
}

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stored = match self {
            Self::Rational(value) => StoredNumber::Constant(value.clone()),
            Self::Function(function) => StoredNumber::Function {
                numerator: StoredPolynomial::new(&function.numerator),
                denominator: StoredPolynomial::new(&function.denominator),
            },
        };
        stored.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match StoredNumber::deserialize(deserializer)? {
            StoredNumber::Constant(value) => Ok(value.into()),
            StoredNumber::Function { numerator, denominator } => {
                deserialize_function(&numerator, &denominator).map_err(de::Error::custom)
            }
        }
    }
}
