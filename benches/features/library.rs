//! Benchmarks the library API directly, with an environment written in Rust.

use std::sync::Arc;

use rlproof::kernel::backward_induction::{Goal, run_backward_induction};
use rlproof::math::{Cell, Number};
use rlproof::model::{
    Budget, Context, Environment, ExplorationLimit, Explorer, NodeId, Outcomes, Sense, Start,
    StateGenerator, Stop, Value,
};

/// The flag that makes the harness run this case. The next argument is the horizon.
pub const FLAG: &str = "--library";

/// Two arms with uniform priors. The state is each arm's wins and losses, plus 1.
struct Bandit {
    actions: [Value; 2],
}

impl Environment for Bandit {
    fn actions(&self) -> &[Value] {
        &self.actions
    }

    fn start(&self, _: &Context<'_>) -> Result<Vec<Start>, Stop> {
        Ok(vec![Start { chance: 1.into(), state: vec![1.into(); 4], opening: None }])
    }

    fn step(
        &self,
        state: &[Value],
        arm: usize,
        outcomes: &mut Outcomes,
        _: &Context<'_>,
    ) -> Result<(), Stop> {
        let (wins, losses) = (2 * arm, 2 * arm + 1);
        let pulls = state[wins].as_number()? + state[losses].as_number()?;
        for (counter, payoff) in [(wins, 1), (losses, 0)] {
            let count = state[counter].as_number()?;
            let mut next: [Value; 4] = std::array::from_fn(|index| state[index].clone());
            next[counter] = (count + Number::from(1)).into();
            outcomes.push(count / &pulls, payoff.into(), None, &next, false);
        }
        Ok(())
    }
}

/// Prints the optimal expected return over `horizon` steps.
pub fn run(horizon: usize) -> Result<(), Stop> {
    let (cell, budget) = (Cell::default(), Budget::default());
    let context = Context::new(&cell, &budget);
    let bandit = Arc::new(Bandit { actions: [0.into(), 1.into()] });
    let starts = bandit.start(&context)?;
    let mut explorer = Explorer::new(StateGenerator::new(bandit, &starts));
    explorer.explore(ExplorationLimit { max_depth: Some(horizon), max_nodes: None }, &context)?;
    let goal = Goal {
        graph: explorer.mdp(),
        roots: &[NodeId::new(0)],
        discount: &1.into(),
        sense: Sense::Reward,
        horizon,
        keep_policy: false,
    };
    println!("{}", run_backward_induction(&goal, &context)?.value(NodeId::new(0)));
    Ok(())
}
