//! Writes the proofs of value bounds.

use num_traits::One;

use super::builder::ProofBuilder;
use super::steps::{
    Detail, Inline, Line, Step, code, format_braced, format_count, format_setting, line, sentence,
};
use crate::analysis::bounds::{
    BoundsMethod, Evidence, PartialModelQuery, PomdpBounds, TruncationBounds, apply_sense,
};
use crate::analysis::context::{Caveat, encode_objective, to_unnormalized_objective};
use crate::kernel::bounds::{Point, Transition};
use crate::math::{Cell, Number, Rational, Real};
use crate::model::{Budget, Context, Sense, Value};

/// The maximum number of hidden states that get a column each in a summary.
const MAX_STATE_COLUMNS: usize = 6;
/// The maximum number of rows of the belief-grid MDP in a summary.
const MAX_BACKUP_ROWS: usize = 36;
/// The maximum size of a printed fraction. Longer ones are written as decimals.
const MAX_FRACTION_BITS: u64 = 48;

pub(super) fn write_evidence(builder: &ProofBuilder<'_>, evidence: Evidence<'_>, cell: &Cell) {
    let Evidence { query, first_action, method } = evidence;
    let objective = encode_objective(&to_unnormalized_objective(&query.objective));
    let topic = Value::tuple([
        query.graph_key().to_value(),
        objective,
        Value::list(first_action.map(Value::from)),
    ]);
    builder.add_derivation_once(&topic, |detail| match method {
        BoundsMethod::Pomdp(bounds) => {
            write_pomdp_bounds(cell, query, first_action, bounds, detail)
        }
        BoundsMethod::Truncation(bounds) => write_truncation_bounds(query, first_action, bounds),
    });
}

/// The text that is printed with a verdict that depends on `caveat`.
pub fn describe_caveat(caveat: &Caveat) -> String {
    match caveat {
        Caveat::UnexploredSteps => "no unexplored step is an error".to_owned(),
        Caveat::UnexploredPayoffs { model, sense, range: [least, greatest] } => format!(
            "no unexplored step of {model} is an error; each may have any expected {sense} from \
             {least} to {greatest}"
        ),
    }
}

fn format_node_name(index: usize) -> String {
    format!("n{index}")
}

fn format_point_name(index: usize) -> String {
    format!("b{index}")
}

fn write_introduction(
    query: &PartialModelQuery,
    first_action: Option<usize>,
    suffix: &str,
) -> Step {
    let mut line = format_setting(query.rooted(), query.agent());
    if let Some(action) = first_action {
        line.extend(line![", after ", code(&query.rooted().environment.actions()[action])]);
    }
    let nodes = if query.has_beliefs() { "beliefs" } else { "states" };
    line.extend(line![format!(", more {nodes} are reachable than were explored. {suffix}")]);
    Step::Sentence(line)
}

fn write_normalization(query: &PartialModelQuery) -> Option<Step> {
    let scale = query.objective.normalization_factor();
    (!scale.is_one()).then(|| {
        sentence!["Normalising multiplies these returns by ", Inline::PlainNumber(scale), "."]
    })
}

fn write_truncation_bounds(
    query: &PartialModelQuery,
    first_action: Option<usize>,
    truncated: &TruncationBounds,
) -> Vec<Step> {
    let TruncationBounds { range, node_count: nodes, value, .. } = truncated;
    let source = match range.state_count {
        Some(states) => {
            format!("By enumerating the environment's {},", format_count(states, "state"))
        }
        None => "By the environment's payoff table and statements,".to_owned(),
    };
    let to_return = |payoff: &Rational| {
        Number::from(payoff.clone()) / (Number::one() - &query.objective.discount)
    };
    let [least, greatest] =
        [&range.min, &range.max].map(|endpoint| Inline::PlainNumber(endpoint.clone().into()));
    let [low, high] =
        [&range.min, &range.max].map(|endpoint| Inline::PlainNumber(to_return(endpoint)));
    let steps = [
        write_introduction(query, first_action, "The discount bounds the effect of distant ones."),
        sentence![
            source,
            format!(" the expected {} of a step lies between ", query.objective.sense),
            least,
            " and ",
            greatest,
            ". So the expected return from any state lies between ",
            low,
            " and ",
            high,
            "."
        ],
        sentence![
            "A Bellman backup of such bounds gives valid bounds. Repeating it at the ",
            format!("{nodes} nodes nearest to the start, and rounding outwards, narrows the "),
            "initial value to ",
            value,
            "."
        ],
    ];
    steps.into_iter().chain(write_normalization(query)).collect()
}

