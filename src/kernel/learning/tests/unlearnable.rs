use super::*;
use crate::kernel::learning::learnable::{self, Learnability};
use crate::kernel::learning::limit::Saddle;
use crate::kernel::learning::revealing::RevealingMdp;
use crate::kernel::learning::{Certificate, Rejection};
use crate::kernel::tests::expect_completed;
use crate::math::Number;
use crate::model::{ChoiceId, NodeId};

fn check_regret_bound(members: &[&[&str]], certificate: Certificate) -> Result<Number, Rejection> {
    let class = make_class(members);
    let fact = with_default_context(|context| {
        expect_completed(learnable::check_learnability(&class, certificate, &Solvers, context))
    })?;
    let Learnability::Unlearnable(mdp) = &*fact else {
        panic!("expected an unlearnable subclass, found a policy family")
    };
    Ok(mdp.compute_regret_bound(&class, NodeId::new(0)))
}

fn make_subclass(members: &[u32]) -> Certificate {
    Certificate::UnlearnableSubclass(members.to_vec())
}

#[test]
fn accepts_uninformed_irreversible_choice() {
    assert_eq!(
        check_regret_bound(&[LEFT, LEFT, RIGHT], make_subclass(&[1, 2])),
        Ok(Number::ratio(1, 2))
    );
    assert_eq!(
        check_regret_bound(&[LEFT, LEFT, RIGHT], make_subclass(&[0, 1, 2])),
        Ok(Number::ratio(1, 3))
    );
}

#[test]
fn accepts_noisy_observation() {
    // The threshold distinguishes the members with probability 3/5, and otherwise half of the
    // guesses are wrong.
    assert_eq!(
        check_regret_bound(&[HINT_LEFT, HINT_RIGHT], make_subclass(&[0, 1])),
        Ok(Number::ratio(1, 5))
    );
}

#[test]
fn the_revealing_mdp_pays_the_mean_of_the_members() {
    let class = make_class(&[LEFT, RIGHT]);
    let mdp = with_default_context(|context| {
        RevealingMdp::build_and_solve(&class, class.initial_state(), &Solvers, context)
    })
    .unwrap();
    let payoffs: Vec<_> =
        (0..5).map(|choice| mdp.graph().payoff(ChoiceId::new(choice)).to_string()).collect();
    assert_eq!(payoffs, ["0", "0", "0", "1/2", "1/2"]);
}

#[test]
fn rejects_identical_members() {
    assert_eq!(
        check_regret_bound(&[LEFT, LEFT, RIGHT], make_subclass(&[0, 1])),
        Err(Rejection::NoRegretBound)
    );
    assert_eq!(
        check_regret_bound(&[LEFT, RIGHT], make_subclass(&[1])),
        Err(Rejection::NoRegretBound)
    );
}

#[test]
fn rejects_distinguishable_members() {
    assert_eq!(
        check_regret_bound(&[FIRST, SECOND], make_subclass(&[0, 1])),
        Err(Rejection::NoRegretBound)
    );
}

#[test]
fn rejects_members_that_repeat_or_do_not_exist() {
    for members in [&[][..], &[0, 0, 1], &[1, 0], &[0, 2]] {
        assert_eq!(
            check_regret_bound(&[LEFT, RIGHT], make_subclass(members)),
            Err(Rejection::Malformed)
        );
    }
}

#[test]
fn rejects_certificate_for_another_goal() {
    let saddle = Certificate::Saddle(Saddle { prior: Vec::new(), mixed_policy: Vec::new() });
    assert_eq!(check_regret_bound(&[LEFT, RIGHT], saddle), Err(Rejection::Malformed));
}
