//! The text by which messages and proofs refer to values.

use std::sync::Arc;

use crate::analysis::context::ValueNames;
use crate::compile::Evaluator;
use crate::math::Real;
use crate::model::{
    CanonicalPolicy, Object, ObjectKind, Policy, QueryCall, QueryId, QueryOption, QuerySignature,
    Recipe, Value,
};

/// The maximum length of a list or table that is written out.
const MAX_NAMED_ITEMS: usize = 12;
/// The maximum length of the text for a policy that has no name.
const MAX_POLICY_TEXT_LENGTH: usize = 80;

/// Names values by the `let`s that an evaluator has evaluated.
#[derive(Clone, Copy)]
pub struct ValueNamer<'a>(pub &'a Evaluator<'a>);

impl ValueNames for ValueNamer<'_> {
    fn get_name(&self, value: &Value) -> String {
        let is_object = |value: &Value| matches!(value, Value::Object(_));
        let is_named = match value {
            Value::List(class) => class.first().is_some_and(is_object),
            Value::Table(prior) => prior.iter().next().is_some_and(|(member, _)| is_object(member)),
            _ => is_object(value),
        };
        let name = is_named.then(|| self.0.find_let_name(value)).flatten();
        name.unwrap_or_else(|| match (value, self.format_expanded(value)) {
            (Value::Object(object), text)
                if object.kind() == ObjectKind::Policy && text.len() > MAX_POLICY_TEXT_LENGTH =>
            {
                format!("{}(…)", object.recipe().name)
            }
            (_, text) => text,
        })
    }
}

impl ValueNamer<'_> {
    /// [`ValueNames::get_name`], except that only the parts of `value` are given by name.
    pub fn format_expanded(&self, value: &Value) -> String {
        let format_items = |items: &[Value]| {
            items.iter().map(|item| self.get_name(item)).collect::<Vec<_>>().join(", ")
        };
        match value {
            Value::Object(object) => match object.recipe() {
                Recipe { name, arguments, .. } if arguments.is_empty() => name.to_string(),
                Recipe {
                    name, arguments, captures, constructor: Some(QueryId::Nirvana), ..
                } => match &captures[..] {
                    [Value::Tuple(option)] => {
                        format!("{name}({}, {}: {})", format_items(arguments), option[0], option[1])
                    }
                    _ => format!("{name}({})", format_items(arguments)),
                },
                Recipe { name, arguments, .. } => format!("{name}({})", format_items(arguments)),
            },
            Value::List(items) if items.len() <= MAX_NAMED_ITEMS => {
                format!("[{}]", format_items(items))
            }
            Value::Table(table) if table.len() <= MAX_NAMED_ITEMS => {
                let format_entry =
                    |(key, value)| format!("{}: {}", self.get_name(key), self.get_name(value));
                format!(
                    "{{{}}}",
                    table.all_entries().map(format_entry).collect::<Vec<_>>().join(", ")
                )
            }
            _ => value.to_short_string(),
        }
    }

    /// `call` in the syntax of the language, with its arguments evaluated.
    pub fn format_call(&self, signature: &QuerySignature, call: &QueryCall<'_>) -> String {
        let arguments = call.arguments.iter().map(|argument| self.get_name(argument));
        let options = call.options.iter().map(|(option, value)| match value {
            Value::Real(_) if *option == QueryOption::Horizon => "horizon: forever".to_owned(),
            _ => format!("{}: {}", option.name(), self.get_name(value)),
        });
        let arguments: Vec<String> = arguments.chain(options).collect();
        let name = signature.name;
        match (signature.id, &arguments[..]) {
            (Some(QueryId::In | QueryId::Equal), [left, right]) => format!("{left} {name} {right}"),
            (Some(QueryId::PrismProperty), [property]) => property.clone(),
            _ => format!("{name}({})", arguments.join(", ")),
        }
    }
}

/// Whether `value` is a found policy that prints its witness, which may not be canonical.
pub fn is_printed_as_example(value: &Value) -> bool {
    get_found_policy(value).is_some_and(|found| found.printable.is_none())
}

/// For output only: `value` under a recipe that lists its actions, if it is a found policy. A
/// closed form that is too long to print becomes its bounds.
pub fn to_printable(value: &Value) -> Value {
    if let Value::Real(real) = value
        && let Real::ClosedForm(form) = &**real
        && !form.is_printable()
    {
        return form.to_enclosure().into();
    }
    let (Some(found), Some(policy)) = (get_found_policy(value), value.payload::<Arc<dyn Policy>>())
    else {
        return value.clone();
    };
    let Value::Object(printed) = found.get_printed_policy() else { return value.clone() };
    let prefix = if found.printable.is_some() { "" } else { "one of possibly several: " };
    let Recipe { name, arguments, .. } = printed.recipe();
    let captures = vec![value.clone(), found.get_printed_policy().clone()];
    let recipe = Recipe { captures, ..Recipe::built_in(&format!("{prefix}{name}"), arguments) };
    Object::policy_from_recipe(recipe, policy.clone()).into()
}

fn get_found_policy(value: &Value) -> Option<&CanonicalPolicy> {
    value.payload::<Arc<dyn Policy>>()?.as_canonical()
}
