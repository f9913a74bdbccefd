//! Resolves `environment`, `mdp` and `policy` declarations.

use super::body::RoutineBuilder;
use super::call::check_arguments;
use super::resolver::{BodyKind, Local, Resolver, check_height};
use crate::compile::ir::{
    AssignTarget, Global, IrInstruction, IrNode, IrRoutine, ModelDef, Op, Opcode, StateVariable,
};
use crate::compile::program::Dependencies;
use crate::diagnostic::{Diagnostic, Span};
use crate::model::Symbol;
use crate::syntax::tree::{self, Domain, Expr, ExprKind, Initializer, ModelKind, Name};

impl Resolver<'_> {
    pub(super) fn resolve_model(
        mut self,
        model: &tree::Model,
        payoff_keywords: &mut Vec<Name>,
    ) -> Result<(ModelDef, Dependencies), Diagnostic> {
        let (kind, span) = (model.kind, model.name.span);
        for (index, parameter) in model.parameters.iter().enumerate() {
            self.declare_local(parameter, Local::ModelArgument(index), 0)?;
        }
        let is_markov_chain =
            find_routine(model, "step")?.is_some_and(|step| step.parameters.is_empty());
        self.record_required_globals(kind, is_markov_chain, span);
        let (variables, start) = self.resolve_start(model, payoff_keywords)?;
        let (keyword, body_kind) = if kind == ModelKind::Policy {
            ("act", BodyKind::Act)
        } else {
            ("step", BodyKind::Step)
        };
        let mut resolve_body = |keyword, body_kind| {
            let declaration = find_routine(model, keyword)?;
            declaration
                .map(|declaration| {
                    self.resolve_routine(
                        kind,
                        body_kind,
                        declaration,
                        variables.len(),
                        payoff_keywords,
                    )
                })
                .transpose()
        };
        let make_missing_error =
            || Diagnostic::new(format!("`{}` has no `{keyword}`", model.name.text)).with_span(span);
        let (main, update) = (
            resolve_body(keyword, body_kind)?.ok_or_else(make_missing_error)?,
            resolve_body("update", BodyKind::Memory)?,
        );
        self.check_effects(span)?;
        if is_markov_chain {
            check_no_action_guard(&main)?;
        }
        // Comparing two hypotheses is a query.
        self.dependencies.has_query |= self.effects.has_murphy;
        let routines = [&start, &main].into_iter().chain(&update);
        let domains = variables.iter().filter_map(|variable| variable.domain.as_ref());
        let heights =
            routines.map(IrRoutine::compute_height).chain(domains.map(|domain| domain.height + 4));
        let height = heights.max().unwrap_or(0);
        check_height(height, span)?;
        let model = ModelDef {
            kind,
            name: model.name.text.as_str().into(),
            span,
            parameters: model.parameters.iter().map(|parameter| parameter.text.clone()).collect(),
            variables,
            start,
            main,
            update,
            effects: self.effects,
            is_markov_chain,
            required_globals: self.dependencies.required_globals.clone(),
            height,
        };
        Ok((model, self.dependencies))
    }

    fn record_required_globals(&mut self, kind: ModelKind, is_markov_chain: bool, span: Span) {
        let required_globals = match kind {
            ModelKind::Policy => return,
            ModelKind::Mdp => &[][..],
            ModelKind::Environment => &[Global::Observations, Global::Payoffs],
        };
        for &global in required_globals.iter().chain((!is_markov_chain).then_some(&Global::Actions))
        {
            self.reference_global(global, span);
        }
        self.dependencies.group = Some(self.program.groups.new_set());
    }

    fn check_effects(&self, span: Span) -> Result<(), Diagnostic> {
        if let Some(binder) = self.dependencies.binder_span {
            let diagnostic = Diagnostic::new(
                "this ranges over a parameter, so it cannot be used inside an environment, mdp or \
                 policy",
            );
            Err(diagnostic
                .with_span(binder)
                .with_help("bind its value with a `let` at the top of the file"))
        } else if self.effects.has_murphy && self.effects.reads_policy {
            Err(Diagnostic::new("one model cannot use both `murphy` and `policy_at`")
                .with_span(span))
        } else {
            Ok(())
        }
    }

    /// Resolves the variables, and the body that initialises them and then runs `start`.
    fn resolve_start(
        &mut self,
        model: &tree::Model,
        payoff_keywords: &mut Vec<Name>,
    ) -> Result<(Vec<StateVariable>, IrRoutine), Diagnostic> {
        self.frame_size = model.variables.len();
        self.body_kind = BodyKind::Memory;
        let domains: Vec<_> = model
            .variables
            .iter()
            .map(|variable| self.resolve_domain(variable))
            .collect::<Result<_, _>>()?;
        self.body_kind =
            if model.kind == ModelKind::Policy { BodyKind::Memory } else { BodyKind::Start };
        let mut writer = RoutineBuilder {
            resolver: self,
            kind: Some(model.kind),
            instructions: Vec::new(),
            payoff_keywords,
        };
        let mut variables = Vec::new();
        for (slot, (variable, domain)) in model.variables.iter().zip(domains).enumerate() {
            let has_beta_prior = writer.emit_initializer(variable, slot)?;
            variables.push(StateVariable {
                name: variable.name.text.clone(),
                domain,
                has_beta_prior,
            });
        }
        let mut span = model.name.span;
        if let Some(start) = find_routine(model, "start")? {
            span = start.name.span;
            writer.emit_block(&start.body)?;
        }
        let instructions = writer.instructions;
        Ok((
            variables,
            IrRoutine {
                instructions,
                argument_count: 0,
                frame_size: self.frame_size,
                output_keyword: "observe",
                forbids_param_comparisons: false,
                span,
            },
        ))
    }

    fn resolve_domain(&mut self, variable: &tree::Variable) -> Result<Option<IrNode>, Diagnostic> {
        match &variable.domain {
            None => Ok(None),
            Some(Domain::List(list)) => self.resolve_expression(list).map(Some),
            Some(Domain::Braces(items, span)) => {
                let items = items.iter().map(|item| match self.declare_symbol(item)? {
                    Some(symbol) => Ok(IrNode::new_constant(symbol, item.span)),
                    None => self.resolve_expression(item),
                });
                Ok(Some(IrNode::new(Op::List, items.collect::<Result<_, _>>()?, *span)))
            }
        }
    }

    /// Declares `item` as a symbol, if it is an identifier or a string literal.
    pub(super) fn declare_symbol(&mut self, item: &Expr) -> Result<Option<Symbol>, Diagnostic> {
        let (ExprKind::Name(text) | ExprKind::String(text)) = &item.kind else {
            return Ok(None);
        };
        let (name, is_quoted) = (
            Name { text: text.clone(), span: item.span },
            matches!(item.kind, ExprKind::String(_)),
        );
        self.program.names.declare_symbol(&name, is_quoted, self.sources).map(Some)
    }

    fn resolve_routine(
        &mut self,
        kind: ModelKind,
        body_kind: BodyKind,
        declaration: &tree::Routine,
        variable_count: usize,
        payoff_keywords: &mut Vec<Name>,
    ) -> Result<IrRoutine, Diagnostic> {
        (self.body_kind, self.frame_size) = (body_kind, variable_count);
        let instructions = self.with_nested_scope(|resolver| {
            declaration
                .parameters
                .iter()
                .try_for_each(|parameter| resolver.declare_argument(parameter))?;
            if body_kind == BodyKind::Step && declaration.parameters.is_empty() {
                // The slot of a Markov chain's implicit action.
                resolver.allocate_slot();
            }
            let mut writer = RoutineBuilder {
                resolver,
                kind: Some(kind),
                instructions: Vec::new(),
                payoff_keywords,
            };
            writer.emit_block(&declaration.body).map(|()| writer.instructions)
        })?;
        let (span, output_keyword) =
            (declaration.name.span, if body_kind == BodyKind::Act { "choose" } else { "observe" });
        let requires_output = body_kind == BodyKind::Act || kind == ModelKind::Environment;
        if requires_output && !instructions.iter().any(IrInstruction::writes_output) {
            return Err(Diagnostic::new(format!(
                "this `{}` has no `{output_keyword}`",
                declaration.name.text
            ))
            .with_span(span));
        }
        Ok(IrRoutine {
            instructions,
            argument_count: declaration.parameters.len(),
            frame_size: self.frame_size,
            output_keyword,
            forbids_param_comparisons: true,
            span,
        })
    }
}

