//! Lower and upper bounds on the optimal value of a finite POMDP, from a controller and a belief
//! grid.

use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;

use num_traits::Zero;

use super::explicit_pomdp::{self, ExplicitPomdp};
use super::{
    BoundsMethod, Evidence, PartialModelQuery, RefinedResult, get_or_refine,
    make_unavailable_action_error,
};
use crate::analysis::context::{AnalysisContext, cache_key, to_unnormalized_objective};
use crate::analysis::rooted_environment::RootedEnvironment;
use crate::kernel::Fact;
use crate::kernel::bounds::{self, Bounds, Goal, Pomdp, Weights};
use crate::math::{Rational, Real};
use crate::model::{Controller, ControllerNode, Objective, Sense, Stop, Value};

/// The kernel's bounds, with the POMDP that they refer to.
pub struct PomdpBounds {
    pub explicit_pomdp: Rc<ExplicitPomdp>,
    pub pomdp: Pomdp,
    pub sense: Sense,
    pub actions: Vec<Value>,
    /// The expected reward of the forced first action, if there is one.
    pub first_reward: Option<Rational>,
    pub bounds: Fact<Bounds>,
}

cache_key! {
    struct PomdpBoundsKey { rooted: RootedEnvironment, objective: Objective, first_action: Option<usize>, refinement_level: u32 } => Option<Rc<PomdpBounds>>
}

cache_key! {
    /// The local record of the tightest bounds so far.
    struct TightestKey { rooted: RootedEnvironment, objective: Objective, first_action: Option<usize> } => RefinedResult<Option<Rc<PomdpBounds>>>
}

cache_key! {
    /// The check that the history determines the available actions.
    struct AvailabilityKey { rooted: RootedEnvironment } => ()
}

/// The tightest bounds up to the current refinement level, if `query` is an optimal value of a
/// finite POMDP with no parameter and a discount below 1.
pub fn find_bounds(
    analysis: &AnalysisContext<'_>,
    query: &PartialModelQuery,
    first_action: Option<usize>,
) -> Result<Option<Rc<PomdpBounds>>, Stop> {
    if !query.has_beliefs() {
        return Ok(None);
    }
    let (rooted, objective) = (query.rooted(), to_unnormalized_objective(&query.objective));
    let key = TightestKey { rooted: rooted.clone(), objective: objective.clone(), first_action };
    let is_final = |cached: &Option<Rc<PomdpBounds>>| {
        cached.as_ref().is_some_and(|cached| cached.bounds.certificate.is_final)
    };
    let tightest = get_or_refine(analysis, key, is_final, |earlier| {
        let key = PomdpBoundsKey {
            rooted: rooted.clone(),
            objective,
            first_action,
            refinement_level: analysis.evaluation.refinement_level,
        };
        let latest = analysis.get_or_compute(key, prove_bounds)?;
        let compute_width = |cached: &Option<Rc<PomdpBounds>>| {
            cached.as_ref().map(|cached| &cached.bounds.high - &cached.bounds.low)
        };
        Ok(earlier
            .filter(|earlier| earlier.is_some() && compute_width(earlier) < compute_width(&latest))
            .unwrap_or(latest))
    })?;
    if let Some(bounds) = &*tightest {
        analysis.record(Evidence { query, first_action, method: BoundsMethod::Pomdp(bounds) });
    }
    Ok(Option::clone(&tightest))
}

