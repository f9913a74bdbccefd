//! Queries about hypotheses: convex sets of environments, from which an adversary selects one.

use super::inframeasure;
use super::query_context::{Query, QueryContext, RETURN_OPTIONS};
use crate::analysis::credal::{self, Evidence, MaximinComparison, Update};
use crate::analysis::found_policy::substitute_witness;
use crate::analysis::inframeasure::is_inframeasure;
use crate::analysis::model_ref::is_game;
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::rooted_environment::read_class;
use crate::analysis::{policy_dependent, stochastic_game};
use crate::diagnostic::Diagnostic;
use crate::math::{Number, Real, Relation};
use crate::model::{
    EvaluationMode, Objective, QueryId, QueryOption, QuerySignature, Stop, Value, read_distribution,
};

pub(super) const QUERIES: &[Query] = &[
    Query::new("credal", &["class"], &[], |query| {
        credal::create_hull(
            query.analysis,
            read_class(&query.arguments[0])?,
            query.make_object_key([]),
        )
    })
    .with_form(EvaluationMode::Constructor),
    Query::from_id(QueryId::Nirvana, &["mu"], &[QueryOption::Reward, QueryOption::Loss], |query| {
        let (mu, payoff) = (&query.arguments[0], read_nirvana_payoff(query)?);
        credal::create_nirvana(query.analysis, mu, payoff, query.make_object_key([]))
    })
    .with_form(EvaluationMode::Constructor),
    Query::from_id(QueryId::Repeated, &["mu"], &[], |query| {
        credal::create_repeated(query.analysis, &query.arguments[0], query.make_object_key([]))
    })
    .with_form(EvaluationMode::Constructor),
    Query::new("mix", &["prior"], &[], |query| {
        let parts = read_distribution(&query.arguments[0], query.cell())?;
        match parts.iter().any(|(part, _)| is_inframeasure(part)) {
            true => inframeasure::mix(query, &parts),
            false => credal::create_mix(query.analysis, parts, query.make_object_key([])),
        }
    })
    .with_form(EvaluationMode::Constructor),
    Query::from_id(QueryId::WorstCase, &["pi", "C"], RETURN_OPTIONS, |query| {
        let (agent, model) = (query.read_policy(0)?, &query.arguments[1]);
        Ok(compute_worst_case(query, &agent, model, &read_objective_for(query, model)?)?.into())
    }),
    Query::new("infra_regret", &["pi", "C"], RETURN_OPTIONS, |query| {
        Ok(compare_with_maximin(query)?.compute_regret(query.analysis)?.into())
    }),
    Query::new("maximin_optimal", &["pi", "C"], RETURN_OPTIONS, |query| {
        Ok(compare_with_maximin(query)?.is_optimal(query.analysis)?.into())
    }),
    Query::from_id(QueryId::MaximinValue, &["C"], RETURN_OPTIONS, |query| {
        let model = &query.arguments[0];
        Ok(compute_maximin_value(query, model, &read_objective_for(query, model)?)?.into())
    }),
    Query::from_id(QueryId::MaximinPolicy, &["C"], RETURN_OPTIONS, |query| {
        let request = query.make_policy_request();
        let objective = read_objective_for(query, request.model)?;
        match is_game(request.model) {
            true => stochastic_game::find_maximin_policy(query.analysis, &request, &objective),
            false => credal::find_maximin_policy(query.analysis, &request, &objective),
        }
    }),
    Query::new("minimax_regret", &["class"], RETURN_OPTIONS, |query| {
        let (class, objective) = (read_class(&query.arguments[0])?, query.read_objective()?);
        let recipe = query.make_object_key([]);
        Ok(credal::compute_minimax_regret(query.analysis, class, &objective, recipe)?.into())
    }),
    Query::from_id(QueryId::RawUpdate, &["C", "h", "pi"], RETURN_OPTIONS, |query| {
        if is_inframeasure(&query.arguments[0]) {
            return inframeasure::raw_update(query);
        }
        let update = read_update(query, 0)?;
        let raw = update.compute_raw(query.analysis, &query.read_policy(2)?)?;
        Ok(update.create_value(raw, query.make_object_key([])))
    }),
    Query::from_id(QueryId::InfraUpdate, &["C", "h", "pi"], RETURN_OPTIONS, |query| {
        if is_inframeasure(&query.arguments[0]) {
            return inframeasure::infra_update(query);
        }
        let update = read_update(query, 0)?;
        let raw = update.compute_raw(query.analysis, &query.read_policy(2)?)?;
        Ok(update.create_value(update.rescale(query.analysis, &raw)?, query.make_object_key([])))
    }),
    Query::from_id(QueryId::Condition, &["C", "h"], RETURN_OPTIONS, |query| {
        let update = read_update(query, 0)?;
        Ok(update
            .create_value(update.condition_members(query.analysis)?, query.make_object_key([])))
    }),
    Query::new("a_measures", &["C"], &[QueryOption::Horizon], |query| {
        let hypothesis = &query.arguments[0];
        credal::list_a_measures(query.analysis, hypothesis, read_horizon_for(query, &[hypothesis])?)
    }),
    Query::new(
        "dynamically_consistent",
        &["U", "C", "h", "pi"],
        RETURN_OPTIONS,
        evaluate_dynamic_consistency,
    ),
    Query::new("belief", &["C", "pi"], &[QueryOption::Horizon], |query| {
        let (hypothesis, agent) = (&query.arguments[0], query.read_policy(1)?);
        let horizon = read_horizon_for(query, &[hypothesis])?;
        credal::compute_belief(query.analysis, hypothesis, &agent, horizon)
    }),
    Query::new("pseudocausal", &["mu"], &[QueryOption::Horizon], |query| {
        let (mu, horizon) = (&query.arguments[0], query.read_horizon()?);
        Ok(match credal::is_hypothesis(mu) {
            true => credal::is_pseudocausal_hypothesis(query.analysis, mu, horizon)?.into(),
            false => policy_dependent::is_pseudocausal(query.analysis, mu, horizon)?.into(),
        })
    }),
    Query::new("causal", &["mu"], &[QueryOption::Horizon], |query| {
        let (mu, horizon) = (&query.arguments[0], query.read_horizon()?);
        Ok(policy_dependent::is_causal(query.analysis, mu, horizon)?.into())
    }),
];

