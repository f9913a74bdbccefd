//! The proofs of optimality, regret, posteriors and policy improvement.

use super::builder::ProofBuilder;
use super::formula::ValueFunction;
use super::steps::{
    Detail, Inline, Line, Step, code, line, sentence, write_plain_number, write_table,
    write_table_with_header,
};
use crate::analysis::context::ValueNames;
use crate::analysis::expected_return::SuboptimalAction;
use crate::analysis::information_relaxation;
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::optimality::{Evidence, Improvement, MeanQuantity};
use crate::analysis::rooted_environment::{InitialCondition, RootedEnvironment};
use crate::math::{Number, Real};
use crate::model::{History, Objective, Value};

/// The maximum number of actions that get a column each in a Q-table.
const MAX_ACTION_COLUMNS: usize = 8;

pub(super) fn write_evidence(builder: &ProofBuilder<'_>, evidence: Evidence<'_>) {
    match evidence {
        Evidence::Optimal { agent, value } => {
            builder.add_derivation(|_| {
                vec![sentence![code(&agent.name), " attains the optimal value, ", value, "."]]
            });
        }
        Evidence::Suboptimal { agent, value, optimum } => {
            builder.add_counterexample(write_comparison(agent, value, optimum))
        }
        Evidence::Divergent(diagnostic) => builder.add_counterexample(sentence![format!(
            "The optimal value is finite, but {diagnostic}."
        )]),
        Evidence::SuboptimalAction { agent, rooted, objective, action } => {
            builder.add_counterexample(write_suboptimal_action(agent, rooted, objective, action));
        }
        Evidence::Regret { agent, value, optimum } => {
            builder.add_derivation(|_| vec![write_comparison(agent, value, optimum)])
        }
        Evidence::PriorMean { quantity, terms, mean } => {
            builder.add_derivation(|_| write_prior_mean(builder, quantity, terms, mean))
        }
        Evidence::LeastBayesRegret { informed, uninformed } => builder.add_derivation(|_| {
            vec![sentence![
                "If the environment is known, the optimal value is ",
                informed,
                " on average; if it is unknown, ",
                uninformed,
                "."
            ]]
        }),
        Evidence::Posterior { history, members, probability } => builder.add_derivation(|detail| {
            let write_row = |(member, weight, likelihood): &(Value, Number, Number)| {
                let name = line![code(builder.names.get_name(member))];
                vec![
                    name,
                    write_plain_number(weight),
                    write_plain_number(likelihood),
                    write_plain_number(&(weight * likelihood / probability)),
                ]
            };
            let header = ["environment", "prior", "likelihood", "posterior"];
            let opening = sentence!["By Bayes' rule, given ", code(history), ":"];
            [vec![opening], write_table(&header, members.iter().map(write_row), detail)].concat()
        }),
        Evidence::PolicyImprovement { agent, actions, improvements } => {
            builder.add_q_table(|detail| write_improvements(agent, actions, improvements, detail));
        }
    }
}

pub(super) fn write_relaxation(
    builder: &ProofBuilder<'_>,
    evidence: information_relaxation::Evidence<'_>,
) {
    builder.add_derivation(|_| {
        vec![sentence![
            "An agent that is told the environment has the optimal value ",
            evidence.value,
            ". The optimal policy for ",
            code(&evidence.member.name),
            " attains it without that information."
        ]]
    });
}

fn write_comparison(agent: &NamedPolicy, value: &Real, optimum: &Real) -> Step {
    sentence![
        code(&agent.name),
        " has the value ",
        value,
        ", and the optimal value is ",
        optimum,
        "."
    ]
}

fn write_suboptimal_action(
    agent: &NamedPolicy,
    rooted: &RootedEnvironment,
    objective: &Objective,
    action: &SuboptimalAction,
) -> Step {
    let SuboptimalAction { history, state_description, taken, optimal } = action;
    let (actions, scale) = (rooted.environment.actions(), objective.normalization_factor());
    let opening = match (*history == History::default(), &rooted.initial_condition) {
        (true, InitialCondition::Declared) => line!["At the start, "],
        (true, _) => line!["At ", code(state_description), ", "],
        (false, _) => line!["After ", code(history.to_value().to_short_string()), ", "],
    };
    let consequence = match &taken.1 {
        Some(q_value) => line![", whose optimal Q-value is ", q_value * &scale],
        None => line![", after which the return may diverge"],
    };
    let decision = line![code(&agent.name), " may take ", code(&actions[taken.0])];
    let alternative =
        line!["; with ", code(&actions[optimal.0]), " it is ", &optimal.1 * &scale, "."];
    Step::Sentence([opening, decision, consequence, alternative].concat())
}

fn write_prior_mean(
    builder: &ProofBuilder<'_>,
    quantity: MeanQuantity,
    terms: &[(Value, Number, Real)],
    mean: &Real,
) -> Vec<Step> {
    let heading = match quantity {
        MeanQuantity::Regret => "regret",
        MeanQuantity::OptimalValue => "optimal value",
    };
    let write_row = |(member, weight, term): &(Value, Number, Real)| {
        vec![line![code(builder.names.get_name(member))], line![weight], line![term]]
    };
    let mut rows: Vec<_> = terms.iter().take(builder.detail.max_rows()).map(write_row).collect();
    rows.extend((rows.len() < terms.len()).then(|| vec![line!["…"]; 3]));
    rows.push(vec![line!["mean"], line![""], line![mean]]);
    let header = vec![line!["environment"], line!["prior"], line![heading]];
    vec![sentence!["Weighted by the prior:"], Step::Table { header, rows }]
}

fn write_improvements(
    agent: &NamedPolicy,
    actions: &[Value],
    improvements: &[Improvement],
    detail: Detail,
) -> Vec<Step> {
    let write_q_value = |(_, value): &(usize, Option<Real>)| match value {
        Some(Real::Exact(number)) => write_plain_number(number),
        Some(value) => line![value],
        None => line!["diverges"],
    };
    let has_columns = actions.len() <= MAX_ACTION_COLUMNS;
    let write_q_cells = |q_values: &[(usize, Option<Real>)]| -> Vec<Line> {
        let find_entry = |action| q_values.iter().find(|entry| entry.0 == action);
        let write_cell = |action| find_entry(action).map_or(line!["-"], write_q_value);
        let write_item = |entry: &(usize, Option<Real>)| {
            [line![code(&actions[entry.0]), ": "], write_q_value(entry)].concat()
        };
        match has_columns {
            true => (0..actions.len()).map(write_cell).collect(),
            false => {
                vec![Vec::from_iter(q_values.iter().map(write_item)).join(&Inline::from(", "))]
            }
        }
    };
    let write_row = |Improvement { state, q_values, action }: &Improvement| {
        [vec![line![code(state)]], write_q_cells(q_values), vec![line![code(action)]]].concat()
    };
    let opening = sentence![
        "In each state the greedy action has the best Q-value under ",
        code(&agent.name),
        ":"
    ];
    let write_heading = |action| line![ValueFunction::OfPolicy.write_q_heading(action)];
    let q_headings = if has_columns {
        actions.iter().map(write_heading).collect()
    } else {
        vec![line!["Q-values"]]
    };
    let header = [vec![line!["state"]], q_headings, vec![line!["greedy action"]]].concat();
    let table = write_table_with_header(header, improvements.iter().map(write_row), detail);
    [vec![opening], table].concat()
}
