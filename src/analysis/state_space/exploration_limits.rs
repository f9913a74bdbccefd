//! Work limits for state-space exploration at each refinement level, and the reasons why value
//! bounds may be unavailable.

use std::rc::Rc;

use num_traits::One;

use super::GraphKey;
use crate::analysis::context::{AnalysisContext, MAX_REFINEMENT_LEVEL, cache_key};
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::rooted_environment::{InitialCondition, RootedEnvironment};
use crate::math::Number;
use crate::model::{Context, Objective, Stop};

/// Thousands of units of work, indexed by refinement level.
pub type WorkSchedule = [u64; MAX_REFINEMENT_LEVEL as usize + 1];

/// For belief spaces, which are usually either small or infinite.
const BELIEF_WORK_LIMITS: WorkSchedule = [300, 3_000, 20_000, 120_000, 400_000];
/// For the states of an environment together with a policy's memory.
const PRODUCT_STATE_WORK_LIMITS: WorkSchedule = [10_000, 40_000, 150_000, 500_000, 1_500_000];
/// For the states of an environment alone, which are usually finitely many.
const STATE_WORK_LIMITS: WorkSchedule = [30_000, 100_000, 300_000, 300_000, 1_500_000];

/// The work limit in `schedule` at the context's refinement level. From level 2 it scales with
/// `--budget`.
pub fn get_scheduled_work(schedule: WorkSchedule, context: &Context<'_>) -> u64 {
    let work = 1000 * schedule[context.refinement_level.min(MAX_REFINEMENT_LEVEL) as usize];
    work.saturating_mul(if context.refinement_level < 2 { 1 } else { context.budget.multiplier() })
}

/// The reason why value bounds or an optimal policy are unavailable.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum BoundsUnavailable {
    #[error("bounds require a numeric value for each parameter")]
    Parametric,
    #[error("bounds require a discount below 1, or a finite horizon")]
    Undiscounted,
    #[error(
        "bounds require bounded payoffs: a payoff table, constant payoffs, or finitely many states"
    )]
    UnboundedPayoff,
    #[error(
        "an optimal policy requires finitely many hidden states, no parameters, and a discount \
         below 1"
    )]
    NoController,
    #[error("no finite controller was proved optimal")]
    NotProvedOptimal,
}

cache_key! {
    /// The local record that a graph's bounds are as tight as possible, so that only exploring it
    /// fully would improve the result.
    struct TightKey { rooted: RootedEnvironment, agent: Option<NamedPolicy>, discount: Number } => ()
}

/// The stage past which a graph with tight bounds is not explored.
const TIGHT_STAGE: u32 = 2;
/// The stage that has no work limit.
const UNLIMITED_STAGE: u32 = MAX_REFINEMENT_LEVEL + 1;

fn make_tight_key(graph: &GraphKey, objective: &Objective) -> TightKey {
    TightKey {
        rooted: graph.rooted.clone(),
        agent: graph.agent.clone(),
        discount: objective.discount.clone(),
    }
}

/// Records that exploring further will not narrow the bounds.
pub fn mark_tight(analysis: &AnalysisContext<'_>, graph: &GraphKey, objective: &Objective) {
    analysis.insert_local(make_tight_key(graph, objective), Rc::new(()));
}

/// The work limit for exploring `graph` at the context's refinement level.
pub fn get_work_limit(graph: &GraphKey, context: &Context<'_>) -> u64 {
    let schedule = match &graph.agent {
        _ if graph.has_beliefs() => BELIEF_WORK_LIMITS,
        Some(agent) if agent.policy.has_memory() => PRODUCT_STATE_WORK_LIMITS,
        _ => STATE_WORK_LIMITS,
    };
    get_scheduled_work(schedule, context)
}

/// The last stage of exploration before bounds are tried.
pub fn select_stage(
    analysis: &AnalysisContext<'_>,
    graph: &GraphKey,
    objective: &Objective,
) -> u32 {
    let is_tight = analysis.get_local(&make_tight_key(graph, objective)).is_some();
    let stage = analysis.evaluation.refinement_level.min(if is_tight {
        TIGHT_STAGE
    } else {
        MAX_REFINEMENT_LEVEL
    });
    // An MDP with unbounded payoffs has no bounds, so its exploration may use the whole budget.
    let has_no_bounds = || {
        find_discount_restriction(objective).is_some()
            || (stage == MAX_REFINEMENT_LEVEL
                && graph.agent.is_none()
                && has_no_payoff_range(&graph.rooted, &analysis.evaluation))
    };
    match graph.rooted.initial_condition {
        InitialCondition::EachState(_) | InitialCondition::EachStateAndAction(_) => UNLIMITED_STAGE,
        _ if !graph.has_beliefs() && has_no_bounds() => UNLIMITED_STAGE,
        _ => stage,
    }
}

fn has_no_payoff_range(rooted: &RootedEnvironment, context: &Context<'_>) -> bool {
    matches!(rooted.environment.payoff_range(context), Ok(None))
}

fn find_discount_restriction(objective: &Objective) -> Option<BoundsUnavailable> {
    match objective.discount.as_rational() {
        None => Some(BoundsUnavailable::Parametric),
        Some(discount) => discount.is_one().then_some(BoundsUnavailable::Undiscounted),
    }
}

/// If `error` is an undecided result, appends the reason why bounds are unavailable.
pub fn append_bounds_unavailable(
    error: Stop,
    rooted: &RootedEnvironment,
    objective: &Objective,
    context: &Context<'_>,
) -> Stop {
    let Stop::Undecided(undecided) = &error else { return error };
    let check_payoff_range =
        || has_no_payoff_range(rooted, context).then_some(BoundsUnavailable::UnboundedPayoff);
    match find_discount_restriction(objective).or_else(check_payoff_range) {
        Some(cause) => Stop::undecided(format!(
            "{}; the state space was not fully explored, and {cause}",
            undecided.message
        )),
        None => error,
    }
}
