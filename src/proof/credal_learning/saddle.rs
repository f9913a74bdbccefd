//! The two sides of a saddle point in a learning process: Murphy's prior, and the agent's family.

use num_traits::Zero;

use super::family::explain_family;
use crate::analysis::credal_learning::{ClassSolution, ProcessOptimum, SolvedCredalSet};
use crate::math::{Cell, Number};
use crate::proof::learnability::class::join_lines;
use crate::proof::steps::{
    Detail, Inline, Line, Step, code, format_count, line, sentence, write_plain_number, write_table,
};

/// A member of a hypothesis, with its weight in Murphy's prior.
struct Term<'a> {
    set: &'a SolvedCredalSet,
    member: u32,
    weight: Number,
}

/// Both sides of the saddle point that gives the maximin gain of `set`.
pub(super) fn explain_maximin_gain(
    set: &SolvedCredalSet,
    cell: &Cell,
    detail: Detail,
) -> Vec<Step> {
    let Some(optimum) = &set.optimum else { return Vec::new() };
    let format_row = |(member, weight): (usize, &Number)| {
        vec![
            line![code(optimum.class.get_name(member as u32))],
            write_plain_number(&optimum.compute_member_gain(member as u32)),
            write_plain_number(weight),
        ]
    };
    let sense = optimum.class.class.sense();
    let mut steps = explain_family(optimum, cell, detail);
    steps.push(sentence![format!("As γ → 1 its normalised {sense} tends to these gains:")]);
    let rows = optimum.limit.prior.iter().enumerate().map(format_row);
    steps.extend(write_table(&["member", "gain", "Murphy's prior"], rows, detail));
    steps.push(describe_prior_bound(optimum, &set.gain));
    steps
}

/// The sentence that gives the maximin gain of `set`, with the evidence for both of its bounds.
pub(super) fn summarize_saddle(set: &SolvedCredalSet, detail: Detail) -> Vec<Step> {
    let gain = Inline::PlainNumber(set.gain.clone());
    let Some(optimum) = &set.optimum else {
        return vec![sentence!["The optimal gain of ", code(&set.name), " is ", gain, "."]];
    };
    let support = (0..).zip(&optimum.limit.prior).filter(|(_, weight)| !weight.is_zero());
    let mut weights: Vec<Line> = support
        .map(|(member, weight)| {
            line![Inline::PlainNumber(weight.clone()), " on ", code(optimum.class.get_name(member))]
        })
        .collect();
    if weights.len() > detail.max_rows() {
        weights.truncate(detail.max_rows());
        weights.push(line!["…"]);
    }
    let parts = [
        line!["The maximin gain of ", code(&set.name), " is ", gain],
        line![": a family of policies guarantees it, and none is better under the prior "],
        join_lines(weights.into_iter(), " and "),
        line!["."],
    ];
    vec![Step::Sentence(parts.concat())]
}

/// The maximin gain of each hypothesis.
pub(super) fn explain_gains(solution: &ClassSolution, detail: Detail) -> Vec<Step> {
    let sets = solution.sets.iter().take(detail.max_rows());
    sets.flat_map(|(set, _)| summarize_saddle(set, detail)).collect()
}

/// The maximin gains, and both bounds on the limit of the regret.
pub(super) fn explain_limit_regret(
    solution: &ClassSolution,
    cell: &Cell,
    detail: Detail,
) -> Vec<Step> {
    let mut steps = explain_gains(solution, detail);
    if !solution.optimum.limit.low.is_zero() {
        steps.extend(explain_lower_bound(solution, detail));
        steps.push(describe_forced_regret(solution));
    }
    steps.extend(explain_upper_bound(solution, cell, detail));
    steps
}

