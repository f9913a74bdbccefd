//! A class of environments, and the knowledge states of an agent that interacts with an unknown
//! member.

use std::collections::BTreeMap;
use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::gain::{self, ActionClass, Gains};
use crate::kernel::{Fact, Prover};
use crate::math::Number;
use crate::model::{
    BeliefMdp, ChoiceId, Context, NodeId, Sense, SparseMdp, Stop, SymbolicMap, Value, Worklist,
};

/// The members consistent with the history, in ascending order, each with its current node.
pub type KnowledgeState = Vec<(u32, NodeId)>;

/// Knowledge states, indexed in order of discovery.
pub type KnowledgeStates = Worklist<KnowledgeState>;

/// An environment with its optimal gains.
pub struct SolvedMember {
    belief_mdp: Rc<BeliefMdp>,
    gains: Fact<Gains>,
}

impl SolvedMember {
    /// Proves the optimal gains of `belief_mdp`, which must be fully explored.
    pub fn prove_gains(
        belief_mdp: Rc<BeliefMdp>,
        sense: Sense,
        prover: &dyn Prover,
        context: &Context<'_>,
    ) -> Result<SolvedMember, Stop> {
        let gains =
            gain::prove_gains(gain::Goal { graph: belief_mdp.mdp(), sense }, prover, context)?;
        Ok(SolvedMember { belief_mdp, gains })
    }

    /// The environment.
    pub fn belief_mdp(&self) -> &BeliefMdp {
        &self.belief_mdp
    }

    /// The environment's graph.
    pub fn graph(&self) -> &SparseMdp {
        self.belief_mdp.mdp()
    }

    /// Its gains.
    pub fn gains(&self) -> &Gains {
        &self.gains
    }

    /// The optimal long-run average payoff from the initial node.
    pub fn optimal_gain(&self) -> &Number {
        self.gains.gain(BeliefMdp::INITIAL_NODE)
    }
}

/// Environments with a common action set, all solved for the same `sense`.
pub struct Class {
    members: Vec<Rc<SolvedMember>>,
    sense: Sense,
    /// The observations of all members. Unless all are constant, two of them may be equal in a
    /// cell.
    observations: IndexSet<Value, FxBuildHasher>,
    has_symbolic_observations: bool,
    /// For each member, the index in `observations` of each of its own observations.
    observation_indices: Vec<Vec<u32>>,
}

/// The outcome of an observation in one member in which it is possible.
#[derive(Clone, Copy)]
pub struct MemberOutcome<'a> {
    /// The member.
    pub member: u32,
    /// The probability of the observation in that member.
    pub probability: &'a Number,
    /// The member's next node.
    pub next: NodeId,
}

/// An action at a knowledge state.
pub struct KnowledgeAction<'a> {
    class: &'a Class,
    state: &'a [(u32, NodeId)],
    /// The index of the action.
    pub action: u32,
    /// Its choice in each member of the knowledge state.
    pub choices: Vec<ChoiceId>,
}

impl Class {
    /// The class of `members`, which must not be empty.
    pub fn new(
        members: Vec<Rc<SolvedMember>>,
        sense: Sense,
        context: &Context<'_>,
    ) -> Result<Class, Stop> {
        let (mut observations, mut indices) = (IndexSet::default(), Vec::new());
        for member in &members {
            let index =
                |observation: &Value| observations.insert_full(observation.clone()).0 as u32;
            let member_indices: Vec<u32> = member.belief_mdp.observations().map(index).collect();
            context.budget.charge_work(40 * member_indices.len() as u64)?;
            indices.push(member_indices);
        }
        let has_symbolic_observations = !observations.iter().all(Value::is_constant);
        Ok(Class {
            members,
            sense,
            observations,
            has_symbolic_observations,
            observation_indices: indices,
        })
    }

    /// The members.
    pub fn members(&self) -> &[Rc<SolvedMember>] {
        &self.members
    }

    /// One member.
    pub fn member(&self, member: u32) -> &SolvedMember {
        &self.members[member as usize]
    }

    /// Whether payoffs are maximised or minimised.
    pub fn sense(&self) -> Sense {
        self.sense
    }

    /// The knowledge state before any observation.
    pub fn initial_state(&self) -> KnowledgeState {
        (0..self.members.len() as u32).map(|member| (member, BeliefMdp::INITIAL_NODE)).collect()
    }

    /// Whether `state`, from a certificate, is a valid knowledge state.
    pub fn is_valid_state(&self, state: &[(u32, NodeId)]) -> bool {
        let exists = |&(member, node): &(u32, NodeId)| {
            let member = self.members.get(member as usize);
            member.is_some_and(|member| member.graph().is_expanded(node))
        };
        !state.is_empty() && state.is_sorted_by(|x, y| x.0 < y.0) && state.iter().all(exists)
    }

