//! Compares distributions and moments of returns with sums over the history tree.

use std::collections::BTreeMap;

use proptest::prelude::*;
use rlproof::math::{Number, Rational};

use crate::brute_force::build_tree;
use crate::random_model::{generate_model, generate_policy};
use crate::support::{
    assert_as_written, assert_input_error, assert_undecided, create_seeded_config, eval,
};

proptest! {
    #![proptest_config(create_seeded_config(20))]

    /// An MDP's history determines its return.
    #[test]
    fn distribution_and_moments_match_the_leaves(
        model in generate_model(),
        policy_text in generate_policy(),
        depth in 0..4_usize,
    ) {
        let objective = format!("discount 2/3, horizon {depth}, normalized");
        let text = model.format_declarations("", &objective, "0") + &policy_text;
        let mut probabilities = BTreeMap::<Rational, Number>::new();
        for leaf in build_tree(&text, "Seen", Some("Agent"), depth).leaves() {
            *probabilities.entry(leaf.expected_return.as_rational().unwrap().clone()).or_default() += &leaf.chance;
        }
        let entries: Vec<String> =
            probabilities.iter().map(|(value, probability)| format!("{value}: {probability}")).collect();
        prop_assert_eq!(eval(&text, "return_distribution(Agent, Seen)"), format!("{{{}}}", entries.join(", ")));
        assert_as_written(&format!(
            "{text}let moment(k, mu) = expect(g^k for g ~ return_distribution(Agent, mu))
            claim all(return_moment(k, Agent, mu) == moment(k, mu) for k in 1..3 for mu in [Seen, Hidden])
            claim return_variance(Agent, Hidden) == moment(2, Hidden) - value(Agent, Hidden)^2
            claim return_distribution(Agent, Hidden) == return_distribution(Agent, Hidden, after: [])"
        ));
    }

    /// Both policies have hidden random memory, and the behaviour policy has full support.
    #[test]
    fn estimate_moment_matches_the_leaves(
        model in generate_model(),
        policy_text in generate_policy(),
        depth in 0..4_usize,
    ) {
        let text = model.format_declarations("", &format!("discount 2/3, horizon {depth}"), "0")
            + &policy_text
            + "policy Behaviour {
                var bit ~ flip(1/3)
                act { let one ~ flip(if bit then 1/4 else 1/2); choose if one then 1 else 0 }
                update(a, o) { if a == 0 { bit ~ flip(1/2) } }
              }\n";
        let target_tree = build_tree(&text, "Seen", Some("Agent"), depth);
        let behaviour_tree = build_tree(&text, "Seen", Some("Behaviour"), depth);
        for order in 1..=3 {
            let terms = behaviour_tree.leaves().filter_map(|leaf| {
                let target_leaf = target_tree
                    .leaves()
                    .find(|other| other.history == leaf.history && other.is_terminal == leaf.is_terminal)?;
                let estimate = &target_leaf.chance / &leaf.chance * &leaf.expected_return;
                Some(estimate.pow(order) * &leaf.chance)
            });
            let query = format!("return_moment({order}, Behaviour, Seen, target: Agent)");
            prop_assert_eq!(eval(&text, &query), terms.sum::<Number>().to_string());
        }
    }

    /// Payoffs are at most 3 in magnitude, so truncation changes a return by at most 6 / 2^40.
    #[test]
    fn infinite_horizon_moment_is_the_limit_of_finite_ones(
        model in generate_model(),
        policy_text in generate_policy(),
    ) {
        assert_as_written(&format!(
            "{}{policy_text}claim all(
              abs(return_moment(k, Agent, Hidden) - return_moment(k, Agent, Hidden, horizon: 40)) < 1/10^9
              for k in 0..3)",
            model.format_declarations("", "discount 1/2", "0")
        ));
    }

    /// An episode continues with probability at most 1/4, so the weights of long episodes decay.
    #[test]
    fn infinite_horizon_estimate_is_the_limit_of_finite_ones(
        model in generate_model(),
        discount in prop::sample::select(vec!["0", "1/2", "1"]),
    ) {
        let text = model
            .format_declarations("", &format!("discount {discount}"), "0")
            .replace("if ends {", "let stops ~ flip(3/4)\n if ends or stops {");
        assert_as_written(&format!(
            "{text}let moment(k, n) =
              return_moment(k, always(uniform(actions)), Hidden, target: always({{0: 1/4, 1: 3/4}}), horizon: n)
            claim all(abs(moment(k, inf) - moment(k, 40)) < 1/10^6 for k in 0..3)"
        ));
    }
}

