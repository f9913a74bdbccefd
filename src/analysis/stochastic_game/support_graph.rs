//! The graph of the supports of a game: the sets of states that the agent cannot distinguish.

use std::rc::Rc;

use petgraph::algo::toposort;
use petgraph::graph::{DiGraph, NodeIndex};

use super::composition::Composition;
use super::observable_subgames::{ObservabilityCache, solve_subgames};
use super::{check_node_limit, make_deadlock_error};
use crate::analysis::context::AnalysisContext;
use crate::kernel::games::hidden_state::{Goal, Response, Successor, SupportAction};
use crate::math::Number;
use crate::model::{
    AdversaryChoice, GameTable, Objective, Stop, SymbolicMap, Value, Worklist,
    list_successor_supports,
};

/// A game on supports, with the model's names for the parts of `goal`.
pub struct SupportGraph {
    pub table: GameTable,
    pub goal: Goal,
    /// For each node, the time and the states. Node 0, the step before the first action, has no
    /// state. With an infinite horizon every time is 0.
    pub supports: Worklist<(usize, Vec<u32>)>,
    /// For each node, the labels of its actions.
    pub labels: Vec<Vec<ActionLabel>>,
    /// The states at which an observable subgame begins, with its value. The goal's scores include
    /// these values.
    pub subgames: Vec<(u32, Number)>,
}

/// The model's view of a [`SupportAction`].
pub struct ActionLabel {
    /// The index of the action, which is `None` at node 0.
    pub action: Option<usize>,
    /// The adversary's choices in each state.
    pub choices: Vec<Rc<[AdversaryChoice]>>,
    /// The observation of each branch, with its support.
    pub branches: SymbolicMap<Vec<u32>>,
    /// The target of each of `branches`.
    targets: Vec<Target>,
}

#[derive(Clone, Copy)]
enum Target {
    Node(usize),
    Subgame(usize),
}

impl ActionLabel {
    /// The observation of each branch of the [`SupportAction`].
    pub fn list_node_observations(&self) -> impl Iterator<Item = &Value> {
        let branches = self.branches.iter().zip(&self.targets);
        branches.filter(|(_, target)| matches!(target, Target::Node(_))).map(|((key, _), _)| key)
    }

    fn list_target_nodes(&self) -> impl Iterator<Item = usize> {
        self.targets.iter().filter_map(|target| match target {
            Target::Node(node) => Some(*node),
            Target::Subgame(_) => None,
        })
    }
}

struct SupportExplorer<'a> {
    analysis: &'a AnalysisContext<'a>,
    horizon: Option<usize>,
    table: GameTable,
    supports: Worklist<(usize, Vec<u32>)>,
    subgame_roots: Worklist<u32>,
    observability: ObservabilityCache,
}

impl SupportGraph {
    /// Explores `composition` to the horizon of `objective` or, without one, to the observable
    /// subgames. It is undecided if a support recurs before them.
    pub(super) fn explore(
        analysis: &AnalysisContext<'_>,
        composition: &Composition,
        objective: &Objective,
    ) -> Result<SupportGraph, Stop> {
        let (table, initial_step) = composition.create_table(&analysis.evaluation)?;
        let (initial_choices, prior) = initial_step.into_iter().unzip();
        let (subgame_roots, observability) = Default::default();
        let supports = Worklist::from_iter([(0, Vec::new())]);
        let horizon = objective.horizon;
        let mut explorer =
            SupportExplorer { analysis, horizon, table, supports, subgame_roots, observability };
        explorer.supports.pop_index();
        let mut labels = vec![vec![explorer.create_label(None, initial_choices, 0)?]];
        while let Some((time, support)) = explorer.supports.pop() {
            check_node_limit(analysis, labels.len(), horizon, "sets of hidden states")?;
            labels.push(explorer.expand_support(time, &support)?);
        }
        let order = explorer.sort_nodes(&labels)?;
        let SupportExplorer { mut table, supports, subgame_roots, .. } = explorer;
        let roots = Vec::from_iter(subgame_roots.keys().iter().copied());
        let values = solve_subgames(analysis, &mut table, &roots, objective)?;
        let convert_labels = |labels: &Vec<ActionLabel>| {
            labels.iter().map(|label| build_action(analysis, label, &values, objective)).collect()
        };
        let nodes = labels.iter().map(convert_labels).collect::<Result<_, Stop>>()?;
        let subgames = roots.into_iter().zip(values).collect();
        Ok(SupportGraph { table, goal: Goal { prior, nodes, order }, supports, labels, subgames })
    }
}

