//! Invalid learnability certificates, and the rejection that each causes.

use rlproof::kernel::Failure;
use rlproof::kernel::learning::class::{Class, KnowledgeState};
use rlproof::kernel::learning::learnable::{self, Rule, RuleKind};
use rlproof::kernel::learning::limit::{self, Saddle};
use rlproof::kernel::learning::posterior::Posteriors;
use rlproof::kernel::learning::{Certificate, Rejection};
use rlproof::math::{Cell, Number};
use rlproof::model::{BeliefMdp, Budget, Context, NodeId};
use rlproof::solve::Solvers;

use super::tabular;

const LEFT: u32 = 0;
const HINT_ACTION: u32 = 2;
/// The node of every member's initial state.
const INITIAL_NODE: NodeId = NodeId::new(2);

fn with_class<T>(
    name: &str,
    check: impl FnOnce(&Class, &Context<'_>) -> Result<T, Failure<Rejection>>,
) -> Result<T, Rejection> {
    let (cell, budget) = (Cell::default(), Budget::default());
    let context = &Context::new(&cell, &budget);
    let case = tabular::load_cases().into_iter().find(|case| case.name == name).unwrap();
    check(&tabular::build_class(&case.environments, context), context).map_err(|failure| {
        match failure {
            Failure::Rejected(rejection) => rejection,
            Failure::Stopped(error) => panic!("the check stopped: {error}"),
        }
    })
}

fn check_certificate(name: &str, certificate: Certificate) -> Result<(), Rejection> {
    with_class(name, |class, context| {
        learnable::check_learnability(class, certificate, &Solvers, context).map(drop)
    })
}

/// Checks a family of two rules: entry 0 at the initial state, and entry 1, which leads there.
fn check_rule(name: &str, action: u32, purpose: RuleKind) -> Result<(), Rejection> {
    check_rules(name, Rule { action, kind: purpose }, RuleKind::Move { rank: 9 })
}

fn check_rules(name: &str, rule: Rule, initial_purpose: RuleKind) -> Result<(), Rejection> {
    with_class(name, |class, context| {
        let first: KnowledgeState =
            class.initial_state().iter().map(|&(member, _)| (member, INITIAL_NODE)).collect();
        let action = class.list_actions(&class.initial_state()).next().unwrap().action;
        let rules =
            vec![(first, rule), (class.initial_state(), Rule { action, kind: initial_purpose })];
        learnable::check_learnability(class, Certificate::Family(rules), &Solvers, context)
            .map(drop)
    })
}

#[test]
fn accepts_a_test_that_can_be_repeated() {
    assert_eq!(check_rule("noisy_hint_forever", HINT_ACTION, RuleKind::Test), Ok(()));
}

#[test]
fn accepts_a_move_that_surely_eliminates_a_member() {
    assert_eq!(check_rule("perfect_hint", HINT_ACTION, RuleKind::Move { rank: 0 }), Ok(()));
}

#[test]
fn accepts_a_commitment_that_is_optimal_in_every_member() {
    assert_eq!(check_rule("safe_and_optimal", HINT_ACTION, RuleKind::Commit), Ok(()));
}

#[test]
fn accepts_an_unlearnable_subclass() {
    assert_eq!(
        check_certificate("hint_misses_a_pair", Certificate::UnlearnableSubclass(vec![0, 1])),
        Ok(())
    );
}

#[test]
fn rejects_a_family_that_omits_the_initial_state() {
    assert_eq!(
        check_certificate("heaven_hell", Certificate::Family(Vec::new())),
        Err(Rejection::StartUnlisted)
    );
}

#[test]
fn rejects_a_trap() {
    assert_eq!(check_rule("heaven_hell", LEFT, RuleKind::Commit), Err(Rejection::Unsafe(0)));
}

#[test]
fn rejects_a_test_that_cannot_be_repeated() {
    let rejection = Rejection::SuccessorUnlisted(0);
    assert_eq!(check_rule("noisy_hint_once", HINT_ACTION, RuleKind::Test), Err(rejection));
}

#[test]
fn rejects_a_commitment_that_is_only_safe() {
    assert_eq!(
        check_rule("safe_never_optimal", HINT_ACTION, RuleKind::Commit),
        Err(Rejection::NotTight(0))
    );
}

#[test]
fn rejects_a_commitment_that_leads_to_a_test() {
    let test = Rule { action: HINT_ACTION, kind: RuleKind::Test };
    let rejection = Rejection::CommitmentBroken(1);
    assert_eq!(check_rules("noisy_hint_forever", test, RuleKind::Commit), Err(rejection));
}

#[test]
fn rejects_an_uninformative_test() {
    let rejection = Rejection::Uninformative(0);
    assert_eq!(check_rule("safe_never_optimal", HINT_ACTION, RuleKind::Test), Err(rejection));
}

#[test]
fn rejects_a_test_that_leaves_a_pair_in_conflict() {
    let rejection = Rejection::BlockUnlisted(0);
    assert_eq!(check_rule("hint_misses_a_pair", HINT_ACTION + 1, RuleKind::Test), Err(rejection));
}

#[test]
fn rejects_a_cycle_of_moves() {
    let cyclic_move = RuleKind::Move { rank: 1 };
    assert_eq!(
        check_rule("safe_never_optimal", HINT_ACTION, cyclic_move),
        Err(Rejection::NoProgress(0))
    );
}

#[test]
fn rejects_a_subclass_that_is_learnable() {
    assert_eq!(
        check_certificate("faint_hint", Certificate::UnlearnableSubclass(vec![0, 1])),
        Err(Rejection::NoRegretBound)
    );
    assert_eq!(
        check_certificate("pairs_not_triple", Certificate::UnlearnableSubclass(vec![0, 2])),
        Err(Rejection::NoRegretBound)
    );
}

#[test]
fn rejects_invalid_indices() {
    for members in [vec![], vec![0, 0], vec![1, 0], vec![0, 2]] {
        assert_eq!(
            check_certificate("heaven_hell", Certificate::UnlearnableSubclass(members)),
            Err(Rejection::Malformed)
        );
    }
    assert_eq!(check_rule("heaven_hell", 7, RuleKind::Commit), Err(Rejection::Malformed));
    let rule = Rule { action: LEFT, kind: RuleKind::Commit };
    for position in
        [vec![], vec![(0, BeliefMdp::INITIAL_NODE), (1, NodeId::new(99))], vec![(5, INITIAL_NODE)]]
    {
        let certificate = Certificate::Family(vec![(position, rule)]);
        assert_eq!(check_certificate("heaven_hell", certificate), Err(Rejection::Malformed));
    }
}

/// Returns the bounds that a saddle point gives for `heaven_hell`. Weights are multiples of 1/2,
/// and a policy is identified by its first action.
fn check_saddle_bounds(
    prior: &[i64],
    mixed_policy: &[(u32, i64)],
) -> Result<[String; 2], Rejection> {
    with_class("heaven_hell", |class, context| {
        let learned = limit::prove_region(class, &Solvers, context)?;
        let get_optimal_gain = |member, node| class.member(member).gains().gain(node);
        let regrets = Posteriors::explore(class, &learned, 100, context)?.build_regrets(
            class,
            get_optimal_gain,
            context,
        )?;
        let create_policy = |action| {
            regrets
                .graph()
                .expanded_nodes()
                .map(|node| if node == NodeId::new(1) { action } else { 0 })
                .collect()
        };
        let saddle = Saddle {
            prior: prior.iter().map(|&weight| Number::ratio(weight, 2)).collect(),
            mixed_policy: mixed_policy
                .iter()
                .map(|&(action, weight)| (create_policy(action), Number::ratio(weight, 2)))
                .collect(),
        };
        let limit = limit::check_saddle(&regrets, saddle, &Solvers, context)?;
        Ok([limit.low, limit.high].map(|bound| bound.to_string()))
    })
}

#[test]
fn accepts_a_saddle_point() {
    assert_eq!(check_saddle_bounds(&[1, 1], &[(0, 1), (1, 1)]).unwrap(), ["1/2", "1/2"]);
}

#[test]
fn suboptimal_saddle_point_gives_wide_bounds() {
    assert_eq!(check_saddle_bounds(&[2, 0], &[(0, 2)]).unwrap(), ["0", "1"]);
}

#[test]
fn rejects_a_saddle_point_whose_weights_are_no_distribution() {
    assert_eq!(check_saddle_bounds(&[2, 2], &[(0, 2)]), Err(Rejection::NotADistribution));
    assert_eq!(check_saddle_bounds(&[1, 1], &[(0, 1)]), Err(Rejection::NotADistribution));
    assert_eq!(check_saddle_bounds(&[1, 1], &[(0, 3), (1, -1)]), Err(Rejection::NotADistribution));
}

#[test]
fn rejects_a_malformed_saddle_point() {
    assert_eq!(check_saddle_bounds(&[2], &[(0, 2)]), Err(Rejection::Malformed));
    assert_eq!(check_saddle_bounds(&[1, 1], &[(2, 2)]), Err(Rejection::Malformed));
}
