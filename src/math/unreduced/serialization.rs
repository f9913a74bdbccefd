//! Serialisation of a list of quotients in a certificate file, with each denominator stored once.

use std::sync::Arc;

use indexmap::IndexSet;
use num_traits::Zero;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::Unreduced;
use crate::math::Multivariate;

#[derive(Serialize, Deserialize)]
struct StoredQuotients<Polynomial> {
    denominators: Vec<Polynomial>,
    /// Each numerator, with the index of its denominator.
    numerators: Vec<(Polynomial, usize)>,
}

/// Serialises `quotients`.
pub fn serialize<S: Serializer>(quotients: &[Unreduced], serializer: S) -> Result<S::Ok, S::Error> {
    let mut denominators = IndexSet::new();
    let numerators = quotients
        .iter()
        .map(|quotient| (quotient.numerator(), denominators.insert_full(quotient.denominator()).0))
        .collect();
    StoredQuotients { numerators, denominators: denominators.into_iter().collect() }
        .serialize(serializer)
}

/// Deserialises the list. Fails if a denominator is 0 or missing.
pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Unreduced>, D::Error> {
    let StoredQuotients { denominators, numerators } =
        StoredQuotients::<Multivariate>::deserialize(deserializer)?;
    let denominators: Vec<_> = denominators.into_iter().map(Arc::new).collect();
    let quotient = |(numerator, index): (Multivariate, usize)| match denominators.get(index) {
        None => Err(de::Error::custom("a value's denominator is missing")),
        Some(denominator) if denominator.is_zero() => {
            Err(de::Error::custom("a value has a zero denominator"))
        }
        Some(denominator) => Ok(Unreduced { numerator, denominator: denominator.clone() }),
    };
    numerators.into_iter().map(quotient).collect()
}
