//! Optimisation over finitely many action distributions, whose probabilities become parameters.

use std::cmp::Ordering;
use std::fmt::Display;

use num_traits::{One, Zero};

use super::Evidence;
use crate::analysis::context::AnalysisContext;
use crate::analysis::partition::evaluate_in_cells;
use crate::math::{
    Bound, Cell, Number, Param, Rational, Real, Region, Relation, Variable, find_extremum,
};
use crate::model::{Sense, Stop, Value, Weighted};

/// The maximum number of action probabilities that are treated as parameters.
pub(super) const MAX_UNKNOWNS: usize = 4;

/// An action distribution for each [`DecisionPoint`].
pub(super) type Decisions = Vec<Weighted<Value>>;

/// The value of some decisions, or `None` if they are not admissible.
pub(super) type DecisionEvaluator<'a> =
    dyn Fn(&AnalysisContext<'_>, &Decisions) -> Result<Option<Real>, Stop> + 'a;

/// A history or an observation at which a distribution over the non-empty `actions` is chosen.
pub(super) struct DecisionPoint {
    /// The suffix of the names of its probabilities, such as " after [(a, o)]".
    pub condition: String,
    pub actions: Vec<Value>,
}

/// The optimisation of `evaluate` over the distributions at `points`.
pub(super) struct DecisionProblem<'a> {
    pub points: Vec<DecisionPoint>,
    pub sense: Sense,
    /// Whether `evaluate` depends on no parameter of the file.
    pub is_constant: bool,
    pub evaluate: &'a DecisionEvaluator<'a>,
}

/// An optimal value. `argument` attains it, and is `None` unless its probabilities are rational.
pub struct Optimum<T> {
    pub value: Real,
    pub argument: Option<T>,
}

/// A problem with a variable for the probability of each action but the last at each point.
struct SymbolicProblem<'a> {
    problem: &'a DecisionProblem<'a>,
    /// The query's cell, extended by `variables`.
    cell: Cell,
    variables: Vec<Variable>,
}

impl<T> Optimum<T> {
    /// The argument, or an undecided result if none is known.
    pub fn into_argument(self) -> Result<T, Stop> {
        self.argument.ok_or_else(|| {
            Stop::undecided(
                "no optimal policy was found: it must have rational action probabilities and, in a \
                 hypothesis or with an infinite horizon, depend on at most one unknown probability",
            )
        })
    }
}

