//! Repeated episodes, and their Nirvana encoding.

use std::sync::Arc;

use crate::analysis::context::AnalysisContext;
use crate::analysis::model_ref::ModelRef;
use crate::analysis::policy_dependent::{create_predictor, format_partial_policy};
use crate::math::Number;
use crate::model::hypothesis::{RepeatedEnvironment, RepeatedGame, RepeatedPredictor};
use crate::model::{
    Game, InitialChoiceGame, Member, Object, ObjectKind, PolicyDependent, QueryId, Recipe, Stop,
    Value,
};

/// The model that restarts `mu` whenever it terminates. `recipe` must be of [`QueryId::Repeated`].
pub fn create_repeated(
    analysis: &AnalysisContext<'_>,
    mu: &Value,
    recipe: Recipe,
) -> Result<Value, Stop> {
    if get_repeated_episode(mu).is_some() {
        return Ok(mu.clone());
    }
    Ok(match ModelRef::from_value(mu) {
        ModelRef::Environment(episode) => Object::environment_from_recipe(
            recipe,
            Arc::new(RepeatedEnvironment::new(episode.clone())),
        )
        .into(),
        ModelRef::PolicyDependent(_) => {
            let repeated: Arc<dyn PolicyDependent> =
                Arc::new(RepeatedPredictor(create_predictor(analysis, mu)?));
            Object::new(ObjectKind::Environment, recipe, repeated).into()
        }
        ModelRef::Game(game) => create_game_value(RepeatedGame::from_game(game.clone()), recipe),
        ModelRef::Other => {
            let game = mu.payload::<Arc<dyn InitialChoiceGame>>();
            let game =
                game.ok_or_else(|| mu.make_type_error("an environment, or a model with `murphy`"))?;
            create_game_value(RepeatedGame::from_game(game.clone()), recipe)
        }
    })
}

/// The argument of `repeated`, if that constructed `value`.
pub(super) fn get_repeated_episode(value: &Value) -> Option<&Value> {
    let Value::Object(object) = value else { return None };
    let recipe = object.recipe();
    recipe.arguments.first().filter(|_| recipe.constructor == Some(QueryId::Repeated))
}

/// The game in which the adversary chooses, before each repetition of the policy-dependent
/// `episode`, hidden answers to its calls of `policy_at`. From the first step that contradicts an
/// answer, every step pays `payoff`.
pub(super) fn create_repeated_nirvana(
    analysis: &AnalysisContext<'_>,
    episode: &Value,
    payoff: &Number,
    recipe: Recipe,
) -> Result<Value, Stop> {
    let predictor = create_predictor(analysis, episode)?;
    let answers = predictor.enumerate_partial_policies(None, &analysis.evaluation).map_err(|stop| match stop {
        Stop::Undecided(reason) => Stop::undecided(format!(
            "repeated Nirvana needs all answers to `policy_at` in one episode of {}, as when episodes \
             have bounded length, but {}",
            analysis.get_name(episode),
            reason.message
        )),
        other => other,
    })?;
    let (mut members, mut labels, weight) =
        (Vec::new(), Vec::new(), Number::from(answers.len()).reciprocal());
    for (index, answer) in answers.iter().enumerate() {
        let name = format!("guess {}", format_partial_policy(answer));
        let label = Recipe { captures: vec![index.into()], ..Recipe::built_in(&name, &[]) };
        labels.push(Object::new(ObjectKind::Environment, label, ()).into());
        members.push(Member {
            name,
            environment: predictor.fix_answers(answer, payoff),
            weight: weight.clone(),
        });
    }
    Ok(create_game_value(RepeatedGame::from_members(members, labels)?, recipe))
}

fn create_game_value(game: RepeatedGame, recipe: Recipe) -> Value {
    Object::new(ObjectKind::Hypothesis, recipe, Arc::new(game) as Arc<dyn Game>).into()
}
