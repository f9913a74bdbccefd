//! The actions that two deterministic partial policies can both take.

use std::sync::Arc;

use super::PartialPolicy;
use super::history_product::{HistoryProduct, HistoryRule};
use super::history_trie::HistoryTrie;
use crate::model::core::{Context, Environment, Stop, Value};
use crate::model::environment::TransitionCache;
use crate::model::explore::trace_equivalence::{self, Equivalence, TraceDifference};

/// For each history of a trie, the actions that are allowed there. Elsewhere all are.
#[derive(Clone)]
pub struct CommonActions {
    trie: HistoryTrie,
    allowed: Vec<Vec<bool>>,
}

impl CommonActions {
    /// Allows those of `actions` that contradict neither of the deterministic `partial_policies`.
    pub fn new(
        partial_policies: [&PartialPolicy; 2],
        actions: &[Value],
        context: &Context<'_>,
    ) -> Result<CommonActions, Stop> {
        let mut trie = HistoryTrie::default();
        let mut decisions = Vec::new();
        for (history, decision) in partial_policies.into_iter().flat_map(PartialPolicy::decisions) {
            context.budget.charge_work(200 * (1 + history.steps.len() as u64))?;
            decisions.push((trie.insert(history, context.cell)?, &decision[0].0));
        }
        let mut allowed = vec![vec![true; actions.len()]; trie.iter().len()];
        for (index, decision) in decisions {
            allowed[index]
                .iter_mut()
                .zip(actions)
                .for_each(|(allowed, action)| *allowed &= action == decision);
        }
        Ok(CommonActions { trie, allowed })
    }

    /// `inner` with only the allowed actions. Where there is none, the episode terminates.
    pub fn restrict_environment(&self, inner: Arc<dyn Environment>) -> Arc<dyn Environment> {
        let rule = HistoryRule::RestrictActions(self.trie.clone(), self.allowed.clone());
        Arc::new(HistoryProduct { inner, rule })
    }

    /// A shortest history of allowed actions, within `horizon`, on which `environments` differ.
    pub fn find_difference(
        &self,
        environments: [&Arc<dyn Environment>; 2],
        horizon: Option<usize>,
        context: &Context<'_>,
    ) -> Result<Option<Box<TraceDifference>>, Stop> {
        let restricted = environments.map(|inner| self.restrict_environment(inner.clone()));
        Ok(match trace_equivalence::check_equivalence(restricted, horizon, context)? {
            Equivalence::Equivalent { .. } => None,
            Equivalence::Distinguished(difference) => Some(difference),
        })
    }

    /// Removes each action that may lead, in `environment`, to a history with no allowed action.
    /// Returns `None` if no policy avoids all such histories.
    pub fn remove_conflicts(
        self,
        environment: &Arc<dyn Environment>,
        horizon: Option<usize>,
        context: &Context<'_>,
    ) -> Result<Option<CommonActions>, Stop> {
        let CommonActions { trie, mut allowed } = self;
        let mut cache = TransitionCache::new(environment.clone());
        let mut is_reachable = Vec::new();
        for (index, trie_node) in trie.iter().enumerate() {
            let last = trie_node
                .history
                .steps
                .last()
                .map(|(action, _)| environment.find_action_index(action));
            let incoming = trie_node.parent.zip(last.transpose()?);
            let may_be_reached = incoming
                .is_none_or(|(parent, action)| is_reachable[parent] && allowed[parent][action])
                && horizon.is_none_or(|horizon| trie_node.history.steps.len() < horizon);
            let states = if may_be_reached {
                cache.compute_forward_weights(&trie_node.history, context)?.continuing
            } else {
                Vec::new()
            };
            for (action, allowed) in allowed[index].iter_mut().enumerate() {
                *allowed = *allowed
                    && cache.is_available(
                        states.iter().map(|(state, _)| *state),
                        action,
                        context,
                    )?;
            }
            is_reachable.push(!states.is_empty());
        }
        for (index, trie_node) in trie.iter().enumerate().rev() {
            if is_reachable[index] && !allowed[index].contains(&true) {
                let Some((parent, (action, _))) =
                    trie_node.parent.zip(trie_node.history.steps.last())
                else {
                    return Ok(None);
                };
                allowed[parent][environment.find_action_index(action)?] = false;
            }
        }
        Ok(Some(CommonActions { trie, allowed }))
    }
}
