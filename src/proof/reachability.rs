//! Writes the equations that prove a reach probability, or an expected payoff until a target.

use num_traits::{One, Zero};

use super::builder::ProofBuilder;
use super::expected_return::{MAX_NUMBER_SIZE, write_factor};
use super::steps::{
    Detail, Inline, Line, Step, code, format_count, format_setting, line, sentence,
    write_plain_number,
};
use crate::analysis::reachability::{
    Evidence, Measure, NodeClass, PolicyRange, ReachQuery, ReachSolution,
};
use crate::math::Number;
use crate::model::{ChoiceId, NodeId};

struct ReachWriter<'a> {
    query: &'a ReachQuery,
    solution: &'a ReachSolution,
    detail: Detail,
}

pub(super) fn write_evidence(builder: &ProofBuilder<'_>, evidence: Evidence<'_>) {
    let Evidence { query, solution, initial_distribution } = evidence;
    builder.add_derivation(|detail| {
        let writer = ReachWriter { query, solution, detail };
        let mut steps = vec![writer.write_definition()];
        match query.measure.get_max_steps() {
            Some(max_steps) => steps.extend(writer.write_recurrence(max_steps)),
            None => steps
                .extend(writer.write_known_values().into_iter().chain(writer.write_equations())),
        }
        if query.measure == Measure::ReturnTime {
            steps.extend(writer.write_return_times(initial_distribution));
        }
        steps
    });
}

