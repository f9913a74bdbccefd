//! Builds learnability certificates from the search for winning knowledge states.

use std::collections::VecDeque;

use super::winning::Search;
use crate::kernel::learning::Certificate;
use crate::kernel::learning::class::{self, Class, KnowledgeState, KnowledgeStates};
use crate::kernel::learning::knowledge_graph::KnowledgeGraph;
use crate::kernel::learning::learnable::RuleKind;
use crate::model::{Context, Stop};

/// A policy family that learns `class`, or else a small unlearnable subclass.
pub fn decide_learnability(class: &Class, context: &Context<'_>) -> Result<Certificate, Stop> {
    let (mut search, start) = (Search::new(class, context), class.initial_state());
    if search.is_winning(&start)? {
        return build_family(&search, vec![start]);
    }
    let subclass = minimize_losing_state(&mut search, start)?;
    Ok(Certificate::UnlearnableSubclass(subclass.into_iter().map(|(member, _)| member).collect()))
}

/// A policy family that learns from the first winning knowledge state of every history.
pub fn find_learnable_region(class: &Class, context: &Context<'_>) -> Result<Certificate, Stop> {
    let (mut search, mut roots) = (Search::new(class, context), Vec::new());
    let mut visited = KnowledgeStates::from_iter([class.initial_state()]);
    while let Some(state) = visited.pop() {
        if search.is_winning(&state)? {
            roots.push(state);
            continue;
        }
        for state_action in class.list_actions(&state) {
            for successor in state_action.list_successors(context)? {
                class::intern_state(&mut visited, successor, context)?;
            }
        }
    }
    build_family(&search, roots)
}

/// A policy family that learns from the first winning knowledge state of every sequence of
/// observations and free tests.
pub fn find_stop_states(class: &Class, context: &Context<'_>) -> Result<Certificate, Stop> {
    let mut search = Search::new(class, context);
    let graph = KnowledgeGraph::explore(class, |state| search.is_winning(state), context)?;
    build_family(&search, graph.list_stop_states())
}

/// Removes members from `losing`, in blocks of decreasing size, while the remaining state is still
/// losing.
fn minimize_losing_state(
    search: &mut Search<'_>,
    mut losing: KnowledgeState,
) -> Result<KnowledgeState, Stop> {
    let mut stride = losing.len();
    while stride > 1 {
        stride = stride.div_ceil(2);
        let mut end = losing.len();
        while end > 0 {
            let first = end.saturating_sub(stride);
            let remaining = [&losing[..first], &losing[end..]].concat();
            if remaining.len() > 1 && !search.is_winning(&remaining)? {
                losing = remaining;
            }
            end = first;
        }
    }
    Ok(losing)
}

/// The rules reachable from the winning knowledge states `roots`, with their ranks.
fn build_family(search: &Search<'_>, roots: Vec<KnowledgeState>) -> Result<Certificate, Stop> {
    let (class, context) = (search.class, search.context);
    let mut states: KnowledgeStates = roots.into_iter().filter(|root| root.len() > 1).collect();
    let (mut rules, mut same_member_edges) = (Vec::new(), Vec::new());
    while let Some(state) = states.pop() {
        let rule = search.get_rule(&state).expect("a winning position leads to winning ones");
        let state_action =
            class.get_action(&state, rule.action).expect("a rule's action is available");
        let blocks = if rule.kind == RuleKind::Test {
            state_action.partition_by_distribution(context)?
        } else {
            Vec::new()
        };
        let mut same_member_successors = Vec::new();
        for next in state_action.list_successors(context)?.into_iter().chain(blocks) {
            if next.len() > 1 {
                let keeps_members = next.len() == state.len();
                let next_index = class::intern_state(&mut states, next, context)?;
                same_member_successors.extend(keeps_members.then_some(next_index.index()));
            }
        }
        same_member_edges.push(same_member_successors);
        rules.push((state, rule));
    }
    let is_move = |entry: usize| matches!(rules[entry].1.kind, RuleKind::Move { .. });
    let ranks = compute_distances(&same_member_edges, |entry| {
        !is_move(entry) || same_member_edges[entry].is_empty()
    });
    for ((_, rule), distance) in rules.iter_mut().zip(ranks) {
        if let RuleKind::Move { rank } = &mut rule.kind {
            *rank = distance.unwrap_or_default();
        }
    }
    Ok(Certificate::Family(rules))
}

/// The length of the shortest path along `edges` from each entry to one that satisfies `is_goal`.
fn compute_distances(edges: &[Vec<usize>], is_goal: impl Fn(usize) -> bool) -> Vec<Option<u32>> {
    let mut sources = vec![Vec::new(); edges.len()];
    for (source, targets) in edges.iter().enumerate() {
        targets.iter().for_each(|&target| sources[target].push(source));
    }
    let mut queue: VecDeque<_> = (0..edges.len()).filter(|&e| is_goal(e)).map(|e| (e, 0)).collect();
    let mut distances = vec![None; edges.len()];
    while let Some((entry, distance)) = queue.pop_front() {
        if distances[entry].is_none() {
            distances[entry] = Some(distance);
            queue.extend(sources[entry].iter().map(|&source| (source, distance + 1)));
        }
    }
    distances
}
