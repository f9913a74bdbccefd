//! Explanations state their substitutions, and restate no operand as itself.

use rlproof::render::{Format, report};

use crate::support::check_text;

const DECLARATIONS: &str = "actions u, v
param x, y, unused in [0, 1]
objective reward, horizon 1
mdp Choice { var s = 0; step(a) { reward if a == u then x else y } }
";

fn render_proof(statement: &str) -> String {
    report(&check_text(&format!("{DECLARATIONS}{statement}")), Format::Text)
}

#[test]
fn a_refutation_states_the_substituted_equation() {
    let proof = render_proof("refute y == 2 * x implies optimal(always(u), Choice)");
    assert!(proof.contains("Substitute y = 2 * x."), "{proof}");
    assert!(!proof.contains("2 * x is 2 * x"), "{proof}");
}

#[test]
fn no_operand_is_restated_as_itself() {
    for (operand, other) in [
        ("x/2", "2"),
        ("sqrt(2)", "1"),
        ("-inf", "1"),
        ("1/100000000000000000000000", "1"),
        ("always(u)", "always(v)"),
        ("Choice", "mixture({Choice: 1})"),
        ("mixture({Choice: 1})", "Choice"),
        ("[Choice]", "[]"),
    ] {
        for statement in
            [format!("claim {operand} != {other}"), format!("refute {operand} == {other}")]
        {
            let proof = render_proof(&statement);
            assert!(!proof.contains(&format!("{operand} is {operand}")), "{proof}");
        }
    }
}

#[test]
fn only_params_that_the_statement_reads_are_listed() {
    let get_assumptions = |statement: &str| {
        check_text(&format!("{DECLARATIONS}{statement}")).verdicts.remove(0).assumptions
    };
    assert_eq!(get_assumptions("let double = 2 * x\nclaim double >= 0"), ["0 <= x <= 1"]);
    assert_eq!(get_assumptions("claim all(unused > 0 for unused in [1])"), [""; 0]);
}
