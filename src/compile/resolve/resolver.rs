//! The local names of one definition, and its dependencies on top-level names.

use std::cmp::Ordering;

use super::names::{Resolution, add_suggestion};
use crate::compile::built_in::BUILT_INS;
use crate::compile::ir::{AssignTarget, EffectFlags, Global, IrNode, Op};
use crate::compile::limits::MAX_EXPRESSION_HEIGHT;
use crate::compile::program::{Dependencies, Expression, Program};
use crate::diagnostic::{Diagnostic, Sources, Span};
use crate::math::Real;
use crate::model::{Object, ObjectKind, Recipe};
use crate::syntax::tree::{Expr, Name, Pattern};

/// The special names that the resolver handles itself.
const INTRINSIC_NAMES: [&str; 11] = [
    "actions",
    "assert",
    "observations",
    "available",
    "inf",
    "forever",
    "expect",
    "chance",
    "policy_at",
    "murphy",
    "beta",
];

/// The definition that a local name resolves to.
#[derive(Clone, Copy)]
pub(super) enum Local {
    /// A `var` or a `let`, in its slot.
    Variable(usize),
    /// An argument or a loop variable, which is immutable.
    Immutable(usize),
    /// A `var` with a beta prior.
    BetaPrior(usize),
    /// An argument of the model.
    ModelArgument(usize),
}

/// The kind of body that is being resolved.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum BodyKind {
    TopLevel,
    Function,
    /// A domain, or a policy's `var`s and `update`.
    Memory,
    /// The `var`s and `start` of an environment or MDP.
    Start,
    Step,
    Act,
}

/// Resolves one definition.
pub struct Resolver<'a> {
    pub(super) program: &'a mut Program,
    pub(super) sources: &'a Sources,
    pub(super) locals: Vec<(String, Local)>,
    /// The number of allocated slots. Slots are never reused, so that backtracking over a draw
    /// restores all of them.
    pub(super) frame_size: usize,
    pub(super) dependencies: Dependencies,
    pub(super) body_kind: BodyKind,
    pub(super) effects: EffectFlags,
    /// The name that is being defined.
    pub(super) current_definition: Option<&'a str>,
}

