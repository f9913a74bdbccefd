//! Bayes mixtures and posteriors.

use std::sync::Arc;

use num_traits::Zero;

use super::Evidence;
use crate::analysis::context::AnalysisContext;
use crate::analysis::expected_return;
use crate::analysis::information_relaxation::{self, AttainedOptimum};
use crate::analysis::model_ref::is_policy_dependent;
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::rooted_environment::{InitialCondition, RootedEnvironment, read_prior};
use crate::math::{Number, Real};
use crate::model::{
    Environment, Member, Mixture, Object, ObjectKind, Objective, PolicyDependent,
    PolicyDependentMixture, QueryId, Recipe, Stop, SymbolicMap, Table, TransitionCache, Value,
};

/// The Bayes mixture of `prior`, as a value. It is policy-dependent if a member is.
pub fn create_mixture(analysis: &AnalysisContext<'_>, prior: &Value) -> Result<Value, Stop> {
    let recipe = Recipe::from_query(QueryId::Mixture, std::slice::from_ref(prior));
    let weighted = read_prior(prior, analysis.cell())?;
    if weighted.iter().any(|(member, _)| is_policy_dependent(member)) {
        let members = weighted
            .into_iter()
            .map(|(member, weight)| (analysis.get_name(&member), member, weight));
        let mixture: Arc<dyn PolicyDependent> =
            Arc::new(PolicyDependentMixture::new(members.collect())?);
        return Ok(Object::new(ObjectKind::Environment, recipe, mixture).into());
    }
    let read_member = |(value, weight): (Value, Number)| {
        let RootedEnvironment { name, environment, .. } =
            RootedEnvironment::from_value(analysis, &value)?;
        Ok(Member { name, environment, weight })
    };
    let members = weighted.into_iter().map(read_member).collect::<Result<_, Stop>>()?;
    let mixture: Arc<dyn Environment> = Arc::new(Mixture::new(members)?);
    Ok(Object::environment_from_recipe(recipe, mixture).into())
}

/// If `rooted` is a mixture at its initial distribution, a member's optimal policy that is optimal
/// in the mixture.
///
/// A policy's value in the mixture is the prior mean of its values in the members, so the prior
/// mean of their optimal values bounds it.
pub fn try_information_relaxation(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    objective: &Objective,
) -> Result<Option<AttainedOptimum>, Stop> {
    let (Value::Object(model), InitialCondition::Declared) =
        (&rooted.model, &rooted.initial_condition)
    else {
        return Ok(None);
    };
    let Some(prior) = model.recipe().get_mixture_prior() else { return Ok(None) };
    let cell = analysis.cell();
    let (members, weights): (Vec<Value>, Vec<Number>) =
        read_prior(prior, cell)?.into_iter().unzip();
    let members = members
        .iter()
        .map(|mu| RootedEnvironment::from_value(analysis, mu))
        .collect::<Result<Vec<_>, _>>()?;
    let compute_mean_optimum = |analysis: &AnalysisContext<'_>| {
        members.iter().zip(weights).try_fold(Real::from(0), |sum, (member, weight)| {
            let optimum = expected_return::compute_optimal_value(analysis, member, objective)?;
            Ok(sum.add(&optimum.mul(&weight.into(), cell)?, cell)?)
        })
    };
    let compute_value = |analysis: &AnalysisContext<'_>, agent: &NamedPolicy| {
        expected_return::compute_value(analysis, agent, rooted, objective)
    };
    information_relaxation::find_policy_attaining_bound(
        analysis,
        &members,
        objective,
        compute_mean_optimum,
        compute_value,
    )
}

/// The posterior of `prior` given `history`, by Bayes' rule.
pub fn compute_posterior(
    analysis: &AnalysisContext<'_>,
    prior: &Value,
    history: &Value,
) -> Result<Value, Stop> {
    let context = &analysis.evaluation;
    let mixture = RootedEnvironment::from_value(analysis, &create_mixture(analysis, prior)?)?;
    let history = &mixture.read_history(history, context)?;
    let mut members = Vec::new();
    for (member, weight) in read_prior(prior, context.cell)? {
        let mut transition_cache =
            TransitionCache::new(RootedEnvironment::from_value(analysis, &member)?.environment);
        let likelihood =
            transition_cache.compute_forward_weights(history, context)?.total_probability();
        members.push((member, weight, likelihood));
    }
    let probability: Number =
        members.iter().map(|(_, weight, likelihood)| weight * likelihood).sum();
    if probability.is_zero() {
        return Err(history.make_zero_probability_error());
    }
    analysis.record(Evidence::Posterior { history, members: &members, probability: &probability });
    let mut posterior = SymbolicMap::<Number>::default();
    for (member, weight, likelihood) in
        members.into_iter().filter(|(.., likelihood)| !likelihood.is_zero())
    {
        *posterior.entry(member, context.cell)? = weight * likelihood / &probability;
    }
    Ok(Table::from_distribution(posterior).into())
}
