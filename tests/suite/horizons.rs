//! Finite horizons, on each code path of the exploration. The long fractions come from direct
//! recursion on posteriors, with Python's `fractions`.

use proptest::prelude::*;

use crate::support::{assert_as_written, create_seeded_config, eval, get_error_message};

const ARMS: &str = "
    actions first, second
    observations 0..1
    objective reward, horizon 16

    mdp Counts {
      var a = 1; var b = 1; var c = 2; var d = 3
      step(arm) {
        let win ~ flip(if arm == first then a / (a + b) else c / (c + d))
        if win { reward 1 }
        if arm == first { if win { a += 1 } else { b += 1 } }
        else { if win { c += 1 } else { d += 1 } }
      }
    }

    environment Priors {
      var p ~ beta(1, 1); var q ~ beta(2, 3)
      step(arm) {
        let win ~ if arm == first then flip(p) else flip(q)
        if win { reward 1 }
        observe if win then 1 else 0
      }
    }";

#[test]
fn counts_and_beta_priors_give_the_bayes_optimal_value() {
    for model in ["Counts", "Priors"] {
        let value = eval(ARMS, &format!("optimal_value({model})"));
        assert_eq!(value, "168673717/18918900");
    }
}

#[test]
fn optimal_policy_for_a_determined_state_attains_its_value() {
    let claim = "claim value(optimal_policy(Priors), Priors) == optimal_value(Counts)";
    assert_as_written(&format!("{ARMS}\n{claim}").replace("horizon 16", "horizon 6"));
}

#[test]
fn integer_weights_give_the_value_of_beliefs() {
    let tiger = "
        actions listen, left, right
        observations [true, false]
        objective loss, horizon 20
        environment Tiger {
          var on_left ~ flip(1/2)
          step(a) {
            if a == listen {
              loss 11
              observe ~ flip(if on_left then 0.83 else 0.23)
            } else {
              if on_left == (a == left) { loss 100 }
              on_left ~ flip(1/2)
              observe true
            }
          }
        }";
    let expected =
        "9467537014348766638859569248080238504767/50000000000000000000000000000000000000";
    assert_eq!(eval(tiger, "optimal_value(Tiger)"), expected);
}

#[test]
fn state_that_becomes_hidden_is_not_treated_as_observable() {
    assert_as_written(
        "actions 0..1
         observations quiet
         objective reward, horizon 41
         environment Late {
           var time = 0; var coin = 0
           step(guess) {
             if time == 39 { coin ~ uniform(0..1) }
             if time == 40 and guess == coin { reward 1 }
             time += 1
             observe quiet
           }
         }
         claim optimal_value(Late) == 1/2",
    );
}

#[test]
fn a_symbolic_prior_keeps_its_weights_positive() {
    assert_as_written(
        "actions safe, risky
         observations 0..1
         param w in (0, 1)
         objective reward, horizon 3
         environment Arm(p) {
           step(a) {
             let win ~ {1: p, 0: 1 - p}
             reward if a == safe then 1/2 else win
             observe if a == safe then 0 else win
           }
         }
         let prior = {Arm(1): 1 / (2 - w) - 1/2, Arm(0): 3/2 - 1 / (2 - w)}
         claim optimal_value(mixture(prior)) == max(3/2, 1 + 2 * prior[Arm(1)])",
    );
}

#[test]
fn cached_transition_is_checked_against_its_domain() {
    let message = get_error_message(
        "actions left, right
         objective reward, horizon 30
         mdp Two {
           var x: 0..20 = 0; var y = 0
           step(a) { if a == left { x += 1 } else { y += 1 } }
         }
         show optimal_value(Two)",
    );
    assert_eq!(message, "`x` is 21, which is outside its domain 0..20");
}

/// Generates a statement on two variables X and Y, which may be equal.
fn generate_statement() -> impl Strategy<Value = String> {
    let forms = prop::sample::select(vec![
        "X = (Y + 1) % 4",
        "X = 2",
        "X ~ uniform([Y, (X + 3) % 4, 1])",
        "if X > Y { reward X - 1 }",
        "reward if a == 0 then X else Y / 2",
        "if X == 3 { terminate }",
        "for i in 1..X { Y = (Y + i) % 4 }",
        "if a == 1 or X == 0 { Y = 3 - Y }",
    ]);
    let generate_variable = || prop::sample::select(vec!["u", "v", "w", "z"]);
    (forms, generate_variable(), generate_variable())
        .prop_map(|(form, x, y)| form.replace('X', x).replace('Y', y))
}

proptest! {
    #![proptest_config(create_seeded_config(60))]

    /// The transition cache is never used for a step that reads every variable.
    #[test]
    fn transition_cache_changes_no_value(bodies in prop::collection::vec(generate_statement(), 6)) {
        let [first, second, third] = [0, 2, 4].map(|from| bodies[from..from + 2].join("; "));
        let format_model = |name: &str, guard: &str| {
            format!("
            mdp {name} {{
              var u ~ uniform(0..3); var v ~ uniform(0..3); var w ~ uniform(0..1); var z = 1
              step(a) {{
                {guard}
                if a == 0 {{ {first} }} else if a == 1 {{ require u != 2; {second} }} else {{ {third} }}
              }}
            }}")
        };
        let (shared, plain) =
            (format_model("Shared", ""), format_model("Plain", "require u + v + w + z >= 0"));
        assert_as_written(&format!(
            "
            actions 0..2
            objective reward, horizon 4
            {shared}{plain}
            claim optimal_value(Shared) == optimal_value(Plain)"
        ));
    }
}
