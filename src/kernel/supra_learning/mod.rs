//! The learnability of a class of supra-MDPs.
//!
//! The regret of a policy in a hypothesis is the difference between its worst-case normalised
//! return and the maximin value. A class is learnable if some family of policies brings the regret
//! in every hypothesis to 0 as the discount γ tends to 1.

pub mod class;
pub mod product;
pub mod strategy;

use std::rc::Rc;
use std::sync::Arc;

use num_traits::Zero;
use serde::{Deserialize, Serialize};

use super::learning::class::{Class, SolvedMember};
use super::learning::limit::compute_min_regret;
use super::learning::revealing::RevealingMdp;
use super::{Fact, Failure, Prover, get_checking_context, require_condition};
use crate::math::{Number, Relation};
use crate::model::{BeliefMdp, Context, Environment, Stop};
use class::{SupraClass, Violation};
use product::ProductGame;
use strategy::{Strategy, build_environment};

/// Strategies of Murphy that no family of policies can answer without regret.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Certificate {
    /// The strategies. Several may belong to one hypothesis.
    pub strategies: Vec<Strategy>,
}

/// Why a certificate is rejected.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Rejection {
    /// It has no strategy, has the wrong length, or has an index out of range.
    #[error("its dimensions or indices do not match the goal")]
    Malformed,
    /// The weights of a rule are negative, or do not sum to 1.
    #[error("its weights are not a distribution")]
    NotADistribution,
    /// The regret lower bound of the strategies is not positive.
    #[error("its strategies are not proved to force positive regret")]
    NoRegretBound,
}

/// A lower bound on the limit inferior of the mean regret of every family of policies.
#[derive(Clone, Debug)]
pub struct RegretBound {
    /// The weight of each hypothesis in the mean.
    pub prior: Vec<Number>,
    /// The bound, which is positive.
    pub regret: Number,
}

/// How Murphy forces a [`RegretBound`].
pub enum Refutation {
    /// Murphy follows its optimal strategy in this game, while the true hypothesis permits that.
    Product(Box<ProductGame>),
    /// Murphy samples one of these strategies, each with its weight.
    Strategies(Vec<(Strategy, Number)>),
}

/// What is proved about a class.
pub enum Learnability {
    /// A family that plays the optimal strategy of each hypothesis in turn learns the class.
    LearnableInPhases,
    /// The agent's optimal strategy in this game learns the class.
    LearnableInProduct(Box<ProductGame>),
    /// No family learns the class.
    Unlearnable(RegretBound, Refutation),
    /// No theorem applies.
    Unknown {
        /// Why learning in phases is not proved.
        phase_violation: Violation,
        /// Why the positive cost of the product game refutes nothing, or `None` if that game
        /// exceeds its node limit.
        converse_violation: Option<Violation>,
        /// Why no strategies of Murphy refute the class.
        search_failure: Stop,
    },
}

