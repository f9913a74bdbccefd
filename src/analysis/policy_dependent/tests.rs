use std::sync::Arc;

use super::{compute_optimal_value, find_optimal_policy, is_pseudocausal};
use crate::analysis::expected_return;
use crate::analysis::found_policy::PolicyRequest;
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::rooted_environment::{InitialOptions, RootedEnvironment};
use crate::analysis::test_support::with_analysis;
use crate::math::{Number, Real};
use crate::model::{
    Context, Environment, History, Object, ObjectKind, Objective, Outcomes, PolicyDependent,
    Prediction, Recipe, Sense, Start, Stop, Value,
};

const NEWCOMB_PAYOFFS: [[i64; 2]; 2] = [[10, 11], [0, 1]];
const MISMATCH_PAYOFFS: [[i64; 2]; 2] = [[0, 1], [1, 0]];

/// One step, which samples a prediction from the policy at `history`, pays
/// `payoffs[prediction][action]` and shows the observation 0.
#[derive(Clone)]
struct PredictionProblem {
    actions: [Value; 2],
    history: History,
    payoffs: [[i64; 2]; 2],
}

struct FixedPrediction(PredictionProblem, Arc<dyn Prediction>);

impl PolicyDependent for PredictionProblem {
    fn fix_prediction(&self, prediction: Arc<dyn Prediction>) -> Arc<dyn Environment> {
        Arc::new(FixedPrediction(self.clone(), prediction))
    }
}

impl Environment for FixedPrediction {
    fn actions(&self) -> &[Value] {
        &self.0.actions
    }

    fn start(&self, _: &Context<'_>) -> Result<Vec<Start>, Stop> {
        Ok(vec![Start { chance: 1.into(), state: Vec::new(), opening: None }])
    }

    fn step(
        &self,
        state: &[Value],
        action: usize,
        outcomes: &mut Outcomes,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        for (predicted, probability) in self.1.policy_at(&self.0.history, context)? {
            let payoff = self.0.payoffs[usize::from(predicted == self.0.actions[1])][action];
            outcomes.push(probability, payoff.into(), Some(0.into()), state, true);
        }
        Ok(())
    }
}

fn create_environment(payoffs: [[i64; 2]; 2], history: History) -> Value {
    let actions = ["first", "second"].map(Value::symbol);
    let problem: Arc<dyn PolicyDependent> =
        Arc::new(PredictionProblem { actions, history, payoffs });
    Object::new(ObjectKind::Environment, Recipe::built_in("Prediction", &[]), problem).into()
}

fn create_objective(deterministic: bool) -> Objective {
    Objective { horizon: Some(1), is_deterministic: deterministic, ..Objective::new(Sense::Reward) }
}

fn create_request(model: &Value) -> PolicyRequest<'_> {
    let recipe = Recipe::built_in("optimal_policy", &[]);
    PolicyRequest { recipe, model, initial: InitialOptions::default() }
}

#[test]
fn optimal_policy_in_newcombs_problem_takes_the_dominated_action() {
    with_analysis(|analysis| {
        // The first action with probability p has the value 10p + (1 - p).
        let mu = create_environment(NEWCOMB_PAYOFFS, History::default());
        let (objective, expected) = (create_objective(false), Real::from(Number::from(10)));
        let optimum = compute_optimal_value(analysis, &mu, InitialOptions::default(), &objective);
        assert_eq!(optimum.unwrap(), expected);
        let policy = find_optimal_policy(analysis, &create_request(&mu), &objective).unwrap();
        let agent = NamedPolicy::from_value(analysis, &policy).unwrap();
        let rooted = RootedEnvironment::for_policy(analysis, &agent, &mu).unwrap();
        assert_eq!(
            expected_return::compute_value(analysis, &agent, &rooted, &objective).unwrap(),
            expected
        );
    });
}

#[test]
fn randomised_optimum_can_exceed_the_deterministic_one() {
    with_analysis(|analysis| {
        // The first action with probability p has the value 2p(1 - p).
        let mu = create_environment(MISMATCH_PAYOFFS, History::default());
        for (deterministic, expected) in [(true, Number::from(0)), (false, Number::ratio(1, 2))] {
            let objective = create_objective(deterministic);
            let optimum =
                compute_optimal_value(analysis, &mu, InitialOptions::default(), &objective);
            assert_eq!(optimum.unwrap(), Real::from(expected));
        }
        let objective = create_objective(false);
        let policy = find_optimal_policy(analysis, &create_request(&mu), &objective).unwrap();
        let agent = NamedPolicy::from_value(analysis, &policy).unwrap();
        let rooted = RootedEnvironment::for_policy(analysis, &agent, &mu).unwrap();
        assert_eq!(
            expected_return::compute_value(analysis, &agent, &rooted, &objective).unwrap(),
            Real::from(Number::ratio(1, 2))
        );
    });
}

#[test]
fn dependence_on_an_impossible_history_is_not_pseudocausal() {
    let impossible = History::default().with_step(Value::symbol("first"), 1.into());
    for (history, expected) in [(History::default(), true), (impossible, false)] {
        with_analysis(|analysis| {
            let mu = create_environment(NEWCOMB_PAYOFFS, history.clone());
            assert_eq!(is_pseudocausal(analysis, &mu, Some(2)).unwrap(), expected);
        });
    }
}
