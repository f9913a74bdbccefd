//! The nodes that reach a target with probability 0 or 1, which the edges alone determine. Each
//! function takes a fully explored graph in which no choice terminates.

use rustc_hash::FxHashMap;

use crate::model::{Budget, ChoiceId, NodeId, SparseMdp, Stop};

/// The maximal end components of a set of choices.
pub struct EndComponents {
    /// For each choice, whether it lies in an end component.
    pub is_internal: Vec<bool>,
    /// For each node, one fixed node of its component, or itself if it is in none.
    pub representatives: Vec<NodeId>,
    /// The nodes of each component that has several, by its representative.
    pub members: FxHashMap<NodeId, Vec<NodeId>>,
}

impl EndComponents {
    /// The end components of no choices.
    pub fn new_empty(graph: &SparseMdp) -> EndComponents {
        EndComponents {
            is_internal: vec![false; graph.choice_count()],
            representatives: NodeId::range(0..graph.node_count()).collect(),
            members: FxHashMap::default(),
        }
    }

    /// The end components of the choices that are `is_allowed`, given with their source nodes.
    pub fn find(
        graph: &SparseMdp,
        is_allowed: impl Fn(NodeId, ChoiceId) -> bool,
        budget: &Budget,
    ) -> Result<EndComponents, Stop> {
        let sources = graph.choice_sources();
        let is_allowed = |choice: ChoiceId| is_allowed(sources[choice], choice);
        // A self-loop joins no nodes, and would make the search remove one node in each round.
        let is_self_loop =
            |choice| graph.edges(choice).iter().all(|edge| edge.target == sources[choice]);
        let is_joining = graph
            .find_end_components(|choice| is_allowed(choice) && !is_self_loop(choice), budget)?;
        let mut components = EndComponents::new_empty(graph);
        for choice in graph.all_choices() {
            components.is_internal[choice] =
                is_joining[choice] || (is_self_loop(choice) && is_allowed(choice));
        }
        if is_joining.contains(&true) {
            for nodes in graph.find_components(|choice| is_joining[choice]) {
                nodes.iter().for_each(|&node| components.representatives[node] = nodes[0]);
                components.members.extend((nodes.len() > 1).then(|| (nodes[0], nodes)));
            }
        }
        Ok(components)
    }
}

/// Where an extreme probability of reaching a target is 0, and where it is 1.
pub struct QualitativeResult {
    pub is_zero: Vec<bool>,
    pub is_one: Vec<bool>,
    /// The end components among the nodes that are in neither set, and possibly others.
    pub components: EndComponents,
}

/// Classifies the nodes by their minimum probability of reaching a node that `is_target`.
///
/// Theorem: the minimum is positive exactly on the least set that contains the targets, and each
/// node all of whose choices have an edge into the set. It is 1 exactly where no path that avoids
/// the targets leaves that set. No end component lies among the other nodes of the set.
pub fn classify_minimum(
    graph: &SparseMdp,
    is_target: &[bool],
    budget: &Budget,
) -> Result<QualitativeResult, Stop> {
    let components = EndComponents::new_empty(graph);
    let is_zero = complement_set(&find_unavoidable(graph, is_target, &components, budget)?);
    let may_miss =
        graph.find_backward_closure(is_zero.clone(), |node, _| !is_target[node], budget)?;
    Ok(QualitativeResult { is_zero, is_one: complement_set(&may_miss), components })
}

/// Classifies the nodes by their maximum probability of reaching a node that `is_target`.
///
/// Theorem: the maximum is 0 exactly where no path leads to a target, and is 1 where no path that
/// avoids the targets leads to such a node. Once the end components among the remaining nodes are
/// collapsed, every policy leaves those nodes almost surely. So the maximum is 1 exactly where some
/// policy of the collapsed graph has probability 0 of reaching a node of maximum 0.
pub fn classify_maximum(
    graph: &SparseMdp,
    is_target: &[bool],
    budget: &Budget,
) -> Result<QualitativeResult, Stop> {
    let is_zero =
        complement_set(&graph.find_backward_closure(is_target.to_vec(), |_, _| true, budget)?);
    let may_miss =
        graph.find_backward_closure(is_zero.clone(), |node, _| !is_target[node], budget)?;
    let components =
        EndComponents::find(graph, |node, _| may_miss[node] && !is_zero[node], budget)?;
    let is_one = complement_set(&find_unavoidable(graph, &is_zero, &components, budget)?);
    Ok(QualitativeResult { is_zero, is_one, components })
}

/// The nodes from which every policy reaches a node that `is_seed` with positive probability, in
/// the graph whose `components` are collapsed and have no internal choices.
fn find_unavoidable(
    graph: &SparseMdp,
    is_seed: &[bool],
    EndComponents { is_internal, representatives, .. }: &EndComponents,
    budget: &Budget,
) -> Result<Vec<bool>, Stop> {
    let mut safe_counts = vec![0; graph.node_count()];
    for node in graph.expanded_nodes() {
        safe_counts[representatives[node]] +=
            graph.choices(node).filter(|&choice| !is_internal[choice]).count();
    }
    // Once one node of a component is added, the internal choices add all the others.
    let is_added = |node: NodeId, choice: ChoiceId| {
        let safe_count = &mut safe_counts[representatives[node]];
        *safe_count -= usize::from(!is_internal[choice]);
        is_internal[choice] || *safe_count == 0
    };
    graph.find_backward_closure(is_seed.to_vec(), is_added, budget)
}

fn complement_set(members: &[bool]) -> Vec<bool> {
    members.iter().map(|is_member| !is_member).collect()
}
