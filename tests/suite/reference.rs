//! The reference mode gives the same verdicts as the optimised one.

use std::path::Path;
use std::sync::Arc;

use rlproof::claims::Problem;
use rlproof::compile::Evaluator;
use rlproof::math::Cell;
use rlproof::model::{Budget, Context, Environment, Outcomes};

use crate::support::{collect_verdicts, list_files, parse_problem};

/// The files that take several seconds in the reference mode of a debug build.
const SLOW_FILES: &[&str] = &[
    "decaying-exploration.rlp",
    "epsilon-greedy.rlp",
    "estimate-by-counts.rlp",
    "histories-as-states.rlp",
    "jacks-car-rental.rlp",
    "late-payoffs-of-a-counter.rlp",
    "lathe.rlp",
    "untried-arm.rlp",
];

fn is_slow(path: &Path) -> bool {
    SLOW_FILES.iter().any(|name| path.ends_with(name))
}

fn assert_modes_agree(is_selected: impl Fn(&Path) -> bool) {
    let mut paths = [list_files("problems", "rlp"), list_files("tests/soundness", "rlp")].concat();
    paths.retain(|path| is_selected(path));
    assert!(!paths.is_empty());
    for path in paths {
        let problem = Problem::load(&path, &[]).unwrap();
        let expected = collect_verdicts(&problem);
        assert_eq!(collect_verdicts(&problem.into_reference()), expected, "{}", path.display());
    }
}

#[test]
fn both_modes_agree_on_problems_and_soundness_regressions() {
    assert_modes_agree(|path| !is_slow(path));
}

#[test]
#[ignore = "slow in a debug build"]
fn both_modes_agree_on_slow_problems() {
    assert_modes_agree(is_slow);
}

/// The work of one step of the model `name`, and the variables that it reports as accessed.
fn measure_step(problem: &mut Problem, name: &str) -> (u64, Option<Vec<usize>>) {
    let expression = problem.expression("<test>", name, &[]).unwrap();
    let (cell, budget) = (Cell::default(), Budget::default());
    let context = Context::new(&cell, &budget);
    let model = Evaluator::new(problem.program()).evaluate(&expression, &[], &context).unwrap();
    let environment = model.payload::<Arc<dyn Environment>>().unwrap();
    let work_before = budget.used_work();
    environment.step(&[0.into()], 0, &mut Outcomes::default(), &context).unwrap();
    (budget.used_work() - work_before, environment.accessed_variables(0, &context))
}

#[test]
fn reference_mode_disables_each_optimisation_of_evaluated_models() {
    let mut optimised = parse_problem(
        "actions go
        mdp Lowered { var s = 0; step(a) { s = (s + 1) % 3 } }
        mdp Folded { var s = 0; step(a) { for _ in [] { }; s = sum(1..100) } }",
    );
    let (lowered_work, accessed_variables) = measure_step(&mut optimised, "Lowered");
    let (folded_work, _) = measure_step(&mut optimised, "Folded");
    assert_eq!(accessed_variables, Some(vec![0]));

    let mut reference = optimised.into_reference();
    let (interpreted_work, accessed_variables) = measure_step(&mut reference, "Lowered");
    assert_eq!(accessed_variables, None);
    assert!(interpreted_work > 5 * lowered_work);
    assert!(measure_step(&mut reference, "Folded").0 > 5 * folded_work);
}