impl ReachWriter<'_> {
    /// The extreme over policies, unless the policy is fixed or the model is a Markov chain.
    fn get_optimized_range(&self) -> Option<&PolicyRange> {
        let ReachQuery { rooted, policies, .. } = self.query;
        (policies.get_agent().is_none() && !rooted.environment.is_markov_chain())
            .then_some(policies)
    }

    fn list_nodes(&self, filter: impl Fn(NodeId) -> bool) -> Vec<NodeId> {
        self.solution.graph.mdp().expanded_nodes().filter(|&node| filter(node)).collect()
    }

    fn write_definition(&self) -> Step {
        let ReachQuery { rooted, policies, target, measure } = self.query;
        let extreme = match self.get_optimized_range() {
            Some(PolicyRange::Maximum) => "greatest ",
            Some(_) => "least ",
            None => "",
        };
        let quantity = match measure {
            Measure::Probability { .. } => "probability of reaching",
            Measure::Payoff => "expected payoff until",
            Measure::HittingTime | Measure::ReturnTime => "expected number of steps until",
        };
        let is_bounded = measure.get_max_steps().is_some();
        let mut text = format_setting(rooted, policies.get_agent());
        let variable = code(if is_bounded { "x(s, n)" } else { "x(s)" });
        text.extend(line![
            ", let ",
            variable,
            format!(" be the {extreme}{quantity} "),
            code(&target.name),
            " from ",
            code("s")
        ]);
        if let Some(set) = measure.get_stay_within() {
            text.extend(line![" through ", code(&set.name)]);
        }
        text.extend(if is_bounded { line![" within ", code("n"), " steps."] } else { line!["."] });
        Step::Sentence(text)
    }

    /// The nodes, other than targets, whose values follow from the edges alone.
    fn write_known_values(&self) -> Vec<Step> {
        let (zero_reason, one_reason, infinite_reason) = match self.get_optimized_range() {
            None => (
                "no path leads to a target",
                "a target remains reachable along every path",
                "a target may be missed",
            ),
            Some(PolicyRange::Maximum) => (
                "no path leads to a target",
                "some policy reaches a target almost surely",
                "some policy may miss the targets",
            ),
            Some(_) => (
                "some policy avoids the targets forever",
                "no policy can avoid the targets",
                "every policy may miss the targets",
            ),
        };
        let cases = [
            (NodeClass::Zero, "0", zero_reason),
            (NodeClass::One, "1", one_reason),
            (NodeClass::Infinite, "infinite", infinite_reason),
        ];
        let write_case = |(class, value, reason): (NodeClass, &str, &str)| {
            let nodes = self.list_nodes(|node| {
                self.solution.classes[node] == class && !self.solution.is_target[node]
            });
            let subject = match nodes.len() {
                0 => return None,
                count if count > self.detail.max_rows() => line![format_count(count, "state")],
                _ => {
                    let names = nodes
                        .iter()
                        .map(|&node| line![code(self.solution.graph.describe_node(node))]);
                    names.collect::<Vec<_>>().join(&Inline::from(", "))
                }
            };
            Some(Step::Sentence(
                [line![format!("It is {value} where {reason}: ")], subject, line!["."]].concat(),
            ))
        };
        let target_value = u8::from(self.query.measure.is_probability());
        let targets = sentence![format!("It is {target_value} at a target.")];
        [targets].into_iter().chain(cases.into_iter().filter_map(write_case)).collect()
    }

    fn write_equations(&self) -> Vec<Step> {
        let solution = self.solution;
        let nodes = self.list_nodes(|node| {
            solution.classes[node] == NodeClass::Unknown && solution.has_value(node)
        });
        if nodes.is_empty() {
            return Vec::new();
        }
        let is_short = |&node: &NodeId| {
            solution.get_value(node).is_none_or(|value| value.word_count() <= MAX_NUMBER_SIZE)
        };
        let mut steps = if self.detail == Detail::Full
            || (self.is_small(&nodes) && nodes.iter().all(is_short))
        {
            let write_equation = |&node: &NodeId| {
                let mut sides = vec![
                    self.write_variable(node, ""),
                    self.write_backup(node, ""),
                    write_value(solution.get_value(node)),
                ];
                sides.dedup();
                sides
            };
            vec![
                sentence!["The other values satisfy:"],
                Step::Equations(nodes.iter().map(write_equation).collect()),
            ]
        } else {
            vec![sentence![format!(
                "The Bellman equation is checked at the other {}.",
                format_count(nodes.len(), "state")
            )]]
        };
        steps.extend(solution.has_collapsed_component.then(|| {
            sentence!["A policy can cycle forever among some of these states, so the equations have other \
                 solutions. This is the only one in which each such end component has the value of \
                 its best exit."]
        }));
        steps
    }

    fn write_recurrence(&self, max_steps: usize) -> Vec<Step> {
        let nodes = self.list_nodes(|node| !self.solution.graph.is_absorbing[node]);
        let mut steps = vec![sentence!["It is 1 at a target, and elsewhere 0 if no step remains."]];
        let (step_count, state_count) =
            (format_count(max_steps, "step"), format_count(nodes.len(), "state"));
        let summary = format!("Backward induction runs over {step_count} and {state_count}");
        if !nodes.is_empty() && self.is_small(&nodes) {
            let write_equation = |&node: &NodeId| {
                vec![self.write_variable(node, ", n + 1"), self.write_backup(node, ", n")]
            };
            steps.extend([
                sentence![summary, ", with:"],
                Step::Equations(nodes.iter().map(write_equation).collect()),
            ]);
        } else if !nodes.is_empty() {
            steps.push(sentence![summary, "."]);
        }
        steps
    }

    fn write_return_times(&self, roots: &[(NodeId, Number)]) -> Option<Step> {
        let [(root, _)] = *roots else { return None };
        let is_printable =
            self.is_small(&[root]) && self.solution.compute_return_time(root).is_some();
        Some(Step::Sentence(match is_printable {
            true => [
                line!["The return time counts the first step: "],
                self.write_backup(root, ""),
                line!["."],
            ]
            .concat(),
            false => {
                line!["The return time is 1 plus the mean of ", code("x"), " at the next state."]
            }
        }))
    }

    /// Whether the level of detail allows an equation for each of `nodes`.
    fn is_small(&self, nodes: &[NodeId]) -> bool {
        let (graph, max_rows) = (self.solution.graph.mdp(), self.detail.max_rows());
        nodes.len() <= max_rows
            && nodes.iter().all(|&node| graph.edges_from(node).len() <= max_rows)
    }

    fn write_variable(&self, node: NodeId, suffix: &str) -> Line {
        line![code(format!("x({}{suffix})", self.solution.graph.describe_node(node)))]
    }

    /// The right side of the equation of `node`, with one operand for each choice.
    fn write_backup(&self, node: NodeId, suffix: &str) -> Line {
        let choices = self.solution.graph.mdp().choices(node);
        let operands: Vec<Line> = choices.map(|choice| self.write_choice(choice, suffix)).collect();
        let opening = if self.query.policies == PolicyRange::Minimum { "min(" } else { "max(" };
        match &operands[..] {
            [only] => only.clone(),
            _ => [line![opening], operands.join(&Inline::from(", ")), line![")"]].concat(),
        }
    }

    /// The payoff of `choice` plus its expected next value, with the known values substituted.
    fn write_choice(&self, choice: ChoiceId, suffix: &str) -> Line {
        let graph = self.solution.graph.mdp();
        let mut constant = match self.query.measure {
            Measure::Probability { .. } => Number::zero(),
            Measure::Payoff => graph.payoff(choice).clone(),
            Measure::HittingTime | Measure::ReturnTime => Number::one(),
        };
        let mut terms = Vec::new();
        for edge in graph.edges(choice) {
            let (target, probability) = (edge.target, graph.number(edge.probability));
            match self.solution.classes[target] {
                NodeClass::Infinite => return write_value(None),
                _ if self.solution.is_target[target] && !self.query.measure.is_probability() => {}
                _ if self.solution.is_target[target] => constant += probability,
                NodeClass::One => constant += probability,
                NodeClass::Zero => {}
                NodeClass::Unknown if self.solution.graph.get_state(target).1 => {}
                NodeClass::Unknown => terms.push(
                    [write_factor(probability), self.write_variable(target, suffix)].concat(),
                ),
            }
        }
        if !constant.is_zero() || terms.is_empty() {
            terms.insert(0, write_plain_number(&constant));
        }
        terms.join(&Inline::from(" + "))
    }
}

fn write_value(value: Option<Number>) -> Line {
    value.map_or(line![code("inf")], |value| write_plain_number(&value))
}
