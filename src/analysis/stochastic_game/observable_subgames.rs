//! The subgames that begin once the history determines the state, and will always do so.

use num_traits::One;
use rustc_hash::FxHashMap;

use super::{check_node_limit, make_deadlock_error};
use crate::analysis::context::AnalysisContext;
use crate::kernel::games::infinite_horizon::{self, prove_guarantees};
use crate::math::{Number, Relation};
use crate::model::{GameTable, MdpBuilder, NodeId, Objective, Stop, Worklist};

/// Decides whether the observations determine every state that follows a known state.
#[derive(Default)]
pub(super) struct ObservabilityCache(FxHashMap<u32, bool>);

impl ObservabilityCache {
    /// Whether each observation determines the next state, in every state reachable from `root`.
    pub fn is_observable_from(
        &mut self,
        analysis: &AnalysisContext<'_>,
        table: &mut GameTable,
        root: u32,
    ) -> Result<bool, Stop> {
        let mut states = Worklist::from_iter([root]);
        while let Some(state) = states.pop() {
            check_node_limit(analysis, states.keys().len() - 1, None, "states")?;
            let mut is_observable = self.0.get(&state).copied();
            for action in 0..table.environment().actions().len() {
                if is_observable.is_none() {
                    let choices = table.get_choices(state, action, &analysis.evaluation)?;
                    let successors = choices.iter().flat_map(|choice| &choice.successors);
                    analysis
                        .evaluation
                        .budget
                        .charge_work(20 + 60 * successors.clone().count() as u64)?;
                    states.extend(successors.map(|successor| successor.next));
                    is_observable =
                        table.find_ambiguous_successor(&choices, analysis.cell())?.map(|_| false);
                }
            }
            if is_observable == Some(false) {
                self.0.insert(root, false);
                return Ok(false);
            }
        }
        self.0.extend(states.keys().iter().map(|&state| (state, true)));
        Ok(true)
    }
}

/// The infinite-horizon maximin value from each of the distinct `roots`, before normalisation. The
/// observations must determine every state that follows them.
pub(super) fn solve_subgames(
    analysis: &AnalysisContext<'_>,
    table: &mut GameTable,
    roots: &[u32],
    objective: &Objective,
) -> Result<Vec<Number>, Stop> {
    if roots.is_empty() {
        return Ok(Vec::new());
    }
    let (context, mut builder) = (&analysis.evaluation, MdpBuilder::default());
    let mut states = Worklist::from_iter(roots.iter().copied());
    builder.register_node(NodeId::new(roots.len() - 1));
    while let Some(state) = states.pop() {
        for action in 0..table.environment().actions().len() {
            for choice in table.get_choices(state, action, context)?.iter() {
                let targets = choice.successors.iter().map(|successor| {
                    (NodeId::new(states.insert(successor.next)), successor.probability.clone())
                });
                choice.add_to(&mut builder, targets.collect());
                builder.finish_choice(action);
            }
        }
        if builder.finish_node() == 0 {
            return Err(make_deadlock_error(table, state));
        }
        context.budget.charge_memory(4 * builder.take_bytes())?;
    }
    let weight = Number::one() / Number::from(roots.len());
    let start = &Vec::from_iter(NodeId::range(0..roots.len()).map(|node| (node, weight.clone())));
    let (discount, sense) = (&objective.discount, objective.sense);
    let goal = infinite_horizon::Goal { graph: builder.mdp(), start, discount, sense };
    let guarantees = prove_guarantees(&goal, analysis.prover, context)?;
    let get_value = |(index, &root): (usize, &u32)| match guarantees.get_bounds(NodeId::new(index))
    {
        Some([agent, murphy]) if context.cell.compare(&agent, Relation::Equal, &murphy)? => {
            Ok(agent)
        }
        _ => Err(Stop::undecided(format!(
            "the two players' strategies do not give one finite value from {}",
            table.describe_state(root)
        ))),
    };
    roots.iter().enumerate().map(get_value).collect()
}
