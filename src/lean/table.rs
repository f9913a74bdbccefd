//! Tabulates environments by breadth-first search.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexSet;
use num_traits::{One, Zero};

use super::formula::{Prior, Subject};
use super::model::{Model, ModelPrior, Outcome, TERMINATED, Table};
use super::queries::read_prior;
use super::symbolic::make_unsupported_error;
use crate::claims::Scope;
use crate::math::Number;
use crate::model::{Environment, Observability, Outcomes, Start, Stop, Value};

/// The size of a table above which a finite horizon truncates it.
const MAX_UNTRUNCATED_SIZE: usize = 500;

/// Numbers the observations of all the models of a file.
#[derive(Default)]
pub struct Observations(RefCell<IndexSet<Value>>);

impl Observations {
    /// The index of the initial observation of an environment that has none.
    const NONE: usize = TERMINATED + 1;

    fn intern_observation(&self, observation: Option<Value>) -> usize {
        let intern = |value| self.0.borrow_mut().insert_full(value).0 + Observations::NONE + 1;
        observation.map_or(Observations::NONE, intern)
    }

    pub fn get_value(&self, index: usize) -> Option<Value> {
        Some(self.0.borrow()[index.checked_sub(Observations::NONE + 1)?].clone())
    }

    pub fn describe_observation(&self, index: usize) -> String {
        match self.get_value(index) {
            Some(value) => value.to_short_string(),
            None if index == TERMINATED => "termination".to_owned(),
            None => "nothing".to_owned(),
        }
    }
}

pub fn read_environment(value: &Value) -> Result<&Arc<dyn Environment>, Stop> {
    value.payload().ok_or_else(|| {
        make_unsupported_error("a hypothesis, or a model with a predictor or an adversary")
    })
}

pub fn list_starts(scope: &Scope<'_>, subject: &Subject) -> Result<Vec<Start>, Stop> {
    match &subject.from {
        Some(from) => scope.resolve_starts(&subject.environment, None, from),
        None => read_environment(&subject.environment)?.checked_start(scope.context),
    }
}

pub fn make_size_error(max_size: usize) -> Stop {
    Stop::undecided(format!(
        "its tables or certificates have more than {max_size} transitions; `--budget` raises \
         this limit"
    ))
}

/// The inputs of tabulation.
#[derive(Clone, Copy)]
pub struct Tabulator<'a> {
    pub scope: &'a Scope<'a>,
    pub observations: &'a Observations,
    /// The maximum number of outcomes of a table or a controller.
    pub max_size: usize,
}

/// The states that a search has found, each with its distance from a start.
#[derive(Default)]
struct Search {
    states: IndexSet<Vec<Value>>,
    depths: Vec<usize>,
}

impl Search {
    /// The index of `state` in the table.
    fn add_state(&mut self, state: &[Value], depth: usize) -> Result<usize, Stop> {
        if !state.iter().all(Value::is_constant) {
            return Err(make_unsupported_error("a state that depends on a parameter"));
        }
        let (index, is_new) = self.states.insert_full(state.to_vec());
        self.depths.extend(is_new.then_some(depth));
        Ok(index + TERMINATED + 1)
    }
}

