//! Evaluates expressions against a parameter or a list of numbers, for a plot.

use std::collections::BTreeSet;
use std::ops::Range;

use super::error::ViewError;
use crate::claims::{Piece, Problem, Scope};
use crate::compile::Expression;
use crate::diagnostic::Diagnostic;
use crate::math::{Bound, Cell, Param, Rational, Real, Variable};
use crate::model::{Allowance, Stop, Value};
use crate::render::{self, Curve};
use crate::solve::Solvers;

/// A problem with the expressions to plot.
struct Plotter<'a> {
    problem: Problem,
    expressions: &'a [String],
    limits: &'a Allowance,
}

/// Plots `expressions` against `over`, which has the form `NAME` or `NAME in LIST`.
pub fn build_plot(
    problem: Problem,
    expressions: &[String],
    over: Option<&str>,
    limits: &Allowance,
) -> Result<render::Plot, ViewError> {
    let over = over.map(|over| match over.split_once(" in ") {
        Some((name, list)) => (name.trim(), Some(list)),
        None => (over.trim(), None),
    });
    let mut plotter = Plotter { problem, expressions, limits };
    let Some((name, list)) = over else { return plotter.plot_against_param(None, None) };
    let points = list.map(|list| plotter.evaluate_points(list)).transpose()?;
    let param = plotter.problem.params().iter().position(|param| param.name == name);
    match (param.filter(|&index| !plotter.problem.program().is_param_set(index)), points) {
        (Some(param), points) => {
            plotter.plot_against_param(Some(param), points.as_deref().map(get_point_range))
        }
        (None, Some(points)) => plotter.plot_against_points(name, &points),
        (None, None) => {
            let diagnostic = Diagnostic::new(format!("`{name}` is not a free parameter"));
            Err(diagnostic
                .with_help(format!("give its values, as in `--over '{name} in 1..10'`"))
                .into())
        }
    }
}

/// From the first to the last of some ascending points.
fn get_point_range(points: &[Rational]) -> Range<Rational> {
    points[0].clone()..points[points.len() - 1].clone()
}