/// Requests bounds from the kernel, which maximises reward. Minimising a loss is maximising its
/// negation.
fn prove_bounds(
    key: &PomdpBoundsKey,
    analysis: &AnalysisContext<'_>,
) -> Result<Option<Rc<PomdpBounds>>, Stop> {
    let (rooted, sense) = (&key.rooted, key.objective.sense);
    let Some(discount) = key.objective.discount.as_rational() else { return Ok(None) };
    let Ok(explicit) = explicit_pomdp::get_explicit_pomdp(analysis, rooted)? else {
        return Ok(None);
    };
    let check = |key: &AvailabilityKey, analysis: &AnalysisContext<'_>| {
        explicit_pomdp::get_explicit_pomdp(analysis, &key.rooted)?
            .map_or(Ok(()), |explicit| explicit.check_availability(&analysis.evaluation))
    };
    analysis
        .get_or_compute(AvailabilityKey { rooted: rooted.clone() }, check)
        .map_err(|stop| stop.with_span(rooted.environment.span()))?;
    let mut choices = explicit.choices.clone();
    choices
        .iter_mut()
        .flatten()
        .for_each(|choice| choice.reward = apply_sense(sense, &choice.reward));
    let Some(pomdp) = Pomdp::new(choices, discount.clone()) else { return Ok(None) };
    let (first_reward, roots) =
        compute_root_beliefs(analysis, &explicit, &pomdp, key.first_action)?;
    let bounds = bounds::prove_bounds(
        &Goal { pomdp: &pomdp, roots: &roots },
        analysis.prover,
        &analysis.evaluation,
    )?;
    let actions = rooted.environment.actions().to_vec();
    Ok(Some(Rc::new(PomdpBounds {
        explicit_pomdp: explicit,
        pomdp,
        sense,
        actions,
        first_reward,
        bounds,
    })))
}

/// Converts a payoff to a reward or back: negates `number` if `sense` is a loss.
pub fn apply_sense(sense: Sense, number: &Rational) -> Rational {
    if sense == Sense::Reward { number.clone() } else { -number }
}

/// The expected reward of `first_action`, and the unnormalised beliefs after it. With no such
/// action, the initial beliefs.
fn compute_root_beliefs(
    analysis: &AnalysisContext<'_>,
    explicit: &ExplicitPomdp,
    pomdp: &Pomdp,
    first_action: Option<usize>,
) -> Result<(Option<Rational>, Vec<Weights>), Stop> {
    let initial_beliefs = explicit.roots.iter().map(|(_, weights)| weights);
    let Some(action) = first_action else { return Ok((None, initial_beliefs.cloned().collect())) };
    let (mut reward, mut roots) = (Rational::zero(), Vec::new());
    for weights in initial_beliefs {
        let step = pomdp
            .update_belief(weights, action as u32, &analysis.evaluation)?
            .ok_or_else(make_unavailable_action_error)?;
        reward += step.reward;
        roots.extend(step.successors.into_values());
    }
    Ok((Some(reward), roots))
}

impl PomdpBounds {
    pub fn is_exact(&self) -> bool {
        self.bounds.low == self.bounds.high
    }

    /// Converts `root_value`, a bound on the sum of the roots' optimal values, to a bound on the
    /// query.
    ///
    /// After a forced action, Q = r + γ Σ V(b) over the unnormalised successor beliefs b. This is
    /// monotone in V, so it preserves bounds.
    pub fn to_query_value(&self, root_value: &Rational) -> Rational {
        let back_up = |reward: &Rational| reward + self.pomdp.discount() * root_value;
        apply_sense(
            self.sense,
            &self.first_reward.as_ref().map_or_else(|| root_value.clone(), back_up),
        )
    }

    /// The enclosure of the optimal value.
    pub fn to_enclosure(&self) -> Real {
        let mut endpoints =
            [&self.bounds.low, &self.bounds.high].map(|endpoint| self.to_query_value(endpoint));
        endpoints.sort();
        let [low, high] = endpoints;
        Real::from_bounds(low.into(), high.into())
    }

