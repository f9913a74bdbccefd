//! Robust control over hypotheses: convex sets of a-measures, from which an adversary selects one
//! with knowledge of the policy.

mod belief_function;
mod consistency;
mod evidence;
mod game_parts;
mod hulls;
mod hypothesis_expr;
mod initial_choices;
mod known_bounds;
mod maximin;
mod maximin_policy;
mod maximin_problem;
mod maximin_solution;
mod members;
mod policy_dependent_members;
mod pseudocausal;
mod randomised_predictions;
mod ranking;
mod repeated;
#[cfg(test)]
mod tests;
mod updates;
mod worst_case;

pub use belief_function::compute_belief;
pub use consistency::{is_dynamically_consistent, resolve_claimed_update};
pub use evidence::{Evidence, Quantity};
pub use game_parts::{compute_game_maximin_value, compute_worst_case_by_parts, has_game_part};
pub use hulls::{HypothesisPair, Separation, are_equivalent, contains};
pub use hypothesis_expr::{
    create_hull, create_mix, create_nirvana, find_inherited_horizon, find_inherited_objective,
    is_hypothesis, unwrap_single_part,
};
pub use maximin::{compute_maximin_value, compute_minimax_regret, find_maximin_policy};
pub use maximin_problem::MaximinProblem;
pub use maximin_solution::{ArenaOptimum, MaximinSolution, convert_score_to_return};
pub use members::{adapt_policy_to_members, list_a_measures, list_member_environments};
pub use pseudocausal::is_pseudocausal_hypothesis;
pub use ranking::{Continuation, ContinuationPolicy, ContinuationSpace};
pub use repeated::create_repeated;
pub use updates::Update;
pub use worst_case::{MaximinComparison, compute_worst_case};
