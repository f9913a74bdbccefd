//! The format-independent representation of a diagram.

use petgraph::dot::{Config, Dot};
use petgraph::graph::{DiGraph, EdgeReference};

use super::{LINE_COLOUR, OPTIMAL_COLOUR, format_label};

/// A labelled graph that can be rendered as DOT or SVG.
#[derive(Clone, Debug, Default)]
pub struct Diagram {
    pub(super) graph: DiGraph<DiagramNode, DiagramEdge>,
    pub(super) caption: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum NodeKind {
    /// The entry point of the diagram.
    Entry,
    /// The agent acts next.
    Decision,
    /// The environment makes a transition next.
    Action,
    OptimalAction,
    /// The episode has terminated.
    Terminal,
}

impl NodeKind {
    pub fn get_fill_colour(self) -> &'static str {
        match self {
            NodeKind::Entry => LINE_COLOUR,
            NodeKind::Decision => "#eaf2fb",
            NodeKind::Action => "#ffffff",
            NodeKind::OptimalAction => "#dcf5e0",
            NodeKind::Terminal => "#e4e4e4",
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct DiagramNode {
    pub kind: NodeKind,
    /// The label, with control characters escaped.
    pub label: String,
}

#[derive(Clone, Debug, Default)]
pub(super) struct DiagramEdge {
    pub label: String,
    pub is_optimal: bool,
}

/// Returns the stroke colour and width.
pub(super) fn get_stroke(is_optimal: bool) -> (&'static str, f64) {
    if is_optimal { (OPTIMAL_COLOUR, 2.5) } else { (LINE_COLOUR, 1.0) }
}

/// Escapes and truncates each of `lines`, and joins them into one label.
pub(super) fn format_multiline_label(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(|line| format_label(&line)).collect::<Vec<_>>().join("\n")
}

impl Diagram {
    /// The number of nodes and edges.
    pub fn element_count(&self) -> usize {
        self.graph.node_count() + self.graph.edge_count()
    }

    /// Appends `line` to the caption.
    pub fn add_caption_line(&mut self, line: impl Into<String>) {
        self.caption.push(line.into());
    }

    /// Renders the diagram in Graphviz's DOT format.
    pub fn to_dot(&self) -> String {
        let format_stroke = |is_optimal| match get_stroke(is_optimal) {
            (colour, width) if is_optimal => format!(", color=\"{colour}\", penwidth={width}"),
            _ => String::new(),
        };
        let format_node = |_, (_, DiagramNode { kind, label: text }): (_, &DiagramNode)| {
            let shape = match kind {
                NodeKind::Entry => "point",
                NodeKind::Decision | NodeKind::Terminal => "box",
                NodeKind::Action | NodeKind::OptimalAction => "ellipse",
            };
            let (text, fill, stroke_attributes) = (
                quote_dot_string(text),
                kind.get_fill_colour(),
                format_stroke(*kind == NodeKind::OptimalAction),
            );
            format!("label={text}, shape={shape}, fillcolor=\"{fill}\"{stroke_attributes} ")
        };
        let format_edge = |_, edge: EdgeReference<'_, DiagramEdge>| {
            format!(
                "label={}{} ",
                quote_dot_string(&edge.weight().label),
                format_stroke(edge.weight().is_optimal)
            )
        };
        let config = [Config::GraphContentOnly, Config::NodeNoLabel, Config::EdgeNoLabel];
        format!(
            "digraph {{\n    \
             graph [ rankdir=LR, fontname=Helvetica, label={} ]\n    \
             node [ fontname=Helvetica, style=filled, height=0.3, width=0.1, \
             color=\"{LINE_COLOUR}\" ]\n    \
             edge [ fontname=Helvetica, color=\"{LINE_COLOUR}\" ]\n{:?}}}\n",
            quote_dot_string(&format_multiline_label(self.caption.clone())),
            Dot::with_attr_getters(&self.graph, &config, &format_edge, &format_node),
        )
    }

    /// Renders the diagram as SVG without Graphviz, or returns `None` if it exceeds the layout
    /// limit.
    #[cfg(feature = "graphics")]
    pub fn to_svg(&self) -> Option<String> {
        Some(
            super::layout::draw_graph(&self.graph)?
                .into_svg(&format_multiline_label(self.caption.clone())),
        )
    }
}

/// Quotes `text` for DOT, which interprets both backslashes and HTML entities in a label.
fn quote_dot_string(text: &str) -> String {
    let text = text.replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", text.replace('\n', r"\n"))
}
