//! Hypotheses as convex sets: membership and equivalence.

use super::Evidence;
use super::members::resolve_compatible;
use crate::analysis::context::AnalysisContext;
use crate::kernel::Fact;
use crate::kernel::maximin::{Hull, Membership, prove_membership};
use crate::math::Number;
use crate::model::hypothesis::{AMeasure, Event, Hypothesis, TraceExplorer};
use crate::model::{Stop, Value};

/// The maximum number of steps for which deterministic policies are enumerated.
const MAX_SEARCH_DEPTH: usize = 64;

/// The members of two hypotheses.
pub struct HypothesisPair {
    /// The members of the first hypothesis, followed by those of the second.
    pub union: Hypothesis,
    /// The number of members of the first hypothesis.
    pub first_count: usize,
    pub values: [Value; 2],
    pub(super) horizon: Option<usize>,
}

/// A linear function of the masses of `events` that is less at `member` than at each of `vertices`.
pub struct Separation<'a> {
    pub events: &'a [Event],
    pub coefficients: &'a [Number],
    pub member: usize,
    pub vertices: &'a [usize],
}

/// Whether each member of `mu` behaves as one mixture of the members of `hypothesis` under every
/// policy, within `horizon`.
///
/// Theorem: an event's masses in the members are a linear combination of those of the spanning
/// events. So a mixture equals a member on all events if it does on the spanning ones.
pub fn contains(
    analysis: &AnalysisContext<'_>,
    hypothesis: &Value,
    mu: &Value,
    horizon: Option<usize>,
) -> Result<bool, Stop> {
    let pair = &HypothesisPair::new(analysis, [mu, hypothesis], horizon)?;
    let events =
        &TraceExplorer::new(&pair.union, &analysis.evaluation)?.find_spanning_events(horizon)?;
    for member in 0..pair.first_count {
        let vertices = &pair.list_opposite_members(member);
        match &*decide_membership(analysis, events, member, vertices)? {
            Membership::Inside(weights) => {
                analysis.record(Evidence::MemberIsMixture { pair, member, weights })
            }
            Membership::Outside(coefficients) => {
                let separation = Separation { events, coefficients, member, vertices };
                analysis.record(Evidence::Separated { pair, separation, decisions: None });
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// Whether `x` and `y` induce the same convex set of a-measures under each deterministic policy,
/// within `horizon`.
///
/// Theorem: two convex hulls are equal if and only if each generator of either lies in the other.
/// A member that is one mixture under every policy, as in [`contains`], does so for all policies at
/// once. Any other is tested under each policy, without the members in which that reaches Nirvana.
pub fn are_equivalent(
    analysis: &AnalysisContext<'_>,
    x: &Value,
    y: &Value,
    horizon: Option<usize>,
) -> Result<bool, Stop> {
    let pair = &HypothesisPair::new(analysis, [x, y], horizon)?;
    let mut traces = TraceExplorer::new(&pair.union, &analysis.evaluation)?;
    let events = traces.find_spanning_events(horizon)?;
    let (mut mixtures, mut remaining_members) = (Vec::new(), Vec::new());
    for member in (0..pair.union.members.len()).filter(|&member| !pair.is_shared(member)) {
        match &*decide_membership(analysis, &events, member, &pair.list_opposite_members(member))? {
            Membership::Inside(weights) => mixtures.push((member, weights.clone())),
            Membership::Outside(_) => remaining_members.push(member),
        }
    }
    let policy_class_count = match remaining_members.is_empty() {
        true => Some(0),
        false => pair.check_each_policy(analysis, &mut traces, &remaining_members)?,
    };
    let Some(policy_class_count) = policy_class_count else { return Ok(false) };
    analysis.record(Evidence::Equivalent {
        pair,
        mixtures: &mixtures,
        remaining_members: &remaining_members,
        policy_class_count,
    });
    Ok(true)
}

/// Whether `member` is a mixture of the members `vertices`, on the masses of `events`.
pub(super) fn decide_membership(
    analysis: &AnalysisContext<'_>,
    events: &[Event],
    member: usize,
    vertices: &[usize],
) -> Result<Fact<Membership>, Stop> {
    let list_masses =
        |member: usize| Vec::from_iter(events.iter().map(|event| event.masses[member].clone()));
    let corners: Vec<Vec<Number>> = vertices.iter().copied().map(list_masses).collect();
    let hull =
        Hull { point: &list_masses(member), vertices: corners.iter().map(Vec::as_slice).collect() };
    prove_membership(&hull, analysis.prover, &analysis.evaluation)
}

impl HypothesisPair {
    fn new(
        analysis: &AnalysisContext<'_>,
        values: [&Value; 2],
        horizon: Option<usize>,
    ) -> Result<HypothesisPair, Stop> {
        let parts = resolve_compatible(analysis, values, horizon)?;
        Ok(HypothesisPair {
            union: Hypothesis::new(
                parts.iter().flat_map(|part| part.members.iter().cloned()).collect(),
            ),
            first_count: parts[0].members.len(),
            values: values.map(Value::clone),
            horizon,
        })
    }

    /// The indices of the members of the hypothesis to which `member` does not belong.
    pub fn list_opposite_members(&self, member: usize) -> Vec<usize> {
        match member < self.first_count {
            true => (self.first_count..self.union.members.len()).collect(),
            false => (0..self.first_count).collect(),
        }
    }

    /// Whether `member` is a plain environment that is also a member of the other hypothesis.
    pub fn is_shared(&self, member: usize) -> bool {
        let own = &self.union.members[member];
        let is_same =
            |other: &AMeasure| other.key == own.key && other.is_unweighted() && own.is_unweighted();
        self.list_opposite_members(member)
            .into_iter()
            .any(|other| is_same(&self.union.members[other]))
    }

    /// Checks by iterative deepening that each of `members` lies in the other hypothesis under each
    /// deterministic policy. Returns the number of policy classes, or `None` for a counterexample.
    pub(super) fn check_each_policy(
        &self,
        analysis: &AnalysisContext<'_>,
        traces: &mut TraceExplorer<'_>,
        members: &[usize],
    ) -> Result<Option<usize>, Stop> {
        // A difference counts only at a depth that determines which members reach Nirvana.
        let min_depth = self.union.nirvana_depth().min(self.horizon.unwrap_or(usize::MAX));
        for depth in min_depth..=MAX_SEARCH_DEPTH {
            let policies = analysis
                .evaluation
                .budget
                .with_temporary_memory(|| traces.enumerate_policies(depth))?;
            for policy in &policies {
                let avoids_nirvana = |member: &usize| !policy.nirvana_members.contains(member);
                for member in members.iter().copied().filter(avoids_nirvana) {
                    let mut vertices = self.list_opposite_members(member);
                    vertices.retain(avoids_nirvana);
                    let events = &policy.events;
                    let membership = decide_membership(analysis, events, member, &vertices)?;
                    if let Membership::Outside(coefficients) = &*membership {
                        let separation =
                            Separation { events, coefficients, member, vertices: &vertices };
                        let decisions = Some(&policy.decisions[..]);
                        analysis.record(Evidence::Separated { pair: self, separation, decisions });
                        return Ok(None);
                    }
                }
            }
            if self.horizon == Some(depth) || !traces.is_truncated {
                return Ok(Some(policies.len()));
            }
        }
        Err(Stop::undecided(format!(
            "no policy distinguishes the two hypotheses within the search depth of \
             {MAX_SEARCH_DEPTH} steps"
        )))
    }
}
