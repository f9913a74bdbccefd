//! Traced evaluation, which records the comparisons that determine a boolean result.

use num_traits::One;

use super::{Interpreter, evaluate_connective};
use crate::compile::built_in::BuiltIn;
use crate::compile::ir::{AssignTarget, ComprehensionKind, IrNode, Op};
use crate::math::{Comparator, Number};
use crate::model::{Comparison, Stop, Value};
use crate::syntax::tree::Connective;

/// The maximum number of comparisons recorded when several determine a result.
const MAX_TRACED_COMPARISONS: usize = 3;

impl Interpreter<'_> {
    /// Evaluates `node`, and reports the comparisons that determine its value to the query handler.
    pub fn evaluate_and_report(&mut self, node: &IrNode) -> Result<Value, Stop> {
        let mut comparisons = Vec::new();
        let value = self.trace_expression(node, &mut comparisons)?;
        for mut comparison in comparisons {
            if comparison.operator == Comparator::Rounds
                || (comparison.operator == Comparator::EQUAL && !comparison.holds)
            {
                comparison.entries = self.list_compared_entries(&comparison);
            }
            self.context.query_handler.record_comparison(comparison);
        }
        Ok(value)
    }

    /// Evaluates `node`, and records the determining comparisons in `comparisons`, which must be
    /// empty.
    fn trace_expression(
        &mut self,
        node: &IrNode,
        comparisons: &mut Vec<Comparison>,
    ) -> Result<Value, Stop> {
        self.context.budget.charge_work(10)?;
        let operands = &node.operands[..];
        let value = match (&node.op, operands) {
            (Op::Compare(comparators), _) => self
                .evaluate_comparison_chain(comparators, operands, Some(comparisons))
                .map(Value::Bool),
            (Op::Not, [operand]) => {
                self.trace_bool(operand, comparisons).map(|boolean| Value::Bool(!boolean))
            }
            (Op::Logic(connective), _) => {
                self.trace_connective(*connective, operands, comparisons).map(Value::Bool)
            }
            (Op::If, _) => self
                .select_branch(operands)
                .and_then(|branch| self.trace_expression(branch, comparisons)),
            (Op::Assert(fragments), _) => self
                .check_assertion(fragments, operands)
                .and_then(|()| self.trace_expression(&operands[1], comparisons)),
            (Op::Call(function), _) => {
                self.call_function(function, operands, |interpreter, body| {
                    let value = interpreter.trace_expression(body, comparisons)?;
                    let arguments = function.parameters.iter().enumerate();
                    add_bindings(comparisons, || {
                        arguments
                            .map(|(slot, name)| (name.clone(), interpreter.get_local(slot).clone()))
                            .collect()
                    });
                    Ok(value)
                })
            }
            (Op::BuiltIn(built_in @ (BuiltIn::All | BuiltIn::Any)), [list])
                if matches!(list.op, Op::Comprehension(ComprehensionKind::List)) =>
            {
                self.trace_quantifier(*built_in == BuiltIn::Any, &list.operands[0], comparisons)
                    .map(Value::Bool)
            }
            _ => self.evaluate(node),
        };
        value.map_err(|error| error.with_span(node.span))
    }

    fn trace_bool(
        &mut self,
        node: &IrNode,
        comparisons: &mut Vec<Comparison>,
    ) -> Result<bool, Stop> {
        self.trace_expression(node, comparisons)?
            .as_bool()
            .map_err(|error| error.with_span(node.span))
    }

    /// Traces a connective. A false `and` or a true `or` depends only on the last operand
    /// evaluated.
    fn trace_connective(
        &mut self,
        connective: Connective,
        operands: &[IrNode],
        comparisons: &mut Vec<Comparison>,
    ) -> Result<bool, Stop> {
        let mut new_comparisons = Vec::new();
        let result = evaluate_connective(connective, operands, |operand| {
            append_comparisons(comparisons, &mut new_comparisons);
            self.trace_bool(operand, &mut new_comparisons)
        })?;
        if result == connective.get_short_circuit().1 {
            comparisons.clear();
        }
        append_comparisons(comparisons, &mut new_comparisons);
        Ok(result)
    }

    /// Traces `all` or `any` of a comprehension. The result depends only on the first item that
    /// equals `deciding_value`, if one does.
    fn trace_quantifier(
        &mut self,
        deciding_value: bool,
        clauses: &IrNode,
        comparisons: &mut Vec<Comparison>,
    ) -> Result<bool, Stop> {
        let mut is_decided = false;
        self.run_clauses(clauses, &Number::one(), &mut |interpreter, elements, _| {
            let mut new_comparisons = Vec::new();
            let is_deciding =
                interpreter.trace_bool(&elements[0], &mut new_comparisons)? == deciding_value;
            if !is_decided && (is_deciding || comparisons.len() < MAX_TRACED_COMPARISONS) {
                if is_deciding {
                    comparisons.clear();
                }
                add_bindings(&mut new_comparisons, || interpreter.list_loop_variables(clauses));
                append_comparisons(comparisons, &mut new_comparisons);
            }
            is_decided |= is_deciding;
            Ok(())
        })?;
        Ok(is_decided == deciding_value)
    }

    fn list_loop_variables(&self, clauses: &IrNode) -> Vec<(String, Value)> {
        let clauses = std::iter::successors(Some(clauses), |clause| clause.operands.get(1));
        let get_binding = |clause: &IrNode| match &clause.op {
            Op::ForEach(binding) => {
                Some((binding.text.clone(), self.rebuild_pattern_value(&binding.target)))
            }
            _ => None,
        };
        clauses.filter_map(get_binding).collect()
    }

    /// Reconstructs the value that `pattern` destructured.
    fn rebuild_pattern_value(&self, pattern: &AssignTarget) -> Value {
        match pattern {
            AssignTarget::Slot(slot) => self.get_local(*slot).clone(),
            AssignTarget::Tuple(patterns) => {
                Value::tuple(patterns.iter().map(|pattern| self.rebuild_pattern_value(pattern)))
            }
            AssignTarget::Entry(..) | AssignTarget::Output => {
                unreachable!("a pattern holds only names")
            }
        }
    }
}

fn append_comparisons(comparisons: &mut Vec<Comparison>, new_comparisons: &mut Vec<Comparison>) {
    comparisons.append(new_comparisons);
    comparisons.truncate(MAX_TRACED_COMPARISONS);
}

/// Prepends the outer variables to the bindings of each comparison, except those that an inner
/// binding shadows.
fn add_bindings(
    comparisons: &mut [Comparison],
    list_variables: impl FnOnce() -> Vec<(String, Value)>,
) {
    if comparisons.is_empty() {
        return;
    }
    let variables = list_variables();
    for Comparison { bindings, .. } in comparisons {
        let unshadowed =
            variables.iter().filter(|(name, _)| bindings.iter().all(|(inner, _)| inner != name));
        bindings.splice(..0, unshadowed.cloned().collect::<Vec<_>>());
    }
}