impl SupportExplorer<'_> {
    fn expand_support(&mut self, time: usize, support: &[u32]) -> Result<Vec<ActionLabel>, Stop> {
        let (next_time, mut labels) = (time + usize::from(self.horizon.is_some()), Vec::new());
        for action in 0..self.table.environment().actions().len() {
            let choices =
                self.table.get_support_choices(support, action, &self.analysis.evaluation)?;
            if !choices.is_empty() {
                labels.push(self.create_label(Some(action), choices, next_time)?);
            }
        }
        if labels.is_empty() {
            Err(make_deadlock_error(&self.table, support[0]))
        } else {
            Ok(labels)
        }
    }

    /// The label of a step that ends at `next_time`. At the horizon it has no branch.
    fn create_label(
        &mut self,
        action: Option<usize>,
        choices: Vec<Rc<[AdversaryChoice]>>,
        next_time: usize,
    ) -> Result<ActionLabel, Stop> {
        let (context, all_choices) =
            (&self.analysis.evaluation, choices.iter().flat_map(|it| it.iter()));
        let size: u64 = all_choices.clone().map(|choice| 1 + choice.successors.len() as u64).sum();
        context.budget.charge_work(200 * size)?;
        context.budget.charge_memory(400 + 200 * size)?;
        let is_at_horizon = self.horizon == Some(next_time);
        let branches =
            list_successor_supports(all_choices.filter(|_| !is_at_horizon), context.cell)?;
        let mut targets = Vec::new();
        for (_, support) in branches.iter() {
            targets.push(match support[..] {
                [state]
                    if self.horizon.is_none()
                        && self.observability.is_observable_from(
                            self.analysis,
                            &mut self.table,
                            state,
                        )? =>
                {
                    Target::Subgame(self.subgame_roots.insert(state))
                }
                _ => Target::Node(self.supports.insert((next_time, support.clone()))),
            });
        }
        Ok(ActionLabel { action, choices, branches, targets })
    }

    /// The nodes, each after all its successors.
    fn sort_nodes(&self, labels: &[Vec<ActionLabel>]) -> Result<Vec<usize>, Stop> {
        let mut graph = DiGraph::<(), ()>::new();
        labels.iter().for_each(|_| _ = graph.add_node(()));
        for (node, node_labels) in labels.iter().enumerate() {
            for target in node_labels.iter().flat_map(ActionLabel::list_target_nodes) {
                graph.add_edge(NodeIndex::new(target), NodeIndex::new(node), ());
            }
        }
        let order = toposort(&graph, None).map_err(|_| {
            Stop::undecided(
                "the maximin with a hidden state needs a horizon, or a bound on the number of \
                 steps after which the history determines the state",
            )
        })?;
        Ok(order.into_iter().map(NodeIndex::index).collect())
    }
}

/// The action of `label`, with scores for payoffs and with the discount in its weights.
fn build_action(
    analysis: &AnalysisContext<'_>,
    label: &ActionLabel,
    subgame_values: &[Number],
    objective: &Objective,
) -> Result<SupportAction, Stop> {
    let discount = if label.action.is_some() { objective.discount.clone() } else { 1.into() };
    let branches: Vec<usize> = label.list_target_nodes().collect();
    // Several observations may lead to one node, so a branch is identified by its position.
    let count_nodes = |count: &mut usize, target: &Target| {
        let branch = *count;
        *count += usize::from(matches!(target, Target::Node(_)));
        Some(branch)
    };
    let branch_indices: Vec<usize> = label.targets.iter().scan(0, count_nodes).collect();
    let build_response = |choice: &AdversaryChoice| {
        let (mut payoff, mut successors) = (choice.payoff.clone(), Vec::new());
        for successor in &choice.successors {
            let Some(index) =
                label.branches.get_index_of(&successor.observation, analysis.cell())?
            else {
                continue;
            };
            let weight = &discount * &successor.probability;
            match (label.targets[index], label.branches.get_index(index)) {
                (Target::Subgame(subgame), _) => payoff += weight * &subgame_values[subgame],
                (Target::Node(_), entry) => {
                    let support = entry.map_or(&[][..], |(_, support)| support);
                    let state = support.partition_point(|&state| state < successor.next);
                    successors.push(Successor { branch: branch_indices[index], state, weight });
                }
            }
        }
        Ok(Response { score: payoff * objective.sense.sign(), successors })
    };
    let responses =
        label.choices.iter().map(|choices| choices.iter().map(build_response).collect());
    Ok(SupportAction { branches, responses: responses.collect::<Result<_, Stop>>()? })
}
