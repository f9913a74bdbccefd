//! Compares symbolic results with those computed at single points.

use proptest::prelude::*;
use rlproof::math::Rational;

use super::gittins::declare_arm;
use crate::random_model::{generate_model, generate_policy};
use crate::support::{create_seeded_config, eval};
use crate::symbolic::evaluate_at_points;

proptest! {
    #![proptest_config(create_seeded_config(12))]

    #[test]
    fn symbolic_result_matches_single_points(
        model in generate_model(),
        policy_text in generate_policy(),
        is_discount in any::<bool>(),
        twelfths in 1..12_i64,
    ) {
        let points = [Rational::default(), Rational::new(1, 2), Rational::new(twelfths, 12)];
        let (objective, reset_probability) =
            if is_discount { ("discount x", "1/4") } else { ("discount 4/5", "x") };
        let format_problem = |declaration: &str| {
            model.format_declarations(declaration, objective, reset_probability)
                + &policy_text
                + &declare_arm(&model)
                + "let usage = {(s, 1): 1 for s in 0..2}
                  policy Behaviour { act { choose ~ {0: (1 + x) / 3, 1: (2 - x) / 3} } }
                  mdp Episodic {
                    var s = 0
                    step(a) {
                      let (next, o, pay, ends) ~ rows[2 * s + a]
                      let stops ~ flip(1/2)
                      PAYOFF pay; s = next
                      if ends or stops { terminate }
                    }
                  }\n"
                    .replace("PAYOFF", if model.is_loss { "loss" } else { "reward" })
                    .as_str()
        };
        for query in [
            "chance(g > 1 for g ~ return_distribution(Agent, Hidden, horizon: 2))",
            "return_variance(always(0), Seen)",
            "return_moment(3, Agent, Hidden, horizon: 2)",
            "return_moment(2, Behaviour, Episodic, target: always(0))",
            "optimal_value(Seen, average: true)",
            "optimal_actions(Seen, average: true)",
            "constrained_value(Seen, [(usage, 1/2)])",
            "gittins_index(Arm)",
        ] {
            let expected =
                points.each_ref().map(|x| eval(&format_problem(&format!("let x = {x}")), query));
            let actual = evaluate_at_points(&format_problem("param x in [0, 1)"), query, &points);
            prop_assert_eq!(actual, expected, "{}", query);
        }
    }
}
