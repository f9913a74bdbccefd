//! The errors for undiscounted returns that have no finite value.

use super::ValueQuery;
use super::solution::{RootedSolution, SolvedMdp, ValueFact};
use crate::diagnostic::Diagnostic;
use crate::kernel::expected_return::OptimalReturns;
use crate::model::{NodeId, Sense, Stop};

/// The maximum number of nodes of a cycle that a message names.
const MAX_NAMED_NODES: usize = 6;

/// Returns an input error if the kernel has proved that the return is undefined, or that it is
/// unbounded in the favourable direction (above for rewards, below for losses).
pub fn check_convergence(query: &ValueQuery<'_>, solved: &SolvedMdp) -> Result<(), Stop> {
    let ValueFact::InfiniteHorizon(result) = &solved.fact else { return Ok(()) };
    let subject = if query.agent.is_some() { "it can" } else { "a policy can" };
    let (cycle, verdict, effect) = match &**result {
        OptimalReturns::Bounded(_) => return Ok(()),
        OptimalReturns::Unbounded(cycle) => {
            (cycle, "diverges", describe_unbounded_return(query.objective.sense))
        }
        OptimalReturns::Undefined(cycle) => {
            (cycle, "is undefined", "the partial sums of the payoffs oscillate")
        }
    };
    let cause = format!(
        "{subject} cycle forever through {}, where {effect}",
        describe_cycle(solved, cycle)
    );
    Err(build_diagnostic(query, verdict, &cause).into())
}

/// Describes a return that is unbounded in the direction that `sense` optimises.
fn describe_unbounded_return(sense: Sense) -> &'static str {
    match sense {
        Sense::Reward => "the return is unbounded above",
        Sense::Loss => "the return is unbounded below",
    }
}

/// The error for a return that is unbounded in the unfavourable direction.
pub fn make_divergence_error(query: &ValueQuery<'_>, solution: &RootedSolution) -> Diagnostic {
    let solved = &solution.solved;
    let is_divergent =
        |node: NodeId| solved.get_optimum().is_some_and(|optimum| optimum.value(node).is_none());
    let components = {
        let explored = solved.explored.borrow();
        let graph = explored.explorer().mdp();
        let choice_sources = graph.choice_sources();
        graph.find_components(|choice| is_divergent(choice_sources[choice]))
    };
    // Components are in reverse topological order, so this one reaches no other divergent node.
    let mut cycle = components.into_iter().find(|nodes| is_divergent(nodes[0])).unwrap_or_default();
    cycle.sort_unstable();
    let subject = if query.agent.is_some() { "it may" } else { "every policy may" };
    let cause = format!(
        "{subject} cycle forever, for example through {}, and {}",
        describe_cycle(solved, &cycle),
        describe_unbounded_return(query.objective.sense.opposite())
    );
    build_diagnostic(query, "diverges", &cause)
}

fn build_diagnostic(query: &ValueQuery<'_>, verdict: &str, cause: &str) -> Diagnostic {
    let model = &query.rooted.name;
    let subject = match query.agent {
        Some(agent) => format!("the expected return of {} in {model}", agent.name),
        None => format!("the optimal return in {model}"),
    };
    Diagnostic::new(format!("{subject} {verdict}: {cause}"))
        .with_help("give a `discount` below 1 or a `horizon`, or query the `gain`")
}

fn describe_cycle(solved: &SolvedMdp, cycle: &[NodeId]) -> String {
    let explored = solved.explored.borrow();
    let descriptions = cycle
        .iter()
        .take(MAX_NAMED_NODES)
        .map(|&node| explored.explorer().generator.describe_node(node));
    let omitted =
        (cycle.len() > MAX_NAMED_NODES).then(|| format!("{} more", cycle.len() - MAX_NAMED_NODES));
    format!("{{{}}}", descriptions.chain(omitted).collect::<Vec<_>>().join(", "))
}