    /// `action` at `state`, if it is available in every member of `state`.
    pub fn get_action<'a>(
        &'a self,
        state: &'a [(u32, NodeId)],
        action: u32,
    ) -> Option<KnowledgeAction<'a>> {
        let choice = |&(member, node)| self.member(member).graph().find_choice(node, action);
        let choices = state.iter().map(choice).collect::<Option<_>>()?;
        Some(KnowledgeAction { class: self, state, action, choices })
    }

    /// The actions that are available in every member of `state`.
    pub fn list_actions<'a>(
        &'a self,
        state: &'a [(u32, NodeId)],
    ) -> impl Iterator<Item = KnowledgeAction<'a>> {
        let (member, node) = state[0];
        let graph = self.member(member).graph();
        graph.choices(node).filter_map(|choice| self.get_action(state, graph.choice(choice).action))
    }

    /// Each member's optimal gain at `state`.
    pub fn gains<'a>(&'a self, state: &'a [(u32, NodeId)]) -> impl Iterator<Item = &'a Number> {
        state.iter().map(|&(member, node)| self.member(member).gains.gain(node))
    }
}

impl<'a> KnowledgeAction<'a> {
    /// Each member of the knowledge state, with its choice.
    pub fn iterate_members(&self) -> impl Iterator<Item = (u32, &'a SolvedMember, ChoiceId)> {
        let members = self.state.iter().zip(&self.choices);
        members.map(|(&(member, _), &choice)| (member, self.class.member(member), choice))
    }

    /// The action's worst class among the members.
    pub fn classify_action(&self) -> ActionClass {
        let classes =
            self.iterate_members().map(|(_, solved, choice)| solved.gains.get_action_class(choice));
        classes.fold(ActionClass::Tight, ActionClass::min)
    }

    /// For each possible observation, its outcomes in the members in which it is possible, in
    /// ascending order of member.
    pub fn group_by_observation(
        &self,
        context: &Context<'_>,
    ) -> Result<BTreeMap<u32, Vec<MemberOutcome<'a>>>, Stop> {
        let mut outcomes_by_observation = BTreeMap::<u32, Vec<MemberOutcome<'a>>>::new();
        let mut representatives = SymbolicMap::<Option<u32>>::default();
        for (member, solved, choice) in self.iterate_members() {
            let transitions = solved.belief_mdp.get_transitions(choice);
            context.budget.charge_work(10 + 20 * transitions.len() as u64)?;
            for transition in transitions {
                let mut observation = self.class.observation_indices[member as usize]
                    [transition.observation_index as usize];
                if self.class.has_symbolic_observations {
                    context.budget.charge_work(50 + 50 * representatives.len() as u64)?;
                    let observed_value = self.class.observations[observation as usize].clone();
                    observation = *representatives
                        .entry(observed_value, context.cell)?
                        .get_or_insert(observation);
                }
                let outcome = MemberOutcome {
                    member,
                    probability: &transition.probability,
                    next: transition.next,
                };
                outcomes_by_observation.entry(observation).or_default().push(outcome);
            }
        }
        Ok(outcomes_by_observation)
    }

    /// The knowledge state after each possible observation.
    pub fn list_successors(&self, context: &Context<'_>) -> Result<Vec<KnowledgeState>, Stop> {
        Ok(self.group_by_observation(context)?.into_values().map(to_knowledge_state).collect())
    }

    /// The knowledge state, partitioned into blocks of members with the same observation
    /// distribution.
    pub fn partition_by_distribution(
        &self,
        context: &Context<'_>,
    ) -> Result<Vec<KnowledgeState>, Stop> {
        let mut distributions = BTreeMap::<u32, (Vec<Value>, Vec<Value>)>::new();
        for (observation, outcomes) in self.group_by_observation(context)? {
            for MemberOutcome { member, probability, .. } in outcomes {
                let (support, probabilities) = distributions.entry(member).or_default();
                support.push(Value::from(observation as usize));
                probabilities.push(probability.clone().into());
            }
        }
        let mut blocks = SymbolicMap::<KnowledgeState>::default();
        for (&entry, (support, probabilities)) in self.state.iter().zip(distributions.into_values())
        {
            context.budget.charge_work(60 * support.len() as u64)?;
            let distribution = Value::tuple([Value::list(support), Value::list(probabilities)]);
            blocks.entry(distribution, context.cell)?.push(entry);
        }
        Ok(blocks.into_iter().map(|(_, block)| block).collect())
    }
}

/// The knowledge state of the members and next nodes in `outcomes`.
pub fn to_knowledge_state<'a>(
    outcomes: impl IntoIterator<Item = MemberOutcome<'a>>,
) -> KnowledgeState {
    outcomes.into_iter().map(|outcome| (outcome.member, outcome.next)).collect()
}

/// The index of `state` in `states`. A new state is inserted and charged to the memory budget.
pub fn intern_state(
    states: &mut KnowledgeStates,
    state: KnowledgeState,
    context: &Context<'_>,
) -> Result<NodeId, Stop> {
    let bytes = 64 + 8 * state.len() as u64;
    let (index, is_new) = states.insert_full(state);
    context.budget.charge_memory(if is_new { bytes } else { 0 })?;
    Ok(NodeId::new(index))
}
