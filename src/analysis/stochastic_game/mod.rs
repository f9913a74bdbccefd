//! Supra-MDPs (robust MDPs) as turn-based stochastic games: the agent chooses an action, and then
//! the adversary chooses the step's distributions.

mod adversary_mdp;
mod composition;
mod game_graph;
mod hidden_maximin;
mod maximin;
mod observable_subgames;
mod support_graph;
#[cfg(test)]
mod tests;
mod worst_case;
mod worst_case_gain;

use super::context::AnalysisContext;
use super::model_ref::ModelRef;
use crate::diagnostic::Diagnostic;
use crate::model::{Game, GameTable, Objective, Stop, Value};
pub use composition::{Composition, GamePart};
pub use game_graph::GameGraph;
pub use hidden_maximin::{HiddenFact, HiddenSolution, solve_hidden_game};
pub use maximin::{GameFact, GameKey, GameSolution, compute_maximin_value, find_maximin_policy};
pub use support_graph::SupportGraph;
pub use worst_case::{BestResponse, WorstCaseKey, WorstCaseSolution, compute_worst_case};
pub use worst_case_gain::{WorstCaseGain, WorstCaseGainKey, compute_worst_case_gain};

/// The node limit for an infinite-horizon game, at a budget multiplier of 1.
const MAX_NODES: usize = 200_000;

/// What the analyses of a game establish.
pub enum Evidence<'a> {
    /// `solution` holds the maximin value of the game of `key`.
    Maximin { key: &'a GameKey, solution: &'a GameSolution },
    /// `solution` holds the maximin value of `game`, in which the agent does not see the state.
    HiddenMaximin { game: &'a Value, objective: &'a Objective, solution: &'a HiddenSolution },
    /// `solution` holds the adversary's best response to the policy of `key`.
    WorstCase { key: &'a WorstCaseKey, solution: &'a WorstCaseSolution },
    /// `solution` holds the adversary's best long-run response to the policy of `key`.
    WorstCaseGain { key: &'a WorstCaseGainKey, solution: &'a WorstCaseGain },
}

fn get_game(game: &Value) -> Result<&dyn Game, Stop> {
    match ModelRef::from_value(game) {
        ModelRef::Game(model) => Ok(&**model),
        _ => Err(game.make_type_error("a supra-MDP")),
    }
}

/// The table of the supra-MDP `game`, whose history must determine its state.
pub fn create_observable_table(
    analysis: &AnalysisContext<'_>,
    game: &Value,
) -> Result<GameTable, Stop> {
    GameTable::with_observable_state(get_game(game)?, &analysis.evaluation)
}

/// Is undecided if there is no `horizon` and `node_index` exceeds the limit. `node_description`
/// names the nodes in the reason.
fn check_node_limit(
    analysis: &AnalysisContext<'_>,
    node_index: usize,
    horizon: Option<usize>,
    node_description: &str,
) -> Result<(), Stop> {
    let limit = MAX_NODES.saturating_mul(analysis.evaluation.budget.multiplier() as usize);
    if horizon.is_none() && node_index > limit {
        return Err(Stop::undecided(format!(
            "an infinite-horizon game exceeds the limit of {limit} {node_description}"
        )));
    }
    Ok(())
}

/// The error for a `state` that has no available action.
fn make_deadlock_error(table: &GameTable, state: u32) -> Stop {
    Stop::from_deadlock(table.describe_state(state)).with_span(table.environment().span())
}

/// The error for an unbounded expected return, which `description` names.
fn make_divergence_error(description: &str) -> Stop {
    Diagnostic::new(format!("{description} diverges"))
        .with_note("the episode may continue forever with nonzero payoffs")
        .with_help("give a discount below 1, or a finite horizon")
        .into()
}
