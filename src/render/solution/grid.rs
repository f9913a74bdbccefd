//! Renders the values of an MDP whose states are integer pairs as a grid with arrows.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::action_direction::{ActionDirection, GridPoint, read_grid_point};
use super::{SolutionReport, StateSolution, join_values};
use crate::math::Real;
use crate::model::Value;
use crate::render::graphics::{Canvas, LINE_COLOUR, OPTIMAL_COLOUR, format_label};
use crate::render::number::to_f64;
use crate::render::terminal::align_columns;

/// The maximum number of grid columns in text output.
const MAX_TEXT_COLUMNS: i64 = 16;
/// The maximum ratio of the bounding box's area to the number of states.
const MAX_AREA_PER_STATE: i64 = 8;
/// The side length of a grid square in pixels.
const SQUARE_SIZE: f64 = 68.0;

/// The states by display position: the column, and the row, which increases downwards.
pub(super) struct Grid<'a> {
    squares: BTreeMap<GridPoint, (Cow<'a, StateSolution>, f64)>,
    /// The names of the variables along the columns and along the rows.
    axis_names: [String; 2],
    shows_actions: bool,
    directions: Vec<ActionDirection>,
    orientation: GridOrientation,
    columns: RangeInclusive<i64>,
    rows: RangeInclusive<i64>,
}

/// The mapping from state coordinates to display coordinates.
#[derive(Clone, Copy)]
struct GridOrientation {
    /// Whether the first coordinate is the row.
    is_row_first: bool,
    /// 1 if the row coordinate increases downwards, and -1 if upwards.
    row_sign: i64,
}

impl GridOrientation {
    /// Returns the orientation in which an action named "up" or "north" points up. Without such an
    /// action, states are (x, y).
    fn from_directions(directions: &[ActionDirection]) -> GridOrientation {
        let up =
            directions.iter().find_map(|ActionDirection { action, offset: step }| {
                match action.to_string().to_lowercase().as_str() {
                    "up" | "u" | "north" | "n" => Some(*step),
                    "down" | "d" | "south" | "s" => Some((-step.0, -step.1)),
                    _ => None,
                }
            });
        match up {
            Some((first, 0)) => GridOrientation { is_row_first: true, row_sign: -first },
            Some((0, second)) => GridOrientation { is_row_first: false, row_sign: -second },
            _ => GridOrientation { is_row_first: false, row_sign: -1 },
        }
    }

    fn to_display_point(self, (first, second): GridPoint) -> GridPoint {
        if self.is_row_first {
            (second, first * self.row_sign)
        } else {
            (first, second * self.row_sign)
        }
    }
}

impl<'a> Grid<'a> {
    /// Builds the grid of `solution`, if its states are integer pairs and its values are constants.
    pub fn from_solution(solution: &'a SolutionReport) -> Option<Grid<'a>> {
        let orientation = GridOrientation::from_directions(&solution.action_directions);
        let make_square = |state_solution: Cow<'a, StateSolution>| {
            let point = orientation.to_display_point(read_grid_point(&state_solution.state)?);
            let value = to_f64(&state_solution.value.to_approximate())?;
            Some((point, (state_solution, value)))
        };
        let mut squares: BTreeMap<GridPoint, _> = (solution.states.as_ref()?.iter())
            .map(|state_solution| make_square(Cow::Borrowed(state_solution)))
            .collect::<Option<_>>()?;
        let terminal = solution.terminal_states.iter().map(StateSolution::from_terminal_state);
        squares.extend(terminal.map(Cow::Owned).filter_map(make_square));
        let mut axis_names = match &solution.variable_names[..] {
            [first, second] => [first.clone(), second.clone()],
            [pair] => [0, 1].map(|index| format!("{pair}[{index}]")),
            _ if orientation.is_row_first => ["row", "column"].map(String::from),
            _ => ["column", "row"].map(String::from),
        };
        if orientation.is_row_first {
            axis_names.reverse();
        }
        let compute_range = |get_coordinate: fn(&GridPoint) -> i64| {
            Some(
                squares.keys().map(get_coordinate).min()?
                    ..=squares.keys().map(get_coordinate).max()?,
            )
        };
        let (columns, rows) = (compute_range(|point| point.0)?, compute_range(|point| point.1)?);
        let area =
            (columns.end() - columns.start() + 1).checked_mul(rows.end() - rows.start() + 1)?;
        let orient_direction = |direction: &ActionDirection| ActionDirection {
            offset: orientation.to_display_point(direction.offset),
            ..direction.clone()
        };
        let arrows = solution.action_directions.iter().map(orient_direction).collect();
        (area <= MAX_AREA_PER_STATE * squares.len() as i64).then_some(Grid {
            squares,
            axis_names,
            shows_actions: !solution.is_markov_chain,
            directions: if solution.is_markov_chain { Vec::new() } else { arrows },
            orientation,
            columns,
            rows,
        })
    }

