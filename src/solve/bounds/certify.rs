//! Converts a floating-point belief grid and controller into a rational certificate.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::belief_grid::{BeliefGrid, Source};
use super::controller::Controller;
use super::model::{FloatPomdp, SparseVector, to_rational};
use crate::kernel::bounds::{
    self, Certificate, Interpolation, InterpolationWeights, Node, Point, Weights,
};
use crate::math::Rational;
use crate::model::{Context, Stop, Worklist};

/// Each interpolation coefficient is multiplied by this, so that rounding cannot make a mixture
/// exceed its belief.
const SAFETY_FACTOR: f64 = 1.0 - 1e-12;

/// The certificate obtained by converting the floats of `grid` and `controller` directly.
pub fn build_rounded_certificate(
    model: &FloatPomdp,
    grid: &BeliefGrid<'_>,
    controller: &Controller<'_>,
    is_final: bool,
    context: &Context<'_>,
) -> Result<Certificate, Stop> {
    let belief = |point: usize| to_rational_weights(&grid.beliefs[point]);
    let coefficients =
        |successor: usize| Ok(round_coefficients(model, &grid.successors[successor].coefficients));
    Ok(Certificate {
        controller: extract_reachable_controller(model, controller, context)?,
        belief_grid: extract_reachable_grid(model, grid, belief, coefficients)?,
        is_final,
    })
}

/// The `coefficients` of the points that are not corners, rounded down.
pub fn round_coefficients(model: &FloatPomdp, coefficients: &SparseVector) -> InterpolationWeights {
    let interior = coefficients.iter().filter(|&&(point, _)| point as usize >= model.state_count());
    interior
        .map(|&(point, coefficient)| (point, to_rational(coefficient * SAFETY_FACTOR)))
        .collect()
}

fn to_rational_weights(weights: &SparseVector) -> Weights {
    weights.iter().map(|&(state, weight)| (state, to_rational(weight))).collect()
}

/// The reachable points of `grid`, renumbered. `belief` gives each point's belief, and
/// `coefficients` each successor's interpolation.
pub fn extract_reachable_grid(
    model: &FloatPomdp,
    grid: &BeliefGrid<'_>,
    belief: impl Fn(usize) -> Weights,
    mut coefficients: impl FnMut(usize) -> Result<InterpolationWeights, Stop>,
) -> Result<bounds::BeliefGrid, Stop> {
    let mut reachable = grid.find_reachable_points();
    let order = reachable.order.clone();
    let mut interpolate = |successor: usize| -> Result<InterpolationWeights, Stop> {
        Ok(coefficients(successor)?
            .into_iter()
            .map(|(point, coefficient)| (reachable.enqueue(point), coefficient))
            .collect())
    };
    let roots = grid.roots().map(&mut interpolate).collect::<Result<_, _>>()?;
    let mut points = Vec::new();
    for point in order {
        let mut interpolations = Vec::new();
        for successor in
            grid.points[point].choices.iter().flat_map(|choice| choice.successors.clone())
        {
            let coefficients = interpolate(successor)?;
            if let (Source::Step { action, observation, .. }, false) =
                (grid.successors[successor].source, coefficients.is_empty())
            {
                interpolations.push(Interpolation { action, observation, coefficients });
            }
        }
        points.push(Point {
            belief: belief(point),
            value: to_model_units(model, grid.values[point]),
            interpolations,
        });
    }
    Ok(bounds::BeliefGrid { roots, points })
}

/// The nodes and edges of `controller` that are reachable from the roots, with values for the
/// reachable hidden states.
pub fn extract_reachable_controller(
    model: &FloatPomdp,
    controller: &Controller<'_>,
    context: &Context<'_>,
) -> Result<bounds::Controller, Stop> {
    let mut pairs = Worklist::<(u32, u32)>::default();
    let mut used = IndexSet::<u32, FxBuildHasher>::default();
    let mut entries = Vec::new();
    for root in &model.roots {
        let entry = controller.find_best_node(root, context)?.0;
        entries.push(used.insert_full(entry).0 as u32);
        pairs.extend(root.iter().map(|&(state, _)| (entry, state)));
    }
    let mut nodes = Vec::new();
    while let Some((index, state)) = pairs.pop() {
        let Some(node) = controller.nodes.get(index as usize) else { continue };
        let Some(choice) = model.get_choice(state, node.action) else { continue };
        let node_index = used.insert_full(index).0;
        nodes.resize_with(used.len(), <(BTreeMap<_, _>, BTreeMap<_, _>)>::default);
        let (links, values) = &mut nodes[node_index];
        values.insert(state, to_model_units(model, node.values[state as usize]));
        context.budget.charge_work(100 + 10 * choice.transitions.len() as u64)?;
        for &(observation, next_state, _) in &choice.transitions {
            if let Some(next) = node.get_next_node(observation) {
                links.insert(observation, used.insert_full(next).0 as u32);
                pairs.insert((next, next_state));
            }
        }
    }
    nodes.resize_with(used.len(), Default::default);
    let action = |index: u32| controller.nodes.get(index as usize).map_or(0, |node| node.action);
    let nodes = used.into_iter().zip(nodes).map(|(index, (next, values))| Node {
        action: action(index),
        next,
        values,
    });
    Ok(bounds::Controller { entries, nodes: nodes.collect() })
}

/// `value` in the model's reward units, rounded to a fixed number of fractional bits to keep it
/// small.
fn to_model_units(model: &FloatPomdp, value: f64) -> Rational {
    let precision = 2.0_f64.powi(50 - model.horizon.log2().ceil() as i32);
    to_rational((value * precision).round() / precision) * &model.scale
}