impl Tabulator<'_> {
    /// `subject` as a model that is exact for `horizon` steps.
    pub fn build_model(self, subject: &Subject, horizon: Option<usize>) -> Result<Model, Stop> {
        let prior = match &subject.environment {
            Value::Object(object) if subject.from.is_none() => object.recipe().get_mixture_prior(),
            _ => None,
        };
        let model = match prior {
            Some(prior) => {
                Model::Mixture(self.build_prior(&read_prior(self.scope, prior)?, horizon)?)
            }
            None => {
                let max_size = if horizon.is_some() { MAX_UNTRUNCATED_SIZE } else { self.max_size };
                match (Tabulator { max_size, ..self }).build_table(subject, None) {
                    Err(Stop::Undecided(_) | Stop::Invalid(_)) if horizon.is_some() => {
                        self.build_table(subject, horizon)?
                    }
                    result => result?,
                }
            }
        };
        Ok(match subject.first_action {
            Some(action) => Model::Forced(action, Rc::new(model)),
            None => model,
        })
    }

    pub fn build_prior(self, prior: &Prior, horizon: Option<usize>) -> Result<ModelPrior, Stop> {
        let mut members = Vec::new();
        for (member, weight) in &prior.members {
            let model = self.build_model(&member.into(), horizon)?;
            self.require_constant_observations(&model)?;
            members.push((model, weight.clone()));
        }
        Ok(ModelPrior { name: prior.name.clone(), members })
    }

    /// Observations that depend on a parameter may coincide at some of its values, although their
    /// indices differ. That changes what an agent can infer or remember.
    pub fn require_constant_observations(self, model: &Model) -> Result<(), Stop> {
        let tables = model.list_tables();
        let rows = tables.iter().flat_map(|table| table.rows.iter().flatten());
        let outcomes = rows.flat_map(|(_, outcomes)| outcomes);
        let outcomes = outcomes.chain(tables.iter().flat_map(|table| &table.start));
        let mut values =
            outcomes.filter_map(|outcome| self.observations.get_value(outcome.observation));
        match values.all(|value| value.is_constant()) {
            true => Ok(()),
            false => Err(make_unsupported_error("an observation that depends on a parameter")),
        }
    }

    /// Tabulates the states within `depth` steps of the start of `subject`. With no `depth`, the
    /// states that the declared start reaches come first, so that `from:` queries share one table.
    fn build_table(self, subject: &Subject, depth: Option<usize>) -> Result<Model, Stop> {
        let environment = read_environment(&subject.environment)?;
        let starts = list_starts(self.scope, subject)?;
        let declared_starts = match environment.checked_start(self.scope.context) {
            Ok(declared_starts) if depth.is_none() => declared_starts,
            Err(split @ Stop::Split(_)) => return Err(split),
            _ => starts.clone(),
        };
        let termination = Outcome {
            probability: Number::one(),
            payoff: Number::zero(),
            observation: TERMINATED,
            next: TERMINATED,
        };
        let mut table = Table {
            name: self.scope.get_name(&subject.environment),
            actions: environment.actions().to_vec(),
            is_mdp: environment.observability() != Observability::Partial,
            depth,
            start: Vec::new(),
            state_names: vec!["terminated".to_owned()],
            rows: vec![vec![(0, vec![termination])]],
        };
        let mut search = Search::default();
        table.start =
            self.explore_states(&**environment, &declared_starts, &mut search, &mut table)?;
        let start = self.explore_states(&**environment, &starts, &mut search, &mut table)?;
        let model = Model::Table(Rc::new(table), start);
        if environment.observability() != Observability::Full {
            self.require_constant_observations(&model)?;
        }
        Ok(model)
    }

    /// Adds the rows of the states that `starts` reaches to `table`, and returns `starts` numbered.
    fn explore_states(
        self,
        environment: &(dyn Environment + 'static),
        starts: &[Start],
        search: &mut Search,
        table: &mut Table,
    ) -> Result<Vec<Outcome>, Stop> {
        let mut start_outcomes = Vec::new();
        for start in starts {
            let observation = environment.get_initial_observation(start);
            start_outcomes.push(Outcome {
                probability: start.chance.clone(),
                payoff: Number::zero(),
                observation: self.observations.intern_observation(observation),
                next: search.add_state(&start.state, 0)?,
            });
        }
        let (mut outcomes, mut size) = (Outcomes::default(), 0);
        while let Some(state) = search.states.get_index(table.rows.len() - 1).cloned() {
            let (next_depth, mut row) = (search.depths[table.rows.len() - 1] + 1, Vec::new());
            for action in 0..table.actions.len() {
                environment.checked_step(&state, action, &mut outcomes, self.scope.context)?;
                let mut numbered: Vec<Outcome> = Vec::new();
                for (outcome, next) in outcomes.iter() {
                    let (observation, next) =
                        if outcome.is_terminal || table.depth == Some(next_depth) {
                            (TERMINATED, TERMINATED)
                        } else {
                            let observation = Some(environment.get_observation(outcome, next));
                            let observation = self.observations.intern_observation(observation);
                            (observation, search.add_state(next, next_depth)?)
                        };
                    let (probability, payoff) =
                        (outcome.probability.clone(), outcome.payoff.clone());
                    let is_duplicate = |other: &&mut Outcome| {
                        (other.observation, other.next, &other.payoff)
                            == (observation, next, &payoff)
                    };
                    match numbered.iter_mut().find(is_duplicate) {
                        Some(duplicate) => duplicate.probability += probability,
                        None => numbered.push(Outcome { probability, payoff, observation, next }),
                    }
                    if size + numbered.len() > self.max_size {
                        return Err(make_size_error(self.max_size));
                    }
                }
                size += numbered.len();
                row.extend((!numbered.is_empty()).then_some((action, numbered)));
            }
            if row.is_empty() {
                return Err(Stop::from_deadlock(environment.describe_state(&state)));
            }
            table.state_names.push(environment.describe_state(&state));
            table.rows.push(row);
        }
        Ok(start_outcomes)
    }
}
