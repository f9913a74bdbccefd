//! Proof text for the maximin value of a game whose state is hidden from the agent.

use num_traits::{One, Zero};

use super::steps::{
    Detail, Line, Step, code, format_braced, format_count, line, sentence, write_plain_number,
    write_table,
};
use crate::analysis::stochastic_game::{HiddenFact, HiddenSolution, SupportGraph};
use crate::kernel::games::hidden_state::{DeterministicValue, Equilibrium, Reply};
use crate::math::Number;
use crate::model::{Objective, Value, Weighted};

pub(super) fn write_solution(
    game_name: &str,
    solution: &HiddenSolution,
    objective: &Objective,
    detail: Detail,
) -> Vec<Step> {
    let graph = &solution.graph;
    let writer =
        SolutionWriter { graph, objective, detail, own_prefix: format!("{game_name} at ") };
    let introduction = format!(
        " the adversary (Murphy) sees the state and the action. The agent knows only the support: \
         the states that the history leaves possible. The game has {}.",
        format_count(graph.goal.nodes.len() - 1, "support")
    );
    let mut steps = vec![sentence!["In ", code(game_name), introduction]];
    if !graph.subgames.is_empty() {
        steps.push(sentence![
            "From these states on, the history determines the state. A stationary strategy for each \
             player guarantees the value against a best response. Below, it is a payoff for \
             reaching the state:"
        ]);
        let rows = graph.subgames.iter().map(|(state, value)| {
            let value = write_plain_number(&(value * &objective.normalization_factor()));
            vec![line![code(writer.describe_state(*state))], value]
        });
        steps.extend(write_table(&["state", "value"], rows, detail));
    }
    steps.extend(match &solution.fact {
        HiddenFact::Randomised(equilibrium) => {
            [writer.write_plans(equilibrium), writer.write_beliefs(equilibrium)].concat()
        }
        HiddenFact::Deterministic(optimum) => writer.write_fronts(optimum),
    });
    steps
}

/// The `distributions` of one choice of the adversary, separated by commas.
pub(super) fn join_distributions(distributions: &[Value]) -> String {
    Vec::from_iter(distributions.iter().map(Value::to_short_string)).join(", ")
}

struct SolutionWriter<'a> {
    graph: &'a SupportGraph,
    objective: &'a Objective,
    detail: Detail,
    /// The start of each state's description, if the game is its own only part.
    own_prefix: String,
}

