//! Lowers the operators and the filters of PRISM properties.

use std::cmp::Ordering;

use super::expression::{ExpressionScope, Lowering, Typed, check_type, make_comparison};
use crate::compile::ir::{IrNode, Op};
use crate::compile::limits::MAX_PRISM_OPERATOR_DEPTH;
use crate::compile::prism::definition::{
    Filter, FilterOperator, ModelDefinition, PathGoal, PathOperator, PathQuantity, StateFormula,
    Term, UntilFormula, join_operands,
};
use crate::diagnostic::{Diagnostic, Span};
use crate::math::Relation;
use crate::model::{Sense, Value};
use crate::syntax::prism::make_unsupported_error;
use crate::syntax::prism::tree::{
    self, Expr, ExprKind, Measure, ModelType, PathFormula, StepBounds, Type,
};
use crate::syntax::tree::Connective;

impl<'a> Lowering<'a> {
    /// The filter that PRISM applies to `property` by default, and the type of `property`.
    pub fn lower_default_filter(&mut self, property: &Expr) -> Result<(Filter, Type), Diagnostic> {
        let (value, value_type) = self.lower_state_formula(property)?;
        let operator = match value_type {
            Type::Bool => FilterOperator::ForAll,
            _ => FilterOperator::ValueOrRange,
        };
        Ok((Filter { operator, value, states: None, span: property.span }, value_type))
    }

    pub fn lower_filter(&mut self, filter: &tree::Filter, span: Span) -> Result<Typed, Diagnostic> {
        let definition = self.get_model_definition(span)?;
        let (value, value_type) = self.lower_state_formula(&filter.value)?;
        let (operator, operand_type, result_type) = match filter.operator.text.as_str() {
            "min" => (FilterOperator::Min, Type::Double, value_type),
            "max" => (FilterOperator::Max, Type::Double, value_type),
            "sum" | "+" => (FilterOperator::Sum, Type::Double, value_type),
            "avg" => (FilterOperator::Average, Type::Double, Type::Double),
            "range" => (FilterOperator::Range, Type::Double, Type::Double),
            "count" => (FilterOperator::Count, Type::Bool, Type::Int),
            "forall" | "&" => (FilterOperator::ForAll, Type::Bool, Type::Bool),
            "exists" | "|" => (FilterOperator::Exists, Type::Bool, Type::Bool),
            "first" => (FilterOperator::First, value_type, value_type),
            "state" => (FilterOperator::State, value_type, value_type),
            other => {
                return Err(make_unsupported_error(&format!("the filter `{other}`"))
                    .with_span(filter.operator.span)
                    .with_help(
                        "the supported filters are `min`, `max`, `sum`, `avg`, `range`, `count`, \
                         `forall`, `exists`, `first` and `state`",
                    ));
            }
        };
        check_type(value_type, operand_type, filter.value.span)?;
        let states = match &filter.states {
            Some(Expr { kind: ExprKind::QuotedName(name), .. }) if name == "init" => None,
            Some(states) => Some(self.lower_predicate(states)?),
            None => Some(self.lower_predicate(&Expr { kind: ExprKind::Bool(true), span })?),
        };
        let term = Term::Filter(Box::new(Filter { operator, value, states, span }));
        Ok((self.add_term(term, definition, span), result_type))
    }

