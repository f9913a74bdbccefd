//! The comparison operators of the language.

use super::Relation;

/// An operator that compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparator {
    /// `==`, `<` and the other order relations.
    Relation(Relation),
    /// `~=`
    Rounds,
    /// `in`
    In,
    /// `not in`
    NotIn,
}

impl Comparator {
    /// `==`
    pub const EQUAL: Comparator = Comparator::Relation(Relation::Equal);

    /// Returns the operator's source text.
    pub fn symbol(self) -> &'static str {
        match self {
            Comparator::Relation(Relation::Less) => "<",
            Comparator::Relation(Relation::AtMost) => "<=",
            Comparator::Relation(Relation::Equal) => "==",
            Comparator::Relation(Relation::Unequal) => "!=",
            Comparator::Relation(Relation::AtLeast) => ">=",
            Comparator::Relation(Relation::Greater) => ">",
            Comparator::Rounds => "~=",
            Comparator::In => "in",
            Comparator::NotIn => "not in",
        }
    }
}
