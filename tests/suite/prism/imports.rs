//! PRISM models that a problem imports.

use crate::cli_harness::TestDirectory;

/// State 0 has two choices with the label `go`, and one unlabeled choice.
const MODEL: &str = r#"mdp const int N; const bool lucky;
    module m s : [0..N]; done : bool;
      [go] s=0 -> (s'=1);
      [go] s=0 -> 0.5 : (s'=N) + 0.5 : true;
      [] s=0 & lucky -> (s'=N);
      [stop] s>0 & !done -> (done'=true);
      [stop] false -> true;
    endmodule
    label "finished" = done;
    rewards "time" true : 1; endrewards
    rewards "score" [stop] true : s; endrewards"#;

const HEADER: &str = "import \"m.prism\" as M\nobjective reward\n";

#[test]
fn classical_queries_run_on_an_imported_model() {
    let claims = r#"
        let Scored = M(5, lucky: false, rewards: "score", until: "finished")
        claim actions == ["[]", go, stop]
        claim states(Scored) == [(0, false), (1, false), (5, false)]
        claim optimal_value(Scored) == 5
        claim optimal_actions(Scored) == [(go, 2)]
        claim optimal_value(Scored, from: (3, false)) == 3
        claim optimal_value(Scored, from: (3, true)) == 0
        claim optimal_actions(M(5, true, rewards: 2), horizon: 2) == ["[]"]
        claim optimal_value(M(N: 5, lucky: true), discount: 1/2) == 2
        claim max_reach_probability(Scored, "finished", within: 2) == 1
        claim min_reach_probability(M(5, false), "deadlock", within: 2) == 1/2
        claim [s for s in states(M(2, true)) if has_label(M(2, true), s, "finished")] == [(1, true), (2, true)]
        claim optimal_value(mixture({M(2, false, rewards: 2): 1/2, M(4, false, rewards: 2): 1/2}), horizon: 2) == 3/2
    "#;
    let fixture =
        TestDirectory::with_files(&[("m.prism", MODEL), ("t.rlp", &[HEADER, claims].concat())]);
    assert!(fixture.get_stdout(&["check", "t.rlp"]).ends_with("12 proved\n"));
}

#[test]
fn an_invalid_use_of_an_imported_model_names_its_cause() {
    let fixture = TestDirectory::with_files(&[("m.prism", MODEL), ("t.rlp", HEADER)]);
    for (expression, expected) in [
        ("M", "`M` requires arguments: `M(N, lucky)`"),
        ("M(1)", "the constant `lucky` of `M` has no value"),
        ("M(1, true, 2)", "`M` takes 2 arguments, found 3"),
        ("M(1, true, N: 2)", "`M` takes no argument named `N`"),
        ("M(1/2, true)", "expected an integer for the constant `N`"),
        ("M(1, 1)", "expected a boolean for the constant `lucky`"),
        ("M(1, true, rewards: go)", "the model has no reward structure `go`"),
        ("M(1, true, until: go)", "expected a label of the model"),
        ("M(0, true)", "m.prism:3:23"),
        ("has_label(M(1, true), (0, false), go)", "expected a label of the model"),
        ("max_reach_probability(M(1, true), go)", "expected a list of states, or a label"),
        ("optimal_value(M(1, true), from: 0)", "expected a state (s, done)"),
        ("optimal_value(M(1, true), from: (2, true))", "`s` is 2, which is outside its range 0..1"),
    ] {
        fixture.assert_input_error(&["eval", "t.rlp", expression], expected);
    }
}

#[test]
fn an_unreachable_state_with_unlisted_choices_is_undecided() {
    let model = "mdp module m s : [0..1]; [go] true -> true; [go] s=1 -> true; endmodule";
    let fixture = TestDirectory::with_files(&[("m.prism", model), ("t.rlp", HEADER)]);
    let output = fixture.run(&["eval", "t.rlp", "optimal_value(M, from: 1)"]);
    assert!(
        output.status == 3 && output.stderr.contains("2 choices with the label go"),
        "{output:?}"
    );
}