/// Evaluates `mu in hypothesis`.
pub(super) fn contains(
    query: &QueryContext<'_>,
    hypothesis: &Value,
    mu: &Value,
) -> Result<bool, Stop> {
    credal::contains(query.analysis, hypothesis, mu, read_horizon_for(query, &[mu, hypothesis])?)
}

/// Evaluates `equivalent(x, y)` for hypotheses.
pub(super) fn are_equivalent(query: &QueryContext<'_>, x: &Value, y: &Value) -> Result<bool, Stop> {
    credal::are_equivalent(query.analysis, x, y, read_horizon_for(query, &[x, y])?)
}

/// The argument `reward:` or `loss:` of `nirvana`, which must be the one that the objective names.
fn read_nirvana_payoff<'q>(query: &QueryContext<'q>) -> Result<Option<&'q Number>, Stop> {
    let mut payoff = None;
    for (option, value) in query.call.options {
        let sense = query.read_sense()?;
        if option.name() != sense.to_string() {
            let message =
                format!("`nirvana` is given `{}:`, but the objective is {sense}", option.name());
            return Err(Diagnostic::new(message).with_help(format!("give only `{sense}:`")).into());
        }
        payoff = Some(value.as_number()?);
    }
    Ok(payoff)
}

fn compute_worst_case(
    query: &QueryContext<'_>,
    agent: &NamedPolicy,
    model: &Value,
    objective: &Objective,
) -> Result<Real, Stop> {
    let agent = substitute_witness(query.analysis, agent, model, query.options.initial, objective)?;
    credal::compute_worst_case_by_parts(query.analysis, &agent, model, objective)
}

