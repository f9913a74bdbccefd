//! The two-phase simplex method on a dense tableau.

use num_traits::{One, Zero};

use super::Constraint;
use crate::math::{Number, Relation};
use crate::model::{Context, Stop};

/// The columns are the unknowns, the slacks, an artificial unknown for each row, and the bound.
pub(super) struct Tableau {
    rows: Vec<Vec<Number>>,
    /// The reduced cost of each column. The entry in the bound column is the objective value.
    reduced_costs: Vec<Number>,
    objective: Vec<Number>,
    basis: Vec<usize>,
    /// Whether a row was negated, to make its bound positive.
    negated: Vec<bool>,
    first_artificial: usize,
}

impl Tableau {
    pub(super) fn new(
        unknown_count: usize,
        constraints: &[Constraint],
        context: &Context<'_>,
    ) -> Result<Tableau, Stop> {
        let slack_count = constraints.iter().filter(|c| c.relation != Relation::Equal).count();
        let first_artificial = unknown_count + slack_count;
        let width = first_artificial + constraints.len() + 1;
        context.budget.charge_memory(32 * (width * constraints.len()) as u64)?;
        let (mut rows, mut basis, mut negated) = (Vec::new(), Vec::new(), Vec::new());
        let mut slack = unknown_count;
        for (index, constraint) in constraints.iter().enumerate() {
            let mut row = constraint.weights.clone();
            row.resize(width, Number::zero());
            row[width - 1] = constraint.bound.clone();
            let has_slack = constraint.relation != Relation::Equal;
            if has_slack {
                row[slack] = if constraint.relation == Relation::AtMost { 1 } else { -1 }.into();
            }
            let negate = context.cell.holds(&constraint.bound, Relation::Less)?;
            if negate {
                row.iter_mut().for_each(|entry| *entry = -&*entry);
            }
            row[first_artificial + index] = Number::one();
            basis.push(if has_slack && row[slack].is_one() {
                slack
            } else {
                first_artificial + index
            });
            slack += usize::from(has_slack);
            negated.push(negate);
            rows.push(row);
        }
        let reduced_costs = vec![Number::zero(); width];
        Ok(Tableau {
            rows,
            objective: reduced_costs.clone(),
            reduced_costs,
            basis,
            negated,
            first_artificial,
        })
    }

    /// Phase one: drives the artificial unknowns to 0. Returns false if the constraints are
    /// infeasible.
    pub(super) fn find_feasible_basis(&mut self, context: &Context<'_>) -> Result<bool, Stop> {
        let mut objective = vec![Number::zero(); self.first_artificial];
        objective.resize(self.bound_column(), -Number::one());
        self.optimize(&objective, context)?;
        if !context.cell.is_zero(&self.reduced_costs[self.bound_column()])? {
            return Ok(false);
        }
        for row in 0..self.rows.len() {
            for column in 0..self.first_artificial {
                if self.basis[row] >= self.first_artificial
                    && !context.cell.is_zero(&self.rows[row][column])?
                {
                    self.pivot(row, column, context)?;
                }
            }
        }
        Ok(true)
    }

    /// Pivots to a basis that is optimal for `objective`. Returns false if the objective is
    /// unbounded.
    pub(super) fn optimize(
        &mut self,
        objective: &[Number],
        context: &Context<'_>,
    ) -> Result<bool, Stop> {
        self.objective = objective.to_vec();
        self.objective.resize(self.reduced_costs.len(), Number::zero());
        self.reduced_costs = self.objective.iter().map(|coefficient| -coefficient).collect();
        for (row, &basic) in self.rows.iter().zip(&self.basis) {
            eliminate_column(&mut self.reduced_costs, row, basic, context)?;
        }
        let mut is_degenerate = false;
        while let Some(column) = self.choose_entering_column(is_degenerate, context)? {
            let Some(row) = self.choose_leaving_row(column, context)? else { return Ok(false) };
            is_degenerate = context.cell.is_zero(&self.rows[row][self.bound_column()])?;
            self.pivot(row, column, context)?;
        }
        Ok(true)
    }

    pub(super) fn extract_point(&self, unknown_count: usize) -> Vec<Number> {
        let mut point = vec![Number::zero(); unknown_count];
        for (row, &basic) in
            self.rows.iter().zip(&self.basis).filter(|(_, basic)| **basic < unknown_count)
        {
            point[basic] = row[self.bound_column()].clone();
        }
        point
    }

    pub(super) fn extract_duals(&self) -> Vec<Number> {
        let dual = |(column, &negated): (usize, &bool)| {
            let dual = &self.reduced_costs[column] + &self.objective[column];
            if negated { -dual } else { dual }
        };
        (self.first_artificial..).zip(&self.negated).map(dual).collect()
    }

    fn bound_column(&self) -> usize {
        self.reduced_costs.len() - 1
    }

    /// The column of most negative reduced cost or, if the last pivot `is_degenerate`, the first
    /// improving column (Bland's rule), so that no basis recurs.
    fn choose_entering_column(
        &self,
        is_degenerate: bool,
        context: &Context<'_>,
    ) -> Result<Option<usize>, Stop> {
        let (zero, mut best) = (Number::zero(), None);
        for (column, cost) in self.reduced_costs[..self.first_artificial].iter().enumerate() {
            if context.cell.compare(
                cost,
                Relation::Less,
                best.map_or(&zero, |best| &self.reduced_costs[best]),
            )? {
                best = Some(column);
                if is_degenerate {
                    break;
                }
            }
        }
        Ok(best)
    }

    fn choose_leaving_row(
        &self,
        column: usize,
        context: &Context<'_>,
    ) -> Result<Option<usize>, Stop> {
        let mut best: Option<(usize, Number)> = None;
        for (index, row) in self.rows.iter().enumerate() {
            if !context.cell.holds(&row[column], Relation::Greater)? {
                continue;
            }
            let ratio = &row[self.bound_column()] / &row[column];
            let is_tighter = match &best {
                None => true,
                Some((other, min_ratio)) => {
                    let order = context.cell.sign(&(&ratio - min_ratio))?;
                    order.then(self.basis[index].cmp(&self.basis[*other])).is_lt()
                }
            };
            if is_tighter {
                best = Some((index, ratio));
            }
        }
        Ok(best.map(|(row, _)| row))
    }

    fn pivot(&mut self, row: usize, column: usize, context: &Context<'_>) -> Result<(), Stop> {
        let factor = self.rows[row][column].reciprocal();
        let scaled: Vec<Number> = self.rows[row].iter().map(|entry| entry * &factor).collect();
        for (index, other) in self.rows.iter_mut().chain([&mut self.reduced_costs]).enumerate() {
            if index != row {
                eliminate_column(other, &scaled, column, context)?;
            }
        }
        (self.rows[row], self.basis[row]) = (scaled, column);
        Ok(())
    }
}

/// Eliminates `column` from `target` using `row`, whose entry in that column is 1.
fn eliminate_column(
    target: &mut [Number],
    row: &[Number],
    column: usize,
    context: &Context<'_>,
) -> Result<(), Stop> {
    let factor = target[column].clone();
    if factor.is_zero() {
        return Ok(());
    }
    for (entry, weight) in target.iter_mut().zip(row).filter(|(_, weight)| !weight.is_zero()) {
        *entry -= &factor * weight;
        context.budget.charge_work(20 * entry.word_count() + entry.word_count().pow(2))?;
    }
    Ok(())
}
