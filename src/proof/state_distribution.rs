//! Writes the flow equations that prove a state distribution or an occupancy.

use num_traits::{One, Zero};

use super::builder::ProofBuilder;
use super::expected_return::{MAX_NUMBER_SIZE, write_factor};
use super::steps::{
    Detail, Inline, Line, Step, code, format_braced, format_count, format_setting, line, sentence,
    write_plain_number, write_table,
};
use crate::analysis::state_distribution::{
    DistributionQuery, Evidence, NodeWeights, Quantity, RecurrentClass,
};
use crate::math::Number;
use crate::model::{NodeId, Objective, SparseMdp};

/// The maximum number of time steps that get a column each in a summary.
const MAX_TIME_COLUMNS: usize = 6;

struct FlowWriter<'a> {
    query: &'a DistributionQuery,
    solution: &'a NodeWeights,
    chain: &'a SparseMdp,
    detail: Detail,
}

pub(super) fn write_evidence(
    builder: &ProofBuilder<'_>,
    Evidence { query, solution }: Evidence<'_>,
) {
    builder.add_derivation(|detail| {
        let writer = FlowWriter { query, solution, chain: solution.graph.mdp(), detail };
        match &query.quantity {
            Quantity::ProbabilityAt(time) => writer.write_propagation(time + 1, None),
            Quantity::Stationary => writer.write_stationary(),
            Quantity::Occupancy(objective) => match objective.horizon {
                Some(0) => vec![sentence!["The horizon is 0, so no step is taken."]],
                Some(horizon) => writer.write_propagation(horizon, Some(objective)),
                None => writer.write_occupancy(objective),
            },
        }
    });
}

