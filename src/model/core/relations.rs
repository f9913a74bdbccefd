//! Identity, equality and order of values.
//!
//! Only identical values may be merged. Equality serves the language's `==`, `in` and lookups.

use std::cmp::Ordering;

use super::{Stop, Table, Value};
use crate::math::{Cell, Relation};

/// [`Value::is_identical`] or [`Value::equals`].
pub(super) type ValueRelation = fn(&Value, &Value, &Cell) -> Result<bool, Stop>;

impl Value {
    /// Whether no program can distinguish the two values anywhere in `cell`. Tables must agree in
    /// their order, their duplicate keys and the result for a missing key.
    pub fn is_identical(&self, other: &Value, cell: &Cell) -> Result<bool, Stop> {
        match (self, other) {
            (Value::Table(x), Value::Table(y)) => Ok(x.missing_is_zero() == y.missing_is_zero()
                && (x.len(), x.duplicate_entries().len())
                    == (y.len(), y.duplicate_entries().len())
                && match_all(flatten_table(x), flatten_table(y), Value::is_identical, cell)?),
            (Value::Object(x), Value::Object(y)) => x.is_identical(y, cell),
            _ => self.match_parts(other, Value::is_identical, cell),
        }
    }

    /// Whether the two values are equal throughout `cell`, ignoring the order of tables. Values of
    /// different kinds are unequal. A program may distinguish equal values, so never merge by this.
    ///
    /// A policy that a query returned is compared by its state table, and the result is undecided if
    /// the tables do not determine it.
    pub fn equals(&self, other: &Value, cell: &Cell) -> Result<bool, Stop> {
        match (self, other) {
            (Value::Table(x), Value::Table(y)) => x.equals(y, cell),
            (Value::Object(x), Value::Object(y)) => x.equals(y, cell),
            _ => self.match_parts(other, Value::equals, cell),
        }
    }

    /// Compares values that are not both tables or both objects, applying `equivalence` to their parts.
    fn match_parts(
        &self,
        other: &Value,
        equivalence: ValueRelation,
        cell: &Cell,
    ) -> Result<bool, Stop> {
        Ok(match (self, other) {
            (Value::Number(x), Value::Number(y)) => cell.compare(x, Relation::Equal, y)?,
            (Value::Number(_) | Value::Real(_), Value::Number(_) | Value::Real(_)) => {
                self.as_real()?.compare(Relation::Equal, &other.as_real()?, cell)?
            }
            (Value::Tuple(xs), Value::Tuple(ys)) | (Value::List(xs), Value::List(ys)) => {
                match_slices(xs, ys, equivalence, cell)?
            }
            _ => self == other,
        })
    }

    /// Orders numbers ascending, symbols as declared, collections lexicographically, objects by name
    /// and arguments, and values of different kinds by kind.
    pub fn compare_order(&self, other: &Value, cell: &Cell) -> Result<Ordering, Stop> {
        Ok(match (self, other) {
            (Value::Number(x), Value::Number(y)) => cell.sign(&(x - y))?,
            (Value::Number(_) | Value::Real(_), Value::Number(_) | Value::Real(_)) => {
                let (x, y) = (self.as_real()?, other.as_real()?);
                x.compare(Relation::Greater, &y, cell)?.cmp(&x.compare(Relation::Less, &y, cell)?)
            }
            (Value::Bool(x), Value::Bool(y)) => x.cmp(y),
            (Value::Symbol(x), Value::Symbol(y)) => x.sort_key().cmp(&y.sort_key()),
            (Value::Tuple(xs), Value::Tuple(ys)) | (Value::List(xs), Value::List(ys)) => {
                compare_lexicographically(xs.iter(), ys.iter(), cell)?
            }
            (Value::Table(x), Value::Table(y)) => {
                compare_lexicographically(flatten_table(x), flatten_table(y), cell)?
                    .then(x.missing_is_zero().cmp(&y.missing_is_zero()))
            }
            (Value::Object(x), Value::Object(y)) => {
                let (x, y) = (x.recipe(), y.recipe());
                match x.name.cmp(&y.name) {
                    Ordering::Equal => {
                        compare_lexicographically(x.arguments.iter(), y.arguments.iter(), cell)?
                    }
                    unequal => unequal,
                }
            }
            _ => self.get_kind_rank().cmp(&other.get_kind_rank()),
        })
    }

    fn get_kind_rank(&self) -> u8 {
        match self {
            Value::Number(_) | Value::Real(_) => 0,
            Value::Bool(_) => 1,
            Value::Symbol(_) => 2,
            Value::Tuple(_) => 3,
            Value::List(_) => 4,
            Value::Table(_) => 5,
            Value::Object(_) => 6,
        }
    }
}

/// The keys and values of `table`, alternating, including those of duplicate keys.
fn flatten_table(table: &Table) -> impl Iterator<Item = &Value> {
    table.all_entries().flat_map(|(key, value)| [key, value])
}

/// Whether `xs` and `ys` have the same length, and satisfy `equivalence` at each index.
pub(super) fn match_slices(
    xs: &[Value],
    ys: &[Value],
    equivalence: ValueRelation,
    cell: &Cell,
) -> Result<bool, Stop> {
    Ok(xs.len() == ys.len() && match_all(xs.iter(), ys.iter(), equivalence, cell)?)
}

fn match_all<'a>(
    xs: impl Iterator<Item = &'a Value>,
    ys: impl Iterator<Item = &'a Value>,
    equivalence: ValueRelation,
    cell: &Cell,
) -> Result<bool, Stop> {
    for (x, y) in xs.zip(ys) {
        if !equivalence(x, y, cell)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn compare_lexicographically<'a>(
    mut xs: impl Iterator<Item = &'a Value>,
    mut ys: impl Iterator<Item = &'a Value>,
    cell: &Cell,
) -> Result<Ordering, Stop> {
    loop {
        match (xs.next(), ys.next()) {
            (Some(x), Some(y)) => match x.compare_order(y, cell)? {
                Ordering::Equal => {}
                unequal => return Ok(unequal),
            },
            (x, y) => return Ok(x.is_some().cmp(&y.is_some())),
        }
    }
}

/// The values in [`Value::compare_order`], with identical ones merged.
pub fn sort_and_deduplicate(mut values: Vec<Value>, cell: &Cell) -> Result<Vec<Value>, Stop> {
    // A merge sort, because a comparison can split the cell and `sort_by` cannot stop.
    if values.len() < 2 {
        return Ok(values);
    }
    let upper = sort_and_deduplicate(values.split_off(values.len() / 2), cell)?;
    let lower = sort_and_deduplicate(values, cell)?;
    let (mut merged, mut lower_index) = (Vec::new(), 0);
    'upper: for value in upper {
        // Distinct objects can tie in the order, so every tied value is a possible duplicate.
        let mut tie_count = 0;
        while let Some(candidate) = lower.get(lower_index + tie_count) {
            match candidate.compare_order(&value, cell)? {
                Ordering::Less => {
                    merged.push(candidate.clone());
                    lower_index += 1;
                }
                Ordering::Equal if candidate.is_identical(&value, cell)? => continue 'upper,
                Ordering::Equal => tie_count += 1,
                Ordering::Greater => break,
            }
        }
        merged.push(value);
    }
    merged.extend_from_slice(&lower[lower_index..]);
    Ok(merged)
}
