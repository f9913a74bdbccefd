//! Tables of policies against members, which explain a maximin value.

use super::policy_summary::summarize_policy;
use super::{format_prior, format_return};
use crate::analysis::credal::{
    ArenaOptimum, MaximinProblem, MaximinSolution, Quantity, convert_score_to_return,
};
use crate::kernel::compute_dot_product;
use crate::kernel::maximin::{
    BoundSource, DeterministicSolution, Saddle, Score, ScoredPolicy, count_policies,
    enumerate_policies,
};
use crate::math::{Cell, Number, Real, Relation};
use crate::model::hypothesis::{AMeasure, PolicyGraph};
use crate::model::{Budget, Context};
use crate::proof::steps::{
    Detail, Inline, Line, Step, code, format_count, line, sentence, write_plain_number,
};

/// The maximum number of members that a table has columns for.
const MAX_COLUMNS: usize = 8;
/// The maximum number of deterministic policies for which all are listed.
const MAX_POLICIES: u64 = 16;

/// Explains why `solution` gives the maximin value of `problem` throughout `cell`.
pub(super) fn write_solution(
    problem: &MaximinProblem,
    solution: &MaximinSolution,
    quantity: Quantity,
    cell: &Cell,
    detail: Detail,
) -> Vec<Step> {
    let matrix = PayoffMatrix { members: &problem.hypothesis.members, solution, quantity, cell };
    let mut steps = Vec::new();
    if let (Some([low, high]), Some(depth)) = (&solution.tail_bound, solution.momdp.horizon) {
        let depth = format_count(depth, "step");
        let text = format!(
            "The reachable beliefs were not all explored, so the horizon is \
             truncated to {depth}. Later steps add from "
        );
        steps.push(sentence![text, low, " to ", high, " to any expected return."]);
    }
    steps.extend(match &solution.optimum {
        ArenaOptimum::Randomised(saddle) => matrix.write_saddle_point(saddle, detail),
        ArenaOptimum::Deterministic(best) => match matrix.list_all_policies() {
            Some(policies) => matrix.write_enumeration(best, &policies),
            None => matrix.write_bound(best),
        },
    });
    steps
}

struct PayoffMatrix<'a> {
    members: &'a [AMeasure],
    solution: &'a MaximinSolution,
    quantity: Quantity,
    cell: &'a Cell,
}

