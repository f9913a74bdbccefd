//! Verdicts and proofs as text, Markdown, LaTeX, JSON and annotations.

use pulldown_cmark::{Event, Options, Parser, Tag};
use rlproof::claims::{Case, Finding, Inline, Report, Step, code};
use rlproof::diagnostic::Diagnostic;
use rlproof::math::{Number, Rational, Real};
use rlproof::render::{Format, report};

use crate::cli_harness::{
    METACHARACTER_PROBLEM, TestDirectory, assert_output_snapshot, run_command,
};
use crate::support::{check_text, resolve_project_path};

/// Creates a report with each kind of finding and of step. Its proofs are synthetic, so that the
/// snapshots depend on the formats and not on the wording of real proofs.
fn create_sample_report() -> Report {
    let mut sample = check_text(
        "claim \"a title\": true\nrefute false\nclaim false\nrefute true\n\
         show {1: 1/3, 2: 2/5}\nclaim \"open\": true\nclaim \"wrong\": true",
    );
    let make_fraction =
        |numerator, denominator| vec![Inline::PlainNumber(Number::ratio(numerator, denominator))];
    let bounds = Real::Enclosure(Number::ratio(1, 3), Number::ratio(2, 3));
    let table = Step::Table {
        header: vec![vec!["state".into()], vec!["value".into()]],
        rows: vec![
            vec![vec![code("世界")], make_fraction(1, 2)],
            vec![vec![code("a|b")], make_fraction(100, 41)],
        ],
    };
    let equations = Step::Equations(vec![
        vec![
            vec![code("v(start)")],
            [make_fraction(1, 2), vec![" · ".into(), code("v(s)")]].concat(),
            make_fraction(1, 6),
        ],
        vec![vec![code("v(s)")], make_fraction(1, 3)],
    ]);
    let long = Inline::from(&Rational::new(2, 3).pow(500));
    let numbers =
        Step::Sentence(vec!["It is ".into(), long, ", in ".into(), bounds.into(), ".".into()]);
    for verdict in &mut sample.verdicts {
        verdict.proof.clear();
    }
    sample.verdicts[0].assumptions =
        vec!["objective loss, discount gamma".to_owned(), "0 <= p <= 1".to_owned()];
    sample.verdicts[0].proof = vec![
        Case { condition: Some("p = 0".to_owned()), steps: vec![table, equations] },
        Case { condition: Some("0 < p <= 1".to_owned()), steps: vec![numbers] },
    ];
    let reasons =
        vec![Step::Sentence(vec!["The value is ".into(), Number::ratio(2, 5).into(), ".".into()])];
    sample.verdicts[1].finding = Finding::Refuted { witness: None, reasons: reasons.clone() };
    let refuted = check_text("param p in [0, 1]\nclaim p != 3/11").verdicts.remove(0).finding;
    let Finding::Refuted { witness, .. } = refuted else { panic!("{refuted:?}") };
    sample.verdicts[2].finding = Finding::Refuted { witness, reasons };
    sample.verdicts[5].finding =
        Finding::Undecided { reason: "100% of the budget ran out".to_owned() };
    sample.verdicts[6].finding =
        Finding::Invalid(Diagnostic::new("it has no meaning").with_help("give it one"));
    sample
}

#[test]
fn each_format_has_a_snapshot() {
    let formats = [
        ("txt", Format::Text),
        ("md", Format::Markdown),
        ("tex", Format::Latex),
        ("json", Format::Json),
        ("github", Format::Github),
    ];
    let sample = create_sample_report();
    for (extension, format) in formats {
        assert_output_snapshot(&format!("report.{extension}"), &report(&sample, format));
    }
}

#[test]
fn names_are_escaped_in_markdown() {
    let markdown = report(&check_text(METACHARACTER_PROBLEM), Format::Markdown);
    let mut text = String::new();
    for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES | Options::ENABLE_MATH) {
        match event {
            Event::Text(part) | Event::Code(part) => text += &part,
            Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Link { .. }) => {
                panic!("{event:?} in\n{markdown}")
            }
            _ => {}
        }
    }
    for name in [r"\end{document} & <b>100%</b> _$|#`", "- [x](y)", "<i>&amp;</i>"] {
        assert!(text.contains(name), "{name} is not in\n{markdown}");
    }
}

#[test]
fn title_cannot_inject_terminal_codes_or_workflow_commands() {
    let mut injection_report = check_text("claim false");
    injection_report.verdicts[0].title =
        Some(format!("\x1b[2J\n::add-mask::a {} ::add-mask::b", "long ".repeat(16)));
    let output = report(&injection_report, Format::Github);
    let commands: Vec<&str> =
        output.lines().filter(|line| line.trim_start().starts_with("::")).collect();
    assert!(
        commands.len() == 1 && commands[0].starts_with("::error file=test.rlp,line=1,"),
        "{output}"
    );
    assert!(!output.contains('\x1b'), "{output:?}");
}

#[track_caller]
fn assert_compiles(fixture: &TestDirectory, latex: &str) {
    fixture.write("proofs.tex", latex);
    let arguments = [
        "-interaction=nonstopmode",
        "-halt-on-error",
        "-no-shell-escape",
        "-draftmode",
        "proofs.tex",
    ];
    let result = run_command(fixture.create_command("pdflatex").args(arguments));
    let last_lines: Vec<&str> = result.stdout.lines().rev().take(20).collect();
    assert_eq!(result.status, 0, "{}", last_lines.into_iter().rev().collect::<Vec<_>>().join("\n"));
}

#[test]
#[ignore = "needs pdflatex"]
fn pdflatex_accepts_any_name() {
    let mut unicode_report = create_sample_report();
    unicode_report.verdicts[0].title =
        Some(('\0'..'\u{500}').chain('\u{2000}'..'\u{2300}').collect());
    for verdicts in [check_text(METACHARACTER_PROBLEM), unicode_report] {
        assert_compiles(&TestDirectory::with_files(&[]), &report(&verdicts, Format::Latex));
    }
}

#[test]
#[ignore = "needs pdflatex"]
fn pdflatex_accepts_the_proofs_of_every_problem() {
    let (fixture, problems) = (TestDirectory::with_files(&[]), resolve_project_path("problems"));
    for detail in ["--proof", "--proof=full"] {
        let latex =
            fixture.get_stdout(&["check", problems.to_str().unwrap(), detail, "--format", "latex"]);
        assert_compiles(&fixture, &latex);
    }
}
