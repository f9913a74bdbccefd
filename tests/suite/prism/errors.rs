//! The location and the text of each error message.

use std::fmt::Write;

use super::{evaluate_property, format_error, parse_model};
use crate::cli_harness::assert_output_snapshot;

/// Invalid models. `…` stands for a module with the variables `x` and `b`, without its `endmodule`.
const INVALID_MODELS: &[&str] = &[
    "",
    "ctmc …",
    "dtmc mdp …",
    "… endmodule system m endsystem",
    "… c : clock; endmodule",
    "… invariant true endinvariant endmodule",
    "… [] true -> [0.1,0.2] : true; endmodule",
    "… [] true -> (x'=1) & (b'=x'=1); endmodule",
    "… [] true -> x'=1; endmodule",
    "… [] true -> (x'=1) endmodule",
    "… [] x=0 (x'=1); endmodule",
    "… [] log(x, 2)=0 -> true; endmodule",
    "… [] sqrt(x)=0 -> true; endmodule",
    "… [] floor(x, 2)=0 -> true; endmodule",
    "… [] x # 0 -> true; endmodule",
    "… endmodule label \"open = true;",
    "… endmodule rewards true : 1;",
    "… endmodule 3",
    "…",
    "const init = 1; …",
    "const double huge = 1e9999999; …",
    "… [] x -> true; endmodule",
    "… [] x + b > 0 -> true; endmodule",
    "… [] x = b -> true; endmodule",
    "… [] true -> (x'=x/1); endmodule",
    "… [] true -> (b'=1); endmodule",
    "… [] true -> b : true; endmodule",
    "… [] y=0 -> true; endmodule",
    "… [] \"init\" -> true; endmodule",
    "… y : [0..x]; endmodule",
    "… x : bool; endmodule",
    "… endmodule module m endmodule",
    "… endmodule rewards \"r\" endrewards rewards \"r\" endrewards",
    "… endmodule rewards [go] true : 1; endrewards",
    "… endmodule label \"init\" = true;",
    "… endmodule init true endinit init true endinit",
    "… y : bool init true; endmodule init true endinit",
    "dtmc … endmodule observables x endobservables",
    "const j = k; const k = j; … endmodule",
    "formula f = !g; formula g = f; … [] f -> true; endmodule",
    "const k; … endmodule",
    "const k = 1; … [] true -> (k'=1); endmodule",
    "… [] true -> (x'=1) & (x'=2); endmodule",
    "… endmodule module n [] true -> (x'=1); endmodule",
    "global g : bool; … [a] true -> (g'=b); endmodule module n [a] true -> (g'=b); endmodule",
    "… endmodule module n = other [x=y] endmodule",
    "… endmodule module n = m [x=y] endmodule",
    "… endmodule module n = m [x=y, x=z] endmodule",
    // The following errors occur when the model runs.
    "… y : [1..0]; endmodule",
    "… y : [0..2^70]; endmodule",
    "… y : [0..1] init 2; endmodule",
    "… endmodule init x>2 endinit",
    "… y : int; endmodule init y>0 endinit",
    "… [] true -> (x'=x+1); endmodule",
    "… [] true -> 0.5 : true + 0.25 : true; endmodule",
    "… [] true -> 1.5 : true + -0.5 : true; endmodule",
    "… [] true -> (x'=mod(1, x)); endmodule",
    "… [] true -> (x'=pow(2, x-1)); endmodule",
    "… [] pow(2, x+0.25) > 0 -> true; endmodule",
];

const VALID_MODEL: &str = r#"mdp const k = 1; const double p; module m x : [0..1]; [] true -> (x'=1); endmodule
label "one" = x=1; rewards "debt" true : -1; endrewards"#;

