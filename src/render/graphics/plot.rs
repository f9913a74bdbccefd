//! Plots of values against a parameter or a list of numbers.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::element::DashedPathElement;
use plotters::prelude::*;

use super::canvas::Vec2;
use super::{Curve, format_label};
use crate::diagnostic::Diagnostic;
use crate::math::{Rational, Real};
use crate::render::number::to_f64;

/// Coordinate units per pixel. plotters rounds to integer units, so smooth curves need several.
const UNITS_PER_PIXEL: i32 = 8;
const WIDTH: i32 = 720;
const HEIGHT: i32 = 440;
/// The height of a legend row.
const LEGEND_ROW_HEIGHT: i32 = 20;
const FONT: (&str, i32) = ("sans-serif", 16 * UNITS_PER_PIXEL);
/// Samples within this fraction of the x range from a pole do not affect the y range.
const POLE_MARGIN_RATIO: f64 = 0.05;
/// The minimum distance between labelled breakpoints, as a fraction of the x range.
const MIN_LABEL_GAP_RATIO: f64 = 0.07;
/// The Okabe-Ito palette, which colour-blind readers can distinguish.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];

/// Curves with a common x axis.
#[derive(Clone, Debug)]
pub struct Plot {
    /// The name of the independent variable.
    pub axis_label: String,
    /// The range of the x axis.
    pub range: Range<Rational>,
    /// The curves.
    pub curves: Vec<Curve>,
}

type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
type DrawResult = Result<(), Box<dyn std::error::Error>>;

impl Plot {
    /// Renders the plot as SVG, with a dashed line at each breakpoint.
    pub fn to_svg(&self) -> Result<String, Diagnostic> {
        let (mut svg, height) =
            (String::new(), HEIGHT + LEGEND_ROW_HEIGHT * self.curves.len() as i32 + 8);
        let units = ((WIDTH * UNITS_PER_PIXEL) as u32, (height * UNITS_PER_PIXEL) as u32);
        let result = self.draw(&SVGBackend::with_string(&mut svg, units).into_drawing_area());
        result.map_err(|error| Diagnostic::new(format!("cannot draw the plot: {error}")))?;
        let format_size = |width, height| format!("width=\"{width}\" height=\"{height}\"");
        Ok(svg.replacen(
            &format_size(WIDTH * UNITS_PER_PIXEL, height * UNITS_PER_PIXEL),
            &format_size(WIDTH, height),
            1,
        ))
    }

    fn draw(&self, area: &DrawingArea<SVGBackend<'_>, Shift>) -> DrawResult {
        let convert_endpoint =
            |end: &Rational| to_f64(&end.clone().into()).ok_or("its range is too large");
        let x_range = pad_range(
            convert_endpoint(&self.range.start)?,
            convert_endpoint(&self.range.end)?,
            0.0,
        )?;
        let y_range = self.compute_y_range(&x_range)?;
        area.fill(&WHITE)?;
        let (chart_area, legend_area) = area.split_vertically(HEIGHT * UNITS_PER_PIXEL);
        let mut chart = ChartBuilder::on(&chart_area)
            .margin(16 * UNITS_PER_PIXEL)
            .margin_top(30 * UNITS_PER_PIXEL)
            .margin_right(28 * UNITS_PER_PIXEL)
            .x_label_area_size(42 * UNITS_PER_PIXEL)
            .y_label_area_size(60 * UNITS_PER_PIXEL)
            .build_cartesian_2d(x_range.clone(), y_range.clone())?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(make_stroke_style(BLACK.mix(0.08), 1))
            .axis_style(make_stroke_style(BLACK, 1))
            .set_all_tick_mark_size(4 * UNITS_PER_PIXEL)
            .label_style(FONT)
            .x_label_formatter(&format_tick)
            .y_label_formatter(&format_tick)
            .x_desc(format_label(&self.axis_label))
            .draw()?;
        self.mark_breakpoints(&mut chart, &x_range, &y_range)?;
        for ((curve, &colour), row) in self.curves.iter().zip(COLOURS.iter().cycle()).zip(0..) {
            // Odd-numbered curves are dashed, so that coincident curves are both visible.
            let (dash, gap) =
                (8 * UNITS_PER_PIXEL, if row % 2 == 1 { 5 * UNITS_PER_PIXEL } else { 0 });
            for part in
                curve.lines.iter().flat_map(|line| line.split(|(_, y)| !y_range.contains(y)))
            {
                let points = part.iter().copied();
                match gap {
                    0 => {
                        chart.draw_series(LineSeries::new(points, make_stroke_style(colour, 2)))?
                    }
                    _ => chart.draw_series(DashedLineSeries::new(
                        points,
                        dash,
                        gap,
                        make_stroke_style(colour, 2),
                    ))?,
                };
            }
            let make_marker = |&dot: &Vec2| Circle::new(dot, 3 * UNITS_PER_PIXEL, colour.filled());
            chart.draw_series(curve.markers.iter().map(make_marker))?;
            let to_legend_point =
                |x, y| (x * UNITS_PER_PIXEL, (LEGEND_ROW_HEIGHT * row + y) * UNITS_PER_PIXEL);
            legend_area.draw(&DashedPathElement::new(
                [to_legend_point(76, 6), to_legend_point(100, 6)],
                dash,
                gap,
                make_stroke_style(colour, 2),
            ))?;
            legend_area.draw(&Text::new(curve.name.as_str(), to_legend_point(108, 0), FONT))?;
        }
        Ok(area.present()?)
    }

