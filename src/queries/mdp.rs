//! Queries about the states of an mdp.

use std::sync::Arc;

use super::query_context::{Query, RETURN_OPTIONS};
use crate::analysis::rooted_environment::{InitialCondition, reachable, read_live_state};
use crate::analysis::{expected_return, history, optimality};
use crate::model::{EvaluationMode, HistoryMdp, Object, QueryId, QueryOption, Value};

pub(super) const QUERIES: &[Query] = &[
    // The file's horizon does not apply.
    Query::from_id(
        QueryId::States,
        &["mu"],
        &[QueryOption::From, QueryOption::After, QueryOption::Horizon],
        |query| {
            reachable::list_states(
                query.analysis,
                &query.read_environment(0)?,
                query.override_horizon(None)?,
            )
        },
    ),
    Query::new("transition", &["mu", "s", "a"], &[], |query| {
        history::compute_transition(
            query.analysis,
            &query.read_environment(0)?,
            &query.arguments[1],
            &query.arguments[2],
        )
    }),
    Query::new("available_actions", &["mu", "s"], &[], |query| {
        let rooted = query.read_mdp(0)?;
        let state = read_live_state(query.analysis, &rooted, &query.arguments[1])?;
        let rooted = rooted.with_initial_condition(InitialCondition::from_state(state));
        let indices = optimality::list_available_actions(query.analysis, &rooted)?;
        Ok(Value::list(
            indices.into_iter().map(|index| rooted.environment.actions()[index].clone()),
        ))
    }),
    Query::new("as_mdp", &["mu"], &[], |query| {
        let mdp = HistoryMdp(query.read_environment(0)?.environment);
        Ok(Object::environment_from_recipe(query.make_object_key([]), Arc::new(mdp)).into())
    })
    .with_form(EvaluationMode::Constructor),
    Query::new("greedy", &["pi", "mu"], RETURN_OPTIONS, |query| {
        if let state_values @ Value::Table(_) = &query.arguments[0] {
            let (rooted, objective) = (query.read_mdp(1)?, query.read_objective()?);
            let actions = expected_return::select_greedy_actions(
                query.analysis,
                &rooted,
                &objective,
                state_values,
            )?;
            return optimality::create_stationary_policy(actions, Some(true.into()), query.cell());
        }
        let (agent, rooted) = (query.read_policy(0)?, query.read_mdp(1)?);
        optimality::improve_policy(
            query.analysis,
            &agent,
            &rooted,
            &query.read_objective_with_step()?,
        )
    }),
];
