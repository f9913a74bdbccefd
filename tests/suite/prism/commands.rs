//! The commands on a PRISM model and its properties file.

use crate::cli_harness::{TestDirectory, assert_output_snapshot};

const MODEL: &str = include_str!("../../../problems/prism/retransmission.prism");
const PROPERTIES: &str = r#"// A constant, a label, a formula, and a property that another one names.
const int deadline;
label "over" = "done" | "failed";
formula is_idle = c = 0;
"likely": P>=0.9 [ F "done" ];
P=? [ F<=deadline // a comment inside a property
      "over" ]
"stays likely": filter(forall, "likely", is_idle & !"over");
"#;
const ARGUMENTS: [&str; 6] = [
    "--properties",
    "m.props",
    "--set=N=1",
    "--set=RETRIES=1",
    "--set=deadline=2",
    "--set=loss=1/4",
];

fn create_fixture() -> TestDirectory {
    TestDirectory::with_files(&[("m.prism", MODEL), ("m.props", PROPERTIES)])
}

#[test]
fn check_gives_proofs_and_recheck_needs_the_certificate() {
    let fixture = create_fixture();
    let run = |command: &[&str]| fixture.run(&[command, &ARGUMENTS, &["--proof"]].concat());
    let checked = run(&["check", "m.prism", "--certificate", "c.json"]);
    assert_output_snapshot("prism-check", &checked.stdout);
    assert_eq!((checked.status, &run(&["recheck", "m.prism", "c.json"])), (1, &checked));

    fixture.get_stdout(
        &[
            &["check", "m.prism", "--certificate", "other.json"],
            &ARGUMENTS[..],
            &["--set=loss=1/100"],
        ]
        .concat(),
    );
    let mismatched = run(&["recheck", "m.prism", "other.json"]);
    assert_eq!(mismatched.status, 3, "{mismatched:?}");
}

#[test]
fn eval_solve_and_tree_take_a_model() {
    let fixture = create_fixture();
    let get_output = |command: &[&str]| fixture.get_stdout(&[command, &ARGUMENTS].concat());
    assert_eq!(get_output(&["eval", "m.prism", r#"R=? [ F "over" ]"#]), "5/4\n");
    assert_eq!(get_output(&["eval", "m.prism", r#"R=? [ F "done" ]"#]), "inf\n");
    assert_eq!(get_output(&["eval", "m.prism", r#""likely""#]), "true\n");
    assert_eq!(get_output(&["eval", "m.prism", r#"hitting_time(Model, "deadlock")"#]), "5/2\n");
    assert!(get_output(&["solve", "m.prism"]).contains("5/4"));
    assert!(get_output(&["tree", "m.prism", "--depth=1"]).contains("sent=0, losses=0, c=2"));
}

#[test]
fn a_misused_properties_file_is_an_error() {
    let fixture = create_fixture();
    fixture.write("t.rlp", "claim true");
    fixture.assert_input_error(
        &["check", "t.rlp", "--properties", "m.props"],
        "requires a PRISM model",
    );
    fixture.assert_input_error(
        &["check", "m.prism", "--properties", "none.props"],
        "cannot read none.props",
    );
    fixture.assert_input_error(
        &["check", "m.prism", "--set=N=1", "--set=RETRIES=1"],
        "`--properties`",
    );
    let overwrite = [&["check", "m.prism", "-o", "m.props"], &ARGUMENTS[..]].concat();
    assert_eq!(fixture.run(&overwrite).status, 2);
    assert_eq!(fixture.read("m.props"), PROPERTIES);
}

#[test]
fn every_saved_form_gives_the_same_verdicts() {
    let encoders: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.replace("  ", "\u{a0}\t").replace('\'', "’").into(),
    ];
    let fixture = create_fixture();
    let check = || fixture.run(&[&["check", "m.prism"], &ARGUMENTS[..]].concat());
    let expected = check();
    for encode in encoders {
        fixture.write("m.prism", encode(MODEL));
        fixture.write("m.props", encode(PROPERTIES));
        assert_eq!(check(), expected);
    }
}

#[test]
fn an_unsupported_property_is_undecided_and_the_others_are_checked() {
    let properties = [
        r#""bounded": Pmax=? [ F^{rew{"time"}<=3} "done" ]"#,
        r#"P>=0.9 [ F "done" ]"#,
        "S=? [ c=0 ] * 2",
        "(c=0)",
        "multi(Pmax=? [ F c=1 ], P>=0.5 [ F c=2 ])",
        "const int deadline;",
        r#""bounded" > 0"#,
        "filter(print, c)",
        r#"P>=1 [ G F "done" ]"#,
        r#"P>=1 [ F "done" ]"#,
    ];
    let fixture = create_fixture();
    let check = || fixture.run(&[&["check", "m.prism"], &ARGUMENTS[..]].concat());
    for separator in ["\n", ";\n"] {
        fixture.write("m.props", properties.join(separator).replace(";;", ";"));
        let output = check();
        let markers = output.stdout.lines().filter_map(|line| line.chars().next());
        let markers: String = markers.filter(|marker| "✓✗?".contains(*marker)).collect();
        assert_eq!(markers, "?✓?✓????✗", "{output:?}");
        assert!(output.stdout.contains("the operator `multi` is not supported"), "{output:?}");
    }
    fixture.write("m.props", "const int deadline; S=? [ c=0 ]");
    assert_eq!(check().status, 3);
    fixture.write("m.props", "const int deadline; S=? [ c=0 \n P>=1 [ F c=1 ]");
    assert_eq!(check().status, 2);
}

/// The property holds if and only if `weight` is at most 2.
fn create_parametric_fixture() -> TestDirectory {
    let model = "dtmc const double weight;
        module m x : [0..2]; [] x=0 -> weight/10 : (x'=1) + 1-weight/10 : (x'=2); endmodule";
    TestDirectory::with_files(&[("m.prism", model), ("m.props", "P<=0.2 [ F x=1 ]")])
}

#[test]
fn a_verdict_states_the_default_interval_of_an_unset_constant() {
    let fixture = create_parametric_fixture();
    let stdout = fixture.get_stdout(&["check", "m.prism", "--properties=m.props"]);
    assert!(stdout.contains("0 < weight < 1, since the constant weight is not set"), "{stdout}");
    let stdout =
        fixture.get_stdout(&["check", "m.prism", "--properties=m.props", "--set=weight=[0,2]"]);
    assert!(!stdout.contains("is not set"), "{stdout}");
}

#[test]
fn the_last_setting_of_a_constant_applies() {
    let fixture = create_parametric_fixture();
    let get_status = |first, last| {
        fixture.run(&["check", "m.prism", "--properties=m.props", first, last]).status
    };
    assert_eq!(get_status("--set=weight=1", "--set=weight=[0,10]"), 1);
    assert_eq!(get_status("--set=weight=[0,10]", "--set=weight=1"), 0);
}
