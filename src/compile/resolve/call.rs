//! Resolves calls of functions, models, built-in functions and queries.

use super::names::{Resolution, add_suggestion};
use super::resolver::{BodyKind, Resolver};
use crate::compile::built_in::{BUILT_INS, BuiltIn};
use crate::compile::ir::{ComprehensionKind, Global, IrNode, Op};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{EvaluationMode, QuerySignature};
use crate::syntax::DECIMAL_COMMA_HELP;
use crate::syntax::tree::{Call, Expr, ExprKind};

impl Resolver<'_> {
    pub(super) fn resolve_call(&mut self, call: &Call, span: Span) -> Result<IrNode, Diagnostic> {
        let name = call.callee.text.as_str();
        let resolution = self.program.names.get(name).cloned();
        let op = match resolution {
            _ if self.find_local(name).is_some() => return Err(self.make_not_callable_error(call)),
            None => return self.resolve_built_in_call(call, span),
            Some(Resolution::Instance(index)) => {
                check_arguments(call, &[] as &[&str], &[], span)?;
                return Ok(self.reference_global(Global::Let(index), span));
            }
            Some(Resolution::Prism(model)) => return self.resolve_prism_call(&model, call, span),
            Some(Resolution::Function(function, dependencies)) => {
                check_arguments(call, &function.parameters, &[], span)?;
                self.inherit_dependencies(&dependencies, true);
                Op::Call(function)
            }
            Some(Resolution::Model(model, dependencies)) => {
                check_arguments(call, &model.parameters, &[], span)?;
                self.inherit_dependencies(&dependencies, true);
                Op::Instantiate(model)
            }
            Some(_) => return Err(self.make_not_callable_error(call)),
        };
        Ok(IrNode::new(op, self.resolve_expressions(&call.arguments)?, span))
    }

    /// Returns the call if `expr` calls the built-in `name` and no user declaration shadows it.
    pub(super) fn match_built_in_call<'e>(&self, expr: &'e Expr, name: &str) -> Option<&'e Call> {
        let ExprKind::Call(call) = &expr.kind else { return None };
        let is_shadowed =
            || self.find_local(name).is_some() || self.program.names.get(name).is_some();
        (call.callee.text == name && !is_shadowed()).then_some(call)
    }

    fn make_not_callable_error(&self, call: &Call) -> Diagnostic {
        let name = &call.callee.text;
        let shadows_built_in = BUILT_INS.iter().any(|(_, built_in_name, _)| built_in_name == name)
            || self.program.queries.iter().any(|query| query.name == name);
        Diagnostic::new(format!("`{name}` is not a function"))
            .with_span(call.callee.span)
            .with_help(if shadows_built_in {
                format!("your declaration of `{name}` shadows the built-in function; rename it")
            } else {
                "use `[ ]` for indexing, and `*` for multiplication".to_owned()
            })
    }

    fn resolve_built_in_call(&mut self, call: &Call, span: Span) -> Result<IrNode, Diagnostic> {
        let name = call.callee.text.as_str();
        if let Some(&(built_in, _, parameters)) =
            BUILT_INS.iter().find(|(_, built_in_name, _)| *built_in_name == name)
        {
            let is_variadic =
                matches!(built_in, BuiltIn::Min | BuiltIn::Max) && call.arguments.len() > 1;
            let parameters =
                if is_variadic { &vec!["x"; call.arguments.len()] } else { parameters };
            check_arguments(call, parameters, &[], span)?;
            let mut operands = self.resolve_expressions(&call.arguments)?;
            if built_in == BuiltIn::Merit {
                operands.extend([
                    self.reference_global(Global::Payoffs, span),
                    self.reference_global(Global::Sense, span),
                ]);
            }
            if built_in == BuiltIn::IsObservation {
                operands.push(self.reference_global(Global::AllObservations, span));
            }
            return Ok(IrNode::new(Op::BuiltIn(built_in), operands, span));
        }
        match name {
            "assert" => self.resolve_assertion(call, span),
            "expect" => self.resolve_expectation(ComprehensionKind::Expectation, call, span),
            "chance" => self.resolve_expectation(ComprehensionKind::Probability, call, span),
            "policy_at" => {
                self.check_body_kind(
                    &[BodyKind::Start, BodyKind::Step],
                    "`policy_at` is allowed only inside an environment's `start` or `step`",
                    span,
                )?;
                check_arguments(call, &["history"], &[], span)?;
                self.effects.reads_policy = true;
                Ok(IrNode::new(
                    Op::PolicyAt,
                    self.resolve_expressions(&call.arguments)?,
                    span,
                ))
            }
            "murphy" => Err(Diagnostic::new(
                "`murphy` is allowed only in a random draw in `start` or `step`: `x ~ murphy([d1, d2])`",
            )
            .with_span(span)),
            "beta" => Err(Diagnostic::new(
                "`beta` is allowed only in a variable's initialiser: `var theta ~ beta(1, 1)`",
            )
            .with_span(span)),
            _ => match self.program.queries.iter().position(|query| query.name == name) {
                Some(query_index) => self.resolve_query(query_index, call, span),
                None if self.resolve_name(name, span).is_ok() => {
                    Err(self.make_not_callable_error(call))
                }
                None => Err(self.make_unknown_name_error(name, call.callee.span)),
            },
        }
    }

    fn resolve_expectation(
        &mut self,
        collection: ComprehensionKind,
        call: &Call,
        span: Span,
    ) -> Result<IrNode, Diagnostic> {
        check_arguments(call, &["e for x ~ d"], &[], span)?;
        match &call.arguments[0].kind {
            ExprKind::ListComprehension(item, clauses) => {
                self.resolve_comprehension(collection, &[item], clauses, span)
            }
            _ => Err(Diagnostic::new(format!("write this as `{}(e for x ~ d)`", call.callee.text))
                .with_span(span)),
        }
    }

    fn resolve_query(
        &mut self,
        query_index: usize,
        call: &Call,
        span: Span,
    ) -> Result<IrNode, Diagnostic> {
        let signature @ QuerySignature { parameters, options, mode: evaluation_mode, .. } =
            self.program.queries[query_index];
        self.dependencies.has_query = true;
        self.dependencies.required_globals.insert(Global::ObjectiveParams);
        match evaluation_mode {
            EvaluationMode::Limit => return self.resolve_limit(query_index, call, span),
            EvaluationMode::Derivative => return self.resolve_derivative(query_index, call, span),
            EvaluationMode::ParameterSweep => return self.resolve_sweep(query_index, call, span),
            EvaluationMode::Query | EvaluationMode::Constructor | EvaluationMode::DiscountLimit => {
                let option_names: Vec<_> = options.iter().map(|option| option.name()).collect();
                // Whether the model is a Markov chain is known only when the query is evaluated.
                let chain_parameters = signature
                    .list_chain_parameters()
                    .filter(|names| names.len() == call.arguments.len());
                let parameters = chain_parameters.as_deref().unwrap_or(parameters);
                check_arguments(call, parameters, &option_names, span)?
            }
        }
        let mut operands = Vec::new();
        for argument in call.arguments.iter().chain(call.options.iter().map(|(_, value)| value)) {
            let query_reference = match &argument.kind {
                ExprKind::Name(name) => self.resolve_query_name(name, argument.span),
                _ => None,
            };
            operands.push(query_reference.map_or_else(|| self.resolve_expression(argument), Ok)?);
        }
        let option_names = call
            .options
            .iter()
            .filter_map(|(name, _)| options.iter().find(|option| option.name() == name.text));
        let query_node =
            IrNode::new(Op::Query(query_index, option_names.copied().collect()), operands, span);
        Ok(if evaluation_mode == EvaluationMode::DiscountLimit {
            self.make_binder_node(query_index, None, false, vec![query_node], span)
        } else {
            query_node
        })
    }
}