impl DecisionProblem<'_> {
    /// The optimum over point masses, and the lexicographically first decisions that attain it.
    pub fn find_deterministic_optimum(
        &self,
        analysis: &AnalysisContext<'_>,
    ) -> Result<Optimum<Decisions>, Stop> {
        let (mut indices, mut best) = (vec![0; self.points.len()], None::<Optimum<Decisions>>);
        loop {
            analysis.evaluation.budget.charge_work(1000 + 100 * indices.len() as u64)?;
            let choices = self.points.iter().zip(&indices);
            let decisions: Decisions = choices
                .map(|(point, &index)| vec![(point.actions[index].clone(), Number::one())])
                .collect();
            if let Some(value) = (self.evaluate)(analysis, &decisions)?
                && best.as_ref().map_or(Ok(true), |best| {
                    value.compare(self.sense.improvement_relation(), &best.value, analysis.cell())
                })?
            {
                best = Some(Optimum { value, argument: Some(decisions) });
            }
            let has_next = |&point: &usize| indices[point] + 1 < self.points[point].actions.len();
            let Some(point) = (0..indices.len()).rfind(has_next) else { break };
            indices[point] += 1;
            indices[point + 1..].fill(0);
        }
        best.ok_or_else(|| Stop::undecided("no deterministic policy has a finite value"))
    }

    /// The optimum over all distributions.
    ///
    /// **Theorem.** The value is a piecewise rational function V of the probabilities x. If x is
    /// one variable and there is no parameter, the optimum of V is computed exactly. Otherwise the
    /// result is a value that some x attains and that no piece of V improves on anywhere in its
    /// cell; if none is found, it is undecided.
    pub fn find_stochastic_optimum(
        &self,
        analysis: &AnalysisContext<'_>,
    ) -> Result<Optimum<Decisions>, Stop> {
        let symbolic = SymbolicProblem::new(analysis, self)?;
        if symbolic.variables.is_empty() {
            return self.find_deterministic_optimum(analysis);
        }
        let (pieces, sense) = (symbolic.compute_piecewise_value(analysis)?, self.sense);
        analysis.record(Evidence::PiecewiseValue(&pieces));
        if let ([variable], true) = (&symbolic.variables[..], self.is_constant) {
            let optimum = find_extremum(variable.index(), &pieces, sense.direction())?;
            analysis.record(Evidence::UnivariateOptimum { sense, variable, optimum: &optimum });
            let argument = select_probability(&optimum.attained_on)
                .map(|probability| symbolic.instantiate_decisions(&[probability], analysis.cell()));
            return Ok(Optimum { value: optimum.value, argument: argument.transpose()?.flatten() });
        }
        let Optimum { value, mut argument } = self.find_deterministic_optimum(analysis)?;
        let mut best = Value::from(value).as_number()?.clone();
        for (cell, value) in &pieces {
            if !is_bounded_by(analysis, cell, value, sense, &best)?
                && let Some(candidate) = symbolic.find_stationary_point(analysis, cell, value)?
                && let Some(Real::Exact(attained)) = (self.evaluate)(analysis, &candidate)?
                && analysis.cell().compare(&attained, sense.improvement_relation(), &best)?
            {
                (best, argument) = (attained, Some(candidate));
            }
        }
        for (cell, value) in &pieces {
            if !is_bounded_by(analysis, cell, value, sense, &best)? {
                return Err(make_undecided(
                    "the value depends on several action probabilities or on a parameter, and no \
                     deterministic policy or stationary point was proved optimal",
                ));
            }
        }
        analysis.record(Evidence::AttainedBound(&best));
        Ok(Optimum { value: best.into(), argument })
    }
}

/// A rational member of `region`: 1, or else 0, or else the greatest closed endpoint or midpoint of
/// an interval.
fn select_probability(region: &Region) -> Option<Number> {
    let mut members = Vec::new();
    for piece in region.pieces() {
        let [low, high] = [piece.low(), piece.high()];
        let closed = [&low, &high].into_iter().filter(|endpoint| endpoint.is_closed);
        members.extend(closed.filter_map(|endpoint| endpoint.value.as_rational().cloned()));
        let endpoints = low.value.as_rational().zip(high.value.as_rational());
        members.extend(endpoints.map(|(low, high)| (low + high) * Rational::new(1, 2)));
    }
    let best = members.into_iter().max_by_key(|x| (x.is_one(), x.is_zero(), x.clone()));
    best.map(Number::from)
}

pub(super) fn make_undecided(reason: impl Display) -> Stop {
    Stop::undecided(format!(
        "no optimal stochastic policy was found: {reason}; `deterministic: true` excludes \
         stochastic policies"
    ))
}

pub(super) fn make_unknown_limit_error() -> Stop {
    make_undecided(format!("there are more than {MAX_UNKNOWNS} unknown action probabilities"))
}

/// Whether `value` is proved to be nowhere better than `bound` in `cell`.
fn is_bounded_by(
    analysis: &AnalysisContext<'_>,
    cell: &Cell,
    value: &Number,
    sense: Sense,
    bound: &Number,
) -> Result<bool, Stop> {
    let parts = evaluate_in_cells(&analysis.evaluation.with_cell(cell), |context| {
        Ok(context.cell.compare(value, sense.improvement_relation(), bound)?)
    })?;
    Ok(parts.iter().all(|(_, is_better)| matches!(is_better, Ok(false))))
}

