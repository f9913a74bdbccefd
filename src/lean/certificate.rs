//! Finds the certificates of a group on one cell, and writes them with the lemmas that check them.

use super::cell::{CellError, Fraction, LeanCell};
use super::document::{DeclarationKind, format_list, format_polynomial, format_weighted};
use super::graph::{Edge, Graph, NodeKind};
use super::model::Controller;
use super::model_text::{ModelWriter, format_controller_row};
use super::plan::Group;
use super::solution::{GraphSolver, Solution};
use crate::model::{Context, Stop};

/// The number of nodes in a chunk of the Lean type `Certificate`.
const CHUNK_SIZE: usize = 16;

/// The values of a group's models on one cell, with their evidence.
pub struct GroupCertificate {
    /// The group's own controller, or an optimal one.
    controller: Controller,
    evaluation: (Graph, Solution),
    /// For optimal values, the bound on all policies.
    upper_bound: Option<(Graph, Solution)>,
}

impl GroupCertificate {
    pub fn find(
        group: &Group,
        cell: &LeanCell,
        max_size: usize,
        context: &Context<'_>,
    ) -> Result<GroupCertificate, CellError> {
        let objective = &group.objective;
        let build_graph =
            |kind: NodeKind<'_>| Graph::build(&group.models, objective.horizon, kind, max_size);
        let (controller, upper_bound) = match &group.controller {
            Some(controller) => (controller.clone(), None),
            None => {
                let graph = match build_graph(NodeKind::Belief) {
                    Err(_) if objective.horizon.is_none() => build_graph(NodeKind::Grid)?,
                    result => result?,
                };
                let (solution, controller) =
                    GraphSolver { graph: &graph, objective, cell, context }.find_optimum()?;
                (controller, Some((graph, solution)))
            }
        };
        let graph = build_graph(NodeKind::Product(&controller))?;
        let solution = GraphSolver { graph: &graph, objective, cell, context }
            .evaluate_controller(&controller)?;
        if upper_bound.as_ref().is_some_and(|(_, bound)| bound.root_values != solution.root_values)
        {
            let reason = "it has too many reachable beliefs, and no controller was found that \
                 attains the bound from a belief grid";
            return Err(Stop::undecided(reason).into());
        }
        Ok(GroupCertificate { controller, evaluation: (graph, solution), upper_bound })
    }

    pub fn get_values(&self) -> &[Fraction] {
        &self.evaluation.1.root_values
    }

    /// The number of transitions that Lean checks.
    pub fn count_transitions(&self) -> usize {
        self.upper_bound.iter().chain([&self.evaluation]).map(|(graph, _)| graph.size).sum()
    }

    /// Declares a lemma that gives the value of each model of `group`, and returns their names.
    pub fn declare_lemmas(
        &self,
        group: &Group,
        cell: &LeanCell,
        writer: &mut ModelWriter<'_>,
    ) -> Result<Vec<String>, Stop> {
        let objective = writer.declare_objective(&group.objective)?;
        let first_model = writer.declare_model(&group.models[0])?;
        let setting =
            format!("⟨{cell}, {objective}, {first_model}.actionCount, {first_model}.step⟩");
        let controller = if group.controller.is_some() {
            writer.declare_policy(&self.controller, group.models[0].get_actions())?
        } else {
            let rows = self.controller.rows.iter().map(format_controller_row);
            let rows = rows.collect::<Result<Vec<_>, _>>()?.join(",\n  ");
            let body = format!(": Controller := [\n  {rows}]");
            writer.document.declare(DeclarationKind::Certificate, "controller", "", body)
        };
        let mut declare_check = |checker: String, (graph, solution): &(Graph, Solution)| {
            let body = format_certificate(graph, solution)?;
            let name =
                writer.document.declare(DeclarationKind::Certificate, "certificate", "", body);
            let body = format!(": {checker} {name} := by\n  decide +kernel");
            Ok::<_, Stop>(writer.document.declare(DeclarationKind::Lemma, "check", "", body))
        };
        let evaluation =
            declare_check(format!("checkEvaluation {setting} {controller}"), &self.evaluation)?;
        let upper_bound = match &self.upper_bound {
            Some(bound) => {
                Some((declare_check(format!("checkUpperBound {setting}"), bound)?, &bound.0))
            }
            None => None,
        };
        let mut lemmas = Vec::new();
        for (index, (model, value)) in group.models.iter().zip(self.get_values()).enumerate() {
            let model = writer.declare_model(model)?;
            let (numerator, denominator) =
                (format_polynomial(&value.0)?, format_polynomial(&value.1)?);
            let roots = format_edges(&self.evaluation.0.roots[index])?;
            let mut proof = format!(
                "value_sound {evaluation} {model}.start {roots} {numerator} {denominator} (by decide +kernel)"
            );
            let mut predicate = format!("IsValue x {objective} (toPolicy x {controller})");
            if let Some((check, graph)) = &upper_bound {
                let roots = format_edges(&graph.roots[index])?;
                proof = format!(
                    "optimal_value_sound {check}\n    ({proof})\n    {roots} (by decide +kernel)"
                );
                predicate = format!("IsOptimalValue x {objective}");
            }
            let body = format!(
                ": HoldsOn {cell} fun x =>\n    {predicate} {model} (eval x {numerator} / eval x {denominator}) :=\n  {proof}"
            );
            lemmas.push(writer.document.declare(DeclarationKind::Lemma, "value", "", body));
        }
        Ok(lemmas)
    }
}

fn format_edges(edges: &[Edge]) -> Result<String, Stop> {
    let format_edge = |Edge { weight, observation, target }: &Edge| {
        Ok(format!("⟨{}, {observation}, {target}⟩", format_polynomial(weight)?))
    };
    edges.iter().map(format_edge).collect::<Result<Vec<_>, Stop>>().map(format_list)
}

fn format_certificate(graph: &Graph, solution: &Solution) -> Result<String, Stop> {
    let mut nodes = Vec::new();
    for ((node, backups), value) in graph.nodes.iter().zip(&graph.backups).zip(&solution.numerators)
    {
        let edges = backups.iter().map(|backup| format_edges(&backup.edges));
        nodes.push(format!(
            "⟨{}, {}, {}, {}, {}⟩",
            node.memory,
            node.step_count,
            format_weighted(&node.belief)?,
            format_polynomial(value)?,
            format_list(edges.collect::<Result<Vec<_>, _>>()?),
        ));
    }
    let chunks = nodes.chunks(CHUNK_SIZE).map(|chunk| format!("[\n  {}]", chunk.join(",\n  ")));
    let denominator = format_polynomial(&solution.denominator)?;
    Ok(format!(": Certificate := ⟨{denominator}, {}, {}⟩", nodes.len(), format_list(chunks)))
}
