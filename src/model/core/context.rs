//! The parameter cell, budget and query handler of an evaluation.

use super::query_handler::NoQueryHandler;
use super::{Budget, QueryHandler};
use crate::math::Cell;

/// The inputs that every function of one evaluation shares.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The region of parameter space in which results must hold.
    pub cell: &'a Cell,
    /// The remaining work and memory.
    pub budget: &'a Budget,
    /// Evaluates the queries in an expression.
    pub query_handler: &'a dyn QueryHandler,
    /// The refinement level of bounds, from 0. It increases whenever they fail to decide a claim.
    pub refinement_level: u32,
}

impl<'a> Context<'a> {
    /// A context that cannot evaluate queries, for models written in Rust.
    pub fn new(cell: &'a Cell, budget: &'a Budget) -> Context<'a> {
        Context { cell, budget, query_handler: &NoQueryHandler, refinement_level: 0 }
    }

    /// A copy of the context with `cell` as its cell.
    pub fn with_cell<'b>(&self, cell: &'b Cell) -> Context<'b>
    where
        'a: 'b,
    {
        Context { cell, ..*self }
    }
}
