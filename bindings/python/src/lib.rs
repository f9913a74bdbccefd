//! The module `rlproof._native`. `python/rlproof/_native.pyi` documents its interface.

mod error;
mod mdp;
mod numbers;
mod problem;
mod report;
mod values;
mod worker;

use std::ffi::OsString;

use pyo3::prelude::*;

/// Runs the command line `arguments`, and returns the exit code.
#[pyfunction]
fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> PyResult<u8> {
    // The main thread of Python has too small a stack on some platforms.
    let handle = worker::spawn_thread(move || rlproof::cli::run_command(arguments))?;
    Ok(py.detach(|| handle.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        mdp::{Model, build_models},
        numbers::{read_discount, read_distribution, read_number},
        problem::{CompiledProblem, read_text},
        run_command,
    };
}
