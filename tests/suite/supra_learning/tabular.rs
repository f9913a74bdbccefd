//! Supra-MDPs given by tables, as the kernel's input and as declarations in the language.

use std::rc::Rc;
use std::sync::Arc;

use rlproof::kernel::supra_learning::class::{SolvedHypothesis, SupraClass};
use rlproof::math::{Cell, Number};
use rlproof::model::{
    Budget, Context, Environment, NodeId, Outcomes, Pick, PickOutcome, Sense, Start, Stop,
    SupraMdp, Value,
};
use rlproof::solve::Solvers;

/// A supra-MDP with two actions. It starts in state 0, and the agent observes each next state.
#[derive(Clone, Debug)]
pub struct Table {
    /// At index `2 * state + action`, the picks. Each is a list of equally likely next states.
    pub picks: Vec<Vec<Vec<usize>>>,
    /// The reward for entering each state.
    pub rewards: Vec<i64>,
}

/// An environment that only declares two actions, which is all that the kernel reads of it.
struct ActionDeclaration([Value; 2]);

impl Environment for ActionDeclaration {
    fn actions(&self) -> &[Value] {
        &self.0
    }

    fn start(&self, _: &Context<'_>) -> Result<Vec<Start>, Stop> {
        panic!("the kernel must not run the model")
    }

    fn step(&self, _: &[Value], _: usize, _: &mut Outcomes, _: &Context<'_>) -> Result<(), Stop> {
        panic!("the kernel must not run the model")
    }
}

/// The node of `state` in a [`SupraMdp`] that is built from a [`Table`].
pub fn get_state_node(state: usize) -> NodeId {
    NodeId::new(SupraMdp::FIRST_STATE_INDEX + state)
}

impl Table {
    /// The supra-MDP, with a node for every state, even an unreachable one.
    pub fn build_supra_mdp(&self, context: &Context<'_>) -> SupraMdp {
        let create_outcome = |state: usize, count: usize, payoff: i64| PickOutcome {
            observation: Value::tuple([state.into()]),
            probability: Number::from(count).reciprocal(),
            payoff: payoff.into(),
            next: get_state_node(state),
        };
        let create_pick = |states: &Vec<usize>| {
            let outcomes = states.iter().map(|&s| create_outcome(s, states.len(), self.rewards[s]));
            Pick { distributions: Vec::new(), outcomes: outcomes.collect() }
        };
        let environment = Arc::new(ActionDeclaration([0_usize.into(), 1_usize.into()]));
        let initial_picks =
            vec![Pick { distributions: Vec::new(), outcomes: vec![create_outcome(0, 1, 0)] }];
        let mut mdp = SupraMdp::new("H".into(), environment, initial_picks, context).unwrap();
        for (state, actions) in self.picks.chunks(2).enumerate() {
            let picks = actions.iter().map(|picks| picks.iter().map(create_pick).collect());
            mdp.add_node(state.to_string(), picks.enumerate().collect(), context).unwrap();
        }
        mdp
    }

    /// Declares it as `name`. Without `has_adversary`, it is a plain environment of the first picks.
    pub fn format_declaration(&self, name: &str, has_adversary: bool) -> String {
        let Table { picks, rewards } = self;
        let distribution = match has_adversary {
            true => "murphy([uniform(states) for states in picks])",
            false => "uniform(picks[0])",
        };
        format!(
            "environment {name} {{
               var s = 0
               step(a) {{
                 let picks = {picks:?}[2 * s + a]
                 s ~ {distribution}
                 reward {rewards:?}[s]
                 observe s
               }}
             }}\n"
        )
    }
}

/// Calls `task` with the class of `tables`.
pub fn with_class<T>(tables: &[Table], task: impl FnOnce(&SupraClass, &Context<'_>) -> T) -> T {
    let (cell, budget) = (Cell::default(), Budget::default());
    let context = &Context::new(&cell, &budget);
    let hypotheses = tables.iter().map(|table| {
        let mdp = table.build_supra_mdp(context);
        Rc::new(SolvedHypothesis::prove_gains(mdp, Sense::Reward, &Solvers, context).unwrap())
    });
    task(&SupraClass::new(hypotheses.collect(), Sense::Reward, context).unwrap(), context)
}
