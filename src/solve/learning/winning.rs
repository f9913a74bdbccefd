//! The *winning* knowledge states, from which a class is learnable, by induction on the number of
//! consistent members.

use num_traits::{One, Zero};
use rustc_hash::FxHashMap;

use crate::kernel::learning::class::{
    self, Class, KnowledgeAction, KnowledgeState, KnowledgeStates,
};
use crate::kernel::learning::gain::ActionClass;
use crate::kernel::learning::learnable::{Rule, RuleKind};
use crate::math::Number;
use crate::model::{ChoiceId, Context, MdpBuilder, NodeId, SparseMdp, Stop};

/// The maximum recursion depth of the search. Each level removes at least one member.
const MAX_RECURSION_DEPTH: usize = 500;

/// A search that memoises the solved knowledge states.
pub struct Search<'a> {
    pub class: &'a Class,
    pub context: &'a Context<'a>,
    /// The rule of each winning state, without its rank, and `None` for each losing state.
    rules: FxHashMap<KnowledgeState, Option<Rule>>,
    depth: usize,
}

/// The knowledge states over one set of members. The choices are the safe actions with no successor
/// known to be losing, and the edges lead to the successors with the same members. A choice with no
/// such successor terminates, as does a state known to be winning.
struct KnowledgeMdp {
    states: KnowledgeStates,
    graph: SparseMdp,
    is_tight: Vec<bool>,
}

impl<'a> Search<'a> {
    pub fn new(class: &'a Class, context: &'a Context<'a>) -> Search<'a> {
        Search { class, context, rules: FxHashMap::default(), depth: 0 }
    }

    /// The rule of `state`, if it was found to be winning and has several members.
    pub fn get_rule(&self, state: &KnowledgeState) -> Option<Rule> {
        self.rules.get(state).copied().flatten()
    }

    /// Whether the members of `state` are learnable from it.
    pub fn is_winning(&mut self, state: &KnowledgeState) -> Result<bool, Stop> {
        if state.len() > 1 && !self.rules.contains_key(state) {
            if self.depth == MAX_RECURSION_DEPTH {
                let reason =
                    format!("eliminating members takes more than {MAX_RECURSION_DEPTH} stages");
                return Err(Stop::undecided(reason));
            }
            self.depth += 1;
            let mdp = self.build_mdp(state)?;
            self.solve_mdp(mdp)?;
            self.depth -= 1;
        }
        Ok(state.len() == 1 || self.get_rule(state).is_some())
    }

    fn are_all_winning(&mut self, states: &[KnowledgeState]) -> Result<bool, Stop> {
        for state in states {
            if !self.is_winning(state)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn build_mdp(&mut self, start: &KnowledgeState) -> Result<KnowledgeMdp, Stop> {
        let (class, context, one, zero) = (self.class, self.context, Number::one(), Number::zero());
        let mut states = KnowledgeStates::from_iter([start.clone()]);
        let (mut builder, mut is_tight) = (MdpBuilder::default(), Vec::new());
        while let Some(state) = states.pop() {
            if let Some(known) = self.rules.get(&state) {
                if let Some(rule) = known {
                    builder.add_outcome(&one, &zero, None);
                    builder.finish_choice(rule.action as usize);
                    is_tight.push(false);
                }
                builder.finish_node();
                continue;
            }
            for state_action in class
                .list_actions(&state)
                .filter(|state_action| state_action.classify_action() != ActionClass::Trap)
            {
                let (same_members, fewer_members): (Vec<_>, Vec<_>) = state_action
                    .list_successors(context)?
                    .into_iter()
                    .partition(|next| next.len() == start.len());
                if !self.are_all_winning(&fewer_members)? {
                    continue;
                }
                if same_members.is_empty() {
                    builder.add_outcome(&one, &zero, None);
                }
                for successor in same_members {
                    builder.add_outcome(
                        &one,
                        &zero,
                        Some(class::intern_state(&mut states, successor, context)?),
                    );
                }
                builder.finish_choice(state_action.action as usize);
                is_tight.push(state_action.classify_action() == ActionClass::Tight);
            }
            builder.finish_node();
        }
        Ok(KnowledgeMdp { states, graph: builder.into_mdp(), is_tight })
    }

    /// A state is winning if it almost surely reaches a commitment, a repeatable test, or
    /// termination.
    fn solve_mdp(&mut self, mdp: KnowledgeMdp) -> Result<(), Stop> {
        let (graph, budget) = (&mdp.graph, self.context.budget);
        let committed = graph.find_end_components(|choice| mdp.is_tight[choice], budget)?;
        let mut policy = graph.find_almost_sure_policy(|choice| committed[choice], budget)?;
        let tests = self.select_tests(&mdp, &policy)?;
        if tests.contains(&true) {
            let testing = graph
                .find_almost_sure_policy(|choice| committed[choice] || tests[choice], budget)?;
            policy
                .iter_mut()
                .zip(testing)
                .for_each(|(selected, testing)| *selected = selected.or(testing));
        }
        for (state, selected) in mdp.states.keys().iter().cloned().zip(policy) {
            let rule = selected.map(|choice| {
                let kind = match (committed[choice], tests[choice]) {
                    (true, _) => RuleKind::Commit,
                    (_, true) => RuleKind::Test,
                    _ => RuleKind::Move { rank: 0 },
                };
                Rule { action: graph.choice(choice).action, kind }
            });
            self.rules.entry(state).or_insert(rule);
        }
        Ok(())
    }

    /// Selects a test in each end component that cannot win without one. Trying one test suffices:
    /// all states of the component win or all lose, and each block of a winning state is winning.
    fn select_tests(
        &mut self,
        mdp: &KnowledgeMdp,
        policy: &[Option<ChoiceId>],
    ) -> Result<Vec<bool>, Stop> {
        let graph = &mdp.graph;
        let mut tests = vec![false; graph.choice_count()];
        if policy.iter().all(Option::is_some) {
            return Ok(tests);
        }
        let in_end_component = graph.find_end_components(|_| true, self.context.budget)?;
        for mut nodes in graph.find_components(|choice| in_end_component[choice]) {
            nodes.retain(|&node| policy[node].is_none());
            nodes.sort_unstable();
            let mut finest: Option<(ChoiceId, Vec<KnowledgeState>)> = None;
            for node in nodes {
                for choice in graph.choices(node).filter(|&choice| in_end_component[choice]) {
                    let blocks = self
                        .get_state_action(mdp, node, choice)
                        .partition_by_distribution(self.context)?;
                    if blocks.len() > finest.as_ref().map_or(1, |(_, finest)| finest.len()) {
                        finest = Some((choice, blocks));
                    }
                }
            }
            if let Some((choice, blocks)) = finest {
                tests[choice] = self.are_all_winning(&blocks)?;
            }
        }
        Ok(tests)
    }

    fn get_state_action<'b>(
        &self,
        mdp: &'b KnowledgeMdp,
        node: NodeId,
        choice: ChoiceId,
    ) -> KnowledgeAction<'b>
    where
        'a: 'b,
    {
        let state_action =
            self.class.get_action(&mdp.states[node.index()], mdp.graph.choice(choice).action);
        state_action.expect("the arena's choices are turns")
    }
}
