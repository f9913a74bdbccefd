//! Flattens statements into instructions.

use super::call::check_arguments;
use super::resolver::{BodyKind, Local, Resolver};
use crate::compile::built_in::BuiltIn;
use crate::compile::ir::{AssignTarget, IrInstruction, IrNode, Op, Opcode};
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::tree::{
    Expr, ExprKind, Initializer, ModelKind, Name, Operator, Pattern, Statement, StatementKind,
};

/// Emits the instructions of one body.
pub struct RoutineBuilder<'w, 'a> {
    pub resolver: &'w mut Resolver<'a>,
    /// The kind of the enclosing model, or `None` in a function.
    pub kind: Option<ModelKind>,
    pub instructions: Vec<IrInstruction>,
    /// Every `reward` and `loss` keyword, to be checked against the objective's sense.
    pub payoff_keywords: &'w mut Vec<Name>,
}

impl RoutineBuilder<'_, '_> {
    pub fn emit_block(&mut self, statements: &[Statement]) -> Result<(), Diagnostic> {
        let local_count = self.resolver.locals.len();
        statements.iter().try_for_each(|statement| self.emit_statement(statement))?;
        self.resolver.locals.truncate(local_count);
        Ok(())
    }

    /// Emits `= e` or `~ d`. `resolve_target` is called last, so that the names it declares are not
    /// in scope in `initializer`.
    pub fn emit_assignment(
        &mut self,
        initializer: &Initializer,
        span: Span,
        resolve_target: impl FnOnce(&mut Resolver<'_>) -> Result<AssignTarget, Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let (opcode, operand): (fn(_) -> _, _) = match initializer {
            Initializer::Value(value) => (Opcode::Assign, self.resolver.resolve_expression(value)?),
            Initializer::Draw(_) if self.kind.is_none() => {
                return Err(Diagnostic::new("a function cannot draw with `~`")
                    .with_span(span)
                    .with_help("return a distribution, or use `expect(e for x ~ d)`"));
            }
            Initializer::Draw(distribution) => {
                (Opcode::Sample, self.resolver.resolve_distribution(distribution)?)
            }
        };
        let opcode = opcode(resolve_target(self.resolver)?);
        self.emit(opcode, operand, span);
        Ok(())
    }

    pub fn emit(&mut self, opcode: Opcode, operand: IrNode, span: Span) {
        self.instructions.push(IrInstruction { opcode, operand, span });
    }

    fn emit_without_operand(&mut self, opcode: Opcode, span: Span) {
        self.emit(opcode, IrNode::new_constant(true, span), span);
    }

    /// Patches the jump at `jump_index` to target the next instruction to be emitted.
    fn patch_jump(&mut self, jump_index: usize) {
        let next_index = self.instructions.len();
        if let Opcode::JumpUnless(target)
        | Opcode::Jump(target)
        | Opcode::LoopNext { exit: target, .. } = &mut self.instructions[jump_index].opcode
        {
            *target = next_index;
        }
    }

    fn emit_statement(&mut self, statement: &Statement) -> Result<(), Diagnostic> {
        let span = statement.span;
        self.check_statement_allowed(statement)?;
        let (opcode, operand) = match &statement.kind {
            StatementKind::Let(pattern, initializer) | StatementKind::Var(pattern, initializer) => {
                return self.emit_assignment(initializer, span, |resolver| {
                    resolver.declare_pattern(pattern, Local::Variable)
                });
            }
            StatementKind::Assign(target_expr, initializer) => {
                return self.emit_assignment(initializer, span, |resolver| {
                    resolver.resolve_target(target_expr)
                });
            }
            StatementKind::Observe(initializer) | StatementKind::Choose(initializer) => {
                return self.emit_assignment(initializer, span, |_| Ok(AssignTarget::Output));
            }
            StatementKind::If(branches, else_body) => return self.emit_if(branches, else_body),
            StatementKind::For(pattern, items, body) => return self.emit_for(pattern, items, body),
            StatementKind::CompoundAssign(target_expr, operator, amount) => {
                self.resolve_compound_assignment(target_expr, *operator, amount, span)?
            }
            StatementKind::Payoff(keyword, amount) => {
                self.payoff_keywords.push(keyword.clone());
                (Opcode::AddPayoff, self.resolver.resolve_expression(amount)?)
            }
            StatementKind::Require(condition) => {
                self.resolver.effects.has_action_guards = true;
                (Opcode::Require, self.resolver.resolve_expression(condition)?)
            }
            StatementKind::Return(value) => {
                let value = self.resolver.resolve_expression(value)?;
                self.emit(Opcode::Assign(AssignTarget::Output), value, span);
                (Opcode::Terminate, IrNode::new_constant(true, span))
            }
            StatementKind::Terminate => {
                self.resolver.effects.may_terminate = true;
                (Opcode::Terminate, IrNode::new_constant(true, span))
            }
        };
        self.emit(opcode, operand, span);
        Ok(())
    }

