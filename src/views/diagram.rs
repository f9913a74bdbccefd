//! Builds the diagram of a model for `tree` and `solve`.

use std::sync::Arc;

use super::error::ViewError;
use super::model::{ModelSelection, SelectedModel};
use super::tree_annotation::{AnnotationErrors, annotate_tree};
use crate::claims::{Problem, Scope};
use crate::diagnostic::Diagnostic;
use crate::math::{Bound, Cell};
use crate::model::tree::{TreeEdge, Unfolding};
use crate::model::{Allowance, Stop, Value};
use crate::render::{Diagram, TreeLabeler};
use crate::solve::Solvers;

/// The tree depth if there is neither `--depth` nor a finite horizon.
const DEFAULT_DEPTH: usize = 2;
/// A diagram with more nodes and edges than this is reported as too large to read.
const MAX_READABLE_ELEMENTS: usize = 600;

/// A merged graph with more transitions than this is drawn with its optimal actions only.
const MAX_READABLE_TRANSITIONS: usize = 16;

/// The options that determine the structure of a tree diagram.
#[derive(Clone, Copy, Default)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub struct TreeArguments {
    /// The number of steps [default: the horizon; else 2, or all with --merge]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub depth: Option<usize>,
    /// Merge equivalent histories; for an mdp, this gives its state graph
    #[cfg_attr(feature = "cli", arg(long))]
    pub merge: bool,
    /// For a prior, branch on its members first, rather than show posteriors
    #[cfg_attr(feature = "cli", arg(long))]
    pub by_hypothesis: bool,
    /// With --merge, draw the suboptimal actions even if there are many
    #[cfg_attr(feature = "cli", arg(long))]
    pub all_actions: bool,
}

pub struct ModelDiagram {
    diagram: Diagram,
    errors: AnnotationErrors,
    notes: Vec<String>,
}

/// The text of a view, with notes for the user on what it omits.
pub struct RenderedView {
    pub text: String,
    pub notes: Vec<String>,
}

impl From<String> for RenderedView {
    fn from(text: String) -> RenderedView {
        RenderedView { text, notes: Vec::new() }
    }
}

impl From<Diagram> for ModelDiagram {
    fn from(diagram: Diagram) -> ModelDiagram {
        ModelDiagram { diagram, errors: AnnotationErrors::default(), notes: Vec::new() }
    }
}

impl ModelDiagram {
    /// Whether tighter value bounds could identify the optimal actions.
    fn needs_refinement(&self) -> bool {
        matches!(self.errors.optimal_actions, Some(Stop::Imprecise))
    }
}

impl TreeArguments {
    /// Builds the diagram of `selection` in each cell, and selects a representative one.
    pub fn build_diagram(
        self,
        problem: &Problem,
        selection: &ModelSelection,
        limits: &Allowance,
    ) -> Result<ModelDiagram, ViewError> {
        let visit = |scope: &Scope<'_>| self.build_cell_diagram(scope, &selection.evaluate(scope)?);
        let parts = problem.in_cells(&Solvers, limits, visit, ModelDiagram::needs_refinement);
        parts.map(select_representative).map_err(|error| ViewError::from_eval_error(error, problem))
    }