impl SolutionWriter<'_> {
    /// The agent's plans, from the start of the game on.
    fn write_plans(&self, equilibrium: &Equilibrium) -> Vec<Step> {
        let plans = &equilibrium.strategies.plans;
        let rows = plans.iter().enumerate().rev().map(|(index, plan)| {
            vec![
                line![format_entry("P", index, plans.len())],
                line![self.format_action(plan.node, plan.action)],
                self.format_branches(plan.node, plan.action, &plan.next, "P", plans.len()),
                self.format_scores(plan.node, &equilibrium.plan_scores[index]),
            ]
        });
        let introduction = sentence![
            "The agent follows P0. A plan takes an action, and after each observation draws the next \
             plan. In each state it guarantees the worst, over the adversary's choices, of the payoff \
             plus the discounted guarantee that follows:"
        ];
        [
            vec![introduction],
            write_table(&["plan", "action", "then", "guarantee"], rows, self.detail),
        ]
        .concat()
    }

    /// The adversary's strategy, from the start of the game on.
    fn write_beliefs(&self, equilibrium: &Equilibrium) -> Vec<Step> {
        let (beliefs, mut rows) = (&equilibrium.strategies.beliefs, Vec::new());
        for (index, entry) in beliefs.iter().enumerate().rev() {
            let mut cells = vec![
                line![format_entry("B", index, beliefs.len())],
                self.format_by_state(
                    entry.node,
                    entry.belief.iter().map(|it| (!it.is_zero()).then(|| it.to_string())),
                ),
                write_plain_number(&self.convert_score(&equilibrium.belief_scores[index])),
            ];
            for (action, reply) in entry.replies.iter().enumerate() {
                let mut row = std::mem::replace(&mut cells, vec![Vec::new(); 3]);
                row.extend([
                    line![self.format_action(entry.node, action)],
                    self.format_reply(entry.node, action, &entry.belief, reply),
                    self.format_branches(entry.node, action, &reply.next, "B", beliefs.len()),
                ]);
                rows.push(row);
            }
        }
        let introduction = sentence![
            "The adversary follows B0. Its choices turn a belief about the state into the next beliefs, \
             whose weights are discounted probabilities. Against them no policy does better than the \
             bound, which is the best over actions of the payoff plus the weighted bounds that follow:"
        ];
        let header = ["", "belief", "bound", "action", "adversary's choice", "then"];
        [vec![introduction], write_table(&header, rows.into_iter(), self.detail)].concat()
    }

    /// The Pareto fronts at the first action.
    fn write_fronts(&self, optimum: &DeterministicValue) -> Vec<Step> {
        let observations = self.graph.labels[0][0].list_node_observations();
        let mut rows = Vec::new();
        for (history, &node) in observations.zip(&self.graph.goal.nodes[0][0].branches) {
            let front = optimum.fronts[node].iter();
            rows.extend(
                front.map(|scores| vec![line![code(history)], self.format_scores(node, scores)]),
            );
        }
        if rows.is_empty() {
            return Vec::new();
        }
        let introduction = sentence![
            "A deterministic policy guarantees a value in each state of a support. Backward induction \
             keeps the guarantees that no other dominates. At the first action these remain, and the \
             agent takes those that are best against the adversary's choice of the initial state:"
        ];
        [vec![introduction], write_table(&["history", "guarantee"], rows.into_iter(), self.detail)]
            .concat()
    }

    fn describe_state(&self, state: u32) -> String {
        let description = self.graph.table.describe_state(state);
        description.strip_prefix(&self.own_prefix).unwrap_or(&description).to_owned()
    }

    fn convert_score(&self, score: &Number) -> Number {
        score * &self.objective.sense.sign() * self.objective.normalization_factor()
    }

    fn format_action(&self, node: usize, action: usize) -> super::Inline {
        match self.graph.labels[node][action].action {
            Some(index) => code(&self.graph.table.environment().actions()[index]),
            None => "(start)".into(),
        }
    }

    fn format_scores(&self, node: usize, scores: &[Number]) -> Line {
        self.format_by_state(
            node,
            scores.iter().map(|score| Some(self.convert_score(score).to_string())),
        )
    }

    /// The `texts` that are given, each after its state of `node`. The states of node 0 are the
    /// parts of a mix.
    fn format_by_state(&self, node: usize, texts: impl Iterator<Item = Option<String>>) -> Line {
        let support = &self.graph.supports[node].1;
        let entries = texts.enumerate().filter_map(|(index, text)| {
            Some(match support.get(index) {
                Some(&state) => format!("{}: {}", self.describe_state(state), text?),
                None if self.graph.goal.prior.len() > 1 => format!("part {}: {}", index + 1, text?),
                None => text?,
            })
        });
        line![code(Vec::from_iter(entries).join("; "))]
    }

    /// The adversary's distribution over choices, in each possible state in which it has several.
    fn format_reply(&self, node: usize, action: usize, belief: &[Number], reply: &Reply) -> Line {
        let choices = &self.graph.labels[node][action].choices;
        let texts = Vec::from_iter(choices.iter().zip(&reply.weights).zip(belief).map(
            |((choices, weights), probability)| {
                let names = choices.iter().map(|choice| join_distributions(&choice.distributions));
                (choices.len() > 1 && !probability.is_zero())
                    .then(|| format_weighted(names.zip(weights)))
            },
        ));
        match texts.iter().any(Option::is_some) {
            true => self.format_by_state(node, texts.into_iter()),
            false => line!["none"],
        }
    }

    /// The weighted entries that follow each observation.
    fn format_branches(
        &self,
        node: usize,
        action: usize,
        next: &[Weighted<usize>],
        prefix: &str,
        count: usize,
    ) -> Line {
        let observations = self.graph.labels[node][action].list_node_observations();
        let branches = observations.zip(next).filter(|(_, entries)| !entries.is_empty());
        let texts = Vec::from_iter(branches.map(|(observation, entries)| {
            let entries =
                entries.iter().map(|(index, weight)| (format_entry(prefix, *index, count), weight));
            format!("{}: {}", observation.to_short_string(), format_weighted(entries))
        }));
        if texts.is_empty() { Vec::new() } else { line![code(texts.join("; "))] }
    }
}

/// The name of the entry at `index` among `count`, which are numbered from the last.
fn format_entry(prefix: &str, index: usize, count: usize) -> String {
    format!("{prefix}{}", count - 1 - index)
}

/// The `entries` of nonzero weight as a table, or the only one if its weight is 1.
fn format_weighted<'n>(entries: impl Iterator<Item = (String, &'n Number)>) -> String {
    match &Vec::from_iter(entries.filter(|(_, weight)| !weight.is_zero()))[..] {
        [(name, weight)] if weight.is_one() => name.clone(),
        entries => format_braced(entries.iter().map(|(name, weight)| format!("{name}: {weight}"))),
    }
}
