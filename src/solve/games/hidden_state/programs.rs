//! The linear programs of one step of a game with a hidden state.

use num_traits::{One, Zero};

use crate::kernel::games::hidden_state::SupportAction;
use crate::math::{Number, Relation};
use crate::model::{Context, Stop, Weighted};
use crate::solve::simplex::{Constraint, Solution, maximize};

/// Mutual best responses in one step.
pub(super) struct StepSolution {
    /// For each state, Murphy's distribution over the responses.
    pub weights: Vec<Vec<Number>>,
    /// For each branch, the agent's distribution over the cuts.
    pub next_plans: Vec<Weighted<usize>>,
}

/// Solves the step of `action` at `belief`, if the agent continues in each branch with one of the
/// plans in its `cuts`.
///
/// The unknowns are the joint probability of each state and response, and then the value of each
/// branch as a difference of two non-negative unknowns. The duals of the cuts are the agent's weights.
pub(super) fn solve_step(
    action: &SupportAction,
    belief: &[Number],
    cuts: &[Vec<usize>],
    plan_scores: &[Vec<Number>],
    context: &Context<'_>,
) -> Result<StepSolution, Stop> {
    let responses = || action.responses.iter().flatten();
    let response_count = responses().count();
    let mut objective = Vec::from_iter(responses().map(|response| -&response.score));
    objective.extend(cuts.iter().flat_map(|_| [-Number::one(), Number::one()]));
    let (mut constraints, create_row) = (Vec::new(), || vec![Number::zero(); objective.len()]);
    for (branch, plans) in cuts.iter().enumerate() {
        for &plan in plans {
            let mut weights = create_row();
            for (weight, response) in weights.iter_mut().zip(responses()) {
                context.budget.charge_work(40 + 20 * response.successors.len() as u64)?;
                let successors = response.successors.iter().filter(|it| it.branch == branch);
                *weight = successors.map(|it| &it.weight * &plan_scores[plan][it.state]).sum();
            }
            weights[response_count + 2 * branch] = -Number::one();
            weights[response_count + 2 * branch + 1] = Number::one();
            constraints.push(Constraint {
                weights,
                relation: Relation::AtMost,
                bound: Number::zero(),
            });
        }
    }
    let mut offset = 0;
    for (responses, probability) in action.responses.iter().zip(belief) {
        let mut weights = create_row();
        weights[offset..offset + responses.len()].fill(Number::one());
        offset += responses.len();
        constraints.push(Constraint {
            weights,
            relation: Relation::Equal,
            bound: probability.clone(),
        });
    }
    let (point, duals) = find_optimum(&objective, &constraints, context)?;
    let (mut point, mut duals, mut weights) = (point.into_iter(), duals.into_iter(), Vec::new());
    for (responses, probability) in action.responses.iter().zip(belief) {
        let is_impossible = context.cell.is_zero(probability)?;
        let masses = point.by_ref().take(responses.len()).enumerate();
        weights.push(Vec::from_iter(masses.map(|(index, mass)| match is_impossible {
            true => Number::from(usize::from(index == 0)),
            false => mass / probability,
        })));
    }
    let next_plans = cuts.iter().map(|plans| {
        plans.iter().copied().zip(duals.by_ref()).filter(|(_, weight)| !weight.is_zero()).collect()
    });
    Ok(StepSolution { weights, next_plans: next_plans.collect() })
}

/// `masses` as the non-negative combination of `points` with the least weighted value. A point is
/// an index, a belief and its value.
pub(super) fn interpolate_beliefs(
    points: &[(usize, &[Number], &Number)],
    masses: &[Number],
    context: &Context<'_>,
) -> Result<Weighted<usize>, Stop> {
    context.budget.charge_work(40 * (points.len() * masses.len()) as u64)?;
    let objective = Vec::from_iter(points.iter().map(|(_, _, value)| -*value));
    let constraints = Vec::from_iter(masses.iter().enumerate().map(|(state, mass)| Constraint {
        weights: points.iter().map(|(_, belief, _)| belief[state].clone()).collect(),
        relation: Relation::Equal,
        bound: mass.clone(),
    }));
    let (weights, _) = find_optimum(&objective, &constraints, context)?;
    let combination = points.iter().map(|(index, ..)| *index).zip(weights);
    Ok(combination.filter(|(_, weight)| !weight.is_zero()).collect())
}

/// The optimal point and the duals of a feasible, bounded linear program.
fn find_optimum(
    objective: &[Number],
    constraints: &[Constraint],
    context: &Context<'_>,
) -> Result<(Vec<Number>, Vec<Number>), Stop> {
    match maximize(objective, constraints, context)? {
        Solution::Optimal { point, duals } => Ok((point, duals)),
        _ => Err(Stop::undecided("the solver found no optimum of a bounded linear program")),
    }
}
