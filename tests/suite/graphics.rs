//! `tree`, `solve` and `plot`.

use serde_json::{Value as Json, json};

use crate::cli_harness::{
    METACHARACTER_PROBLEM, TestDirectory, assert_output_snapshot, run_command,
};

const MODELS: &str = "actions l, r
observations V, H
param p in [0, 1]
objective loss, discount 1/2
loss {V: 0, H: 1}
environment Gate(good) {
  var place: {start, heaven, hell} = start
  step(a) {
    if place == start { place = if a == good then heaven else hell }
    observe if place == heaven then V else H
  }
}
environment Coin { step(a) { observe ~ {V: 1/3, H: 2/3} } }
environment Reader { step(a) { let b ~ policy_at([]); observe if a == b then H else V } }
let Left = Gate(l)
let Right = Gate(r)
let zeta = {Left: 0.4, Right: 0.6}
let states = 7
";

/// Each step costs 1 until the corner (0, 0), so a value is minus the distance to it.
const ROOM: &str = "actions north, south, east, west
objective reward
let moves = {north: (-1, 0), south: (1, 0), east: (0, 1), west: (0, -1)}
mdp Room {
  var cell = (1, 2)
  step(a) {
    cell = (min(max(cell[0] + moves[a][0], 0), 1), min(max(cell[1] + moves[a][1], 0), 2))
    reward -1
    if cell == (0, 0) { terminate }
  }
}
let states = 7
";

fn create_fixture() -> TestDirectory {
    TestDirectory::with_files(&[
        ("m.rlp", MODELS),
        ("room.rlp", ROOM),
        ("awkward.rlp", METACHARACTER_PROBLEM),
    ])
}

/// Returns the text elements of `svg`, which must be well-formed.
fn extract_svg_texts(svg: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    texts.filter_map(|node| Some(node.text()?.trim().to_owned())).collect()
}

const GRAPHS: [(&str, &[&str]); 7] = [
    ("posteriors", &["tree", "m.rlp", "--env", "zeta", "--depth", "1"]),
    (
        "by-hypothesis",
        &["tree", "m.rlp", "--env", "mixture(zeta)", "--depth", "1", "--by-hypothesis"],
    ),
    ("policy", &["tree", "m.rlp", "--env", "Left", "--policy", "always({l: 1 - p, r: p})"]),
    ("merged", &["tree", "m.rlp", "--env", "Left", "--merge"]),
    (
        "predictor",
        &[
            "tree",
            "m.rlp",
            "--env",
            "Reader",
            "--policy",
            "always({l: 1/3, r: 2/3})",
            "--depth",
            "1",
        ],
    ),
    ("controller", &["solve", "m.rlp", "--env", "zeta"]),
    ("states", &["tree", "room.rlp", "--merge", "--policy", "always({north: 1/2, west: 1/2})"]),
];

#[test]
fn each_kind_of_graph_has_a_snapshot_and_is_drawn() {
    let fixture = create_fixture();
    for (name, arguments) in GRAPHS {
        let dot = fixture.get_stdout(&[arguments, &["--format", "dot"]].concat());
        assert_output_snapshot(&format!("{name}.dot"), &dot);
        let svg = fixture.get_stdout(&[arguments, &["--format", "svg"]].concat());
        let lines = extract_svg_texts(&svg);
        assert!(
            lines.len() > 3 && lines.iter().all(|line| dot.contains(line)),
            "{name}: {lines:?}"
        );
    }
}

