//! The belief function of a hypothesis: the set of history distributions that a policy induces.

use super::Evidence;
use super::hulls::decide_membership;
use super::members::adapt_to_nirvana;
use super::members::resolve_members;
use crate::analysis::context::AnalysisContext;
use crate::analysis::named_policy::NamedPolicy;
use crate::diagnostic::Diagnostic;
use crate::kernel::maximin::Membership;
use crate::math::Number;
use crate::model::hypothesis::{
    AMeasure, Event, JointMixture, PolicyEvents, compute_history_distribution, reaches_nirvana,
};
use crate::model::{Stop, SymbolicMap, Table, TransitionCache, Value};

/// The extreme distributions of complete histories that `agent` induces in `hypothesis`, in the
/// order of the members. Members in which `agent` reaches Nirvana are excluded.
///
/// Theorem: removing a generator that is a mixture of the remaining ones preserves the convex hull.
/// After one pass over all generators, exactly the extreme points remain, each once.
pub fn compute_belief(
    analysis: &AnalysisContext<'_>,
    hypothesis: &Value,
    agent: &NamedPolicy,
    horizon: Option<usize>,
) -> Result<Value, Stop> {
    let context = &analysis.evaluation;
    let resolved = resolve_members(analysis, hypothesis, horizon)?;
    let members = &resolved.members;
    let Some(JointMixture { mixture, .. }) =
        resolved.build_joint_mixture()?.filter(|_| members.iter().all(AMeasure::is_unweighted))
    else {
        let name = analysis.get_name(hypothesis);
        return Err(Diagnostic::new(format!(
            "the members of {name} are not probability distributions"
        ))
        .with_help("`a_measures` lists their masses and offsets")
        .into());
    };
    let starts = mixture.checked_start(context)?;
    let has_initial_observation =
        TransitionCache::new(mixture).compute_initial_beliefs(&starts, context)?.len() > 1;
    let (mut distributions, mut masses_by_history) =
        (Vec::new(), SymbolicMap::<Vec<Number>>::default());
    let agent = &adapt_to_nirvana(agent, &resolved);
    for AMeasure { environment, nirvana_depth, .. } in members {
        if reaches_nirvana(&agent.policy, environment, *nirvana_depth, horizon, context)? {
            continue;
        }
        let distribution = compute_history_distribution(
            &agent.policy,
            environment,
            horizon,
            has_initial_observation,
            context,
        )?;
        for (history, probability) in distribution.iter() {
            let masses = masses_by_history.entry(history.clone(), analysis.cell())?;
            masses.resize(members.len(), Number::default());
            masses[distributions.len()] = probability.clone();
        }
        distributions.push(distribution);
    }
    let events = masses_by_history
        .into_iter()
        .map(|(history, masses)| Event { description: history.to_short_string(), masses });
    let distribution_count = distributions.len();
    let extreme = find_extreme_points(
        analysis,
        &PolicyEvents::select_basis(events, context)?,
        distribution_count,
    )?;
    analysis.record(Evidence::Belief { agent, distribution_count, extreme_count: extreme.len() });
    Ok(Value::list(
        extreme
            .into_iter()
            .map(|index| Table::from_distribution(distributions[index].clone()).into()),
    ))
}

/// The indices of the extreme points among the first `point_count` masses of `events`. Of equal
/// points, the first is kept.
fn find_extreme_points(
    analysis: &AnalysisContext<'_>,
    events: &[Event],
    point_count: usize,
) -> Result<Vec<usize>, Stop> {
    let mut extreme: Vec<usize> = (0..point_count).collect();
    for index in (0..point_count).rev() {
        let others: Vec<usize> = extreme.iter().copied().filter(|&other| other != index).collect();
        if matches!(*decide_membership(analysis, events, index, &others)?, Membership::Inside(_)) {
            extreme = others;
        }
    }
    Ok(extreme)
}
