//! The histories of one policy in one member of a hypothesis.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::history_product::NIRVANA;
use crate::math::Number;
use crate::model::core::{Context, Environment, History, Observability, Policy, Stop, SymbolicMap};
use crate::model::explore::{PolicyProduct, ProductState, ProductTransition};

pub(super) fn list_transitions(
    product: &PolicyProduct,
    product_state: &ProductState,
    context: &Context<'_>,
) -> Result<Vec<ProductTransition>, Stop> {
    let mut transitions = Vec::new();
    for decision in product.list_decisions(product_state, context)? {
        product.apply_decision(product_state, &decision, &mut transitions, context)?;
    }
    context.budget.charge_work(60 * transitions.len() as u64)?;
    Ok(transitions)
}

/// Whether `policy` may reach Nirvana before `horizon`, given that no policy does after `depth`
/// steps.
pub fn reaches_nirvana(
    policy: &Arc<dyn Policy>,
    environment: &Arc<dyn Environment>,
    depth: usize,
    horizon: Option<usize>,
    context: &Context<'_>,
) -> Result<bool, Stop> {
    let product = PolicyProduct::new(policy.clone(), environment.clone());
    let initial_states =
        product.compute_initial_states(&environment.checked_start(context)?, context)?;
    let mut layer: IndexSet<ProductState, FxBuildHasher> =
        initial_states.into_iter().map(|(product_state, _)| product_state).collect();
    for _ in 0..horizon.map_or(depth, |horizon| horizon.min(depth)) {
        for product_state in std::mem::take(&mut layer) {
            for ProductTransition { transition, next, .. } in
                list_transitions(&product, &product_state, context)?
            {
                if product.get_observation(&transition) == *NIRVANA {
                    return Ok(true);
                }
                layer.extend(next);
            }
        }
    }
    Ok(false)
}

/// The distribution of complete histories: those that terminate or have length `horizon`.
///
/// The histories of an MDP include the initial state only if `has_initial_observation`.
pub fn compute_history_distribution(
    policy: &Arc<dyn Policy>,
    environment: &Arc<dyn Environment>,
    horizon: Option<usize>,
    has_initial_observation: bool,
    context: &Context<'_>,
) -> Result<SymbolicMap<Number>, Stop> {
    let product = PolicyProduct::new(policy.clone(), environment.clone());
    let has_initial_observation =
        has_initial_observation || environment.observability() == Observability::Partial;
    let mut layer = IndexMap::<(History, ProductState), Number, FxBuildHasher>::default();
    for (product_state, probability) in
        product.compute_initial_states(&environment.checked_start(context)?, context)?
    {
        let history = History {
            initial_observation: product
                .get_policy_observation(&product_state)
                .filter(|_| has_initial_observation),
            steps: Vec::new(),
        };
        *layer.entry((history, product_state)).or_default() += probability;
    }
    let mut distribution = SymbolicMap::<Number>::default();
    while !layer.is_empty() {
        for ((history, product_state), path_probability) in std::mem::take(&mut layer) {
            if horizon == Some(history.steps.len()) {
                *distribution.entry(history.to_value(), context.cell)? += path_probability;
                continue;
            }
            for ProductTransition { action, probability, transition, next } in
                list_transitions(&product, &product_state, context)?
            {
                let extended = history.with_step(
                    environment.actions()[action].clone(),
                    product.get_observation(&transition),
                );
                context.budget.charge_memory(
                    200 + 160 * extended.steps.len() as u64 + 8 * path_probability.word_count(),
                )?;
                *match next {
                    Some(next) => layer.entry((extended, next)).or_default(),
                    None => distribution.entry(extended.to_value(), context.cell)?,
                } += &path_probability * &probability;
            }
        }
    }
    Ok(distribution)
}
