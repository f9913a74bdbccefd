//! The work limit of one sign query.

use std::cell::Cell;

thread_local! {
    /// The work done by queries on this thread that has not yet been charged to a claim's budget.
    static UNCHARGED_WORK: Cell<u64> = const { Cell::new(0) };
}

/// Records `work` word operations, to be charged to the budget of the running claim.
pub fn record_work(work: u64) {
    UNCHARGED_WORK.set(UNCHARGED_WORK.get().saturating_add(work));
}

/// The word operations recorded on this thread since the previous call.
#[inline]
pub fn take_uncharged_work() -> u64 {
    UNCHARGED_WORK.take()
}

/// The remaining work, approximately in machine-word operations.
pub struct WorkLimit(u64);

/// The work limit was exceeded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorkLimitExceeded;

impl WorkLimit {
    /// The limit for a query whose failure leaves a claim undecided. It corresponds to a few
    /// seconds.
    pub fn maximum() -> Self {
        Self(4_000_000_000)
    }

    /// The maximum limit divided by `divisor`, for a search that has a fallback.
    pub fn from_divisor(divisor: u64) -> Self {
        Self(Self::maximum().0 / divisor)
    }

    /// Charges `work` units before the work is done.
    pub fn charge_work(&mut self, work: u64) -> Result<(), WorkLimitExceeded> {
        self.0 = self.0.checked_sub(work).ok_or(WorkLimitExceeded)?;
        record_work(work);
        Ok(())
    }
}
