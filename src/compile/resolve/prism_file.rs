//! Loads PRISM models and properties files.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use num_traits::{One, Zero};

use super::import::ProgramLoader;
use super::names::Resolution;
use super::prism_call::PrismResolution;
use super::resolver::Resolver;
use crate::compile::StatementKind;
use crate::compile::prism::{EnvironmentConstructor, ModelDefinition, PrismCompiler};
use crate::compile::program::{
    CompiledStatement, Expression, LetDecl, ObjectiveDecl, Program, UniqueDeclaration,
};
use crate::diagnostic::{Diagnostic, Sources, Span};
use crate::math::{Bound, Interval, Param, Rational};
use crate::model::Sense;
use crate::syntax::prism::tree::{PropertyFile, Type};
use crate::syntax::tree::{Call, DeclarationKind, Name};
use crate::syntax::{self, prism};

/// The name of the model of a PRISM file that is not imported.
const MAIN_MODEL_NAME: &str = "Model";

impl ProgramLoader<'_> {
    /// Loads the model at `path` as `Model`, with the `properties` file as the statements.
    pub(super) fn load_prism_file(
        &mut self,
        path: &Path,
        text: &str,
        properties: Option<(&Path, &str)>,
    ) -> Result<(), Diagnostic> {
        let file = self.add_source(path, text)?;
        let model = prism::parse_model(text, file)?;
        let properties = match properties {
            Some((path, text)) => prism::parse_properties(text, self.add_source(path, text)?)?,
            None => PropertyFile::default(),
        };
        let mut values = Vec::new();
        for (index, (name, text)) in self.settings.iter().enumerate() {
            let is_overridden = self.settings[index + 1..].iter().any(|(other, _)| other == name);
            if is_overridden || is_interval(text) {
                continue;
            }
            let value =
                prism::parse_value(text, self.sources.add(format!("--set {name}"), &**text))?;
            values.push((name.as_str(), value));
            self.set_param_names.push(name.clone());
        }
        let symbols = &mut self.program.names.symbols;
        let compiler = PrismCompiler::new(model, properties, values, symbols, self.sources)?;
        self.declare_constants_as_params(&compiler.definition)?;
        let (discount, horizon, average, normalized, deterministic) = Default::default();
        let value = ObjectiveDecl {
            sense: Sense::Reward,
            discount,
            horizon,
            average,
            normalized,
            deterministic,
        };
        self.program.objective = Some(UniqueDeclaration { value, span: None });
        let name = Name { text: MAIN_MODEL_NAME.into(), span: Span { file, ..Span::default() } };
        self.declare_prism_model(&name, &compiler.definition, true)?;
        for (name, property) in compiler.list_properties() {
            let (expression, value_type) =
                match self.create_resolver().resolve_property(&compiler, property) {
                    Err(error) if prism::is_unsupported_error(&error) => (
                        self.create_resolver().resolve_unsupported_property(error, property.span),
                        Type::Bool,
                    ),
                    result => result?,
                };
            self.program.statements.push(CompiledStatement {
                kind: if value_type == Type::Bool {
                    StatementKind::Claim
                } else {
                    StatementKind::Show
                },
                title: name.as_ref().map(|name| name.text.clone()),
                span: name
                    .as_ref()
                    .map_or(property.span, |name| name.span.extend_to(property.span)),
                expression,
            });
        }
        self.program.prism = Some(Arc::new(compiler));
        Ok(())
    }

    /// Loads the model at `path` under the name `alias`.
    pub(super) fn import_prism_file(
        &mut self,
        path: &Path,
        text: &str,
        alias: &Name,
    ) -> Result<(), Diagnostic> {
        let model = prism::parse_model(text, self.add_source(path, text)?)?;
        let (properties, symbols) = (PropertyFile::default(), &mut self.program.names.symbols);
        let compiler = PrismCompiler::new(model, properties, Vec::new(), symbols, self.sources)?;
        self.declare_prism_model(alias, &compiler.definition, false)
    }

    /// Declares a parameter for each `double` constant that has no value.
    fn declare_constants_as_params(
        &mut self,
        definition: &ModelDefinition,
    ) -> Result<(), Diagnostic> {
        let is_probability = definition.find_probability_constants();
        for (index, constant) in definition.list_arguments() {
            let (name, value_type) = (&constant.name, constant.value_type);
            if value_type != Type::Double {
                let message = format!("the `{value_type}` constant `{}` has no value", name.text);
                let help = format!("give it one with `--set {}=VALUE`", name.text);
                return Err(Diagnostic::new(message).with_span(name.span).with_help(help));
            }
            let setting = self.settings.iter().rfind(|(setting, _)| *setting == name.text);
            if setting.is_none() {
                self.program.implicit_params.push(self.program.params.len());
            }
            let (low, high) = match setting {
                Some((_, interval)) => self.evaluate_interval_setting(name, interval)?,
                None if is_probability[index] => {
                    (Bound::Open(Rational::zero()), Bound::Open(Rational::one()))
                }
                None => (Bound::Open(Rational::zero()), Bound::Infinite),
            };
            let resolution = Resolution::Param(self.program.params.len());
            self.program.names.declare(name, resolution, self.sources)?;
            self.program.params.push(Param { name: name.text.clone(), low, high });
        }
        Ok(())
    }

    fn evaluate_interval_setting(
        &mut self,
        name: &Name,
        interval: &str,
    ) -> Result<(Bound, Bound), Diagnostic> {
        self.set_param_names.push(name.text.clone());
        let text = format!("param {} in {interval}", name.text);
        let file = self.sources.add(format!("--set {}", name.text), text.as_str());
        match &syntax::parse_problem(&text, file)?[..] {
            [syntax::tree::Declaration { kind: DeclarationKind::Params(_, low, high), .. }] => {
                self.evaluate_interval(name, low, high)
            }
            _ => Err(Diagnostic::new(format!(
                "expected one interval as the setting of `{}`",
                name.text
            ))),
        }
    }

    /// Declares `name`. The model's actions are the default for a program that declares none.
    fn declare_prism_model(
        &mut self,
        name: &Name,
        definition: &Arc<ModelDefinition>,
        takes_params: bool,
    ) -> Result<(), Diagnostic> {
        if let Some(value) = definition.list_action_symbols() {
            self.program.actions.get_or_insert(UniqueDeclaration { value, span: None });
        }
        let constructor =
            EnvironmentConstructor { definition: definition.clone(), name: name.clone() };
        let (constructor, group) = (Arc::new(constructor), self.program.groups.new_set());
        let mut model =
            PrismResolution { constructor, takes_params, default_instance: None, group };
        if takes_params || definition.list_arguments().next().is_none() {
            let call = Call { callee: name.clone(), arguments: Vec::new(), options: Vec::new() };
            let mut resolver = self.create_resolver();
            let node = Arc::new(resolver.resolve_prism_call(&model, &call, name.span)?);
            let expression =
                Expression { node, frame_size: 0, dependencies: resolver.dependencies };
            model.default_instance = Some(self.program.lets.len());
            self.program.model_names.push(name.text.clone());
            // Instantiation explores the model, so it must not happen unless a statement uses it.
            let (name, is_user_defined, shared_value) = (name.text.clone(), false, OnceLock::new());
            self.program.lets.push(LetDecl { name, expression, is_user_defined, shared_value });
        }
        self.program.names.declare(name, Resolution::Prism(model), self.sources)
    }
}

