//! The knowledge states of a class that are not yet learnable, and their free tests.

use num_traits::{One, Zero};

use super::class::{self, Class, KnowledgeState, KnowledgeStates};
use crate::math::Number;
use crate::model::{ChoiceId, Context, MdpBuilder, NodeId, SparseMdp, Stop};

/// An action in an end component of knowledge states, whose observation distribution differs among
/// the members. It can be repeated any number of times, and the agent can then return to any state
/// of the component.
pub struct FreeTest {
    /// The knowledge state at which the action is taken.
    pub state: KnowledgeState,
    /// The index of the action.
    pub action: u32,
    /// Two or more sets of members, each with one observation distribution, that partition `state`.
    pub blocks: Vec<KnowledgeState>,
}

/// The knowledge states that observations and free tests reach, up to the first stop state.
pub struct KnowledgeGraph {
    states: KnowledgeStates,
    /// Its edges are the possible transitions, each of weight 1. A stop state has no choice.
    graph: SparseMdp,
    tests: Vec<FreeTest>,
    /// For each state, the index in `tests` of the free test of its end component.
    test_indices: Vec<Option<usize>>,
}

impl KnowledgeGraph {
    /// Explores `class` from its initial state. A state that satisfies `is_stop` is not expanded.
    pub fn explore(
        class: &Class,
        mut is_stop: impl FnMut(&KnowledgeState) -> Result<bool, Stop>,
        context: &Context<'_>,
    ) -> Result<KnowledgeGraph, Stop> {
        let mut states = KnowledgeStates::from_iter([class.initial_state()]);
        let (mut builder, mut tests, mut test_indices) =
            (MdpBuilder::default(), Vec::new(), Vec::new());
        // Each iteration expands the blocks of the tests that the previous one found.
        while test_indices.len() < states.keys().len() {
            while let Some(state) = states.pop() {
                builder.register_node(NodeId::new(builder.mdp().expanded_count()));
                if !is_stop(&state)? {
                    add_choices(class, &state, &mut states, &mut builder, context)?;
                }
                builder.finish_node();
                context.budget.charge_memory(16 + builder.take_bytes())?;
            }
            let (graph, first_new_index) = (builder.mdp(), test_indices.len());
            test_indices.resize(graph.node_count(), None);
            let in_end_component = graph.find_end_components(|_| true, context.budget)?;
            for mut nodes in graph.find_components(|choice| in_end_component[choice]) {
                nodes.retain(|node| node.index() >= first_new_index);
                nodes.sort_unstable();
                let actions = nodes.iter().flat_map(|&node| {
                    let choices = graph.choices(node).filter(|&choice| in_end_component[choice]);
                    let state = &states[node.index()];
                    choices.map(move |choice| (state, graph.choice(choice).action))
                });
                let Some(test) = find_finest_test(class, actions, context)? else { continue };
                for node in nodes {
                    test_indices[node] = Some(tests.len());
                    for block in test.restrict_to_blocks(&states[node.index()]) {
                        class::intern_state(&mut states, block, context)?;
                    }
                }
                tests.push(test);
            }
        }
        Ok(KnowledgeGraph { states, graph: builder.into_mdp(), tests, test_indices })
    }

    /// The node of `state`, which must have been reached.
    pub fn get_node(&self, state: &KnowledgeState) -> NodeId {
        NodeId::new(self.states.keys().get_index_of(state).expect("the state was explored"))
    }

    /// The number of states.
    pub fn state_count(&self) -> usize {
        self.graph.node_count()
    }

    /// The states that were not expanded.
    pub fn list_stop_states(&self) -> Vec<KnowledgeState> {
        let stops = self.graph.expanded_nodes().filter(|&node| self.graph.choices(node).len() == 0);
        stops.map(|node| self.states[node.index()].clone()).collect()
    }

    /// The free test of `state`, which must have been reached.
    pub fn get_free_test(&self, state: &KnowledgeState) -> Option<&FreeTest> {
        self.test_indices[self.get_node(state)].map(|index| &self.tests[index])
    }

    /// For each node, the index of its strongly connected component, if the states with a free test
    /// have no successors.
    pub fn compute_component_indices(&self) -> Vec<usize> {
        let sources = self.graph.choice_sources();
        let has_no_test = |choice: ChoiceId| self.test_indices[sources[choice]].is_none();
        let mut indices = vec![0; self.state_count()];
        for (index, nodes) in self.graph.find_components(has_no_test).iter().enumerate() {
            nodes.iter().for_each(|&node| indices[node] = index);
        }
        indices
    }
}

impl FreeTest {
    /// For each block, its members with their nodes in `state`, which is a state of the test's end
    /// component.
    pub fn restrict_to_blocks(&self, state: &KnowledgeState) -> Vec<KnowledgeState> {
        let get_entry = |&(member, _): &(u32, NodeId)| {
            state[state.partition_point(|&(other, _)| other < member)]
        };
        self.blocks.iter().map(|block| block.iter().map(get_entry).collect()).collect()
    }
}

fn add_choices(
    class: &Class,
    state: &KnowledgeState,
    states: &mut KnowledgeStates,
    builder: &mut MdpBuilder,
    context: &Context<'_>,
) -> Result<(), Stop> {
    for state_action in class.list_actions(state) {
        for successor in state_action.list_successors(context)? {
            let next = class::intern_state(states, successor, context)?;
            builder.add_outcome(&Number::one(), &Number::zero(), Some(next));
        }
        builder.finish_choice(state_action.action as usize);
    }
    Ok(())
}

/// The first of `actions` with the most blocks, unless each has only one.
fn find_finest_test<'a>(
    class: &Class,
    actions: impl Iterator<Item = (&'a KnowledgeState, u32)>,
    context: &Context<'_>,
) -> Result<Option<FreeTest>, Stop> {
    let mut finest: Option<FreeTest> = None;
    for (state, action) in actions {
        let state_action = class.get_action(state, action).expect("the action was explored");
        let blocks = state_action.partition_by_distribution(context)?;
        if blocks.len() > finest.as_ref().map_or(1, |test| test.blocks.len()) {
            finest = Some(FreeTest { state: state.clone(), action, blocks });
        }
    }
    Ok(finest)
}
