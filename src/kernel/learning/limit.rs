//! The limit, as the discount tends to 1, of the minimum Bayes regret and of the minimax regret.

use num_traits::Zero;
use serde::{Deserialize, Serialize};

use super::class::Class;
use super::gain;
use super::learnable::{self, Family, Learnability, check_family};
use super::posterior::Posteriors;
use super::regrets::Regrets;
use super::{Certificate, Goal, Rejection, reject_malformed, require_condition};
use crate::kernel::weights::find_distribution_error;
use crate::kernel::{Fact, Failure, Prover, get_checking_context};
use crate::math::{Number, Relation};
use crate::model::{ChoiceId, Context, NodeId, Sense, SparseMdp, Stop, Weighted};

/// A least favourable prior, and a mixed policy that attains its Bayes regret in every member.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Saddle {
    /// For each [group](Regrets::groups) in order, a distribution over its terms.
    pub prior: Vec<Number>,
    /// Stationary policies with their weights. Each lists the index of its choice at each node.
    #[serde(rename = "lottery")]
    pub mixed_policy: Vec<(Vec<u32>, Number)>,
}

/// Bounds on a limit of regrets.
#[derive(Clone, Debug)]
pub struct RegretLimit {
    /// A lower bound for every family of policies.
    pub low: Number,
    /// An upper bound that some family attains.
    pub high: Number,
    /// The prior used for the lower bound.
    pub prior: Vec<Number>,
    /// Whether the family that attains `high` is randomised.
    pub is_randomized: bool,
    /// For a minimax, the stationary policies that attain `high`, each with a choice for each node.
    pub mixed_policy: Weighted<Vec<ChoiceId>>,
    /// For a minimax, the regret of `mixed_policy` in each member.
    pub member_regrets: Vec<Number>,
    /// The number of posteriors discovered.
    pub posterior_count: usize,
    /// Whether every relevant posterior was explored.
    pub is_fully_explored: bool,
}

