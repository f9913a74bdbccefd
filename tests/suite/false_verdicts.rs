//! Input errors that must not evaluate to `false`, and forged certificates that must not prove a
//! claim.

use rlproof::claims::{CertificateFile, Finding, Options};
use rlproof::model::Stop;
use rlproof::solve::Solvers;
use serde_json::json;

use crate::support::{check_text, eval, get_error_message, parse_problem, try_eval};

const MODELS: &str = "
actions l, r
observations A, B
symbols z
objective reward, discount 1/2
environment E { step(a) { observe A } }
mdp M { var s: {x, y} = x; step(a) { s = y; reward 1 } }
mdp Stuck { var s = 0; step(a) { require s == 0; s = 1 } }
";

#[test]
fn invalid_history_or_policy_is_input_error() {
    for (expression, expected) in [
        ("probability([(l, z)], always(l), E)", "z is not one of the observations"),
        ("probability([(l, z)], always(l), mixture({E: 1}))", "z is not one of the observations"),
        ("probability([(l, y)], always(l), M)", "y is not an observation of an mdp"),
        ("probability([(l, (1, y))], always(l), M)", "is not an observation of an mdp"),
        ("a_measures(raw_update(credal([E]), [(l, z)], always(l)))", "not one of the observations"),
        ("probability([(l, A)], always(z), E)", "z is not one of the actions"),
        ("probability([(l, A)], always({l: 1/2, z: 1/2}), E)", "z is not one of the actions"),
        ("decide(always(z), [])", "z is not one of the actions"),
    ] {
        let message = get_error_message(&format!("{MODELS}show {expression}"));
        assert!(message.contains(expected), "{expression}: {message}");
    }
    assert_eq!(eval(MODELS, "probability([(l, B)], always(l), E)"), "0");
    assert_eq!(eval(MODELS, "probability([(l, (x, 1))], always(l), M)"), "0");
}

#[test]
fn state_with_no_action_is_an_error_for_every_query_that_reaches_it() {
    for expression in ["states(Stuck)", "memoryless(Stuck)", "equivalent(Stuck, Stuck)"] {
        let message = get_error_message(&format!("{MODELS}show {expression}"));
        assert!(message.contains("no action is available"), "{expression}: {message}");
    }
}

#[test]
fn computed_policy_is_not_compared_syntactically() {
    let answer = try_eval(MODELS, "optimal_policy(M) != always(l)");
    assert!(matches!(answer, Err(Stop::Undecided(_))), "{answer:?}");
    assert_eq!(eval(MODELS, "optimal_policy(M) == optimal_policy(M)"), "true");
    assert_eq!(eval(MODELS, "always(l) == always(r)"), "false");
}

#[test]
fn a_payoff_that_vanishes_at_an_irrational_point_is_no_error() {
    let report = check_text(
        "actions idle, leave
         param p in [1, 2]
         objective loss
         mdp M { step(a) { if a == idle { loss (p^2 - 2)^2 } else { loss 1; terminate } } }
         claim optimal_value(M) == (if p^2 == 2 then 0 else 1)",
    );
    let finding = &report.verdicts[0].finding;
    assert!(matches!(finding, Finding::Proved | Finding::Undecided { .. }), "{finding:?}");
}

/// The gain is 0. It is first requested at p = 0, where a forged gain of p is also correct.
#[test]
fn gain_certified_in_one_cell_is_not_reused_in_others() {
    let problem = parse_problem(
        "actions go
         param p in [0, 1]
         objective reward
         mdp M { step(a) { } }
         claim (p == 0 or p > 0) and gain(always(go), M) == p",
    );
    let original = problem
        .check(&Solvers, &Options { record_certificates: true, ..Options::default() })
        .unwrap();
    assert!(matches!(original.verdicts[0].finding, Finding::Refuted { .. }));

    let mut file = serde_json::to_value(CertificateFile::from_report(&original)).unwrap();
    let p = rlproof::math::Cell::from_params(problem.params().to_vec()).param(0);
    *file.pointer_mut("/statements/0/0/offered/learning/gain/gains").unwrap() = json!([p]);
    let forged = CertificateFile::parse(&file.to_string()).unwrap();
    let rechecked = problem.recheck(&forged, &Options::default()).unwrap();
    assert!(matches!(rechecked.verdicts[0].finding, Finding::Undecided { .. }));
}

/// Leaving is optimal up to a discount of 1/2, so each of these policies is a learning family.
#[test]
fn discount_dependent_computed_policy_is_not_treated_as_constant() {
    let models = "
        actions leave, stay
        param gamma in [0, 1)
        objective reward, discount gamma, normalized
        mdp M {
          var s = 0
          step(a) { if s == 1 { reward 1 } else if a == leave { reward 1; terminate } else { s = 1 } }
        }
        mdp G {
          var s = 0
          step(a) {
            if s == 1 { reward 1 } else if a == leave { reward 1; terminate }
            s ~ murphy([{1: 1}])
          }
        }
    ";
    for policy in ["optimal_policy(M)", "maximin_policy(M)", "maximin_policy(G)"] {
        for query in ["learns(pi, [M])", "blackwell_optimal(pi, M)"] {
            let inline = query.replace("pi", policy);
            assert_eq!(eval(models, &inline), "true", "{inline}");
            let message =
                get_error_message(&format!("{models}claim all({query} for pi in [{policy}])"));
            assert!(message.contains("is evaluated outside"), "{inline}: {message}");
        }
    }
}

#[test]
fn sweep_does_not_reset_a_set_parameter_that_a_limit_binds() {
    let text = "param p in [0, 1]\nparam q in [0, 1]\nclaim limit(p -> 0, maximum(q + p)) == 1";
    let settings = [("p".to_owned(), "1/4".to_owned())];
    let problem = rlproof::claims::Problem::parse("sweep.rlp".as_ref(), text, &settings).unwrap();
    let finding = problem.check(&Solvers, &Options::default()).unwrap().verdicts.remove(0).finding;
    let is_expected =
        matches!(&finding, Finding::Invalid(error) if error.message.contains("p and q"));
    assert!(is_expected, "{finding:?}");
    assert!(get_error_message(text).contains("p and q"));
}

#[test]
fn error_at_depth_is_found_when_the_memory_records_the_history() {
    let message = get_error_message(
        "actions l, r
         observations x, y
         objective reward, discount 1/2
         reward {x: 1, y: 0}
         environment Coin { step(a) { observe ~ uniform([x, y]) } }
         policy Broken {
           var h = []
           act { choose if len(h) < 200 then l else [l][5] }
           update(a, o) { h = h + [o] }
         }
         claim value(Broken, Coin) > 0.9",
    );
    assert!(message.contains("index 5"), "{message}");
}
