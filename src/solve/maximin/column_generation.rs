//! Column generation: solve the matrix game of the policies found so far, add the best response to
//! Murphy's prior, and stop when that response gives no improvement.

use num_traits::{One, Zero};

use super::approximate_response::FloatMdp;
use crate::kernel::compute_dot_product;
use crate::kernel::maximin::{Certificate, compute_best_response, compute_scores};
use crate::math::{Cell, Number, Relation};
use crate::model::hypothesis::{MultiObjectiveMdp, PolicyGraph};
use crate::model::{Context, Stop, Weighted};
use crate::solve::Solvers;
use crate::solve::matrix_game::solve_matrix_game;

/// Finds a saddle point.
pub(super) fn find_saddle_point(
    mdp: &MultiObjectiveMdp,
    context: &Context<'_>,
) -> Result<Certificate, Stop> {
    // Rationals are much cheaper than rational functions, so initial policies are found with the
    // parameters substituted.
    let numeric = (!mdp.is_constant()).then(|| specialize_mdp(mdp, context.cell)).flatten();
    let seeds = match numeric {
        Some(numeric) => generate_columns(&numeric, Vec::new(), context)?.0,
        None => Vec::new(),
    };
    let (mixed_policy, prior) =
        generate_columns(mdp, seeds.into_iter().map(|(policy, _)| policy).collect(), context)?;
    Ok(Certificate::Saddle { mixed_policy, prior })
}

fn generate_columns(
    mdp: &MultiObjectiveMdp,
    mut policies: Vec<PolicyGraph>,
    context: &Context<'_>,
) -> Result<(Weighted<PolicyGraph>, Vec<Number>), Stop> {
    let (float_mdp, member_count) = (FloatMdp::new(mdp, context)?, mdp.offsets.len());
    let exact_response = |prior: &[Number]| {
        context
            .budget
            .with_temporary_memory(|| compute_best_response(mdp, prior, &Solvers, context))
    };
    let approximate_response = |prior: &[Number]| match &float_mdp {
        Some(float_mdp) => float_mdp.find_response(prior, context).map(Some),
        // A response that ignores a member may never terminate in it, so each member gets a small
        // positive weight.
        None if mdp.horizon.is_none() && mdp.discount.is_one() => {
            let perturbed: Vec<Number> =
                prior.iter().map(|weight| weight + Number::ratio(1, 1 << 30)).collect();
            Ok(Some(exact_response(&perturbed)?.policy))
        }
        None => Ok(None),
    };
    let score =
        |policy: &PolicyGraph| compute_scores(mdp, policy, &Solvers, context).map_err(Stop::from);
    if policies.is_empty() {
        let uniform = vec![Number::from(member_count).reciprocal(); member_count];
        policies.push(
            approximate_response(&uniform)?
                .map_or_else(|| exact_response(&uniform).map(|response| response.policy), Ok)?,
        );
    }
    let mut matrix: Vec<Vec<Number>> = policies.iter().map(score).collect::<Result<_, _>>()?;
    loop {
        let game = context.budget.with_temporary_memory(|| solve_matrix_game(&matrix, context))?;
        let improves = |mean: &Number| context.cell.compare(mean, Relation::Greater, &game.value);
        if let Some(policy) = approximate_response(&game.columns)? {
            let row = score(&policy)?;
            if improves(&compute_dot_product(&game.columns, &row))? {
                matrix.push(row);
                policies.push(policy);
                continue;
            }
        }
        let response = exact_response(&game.columns)?;
        if !improves(&response.value)? {
            let mixed_policy =
                policies.into_iter().zip(game.rows).filter(|(_, weight)| !weight.is_zero());
            return Ok((mixed_policy.collect(), game.columns));
        }
        matrix.push(score(&response.policy)?);
        policies.push(response.policy);
    }
}

/// `mdp` at the sample point `cell`, if every number is rational there.
fn specialize_mdp(mdp: &MultiObjectiveMdp, cell: &Cell) -> Option<MultiObjectiveMdp> {
    let mut mdp = mdp.clone();
    let substitute = |number: &mut Number| {
        cell.specialize_number(number).filter(Number::is_constant).map(|value| *number = value)
    };
    for choice in mdp.nodes.iter_mut().flatten() {
        choice.payoffs.iter_mut().try_for_each(|(_, gain)| substitute(gain))?;
        choice.edges.iter_mut().try_for_each(|link| substitute(&mut link.probability))?;
    }
    mdp.roots.iter_mut().try_for_each(|root| substitute(&mut root.probability))?;
    mdp.offsets.iter_mut().chain([&mut mdp.discount]).try_for_each(substitute)?;
    Some(mdp)
}
