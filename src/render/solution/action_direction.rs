//! Infers the direction of each action in an MDP whose states are integer pairs.

use std::collections::BTreeMap;

use crate::model::{Context, Environment, Outcomes, Stop, Value};
use crate::render::number::to_f64;

/// The maximum number of states sampled for each action.
const SAMPLE_SIZE: usize = 400;

pub(super) type GridPoint = (i64, i64);

/// An action with the direction in which it is drawn.
#[derive(Clone, Debug, PartialEq)]
pub struct ActionDirection {
    pub(super) action: Value,
    /// The change of each coordinate: -1, 0 or 1.
    pub(super) offset: GridPoint,
}

/// Converts `state` to a pair of integers in the range of `i32`, so that differences cannot
/// overflow.
pub(super) fn read_grid_point(state: &Value) -> Option<GridPoint> {
    let read_integer =
        |value: &Value| i32::try_from(value.as_number().ok()?.to_i64()?).ok().map(i64::from);
    match state {
        Value::Tuple(items) if items.len() == 2 => {
            Some((read_integer(&items[0])?, read_integer(&items[1])?))
        }
        _ => None,
    }
}

impl ActionDirection {
    /// Returns, for each action, the most frequent direction of its mean displacement over a sample
    /// of `states`, so that walls and jumps are outliers. An action has no direction if it shares
    /// one with another action or rarely changes the state.
    pub fn infer_all(
        environment: &dyn Environment,
        states: &[Value],
        context: &Context<'_>,
    ) -> Result<Vec<ActionDirection>, Stop> {
        let sample = states.iter().step_by(states.len() / SAMPLE_SIZE + 1);
        let sample: Vec<(&Value, GridPoint)> =
            sample.filter_map(|state| Some((state, read_grid_point(state)?))).collect();
        let mut directions = Vec::new();
        for (index, action) in environment.actions().iter().enumerate() {
            let mut votes = BTreeMap::<GridPoint, usize>::new();
            for (state, origin) in &sample {
                let state = environment.resolve_state(state, context)?;
                *votes
                    .entry(compute_mean_direction(environment, &state, *origin, index, context)?)
                    .or_default() += 1;
            }
            votes.remove(&(0, 0));
            let is_axis_aligned = |(first, second): GridPoint| first == 0 || second == 0;
            let mode = votes
                .into_iter()
                .max_by_key(|&(step, votes)| votes * if is_axis_aligned(step) { 2 } else { 1 });
            let mode = mode.filter(|(_, votes)| 4 * votes >= sample.len());
            directions.extend(
                mode.map(|(step, _)| ActionDirection { action: action.clone(), offset: step }),
            );
        }
        let is_unique = |direction: &&ActionDirection| {
            directions.iter().filter(|other| other.offset == direction.offset).count() == 1
        };
        Ok(directions.iter().filter(is_unique).cloned().collect())
    }
}

/// Rounds the mean displacement of `action` from `origin` to one of eight directions, or to `(0,
/// 0)`.
fn compute_mean_direction(
    environment: &dyn Environment,
    state: &[Value],
    origin: GridPoint,
    action: usize,
    context: &Context<'_>,
) -> Result<GridPoint, Stop> {
    let (mut outcomes, mut mean) = (Outcomes::default(), (0.0, 0.0));
    environment.checked_step(state, action, &mut outcomes, context)?;
    for (outcome, next) in outcomes.iter() {
        let probability = context
            .cell
            .approximate_number(&outcome.probability)
            .and_then(|probability| to_f64(&probability.into()));
        if let (Some(probability), Some(destination)) =
            (probability, read_grid_point(&environment.observable_state(next)))
        {
            mean.0 += probability * (destination.0 - origin.0) as f64;
            mean.1 += probability * (destination.1 - origin.1) as f64;
        }
    }
    let scale = mean.0.abs().max(mean.1.abs()).max(0.1);
    Ok(((mean.0 / scale).round() as i64, (mean.1 / scale).round() as i64))
}
