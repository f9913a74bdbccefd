//! Hulls and mixes of games, as one game whose first step selects the part.

use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;
use num_traits::{One, Zero};

use crate::math::Number;
use crate::model::{
    AdversaryChoice, Context, Game, GameSuccessor, GameTable, Object, ObjectKind, Recipe,
    RootChoice, Stop, Value, Weighted,
};

/// A game in a [`Composition`].
pub struct GamePart {
    /// Its identity. Parts with equal keys share their states.
    pub key: Value,
    pub name: String,
    pub game: Arc<dyn Game>,
}

/// A hypothesis that is built from games. The agent does not see which part is selected.
pub enum Composition {
    Part(GamePart),
    /// The adversary selects a part.
    Hull(Vec<Composition>),
    /// A part is drawn at random.
    Mix(Weighted<Composition>),
}

/// A step before the first action: a hidden random draw, and for each result the adversary's
/// choices of an initial distribution. An observation is the list of the initial observation.
pub(super) type InitialStep = Weighted<Rc<[AdversaryChoice]>>;

impl Composition {
    /// The table of all parts, and the step that selects a part and its initial state.
    pub(super) fn create_table(
        &self,
        context: &Context<'_>,
    ) -> Result<(GameTable, InitialStep), Stop> {
        let mut games = IndexMap::new();
        self.collect_games(&mut games);
        let (table, choices) =
            GameTable::from_union(&Vec::from_iter(games.values().cloned()), context)?;
        let convert = |((key, (name, _)), choices): ((&Value, (String, _)), Vec<RootChoice>)| {
            (
                key.clone(),
                choices.into_iter().map(|choice| convert_root_choice(&name, choice)).collect(),
            )
        };
        let choices_by_part = games.into_iter().zip(choices).map(convert).collect();
        Ok((table, self.build_initial_step(&choices_by_part, context)?))
    }

    fn collect_games<'c>(&'c self, games: &mut IndexMap<&'c Value, (String, Arc<dyn Game>)>) {
        match self {
            Composition::Part(GamePart { key, name, game }) => {
                games.entry(key).or_insert_with(|| (name.clone(), game.clone()));
            }
            Composition::Hull(parts) => parts.iter().for_each(|part| part.collect_games(games)),
            Composition::Mix(parts) => parts.iter().for_each(|(part, _)| part.collect_games(games)),
        }
    }

    fn build_initial_step(
        &self,
        choices_by_part: &IndexMap<Value, Rc<[AdversaryChoice]>>,
        context: &Context<'_>,
    ) -> Result<InitialStep, Stop> {
        let (mut step, mut choices) = (Vec::new(), Vec::new());
        match self {
            Composition::Part(part) => {
                step.push((choices_by_part[&part.key].clone(), Number::one()))
            }
            Composition::Mix(parts) => {
                for (part, weight) in parts {
                    let draws = part.build_initial_step(choices_by_part, context)?.into_iter();
                    step.extend(
                        draws.map(|(choices, probability)| (choices, probability * weight)),
                    );
                }
            }
            Composition::Hull(parts) => {
                for part in parts {
                    choices.extend(list_joint_choices(
                        &part.build_initial_step(choices_by_part, context)?,
                        context,
                    )?);
                }
                step.push((choices.into(), Number::one()));
            }
        }
        Ok(step)
    }
}

/// `choice` as a step of the part `name`. Its first distribution is a label that prints `name`.
fn convert_root_choice(name: &str, choice: RootChoice) -> AdversaryChoice {
    let label = Object::new(ObjectKind::Hypothesis, Recipe::built_in(name, &[]), ()).into();
    let successors = choice.roots.into_iter().map(|(root, probability)| GameSuccessor {
        probability,
        observation: Value::list(root.observation),
        next: root.node.into(),
    });
    create_initial_choice([vec![label], choice.distributions].concat(), successors.collect())
}

fn create_initial_choice(
    distributions: Vec<Value>,
    successors: Vec<GameSuccessor>,
) -> AdversaryChoice {
    AdversaryChoice {
        distributions,
        payoff: Number::zero(),
        has_payoff: false,
        may_terminate: false,
        successors,
        successor_payoffs: Vec::new(),
    }
}

/// One choice for each way to select a choice after every draw of `step`.
fn list_joint_choices(
    step: &InitialStep,
    context: &Context<'_>,
) -> Result<Vec<AdversaryChoice>, Stop> {
    let mut joint_choices = vec![create_initial_choice(Vec::new(), Vec::new())];
    for (choices, weight) in step {
        for prefix in std::mem::take(&mut joint_choices) {
            for choice in choices.iter() {
                let size = (1 + prefix.successors.len() + choice.successors.len()) as u64;
                context.budget.charge_work(100 * size)?;
                context.budget.charge_memory(200 * size)?;
                let mut joint = prefix.clone();
                joint.distributions.extend_from_slice(&choice.distributions);
                joint.successors.extend(choice.successors.iter().map(|successor| GameSuccessor {
                    probability: &successor.probability * weight,
                    ..successor.clone()
                }));
                joint_choices.push(joint);
            }
        }
    }
    Ok(joint_choices)
}