/// The optimal family, with its gain in each member of each hypothesis.
pub(super) fn explain_upper_bound(
    solution: &ClassSolution,
    cell: &Cell,
    detail: Detail,
) -> Vec<Step> {
    let (optimum, sense) = (&solution.optimum, solution.optimum.class.class.sense());
    let format_row =
        |term: &Term<'_>| format_term(optimum, term, &optimum.compute_member_gain(term.member));
    let mut steps = explain_family(optimum, cell, detail);
    steps.push(sentence![format!("As γ → 1 its normalised {sense} tends to these gains:")]);
    let header = ["hypothesis", "member", "gain", "maximin gain"];
    steps.extend(write_table(&header, list_terms(solution).iter().map(format_row), detail));
    let regret = Inline::PlainNumber(optimum.limit.high.clone());
    steps.push(match (optimum.limit.high.is_zero(), &solution.prior) {
        (true, _) => {
            sentence!["No gain is worse than the maximin gain, so every regret tends to 0."]
        }
        (_, Some(_)) => sentence!["So its mean regret tends to ", regret, "."],
        (_, None) => sentence!["So its greatest regret tends to ", regret, "."],
    });
    steps
}

/// Murphy's prior over hypotheses and members, and the best mean gain against it.
pub(super) fn explain_lower_bound(solution: &ClassSolution, detail: Detail) -> Vec<Step> {
    let (optimum, mut terms) = (&solution.optimum, list_terms(solution));
    terms.retain(|term| !term.weight.is_zero());
    let mean_maximin: Number = terms.iter().map(|term| &term.weight * &term.set.gain).sum();
    let best_mean = &mean_maximin - optimum.class.class.sense().sign() * &optimum.limit.low;
    let mut steps = vec![sentence!["Let Murphy draw a hypothesis and a member from this prior:"]];
    let rows = terms.iter().map(|term| format_term(optimum, term, &term.weight));
    steps.extend(write_table(&["hypothesis", "member", "weight", "maximin gain"], rows, detail));
    steps.push(describe_prior_bound(optimum, &best_mean));
    steps.push(sentence!["The mean maximin gain is ", Inline::PlainNumber(mean_maximin), "."]);
    steps
}

/// The sentence that gives the lower bound on the limit of the regret.
pub(super) fn describe_forced_regret(solution: &ClassSolution) -> Step {
    let regret = Inline::PlainNumber(solution.optimum.limit.low.clone());
    let scope = if solution.prior.is_some() { " on average." } else { " in some hypothesis." };
    sentence!["As γ → 1 every family of policies has regret at least ", regret, scope]
}

/// The sentence that no family's mean gain under Murphy's prior is better than `bound`.
fn describe_prior_bound(optimum: &ProcessOptimum, bound: &Number) -> Step {
    let node_count = format_count(optimum.process.posteriors.count(), "node");
    sentence![
        "Under this prior no family has a better mean gain than ",
        Inline::PlainNumber(bound.clone()),
        ", even if it is told the result of each repeatable test, and the true member once the \
         candidates are learnable. ",
        format!(
            "The posteriors then form an MDP of {node_count}, whose gains satisfy the optimality \
             equations."
        ),
    ]
}

fn list_terms(solution: &ClassSolution) -> Vec<Term<'_>> {
    let mut weights = solution.optimum.limit.prior.iter();
    let mut terms = Vec::new();
    for (index, (set, members)) in solution.sets.iter().enumerate() {
        let set_weight = solution.prior.as_ref().map_or(1.into(), |prior| prior[index].clone());
        for (&member, weight) in members.iter().zip(&mut weights) {
            terms.push(Term { set, member, weight: weight * &set_weight });
        }
    }
    terms
}

/// The row of `term`: its hypothesis, its member, `number`, and its maximin gain.
fn format_term(optimum: &ProcessOptimum, term: &Term<'_>, number: &Number) -> Vec<Line> {
    vec![
        line![code(&term.set.name)],
        line![code(optimum.class.get_name(term.member))],
        write_plain_number(number),
        write_plain_number(&term.set.gain),
    ]
}
