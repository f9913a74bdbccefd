//! Writes the sweeps of value iteration that start from a table of terminal values.

use super::builder::ProofBuilder;
use super::expected_return::MAX_NUMBER_SIZE;
use super::steps::{
    Detail, Line, Step, code, format_count, format_setting, line, sentence, write_plain_number,
};
use crate::analysis::context::encode_objective;
use crate::analysis::expected_return::{
    TerminalEvidence, TerminalSolution, ValueQuery, list_support,
};
use crate::math::Number;
use crate::model::{Explorer, NodeId, Sense, SparseMdp, Value};

/// The maximum number of sweeps, or of actions, that get a column each in a summary.
const MAX_COLUMNS: usize = 5;

struct SweepWriter<'a> {
    query: &'a ValueQuery<'a>,
    solution: &'a TerminalSolution,
    explorer: &'a Explorer,
    graph: &'a SparseMdp,
    horizon: usize,
    detail: Detail,
}

pub(super) fn write_evidence(
    builder: &ProofBuilder<'_>,
    TerminalEvidence { query, terminal, solution }: TerminalEvidence<'_>,
) {
    let agent = Value::list(query.agent.map(|agent| agent.key.clone()));
    let topic = [query.rooted.to_key(), agent, encode_objective(query.objective), terminal.clone()];
    builder.add_derivation_once(&Value::tuple(topic), |detail| {
        let (explored, horizon) =
            (solution.explored.borrow(), query.objective.horizon.unwrap_or(0));
        if horizon == 0 {
            return vec![sentence!["The horizon is 0, so each value is the terminal value."]];
        }
        let explorer = explored.explorer();
        let writer =
            SweepWriter { query, solution, explorer, graph: explorer.mdp(), horizon, detail };
        [writer.write_introduction(), writer.write_table()].concat()
    });
}

impl SweepWriter<'_> {
    fn write_introduction(&self) -> Vec<Step> {
        let ValueQuery { rooted, agent, objective, .. } = *self.query;
        let (method, update) = match agent {
            Some(_) => ("policy evaluation", "A sweep replaces each".to_owned()),
            None => (
                "value iteration",
                format!(
                    "A sweep takes the {} Q-value, which is given",
                    objective.sense.optimum_adjective()
                ),
            ),
        };
        let text = line![
            format!(
                ", {method} makes {} from the given values ",
                format_count(self.horizon, "sweep")
            ),
            code("v0"),
            format!(
                ". {update} by the mean payoff plus the discounted mean value of the next state:"
            )
        ];
        let scaling =
            objective.is_normalized.then(|| sentence!["The values below are not yet normalised."]);
        scaling
            .into_iter()
            .chain([Step::Sentence([format_setting(rooted, agent), text].concat())])
            .collect()
    }

    /// The terminal values, the earlier sweeps, and then the Q-values and values of the last one.
    fn write_table(&self) -> Vec<Step> {
        let (roots, actions) = (
            list_support(&self.explorer.initial_distribution()),
            self.query.rooted.environment.actions(),
        );
        let sweeps = self.list_earlier_sweeps().unwrap_or_default();
        let nodes =
            if sweeps.is_empty() { roots.clone() } else { self.graph.expanded_nodes().collect() };
        let shown = &nodes[..nodes.len().min(self.detail.max_rows())];
        let is_optimizing = self.query.agent.is_none() && actions.len() > 1;
        let columns = if is_optimizing && actions.len() <= MAX_COLUMNS { actions } else { &[] };
        let mut header = vec![line!["state"]];
        header.extend((0..=sweeps.len()).map(|count| line![code(format!("v{count}"))]));
        header.extend(
            columns.iter().map(|action| line![code(format!("q{}({action})", self.horizon))]),
        );
        header.push(line![code(format!("v{}", self.horizon))]);
        header.extend(is_optimizing.then(|| line!["best action"]));
        let write_row = |&node: &NodeId| {
            let root = roots.binary_search(&node).is_ok().then_some(node);
            let mut numbers = vec![self.solution.terminal_values[node].clone()];
            numbers.extend(sweeps.iter().map(|values| Some(values[node].clone())));
            if self.solution.explored.borrow().get_forced_action(node).is_some() {
                numbers.fill(None);
            }
            numbers.extend((0..columns.len()).map(|action| {
                Some(
                    self.solution
                        .get_choice_value(root?, self.graph.find_choice(node, action as u32)?),
                )
            }));
            numbers.push(root.map(|root| self.solution.get_value(root)));
            let mut row = vec![line![code(self.explorer.generator.describe_node(node))]];
            row.extend(numbers.iter().map(|number| self.write_entry(number.as_ref())));
            row.extend(is_optimizing.then(|| match self.solution.get_best_choice(node) {
                Some(choice) => line![code(&actions[self.graph.choice(choice).action as usize])],
                None => line!["-"],
            }));
            row
        };
        let table = Step::Table { header, rows: shown.iter().map(write_row).collect() };
        let omitted_count = nodes.len() - shown.len();
        let omitted = (omitted_count > 0).then(|| {
            sentence![format!("(and {omitted_count} more, which "), code("--proof=full"), " lists)"]
        });
        [table].into_iter().chain(omitted).collect()
    }

    fn write_entry(&self, number: Option<&Number>) -> Line {
        match number {
            None => line!["-"],
            Some(number)
                if self.detail != Detail::Full && number.word_count() > MAX_NUMBER_SIZE =>
            {
                line!["…"]
            }
            Some(number) => write_plain_number(number),
        }
    }

    /// The values after each sweep but the last, recomputed for display. It is `None` if they do
    /// not fit the level of detail, or if a maximum depends on a parameter.
    fn list_earlier_sweeps(&self) -> Option<Vec<Vec<Number>>> {
        let (graph, objective) = (self.graph, self.query.objective);
        let is_small = self.horizon <= MAX_COLUMNS && graph.node_count() <= self.detail.max_rows();
        if self.horizon == 1
            || !graph.is_fully_explored()
            || !(is_small || self.detail == Detail::Full)
        {
            return None;
        }
        let mut values: Vec<Number> =
            self.solution.terminal_values.iter().cloned().collect::<Option<_>>()?;
        let select_better = |left: Option<Number>, right: Option<Number>| {
            let (left, right) = (left?, right?);
            let is_greater = left.as_rational()? > right.as_rational()?;
            Some(if is_greater == (objective.sense == Sense::Reward) { left } else { right })
        };
        let mut sweeps = Vec::new();
        for _ in 1..self.horizon {
            let compute_backup = |choice| {
                Some(graph.compute_backup(choice, &objective.discount, |next| &values[next]))
            };
            let compute_value =
                |node| graph.choices(node).map(compute_backup).reduce(select_better)?;
            values = graph.expanded_nodes().map(compute_value).collect::<Option<_>>()?;
            sweeps.push(values.clone());
        }
        Some(sweeps)
    }
}
