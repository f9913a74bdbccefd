//! Reduces a reachability query to an undiscounted expected return, which the kernel checks.

use num_traits::{One, Zero};

use super::qualitative::{EndComponents, classify_maximum, classify_minimum};
use super::reduction::{NodeClass, ReducedMdp};
use super::{Measure, PolicyRange, ReachQuery};
use crate::analysis::context::AnalysisContext;
use crate::analysis::expected_return::{ValueFact, list_support, prove_fact};
use crate::analysis::state_space::AbsorbingGraph;
use crate::math::Number;
use crate::model::{ChoiceId, Context, NodeId, Objective, Sense, SparseMdp, Stop, Value};

/// The values of a query at the nodes of its graph.
pub struct ReachSolution {
    /// The graph, in which the targets and the states outside `stay_within` are absorbing.
    pub graph: AbsorbingGraph,
    pub is_target: Vec<bool>,
    pub classes: Vec<NodeClass>,
    /// For each node whose value `fact` gives, its node in the reduced MDP.
    reduced_nodes: Vec<Option<NodeId>>,
    /// `None` if the edges determine the value of every initial node.
    fact: Option<ValueFact>,
    /// Whether the reduced MDP omits a choice that stays in an end component.
    pub has_collapsed_component: bool,
}

impl ReachSolution {
    /// Whether the value of `node` is known. That of an initial node always is.
    pub fn has_value(&self, node: NodeId) -> bool {
        self.classes[node] != NodeClass::Unknown || self.reduced_nodes[node].is_some()
    }

    /// The value of `node`, which must be known, or `None` if it is infinite.
    pub fn get_value(&self, node: NodeId) -> Option<Number> {
        match self.classes[node] {
            NodeClass::Zero => Some(Number::zero()),
            NodeClass::One => Some(Number::one()),
            NodeClass::Infinite => None,
            NodeClass::Unknown => {
                let value = self.fact.as_ref().zip(self.reduced_nodes[node]);
                let value = value.and_then(|(fact, node)| fact.get_value(node));
                Some(value.expect("`solve_query` checks that the reduced values are finite"))
            }
        }
    }

    /// 1 plus the expected hitting time from the successor of the initial node `root` of a chain.
    pub fn compute_return_time(&self, root: NodeId) -> Option<Number> {
        let chain = self.graph.mdp();
        let edges = chain.edges_from(root).iter();
        let terms =
            edges.map(|edge| Some(chain.number(edge.probability) * self.get_value(edge.target)?));
        Some(Number::one() + terms.sum::<Option<Number>>()?)
    }
}

/// Solves `query` on its own graph.
///
/// Theorem: a reach probability is the undiscounted return of a payoff of 1 on entering a node of
/// probability 1. An expected payoff is infinite where the target may be missed: under some policy
/// for the maximum, and under every policy for the minimum. Elsewhere it is the undiscounted return
/// until a target, over the choices that avoid the infinite nodes. A policy can move freely within
/// an end component of zero payoff, so collapsing one preserves the values of the policies that
/// leave it. With none left, a finite optimal return is that of a policy that reaches a target.
pub fn solve_query(
    query: &ReachQuery,
    analysis: &AnalysisContext<'_>,
) -> Result<ReachSolution, Stop> {
    let (context, max_steps) = (&analysis.evaluation, query.measure.get_max_steps());
    let (graph, is_target) = explore_to_targets(query, context)?;
    let mdp = graph.mdp();
    let (mut classes, components) = match max_steps {
        Some(_) => (classify_within_steps(&graph, &is_target), EndComponents::new_empty(mdp)),
        None if query.measure.is_probability() => {
            classify_probabilities(query, mdp, &is_target, context)?
        }
        None => classify_payoffs(query, mdp, &is_target, context)?,
    };
    let get_payoff = |choice| match query.measure {
        Measure::Probability { .. } => Number::zero(),
        Measure::Payoff => mdp.payoff(choice).clone(),
        Measure::HittingTime | Measure::ReturnTime => Number::one(),
    };
    let mut roots = list_support(&graph.explored.explorer().initial_distribution());
    if query.measure == Measure::ReturnTime {
        roots =
            roots.iter().flat_map(|&root| mdp.edges_from(root)).map(|edge| edge.target).collect();
    }
    let ReducedMdp { mdp: reduced, nodes: mut reduced_nodes } = ReducedMdp::build(
        mdp,
        roots.iter().copied(),
        &classes,
        &components,
        get_payoff,
        context.budget,
    )?;
    let reduced_roots: Vec<NodeId> = roots.iter().filter_map(|&root| reduced_nodes[root]).collect();
    let sense = if query.policies == PolicyRange::Minimum { Sense::Loss } else { Sense::Reward };
    let objective = Objective { horizon: max_steps, ..Objective::new(sense) };
    let fact = (!reduced_roots.is_empty())
        .then(|| {
            prove_fact(analysis, query.policies.get_agent(), &reduced, &reduced_roots, &objective)
        })
        .transpose()?;
    if fact.as_ref().is_some_and(|fact| !reduced.expanded_nodes().all(|node| fact.is_finite(node)))
    {
        return Err(Stop::undecided(
            "a minimum expected payoff requires every cycle that avoids the targets to have only \
             payoffs of 0, or a positive mean payoff",
        ));
    }
    let has_collapsed_component = mdp.expanded_nodes().any(|node| {
        reduced_nodes[node].is_some()
            && mdp.choices(node).any(|choice| components.is_internal[choice])
    });
    if max_steps.is_some() {
        // Only the roots, which are numbered first, have all the steps remaining.
        reduced_nodes[roots.len()..].fill(None);
        classes[mdp.expanded_count().max(roots.len())..].fill(NodeClass::Unknown);
    }
    Ok(ReachSolution { graph, is_target, classes, reduced_nodes, fact, has_collapsed_component })
}

