//! Construction, indexing and iteration of tuples, lists and tables.

use std::sync::Arc;

use num_traits::{One, Zero};

use super::Interpreter;
use crate::compile::ir::{AssignTarget, ComprehensionKind, IrNode, Op};
use crate::compile::limits::{ItemCounter, MAX_ITEMS, make_item_limit_error};
use crate::diagnostic::Diagnostic;
use crate::math::{Number, Rational};
use crate::model::{Context, Stop, Table, Value, check_kind_among, read_distribution};
use crate::syntax::tree::Operator;

/// The work charged for each item of a list, so that the work budget also bounds memory.
pub(super) const ITEM_COST: u64 = 24;

/// A callback that receives the nodes that a comprehension yields, and the joint probability of the
/// enclosing outcomes.
pub(super) type YieldCallback<'y, 'a> =
    &'y mut dyn FnMut(&mut Interpreter<'a>, &[IrNode], &Number) -> Result<(), Stop>;

impl<'a> Interpreter<'a> {
    /// Evaluates `node` as an element of a collection, and adds it to `item_count`.
    #[inline]
    fn evaluate_item(
        &mut self,
        node: &IrNode,
        item_count: &mut ItemCounter,
    ) -> Result<Value, Stop> {
        let value = self.evaluate(node)?;
        item_count.add(&value, self.context.budget)?;
        Ok(value)
    }

    pub(super) fn evaluate_items(&mut self, nodes: &[IrNode]) -> Result<Arc<[Value]>, Stop> {
        let (base, mut item_count) = (self.memory.slots.len(), ItemCounter::default());
        for node in nodes {
            let item = self.evaluate_item(node, &mut item_count)?;
            self.memory.slots.push(item);
        }
        Ok(self.memory.slots.drain(base..).collect())
    }

    pub(super) fn evaluate_table(&mut self, operands: &[IrNode]) -> Result<Value, Stop> {
        let (mut table, mut item_count) = (Table::default(), ItemCounter::default());
        for entry in operands.chunks_exact(2) {
            self.add_entry(&mut table, entry, &mut item_count)?;
        }
        Ok(table.into())
    }

    fn add_entry(
        &mut self,
        table: &mut Table,
        entry: &[IrNode],
        item_count: &mut ItemCounter,
    ) -> Result<(), Stop> {
        let (key, value) = (
            self.evaluate_item(&entry[0], item_count)?,
            self.evaluate_item(&entry[1], item_count)?,
        );
        self.charge_search(&key, table.len())?;
        self.context.budget.charge_work(3 * ITEM_COST)?;
        table.push(key, value, self.context.cell)
    }

    /// Charges for looking up `key` among `key_count` keys. A key that depends on a parameter is
    /// compared with all of them.
    pub(super) fn charge_search(&self, key: &Value, key_count: usize) -> Result<(), Stop> {
        self.context.budget.charge_work(if key.is_constant() { 10 } else { 200 * key_count as u64 })
    }

    pub(super) fn concatenate_lists(
        &self,
        first: &[Value],
        second: &[Value],
    ) -> Result<Value, Stop> {
        let (items, mut item_count) = (first.iter().chain(second), ItemCounter::default());
        items.clone().try_for_each(|item| item_count.add(item, self.context.budget))?;
        self.context.budget.charge_work(ITEM_COST * (first.len() + second.len()) as u64)?;
        Ok(Value::list(items.cloned()))
    }

    /// Evaluates the integer endpoints of a range.
    pub fn evaluate_endpoints(
        &mut self,
        first: &IrNode,
        last: &IrNode,
    ) -> Result<(Rational, Rational), Stop> {
        Ok((self.evaluate_with(first, read_integer)?, self.evaluate_with(last, read_integer)?))
    }

    pub(super) fn evaluate_range(&mut self, first: &IrNode, last: &IrNode) -> Result<Value, Stop> {
        let (first, last) = self.evaluate_endpoints(first, last)?;
        let length =
            (last - &first + Rational::one()).max(Rational::zero()).to_i64().map(i64::unsigned_abs);
        let limb_count = length.map(|length| length.saturating_mul(1 + first.bits() / 64));
        let (Some(length), Some(limb_count @ ..=MAX_ITEMS)) = (length, limb_count) else {
            return Err(make_item_limit_error());
        };
        self.context.budget.charge_work(ITEM_COST * limb_count)?;
        Ok(Value::list((0..length).map(|offset| Value::from(&first + Rational::from(offset)))))
    }