/// Checks the positional argument count of `call` against `parameters`, and its named arguments
/// against `options`.
pub fn check_arguments(
    call: &Call,
    parameters: &[impl AsRef<str>],
    options: &[&str],
    span: Span,
) -> Result<(), Diagnostic> {
    let name = &call.callee.text;
    for (index, (option, _)) in call.options.iter().enumerate() {
        let text = &option.text;
        if !options.contains(&text.as_str()) {
            let diagnostic = Diagnostic::new(format!("`{name}` takes no argument named `{text}`"))
                .with_span(option.span);
            let diagnostic = match options {
                [] => diagnostic.with_help("give its arguments in order, without names"),
                _ => diagnostic.with_note(format!("it takes `{}:`", options.join(":`, `"))),
            };
            return Err(add_suggestion(diagnostic, text, options.iter().copied()));
        } else if call.options[..index].iter().any(|(earlier, _)| earlier.text == *text) {
            return Err(Diagnostic::new(format!("`{text}:` is given twice")).with_span(option.span));
        }
    }
    let (expected_count, actual_count) = (parameters.len(), call.arguments.len());
    if expected_count == actual_count {
        return Ok(());
    }
    let plural = if expected_count == 1 { "" } else { "s" };
    let diagnostic = Diagnostic::new(format!(
        "`{name}` takes {expected_count} argument{plural}, found {actual_count}"
    ))
    .with_span(span);
    if actual_count > expected_count
        && call.arguments.windows(2).any(|pair| has_decimal_comma(&pair[0], &pair[1]))
    {
        return Err(diagnostic.with_help(DECIMAL_COMMA_HELP));
    }
    let parameters: Vec<_> = parameters.iter().map(AsRef::as_ref).collect();
    Err(diagnostic.with_help(format!("its signature is `{name}({})`", parameters.join(", "))))
}

fn has_decimal_comma(left: &Expr, right: &Expr) -> bool {
    let last_operand = match &left.kind {
        ExprKind::Negate(last) => &**last,
        ExprKind::Arithmetic(_, rest) => rest.last().map_or(left, |(_, last)| last),
        _ => left,
    };
    let is_integer = |expr: &Expr| matches!(expr.kind, ExprKind::Number(_, 0));
    is_integer(last_operand) && is_integer(right) && left.span.end + 1 == right.span.start
}
