//! Samples a value for plotting.

use std::ops::Range;

use super::canvas::Vec2;
use super::format_label;
use crate::claims::Piece;
use crate::math::{Number, Rational, Real, Region, Variable};
use crate::render::number::to_f64;

/// The number of sample intervals over the full range.
const SAMPLE_COUNT: i64 = 240;

/// The sampled values of one expression. For an enclosure, both bounds are drawn.
#[derive(Clone, Debug, Default)]
pub struct Curve {
    pub(super) name: String,
    pub(super) lines: Vec<Vec<Vec2>>,
    pub(super) markers: Vec<Vec2>,
    pub(super) poles: Vec<f64>,
    pub(super) breakpoints: Vec<Real>,
}

impl Curve {
    /// Samples `pieces`, a piecewise function of `variable`, over `range`.
    pub fn from_pieces(
        name: &str,
        pieces: &[Piece],
        variable: &Variable,
        range: &Range<Rational>,
    ) -> Curve {
        let mut curve = Curve { name: format_label(name), ..Curve::default() };
        for piece in pieces {
            let Ok(value) = piece.value.as_real() else { continue };
            for interval in Region::from_cells(variable.index(), &piece.cells).pieces() {
                let endpoints = [interval.low().value, interval.high().value];
                let low = approximate_rational(&endpoints[0])
                    .map_or(range.start.clone(), |low| low.max(range.start.clone()));
                let high = approximate_rational(&endpoints[1])
                    .map_or(range.end.clone(), |high| high.min(range.end.clone()));
                if low <= high {
                    list_bounds(&value).iter().for_each(|bound| {
                        curve.sample_interval(bound, variable, &low, &high, range)
                    });
                }
                let is_inside = |endpoint: &Real| {
                    approximate_rational(endpoint)
                        .is_some_and(|endpoint| range.start < endpoint && endpoint < range.end)
                };
                curve.breakpoints.extend(endpoints.into_iter().filter(is_inside));
            }
        }
        curve
    }

    /// Connects `points`, whose values are constants, in order.
    pub fn from_points(name: &str, points: &[(Rational, Real)]) -> Curve {
        let collect_bound = |select_bound: fn(&[Real]) -> Option<&Real>| -> Vec<Vec2> {
            let convert_point = |(x, y): &(Rational, Real)| {
                Some((to_f64(&x.clone().into())?, to_f64(select_bound(&list_bounds(y))?)?))
            };
            points.iter().filter_map(convert_point).collect()
        };
        let mut lines = vec![collect_bound(<[Real]>::first), collect_bound(<[Real]>::last)];
        lines.dedup();
        let markers = if points.len() <= 100 { lines.concat() } else { Vec::new() };
        Curve { name: format_label(name), lines, markers, ..Curve::default() }
    }

    fn sample_interval(
        &mut self,
        value: &Real,
        variable: &Variable,
        low: &Rational,
        high: &Rational,
        range: &Range<Rational>,
    ) {
        let range_fraction = (high - low) / (&range.end - &range.start);
        let step_count =
            (range_fraction * Rational::from(SAMPLE_COUNT)).ceil().to_i64().unwrap_or(SAMPLE_COUNT);
        let mut line = Vec::new();
        for step in 0..=step_count {
            let x = low + (high - low) * Rational::new(step, step_count.max(1));
            let y = match value {
                Real::Exact(number) => {
                    number.substitute_variable(variable, &Number::from(x.clone())).map(Real::Exact)
                }
                constant => Some(constant.clone()),
            };
            match (to_f64(&x.into()), y.as_ref().and_then(to_f64)) {
                (Some(x), Some(y)) => line.push((x, y)),
                (x, _) => self.poles.extend(x),
            }
        }
        if step_count == 0 { self.markers.extend(line) } else { self.lines.push(line) }
    }
}

/// Returns a rational approximation of `real`, if it is a finite constant.
fn approximate_rational(real: &Real) -> Option<Rational> {
    real.as_rational().cloned().or_else(|| real.to_decimal(12)?.parse().ok())
}

fn list_bounds(value: &Real) -> Vec<Real> {
    match value {
        Real::Enclosure(low, high) => vec![low.clone().into(), high.clone().into()],
        exact => vec![exact.clone()],
    }
}
