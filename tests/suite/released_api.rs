//! The Rust examples of release 0.1.0, verbatim. They must keep compiling and passing unchanged.

#[test]
#[rustfmt::skip]
fn check_a_problem() -> Result<(), rlproof::claims::BadInput> {
    use rlproof::claims::{Options, Problem, Status};
    use rlproof::solve::Solvers;

    let text = "
        actions stay, leave
        param gamma in [0, 1)
        objective reward, discount gamma
        mdp Job {
          var day = 0
          step(a) { if a == stay { reward 1 } else { reward 2; terminate } }
        }
        claim optimal(always(stay), Job) == (gamma >= 1/2)
    ";
    let report = Problem::parse("job.rlp".as_ref(), text, &[])?.check(&Solvers, &Options::default())?;
    assert_eq!(report.status(), Status::AsWritten);
    Ok::<(), rlproof::claims::BadInput>(())
}

#[test]
#[rustfmt::skip]
fn evaluate_a_rust_model() -> Result<(), Box<dyn std::error::Error>> {
    use std::sync::Arc;

    use rlproof::claims::Problem;
    use rlproof::math::Number;
    use rlproof::model::*;

    /// Pays 1 a step, and ends each time with chance 1/3.
    struct Leak(Vec<Value>);

    impl Environment for Leak {
        fn actions(&self) -> &[Value] {
            &self.0
        }

        fn start(&self, _: &Context<'_>) -> Result<Vec<Start>, Stop> {
            Ok(vec![Start { chance: 1.into(), state: Vec::new(), opening: None }])
        }

        fn step(&self, state: &[Value], _: usize, outcomes: &mut Outcomes, _: &Context<'_>) -> Result<(), Stop> {
            for (thirds, ends) in [(2, false), (1, true)] {
                outcomes.push(Number::ratio(thirds, 3), 1.into(), Some(ends.into()), state, ends);
            }
            Ok(())
        }
    }

    // Answers are cached by the recipe, so different models need different ones.
    let leak = Arc::new(Leak(vec![Value::symbol("wait")]));
    let leak = Object::environment(Recipe::built_in("Leak", &[]), leak).into();

    let mut problem = Problem::parse("leak.rlp".as_ref(), "objective reward", &[])?;
    let question = problem.expression("question", "optimal_value(mu)", &["mu"])?;
    let pieces = problem.evaluate(&question, &[leak], &rlproof::solve::Solvers, &Allowance::default())?;
    assert_eq!(pieces[0].value, 3.into());
    Ok::<(), Box<dyn std::error::Error>>(())
}

#[test]
#[rustfmt::skip]
fn unfold_a_history_tree() -> Result<(), Box<dyn std::error::Error>> {
    use rlproof::claims::Problem;
    use rlproof::model::tree::Unfolding;
    use rlproof::model::Allowance;

    let text = "actions toss\nobservations H, T
                environment Coin { step(a) { observe ~ {H: 1/3, T: 2/3} } }";
    let mut problem = Problem::parse("coin.rlp".as_ref(), text, &[])?;
    let coin = problem.expression("coin", "Coin", &[])?;
    let chances = problem.in_cells(
        &rlproof::solve::Solvers,
        &Allowance::default(),
        |scope| {
            let coin = scope.environment(&scope.evaluate(&coin, &[])?, None)?;
            let tree = Unfolding::new(&*coin, 2).tree(scope.context)?;
            Ok(tree.leaves().map(|leaf| leaf.chance.to_string()).collect::<Vec<_>>())
        },
        |_| false,
    )?;
    assert_eq!(chances[0].1, ["1/9", "2/9", "2/9", "4/9"]);
    Ok::<(), Box<dyn std::error::Error>>(())
}

#[rustfmt::skip]
fn run_snapshot_example() {
    use rlproof::claims::{Detail, Options, Problem, Status};
    use rlproof::render::{Format, report};
    use rlproof::solve::Solvers;

    fn assert_proofs(name: &str) {
        let problem = Problem::load(format!("problems/{name}.rlp").as_ref(), &[]).unwrap();
        let options = Options { detail: Detail::Summary, ..Options::default() };
        let verdicts = problem.check(&Solvers, &options).unwrap();
        assert_eq!(verdicts.status(), Status::AsWritten);
        insta::assert_snapshot!(name, report(&verdicts, Format::Text));
    }

    assert_proofs("heaven-hell");
}

#[test]
fn snapshot_the_proofs() {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(crate::support::resolve_project_path("snapshots/proofs"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(run_snapshot_example);
}