fn write_pomdp_bounds(
    cell: &Cell,
    query: &PartialModelQuery,
    first_action: Option<usize>,
    solution: &PomdpBounds,
    detail: Detail,
) -> Vec<Step> {
    let certificate = &solution.bounds.certificate;
    let (sense, budget) = (solution.sense, Budget::default());
    let writer = PomdpBoundsWriter { solution, detail, context: Context::new(cell, &budget) };
    let (at_least, at_most) =
        if sense == Sense::Reward { ("at least", "at most") } else { ("at most", "at least") };
    let format_bound = |reward: &Rational| match solution.is_exact() {
        true => Inline::from(Real::from(solution.to_query_value(reward))),
        false => format!("about {}", solution.to_query_value(reward).to_decimal(10)).into(),
    };
    let mut steps = vec![write_introduction(
        query,
        first_action,
        "So the optimal value is bounded from both sides.",
    )];
    let nodes = format_count(certificate.controller.nodes.len(), "node");
    let controller_text = format!(
        "First, a finite-state controller with {nodes} is a policy. Its value at each node and \
         hidden state is the {sense} of the node's action plus the discounted expected next \
         value. So the optimal value is {at_least} its expected return, "
    );
    steps.push(sentence![controller_text, format_bound(&solution.bounds.low), "."]);
    steps.extend(writer.write_controller());
    let beliefs = format_count(certificate.belief_grid.points.len(), "belief");
    let grid_text = format!(
        "Second, on a grid of {beliefs}, every successor belief is a mixture of grid beliefs. \
         Revealing the mixture's component can only help the agent, and gives a finite MDP. No \
         action in it improves on the bounds given, so the optimal value is {at_most} "
    );
    steps.push(sentence![grid_text, format_bound(&solution.bounds.high), "."]);
    steps.extend(writer.write_belief_grid());
    steps.push(match solution.is_exact() {
        true => sentence!["The two bounds are equal, so the controller is optimal."],
        false => {
            sentence![
                "Both bounds are widened by the largest Bellman residual, summed over all steps."
            ]
        }
    });
    steps.into_iter().chain(write_normalization(query)).collect()
}

struct PomdpBoundsWriter<'a> {
    solution: &'a PomdpBounds,
    detail: Detail,
    context: Context<'a>,
}