impl Plotter<'_> {
    /// The numbers of a list, ascending. There are at least two.
    fn evaluate_points(&mut self, list: &str) -> Result<Vec<Rational>, ViewError> {
        let list = self.problem.expression("--over", list, &[])?;
        let read_points = |scope: &Scope<'_>| {
            let read_constant = |item: &Value| {
                item.as_number()?
                    .as_rational()
                    .cloned()
                    .ok_or_else(|| item.make_type_error("a constant"))
            };
            let points = scope
                .evaluate(&list, &[])?
                .as_list()?
                .iter()
                .map(read_constant)
                .collect::<Result<BTreeSet<_>, _>>()?;
            if points.len() < 2 {
                Err(Stop::invalid("a plot requires at least two values on its horizontal axis"))
            } else {
                Ok(points)
            }
        };
        let parts = self.problem.in_cells(&Solvers, self.limits, read_points, |_| false);
        let mut parts = parts.map_err(|error| {
            ViewError::from_eval_error(error.with_span(list.span()), &self.problem)
        })?;
        Ok(parts.swap_remove(0).1.into_iter().collect())
    }

    /// The pieces of an expression whose value is a number.
    fn evaluate_pieces(
        &self,
        expression: &Expression,
        variables: &[Value],
    ) -> Result<Vec<Piece>, ViewError> {
        let pieces = self.problem.evaluate(expression, variables, &Solvers, self.limits);
        let numeric = pieces.and_then(|pieces| {
            pieces.iter().try_for_each(|piece| piece.value.as_real().map(drop))?;
            Ok(pieces)
        });
        numeric.map_err(|error| {
            ViewError::from_eval_error(error.with_span(expression.span()), &self.problem)
        })
    }

    fn plot_against_points(
        &mut self,
        name: &str,
        points: &[Rational],
    ) -> Result<render::Plot, ViewError> {
        let mut curves = Vec::new();
        for text in self.expressions {
            let (expression, mut values) =
                (self.problem.expression("<expression>", text, &[name])?, Vec::new());
            for point in points {
                let pieces = self.evaluate_pieces(&expression, &[point.clone().into()])?;
                self.check_no_other_params(collect_params(&pieces))?;
                values.extend(pieces[0].value.as_real().map(|value| (point.clone(), value)));
            }
            curves.push(Curve::from_points(text, &values));
        }
        Ok(render::Plot { axis_label: name.to_owned(), range: get_point_range(points), curves })
    }

    fn plot_against_param(
        &mut self,
        param: Option<usize>,
        range: Option<Range<Rational>>,
    ) -> Result<render::Plot, ViewError> {
        let mut values = Vec::new();
        for text in self.expressions {
            let expression = self.problem.compile_query("<expression>", text)?;
            values.push(self.evaluate_pieces(&expression, &[])?);
        }
        let params = self.problem.params();
        let mut used_params: BTreeSet<usize> =
            values.iter().flat_map(|pieces| collect_params(pieces)).collect();
        let free_params: Vec<usize> = (0..params.len())
            .filter(|&index| !self.problem.program().is_param_set(index))
            .collect();
        let Some(index) = param
            .or(used_params.first().copied())
            .or(free_params.first().copied().filter(|_| free_params.len() == 1))
        else {
            let diagnostic = Diagnostic::new(
                "the values depend on no parameter, so the plot has no horizontal axis",
            );
            return Err(diagnostic
                .with_help("specify the variable, as in `--over 'm in 1..10'`")
                .into());
        };
        used_params.remove(&index);
        self.check_no_other_params(used_params)?;
        let range = range.map_or_else(|| get_declared_range(&params[index]), Ok)?;
        let variable = Cell::from_params(params.to_vec()).variable(index);
        let make_curve = |(text, pieces): (&String, &Vec<Piece>)| {
            Curve::from_pieces(text, pieces, &variable, &range)
        };
        let curves = self.expressions.iter().zip(&values).map(make_curve).collect();
        Ok(render::Plot { axis_label: params[index].name.clone(), range, curves })
    }

    fn check_no_other_params(&self, other_params: BTreeSet<usize>) -> Result<(), Diagnostic> {
        let Some(&other) = other_params.first() else { return Ok(()) };
        let name = &self.problem.params()[other].name;
        let diagnostic = Diagnostic::new(format!(
            "a plot has one variable, but the values also depend on `{name}`"
        ));
        Err(diagnostic.with_help(format!("fix it with `--set {name}=VALUE`")))
    }
}

/// The params that a value turns on.
fn collect_params(pieces: &[Piece]) -> BTreeSet<usize> {
    let list_variables = |piece: &Piece| match piece.value.as_real() {
        Ok(Real::Exact(number)) => number.variables(),
        Ok(Real::Enclosure(low, high)) => [low.variables(), high.variables()].concat(),
        _ => Vec::new(),
    };
    let value_params =
        pieces.iter().flat_map(list_variables).map(|variable| Variable::index(&variable));
    let cells =
        pieces.iter().filter(|piece| piece.condition.is_some()).flat_map(|piece| &piece.cells);
    value_params.chain(cells.flat_map(Cell::list_constrained_params)).collect()
}

fn get_declared_range(Param { name, low, high }: &Param) -> Result<Range<Rational>, Diagnostic> {
    match (low, high) {
        (Bound::Open(low) | Bound::Closed(low), Bound::Open(high) | Bound::Closed(high))
            if low < high =>
        {
            Ok(low.clone()..high.clone())
        }
        _ => Err(Diagnostic::new(format!("the range of `{name}` cannot be plotted"))
            .with_help(format!("give one, as in `--over '{name} in [0, 1]'`"))),
    }
}