/// `Loop` pays `first` on its first step, `inner` on each of a random number of further steps, and
/// `last` on its final step. The squared ratios give the loop the weight 9/5.
const LOOP: &str = "actions left, right
    objective reward
    mdp Loop(first, inner, last) {
      var is_started = false
      step(a) {
        if a == right { terminate }
        let done ~ flip(if is_started then 1/10 else 0)
        reward if not is_started then first else if done then last else inner
        is_started = true
        if done { terminate }
      }
    }
    let Uniform = always(uniform(actions))
    let moment(k, mu, gamma) = return_moment(k, Uniform, mu, target: always(left), discount: gamma)\n";

#[test]
fn estimate_diverges_only_if_long_episodes_have_nonzero_returns() {
    assert_as_written(&format!(
        "{LOOP}claim moment(2, Loop(0, -1, 10), 1) == inf
        claim moment(2, Loop(1, 0, 0), 1/2) == inf
        claim moment(2, Loop(1, 0, 0), 0) == inf
        claim moment(2, Loop(0, 1, 1), 0) == 0
        claim moment(2, Loop(1, 0, -1), 1) == 0
        claim moment(2, Loop(-1, 1, 2), 1/2) == 0
        claim moment(2, Loop(-1, 1, 3), 1/2) == 2 * (1/4) * (2/10) / (1 - 9/20)
        claim moment(3, Loop(0, -1, -1), 1) == -inf
        claim moment(1, Loop(0, -1, 10), 1) == 1"
    ));
    assert_undecided(LOOP, "moment(3, Loop(0, -1, 10), 1)", "both signs");
}

/// The ring has enough states to be solved from certificates. Each step has the weight 9 / (10 b).
#[test]
fn large_estimate_matches_its_closed_form() {
    assert_as_written(
        "actions left, right
        objective reward
        mdp Ring {
          var s = 0
          step(a) {
            let done ~ flip(1/10)
            s = (s + 1) % 40
            if a == left and done { reward 1 }
            if a == right or done { terminate }
          }
        }
        let moment(b) = return_moment(2, always({left: b, right: 1 - b}), Ring, target: always(left))
        claim [moment(b) for b in [0.5, 0.9, 0.95]] == [inf, inf, 2]",
    );
}

#[test]
fn unbounded_episodes_have_moments_but_no_distribution() {
    assert_eq!(eval(LOOP, "return_variance(always(left), Loop(0, 1, 1))"), "90");
    assert_undecided(LOOP, "return_distribution(Uniform, Loop(0, 1, 1))", "bounded length");
    assert_eq!(eval(LOOP, "return_distribution(Uniform, Loop(3, 0, 0))"), "{0: 1/2, 3: 1/2}");
}

#[test]
fn invalid_moments_are_errors() {
    let declarations = format!("{LOOP}mdp Forever {{ var s = 0; step(a) {{ reward 1 }} }}\n");
    for (statement, expected) in [
        ("show return_moment(1/2, Uniform, Forever)", "non-negative integer"),
        ("show return_variance(Uniform, Forever)", "diverges"),
        ("show moment(2, Forever, 1/2)", "never ends"),
        ("show return_moment(2, always(left), Loop(0, 0, 1), target: Uniform)", "may choose right"),
        ("show return_moment(2, Uniform, Forever, target: Uniform, after: [])", "not both"),
    ] {
        assert_input_error(&declarations, statement, expected);
    }
}
