//! Searches for the states of an MDP that are reachable from its initial distribution.

use std::rc::Rc;
use std::sync::Arc;

use super::{InitialCondition, RootedEnvironment};
use crate::analysis::context::{AnalysisContext, cache_key};
use crate::diagnostic::Diagnostic;
use crate::math::Cell;
use crate::model::{
    ExplorationLimit, Explorer, Outcomes, StateGenerator, StateInterner, Stop, SymbolicMap, Value,
    sort_and_deduplicate,
};

/// The work limit of a search whose result only selects a method or a policy's domain.
const DEFAULT_SEARCH_WORK: usize = 15_000_000;
/// The work limits of the successive searches for a state that `from:` names.
const SEARCH_WORK_LIMITS: [usize; 3] = [100_000, DEFAULT_SEARCH_WORK, 600_000_000];

/// The states visited by a search from the initial distribution.
pub struct ReachableStates {
    live: StateInterner,
    /// The states in which an episode may end. Some may be live too.
    terminal: StateInterner,
    /// Whether every live state was expanded.
    is_complete: bool,
    /// Whether some step was an error, or some state had no action.
    has_error: bool,
}

impl ReachableStates {
    /// The variables of each live state, if the search visited them all without an error.
    pub fn list_live_states(&self) -> Option<Vec<Vec<Value>>> {
        self.is_exhaustive().then(|| iter_states(&self.live).collect())
    }

    /// The variables of each state that the search visited, live or terminal.
    pub fn iter_visited(&self) -> impl Iterator<Item = Vec<Value>> + '_ {
        iter_states(&self.live).chain(iter_states(&self.terminal))
    }

    pub fn is_exhaustive(&self) -> bool {
        self.is_complete && !self.has_error
    }

    pub fn contains(&self, state: &[Value]) -> bool {
        self.live.find(state).is_some()
    }
}

/// The variables of each state of `states`, in the order of their indices.
fn iter_states(states: &StateInterner) -> impl Iterator<Item = Vec<Value>> + '_ {
    (0..states.state_count()).map(|index| states.get_variables(index as u32).collect())
}

cache_key! {
    struct SearchKey { rooted: RootedEnvironment, max_work: Option<usize> } => ReachableStates
}

/// Searches from the initial distribution for at most `max_work` units. A model that lists its
/// states has no more of them than its file does, so it is searched completely.
fn search_states(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    max_work: Option<usize>,
) -> Result<Rc<ReachableStates>, Stop> {
    let max_work = max_work.filter(|_| !rooted.environment.has_state_list());
    analysis.get_or_compute(
        SearchKey { rooted: rooted.with_initial_condition(InitialCondition::Declared), max_work },
        run_search,
    )
}

/// A step that is an error has no successor: it is reported only by a query that depends on it.
fn run_search(key: &SearchKey, analysis: &AnalysisContext<'_>) -> Result<ReachableStates, Stop> {
    let (environment, context) = (&key.rooted.environment, &analysis.evaluation);
    let (live, terminal, mut outcomes) =
        (StateInterner::default(), StateInterner::default(), Outcomes::default());
    let mut reachable = ReachableStates { live, terminal, is_complete: false, has_error: false };
    for start in key.rooted.or_all_states(context)?.list_initial_states(context)? {
        reachable.live.intern(&start.state);
    }
    let (initial_work, mut next_index) = (context.budget.used_work(), 0);
    let is_within_limit =
        || key.max_work.is_none_or(|max| context.budget.used_work() - initial_work < max as u64);
    while next_index < reachable.live.state_count() && is_within_limit() {
        let state: Vec<Value> = reachable.live.get_variables(next_index as u32).collect();
        let mut is_deadlocked = true;
        for action in 0..environment.actions().len() {
            match environment.checked_step(&state, action, &mut outcomes, context) {
                Err(Stop::Invalid(_)) => {
                    reachable.has_error = true;
                    outcomes.clear();
                    context.budget.charge_work(500)?;
                }
                result => result?,
            }
            is_deadlocked &= outcomes.is_empty();
            for (outcome, next) in outcomes.iter() {
                if outcome.is_terminal { &mut reachable.terminal } else { &mut reachable.live }
                    .intern(next);
            }
        }
        reachable.has_error |= is_deadlocked;
        if reachable.has_error && key.max_work.is_none() {
            return Ok(reachable);
        }
        context
            .budget
            .charge_memory(reachable.live.take_bytes() + reachable.terminal.take_bytes())?;
        next_index += 1;
    }
    reachable.is_complete = next_index == reachable.live.state_count();
    Ok(reachable)
}

/// The result of a search of moderate cost, which does not depend on `--budget`.
pub fn search_with_default_limit(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
) -> Result<Rc<ReachableStates>, Stop> {
    let small = search_states(analysis, rooted, Some(SEARCH_WORK_LIMITS[0]))?;
    if small.is_complete {
        Ok(small)
    } else {
        search_states(analysis, rooted, Some(DEFAULT_SEARCH_WORK))
    }
}

cache_key! {
    /// The local record of a complete search.
    struct CompleteSearchKey { model: Value } => ReachableStates
}

/// The result of the complete search if this statement has made one, or else of a moderate one.
pub fn get_widest_search(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
) -> Result<Rc<ReachableStates>, Stop> {
    let complete = analysis.get_local(&CompleteSearchKey { model: rooted.model.clone() });
    complete.map_or_else(|| search_with_default_limit(analysis, rooted), Ok)
}

