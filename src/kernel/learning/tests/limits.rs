use super::*;
use crate::kernel::expected_return::examples::parse_constant;
use crate::kernel::learning::limit::{self, RegretLimit, Saddle};
use crate::kernel::learning::posterior::Posteriors;
use crate::kernel::learning::regrets::Regrets;
use crate::kernel::learning::{Certificate, Rejection};
use crate::kernel::tests::{FixedProver, expect_completed, expect_undecided};
use crate::math::Number;
use crate::math::examples::parse_cell;
use crate::model::Budget;

fn parse_numbers(text: &str) -> Vec<Number> {
    text.split_whitespace().map(parse_constant).collect()
}

fn compute_limit(members: &[&[&str]], prior: Option<&str>, exploration_limit: u64) -> RegretLimit {
    let (class, prior) = (make_class(members), prior.map(parse_numbers));
    with_default_context(|context| {
        let family = limit::prove_region(&class, &Solvers, context).unwrap();
        let limit = limit::prove_regret_limit(
            &class,
            prior.as_deref(),
            &family,
            exploration_limit,
            &Solvers,
            context,
        );
        RegretLimit::clone(&limit.unwrap())
    })
}

fn format_bounds(limit: &RegretLimit) -> String {
    format!("{} to {}", limit.low, limit.high)
}

/// The policy that takes door `index` in the two-door class. The door is chosen at node 1.
fn make_door_policy(index: u32) -> Vec<u32> {
    vec![0, index, 0, 0]
}

fn make_door_regrets() -> Regrets {
    let class = make_class(&[LEFT, RIGHT]);
    with_default_context(|context| {
        let family = limit::prove_region(&class, &Solvers, context).unwrap();
        let posteriors = Posteriors::explore(&class, &family, 100, context).unwrap();
        let best = |member, node| class.member(member).gains().gain(node);
        posteriors.build_regrets(&class, best, context).unwrap()
    })
}

fn check_door_saddle(
    prior: &str,
    policies: &[Vec<u32>],
    weights: &str,
) -> Result<RegretLimit, Rejection> {
    let mixed_policy = policies.iter().cloned().zip(parse_numbers(weights)).collect();
    let saddle = Saddle { prior: parse_numbers(prior), mixed_policy };
    with_default_context(|context| {
        expect_completed(limit::check_saddle(&make_door_regrets(), saddle, &Solvers, context))
    })
}

#[test]
fn accepts_uniform_mixed_policy() {
    let limit =
        check_door_saddle("1/2 1/2", &[make_door_policy(0), make_door_policy(1)], "1/2 1/2")
            .unwrap();
    assert_eq!((format_bounds(&limit).as_str(), limit.is_randomized), ("1/2 to 1/2", true));
}

#[test]
fn suboptimal_strategies_only_widen_bounds() {
    assert_eq!(
        format_bounds(
            &check_door_saddle("1/5 4/5", &[make_door_policy(0), make_door_policy(1)], "1/3 2/3")
                .unwrap()
        ),
        "1/5 to 2/3"
    );
    let limit = check_door_saddle("1 0", &[make_door_policy(0)], "1").unwrap();
    assert_eq!((format_bounds(&limit).as_str(), limit.is_randomized), ("0 to 1", false));
}

#[test]
fn a_hint_is_followed_unless_the_prior_outweighs_it() {
    let hinted = |prior| compute_limit(&[HINT_LEFT, HINT_RIGHT], prior, 100);
    assert_eq!(format_bounds(&hinted(Some("2/3 1/3"))), "1/5 to 1/5");
    assert_eq!(format_bounds(&hinted(Some("9/10 1/10"))), "1/10 to 1/10");
    let minimax = hinted(None);
    assert_eq!(format_bounds(&minimax), "1/5 to 1/5");
    // The initial node and the node before the hint, and for each hint the decision node and its
    // two absorbing nodes.
    assert_eq!((minimax.posterior_count, minimax.is_fully_explored), (8, true));
}

#[test]
fn unexplored_regret_lies_between_subclass_bound_and_worst_case() {
    let unexplored = |prior| compute_limit(&[LEFT, RIGHT], prior, 0);
    assert_eq!(format_bounds(&unexplored(None)), "1/2 to 1");
    assert_eq!(format_bounds(&unexplored(Some("3/4 1/4"))), "1/4 to 1");
    assert!(!unexplored(None).is_fully_explored);
}

#[test]
fn exploration_limit_counts_only_new_weights() {
    assert!(compute_limit(&[LEFT, RIGHT], None, 1).is_fully_explored);
    // Each of the three weight vectors has two words, and the last is discovered after four words
    // are counted.
    let is_fully_explored = |exploration_limit| {
        compute_limit(&[HINT_LEFT, HINT_RIGHT], Some("1/2 1/2"), exploration_limit)
            .is_fully_explored
    };
    assert_eq!([is_fully_explored(4), is_fully_explored(5)], [false, true]);
}

#[test]
fn rejects_invalid_prior() {
    for prior in ["1 1", "0 0", "2 -1"] {
        assert_eq!(
            check_door_saddle(prior, &[make_door_policy(0)], "1").unwrap_err(),
            Rejection::NotADistribution
        );
    }
}

#[test]
fn rejects_invalid_mixed_policy() {
    for weights in ["", "1/4 1/4", "2 -1"] {
        let rejection =
            check_door_saddle("1/2 1/2", &[make_door_policy(0), make_door_policy(1)], weights)
                .unwrap_err();
        assert_eq!(rejection, Rejection::NotADistribution);
    }
}

#[test]
fn rejects_a_prior_over_other_members() {
    assert_eq!(
        check_door_saddle("1", &[make_door_policy(0)], "1").unwrap_err(),
        Rejection::Malformed
    );
}

#[test]
fn rejects_malformed_policy() {
    for policy in [make_door_policy(2), vec![0; 3], vec![0; 5]] {
        assert_eq!(check_door_saddle("1/2 1/2", &[policy], "1").unwrap_err(), Rejection::Malformed);
    }
}

#[test]
fn rejects_subclass_certificate_for_region_goal() {
    let subclass =
        crate::kernel::Certificate::Learning(Certificate::UnlearnableSubclass(vec![0, 1]));
    let class = make_class(&[LEFT, RIGHT]);
    let region = with_default_context(|context| {
        limit::prove_region(&class, &FixedProver(Ok(subclass)), context)
    });
    assert!(expect_undecided(region).ends_with(&Rejection::Malformed.to_string()));
}

#[test]
fn rejects_a_param_in_a_saddle_for_constant_regrets() {
    let cell = parse_cell("p in (0, 1)");
    let prior = vec![cell.param(0), Number::from(1) - cell.param(0)];
    let (saddle, budget) =
        (Saddle { prior, mixed_policy: vec![(make_door_policy(0), 1.into())] }, Budget::default());
    let checked =
        limit::check_saddle(&make_door_regrets(), saddle, &Solvers, &Context::new(&cell, &budget));
    assert_eq!(expect_undecided(checked.map_err(Stop::from)), "p is not a parameter here");
}

#[test]
fn regrets_are_symbolic_if_a_loss_is() {
    let (class, param) = (make_class(&[LEFT, RIGHT]), parse_cell("p in (0, 1)").param(0));
    let regrets = with_default_context(|context| {
        let family = limit::prove_region(&class, &Solvers, context)?;
        Posteriors::explore(&class, &family, 0, context)?.build_regrets(
            &class,
            |_, _| &param,
            context,
        )
    });
    assert!(!regrets.unwrap().is_constant() && make_door_regrets().is_constant());
}
