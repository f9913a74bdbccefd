//! Optimal policies that randomise where `policy_at` reads them, as values of the language.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::analysis::context::AnalysisContext;
use crate::analysis::found_policy::PolicyRequest;
use crate::math::Cell;
use crate::model::hypothesis::{ExtendedPolicy, PartialPolicy, Predictor};
use crate::model::{
    History, Object, Objective, Policy, Recipe, Stop, Table, TransitionCache, Value, Weighted,
};

/// The maximum number of printed histories of a policy.
const MAX_PRINTED_HISTORIES: usize = 32;

/// The result of `request`, which follows `partial_policy` where that is defined. Elsewhere it
/// follows `inner`, an optimal policy of the problem that is constrained to `partial_policy`.
pub fn extend_partial_policy(
    analysis: &AnalysisContext<'_>,
    request: &PolicyRequest<'_>,
    objective: &Objective,
    predictor: &Predictor,
    partial_policy: &Arc<PartialPolicy>,
    inner: &Value,
) -> Result<Value, Stop> {
    let extend_policy = |inner: &Value| -> Result<Arc<dyn Policy>, Stop> {
        let (partial_policy, inner) = (partial_policy.clone(), inner.as_policy()?.clone());
        Ok(Arc::new(ExtendedPolicy { partial_policy, inner }))
    };
    let create_value = |inner: &Value| -> Result<Value, Stop> {
        let policy = extend_policy(inner)?;
        let table = tabulate_policy(analysis, predictor, &policy, objective.horizon)?;
        let captures = vec![partial_policy.to_key(), inner.clone()];
        let recipe = Recipe { captures, ..Recipe::built_in("policy", &[table.into()]) };
        Ok(Object::policy_from_recipe(recipe, policy).into())
    };
    let Some(canonical) = inner.as_policy()?.as_canonical() else { return create_value(inner) };
    let printable = canonical.printable.as_ref().map(create_value).transpose()?;
    let (witness, policy) = (create_value(&canonical.witness)?, extend_policy(inner)?);
    Ok(request.create_policy(objective, witness, printable, Box::new(move |_| Ok(policy.clone()))))
}

/// `decision` as a value: its only action, or a table of probabilities.
pub(super) fn encode_decision(decision: &Weighted<Value>, cell: &Cell) -> Result<Value, Stop> {
    let mut table = Table::default();
    for (action, probability) in decision {
        table.push(action.clone(), probability.clone().into(), cell)?;
    }
    Ok(match &decision[..] {
        [(action, _)] if !matches!(action, Value::Table(_)) => action.clone(),
        _ => table.into(),
    })
}

/// The decisions of `policy` after the shortest histories that it may produce within `horizon`.
fn tabulate_policy(
    analysis: &AnalysisContext<'_>,
    predictor: &Predictor,
    policy: &Arc<dyn Policy>,
    horizon: Option<usize>,
) -> Result<Table, Stop> {
    let (context, environment) = (&analysis.evaluation, predictor.fix_policy(policy.clone()));
    let mut cache = TransitionCache::new(environment.clone());
    let (mut table, mut queue) = (Table::default(), VecDeque::new());
    for ((initial_observation, belief), _) in
        cache.compute_initial_beliefs(&environment.checked_start(context)?, context)?
    {
        queue.push_back((History { initial_observation, steps: Vec::new() }, belief));
    }
    while let Some((history, belief)) = queue.pop_front()
        && table.len() < MAX_PRINTED_HISTORIES
        && horizon != Some(history.steps.len())
    {
        let decision = predictor.predict_action(policy, &history, context)?;
        table.push(history.to_value(), encode_decision(&decision, context.cell)?, context.cell)?;
        for (action, _) in decision {
            let index = environment.find_action_index(&action)?;
            let branches = cache.compute_branches(&belief, index, context)?.into_iter();
            queue.extend(branches.filter(|branch| !branch.is_terminal).map(|branch| {
                (history.with_step(action.clone(), branch.observation), branch.belief)
            }));
        }
    }
    Ok(table)
}
