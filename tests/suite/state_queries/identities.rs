//! Compares the infinite-horizon queries about states with independent queries, and their symbolic
//! results with those at single points.

use proptest::prelude::*;
use rlproof::math::Rational;

use crate::random_model::{generate_model, generate_policy};
use crate::support::{assert_as_written, create_seeded_config, eval};
use crate::symbolic::evaluate_at_points;

/// Copies of `Seen` that pay for visits to the state `goal`. `Visits` pays each step from there.
/// `Frozen` does too, and stays in its last state in place of terminating. `Hit` pays `prize` on
/// the first entry and `cost` for each step until then.
const INDICATOR_MODELS: &str = "
mdp Visits(goal) {
  var s = 0
  step(a) {
    let (next, o, pay, ends) ~ rows[2 * s + a]
    PAY if s == goal then 1 else 0
    s = next
    if ends { terminate }
  }
}
mdp Frozen(goal) {
  var s = 0
  var is_frozen = false
  step(a) {
    let (next, o, pay, ends) ~ rows[2 * s + a]
    PAY if s == goal then 1 else 0
    if not is_frozen { s = next; is_frozen = ends }
  }
}
mdp Hit(goal, prize, cost) {
  var s = 0
  step(a) {
    let (next, o, pay, ends) ~ rows[2 * s + a]
    s = next
    PAY cost + if s == goal then prize else 0
    if ends or s == goal { terminate }
  }
}
let compute_hit_probability(pi, goal) = value(pi, Hit(goal, 1, 0), discount: 1)
let compute_hit_time(pi, goal) =
  if compute_hit_probability(pi, goal) == 1 then value(pi, Hit(goal, 0, 1), discount: 1) else inf
";

proptest! {
    #![proptest_config(create_seeded_config(40))]

    #[test]
    fn table_entries_are_the_single_values(model in generate_model(), policy_text in generate_policy()) {
        let text = model.format_declarations("", "discount 3/4, normalized", "0") + &policy_text;
        assert_as_written(&format!(
            "{text}let pairs = [(s, a) for s in states(Seen) for a in available_actions(Seen, s)]
            claim state_values(Agent, Seen) == {{s: value(Agent, Seen, from: s) for s in states(Seen)}}
            claim action_values(Agent, Seen) == {{(s, a): action_value(Agent, Seen, a, from: s) for (s, a) in pairs}}
            claim optimal_state_values(Seen) == {{s: optimal_value(Seen, from: s) for s in states(Seen)}}
            claim optimal_action_values(Seen) == {{(s, a): optimal_action_value(Seen, a, from: s) for (s, a) in pairs}}
            claim optimal(greedy(optimal_state_values(Seen, normalized: false), Seen), Seen)"
        ));
    }

    #[test]
    fn distributions_and_hitting_times_are_values_of_indicator_payoffs(
        model in generate_model(),
        policy_text in generate_policy(),
    ) {
        let text = model.format_declarations("", "discount 3/4", "0") + &policy_text;
        let models = INDICATOR_MODELS.replace("PAY", if model.is_loss { "loss" } else { "reward" });
        assert_as_written(&format!(
            "{text}{models}claim occupancy(Agent, Seen) == {{s: value(Agent, Visits(s)) for s in states(Seen)}}
            claim all(occupancy(Agent, Seen, discount: 1)[s] == (if gain(Agent, Visits(s)) > 0 then inf
              else value(Agent, Visits(s), discount: 1)) for s in states(Seen))
            claim all(stationary_distribution(Agent, Seen)[s] == gain(Agent, Frozen(s)) for s in 0..2)
            claim all(reach_probability(Agent, Seen, [s]) == compute_hit_probability(Agent, s) for s in 1..2)
            claim all(hitting_time(Agent, Seen, [s]) == compute_hit_time(Agent, s) for s in 1..2)
            claim return_time(Agent, Seen, 0) == compute_hit_time(Agent, 0)
            claim max_reach_probability(Seen, [2]) == max(compute_hit_probability(pi, 2) for pi in policies(Seen))
            claim min_reach_probability(Seen, [2]) == min(compute_hit_probability(pi, 2) for pi in policies(Seen))"
        ));
    }
}

proptest! {
    #![proptest_config(create_seeded_config(12))]

    #[test]
    fn symbolic_answer_is_right_at_single_points(
        model in generate_model(),
        policy_text in generate_policy(),
        twelfths in 1..12_i64,
    ) {
        let points = [Rational::default(), Rational::new(twelfths, 12)];
        let format_problem =
            |declaration: &str| model.format_declarations(declaration, "discount (1 + x) / 3", "x") + &policy_text;
        for query in [
            "state_values(Agent, Seen)[0]",
            "action_values(Agent, Seen)[(0, 1)]",
            "optimal_state_values(Seen)[0]",
            "optimal_action_values(Seen, horizon: 2, terminal: {0: x, 1: 1, 2: -2})[(0, 1)]",
            "value(greedy({0: 3 * x, 1: 1, 2: -2}, Seen), Seen)",
            "state_distribution(Agent, Seen, at: 3)[1]",
            "stationary_distribution(Agent, Seen)[0]",
            "occupancy(Agent, Seen)[0]",
            "occupancy(Agent, Seen, horizon: 3, normalized: true)[0]",
            "reach_probability(Agent, Seen, [2])",
            "max_reach_probability(Seen, [2])",
            "min_reach_probability(Seen, [1], within: 3)",
            "hitting_time(Agent, Seen, [1, 2])",
            "return_time(Agent, Seen, 0)",
        ] {
            let expected = points.each_ref().map(|x| eval(&format_problem(&format!("let x = {x}")), query));
            prop_assert_eq!(evaluate_at_points(&format_problem("param x in [0, 1)"), query, &points), expected, "{}", query);
        }
    }
}
