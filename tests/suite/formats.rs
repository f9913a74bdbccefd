//! Models in other formats, read through the library.

use std::fmt::Write;
use std::path::Path;

use proptest::prelude::*;
use rlproof::claims::{Detail, Options, Problem};
use rlproof::math::Rational;
use rlproof::model::Allowance;
use rlproof::render::{Format, report};
use rlproof::solve::Solvers;

use crate::support::{create_seeded_config, resolve_project_path};

#[track_caller]
pub fn eval(name: &str, text: &str, expression: &str) -> String {
    let mut problem = Problem::parse(Path::new(name), text, &[])
        .unwrap_or_else(|error| panic!("{error}\n{text}"));
    let expression = problem.expression("<test>", expression, &[]).unwrap();
    let pieces = problem.evaluate(&expression, &[], &Solvers, &Allowance::default());
    pieces.unwrap_or_else(|error| panic!("{error}\n{text}"))[0].value.to_string()
}

/// Returns the location and the message of the error in `text`.
fn get_error_message(name: &str, text: &str) -> String {
    let Err(error) = Problem::parse(Path::new(name), text, &[]) else {
        panic!("this was read:\n{text}")
    };
    let (line, column) = error.sources.get_line_and_column(error.diagnostic.span.unwrap());
    let help = error.diagnostic.help.as_ref().map(|help| format!(" ({help})")).unwrap_or_default();
    format!("{line}:{column}: {}{help}", error.diagnostic.message)
}

const ROOMS: &str = "states: hall den yard\nactions: go\n";

/// Returns the distribution of the room after one step of the model with `entries`.
fn predict_next_room(entries: &str) -> String {
    let text = format!("{ROOMS}observations: hall den yard\nO: go identity\n{entries}");
    eval("rooms.pomdp", &text, "[predict(Model, [], go)[room] for room in observations]")
}

#[test]
fn every_start_syntax_is_parsed() {
    for (start, expected) in [
        ("", "[1/3, 1/3, 1/3]"),
        ("start: uniform", "[1/3, 1/3, 1/3]"),
        ("start: .5 0 5e-1", "[1/2, 0, 1/2]"),
        ("start: 0 1 0", "[0, 1, 0]"),
        ("start: den", "[0, 1, 0]"),
        ("start: 2", "[0, 0, 1]"),
        ("start: hall yard", "[1/2, 0, 1/2]"),
        ("start: 0 1 2", "[1/3, 1/3, 1/3]"),
        ("start include : 1 yard", "[0, 1/2, 1/2]"),
        ("start exclude: den", "[1/2, 0, 1/2]"),
    ] {
        assert_eq!(predict_next_room(&format!("{start}\nT: go identity")), expected, "{start}");
    }
}

#[test]
fn every_transition_syntax_is_parsed() {
    for (entries, expected) in [
        ("T:go uniform", "[1/3, 1/3, 1/3]"),
        ("T: go 1 0 0  0.25 0.75 0  0 0 1", "[1/4, 3/4, 0]"),
        ("T: * : * 0 0 +1.", "[0, 0, 1]"),
        ("T: go : * reset", "[0, 1, 0]"),
        ("T: go identity T: 0 : den uniform", "[1/3, 1/3, 1/3]"),
        ("T: * : * : * 0.5 T: go : * : 0 0", "[0, 1/2, 1/2]"),
        ("T: go : den : hall 0.9 T: go identity", "[0, 1, 0]"),
        ("T: * : * : * 0 T: * : * : yard 0.3 T: * : * : yard 1", "[0, 0, 1]"),
        ("T: go : * 0.333333 0.333333 0.333333", "[1/3, 1/3, 1/3]"),
        ("T: go : * 0.333333 0.333333 0.333334", "[333333/1000000, 333333/1000000, 166667/500000]"),
        ("T: go : * 0.33333333333333337 6.666666666666666297e-01 0", "[1/3, 2/3, 0]"),
        ("T: go : * 0.95 0.050000000000000044 0", "[19/20, 1/20, 0]"),
    ] {
        assert_eq!(predict_next_room(&format!("start: den\n{entries}")), expected, "{entries}");
    }
}

