//! Query results for which a certificate holds one optimal policy of possibly several.
//!
//! The certificate's policy, the witness, is used only to print an example, and to compute the
//! expected return in its own problem, which every optimal policy shares.

use std::sync::Arc;

use super::context::{AnalysisContext, encode_objective, to_unnormalized_objective};
use super::expected_return;
use super::named_policy::NamedPolicy;
use super::rooted_environment::{InitialOptions, RootedEnvironment};
use crate::math::Cell;
use crate::model::{
    CanonicalPolicy, Context, Object, Objective, PartialController, Policy, PolicyResolver, Recipe,
    Stop, Value,
};

/// The search for a canonical policy may use one part in this many of the remaining budget.
const BUDGET_DIVISOR: u64 = 8;

/// The inputs of a query that returns a policy. They identify its result.
pub struct PolicyRequest<'a> {
    /// The query's name, arguments and options.
    pub recipe: Recipe,
    /// The environment or hypothesis to optimise in.
    pub model: &'a Value,
    pub initial: InitialOptions<'a>,
}

impl PolicyRequest<'_> {
    /// The query's result, which acts as the result of `resolver` does. `witness` is optimal under
    /// `objective` in the request's model.
    pub fn create_policy(
        &self,
        objective: &Objective,
        witness: Value,
        printable: Option<Value>,
        resolver: Box<PolicyResolver>,
    ) -> Value {
        let problem_key = build_problem_key(self.model, self.initial, objective);
        let mut recipe = self.recipe.clone();
        recipe.captures.push(encode_objective(objective));
        Object::policy_from_recipe(
            recipe,
            Arc::new(CanonicalPolicy::new(problem_key, witness, printable, resolver)),
        )
        .into()
    }

    /// [`PolicyRequest::create_policy`], for a `policy` that is the same throughout the cell.
    pub fn create_partial_policy(
        &self,
        objective: &Objective,
        witness: Value,
        printable: Option<Value>,
        policy: impl Policy + 'static,
    ) -> Value {
        let policy: Arc<dyn Policy> = Arc::new(policy);
        self.create_policy(objective, witness, printable, Box::new(move |_| Ok(policy.clone())))
    }

    /// [`PolicyRequest::create_policy`], where no canonical action is established.
    pub fn create_undetermined_policy(
        &self,
        objective: &Objective,
        witness: Value,
        cell: &Cell,
    ) -> Result<Value, Stop> {
        Ok(self.create_partial_policy(
            objective,
            witness,
            None,
            PartialController::new_undetermined(cell)?,
        ))
    }
}

/// The canonical optimal policy of `rooted`, which is the model of `request`.
pub fn find_optimal_policy(
    analysis: &AnalysisContext<'_>,
    request: &PolicyRequest<'_>,
    rooted: &RootedEnvironment,
    objective: &Objective,
) -> Result<Value, Stop> {
    let partial = expected_return::find_partial_controller(analysis, rooted, objective)?;
    let (policy, restricted) = expected_return::solve_optimal_policy(analysis, rooted, objective)?;
    if let Some(restricted) = restricted {
        return Ok(request.create_partial_policy(
            objective,
            policy.clone(),
            Some(policy),
            restricted,
        ));
    }
    let Some(controller) = partial else { return Ok(policy) };
    let is_complete = controller.nodes.iter().all(|node| !node.schedule.is_empty());
    let printable = is_complete.then(|| policy.clone());
    Ok(request.create_partial_policy(objective, policy, printable, PartialController(controller)))
}

/// The witness of `agent` if it was found for `model`, `initial` and `objective`; otherwise `agent`.
/// Both have the same expected return, or worst case, in that problem.
pub fn substitute_witness(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    model: &Value,
    initial: InitialOptions<'_>,
    objective: &Objective,
) -> Result<NamedPolicy, Stop> {
    match agent.policy.as_canonical() {
        Some(found) if found.problem_key == build_problem_key(model, initial, objective) => {
            Ok(NamedPolicy {
                name: agent.name.clone(),
                ..NamedPolicy::from_value(analysis, &found.witness)?
            })
        }
        _ => Ok(agent.clone()),
    }
}

fn build_problem_key(model: &Value, initial: InitialOptions<'_>, objective: &Objective) -> Value {
    let [from, after] = [initial.from, initial.after].map(|option| Value::list(option.cloned()));
    Value::tuple([
        model.clone(),
        encode_objective(&to_unnormalized_objective(objective)),
        from,
        after,
    ])
}

/// Runs `search` on a share of the budget. Returns `None` if it is undecided within that share.
pub fn run_bounded_search<T>(
    context: &Context<'_>,
    search: impl FnOnce(&Context<'_>) -> Result<Option<T>, Stop>,
) -> Result<Option<T>, Stop> {
    match context
        .budget
        .with_sub_budget(BUDGET_DIVISOR, |budget| search(&Context { budget, ..*context }))
    {
        Err(Stop::Undecided(_)) => Ok(None),
        result => result,
    }
}
