//! What analyses record about the statement that is being evaluated.

use std::cell::{Cell, RefCell};

use indexmap::IndexSet;

use crate::math::Rational;
use crate::model::Sense;

/// The maximum number of counterexample searches in one evaluation. A claim may test thousands of
/// policies.
const MAX_SEARCHES: usize = 8;

/// An unchecked assumption on which a result depends.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Caveat {
    /// No step beyond the explored ones is an error.
    UnexploredSteps,
    /// The same for `model`, where such a step may have any expected payoff in `range`.
    UnexploredPayoffs { model: String, sense: Sense, range: [Rational; 2] },
}

/// The caveats and the number of counterexample searches of one evaluation of a statement.
#[derive(Default)]
pub struct StatementLog {
    caveats: RefCell<IndexSet<Caveat>>,
    /// The caveats of cached results, which later evaluations of the statement may reuse.
    cached_caveats: RefCell<IndexSet<Caveat>>,
    search_count: Cell<usize>,
}

impl StatementLog {
    /// Ends an evaluation, and returns its caveats.
    pub fn finish_evaluation(&self) -> IndexSet<Caveat> {
        self.search_count.set(0);
        let mut caveats = self.caveats.take();
        caveats.extend(self.cached_caveats.borrow().iter().cloned());
        caveats
    }

    pub(super) fn add_caveat(&self, caveat: Caveat, is_cached: bool) {
        if is_cached { &self.cached_caveats } else { &self.caveats }.borrow_mut().insert(caveat);
    }

    /// Counts a search, and returns whether it is within the limit.
    pub(super) fn count_search(&self) -> bool {
        self.search_count.replace(self.search_count.get() + 1) < MAX_SEARCHES
    }
}
