//! Sets of signs, and their arithmetic.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::ops::{Add, BitAnd, BitOr, Mul};

use super::Relation;

/// A subset of the signs negative, zero and positive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SignSet(u8);

/// The product of two signs.
pub fn multiply_signs(left: Ordering, right: Ordering) -> Ordering {
    (left as i8 * right as i8).cmp(&0)
}

impl SignSet {
    pub const NONE: Self = Self(0);
    pub const NEGATIVE: Self = Self(1);
    pub const ZERO: Self = Self(2);
    pub const POSITIVE: Self = Self(4);
    pub const NONZERO: Self = Self(5);
    pub const ANY: Self = Self(7);

    pub fn contains(self, sign: Ordering) -> bool {
        self & sign.into() != Self::NONE
    }

    pub fn iter(self) -> impl Iterator<Item = Ordering> {
        [Less, Equal, Greater].into_iter().filter(move |&sign| self.contains(sign))
    }

    /// The only member, if there is exactly one.
    pub fn as_single(self) -> Option<Ordering> {
        self.iter().find(|&sign| self == sign.into())
    }

    pub fn is_subset(self, other: Self) -> bool {
        self & other == self
    }

    pub fn pow(self, exponent: usize) -> Self {
        self.iter()
            .map(|sign| if exponent % 2 == 1 { sign } else { multiply_signs(sign, sign) })
            .collect()
    }

    /// The relation with 0 that holds for exactly these signs.
    pub fn to_relation(self) -> Option<Relation> {
        let half = [Relation::Less, Relation::AtMost, Relation::Equal];
        half.into_iter().flat_map(|r| [r, r.negated()]).find(|&relation| self == relation.into())
    }
}

impl From<Ordering> for SignSet {
    fn from(sign: Ordering) -> Self {
        Self(1 << (sign as i8 + 1))
    }
}

impl From<Relation> for SignSet {
    fn from(relation: Relation) -> Self {
        Self::ANY.iter().filter(|&sign| relation.holds_for(sign)).collect()
    }
}

impl FromIterator<Ordering> for SignSet {
    fn from_iter<I: IntoIterator<Item = Ordering>>(signs: I) -> Self {
        signs.into_iter().fold(Self::NONE, |set, sign| set | sign.into())
    }
}

impl BitAnd for SignSet {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for SignSet {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Add for SignSet {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        let pairs = self.iter().flat_map(|a| other.iter().map(move |b| (a, b)));
        pairs.fold(Self::NONE, |sums, (a, b)| match multiply_signs(a, b) {
            Less => Self::ANY,
            _ => sums.bitor(a.then(b).into()),
        })
    }
}

impl Mul for SignSet {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        self.iter().flat_map(|a| other.iter().map(move |b| multiply_signs(a, b))).collect()
    }
}
