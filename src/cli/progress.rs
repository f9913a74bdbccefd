//! A progress bar on standard error, if that is a terminal.

use std::io::IsTerminal;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::model::{Allowance, Budget};

/// The delay before the bar is first drawn.
const INITIAL_DELAY: Duration = Duration::from_millis(500);
const REFRESH_INTERVAL: Duration = Duration::from_millis(100);

/// The bar, once it has been drawn.
static BAR: OnceLock<ProgressBar> = OnceLock::new();

/// Hides the bar while `write` runs, since both may use the same terminal.
pub(super) fn suspend_bar<T>(write: impl FnOnce() -> T) -> T {
    match BAR.get() {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}

/// Removes the bar from the terminal permanently.
pub(super) fn clear_bar() {
    BAR.get().inspect(|bar| bar.finish_and_clear());
}

/// Runs `task`, and displays the fraction of the budget that it has used.
pub(super) fn with_progress<T>(limits: Allowance, task: impl FnOnce(&Allowance) -> T) -> T {
    with_file_progress(limits, 1, |limits, _| task(limits))
}

/// Runs `task`, and displays its counter of completed files out of `file_count`.
pub(super) fn with_file_progress<T>(
    mut limits: Allowance,
    file_count: usize,
    task: impl FnOnce(&Allowance, &AtomicU64) -> T,
) -> T {
    let done_count = AtomicU64::new(0);
    if !std::io::stderr().is_terminal() {
        return task(&limits, &done_count);
    }
    let (work_used, budget) = (Arc::new(AtomicU64::new(0)), Budget::new(&limits).remaining_work());
    limits.progress = Some(work_used.clone());
    let update = |bar: &ProgressBar| {
        let (position, length, unit) = match (file_count, work_used.load(Ordering::Relaxed)) {
            // Each claim has its own budget, so the total for a file may exceed `budget`.
            (1, work_used) => {
                (work_used % budget * 100 / budget, 100, "% of a claim's budget".to_owned())
            }
            _ => (
                done_count.load(Ordering::Relaxed),
                file_count as u64,
                format!(" of {file_count} files"),
            ),
        };
        bar.set_length(length);
        bar.set_position(position);
        bar.set_message(unit);
    };
    let (sender, receiver) = mpsc::channel();
    std::thread::scope(|scope| {
        scope.spawn(move || draw_bar(&receiver, update));
        let _sender = sender;
        task(&limits, &done_count)
    })
}

/// Redraws the bar until the sender of `receiver` is dropped.
fn draw_bar(receiver: &Receiver<()>, update: impl Fn(&ProgressBar)) {
    let bar = ProgressBar::no_length();
    let mut timeout = INITIAL_DELAY;
    if let Ok(style) = ProgressStyle::with_template("{spinner} {elapsed} {bar:30} {pos}{msg}") {
        bar.set_style(style);
    }
    while receiver.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout) {
        update(BAR.get_or_init(|| bar.clone()));
        timeout = REFRESH_INTERVAL;
    }
    bar.finish_and_clear();
}
