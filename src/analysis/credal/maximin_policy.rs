//! The canonical maximin policy of a hypothesis.

use std::sync::Arc;

use super::{MaximinProblem, MaximinSolution};
use crate::analysis::context::AnalysisContext;
use crate::analysis::expected_return;
use crate::analysis::found_policy::{PolicyRequest, run_bounded_search};
use crate::kernel::maximin::Maximin;
use crate::math::{Cell, Number};
use crate::model::hypothesis::{MultiObjectiveMdp, PartialPolicy, PolicyGraph};
use crate::model::{
    Context, Controller, ControllerNode, MixedPolicy, Object, PartialController, Policy, Recipe,
    Stop, Table, Value, Weighted, is_positive_probability,
};

/// A solved hypothesis, from which its canonical policy is computed in any part of the cell.
struct PolicySearch {
    momdp: MultiObjectiveMdp,
    maximin: Maximin,
    actions: Vec<Value>,
    /// The actions that the policy must take where a member calls `policy_at`.
    partial_policy: Option<Arc<PartialPolicy>>,
}

/// The result of `request`, given the exact `solution` of `problem` under `partial_policy`.
pub(super) fn create_maximin_policy(
    analysis: &AnalysisContext<'_>,
    request: &PolicyRequest<'_>,
    problem: &MaximinProblem,
    solution: &MaximinSolution,
    partial_policy: Option<Arc<PartialPolicy>>,
) -> Result<Value, Stop> {
    let mut certified = Vec::new();
    for (policy_graph, weight) in solution.get_mixed_policy()? {
        certified.extend(
            is_positive_probability(&weight, analysis.cell())?
                .then(|| (policy_graph.clone(), weight)),
        );
    }
    let search = PolicySearch {
        momdp: solution.momdp.clone(),
        maximin: solution.get_maximin().ok_or(Stop::Imprecise)?,
        actions: problem.hypothesis.members[0].environment.actions().to_vec(),
        partial_policy,
    };
    let create_value = |controllers| create_mixed_policy_value(analysis, problem, controllers);
    let witness = create_value(search.build_controllers(&certified, analysis.cell())?)?;
    let canonical = match search.find_canonical_policy(&analysis.evaluation) {
        // The cell is split only if the statement observes an action.
        Err(Stop::Split(_)) => None,
        result => Some(result?),
    };
    let printable = canonical.clone().flatten().map(create_value).transpose()?;
    let resolve = move |context: &Context<'_>| -> Result<Arc<dyn Policy>, Stop> {
        Ok(match canonical.clone().map_or_else(|| search.find_canonical_policy(context), Ok)? {
            Some(controllers) => Arc::new(MixedPolicy(controllers)),
            None => Arc::new(search.find_forced_actions(context)?),
        })
    };
    Ok(request.create_policy(&problem.objective, witness, printable, Box::new(resolve)))
}

impl PolicySearch {
    /// The canonical mixed policy, if it is found within the search budget.
    fn find_canonical_policy(
        &self,
        context: &Context<'_>,
    ) -> Result<Option<Weighted<Controller>>, Stop> {
        let policy_graphs = run_bounded_search(context, |context| {
            let candidates = self.maximin.find_candidates(&self.momdp, context)?;
            self.maximin.select_mixed_policy(&self.momdp, &candidates, context)
        })?;
        policy_graphs
            .map(|policy_graphs| self.build_controllers(&policy_graphs, context.cell))
            .transpose()
    }

    /// The actions on which all maximin policies agree, up to the first with several candidates.
    fn find_forced_actions(&self, context: &Context<'_>) -> Result<PartialController, Stop> {
        let candidates = self.maximin.find_candidates(&self.momdp, context)?;
        let policy_graph = candidates.build_first_policy();
        let mut controller =
            policy_graph.to_controller(&self.momdp, &self.actions, context.cell)?;
        for (node, steps) in controller.nodes.iter_mut().zip(&candidates.steps) {
            if steps.len() > 1 {
                *node = ControllerNode::default();
            }
        }
        self.apply_partial_policy(controller, context.cell).map(PartialController)
    }

    fn build_controllers(
        &self,
        policy_graphs: &[(PolicyGraph, Number)],
        cell: &Cell,
    ) -> Result<Weighted<Controller>, Stop> {
        let mut controllers = Vec::new();
        for (policy_graph, weight) in policy_graphs {
            let controller = policy_graph.to_controller(&self.momdp, &self.actions, cell)?;
            controllers.push((self.apply_partial_policy(controller, cell)?, weight.clone()));
        }
        Ok(controllers)
    }

    fn apply_partial_policy(
        &self,
        controller: Controller,
        cell: &Cell,
    ) -> Result<Controller, Stop> {
        match &self.partial_policy {
            Some(partial_policy) => partial_policy.override_controller(controller, cell),
            None => Ok(controller),
        }
    }
}

/// A policy value whose recipe lists the actions and weights of the non-empty `controllers`.
fn create_mixed_policy_value(
    analysis: &AnalysisContext<'_>,
    problem: &MaximinProblem,
    controllers: Weighted<Controller>,
) -> Result<Value, Stop> {
    let mut table = Table::default();
    for (controller, weight) in &controllers {
        let policy = expected_return::create_history_policy(
            analysis,
            controller.clone(),
            problem.key.clone(),
        )?;
        if controllers.len() == 1 {
            return Ok(policy);
        }
        table.push(policy, weight.clone().into(), analysis.cell())?;
    }
    let captures = vec![problem.key.clone()];
    let recipe = Recipe { captures, ..Recipe::built_in("lottery", &[table.into()]) };
    Ok(Object::policy_from_recipe(recipe, Arc::new(MixedPolicy(controllers))).into())
}
