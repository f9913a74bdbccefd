//! Whether some family of policies learns a class of supra-MDPs, and bounds on the limit regret.

use std::rc::Rc;

use num_traits::Zero;

use super::Evidence;
use super::hypothesis::{MemoizedHypothesis, solve_hypothesis};
use super::single_pick::to_environment_class;
use super::undecided_reason::require_verdict;
use crate::analysis::context::{AnalysisContext, cache_key};
use crate::analysis::credal_learning::compute_environment_limit_regret;
use crate::analysis::learnability;
use crate::analysis::rooted_environment::ModelClass;
use crate::kernel::supra_learning::class::{SolvedHypothesis, SupraClass};
use crate::kernel::supra_learning::{Learnability, prove_supra_learnability};
use crate::kernel::{Fact, compute_dot_product};
use crate::math::{Cell, Number, Real};
use crate::model::{Member, Mixture, Objective, Sense, Stop, Value};

cache_key! {
    struct ClassKey { hypotheses: Vec<MemoizedHypothesis>, sense: Sense } => DecidedClass
}

/// A class, with a result that is not [`Learnability::Unknown`].
struct DecidedClass {
    class: SupraClass,
    learnability: Fact<Learnability>,
}

/// Whether some family of policies, one for each discount, has a normalised infra-regret that tends
/// to 0 in each model of `class` as the discount tends to 1.
pub fn is_learnable(
    analysis: &AnalysisContext<'_>,
    class: &ModelClass,
    sense: Sense,
) -> Result<bool, Stop> {
    let hypotheses = solve_hypotheses(analysis, &class.models, sense)?;
    match (decide_class(analysis, &hypotheses, sense), to_environment_class(&hypotheses, None)?) {
        (Err(Stop::Undecided(_)), Some(environments)) => {
            learnability::is_learnable(analysis, &environments.members, sense)
        }
        (decided, _) => Ok(!matches!(*decided?.learnability, Learnability::Unlearnable(..))),
    }
}

/// The limit of the least normalised infra-regret: its mean under the prior of `class` or, if it has
/// none, its maximum. It is an enclosure if the class is unlearnable and some adversary has a choice.
///
/// Theorem: no regret is negative, so both limits are 0 if one family learns the class. If the mean
/// regret under a prior w is at least b, then so is the maximum, and the mean under z is at least
/// b min z_j / w_j. No regret exceeds the distance from the maximin gain to the worst payoff.
pub fn compute_limit_regret(
    analysis: &AnalysisContext<'_>,
    class: &ModelClass,
    objective: &Objective,
) -> Result<Real, Stop> {
    let (sense, cell) = (objective.sense, analysis.cell());
    let hypotheses = solve_hypotheses(analysis, &class.models, sense)?;
    if let Some(environments) = to_environment_class(&hypotheses, class.prior.as_deref())? {
        return compute_environment_limit_regret(analysis, &environments, objective);
    }
    let decided = decide_class(analysis, &hypotheses, sense)?;
    let Learnability::Unlearnable(bound, _) = &*decided.learnability else {
        return Ok(Number::zero().into());
    };
    let hypotheses = decided.class.hypotheses().iter();
    let max_regrets = hypotheses.map(|hypothesis| compute_max_regret(hypothesis, sense, cell));
    let max_regrets: Vec<Number> = max_regrets.collect::<Result<_, _>>()?;
    let (low, high) = &match &class.prior {
        None => (bound.regret.clone(), select_best(max_regrets, Sense::Reward, cell)?),
        Some(prior) => {
            // The weights of `prior` are positive.
            let ratios = bound.prior.iter().zip(prior).map(|(weight, other)| weight / other);
            let max_ratio = select_best(ratios, Sense::Reward, cell)?;
            (&bound.regret / &max_ratio, compute_dot_product(prior, &max_regrets))
        }
    };
    analysis.record(Evidence::LimitRegret { low, high, is_minimax: class.prior.is_none() });
    Ok(Real::from_bounds(low.clone(), high.clone()))
}

/// The distance from the maximin gain of `hypothesis` to the worst expected payoff of a step.
fn compute_max_regret(
    hypothesis: &SolvedHypothesis,
    sense: Sense,
    cell: &Cell,
) -> Result<Number, Stop> {
    let graph = hypothesis.mdp.graph();
    let choices =
        hypothesis.mdp.list_reachable_nodes().skip(1).flat_map(|node| graph.choices(node));
    let payoffs = choices.map(|choice| graph.payoff(choice).clone());
    let worst_payoff = select_best(payoffs, sense.opposite(), cell)?;
    Ok(sense.compute_advantage(hypothesis.get_initial_gain(), &worst_payoff))
}

fn select_best(
    numbers: impl IntoIterator<Item = Number>,
    sense: Sense,
    cell: &Cell,
) -> Result<Number, Stop> {
    Ok(sense.find_first_best(numbers, |number| number, cell)?.unwrap_or_default())
}

/// Solves each of `models`. It is an error if one policy cannot act in all of them.
pub(super) fn solve_hypotheses(
    analysis: &AnalysisContext<'_>,
    models: &[Value],
    sense: Sense,
) -> Result<Vec<MemoizedHypothesis>, Stop> {
    let hypotheses = models.iter().map(|model| solve_hypothesis(analysis, model, sense));
    let hypotheses: Vec<MemoizedHypothesis> = hypotheses.collect::<Result<_, _>>()?;
    let to_member = |hypothesis: &MemoizedHypothesis| Member {
        name: hypothesis.entry.mdp.name.clone(),
        environment: hypothesis.entry.mdp.environment.clone(),
        weight: Number::from(models.len()).reciprocal(),
    };
    // One policy can act in all of them exactly if they can be mixed.
    Mixture::new(hypotheses.iter().map(to_member).collect())?;
    Ok(hypotheses)
}

fn decide_class(
    analysis: &AnalysisContext<'_>,
    hypotheses: &[MemoizedHypothesis],
    sense: Sense,
) -> Result<Rc<DecidedClass>, Stop> {
    let key = ClassKey { hypotheses: hypotheses.to_vec(), sense };
    let decided = analysis.get_or_compute(key, |key, analysis| {
        let context = &analysis.evaluation;
        let hypotheses = key.hypotheses.iter().map(|hypothesis| hypothesis.entry.clone());
        let class = SupraClass::new(hypotheses.collect(), key.sense, context)?;
        let learnability = prove_supra_learnability(&class, analysis.prover, context)?;
        require_verdict(&class, &learnability, context)?;
        Ok(DecidedClass { class, learnability })
    })?;
    let DecidedClass { class, learnability } = &*decided;
    analysis.record(Evidence::Learnability { class, learnability });
    Ok(decided)
}
