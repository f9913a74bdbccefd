//! The list of all queries. The compiler refers to a query by its index in [`SIGNATURES`].

use std::sync::LazyLock;

use super::binder::BinderQuery;
use super::query_context::Query;
use super::{
    credal, derivative, enumeration, history, inframeasure, learnability, limits, mdp, objectives,
    operators, optimality, parameter_synthesis, prism, reachability, return_statistics,
    trace_equivalence, value_tables, values,
};
use crate::model::QuerySignature;

const FAMILIES: &[&[Query]] = &[
    history::QUERIES,
    mdp::QUERIES,
    values::QUERIES,
    value_tables::QUERIES,
    reachability::QUERIES,
    prism::QUERIES,
    optimality::QUERIES,
    return_statistics::QUERIES,
    objectives::QUERIES,
    trace_equivalence::QUERIES,
    enumeration::QUERIES,
    operators::QUERIES,
    learnability::QUERIES,
    credal::QUERIES,
    inframeasure::QUERIES,
];

pub static QUERIES: LazyLock<Vec<&Query>> =
    LazyLock::new(|| FAMILIES.iter().copied().flatten().collect());

pub static BINDERS: LazyLock<Vec<&BinderQuery>> = LazyLock::new(|| {
    limits::BINDERS.iter().chain(derivative::BINDERS).chain(parameter_synthesis::BINDERS).collect()
});

/// The signatures of [`QUERIES`], followed by those of [`BINDERS`].
pub static SIGNATURES: LazyLock<Vec<QuerySignature>> = LazyLock::new(|| {
    let binders = BINDERS.iter().map(|binder| binder.signature);
    QUERIES.iter().map(|query| query.signature).chain(binders).collect()
});