#[test]
fn every_payoff_syntax_is_parsed() {
    // From state 1, the next state is uniform on 0 and 1, and observation 1 has probability 1/4 or
    // 1.
    let pomdp = "states: 2 actions: 1 observations: 2 start: 1 T: 0 uniform O: 0 0.75 0.25 0 1\n";
    let mdp = "states: 2 actions: 1 start: 1 T: 0 uniform\n";
    for (model, entries, expected) in [
        (pomdp, "", "0"),
        (pomdp, "R: * : * : * : 1 8", "5"),
        (pomdp, "R: 0 : 1 : 0 8 16", "5"),
        (pomdp, "R: 0 : 1 8 16 100 2", "6"),
        (pomdp, "R: * : * : * : * 4 R: 0 : 1 : 1 : * -4", "0"),
        (pomdp, "R: 0 : 1 : 1 : * -4 R: * : * : * : * 4", "4"),
        (mdp, "R: 0 : 1 : 0 3", "3/2"),
        (mdp, "R: 0 : 1 : 0 : * 3", "3/2"),
        (mdp, "R: 0 : 1 2 6", "4"),
        (mdp, "R: 0 100 100 2 8", "5"),
    ] {
        let value =
            eval("m.pomdp", &format!("{model}{entries}"), "optimal_value(Model, horizon: 1)");
        assert_eq!(value, expected, "{entries}");
    }
}

#[test]
fn keywords_are_valid_names_and_comments_may_interrupt() {
    let text = "values : cost discount:0.5 states: start T # the goal\n goal-1 actions: L R O
        start: start T:*:*:goal-1 1 R:L:*:* 3 R : R : * : * 2 R:O:*:* 4 R:*:goal-1:* 1";
    assert_eq!(eval("M.MDP", text, "(optimal_value(Model), optimal_actions(Model))"), "(3, [R])");
    assert_eq!(eval("M.MDP", text, "optimal_value(Model, from: \"goal-1\")"), "2");
    assert_eq!(eval("M.MDP", text, "optimal_value(Model, from: T)"), "3");
}

const GYMNASIUM: &str = r#"{
  "0": {"0": [[0.33333333333333337, 1, 3, false], [0.3333333333333333, 1, 3, false], [0.33333333333333337, 2, 6, true]],
        "1": [[1.0, 0, 1, false]]},
  "1": {"1": [[1, 1, 1.5, false]]},
  "2": {"0": [[1.0, 2, 100, true]]}
}"#;

#[test]
fn gymnasium_outcomes_add_up_and_terminate() {
    let compute_value =
        |from| eval("P.json", GYMNASIUM, &format!("optimal_value(Model, discount: 1/2{from})"));
    assert_eq!(
        [compute_value(", from: 0"), compute_value(", from: 1"), compute_value(", from: 2")],
        ["5", "3", "100"]
    );
}

#[test]
fn toolbox_rewards_come_in_three_shapes() {
    for (rewards, expected) in [
        ("[2, 4]", "[2, 2]"),
        ("[[1, 2], [3, 4]]", "[1, 2]"),
        ("[[[2, 4], [9, 9]], [[9, 7], [9, 9]]]", "[3, 7]"),
    ] {
        let text = format!(
            r#"{{"start": 0, "R": {rewards}, "P": [[[0.5, 0.5], [0, 1]], [[0, 1], [1, 0]]]}}"#
        );
        assert_eq!(
            eval("m.json", &text, "[optimal_action_value(Model, a, horizon: 1) for a in actions]"),
            expected
        );
    }
}

