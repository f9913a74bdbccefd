//! Tabulates a policy as a controller. A memory of the controller is the distribution of the
//! policy's own memory given the history, so the controller is a function of the history.

use std::collections::{HashSet, VecDeque};

use indexmap::{IndexMap, IndexSet};
use num_traits::One;

use super::model::{Controller, ControllerRow, Model, Outcome, TERMINATED};
use super::symbolic::make_unsupported_error;
use super::table::{Tabulator, make_size_error};
use crate::math::Number;
use crate::model::{Decision, Policy, Stop, Value, View, Weighted, normalize};

/// The maximum size of a probability of a memory, in machine words.
const MAX_PROBABILITY_WORDS: u64 = 32;

/// Everything that the policy's next decision depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
struct MemoryKey {
    memories: Weighted<Value>,
    observation: Option<Value>,
    available_actions: Vec<usize>,
}

struct ControllerBuilder<'a> {
    tabulator: Tabulator<'a>,
    policy: &'a dyn Policy,
    model: &'a Model,
    /// The key of each row but row 0, which precedes the initial observation.
    keys: IndexSet<MemoryKey>,
    rows: Vec<ControllerRow>,
    visited: HashSet<(usize, usize)>,
    /// The (memory, state, time) triples that are not yet expanded.
    queue: VecDeque<(usize, usize, usize)>,
}

/// `policy` on the histories of at most `horizon` steps in `models`, which have the same transitions.
pub fn build_controller(
    tabulator: Tabulator<'_>,
    policy: &Value,
    models: &[Model],
    horizon: Option<usize>,
) -> Result<Controller, Stop> {
    let (name, policy) = (tabulator.scope.get_name(policy), &**policy.as_policy()?);
    let tables = models[0].list_tables();
    if tables.iter().any(|it| it.actions != tables[0].actions || it.is_mdp != tables[0].is_mdp) {
        return Err(make_unsupported_error(
            "a prior whose members differ in their actions or observability",
        ));
    }
    if policy.has_memory() {
        tabulator.require_constant_observations(&models[0])?;
    }
    let initial_row = ControllerRow {
        description: "before the initial observation, and after termination".to_owned(),
        choices: vec![(0, Number::one())],
        successors: IndexMap::new(),
    };
    let (keys, visited, queue) = Default::default();
    let rows = vec![initial_row];
    let mut builder =
        ControllerBuilder { tabulator, policy, model: &models[0], keys, rows, visited, queue };
    let memories = policy.checked_start(tabulator.scope.context)?;
    for outcome in models.iter().flat_map(Model::list_start_outcomes) {
        let observation = tabulator.observations.get_value(outcome.observation);
        builder.add_transition((0, 0), &outcome, memories.clone(), observation, 0)?;
    }
    while let Some((memory, state, time)) = builder.queue.pop_front() {
        builder.expand_pair(memory, state, Some(time + 1).filter(|next| Some(*next) != horizon))?;
    }
    let mut rows = builder.rows;
    if rows[1..].iter().all(|row| row.choices == rows[1].choices) {
        let (description, choices) = ("after every history".to_owned(), rows[1].choices.clone());
        rows = vec![ControllerRow { description, choices, successors: IndexMap::new() }];
    }
    Ok(Controller { name, rows })
}

