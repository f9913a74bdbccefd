//! What all queries of one statement share.

use std::cell::{Cell, RefCell};

use indexmap::IndexMap;

use super::event::{QueryEvent, QueryObserver};
use super::names::ValueNamer;
use crate::analysis::context::{AnalysisContext, Cache, StatementLog};
use crate::analysis::expected_return::AttainingPolicy;
use crate::compile::{Evaluator, Program};
use crate::kernel::Prover;
use crate::math::Real;
use crate::model::{Context, Value};

pub struct StatementState<'a> {
    pub program: &'a Program,
    pub evaluator: &'a Evaluator<'a>,
    pub names: ValueNamer<'a>,
    pub(super) cache: &'a Cache,
    prover: &'a dyn Prover,
    observer: Option<&'a dyn QueryObserver>,
    pub(super) log: StatementLog,
    /// The number of queries in progress. A model's body may make one inside another.
    depth: Cell<usize>,
    /// The latest bounds for each call, which the reason for an undecided verdict quotes.
    pub(super) bounds: RefCell<IndexMap<String, Real>>,
    /// Whether the statement prints a policy beside an optimal value.
    pub(super) shows_policy: Cell<bool>,
    /// The latest optimal value, and a policy that attains it.
    pub(super) attaining_policy: RefCell<Option<(Value, AttainingPolicy)>>,
}

impl<'a> StatementState<'a> {
    /// `evaluator` must belong to `program`, and must not have served another statement.
    pub fn new(
        program: &'a Program,
        evaluator: &'a Evaluator<'a>,
        cache: &'a Cache,
        prover: &'a dyn Prover,
        observer: Option<&'a dyn QueryObserver>,
    ) -> StatementState<'a> {
        let (log, depth, bounds, shows_policy, attaining_policy) = Default::default();
        let names = ValueNamer(evaluator);
        StatementState {
            program,
            evaluator,
            names,
            cache,
            prover,
            observer,
            log,
            depth,
            bounds,
            shows_policy,
            attaining_policy,
        }
    }

    /// The context for the analyses of a query that begins now.
    pub fn create_analysis<'b>(&'b self, evaluation: Context<'b>) -> AnalysisContext<'b> {
        let observer = self.observer.filter(|_| self.is_outermost()).map(|observer| observer as _);
        AnalysisContext {
            evaluation,
            prover: self.prover,
            cache: self.cache,
            log: &self.log,
            names: &self.names,
            observer,
        }
    }

    /// Whether no query is in progress.
    pub(super) fn is_outermost(&self) -> bool {
        self.depth.get() == 0
    }

    /// Calls `task`, during which queries are nested and report nothing.
    pub(super) fn run_nested<T>(&self, task: impl FnOnce() -> T) -> T {
        self.depth.set(self.depth.get() + 1);
        let result = task();
        self.depth.set(self.depth.get() - 1);
        result
    }

    /// Passes `event` to the observer, unless a query is in progress.
    pub(super) fn record_event(&self, event: QueryEvent<'_>) {
        if let Some(observer) = self.observer.filter(|_| self.is_outermost()) {
            observer.record_event(event);
        }
    }

    /// Passes `event` to the observer, if the query with the context `analysis` is outermost.
    pub(super) fn record_query_event(&self, analysis: &AnalysisContext<'_>, event: QueryEvent<'_>) {
        if let Some(observer) = self.observer.filter(|_| analysis.observer.is_some()) {
            observer.record_event(event);
        }
    }
}