/// The graph of `query`, and whether each of its nodes is a target.
fn explore_to_targets(
    query: &ReachQuery,
    context: &Context<'_>,
) -> Result<(AbsorbingGraph, Vec<bool>), Stop> {
    let ReachQuery { rooted, policies, target, measure } = query;
    let should_stop = |variables: &[Value], is_root: bool| {
        if target.contains(variables, context)? {
            return Ok(!(is_root && *measure == Measure::ReturnTime));
        }
        measure.get_stay_within().map_or(Ok(false), |set| Ok(!set.contains(variables, context)?))
    };
    let graph = AbsorbingGraph::explore(
        rooted,
        policies.get_agent(),
        measure.get_max_steps(),
        should_stop,
        context,
    )?;
    let is_target = NodeId::range(0..graph.mdp().node_count()).map(|node| {
        let is_expanded = graph.is_absorbing.get(node.index()) == Some(&false);
        Ok((!is_expanded || *measure == Measure::ReturnTime)
            && target.contains(&graph.get_state(node).0, context)?)
    });
    let is_target = is_target.collect::<Result<_, Stop>>()?;
    Ok((graph, is_target))
}

/// A frontier node is reached only when no step remains.
fn classify_within_steps(graph: &AbsorbingGraph, is_target: &[bool]) -> Vec<NodeClass> {
    let classify_node = |(index, &is_target): (usize, &bool)| match graph.is_absorbing.get(index) {
        _ if is_target => NodeClass::One,
        Some(false) => NodeClass::Unknown,
        _ => NodeClass::Zero,
    };
    is_target.iter().enumerate().map(classify_node).collect()
}

fn classify_probabilities(
    query: &ReachQuery,
    graph: &SparseMdp,
    is_target: &[bool],
    context: &Context<'_>,
) -> Result<(Vec<NodeClass>, EndComponents), Stop> {
    let classify =
        if query.policies == PolicyRange::Maximum { classify_maximum } else { classify_minimum };
    let result = classify(graph, is_target, context.budget)?;
    let classes = result.is_zero.iter().zip(&result.is_one).map(|flags| match flags {
        (true, _) => NodeClass::Zero,
        (_, true) => NodeClass::One,
        _ => NodeClass::Unknown,
    });
    Ok((classes.collect(), result.components))
}

fn classify_payoffs(
    query: &ReachQuery,
    graph: &SparseMdp,
    is_target: &[bool],
    context: &Context<'_>,
) -> Result<(Vec<NodeClass>, EndComponents), Stop> {
    let is_minimum = query.policies == PolicyRange::Minimum;
    let classify = if is_minimum { classify_maximum } else { classify_minimum };
    let is_finite = classify(graph, is_target, context.budget)?.is_one;
    let classes = is_target.iter().zip(&is_finite).map(|flags| match flags {
        (true, _) => NodeClass::Zero,
        (_, true) => NodeClass::Unknown,
        _ => NodeClass::Infinite,
    });
    let classes: Vec<NodeClass> = classes.collect();
    if !is_minimum || query.measure != Measure::Payoff {
        return Ok((classes, EndComponents::new_empty(graph)));
    }
    let mut is_free = vec![false; graph.choice_count()];
    for node in graph.expanded_nodes().filter(|&node| classes[node] == NodeClass::Unknown) {
        for choice in graph.choices(node) {
            is_free[choice] = context.cell.is_zero(graph.payoff(choice))?;
        }
    }
    let components =
        EndComponents::find(graph, |_, choice: ChoiceId| is_free[choice], context.budget)?;
    Ok((classes, components))
}
