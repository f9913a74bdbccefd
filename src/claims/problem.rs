//! A compiled problem file, whose statements can be checked and whose expressions can be evaluated.

use std::path::Path;

use super::statement::check_statement;
use super::{CertificateFile, Detail, Piece, Report, Scope, Verdict};
use crate::analysis::context::Cache;
use crate::certificate::{EntryIndex, Replay};
use crate::compile::{Evaluator, Expression, FileSystemLoader, Program, SourceLoader, read_text};
use crate::diagnostic::{Diagnostic, Sources};
use crate::kernel::Prover;
use crate::math::{Cell, Param};
use crate::model::{Allowance, Budget, Context, Stop, Value};
use crate::parallel::map_in_parallel;
use crate::queries::{SIGNATURES, Session, StatementState, merge_pieces};

/// An input error: a diagnostic with the source text that it refers to.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{diagnostic}")]
pub struct BadInput {
    /// The diagnostic.
    pub diagnostic: Box<Diagnostic>,
    /// The source text.
    pub sources: Sources,
}

/// A diagnostic that refers to no source text.
impl From<Diagnostic> for BadInput {
    fn from(diagnostic: Diagnostic) -> BadInput {
        BadInput { diagnostic: Box::new(diagnostic), sources: Sources::default() }
    }
}

/// The options of a check.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The work and time limits of each statement.
    pub limits: Allowance,
    /// The level of detail of the proofs.
    pub detail: Detail,
    /// Whether to keep the certificates, for [`CertificateFile::from_report`].
    pub record_certificates: bool,
}

/// A compiled problem.
pub struct Problem {
    name: String,
    sources: Sources,
    program: Program,
}

impl Problem {
    /// Reads a `.rlp` file, the `rlp` blocks of a Markdown file, or a model in another format.
    ///
    /// Each of `settings` fixes a parameter: its name, and an expression for its value.
    pub fn load(path: &Path, settings: &[(String, String)]) -> Result<Problem, BadInput> {
        Problem::parse(path, &read_text(path)?, settings)
    }

    /// Compiles `text` as if it were read from `path`, which determines its format and its
    /// directory.
    pub fn parse(
        path: &Path,
        text: &str,
        settings: &[(String, String)],
    ) -> Result<Problem, BadInput> {
        Problem::parse_with_loader(path, text, settings, &FileSystemLoader)
    }

    /// [`Problem::parse`], with imports opened by `loader` instead of the file system.
    pub fn parse_with_loader(
        path: &Path,
        text: &str,
        settings: &[(String, String)],
        loader: &dyn SourceLoader,
    ) -> Result<Problem, BadInput> {
        Problem::compile_files(path, text, None, settings, loader)
    }

    /// [`Problem::parse`] for a PRISM model, whose statements are the properties in `properties`:
    /// the path and the text of a properties file.
    pub fn parse_with_properties(
        path: &Path,
        text: &str,
        properties: (&Path, &str),
        settings: &[(String, String)],
    ) -> Result<Problem, BadInput> {
        Problem::compile_files(path, text, Some(properties), settings, &FileSystemLoader)
    }

    fn compile_files(
        path: &Path,
        text: &str,
        properties: Option<(&Path, &str)>,
        settings: &[(String, String)],
        loader: &dyn SourceLoader,
    ) -> Result<Problem, BadInput> {
        let mut sources = Sources::default();
        match Program::compile(path, text, properties, &SIGNATURES, settings, &mut sources, loader)
        {
            Ok(program) => Ok(Problem { name: path.display().to_string(), sources, program }),
            Err(diagnostic) => Err(BadInput { diagnostic: Box::new(diagnostic), sources }),
        }
    }

    /// This problem in the [reference mode](Program::is_reference), which disables optimisations so
    /// that tests can compare verdicts with and without them.
    #[doc(hidden)]
    pub fn into_reference(mut self) -> Problem {
        self.program.enable_reference_mode();
        self
    }

    /// The compiled declarations.
    #[doc(hidden)]
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The source text that the spans of diagnostics refer to.
    pub fn sources(&self) -> &Sources {
        &self.sources
    }

    /// The parameters. The interval of one that is set is its value.
    pub fn params(&self) -> &[Param] {
        self.program.params()
    }

    /// Compiles the expression `text` in the file's scope. `name` is its source name in
    /// diagnostics.
    pub fn expression(
        &mut self,
        name: &str,
        text: &str,
        variables: &[&str],
    ) -> Result<Expression, BadInput> {
        let compiled = self.program.compile_expression(name, text, variables, &mut self.sources);
        compiled.map_err(|diagnostic| self.make_input_error(diagnostic))
    }

    /// [`Problem::expression`] with no variables, except that for a PRISM model `text` is a property
    /// unless it mentions `Model`.
    pub fn compile_query(&mut self, name: &str, text: &str) -> Result<Expression, BadInput> {
        let compiled = self.program.compile_query(name, text, &mut self.sources);
        compiled.map_err(|diagnostic| self.make_input_error(diagnostic))
    }

    /// Pairs a diagnostic with this problem's source text.
    pub fn make_input_error(&self, diagnostic: Diagnostic) -> BadInput {
        BadInput { diagnostic: Box::new(diagnostic), sources: self.sources.clone() }
    }

