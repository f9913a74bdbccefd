//! Approximate finite-horizon best responses, by backward induction in floating point.

use num_rational::BigRational;
use num_traits::ToPrimitive;

use crate::math::Number;
use crate::model::hypothesis::{BeliefChoice, MultiObjectiveMdp, PolicyGraph};
use crate::model::{Context, NodeId, Stop};

/// A choice's reward for each member, and its discounted probability for each successor node.
struct FloatChoice {
    rewards: Vec<(usize, f64)>,
    transitions: Vec<(usize, f64)>,
}

/// A multi-objective MDP in floating point.
pub(super) struct FloatMdp<'a> {
    mdp: &'a MultiObjectiveMdp,
    nodes: Vec<Vec<FloatChoice>>,
    layers: Vec<Vec<NodeId>>,
}

fn to_float(number: &Number) -> f64 {
    let ratio = number.as_rational().cloned().map(BigRational::from);
    ratio.and_then(|ratio| ratio.to_f64()).unwrap_or_default()
}

fn compute_weighted_sum(terms: &[(usize, f64)], weights: &[f64]) -> f64 {
    terms.iter().map(|&(index, term)| term * weights[index]).sum()
}

impl<'a> FloatMdp<'a> {
    /// Converts `mdp` to floating point. Returns `None` unless it has a finite horizon and no
    /// parameter.
    pub fn new(
        mdp: &'a MultiObjectiveMdp,
        context: &Context<'_>,
    ) -> Result<Option<FloatMdp<'a>>, Stop> {
        let Some(horizon) = mdp.horizon.filter(|_| mdp.is_constant()) else { return Ok(None) };
        let discount = to_float(&mdp.discount);
        let round = |choice: &BeliefChoice| FloatChoice {
            rewards: choice
                .payoffs
                .iter()
                .map(|(member, gain)| (*member, to_float(gain)))
                .collect(),
            transitions: choice
                .edges
                .iter()
                .map(|link| (link.target.index(), discount * to_float(&link.probability)))
                .collect(),
        };
        let nodes = mdp.nodes.iter().map(|choices| choices.iter().map(round).collect()).collect();
        Ok(Some(FloatMdp { mdp, nodes, layers: mdp.compute_layers(horizon, context)? }))
    }

    /// An approximately optimal policy under `prior`.
    pub fn find_response(
        &self,
        prior: &[Number],
        context: &Context<'_>,
    ) -> Result<PolicyGraph, Stop> {
        let prior: Vec<f64> = prior.iter().map(to_float).collect();
        let (mut next_values, mut values) =
            (vec![0.0; self.nodes.len()], vec![0.0; self.nodes.len()]);
        let mut best_choices = vec![Vec::new(); self.layers.len()];
        for (layer, best_choices) in self.layers.iter().zip(&mut best_choices).rev() {
            for &node in layer {
                let choices = &self.nodes[node];
                context.budget.charge_work((choices.len() * (4 + prior.len())) as u64)?;
                let q_values = choices.iter().map(|c| {
                    compute_weighted_sum(&c.rewards, &prior)
                        + compute_weighted_sum(&c.transitions, &next_values)
                });
                let best = q_values
                    .enumerate()
                    .rev()
                    .max_by(|x, y| x.1.total_cmp(&y.1))
                    .unwrap_or_default();
                values[node] = best.1;
                best_choices.push(best.0);
            }
            std::mem::swap(&mut next_values, &mut values);
        }
        let select_choice = |time: usize, node| {
            self.layers[time].binary_search(&node).map_or(0, |index| best_choices[time][index])
        };
        Ok(PolicyGraph::from_fn(self.mdp, select_choice))
    }
}
