//! Queries for reach probabilities and hitting times.

use super::query_context::{Query, QueryContext, read_count};
use crate::analysis::reachability::{
    Measure, PolicyRange, ReachQuery, StatePredicate, compute_reachability,
};
use crate::analysis::rooted_environment::{InitialCondition, RootedEnvironment, read_live_state};
use crate::model::{QueryOption, Stop, Value};

const PROBABILITY_OPTIONS: &[QueryOption] = &[QueryOption::From, QueryOption::Within];

pub(super) const QUERIES: &[Query] = &[
    Query::new("reach_probability", &["pi", "mu", "targets"], PROBABILITY_OPTIONS, |query| {
        evaluate_probability(query, PolicyRange::Fixed(query.read_policy(0)?), 1)
    }),
    Query::new("max_reach_probability", &["mu", "targets"], PROBABILITY_OPTIONS, |query| {
        evaluate_probability(query, PolicyRange::Maximum, 0)
    }),
    Query::new("min_reach_probability", &["mu", "targets"], PROBABILITY_OPTIONS, |query| {
        evaluate_probability(query, PolicyRange::Minimum, 0)
    }),
    Query::new("hitting_time", &["pi", "mu", "targets"], &[QueryOption::From], |query| {
        let (policies, rooted) = (PolicyRange::Fixed(query.read_policy(0)?), query.read_mdp(1)?);
        evaluate_measure(query, rooted, policies, &query.arguments[2], Measure::HittingTime)
    }),
    Query::new("return_time", &["pi", "mu", "s"], &[], |query| {
        let (policies, rooted) = (PolicyRange::Fixed(query.read_policy(0)?), query.read_mdp(1)?);
        let state = read_live_state(query.analysis, &rooted, &query.arguments[2])?;
        let rooted = rooted.with_initial_condition(InitialCondition::from_state(state));
        let targets = Value::list([query.arguments[2].clone()]);
        evaluate_measure(query, rooted, policies, &targets, Measure::ReturnTime)
    }),
];

/// A reach probability, whose model is the argument at `model_index`. The targets follow it.
fn evaluate_probability(
    query: &QueryContext<'_>,
    policies: PolicyRange,
    model_index: usize,
) -> Result<Value, Stop> {
    let max_steps =
        query.get_option(QueryOption::Within).map(|steps| read_count(steps, "`within:`"));
    let measure = Measure::Probability { stay_within: None, max_steps: max_steps.transpose()? };
    evaluate_measure(
        query,
        query.read_mdp(model_index)?,
        policies,
        &query.arguments[model_index + 1],
        measure,
    )
}

fn evaluate_measure(
    query: &QueryContext<'_>,
    rooted: RootedEnvironment,
    policies: PolicyRange,
    targets: &Value,
    measure: Measure,
) -> Result<Value, Stop> {
    let target = StatePredicate::from_list(query.analysis, &rooted, targets)?;
    Ok(compute_reachability(query.analysis, &ReachQuery { rooted, policies, target, measure })?
        .into())
}
