//! Compares the orders that the worst cases of two hypotheses induce on policies.

use std::cmp::Ordering;
use std::ops::Range;

use num_traits::Zero;

use super::Evidence;
use crate::analysis::context::AnalysisContext;
use crate::kernel::Fact;
use crate::kernel::maximin::{Score, ScoredPolicy, enumerate_policies};
use crate::math::{Number, Real, Relation};
use crate::model::hypothesis::{Hypothesis, MultiObjectiveMdp};
use crate::model::{Objective, Stop, Value};

/// The number of deterministic continuations of which each pair is mixed.
const MAX_MIXED_CONTINUATIONS: usize = 8;
/// The probabilities in those mixtures are the multiples of the reciprocal of this.
const PROBABILITY_DENOMINATOR: i64 = 8;

/// The deterministic policies of a multi-objective MDP that holds the members of two hypotheses.
pub struct ContinuationSpace {
    pub momdp: MultiObjectiveMdp,
    pub actions: Vec<Value>,
    /// One policy for each vector of scores.
    pub policies: Fact<Vec<ScoredPolicy>>,
    /// The indices in the MDP of the members of each hypothesis.
    member_ranges: [Range<usize>; 2],
}

/// A policy, given by indices into [`ContinuationSpace::policies`].
pub enum ContinuationPolicy {
    Deterministic(usize),
    /// Follows `first` with `probability`, and otherwise `second`.
    Mixed {
        probability: Number,
        first: usize,
        second: usize,
    },
}

/// A policy for the steps after a history.
pub struct Continuation {
    pub policy: ContinuationPolicy,
    /// Its least score in each of the two hypotheses.
    pub worst_scores: [Real; 2],
}

/// Whether the worst cases of the two `hypotheses` order all policies identically, ties included.
///
/// Theorem: within a finite horizon, the deterministic policies have finitely many score vectors,
/// so comparing those decides a deterministic `objective`. A randomised policy's scores are a convex
/// combination of them. If each hypothesis has a member that is worst for every deterministic
/// policy, both worst cases are linear in that combination; if they are also affinely related, the
/// orders agree on randomised policies too. Otherwise the result is `false` if a sampled mixture
/// is a counterexample, and undecided if none is.
pub(super) fn have_same_ranking(
    analysis: &AnalysisContext<'_>,
    hypotheses: [&Hypothesis; 2],
    objective: &Objective,
) -> Result<bool, Stop> {
    let space = &ContinuationSpace::new(analysis, hypotheses, objective)?;
    let mut continuations = space.list_deterministic(analysis)?;
    let refute = |pair: [&Continuation; 2]| {
        analysis.record(Evidence::RankingReversal { space, pair, sense: objective.sense });
        Ok(false)
    };
    if let Some(pair) = find_reversal(analysis, &continuations)? {
        return refute(pair);
    }
    analysis.record(Evidence::SameDeterministicRanking { continuation_count: continuations.len() });
    if objective.is_deterministic {
        return Ok(true);
    }
    let mixtures = space.sample_mixtures(analysis)?;
    let is_linear = (0..2).all(|side| space.has_constant_worst_member(&continuations, side));
    if is_linear && are_collinear(analysis, &continuations)? {
        analysis.record(Evidence::AffineWorstCases);
        return Ok(true);
    }
    continuations.extend(mixtures);
    match find_reversal(analysis, &continuations)? {
        Some(pair) => refute(pair),
        None => Err(Stop::undecided(
            "the deterministic continuations are ranked identically, and comparing stochastic \
             continuations is not supported",
        )),
    }
}

impl ContinuationSpace {
    fn new(
        analysis: &AnalysisContext<'_>,
        hypotheses: [&Hypothesis; 2],
        objective: &Objective,
    ) -> Result<ContinuationSpace, Stop> {
        let Some(horizon) = objective.horizon else {
            return Err(Stop::undecided("enumerating continuations requires a finite horizon"));
        };
        // The MDP has a delay of 1, so each member's mass is multiplied by its own delay.
        let mut members = Vec::new();
        for hypothesis in hypotheses {
            let is_delay_zero = analysis.cell().is_zero(&hypothesis.prefix_discount)?;
            if is_delay_zero && hypothesis.nirvana_depth() > 0 {
                return Err(Stop::undecided("Nirvana is not supported with discount 0"));
            }
            for mut member in hypothesis.members.iter().cloned() {
                member.continuing_mass = if is_delay_zero {
                    Number::zero()
                } else {
                    member.continuing_mass * &hypothesis.prefix_discount
                };
                members.push(member);
            }
        }
        let first_count = hypotheses[0].members.len();
        let member_ranges = [0..first_count, first_count..members.len()];
        let actions = members[0].environment.actions().to_vec();
        let (union, context) = (Hypothesis::new(members), &analysis.evaluation);
        let momdp =
            MultiObjectiveMdp::explore(&union, objective, usize::MAX, context)?.unwrap_or_default();
        let policies = enumerate_policies(&momdp, horizon, context)?;
        Ok(ContinuationSpace { momdp, actions, policies, member_ranges })
    }