/// Applies the first theorem whose conditions `class` satisfies. The families are deterministic,
/// and the refutations hold for all families. Payoffs are written as losses ℓ, and
/// v_1 ≤ ... ≤ v_k are the maximin gains.
///
/// Theorem (phases): suppose that the history determines ℓ, and that no reachable state of
/// hypothesis j has a gain above v_j. In phase j, play the optimal strategy of j until j excludes
/// the history or the phase's sum of ℓ - v_j exceeds m = (1 - γ)^(-2/3). If i is true, each phase
/// before i adds at most m + O(1) to the sum of ℓ - v_i. In phase i, that sum plus a bias is a
/// supermartingale with bounded increments, so by Azuma's inequality the phase ends within
/// ln(1/(1 - γ)) / (1 - γ) steps with probability O(1 - γ). The regret is O((1 - γ)^(1/3)).
///
/// Theorem (product game): the true hypothesis always permits the history, so each strategy of its
/// Murphy is one in the product game. If that game's cost is at most 0, the agent's optimal
/// strategy in it has regret O(1 - γ). [`ProductGame::compute_forced_regret`] is the converse.
pub fn prove_supra_learnability(
    class: &SupraClass,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Fact<Learnability>, Stop> {
    let Some(phase_violation) = class.find_phase_violation(context)? else {
        return Ok(Fact(Learnability::LearnableInPhases));
    };
    let mut converse_violation = None;
    if let Some(product) = ProductGame::build_and_solve(class, prover, context)?.map(Box::new) {
        if !context.cell.holds(&product.cost, Relation::Greater)? {
            return Ok(Fact(Learnability::LearnableInProduct(product)));
        }
        converse_violation = class.find_converse_violation(context)?;
        if converse_violation.is_none() {
            let bound = product.compute_forced_regret(class, context)?;
            return Ok(Fact(Learnability::Unlearnable(bound, Refutation::Product(product))));
        }
    }
    match super::request_certificate(prover, super::Goal::SupraLearning(class), context) {
        Ok(super::Certificate::SupraLearning(certificate)) => {
            Ok(check_forced_regret(class, certificate, prover, context)?)
        }
        Ok(_) => Err(super::make_wrong_family_error()),
        Err(search_failure) => {
            Ok(Fact(Learnability::Unknown { phase_violation, converse_violation, search_failure }))
        }
    }
}

/// Checks that the strategies of `certificate` force a positive regret. A prior over them, and the
/// gains of their revealing MDP, are requested from `prover`.
///
/// Theorem: a strategy in hypothesis j defines an environment, in which a policy's return is no
/// worse than its worst case in j. So its regret in j is at least the amount by which that return is
/// worse than the maximin value of j. The revealing MDP bounds the prior mean of these amounts.
pub fn check_forced_regret(
    class: &SupraClass,
    Certificate { strategies }: Certificate,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Fact<Learnability>, Failure<Rejection>> {
    let is_constant = class.hypotheses().iter().all(|hypothesis| hypothesis.mdp.is_constant());
    let context = &get_checking_context(is_constant, context);
    require_condition(!strategies.is_empty(), Rejection::Malformed)?;
    let (mut members, mut thresholds) = (Vec::new(), Vec::new());
    for strategy in &strategies {
        let environment = build_environment(class, strategy, context)?;
        members.push(Rc::new(solve_environment(environment, class, prover, context)?));
        thresholds.push(class.get_hypothesis(strategy.hypothesis).get_initial_gain());
    }
    let members = Class::new(members, class.sense(), context)?;
    let revealing =
        RevealingMdp::build_and_solve(&members, members.initial_state(), prover, context)?;
    let regrets = revealing.build_threshold_regrets(&members, &thresholds, context)?;
    let limit = compute_min_regret(&regrets, None, prover, context)?;
    let is_positive = context.cell.holds(&limit.low, Relation::Greater)?;
    require_condition(is_positive, Rejection::NoRegretBound)?;
    let mut prior = vec![Number::zero(); class.hypotheses().len()];
    for (strategy, weight) in strategies.iter().zip(&limit.prior) {
        prior[strategy.hypothesis as usize] += weight;
    }
    let refutation = Refutation::Strategies(strategies.into_iter().zip(limit.prior).collect());
    Ok(Fact(Learnability::Unlearnable(RegretBound { prior, regret: limit.low }, refutation)))
}

fn solve_environment(
    environment: Arc<dyn Environment>,
    class: &SupraClass,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<SolvedMember, Stop> {
    let starts = environment.checked_start(context)?;
    let belief_mdp = BeliefMdp::explore(environment, &starts, context)?;
    if !belief_mdp.mdp().is_fully_explored() {
        return Err(Stop::undecided("a strategy of the adversary exceeds the exploration limit"));
    }
    SolvedMember::prove_gains(Rc::new(belief_mdp), class.sense(), prover, context)
}
