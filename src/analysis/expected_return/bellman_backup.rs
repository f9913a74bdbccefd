//! Computes a policy's Q-value from its solved value function.

use std::rc::Rc;

use num_traits::{One, Zero};

use super::solution::{RootedSolution, SolvedMdp};
use super::solution_reuse::{read_replayed_solution, read_shared_solution};
use super::{Evidence, ValueQuery};
use crate::analysis::context::AnalysisContext;
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::state_space::ExploredGraph;
use crate::math::Number;
use crate::model::{Decision, PolicyProduct, Stop, Value};

/// The Q-value of the query's forced action, by [`compute_backup`] from a solved chain. It is `None` unless
/// the policy is memoryless and the horizon is infinite. With `is_recovery`, the chain is one that
/// [`read_replayed_solution`] finds.
pub fn find_q_value_by_backup(
    analysis: &AnalysisContext<'_>,
    query: &ValueQuery<'_>,
    is_recovery: bool,
) -> Result<Option<Number>, Stop> {
    let (Some(agent), Some(action)) = (query.agent, query.forced_action) else { return Ok(None) };
    if agent.policy.has_memory() || query.objective.horizon.is_some() {
        return Ok(None);
    }
    let read_solution = |solved: &Rc<SolvedMdp>| {
        let q_value = compute_backup(analysis, query, agent, action, solved)?;
        if q_value.is_some() {
            analysis.record(Evidence {
                query,
                solution: &RootedSolution {
                    solved: solved.clone(),
                    initial_distribution: Vec::new(),
                },
            });
        }
        Ok(q_value)
    };
    if is_recovery {
        read_replayed_solution(analysis, query, read_solution)
    } else {
        read_shared_solution(analysis, query, read_solution)
    }
}

/// The Q-value of `agent` for `action`, from the values of its chain `solved`.
///
/// Theorem (Bellman backup): for a memoryless policy and an infinite horizon, Q(s, a) = E[r + γ
/// V(s')], where V is the policy's value function and is 0 after termination. The result is `None`
/// unless every successor is a node of `solved` with a finite value.
fn compute_backup(
    analysis: &AnalysisContext<'_>,
    query: &ValueQuery<'_>,
    agent: &NamedPolicy,
    action: &Value,
    solved: &SolvedMdp,
) -> Result<Option<Number>, Stop> {
    let explored = solved.explored.borrow();
    let (ExploredGraph::Chain(explorer), Some(optimum)) = (&*explored, solved.get_optimum()) else {
        return Ok(None);
    };
    let (chain, context) = (&explorer.generator, &analysis.evaluation);
    // The chain is shared with other cells, so it must not cache a step that is taken in this one.
    let interaction = PolicyProduct::new(agent.policy.clone(), query.rooted.environment.clone());
    let get_value =
        |next| optimum.value(chain.find_node(chain.product().import_state(next, &interaction))?);
    let mut q_value = Number::zero();
    for (product_state, weight) in
        query.rooted.list_initial_product_states(&interaction, context)?
    {
        let memory = product_state.memory.clone();
        let decision = Decision { chance: Number::one(), action: action.clone(), memory };
        let mut steps = Vec::new();
        interaction.apply_decision(&product_state, &decision, &mut steps, context)?;
        for step in steps {
            let Some(next_value) = step.next.map_or(Some(Number::zero()), get_value) else {
                return Ok(None);
            };
            q_value += &weight
                * step.probability
                * (step.transition.payoff + &query.objective.discount * next_value);
        }
    }
    Ok(Some(q_value))
}
