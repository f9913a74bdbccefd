//! Long-run average payoffs in one environment: gains, biases and traps.

mod gain_bias;
mod optimal_actions;
mod optimal_bias;
mod optimal_gain;
#[cfg(test)]
mod tests;

use super::named_policy::NamedPolicy;
use super::rooted_environment::RootedEnvironment;
use crate::kernel::learning::class::SolvedMember;
use crate::math::Number;
use crate::model::{NodeId, Sense};
pub use gain_bias::{SolvedChain, compute_bias, compute_gain, get_chain_node_limit, solve_chain};
pub use optimal_actions::{
    compute_gain_table, compute_initial_gain, find_bias_optimal_policy, list_bias_optimal_actions,
};
pub use optimal_bias::OptimalBiases;
pub use optimal_gain::{
    Trap, compute_optimal_gain, explore_belief_mdp, find_traps, make_exploration_limit_error,
    solve_belief_mdp,
};

/// What the average-reward analyses establish.
pub enum Evidence<'a> {
    /// The gains of the Markov chain that `agent` induces in `rooted`.
    PolicyGains {
        agent: &'a NamedPolicy,
        rooted: &'a RootedEnvironment,
        chain: &'a SolvedChain,
        /// The bias of each node, if the query needs it.
        biases: Option<&'a [Number]>,
    },
    /// A solution of the optimality equations of `rooted`.
    OptimalGains { rooted: &'a RootedEnvironment, solution: &'a SolvedMember, sense: Sense },
    /// The optimal biases of `rooted`, and the `node` whose optimal actions the query needs.
    OptimalBiases {
        rooted: &'a RootedEnvironment,
        biases: &'a OptimalBiases,
        sense: Sense,
        node: Option<NodeId>,
    },
    /// All the traps of the belief MDP that `solution` solves.
    Traps { solution: &'a SolvedMember, traps: &'a [Trap] },
}
