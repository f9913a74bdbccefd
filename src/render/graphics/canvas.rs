//! Drawing primitives, written as portable SVG.

use super::{LINE_COLOUR, compute_max_width};

/// A point or a size.
pub type Vec2 = (f64, f64);

/// The font size in pixels.
pub const FONT_SIZE: f64 = 13.0;
/// The line height in pixels.
const LINE_HEIGHT: f64 = 16.0;
/// An upper estimate of the mean character width in pixels.
const CHARACTER_WIDTH: f64 = 7.4;
const MARGIN: f64 = 12.0;

/// An SVG image whose bounding box expands to contain its elements.
pub struct Canvas {
    shapes: String,
    /// The text elements, which are drawn above all shapes.
    texts: String,
    min_corner: Vec2,
    max_corner: Vec2,
}

impl Canvas {
    pub fn new() -> Canvas {
        let (shapes, texts) = Default::default();
        Canvas { shapes, texts, min_corner: (f64::MAX, f64::MAX), max_corner: (f64::MIN, f64::MIN) }
    }

    /// Estimates the width and height of the multiline `text`.
    pub fn measure_text(text: &str) -> Vec2 {
        (
            compute_max_width(text.lines()) as f64 * CHARACTER_WIDTH,
            text.lines().count() as f64 * LINE_HEIGHT,
        )
    }

    pub fn draw_rectangle(
        &mut self,
        (x, y): Vec2,
        (width, height): Vec2,
        radius: f64,
        fill: &str,
        stroke: (&str, f64),
    ) {
        self.extend_bounds((x, y));
        self.extend_bounds((x + width, y + height));
        self.shapes += &format!(
            "<rect x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height:.1}\" \
             rx=\"{radius:.1}\" fill=\"{fill}\" stroke=\"{}\" stroke-width=\"{}\"/>\n",
            stroke.0, stroke.1
        );
    }

    /// Draws cubic Bézier segments. `points` holds the start point, then two control points and an
    /// endpoint per segment.
    #[cfg(feature = "graphics")]
    pub fn draw_curve(&mut self, points: &[Vec2], (colour, width): (&str, f64)) {
        points.iter().for_each(|&point| self.extend_bounds(point));
        let (start, rest) = (format_coordinates(&points[..1]), format_coordinates(&points[1..]));
        self.shapes += &format!(
            "<path d=\"M{start} C{rest}\" fill=\"none\" stroke=\"{colour}\" \
             stroke-width=\"{width}\"/>\n"
        );
    }

    /// Draws an arrowhead at `tip`, pointing away from `from`.
    pub fn draw_arrowhead(&mut self, from: Vec2, tip: Vec2, colour: &str) {
        let angle = (tip.1 - from.1).atan2(tip.0 - from.0);
        let compute_corner = |offset: f64| {
            (tip.0 - 9.0 * (angle + offset).cos(), tip.1 - 9.0 * (angle + offset).sin())
        };
        let corners = format_coordinates(&[tip, compute_corner(0.42), compute_corner(-0.42)]);
        self.shapes += &format!("<polygon points=\"{corners}\" fill=\"{colour}\"/>\n");
    }

    /// Draws the multiline `text` centred at `(x, y)`.
    pub fn draw_text(&mut self, (x, y): Vec2, text: &str, colour: &str) {
        let (width, height) = Canvas::measure_text(text);
        self.extend_bounds((x - width / 2.0, y - height / 2.0));
        self.extend_bounds((x + width / 2.0, y + height / 2.0));
        for (index, line) in text.lines().enumerate() {
            let baseline = y - height / 2.0 + LINE_HEIGHT * index as f64 + FONT_SIZE * 0.95;
            let line = line.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
            self.texts += &format!(
                "<text x=\"{x:.1}\" y=\"{baseline:.1}\" fill=\"{colour}\">{line}</text>\n"
            );
        }
    }

    /// Draws `text` on an opaque white background.
    #[cfg(feature = "graphics")]
    pub fn draw_label(&mut self, (x, y): Vec2, text: &str) {
        let (width, height) = Canvas::measure_text(text);
        let (left, top) = (x - width / 2.0, y - height / 2.0);
        self.texts += &format!(
            "<rect x=\"{left:.1}\" y=\"{top:.1}\" width=\"{width:.1}\" height=\"{height}\" \
             fill=\"white\"/>\n"
        );
        self.draw_text((x, y), text, "black");
    }

    /// Returns the SVG document, with `caption` below the image.
    pub fn into_svg(mut self, caption: &str) -> String {
        let caption_y = self.max_corner.1 + MARGIN + Canvas::measure_text(caption).1 / 2.0;
        self.draw_text(
            ((self.min_corner.0 + self.max_corner.0) / 2.0, caption_y),
            caption,
            LINE_COLOUR,
        );
        let (x, y) = ((self.min_corner.0 - MARGIN).floor(), (self.min_corner.1 - MARGIN).floor());
        let (width, height) =
            ((self.max_corner.0 + MARGIN - x).ceil(), (self.max_corner.1 + MARGIN - y).ceil());
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"{x} {y} {width} {height}\" font-family=\"Helvetica, Arial, sans-serif\" \
             font-size=\"{FONT_SIZE}\" text-anchor=\"middle\">\n\
             <rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" fill=\"white\"/>\n\
             {}{}</svg>\n",
            self.shapes, self.texts
        )
    }

    fn extend_bounds(&mut self, (x, y): Vec2) {
        self.min_corner = (self.min_corner.0.min(x), self.min_corner.1.min(y));
        self.max_corner = (self.max_corner.0.max(x), self.max_corner.1.max(y));
    }
}

fn format_coordinates(points: &[Vec2]) -> String {
    points.iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect::<Vec<_>>().join(" ")
}