    /// The options that would make the diagram smaller.
    pub fn get_size_advice(self) -> &'static str {
        match self.merge {
            true => "try a smaller `--depth`, or a `--policy`",
            false => "try `--merge`, a smaller `--depth`, or a `--policy`",
        }
    }

    fn build_cell_diagram(
        self,
        scope: &Scope<'_>,
        model: &SelectedModel,
    ) -> Result<ModelDiagram, Stop> {
        let policy = model.policy.as_ref();
        let (environment, members) = model.build_environment(scope, policy)?;
        if self.by_hypothesis && members.is_empty() {
            return Err(Stop::invalid(format!(
                "`--by-hypothesis` requires a prior, but {} is not a prior",
                model.name
            )));
        }
        if model.lacks_start(scope) {
            let diagnostic =
                Diagnostic::new(format!("{} has no initial state for the diagram", model.name));
            return Err(diagnostic
                .with_help("give a state or a distribution, as in `--from 0`")
                .into());
        }
        let starts = model.resolve_starts(scope)?;
        let objective = model.objective.as_ref();
        let depth = self.depth.or(objective.and_then(|objective| objective.horizon));
        let tree_options = Unfolding {
            policy: policy.map(Value::as_policy).transpose()?.map(Arc::as_ref),
            starts: starts.as_deref(),
            objective,
            member_count: self.by_hypothesis.then_some(members.len()),
            ..Unfolding::new(
                &*environment,
                depth.unwrap_or(if self.merge { usize::MAX } else { DEFAULT_DEPTH }),
            )
        };
        let explain_undecided = |error| match error {
            Stop::Undecided(undecided) if depth.is_none() => Stop::undecided(format!(
                "the merged graph may be infinite, so give a `--depth`: {}",
                undecided.message
            )),
            other => other,
        };
        let tree = if self.merge {
            tree_options.build_merged_graph(scope.context).map_err(explain_undecided)?
        } else {
            tree_options.tree(scope.context)?
        };
        let (annotations, errors) = annotate_tree(&tree, self, &*environment, model, scope)?;
        let has_optimal_actions = !annotations.optimal_nodes.is_empty();
        let is_transition = |edge: &&TreeEdge| matches!(edge, TreeEdge::Observation { .. });
        let labeler = TreeLabeler {
            environment: &*environment,
            member_names: &members,
            sense: objective.map(|objective| objective.sense),
            is_merged: self.merge,
            annotations: &annotations,
            omits_suboptimal_actions: (self.merge && has_optimal_actions)
                && (policy.is_none() && !self.all_actions)
                && tree.graph.edge_weights().filter(is_transition).count()
                    > MAX_READABLE_TRANSITIONS,
        };
        let mut diagram = Diagram::from_tree(&tree, &labeler);
        let objective_suffix =
            objective.map(|objective| format!(": {objective}")).unwrap_or_default();
        diagram.add_caption_line(format!("{}{objective_suffix}", model.format_name(scope)));
        let kind = if members.is_empty() { "Optimal" } else { "Bayes-optimal" };
        if labeler.omits_suboptimal_actions {
            diagram.add_caption_line("Only optimal actions are drawn.");
        } else if has_optimal_actions {
            diagram.add_caption_line(format!("{kind} actions are green."));
        }
        Ok(ModelDiagram { diagram, errors, notes: Vec::new() })
    }
}

/// Selects the diagram of the cell with the largest volume, and names that cell if the diagrams
/// differ.
fn select_representative(mut parts: Vec<(Cell, ModelDiagram)>) -> ModelDiagram {
    let are_equal = parts
        .iter()
        .all(|(_, model_diagram)| model_diagram.diagram.to_dot() == parts[0].1.diagram.to_dot());
    let largest_index = (0..parts.len())
        .max_by(|&x, &y| estimate_volume(&parts[x].0).total_cmp(&estimate_volume(&parts[y].0)));
    let (cell, mut model_diagram) = parts.swap_remove(largest_index.unwrap_or(0));
    if !are_equal {
        model_diagram.diagram.add_caption_line(format!("For {cell}."));
        model_diagram
            .notes
            .push(format!("the diagram is for {cell}; use `--set` for other parameter values"));
    }
    model_diagram
}

/// Estimates the volume of `cell` over the parameters that are not fixed.
fn estimate_volume(cell: &Cell) -> f64 {
    let compute_length = |param| {
        let endpoints = [cell.interval(param).low(), cell.interval(param).high()];
        match endpoints.map(|endpoint| {
            endpoint.value.to_decimal(6).and_then(|digits| digits.parse::<f64>().ok())
        }) {
            [Some(low), Some(high)] => high - low,
            _ => 1e9,
        }
    };
    let is_free = |&param: &usize| {
        cell.params()[param].low != cell.params()[param].high
            || !matches!(cell.params()[param].low, Bound::Closed(_))
    };
    (0..cell.params().len()).filter(is_free).map(compute_length).product()
}

/// Renders `model_diagram` as SVG or DOT. If it is too large, reports that with `advice`.
pub fn render_diagram(
    model_diagram: &ModelDiagram,
    as_svg: bool,
    advice: &str,
) -> Result<RenderedView, Diagnostic> {
    let (diagram, size) = (&model_diagram.diagram, model_diagram.diagram.element_count());
    let Some(text) = (if as_svg { diagram.to_svg() } else { Some(diagram.to_dot()) }) else {
        let diagnostic = Diagnostic::new(format!(
            "with {size} nodes and edges, the diagram is too large for SVG"
        ));
        return Err(diagnostic.with_help(format!("{advice}; or give `--format dot` to Graphviz")));
    };
    let mut notes = model_diagram.notes.clone();
    if size > MAX_READABLE_ELEMENTS {
        notes.push(format!(
            "with {size} nodes and edges, the diagram is too large to read; {advice}"
        ));
    }
    if let Some(error) = &model_diagram.errors.optimal_actions {
        notes.push(format!("optimal actions are not marked: {error}"));
    } else if let Some(error) = &model_diagram.errors.values {
        notes.push(format!("values are not shown: {error}"));
    }
    Ok(RenderedView { text, notes })
}