    /// The certificate's controller as a policy, if it is proved optimal.
    ///
    /// Theorem: the lower bound is at most the controller's value, and the upper bound is at least
    /// the optimal value. If they are equal and [`PomdpBounds::is_controller_valid`] holds, the
    /// controller is an optimal policy.
    pub fn build_optimal_controller(
        &self,
        analysis: &AnalysisContext<'_>,
    ) -> Result<Option<Controller>, Stop> {
        let bounds::Controller { entries, nodes } = &self.bounds.certificate.controller;
        if !self.is_exact() || !self.is_controller_valid() {
            return Ok(None);
        }
        let mut controller = Controller::default();
        for (node, label) in nodes.iter().zip(self.describe_node_beliefs(analysis)?) {
            let Some(action) = self.actions.get(node.action as usize) else { return Ok(None) };
            let mut controller_node = ControllerNode::new(label, vec![action.clone()]);
            for (observation, next) in self.list_transitions(node) {
                controller_node.add_transition(action, &observation, next, analysis.cell())?;
            }
            controller.nodes.push(controller_node);
        }
        for ((observation, _), &entry) in self.explicit_pomdp.roots.iter().zip(entries) {
            controller.set_initial_node(observation.clone(), entry as usize, analysis.cell())?;
        }
        Ok(Some(controller))
    }

    /// For each node, the belief after a shortest history that leads there.
    fn describe_node_beliefs(&self, analysis: &AnalysisContext<'_>) -> Result<Vec<String>, Stop> {
        let bounds::Controller { entries, nodes } = &self.bounds.certificate.controller;
        let initial_beliefs = self.explicit_pomdp.roots.iter().map(|(_, weights)| weights.clone());
        let mut queue: VecDeque<(u32, Weights)> =
            entries.iter().copied().zip(initial_beliefs).collect();
        let mut beliefs = vec![None; nodes.len()];
        while let Some((index, weights)) = queue.pop_front() {
            let (node, belief) = (&nodes[index as usize], &mut beliefs[index as usize]);
            if belief.is_none() {
                *belief = Some(self.explicit_pomdp.describe_belief(&weights));
                let step = self.pomdp.update_belief(&weights, node.action, &analysis.evaluation)?;
                let successors = step.unwrap_or_default().successors.into_iter();
                queue.extend(
                    successors.filter_map(|(observation, next)| {
                        Some((*node.next.get(&observation)?, next))
                    }),
                );
            }
        }
        Ok(beliefs.into_iter().map(Option::unwrap_or_default).collect())
    }

    /// The observations that may follow a node, each with the next node.
    pub fn list_transitions(&self, node: &bounds::Node) -> Vec<(Value, usize)> {
        let choices =
            node.values.keys().filter_map(|&state| self.pomdp.get_choice(state, node.action));
        let observations: BTreeSet<u32> =
            choices.flat_map(|choice| &choice.outcomes).map(|step| step.observation).collect();
        let make_transition = |observation: u32| {
            Some((
                self.explicit_pomdp.get_observation(observation),
                *node.next.get(&observation)? as usize,
            ))
        };
        observations.into_iter().filter_map(make_transition).collect()
    }

    /// Whether the controller is a valid policy.
    ///
    /// Theorem: the kernel has checked that a node's action is available in each state for which
    /// the node has a value. If these (node, state) pairs include the initial ones and are closed
    /// under transitions, then by induction the controller never takes an unavailable action and
    /// always has a next node.
    fn is_controller_valid(&self) -> bool {
        let bounds::Controller { entries, nodes } = &self.bounds.certificate.controller;
        let is_checked = |node: u32, state: &u32| nodes[node as usize].values.contains_key(state);
        let mut roots = self.explicit_pomdp.roots.iter().zip(entries);
        let has_checked_successors = |node: &bounds::Node| {
            let choices =
                node.values.keys().filter_map(|&state| self.pomdp.get_choice(state, node.action));
            let mut transitions = choices.flat_map(|choice| &choice.outcomes);
            transitions.all(|step| {
                node.next.get(&step.observation).is_some_and(|&next| is_checked(next, &step.next))
            })
        };
        roots
            .all(|((_, weights), &entry)| weights.iter().all(|(state, _)| is_checked(entry, state)))
            && nodes.iter().all(has_checked_successors)
    }
}
