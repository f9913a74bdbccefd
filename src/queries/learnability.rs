//! Queries about long-run averages and learnability.

use super::query_context::{INITIAL_OPTIONS, Query, QueryContext};
use crate::analysis::learnability::{self, EnvironmentClass};
use crate::analysis::model_ref::is_game;
use crate::analysis::rooted_environment::ModelClass;
use crate::analysis::{average_reward, credal, credal_learning, supra_learning};
use crate::math::Number;
use crate::model::{EvaluationMode, Objective, QueryId, QueryOption, Stop, Value};

pub(super) const QUERIES: &[Query] = &[
    Query::new("gain", &["pi", "mu"], INITIAL_OPTIONS, |query| {
        let agent = query.read_policy(0)?;
        let rooted = query.read_environment_for(&agent, 1)?;
        Ok(average_reward::compute_gain(query.analysis, &agent, &rooted)?.into())
    }),
    Query::new("bias", &["pi", "mu"], INITIAL_OPTIONS, |query| {
        let agent = query.read_policy(0)?;
        let rooted = query.read_environment_for(&agent, 1)?;
        Ok(average_reward::compute_bias(query.analysis, &agent, &rooted)?.into())
    }),
    Query::new("optimal_gain", &["mu"], INITIAL_OPTIONS, |query| {
        let (rooted, sense) = (query.read_environment(0)?, query.read_sense()?);
        Ok(average_reward::compute_optimal_gain(query.analysis, &rooted, sense)?.into())
    }),
    Query::new("traps", &["mu"], INITIAL_OPTIONS, |query| {
        let (rooted, sense) = (query.read_environment(0)?, query.read_sense()?);
        Ok(Value::list(average_reward::find_traps(query.analysis, &rooted, sense)?))
    }),
    Query::new("maximin_gain", &["C"], DETERMINISTIC_OPTION, |query| {
        let objective = query.read_unchecked_objective()?;
        Ok(compute_maximin_gain(query, &query.arguments[0], &objective)?.into())
    }),
    Query::new("learnable", &["class"], DETERMINISTIC_OPTION, evaluate_learnable),
    Query::from_id(QueryId::Learns, &["pi", "class"], &[], evaluate_learns)
        .with_form(EvaluationMode::DiscountLimit),
    Query::new("limit_regret", &["class"], DETERMINISTIC_OPTION, evaluate_limit_regret),
];

const DETERMINISTIC_OPTION: &[QueryOption] = &[QueryOption::Deterministic];

/// A class or a prior, classified by the theorems that apply to it.
enum DecodedClass {
    /// Every model is a plain environment.
    Environments(EnvironmentClass),
    /// Some model is a hypothesis, and none is a supra-MDP.
    CredalSets(ModelClass),
    /// Some model is a supra-MDP.
    SupraMdps(ModelClass),
}

/// The limit of the normalised maximin value of `model`, as the discount tends to 1. Only `sense`
/// and `is_deterministic` of `objective` are read.
pub(super) fn compute_maximin_gain(
    query: &QueryContext<'_>,
    model: &Value,
    objective: &Objective,
) -> Result<Number, Stop> {
    let part = credal::unwrap_single_part(model);
    match is_game(part) {
        true => supra_learning::compute_maximin_gain(query.analysis, part, objective.sense),
        false => credal_learning::compute_maximin_gain(query.analysis, model, objective),
    }
}

fn evaluate_learnable(query: &QueryContext<'_>) -> Result<Value, Stop> {
    let (analysis, objective) = (query.analysis, query.read_unchecked_objective()?);
    let is_learnable = match decode_class(query, 0)? {
        DecodedClass::Environments(class) => {
            learnability::is_learnable(analysis, &class.members, objective.sense)?
        }
        DecodedClass::CredalSets(class) => {
            credal_learning::is_learnable(analysis, &class, &objective)?
        }
        DecodedClass::SupraMdps(class) => {
            supra_learning::is_learnable(analysis, &class, objective.sense)?
        }
    };
    Ok(is_learnable.into())
}

fn evaluate_limit_regret(query: &QueryContext<'_>) -> Result<Value, Stop> {
    let (analysis, class) = (query.analysis, decode_class(query, 0)?);
    let objective = query.read_unchecked_objective()?;
    let limit = match class {
        DecodedClass::Environments(class) => {
            credal_learning::compute_environment_limit_regret(analysis, &class, &objective)?
        }
        DecodedClass::CredalSets(class) => {
            credal_learning::compute_limit_regret(analysis, &class, &objective)?
        }
        DecodedClass::SupraMdps(class) => {
            supra_learning::compute_limit_regret(analysis, &class, &objective)?
        }
    };
    Ok(limit.into())
}

fn evaluate_learns(query: &QueryContext<'_>) -> Result<Value, Stop> {
    let (cell, discount) = query.get_discount_near_one();
    let analysis = &query.analysis.with_cell(&cell);
    let query = &QueryContext { analysis, ..*query };
    let (agent, declared) = (query.read_policy(0)?, query.read_unchecked_objective()?);
    let is_learned = match decode_class(query, 1)? {
        DecodedClass::Environments(class) => {
            learnability::is_learned_by(analysis, &class.members, &agent, &declared, discount)?
        }
        DecodedClass::CredalSets(class) => {
            credal_learning::is_learned_by(analysis, &class, &agent, &declared, discount)?
        }
        DecodedClass::SupraMdps(class) => {
            supra_learning::is_learned_by(analysis, &class, &agent, &declared, discount)?
        }
    };
    Ok(is_learned.into())
}

/// The argument at `index`, which is a class or a prior.
fn decode_class(query: &QueryContext<'_>, index: usize) -> Result<DecodedClass, Stop> {
    let class = ModelClass::from_value(&query.arguments[index], query.cell())?;
    let parts = class.models.iter().map(credal::unwrap_single_part);
    Ok(if parts.clone().any(is_game) {
        DecodedClass::SupraMdps(ModelClass { models: parts.cloned().collect(), prior: class.prior })
    } else if class.models.iter().any(credal::is_hypothesis) {
        DecodedClass::CredalSets(class)
    } else {
        DecodedClass::Environments(EnvironmentClass::from_models(query.analysis, class)?)
    })
}
