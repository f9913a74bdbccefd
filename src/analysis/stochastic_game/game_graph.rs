//! The explicit game graph of a supra-MDP.

use super::{check_node_limit, make_deadlock_error};
use crate::analysis::context::AnalysisContext;
use crate::model::{
    AdversaryChoice, ChoiceId, GameTable, MdpBuilder, NodeId, SparseMdp, Stop, Value, Weighted,
};

/// A game whose nodes are the states of `table`, with one choice for each action and each of the
/// adversary's choices after it.
pub struct GameGraph {
    pub table: GameTable,
    pub graph: SparseMdp,
    /// The adversary's choice for each choice of `graph`.
    pub adversary_choices: Vec<AdversaryChoice>,
}

impl GameGraph {
    /// Expands the states of `table` that are reachable in fewer than `horizon` steps.
    pub fn explore(
        analysis: &AnalysisContext<'_>,
        mut table: GameTable,
        horizon: Option<usize>,
    ) -> Result<GameGraph, Stop> {
        let (mut builder, mut adversary_choices) = (MdpBuilder::default(), Vec::new());
        let roots = table.initial_choices().iter().flat_map(|choice| &choice.roots);
        roots.for_each(|(root, _)| builder.register_node(root.node));
        let mut depth = 0;
        while !builder.mdp().is_fully_explored() && horizon.is_none_or(|horizon| depth < horizon) {
            for node in NodeId::range(builder.mdp().expanded_count()..builder.mdp().node_count()) {
                let state = u32::from(node);
                for action in 0..table.environment().actions().len() {
                    for choice in table.get_choices(state, action, &analysis.evaluation)?.iter() {
                        let targets = choice.successors.iter().map(|successor| {
                            (successor.next.into(), successor.probability.clone())
                        });
                        choice.add_to(&mut builder, targets.collect());
                        builder.finish_choice(action);
                        adversary_choices.push(choice.clone());
                    }
                }
                if builder.finish_node() == 0 {
                    return Err(make_deadlock_error(&table, state));
                }
                analysis.evaluation.budget.charge_memory(4 * builder.take_bytes())?;
                check_node_limit(analysis, node.index(), horizon, "states")?;
            }
            depth += 1;
        }
        Ok(GameGraph { table, graph: builder.into_mdp(), adversary_choices })
    }

    /// The initial nodes, with their probabilities. The table must be from [`GameTable::new`].
    pub fn get_initial_distribution(&self) -> Weighted<NodeId> {
        self.table
            .roots()
            .iter()
            .map(|(root, probability)| (root.node, probability.clone()))
            .collect()
    }

    /// The agent's action in the graph's `choice`.
    pub fn get_action(&self, choice: ChoiceId) -> &Value {
        &self.table.environment().actions()[self.graph.choice(choice).action as usize]
    }
}
