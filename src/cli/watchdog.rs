//! Ends the process on a signal, or when a task that does not poll its budget overruns `--timeout`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

use super::error::CliError;
use super::{get_exit_code, progress};
use crate::claims::Status;
use crate::model::CancellationToken;

/// The time after a timeout or a signal in which partial results may still be written.
const GRACE_PERIOD: Duration = Duration::from_secs(1);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Why work was abandoned.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Abort {
    Timeout,
    Signal(i32),
}

impl Abort {
    /// The reason for which unfinished work is undecided.
    pub fn get_reason(self) -> &'static str {
        match self {
            Abort::Timeout => "the time limit set by `--timeout` expired",
            Abort::Signal(_) => CancellationToken::REASON,
        }
    }
}

/// Runs `work`. If it overruns `deadline`, exits as undecided with a message that names `task`.
pub(super) fn enforce_timeout<T>(
    deadline: Option<Instant>,
    task: &str,
    work: impl FnOnce() -> T,
) -> T {
    enforce_timeout_with_status(deadline, task, Status::Undecided, work)
}

/// [`enforce_timeout`], for a run whose exit status is already at least `status`.
pub(super) fn enforce_timeout_with_status<T>(
    deadline: Option<Instant>,
    task: &str,
    status: Status,
    work: impl FnOnce() -> T,
) -> T {
    if deadline.is_none() {
        return work();
    }
    let on_abort = |abort: Abort| {
        status.max(CliError::Undecided(format!("{} while {task}", abort.get_reason())).report())
    };
    monitor(deadline, &AtomicUsize::new(0), on_abort, work)
}

/// Runs `work` with a token that SIGINT and SIGTERM cancel. On either signal, or if `work` overruns
/// `deadline`, calls `on_abort` on another thread, since blocked I/O polls no token. Then ends the
/// process: by the signal, or with the status that `on_abort` returns.
pub(super) fn supervise<T>(
    deadline: Option<Instant>,
    on_abort: impl FnOnce(Abort) -> Status + Send,
    work: impl FnOnce(CancellationToken) -> T,
) -> T {
    let (pending_signal, is_done) = (Arc::<AtomicUsize>::default(), Arc::<AtomicBool>::default());
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, is_done.clone())
            .and_then(|_| flag::register_usize(signal, pending_signal.clone(), signal as usize))
            .expect("SIGINT and SIGTERM can be caught");
    }
    let signal = pending_signal.clone();
    let token = CancellationToken::from_callback(move || signal.load(Ordering::SeqCst) != 0);
    monitor(deadline, &pending_signal, on_abort, || {
        let result = work(token);
        is_done.store(true, Ordering::SeqCst);
        result
    })
}

fn monitor<T>(
    deadline: Option<Instant>,
    pending_signal: &AtomicUsize,
    on_abort: impl FnOnce(Abort) -> Status + Send,
    work: impl FnOnce() -> T,
) -> T {
    let limit =
        deadline.and_then(|deadline| deadline.max(Instant::now()).checked_add(GRACE_PERIOD));
    let (sender, receiver) = mpsc::channel::<()>();
    let wait_for_abort = move || loop {
        let is_done = receiver.recv_timeout(POLL_INTERVAL) != Err(RecvTimeoutError::Timeout);
        match pending_signal.load(Ordering::SeqCst) {
            0 if is_done => return None,
            0 if limit.is_some_and(|limit| Instant::now() >= limit) => return Some(Abort::Timeout),
            0 => {}
            signal => return Some(Abort::Signal(signal as i32)),
        }
    };
    thread::scope(|scope| {
        scope.spawn(move || wait_for_abort().map(|abort| exit_process(abort, on_abort)));
        // Dropping the sender, also in a panic, ends the monitoring thread.
        let _sender = sender;
        work()
    })
}

fn exit_process(abort: Abort, on_abort: impl FnOnce(Abort) -> Status) {
    let raise_signal = move || {
        if let Abort::Signal(signal) = abort {
            _ = low_level::emulate_default_handler(signal);
        }
    };
    // A signal must end the process even if `on_abort` blocks on a full pipe.
    thread::spawn(move || {
        thread::sleep(GRACE_PERIOD);
        raise_signal();
    });
    progress::clear_bar();
    let status = on_abort(abort);
    raise_signal();
    std::process::exit(get_exit_code(status).into())
}