const INVALID_PROPERTIES: &[&str] = &[
    "P=? [ F x=1 ]",
    "Pmax=? [ F x ]",
    "Pmax=? [ F one ]",
    "Pmax=? [ F \"two\" ]",
    "Pmax=? [ x=1 ]",
    "Pmax=? [ F x=1",
    "Pmax=? [ F G x=1 ]",
    "Pmax=? [ F (x=0 U x=1) ]",
    "Pmax=? [ F^{rew{\"debt\"}<=1} x=1 ]",
    "Pmax=? [ F<=x x=1 ]",
    "Pmax=? [ F<=0.5 x=1 ]",
    "Pmax=? [ F<=-1 x=1 ]",
    "Pmax=? [ F[2,1] x=1 ]",
    "Pmax=? [ F<=filter(max, x) x=1 ]",
    "R{1} [ F x=1 ]",
    "Rmax=? [ F<=3 x=1 ]",
    "Rmax=? [ C ]",
    "Rmax=? [ F x=1 ]",
    "R{\"time\"}max=? [ F x=1 ]",
    "R{2}max=? [ F x=1 ]",
    "S=? [ x=1 ]",
    "E [ F x=1 ]",
    "multi(Pmax=? [ F x=1 ])",
    "filter(print, x)",
    "filter(forall, x)",
    "filter(state, x)",
    "filter(max, x, false)",
    "x=1 x=2",
];

const INVALID_SETTINGS: &[&str] = &["k=2", "q=1", "p=true", "p=0,5", "p=1,k=2", "p=(1, 0)"];

fn describe_error(model: &str, settings: &[&str], property: &str) -> String {
    match parse_model(model, settings) {
        Ok(mut problem) => evaluate_property(&mut problem, property),
        Err(error) => format_error(&error),
    }
}

#[test]
fn each_invalid_input_has_its_message() {
    let mut output = String::new();
    for template in INVALID_MODELS {
        let model = template.replace('…', "module m x : [0..2]; b : bool;");
        writeln!(output, "{model}\n    {}", describe_error(&model, &[], "Pmax=? [ F false ]"))
            .unwrap();
    }
    for property in INVALID_PROPERTIES {
        writeln!(output, "{property}\n    {}", describe_error(VALID_MODEL, &[], property)).unwrap();
    }
    for setting in INVALID_SETTINGS {
        writeln!(output, "--set {setting}\n    {}", describe_error(VALID_MODEL, &[setting], "x"))
            .unwrap();
    }
    assert_output_snapshot("prism-errors", &output);
}

#[test]
fn size_limits_are_errors_and_length_is_not_nesting() {
    // The stack size of the command line's threads. An unoptimised build needs more than 2 MiB.
    let thread = std::thread::Builder::new().stack_size(8 << 20);
    thread.spawn(assert_size_limits).unwrap().join().unwrap();
}

fn assert_size_limits() {
    let make_model = |declarations: String, guard: String| {
        format!("dtmc {declarations} module m x : [0..1]; [] {guard} -> (x'=1); endmodule")
    };
    let make_formulas = |count: usize, body: &str| {
        let define = |index: usize| {
            format!("formula f{} = {};", index + 1, body.replace('f', &format!("f{index}")))
        };
        make_model(
            format!("formula f0 = x=0; {}", String::from_iter((0..count).map(define))),
            format!("f{count}"),
        )
    };
    let variables = String::from_iter((0..10_001).map(|index| format!("global g{index} : bool;")));
    let cases = [
        (make_model(String::new(), "(".repeat(5000)), "nested more than 300 levels deep"),
        (make_model(String::new(), "!".repeat(5000)), "nested more than 300 levels deep"),
        (
            make_model(String::new(), format!("true{}", " = true".repeat(5000))),
            "more than 400 levels",
        ),
        (make_formulas(1000, "!f"), "nested more than 400 levels deep"),
        (make_formulas(40, "f & f"), "more than 4000000 nodes"),
        (make_model(variables, "true".into()), "more than 10000 variables"),
    ];
    for (model, expected) in cases {
        let message = describe_error(&model, &[], "true");
        assert!(message.contains(expected), "{message}");
    }
    let describe_nested = |depth: usize| {
        let property = format!("{}x=1{}", "P>0 [ F ".repeat(depth), " ]".repeat(depth));
        describe_error(&make_model(String::new(), "true".into()), &[], &property)
    };
    assert_eq!(describe_nested(32), "true");
    assert!(describe_nested(33).contains("nested more than 32 levels deep"));
    let long_guard = format!("{}x=0{}", "x=2 ? false : ".repeat(3000), " & x+1>0".repeat(3000));
    assert_eq!(describe_error(&make_model(String::new(), long_guard), &[], "P=? [ F x=1 ]"), "1");
}
