//! Proofs of the distribution and the moments of a return.

use num_traits::One;

use super::ProofBuilder;
use super::steps::{
    Detail, Step, code, format_count, format_setting, line, sentence, write_plain_number,
    write_table,
};
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::return_statistics::{Evidence, Finding, PayoffChain, ReturnQuery};
use crate::math::Number;
use crate::model::{NodeId, Value};

pub(super) fn write_evidence(
    builder: &ProofBuilder<'_>,
    Evidence { query, finding }: Evidence<'_>,
) {
    builder.add_derivation(|detail| match finding {
        Finding::Distribution { probabilities, step_count } => {
            explain_distribution(query, probabilities, step_count, detail)
        }
        Finding::FiniteHorizonMoments(moments) => explain_finite_horizon(query, moments, detail),
        Finding::NodeMoments { chain, moments } => {
            explain_node_moments(query, chain, moments, detail)
        }
        Finding::Variance { mean, second_moment } => vec![sentence![
            "The variance is E[G^2] - E[G]^2, where E[G^2] = ",
            second_moment,
            " and E[G] = ",
            mean,
            "."
        ]],
        Finding::Estimate { target, order } => vec![explain_estimate(query, target, order)],
        Finding::FiniteHorizonEstimate => vec![sentence![format!(
            "The sum is finite, and is accumulated over {}.",
            format_count(query.objective.horizon.unwrap_or(0), "step")
        )]],
        Finding::NodeEstimates { chain, order, moments } => {
            let scale = query.objective.normalization_factor().pow(order as i64);
            let write_row = |(node, moment): &(NodeId, Number)| {
                vec![
                    line![code(chain.describe_node(*node))],
                    write_plain_number(&(moment * &scale)),
                ]
            };
            let opening = sentence![
                "The sum converges, since the cycles through each state that contributes to it \
                 have a total weight below 1. So it is the solution of its Bellman equation."
            ];
            let header = ["state", &format_moment(if order == 1 { "ρG" } else { "(ρG)" }, order)];
            let table = write_table(&header, moments.iter().map(write_row), detail);
            [vec![opening], if moments.is_empty() { Vec::new() } else { table }].concat()
        }
        Finding::DivergentEstimate { chain, node, cycle_weight, is_discounted } => {
            let is_discounted = is_discounted && !query.objective.discount.is_one();
            let weight = if is_discounted { "discounted weight" } else { "weight" };
            let state = code(chain.describe_node(node));
            let cause = match cycle_weight {
                Some(cycle_weight) => line![
                    "The cycles through ",
                    state,
                    format!(" have a total {weight} of at least "),
                    cycle_weight,
                    ", which is not below 1"
                ],
                None => line![
                    format!("The Bellman equation of the total {weight} has a solution that is not positive at "),
                    state,
                    ", so that weight is infinite"
                ],
            };
            let effect = line![
                ". The episode may then end with a nonzero return. So the sum diverges, even if \
                 its Bellman equation has a solution."
            ];
            vec![Step::Sentence([cause, effect].concat())]
        }
    });
}

/// "E[G]" or "E[G^2]", if `variable` is "G".
fn format_moment(variable: &str, order: usize) -> String {
    if order == 1 { format!("E[{variable}]") } else { format!("E[{variable}^{order}]") }
}

fn write_opening(query: ReturnQuery<'_>, text: String) -> Step {
    Step::Sentence([format_setting(query.rooted, Some(query.agent)), line![text]].concat())
}

fn explain_distribution(
    query: ReturnQuery<'_>,
    probabilities: &[(Value, Number)],
    step_count: usize,
    detail: Detail,
) -> Vec<Step> {
    let text = format!(
        ", the probability of each state and return so far is propagated over {}. The episodes \
         with equal returns are summed:",
        format_count(step_count, "step")
    );
    let write_row = |(value, probability): &(Value, Number)| vec![line![value], line![probability]];
    let table =
        write_table(&["return", "probability"], probabilities.iter().map(write_row), detail);
    [vec![write_opening(query, text)], table].concat()
}

fn explain_finite_horizon(query: ReturnQuery<'_>, moments: &[Number], detail: Detail) -> Vec<Step> {
    let text = format!(
        ", each step adds its discounted payoff to the return G, and the binomial theorem gives \
         the new moments of G in each state. After {}:",
        format_count(query.objective.horizon.unwrap_or(0), "step")
    );
    let write_row =
        |(order, moment): (usize, &Number)| vec![line![format_moment("G", order)], line![moment]];
    let rows = moments.iter().enumerate().skip(1).map(write_row);
    [vec![write_opening(query, text)], write_table(&["moment", "value"], rows, detail)].concat()
}

fn explain_node_moments(
    query: ReturnQuery<'_>,
    chain: &PayoffChain,
    moments: &[Vec<Number>],
    detail: Detail,
) -> Vec<Step> {
    let text = ", the return is G = r + γG′, where G′ is the return from the next state. So each \
                moment satisfies the Bellman equation E[G^k] = E[(r + γG′)^k], which is linear \
                given the lower moments:";
    let headings: Vec<String> = (1..moments.len()).map(|order| format_moment("G", order)).collect();
    let header: Vec<&str> =
        ["state"].into_iter().chain(headings.iter().map(String::as_str)).collect();
    let factor = query.objective.normalization_factor();
    let write_row = |node: NodeId| {
        let values = (1..moments.len())
            .map(|order| write_plain_number(&(&moments[order][node] * factor.pow(order as i64))));
        [line![code(chain.describe_node(node))]].into_iter().chain(values).collect()
    };
    let rows = chain.explorer.mdp().expanded_nodes().map(write_row);
    [vec![write_opening(query, text.to_owned())], write_table(&header, rows, detail)].concat()
}

fn explain_estimate(query: ReturnQuery<'_>, target: &NamedPolicy, order: usize) -> Step {
    let power = if order == 1 { String::new() } else { format!("^{order}") };
    sentence![
        "In ",
        code(&query.rooted.name),
        " the estimate is ρG: the return G times the ratio ρ of the episode's probability under ",
        code(&target.name),
        " to that under ",
        code(&query.agent.name),
        format!(
            ". Its moment sums G{power} over the episodes. The weight of an episode is its \
             probability times ρ{power}, which is a product over its steps."
        ),
    ]
}
