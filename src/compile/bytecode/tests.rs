//! Differential test: the bytecode and the interpreter must agree on random steps.

use std::path::Path;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::compile::{Evaluator, Program};
use crate::diagnostic::Sources;
use crate::math::Cell;
use crate::model::{Budget, Context, Environment, Outcomes};

const PRELUDE: &str = "
actions 0..2
observations 0, 1, lost
reward {0: 0, 1: 1/2, lost: -1}
let row = [3, 1/2, 0]
let cells = [(0, 0), (0, 1), (1, 1), (2, 0), lost]
let rows = [{0: 1/4, 1: 3/4}, {2: 1, lost: 0}, {0: 1/2, 1: 1/3}]
let moves = {0: (0, 1), 1: (1, 0), lost: (2, 2)}
let twice(k) = k + k
let small(k, j) = k < 2 and j != 1
";

/// Generates one of `templates` with each `$` replaced by the next of `arguments`.
fn fill_templates(
    templates: &'static [&str],
    arguments: Vec<BoxedStrategy<String>>,
) -> BoxedStrategy<String> {
    let substitute = |text: String, argument: &String| text.replacen('$', argument, 1);
    (select(templates), arguments)
        .prop_map(move |(template, arguments)| {
            arguments.iter().fold(template.to_owned(), substitute)
        })
        .boxed()
}

fn generate_condition(number: BoxedStrategy<String>) -> BoxedStrategy<String> {
    const SIMPLE: &[&str] = &[
        "$ < $",
        "$ >= $",
        "$ == $",
        "$ != $",
        "$ <= $ <= $",
        "$ in [0, 2]",
        "$ not in 0..5",
        "($, $) in cells",
        "pair == ($, $)",
        "small($, $)",
        "$ == lost",
        "flag",
        "flag == ($ > $)",
        "pair in cells",
    ];
    const COMPOUND: &[&str] = &[
        "$",
        "$",
        "not $",
        "$ and $",
        "$ or $ or $",
        "$ implies $",
        "not ($ implies $ implies $)",
    ];
    fill_templates(COMPOUND, vec![fill_templates(SIMPLE, vec![number; 3]); 3])
}

fn generate_number() -> BoxedStrategy<String> {
    const COMMON: &[&str] = &["x", "y", "a", "0", "1", "2", "1/3", "pair[0]", "row[a]"];
    const RARE: &[&str] = &["9223372036854775807", "1e-12", "lost", "flag", "pair", "row[x]"];
    const TEMPLATES: &[&str] = &[
        "($ + $)",
        "($ - $ - $)",
        "($ * $)",
        "($ / 2)",
        "($ / $)",
        "($ % 3)",
        "($ % $)",
        "($)^2",
        "-($)",
        "abs($)",
        "floor($)",
        "min($, $)",
        "max($, $, $)",
        "twice($)",
        "($, $)[1]",
    ];
    let leaf = prop_oneof![40 => select(COMMON), 1 => select(RARE)].prop_map(str::to_owned);
    let make_compound = |inner: BoxedStrategy<String>| {
        let arguments = vec![generate_condition(inner.clone()), inner.clone(), inner.clone()];
        prop_oneof![5 => fill_templates(TEMPLATES, vec![inner; 3]), 1 => fill_templates(&["(if $ then $ else $)"], arguments)]
    };
    leaf.prop_recursive(2, 6, 2, make_compound).boxed()
}

fn generate_statements() -> BoxedStrategy<String> {
    const NUMBER_TEMPLATES: &[&str] = &[
        "x = $",
        "y += $",
        "x = y + $ + x",
        "reward $",
        "pair = ($, $)",
        "(x, y) = ($, x)",
        "(y, x) = pair",
        "pair = moves[a % 2]",
        "x ~ {$: 1/4, $: 3/4}",
        "y ~ {0: 1/2, 1: 1/2}",
        "x ~ rows[a]",
        "y ~ uniform(0..a)",
        "y ~ {x: a / 2, $: 1 - a / 2}",
        "pair ~ {(x, y): 1/3, (y, $): 2/3}",
        "(x, y) ~ {(y, x): 1/2, (0, 1): 1/2}",
        "flag ~ flip(a / 2)",
        "flag ~ flip($)",
        "let z = $; y ~ uniform([0, 1]); z += y; x = z",
        "let z ~ if flag then {0: 1/2, x: 1/2} else {y: 1}; reward z",
    ];
    const BOOL_TEMPLATES: &[&str] =
        &["flag = $", "require a == 0 or ($)", "if $ { observe lost; terminate }"];
    let simple = prop_oneof![6 => fill_templates(NUMBER_TEMPLATES, vec![generate_number(); 2]), 1 => fill_templates(BOOL_TEMPLATES, vec![generate_condition(generate_number())])].boxed();
    let conditional = fill_templates(
        &["if $ { $ }", "if $ { $; $ } else { $ }"],
        vec![generate_condition(generate_number()), simple.clone(), simple.clone(), simple.clone()],
    );
    prop::collection::vec(prop_oneof![2 => simple, 1 => conditional], 1..5)
        .prop_map(|lines| lines.join("\n"))
        .boxed()
}

/// The outcomes or the error of each action in each initial state, and the total work charged.
fn run_steps(body: &str) -> (Vec<Result<String, String>>, u64) {
    let text = format!(
        "{PRELUDE}environment E {{
           var x ~ uniform(0..2); var y: -50..50 = 1; var flag = true; var pair = (0, 1)
           step(a) {{ {body}\n observe if flag then 1 else 0 }}
         }}"
    );
    let mut sources = Sources::default();
    let mut program = Program::compile(
        Path::new("test"),
        &text,
        None,
        &[],
        &[],
        &mut sources,
        &crate::compile::FileSystemLoader,
    )
    .expect(&text);
    let name = program.compile_expression("name", "E", &[], &mut sources).unwrap();
    let (cell, budget) = (Cell::default(), Budget::default());
    let context = Context::new(&cell, &budget);
    let value = Evaluator::new(&program).evaluate(&name, &[], &context).unwrap();
    let environment = value.payload::<Arc<dyn Environment>>().unwrap();
    let (initial_states, mut results) = (environment.start(&context).unwrap(), Vec::new());
    let initial_work = budget.used_work();
    for initial_state in initial_states {
        for action in 0..3 {
            let mut outcomes = Outcomes::default();
            let step = environment.step(&initial_state.state, action, &mut outcomes, &context);
            results.push(step.map(|()| format!("{outcomes:?}")).map_err(|error| error.to_string()));
        }
    }
    (results, budget.used_work() - initial_work)
}

#[test]
fn bytecode_matches_interpreter() {
    const CASE_COUNT: usize = 500;
    let (mut runner, bodies) = (TestRunner::deterministic(), generate_statements());
    let (mut bytecode_count, mut error_count) = (0, 0);
    for _ in 0..CASE_COUNT {
        let body = bodies.new_tree(&mut runner).unwrap().current();
        // A loop prevents the step from being lowered to bytecode.
        let (interpreter_results, interpreter_work) =
            run_steps(&format!("for _ in [] {{ }}\n{body}"));
        let (bytecode_results, bytecode_work) = run_steps(&body);
        assert_eq!(bytecode_results, interpreter_results, "{body}");
        bytecode_count += usize::from(3 * bytecode_work < interpreter_work);
        error_count += usize::from(interpreter_results.iter().any(Result::is_err));
    }
    assert!(
        bytecode_count > CASE_COUNT / 3 && error_count > CASE_COUNT / 20,
        "{bytecode_count} cases ran as bytecode, {error_count} had an input error"
    );
}
