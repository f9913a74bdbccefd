//! The maximin over all policies, from a strategy for each player.

use serde::{Deserialize, Serialize};

use super::{Goal, SupportAction, add_product, find_minimum};
use crate::kernel::games::{self, Certificate, Rejection};
use crate::kernel::weights::{find_distribution_error, has_pole};
use crate::kernel::{
    Fact, Failure, Prover, compute_dot_product, get_checking_context, require_condition,
};
use crate::math::{Number, Relation};
use crate::model::{Context, Sense, Stop, Weighted};

/// A strategy for each player. An entry refers only to earlier entries of its list, and the last
/// entry of each list is for the start of the game.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Strategies {
    /// The agent's strategy.
    pub plans: Vec<Plan>,
    /// Murphy's strategy.
    pub beliefs: Vec<BeliefNode>,
}

/// A randomised policy from one node on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    /// The node.
    pub node: usize,
    /// The index of its first action.
    pub action: usize,
    /// For each branch of the action, a distribution over the plans that follow.
    pub next: Vec<Weighted<usize>>,
}

/// Murphy's strategy from one node on, for one distribution of the state.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BeliefNode {
    /// The node.
    pub node: usize,
    /// The distribution over its states.
    pub belief: Vec<Number>,
    /// The reply to each action.
    pub replies: Vec<Reply>,
}

/// Murphy's reply to one action.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reply {
    /// For each state, a distribution over the responses.
    pub weights: Vec<Vec<Number>>,
    /// For each branch, the masses of its states as a non-negative combination of beliefs.
    pub next: Vec<Weighted<usize>>,
}

/// The maximin score, with the strategies that prove it.
#[derive(Clone, Debug)]
pub struct Equilibrium {
    /// The score.
    pub score: Number,
    /// The strategies.
    pub strategies: Strategies,
    /// For each plan, the score that it guarantees in each state.
    pub plan_scores: Vec<Vec<Number>>,
    /// For each belief, a score that no policy exceeds.
    pub belief_scores: Vec<Number>,
}

