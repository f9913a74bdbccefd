//! The learning process against independent methods, on random classes of credal sets.

use std::cell::Cell;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::TestRunner;

use crate::support::{assert_as_written, create_seeded_config, eval};

const MEMBER_COUNT: usize = 3;
const CASE_COUNT: u32 = 24;

/// Generates the declarations of a class of two credal sets, with a prior. In state 0 the action 2
/// gives a hint, which may be repeatable. The other actions enter absorbing states, whose hidden
/// payoffs differ among the members. `hint_probabilities` are the possible probabilities of a hint.
fn generate_class(hint_probabilities: &'static [&'static str]) -> impl Strategy<Value = String> {
    let payoffs = select(&["[1/2, 0, 1]", "[1/2, 1, 0]", "[1, 0, 3/4]", "[0, 1, 1/4]"][..]);
    let members = vec((select(hint_probabilities), payoffs), MEMBER_COUNT);
    let sets = vec(subsequence(Vec::from_iter(0..MEMBER_COUNT), 1..=2), 2);
    let settings = (select(&["loss", "reward"][..]), 0..=1, 1..=3);
    (members, sets, settings).prop_map(|(members, sets, (sense, state_after_hint, weight))| {
        let (hints, payoffs): (Vec<&str>, Vec<&str>) = members.into_iter().unzip();
        let (hints, payoffs) = (hints.join(", "), payoffs.join(", "));
        let sign = if sense == "loss" { 1 } else { -1 };
        format!(
            "actions 0..2
            observations 0..1
            param gamma in [0, 1)
            objective {sense}, discount gamma, normalized
            let hints = [{hints}]
            let payoffs = [{payoffs}]
            environment Member(index, copy_index, shift) {{
              var state: 0..3 = 0
              step(a) {{
                let is_positive ~ flip(if state == 0 and a == 2 then hints[index] else 0)
                if state < 2 and a < 2 {{ state = 2 + a }}
                if state == 0 {{ state = {state_after_hint} }}
                {sense} {sign} * (if state < 2 then 3/4 + payoffs[index][0] / 4 else payoffs[index][state - 1]) - shift
                observe if is_positive then 1 else 0
              }}
            }}
            let sign = {sign}
            let indices = {sets:?}
            let weights = [{weight}/4, 1 - {weight}/4]
            let Class = [credal([Member(i, j, 0) for i in indices[j]]) for j in 0..1]
            let Prior = {{Class[j]: weights[j] for j in 0..1}}\n"
        )
    })
}

/// Asserts `statements` on each generated class, of which at least a third must be unlearnable, and
/// at least a fifth learnable. `class` is the expression for the class to count.
fn assert_on_classes(hint_probabilities: &'static [&'static str], class: &str, statements: &str) {
    let unlearnable_count = Cell::new(0);
    let result = TestRunner::new(create_seeded_config(CASE_COUNT)).run(
        &generate_class(hint_probabilities),
        |declarations| {
            assert_as_written(&format!("{declarations}{statements}"));
            let is_learnable = eval(&declarations, &format!("learnable({class})")) == "true";
            unlearnable_count.set(unlearnable_count.get() + u32::from(!is_learnable));
            Ok(())
        },
    );
    result.unwrap();
    let count = unlearnable_count.get();
    assert!(3 * count >= CASE_COUNT && 5 * count <= 4 * CASE_COUNT, "{count} are unlearnable");
}

/// Each hypothesis has two copies of its member, so that the classical analysis is not selected.
#[test]
fn one_member_hypotheses_have_the_classical_results() {
    assert_on_classes(
        &["1/2", "1/2", "1/2", "3/4", "1/4"],
        "[Member(i, 0, 0) for i in 0..2]",
        "let Plain = [Member(i, 0, 0) for i in 0..2]
        let Copies = [credal([Member(i, 0, 0), Member(i, 1, 0)]) for i in 0..2]
        claim [maximin_gain(C) for C in Copies] == [optimal_gain(mu) for mu in Plain]
        claim learnable(Copies) == learnable(Plain)
        claim limit_regret(Copies) == limit_regret(Plain)
        claim limit_regret(uniform(Copies)) == limit_regret(uniform(Plain))
        claim all(learns(always(a), Copies) == learns(always(a), Plain) for a in actions)",
    );
}

/// The body of the limit is not a single query, so it is evaluated at a symbolic discount.
#[test]
fn limit_regret_equals_that_of_the_mix() {
    assert_on_classes(
        &["0", "0", "0", "0", "1"],
        "Class",
        "let mix_regret = sign * limit(gamma -> 1,
          maximin_value(mix(Prior)) - sum(weights[j] * maximin_value(Class[j]) for j in 0..1))
        claim limit_regret(Prior) == mix_regret
        claim learnable(Class) == (mix_regret == 0)",
    );
}

/// Shifting the payoffs of each hypothesis by its maximin value turns the minimax regret into the
/// maximin value of the union.
#[test]
fn regrets_at_long_horizons_approach_limit_regret() {
    assert_on_classes(
        &["1/10", "1/10", "1/10", "1/10", "9/10"],
        "Class",
        "let compute_mean(C, n) = maximin_value(C, horizon: n, discount: 1, normalized: false) / n
        let shift_members(j, n) = [Member(i, j, compute_mean(Class[j], n)) for i in indices[j]]
        let compute_minimax(n) = compute_mean(credal([mu for j in 0..1 for mu in shift_members(j, n)]), n)
        let compute_bayes(n) = compute_mean(mix({credal(shift_members(j, n)): weights[j] for j in 0..1}), n)
        claim all(abs(sign * compute_minimax(n) - limit_regret(Class)) <= 3 / n for n in [16, 32])
        claim all(abs(sign * compute_bayes(n) - limit_regret(Prior)) <= 3 / n for n in [16, 32])",
    );
}
