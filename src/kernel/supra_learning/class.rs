//! A class of supra-MDPs, and the conditions that the learnability theorems place on it.

use std::rc::Rc;

use crate::diagnostic::Diagnostic;
use crate::kernel::games::gains::{GameGains, prove_game_gains};
use crate::kernel::learning::class::{KnowledgeState, KnowledgeStates, intern_state};
use crate::kernel::learning::gain;
use crate::kernel::{Fact, Prover};
use crate::math::{Number, Relation};
use crate::model::{BeliefMdp, Context, NodeId, Sense, Stop, SupraAction, SupraMdp, Value};

/// The index of a hypothesis, with one of its nodes.
pub type HypothesisNode = (u32, NodeId);

/// A supra-MDP with its maximin gains.
pub struct SolvedHypothesis {
    /// The supra-MDP.
    pub mdp: SupraMdp,
    /// Its gains.
    pub gains: Fact<GameGains>,
}

impl SolvedHypothesis {
    /// Proves the maximin gains of `mdp`.
    pub fn prove_gains(
        mdp: SupraMdp,
        sense: Sense,
        prover: &dyn Prover,
        context: &Context<'_>,
    ) -> Result<SolvedHypothesis, Stop> {
        let gains = prove_game_gains(gain::Goal { graph: mdp.graph(), sense }, prover, context)?;
        Ok(SolvedHypothesis { mdp, gains })
    }

    /// The maximin gain before the initial observation.
    pub fn get_initial_gain(&self) -> &Number {
        self.gains.get_gain(BeliefMdp::INITIAL_NODE)
    }
}

/// A condition of a learnability theorem that a class violates.
#[derive(Clone, Debug)]
pub enum Violation {
    /// After one history, two picks give `action` and one observation different `payoffs`.
    DifferentPayoffs {
        /// The hypotheses of the two picks, which may be the same, with their nodes.
        nodes: [HypothesisNode; 2],
        /// The index of the action.
        action: u32,
        /// The two payoffs.
        payoffs: [Number; 2],
    },
    /// The maximin gain of this reachable node is worse than the initial gain.
    WorseState(HypothesisNode),
    /// The maximin gain of this reachable node is better than the initial gain.
    BetterState(HypothesisNode),
    /// A pick at this node has several outcomes.
    RandomStep(HypothesisNode),
}

/// Supra-MDPs that agree on the available actions after every history that they both permit.
pub struct SupraClass {
    hypotheses: Vec<Rc<SolvedHypothesis>>,
    sense: Sense,
    /// `None` if the history determines the payoffs.
    payoff_violation: Option<Violation>,
}

impl SupraClass {
    /// The class of `hypotheses`, which must not be empty, must declare the same actions, and must
    /// be solved for `sense`. It is an error if they disagree on the available actions.
    pub fn new(
        hypotheses: Vec<Rc<SolvedHypothesis>>,
        sense: Sense,
        context: &Context<'_>,
    ) -> Result<SupraClass, Stop> {
        let mut class = SupraClass { hypotheses, sense, payoff_violation: None };
        for second in 0..class.hypotheses.len() as u32 {
            for first in 0..=second {
                let compare_pair = || class.compare_pair([first, second], context);
                let violation = context.budget.with_temporary_memory(compare_pair)?;
                class.payoff_violation = class.payoff_violation.or(violation);
            }
        }
        Ok(class)
    }

    /// The hypotheses.
    pub fn hypotheses(&self) -> &[Rc<SolvedHypothesis>] {
        &self.hypotheses
    }

    /// The hypothesis at `index`.
    pub fn get_hypothesis(&self, index: u32) -> &SolvedHypothesis {
        &self.hypotheses[index as usize]
    }

    /// Whether payoffs are maximised or minimised.
    pub fn sense(&self) -> Sense {
        self.sense
    }

    /// The knowledge state of all hypotheses before any observation.
    pub fn get_initial_state(&self) -> KnowledgeState {
        (0..self.hypotheses.len() as u32).map(|index| (index, BeliefMdp::INITIAL_NODE)).collect()
    }

    /// The available actions at `node`. Every entry of a reachable knowledge state has the same
    /// actions at the same offsets.
    pub fn list_actions(&self, (index, node): HypothesisNode) -> &[SupraAction] {
        self.get_hypothesis(index).mdp.list_actions(node)
    }

    /// The entries of the reachable `state` that permit `observation` after the action at
    /// `action_offset`, each with its next node.
    pub fn compute_successor(
        &self,
        state: &[HypothesisNode],
        action_offset: usize,
        observation: &Value,
        context: &Context<'_>,
    ) -> Result<KnowledgeState, Stop> {
        context.budget.charge_work(100 + 60 * state.len() as u64)?;
        let mut successor = Vec::new();
        for &entry in state {
            let outcomes = &self.list_actions(entry)[action_offset].outcomes;
            let outcome = outcomes.get_identical(observation, context.cell)?;
            successor.extend(outcome.map(|outcome| (entry.0, outcome.next)));
        }
        Ok(successor)
    }

