//! Whether some family of policies learns a class.

use super::Evidence;
use super::class::{MemoizedClass, solve_class};
use crate::analysis::average_reward::{explore_belief_mdp, make_exploration_limit_error};
use crate::analysis::context::{AnalysisContext, cache_key};
use crate::analysis::rooted_environment::RootedEnvironment;
use crate::kernel::Fact;
use crate::kernel::learning::learnable::{self, Learnability};
use crate::model::{ExplorationLimit, Explorer, Sense, StateGenerator, Stop};

/// The maximum number of hidden states that are explored to show that an environment is finite.
const MAX_HIDDEN_STATES: usize = 500_000;

cache_key! {
    struct LearnabilityKey { class: MemoizedClass } => Fact<Learnability>
}

/// Whether some family of policies, one for each discount, has a normalised regret that tends to 0
/// in each of `members` as the discount tends to 1.
///
/// Theorem (one member): an environment with finitely many states or beliefs has bounded payoffs,
/// and so an optimal policy for each discount. These policies have no regret.
///
/// Theorem (subclass): a family that learns a class learns each of its subclasses. So the class is
/// unlearnable if the members with finite belief MDPs are, whatever the other members do.
pub fn is_learnable(
    analysis: &AnalysisContext<'_>,
    members: &[RootedEnvironment],
    sense: Sense,
) -> Result<bool, Stop> {
    let (mut finite_members, mut undecided) = (Vec::new(), None);
    for rooted in members {
        let belief_mdp = explore_belief_mdp(analysis, rooted)?.entry;
        if belief_mdp.mdp().is_fully_explored() {
            finite_members.push(rooted.clone());
        } else {
            undecided.get_or_insert_with(|| make_exploration_limit_error(rooted, &belief_mdp));
        }
    }
    if let [rooted] = members
        && (undecided.is_none() || has_finitely_many_states(analysis, rooted)?)
    {
        analysis.record(Evidence::SingleEnvironment(rooted));
        return Ok(true);
    }
    if finite_members.len() > 1 {
        let memoized = solve_class(analysis, &finite_members, sense)?;
        let key = LearnabilityKey { class: memoized.clone() };
        let learnability = analysis.get_or_compute(key, |key, analysis| {
            learnable::prove_learnability(
                &key.class.entry.class,
                analysis.prover,
                &analysis.evaluation,
            )
        })?;
        let class = &*memoized.entry;
        match &**learnability {
            Learnability::Unlearnable(revealing_mdp) => {
                analysis.record(Evidence::Unlearnable { class, revealing_mdp });
                return Ok(false);
            }
            Learnability::Learnable(family) if undecided.is_none() => {
                analysis.record(Evidence::Learnable { class, family });
            }
            Learnability::Learnable(_) => {}
        }
    }
    undecided.map_or(Ok(true), Err)
}

/// Whether `rooted` has at most [`MAX_HIDDEN_STATES`] reachable states.
fn has_finitely_many_states(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
) -> Result<bool, Stop> {
    let initial_states = rooted.list_initial_states(&analysis.evaluation)?;
    let mut explorer =
        Explorer::new(StateGenerator::new(rooted.environment.clone(), &initial_states));
    explorer.explore(
        ExplorationLimit { max_nodes: Some(MAX_HIDDEN_STATES), max_depth: None },
        &analysis.evaluation,
    )?;
    Ok(explorer.mdp().is_fully_explored())
}
