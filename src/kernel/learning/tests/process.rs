use super::*;
use crate::kernel::expected_return::examples::parse_constant;
use crate::kernel::learning::learnable::{Rule, RuleKind};
use crate::kernel::learning::limit::{RegretLimit, Saddle};
use crate::kernel::learning::posterior::PosteriorKind;
use crate::kernel::learning::process::{self, LearningProcess};
use crate::kernel::learning::regrets::RegretGroup;
use crate::kernel::learning::{Certificate, Goal, Rejection};
use crate::kernel::tests::{FixedProver, expect_undecided};
use crate::kernel::{self, Fact, Prover};
use crate::math::Number;
use crate::model::NodeId;

/// Two doors with a hint that can be requested again after either outcome. The third member has the
/// hint of the first, and the doors of the second.
const REPEATED_HINTS: [&[&str]; 3] = [
    &["0 2 | 0 3 | 0 0@4/5 1@1/5", "0 0", "1 2", "0 3"],
    &["0 2 | 0 3 | 0 0@1/5 1@4/5", "0 0", "0 2", "1 3"],
    &["0 2 | 0 3 | 0 0@4/5 1@1/5", "0 0", "0 2", "1 3"],
];

/// Two doors with a hint that can be requested again after only one of its outcomes.
const EXPIRING_HINTS: [&[&str]; 2] = [
    &["0 2 | 0 3 | 0 0@4/5 1@1/5", "0 2 | 0 3", "1 2", "0 3"],
    &["0 2 | 0 3 | 0 0@1/5 1@4/5", "0 2 | 0 3", "0 2", "1 3"],
];

/// Answers [`Goal::Minimax`] with its saddle point, and other goals with the solvers.
struct SaddleProver(Saddle);

impl Prover for SaddleProver {
    fn prove(
        &self,
        goal: &kernel::Goal<'_>,
        context: &Context<'_>,
    ) -> Result<kernel::Certificate, Stop> {
        match goal {
            kernel::Goal::Learning(Goal::Minimax(_)) => {
                Ok(kernel::Certificate::Learning(Certificate::Saddle(self.0.clone())))
            }
            _ => Solvers.prove(goal, context),
        }
    }
}

fn build_process(
    class: &Class,
    prover: &dyn Prover,
) -> Result<Option<Fact<LearningProcess>>, Stop> {
    with_default_context(|context| Ok(process::prove_process(class, prover, context)?.ok()))
}

fn count_announcements(members: &[&[&str]]) -> usize {
    let process = build_process(&make_class(members), &Solvers).unwrap().unwrap();
    let kinds =
        process.posteriors.graph().expanded_nodes().map(|node| process.posteriors.get_kind(node));
    kinds.filter(|kind| matches!(kind, PosteriorKind::Announcement(_))).count()
}

fn make_group(weight: &str, terms: &[(u32, &str)]) -> RegretGroup {
    let terms = terms.iter().map(|&(member, offset)| (member, parse_constant(offset)));
    RegretGroup { weight: parse_constant(weight), terms: terms.collect() }
}

/// Checks a saddle point for the prior 3/4 on the hull of both doors, whose maximin gain is 1/2,
/// and 1/4 on the left door. `door_weights` are the probabilities of the two doors.
fn check_door_saddle(prior: &str, door_weights: &str) -> Result<RegretLimit, Stop> {
    let parse_numbers = |text: &str| Vec::<Number>::from_iter(text.split(' ').map(parse_constant));
    let policies = [0, 1].map(|door| vec![0, door, 0, 0]).into_iter();
    let mixed_policy = policies.zip(parse_numbers(door_weights)).collect();
    let prover = SaddleProver(Saddle { prior: parse_numbers(prior), mixed_policy });
    let groups =
        vec![make_group("3/4", &[(0, "-1/2"), (1, "-1/2")]), make_group("1/4", &[(0, "0")])];
    let class = make_class(&[LEFT, RIGHT]);
    let process = build_process(&class, &Solvers)?.unwrap();
    with_default_context(|context| {
        Ok(RegretLimit::clone(&*process::prove_optimum(
            &class, &process, groups, &prover, context,
        )?))
    })
}

#[track_caller]
fn assert_rejected<T>(result: Result<T, Stop>, expected: Rejection) {
    assert_eq!(
        expect_undecided(result),
        format!("the kernel rejected the certificate: {expected}")
    );
}

#[test]
fn accepts_saddle_point_of_weighted_groups() {
    let limit = check_door_saddle("1/3 2/3 1", "1/2 1/2").unwrap();
    assert_eq!([limit.low, limit.high], ["1/8", "1/8"].map(parse_constant));
}

#[test]
fn rejects_saddle_point_with_unequal_bounds() {
    for (prior, door_weights, low, high) in
        [("1/2 1/2 1", "1/2 1/2", "0", "1/8"), ("1/3 2/3 1", "1 0", "1/8", "3/8")]
    {
        let (low, high) = (parse_constant(low), parse_constant(high));
        assert_rejected(check_door_saddle(prior, door_weights), Rejection::SaddleGap { low, high });
    }
}

#[test]
fn rejects_prior_that_moves_weight_between_groups() {
    assert_rejected(check_door_saddle("1/4 1/4 3/2", "1/2 1/2"), Rejection::NotADistribution);
    assert_rejected(check_door_saddle("1 0 0", "1/2 1/2"), Rejection::NotADistribution);
}

#[test]
fn rejects_prior_with_one_weight_per_member() {
    assert_rejected(check_door_saddle("1/2 1/2", "1/2 1/2"), Rejection::Malformed);
}

#[test]
fn rejects_stop_state_that_is_not_learnable() {
    let doors = vec![(0, NodeId::new(2)), (1, NodeId::new(2))];
    let rules = Certificate::Family(vec![(doors, Rule { action: 0, kind: RuleKind::Commit })]);
    let prover = FixedProver(Ok(kernel::Certificate::Learning(rules)));
    assert_rejected(build_process(&make_class(&[LEFT, RIGHT]), &prover), Rejection::Unsafe(0));
}

#[test]
fn announces_only_at_repeatable_test() {
    assert_eq!(count_announcements(&REPEATED_HINTS), 1);
    assert_eq!(count_announcements(&[HINT_LEFT, HINT_RIGHT]), 0);
}

#[test]
fn expiring_hint_gives_infinite_process() {
    assert!(build_process(&make_class(&EXPIRING_HINTS), &Solvers).unwrap().is_none());
}
