//! The part of a certified controller that takes the first declared optimal action.

use num_traits::Zero;

use super::{PartialModelQuery, pomdp_bounds};
use crate::analysis::context::AnalysisContext;
use crate::analysis::rooted_environment::InitialCondition;
use crate::analysis::state_space::BoundsUnavailable;
use crate::kernel::bounds::{ExactBounds, Goal, Weights};
use crate::math::Rational;
use crate::model::{Controller, ControllerNode, PartialController, Stop, Worklist};

/// The maximum number of (node, belief) pairs at which the action is verified.
const MAX_VERIFIED_BELIEFS: usize = 256;

/// A controller with one node for each (node, belief) pair that the certified controller reaches.
/// A node has a schedule and successors only if its action is shown to be the first optimal one.
pub fn build_partial_controller(
    analysis: &AnalysisContext<'_>,
    query: &PartialModelQuery,
) -> Result<Controller, Stop> {
    let solution = pomdp_bounds::find_bounds(analysis, query, None)?;
    let solution = solution
        .ok_or_else(|| query.make_undecided_error(analysis, BoundsUnavailable::NoController))?;
    let (pomdp, explicit, cell) = (&solution.pomdp, &solution.explicit_pomdp, analysis.cell());
    let roots: Vec<Weights> = explicit.roots.iter().map(|(_, weights)| weights.clone()).collect();
    let goal = Goal { pomdp, roots: &roots };
    let Some(bounds) = ExactBounds::new(&goal, &solution.bounds, &analysis.evaluation)? else {
        return Ok(PartialController::new_undetermined(cell)?.0);
    };
    let certified = &solution.bounds.certificate.controller;
    let (mut controller, mut pairs) =
        (Controller::default(), Worklist::<(u32, Weights)>::default());
    for ((observation, weights), &entry) in explicit.roots.iter().zip(&certified.entries) {
        let index = pairs.insert((entry, normalize_weights(weights)));
        controller.set_initial_node(observation.clone(), index, cell)?;
    }
    while let Some((node, belief)) = pairs.pop() {
        let (node, mut verified) = (&certified.nodes[node as usize], ControllerNode::default());
        if controller.nodes.len() < MAX_VERIFIED_BELIEFS
            && let Some(step) = pomdp.update_belief(&belief, node.action, &analysis.evaluation)?
            && bounds.is_first_optimal(node, &belief)?
        {
            let action = &solution.actions[node.action as usize];
            verified.schedule.push(action.clone());
            // With discount 0, an optimal controller is unconstrained after the first step.
            for (observation, weights) in
                step.successors.iter().filter(|_| !pomdp.discount().is_zero())
            {
                let Some(&next) = node.next.get(observation) else { continue };
                let index = pairs.insert((next, normalize_weights(weights)));
                verified.add_transition(
                    action,
                    &explicit.get_observation(*observation),
                    index,
                    cell,
                )?;
            }
        }
        controller.nodes.push(verified);
    }
    match &query.rooted().initial_condition {
        InitialCondition::AfterHistory(history) if !history.steps.is_empty() => {
            controller.prepend_history(history, cell)
        }
        _ => Ok(controller),
    }
}

fn normalize_weights(weights: &Weights) -> Weights {
    let mass: Rational = weights.iter().map(|(_, weight)| weight).sum();
    weights.iter().map(|(state, weight)| (*state, weight / &mass)).collect()
}