#[test]
fn json_start_has_three_forms() {
    let table = r#"{"3": {"0": [[1, 3, 4, true]]}, "7": {"0": [[1, 7, 8, true]]}}"#;
    for (start, expected) in [("7", "8"), ("[0.75, 0.25]", "5"), (r#"{"7": 0.75, "3": 0.25}"#, "7")]
    {
        let text = format!(r#"{{"P": {table}, "start": {start}}}"#);
        assert_eq!(eval("m.json", &text, "optimal_value(Model)"), expected);
    }
}

#[test]
fn infinite_payoff_marks_an_unavailable_action() {
    for model in [
        r#""P": [[[NaN, NaN], [0, 1]], [[1, 0], [0, 1]]], "R": [[-Infinity, -2], [0, 0]]"#,
        r#""P": [[[0.5, 0.5], [0, 1]], [[1, 0], [0, 1]]],
           "R": [[[9, -Infinity], [0, 0]], [[-2, -Infinity], [0, 0]]]"#,
        r#""P": [[[0]], [[1]]], "R": [[Infinity, 2]], "values": "cost""#,
        r#""0": {"0": [[1, 0, -Infinity, false]], "1": [[1, 0, -2, false], [0, 0, -Infinity, true]]}"#,
    ] {
        let query = "optimal_actions(Model, horizon: 1, from: 0)";
        assert_eq!(eval("m.json", &format!("{{{model}}}"), query), "[1]", "{model}");
    }
}

#[test]
fn unusual_names_and_detached_signs_are_read() {
    let text = "states: (0,0) 5-15yrs\n start\n state1 stateB\nactions: + - start: 5-15yrs
        T: * identity R: - : * : *-5 R: + : 1 : 1 - 3";
    let query = "[optimal_action_value(Model, a, horizon: 1) for a in actions]";
    assert_eq!(eval("m.mdp", text, query), "[-3, -5]");
}

#[test]
fn wrapped_list_of_names_is_read() {
    for entries in ["R: * : d : * 4", "R: * : 3 : * 4", "R: * : * 4 0 0 0"] {
        let text = format!("states: a b\nc d\nactions: 1 T: * identity {entries}");
        assert_eq!(eval("m.mdp", &text, "optimal_value(Model, horizon: 1)"), "1", "{entries}");
    }
}

#[test]
fn unreferenced_line_after_names_is_an_error() {
    let assert_rejected = |names: &str, line: &str| {
        let text = format!("states: 1\nactions:{names}\n{line}\nT: * identity");
        let message = get_error_message("m.mdp", &text);
        let location = format!("{}:", 2 + names.lines().count());
        assert!(message.starts_with(&location) && message.contains("no entry refers"), "{message}");
    };
    for names in [" a", " a b", "\n  a\n  b"] {
        for line in ["TODO", "[transitions]"] {
            assert_rejected(names, line);
        }
    }
    for names in [" a b", "\na\nb"] {
        for line in ["discount0.9", "  gamma=0.9", "valuescost", "discount", "*****"] {
            assert_rejected(names, line);
        }
    }
    for names in ["\na\nb", " a\n  b", "\n  a\n  b"] {
        let text = format!("states: 1\nactions:{names}\nT: * identity");
        assert_eq!(eval("m.mdp", &text, "[x for x in actions]"), "[a, b]");
    }
}

#[test]
fn repeated_setting_must_have_the_same_value() {
    let model = "discount: 0.5 values: cost states: 1 actions: 1 T: * identity R: * : * : * 1\n";
    for keyword_and_value in ["discount: 0.9", "values: reward"] {
        let message = get_error_message("m.mdp", &format!("{model}{keyword_and_value}"));
        assert!(message.starts_with("2:1: ") && message.contains("given twice"), "{message}");
    }
    let text = format!("{model}discount: 1/2 values: costs");
    assert_eq!(eval("m.mdp", &text, "optimal_value(Model)"), "2");
}

#[test]
fn random_doubles_stay_as_typed() {
    let digits: Vec<i64> =
        (1..=40).map(|n: i64| 10_i64.pow(14) + n.pow(9) % 999_983 * 77_777_771).collect();
    let row: Vec<String> = digits.iter().map(|digits| format!("{digits}1e-18")).collect();
    let literal_sum: i64 = digits.iter().map(|digits| 10 * digits + 1).sum();
    // The last probability leaves the row short of 1 by less than 1e-6.
    let millionths = (10_i64.pow(18) - literal_sum) / 10_i64.pow(12);
    let text =
        format!("states: 41 actions: 1 T: 0 : * {} {millionths}e-6 R: * : * : 0 1", row.join(" "));
    let expected = Rational::new(10 * digits[0] + 1, literal_sum + millionths * 10_i64.pow(12));
    assert_eq!(eval("m.mdp", &text, "optimal_value(Model, horizon: 1)"), expected.to_string());
}

#[test]
fn a_proof_lists_what_was_assumed_in_reading() {
    let directory = tempfile::tempdir().unwrap();
    let model =
        format!("{ROOMS}T: go : * 0.333333 0.333333 0.333333\nR: * : * : * 0.30000000000000004");
    std::fs::write(directory.path().join("rooms.mdp"), model).unwrap();
    let text = "import \"rooms.mdp\" as Rooms\nclaim optimal_value(Rooms, horizon: 2) == 0.6";
    let problem = Problem::parse(&directory.path().join("claims.rlp"), text, &[]).unwrap();
    let options = Options { detail: Detail::Summary, ..Options::default() };
    let proof = report(&problem.check(&Solvers, &options).unwrap(), Format::Text);
    let proof = proof.split_whitespace().collect::<Vec<_>>().join(" ");
    for assumption in ["0.30000000000000004 is 3/10", "`T: go : hall` sums to 0.999999, and 2 more"]
    {
        assert!(proof.contains(assumption), "{proof}");
    }
}

#[test]
fn malformed_file_errors_have_location_and_cause() {
    let preambles = [
        "",
        "actions: 2\nT: 0 identity",
        "states: 0",
        "states: 1000001",
        "states: 99999999999999999999999",
        "states: 1000000 actions: 6",
        "states: 100000 actions: 1 T: 0 uniform",
        "states: a b a",
        "states: 1 2 3",
        "states: a\nstates: b",
        "states: a b\naction: go",
        "states 2",
        "start: 1\nstates: 2",
        "discount: 1.5",
        "discount: 0,9",
        "discount: 1e999999999999",
        "values: profit",
        "states: a b // two",
        "states: a b % two",
        "states: a, b",
        "states: [a b]",
        "states: s0 ... s9",
        "states: 1O",
        "actions: x values cost",
        "actions: x\nvalues=cost",
        "actions: x\nVals cost",
        "actions: x\nobservation near far",
        "states: a b\nactions: x\nstrat a",
        "states: a b\nactions: x\nT x identity",
    ];
    let entries = [
        "",
        "T: go : * 0.5 0.6 0",
        "T: go : * 0.3333 0.3333 0.3333",
        "T: go : * 1.5 -0.5 0",
        "T: go\n1 0 0\n0 1 0\n0 1\nR: * : * : * 1",
        "T: go : hall 1 0 0 0",
        "T: go : hall : den",
        "T: go : hall : den NaN",
        "T: go : hal : den 1",
        "T: go : 3 : den 1",
        "T: go identity\nO: go uniform",
        "T: go identity\nobservations: 2",
        "T: go identity\nR: go : * : * : 1 5",
        "T: go reset\nstart: den",
        "start: 0.5 0.5",
        "start: 1 0",
        "start: 0 0 2\nT: go identity",
        "the only action\nT: * identity",
        "start: 0.5 0.4 0\nT: go identity",
        "start exclude: hall den yard",
        "observations: 2\nT: go identity",
    ];
    let json = [
        "",
        "[]",
        "{}",
        "{\"0\": {\"0\": [[1, 0, 0, false]]\n",
        r#"{"0": {"0": [[1, 0, NaN, false]]}}"#,
        r#"{"0": {"0": [[0.9, 0, 0, false]]}}"#,
        r#"{"0": {"0": [[1, 1, 0, false]]}}"#,
        r#"{"0": {"0": [[1, 0, 0]]}}"#,
        r#"{"0": {"0": [["1", 0, 0, false]]}}"#,
        r#"{"0": {"0": [[1, 0, 0, "no"]]}}"#,
        r#"{"0": {"0": [], "0": []}}"#,
        r#"{"home": {}}"#,
        r#"{"1": {"0": [[1, 1, 0, false]]}, "start": 0}"#,
        r#"{"P": [[[1]]], "R": [1], "start": [0.5]}"#,
        r#"{"P": [[[1]]], "R": [1], "start": [1, 0]}"#,
        r#"{"P": [[[1]]], "R": [1], "start": null}"#,
        r#"{"P": [[[1]]], "R": [1], "discount": 1.0000000000000002}"#,
        r#"{"P": [[[1]]], "R": [1], "values": "loss"}"#,
        r#"{"P": [[[1]]], "R": [Infinity]}"#,
        r#"{"P": [[[1]]], "R": [-Infinity], "values": "cost"}"#,
        r#"{"P": [[[NaN]]], "R": [1]}"#,
        r#"{"P": [[[1]]]}"#,
        r#"{"P": [[[1]]], "R": [1], "gamma": 0.9}"#,
        r#"{"P": [[[1, 0], [1]]], "R": [1, 2]}"#,
        r#"{"P": [[[1, 0], [1, 0]]], "R": [[1, 2]]}"#,
        r#"{"P": [[[1, 0], [1, 1]]], "R": [1, 2]}"#,
    ];
    let cassandra = preambles
        .map(String::from)
        .into_iter()
        .chain(entries.map(|entry| format!("{ROOMS}{entry}")));
    let files =
        cassandra.map(|text| ("m.pomdp", text)).chain(json.map(|text| ("m.json", text.to_owned())));
    let mut messages = String::new();
    for (name, text) in files {
        writeln!(
            messages,
            "{name}: {}\n  {}",
            text.replace('\n', " ⏎ "),
            get_error_message(name, &text)
        )
        .unwrap();
    }
    insta::with_settings!({
        snapshot_path => resolve_project_path("snapshots/formats"),
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, {
        insta::assert_snapshot!("malformed", messages);
    });
}

proptest! {
    #![proptest_config(create_seeded_config(400))]

    #[test]
    fn mutated_file_parses_or_has_valid_error_span(
        is_json in any::<bool>(),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..4_usize, "[-0-9e.:*#é\\[\\]{}\",TOR\n ]{0,3}"), 1..4),
    ) {
        let lathe = include_str!("../../problems/hidden-state/lathe.pomdp");
        let (name, original) = if is_json { ("m.json", GYMNASIUM) } else { ("m.pomdp", lathe) };
        let mut characters: Vec<char> = original.chars().collect();
        for (index, length, inserted) in edits {
            let start = index.index(characters.len());
            characters.splice(start..characters.len().min(start + length), inserted.chars());
        }
        let text: String = characters.into_iter().collect();
        if let Err(error) = Problem::parse(Path::new(name), &text, &[]) {
            prop_assert!(text.get(error.diagnostic.span.unwrap().range()).is_some());
        }
    }
}
