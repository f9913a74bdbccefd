//! The search for a learning family and the revealing MDP are independent decision procedures, and
//! must agree.

use proptest::collection::vec;
use proptest::prelude::*;
use rlproof::kernel::learning::learnable::{self, Learnability};
use rlproof::kernel::learning::limit;
use rlproof::kernel::learning::revealing::RevealingMdp;
use rlproof::math::{Cell, Number, Rational};
use rlproof::model::{Budget, Context, NodeId};
use rlproof::solve::Solvers;

use super::tabular::{self, Table};
use crate::support::create_seeded_config;

const STATE_COUNT: usize = 4;

fn to_rational(number: &Number) -> Rational {
    number.as_rational().unwrap().clone()
}

/// Returns whether the search finds a learning family, and the regret lower bound of the full
/// class.
fn run_both_procedures(tables: &[Table]) -> (bool, Rational) {
    let (cell, budget) = (Cell::default(), Budget::default());
    let context = &Context::new(&cell, &budget);
    let class = &tabular::build_class(tables, context);
    let answer = learnable::prove_learnability(class, &Solvers, context).unwrap();
    let revealing =
        RevealingMdp::build_and_solve(class, class.initial_state(), &Solvers, context).unwrap();
    (
        matches!(*answer, Learnability::Learnable(_)),
        to_rational(&revealing.compute_regret_bound(class, NodeId::new(0))),
    )
}

/// Generates environments on one random graph, whose last two states are absorbing. They share most
/// probabilities and losses, so that they are hard to distinguish.
fn generate_class() -> impl Strategy<Value = Vec<Table>> {
    let generate_step = || (0..=4, 0..=1);
    let graph = vec((0..STATE_COUNT, 0..STATE_COUNT, generate_step()), 2 * STATE_COUNT);
    let changes =
        vec(vec(proptest::option::weighted(0.3, generate_step()), 2 * STATE_COUNT), 2..=3);
    (graph, changes).prop_map(|(graph, members)| {
        let build_table = |changes: &Vec<Option<(i32, i32)>>| {
            let mut rows = Vec::new();
            for (index, (&(heads, tails, default_step), change)) in
                graph.iter().zip(changes).enumerate()
            {
                let (state, (quarters, loss)) = (index / 2, change.unwrap_or(default_step));
                for (observation, next, quarters) in
                    [("heads", heads, quarters), ("tails", tails, 4 - quarters)]
                {
                    let next = if state + 2 >= STATE_COUNT { state } else { next };
                    let (from, action) = (format!("s{state}"), format!("a{}", index % 2));
                    let probability = format!("{quarters}/4");
                    rows.push([
                        from,
                        action,
                        observation.into(),
                        probability,
                        format!("s{next}"),
                        loss.to_string(),
                    ]);
                }
            }
            Table { start: "s0".into(), rows }
        };
        members.iter().map(build_table).collect()
    })
}

#[test]
fn both_procedures_decide_the_known_classes() {
    let cases = tabular::load_cases();
    assert_eq!(cases.len(), 26);
    for case in cases {
        let (is_learnable, lower_bound) = run_both_procedures(&case.environments);
        assert_eq!([is_learnable, lower_bound == 0.into()], [case.learnable; 2], "{}", case.name);
    }
}

#[test]
fn expiring_hint_has_regret_lower_bound_one_eighth() {
    let case = tabular::load_cases().into_iter().find(|case| case.name == "expiring_hint").unwrap();
    assert_eq!(run_both_procedures(&case.environments).1, Rational::new(1, 8));
}

proptest! {
    #![proptest_config(create_seeded_config(200))]

    #[test]
    fn learning_family_exists_iff_the_lower_bound_is_zero(tables in generate_class()) {
        let (is_learnable, lower_bound) = run_both_procedures(&tables);
        prop_assert!(lower_bound >= 0.into());
        prop_assert_eq!(is_learnable, lower_bound == 0.into());
    }
}

proptest! {
    #![proptest_config(create_seeded_config(40))]

    /// The lower bound F, the Bayes limit B and the minimax limit M of k members satisfy F ≤ B ≤ M
    /// ≤ kB.
    #[test]
    fn bounds_on_limits_are_ordered_and_nested(tables in generate_class()) {
        let (cell, budget) = (Cell::default(), Budget::default());
        let context = &Context::new(&cell, &budget);
        let (class, count) = (&tabular::build_class(&tables, context), tables.len());
        let learned = limit::prove_region(class, &Solvers, context).unwrap();
        let compute_bounds = |prior: Option<&[Number]>, exploration_limit| {
            let limit =
                limit::prove_regret_limit(class, prior, &learned, exploration_limit, &Solvers, context).unwrap();
            (to_rational(&limit.low), to_rational(&limit.high))
        };
        let uniform = vec![Number::from(count).reciprocal(); count];
        let (coarse, bayes) =
            (compute_bounds(Some(&uniform), 4), compute_bounds(Some(&uniform), 24));
        let minimax = compute_bounds(None, 24);
        prop_assert!(run_both_procedures(&tables).1 <= bayes.1);
        prop_assert!(coarse.0 <= bayes.0 && bayes.0 <= bayes.1 && bayes.1 <= coarse.1);
        prop_assert!(bayes.0 <= minimax.1 && minimax.0 <= minimax.1);
        prop_assert!(minimax.0 <= bayes.1 * Rational::from(count));
    }
}