/// Whether the value `text` of a setting is an interval, such as `(0, 1/2]`.
fn is_interval(text: &str) -> bool {
    text.trim_start().starts_with(['(', '[']) && text.contains(',')
}

impl Program {
    /// The default interval of each PRISM constant that has no value and no setting, as text.
    pub fn describe_default_intervals(&self) -> impl Iterator<Item = String> {
        self.implicit_params.iter().map(|&index| {
            let param = &self.params[index];
            let condition = Interval::from_param(param).format_condition(&param.name);
            format!("{condition}, since the constant {} is not set", param.name)
        })
    }

    /// Compiles `text` as a property if the program is a PRISM file, unless `text` is an expression
    /// about `Model`. Otherwise it is [`Program::compile_expression`] with no variables.
    pub fn compile_query(
        &mut self,
        name: &str,
        text: &str,
        sources: &mut Sources,
    ) -> Result<Expression, Diagnostic> {
        let is_property = |compiler: &Arc<PrismCompiler>| {
            compiler.is_declared(MAIN_MODEL_NAME)
                || !prism::contains_identifier(text, MAIN_MODEL_NAME)
        };
        let Some(compiler) = self.prism.clone().filter(is_property) else {
            return self.compile_expression(name, text, &[], sources);
        };
        let property = prism::parse_property(text, sources.add(name, text))?;
        Ok(Resolver::new(self, sources).resolve_property(&compiler, &property)?.0)
    }
}
