//! Minimax long-run regret by column generation: compute a least favourable prior against the
//! policies found so far, and add the Bayes-optimal response, until it gives no improvement.

use num_traits::Zero;

use super::gain;
use crate::kernel::learning::gain::Goal;
use crate::kernel::learning::limit::Saddle;
use crate::kernel::learning::regrets::Regrets;
use crate::math::{Number, Relation};
use crate::model::{ChoiceId, Context, Sense, SparseMdp, Stop};
use crate::solve::matrix_game::{Equilibrium, solve_grouped_game};

/// Finds a saddle point.
pub fn find_saddle_point(regrets: &Regrets, context: &Context<'_>) -> Result<Saddle, Stop> {
    let member_count = regrets.member_count();
    let minimize_loss =
        |graph: &SparseMdp| gain::solve_gains(Goal { graph, sense: Sense::Loss }, context);
    let uniform = vec![Number::from(member_count).reciprocal(); member_count];
    let mut response = minimize_loss(&regrets.build_prior_mdp(&uniform, context)?)?;
    let group_sizes: Vec<usize> = regrets.groups().iter().map(|group| group.terms.len()).collect();
    // A row for each term, and a column for each policy.
    let (mut matrix, mut policies) = (vec![Vec::new(); group_sizes.iter().sum()], Vec::new());
    loop {
        let mut member_regrets = Vec::new();
        for member in 0..member_count as u32 {
            let chain = regrets.build_policy_chain(&response.policy, member, context)?;
            member_regrets.push(minimize_loss(&chain)?.solution.gains.swap_remove(0));
        }
        for ((weight, member, offset), row) in regrets.iterate_terms().zip(&mut matrix) {
            row.push(weight * (&member_regrets[member] + offset));
        }
        policies.push(to_choice_indices(regrets.graph(), &response.policy));
        let Equilibrium { rows: prior, columns, value } =
            solve_grouped_game(&matrix, &group_sizes, context)?;
        let (member_prior, offset) = regrets.combine_terms(&prior);
        response = minimize_loss(&regrets.build_prior_mdp(&member_prior, context)?)?;
        let lower_bound = &response.solution.gains[0] + offset;
        if context.cell.compare(&lower_bound, Relation::AtLeast, &value)? {
            let used = |(_, weight): &(_, Number)| !weight.is_zero();
            let mixed_policy = policies.into_iter().zip(columns).filter(used).collect();
            return Ok(Saddle { prior, mixed_policy });
        }
    }
}

fn to_choice_indices(graph: &SparseMdp, policy: &[ChoiceId]) -> Vec<u32> {
    graph
        .expanded_nodes()
        .zip(policy)
        .map(|(node, &choice)| graph.get_choice_offset(node, choice))
        .collect()
}
