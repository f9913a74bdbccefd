//! The proof that a class is learnable: the family of policies that learns it.

use std::collections::BTreeMap;

use super::class::{describe_gains, format_beliefs, format_members, join_lines};
use crate::analysis::learnability::SolvedClass;
use crate::kernel::learning::class::{KnowledgeAction, KnowledgeState};
use crate::kernel::learning::learnable::{Family, Rule, RuleKind};
use crate::math::{Cell, Number, Rational};
use crate::model::{Budget, Context, Stop};
use crate::proof::steps::{Detail, Inline, Line, Step, code, line, sentence, write_table};

/// The table of the rules of `family`, and the rate at which its regret tends to 0.
pub(super) fn explain_family(
    solved: &SolvedClass,
    family: &Family,
    cell: &Cell,
    detail: Detail,
) -> Vec<Step> {
    let budget = Budget::default();
    let context = &Context::new(cell, &budget);
    let has_action =
        |(_, rule): &(&KnowledgeState, &Rule)| solved.get_action(rule.action).is_some();
    let rules: Vec<(&KnowledgeState, &Rule)> = family.rules().filter(has_action).collect();
    let mut steps = vec![describe_gains(solved, &solved.class.initial_state(), detail)];
    if rules.is_empty() {
        steps.push(sentence!["The initial observation identifies the environment."]);
        return steps;
    }
    steps.push(sentence![
        "If it is unknown, keep as candidates the environments consistent with the history, and \
         follow these rules. When one candidate remains, act optimally in it."
    ]);
    steps.extend(explain_rules(solved, &rules, context, detail));
    steps
}

/// The table of `rules`, and the rate at which their regret tends to 0.
pub fn explain_rules(
    solved: &SolvedClass,
    rules: &[(&KnowledgeState, &Rule)],
    context: &Context<'_>,
    detail: Detail,
) -> Vec<Step> {
    let format_row = |&(state, rule): &(&KnowledgeState, &Rule)| {
        let action = solved.get_action(rule.action).map(code).into_iter().collect();
        let kind = format_rule_kind(solved, state, rule, context).unwrap_or_default();
        vec![format_members(solved, state), format_beliefs(solved, state), action, kind]
    };
    let mut steps = write_table(
        &["candidates", "state", "action", "rule"],
        rules.iter().map(format_row),
        detail,
    );
    let tests = rules.iter().filter(|(_, rule)| rule.kind == RuleKind::Test);
    let tests = tests.filter_map(|(state, rule)| solved.class.get_action(state, rule.action));
    steps.extend(explain_regret_rate(&tests.collect::<Vec<_>>(), context));
    steps
}

fn format_rule_kind(
    solved: &SolvedClass,
    state: &KnowledgeState,
    rule: &Rule,
    context: &Context<'_>,
) -> Result<Line, Stop> {
    let Some(action) = solved.class.get_action(state, rule.action) else { return Ok(Line::new()) };
    Ok(match rule.kind {
        RuleKind::Commit => line!["commit: optimal in each"],
        RuleKind::Move { rank: 0 } => line!["move: every observation rules out a candidate"],
        RuleKind::Move { .. } => line!["move: safe in each"],
        RuleKind::Test => {
            let blocks = action.partition_by_distribution(context)?;
            [line!["test: "], format_blocks(solved, &blocks)].concat()
        }
    })
}

/// The members of each of `blocks`, as alternatives.
pub fn format_blocks(solved: &SolvedClass, blocks: &[KnowledgeState]) -> Line {
    let format_block = |block: &KnowledgeState| match block.len() {
        1 => format_members(solved, block),
        _ => [line!["{"], format_members(solved, block), line!["}"]].concat(),
    };
    join_lines(blocks.iter().map(format_block), " or ")
}

/// The asymptotic regret of a family whose statistical tests are `tests`.
fn explain_regret_rate(tests: &[KnowledgeAction<'_>], context: &Context<'_>) -> Vec<Step> {
    if tests.is_empty() {
        return vec![sentence![
            "No rule is a trap in any candidate, and the expected number of suboptimal steps is \
             bounded. So the regret is O(1 - γ) in each."
        ]];
    }
    let distances: Option<Vec<_>> =
        tests.iter().map(|test| compute_min_distance(test, context)).collect();
    let delta = match distances.and_then(|distances| distances.into_iter().min()) {
        Some(delta) => line![" = ", Inline::PlainNumber(Number::from(delta))],
        None => Line::new(),
    };
    let sample_size = line![
        "Run each test n = ⌈2 ln(1/(1 - γ)) / δ²⌉ times, then keep the block of candidates with \
         the highest likelihood. Here δ"
    ];
    let definition = line![" is the least total variation distance between two blocks of a test."];
    vec![
        Step::Sentence([sample_size, delta, definition].concat()),
        sentence![
            "No rule is a trap in any candidate. A test has error probability O(1 - γ), and O(n) \
             steps are suboptimal. So the regret is O((1 - γ) ln(1/(1 - γ))) in each."
        ],
    ]
}

/// The minimum total variation distance between the observation distributions of two blocks of
/// `test`; `None` if a probability depends on a parameter.
fn compute_min_distance(test: &KnowledgeAction<'_>, context: &Context<'_>) -> Option<Rational> {
    let observations = test.group_by_observation(context).ok()?;
    let mut distributions = BTreeMap::<u32, Vec<Rational>>::new();
    for block in test.partition_by_distribution(context).ok()? {
        distributions.insert(block[0].0, vec![Rational::default(); observations.len()]);
    }
    for (index, witnesses) in observations.values().enumerate() {
        for witness in witnesses {
            if let Some(distribution) = distributions.get_mut(&witness.member) {
                distribution[index] = witness.probability.as_rational()?.clone();
            }
        }
    }
    let distributions: Vec<Vec<Rational>> = distributions.into_values().collect();
    let compute_distance = |(first, second): (usize, usize)| {
        let probabilities = distributions[first].iter().zip(&distributions[second]);
        probabilities.map(|(p, q)| (p - q).abs()).sum::<Rational>() / Rational::from(2)
    };
    let pairs =
        (0..distributions.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
    pairs.map(compute_distance).min()
}
