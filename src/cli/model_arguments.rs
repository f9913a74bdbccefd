//! The file and the model of `solve`, `tree` and `export`.

use std::path::PathBuf;

use super::error::CliError;
use super::input::InputArguments;
use crate::claims::Problem;
use crate::views::{ModelOptions, ModelSelection};

#[derive(clap::Args)]
pub(super) struct ModelArguments {
    /// A problem, a model in another format, or `-`
    file: PathBuf,
    #[command(flatten)]
    options: ModelOptions,
    #[command(flatten)]
    input: InputArguments,
}

impl ModelArguments {
    pub fn load(&self) -> Result<(Problem, ModelSelection), CliError> {
        let mut problem = self.input.load_problem(&self.file)?;
        let selection = self.options.compile_selection(&mut problem)?;
        Ok((problem, selection))
    }
}
