//! Solves a constrained MDP by column generation, in which each column is a deterministic policy.
//!
//! Each column is the canonical optimal policy of an unconstrained MDP. So the result does not
//! depend on the certificates of those MDPs.

use num_traits::{One, Zero};

use super::master_problem::{MasterSolution, solve_master_problem};
use super::problem::{Column, ConstrainedMdp};
use crate::analysis::context::AnalysisContext;
use crate::diagnostic::Diagnostic;
use crate::kernel::compute_dot_product;
use crate::math::{Number, Relation};
use crate::model::{Context, Stop, Value, Weighted};

/// With discount 1, the least costly policy may never terminate, and have no finite score. So the
/// search for a feasible policy first gives the score the weight 2^-n, for each n of these.
const SCORE_WEIGHT_EXPONENTS: [i64; 2] = [10, 40];

/// An optimal mixed policy of `mdp`.
pub struct ConstrainedOptimum {
    pub mdp: ConstrainedMdp,
    /// The deterministic policies, one of which is drawn at the start, with positive weights.
    pub components: Weighted<Column>,
    /// The Lagrange multiplier of each constraint.
    pub multipliers: Vec<Number>,
}

impl ConstrainedOptimum {
    /// The mixed policy's expected score if `index` is 0, and otherwise its cost `index` - 1.
    pub fn compute_total(&self, index: usize) -> Number {
        self.components.iter().map(|(column, weight)| weight * &column.totals[index]).sum()
    }
}

/// The optimum of `mdp`, whose name is `model_name`.
///
/// Theorem (Lagrangian duality): for multipliers λ ≥ 0, a feasible policy's score is at most
/// λ · limits plus the optimal value L of the payoff score - λ · costs. Let λ and z be the dual
/// solution of the best feasible mixture of the columns, whose score is λ · limits + z. If L ≤ z,
/// that mixture is optimal among all policies. If no mixture is feasible, there are λ ≥ 0 and z with
/// λ · limits + z < 0, and no policy is feasible if the optimal value of -λ · costs is at most z.
pub(super) fn generate_columns(
    analysis: &AnalysisContext<'_>,
    mdp: ConstrainedMdp,
    model_name: &str,
) -> Result<ConstrainedOptimum, Stop> {
    let (context, mut columns) = (&analysis.evaluation, Vec::new());
    let unconstrained = make_weights(Number::one(), &vec![Number::zero(); mdp.limits.len()]);
    columns.push(mdp.find_best_column(analysis, &unconstrained)?);
    loop {
        let MasterSolution { mixture, multipliers, threshold } =
            solve_master_problem(&columns, &mdp.limits, context)?;
        let column = match mixture {
            Some(mixture) => {
                let weights = make_weights(Number::one(), &multipliers);
                // The first column is already optimal for the multipliers 0.
                let column =
                    (weights != unconstrained).then(|| mdp.find_best_column(analysis, &weights));
                match column.transpose()? {
                    Some(column) if is_improving(&column, &weights, &threshold, context)? => column,
                    _ => {
                        let components = select_support(columns, mixture, context)?;
                        return Ok(ConstrainedOptimum { mdp, components, multipliers });
                    }
                }
            }
            None => reduce_infeasibility(analysis, &mdp, &multipliers, &threshold, model_name)?,
        };
        context.budget.charge_memory(8 * column.choices.len() as u64)?;
        columns.push(column);
    }
}

/// The weights of the payoff `score_weight` · score - `multipliers` · costs.
fn make_weights(score_weight: Number, multipliers: &[Number]) -> Vec<Number> {
    [score_weight].into_iter().chain(multipliers.iter().map(|multiplier| -multiplier)).collect()
}

fn is_improving(
    column: &Column,
    weights: &[Number],
    threshold: &Number,
    context: &Context<'_>,
) -> Result<bool, Stop> {
    let total = compute_dot_product(weights, &column.totals);
    Ok(context.cell.compare(&total, Relation::Greater, threshold)?)
}

fn select_support(
    columns: Vec<Column>,
    weights: Vec<Number>,
    context: &Context<'_>,
) -> Result<Weighted<Column>, Stop> {
    let mut components = Vec::new();
    for (column, weight) in columns.into_iter().zip(weights) {
        if !context.cell.is_zero(&weight)? {
            components.push((column, weight));
        }
    }
    Ok(components)
}

/// A column that violates the Farkas `multipliers` of the master problem. It is an input error if
/// there is none.
fn reduce_infeasibility(
    analysis: &AnalysisContext<'_>,
    mdp: &ConstrainedMdp,
    multipliers: &[Number],
    threshold: &Number,
    model_name: &str,
) -> Result<Column, Stop> {
    let context = &analysis.evaluation;
    let cost_weights = make_weights(Number::zero(), multipliers);
    for exponent in SCORE_WEIGHT_EXPONENTS.into_iter().filter(|_| mdp.may_diverge()) {
        let weights = make_weights(Number::from(2_usize).pow(-exponent), multipliers);
        let column = mdp.find_best_column(analysis, &weights)?;
        if is_improving(&column, &cost_weights, threshold, context)? {
            return Ok(column);
        }
    }
    let column = mdp.find_best_column(analysis, &cost_weights)?;
    if is_improving(&column, &cost_weights, threshold, context)? {
        return Ok(column);
    }
    let sum: Number = multipliers.iter().sum();
    let weights: Vec<Number> = multipliers.iter().map(|multiplier| multiplier / &sum).collect();
    let [cost, limit] = [&column.totals[1..], &mdp.limits]
        .map(|values| Value::from(compute_dot_product(&weights, values)).to_short_string());
    let scope = match weights.len() {
        1 => String::new(),
        _ => format!(
            "with the constraints weighted by {}, ",
            Value::list(weights.into_iter().map(Value::from)).to_short_string()
        ),
    };
    Err(Diagnostic::new(format!("no policy in {model_name} satisfies the constraints"))
        .with_note(format!("{scope}the least expected cost is {cost}, but the limit is {limit}"))
        .into())
}
