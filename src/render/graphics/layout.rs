//! Computes the layout of a diagram with layout-rs, and draws it.
//!
//! Each edge is passed to layout-rs as a chain of bends, one per column that it crosses, and is
//! drawn here: the curves of layout-rs do not pass through their labels, and some cause a panic.

use layout::adt::dag::NodeHandle;
use layout::core::base::Orientation;
use layout::core::geometry::{Point, Position};
use layout::core::style::StyleAttr;
use layout::std_shapes::shapes::{self, Element, ShapeKind};
use layout::topo::layout::VisualGraph;
use layout::topo::optimizer::EdgeCrossOptimizer;
use layout::topo::placer::Placer;
use petgraph::graph::DiGraph;
use petgraph::visit::EdgeRef;

use super::canvas::{Canvas, Vec2};
use super::columns::ColumnAssignment;
use super::diagram::{DiagramEdge, DiagramNode, NodeKind, get_stroke};

/// The limits on the number of nodes and bends for layout, and for crossing reduction.
const MAX_LAYOUT_ELEMENTS: usize = 3000;
const MAX_CROSSING_REDUCTION_ELEMENTS: usize = 300;
/// The margin around a node, and around a bend or a label.
const NODE_MARGIN: Vec2 = (48.0, 16.0);
const BEND_MARGIN: Vec2 = (24.0, 10.0);
/// The height of a self-loop, up to its label.
const SELF_LOOP_HEIGHT: f64 = 36.0;

/// The route of an edge, from left to right.
struct EdgeRoute<'a> {
    edge: &'a DiagramEdge,
    /// The two endpoints, with the bends between them.
    waypoints: Vec<NodeHandle>,
    /// The index of the waypoint that holds the label, if there is one.
    label_index: usize,
    points_left: bool,
}

/// Draws `graph`, or returns `None` if it has more than `MAX_LAYOUT_ELEMENTS` nodes and bends.
pub(super) fn draw_graph(graph: &DiGraph<DiagramNode, DiagramEdge>) -> Option<Canvas> {
    let columns = ColumnAssignment::from_graph(graph);
    let bends: usize = graph.edge_references().map(|edge| columns.count_bends(edge)).sum();
    let element_count = graph.node_count() + bends;
    if element_count > MAX_LAYOUT_ELEMENTS {
        return None;
    }
    let mut visual = VisualGraph::new(Orientation::LeftToRight);
    let make_node = |node| make_node_element(&graph[node], graph.contains_edge(node, node));
    let nodes: Vec<NodeHandle> =
        graph.node_indices().map(|node| visual.add_node(make_node(node))).collect();
    let mut routes = Vec::new();
    for edge in graph.edge_references() {
        let ([left, right], bends) =
            (columns.get_ordered_endpoints(edge), columns.count_bends(edge));
        let (edge_data, points_left) = (edge.weight(), left != edge.source());
        // The label is adjacent to the source node.
        let label = if points_left { bends } else { 1 };
        let add_bend = |index| {
            visual.add_node(make_bend_element(if index == label { &edge_data.label } else { "" }))
        };
        let bends: Vec<NodeHandle> = (1..=bends).map(add_bend).collect();
        let waypoints = [&[nodes[left.index()]], &bends[..], &[nodes[right.index()]]].concat();
        for pair in waypoints.windows(2).filter(|_| left != right) {
            visual.add_edge(shapes::Arrow::default(), pair[0], pair[1]);
        }
        routes.push(EdgeRoute { edge: edge_data, waypoints, label_index: label, points_left });
    }
    visual.to_valid_dag();
    visual.dag.recompute_node_ranks();
    // A tree in breadth-first order has no crossings, so its order is preserved.
    if graph.edge_count() >= graph.node_count() && element_count <= MAX_CROSSING_REDUCTION_ELEMENTS
    {
        EdgeCrossOptimizer::new(&mut visual.dag).optimize();
    }
    Placer::new(&mut visual).layout(false);

    let mut canvas = Canvas::new();
    for (DiagramNode { kind, label: text }, node) in graph.node_weights().zip(nodes) {
        let position = visual.pos(node);
        let (corner, size) = (to_vec2(position.bbox(false).0), to_vec2(position.size(false)));
        let radius = if matches!(kind, NodeKind::Decision | NodeKind::Terminal) {
            2.0
        } else {
            size.1 / 2.0
        };
        canvas.draw_rectangle(
            corner,
            size,
            radius,
            kind.get_fill_colour(),
            get_stroke(*kind == NodeKind::OptimalAction),
        );
        canvas.draw_text(to_vec2(position.center()), text, "black");
    }
    routes.iter().for_each(|route| route.draw(&visual, &mut canvas));
    Some(canvas)
}

