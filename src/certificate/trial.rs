//! Runs the kernel's check on a candidate certificate, to find how well it answers a goal.

use crate::kernel::games::gains::check_game_gains;
use crate::kernel::games::hidden_state;
use crate::kernel::games::hull::{self, Membership};
use crate::kernel::games::infinite_horizon::{self, Guarantee};
use crate::kernel::learning::class::{self, Class, KnowledgeStates};
use crate::kernel::learning::knowledge_graph::KnowledgeGraph;
use crate::kernel::learning::learnable::{self, Family};
use crate::kernel::learning::{gain, limit};
use crate::kernel::supra_learning::check_forced_regret;
use crate::kernel::{Certificate, Goal, Prover, expected_return, games, learning, maximin};
use crate::math::{Number, Rational, Relation};
use crate::model::{Context, Stop};

/// How well a certificate answers a goal in a cell. Lower is better.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    /// It is accepted throughout the cell, and no other certificate proves more.
    Optimal,
    /// Its check splits the cell, and it is optimal at the point where a solver would run.
    OptimalAtPoint,
    /// Its check splits the cell, so it may be accepted in a part.
    Splits,
    /// It is accepted, with this gap: the distance between its bounds or, for a region, the number
    /// of reachable positions that it does not cover.
    Gap(Rational),
    /// It is accepted, but gives no bounds.
    Unbounded,
}

/// Whether `certificate` has the kind and the dimensions that `goal` requires. Takes constant time.
pub(super) fn has_matching_shape(goal: &Goal<'_>, certificate: &Certificate) -> bool {
    match (goal, certificate) {
        (Goal::ExpectedReturn(goal), Certificate::ExpectedReturn(certificate)) => match certificate
        {
            expected_return::Certificate::Optimum { policy, .. } => {
                policy.len() == goal.graph.node_count()
            }
            expected_return::Certificate::Divergence { class } => {
                class.len() <= goal.graph.node_count()
            }
        },
        (Goal::Learning(goal), Certificate::Learning(certificate)) => {
            use learning::{Certificate, Goal};
            match (goal, certificate) {
                (Goal::Gain(goal), Certificate::Gain(solution)) => {
                    solution.gains.len() == goal.graph.node_count()
                }
                (Goal::Minimax(regrets), Certificate::Saddle(saddle)) => {
                    saddle.prior.len() == regrets.iterate_terms().count()
                }
                (
                    Goal::Learnable(_) | Goal::Region(_) | Goal::StopStates(_),
                    Certificate::Family(_),
                )
                | (Goal::Learnable(_), Certificate::UnlearnableSubclass(_)) => true,
                _ => false,
            }
        }
        (Goal::PomdpBounds(goal), Certificate::PomdpBounds(certificate)) => {
            certificate.belief_grid.roots.len() == goal.roots.len()
        }
        (Goal::Games(goal), Certificate::Games(certificate)) => {
            use games::{Certificate, Goal};
            match (goal, certificate) {
                (Goal::Strategies(goal), Certificate::Strategies(strategies)) => {
                    strategies.actions.len() == goal.graph.node_count()
                }
                (Goal::GainStrategies(goal), Certificate::Strategies(strategies)) => {
                    strategies.actions.len() == goal.graph.node_count()
                }
                (Goal::HiddenState(goal), Certificate::HiddenState(strategies)) => strategies
                    .beliefs
                    .last()
                    .is_some_and(|root| root.belief.len() == goal.prior.len()),
                (Goal::Membership(goal), Certificate::Membership(membership)) => match membership {
                    Membership::Inside(weights) => weights.len() == goal.generators.len(),
                    Membership::Outside(function) => function.len() == goal.point.masses.len(),
                },
                _ => false,
            }
        }
        (Goal::SupraLearning(_), Certificate::SupraLearning(_)) => true,
        (Goal::Maximin(goal), Certificate::Maximin(certificate)) => {
            use maximin::{Certificate, Goal};
            match (goal, certificate) {
                (Goal::Saddle(momdp), Certificate::Saddle { prior, .. }) => {
                    prior.len() == momdp.offsets.len()
                }
                (Goal::Hull(hull), Certificate::Inside(weights)) => {
                    weights.len() == hull.vertices.len()
                }
                (Goal::Hull(hull), Certificate::Outside(function)) => {
                    function.len() == hull.point.len()
                }
                _ => false,
            }
        }
        _ => false,
    }
}

/// Ranks `certificate`, or returns `None` if the kernel does not accept it. `prover` answers the
/// subgoals of its check.
pub(super) fn rank_certificate(
    goal: &Goal<'_>,
    certificate: &Certificate,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Option<Rank> {
    let check = |context: &Context<'_>| {
        context
            .budget
            .with_temporary_memory(|| run_check(goal, certificate.clone(), prover, context))
    };
    match check(context) {
        Err(Stop::Split(_)) => {
            match context.cell.to_sample_cell().map(|at| check(&context.with_cell(&at))) {
                Some(Ok(Rank::Optimal)) => Some(Rank::OptimalAtPoint),
                _ => Some(Rank::Splits),
            }
        }
        result => result.ok(),
    }
}

