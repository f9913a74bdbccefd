//! Constrained MDPs: the best value among the policies whose expected costs are within limits.

mod column_generation;
mod master_problem;
mod problem;

use std::collections::BTreeMap;
use std::rc::Rc;

use num_traits::One;

use super::context::{AnalysisContext, cache_key};
use super::expected_return::sort_nodes_by_state;
use super::optimality::create_stationary_policy;
use super::rooted_environment::RootedEnvironment;
use crate::diagnostic::Diagnostic;
use crate::kernel::add_product;
use crate::math::Number;
use crate::model::{ChoiceId, NodeId, Objective, Stop, SymbolicMap, Table, Value, Weighted};
use problem::ConstrainedMdp;

pub use column_generation::ConstrainedOptimum;

pub enum Evidence<'a> {
    /// A feasible mixed policy of `rooted`, and multipliers that prove it optimal.
    Optimum { rooted: &'a RootedEnvironment, optimum: &'a ConstrainedOptimum },
    /// For each state in which the stationary policy randomises, the occupancy of each action.
    Occupancies(&'a [(Value, Weighted<Value>)]),
}

cache_key! {
    struct ProblemKey { rooted: RootedEnvironment, constraints: Value, objective: Objective }
        => ConstrainedOptimum
}

/// The best expected return in the MDP `rooted` of a policy that satisfies `constraints`, a list of
/// pairs of a cost table and a limit. It is an error if no policy does.
pub fn compute_constrained_value(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    constraints: &Value,
    objective: &Objective,
) -> Result<Number, Stop> {
    Ok(solve_problem(analysis, rooted, constraints, objective)?.compute_total(0)
        * objective.sense.sign())
}

/// A stationary policy that attains [`compute_constrained_value`], over the reachable states.
///
/// Theorem (Derman): if x(s, a) is the finite occupancy measure of a policy, then the stationary
/// policy that takes a at s with probability proportional to x(s, a) has the same measure, and so
/// the same expected return and costs. A mixed policy's measure is the mean of its components'.
/// A state with no occupancy takes the action of the first component.
pub fn find_constrained_policy(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    constraints: &Value,
    objective: &Objective,
) -> Result<Value, Stop> {
    if let Some(horizon) = objective.horizon {
        let message = format!(
            "`constrained_policy` requires an infinite horizon, but the horizon is {horizon}"
        );
        return Err(Diagnostic::new(message).with_help("pass `horizon: forever`").into());
    }
    let (optimum, cell) =
        (solve_problem(analysis, rooted, constraints, objective)?, analysis.cell());
    let (explorer, graph) = (&optimum.mdp.explorer, optimum.mdp.explorer.mdp());
    let mut node_occupancies = match optimum.components.len() {
        1 => vec![BTreeMap::new(); graph.node_count()],
        _ => compute_occupancies(analysis, &optimum)?,
    };
    let get_action =
        |choice| rooted.environment.actions()[graph.choice(choice).action as usize].clone();
    let (mut table, mut randomized_states) = (Table::default(), Vec::new());
    let get_state = |node| explorer.generator.observable_state(node);
    let nodes: Vec<NodeId> = graph.expanded_nodes().collect();
    for node in sort_nodes_by_state(&nodes, get_state, &analysis.evaluation)? {
        let mut occupancies = std::mem::take(&mut node_occupancies[node]);
        if occupancies.is_empty() {
            occupancies.insert(optimum.components[0].0.choices[node], Number::one());
        }
        let sum: Number = occupancies.values().sum();
        let occupancies: Weighted<Value> = occupancies
            .into_iter()
            .map(|(choice, occupancy)| (get_action(choice), occupancy))
            .collect();
        let mut distribution = SymbolicMap::<Number>::default();
        for (action, occupancy) in &occupancies {
            *distribution.entry(action.clone(), cell)? = occupancy / &sum;
        }
        let entry = match &occupancies[..] {
            [(action, _)] if !matches!(action, Value::Table(_)) => action.clone(),
            _ => Table::from_distribution(distribution).into(),
        };
        table.push(get_state(node), entry, cell)?;
        randomized_states.extend((occupancies.len() > 1).then(|| (get_state(node), occupancies)));
    }
    analysis.record(Evidence::Occupancies(&randomized_states));
    let provenance =
        Value::tuple([rooted.to_key(), constraints.clone(), objective.discount.clone().into()]);
    create_stationary_policy(table, Some(provenance), cell)
}

fn solve_problem(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    constraints: &Value,
    objective: &Objective,
) -> Result<Rc<ConstrainedOptimum>, Stop> {
    let key = ProblemKey {
        rooted: rooted.clone(),
        constraints: constraints.clone(),
        objective: objective.clone(),
    };
    let optimum = analysis.get_or_compute(key, |key, analysis| {
        let mdp = ConstrainedMdp::explore(analysis, &key.rooted, &key.constraints, &key.objective)?;
        column_generation::generate_columns(analysis, mdp, &key.rooted.name)
    })?;
    if objective.is_deterministic && optimum.components.len() > 1 {
        return Err(Stop::undecided(
            "the constrained optimum was found with a randomised policy, but the objective is \
             `deterministic`",
        ));
    }
    analysis.record(Evidence::Optimum { rooted, optimum: &optimum });
    Ok(optimum)
}

/// The occupancy of each choice that the mixed policy of `optimum` takes, by node and in action
/// order.
fn compute_occupancies(
    analysis: &AnalysisContext<'_>,
    optimum: &ConstrainedOptimum,
) -> Result<Vec<BTreeMap<ChoiceId, Number>>, Stop> {
    let (mdp, context) = (&optimum.mdp, &analysis.evaluation);
    let mut occupancies = vec![BTreeMap::new(); mdp.explorer.mdp().node_count()];
    for (column, weight) in &optimum.components {
        for (node, visits) in mdp.compute_visits(analysis, &column.choices)? {
            // With discount 0, a reachable node may have no discounted visits.
            if !context.cell.is_zero(&visits)? {
                let occupancy = occupancies[node].entry(column.choices[node]).or_default();
                add_product(occupancy, weight, &visits, context)?;
            }
        }
    }
    Ok(occupancies)
}