/// Requests from `prover` the knowledge states from which `class` is learnable, and checks the
/// certificate.
pub fn prove_region(
    class: &Class,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Fact<Family>, Stop> {
    prove_family(class, &Goal::Region(class), prover, context)
}

/// Requests the rules for `goal`, which is about `class`, from `prover`, and checks them.
pub(super) fn prove_family(
    class: &Class,
    goal: &Goal<'_>,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Fact<Family>, Stop> {
    Ok(Fact(match super::request_certificate(goal, prover, context)? {
        Certificate::Family(rules) => check_family(class, rules, context),
        _ => reject_malformed(),
    }?))
}

/// Bounds the limit of the minimum Bayes regret under `prior`, which must have no zero weight, or
/// of the minimax regret if `prior` is `None`. The bounds coincide if the posteriors are fully
/// explored within `exploration_limit`.
///
/// From an unexplored posterior, each member's average payoff lies between its best and worst
/// gains. From a learnable one, a single family attains the best gain in all members.
pub fn prove_regret_limit(
    class: &Class,
    prior: Option<&[Number]>,
    family: &Fact<Family>,
    exploration_limit: u64,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Fact<RegretLimit>, Stop> {
    let posteriors = Posteriors::explore(class, family, exploration_limit, context)?;
    let optimal = |member, node| class.member(member).gains().gain(node);
    let optimistic = posteriors.build_regrets(class, optimal, context)?;
    let mut limit = compute_min_regret(&optimistic, prior, prover, context)?;
    (limit.posterior_count, limit.is_fully_explored) =
        (posteriors.count(), posteriors.is_fully_explored());
    if !limit.is_fully_explored {
        let sense = class.sense().opposite();
        let worst = class.members().iter().map(|member| {
            gain::prove_gains(gain::Goal { graph: member.graph(), sense }, prover, context)
        });
        let worst = worst.collect::<Result<Vec<_>, _>>()?;
        let worst = |member: u32, node: NodeId| worst[member as usize].gain(node);
        let pessimistic = posteriors.build_regrets(class, worst, context)?;
        let pessimistic = compute_min_regret(&pessimistic, prior, prover, context)?;
        (limit.high, limit.is_randomized) = (pessimistic.high, pessimistic.is_randomized);
        (limit.mixed_policy, limit.member_regrets) =
            (pessimistic.mixed_policy, pessimistic.member_regrets);
        let regret_bound = compute_subclass_bound(class, prior, prover, context)?;
        limit.low = select_best([limit.low, regret_bound], Sense::Reward, context)?;
    }
    if context.cell.compare(&limit.low, Relation::Equal, &limit.high)? {
        limit.high = limit.low.clone();
    }
    Ok(Fact(limit))
}

/// The regret lower bound of an unlearnable subclass. No regret is negative, so under `prior` the
/// bound scales with the minimum weight of the subclass's members.
fn compute_subclass_bound(
    class: &Class,
    prior: Option<&[Number]>,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Number, Stop> {
    let learnability = learnable::prove_learnability(class, prover, context)?;
    let Learnability::Unlearnable(revealing) = &*learnability else { return Ok(Number::zero()) };
    let (regret_bound, members) = (
        revealing.compute_regret_bound(class, NodeId::new(0)),
        revealing.get_state(NodeId::new(0)),
    );
    let Some(prior) = prior else { return Ok(regret_bound) };
    let weights = members.iter().map(|&(member, _)| prior[member as usize].clone());
    Ok(regret_bound * select_best(weights, Sense::Loss, context)? * Number::from(members.len()))
}

/// Bounds the minimum Bayes regret under `prior`, or the minimax regret if that is `None`.
pub(in crate::kernel) fn compute_min_regret(
    regrets: &Regrets,
    prior: Option<&[Number]>,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<RegretLimit, Stop> {
    let Some(prior) = prior else { return prove_saddle(regrets, prover, context) };
    let low = compute_min_loss(&regrets.build_prior_mdp(prior, context)?, prover, context)?;
    let (high, prior, posterior_count) =
        (low.clone(), prior.to_vec(), regrets.graph().node_count());
    Ok(RegretLimit {
        low,
        high,
        prior,
        is_randomized: false,
        mixed_policy: Vec::new(),
        member_regrets: Vec::new(),
        posterior_count,
        is_fully_explored: true,
    })
}

/// Requests a saddle point of `regrets` from `prover`, and checks it.
pub(super) fn prove_saddle(
    regrets: &Regrets,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<RegretLimit, Stop> {
    Ok(match super::request_certificate(&Goal::Minimax(regrets), prover, context)? {
        Certificate::Saddle(saddle) => check_saddle(regrets, saddle, prover, context),
        _ => reject_malformed(),
    }?)
}

/// Bounds the minimum of the sum of the [groups](Regrets::groups). A maximum is at least any mean
/// of its terms, so the sum is at least a minimum Bayes regret plus a mean offset. It is at most
/// its value for any mixed policy. The gains for both are requested from `prover`.
pub fn check_saddle(
    regrets: &Regrets,
    Saddle { prior, mixed_policy }: Saddle,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<RegretLimit, Failure<Rejection>> {
    let (graph, context) = (regrets.graph(), &get_checking_context(regrets.is_constant(), context));
    require_condition(prior.len() == regrets.iterate_terms().count(), Rejection::Malformed)?;
    let mut term_weights = prior.iter();
    for group in regrets.groups() {
        let error =
            find_distribution_error(term_weights.by_ref().take(group.terms.len()), context)?;
        require_condition(error.is_none(), Rejection::NotADistribution)?;
    }
    let weights = mixed_policy.iter().map(|(_, weight)| weight);
    require_condition(
        find_distribution_error(weights, context)?.is_none(),
        Rejection::NotADistribution,
    )?;
    let mut member_regrets = vec![Number::zero(); regrets.member_count()];
    let mut policies = Vec::new();
    for (indices, weight) in &mixed_policy {
        let Some(policy) = graph.resolve_choice_offsets(indices) else { return reject_malformed() };
        for (member, regret) in (0..).zip(&mut member_regrets) {
            let chain = regrets.build_policy_chain(&policy, member, context)?;
            *regret += weight * compute_min_loss(&chain, prover, context)?;
        }
        policies.push((policy, weight.clone()));
    }
    let mut high = Number::zero();
    for group in regrets.groups() {
        let terms =
            group.terms.iter().map(|(member, offset)| &member_regrets[*member as usize] + offset);
        high += &group.weight * select_best(terms, Sense::Reward, context)?;
    }
    let (member_prior, offset) = regrets.combine_terms(&prior);
    let bayes = compute_min_regret(regrets, Some(&member_prior), prover, context)?;
    let (low, is_randomized) = (&bayes.low + offset, policies.len() > 1);
    Ok(RegretLimit {
        low,
        high,
        prior,
        is_randomized,
        mixed_policy: policies,
        member_regrets,
        ..bayes
    })
}

fn compute_min_loss(
    graph: &SparseMdp,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Number, Stop> {
    Ok(gain::prove_gains(gain::Goal { graph, sense: Sense::Loss }, prover, context)?
        .gain(NodeId::new(0))
        .clone())
}

/// The maximum of `numbers` if `sense` is `Reward`, and their minimum if it is `Loss`.
fn select_best(
    numbers: impl IntoIterator<Item = Number>,
    sense: Sense,
    context: &Context<'_>,
) -> Result<Number, Stop> {
    Ok(sense.find_first_best(numbers, |number| number, context.cell)?.unwrap_or_default())
}