fn run_check(
    goal: &Goal<'_>,
    certificate: Certificate,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Rank, Stop> {
    match (goal, certificate) {
        (Goal::ExpectedReturn(goal), Certificate::ExpectedReturn(certificate)) => {
            expected_return::check_returns(goal, certificate, context)?;
        }
        (
            Goal::Learning(learning::Goal::Gain(goal)),
            Certificate::Learning(learning::Certificate::Gain(solution)),
        ) => _ = gain::check_gains(*goal, solution, context)?,
        (Goal::Learning(learning::Goal::Learnable(class)), Certificate::Learning(certificate)) => {
            learnable::check_learnability(class, certificate, prover, context)?;
        }
        (
            Goal::Learning(learning::Goal::Region(class)),
            Certificate::Learning(learning::Certificate::Family(rules)),
        ) => return rank_region(class, &learnable::check_family(class, rules, context)?, context),
        (
            Goal::Learning(learning::Goal::StopStates(class)),
            Certificate::Learning(learning::Certificate::Family(rules)),
        ) => {
            return rank_stop_states(
                class,
                &learnable::check_family(class, rules, context)?,
                context,
            );
        }
        (
            Goal::Learning(learning::Goal::Minimax(regrets)),
            Certificate::Learning(learning::Certificate::Saddle(saddle)),
        ) => {
            let bounds = limit::check_saddle(regrets, saddle, prover, context)?;
            return rank_bounds(&bounds.low, &bounds.high, context);
        }
        (
            Goal::Games(games::Goal::Strategies(goal)),
            Certificate::Games(games::Certificate::Strategies(strategies)),
        ) => {
            let guarantees =
                infinite_horizon::check_strategies(goal, &strategies, prover, context)?;
            return match (&guarantees.agent, &guarantees.murphy) {
                (Guarantee::Value(agent), Guarantee::Value(murphy)) => {
                    rank_bounds(agent, murphy, context)
                }
                (Guarantee::Divergent, _) | (_, Guarantee::Divergent) => Ok(Rank::Optimal),
                _ => Ok(Rank::Unbounded),
            };
        }
        (
            Goal::Games(games::Goal::GainStrategies(goal)),
            Certificate::Games(games::Certificate::Strategies(strategies)),
        ) => _ = check_game_gains(*goal, strategies, prover, context)?,
        (Goal::SupraLearning(class), Certificate::SupraLearning(certificate)) => {
            check_forced_regret(class, certificate, prover, context)?;
        }
        (
            Goal::Games(games::Goal::HiddenState(goal)),
            Certificate::Games(games::Certificate::HiddenState(strategies)),
        ) => _ = hidden_state::check_equilibrium(goal, strategies, context)?,
        (
            Goal::Games(games::Goal::Membership(goal)),
            Certificate::Games(games::Certificate::Membership(membership)),
        ) => _ = hull::check_membership(goal, membership, context)?,
        (Goal::Maximin(maximin::Goal::Saddle(momdp)), Certificate::Maximin(certificate)) => {
            maximin::check_saddle(momdp, certificate, prover, context)?;
        }
        (Goal::Maximin(maximin::Goal::Hull(hull)), Certificate::Maximin(certificate)) => {
            maximin::check_membership(hull, certificate, context)?;
        }
        _ => return Err(Stop::undecided("the certificate is for another kind of goal")),
    }
    Ok(Rank::Optimal)
}

fn rank_bounds(first: &Number, second: &Number, context: &Context<'_>) -> Result<Rank, Stop> {
    if context.cell.compare(first, Relation::Equal, second)? {
        return Ok(Rank::Optimal);
    }
    let gap = context.cell.approximate_number(&(first - second));
    Ok(gap.map_or(Rank::Unbounded, |gap| Rank::Gap(gap.abs())))
}

/// Counts the positions that a history reaches before it enters the region of `family`.
fn rank_region(class: &Class, family: &Family, context: &Context<'_>) -> Result<Rank, Stop> {
    let mut positions = KnowledgeStates::from_iter([class.initial_state()]);
    let mut uncovered_count = 0_i64;
    while let Some(position) = positions.pop() {
        if !family.covers(&position) {
            uncovered_count += 1;
            for turn in class.list_actions(&position) {
                for successor in turn.list_successors(context)? {
                    class::intern_state(&mut positions, successor, context)?;
                }
            }
        }
    }
    Ok(if uncovered_count == 0 { Rank::Optimal } else { Rank::Gap(uncovered_count.into()) })
}

/// Counts the knowledge states that observations and free tests reach outside the region of `family`.
fn rank_stop_states(class: &Class, family: &Family, context: &Context<'_>) -> Result<Rank, Stop> {
    let graph = KnowledgeGraph::explore(class, |state| Ok(family.covers(state)), context)?;
    let uncovered_count = graph.state_count() - graph.list_stop_states().len();
    Ok(if uncovered_count == 0 { Rank::Optimal } else { Rank::Gap(uncovered_count.into()) })
}