impl ControllerBuilder<'_> {
    /// Records that `outcome` follows `source`, a memory and an action, and enqueues its successor.
    fn add_transition(
        &mut self,
        source: (usize, usize),
        outcome: &Outcome,
        memories: Weighted<Value>,
        observation: Option<Value>,
        time: usize,
    ) -> Result<(), Stop> {
        let mut merged = IndexMap::<Value, Number>::new();
        for (memory, probability) in memories {
            if !memory.is_constant() {
                return Err(make_unsupported_error("a memory that depends on a parameter"));
            }
            *merged.entry(memory).or_default() += probability;
        }
        let mut memories: Weighted<Value> = merged.into_iter().collect();
        normalize(&mut memories);
        if memories.iter().any(|(_, weight)| weight.word_count() > MAX_PROBABILITY_WORDS) {
            return Err(make_unsupported_error("a random memory with this many posteriors"));
        }
        let available_actions = match self.policy.reads_available() {
            true => self.model.list_available_actions(outcome.next),
            false => Vec::new(),
        };
        let key = MemoryKey { memories, observation, available_actions };
        let description = describe_key(&key, self.policy.has_memory());
        let (index, is_new) = self.keys.insert_full(key);
        self.rows.extend(is_new.then(|| ControllerRow { description, ..ControllerRow::default() }));
        let successors = &mut self.rows[source.0].successors;
        if *successors.entry((source.1, outcome.observation)).or_insert(index + 1) != index + 1 {
            return Err(make_unsupported_error(
                "available actions that the last observation hides",
            ));
        }
        if self.visited.insert((index + 1, outcome.next)) {
            self.queue.push_back((index + 1, outcome.next, time));
        }
        match self.visited.len() > self.tabulator.max_size {
            true => Err(make_size_error(self.tabulator.max_size)),
            false => Ok(()),
        }
    }

    /// Sets the choices of `memory` and, if there is a `next_time`, its successors in `state`.
    fn expand_pair(
        &mut self,
        memory: usize,
        state: usize,
        next_time: Option<usize>,
    ) -> Result<(), Stop> {
        let (key, model) = (self.keys[memory - 1].clone(), self.model);
        let (actions, context) = (model.get_actions(), self.tabulator.scope.context);
        let list_available = || {
            Ok(model
                .list_available_actions(state)
                .iter()
                .map(|&index| actions[index].clone())
                .collect())
        };
        let view = View { seen: key.observation.as_ref(), available: &list_available };
        let mut decisions = IndexMap::<usize, Weighted<Value>>::new();
        for (policy_memory, weight) in &key.memories {
            for Decision { chance, action, memory } in
                self.policy.checked_act(policy_memory, &view, context)?
            {
                let index = actions.iter().position(|declared| *declared == action);
                let index = index.ok_or_else(|| action.make_type_error("an action"))?;
                decisions.entry(index).or_default().push((memory, chance * weight));
            }
        }
        decisions.sort_keys();
        let sum_weights = |(action, memories): (&usize, &Weighted<Value>)| {
            (*action, memories.iter().map(|(_, weight)| weight).sum())
        };
        self.rows[memory].choices = decisions.iter().map(sum_weights).collect();
        let Some(next_time) = next_time else { return Ok(()) };
        for (action, memories) in decisions {
            for outcome in model.list_outcomes(state, action) {
                if outcome.observation == TERMINATED {
                    continue;
                }
                let observation = self.tabulator.observations.get_value(outcome.observation);
                let observation = observation.expect("a step has an observation");
                let mut updated = Vec::new();
                for (policy_memory, weight) in &memories {
                    let next = self.policy.checked_update(
                        policy_memory,
                        &actions[action],
                        &observation,
                        context,
                    )?;
                    updated.extend(next.into_iter().map(|(next, chance)| (next, chance * weight)));
                }
                let visible = match observation {
                    Value::Tuple(pair) if model.list_tables()[0].is_mdp => Some(pair[0].clone()),
                    _ => key.observation.as_ref().map(|_| observation),
                };
                self.add_transition((memory, action), &outcome, updated, visible, next_time)?;
            }
        }
        Ok(())
    }
}

fn describe_key(key: &MemoryKey, has_memory: bool) -> String {
    let memories = key.memories.iter().map(|(memory, _)| memory.to_short_string());
    let memories = format!("memory {}", memories.collect::<Vec<_>>().join(" or "));
    let observation =
        key.observation.as_ref().map(|value| format!("at {}", value.to_short_string()));
    has_memory.then_some(memories).into_iter().chain(observation).collect::<Vec<_>>().join(", ")
}