    fn compute_y_range(&self, x_range: &Range<f64>) -> Result<Range<f64>, &'static str> {
        let pole_margin = POLE_MARGIN_RATIO * (x_range.end - x_range.start);
        let y_values = self.curves.iter().flat_map(|curve| {
            let is_far_from_poles = move |(x, _): &&Vec2| {
                curve.poles.iter().all(|pole| (pole - x).abs() >= pole_margin)
            };
            curve
                .lines
                .iter()
                .flatten()
                .filter(is_far_from_poles)
                .chain(&curve.markers)
                .map(|(_, y)| *y)
        });
        let low = y_values.clone().reduce(f64::min).ok_or("no value is finite")?;
        pad_range(low, y_values.fold(low, f64::max), 0.05)
    }

    fn mark_breakpoints(
        &self,
        chart: &mut Chart<'_, '_>,
        x_range: &Range<f64>,
        y_range: &Range<f64>,
    ) -> DrawResult {
        let breakpoints = self.curves.iter().flat_map(|curve| &curve.breakpoints);
        let mut breakpoints: Vec<(f64, &Real)> =
            breakpoints.filter_map(|real| Some((to_f64(real)?, real))).collect();
        breakpoints.sort_by(|left, right| left.0.total_cmp(&right.0));
        breakpoints.dedup();
        let mut next_label_x = f64::MIN;
        for (x, exact) in breakpoints {
            let (endpoints, dash) = ([(x, y_range.start), (x, y_range.end)], 4 * UNITS_PER_PIXEL);
            chart.draw_series(DashedLineSeries::new(
                endpoints,
                dash,
                dash,
                make_stroke_style(BLACK.mix(0.5), 1),
            ))?;
            if x >= next_label_x {
                let fraction =
                    exact.as_rational().map(Rational::to_string).filter(|text| text.len() <= 6);
                let text = fraction.or_else(|| exact.to_decimal(3)).unwrap_or_default();
                let offset = (-4 * UNITS_PER_PIXEL * text.len() as i32, -16 * UNITS_PER_PIXEL);
                chart.draw_series([
                    EmptyElement::at((x, y_range.end)) + Text::new(text, offset, FONT)
                ])?;
                next_label_x = x + MIN_LABEL_GAP_RATIO * (x_range.end - x_range.start);
            }
        }
        Ok(())
    }
}

fn make_stroke_style(colour: impl Color, pixels: i32) -> ShapeStyle {
    colour.stroke_width((pixels * UNITS_PER_PIXEL) as u32)
}

/// Pads `low..high` by `margin_ratio` of its length. A degenerate range is widened so that `f64`
/// can resolve its ticks.
fn pad_range(low: f64, high: f64, margin_ratio: f64) -> Result<Range<f64>, &'static str> {
    let magnitude = low.abs().max(high.abs());
    let is_degenerate = high - low <= (magnitude * 1e-9).max(1e-200);
    let margin = if is_degenerate { magnitude.max(1.0) / 2.0 } else { (high - low) * margin_ratio };
    if magnitude < 1e200 {
        Ok(low - margin..high + margin)
    } else {
        Err("its values are too large")
    }
}

fn format_tick(value: &f64) -> String {
    let rounded = format!("{value:.9e}").parse::<Rational>();
    rounded.map_or_else(|_| value.to_string(), |value| value.to_decimal(10))
}