    pub(super) fn evaluate_index(
        &mut self,
        container: &IrNode,
        key: &IrNode,
    ) -> Result<Value, Stop> {
        let (container, key) = (self.evaluate(container)?, self.evaluate(key)?);
        match (&container, &key) {
            (Value::List(items), Value::List(indices)) => {
                let (mut slice, mut item_count) = (Vec::new(), ItemCounter::default());
                for index in indices.iter() {
                    let item = &items[read_index(items.len(), index)?];
                    item_count.add(item, self.context.budget)?;
                    slice.push(item.clone());
                }
                Ok(Value::list(slice))
            }
            (Value::List(items) | Value::Tuple(items), _) => {
                Ok(items[read_index(items.len(), &key)?].clone())
            }
            (Value::Table(_), _) => self.look_up_key(read_unique_table(&container)?, &key),
            _ => Err(container.make_type_error("a list, a tuple or a table")),
        }
    }

    /// `table[key]`. In a distribution with no identical key, the probabilities of equal keys are
    /// summed.
    pub(super) fn look_up_key(&self, table: &Table, key: &Value) -> Result<Value, Stop> {
        self.charge_search(key, table.len())?;
        if table.missing_is_zero()
            && key.may_equal_distinct_value()
            && let [first, rest @ ..] = &table.get_matching(key, self.context.cell)?[..]
        {
            let add = |sum: Value, probability: &&Value| {
                self.apply_operator(&sum, Operator::Add, probability)
            };
            return rest.iter().try_fold(Value::clone(first), add);
        }
        match table.get(key, self.context.cell)? {
            Some(value) => Ok(value.clone()),
            None if table.missing_is_zero() => {
                check_kind_among(key, table.iter().map(|(key, _)| key)).map(|()| 0.into())
            }
            None => Err(make_missing_key_error(table, key)),
        }
    }

    pub(super) fn evaluate_comprehension(
        &mut self,
        collection: ComprehensionKind,
        inner: &IrNode,
    ) -> Result<Value, Stop> {
        let (mut item_count, one) = (ItemCounter::default(), Number::one());
        match collection {
            ComprehensionKind::List => {
                let mut items = Vec::new();
                self.run_clauses(inner, &one, &mut |interpreter, elements, _| {
                    interpreter.context.budget.charge_work(ITEM_COST)?;
                    interpreter
                        .evaluate_item(&elements[0], &mut item_count)
                        .map(|item| items.push(item))
                })?;
                Ok(Value::List(items.into()))
            }
            ComprehensionKind::Table => {
                let mut table = Table::default();
                self.run_clauses(inner, &one, &mut |interpreter, elements, _| {
                    interpreter.add_entry(&mut table, elements, &mut item_count)
                })?;
                Ok(table.into())
            }
            ComprehensionKind::Expectation | ComprehensionKind::Probability => {
                let mut mean = Value::from(0);
                self.run_clauses(inner, &one, &mut |interpreter, elements, probability| {
                    let value = match collection {
                        ComprehensionKind::Probability => {
                            i32::from(interpreter.evaluate_bool(&elements[0])?).into()
                        }
                        _ => interpreter.evaluate(&elements[0])?,
                    };
                    let weighted_value = interpreter.apply_operator(
                        &value,
                        Operator::Multiply,
                        &probability.clone().into(),
                    )?;
                    interpreter
                        .apply_operator(&mean, Operator::Add, &weighted_value)
                        .map(|sum| mean = sum)
                })?;
                Ok(mean)
            }
        }
    }

    /// Runs a comprehension from `clause` inwards, and calls `on_yield` for each item.
    pub(super) fn run_clauses(
        &mut self,
        clause: &IrNode,
        probability: &Number,
        on_yield: YieldCallback<'_, 'a>,
    ) -> Result<(), Stop> {
        self.context.budget.charge_work(4)?;
        match (&clause.op, &clause.operands[..]) {
            (Op::ForEach(binding), [source, rest]) => {
                self.evaluate_with(source, list_members)?.iter().try_for_each(|item| {
                    self.bind_pattern(&binding.target, item)
                        .map_err(|error| error.with_span(source.span))?;
                    self.run_clauses(rest, probability, on_yield)
                })
            }
            (Op::ForEachOutcome(binding), [source, rest]) => {
                let cell = self.context.cell;
                self.evaluate_with(source, |probabilities| read_distribution(probabilities, cell))?
                    .iter()
                    .try_for_each(|(item, outcome_probability)| {
                        self.bind_pattern(&binding.target, item)
                            .map_err(|error| error.with_span(source.span))?;
                        self.run_clauses(
                            rest,
                            &self.apply_exact_operator(
                                probability,
                                Operator::Multiply,
                                outcome_probability,
                            )?,
                            on_yield,
                        )
                    })
            }
            (Op::Filter, [condition, rest]) => match self.evaluate_bool(condition)? {
                true => self.run_clauses(rest, probability, on_yield),
                false => Ok(()),
            },
            (_, elements) => on_yield(self, elements, probability),
        }
    }