#[test]
fn names_are_escaped_in_svg() {
    let fixture = create_fixture();
    let tree = extract_svg_texts(&fixture.get_stdout(&["tree", "awkward.rlp", "--format", "svg"]));
    assert!(
        tree.contains(&r#""<i>&amp;</i>""#.to_owned()) && tree.contains(&r#""]]>""#.to_owned()),
        "{tree:?}"
    );
    let expression = r#"if "<i>&amp;</i>" in actions then γ else 0"#;
    assert!(
        extract_svg_texts(&fixture.get_stdout(&["plot", "awkward.rlp", expression]))
            .contains(&expression.to_owned())
    );
}

#[test]
#[ignore = "needs Graphviz"]
fn graphviz_accepts_every_graph_and_keeps_names() {
    let fixture = create_fixture();
    let run_graphviz = |arguments: &[&str]| {
        let dot = fixture.get_stdout(&[arguments, &["--format", "dot"]].concat());
        let result = run_command(fixture.create_command("dot").arg("-Tsvg").write_stdin(dot));
        assert_eq!(result.status, 0, "{}", result.stderr);
        extract_svg_texts(&result.stdout[result.stdout.find("<svg").unwrap()..])
    };
    assert!(GRAPHS.iter().all(|(_, arguments)| !run_graphviz(arguments).is_empty()));
    let names = run_graphviz(&["tree", "awkward.rlp"]);
    for name in [r#""a\"b\\N""#, r#""<i>&amp;</i>""#] {
        assert!(names.contains(&name.to_owned()), "{name} is not in {names:?}");
    }
}

#[test]
fn a_tree_too_big_to_read_suggests_merging() {
    let fixture = create_fixture();
    let build_arguments = |extra_arguments: &[&'static str]| {
        [&["tree", "m.rlp", "--env", "Coin"], extra_arguments].concat()
    };
    let large = fixture.run(&build_arguments(&["--depth", "4"]));
    assert!(
        large.status == 0 && large.stderr.contains("too large to read; try `--merge`"),
        "{}",
        large.stderr
    );
    fixture.assert_input_error(
        &build_arguments(&["--depth", "6", "--format", "svg"]),
        "too large for SVG",
    );
    fixture.assert_input_error(&build_arguments(&["--depth", "99"]), "--merge");
    assert_eq!(fixture.run(&build_arguments(&["--depth", "99", "--merge"])).stderr, "");
}

#[test]
fn svg_is_limited_by_the_layout_size() {
    let text = "actions a, b
                mdp Tangle(n) { var s = 0; step(x) { let k ~ uniform(1..3); s = (7 * s + k) % n } }";
    let fixture = TestDirectory::with_files(&[("tangle.rlp", text)]);
    let build_arguments =
        |model| ["tree", "tangle.rlp", "--merge", "--format", "svg", "--env", model];
    // Each of 20 states has 2 actions with 3 outcomes, and one more edge marks the start.
    assert_eq!(
        fixture.get_stdout(&build_arguments("Tangle(20)")).matches("<path").count(),
        20 * 2 * 4 + 1
    );
    fixture.assert_input_error(&build_arguments("Tangle(500)"), "--format dot");
}

#[test]
fn invalid_model_arguments_are_input_errors() {
    let fixture = create_fixture();
    fixture.assert_input_error(&["tree", "m.rlp"], "several models");
    fixture
        .assert_input_error(&["tree", "m.rlp", "--env", "3"], "expected an environment or a prior");
    fixture.assert_input_error(
        &["tree", "m.rlp", "--env", "Coin", "--policy", "l"],
        "expected a policy",
    );
    fixture.assert_input_error(
        &["tree", "m.rlp", "--env", "Coin", "--by-hypothesis"],
        "requires a prior",
    );
    fixture.assert_input_error(&["tree", "m.rlp", "--env", "Reader"], "--policy");
    fixture.assert_input_error(&["solve", "room.rlp", "--discount", "2"], "--discount:1:1");
}

#[test]
fn solve_gives_every_optimal_action_of_every_state() {
    let fixture = create_fixture();
    assert_output_snapshot("room.txt", &fixture.get_stdout(&["solve", "room.rlp"]));
    fixture.get_stdout(&["solve", "room.rlp", "-o", "room.svg"]);
    let svg = fixture.read("room.svg");
    // Two of the five states have two optimal actions. The first square is terminal.
    assert_eq!(svg.matches("<polygon").count(), 7);
    assert_eq!(extract_svg_texts(&svg)[..2], ["0", "-1"]);
}

#[test]
fn solve_takes_a_discount_and_a_horizon() {
    let arguments =
        ["solve", "room.rlp", "--discount", "1/2", "--horizon", "2", "--format", "json"];
    let document: Json = serde_json::from_str(&create_fixture().get_stdout(&arguments)).unwrap();
    let solution = &document["solutions"][0];
    assert_eq!(solution["value"], json!({"exact": "-3/2", "float": -1.5}));
    assert_eq!(solution["states"][0]["value"]["exact"], "-1");
    assert_eq!(solution["states"][0]["actions"], json!(["west"]));
}

#[test]
fn solve_gives_a_controller_for_hidden_state() {
    let fixture = create_fixture();
    assert_output_snapshot(
        "controller.txt",
        &fixture.get_stdout(&["solve", "m.rlp", "--env", "zeta"]),
    );
    assert_output_snapshot(
        "controller.json",
        &fixture.get_stdout(&["solve", "m.rlp", "--env", "zeta", "--format", "json"]),
    );
}

#[test]
fn solve_splits_where_the_solution_depends_on_a_parameter() {
    let text = create_fixture().get_stdout(&[
        "solve",
        "m.rlp",
        "--env",
        "{Left: p/2 + 1/4, Right: 3/4 - p/2}",
    ]);
    let lines =
        text.lines().filter(|line| line.starts_with("for ") || line.starts_with("Optimal first"));
    let summaries: Vec<&str> =
        lines.map(|line| line.trim_start_matches("Optimal first actions: ")).collect();
    assert_eq!(
        summaries,
        ["for 0 <= p < 1/2", "r", "for p = 1/2", "l, r", "for 1/2 < p <= 1", "l"]
    );
}

#[test]
fn solve_accepts_a_hypothesis_and_a_policy_dependent_environment() {
    let fixture = create_fixture();
    let run_solve =
        |model| fixture.get_stdout(&["solve", "m.rlp", "--env", model, "--horizon", "1"]);
    // In both models the uniform policy is optimal, with expected loss 1/2.
    assert!(run_solve("credal([Left, Right])").contains("Maximin value: 1/2 (0.5)\nAttained by: "));
    assert!(run_solve("Reader").contains("Optimal value: 1/2 (0.5)\n"));
    fixture.assert_input_error(
        &["solve", "m.rlp", "--env", "[Left, Right]"],
        "uniform([Left, Right])",
    );
}

#[test]
fn solve_reports_omitted_results() {
    let text = "actions go, fall
                objective loss
                mdp Pit { var s = 0; step(a) { loss 1; if s == 0 and a == go { terminate }; s = 1 } }";
    let output = TestDirectory::with_files(&[("pit.rlp", text)]).get_stdout(&["solve", "pit.rlp"]);
    assert!(
        output.contains("Optimal value: 1\n") && output.contains("Omitted: the state 1, since"),
        "{output}"
    );
}

#[test]
fn a_plot_marks_its_breakpoints() {
    let fixture = create_fixture();
    let run_plot = |arguments: &[&str]| {
        extract_svg_texts(&fixture.get_stdout(&[&["plot", "m.rlp"], arguments].concat()))
    };
    let both = run_plot(&["max(p, 1/3)", "max(p^2, 1/2)"]);
    assert!(both.contains(&"1/3".to_owned()) && both.contains(&"0.707".to_owned()), "{both:?}");
    assert!(!run_plot(&["max(p, 1/3)", "--over", "p in [1/2, 1]"]).contains(&"1/3".to_owned()));
    let squares = fixture.get_stdout(&["plot", "m.rlp", "m^2", "--over", "m in 1..10"]);
    assert!(
        squares.matches("<circle").count() == 10
            && extract_svg_texts(&squares).contains(&"100".to_owned())
    );
}

#[test]
fn a_plot_needs_numbers_and_one_axis() {
    let fixture = create_fixture();
    fixture.assert_input_error(&["plot", "awkward.rlp", "γ + μ_1"], "--set μ_1=");
    fixture.assert_input_error(&["plot", "m.rlp", "p + m", "--over", "m in 1..3"], "--set p=");
    fixture.assert_input_error(&["plot", "m.rlp", "p > 0"], "expected a number");
    fixture.assert_input_error(&["plot", "room.rlp", "1"], "no param");
    fixture.assert_input_error(&["plot", "room.rlp", "m", "--over", "m in 1..1"], "at least two");
    fixture.assert_input_error(
        &["plot", "room.rlp", "10^(100 * m)", "--over", "m in 1..9"],
        "too large",
    );
}

#[test]
fn solve_agrees_with_queries_on_long_fractions() {
    let text = "actions left, right, twin
                objective loss, discount 0.9 + 7^-90, normalized
                mdp Walk {
                  var s = 0
                  step(a) {
                    let slips ~ flip(1 / (s + 3))
                    s = (s + if (a == left) != slips then 29 else 1) % 30
                    loss s^2 % 11
                  }
                }";
    let fixture = TestDirectory::with_files(&[("walk.rlp", text)]);
    let run_to_json = |arguments: &[&str]| -> Json {
        serde_json::from_str(&fixture.get_stdout(&[arguments, &["--format", "json"]].concat()))
            .unwrap()
    };
    let evaluated =
        "[(s, optimal_value(Walk, from: s), optimal_actions(Walk, from: s)) for s in 0..29]";
    let (evaluated, solved) =
        (run_to_json(&["eval", "walk.rlp", evaluated]), run_to_json(&["solve", "walk.rlp"]));
    let states = solved["solutions"][0]["states"].as_array().unwrap();
    let rows: Json =
        states.iter().map(|row| json!([row["state"], row["value"], row["actions"]])).collect();
    assert_eq!(rows, evaluated["pieces"][0]["value"]);
    let table = fixture.get_stdout(&["solve", "walk.rlp"]);
    let state_lines = table.lines().skip_while(|line| !line.starts_with("state")).skip(1);
    for (line, row) in state_lines.zip(states) {
        let decimal: f64 = line.split_whitespace().nth(2).unwrap().parse().unwrap();
        assert!((decimal / row["value"]["float"].as_f64().unwrap() - 1.0).abs() < 1e-5, "{line}");
    }
}