impl PomdpBoundsWriter<'_> {
    fn write_payoff(&self, reward: &Rational) -> Line {
        vec![self.write_number(apply_sense(self.solution.sense, reward))]
    }

    /// Unless the bounds are equal, their fractions are rounded, and a decimal is more readable.
    fn write_number(&self, number: Rational) -> Inline {
        match number.bits() <= if self.solution.is_exact() { MAX_FRACTION_BITS } else { 8 } {
            true => Inline::PlainNumber(number.into()),
            false => format!("≈{}", number.to_decimal(8)).into(),
        }
    }

    fn write_action(&self, action: u32) -> Line {
        self.solution.actions.get(action as usize).map(code).into_iter().collect()
    }

    fn write_controller(&self) -> Option<Step> {
        let PomdpBounds { explicit_pomdp: table, bounds, .. } = self.solution;
        let controller = &bounds.certificate.controller;
        let has_columns = table.choices.len() <= MAX_STATE_COLUMNS || self.detail == Detail::Full;
        let states = 0..if has_columns { table.choices.len() as u32 } else { 0 };
        let mut header = vec![line!["node"], line!["action"], line!["next node"]];
        header.extend(
            states.clone().map(|state| line!["value in ", code(table.describe_state(state))]),
        );
        let rows = controller.nodes.iter().enumerate().map(|(index, node)| {
            let transitions = self.solution.list_transitions(node).into_iter();
            let transitions =
                format_braced(transitions.map(|(observation, next)| {
                    format!("{observation}: {}", format_node_name(next))
                }));
            let start = if controller.entries.contains(&(index as u32)) { " (start)" } else { "" };
            let mut row = vec![
                line![code(format_node_name(index)), start],
                self.write_action(node.action),
                line![code(transitions)],
            ];
            row.extend(states.clone().map(|state| {
                node.values.get(&state).map_or(line![""], |value| self.write_payoff(value))
            }));
            row
        });
        (controller.nodes.len() <= self.detail.max_rows())
            .then(|| Step::Table { header, rows: rows.collect() })
    }

    fn write_belief_grid(&self) -> Vec<Step> {
        let points = &self.solution.bounds.certificate.belief_grid.points;
        if points.len() > self.detail.max_rows() {
            return Vec::new();
        }
        let write_row = |(index, point): (usize, &Point)| {
            vec![
                line![code(format_point_name(index))],
                self.write_belief(point),
                self.write_payoff(&point.value),
            ]
        };
        let rows = points.iter().enumerate().map(write_row).collect();
        let beliefs =
            Step::Table { header: vec![line!["name"], line!["belief"], line!["bound"]], rows };
        let rows: Vec<_> = points
            .iter()
            .enumerate()
            .flat_map(|(index, point)| self.write_backups(index, point))
            .collect();
        let is_readable = self.solution.is_exact() && rows.len() <= MAX_BACKUP_ROWS;
        if !is_readable && self.detail != Detail::Full {
            return vec![beliefs];
        }
        let header = [
            "belief",
            "action",
            &self.solution.sense.to_string(),
            "next belief, as a mixture",
            "Q-value",
        ]
        .map(|heading| line![heading]);
        vec![beliefs, Step::Table { header: header.into(), rows }]
    }

    fn write_belief(&self, point: &Point) -> Line {
        let format_state = |state: &u32| code(self.solution.explicit_pomdp.describe_state(*state));
        let entries = point.belief.iter().map(|(state, weight)| {
            line![format_state(state), ": ", self.write_number(weight.clone())]
        });
        entries.collect::<Vec<_>>().join(&Inline::from(", "))
    }

    /// The Bellman backup of each action at the grid point `point`.
    fn write_backups(&self, index: usize, point: &Point) -> Vec<Vec<Line>> {
        let PomdpBounds { pomdp, bounds, .. } = self.solution;
        let (grid, context) = (&bounds.certificate.belief_grid, &self.context);
        let write_row = |action: u32| {
            let transition = grid.compute_transition(pomdp, point, action, context).ok()??;
            let q_value = grid.compute_backup(pomdp, &transition, context).ok()?;
            let label = line![code(format_point_name(index))];
            Some(vec![
                label,
                self.write_action(action),
                self.write_payoff(&transition.reward),
                self.write_interpolation(&transition),
                self.write_payoff(&q_value),
            ])
        };
        (0..self.solution.actions.len() as u32).filter_map(write_row).collect()
    }

    fn write_interpolation(&self, transition: &Transition) -> Line {
        let write_term = |(&point, weight): (&u32, &Rational)| match weight.is_one() {
            true => line![code(format_point_name(point as usize))],
            false => line![
                self.write_number(weight.clone()),
                " ",
                code(format_point_name(point as usize))
            ],
        };
        let terms: Vec<Line> = transition.coefficients.iter().map(write_term).collect();
        if terms.is_empty() { line!["terminal"] } else { terms.join(&Inline::from(" + ")) }
    }
}