    pub fn lower_path_operator(
        &mut self,
        operator: &tree::PathOperator,
        span: Span,
    ) -> Result<Typed, Diagnostic> {
        let definition = self.get_model_definition(span)?;
        let sense = select_sense(operator, definition.model_type, span)?;
        let goal = match (&operator.measure, &operator.path) {
            (Measure::Probability, path) => self.lower_probability(path, span)?,
            (measure, PathFormula::Eventually(bounds, target)) if bounds.is_empty() => {
                let quantity = match measure {
                    Measure::Reward(structure) => {
                        PathQuantity::Reward(self.lower_reward_index(structure, definition, span)?)
                    }
                    _ => PathQuantity::Steps,
                };
                PathGoal::Reachability(quantity, self.lower_predicate(target)?)
            }
            (Measure::Reward(structure), PathFormula::Cumulative(steps)) => PathGoal::Cumulative(
                self.lower_reward_index(structure, definition, span)?,
                self.lower_constant(steps, Type::Int)?,
            ),
            (Measure::Reward(structure), PathFormula::Instantaneous(steps)) => {
                let index = self.lower_reward_index(structure, definition, span)?;
                PathGoal::Instantaneous(index, self.lower_constant(steps, Type::Int)?)
            }
            _ => {
                return Err(make_unsupported_error("an expectation over this path formula")
                    .with_span(span)
                    .with_help(
                        "`R` supports `F target`, `C<=k` and `I=k`, and `T` supports `F target`",
                    ));
            }
        };
        let term = Term::Path(Box::new(PathOperator { goal, sense, span }));
        let value = self.add_term(term, definition, span);
        let Some((relation, threshold)) = &operator.threshold else {
            return Ok((value, Type::Double));
        };
        let threshold = self.lower_constant(threshold, Type::Double)?;
        Ok((make_comparison(value, *relation, threshold, span), Type::Bool))
    }

