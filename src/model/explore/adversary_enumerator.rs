//! Enumerates the adversary's joint selections in a step, or in `start`.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::diagnostic::Span;
use crate::math::Cell;
use crate::model::core::{Adversary, Context, Game, Start, Stop, SymbolicMap, Value};

/// The result of one joint selection of distributions by the adversary in `start`.
pub struct InitialChoice {
    /// The selected distributions.
    pub distributions: Vec<Value>,
    /// The initial distribution.
    pub starts: Vec<Start>,
}

/// The adversary's distinct choices in the `start` of `game`. There is at least one.
pub fn list_initial_choices(
    game: &dyn Game,
    context: &Context<'_>,
) -> Result<Vec<InitialChoice>, Stop> {
    let adversary = Arc::new(EnumeratingAdversary::default());
    let environment = game.fix_adversary(adversary.clone());
    let mut choices = IndexMap::<_, _, FxBuildHasher>::default();
    adversary.for_each_selection(context.cell, || {
        let (starts, distributions) =
            (environment.checked_start(context)?, adversary.list_distributions());
        let size = (1 + distributions.len() + starts.len()) as u64;
        context.budget.charge_work(400 * size)?;
        context.budget.charge_memory(200 * size)?;
        choices.entry(starts).or_insert(distributions);
        Ok(())
    })?;
    Ok(choices
        .into_iter()
        .map(|(starts, distributions)| InitialChoice { distributions, starts })
        .collect())
}

/// Enumerates the joint selections of a step. It discovers the selection points as the step runs.
#[derive(Default)]
struct ChoiceEnumerator {
    cell: Cell,
    /// A selection point is keyed by its span and its options, so the adversary does not observe
    /// the random draws within the step.
    keys: SymbolicMap<()>,
    /// For each key, the selected index and the options.
    selections: Vec<(usize, Vec<Value>)>,
    /// The indices of the first selections in the next run. Later selections start at 0.
    initial_indices: Vec<usize>,
}

impl ChoiceEnumerator {
    /// Advances to the next joint selection, and returns whether there is one.
    fn advance(&mut self) -> bool {
        self.keys = SymbolicMap::default();
        let selections = std::mem::take(&mut self.selections);
        let last_incrementable =
            selections.iter().rposition(|(index, options)| index + 1 < options.len());
        self.initial_indices = last_incrementable.map_or(Vec::new(), |last| {
            selections[..last]
                .iter()
                .map(|(index, _)| *index)
                .chain([selections[last].0 + 1])
                .collect()
        });
        last_incrementable.is_some()
    }
}

#[derive(Default)]
pub(super) struct EnumeratingAdversary(Mutex<ChoiceEnumerator>);

impl EnumeratingAdversary {
    /// Calls `run` once for each joint selection. It must execute one body under this adversary.
    pub fn for_each_selection(
        &self,
        cell: &Cell,
        mut run: impl FnMut() -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        *self.lock_enumerator() =
            ChoiceEnumerator { cell: cell.clone(), ..ChoiceEnumerator::default() };
        loop {
            run()?;
            if !self.lock_enumerator().advance() {
                return Ok(());
            }
        }
    }

    /// The distributions that the current run has selected.
    pub fn list_distributions(&self) -> Vec<Value> {
        let enumerator = self.lock_enumerator();
        enumerator.selections.iter().map(|(index, options)| options[*index].clone()).collect()
    }

    fn lock_enumerator(&self) -> MutexGuard<'_, ChoiceEnumerator> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Adversary for EnumeratingAdversary {
    fn choose_distribution(
        &self,
        span: Span,
        occurrence: usize,
        options: &[Value],
    ) -> Result<usize, Stop> {
        let ChoiceEnumerator { cell, keys, selections, initial_indices } =
            &mut *self.lock_enumerator();
        let span = [span.file as usize, span.start as usize, occurrence].map(Value::from);
        let key = Value::tuple([Value::tuple(span), Value::list(options.iter().cloned())]);
        let selection_index = keys.find_or_insert_with(key, cell, || ())?;
        if selection_index == selections.len() {
            selections.push((
                initial_indices.get(selection_index).copied().unwrap_or_default(),
                options.to_vec(),
            ));
        }
        Ok(selections[selection_index].0)
    }
}