impl FlowWriter<'_> {
    fn write_sentence(&self, text: Line) -> Step {
        Step::Sentence([format_setting(&self.query.rooted, Some(&self.query.agent)), text].concat())
    }

    fn describe_node(&self, node: NodeId) -> String {
        self.solution.graph.describe_node(node)
    }

    fn list_live_nodes(&self) -> Vec<NodeId> {
        let is_live = |&node: &NodeId| !self.solution.graph.get_state(node).1;
        NodeId::range(0..self.chain.node_count()).filter(is_live).collect()
    }

    /// Whether the level of detail allows a row for each of `nodes`.
    fn is_small(&self, nodes: &[NodeId]) -> bool {
        let is_short = |&node: &NodeId| {
            self.solution.weights[node]
                .as_ref()
                .is_none_or(|weight| weight.word_count() <= MAX_NUMBER_SIZE)
        };
        self.detail == Detail::Full
            || (nodes.len() <= self.detail.max_rows() && nodes.iter().all(is_short))
    }

    fn write_weight(&self, node: NodeId) -> Line {
        self.solution.weights[node].as_ref().map_or(line![code("inf")], write_plain_number)
    }

    /// The distributions at the first `time_count` times and, for an `objective`, their discounted sum.
    fn write_propagation(&self, time_count: usize, objective: Option<&Objective>) -> Vec<Step> {
        let nodes = match objective {
            Some(_) => self.list_live_nodes(),
            None => NodeId::range(0..self.chain.node_count()).collect(),
        };
        let mut text = format!(
            ", the initial distribution is propagated over {} and {}",
            format_count(time_count - 1, "step"),
            format_count(nodes.len(), "state")
        );
        text.push_str(if objective.is_some() {
            ", and the discounted probabilities are summed"
        } else {
            ""
        });
        let is_short = time_count <= MAX_TIME_COLUMNS || self.detail == Detail::Full;
        if !is_short || !self.is_small(&nodes) {
            return [vec![self.write_sentence(line![text, "."])], write_normalization(objective)]
                .concat();
        }
        let distributions = self.list_distributions(time_count);
        let mut header = vec![line!["state"]];
        header.extend((0..time_count).map(|time| line![code(format!("t = {time}"))]));
        header.extend(objective.map(|_| line!["discounted sum"]));
        let write_row = |&node: &NodeId| {
            let mut row = vec![line![code(self.describe_node(node))]];
            row.extend(
                distributions.iter().map(|probabilities| write_plain_number(&probabilities[node])),
            );
            row.extend(objective.map(|_| self.write_weight(node)));
            row
        };
        let table = Step::Table { header, rows: nodes.iter().map(write_row).collect() };
        [vec![self.write_sentence(line![text, ":"]), table], write_normalization(objective)]
            .concat()
    }

    /// The distribution at each of the first `time_count` times, recomputed for display.
    fn list_distributions(&self, time_count: usize) -> Vec<Vec<Number>> {
        let graph = &self.solution.graph;
        let advance_time = |probabilities: &Vec<Number>| {
            let mut next = vec![Number::zero(); probabilities.len()];
            for node in self.chain.expanded_nodes() {
                for edge in self.chain.edges_from(node) {
                    next[edge.target] += &probabilities[node] * self.chain.number(edge.probability);
                }
            }
            Some(next)
        };
        std::iter::successors(Some(graph.list_initial_weights()), advance_time)
            .take(time_count)
            .collect()
    }

    fn write_occupancy(&self, objective: &Objective) -> Vec<Step> {
        let (nodes, infinite): (Vec<NodeId>, Vec<NodeId>) = self
            .list_live_nodes()
            .into_iter()
            .partition(|&node| self.solution.weights[node].is_some());
        let claim = line![
            ", the expected discounted number of visits ",
            code("d(s)"),
            " is the only solution of the flow equations"
        ];
        let mut steps = match self.is_small(&nodes) {
            _ if nodes.is_empty() => Vec::new(),
            true => {
                let sources = self.solution.graph.list_initial_weights();
                vec![
                    self.write_sentence([claim, line![":"]].concat()),
                    self.write_equations(&nodes, Some(&sources), &objective.discount),
                ]
            }
            false => vec![
                self.write_sentence(
                    [
                        claim,
                        line![format!(
                            ", which are checked at {}.",
                            format_count(nodes.len(), "state")
                        )],
                    ]
                    .concat(),
                ),
            ],
        };
        if !infinite.is_empty() {
            steps.push(sentence![
                "The recurrent states are visited infinitely often: ",
                self.write_set(&infinite),
                "."
            ]);
        }
        steps.extend(write_normalization(Some(objective)));
        steps
    }

    fn write_stationary(&self) -> Vec<Step> {
        let classes = &self.solution.classes;
        let mut steps = match &classes[..] {
            [only] => vec![self.write_sentence(line![
                ", a run enters the only recurrent class, ",
                self.write_set(&only.nodes),
                ", with probability 1."
            ])],
            _ => {
                let write_row = |class: &RecurrentClass| {
                    vec![
                        line![self.write_set(&class.nodes)],
                        write_plain_number(&class.probability),
                    ]
                };
                let table = write_table(
                    &["recurrent class", "probability"],
                    classes.iter().map(write_row),
                    self.detail,
                );
                [
                    vec![self.write_sentence(line![
                        ", a run enters one of these classes, and stays there:"
                    ])],
                    table,
                ]
                .concat()
            }
        };
        let nodes: Vec<NodeId> = classes
            .iter()
            .filter(|class| class.nodes.len() > 1)
            .flat_map(|class| class.nodes.iter().copied())
            .collect();
        let claim = line![
            "The long-run fractions of time ",
            code("d(s)"),
            " in a class sum to its probability, and satisfy the balance equations"
        ];
        match self.is_small(&nodes) {
            _ if nodes.is_empty() => {}
            true => steps.extend([
                Step::Sentence([claim, line![":"]].concat()),
                self.write_equations(&nodes, None, &Number::one()),
            ]),
            false => steps.push(Step::Sentence([claim, line!["."]].concat())),
        }
        steps
    }

    fn write_set(&self, nodes: &[NodeId]) -> Inline {
        match nodes.len() <= self.detail.max_rows() {
            true => code(format_braced(nodes.iter().map(|&node| self.describe_node(node)))),
            false => format_count(nodes.len(), "state").into(),
        }
    }

    /// d(s) = source + γ · (p · d(t) + q · d(u)) = value for each of `nodes`, with the flows among them.
    fn write_equations(
        &self,
        nodes: &[NodeId],
        sources: Option<&[Number]>,
        discount: &Number,
    ) -> Step {
        let write_variable = |node| line![code(format!("d({})", self.describe_node(node)))];
        let mut inflows: Vec<Vec<Line>> = vec![Vec::new(); self.chain.node_count()];
        for &node in nodes {
            for edge in self.chain.edges_from(node) {
                inflows[edge.target].push(
                    [write_factor(self.chain.number(edge.probability)), write_variable(node)]
                        .concat(),
                );
            }
        }
        let write_equation = |&node: &NodeId| {
            let mut inflow = inflows[node].join(&Inline::from(" + "));
            if inflows[node].len() > 1 && !discount.is_one() {
                inflow = [line!["("], inflow, line![")"]].concat();
            }
            let source = sources.map(|sources| &sources[node]).filter(|source| !source.is_zero());
            let inflow = (!inflow.is_empty()).then(|| [write_factor(discount), inflow].concat());
            let terms: Vec<Line> =
                source.map(write_plain_number).into_iter().chain(inflow).collect();
            let mut sides = vec![
                write_variable(node),
                terms.join(&Inline::from(" + ")),
                self.write_weight(node),
            ];
            sides.dedup();
            sides
        };
        Step::Equations(nodes.iter().map(write_equation).collect())
    }
}

fn write_normalization(objective: Option<&Objective>) -> Vec<Step> {
    let normalized = objective.filter(|objective| objective.is_normalized);
    Vec::from_iter(normalized.map(|objective| {
        sentence!["Normalisation multiplies each by ", objective.normalization_factor(), "."]
    }))
}
