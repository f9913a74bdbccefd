//! Runs long paths through a model whose state space is only partly explored.
//!
//! Bounds assume that every unexplored step is valid. Breadth-first exploration of a branching
//! model is shallow, so these paths test that assumption at depth. An error on one of them is a
//! reachable error of the model; the absence of an error establishes nothing.

use std::ops::Range;

use super::NextStateGenerator;
use crate::model::core::{Context, Stop};
use crate::model::mdp::{ChoiceId, Edge, MdpBuilder, NodeId, SparseMdp};

/// The work after which one path is abandoned.
const MAX_PATH_WORK: u64 = 1_000_000;
/// The first path may exceed [`MAX_PATH_WORK`] to reach this many steps, because the cost of a step
/// grows with a state that records the history.
const FIRST_PATH_STEPS: usize = 1_000;
/// The work after which the first path is abandoned even if it is shorter.
const MAX_FIRST_PATH_WORK: u64 = 60_000_000;

/// How a path selects among the choices of a node, and among the edges of a choice.
#[derive(Clone, Copy)]
enum Selection {
    First,
    Last,
    /// By a linear congruential generator with a fixed seed.
    Pseudorandom,
    /// The most probable edge.
    MostProbable,
}

/// The selection of choices and the selection of edges, for each path.
const PATH_SELECTIONS: [(Selection, Selection); 7] = [
    (Selection::Pseudorandom, Selection::Pseudorandom),
    (Selection::Pseudorandom, Selection::MostProbable),
    (Selection::First, Selection::MostProbable),
    (Selection::Last, Selection::MostProbable),
    (Selection::First, Selection::Last),
    (Selection::Last, Selection::First),
    (Selection::Pseudorandom, Selection::Pseudorandom),
];

/// Runs each of the paths from a root of `generator`, and returns the first error that a step raises.
pub fn probe_long_paths(
    generator: &mut dyn NextStateGenerator,
    context: &Context<'_>,
) -> Result<(), Stop> {
    let mut prober = PathProber { generator, builder: MdpBuilder::default(), seed: 1 };
    context.budget.with_temporary_memory(|| {
        PATH_SELECTIONS.iter().enumerate().try_for_each(|(index, &(choices, edges))| {
            let min_steps = if index == 0 { FIRST_PATH_STEPS } else { 0 };
            prober.run_path(choices, edges, min_steps, context)
        })
    })
}

struct PathProber<'a> {
    generator: &'a mut dyn NextStateGenerator,
    /// Holds the choices of the visited nodes, in the order of the visits.
    builder: MdpBuilder,
    seed: u64,
}

impl PathProber<'_> {
    fn run_path(
        &mut self,
        choices: Selection,
        edges: Selection,
        min_steps: usize,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        let root_index = select_index(0..self.generator.roots().len(), edges, &mut self.seed);
        let mut node = self.generator.roots()[root_index].0.node;
        let (initial_work, mut step_number) = (context.budget.used_work(), 0);
        let get_work_limit =
            |steps| if steps < min_steps { MAX_FIRST_PATH_WORK } else { MAX_PATH_WORK };
        while context.budget.used_work() - initial_work < get_work_limit(step_number) {
            step_number += 1;
            let add_note = |error: Stop| {
                error.map_diagnostic(|diagnostic| {
                    diagnostic
                        .with_note(format!("this is step {step_number} of a possible history"))
                })
            };
            let visit = self.expand_node(node, context).map_err(add_note)?;
            let mdp = self.builder.mdp();
            let continuing: Vec<ChoiceId> =
                mdp.choices(visit).filter(|&choice| !mdp.edges(choice).is_empty()).collect();
            if continuing.is_empty() {
                break;
            }
            let choice = continuing[select_index(0..continuing.len(), choices, &mut self.seed)];
            node = select_edge(mdp, choice, edges, &mut self.seed).target;
        }
        Ok(())
    }

    /// Adds the choices of `node` to the builder's MDP, and returns the index of this visit there.
    fn expand_node(&mut self, node: NodeId, context: &Context<'_>) -> Result<NodeId, Stop> {
        context.budget.charge_work(50)?;
        let span = self.generator.environment().span();
        self.generator
            .expand_node(node, &mut self.builder, context)
            .map_err(|error| error.with_span(span))?;
        match self.builder.finish_node() {
            0 => Err(Stop::from_deadlock(self.generator.describe_node(node)).with_span(span)),
            _ => Ok(NodeId::new(self.builder.mdp().expanded_count() - 1)),
        }
    }
}

fn select_edge(mdp: &SparseMdp, choice: ChoiceId, selection: Selection, seed: &mut u64) -> Edge {
    let edges = mdp.edges(choice);
    let most_probable = edges.iter().max_by_key(|edge| mdp.number(edge.probability).as_rational());
    match (selection, most_probable) {
        (Selection::MostProbable, Some(edge)) => *edge,
        _ => edges[select_index(0..edges.len(), selection, seed)],
    }
}

/// An index in `range`, which must not be empty.
fn select_index(range: Range<usize>, selection: Selection, seed: &mut u64) -> usize {
    match selection {
        Selection::First | Selection::MostProbable => range.start,
        Selection::Last => range.end - 1,
        Selection::Pseudorandom => {
            *seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            range.start + (*seed >> 33) as usize % range.len()
        }
    }
}
