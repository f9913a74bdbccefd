//! Comparisons. Comparing values of different kinds is an error, so that a type error cannot
//! satisfy a `refute`.

use std::sync::Arc;

use super::Interpreter;
use super::collection::{build_membership_table, list_members, read_unique_table};
use crate::compile::ir::{DecimalLiteral, IrNode};
use crate::diagnostic::Span;
use crate::math::{Comparator, Real, Relation};
use crate::model::{
    ComparedEntry, Comparison, Object, ObjectKind, QueryId, Stop, Table, Value, check_kind_among,
    check_kinds, find_kind_mismatch,
};

/// The maximum number of equal entries, and of unequal entries, in the report of one comparison.
const MAX_REPORTED_ENTRIES: usize = 2000;

/// A callback that receives the index path (empty unless requested) and two corresponding leaf
/// entries.
type EntryVisitor<'v> = &'v mut dyn FnMut(&[Value], &Value, Counterpart<'_>) -> Result<(), Stop>;

/// The right-hand counterpart of an entry.
#[derive(Clone, Copy)]
enum Counterpart<'v> {
    Entry(&'v Value),
    /// A list, tuple or table with different indices or keys.
    ShapeMismatch(&'v Value),
}

impl Interpreter<'_> {
    /// Evaluates a chain such as `a < b <= c`. `trace` receives every comparison of a true chain,
    /// or the failing comparison of a false one.
    pub(super) fn evaluate_comparison_chain(
        &mut self,
        comparators: &[Comparator],
        operands: &[IrNode],
        mut trace: Option<&mut Vec<Comparison>>,
    ) -> Result<bool, Stop> {
        let mut left = self.evaluate(&operands[0])?;
        for (comparator, pair) in comparators.iter().zip(operands.windows(2)) {
            let (right, span) = (self.evaluate(&pair[1])?, pair[0].span.extend_to(pair[1].span));
            let holds = self
                .apply_comparator(&left, *comparator, &right, span)
                .map_err(|error| error.with_span(span))?;
            if let Some(trace) = trace.as_deref_mut() {
                if !holds {
                    trace.clear();
                }
                let (left_span, right_span, operator) = (pair[0].span, pair[1].span, *comparator);
                let (right, entries, bindings) = (right.clone(), Vec::new(), Vec::new());
                trace.push(Comparison {
                    left_kind: self.classify_operand(&pair[0], &left),
                    right_kind: self.classify_operand(&pair[1], &right),
                    left_span,
                    right_span,
                    left,
                    operator,
                    right,
                    holds,
                    entries,
                    bindings,
                });
            }
            if !holds {
                return Ok(false);
            }
            left = right;
        }
        Ok(true)
    }

    fn apply_comparator(
        &mut self,
        left: &Value,
        comparator: Comparator,
        right: &Value,
        span: Span,
    ) -> Result<bool, Stop> {
        match comparator {
            Comparator::Relation(Relation::Equal) | Comparator::Rounds => {
                self.are_equal(left, right, span)
            }
            Comparator::Relation(Relation::Unequal) => {
                self.are_equal(left, right, span).map(|equal| !equal)
            }
            Comparator::Relation(relation) => self.compare_numbers(left, relation, right),
            Comparator::In => self.contains(right, left, span),
            Comparator::NotIn => self.contains(right, left, span).map(|found| !found),
        }
    }

    /// Compares two numbers.
    pub(super) fn compare_numbers(
        &self,
        left: &Value,
        relation: Relation,
        right: &Value,
    ) -> Result<bool, Stop> {
        if let (Value::Number(x), Value::Number(y)) = (left, right) {
            self.check_param_comparison(x).and_then(|()| self.check_param_comparison(y))?;
            self.charge_comparison(left, right)?;
            return Ok(self.context.cell.compare(x, relation, y)?);
        }
        Ok(self.read_comparable(left)?.compare(
            relation,
            &self.read_comparable(right)?,
            self.context.cell,
        )?)
    }

    pub(super) fn charge_comparison(&self, left: &Value, right: &Value) -> Result<(), Stop> {
        self.context.budget.charge_work(match (left, right) {
            (Value::Number(x), Value::Number(y)) if x.is_constant() && y.is_constant() => {
                2 + x.word_count() * y.word_count() / 16
            }
            _ => 2000,
        })
    }

    /// Converts `value` to a real on which control flow will depend.
    pub(super) fn read_comparable(&self, value: &Value) -> Result<Real, Stop> {
        if let Value::Number(number) = value {
            self.check_param_comparison(number)?;
        }
        value.as_real()
    }

    /// `==`, or `~=` if `right` contains decimal literals. The kind of every entry is checked.
    fn are_equal(&self, left: &Value, right: &Value, span: Span) -> Result<bool, Stop> {
        let (mut is_unequal, mut is_imprecise) = (false, false);
        self.visit_entry_pairs(left, right, None, &mut |_, left, right| {
            match right {
                Counterpart::ShapeMismatch(_) => is_unequal = true,
                Counterpart::Entry(right) if is_unequal => check_kinds(left, right)?,
                Counterpart::Entry(right) => match self.are_entries_equal(left, right, span) {
                    Err(Stop::Imprecise) => is_imprecise = true,
                    equal => is_unequal = !equal?,
                },
            }
            Ok(())
        })?;
        if is_imprecise && !is_unequal { Err(Stop::Imprecise) } else { Ok(!is_unequal) }
    }

    fn are_entries_equal(&self, left: &Value, right: &Value, span: Span) -> Result<bool, Stop> {
        check_kinds(left, right)?;
        match (left, right) {
            (Value::Symbol(_) | Value::Bool(_), _) | (_, Value::Symbol(_)) => Ok(left == right),
            (Value::Object(object), _) if !is_compared_by_key(object) => self
                .evaluate_operator_query(QueryId::Equal, left, right, span)
                .unwrap_or_else(|| left.equals(right, self.context.cell)),
            (Value::Object(_), _) => left.equals(right, self.context.cell),
            _ => match right.payload::<DecimalLiteral>() {
                None => self.compare_numbers(left, Relation::Equal, right),
                Some(DecimalLiteral { value, half_unit }) => {
                    let meets_lower_bound =
                        self.compare_numbers(left, Relation::AtLeast, &(value - half_unit).into());
                    let meets_upper_bound =
                        self.compare_numbers(left, Relation::AtMost, &(value + half_unit).into());
                    if matches!(meets_upper_bound, Ok(false)) {
                        Ok(false)
                    } else {
                        Ok(meets_lower_bound? && meets_upper_bound?)
                    }
                }
            },
        }
    }

    /// The entries of a comparison by `==` or `~=`, for its report.
    pub(super) fn list_compared_entries(&self, comparison: &Comparison) -> Vec<ComparedEntry> {
        let (mut entries, mut counts) = (Vec::new(), [0, 0]);
        let mut record_entry = |path: &[Value], left: &Value, right: Counterpart<'_>| {
            let needs_query = matches!(left, Value::Object(object) if !is_compared_by_key(object));
            let (holds, right) = match right {
                Counterpart::ShapeMismatch(right) => (Some(false), right),
                // A report must not call the query handler again, nor split the cell.
                Counterpart::Entry(right) if needs_query => (None, right),
                Counterpart::Entry(right) => {
                    (self.are_entries_equal(left, right, comparison.left_span).ok(), right)
                }
            };
            if let Some(holds) = holds.filter(|holds| {
                !path.is_empty() && counts[usize::from(*holds)] < MAX_REPORTED_ENTRIES
            }) {
                counts[usize::from(holds)] += 1;
                entries.push(ComparedEntry {
                    path: path.to_vec(),
                    left: left.clone(),
                    right: right.to_string(),
                    holds,
                });
            }
            Ok(())
        };
        let result = self.visit_entry_pairs(
            &comparison.left,
            &comparison.right,
            Some(&[]),
            &mut record_entry,
        );
        result.map_or_else(|_| Vec::new(), |()| entries)
    }

    /// Traverses `left` and `right` in parallel, and calls `visit` on corresponding entries.
    fn visit_entry_pairs(
        &self,
        left: &Value,
        right: &Value,
        path: Option<&[Value]>,
        visit: EntryVisitor<'_>,
    ) -> Result<(), Stop> {
        self.context.budget.charge_work(4)?;
        let extend_path =
            |index: &Value| path.map(|path| [path, std::slice::from_ref(index)].concat());
        let same_shape = match (left, right) {
            (Value::Tuple(xs), Value::Tuple(ys)) | (Value::List(xs), Value::List(ys)) => {
                for (index, (x, y)) in xs.iter().zip(ys.iter()).enumerate() {
                    self.visit_entry_pairs(x, y, extend_path(&index.into()).as_deref(), visit)?;
                }
                xs.len() == ys.len()
            }
            (Value::Table(_), Value::Table(_)) => {
                let (pairs, same_keys) =
                    self.pair_by_key(read_unique_table(left)?, read_unique_table(right)?)?;
                for [key, x, y] in pairs {
                    self.visit_entry_pairs(&x, &y, extend_path(&key).as_deref(), visit)?;
                }
                same_keys
            }
            _ => return visit(path.unwrap_or_default(), left, Counterpart::Entry(right)),
        };
        if same_shape {
            Ok(())
        } else {
            visit(path.unwrap_or_default(), left, Counterpart::ShapeMismatch(right))
        }
    }

    /// Each key with its values in `left` and `right`, and whether every key has a value in both.
    fn pair_by_key(&self, left: &Table, right: &Table) -> Result<(Vec<[Value; 3]>, bool), Stop> {
        let zero = (left.missing_is_zero() || right.missing_is_zero()).then(|| Value::from(0));
        let find = |source: &Table, key: &Value, table: &Table| -> Result<Option<Value>, Stop> {
            self.charge_search(key, table.len())?;
            let found = source.get_counterpart(key, table, self.context.cell)?;
            if found.is_none() {
                check_kind_among(key, table.iter().map(|(key, _)| key))?;
            }
            Ok(found.cloned())
        };
        let mut pairs = Vec::new();
        for (key, x) in left.iter() {
            pairs.push(
                find(left, key, right)?.or(zero.clone()).map(|y| [key.clone(), x.clone(), y]),
            );
        }
        for (key, y) in right.iter() {
            if find(right, key, left)?.is_none() {
                pairs.push(zero.clone().map(|x| [key.clone(), x, y.clone()]));
            }
        }
        let same_keys = pairs.iter().all(Option::is_some);
        Ok((pairs.into_iter().flatten().collect(), same_keys))
    }

    /// The hash table for `container`, if it is a long list that the previous search also used.
    /// This avoids a linear scan in each loop iteration.
    fn get_membership_table(&mut self, container: &Value) -> Option<Value> {
        const MIN_HASHED_LENGTH: usize = 32;
        let Value::List(items) = container else { return None };
        match &mut self.membership_cache {
            _ if items.len() < MIN_HASHED_LENGTH || self.globals.is_reference() => None,
            Some((Value::List(cached_items), table)) if Arc::ptr_eq(cached_items, items) => {
                *table = table.take().or_else(|| build_membership_table(container, &self.context));
                table.clone()
            }
            last_search => {
                *last_search = Some((container.clone(), None));
                None
            }
        }
    }

    fn contains(&mut self, container: &Value, item: &Value, span: Span) -> Result<bool, Stop> {
        let hashed = self.get_membership_table(container);
        let container = hashed.as_ref().unwrap_or(container);
        if let Value::Object(_) = container
            && let Some(result) = self.evaluate_operator_query(QueryId::In, item, container, span)
        {
            return result;
        } else if let Value::Table(table) = container
            && item.is_constant()
        {
            let found = read_unique_table(container)?.contains_key(item, self.context.cell)?;
            return Ok(found
                || check_kind_among(item, table.iter().map(|(key, _)| key)).map(|()| false)?);
        }
        let members = list_members(container)?;
        self.context.budget.charge_work(members.len() as u64)?;
        for member in members.iter().filter(|member| find_kind_mismatch(item, member).is_none()) {
            if self.are_equal(item, member, span)? {
                return Ok(true);
            }
        }
        check_kind_among(item, members.iter()).map(|()| false)
    }
}

/// Whether [`Value::equals`] decides `==` on objects of this kind, without a query.
fn is_compared_by_key(object: &Object) -> bool {
    matches!(object.kind(), ObjectKind::Environment | ObjectKind::Policy)
}