    fn check_statement_allowed(&self, statement: &Statement) -> Result<(), Diagnostic> {
        let require_step = |keyword: &str| {
            (
                &[BodyKind::Step][..],
                format!("`{keyword}` is allowed only in the `step` of an environment or mdp"),
            )
        };
        let (allowed_kinds, message) = match &statement.kind {
            StatementKind::Observe(_) if self.kind == Some(ModelKind::Mdp) => {
                let diagnostic = Diagnostic::new(
                    "an mdp has no `observe`: the agent observes its state and payoff",
                );
                return Err(diagnostic
                    .with_span(statement.span)
                    .with_help("to hide the state, declare an `environment`"));
            }
            StatementKind::Observe(_) => (
                &[BodyKind::Start, BodyKind::Step][..],
                "`observe` is allowed only in an environment".into(),
            ),
            StatementKind::Var(..) if self.kind.is_some() => {
                return Err(Diagnostic::new("a model's `var` cannot be declared inside a body")
                    .with_span(statement.span)
                    .with_help("declare a `var` before the body, or a local variable with `let`"));
            }
            StatementKind::Return(_) => {
                (&[BodyKind::Function][..], "`return` is allowed only in a function".into())
            }
            StatementKind::Choose(_) => {
                (&[BodyKind::Act][..], "`choose` is allowed only in a policy's `act`".into())
            }
            StatementKind::Payoff(keyword, _) => require_step(&keyword.text),
            StatementKind::Require(_) => require_step("require"),
            StatementKind::Terminate => require_step("terminate"),
            _ => return Ok(()),
        };
        self.resolver.check_body_kind(allowed_kinds, &message, statement.span)
    }

    fn resolve_compound_assignment(
        &mut self,
        target_expr: &Expr,
        operator: Operator,
        amount: &Expr,
        span: Span,
    ) -> Result<(Opcode, IrNode), Diagnostic> {
        let target = self.resolver.resolve_target(target_expr)?;
        let operands = self.resolver.resolve_expressions([target_expr, amount])?;
        Ok((Opcode::Assign(target), IrNode::new(Op::Arithmetic([operator].into()), operands, span)))
    }

    fn emit_if(
        &mut self,
        branches: &[(Expr, Vec<Statement>)],
        else_body: &[Statement],
    ) -> Result<(), Diagnostic> {
        let mut exits = Vec::new();
        for (index, (condition, body)) in branches.iter().enumerate() {
            let (test_index, operand) =
                (self.instructions.len(), self.resolver.resolve_expression(condition)?);
            self.emit(Opcode::JumpUnless(0), operand, condition.span);
            self.emit_block(body)?;
            if index + 1 < branches.len() || !else_body.is_empty() {
                exits.push(self.instructions.len());
                self.emit_without_operand(Opcode::Jump(0), condition.span);
            }
            self.patch_jump(test_index);
        }
        self.emit_block(else_body)?;
        exits.into_iter().for_each(|exit| self.patch_jump(exit));
        Ok(())
    }

    fn emit_for(
        &mut self,
        pattern: &Pattern,
        items: &Expr,
        body: &[Statement],
    ) -> Result<(), Diagnostic> {
        let (operand, local_count) =
            (self.resolver.resolve_expression(items)?, self.resolver.locals.len());
        let (slot, _index_slot) = (self.resolver.allocate_slot(), self.resolver.allocate_slot());
        self.emit(Opcode::LoopBegin(slot), operand, items.span);
        let (loop_start, target) =
            (self.instructions.len(), self.resolver.declare_pattern(pattern, Local::Immutable)?);
        self.emit_without_operand(Opcode::LoopNext { slot, target, exit: 0 }, pattern.span());
        self.emit_block(body)?;
        self.emit_without_operand(Opcode::Jump(loop_start), items.span);
        self.patch_jump(loop_start);
        self.resolver.locals.truncate(local_count);
        Ok(())
    }
}

