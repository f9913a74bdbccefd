//! A policy with its identity and its name.

use std::sync::Arc;

use super::context::{AnalysisContext, impl_key_part_by_value};
use crate::diagnostic::Diagnostic;
use crate::model::{Policy, Stop, Value};

/// The policy that a value holds.
#[derive(Clone)]
pub struct NamedPolicy {
    /// The value, which identifies the policy in cache keys.
    pub key: Value,
    /// Its name in messages and proofs.
    pub name: String,
    pub policy: Arc<dyn Policy>,
}

impl_key_part_by_value!(NamedPolicy, |policy: &NamedPolicy| policy.key.clone());

impl NamedPolicy {
    pub fn from_value(analysis: &AnalysisContext<'_>, value: &Value) -> Result<NamedPolicy, Stop> {
        let policy = value.as_policy()?.clone();
        Ok(NamedPolicy { policy, key: value.clone(), name: analysis.get_name(value) })
    }

    /// The error for comparing this policy with a deterministic optimum in `model` that it exceeds.
    pub fn make_exceeds_optimum_error(&self, model: &str) -> Stop {
        let message =
            format!("{} is strictly better than every deterministic policy in {model}", self.name);
        Diagnostic::new(message).with_help("pass `deterministic: false`").into()
    }
}
