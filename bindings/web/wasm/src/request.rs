//! The request from the host.

use std::collections::BTreeMap;
use std::path::Path;

use rlproof::MemoryLoader;
use rlproof::claims::{BadInput, Problem};
use rlproof::diagnostic::Diagnostic;
use rlproof::views::ModelOptions;
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Request {
    /// The name of the file to load.
    entry: String,
    /// The name of the properties file, if `entry` is a PRISM model.
    properties: Option<String>,
    files: BTreeMap<String, String>,
    settings: Vec<(String, String)>,
    pub command: Command,
}

#[derive(Deserialize)]
#[serde(tag = "name", rename_all = "lowercase")]
pub enum Command {
    Check,
    Tree { model: ModelRequest, depth: Option<usize>, merge: bool },
    Solve { model: ModelRequest },
    Plot { expressions: Vec<String>, over: Option<String> },
}

#[derive(Deserialize)]
pub struct ModelRequest {
    env: Option<String>,
    policy: Option<String>,
    from: Option<String>,
    discount: Option<String>,
}

impl ModelRequest {
    pub fn to_options(&self) -> ModelOptions {
        ModelOptions {
            env: self.env.clone(),
            policy: self.policy.clone(),
            from: self.from.clone(),
            discount: self.discount.clone(),
            horizon: None,
        }
    }
}

impl Request {
    pub fn load_problem(&self) -> Result<Problem, BadInput> {
        let (path, text) = self.get_file(&self.entry)?;
        if let Some(name) = &self.properties {
            let properties = self.get_file(name)?;
            return Problem::parse_with_properties(path, text, properties, &self.settings);
        }
        let mut loader = MemoryLoader::default();
        for (name, contents) in &self.files {
            loader.insert_file(name, contents.as_str());
        }
        Problem::parse_with_loader(path, text, &self.settings, &loader)
    }

    fn get_file<'a>(&'a self, name: &'a str) -> Result<(&'a Path, &'a str), Diagnostic> {
        match self.files.get(name) {
            Some(text) => Ok((Path::new(name), text)),
            None => Err(Diagnostic::new(format!("there is no file named `{name}`"))),
        }
    }
}
