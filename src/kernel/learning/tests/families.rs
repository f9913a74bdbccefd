use super::*;
use crate::kernel::learning::class::KnowledgeState;
use crate::kernel::learning::learnable::RuleKind::{Commit, Move, Test};
use crate::kernel::learning::learnable::{self, Learnability, Rule, RuleKind};
use crate::kernel::learning::{Certificate, Rejection};
use crate::kernel::tests::expect_completed;
use crate::model::NodeId;

type Rules = Vec<(KnowledgeState, Rule)>;

/// Rules for the knowledge states in which all `members` are consistent and at the same node.
fn make_rules(members: u32, rows: &[(u32, u32, RuleKind)]) -> Rules {
    let rule = |&(node, action, kind)| {
        ((0..members).map(|member| (member, NodeId::from(node))).collect(), Rule { action, kind })
    };
    rows.iter().map(rule).collect()
}

/// Pulls the first arm until the member is identified.
const BANDIT_RULES: &[(u32, u32, RuleKind)] =
    &[(0, INITIAL_ACTION, Move { rank: 1 }), (2, 0, Test), (3, 0, Move { rank: 1 })];

/// The number of rules, if `rules` is a valid family.
fn check_rules(members: &[&[&str]], rules: Rules) -> Result<usize, Rejection> {
    let (class, certificate) = (make_class(members), Certificate::Family(rules));
    let fact = with_default_context(|context| {
        expect_completed(learnable::check_learnability(&class, certificate, &Solvers, context))
    })?;
    let Learnability::Learnable(family) = &*fact else {
        panic!("expected a policy family, found an unlearnable subclass")
    };
    Ok(family.rules().len())
}

fn check_modified_bandit(modify: impl FnOnce(&mut Rules)) -> Result<usize, Rejection> {
    let mut rules = make_rules(2, BANDIT_RULES);
    modify(&mut rules);
    check_rules(&[FIRST, SECOND], rules)
}

#[test]
fn accepts_moves_towards_a_test() {
    assert_eq!(check_modified_bandit(|_| {}), Ok(3));
}

#[test]
fn accepts_commitment_optimal_in_every_member() {
    let committed = make_rules(2, &[(0, INITIAL_ACTION, Commit), (2, 0, Commit), (3, 0, Commit)]);
    assert_eq!(check_rules(&[FIRST, FIRST], committed), Ok(3));
}

#[test]
fn accepts_move_that_always_eliminates_a_member() {
    let moves = make_rules(2, &[(0, INITIAL_ACTION, Move { rank: 1 }), (2, 0, Move { rank: 0 })]);
    assert_eq!(check_rules(&[&["0 0"], &["0 1", "0 1"]], moves), Ok(2));
}

#[test]
fn accepts_no_rules_for_single_member() {
    assert_eq!(check_rules(&[LEFT], Vec::new()), Ok(0));
}

#[test]
fn rejects_missing_initial_rule() {
    assert_eq!(check_modified_bandit(|rules| _ = rules.remove(0)), Err(Rejection::StartUnlisted));
}

#[test]
fn rejects_invalid_knowledge_state() {
    let unordered = [vec![(1, 2), (0, 2)], vec![(0, 2), (0, 2)]];
    let unknown = [vec![], vec![(0, 2), (2, 2)], vec![(0, 2), (1, 5)]];
    for state in unordered.into_iter().chain(unknown) {
        let state = state.into_iter().map(|(member, node)| (member, NodeId::new(node))).collect();
        let rule = Rule { action: 0, kind: Test };
        assert_eq!(
            check_modified_bandit(|rules| rules.push((state, rule))),
            Err(Rejection::Malformed)
        );
    }
}

#[test]
fn rejects_an_action_that_is_not_available() {
    assert_eq!(check_modified_bandit(|rules| rules[2].1.action = 1), Err(Rejection::Malformed));
}

#[test]
fn rejects_an_action_that_is_a_trap_in_one_member() {
    let guess =
        make_rules(2, &[(0, INITIAL_ACTION, Move { rank: 1 }), (2, 0, Commit), (3, 0, Commit)]);
    assert_eq!(check_rules(&[LEFT, RIGHT], guess), Err(Rejection::Unsafe(1)));
}

#[test]
fn rejects_an_observation_with_no_rule() {
    assert_eq!(
        check_modified_bandit(|rules| rules.truncate(2)),
        Err(Rejection::SuccessorUnlisted(1))
    );
}

#[test]
fn rejects_commitment_suboptimal_in_one_member() {
    assert_eq!(
        check_modified_bandit(|rules| rules[1].1.kind = Commit),
        Err(Rejection::NotTight(1))
    );
}

#[test]
fn rejects_commitment_with_uncommitted_successor() {
    assert_eq!(
        check_modified_bandit(|rules| rules[2].1.kind = Commit),
        Err(Rejection::CommitmentBroken(2))
    );
}

#[test]
fn rejects_uninformative_test() {
    assert_eq!(
        check_modified_bandit(|rules| rules[1].1.action = 1),
        Err(Rejection::Uninformative(1))
    );
}

#[test]
fn rejects_a_test_whose_result_has_no_rule() {
    let checked = check_rules(&[FIRST, SECOND, SECOND], make_rules(3, BANDIT_RULES));
    assert_eq!(checked, Err(Rejection::BlockUnlisted(1)));
}

#[test]
fn rejects_cyclic_moves() {
    for (action, rank) in [(0, 1), (1, 5), (1, 0)] {
        let mut cyclic = make_rules(2, BANDIT_RULES);
        cyclic[0].1.kind = Move { rank: 9 };
        cyclic[1].1 = Rule { action, kind: Move { rank } };
        assert_eq!(check_rules(&[FIRST, SECOND], cyclic), Err(Rejection::NoProgress(1)));
    }
}
