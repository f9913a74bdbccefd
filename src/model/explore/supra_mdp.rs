//! A finite, non-terminating supra-MDP whose transitions are labelled with their observations.

use std::sync::Arc;

use num_traits::{One, Zero};

use super::BeliefMdp;
use crate::math::Number;
use crate::model::core::{Context, Environment, Stop, SymbolicMap, Value};
use crate::model::mdp::{ChoiceId, ChoiceRange, MdpBuilder, NodeId, SparseMdp};

/// The outcomes of a pick that have one observation.
#[derive(Clone, Debug)]
pub struct PickOutcome {
    /// The observation, encoded as in [`BeliefMdp::observations`].
    pub observation: Value,
    /// Its probability, positive throughout the cell.
    pub probability: Number,
    /// The expected payoff, given the observation.
    pub payoff: Number,
    /// The successor node.
    pub next: NodeId,
}

impl PickOutcome {
    /// The outcome that terminates the episode with `probability`.
    ///
    /// Its payoff is 0. The actual payoff occurs once, so it changes a normalised return by
    /// O(1 - γ), and changes no limit.
    pub fn from_termination(probability: Number) -> PickOutcome {
        let (observation, next) = (Value::tuple([]), BeliefMdp::TERMINAL_NODE);
        PickOutcome { observation, probability, payoff: Number::zero(), next }
    }
}

/// One joint selection of distributions by the adversary, with its outcomes.
#[derive(Clone, Debug)]
pub struct Pick {
    /// The selected distributions.
    pub distributions: Vec<Value>,
    /// The outcomes. In a [`SupraMdp`], their observations are distinct.
    pub outcomes: Vec<PickOutcome>,
}

/// An available action at a node.
pub struct SupraAction {
    /// The index of the action.
    pub action: u32,
    /// The choices of the graph that are its picks.
    pub picks: ChoiceRange,
    /// For each observation that some pick permits, the outcome in the first such pick.
    pub outcomes: SymbolicMap<PickOutcome>,
}

/// A supra-MDP in which the history determines the node.
///
/// As in a [`BeliefMdp`], `start` is a step from [`BeliefMdp::INITIAL_NODE`], and
/// termination is a step to the absorbing [`BeliefMdp::TERMINAL_NODE`].
pub struct SupraMdp {
    /// Its name in proofs and messages.
    pub name: String,
    /// The model under some fixed adversary, for its actions and its observability.
    pub environment: Arc<dyn Environment>,
    builder: MdpBuilder,
    descriptions: Vec<String>,
    actions: Vec<Vec<SupraAction>>,
    picks: Vec<Pick>,
    is_terminal_reachable: bool,
}

impl SupraMdp {
    /// The index of the first node that represents a state.
    pub const FIRST_STATE_INDEX: usize = 2;

    /// A supra-MDP that has only the initial node, with `initial_picks`, and the terminal node.
    pub fn new(
        name: String,
        environment: Arc<dyn Environment>,
        initial_picks: Vec<Pick>,
        context: &Context<'_>,
    ) -> Result<SupraMdp, Stop> {
        let no_action = environment.actions().len();
        let (builder, descriptions, actions, picks, is_terminal_reachable) = Default::default();
        let mut mdp = SupraMdp {
            name,
            environment,
            builder,
            descriptions,
            actions,
            picks,
            is_terminal_reachable,
        };
        let outcomes = vec![PickOutcome::from_termination(Number::one())];
        let terminal_picks = vec![Pick { distributions: Vec::new(), outcomes }];
        for (description, picks) in [("the start", initial_picks), ("the end", terminal_picks)] {
            mdp.add_node(description.to_owned(), vec![(no_action, picks)], context)?;
        }
        Ok(mdp)
    }

