//! The work and memory that one claim may use.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use super::{CancellationToken, Stop};
use crate::math::take_uncharged_work;

/// Units of work in the default budget. A unit is about one operation on word-sized rationals.
const DEFAULT_WORK_LIMIT: u64 = 3_000_000_000;
/// Bytes of graphs and tables in the default budget.
const DEFAULT_MEMORY_LIMIT: u64 = 1_500_000_000;
/// Units of work between two checks of the limits.
const CHECK_INTERVAL: u64 = 1 << 20;

/// The resource limits of each claim.
#[derive(Clone, Debug)]
pub struct Allowance {
    /// The multiplier of the default budget.
    pub multiplier: u64,
    /// The deadline, which applies whatever work remains.
    pub deadline: Option<Instant>,
    /// Stops the work when it is cancelled. It is polled as often as `deadline`.
    pub cancellation: Option<CancellationToken>,
    /// Counts the work done by all claims, for a progress display.
    pub progress: Option<Arc<AtomicU64>>,
}

impl Default for Allowance {
    fn default() -> Allowance {
        Allowance { multiplier: 1, deadline: None, cancellation: None, progress: None }
    }
}

/// Counts work instead of time, so that verdicts are the same on any machine.
#[derive(Debug, Default)]
pub struct Budget {
    limits: Allowance,
    used_work: Cell<u64>,
    reported_work: Cell<u64>,
    next_check: Cell<u64>,
    used_memory: Cell<u64>,
}

impl Budget {
    /// An unused budget with the given limits.
    pub fn new(allowance: &Allowance) -> Budget {
        take_uncharged_work();
        Budget { limits: allowance.clone(), ..Budget::default() }
    }

    /// Charges `work` units and the work of any sign queries since the previous charge. Fails if
    /// the budget is exhausted.
    #[inline]
    pub fn charge_work(&self, work: u64) -> Result<(), Stop> {
        let spent =
            self.used_work.get().saturating_add(work).saturating_add(take_uncharged_work() / 4);
        self.used_work.set(spent);
        if spent < self.next_check.get() { Ok(()) } else { self.check_limits() }
    }

    /// Charges `bytes` of retained memory. Fails if the limit is exceeded.
    #[inline]
    pub fn charge_memory(&self, bytes: u64) -> Result<(), Stop> {
        self.used_memory.set(self.used_memory.get().saturating_add(bytes));
        if self.used_memory.get() <= DEFAULT_MEMORY_LIMIT.saturating_mul(self.limits.multiplier) {
            return Ok(());
        }
        Err(Stop::undecided("the memory budget is exhausted; `--budget` raises it"))
    }

    /// Calls `task`, then refunds the memory that it charged. `task` must retain no memory.
    pub fn with_temporary_memory<T>(&self, task: impl FnOnce() -> T) -> T {
        let used_memory = self.used_memory.get();
        let result = task();
        self.used_memory.set(used_memory);
        result
    }

    /// Calls `task` with a sub-budget of the remaining work divided by `divisor`, and charges the
    /// work used to `self`. Exhausting the sub-budget does not exhaust `self`.
    pub fn with_sub_budget<T>(&self, divisor: u64, task: impl FnOnce(&Budget) -> T) -> T {
        let withheld = self.used_work() + (self.remaining_work() - self.remaining_work() / divisor);
        let sub_budget = Budget::new(&self.limits);
        sub_budget.used_work.set(withheld);
        sub_budget.reported_work.set(withheld);
        sub_budget.used_memory.set(self.used_memory());
        let result = task(&sub_budget);
        self.used_work.set(self.used_work().saturating_add(sub_budget.used_work() - withheld));
        result
    }

    /// Calls `task` with a new budget under the same limits, and charges nothing to `self`.
    pub fn with_separate_budget<T>(
        &self,
        task: impl FnOnce(&Budget) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        self.charge_work(0)?;
        let result = task(&Budget::new(&self.limits));
        take_uncharged_work();
        result
    }

    /// The work charged so far.
    pub fn used_work(&self) -> u64 {
        self.used_work.get()
    }

    /// The memory charged so far.
    pub fn used_memory(&self) -> u64 {
        self.used_memory.get()
    }

    /// The remaining work.
    pub fn remaining_work(&self) -> u64 {
        DEFAULT_WORK_LIMIT
            .saturating_mul(self.limits.multiplier)
            .saturating_sub(self.used_work.get())
    }

    /// The multiplier of the default budget, by which a method scales its own limits.
    pub fn multiplier(&self) -> u64 {
        self.limits.multiplier
    }

    #[cold]
    fn check_limits(&self) -> Result<(), Stop> {
        let spent = self.used_work.get();
        if let Some(progress) = &self.limits.progress {
            progress.fetch_add(spent - self.reported_work.replace(spent), Ordering::Relaxed);
        }
        if self.remaining_work() == 0 {
            return Err(Stop::undecided("the work budget is exhausted; `--budget` raises it"));
        }
        if self.limits.cancellation.as_ref().is_some_and(CancellationToken::is_cancelled) {
            return Err(Stop::undecided(CancellationToken::REASON));
        }
        if self.limits.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(Stop::undecided("the time limit set by `--timeout` expired"));
        }
        self.next_check.set(spent.saturating_add(CHECK_INTERVAL.min(self.remaining_work())));
        Ok(())
    }
}
