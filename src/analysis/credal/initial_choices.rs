//! Models whose adversary chooses only in `start`, as credal sets.

use std::sync::Arc;

use super::hypothesis_expr::HypothesisExpr;
use crate::analysis::context::AnalysisContext;
use crate::model::{
    InitialChoice, InitialChoiceGame, Object, Recipe, Start, Stop, Value, list_initial_choices,
};

/// The hull of one environment for each choice, if the adversary of `model` chooses only in
/// `start`. Any other `model` is returned unchanged.
pub(super) fn expand_initial_choices(
    analysis: &AnalysisContext<'_>,
    model: &Value,
) -> Result<Value, Stop> {
    let Some(game) = model.payload::<Arc<dyn InitialChoiceGame>>() else {
        return Ok(model.clone());
    };
    let model_name = analysis.get_name(model);
    let create_member = |InitialChoice { distributions, starts }: &InitialChoice| {
        let selection: Vec<String> = distributions.iter().map(Value::to_short_string).collect();
        let name = match selection.is_empty() {
            true => model_name.clone(),
            false => format!("{model_name} with {}", selection.join(", ")),
        };
        let captures = vec![model.clone(), Value::list(starts.iter().map(encode_start))];
        let recipe = Recipe { captures, ..Recipe::built_in(&name, &[]) };
        Value::from(Object::environment_from_recipe(recipe, game.fix_starts(starts)))
    };
    let choices = list_initial_choices(&**game, &analysis.evaluation)?;
    let members: Vec<Value> = choices.iter().map(create_member).collect();
    let recipe = Recipe { captures: members.clone(), ..Recipe::built_in(&model_name, &[]) };
    Ok(HypothesisExpr::Hull(members).into_value(recipe))
}

fn encode_start(start: &Start) -> Value {
    let (state, observation) =
        (Value::list(start.state.clone()), Value::list(start.opening.clone()));
    Value::tuple([start.chance.clone().into(), state, observation])
}
