//! Loads a file and its transitive imports.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::imported_objective::{DeclaredObjective, ImportedObjective};
use super::names::Resolution;
use crate::compile::SourceLoader;
use crate::compile::ir::IrNode;
use crate::compile::limits::{MAX_FILE_BYTES, MAX_IMPORT_DEPTH};
use crate::compile::program::{
    Dependencies, Expression, ObjectiveDecl, Program, UniqueDeclaration,
};
use crate::compile::source::{check_size, is_markdown, is_prism_file, read_import};
use crate::diagnostic::{Diagnostic, Sources, Span};
use crate::model::{Object, Recipe, Value};
use crate::syntax::tree::Name;
use crate::{formats, syntax};

const STANDARD_LIBRARY: &str = include_str!("../std.rlp");

/// Whether a line of the standard library starts the public declaration of `name`.
pub(super) fn is_declared_in_std(name: &str) -> bool {
    let declarations = STANDARD_LIBRARY
        .lines()
        .filter_map(|line| line.strip_prefix("let ").or(line.strip_prefix("policy ")));
    let mut names = declarations.filter_map(|declaration| declaration.split([' ', '(']).next());
    !name.starts_with('_') && names.any(|declared| declared == name)
}

/// Builds a program by resolving declarations in order.
pub struct ProgramLoader<'a> {
    pub(super) program: Program,
    pub(super) sources: &'a mut Sources,
    pub(super) settings: &'a [(String, String)],
    source_loader: &'a dyn SourceLoader,
    /// The names of the parameters that `settings` fixed.
    pub(super) set_param_names: Vec<String>,
    /// Every occurrence of `reward` or `loss` as a payoff keyword.
    pub(super) payoff_keywords: Vec<Name>,
    pub(super) in_library: bool,
    pub(super) declared_objectives: Vec<DeclaredObjective>,
    pub(super) imported_objectives: Vec<ImportedObjective>,
    /// The source indices of the files in `import_stack`.
    open_file_indices: Vec<u32>,
    /// The stack of files being loaded, outermost first, each as its given and its canonical path.
    import_stack: Vec<(PathBuf, PathBuf)>,
    loaded_paths: FxHashSet<PathBuf>,
    /// The canonical path of each imported model file, by alias.
    aliases: FxHashMap<String, PathBuf>,
}

