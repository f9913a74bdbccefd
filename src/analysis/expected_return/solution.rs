//! Solves an explored graph with the kernel.

use std::rc::Rc;

use super::{ValueQuery, chain_recovery, divergence};
use crate::analysis::bounds::PartialModelQuery;
use crate::analysis::context::{
    AnalysisContext, cache_key, encode_objective, to_unnormalized_objective,
};
use crate::analysis::state_space::{CompleteGraph, SharedGraph, StateSpace, get_state_space};
use crate::kernel::Fact;
use crate::kernel::backward_induction::{self, InductionResult};
use crate::kernel::expected_return::{self, OptimalReturns, Optimum};
use crate::math::Number;
use crate::model::{ChoiceId, Context, NodeId, Objective, SparseMdp, Stop, Value, Weighted};

/// The kernel's fact about the discounted returns, before normalisation.
pub enum ValueFact {
    InfiniteHorizon(Fact<OptimalReturns>),
    FiniteHorizon(Fact<InductionResult>),
}

pub struct SolvedMdp {
    pub key: Value,
    pub explored: SharedGraph,
    pub fact: ValueFact,
}

/// A solved graph, with a query's initial distribution over its nodes.
pub struct RootedSolution {
    pub solved: Rc<SolvedMdp>,
    pub initial_distribution: Weighted<NodeId>,
}

pub enum Solution {
    Exact(RootedSolution),
    /// The horizon is infinite, and the graph is not fully explored.
    Partial(Box<PartialModelQuery>),
}

cache_key! {
    pub struct SolvedKey { graph: CompleteGraph, objective: Objective } => SolvedMdp
}

/// Solves `query` on its own graph. A return that is undefined or favourably unbounded is an error.
pub fn solve_query(
    analysis: &AnalysisContext<'_>,
    query: &ValueQuery<'_>,
) -> Result<Solution, Stop> {
    solve_on_state_space(
        analysis,
        query,
        get_state_space(analysis, &query.to_graph_key(), query.objective)?,
    )
}

/// [`solve_query`], given the query's state space.
pub fn solve_on_state_space(
    analysis: &AnalysisContext<'_>,
    query: &ValueQuery<'_>,
    space: StateSpace,
) -> Result<Solution, Stop> {
    let graph = match space {
        StateSpace::Complete(graph) => graph,
        StateSpace::Partial(graph) => {
            return Ok(Solution::Partial(Box::new(PartialModelQuery {
                graph,
                objective: query.objective.clone(),
            })));
        }
    };
    let solved = analysis.get_or_compute(
        SolvedKey { graph, objective: to_unnormalized_objective(query.objective) },
        prove_values,
    )?;
    divergence::check_convergence(query, &solved)?;
    let start = solved.explored.borrow().explorer().initial_distribution();
    Ok(Solution::Exact(RootedSolution { solved, initial_distribution: start }))
}

fn prove_values(key: &SolvedKey, analysis: &AnalysisContext<'_>) -> Result<SolvedMdp, Stop> {
    let (explored, objective) = (key.graph.entry.borrow(), &key.objective);
    let (explorer, graph) = (explored.explorer(), explored.explorer().mdp());
    let fact = match objective.horizon {
        Some(horizon) => ValueFact::FiniteHorizon(run_backward_induction(
            graph,
            &list_support(&explorer.initial_distribution()),
            objective,
            horizon,
            false,
            &analysis.evaluation,
        )?),
        None => {
            let goal = expected_return::Goal {
                graph,
                discount: &objective.discount,
                sense: objective.sense,
            };
            ValueFact::InfiniteHorizon(chain_recovery::prove_graph_returns(analysis, key, &goal)?)
        }
    };
    let topic = Value::tuple([key.graph.key.graph.to_value(), encode_objective(objective)]);
    Ok(SolvedMdp { key: topic, explored: key.graph.entry.clone(), fact })
}

/// The distinct nodes of the distribution `start`, in ascending order.
pub fn list_support(start: &[(NodeId, Number)]) -> Vec<NodeId> {
    let mut nodes: Vec<NodeId> = start.iter().map(|(node, _)| *node).collect();
    nodes.sort_unstable();
    nodes.dedup();
    nodes
}

pub fn run_backward_induction(
    graph: &SparseMdp,
    roots: &[NodeId],
    objective: &Objective,
    horizon: usize,
    keep_policy: bool,
    context: &Context<'_>,
) -> Result<Fact<InductionResult>, Stop> {
    let (discount, sense) = (&objective.discount, objective.sense);
    backward_induction::run_backward_induction(
        &backward_induction::Goal { graph, roots, discount, sense, horizon, keep_policy },
        context,
    )
}

impl SolvedMdp {
    /// The optimal values, if the horizon is infinite and no return is undefined or favourably
    /// unbounded.
    pub fn get_optimum(&self) -> Option<&Optimum> {
        let ValueFact::InfiniteHorizon(result) = &self.fact else { return None };
        match &**result {
            OptimalReturns::Bounded(optimum) => Some(optimum),
            _ => None,
        }
    }

    /// The optimal Q-value of `choice`, unless it diverges. With a finite horizon, `choice` must
    /// belong to a root.
    pub fn compute_choice_value(&self, graph: &SparseMdp, choice: ChoiceId) -> Option<Number> {
        match &self.fact {
            ValueFact::InfiniteHorizon(_) => self.get_optimum()?.action_value(graph, choice),
            ValueFact::FiniteHorizon(induction) => Some(induction.action_value(choice)),
        }
    }
}

impl RootedSolution {
    /// The optimal value, unless it diverges unfavourably. The agent observes the initial node, so
    /// this is the mean of the nodes' optimal values.
    pub fn compute_value(&self) -> Option<Number> {
        match &self.solved.fact {
            ValueFact::InfiniteHorizon(_) => {
                self.solved.get_optimum()?.compute_weighted_value(&self.initial_distribution)
            }
            ValueFact::FiniteHorizon(induction) => Some(
                self.initial_distribution
                    .iter()
                    .map(|(node, probability)| probability * &induction.value(*node))
                    .sum(),
            ),
        }
    }

    /// The optimal Q-value of `action`, which must be available, unless it diverges unfavourably.
    pub fn compute_q_value(&self, action: usize) -> Option<Number> {
        let explored = self.solved.explored.borrow();
        let graph = explored.explorer().mdp();
        let compute_term = |(node, probability): &(NodeId, Number)| {
            Some(
                probability
                    * &self
                        .solved
                        .compute_choice_value(graph, graph.find_choice(*node, action as u32)?)?,
            )
        };
        self.initial_distribution.iter().map(compute_term).sum()
    }
}