impl Resolver<'_> {
    /// Resolves `expr` as the left-hand side of `=` or `~`.
    fn resolve_target(&mut self, expr: &Expr) -> Result<AssignTarget, Diagnostic> {
        let make_target_error = || {
            Diagnostic::new("only a variable, an entry of one, or a tuple of those can be assigned")
                .with_span(expr.span)
        };
        match &expr.kind {
            ExprKind::Name(name) => match self.find_local(name) {
                Some(Local::Variable(slot)) => Ok(AssignTarget::Slot(slot)),
                _ => {
                    self.resolve_name(name, expr.span)?;
                    let diagnostic = Diagnostic::new(format!(
                        "`{name}` is not a variable, so it cannot be assigned"
                    ));
                    Err(diagnostic
                        .with_span(expr.span)
                        .with_help("declare a variable with `var`, or with `let` in the body"))
                }
            },
            ExprKind::Index(pair) => {
                match (self.resolve_target(&pair.0)?, self.resolve_expression(&pair.1)?) {
                    (AssignTarget::Slot(slot), key) => Ok(AssignTarget::Entry(slot, vec![key])),
                    (AssignTarget::Entry(slot, mut keys), key) => {
                        keys.push(key);
                        Ok(AssignTarget::Entry(slot, keys))
                    }
                    _ => Err(make_target_error()),
                }
            }
            ExprKind::Tuple(parts) => parts
                .iter()
                .map(|part| self.resolve_target(part))
                .collect::<Result<_, _>>()
                .map(AssignTarget::Tuple),
            _ => Err(make_target_error()),
        }
    }

    /// Resolves the right-hand side of `~`, which may call `murphy`, or `flip` on a variable with a
    /// beta prior.
    fn resolve_distribution(&mut self, distribution: &Expr) -> Result<IrNode, Diagnostic> {
        let span = distribution.span;
        if let Some(call) = self
            .match_built_in_call(distribution, "murphy")
            .filter(|_| matches!(self.body_kind, BodyKind::Start | BodyKind::Step))
        {
            check_arguments(call, &["[d1, d2, ...]"], &[], span)?;
            self.effects.has_murphy = true;
            self.effects.has_step_murphy |= self.body_kind == BodyKind::Step;
            Ok(IrNode::new(Op::Murphy, self.resolve_expressions(&call.arguments)?, span))
        } else if let Some(call) = self.match_built_in_call(distribution, "flip") {
            check_arguments(call, &["p"], &[], span)?;
            self.resolve_flip(&call.arguments[0])
        } else {
            self.resolve_if_branches(distribution, Self::resolve_distribution)
                .unwrap_or_else(|| self.resolve_expression(distribution))
        }
    }

    fn resolve_flip(&mut self, probability: &Expr) -> Result<IrNode, Diagnostic> {
        if let ExprKind::Name(name) = &probability.kind
            && let Some(Local::BetaPrior(slot)) = self.find_local(name)
        {
            return Ok(IrNode::new_leaf(Op::BetaBernoulli(slot), probability.span));
        }
        self.resolve_if_branches(probability, Self::resolve_flip).unwrap_or_else(|| {
            Ok(IrNode::new(
                Op::BuiltIn(BuiltIn::Flip),
                vec![self.resolve_expression(probability)?],
                probability.span,
            ))
        })
    }

    /// If `expr` is an `if`, resolves it and calls `resolve_branch` on each branch.
    fn resolve_if_branches(
        &mut self,
        expr: &Expr,
        resolve_branch: fn(&mut Self, &Expr) -> Result<IrNode, Diagnostic>,
    ) -> Option<Result<IrNode, Diagnostic>> {
        let ExprKind::If(branches, else_branch) = &expr.kind else { return None };
        let mut operands = Vec::new();
        for (condition, branch) in branches {
            operands.extend([self.resolve_expression(condition), resolve_branch(self, branch)]);
        }
        operands.push(resolve_branch(self, else_branch));
        Some(
            operands
                .into_iter()
                .collect::<Result<_, _>>()
                .map(|operands| IrNode::new(Op::If, operands, expr.span)),
        )
    }
}
