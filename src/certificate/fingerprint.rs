//! Hashes that identify a goal across runs and platforms.
//!
//! A fingerprint only speeds up the lookup: a goal whose fingerprint is not in the file is matched
//! by running the kernel's check.

use std::hash::Hasher;

use fnv::FnvHasher;
use serde::{Deserialize, Serialize};

use crate::kernel::learning::class::Class;
use crate::kernel::supra_learning::class::SupraClass;
use crate::kernel::{Goal, bounds, games, learning, maximin};
use crate::model::hypothesis::{BeliefEdge, MultiObjectiveMdp};
use crate::model::{Context, Sense, SparseMdp};

/// The inputs of one call of a prover, as hexadecimal hashes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Fingerprint {
    /// The hash of the goal's kind and data.
    pub goal: String,
    /// The hash of the cell and the effort.
    pub context: String,
}

impl Fingerprint {
    pub fn compute(goal: &Goal<'_>, context: &Context<'_>) -> Fingerprint {
        let (mut goal_digest, mut context_digest) = (Digest::default(), Digest::default());
        goal_digest.add_goal(goal);
        context_digest.add((context.cell.to_string(), context.refinement_level));
        Fingerprint { goal: goal_digest.to_hex(), context: context_digest.to_hex() }
    }
}

#[derive(Default)]
struct Digest(FnvHasher);

impl Digest {
    fn to_hex(&self) -> String {
        format!("{:016x}", self.0.finish())
    }

    /// Hashes the JSON of `value`, which unlike `Hash` is fixed by the file format.
    fn add(&mut self, value: impl Serialize) {
        self.0.write(&serde_json::to_vec(&value).expect("goal data has no map keys"));
    }

    fn add_indices(&mut self, indices: &[u32]) {
        indices.iter().for_each(|index| self.0.write(&index.to_le_bytes()));
    }

    fn add_goal(&mut self, goal: &Goal<'_>) {
        match goal {
            Goal::ExpectedReturn(goal) => {
                self.add(("totals", goal.discount, goal.sense == Sense::Reward));
                self.add_graph(goal.graph);
            }
            Goal::Learning(learning::Goal::Gain(goal)) => {
                self.add(("gain", goal.sense == Sense::Reward));
                self.add_graph(goal.graph);
            }
            Goal::Learning(learning::Goal::Learnable(class)) => self.add_class("learnable", class),
            Goal::Learning(learning::Goal::Region(class)) => self.add_class("region", class),
            Goal::Learning(learning::Goal::StopStates(class)) => self.add_class("stops", class),
            Goal::Learning(learning::Goal::Minimax(regrets)) => {
                self.add(("minimax", regrets.member_count(), regrets.losses(), regrets.groups()));
                self.add_graph(regrets.graph());
            }
            Goal::PomdpBounds(goal) => self.add_pomdp(goal),
            Goal::Games(games::Goal::Strategies(goal)) => {
                self.add(("strategies", goal.start, goal.discount, goal.sense == Sense::Reward));
                self.add_graph(goal.graph);
            }
            Goal::Games(games::Goal::GainStrategies(goal)) => {
                self.add(("gain strategies", goal.sense == Sense::Reward));
                self.add_graph(goal.graph);
            }
            Goal::SupraLearning(class) => self.add_supra_class(class),
            Goal::Games(games::Goal::HiddenState(goal)) => self.add(("hidden_state", goal)),
            Goal::Games(games::Goal::Membership(goal)) => {
                for point in goal.generators.iter().chain([&goal.point]) {
                    self.add(("membership", &point.masses, &point.offset));
                }
            }
            Goal::Maximin(maximin::Goal::Saddle(momdp)) => self.add_arena(momdp),
            Goal::Maximin(maximin::Goal::Hull(hull)) => {
                self.add(("hull", hull.point, &hull.vertices));
            }
        }
    }

    fn add_graph(&mut self, graph: &SparseMdp) {
        self.add(graph.numbers().collect::<Vec<_>>());
        for node in graph.expanded_nodes() {
            for index in graph.choices(node) {
                let (choice, edges) = (graph.choice(index), graph.edges(index));
                self.add_indices(&[node.into(), choice.action, choice.payoff, edges.len() as u32]);
                self.add_indices(&[choice.may_terminate.into(), choice.has_payoff.into()]);
                edges
                    .iter()
                    .for_each(|edge| self.add_indices(&[edge.probability, edge.target.into()]));
            }
        }
    }

    fn add_class(&mut self, goal_kind: &str, class: &Class) {
        self.add((goal_kind, class.sense() == Sense::Reward));
        for member in class.members() {
            self.add_graph(member.graph());
            let automaton = member.belief_mdp();
            self.add(automaton.observations().map(ToString::to_string).collect::<Vec<_>>());
            for choice in member.graph().all_choices() {
                for arrival in automaton.get_transitions(choice) {
                    self.add((
                        choice,
                        arrival.observation_index,
                        &arrival.probability,
                        arrival.next,
                    ));
                }
            }
        }
    }

    fn add_supra_class(&mut self, class: &SupraClass) {
        self.add(("supra class", class.sense() == Sense::Reward));
        for mdp in class.hypotheses().iter().map(|hypothesis| &hypothesis.mdp) {
            self.add_graph(mdp.graph());
            for choice in mdp.graph().all_choices() {
                for outcome in &mdp.get_pick(choice).outcomes {
                    let observation = outcome.observation.to_string();
                    self.add((choice, observation, &outcome.probability, outcome.next));
                }
            }
        }
    }

    fn add_pomdp(&mut self, bounds::Goal { pomdp, roots }: &bounds::Goal<'_>) {
        self.add(("hidden", pomdp.discount(), roots));
        for state in 0..pomdp.state_count() as u32 {
            for choice in pomdp.choices(state) {
                self.add((state, choice.action, &choice.reward));
                for transition in &choice.outcomes {
                    self.add((transition.observation, transition.next, &transition.probability));
                }
            }
        }
    }

    fn add_arena(&mut self, momdp: &MultiObjectiveMdp) {
        self.add(("saddle", &momdp.offsets, &momdp.discount, momdp.horizon));
        self.add_links(&momdp.roots);
        for (node, choices) in momdp.nodes.iter().enumerate() {
            for choice in choices {
                self.add((node, choice.action, &choice.payoffs, choice.may_terminate));
                self.add_links(&choice.edges);
            }
        }
    }

    fn add_links(&mut self, links: &[BeliefEdge]) {
        links.iter().for_each(|link| self.add((&link.probability, link.target)));
    }
}