impl EdgeRoute<'_> {
    fn draw(&self, visual: &VisualGraph, canvas: &mut Canvas) {
        let positions: Vec<Position> =
            self.waypoints.iter().map(|&waypoint| visual.pos(waypoint)).collect();
        let (mut points, label) = match self.waypoints[..] {
            [from, to] if from == to => {
                let (x, y) = (positions[0].center().x, positions[0].top(false));
                (
                    vec![
                        (x - 8.0, y),
                        (x - 24.0, y - SELF_LOOP_HEIGHT),
                        (x + 24.0, y - SELF_LOOP_HEIGHT),
                        (x + 8.0, y),
                    ],
                    (x, y - SELF_LOOP_HEIGHT),
                )
            }
            _ => (compute_bezier_path(&positions), to_vec2(positions[self.label_index].center())),
        };
        if self.points_left {
            points.reverse();
        }
        let (stroke, last) = (get_stroke(self.edge.is_optimal), points.len() - 1);
        canvas.draw_curve(&points, stroke);
        canvas.draw_arrowhead(points[last - 1], points[last], stroke.0);
        if !self.edge.label.is_empty() {
            canvas.draw_label(label, &self.edge.label);
        }
    }
}

/// Returns Bézier segments from the right side of the first of `positions` to the left side of the
/// last, which are horizontal through the others.
fn compute_bezier_path(positions: &[Position]) -> Vec<Vec2> {
    // The attachment point on a node's side is offset vertically towards the next waypoint.
    let compute_attachment_y = |position: &Position, next: &Position| {
        let max_offset = (position.size(false).y / 2.0 - 7.0).max(0.0);
        position.center().y
            + ((next.center().y - position.center().y) / 4.0).clamp(-max_offset, max_offset)
    };
    let last = positions.len() - 1;
    let mut knots =
        vec![(positions[0].right(false), compute_attachment_y(&positions[0], &positions[1]))];
    for bend in &positions[1..last] {
        knots.extend([bend.left(false), bend.right(false)].map(|x| (x, bend.center().y)));
    }
    knots.push((
        positions[last].left(false),
        compute_attachment_y(&positions[last], &positions[last - 1]),
    ));
    let curves = knots.windows(2).flat_map(|ends| {
        let middle = (ends[0].0 + ends[1].0) / 2.0;
        [(middle, ends[0].1), (middle, ends[1].1), ends[1]]
    });
    std::iter::once(knots[0]).chain(curves).collect()
}

fn make_node_element(node: &DiagramNode, has_loop: bool) -> Element {
    let (width, height) = Canvas::measure_text(&node.label);
    let size = match node.kind {
        NodeKind::Entry => (9.0, 9.0),
        _ => (width + 20.0, height.max(16.0) + 10.0),
    };
    let margin =
        (NODE_MARGIN.0, NODE_MARGIN.1 + if has_loop { 2.0 * SELF_LOOP_HEIGHT } else { 0.0 });
    make_element(ShapeKind::new_box(""), size, margin)
}

fn make_bend_element(label: &str) -> Element {
    let shape = if label.is_empty() { ShapeKind::Connector(None) } else { ShapeKind::new_box("") };
    make_element(shape, Canvas::measure_text(label), BEND_MARGIN)
}

fn make_element(shape: ShapeKind, size: Vec2, margin: Vec2) -> Element {
    let [size, margin] = [size, margin].map(|(x, y)| Point::new(x, y));
    let pos = Position::new(Point::zero(), size, Point::zero(), margin);
    Element {
        shape,
        pos,
        look: StyleAttr::simple(),
        orientation: Orientation::TopToBottom,
        properties: None,
    }
}

fn to_vec2(point: Point) -> Vec2 {
    (point.x, point.y)
}
