//! The proof of the limit of the least Bayes regret, or of the minimax regret.

use super::class::{describe_gains, join_lines};
use crate::analysis::learnability::SolvedClass;
use crate::kernel::learning::limit::RegretLimit;
use crate::math::Number;
use crate::proof::steps::{Detail, Inline, Step, code, format_count, line, sentence};

pub(super) fn explain_limit(
    solved: &SolvedClass,
    limit: &RegretLimit,
    is_minimax: bool,
    detail: Detail,
) -> Vec<Step> {
    let posteriors = format_count(limit.posterior_count, "posterior");
    let mut steps = vec![describe_gains(solved, &solved.class.initial_state(), detail)];
    steps.push(sentence![match limit.is_fully_explored {
        true => format!(
            "If it is unknown, the agent moves among {posteriors} until the remaining candidates \
             are learnable. They form a finite MDP, whose normalised values tend to its gains."
        ),
        false => format!(
            "If it is unknown, the agent moves among more posteriors than were explored. Beyond \
             the first {}, each environment's gain lies between its best and its worst.",
            limit.posterior_count
        ),
    }]);
    if !limit.is_fully_explored {
        steps.push(sentence![
            "The two resulting MDPs, and the regret lower bound from the revealing MDP, bound the \
             limit."
        ]);
        return steps;
    }
    let (lower_bound, upper_bound) =
        (Inline::PlainNumber(limit.low.clone()), Inline::PlainNumber(limit.high.clone()));
    if is_minimax {
        let format_weight = |(member, weight): (u32, &Number)| {
            line![Inline::PlainNumber(weight.clone()), " on ", code(solved.get_name(member))]
        };
        let prior = join_lines((0..).zip(&limit.prior).map(format_weight), " and ");
        let suffix = line![" no policy's mean regret is below ", lower_bound, "."];
        steps.push(Step::Sentence([line!["With prior weights "], prior, suffix].concat()));
    } else {
        steps.push(sentence!["No family's regret tends to less than ", lower_bound, "."]);
    }
    let witness = if limit.is_randomized { "A mixed policy" } else { "One family of policies" };
    let scope = if is_minimax { " in every environment." } else { " on average." };
    steps.push(sentence![witness, " has regret at most ", upper_bound, scope]);
    steps
}