impl<'a> SymbolicProblem<'a> {
    fn new(
        analysis: &AnalysisContext<'_>,
        problem: &'a DecisionProblem<'a>,
    ) -> Result<SymbolicProblem<'a>, Stop> {
        let (mut cell, mut variables) = (analysis.cell().clone(), Vec::new());
        for DecisionPoint { condition, actions } in &problem.points {
            for action in &actions[..actions.len() - 1] {
                if variables.len() == MAX_UNKNOWNS {
                    return Err(make_unknown_limit_error());
                }
                let name = format!("P({action}{condition})");
                let (low, high) = (Bound::Closed(Rational::zero()), Bound::Closed(Rational::one()));
                cell = cell.with_param(Param { name, low, high }).ok_or_else(|| {
                    make_undecided("action probabilities cannot be unknowns inside a limit")
                })?;
                variables.push(cell.variable(cell.params().len() - 1));
            }
        }
        Ok(SymbolicProblem { problem, cell, variables })
    }

    /// The decisions whose variables are `probabilities`, or `None` if they do not form
    /// distributions in `cell`.
    fn instantiate_decisions(
        &self,
        probabilities: &[Number],
        cell: &Cell,
    ) -> Result<Option<Decisions>, Stop> {
        let (mut decisions, mut remaining) = (Vec::new(), probabilities.iter().cloned());
        for DecisionPoint { actions, .. } in &self.problem.points {
            let mut weights: Vec<Number> = remaining.by_ref().take(actions.len() - 1).collect();
            weights.push(Number::one() - weights.iter().sum::<Number>());
            let mut distribution = Vec::new();
            for (action, weight) in actions.iter().zip(weights) {
                match cell.sign(&weight)? {
                    Ordering::Less => return Ok(None),
                    Ordering::Equal => {}
                    Ordering::Greater => distribution.push((action.clone(), weight)),
                }
            }
            decisions.push(distribution);
        }
        Ok(Some(decisions))
    }

    /// The variables, as `cell` expresses them.
    fn get_probabilities(&self, cell: &Cell) -> Vec<Number> {
        self.variables.iter().map(|variable| cell.param(variable.index())).collect()
    }

    /// The value in each cell of the variables' range where the decisions are admissible.
    fn compute_piecewise_value(
        &self,
        analysis: &AnalysisContext<'_>,
    ) -> Result<Vec<(Cell, Number)>, Stop> {
        let parts = evaluate_in_cells(&analysis.evaluation.with_cell(&self.cell), |context| {
            let probabilities = self.get_probabilities(context.cell);
            let Some(decisions) = self.instantiate_decisions(&probabilities, context.cell)? else {
                return Ok(None);
            };
            let auxiliary = analysis.with_cell(context.cell).without_evidence();
            let value = (self.problem.evaluate)(&auxiliary, &decisions)?;
            value.map(|value| Value::from(value).as_number().cloned()).transpose()
        });
        let mut pieces = Vec::new();
        for (cell, value) in parts.map_err(make_undecided)? {
            pieces.extend(value?.map(|value| (cell, value)));
        }
        if pieces.is_empty() {
            return Err(Stop::undecided("no policy has a finite value"));
        }
        Ok(pieces)
    }

    /// A candidate policy: the stationary point of `value`, if that is quadratic. No result depends
    /// on the candidate's being optimal.
    fn find_stationary_point(
        &self,
        analysis: &AnalysisContext<'_>,
        cell: &Cell,
        value: &Number,
    ) -> Result<Option<Decisions>, Stop> {
        let (mut value, mut probabilities) = (value.clone(), self.get_probabilities(cell));
        for variable in &self.variables {
            let evaluate_at = |point: Number| value.substitute_variable(variable, &point);
            let (Some(left), Some(middle), Some(right)) =
                (evaluate_at((-1).into()), evaluate_at(0.into()), evaluate_at(1.into()))
            else {
                return Ok(None);
            };
            let curvature = (&left + &right - &middle - &middle) * Number::from(2);
            let vertex =
                if curvature.is_zero() { Number::ratio(1, 2) } else { (left - right) / curvature };
            for number in probabilities.iter_mut().chain([&mut value]) {
                let Some(substituted) = number.substitute_variable(variable, &vertex) else {
                    return Ok(None);
                };
                *number = substituted;
            }
        }
        for probability in &probabilities {
            if analysis.cell().holds(&probability.denominator(), Relation::Equal)? {
                return Ok(None);
            }
        }
        self.instantiate_decisions(&probabilities, analysis.cell())
    }
}
