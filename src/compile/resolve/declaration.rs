//! Resolves top-level declarations.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use super::import::ProgramLoader;
use super::names::Resolution;
use super::resolver::{Local, Resolver};
use crate::compile::ir::{ComprehensionKind, IrNode, LoopBinding, Op};
use crate::compile::program::{
    CompiledStatement, Expression, LetDecl, ObjectiveDecl, UniqueDeclaration,
};
use crate::diagnostic::{Diagnostic, Sources, Span};
use crate::model::{Sense, Value};
use crate::syntax::tree::{
    self, Declaration, DeclarationKind, Expr, ExprKind, FunctionBody, ModelKind, Name, Pattern,
};

impl ProgramLoader<'_> {
    pub(super) fn load_declaration(&mut self, declaration: &Declaration) -> Result<(), Diagnostic> {
        let span = declaration.span;
        match &declaration.kind {
            DeclarationKind::Actions(items) => {
                let actions = self.evaluate_item_list(items, "action")?;
                declare_once(&mut self.program.actions, actions, "`actions`", span, self.sources)
            }
            DeclarationKind::Observations(items) => {
                let observations = self.evaluate_item_list(items, "observation")?;
                declare_once(
                    &mut self.program.observations,
                    observations,
                    "`observations`",
                    span,
                    self.sources,
                )
            }
            DeclarationKind::Symbols(items) => items.iter().try_for_each(|item| {
                let make_symbol_error = || {
                    Diagnostic::new("expected a name or a string literal as a symbol")
                        .with_span(item.span)
                };
                self.create_resolver().declare_symbol(item)?.map(drop).ok_or_else(make_symbol_error)
            }),
            DeclarationKind::Params(names, low, high) => {
                names.iter().try_for_each(|name| self.declare_param(name, low, high))
            }
            DeclarationKind::Let(Pattern::Name(name), value) => {
                let expression = self.create_resolver_for(name).into_expression(value)?;
                self.declare_let(name, expression, Resolution::Let)
            }
            DeclarationKind::Let(pattern, value) => self.declare_let_pattern(pattern, value),
            DeclarationKind::Function(name, parameters, body) => {
                self.declare_function(name, parameters, body)
            }
            DeclarationKind::Objective(objective) => self.declare_objective(objective, span),
            DeclarationKind::Payoffs(keyword, table) => {
                let table = self.resolve_query_free(table, "the payoff table")?;
                self.payoff_keywords.push(keyword.clone());
                declare_once(
                    &mut self.program.payoffs,
                    table,
                    "the payoff table",
                    span,
                    self.sources,
                )
            }
            DeclarationKind::Import(path, alias) => self.load_import(path, alias.as_ref()),
            DeclarationKind::Model(model) => self.declare_model(model),
            DeclarationKind::Assertion(..) if self.is_importing() => Ok(()),
            DeclarationKind::Assertion(kind, title, expr) => {
                let expression = self.create_resolver().into_expression(expr)?;
                self.program.statements.push(CompiledStatement {
                    kind: *kind,
                    title: title.clone(),
                    span,
                    expression,
                });
                Ok(())
            }
        }
    }

    pub(super) fn create_resolver(&mut self) -> Resolver<'_> {
        Resolver::new(&mut self.program, self.sources)
    }

    fn create_resolver_for<'s>(&'s mut self, name: &'s Name) -> Resolver<'s> {
        Resolver { current_definition: Some(&name.text), ..self.create_resolver() }
    }

    /// Declares `name` as a constant with the value of `expression`.
    pub(super) fn declare_let(
        &mut self,
        name: &Name,
        mut expression: Expression,
        make_resolution: fn(usize) -> Resolution,
    ) -> Result<(), Diagnostic> {
        let program = &mut self.program;
        if expression.dependencies.has_query {
            expression.dependencies.group.get_or_insert_with(|| program.groups.new_set());
        }
        program.names.declare(name, make_resolution(program.lets.len()), self.sources)?;
        let (name, is_user_defined) = (name.text.clone(), !self.in_library);
        program.lets.push(LetDecl {
            name,
            expression,
            is_user_defined,
            shared_value: OnceLock::new(),
        });
        Ok(())
    }

    /// Desugars `let (x, y) = e` to one constant for each name, such as `[x for (x, y) in [e]][0]`.
    fn declare_let_pattern(&mut self, pattern: &Pattern, value: &Expr) -> Result<(), Diagnostic> {
        let (initializer, span) = (self.create_resolver().into_expression(value)?, pattern.span());
        let mut resolver =
            Resolver { frame_size: initializer.frame_size, ..self.create_resolver() };
        let target = resolver.declare_pattern(pattern, Local::Immutable)?;
        let (locals, frame_size) = (resolver.locals, resolver.frame_size);
        let binding = Arc::new(LoopBinding {
            target,
            text: String::new(),
            first_slot: initializer.frame_size,
        });
        let node = |op, operands| IrNode::new(op, operands, span);
        for (text, local) in locals {
            let (Local::Immutable(slot), false) = (local, text == "_") else { continue };
            let operands = vec![
                node(Op::List, vec![IrNode::clone(&initializer.node)]),
                node(Op::Yield, vec![IrNode::new_leaf(Op::Local(slot), span)]),
            ];
            let list = node(
                Op::Comprehension(ComprehensionKind::List),
                vec![node(Op::ForEach(binding.clone()), operands)],
            );
            let item = node(Op::Index, vec![list, IrNode::new_constant(0, span)]);
            self.declare_let(
                &Name { text, span },
                Expression {
                    node: item.into(),
                    frame_size,
                    dependencies: initializer.dependencies.clone(),
                },
                Resolution::Let,
            )?;
        }
        Ok(())
    }

    fn declare_function(
        &mut self,
        name: &Name,
        parameters: &[Name],
        body: &FunctionBody,
    ) -> Result<(), Diagnostic> {
        let (function, dependencies) =
            self.create_resolver_for(name).resolve_function(name, parameters, body)?;
        self.program.names.declare(
            name,
            Resolution::Function(Arc::new(function), dependencies),
            self.sources,
        )
    }

    fn declare_model(&mut self, declaration: &tree::Model) -> Result<(), Diagnostic> {
        let name = &declaration.name;
        let resolver = Resolver {
            current_definition: Some(&name.text),
            ..Resolver::new(&mut self.program, self.sources)
        };
        let (model, dependencies) =
            resolver.resolve_model(declaration, &mut self.payoff_keywords)?;
        let model = Arc::new(model);
        if !declaration.parameters.is_empty() {
            return self.program.names.declare(
                name,
                Resolution::Model(model, dependencies),
                self.sources,
            );
        } else if declaration.kind != ModelKind::Policy {
            self.program.model_names.push(name.text.clone());
        }
        let node = Arc::new(IrNode::new_leaf(Op::Instantiate(model), name.span));
        self.declare_let(
            name,
            Expression { node, frame_size: 0, dependencies },
            Resolution::Instance,
        )
    }

    fn declare_objective(
        &mut self,
        objective: &tree::Objective,
        span: Span,
    ) -> Result<(), Diagnostic> {
        let mut resolve_setting = |expr: &Option<Expr>| {
            expr.as_ref().map(|expr| self.resolve_query_free(expr, "the objective")).transpose()
        };
        let resolved_objective = ObjectiveDecl {
            sense: if objective.sense_keyword.text == "loss" { Sense::Loss } else { Sense::Reward },
            discount: resolve_setting(&objective.discount)?,
            horizon: resolve_setting(&objective.horizon)?,
            average: objective.average,
            normalized: objective.normalized,
            deterministic: objective.deterministic,
        };
        self.record_objective(objective, &resolved_objective, span);
        declare_once(
            &mut self.program.objective,
            resolved_objective,
            "the objective",
            span,
            self.sources,
        )
    }

    /// Resolves `expr`, a part of the objective or the payoff table. Queries and environments
    /// depend on it, so it must not depend on them.
    fn resolve_query_free(&mut self, expr: &Expr, owner: &str) -> Result<Expression, Diagnostic> {
        let expression = self.create_resolver().into_expression(expr)?;
        if expression.dependencies.has_query || expression.dependencies.reads_payoffs {
            return Err(Diagnostic::new(format!(
                "{owner} cannot depend on a query or an environment"
            ))
            .with_span(expr.span));
        }
        Ok(expression)
    }

    /// Evaluates the `items` of an `actions` or `observations` declaration.
    fn evaluate_item_list(
        &mut self,
        items: &[Expr],
        noun: &str,
    ) -> Result<Arc<[Value]>, Diagnostic> {
        let (mut values, mut unique_values) = (Vec::new(), FxHashSet::default());
        for item in items {
            let is_list_name = match &item.kind {
                ExprKind::Name(name) if items.len() == 1 => {
                    name == "actions"
                        || matches!(self.program.names.get(name), Some(Resolution::Let(_)))
                }
                _ => false,
            };
            let symbol =
                if is_list_name { None } else { self.create_resolver().declare_symbol(item)? };
            let value =
                symbol.map_or_else(|| self.evaluate_constant(item), |symbol| Ok(symbol.into()))?;
            let new_values = match &value {
                Value::List(new_values) if items.len() == 1 => &new_values[..],
                Value::List(_) | Value::Table(_) => {
                    let diagnostic = Diagnostic::new(format!(
                        "expected comma-separated symbols or a single list as the {noun}s"
                    ));
                    return Err(diagnostic
                        .with_span(item.span)
                        .with_help("lists can be concatenated with `+`"));
                }
                single_value => std::slice::from_ref(single_value),
            };
            if let Some(duplicate) =
                new_values.iter().find(|value| !unique_values.insert(Value::clone(value)))
            {
                return Err(Diagnostic::new(format!(
                    "the {noun} {} is listed twice",
                    duplicate.to_short_string()
                ))
                .with_span(item.span));
            } else if new_values.is_empty() {
                return Err(
                    Diagnostic::new(format!("the list of {noun}s is empty")).with_span(item.span)
                );
            } else if !value.is_constant() {
                return Err(Diagnostic::new(format!("an {noun} cannot be irrational or infinite"))
                    .with_span(item.span));
            }
            values.extend_from_slice(new_values);
        }
        Ok(values.into())
    }
}

/// Stores `value` in `declaration`, which must be unique in a problem. Another file may repeat the
/// same text, up to whitespace.
fn declare_once<T>(
    declaration: &mut Option<UniqueDeclaration<T>>,
    value: T,
    name: &str,
    span: Span,
    sources: &Sources,
) -> Result<(), Diagnostic> {
    let split_tokens = |span| sources.get_text(span).split_whitespace();
    match declaration.as_ref().and_then(|existing| existing.span) {
        Some(first_span)
            if first_span.file != span.file && split_tokens(first_span).eq(split_tokens(span)) => {}
        Some(first_span) => return Err(sources.make_duplicate_error(name, span, first_span)),
        None => *declaration = Some(UniqueDeclaration { value, span: Some(span) }),
    }
    Ok(())
}
