//! A compiled problem.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::prelude::*;
use pyo3::types::PyDict;
use rlproof::Error;
use rlproof::claims::{BadInput, Detail, Options, Problem};
use rlproof::compile::{self, read_stream};
use rlproof::model::{Allowance, Sense};
use rlproof::solve::Solvers;

use crate::error::convert_diagnostic;
use crate::report::export_report;
use crate::values::{export_pieces, import_value};
use crate::worker::{Limits, STACK_BYTES, run_interruptibly};

#[pyfunction]
pub fn read_text(py: Python<'_>, path: PathBuf) -> PyResult<String> {
    py.detach(|| compile::read_text(&path)).map_err(convert_diagnostic)
}

#[pyclass(frozen, module = "rlproof._native")]
pub struct CompiledProblem {
    problem: Arc<Mutex<Problem>>,
    #[pyo3(get)]
    parameters: Vec<String>,
    #[pyo3(get)]
    statement_sources: Vec<String>,
}

impl CompiledProblem {
    fn run_locked<T: Send + 'static>(
        &self,
        py: Python<'_>,
        limits: Limits,
        work: impl FnOnce(&mut Problem, Allowance) -> Result<T, Error> + Send + 'static,
    ) -> PyResult<T> {
        let problem = self.problem.clone();
        run_interruptibly(py, limits, move |allowance| {
            work(&mut problem.lock().unwrap_or_else(PoisonError::into_inner), allowance)
        })
    }
}

#[pymethods]
impl CompiledProblem {
    #[new]
    fn new(
        py: Python<'_>,
        path: PathBuf,
        text: String,
        properties: Option<(PathBuf, String)>,
        settings: Vec<(String, String)>,
    ) -> PyResult<CompiledProblem> {
        let problem = run_interruptibly(py, Limits::default(), move |_| {
            let text = read_stream(text.as_bytes(), &path).map_err(BadInput::from)?;
            Ok(match &properties {
                Some((name, source)) => {
                    Problem::parse_with_properties(&path, &text, (name, source), &settings)?
                }
                None => Problem::parse(&path, &text, &settings)?,
            })
        })?;
        let statements = problem.program().statements().iter();
        Ok(CompiledProblem {
            parameters: problem.params().iter().map(|param| param.name.clone()).collect(),
            statement_sources: statements
                .map(|statement| problem.sources().get_file(statement.span.file).name.clone())
                .collect(),
            problem: Arc::new(Mutex::new(problem)),
        })
    }

    fn evaluate<'py>(
        &self,
        py: Python<'py>,
        text: String,
        variables: Bound<'py, PyDict>,
        limits: Limits,
    ) -> PyResult<Bound<'py, PyAny>> {
        let names: Vec<String> = variables.keys().extract()?;
        let values = variables.iter().map(|(_, value)| import_value(&value));
        let values = values.collect::<PyResult<Vec<_>>>()?;
        let pieces = self.run_locked(py, limits, move |problem, allowance| {
            let names: Vec<&str> = names.iter().map(String::as_str).collect();
            let expression = match names[..] {
                [] => problem.compile_query("<expression>", &text)?,
                _ => problem.expression("<expression>", &text, &names)?,
            };
            let pieces = problem.evaluate(&expression, &values, &Solvers, &allowance);
            pieces.map_err(|stop| Error::from_stop(stop, problem))
        })?;
        export_pieces(py, &pieces)
    }

    fn check<'py>(
        &self,
        py: Python<'py>,
        first_index: usize,
        with_proof: bool,
        limits: Limits,
    ) -> PyResult<Bound<'py, PyAny>> {
        let detail = if with_proof { Detail::Summary } else { Detail::None };
        // The threads of rayon's global pool would be missing in a forked process.
        let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build();
        let pool = pool.map_err(std::io::Error::other)?;
        let report = self.run_locked(py, limits, move |problem, limits| {
            let options = Options { limits, detail, ..Options::default() };
            Ok(pool.install(|| problem.check_from(first_index, &Solvers, &options))?)
        })?;
        export_report(py, &report)
    }

    fn list_payoff_kinds(&self, py: Python<'_>) -> PyResult<Vec<&'static str>> {
        self.run_locked(py, Limits::default(), |problem, allowance| {
            let parts = problem.in_cells(&Solvers, &allowance, |it| it.get_objective(), |_| false);
            let parts = parts.map_err(|stop| Error::from_stop(stop, problem))?;
            let senses = parts.into_iter().filter_map(|(_, objective)| Some(objective?.sense));
            Ok(senses.map(|it| if it == Sense::Reward { "reward" } else { "loss" }).collect())
        })
    }
}