impl<'a> ProgramLoader<'a> {
    /// Creates a loader that adds declarations to `program`.
    pub fn new(
        program: Program,
        settings: &'a [(String, String)],
        sources: &'a mut Sources,
        source_loader: &'a dyn SourceLoader,
    ) -> ProgramLoader<'a> {
        ProgramLoader {
            program,
            sources,
            settings,
            source_loader,
            set_param_names: Vec::new(),
            payoff_keywords: Vec::new(),
            in_library: false,
            declared_objectives: Vec::new(),
            imported_objectives: Vec::new(),
            open_file_indices: Vec::new(),
            import_stack: Vec::new(),
            loaded_paths: FxHashSet::default(),
            aliases: FxHashMap::default(),
        }
    }

    /// Compiles `text`, the content of the file at `path`. `properties` is the path and the content
    /// of a properties file for it.
    pub fn load(
        mut self,
        path: &Path,
        text: &str,
        properties: Option<(&Path, &str)>,
    ) -> Result<Program, Diagnostic> {
        if is_prism_file(path) {
            self.load_prism_file(path, text, properties)?;
        } else if properties.is_some() {
            return Err(Diagnostic::new(format!(
                "a properties file requires a PRISM model (.prism, .pm or .nm), found {}",
                path.display()
            )));
        } else if formats::is_model_file(path) {
            self.load_model_file(path, text, None)?;
        } else {
            self.load_problem(path, text)?;
        }
        self.check_settings()?;
        self.check_imported_objectives()?;
        self.check_payoff_keywords()?;
        Ok(self.program)
    }

    pub(super) fn is_importing(&self) -> bool {
        self.import_stack.len() > 1
    }

    pub(super) fn load_import(
        &mut self,
        target: &Name,
        alias: Option<&Name>,
    ) -> Result<(), Diagnostic> {
        let make_error = |message: String| Err(Diagnostic::new(message).with_span(target.span));
        let directory = self.import_stack.last().and_then(|(importer, _)| importer.parent());
        let path = directory.unwrap_or(Path::new("")).join(&target.text);
        let loader = self.source_loader;
        let (canonical_path, is_model_file) = (
            loader.canonicalize_path(&path),
            formats::is_model_file(&path) || is_prism_file(&path),
        );
        let read_source =
            || read_import(loader, &path).map_err(|diagnostic| diagnostic.with_span(target.span));
        match alias {
            Some(_) if !is_model_file => {
                make_error("`as` names a model in another format, and this is not one".into())
            }
            None if is_model_file => {
                make_error(format!("this model needs a name: `import \"{}\" as Name`", target.text))
            }
            Some(alias) if self.aliases.get(&alias.text) == Some(&canonical_path) => Ok(()),
            Some(alias) => {
                self.aliases.insert(alias.text.clone(), canonical_path);
                match is_prism_file(&path) {
                    true => self.import_prism_file(&path, &read_source()?, alias),
                    false => self.load_model_file(&path, &read_source()?, Some(alias)),
                }
                .map_err(|diagnostic| diagnostic.with_span(target.span))
            }
            None if target.text == "std" => self.load_standard_library(),
            None => match self.import_stack.iter().position(|(_, open)| *open == canonical_path) {
                Some(cycle_start) => {
                    let files = self.import_stack[cycle_start..]
                        .iter()
                        .map(|(file, _)| file)
                        .chain([&path]);
                    let files: Vec<_> = files.map(|file| file.display().to_string()).collect();
                    make_error(format!("the imports form a cycle: {}", files.join(" imports ")))
                }
                None if self.import_stack.len() > MAX_IMPORT_DEPTH => make_error(format!(
                    "imports are nested more than {MAX_IMPORT_DEPTH} levels deep"
                )),
                None if self.loaded_paths.insert(canonical_path) => {
                    self.load_problem(&path, &read_source()?)
                }
                None => Ok(()),
            },
        }
    }

    pub(super) fn add_source(&mut self, path: &Path, text: &str) -> Result<u32, Diagnostic> {
        check_size(path, text.len(), MAX_FILE_BYTES)?;
        Ok(self.sources.add(path.display().to_string(), text))
    }

    fn load_problem(&mut self, path: &Path, text: &str) -> Result<(), Diagnostic> {
        let file = self.add_source(path, text)?;
        let parse = if is_markdown(path) { syntax::parse_markdown } else { syntax::parse_problem };
        self.import_stack.push((path.to_owned(), self.source_loader.canonicalize_path(path)));
        self.open_file_indices.push(file);
        for declaration in parse(text, file)? {
            self.load_declaration(&declaration)?;
        }
        self.import_stack.pop();
        self.open_file_indices.pop();
        Ok(())
    }

    /// Resolves the standard library in a separate namespace, so that its names and the user's do
    /// not conflict.
    fn load_standard_library(&mut self) -> Result<(), Diagnostic> {
        if !self.loaded_paths.insert(PathBuf::new()) {
            return Ok(());
        }
        let user_names = std::mem::take(&mut self.program.names);
        self.in_library = true;
        self.load_problem(Path::new("std"), STANDARD_LIBRARY)?;
        self.in_library = false;
        let library = std::mem::replace(&mut self.program.names, user_names);
        self.program.names.import_library(library);
        Ok(())
    }

    /// Loads a model file. Its actions, observations and objective are the defaults for a program
    /// that declares none.
    fn load_model_file(
        &mut self,
        path: &Path,
        text: &str,
        alias: Option<&Name>,
    ) -> Result<(), Diagnostic> {
        let file = self.add_source(path, text)?;
        let default_name = Name { text: "Model".into(), span: Span { file, ..Span::default() } };
        let name = alias.unwrap_or(&default_name);
        let program = &mut self.program;
        let model = formats::read_model(file, self.sources, &mut program.names.symbols)?;
        self.imported_objectives.push(ImportedObjective {
            objective: model.objective.clone(),
            name: name.text.clone(),
            span: name.span,
            importers: self.open_file_indices.clone(),
        });
        let make_constant = |value: Value, uses| Expression {
            node: Arc::new(IrNode::new_constant(value, name.span)),
            frame_size: 0,
            dependencies: uses,
        };
        let objective = ObjectiveDecl {
            sense: model.objective.sense,
            discount: Some(make_constant(model.objective.discount.into(), Dependencies::default())),
            horizon: model
                .objective
                .horizon
                .map(|steps| make_constant(steps.into(), Dependencies::default())),
            average: model.objective.is_average,
            normalized: model.objective.is_normalized,
            deterministic: model.objective.is_deterministic,
        };
        program.objective.get_or_insert(UniqueDeclaration { value: objective, span: None });
        program.actions.get_or_insert(UniqueDeclaration {
            value: model.environment.actions().into(),
            span: None,
        });
        program.imported_observations.extend_from_slice(&model.observations);
        if !model.observations.is_empty() {
            program
                .observations
                .get_or_insert(UniqueDeclaration { value: model.observations.into(), span: None });
        }
        program.model_names.push(name.text.clone());
        let key = Recipe { declaration: Some(name.span), ..Recipe::built_in(&name.text, &[]) };
        let uses =
            Dependencies { group: Some(program.groups.new_set()), ..Dependencies::default() };
        self.declare_let(
            name,
            make_constant(Object::environment_from_recipe(key, model.environment).into(), uses),
            Resolution::Instance,
        )
    }

    /// Checks that every payoff keyword matches the objective's sense, so that a loss is never
    /// maximised.
    fn check_payoff_keywords(&self) -> Result<(), Diagnostic> {
        let objective_keyword =
            self.program.objective.as_ref().map(|objective| objective.value.sense.to_string());
        let Some(keyword) =
            objective_keyword.or_else(|| Some(self.payoff_keywords.first()?.text.clone()))
        else {
            return Ok(());
        };
        match self.payoff_keywords.iter().find(|occurrence| occurrence.text != keyword) {
            None => Ok(()),
            Some(occurrence) => Err(Diagnostic::new(format!(
                "this is a {}, but the objective is {keyword}",
                occurrence.text
            ))
            .with_span(occurrence.span)
            .with_help(format!(
                "write `{keyword}` with the opposite sign, or declare `objective {}`",
                occurrence.text
            ))),
        }
    }
}
