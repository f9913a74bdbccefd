//! Enumerates the partial policies that define every reachable `policy_at` call.

use std::sync::Arc;

use num_traits::One;

use super::Predictor;
use super::predictions::PartialPrediction;
use crate::math::Number;
use crate::model::core::{Context, Environment, History, Stop, Value, Weighted};
use crate::model::environment::TransitionCache;
use crate::model::explore::Worklist;
use crate::model::hypothesis::PartialPolicy;

impl Predictor {
    /// Deterministic partial policies that define every `policy_at` call within `horizon`. Every
    /// deterministic policy extends exactly one.
    pub fn enumerate_partial_policies(
        &self,
        horizon: Option<usize>,
        context: &Context<'_>,
    ) -> Result<Vec<Arc<PartialPolicy>>, Stop> {
        self.enumerate_extensions([], horizon, context)
    }

    /// [`Predictor::enumerate_partial_policies`], restricted to the policies that make `decisions`.
    pub fn enumerate_extensions<'a>(
        &self,
        decisions: impl IntoIterator<Item = (&'a History, &'a Value)>,
        horizon: Option<usize>,
        context: &Context<'_>,
    ) -> Result<Vec<Arc<PartialPolicy>>, Stop> {
        let mut initial_policy = PartialPolicy::default();
        for (history, action) in decisions {
            context.budget.charge_work(200 * (1 + initial_policy.trie.iter().len() as u64))?;
            let decision = vec![(action.clone(), Number::one())];
            initial_policy = initial_policy.with_decision(
                &self.normalize_history(history)?,
                decision,
                context.cell,
            )?;
        }
        let list_decisions = |history: &History| {
            Ok(make_point_masses(&self.list_available_actions(history, context)?))
        };
        let results = self.search_partial_policies(
            initial_policy,
            list_decisions,
            |prediction| {
                explore_to_horizon(self.constrain_to_prediction(prediction), horizon, context)
            },
            context,
        )?;
        Ok(results.into_iter().map(|(partial_policy, ())| partial_policy).collect())
    }

    /// The partial policy that is uniform over the available actions at every `policy_at` call
    /// within `horizon`. It is `None` if those distributions have more than `max_unknowns` degrees
    /// of freedom.
    pub fn build_uniform_policy(
        &self,
        horizon: Option<usize>,
        max_unknowns: usize,
        context: &Context<'_>,
    ) -> Result<Option<Arc<PartialPolicy>>, Stop> {
        let unknown_count = std::cell::Cell::new(0);
        let list_decisions = |history: &History| {
            let available = self.list_available_actions(history, context)?;
            unknown_count.set(unknown_count.get() + available.len() - 1);
            let probability = Number::from(available.len()).reciprocal();
            let uniform = available.into_iter().map(|action| (action, probability.clone()));
            Ok(Vec::from_iter((unknown_count.get() <= max_unknowns).then(|| uniform.collect())))
        };
        let results = self.search_partial_policies(
            PartialPolicy::default(),
            list_decisions,
            |prediction| {
                explore_to_horizon(self.constrain_to_prediction(prediction), horizon, context)
            },
            context,
        )?;
        Ok(results.into_iter().next().map(|(partial_policy, ())| partial_policy))
    }

    /// Runs `probe` on the environment whose prediction is `partial_policy`. The result is `None`
    /// if it calls `policy_at` where that is undefined.
    pub fn probe_partial_policy<T>(
        &self,
        partial_policy: &Arc<PartialPolicy>,
        probe: impl FnOnce(Arc<dyn Environment>) -> Result<T, Stop>,
    ) -> Result<Option<T>, Stop> {
        let prediction = self.make_prediction(partial_policy);
        let result = probe(self.environment.fix_prediction(prediction.clone()));
        let is_defined = prediction.missing_history.lock().is_ok_and(|missing| missing.is_none());
        is_defined.then_some(result).transpose()
    }

    /// Runs `probe` under extensions of `initial_policy`. When it calls `policy_at` at an undefined
    /// history, the search branches over `list_decisions` of that history.
    pub(super) fn search_partial_policies<T>(
        &self,
        initial_policy: PartialPolicy,
        list_decisions: impl Fn(&History) -> Result<Vec<Weighted<Value>>, Stop>,
        probe: impl Fn(Arc<PartialPrediction>) -> Result<T, Stop>,
        context: &Context<'_>,
    ) -> Result<Vec<(Arc<PartialPolicy>, T)>, Stop> {
        let (mut queue, mut results) = (vec![Arc::new(initial_policy)], Vec::new());
        while let Some(partial_policy) = queue.pop() {
            let size: usize =
                partial_policy.trie.iter().map(|trie_node| 4 + trie_node.history.steps.len()).sum();
            context.budget.charge_work(1000 + 50 * size as u64)?;
            let prediction = self.make_prediction(&partial_policy);
            let result = context.budget.with_temporary_memory(|| probe(prediction.clone()));
            let Some(history) = prediction
                .missing_history
                .lock()
                .ok()
                .and_then(|mut missing_history| missing_history.take())
            else {
                context.budget.charge_memory(64 * size as u64)?;
                results.push((partial_policy, result?));
                continue;
            };
            for decision in list_decisions(&history)?.into_iter().rev() {
                queue.push(Arc::new(partial_policy.with_decision(
                    &history,
                    decision,
                    context.cell,
                )?));
            }
        }
        Ok(results)
    }
}

/// The point mass on each of `actions`.
pub(super) fn make_point_masses(actions: &[Value]) -> Vec<Weighted<Value>> {
    actions.iter().map(|action| vec![(action.clone(), Number::one())]).collect()
}

/// Executes every step within `horizon`, so that every reachable `policy_at` call is evaluated.
fn explore_to_horizon(
    environment: Arc<dyn Environment>,
    horizon: Option<usize>,
    context: &Context<'_>,
) -> Result<(), Stop> {
    let mut cache = TransitionCache::new(environment.clone());
    let starts = environment.checked_start(context)?;
    let mut states: Worklist<u32> =
        starts.iter().map(|start| cache.intern_state(&start.state)).collect();
    let mut step_count = 0;
    while horizon != Some(step_count)
        && let Some(layer) = states.pop_layer()
    {
        for index in layer {
            for action in 0..environment.actions().len() {
                let row = cache.get_transitions(states[index], action, context)?;
                states.extend(row.iter().filter(|step| !step.is_terminal).map(|step| step.next));
            }
        }
        step_count += 1;
    }
    Ok(())
}