/// Every reachable live state, from a search with no work limit of its own.
pub fn list_all_states(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
) -> Result<Vec<Vec<Value>>, Stop> {
    record_complete_search(analysis, rooted)?;
    list_distinct_states(analysis, rooted)
}

/// The states for [`InitialCondition::EachState`]: every reachable live state, in search order.
pub fn list_root_states(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
) -> Result<Arc<[Vec<Value>]>, Stop> {
    match search_states(analysis, rooted, None)?.list_live_states() {
        Some(states) => Ok(states.into()),
        None => list_distinct_states(analysis, rooted).map(Arc::from),
    }
}

/// Makes the complete search available to the statement's later queries with `from:`.
fn record_complete_search(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
) -> Result<(), Stop> {
    let reachable = search_states(analysis, rooted, None)?;
    if reachable.is_exhaustive() {
        analysis.insert_local(CompleteSearchKey { model: rooted.model.clone() }, reachable);
    }
    Ok(())
}

fn list_distinct_states(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
) -> Result<Vec<Vec<Value>>, Stop> {
    if let Some(states) = search_states(analysis, rooted, None)?.list_live_states() {
        return deduplicate_states(states, analysis.cell());
    }
    // A step is an error. Exploring the graph reports it with the path that reaches it.
    let starts = rooted
        .with_initial_condition(InitialCondition::Declared)
        .list_initial_states(&analysis.evaluation)?;
    let mut explorer = Explorer::new(StateGenerator::new(rooted.environment.clone(), &starts));
    explorer.explore(ExplorationLimit::default(), &analysis.evaluation)?;
    Err(Stop::undecided(format!("the states of {} could not be enumerated", rooted.name)))
}

/// `states` without those that equal an earlier one in `cell`.
fn deduplicate_states(states: Vec<Vec<Value>>, cell: &Cell) -> Result<Vec<Vec<Value>>, Stop> {
    if states.iter().flatten().all(Value::is_constant) {
        return Ok(states);
    }
    let mut unique = SymbolicMap::default();
    for state in states {
        unique.find_or_insert_with(Value::list(state.clone()), cell, || state)?;
    }
    Ok(unique.into_iter().map(|(_, state)| state).collect())
}

/// Returns an input error if `state` is reachable only by terminating. If no search decides that,
/// the result is undecided.
pub fn check_not_terminal(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    state: &[Value],
) -> Result<(), Stop> {
    let environment = &rooted.environment;
    if environment.has_state_list() || !environment.may_terminate() {
        return Ok(());
    }
    if analysis
        .get_local(&CompleteSearchKey { model: rooted.model.clone() })
        .is_some_and(|reachable| reachable.contains(state))
    {
        return Ok(());
    }
    let describe_state = || environment.describe_state(state);
    for (index, max_work) in SEARCH_WORK_LIMITS.into_iter().enumerate() {
        let is_last = index + 1 == SEARCH_WORK_LIMITS.len();
        let multiplier = if is_last { analysis.evaluation.budget.multiplier() as usize } else { 1 };
        let reachable = search_states(analysis, rooted, Some(max_work.saturating_mul(multiplier)))?;
        if reachable.contains(state)
            || (reachable.is_complete && reachable.terminal.find(state).is_none())
        {
            return Ok(());
        }
        if reachable.is_complete {
            let message = format!(
                "{} is a terminal state, so it cannot be an initial state",
                describe_state()
            );
            return Err(Diagnostic::new(message)
                .with_help("the return after termination is 0")
                .into());
        }
    }
    Err(Stop::undecided(format!(
        "{} is not among the explored states, and may be a terminal state",
        describe_state()
    )))
}

cache_key! {
    struct StateListKey { rooted: RootedEnvironment, depth: Option<usize> } => Value
}

/// The sorted list of the live states of the MDP `rooted`. With a `depth`, only those in which one
/// of the first `depth` steps may be taken.
pub fn list_states(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    depth: Option<usize>,
) -> Result<Value, Stop> {
    rooted.require_mdp("`states`")?;
    if rooted.initial_condition == InitialCondition::Declared && depth.is_none() {
        record_complete_search(analysis, rooted)?;
    }
    let list = analysis
        .get_or_compute(StateListKey { rooted: rooted.clone(), depth }, compute_state_list)?;
    Ok(Value::clone(&list))
}

fn compute_state_list(
    StateListKey { rooted, depth }: &StateListKey,
    analysis: &AnalysisContext<'_>,
) -> Result<Value, Stop> {
    let (environment, context) = (&rooted.environment, &analysis.evaluation);
    let states = if rooted.initial_condition == InitialCondition::Declared && depth.is_none() {
        list_distinct_states(analysis, rooted)?
            .iter()
            .map(|state| environment.observable_state(state))
            .collect()
    } else {
        let mut explorer = Explorer::new(StateGenerator::new(
            environment.clone(),
            &rooted.list_initial_states(context)?,
        ));
        explorer.explore(ExplorationLimit { max_depth: *depth, max_nodes: None }, context)?;
        explorer
            .mdp()
            .expanded_nodes()
            .map(|node| explorer.generator.observable_state(node))
            .collect()
    };
    Ok(Value::list(sort_and_deduplicate(states, analysis.cell())?))
}