impl<'a> Resolver<'a> {
    /// Creates a scope with no local names.
    pub fn new(program: &'a mut Program, sources: &'a Sources) -> Resolver<'a> {
        Resolver {
            program,
            sources,
            locals: Vec::new(),
            frame_size: 0,
            dependencies: Dependencies::default(),
            body_kind: BodyKind::TopLevel,
            effects: EffectFlags::default(),
            current_definition: None,
        }
    }

    /// Resolves `expr` as the scope's definition, and checks its height.
    pub fn into_expression(mut self, expr: &Expr) -> Result<Expression, Diagnostic> {
        let node = self.resolve_expression(expr)?;
        check_height(node.height, expr.span)?;
        Ok(Expression {
            node: node.into(),
            frame_size: self.frame_size,
            dependencies: self.dependencies,
        })
    }

    /// Declares the argument `name` in the next slot.
    pub fn declare_argument(&mut self, name: &Name) -> Result<(), Diagnostic> {
        let slot = self.allocate_slot();
        self.declare_local(name, Local::Immutable(slot), 0)
    }

    pub(super) fn allocate_slot(&mut self) -> usize {
        self.frame_size += 1;
        self.frame_size - 1
    }

    /// Declares the local `name`, which must differ from the names in `self.locals[group_start..]`.
    pub(super) fn declare_local(
        &mut self,
        name: &Name,
        local: Local,
        group_start: usize,
    ) -> Result<(), Diagnostic> {
        let text = &name.text;
        if self.program.names.symbols.get(text).is_some() {
            let diagnostic = Diagnostic::new(format!(
                "`{text}` is a symbol, so it cannot name a variable or an argument"
            ));
            return Err(diagnostic.with_span(name.span).with_help("choose another name"));
        } else if text != "_"
            && self.locals[group_start..].iter().any(|(local_name, _)| local_name == text)
        {
            return Err(Diagnostic::new(format!("`{text}` is declared twice")).with_span(name.span));
        }
        self.locals.push((text.clone(), local));
        Ok(())
    }

    /// Declares each name of `pattern` in a new slot.
    pub(super) fn declare_pattern(
        &mut self,
        pattern: &Pattern,
        make_local: fn(usize) -> Local,
    ) -> Result<AssignTarget, Diagnostic> {
        self.declare_pattern_in_group(pattern, make_local, self.locals.len())
    }

    fn declare_pattern_in_group(
        &mut self,
        pattern: &Pattern,
        make_local: fn(usize) -> Local,
        group_start: usize,
    ) -> Result<AssignTarget, Diagnostic> {
        match pattern {
            Pattern::Name(name) => {
                let slot = self.allocate_slot();
                self.declare_local(name, make_local(slot), group_start)
                    .map(|()| AssignTarget::Slot(slot))
            }
            Pattern::Tuple(parts, _) => {
                let parts = parts
                    .iter()
                    .map(|part| self.declare_pattern_in_group(part, make_local, group_start));
                parts.collect::<Result<_, _>>().map(AssignTarget::Tuple)
            }
        }
    }

    /// Calls `resolve` in a nested scope: the locals that it declares are removed afterwards.
    pub(super) fn with_nested_scope<T>(&mut self, resolve: impl FnOnce(&mut Self) -> T) -> T {
        let local_count = self.locals.len();
        let result = resolve(self);
        self.locals.truncate(local_count);
        result
    }

    pub(super) fn find_local(&self, name: &str) -> Option<Local> {
        self.locals.iter().rev().find(|(local_name, _)| local_name == name).map(|(_, local)| *local)
    }

    /// Adds the dependencies of a referenced definition. If `is_evaluated_here`, also adds the
    /// globals that it reads and its parameter-binding query.
    pub(super) fn inherit_dependencies(&mut self, other: &Dependencies, is_evaluated_here: bool) {
        let dependencies = &mut self.dependencies;
        dependencies.params.extend(&other.params);
        dependencies.has_query |= other.has_query;
        dependencies.has_membership_test |= other.has_membership_test;
        dependencies.reads_payoffs |= other.reads_payoffs;
        if let Some(group) = other.group {
            self.program.groups.union(*dependencies.group.get_or_insert(group), group);
        }
        if is_evaluated_here {
            dependencies.required_globals.extend(&other.required_globals);
            dependencies.binder_span = dependencies.binder_span.or(other.binder_span);
        }
    }

    pub(super) fn reference_global(&mut self, global: Global, span: Span) -> IrNode {
        self.dependencies.required_globals.insert(global);
        match global {
            Global::Let(index) => {
                let dependencies = Dependencies {
                    required_globals: Default::default(),
                    ..self.program.lets[index].expression.dependencies.clone()
                };
                self.inherit_dependencies(&dependencies, false);
            }
            Global::Param(index) => self.dependencies.params.extend([index]),
            Global::Payoffs => self.dependencies.reads_payoffs = true,
            _ => {}
        }
        IrNode::new_leaf(Op::Global(global), span)
    }

    /// Resolves the identifier `name` outside a call position.
    pub(super) fn resolve_name(&mut self, name: &str, span: Span) -> Result<IrNode, Diagnostic> {
        let make_error = |message: String| Err(Diagnostic::new(message).with_span(span));
        match self.find_local(name) {
            Some(Local::Variable(slot) | Local::Immutable(slot)) => {
                return Ok(IrNode::new_leaf(Op::Local(slot), span));
            }
            Some(Local::ModelArgument(index)) => {
                return Ok(IrNode::new_leaf(Op::Argument(index), span));
            }
            Some(Local::BetaPrior(_)) => {
                return make_error(format!(
                    "`{name}` has a beta prior, so its only use is in a draw `~ flip({name})`"
                ));
            }
            None => {}
        }
        let make_arity_error = |parameters: &[String]| {
            make_error(format!("`{name}` requires arguments: `{name}({})`", parameters.join(", ")))
        };
        match self.program.names.get(name) {
            Some(&Resolution::Symbol(symbol)) => Ok(IrNode::new_constant(symbol, span)),
            Some(&(Resolution::Let(index) | Resolution::Instance(index))) => {
                Ok(self.reference_global(Global::Let(index), span))
            }
            Some(&Resolution::Param(index)) => {
                Ok(self.reference_global(Global::Param(index), span))
            }
            Some(Resolution::Function(function, _)) => make_arity_error(&function.parameters),
            Some(Resolution::Prism(model)) => self.resolve_prism_name(&model.clone(), span),
            Some(Resolution::Model(model, _)) => make_arity_error(&model.parameters),
            None => match self.program.names.symbols.get(name) {
                Some(symbol) => Ok(IrNode::new_constant(symbol, span)),
                None => self.resolve_built_in_name(name, span),
            },
        }
    }

    fn resolve_built_in_name(&mut self, name: &str, span: Span) -> Result<IrNode, Diagnostic> {
        // A body runs only after the entire file is compiled, so a library need not declare these
        // lists.
        let is_deferred = self.body_kind != BodyKind::TopLevel;
        match name {
            "actions" if is_deferred || self.program.actions.is_some() => {
                Ok(self.reference_global(Global::Actions, span))
            }
            "observations" if is_deferred || self.program.observations.is_some() => {
                Ok(self.reference_global(Global::Observations, span))
            }
            "available" => {
                self.check_body_kind(
                    &[BodyKind::Act],
                    "`available` is defined only inside a policy's `act`",
                    span,
                )?;
                self.effects.reads_available = true;
                Ok(IrNode::new_leaf(Op::Available, span))
            }
            "inf" | "forever" => Ok(IrNode::new_constant(Real::Infinite(Ordering::Greater), span)),
            _ => Err(self.make_unknown_name_error(name, span)),
        }
    }

    /// Resolves `name` as a query that is passed to another query, unless it is shadowed.
    pub(super) fn resolve_query_name(&self, name: &str, span: Span) -> Option<IrNode> {
        let names = &self.program.names;
        let is_shadowed = self.find_local(name).is_some()
            || names.get(name).is_some()
            || names.symbols.get(name).is_some();
        let signature = *self.program.queries.iter().find(|query| query.name == name)?;
        let object = Object::new(ObjectKind::QueryName, Recipe::built_in(name, &[]), signature);
        (!is_shadowed).then(|| IrNode::new_constant(object, span))
    }

    pub(super) fn check_body_kind(
        &self,
        allowed_kinds: &[BodyKind],
        message: &str,
        span: Span,
    ) -> Result<(), Diagnostic> {
        if allowed_kinds.contains(&self.body_kind) {
            Ok(())
        } else {
            Err(Diagnostic::new(message).with_span(span))
        }
    }

    /// The diagnostic for an unresolved `name`.
    pub(super) fn make_unknown_name_error(&self, name: &str, span: Span) -> Diagnostic {
        let queries = self.program.queries.iter().map(|query| query.name);
        let functions = BUILT_INS.iter().map(|(_, name, _)| *name).chain(queries);
        if self.current_definition == Some(name) {
            return Diagnostic::new(format!(
                "`{name}` is used in its own definition, but recursion is not supported"
            ))
            .with_span(span);
        } else if functions.clone().any(|function| function == name) {
            return Diagnostic::new(format!("`{name}` requires an argument list in `( )`"))
                .with_span(span);
        }
        let diagnostic = Diagnostic::new(format!("`{name}` is not declared")).with_span(span);
        if super::import::is_declared_in_std(name) {
            return diagnostic.with_help("it is in the standard library: add `import \"std\"`");
        }
        let diagnostic = diagnostic.with_help(
            "declare a name before its first use, with `let`, `symbols` or another declaration",
        );
        let locals = self.locals.iter().map(|(local, _)| local.as_str());
        let candidates = locals.chain(self.program.names.iter_names()).chain(["true", "false"]);
        add_suggestion(
            diagnostic,
            name,
            candidates.chain(functions.chain(INTRINSIC_NAMES).map(|name| -> &str { name })),
        )
    }
}

/// Fails if `height` exceeds [`MAX_EXPRESSION_HEIGHT`], which bounds stack usage.
pub fn check_height(height: u32, span: Span) -> Result<(), Diagnostic> {
    if height <= MAX_EXPRESSION_HEIGHT {
        return Ok(());
    }
    Err(Diagnostic::new(format!(
        "with the functions that it calls, this is nested more than {MAX_EXPRESSION_HEIGHT} \
         levels deep"
    ))
    .with_span(span))
}
