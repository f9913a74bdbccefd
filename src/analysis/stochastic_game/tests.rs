use std::sync::Arc;

use super::{compute_maximin_value, compute_worst_case, find_maximin_policy};
use crate::analysis::context::AnalysisContext;
use crate::analysis::found_policy::PolicyRequest;
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::rooted_environment::InitialOptions;
use crate::analysis::test_support::with_analysis;
use crate::diagnostic::Span;
use crate::math::{Number, Real};
use crate::model::{
    Adversary, BuiltInPolicy, Context, Environment, Game, Object, ObjectKind, Objective,
    Observability, Outcomes, Recipe, Sense, Start, Stop, SymbolicMap, Table, Value,
};

/// In state 0, `safe` pays 1/2 and stays. `risky` pays 0 and moves to state 1 with probability 1/2
/// or 3/4, as the adversary chooses. State 1 is absorbing and pays 2.
struct TwoStateGame;

struct TwoStateEnvironment {
    actions: [Value; 2],
    adversary: Arc<dyn Adversary>,
}

impl Game for TwoStateGame {
    fn fix_adversary(&self, adversary: Arc<dyn Adversary>) -> Arc<dyn Environment> {
        Arc::new(TwoStateEnvironment { actions: ["safe", "risky"].map(Value::symbol), adversary })
    }
}

impl Environment for TwoStateEnvironment {
    fn actions(&self) -> &[Value] {
        &self.actions
    }

    fn start(&self, _: &Context<'_>) -> Result<Vec<Start>, Stop> {
        Ok(vec![Start { chance: 1.into(), state: vec![0.into()], opening: None }])
    }

    fn step(
        &self,
        state: &[Value],
        action: usize,
        outcomes: &mut Outcomes,
        _: &Context<'_>,
    ) -> Result<(), Stop> {
        if state[0] == Value::from(1) {
            outcomes.push(1.into(), 2.into(), None, state, false);
        } else if action == 0 {
            outcomes.push(1.into(), Number::ratio(1, 2), None, state, false);
        } else {
            let options = [Number::ratio(1, 2), Number::ratio(3, 4)].map(Value::from);
            let index = self.adversary.choose_distribution(Span::default(), 0, &options)?;
            let probability = options[index].as_number()?;
            outcomes.push(probability.clone(), 0.into(), None, &[1.into()], false);
            outcomes.push(Number::from(1) - probability, 0.into(), None, state, false);
        }
        Ok(())
    }

    fn observability(&self) -> Observability {
        Observability::Full
    }
}

fn create_game() -> Value {
    let game: Arc<dyn Game> = Arc::new(TwoStateGame);
    Object::new(ObjectKind::Hypothesis, Recipe::built_in("TwoState", &[]), game).into()
}

fn create_discounted_objective(sense: Sense) -> Objective {
    Objective { discount: Number::ratio(1, 2), ..Objective::new(sense) }
}

fn create_uniform_policy(analysis: &AnalysisContext<'_>) -> NamedPolicy {
    let mut probabilities = SymbolicMap::default();
    for action in ["safe", "risky"] {
        *probabilities.entry(Value::symbol(action), analysis.cell()).unwrap() = Number::ratio(1, 2);
    }
    let distribution = Table::from_distribution(probabilities).into();
    let policy = Arc::new(BuiltInPolicy::new_always(&distribution, analysis.cell()).unwrap());
    let value = Object::policy_from_recipe(Recipe::built_in("uniform", &[]), policy).into();
    NamedPolicy::from_value(analysis, &value).unwrap()
}

#[track_caller]
fn assert_value(actual: Result<Real, Stop>, numerator: i64, denominator: i64) {
    assert_eq!(actual.unwrap(), Real::from(Number::ratio(numerator, denominator)));
}

#[test]
fn discounted_maximin_value_solves_the_robust_bellman_equation() {
    with_analysis(|analysis| {
        let (game, reward) = (create_game(), create_discounted_objective(Sense::Reward));
        // `safe` has value 1. `risky` has V = (4p + (1 - p)V) / 2, which is 4/3 or 12/7.
        assert_value(compute_maximin_value(analysis, &game, &reward), 4, 3);
        let normalized = Objective { is_normalized: true, ..reward };
        assert_value(compute_maximin_value(analysis, &game, &normalized), 2, 3);
        let loss = create_discounted_objective(Sense::Loss);
        assert_value(compute_maximin_value(analysis, &game, &loss), 1, 1);
    });
}

#[test]
fn maximin_policy_attains_the_maximin_value() {
    // With horizon 2, `risky` and then `safe` has the worst case (2 + 1/2) / 2.
    let finite = Objective { horizon: Some(2), ..Objective::new(Sense::Reward) };
    for (objective, numerator, denominator) in
        [(finite, 5, 4), (create_discounted_objective(Sense::Reward), 4, 3)]
    {
        with_analysis(|analysis| {
            let game = create_game();
            assert_value(
                compute_maximin_value(analysis, &game, &objective),
                numerator,
                denominator,
            );
            let recipe = Recipe::built_in("maximin_policy", &[]);
            let request =
                PolicyRequest { recipe, model: &game, initial: InitialOptions::default() };
            let policy = find_maximin_policy(analysis, &request, &objective).unwrap();
            let agent = NamedPolicy::from_value(analysis, &policy).unwrap();
            assert_value(
                compute_worst_case(analysis, &agent, &game, &objective),
                numerator,
                denominator,
            );
        });
    }
}

#[test]
fn adversary_optimises_against_the_sense_of_the_objective() {
    with_analysis(|analysis| {
        let (game, agent) = (create_game(), create_uniform_policy(analysis));
        // V = (1/2 + V/2) / 2 + (4p + (1 - p)V) / 4, which is 6/5 or 16/11.
        let [reward, loss] = [Sense::Reward, Sense::Loss].map(create_discounted_objective);
        assert_value(compute_worst_case(analysis, &agent, &game, &reward), 6, 5);
        assert_value(compute_worst_case(analysis, &agent, &game, &loss), 16, 11);
    });
}

#[test]
fn divergent_worst_case_is_an_input_error() {
    with_analysis(|analysis| {
        let (game, agent) = (create_game(), create_uniform_policy(analysis));
        let result = compute_worst_case(analysis, &agent, &game, &Objective::new(Sense::Reward));
        assert!(
            matches!(result, Err(Stop::Invalid(error)) if error.to_string().contains("diverges"))
        );
    });
}