    /// Destructures `value` into the comprehension variables of `pattern`.
    fn bind_pattern(&mut self, pattern: &AssignTarget, value: &Value) -> Result<(), Stop> {
        match pattern {
            AssignTarget::Slot(slot) => self.set_local(*slot, value.clone()),
            AssignTarget::Tuple(patterns) => {
                for (pattern, element) in patterns.iter().zip(read_tuple(value, patterns.len())?) {
                    self.bind_pattern(pattern, element)?;
                }
            }
            AssignTarget::Entry(..) | AssignTarget::Output => {
                unreachable!("a pattern holds only names")
            }
        }
        Ok(())
    }
}

/// The elements of `value`, which must be a tuple of `expected_length`.
#[inline]
pub(super) fn read_tuple(value: &Value, expected_length: usize) -> Result<&[Value], Stop> {
    match value {
        Value::Tuple(elements) if elements.len() == expected_length => Ok(elements),
        Value::Tuple(elements) => Err(Stop::invalid(format!(
            "expected a tuple of length {expected_length}, found {} of length {}",
            value.to_short_string(),
            elements.len()
        ))),
        _ => Err(value.make_type_error(&format!("a tuple of length {expected_length}"))),
    }
}

/// The items that a loop over `value` visits: the elements of a list or tuple, or the keys of a
/// table.
pub(super) fn list_members(value: &Value) -> Result<Arc<[Value]>, Stop> {
    match value {
        Value::List(items) | Value::Tuple(items) => Ok(items.clone()),
        Value::Table(_) => {
            Ok(read_unique_table(value)?.iter().map(|(key, _)| key.clone()).collect())
        }
        _ => Err(value.make_type_error("a list or a table")),
    }
}

/// Converts `list` to a hash table keyed by its items, if `in` gives the same result on the table
/// and is faster.
pub fn build_membership_table(list: &Value, context: &Context<'_>) -> Option<Value> {
    const LINEAR_SEARCH_THRESHOLD: usize = 3;
    fn is_constant_key(value: &Value) -> bool {
        match value {
            Value::Tuple(parts) => parts.iter().all(is_constant_key),
            Value::Number(number) => number.is_constant(),
            _ => matches!(value, Value::Symbol(_) | Value::Bool(_)),
        }
    }
    let Value::List(items) = list else { return None };
    (items.len() > LINEAR_SEARCH_THRESHOLD && items.iter().all(is_constant_key)).then_some(())?;
    context.budget.charge_work(3 * ITEM_COST * items.len() as u64).ok()?;
    let mut table = Table::with_capacity(items.len());
    items.iter().try_for_each(|item| table.set(item.clone(), true.into(), context.cell)).ok()?;
    Some(table.into())
}

/// Converts `value` to an integer that depends on no parameter.
pub(super) fn read_integer(value: &Value) -> Result<Rational, Stop> {
    let integer = value.as_number()?.as_rational().filter(|number| number.is_integer());
    integer.cloned().ok_or_else(|| {
        Stop::invalid(format!("expected an integer, found {}", value.to_short_string()))
    })
}

/// Converts `index` to an integer in `0..length`.
pub(super) fn read_index(length: usize, index: &Value) -> Result<usize, Stop> {
    let integer = read_integer(index)?;
    integer
        .to_i64()
        .and_then(|index| usize::try_from(index).ok())
        .filter(|index| *index < length)
        .ok_or_else(|| {
            let diagnostic = match integer.sign().is_lt() {
                true => {
                    Diagnostic::new(format!("the index {} is negative", index.to_short_string()))
                }
                false => Diagnostic::new(format!(
                    "the index {} is out of range: the length is {length}",
                    index.to_short_string()
                )),
            };
            diagnostic.with_help("the first item is `xs[0]`, and the last `xs[len(xs) - 1]`").into()
        })
}

#[cold]
pub(super) fn make_missing_key_error(table: &Table, key: &Value) -> Stop {
    let keys = Value::list(table.iter().take(50).map(|(key, _)| key.clone()));
    Diagnostic::new(format!("the table has no key {}", key.to_short_string()))
        .with_note(format!("its keys are {}", keys.to_short_string()))
        .into()
}

/// The table in `value`. It is not used as a distribution, so a duplicate key is an error.
#[inline]
pub fn read_unique_table(value: &Value) -> Result<&Table, Stop> {
    let Value::Table(table) = value else { return Err(value.make_type_error("a table")) };
    match table.duplicate_entries().first() {
        None => Ok(table),
        Some((key, _)) => Err(Diagnostic::new(format!(
            "the key {} is repeated in {}",
            key.to_short_string(),
            value.to_short_string()
        ))
        .with_help("repeated keys add up only where a table is used as a distribution")
        .into()),
    }
}

/// Checks that no table nested in `value` has a duplicate key.
pub fn check_unique_keys(value: &Value) -> Result<(), Stop> {
    match value {
        Value::Tuple(items) | Value::List(items) => items.iter().try_for_each(check_unique_keys),
        Value::Table(_) => {
            read_unique_table(value)?.iter().try_for_each(|(_, value)| check_unique_keys(value))
        }
        _ => Ok(()),
    }
}