    /// Adds the next node, with the picks of each available action. The result is undecided if an
    /// action and an observation do not determine the successor.
    pub fn add_node(
        &mut self,
        description: String,
        actions: Vec<(usize, Vec<Pick>)>,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        let is_terminal = self.descriptions.len() == BeliefMdp::TERMINAL_NODE.index();
        let mut node_actions = Vec::new();
        for (action, picks) in actions {
            let (first_choice, mut outcomes) = (self.picks.len(), SymbolicMap::default());
            for pick in picks {
                let pick = self.merge_outcomes(pick, &mut outcomes, &description, context)?;
                for PickOutcome { probability, payoff, next, .. } in &pick.outcomes {
                    self.builder.add_outcome(probability, payoff, Some(*next));
                    self.is_terminal_reachable |= !is_terminal && *next == BeliefMdp::TERMINAL_NODE;
                }
                self.builder.finish_choice(action);
                self.picks.push(pick);
            }
            let picks = ChoiceRange::new(first_choice..self.picks.len());
            node_actions.push(SupraAction { action: action as u32, picks, outcomes });
        }
        self.builder.finish_node();
        self.actions.push(node_actions);
        self.descriptions.push(description);
        context.budget.charge_memory(128 + self.builder.take_bytes())
    }

    /// Merges the outcomes of `pick` that have the same observation, and adds its new observations
    /// to `action_outcomes`.
    fn merge_outcomes(
        &self,
        pick: Pick,
        action_outcomes: &mut SymbolicMap<PickOutcome>,
        description: &str,
        context: &Context<'_>,
    ) -> Result<Pick, Stop> {
        let mut groups = SymbolicMap::<Vec<PickOutcome>>::default();
        for outcome in pick.outcomes {
            context.budget.charge_work(300 * outcome.probability.word_count())?;
            context.budget.charge_memory(400)?;
            groups.entry(outcome.observation.clone(), context.cell)?.push(outcome);
        }
        let mut outcomes = Vec::new();
        for (observation, group) in groups {
            let probability: Number = group.iter().map(|outcome| &outcome.probability).sum();
            let weighted_payoffs =
                group.iter().map(|outcome| &outcome.probability * &outcome.payoff);
            let payoff = weighted_payoffs.sum::<Number>() / &probability;
            let merged = PickOutcome { observation, probability, payoff, next: group[0].next };
            let first = action_outcomes.get_identical(&merged.observation, context.cell)?;
            let next = first.unwrap_or(&merged).next;
            if group.iter().any(|outcome| outcome.next != next) {
                return Err(Stop::undecided(format!(
                    "long-run queries require that the history determines the state, but the \
                     state of {} after {description} is hidden",
                    self.name
                )));
            }
            let key = merged.observation.clone();
            action_outcomes.find_or_insert_with(key, context.cell, || merged.clone())?;
            outcomes.push(merged);
        }
        Ok(Pick { outcomes, ..pick })
    }

    /// The game graph, which has one choice for each pick. No choice terminates.
    pub fn graph(&self) -> &SparseMdp {
        self.builder.mdp()
    }

    /// The nodes to which some actions and picks lead.
    pub fn list_reachable_nodes(&self) -> impl Iterator<Item = NodeId> {
        let nodes = self.graph().expanded_nodes();
        nodes.filter(|&node| node != BeliefMdp::TERMINAL_NODE || self.is_terminal_reachable)
    }

    /// The available actions at `node`, in declaration order.
    pub fn list_actions(&self, node: NodeId) -> &[SupraAction] {
        &self.actions[node]
    }

    /// The pick of `choice`.
    pub fn get_pick(&self, choice: ChoiceId) -> &Pick {
        &self.picks[choice]
    }

    /// The action with index `action`; `None` for the step from the initial or terminal node.
    pub fn get_action_value(&self, action: u32) -> Option<&Value> {
        self.environment.actions().get(action as usize)
    }

    /// A description of `node`, for proofs and messages.
    pub fn describe_node(&self, node: NodeId) -> &str {
        &self.descriptions[node]
    }

    /// Whether no parameter occurs.
    pub fn is_constant(&self) -> bool {
        self.picks.iter().flat_map(|pick| &pick.outcomes).all(|outcome| {
            let PickOutcome { observation, probability, payoff, .. } = outcome;
            observation.is_constant() && probability.is_constant() && payoff.is_constant()
        })
    }
}