    /// The verdict on every statement, with certificates from `prover`.
    pub fn check(
        &self,
        prover: &(dyn Prover + Sync),
        options: &Options,
    ) -> Result<Report, BadInput> {
        self.check_streaming(prover, options, &|_, _| {})
    }

    /// [`Problem::check`], which also passes each verdict and its statement's index to `on_verdict`
    /// as soon as it is determined. The calls may be concurrent and out of order.
    pub fn check_streaming(
        &self,
        prover: &(dyn Prover + Sync),
        options: &Options,
        on_verdict: &(dyn Fn(usize, &Verdict) + Sync),
    ) -> Result<Report, BadInput> {
        self.check_all_statements(options, on_verdict, |statement, cache| {
            check_statement(self, statement, cache, prover, options)
        })
    }

    /// The verdict on every statement, from the kernel and a certificate file alone.
    pub fn recheck(&self, file: &CertificateFile, options: &Options) -> Result<Report, BadInput> {
        self.recheck_streaming(file, options, &|_, _| {})
    }

    /// [`Problem::recheck`], with `on_verdict` as in [`Problem::check_streaming`].
    pub fn recheck_streaming(
        &self,
        file: &CertificateFile,
        options: &Options,
        on_verdict: &(dyn Fn(usize, &Verdict) + Sync),
    ) -> Result<Report, BadInput> {
        let entries = EntryIndex::new(file);
        self.check_all_statements(options, on_verdict, |statement, cache| {
            let replay = Replay::new(&entries, statement, &options.limits);
            check_statement(self, statement, cache, &replay, options)
        })
    }

    /// A report on this problem that holds `verdicts`.
    pub(crate) fn create_report(&self, detail: Detail, verdicts: Vec<Verdict>) -> Report {
        Report { name: self.name.clone(), sources: self.sources.clone(), detail, verdicts }
    }

    /// The piecewise value of `expression`, with bounds as tight as the budget allows.
    ///
    /// The error is [`Stop::Invalid`] or [`Stop::Undecided`].
    pub fn evaluate(
        &self,
        expression: &Expression,
        variables: &[Value],
        prover: &dyn Prover,
        limits: &Allowance,
    ) -> Result<Vec<Piece>, Stop> {
        let visit = |scope: &Scope<'_>| scope.evaluate(expression, variables);
        let parts = self.in_cells(prover, limits, visit, Value::has_bounds);
        let parts = parts.map_err(|stop| stop.with_span(expression.span()))?;
        Ok(merge_pieces(parts.into_iter().map(|(cell, value)| (cell, value, None)).collect()))
    }

    /// Runs `visit` in each cell into which it splits the parameter space, in ascending order. Its
    /// evaluations share one cache.
    ///
    /// While `has_bounds` reports that a result holds bounds, they are tightened as far as the budget
    /// allows. The error is [`Stop::Invalid`] or [`Stop::Undecided`].
    pub fn in_cells<T>(
        &self,
        prover: &dyn Prover,
        limits: &Allowance,
        visit: impl Fn(&Scope<'_>) -> Result<T, Stop>,
        has_bounds: impl Fn(&T) -> bool,
    ) -> Result<Vec<(Cell, T)>, Stop> {
        let (evaluator, cache) = (Evaluator::new(&self.program), Cache::default());
        let session = Session(StatementState::new(&self.program, &evaluator, &cache, prover, None));
        let budget = Budget::new(limits);
        let visit = |context: &Context<'_>| visit(&Scope { state: &session.0, context });
        let parts = session.evaluate_with_refinement(&budget, visit, has_bounds)?;
        parts.into_iter().map(|(cell, result)| Ok((cell, result?))).collect()
    }

    fn create_full_cell(&self) -> Cell {
        Cell::from_params(self.params().to_vec())
    }

    /// Statements that share no model run on different cores. Those that do share a cache and run
    /// in order, so that the output and the certificates do not depend on the number of cores.
    fn check_all_statements(
        &self,
        options: &Options,
        on_verdict: &(dyn Fn(usize, &Verdict) + Sync),
        check: impl Fn(usize, &Cache) -> Verdict + Sync,
    ) -> Result<Report, BadInput> {
        let (cell, budget) = (self.create_full_cell(), Budget::new(&options.limits));
        let constants =
            Evaluator::new(&self.program).check_constants(&Context::new(&cell, &budget));
        if let Err(Stop::Invalid(diagnostic)) = constants {
            return Err(self.make_input_error(*diagnostic));
        }
        let check_group = |group: &Vec<usize>| -> Vec<(usize, Verdict)> {
            let cache = Cache::default();
            let verdicts = group.iter().map(|&index| match self.program.is_reference() {
                true => (index, check(index, &Cache::default())),
                false => (index, check(index, &cache)),
            });
            verdicts.inspect(|(index, verdict)| on_verdict(*index, verdict)).collect()
        };
        let mut verdicts = match &self.program.list_independent_groups()[..] {
            [only] => check_group(only),
            groups => map_in_parallel(groups, check_group).into_iter().flatten().collect(),
        };
        verdicts.sort_by_key(|(index, _)| *index);
        let verdicts = verdicts.into_iter().map(|(_, verdict)| verdict).collect();
        Ok(self.create_report(options.detail, verdicts))
    }
}
