//! Whether two environments can be distinguished, and whether one is memoryless.

use super::context::AnalysisContext;
use super::rooted_environment::RootedEnvironment;
use crate::model::Stop;
use crate::model::trace_equivalence::{self, Equivalence};

pub enum Evidence<'a> {
    Equivalence {
        environments: [&'a RootedEnvironment; 2],
        horizon: Option<usize>,
        result: &'a Equivalence,
    },
    Memorylessness(&'a Equivalence),
}

/// Whether no policy can distinguish the two `environments` within `horizon`.
///
/// The probability of each outcome is linear in the pair of beliefs. So it suffices to compare the
/// environments after histories whose beliefs span those of all histories.
pub fn are_equivalent(
    analysis: &AnalysisContext<'_>,
    environments: [&RootedEnvironment; 2],
    horizon: Option<usize>,
) -> Result<bool, Stop> {
    let models = environments.map(|rooted| rooted.environment.clone());
    let result = &trace_equivalence::check_equivalence(models, horizon, &analysis.evaluation)?;
    analysis.record(Evidence::Equivalence { environments, horizon, result });
    Ok(matches!(result, Equivalence::Equivalent { .. }))
}

/// Whether each action has one distribution of observations and payoffs after every history within
/// `horizon`. By linearity, as in [`are_equivalent`], a spanning set of histories decides it.
pub fn is_memoryless(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    horizon: Option<usize>,
) -> Result<bool, Stop> {
    let result = &trace_equivalence::check_memoryless(
        rooted.environment.clone(),
        horizon,
        &analysis.evaluation,
    )?;
    analysis.record(Evidence::Memorylessness(result));
    Ok(matches!(result, Equivalence::Equivalent { .. }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::test_support::{create_mdp, with_analysis};

    #[test]
    fn difference_counts_only_within_the_horizon() {
        with_analysis(|analysis| {
            // The two MDPs differ only in the payoff of their second step.
            let [first, second] = [0, 1].map(|payoff| {
                let rows = [(0, 0, (1, 1), 0, Some(1)), (1, 0, (1, 1), payoff, None)];
                let mdp = create_mdp(&format!("Chain{payoff}"), 1, &rows);
                RootedEnvironment::from_value(analysis, &mdp).unwrap()
            });
            for (horizon, expected) in [(Some(1), true), (Some(2), false), (None, false)] {
                assert_eq!(are_equivalent(analysis, [&first, &second], horizon).unwrap(), expected);
            }
        });
    }
}
