//! A verdict depends on the declarations and its own statement alone.

use std::sync::Mutex;

use rlproof::claims::{Finding, Options};
use rlproof::kernel::{Certificate, Goal, Prover};
use rlproof::model::{Context, Stop};
use rlproof::solve::Solvers;

use crate::support::{assert_as_written, assert_input_error, check_text, parse_problem};

const WALK: &str = "
    actions left, right
    objective reward, discount 0.9
    mdp Walk(size) {
      var x = 0
      step(a) {
        let slips ~ flip(1/3)
        x = max(0, min(size, x + (if (a == right) != slips then 1 else -1)))
        if x == size { reward 1 }
      }
    }
";

/// Records the work that the statement has been charged at each goal.
#[derive(Default)]
struct MeteredProver(Mutex<Vec<u64>>);

impl Prover for MeteredProver {
    fn prove(&self, goal: &Goal<'_>, context: &Context<'_>) -> Result<Certificate, Stop> {
        self.0.lock().unwrap().push(context.budget.used_work());
        Solvers.prove(goal, context)
    }
}

fn measure_work_at_goals(statements: &str) -> Vec<u64> {
    let prover = MeteredProver::default();
    parse_problem(&format!("{WALK}{statements}")).check(&prover, &Options::default()).unwrap();
    prover.0.into_inner().unwrap()
}

#[test]
fn cached_results_are_reused_and_charged_as_if_computed() {
    let last = "claim optimal_value(Walk(30), from: 3) + optimal_value(Walk(5)) > 0\n";
    let alone = measure_work_at_goals(last);
    let together = measure_work_at_goals(&format!("claim optimal_value(Walk(30)) > 0\n{last}"));
    assert_eq!((alone.len(), together.len()), (2, 2));
    assert_eq!(together[1], alone[1]);
}

#[test]
fn error_beyond_the_frontier_is_reported() {
    let declarations = "
        actions l, r
        observations x, y
        objective reward, discount 1/2
        reward {x: 1, y: 0}
        environment Logger {
          var log = []
          step(a) { let o ~ uniform([x, y]); log = log + [o]; observe (log + [x])[if len(log) > 60 then 99 else 0] }
        }
    ";
    assert_input_error(declarations, "claim optimal_value(Logger) > -1", "99");
}

#[test]
fn verdict_from_truncated_bounds_states_its_assumption() {
    let report = check_text(
        "actions go
         objective reward, discount 1/2
         mdp Counter { var n = 0; step(a) { n += 1; reward if n % 2 == 0 then 1 else 0 } }
         claim value(always(go), Counter) > 0.6
         claim value(always(go), Counter, horizon: 2) == 1/2",
    );
    assert!(matches!(report.verdicts[0].finding, Finding::Proved));
    assert!(
        report.verdicts[0].caveats[0].contains("from 0 to 1"),
        "{:?}",
        report.verdicts[0].caveats
    );
    assert!(report.verdicts[1].caveats.is_empty());
}

#[test]
fn value_is_defined_after_actions_that_the_policy_never_takes() {
    // The second entry of the sequence is next, and `right` reaches the end with probability 2/3.
    assert_as_written(&format!(
        "{WALK}let pi = sequence([right, right, left])
         claim value(pi, Walk(1), after: [(left, (0, 0))], horizon: 1) == 2/3"
    ));
}

#[test]
fn from_accepts_a_distribution() {
    assert_as_written(&format!(
        "{WALK}claim value(always(right), Walk(2), from: {{0: 1/4, 1: 3/4}}, horizon: 1) == 1/2"
    ));
}
