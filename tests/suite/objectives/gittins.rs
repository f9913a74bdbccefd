//! Compares Gittins indices with the ratios of enumerated stopping rules.

use proptest::prelude::*;

use crate::random_model::{Model, generate_model};
use crate::support::{assert_as_written, assert_input_error, create_seeded_config};

/// Declares `Arm`, the chain of the first action of `model`. `Stopped` is the same chain, which
/// stops on entering a state `s` with `stops[s]`, and pays 1 at each step if `is_time`.
pub fn declare_arm(model: &Model) -> String {
    let sense = if model.is_loss { "loss" } else { "reward" };
    format!(
        "mdp Stopped(stops, is_time) {{
          var s = 0
          step {{
            let (next, o, pay, ends) ~ rows[2 * s]
            {sense} if is_time then 1 else pay
            s = next
            if ends or stops[s] {{ terminate }}
          }}
        }}
        let Arm = Stopped([false, false, false], false)\n"
    )
}

proptest! {
    #![proptest_config(create_seeded_config(30))]

    #[test]
    fn index_is_the_best_ratio_over_stopping_sets(model in generate_model()) {
        assert_as_written(&format!(
            "{}{}let flags = [false, true]
            claim gittins_index(Arm) == {}([
              value(Stopped([x, y, z], false)) / value(Stopped([x, y, z], true))
              for x in flags for y in flags for z in flags])",
            model.format_declarations("", "discount 3/4", "0"),
            declare_arm(&model),
            if model.is_loss { "min" } else { "max" }
        ));
    }
}

const ARMS: &str = "actions pull, skip
    observations 0..1
    objective reward, discount 1/2
    environment Coin(is_revealed) {
      var good ~ flip(1/2)
      step { reward if good then 1 else 0; observe if good and is_revealed then 1 else 0 }
    }
    mdp Random { var s ~ uniform(0..1); step { reward s } }
    mdp Controlled { var s = 0; step(a) { reward 1 } }\n";

#[test]
fn stopping_time_depends_only_on_observations() {
    assert_as_written(&format!(
        "{ARMS}claim gittins_index(Coin(false)) == 1/2
        claim gittins_index(Coin(true)) == 2/3
        claim gittins_index(Coin(true), after: [1]) == 1"
    ));
}

#[test]
fn invalid_arms_are_errors() {
    for (arguments, expected) in [
        ("Controlled", "requires a Markov reward process"),
        ("Random", "random initial observation"),
        ("Random, from: 0, discount: 1", "requires a discount below 1"),
        ("Random, from: 0, horizon: 3", "requires an infinite horizon"),
    ] {
        assert_input_error(ARMS, &format!("show gittins_index({arguments})"), expected);
    }
}
