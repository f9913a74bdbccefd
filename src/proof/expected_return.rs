//! Writes the Bellman equations or the value table that proves an expected return.

use num_traits::{One, Zero};

use super::builder::ProofBuilder;
use super::formula::{ValueFunction, write_indexed_value};
use super::induction_stages::{
    MAX_STAGE_ROWS, Stage, caption_stage, compute_stages, join_stage_tables,
};
use super::steps::{
    Detail, Inline, Line, Step, code, format_count, format_setting, line, sentence,
};
use crate::analysis::expected_return::{Evidence, ValueFact, ValueQuery, list_support};
use crate::analysis::state_space::ExploredGraph;
use crate::kernel::backward_induction::InductionResult;
use crate::kernel::expected_return::Optimum;
use crate::math::{Cell, Number};
use crate::model::{ChoiceId, Edge, Explorer, NodeId, SparseMdp};

/// The maximum number of actions that get a column each.
const MAX_ACTION_COLUMNS: usize = 5;
/// The maximum length of a node's name in an equation.
const MAX_NAME_LENGTH: usize = 24;
/// The number of rows that a summary shows of a table that is too long.
const SAMPLE_ROWS: usize = 3;
/// The maximum size, in machine words, of a number in a summary's table.
pub(super) const MAX_NUMBER_SIZE: u64 = 40;

struct BellmanWriter<'a> {
    query: &'a ValueQuery<'a>,

    explorer: &'a Explorer,
    graph: &'a SparseMdp,
    /// The nodes that a summary shows first.
    initial_nodes: Vec<NodeId>,
    noun: &'static str,
    detail: Detail,
}

/// Explains a solved graph, the first time that a statement uses it.
pub(super) fn write_evidence(
    builder: &ProofBuilder<'_>,
    Evidence { query, solution }: Evidence<'_>,
    cell: &Cell,
) {
    let solved = &*solution.solved;
    builder.add_derivation_once(&solved.key, |detail| {
        let explored = solved.explored.borrow();
        let (explorer, noun) = (explored.explorer(), ExploredGraph::get_node_noun(&explored));
        let (graph, start) = (explorer.mdp(), list_support(&solution.initial_distribution));
        let writer = BellmanWriter { query, explorer, graph, initial_nodes: start, noun, detail };
        let steps = match (&solved.fact, solved.get_optimum()) {
            (ValueFact::FiniteHorizon(induction), _) => {
                writer.write_backward_induction(induction, cell)
            }
            (_, Some(values)) if query.agent.is_some() => writer.write_policy_evaluation(values),
            (_, Some(optimum)) => writer.write_optimality_equation(optimum),
            (_, None) => Vec::new(),
        };
        if writer.initial_nodes.iter().any(|&node| explored.get_forced_action(node).is_some()) {
            builder.mark_q_value_derivation(&steps);
        }
        steps
    });
}