    /// Renders the grid as text, if it has at most `MAX_TEXT_COLUMNS` columns.
    pub fn to_text(&self) -> Option<Vec<String>> {
        let format_square = |point| match self.squares.get(&point) {
            Some((state_solution, _)) => {
                let (offsets, others) = self.partition_actions(&state_solution.actions);
                let others = if others.is_empty() { String::new() } else { join_values(&others) };
                format!(
                    "{} {}{others}",
                    format_grid_value(&state_solution.value.to_approximate()),
                    offsets.into_iter().map(get_arrow_glyph).collect::<String>()
                )
            }
            None => "·".to_owned(),
        };
        let [column_name, row_name] = &self.axis_names;
        let header = std::iter::once(format!("{row_name} \\ {column_name}"))
            .chain(self.columns.clone().map(|column| column.to_string()));
        let format_row = |row: i64| {
            let squares = self.columns.clone().map(|column| format_square((column, row)));
            std::iter::once((row * self.orientation.row_sign).to_string()).chain(squares).collect()
        };
        let rows = std::iter::once(header.collect()).chain(self.rows.clone().map(format_row));
        let fits = self.columns.end() - self.columns.start() < MAX_TEXT_COLUMNS;
        fits.then(|| {
            [align_columns(&rows.collect::<Vec<_>>(), 3), vec![self.format_legend()]].concat()
        })
    }

    pub fn to_svg(&self, caption: &[String]) -> String {
        let mut canvas = Canvas::new();
        let compute_centre = |(column, row): GridPoint| {
            (
                SQUARE_SIZE * (column - self.columns.start()) as f64,
                SQUARE_SIZE * (row - self.rows.start()) as f64,
            )
        };
        let values = self.squares.values().map(|(_, value)| *value);
        let (min_value, max_value) =
            (values.clone().fold(f64::MAX, f64::min), values.fold(f64::MIN, f64::max));
        for point in
            self.columns.clone().flat_map(|column| self.rows.clone().map(move |row| (column, row)))
        {
            let (square, (x, y)) = (self.squares.get(&point), compute_centre(point));
            let normalize_value = |(_, value): &(_, f64)| {
                (value - min_value) / (max_value - min_value).max(f64::MIN_POSITIVE)
            };
            let fill = match square {
                None => "#bbbbbb".to_owned(),
                Some((terminal, _)) if terminal.actions.is_empty() => "#e4e4e4".to_owned(),
                Some(square) => interpolate_colour(normalize_value(square)),
            };
            canvas.draw_rectangle(
                (x - SQUARE_SIZE / 2.0, y - SQUARE_SIZE / 2.0),
                (SQUARE_SIZE, SQUARE_SIZE),
                0.0,
                &fill,
                (LINE_COLOUR, 0.5),
            );
            if let Some((state_solution, _)) = square {
                self.draw_square(&mut canvas, (x, y), state_solution);
            }
        }
        for column in self.columns.clone() {
            canvas.draw_text(
                (compute_centre((column, *self.rows.start())).0, -SQUARE_SIZE * 0.7),
                &column.to_string(),
                LINE_COLOUR,
            );
        }
        for row in self.rows.clone() {
            let name = (row * self.orientation.row_sign).to_string();
            canvas.draw_text(
                (-SQUARE_SIZE * 0.75, compute_centre((*self.columns.start(), row)).1),
                &name,
                LINE_COLOUR,
            );
        }
        let [column_name, row_name] = self.axis_names.each_ref().map(|name| format_label(name));
        let (right, bottom) = compute_centre((*self.columns.end(), *self.rows.end()));
        let row_name_x = -SQUARE_SIZE * 1.05 - Canvas::measure_text(&row_name).0 / 2.0;
        canvas.draw_text((right / 2.0, -SQUARE_SIZE * 1.05), &column_name, "black");
        canvas.draw_text((row_name_x, bottom / 2.0), &row_name, "black");
        let caption: Vec<String> =
            caption.iter().chain([&self.format_legend()]).map(|line| format_label(line)).collect();
        canvas.into_svg(&caption.join("\n"))
    }