/// Requests strategies for `goal` from `prover`, and checks them.
pub fn prove_equilibrium(
    goal: &Goal,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Fact<Equilibrium>, Stop> {
    Ok(match games::request_certificate(&games::Goal::HiddenState(goal), prover, context)? {
        Certificate::HiddenState(strategies) => check_equilibrium(goal, strategies, context),
        _ => Err(Failure::Rejected(Rejection::Malformed)),
    }?)
}

/// A plan reads no state, so it is a policy. By induction it guarantees, in each state, the least
/// over Murphy's responses of the score plus the mean guarantee of the plans that follow.
///
/// If a branch's masses are a non-negative combination of beliefs, Murphy can draw one of those
/// beliefs given the state, so that the state has that distribution given the draw. Revealing the
/// draw can only help the agent. So by induction no policy exceeds, at a belief, the greatest over
/// actions of the reply's score plus the weighted bounds of the beliefs that follow.
///
/// If both bounds are equal at the start, they are the maximin score.
pub fn check_equilibrium(
    goal: &Goal,
    strategies: Strategies,
    context: &Context<'_>,
) -> Result<Fact<Equilibrium>, Failure<Rejection>> {
    let context = &get_checking_context(goal.is_constant(), context);
    let Strategies { plans, beliefs } = &strategies;
    let (mut plan_scores, mut belief_scores) = (Vec::new(), Vec::new());
    for (index, plan) in plans.iter().enumerate() {
        let action = goal.nodes.get(plan.node).and_then(|actions| actions.get(plan.action));
        let action = action.ok_or(Failure::Rejected(Rejection::Malformed))?;
        check_references(action, &plan.next, |next| Some(plans[..index].get(next)?.node))?;
        for distribution in &plan.next {
            check_distribution(distribution.iter().map(|(_, weight)| weight), context)?;
        }
        plan_scores.push(compute_plan_scores(action, &plan.next, &plan_scores, context)?);
    }
    for index in 0..beliefs.len() {
        belief_scores.push(check_belief(goal, &beliefs[..=index], &belief_scores, context)?);
    }
    let (Some(Plan { node: 0, .. }), Some(BeliefNode { node: 0, belief, .. })) =
        (plans.last(), beliefs.last())
    else {
        return Err(Failure::Rejected(Rejection::Malformed));
    };
    require_condition(are_equal(belief, &goal.prior, context)?, Rejection::Malformed)?;
    let lower = compute_dot_product(&goal.prior, &plan_scores[plans.len() - 1]);
    let upper = belief_scores[beliefs.len() - 1].clone();
    if !context.cell.compare(&lower, Relation::Equal, &upper)? {
        return Err(Failure::Rejected(Rejection::Gap { lower, upper }));
    }
    Ok(Fact(Equilibrium { score: lower, strategies, plan_scores, belief_scores }))
}

/// The score that `action` guarantees in each state, if each branch continues with its distribution
/// in `next` over the plans that guarantee `plan_scores`.
pub fn compute_plan_scores(
    action: &SupportAction,
    next: &[Weighted<usize>],
    plan_scores: &[Vec<Number>],
    context: &Context<'_>,
) -> Result<Vec<Number>, Stop> {
    let mut state_scores = Vec::new();
    for responses in &action.responses {
        let mut scores = Vec::new();
        for response in responses {
            let mut score = response.score.clone();
            for successor in &response.successors {
                for (plan, weight) in &next[successor.branch] {
                    add_product(
                        &mut score,
                        &(weight * &successor.weight),
                        &plan_scores[*plan][successor.state],
                        context,
                    )?;
                }
            }
            scores.push(score);
        }
        state_scores.push(find_minimum(scores, context)?);
    }
    context.budget.charge_memory(64 * (1 + state_scores.len() as u64))?;
    Ok(state_scores)
}

/// The bound at the last of `beliefs`. `earlier_scores` has the bounds at the others.
fn check_belief(
    goal: &Goal,
    beliefs: &[BeliefNode],
    earlier_scores: &[Number],
    context: &Context<'_>,
) -> Result<Number, Failure<Rejection>> {
    let index = earlier_scores.len();
    let (earlier, BeliefNode { node, belief, replies }) = (&beliefs[..index], &beliefs[index]);
    let actions = goal.nodes.get(*node).ok_or(Failure::Rejected(Rejection::Malformed))?;
    require_condition(
        replies.len() == actions.len() && belief.len() == goal.count_states(*node),
        Rejection::Malformed,
    )?;
    check_distribution(belief, context)?;
    let mut scores = Vec::new();
    for (action, Reply { weights, next }) in actions.iter().zip(replies) {
        require_condition(
            weights.iter().map(Vec::len).eq(action.responses.iter().map(Vec::len)),
            Rejection::Malformed,
        )?;
        check_references(action, next, |next| Some(earlier.get(next)?.node))?;
        weights.iter().try_for_each(|weights| check_distribution(weights, context))?;
        let (mut score, masses) = goal.compute_step(action, belief, weights, context)?;
        for (combination, masses) in next.iter().zip(masses) {
            let mut sums = vec![Number::default(); masses.len()];
            for (next, weight) in combination {
                let is_valid =
                    !has_pole(weight, context)? && !context.cell.holds(weight, Relation::Less)?;
                require_condition(is_valid, Rejection::NotADistribution)?;
                add_product(&mut score, weight, &earlier_scores[*next], context)?;
                for (sum, probability) in sums.iter_mut().zip(&earlier[*next].belief) {
                    add_product(sum, weight, probability, context)?;
                }
            }
            require_condition(
                are_equal(&sums, &masses, context)?,
                Rejection::WrongPosterior(index),
            )?;
        }
        scores.push(score);
    }
    Ok(Sense::Reward.find_first_best(scores, |score| score, context.cell)?.unwrap_or_default())
}

/// Checks that `next` has a list for each branch of `action`, and that `get_node` of each index in
/// that list is the branch's node.
fn check_references(
    action: &SupportAction,
    next: &[Weighted<usize>],
    get_node: impl Fn(usize) -> Option<usize>,
) -> Result<(), Failure<Rejection>> {
    let is_valid = |(entries, &node): (&Weighted<usize>, &usize)| {
        entries.iter().all(|(index, _)| get_node(*index) == Some(node))
    };
    require_condition(
        next.len() == action.branches.len() && next.iter().zip(&action.branches).all(is_valid),
        Rejection::Malformed,
    )
}

fn check_distribution<'a>(
    weights: impl IntoIterator<Item = &'a Number>,
    context: &Context<'_>,
) -> Result<(), Failure<Rejection>> {
    require_condition(
        find_distribution_error(weights, context)?.is_none(),
        Rejection::NotADistribution,
    )
}

/// Whether `left` and `right`, which have one length, are equal throughout the cell.
fn are_equal(left: &[Number], right: &[Number], context: &Context<'_>) -> Result<bool, Stop> {
    for (left, right) in left.iter().zip(right) {
        if !context.cell.compare(left, Relation::Equal, right)? {
            return Ok(false);
        }
    }
    Ok(true)
}