impl BellmanWriter<'_> {
    fn write_sentence(&self, suffix: String) -> Step {
        Step::Sentence(
            [format_setting(self.query.rooted, self.query.agent), line![suffix]].concat(),
        )
    }

    fn write_normalized_value(&self, value: Option<Number>) -> Line {
        value.map_or(line!["diverges"], |value| {
            vec![Inline::PlainNumber(value * self.query.objective.normalization_factor())]
        })
    }

    fn write_node_name(&self, node: NodeId) -> Line {
        line![code(self.explorer.generator.describe_node(node))]
    }

    fn write_action(&self, choice: ChoiceId) -> Inline {
        code(&self.query.rooted.environment.actions()[self.graph.choice(choice).action as usize])
    }

    fn can_show_all_nodes(
        &self,
        nodes: &[NodeId],
        get_value: impl Fn(NodeId) -> Option<Number>,
    ) -> bool {
        nodes.len() <= self.detail.max_rows() && self.are_values_printable(nodes, get_value)
    }

    fn are_values_printable(
        &self,
        nodes: &[NodeId],
        get_value: impl Fn(NodeId) -> Option<Number>,
    ) -> bool {
        let is_small = |&node: &NodeId| {
            get_value(node).is_none_or(|value| value.word_count() <= MAX_NUMBER_SIZE)
        };
        self.detail == Detail::Full || nodes.iter().all(is_small)
    }

    fn get_value_function(&self) -> ValueFunction {
        self.query.agent.map_or(ValueFunction::Optimal, |_| ValueFunction::OfPolicy)
    }

    /// A table of all the nodes or, in a summary, of the first few.
    fn write_value_table(
        &self,
        nodes: &[NodeId],
        get_value: impl Fn(NodeId) -> Option<Number>,
        get_q_value: impl Fn(NodeId, ChoiceId) -> Option<Number>,
        list_best_choices: impl Fn(NodeId) -> Vec<ChoiceId>,
    ) -> Vec<Step> {
        let is_complete = self.can_show_all_nodes(nodes, &get_value);
        let others = nodes.iter().filter(|node| !self.initial_nodes.contains(node));
        let sample: Vec<NodeId> =
            self.initial_nodes.iter().chain(others).take(SAMPLE_ROWS).copied().collect();
        let shown = if is_complete { nodes } else { &sample };
        if !self.are_values_printable(shown, &get_value) {
            return Vec::new();
        }
        let actions = self.query.rooted.environment.actions();
        let is_optimizing = self.query.agent.is_none();
        let columns =
            if is_optimizing && actions.len() <= MAX_ACTION_COLUMNS { actions } else { &[] };
        let mut header = vec![line![self.noun]];
        let function = self.get_value_function();
        header.extend(columns.iter().map(|action| line![function.write_q_heading(action)]));
        header.push(line![function.write_value_heading()]);
        let has_best =
            is_optimizing && shown.iter().all(|&node| !list_best_choices(node).is_empty());
        header.extend(has_best.then(|| line!["optimal action"]));
        let write_row = |&node: &NodeId| {
            let mut row = vec![self.write_node_name(node)];
            row.extend((0..columns.len()).map(|action| {
                let choice = self.graph.find_choice(node, action as u32);
                choice.map_or(line!["-"], |choice| {
                    self.write_normalized_value(get_q_value(node, choice))
                })
            }));
            row.push(self.write_normalized_value(get_value(node)));
            if has_best {
                let write_choice = |choice| line![self.write_action(choice)];
                let best: Vec<Line> =
                    list_best_choices(node).into_iter().map(write_choice).collect();
                row.push(best.join(&Inline::from(", ")));
            }
            row
        };
        let table = Step::Table { header, rows: shown.iter().map(write_row).collect() };
        let omitted = nodes.len() - shown.len();
        let omitted = (omitted > 0).then(|| {
            sentence![format!("(and {omitted} more, which "), code("--proof=full"), " lists)"]
        });
        [table].into_iter().chain(omitted).collect()
    }

    fn write_backward_induction(&self, induction: &InductionResult, cell: &Cell) -> Vec<Step> {
        let horizon = self.query.objective.horizon.unwrap_or(0);
        if horizon == 0 {
            return vec![sentence!["The horizon is 0, so every return is 0."]];
        }
        let (steps, nodes) =
            (format_count(horizon, "step"), format_count(self.graph.expanded_count(), self.noun));
        let roots = list_support(&self.explorer.initial_distribution());
        let is_full = self.detail == Detail::Full;
        let stages =
            is_full.then(|| compute_stages(self.graph, &roots, self.query.objective, cell));
        let matches_kernel = |stages: &Vec<Stage>| {
            let get_value = |root| stages.last().map(|first| &first.backups[root].value);
            roots.iter().all(|root| get_value(root) == Some(&induction.value(*root)))
        };
        let exceeds_limit = matches!(stages, Some(None));
        if let Some(stages) = stages.flatten().filter(matches_kernel) {
            let introduction = format!(", backward induction over {steps} and {nodes} gives:");
            let tables = stages.iter().zip((0..stages.len()).rev());
            let tables = tables.map(|(stage, time)| (time, self.write_stage(stage)));
            let steps = match stages.iter().all(|stage| stage.nodes.len() == 1) {
                true => Vec::from_iter(join_stage_tables(tables)),
                false => {
                    tables.flat_map(|(time, table)| caption_stage(time, horizon, table)).collect()
                }
            };
            return [vec![self.write_sentence(introduction)], steps].concat();
        }
        let omission = exceeds_limit.then(|| {
            sentence![format!("The other stages are omitted: they exceed {MAX_STAGE_ROWS} rows.")]
        });
        if self.query.agent.is_some() && roots.len() == 1 {
            return vec![self.write_sentence(format!(
                ", the expected payoffs are summed over {steps} and {nodes}."
            ))];
        }
        let introduction =
            format!(", backward induction over {steps} and {nodes} gives, at the first step:");
        let table = self.write_value_table(
            &roots,
            |node| Some(induction.value(node)),
            |_, choice| Some(induction.action_value(choice)),
            |_| Vec::new(),
        );
        [vec![self.write_sentence(introduction)], table, Vec::from_iter(omission)].concat()
    }

    fn write_stage(&self, stage: &Stage) -> Vec<Step> {
        let list_best_choices = |node| {
            let backup = &stage.backups[&node];
            let best = backup.q_values.iter().filter(|(_, q_value)| *q_value == backup.value);
            best.map(|(choice, _)| *choice).collect()
        };
        let get_q_value = |node, choice| {
            let mut q_values = stage.backups[&node].q_values.iter();
            q_values.find(|entry| entry.0 == choice).map(|(_, q_value)| q_value.clone())
        };
        let get_value = |node| Some(stage.backups[&node].value.clone());
        self.write_value_table(&stage.nodes, get_value, get_q_value, list_best_choices)
    }

    fn write_optimality_equation(&self, optimum: &Optimum) -> Vec<Step> {
        let nodes: Vec<NodeId> = self.graph.expanded_nodes().collect();
        let (noun, best) = (self.noun, self.query.objective.sense.optimum_adjective());
        let scope = match nodes.len() {
            1 => format!("at its one {noun}"),
            node_count => format!("at each of its {node_count} {noun}s"),
        };
        let mut steps = vec![self.write_sentence(format!(
            ", the Bellman optimality equation holds {scope}: the value is the {best} Q-value."
        ))];
        steps.extend(self.write_value_table(
            &nodes,
            |node| optimum.value(node),
            |_, choice| optimum.action_value(self.graph, choice),
            |node| vec![optimum.choice(node)],
        ));
        if self.query.objective.discount.is_one() {
            steps.push(sentence![
                "With discount 1, it is also checked that the chosen actions attain these values, \
                 and that never terminating is no better."
            ]);
        }
        steps
    }

    fn write_policy_evaluation(&self, values: &Optimum) -> Vec<Step> {
        let nodes: Vec<NodeId> = self.graph.expanded_nodes().collect();
        let names: Vec<String> = match self.can_show_all_nodes(&nodes, |node| values.value(node)) {
            true => nodes.iter().map(|&node| self.explorer.generator.describe_node(node)).collect(),
            false => Vec::new(),
        };
        let mut steps = if names.is_empty() {
            let introduction = format!(
                ", the values satisfy the Bellman equation at all {}.",
                format_count(nodes.len(), "state")
            );
            [
                vec![self.write_sentence(introduction)],
                self.write_value_table(
                    &nodes,
                    |node| values.value(node),
                    |_, _| None,
                    |_| Vec::new(),
                ),
            ]
            .concat()
        } else {
            self.write_equations(names, values)
        };
        if self.query.objective.discount.is_one() {
            steps.push(sentence![
                "With probability 1, an episode terminates or stays among states with payoff 0 \
                 and value 0."
            ]);
        }
        steps
    }

    fn write_equations(&self, names: Vec<String>, values: &Optimum) -> Vec<Step> {
        let mut steps =
            vec![self.write_sentence(", the values satisfy the Bellman equation:".to_owned())];
        let has_short_names = names.iter().all(|name| name.chars().count() <= MAX_NAME_LENGTH);
        let format_variable = |node: NodeId| match (names.len(), has_short_names) {
            (1, _) => ValueFunction::OfPolicy.write_sole_value(),
            (_, true) => ValueFunction::OfPolicy.write_state_value(&names[node]),
            (_, false) => write_indexed_value(node.index()),
        };
        let write_equation = |node: NodeId| {
            let backup = self.write_backup(self.graph.choices(node).start(), &format_variable);
            let mut sides = vec![
                vec![format_variable(node)],
                backup,
                self.write_normalized_value(values.value(node)),
            ];
            sides.dedup();
            sides
        };
        steps.push(Step::Equations(self.graph.expanded_nodes().map(write_equation).collect()));
        if !has_short_names && names.len() > 1 {
            let rows = self
                .graph
                .expanded_nodes()
                .map(|node| vec![vec![format_variable(node)], self.write_node_name(node)]);
            steps.push(Step::Table {
                header: vec![line!["value"], line!["state"]],
                rows: rows.collect(),
            });
        }
        steps
    }

    /// r + γ · (p · v(s) + q · v(t)), without the terms that are 0 and the factors that are 1.
    fn write_backup(&self, choice: ChoiceId, format_variable: &dyn Fn(NodeId) -> Inline) -> Line {
        let (objective, edges) = (self.query.objective, self.graph.edges(choice));
        let payoff = self.graph.payoff(choice) * objective.normalization_factor();
        if edges.is_empty() || objective.discount.is_zero() {
            return vec![Inline::PlainNumber(payoff)];
        }
        let write_term = |edge: &Edge| {
            [write_factor(self.graph.number(edge.probability)), vec![format_variable(edge.target)]]
                .concat()
        };
        let mut future =
            edges.iter().map(write_term).collect::<Vec<Line>>().join(&Inline::from(" + "));
        if edges.len() > 1 && !objective.discount.is_one() {
            future = [line!["("], future, line![")"]].concat();
        }
        let immediate =
            if payoff.is_zero() { Vec::new() } else { line![Inline::PlainNumber(payoff), " + "] };
        [immediate, write_factor(&objective.discount), future].concat()
    }
}

pub(super) fn write_factor(number: &Number) -> Line {
    let bare = Inline::PlainNumber(number.clone());
    match number {
        _ if number.is_one() => Vec::new(),
        _ if number.to_string().contains(' ') => line!["(", bare, ") · "],
        _ => line![bare, " · "],
    }
}
