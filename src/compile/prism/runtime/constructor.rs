//! The IR operations that apply a PRISM model or property to the values of its constants.

use std::sync::Arc;

use super::environment::{
    EnvironmentOptions, PayoffSource, PrismEnvironment, StateTest, Termination,
};
use super::expression_table::ExpressionTable;
use super::instance::PrismInstance;
use crate::compile::ir::ObjectConstructor;
use crate::compile::prism::definition::{Filter, ModelDefinition, StateFormula};
use crate::diagnostic::{Sources, Span};
use crate::model::{Context, Object, ObjectKind, Recipe, Stop, Value};
use crate::syntax::tree::Name;

/// Constructs an environment from the model's arguments, followed by two lists of at most one item:
/// the reward structure, and the label at which an episode terminates.
pub struct EnvironmentConstructor {
    pub definition: Arc<ModelDefinition>,
    pub name: Name,
}

impl ObjectConstructor for EnvironmentConstructor {
    fn construct_object(
        &self,
        mut arguments: Vec<Value>,
        is_reference: bool,
        context: &Context<'_>,
    ) -> Result<Value, Stop> {
        let (definition, captures) = (&self.definition, arguments.split_off(arguments.len() - 2));
        let instance = Arc::new(PrismInstance::new(definition, &arguments, is_reference, context)?);
        let payoff = match captures[0].as_list()? {
            [key] => PayoffSource::Rewards(definition.find_reward_structure(key)?),
            _ if definition.reward_structures.is_empty() => PayoffSource::Zero,
            _ => PayoffSource::Rewards(0),
        };
        let labels = definition.labels.iter().map(|(_, node)| instance.fold_node(node, context));
        let (labels, slot_count) = (labels.collect::<Result<_, _>>()?, instance.count_variables());
        let labels = Arc::new(ExpressionTable::new(labels, slot_count, is_reference));
        let termination = match captures[1].as_list()? {
            [label] => {
                let index = definition.labels.iter().position(|(name, _)| name == label);
                let index = index.ok_or_else(|| label.make_type_error("a label of the model"))?;
                let labels = labels.clone();
                let target: StateTest = Arc::new(move |state, context| {
                    labels.evaluate(index, state, context)?.as_bool()
                });
                Some(Termination { target, invariant: None })
            }
            _ => None,
        };
        let options = EnvironmentOptions { payoff, counter_limit: 0, termination };
        let environment =
            PrismEnvironment::new(&instance, options, context)?.remove_unused_actions(context)?;
        let environment = PrismEnvironment { labels: Some(labels), ..environment };
        let recipe = Recipe {
            declaration: Some(self.name.span),
            captures,
            ..Recipe::built_in(&self.name.text, &arguments)
        };
        Ok(Object::environment_from_recipe(recipe, Arc::new(environment)).into())
    }
}

/// Constructs a [`BoundProperty`] from the model's arguments.
pub struct PropertyConstructor {
    pub definition: Arc<ModelDefinition>,
    pub filter: Arc<Filter>,
    /// The source text of the model and of the property.
    pub sources: Arc<Sources>,
}

/// A property with an unsupported construct. It is undecided, with `reason`.
pub struct UnsupportedProperty {
    pub reason: String,
}

impl ObjectConstructor for UnsupportedProperty {
    fn construct_object(&self, _: Vec<Value>, _: bool, _: &Context<'_>) -> Result<Value, Stop> {
        Err(Stop::undecided(self.reason.clone()))
    }
}

/// A property of an instantiated model.
pub struct BoundProperty {
    pub instance: Arc<PrismInstance>,
    /// A value that identifies `instance` in cache keys.
    pub instance_key: Value,
    pub filter: Arc<Filter>,
    sources: Arc<Sources>,
}

impl BoundProperty {
    /// The text of the predicate `formula`, on one line.
    pub fn format_formula(&self, formula: &StateFormula) -> String {
        let format_conjunct = |&(span, is_positive): &(Span, bool)| {
            format!(
                "{}({})",
                if is_positive { "" } else { "!" },
                self.sources.format_one_line(span)
            )
        };
        match &formula.conjuncts[..] {
            [] => self.sources.format_one_line(formula.node.span),
            conjuncts => conjuncts.iter().map(format_conjunct).collect::<Vec<_>>().join(" & "),
        }
    }
}

impl ObjectConstructor for PropertyConstructor {
    fn construct_object(
        &self,
        arguments: Vec<Value>,
        is_reference: bool,
        context: &Context<'_>,
    ) -> Result<Value, Stop> {
        let instance = PrismInstance::new(&self.definition, &arguments, is_reference, context)?;
        let make_recipe = |name: &str, span| Recipe {
            declaration: Some(span),
            captures: arguments.clone(),
            ..Recipe::built_in(name, &[])
        };
        let property = BoundProperty {
            instance: Arc::new(instance),
            instance_key: Object::new(
                ObjectKind::Property,
                make_recipe("", self.definition.span),
                (),
            )
            .into(),
            filter: self.filter.clone(),
            sources: self.sources.clone(),
        };
        let recipe = make_recipe(&self.sources.format_one_line(self.filter.span), self.filter.span);
        Ok(Object::new(ObjectKind::Property, recipe, property).into())
    }
}
