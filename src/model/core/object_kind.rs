//! The kinds of opaque objects.

use std::fmt;

/// The kind of an [`Object`](super::Object). Only objects of the same kind can be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ObjectKind {
    /// An environment, which may depend on the policy.
    Environment,
    /// A policy.
    Policy,
    /// A set of environments, or a supra-MDP.
    Hypothesis,
    /// An inframeasure on a finite set.
    Inframeasure,
    /// A set of parameter values.
    Region,
    /// A decimal on the right of `~=`, with its precision.
    DecimalLiteral,
    /// The name of a query, as an argument of another. The payload is its signature.
    QueryName,
    /// A property of a PRISM model.
    Property,
    /// The observation Nirvana.
    Nirvana,
}

impl ObjectKind {
    /// The kind, with its article, as messages name it.
    pub fn description(self) -> &'static str {
        match self {
            ObjectKind::Environment => "an environment",
            ObjectKind::Policy => "a policy",
            ObjectKind::Hypothesis => "a hypothesis",
            ObjectKind::Inframeasure => "an inframeasure",
            ObjectKind::Region => "a set of numbers",
            ObjectKind::DecimalLiteral => "a number",
            ObjectKind::QueryName => "a query",
            ObjectKind::Property => "a property",
            ObjectKind::Nirvana => "Nirvana",
        }
    }
}

impl fmt::Display for ObjectKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.description())
    }
}