    /// The model of the operator or filter at `span`. Fails if none is allowed there.
    fn get_model_definition(&self, span: Span) -> Result<&'a ModelDefinition, Diagnostic> {
        match self.scope {
            _ if self.formula_depth > MAX_PRISM_OPERATOR_DEPTH => Err(Diagnostic::new(format!(
                "operators and filters are nested more than {MAX_PRISM_OPERATOR_DEPTH} levels deep"
            ))
            .with_span(span)),
            ExpressionScope::Property(definition) => Ok(definition),
            _ => Err(Diagnostic::new(
                "expected a constant expression, found an operator or a filter",
            )
            .with_span(span)),
        }
    }

    /// Adds `term` to the innermost state formula, and returns the node that reads its value.
    fn add_term(&mut self, term: Term, definition: &ModelDefinition, span: Span) -> IrNode {
        self.terms.push(term);
        IrNode::new_leaf(Op::Local(definition.variables.len() + self.terms.len() - 1), span)
    }

    /// The state formula of the node that `lower` returns, with the terms that `lower` adds.
    fn collect_terms(
        &mut self,
        lower: impl FnOnce(&mut Self) -> Result<Typed, Diagnostic>,
    ) -> Result<(StateFormula, Type), Diagnostic> {
        let outer_terms = std::mem::take(&mut self.terms);
        self.formula_depth += 1;
        let (node, value_type) = lower(self)?;
        self.formula_depth -= 1;
        let terms = std::mem::replace(&mut self.terms, outer_terms);
        Ok((StateFormula { node, terms, conjuncts: Vec::new() }, value_type))
    }

    fn lower_state_formula(&mut self, expr: &Expr) -> Result<(StateFormula, Type), Diagnostic> {
        self.collect_terms(|lowering| lowering.lower_expression(expr))
    }

    fn lower_predicate(&mut self, expr: &Expr) -> Result<StateFormula, Diagnostic> {
        let (formula, value_type) = self.lower_state_formula(expr)?;
        check_type(value_type, Type::Bool, expr.span)?;
        Ok(StateFormula { node: IrNode { span: expr.span, ..formula.node }, ..formula })
    }

    /// The predicate that each expression of `conjuncts` has its given truth value.
    fn lower_conjunction(
        &mut self,
        conjuncts: &[(&Expr, bool)],
        span: Span,
    ) -> Result<StateFormula, Diagnostic> {
        let lower = |lowering: &mut Self| {
            let mut operands = Vec::new();
            for &(expr, is_positive) in conjuncts {
                let node = lowering.lower_as(expr, Type::Bool)?;
                operands.push(if is_positive {
                    node
                } else {
                    IrNode::new(Op::Not, vec![node], span)
                });
            }
            Ok((join_operands(Connective::And, operands, span), Type::Bool))
        };
        let conjuncts = conjuncts.iter().map(|&(expr, is_positive)| (expr.span, is_positive));
        Ok(StateFormula { conjuncts: conjuncts.collect(), ..self.collect_terms(lower)?.0 })
    }

    /// Rewrites `path` as an until formula, or as the negation of one.
    fn lower_probability(
        &mut self,
        path: &PathFormula,
        span: Span,
    ) -> Result<PathGoal, Diagnostic> {
        let (invariant, bounds, target, is_negated) = match path {
            PathFormula::Next(target) => {
                let bounds = vec![(Relation::Equal, IrNode::new_constant(1, span))];
                (None, bounds, self.lower_predicate(target)?, false)
            }
            PathFormula::Eventually(bounds, target) => {
                (None, self.lower_bounds(bounds)?, self.lower_predicate(target)?, false)
            }
            PathFormula::Until(left, bounds, right) => {
                let invariant = self.lower_predicate(left)?;
                (Some(invariant), self.lower_bounds(bounds)?, self.lower_predicate(right)?, false)
            }
            PathFormula::Globally(bounds, safe) => {
                let target = self.lower_conjunction(&[(safe, false)], safe.span)?;
                (None, self.lower_bounds(bounds)?, target, true)
            }
            PathFormula::WeakUntil(left, bounds, right) => {
                let span = left.span.extend_to(right.span);
                let invariant = self.lower_conjunction(&[(left, true), (right, false)], span)?;
                let target = self.lower_conjunction(&[(left, false), (right, false)], span)?;
                (Some(invariant), self.lower_bounds(bounds)?, target, true)
            }
            PathFormula::Release(left, bounds, right) => {
                let invariant = self.lower_conjunction(&[(left, false)], left.span)?;
                let target = self.lower_conjunction(&[(right, false)], right.span)?;
                (Some(invariant), self.lower_bounds(bounds)?, target, true)
            }
            PathFormula::Cumulative(_) | PathFormula::Instantaneous(_) => {
                unreachable!("the parser accepts these only under `R`")
            }
        };
        Ok(PathGoal::Probability {
            formula: UntilFormula { invariant, bounds, target },
            is_negated,
        })
    }

    fn lower_bounds(&mut self, bounds: &StepBounds) -> Result<Vec<(Relation, IrNode)>, Diagnostic> {
        let lower_bound =
            |(relation, bound): &(_, Expr)| Ok((*relation, self.lower_constant(bound, Type::Int)?));
        bounds.iter().map(lower_bound).collect()
    }

    /// The 1-based index of the reward `structure`. The default is the first.
    fn lower_reward_index(
        &mut self,
        structure: &Option<Expr>,
        definition: &ModelDefinition,
        span: Span,
    ) -> Result<IrNode, Diagnostic> {
        match structure {
            None => Ok(IrNode::new_constant(1, span)),
            Some(Expr { kind: ExprKind::QuotedName(name), span }) => {
                let index = definition.find_reward_structure(&Value::symbol(name));
                Ok(IrNode::new_constant(index.map_err(|error| error.with_span(*span))? + 1, *span))
            }
            Some(index) => self.lower_constant(index, Type::Int),
        }
    }
}

/// The direction in which `operator` optimises. A threshold must hold under every policy.
fn select_sense(
    operator: &tree::PathOperator,
    model_type: ModelType,
    span: Span,
) -> Result<Option<Sense>, Diagnostic> {
    match (operator.direction, &operator.threshold) {
        _ if model_type == ModelType::Dtmc => Ok(None),
        (Some(Ordering::Less), _) | (None, Some((Relation::AtLeast | Relation::Greater, _))) => {
            Ok(Some(Sense::Loss))
        }
        (None, None) => Err(Diagnostic::new("`=?` is ambiguous in a model with nondeterminism")
            .with_span(span)
            .with_help("write `min=?` or `max=?`, as in `Pmax=?`")),
        _ => Ok(Some(Sense::Reward)),
    }
}