    /// One continuation for each of `self.policies`, in that order.
    fn list_deterministic(
        &self,
        analysis: &AnalysisContext<'_>,
    ) -> Result<Vec<Continuation>, Stop> {
        let continuations =
            self.policies.iter().enumerate().map(|(index, (policy_graph, scores))| {
                analysis.evaluation.budget.charge_work(300 * policy_graph.nodes.len() as u64)?;
                self.create_continuation(analysis, ContinuationPolicy::Deterministic(index), scores)
            });
        continuations.collect()
    }

    /// Mixtures of each pair among the first deterministic policies.
    fn sample_mixtures(&self, analysis: &AnalysisContext<'_>) -> Result<Vec<Continuation>, Stop> {
        let mut mixtures = Vec::new();
        for (first, (_, first_scores)) in
            self.policies.iter().enumerate().take(MAX_MIXED_CONTINUATIONS)
        {
            for (second, (_, second_scores)) in self.policies[..first].iter().enumerate() {
                for numerator in 1..PROBABILITY_DENOMINATOR {
                    let probability = Number::ratio(numerator, PROBABILITY_DENOMINATOR);
                    let mix_scores = |(x, y): (&Score, &Score)| {
                        Some(y.as_ref()? + &probability * (x.as_ref()? - y.as_ref()?))
                    };
                    let scores: Vec<Score> =
                        first_scores.iter().zip(second_scores).map(mix_scores).collect();
                    let policy = ContinuationPolicy::Mixed { probability, first, second };
                    mixtures.push(self.create_continuation(analysis, policy, &scores)?);
                }
            }
        }
        Ok(mixtures)
    }

    fn create_continuation(
        &self,
        analysis: &AnalysisContext<'_>,
        policy: ContinuationPolicy,
        scores: &[Score],
    ) -> Result<Continuation, Stop> {
        let find_minimum = |side: usize| {
            let mut finite_scores = scores[self.member_ranges[side].clone()].iter().flatten();
            finite_scores.try_fold(Real::Infinite(Ordering::Greater), |minimum, score| {
                minimum.min(&score.clone().into(), analysis.cell())
            })
        };
        analysis.evaluation.budget.charge_work(100 * scores.len() as u64)?;
        Ok(Continuation { policy, worst_scores: [find_minimum(0)?, find_minimum(1)?] })
    }

    /// Whether one member of hypothesis number `side` has a finite score that is the worst for each
    /// of `deterministic`, the result of [`ContinuationSpace::list_deterministic`].
    fn has_constant_worst_member(&self, deterministic: &[Continuation], side: usize) -> bool {
        self.member_ranges[side].clone().any(|member| {
            self.policies.iter().zip(deterministic).all(|((_, scores), continuation)| {
                let score = scores[member].as_ref();
                score.is_some() && score == continuation.worst_scores[side].as_number()
            })
        })
    }
}

/// Two of `continuations` that the two worst cases order differently. A tie in only one counts.
fn find_reversal<'c>(
    analysis: &AnalysisContext<'_>,
    continuations: &'c [Continuation],
) -> Result<Option<[&'c Continuation; 2]>, Stop> {
    let compare = |x: &Real, y: &Real| {
        let is_less = x.compare(Relation::Less, y, analysis.cell())?;
        let is_greater = y.compare(Relation::Less, x, analysis.cell())?;
        Ok::<_, Stop>(is_greater.cmp(&is_less))
    };
    // Binary insertion sort. `sorted` ascends in both orders, so by transitivity it suffices that
    // both agree on each comparison that is made.
    let mut sorted: Vec<&Continuation> = Vec::new();
    for inserted in continuations {
        let (mut low, mut high) = (0, sorted.len());
        while low < high {
            let middle = low.midpoint(high);
            let pivot = sorted[middle];
            let ordering = compare(&inserted.worst_scores[0], &pivot.worst_scores[0])?;
            if ordering != compare(&inserted.worst_scores[1], &pivot.worst_scores[1])? {
                return Ok(Some([pivot, inserted]));
            }
            (low, high) = match ordering {
                Ordering::Less => (low, middle),
                Ordering::Greater => (middle + 1, high),
                Ordering::Equal => (middle, middle),
            };
        }
        analysis.evaluation.budget.charge_work(500 + sorted.len() as u64 / 8)?;
        sorted.insert(low, inserted);
    }
    Ok(None)
}

/// Whether the pairs of worst scores lie on one line. They must be finite, and have no reversal.
fn are_collinear(
    analysis: &AnalysisContext<'_>,
    continuations: &[Continuation],
) -> Result<bool, Stop> {
    let to_point = |continuation: &Continuation| {
        continuation
            .worst_scores
            .each_ref()
            .map(|score| score.as_number().cloned().unwrap_or_default())
    };
    let ([x0, y0], mut first_slope) = (to_point(&continuations[0]), None);
    for [x, y] in continuations.iter().map(to_point) {
        let (dx, dy) = (x - &x0, y - &y0);
        if analysis.cell().is_zero(&dx)? {
            continue;
        }
        let slope = dy / dx;
        if !analysis.cell().compare(
            &slope,
            Relation::Equal,
            first_slope.get_or_insert(slope.clone()),
        )? {
            return Ok(false);
        }
    }
    Ok(true)
}