impl PayoffMatrix<'_> {
    /// `score` as an expected return or a regret.
    fn convert_score(&self, score: &Score) -> Real {
        match (self.quantity, score) {
            (Quantity::Regret, Some(score)) => (-score).into(),
            _ => convert_score_to_return(score.as_ref(), self.solution.sense),
        }
    }

    fn get_quantity_name(&self) -> &'static str {
        if self.quantity == Quantity::Regret { "regret" } else { "expected return" }
    }

    fn format_policy(&self, policy_graph: &PolicyGraph) -> Inline {
        code(summarize_policy(
            &self.solution.momdp,
            policy_graph,
            self.members[0].environment.actions(),
        ))
    }

    /// A row of `labels` and `scores`. If `marks_minimum`, each provably least score has a star.
    fn write_row(&self, labels: Vec<Line>, scores: &[Score], marks_minimum: bool) -> Vec<Line> {
        let is_minimum = |score: &Number| {
            let is_at_most =
                |other| matches!(self.cell.compare(score, Relation::AtMost, other), Ok(true));
            scores.iter().flatten().all(is_at_most)
        };
        let write_entry = |score: &Score| {
            let star = (marks_minimum && score.as_ref().is_some_and(is_minimum))
                .then(|| Inline::from(" *"));
            [format_return(&self.convert_score(score))].into_iter().chain(star).collect()
        };
        self.append_columns(labels, scores.iter().map(write_entry))
    }

    fn append_columns(&self, mut row: Vec<Line>, entries: impl Iterator<Item = Line>) -> Vec<Line> {
        row.extend(entries.take(MAX_COLUMNS));
        row.extend((self.members.len() > MAX_COLUMNS).then(|| line!["…"]));
        row
    }

    fn write_table(&self, labels: Vec<Line>, rows: Vec<Vec<Line>>) -> Step {
        let names = self.members.iter().map(|member| line![code(&member.name)]);
        Step::Table { header: self.append_columns(labels, names), rows }
    }

    fn write_policy_table<'p>(
        &self,
        policies: impl IntoIterator<Item = (&'p PolicyGraph, &'p Vec<Score>)>,
    ) -> Step {
        let rows = policies.into_iter().map(|(policy_graph, scores)| {
            self.write_row(vec![line![self.format_policy(policy_graph)]], scores, true)
        });
        self.write_table(vec![line!["policy"]], rows.collect())
    }

    /// States the upper bound `bayes_score`, the best mean score under `prior`.
    fn write_prior_bound(&self, prior: &[Number], bayes_score: &Score) -> Step {
        sentence![
            "Under the adversary's prior ",
            format_prior(self.members, prior),
            format!(", the best mean {} of any policy is ", self.get_quantity_name()),
            self.convert_score(bayes_score),
            ". No policy's worst case is better than its mean."
        ]
    }

    fn write_saddle_point(&self, saddle: &Saddle, detail: Detail) -> Vec<Step> {
        let weights: Vec<Number> =
            saddle.mixed_policy.iter().map(|(_, weight)| weight.clone()).collect();
        let is_pure = weights.len() == 1;
        let write_row =
            |((policy_graph, weight), scores): (&(PolicyGraph, Number), &Vec<Number>)| {
                let scores: Vec<Score> = scores.iter().cloned().map(Some).collect();
                self.write_row(
                    vec![line![self.format_policy(policy_graph)], write_plain_number(weight)],
                    &scores,
                    is_pure,
                )
            };
        let policies = saddle.mixed_policy.iter().zip(&saddle.scores);
        let mut rows: Vec<_> = policies.take(detail.max_rows()).map(write_row).collect();
        let mut subject = "This policy".to_owned();
        if !is_pure {
            let compute_mean = |member: usize| {
                Some(compute_dot_product(
                    &weights,
                    saddle.scores.iter().map(|scores| &scores[member]),
                ))
            };
            let means: Vec<Score> = (0..self.members.len()).map(compute_mean).collect();
            rows.push(self.write_row(vec![line!["mixed policy"], line![""]], &means, true));
            subject = format!("Sampling one of {} policies at the start", weights.len());
        }
        let quantity = self.get_quantity_name();
        vec![
            sentence![format!(
                "{subject} gives this {quantity} in each member (* is the adversary's choice):"
            )],
            self.write_table(vec![line!["policy"], line!["probability"]], rows),
            self.write_prior_bound(&saddle.prior, &Some(saddle.value.clone())),
        ]
    }

    /// Explains `best` by a table of all deterministic `policies`.
    fn write_enumeration(
        &self,
        best: &DeterministicSolution,
        policies: &[ScoredPolicy],
    ) -> Vec<Step> {
        let (value, quantity) = (self.convert_score(&best.min_score), self.get_quantity_name());
        vec![
            sentence![format!(
                "Each deterministic policy has the {quantity}s of one row (* is the adversary's \
                 choice):"
            )],
            self.write_policy_table(
                policies.iter().map(|(policy_graph, scores)| (policy_graph, scores)),
            ),
            sentence![
                "The best worst case is ",
                value,
                ", attained by ",
                self.format_policy(&best.policy),
                "."
            ],
        ]
    }

    /// Explains `best` by its own scores and an upper bound.
    fn write_bound(&self, best: &DeterministicSolution) -> Vec<Step> {
        let quantity = self.get_quantity_name();
        let bound = match &best.method {
            BoundSource::Prior(prior) => self.write_prior_bound(&prior.weights, &best.bound),
            BoundSource::ParetoFront(depth) => {
                let suffix = match self.solution.momdp.horizon {
                    Some(_) => "",
                    None => ", with each member's optimal value after them",
                };
                let text = format!(
                    "Backward induction keeps the Pareto front of the {quantity}s over {}{suffix}. \
                     Its best worst case is ",
                    format_count(*depth, "step")
                );
                sentence![text, self.convert_score(&best.bound), "."]
            }
        };
        vec![
            sentence![format!(
                "This deterministic policy has this {quantity} in each member (* is the \
                 adversary's choice):"
            )],
            self.write_policy_table([(&best.policy, &best.scores)]),
            bound,
        ]
    }

    /// All deterministic policies, if the horizon is finite and they are at most [`MAX_POLICIES`].
    fn list_all_policies(&self) -> Option<Vec<ScoredPolicy>> {
        let budget = Budget::default();
        let (momdp, context) = (&self.solution.momdp, Context::new(self.cell, &budget));
        let horizon = momdp.horizon?;
        if count_policies(momdp, horizon, &context).ok()? > MAX_POLICIES {
            return None;
        }
        Some(enumerate_policies(momdp, horizon, &context).ok()?.to_vec())
    }
}
