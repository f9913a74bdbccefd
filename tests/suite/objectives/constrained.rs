//! Compares constrained optima with mixtures of enumerated policies.

use proptest::prelude::*;

use crate::random_model::{Model, generate_model};
use crate::support::{
    assert_as_written, assert_input_error, assert_undecided, create_seeded_config,
};

/// Declares `Seen`, and `Costs`, which has the same transitions and pays `cost`. `best_mixture` is
/// the best value of a mixture of two policies of `Seen` whose expected cost is at most `limit`.
/// With one constraint, some such mixture is optimal.
fn declare_problem(model: &Model, objective: &str, costs: &[i32], fraction: u32) -> String {
    let (sense, best) = if model.is_loss { ("loss", "min") } else { ("reward", "max") };
    format!(
        "{}let cost = {{(s, a): {costs:?}[2 * s + a] for s in 0..2 for a in actions}}
        mdp Costs {{
          var s = 0
          step(a) {{
            let (next, o, pay, ends) ~ rows[2 * s + a]
            {sense} cost[(s, a)]; s = next
            if ends {{ terminate }}
          }}
        }}
        let get_points(candidates) = [(value(pi, Seen), value(pi, Costs)) for pi in candidates]
        let get_limit(points) = min([c for (v, c) in points]) * (1 - {fraction}/4) + max([c for (v, c) in points]) * {fraction}/4
        let best_mixture(points, limit) = {best}([
          if d <= limit then w else v + (w - v) * (limit - c) / (d - c)
          for (v, c) in points if c <= limit for (w, d) in points])\n",
        model.format_declarations("", objective, "0")
    )
}

proptest! {
    #![proptest_config(create_seeded_config(25))]

    #[test]
    fn discounted_optimum_is_the_best_mixture(
        model in generate_model(),
        costs in prop::collection::vec(-1..4, 6),
        fraction in 0..5_u32,
    ) {
        assert_as_written(&format!(
            "{}let points = get_points(policies(Seen))
            let bound = get_limit(points)
            let Best = constrained_policy(Seen, [(cost, bound)])
            claim constrained_value(Seen, [(cost, bound)]) == best_mixture(points, bound) and
              value(Best, Seen) == best_mixture(points, bound) and value(Best, Costs) <= bound",
            declare_problem(&model, "discount 3/4, normalized", &costs, fraction)
        ));
    }

    #[test]
    fn finite_horizon_optimum_is_the_best_mixture(
        model in generate_model(),
        costs in prop::collection::vec(-1..4, 6),
        fraction in 0..5_u32,
        horizon in 0..3,
    ) {
        assert_as_written(&format!(
            "{}let points = get_points([markov({{0: [a, b], 1: c, 2: d}})
              for a in actions for b in actions for c in actions for d in actions])
            claim constrained_value(Seen, [(cost, get_limit(points))]) == best_mixture(points, get_limit(points))",
            declare_problem(&model, &format!("discount 3/4, horizon {horizon}"), &costs, fraction)
        ));
    }
}

/// Waiting never ends the episode and has no risk, so it is the least costly policy.
const CROSSING: &str = "actions wait, walk, run
    objective loss
    mdp Crossing {
      var s: 0..0 = 0
      step(a) {
        loss 1
        let arrives ~ flip({wait: 0, walk: 1/4, run: 1}[a])
        if arrives { terminate }
      }
    }
    let risk = {(0, walk): 1/4, (0, run): 3}
    let effort = {(0, run): 1}\n";

#[test]
fn undiscounted_optimum_avoids_policies_that_never_end() {
    assert_as_written(&format!(
        "{CROSSING}claim constrained_value(Crossing, [(risk, 2)]) == 5/2
        claim constrained_policy(Crossing, [(risk, 2)]) == stationary({{0: {{walk: 4/5, run: 1/5}}}})
        claim constrained_value(Crossing, [(risk, 2), (effort, 1/3)]) == 3
        claim constrained_value(Crossing, []) == 1"
    ));
    assert_undecided(CROSSING, "constrained_value(Crossing, [(risk, 1/2)])", "need not end");
    assert_undecided(
        CROSSING,
        "constrained_value(Crossing, [(risk, 2)], deterministic: true)",
        "randomised",
    );
}

#[test]
fn invalid_constraints_are_errors() {
    for (arguments, expected) in [
        ("[(risk, -1)], discount: 1/2", "no policy in Crossing satisfies"),
        ("[({(0, wait): 1}, 0), (risk, 0)], discount: 1/2", "no policy in Crossing satisfies"),
        ("(risk, 1)", "expected a list"),
        ("[risk]", "`(cost table, limit)`"),
        ("[({0: 1}, 1)]", "`(state, action)`"),
        ("[({(0, 7): 1}, 1)]", "not one of the actions"),
        ("[({(7, run): 1}, 1)]", "7"),
        ("[({(0, run): 1, (0, run): 2}, 1)]", "twice"),
        ("[], horizon: 2", "requires an infinite horizon"),
    ] {
        assert_input_error(
            CROSSING,
            &format!("show constrained_policy(Crossing, {arguments})"),
            expected,
        );
    }
}