    /// A violation of these conditions, if there is one: the history determines the payoffs, and no
    /// reachable state is worse than the start of its hypothesis.
    pub fn find_phase_violation(&self, context: &Context<'_>) -> Result<Option<Violation>, Stop> {
        let worse_state = self.find_improved_node(self.sense.opposite(), context)?;
        Ok(self.payoff_violation.clone().or(worse_state.map(Violation::WorseState)))
    }

    /// A violation of these conditions, if there is one: the history determines the payoffs, each
    /// pick has one outcome, and no reachable state is better than the start of its hypothesis.
    pub fn find_converse_violation(
        &self,
        context: &Context<'_>,
    ) -> Result<Option<Violation>, Stop> {
        let random_step = self.list_reachable_nodes().find(|&(index, node)| {
            let mdp = &self.get_hypothesis(index).mdp;
            mdp.graph().choices(node).any(|choice| mdp.get_pick(choice).outcomes.len() > 1)
        });
        let better_state = self.find_improved_node(self.sense, context)?;
        let violation = self.payoff_violation.clone().or(random_step.map(Violation::RandomStep));
        Ok(violation.or(better_state.map(Violation::BetterState)))
    }

    fn list_reachable_nodes(&self) -> impl Iterator<Item = HypothesisNode> {
        (0..).zip(&self.hypotheses).flat_map(|(index, hypothesis)| {
            hypothesis.mdp.list_reachable_nodes().map(move |node| (index, node))
        })
    }

    /// A reachable node whose gain is better under `sense` than the initial gain of its hypothesis.
    fn find_improved_node(
        &self,
        sense: Sense,
        context: &Context<'_>,
    ) -> Result<Option<HypothesisNode>, Stop> {
        for (index, node) in self.list_reachable_nodes() {
            let hypothesis = self.get_hypothesis(index);
            let (gain, initial_gain) =
                (hypothesis.gains.get_gain(node), hypothesis.get_initial_gain());
            context.budget.charge_work(20 + gain.word_count() * initial_gain.word_count())?;
            if context.cell.compare(gain, sense.improvement_relation(), initial_gain)? {
                return Ok(Some((index, node)));
            }
        }
        Ok(None)
    }

    /// Visits the histories that the hypotheses at both `indices` permit. It checks the available
    /// actions, and returns the first step at which a pick of the first hypothesis has another
    /// payoff than the first pick of the second that permits the observation.
    fn compare_pair(
        &self,
        indices: [u32; 2],
        context: &Context<'_>,
    ) -> Result<Option<Violation>, Stop> {
        let initial = indices.map(|index| (index, BeliefMdp::INITIAL_NODE));
        let (mut pairs, mut violation) = (KnowledgeStates::from_iter([initial.to_vec()]), None);
        let first_mdp = &self.get_hypothesis(indices[0]).mdp;
        while let Some(pair) = pairs.pop() {
            let nodes = [pair[0], pair[1]];
            self.check_availability(nodes, context)?;
            for (first, second) in self.list_actions(pair[0]).iter().zip(self.list_actions(pair[1]))
            {
                for outcome in first.picks.clone().flat_map(|c| &first_mdp.get_pick(c).outcomes) {
                    context.budget.charge_work(200)?;
                    let other =
                        second.outcomes.get_identical(&outcome.observation, context.cell)?;
                    let Some(other) = other else { continue };
                    if violation.is_none()
                        && !context.cell.compare(&outcome.payoff, Relation::Equal, &other.payoff)?
                    {
                        let (action, payoffs) =
                            (first.action, [outcome.payoff.clone(), other.payoff.clone()]);
                        violation = Some(Violation::DifferentPayoffs { nodes, action, payoffs });
                    }
                    let next = vec![(indices[0], outcome.next), (indices[1], other.next)];
                    intern_state(&mut pairs, next, context)?;
                }
            }
        }
        Ok(violation)
    }

    fn check_availability(
        &self,
        [first, second]: [HypothesisNode; 2],
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        for (enabled_in, disabled_in) in [(first, second), (second, first)] {
            let (enabled, others) = (self.list_actions(enabled_in), self.list_actions(disabled_in));
            context.budget.charge_work(20 * enabled.len() as u64)?;
            let mut actions = enabled.iter().map(|available| available.action);
            let disabled = actions
                .find(|action| others.binary_search_by_key(action, |other| other.action).is_err());
            let mdp = &self.get_hypothesis(enabled_in.0).mdp;
            if let Some(action) = disabled.and_then(|action| mdp.get_action_value(action)) {
                let [enabled_in, disabled_in] =
                    [enabled_in, disabled_in].map(|node| self.describe_node(node));
                let message =
                    format!("availability of action `{action}` depends on the hypothesis");
                return Err(Diagnostic::new(message)
                    .with_note(format!("it is available in {enabled_in}, but not in {disabled_in}"))
                    .with_help("make `require` depend only on the observed history")
                    .into());
            }
        }
        Ok(())
    }

    /// The name of a hypothesis and the description of its node, for messages.
    pub fn describe_node(&self, (index, node): HypothesisNode) -> String {
        let mdp = &self.get_hypothesis(index).mdp;
        format!("{} at {}", mdp.name, mdp.describe_node(node))
    }
}
