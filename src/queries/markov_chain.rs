//! Completes a call about a Markov chain, which omits the policy and the actions.

use std::sync::Arc;

use crate::analysis::model_ref::ModelRef;
use crate::diagnostic::Diagnostic;
use crate::model::{
    BuiltInPolicy, Context, Environment, Object, Observability, QueryCall, QueryOption,
    QuerySignature, Recipe, Stop, Value, get_chain_action,
};

/// The positional and named arguments of a call, as its query reads them.
pub(super) struct CompletedArguments {
    pub arguments: Vec<Value>,
    pub options: Vec<(QueryOption, Value)>,
}

/// The arguments of `call` with the implicit policy and action inserted, also in each history. It is
/// `None` if `call` is not about a Markov chain.
pub(super) fn complete_chain_arguments(
    signature: &QuerySignature,
    call: &QueryCall<'_>,
    context: &Context<'_>,
) -> Result<Option<CompletedArguments>, Stop> {
    let is_complete = call.arguments.len() == signature.parameters.len();
    let has_history = signature.parameters.contains(&"h")
        || call.options.iter().any(|(option, _)| *option == QueryOption::After);
    if is_complete && !has_history {
        return Ok(None);
    }
    let Some(chain) = call.arguments.iter().find_map(find_chain) else {
        return if is_complete { Ok(None) } else { Err(make_arity_error(signature, call)) };
    };
    let complete_history = |history: &Value| match ModelRef::from_value(chain) {
        ModelRef::Environment(environment) => insert_actions(history, &**environment, context),
        _ => Ok(history.clone()),
    };
    let (mut given_arguments, mut arguments) = (call.arguments.iter(), Vec::new());
    for &parameter in signature.parameters {
        let mut take_argument = || given_arguments.next().expect("the resolver checks the arity");
        arguments.push(match parameter {
            "pi" if !is_complete => create_chain_policy(context)?,
            "a" if !is_complete => get_chain_action(),
            "h" => complete_history(take_argument())?,
            _ => take_argument().clone(),
        });
    }
    let mut options = call.options.to_vec();
    for (_, history) in options.iter_mut().filter(|(option, _)| *option == QueryOption::After) {
        *history = complete_history(history)?;
    }
    Ok(Some(CompletedArguments { arguments, options }))
}

/// The Markov chain that `value` is, or the first member of a class, a prior or a hypothesis that
/// consists of chains.
fn find_chain(value: &Value) -> Option<&Value> {
    match (ModelRef::from_value(value), value) {
        (ModelRef::Environment(environment), _) => environment.is_markov_chain().then_some(value),
        (ModelRef::Game(game), _) => game.is_markov_chain().then_some(value),
        (_, Value::List(members)) => find_chain(members.first()?),
        (_, Value::Table(prior)) => find_chain(prior.iter().next()?.0),
        (ModelRef::Other, Value::Object(object)) if value.as_policy().is_err() => {
            object.recipe().arguments.iter().find_map(find_chain)
        }
        _ => None,
    }
}

fn create_chain_policy(context: &Context<'_>) -> Result<Value, Stop> {
    let action = get_chain_action();
    let policy = Arc::new(BuiltInPolicy::new_always(&action, context.cell)?);
    Ok(Object::policy_from_recipe(Recipe::built_in("always", &[action]), policy).into())
}

/// Pairs each item of `observations` with the implicit action, except an initial observation.
fn insert_actions(
    observations: &Value,
    chain: &dyn Environment,
    context: &Context<'_>,
) -> Result<Value, Stop> {
    let (observations, mut initial_count) = (observations.as_list()?, 0);
    context.budget.charge_work(20 * observations.len() as u64)?;
    if let Some(first) = observations.first() {
        for start in chain.checked_start(context)? {
            if let Some(initial) = chain.get_initial_observation(&start)
                && (chain.observability() == Observability::Partial
                    || initial.equals(first, context.cell)?)
            {
                initial_count = 1;
            }
        }
    }
    let (initial, later) = observations.split_at(initial_count);
    let steps =
        later.iter().map(|observation| Value::tuple([get_chain_action(), observation.clone()]));
    Ok(Value::list(initial.iter().cloned().chain(steps)))
}

fn make_arity_error(signature: &QuerySignature, call: &QueryCall<'_>) -> Stop {
    let QuerySignature { name, parameters, .. } = signature;
    let (expected_count, actual_count) = (parameters.len(), call.arguments.len());
    Diagnostic::new(format!("`{name}` takes {expected_count} arguments, found {actual_count}"))
        .with_help(format!("its signature is `{name}({})`", parameters.join(", ")))
        .with_note("only a query about a Markov chain omits the policy and the action")
        .into()
}