fn compute_maximin_value(
    query: &QueryContext<'_>,
    model: &Value,
    objective: &Objective,
) -> Result<Real, Stop> {
    match credal::has_game_part(model) {
        true => credal::compute_game_maximin_value(query.analysis, model, objective),
        false => credal::compute_maximin_value(query.analysis, model, objective),
    }
}

/// The worst case of the first argument in the second, and the maximin value of the second.
fn compare_with_maximin(query: &QueryContext<'_>) -> Result<MaximinComparison, Stop> {
    let (agent, model) = (query.read_policy(0)?, &query.arguments[1]);
    let objective = read_objective_for(query, model)?;
    let worst_case = compute_worst_case(query, &agent, model, &objective)?;
    let maximin_value = compute_maximin_value(query, model, &objective)?;
    let comparison = MaximinComparison { agent, worst_case, maximin_value, objective };
    comparison.check_comparable(query.analysis, model)?;
    Ok(comparison)
}

fn evaluate_dynamic_consistency(query: &QueryContext<'_>) -> Result<Value, Stop> {
    let (analysis, rule) = (query.analysis, &query.arguments[0]);
    let update = read_update(query, 1)?;
    let raw = update.compute_raw(analysis, &query.read_policy(3)?)?;
    let updated = match rule.payload::<QuerySignature>().and_then(|signature| signature.id) {
        Some(QueryId::RawUpdate) => raw.clone(),
        Some(QueryId::InfraUpdate) => update.rescale(analysis, &raw)?,
        Some(QueryId::Condition) => update.condition_members(analysis)?,
        _ if credal::is_hypothesis(rule) => credal::resolve_claimed_update(
            analysis,
            &update,
            rule,
            &read_objective_for(query, rule)?,
        )?,
        _ => {
            return Err(
                rule.make_type_error("`raw_update`, `infra_update`, `condition` or a hypothesis")
            );
        }
    };
    let objective = &update.remaining_objective;
    Ok(credal::is_dynamically_consistent(analysis, &raw, &updated, objective)?.into())
}

/// The update of the hypothesis at `index` on the history at `index + 1`.
fn read_update(query: &QueryContext<'_>, index: usize) -> Result<Update, Stop> {
    let (hypothesis, history) = (&query.arguments[index], &query.arguments[index + 1]);
    Update::new(query.analysis, hypothesis, history, &read_objective_for(query, hypothesis)?)
}

/// The horizon for `hypotheses`: the one that remains after their updates, or else the file's.
fn read_horizon_for(
    query: &QueryContext<'_>,
    hypotheses: &[&Value],
) -> Result<Option<usize>, Stop> {
    match credal::find_inherited_horizon(query.analysis, hypotheses)? {
        Some(horizon) => query.override_horizon(horizon),
        None => query.read_horizon(),
    }
}

/// The objective for `model`. The offsets of an updated hypothesis are expected returns under the
/// objective of the update, so only `horizon:` and `deterministic:` can override that objective.
fn read_objective_for(query: &QueryContext<'_>, model: &Value) -> Result<Objective, Stop> {
    let Some(inherited) = credal::find_inherited_objective(query.analysis, model)? else {
        return query.read_objective();
    };
    query.reject_average()?;
    let requested = query.read_unchecked_objective()?;
    let changes_discount = query.options.discount.is_some()
        && !query.cell().compare(&requested.discount, Relation::Equal, &inherited.discount)?;
    let changes_normalized =
        query.options.normalized.is_some() && requested.is_normalized != inherited.is_normalized;
    if changes_discount || changes_normalized {
        return Err(Diagnostic::new(format!(
            "this hypothesis was updated under the objective {inherited}"
        ))
        .with_help("give `discount:` and `normalized:` to the update")
        .into());
    }
    let horizon = query.override_horizon(inherited.horizon)?;
    let objective =
        Objective { horizon, is_deterministic: requested.is_deterministic, ..inherited.clone() };
    let objective = objective.validate_discount(query.cell())?;
    query.analysis.record(Evidence::InheritedObjective(&objective));
    Ok(objective)
}
