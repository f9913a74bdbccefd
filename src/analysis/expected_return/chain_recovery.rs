//! Evaluates a policy that a query returned, when a certificate file has no entry for its chain.
//!
//! A file from another release may hold the chain of another optimal policy, or the same chain with
//! other nodes. The kernel checks each certificate that is derived in its place.

use super::solution::{SolvedKey, SolvedMdp};
use crate::analysis::context::AnalysisContext;
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::state_space::ExploredGraph;
use crate::kernel::expected_return::{
    Certificate, Goal, OptimalReturns, check_returns, prove_returns,
};
use crate::kernel::{Fact, Failure, Prover};
use crate::math::Unreduced;
use crate::model::{Explorer, InducedChain, Stop, Value};

/// Runs `prove`, a kernel rule on the chain of `agent`, with the prover of `analysis`. If that is
/// undecided and `agent` comes from a query, runs it with [`Prover::get_chain_prover`].
pub fn prove_on_chain<T>(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    prove: impl Fn(&dyn Prover) -> Result<T, Stop>,
) -> Result<T, Stop> {
    retry_on_chain(analysis, agent, prove(analysis.prover), prove)
}

/// [`prove_returns`] for `goal`, the graph of `key`, with the fallback of [`prove_on_chain`].
///
/// Before that fallback it tries the optimal values of each solved graph of the same model and
/// objective, which takes linear time.
pub fn prove_graph_returns(
    analysis: &AnalysisContext<'_>,
    key: &SolvedKey,
    goal: &Goal<'_>,
) -> Result<Fact<OptimalReturns>, Stop> {
    let (explored, graph_key) = (key.graph.entry.borrow(), &key.graph.key.graph);
    let context = &analysis.evaluation;
    let result = prove_returns(goal, analysis.prover, context);
    let (ExploredGraph::Chain(chain), Some(agent)) = (&*explored, &graph_key.agent) else {
        return result;
    };
    let is_same_problem = |other: &SolvedKey| {
        other.graph.key.graph.rooted.model == graph_key.rooted.model
            && other.objective == key.objective
    };
    retry_on_chain(analysis, agent, result, |chain_prover| {
        for solved in analysis.cache.list_entries(analysis.cell(), is_same_problem) {
            let Some(values) = map_optimal_values(chain, &solved) else { continue };
            let certificate = Certificate::Optimum { policy: vec![0; values.len()], values };
            match check_returns(goal, certificate, context) {
                Err(Failure::Rejected(_)) => {}
                checked => return Ok(checked?),
            }
        }
        prove_returns(goal, chain_prover, context)
    })
}

fn retry_on_chain<T>(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    result: Result<T, Stop>,
    retry: impl FnOnce(&dyn Prover) -> Result<T, Stop>,
) -> Result<T, Stop> {
    match (result, analysis.prover.get_chain_prover()) {
        (Err(error @ Stop::Undecided(_)), Some(prover)) if contains_query_policy(&agent.key) => {
            match retry(prover) {
                Err(Stop::Undecided(_)) => Err(error),
                retried => retried,
            }
        }
        (result, _) => result,
    }
}

/// For each node of `chain`, the optimal value of its state in `solved`, if all are finite.
fn map_optimal_values(
    chain: &Explorer<InducedChain>,
    solved: &SolvedMdp,
) -> Option<Vec<Unreduced>> {
    let (explored, optimum) = (solved.explored.borrow(), solved.get_optimum()?);
    let ExploredGraph::States(states) = &*explored else { return None };
    let get_value = |node| {
        let state_node = states.generator.find_node(&chain.generator.get_variables(node))?;
        optimum.unreduced_value(state_node).cloned()
    };
    chain.mdp().expanded_nodes().map(get_value).collect()
}

/// Whether `value` is a policy that a query returned, or is constructed from one.
fn contains_query_policy(value: &Value) -> bool {
    match value {
        Value::Object(object) => {
            object.recipe().provenance.is_some()
                || value.as_policy().is_ok_and(|policy| {
                    policy.as_canonical().is_some() || policy.as_controller().is_some()
                })
                || object.recipe().list_inputs().any(contains_query_policy)
        }
        Value::Tuple(items) | Value::List(items) => items.iter().any(contains_query_policy),
        Value::Table(table) => table
            .all_entries()
            .any(|(key, entry)| contains_query_policy(key) || contains_query_policy(entry)),
        _ => false,
    }
}