    fn draw_square(&self, canvas: &mut Canvas, (x, y): (f64, f64), state_solution: &StateSolution) {
        let (offsets, others) = self.partition_actions(&state_solution.actions);
        let names: String = format_label(&join_values(&others)).chars().take(9).collect();
        canvas.draw_text(
            (x, y),
            format!("{}\n{names}", format_grid_value(&state_solution.value.to_approximate()))
                .trim_end(),
            "black",
        );
        for (dx, dy) in offsets {
            let compute_point =
                |distance: f64| (x + dx as f64 * distance, y + dy as f64 * distance);
            canvas.draw_arrowhead(
                compute_point(0.0),
                compute_point(SQUARE_SIZE / 2.0 - 3.0),
                OPTIMAL_COLOUR,
            );
        }
    }

    /// Partitions `actions` into the offsets of those that have a direction, and the other actions.
    fn partition_actions(&self, actions: &[Value]) -> (Vec<GridPoint>, Vec<Value>) {
        let actions = if self.shows_actions { actions } else { &[] };
        let find_offset = |action: &Value| {
            self.directions.iter().find(|arrow| arrow.action == *action).map(|arrow| arrow.offset)
        };
        (
            actions.iter().filter_map(find_offset).collect(),
            actions.iter().filter(|action| find_offset(action).is_none()).cloned().collect(),
        )
    }

    fn format_legend(&self) -> String {
        let [column, row] = &self.axis_names;
        let [first, second] =
            if self.orientation.is_row_first { [row, column] } else { [column, row] };
        let arrows = self
            .directions
            .iter()
            .map(|arrow| format!("  {} {}", get_arrow_glyph(arrow.offset), arrow.action));
        format!("A state is ({first}, {second}).{}", arrows.collect::<String>())
    }
}

/// Formats `value` with as many significant digits as its integer part has, clamped to `3..=7`.
fn format_grid_value(value: &Real) -> String {
    let integer_digits = to_f64(value).map_or(0.0, |value| value.abs().log10() + 1.0);
    value.to_decimal((integer_digits as usize).clamp(3, 7)).unwrap_or_default()
}

fn get_arrow_glyph((dx, dy): GridPoint) -> char {
    [['↖', '↑', '↗'], ['←', '·', '→'], ['↙', '↓', '↘']][(dy + 1) as usize][(dx + 1) as usize]
}

/// Interpolates from white at `fraction` 0 to gold at 1.
fn interpolate_colour(fraction: f64) -> String {
    let interpolate_channel = |target: f64| (255.0 + (target - 255.0) * fraction).round() as u8;
    format!(
        "#{:02x}{:02x}{:02x}",
        interpolate_channel(250.0),
        interpolate_channel(208.0),
        interpolate_channel(110.0)
    )
}