impl RoutineBuilder<'_, '_> {
    /// Emits the initialiser of `variable`, and returns whether it has a beta prior.
    fn emit_initializer(
        &mut self,
        variable: &tree::Variable,
        slot: usize,
    ) -> Result<bool, Diagnostic> {
        let (name, span) = (&variable.name, variable.name.span);
        if let Initializer::Draw(prior) = &variable.initializer
            && let Some(call) = self.resolver.match_built_in_call(prior, "beta")
        {
            check_arguments(call, &["a", "b"], &[], prior.span)?;
            if variable.domain.is_some() {
                return Err(
                    Diagnostic::new("a variable with a beta prior takes no domain").with_span(span)
                );
            }
            let pseudo_counts = IrNode::new(
                Op::BetaPrior,
                self.resolver.resolve_expressions(&call.arguments)?,
                prior.span,
            );
            self.emit(Opcode::Assign(AssignTarget::Slot(slot)), pseudo_counts, span);
            return self.resolver.declare_local(name, Local::BetaPrior(slot), 0).map(|()| true);
        }
        let declare = |resolver: &mut Resolver<'_>| {
            resolver
                .declare_local(name, Local::Variable(slot), 0)
                .map(|()| AssignTarget::Slot(slot))
        };
        self.emit_assignment(&variable.initializer, span, declare).map(|()| false)
    }
}

/// Fails if `step`, that of a Markov chain, has a `require`.
fn check_no_action_guard(step: &IrRoutine) -> Result<(), Diagnostic> {
    match step.instructions.iter().find(|instruction| matches!(instruction.opcode, Opcode::Require))
    {
        None => Ok(()),
        Some(guard) => {
            Err(Diagnostic::new("`require` restricts an action, but this `step` has none")
                .with_span(guard.span)
                .with_help("write `step(a)`, or end the episode with `terminate`"))
        }
    }
}

/// Finds the body of `model` that `keyword` introduces. Fails if it is duplicated or has the wrong
/// number of parameters.
fn find_routine<'m>(
    model: &'m tree::Model,
    keyword: &str,
) -> Result<Option<&'m tree::Routine>, Diagnostic> {
    let mut matches = model.routines.iter().filter(|routine| routine.name.text == keyword);
    let Some(first) = matches.next() else { return Ok(None) };
    if let Some(second) = matches.next() {
        return Err(
            Diagnostic::new(format!("`{keyword}` is declared twice")).with_span(second.name.span)
        );
    }
    let (arity, usage) = match keyword {
        "start" => (0..=0, "`start { }`"),
        "step" => (0..=1, "`step(a) { }`, where a is the action, or `step { }` for a Markov chain"),
        "act" => (0..=1, "`act { }` or `act(s) { }`"),
        _ => (2..=2, "`update(a, o) { }`, with the action and the observation"),
    };
    if !arity.contains(&first.parameters.len()) {
        return Err(Diagnostic::new(format!("expected {usage}")).with_span(first.name.span));
    }
    Ok(Some(first))
}
