//! Tuples, lists, tables and equality in the register VM.

use super::Register;
use super::register_value::RegisterValue;
use super::vm::Vm;
use crate::model::{Table, Value, check_kind_among};

impl<'a> Vm<'a, '_> {
    /// The length of a tuple.
    pub fn get_tuple_length(&self, tuple: RegisterValue<'a>) -> Option<usize> {
        match tuple {
            RegisterValue::Tuple(_, length) => Some(length.into()),
            RegisterValue::Borrowed(Value::Tuple(elements)) => Some(elements.len()),
            _ => None,
        }
    }

    /// The element at `index` of a tuple or a list.
    pub fn get_item(
        &self,
        container: RegisterValue<'a>,
        index: usize,
    ) -> Option<RegisterValue<'a>> {
        match container {
            RegisterValue::Tuple(first, length) => {
                self.registers[first.into()..][..length.into()].get(index).copied()
            }
            RegisterValue::Borrowed(Value::Tuple(elements) | Value::List(elements)) => {
                elements.get(index).map(RegisterValue::from_value)
            }
            _ => None,
        }
    }

    pub fn evaluate_index(
        &self,
        container: RegisterValue<'a>,
        key: RegisterValue<'a>,
    ) -> Option<RegisterValue<'a>> {
        match (as_unique_table(container), key) {
            (Some(table), _) => {
                table.get(&self.to_value(key), self.cell).ok()?.map(RegisterValue::from_value)
            }
            (None, RegisterValue::Integer(index)) => {
                self.get_item(container, index.try_into().ok()?)
            }
            _ => None,
        }
    }

    #[inline(never)]
    pub fn are_registers_equal(&self, x: Register, y: Register) -> Option<bool> {
        self.are_equal(self.get_register(x), self.get_register(y))
    }

    fn are_equal(&self, x: RegisterValue<'a>, y: RegisterValue<'a>) -> Option<bool> {
        match (x, y) {
            (RegisterValue::Symbol(x), RegisterValue::Symbol(y)) => Some(x == y),
            (RegisterValue::Bool(x), RegisterValue::Bool(y)) => Some(x == y),
            (RegisterValue::Symbol(_), other) | (other, RegisterValue::Symbol(_)) => {
                (other.to_rational().is_some() || self.get_tuple_length(other).is_some())
                    .then_some(false)
            }
            (RegisterValue::Integer(_) | RegisterValue::Rational(..), _) => {
                Some(x.to_rational()? == y.to_rational()?)
            }
            _ => {
                let length = self
                    .get_tuple_length(x)
                    .filter(|length| self.get_tuple_length(y) == Some(*length))?;
                let is_equal_at = |index| {
                    self.are_equal(
                        self.get_item(x, index).filter(|x| x.is_scalar())?,
                        self.get_item(y, index)?,
                    )
                };
                (0..length).try_fold(true, |equal, index| Some(is_equal_at(index)? && equal))
            }
        }
    }

    pub fn contains(&self, container: RegisterValue<'a>, item: RegisterValue<'a>) -> Option<bool> {
        if let RegisterValue::Borrowed(Value::List(members)) = container {
            let short_list = Some(members).filter(|members| members.len() <= 8)?;
            return short_list.iter().try_fold(false, |found, member| {
                Some(found || self.are_equal(item, RegisterValue::from_value(member))?)
            });
        }
        let (table, item) =
            (as_unique_table(container)?, Some(self.to_value(item)).filter(Value::is_constant)?);
        if table.contains_key(&item, self.cell).ok()? {
            return Some(true);
        }
        check_kind_among(&item, table.iter().map(|(key, _)| key)).ok().map(|()| false)
    }
}

/// The table in `register_value`, if it has no duplicate key.
pub fn as_unique_table(register_value: RegisterValue<'_>) -> Option<&Table> {
    match register_value {
        RegisterValue::Borrowed(Value::Table(table)) if table.duplicate_entries().is_empty() => {
            Some(table)
        }
        _ => None,
    }
}
