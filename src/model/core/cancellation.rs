//! Cancelling a run from outside.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Cancels every run whose [`Allowance`](super::Allowance) holds a clone of this token.
///
/// Cancellation is permanent. Statements that are unfinished become undecided.
#[derive(Clone, Default)]
pub struct CancellationToken {
    is_cancelled: Arc<AtomicBool>,
    should_cancel: Option<Arc<dyn Fn() -> bool + Send + Sync>>,
}

impl CancellationToken {
    /// The reason given for a statement that was cancelled.
    pub(crate) const REASON: &str = "the run was interrupted";

    /// A token that is also cancelled as soon as `should_cancel` returns true. The threads that do
    /// the work call it, so a host needs no second thread.
    pub fn from_callback(should_cancel: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        CancellationToken { should_cancel: Some(Arc::new(should_cancel)), ..Self::default() }
    }

    /// Cancels this token and its clones.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    /// Whether the token is cancelled. Polls the callback if it is not yet.
    pub fn is_cancelled(&self) -> bool {
        let read_flag = || self.is_cancelled.load(Ordering::Relaxed);
        if !read_flag() && self.should_cancel.as_ref().is_some_and(|callback| callback()) {
            self.cancel();
        }
        read_flag()
    }
}

impl fmt::Debug for CancellationToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CancellationToken")
            .field("is_cancelled", &self.is_cancelled)
            .finish_non_exhaustive()
    }
}
