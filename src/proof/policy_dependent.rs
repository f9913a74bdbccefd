//! Proof text for environments that read the agent's policy.

use std::rc::Rc;
use std::sync::Arc;

use super::ProofBuilder;
use super::steps::{
    Detail, Step, code, format_braced, format_count, line, sentence, write_plain_number,
    write_table,
};
use crate::analysis::policy_dependent::{Evidence, HistoryOptimum, format_partial_policy};
use crate::math::{Cell, Number, Real};
use crate::model::hypothesis::PartialPolicy;
use crate::model::trace_equivalence::TraceDifference;

pub(super) fn write_evidence(builder: &ProofBuilder<'_>, evidence: Evidence<'_>) {
    match evidence {
        Evidence::DeterministicValues { problem, values } => {
            builder.add_derivation_once(&problem.to_key(), |detail| {
                write_partial_policy_values(values, "optimal value", detail)
            });
        }
        Evidence::PiecewiseValue(pieces) => {
            builder.add_derivation(|detail| write_piecewise_value(pieces, detail))
        }
        Evidence::UnivariateOptimum { sense, variable, optimum } => builder.add_derivation(|_| {
            let method = ", found among the endpoints and the zeros of the derivative.";
            let value = line![format!("The {} value is ", sense.optimum_adjective()), &optimum.value];
            let point = optimum.attained_on.as_point();
            let location = point.map(|point| line![" at ", code(variable), " = ", &point]);
            vec![Step::Sentence([value, location.unwrap_or_default(), line![method]].concat())]
        }),
        Evidence::Induction(optima) => builder.add_derivation(|detail| write_induction(optima, detail)),
        Evidence::StationaryOptimum { observation_count, is_deterministic, policy } => {
            builder.add_derivation(|_| {
                let observations = format_count(observation_count, "observation");
                let decision = if is_deterministic { "an action" } else { "a distribution" };
                let method = if is_deterministic { " Every such policy was evaluated." } else { "" };
                let mut steps = vec![sentence![format!(
                    "A stationary policy has {decision} for each latest observation, and decides at \
                     {observations}.{method}"
                )]];
                steps.extend(policy.map(|policy| {
                    sentence!["An optimal one is ", code(policy.to_short_string()), "."]
                }));
                steps
            })
        }
        Evidence::FixedPrediction(agent) => builder.add_derivation(|_| {
            vec![sentence!["Every `policy_at` is fixed at the answer of ", code(&agent.name), "."]]
        }),
        Evidence::Causal { partial_policy_count } => builder.add_derivation(|_| {
            vec![sentence![format!(
                "A deterministic policy can answer `policy_at` in {}. Each history has the same \
                 probability under all the answers that are consistent with its actions.",
                format_count(partial_policy_count, "way")
            )]]
        }),
        Evidence::NotCausal { partial_policies, difference } => {
            let relation = " can both take the actions below.";
            builder.add_counterexample(write_policy_pair(partial_policies, relation));
            builder.add_counterexample(write_difference(difference));
        }
        Evidence::AttainedBound(value) => builder.add_derivation(|_| {
            let method = ", and the signs of the differences show that none does better.";
            vec![sentence!["Some policy attains ", value, method]]
        }),
        Evidence::PolicyIndependent(name) => {
            builder.add_derivation(|_| {
                vec![sentence![code(name), " does not read the policy."]]
            });
        }
        Evidence::Pseudocausal { partial_policy_count } => builder.add_derivation(|_| {
            vec![sentence![format!(
                "A deterministic policy can answer `policy_at` in {}. For each pair, either the \
                 policies must differ on a history that the first makes possible, or they face \
                 the same probabilities wherever they agree.",
                format_count(partial_policy_count, "way")
            )]]
        }),
        Evidence::NotPseudocausal { partial_policies, difference } => {
            let relation = " can agree on every history that the first makes possible.";
            builder.add_counterexample(write_policy_pair(partial_policies, relation));
            builder.add_counterexample(write_difference(difference));
        }
    }
}

/// A table of `values` by partial policy, whose second column has the `heading`.
pub(super) fn write_partial_policy_values(
    values: &[(Arc<PartialPolicy>, Real)],
    heading: &str,
    detail: Detail,
) -> Vec<Step> {
    let introduction = format!(
        "A deterministic policy can answer `policy_at` in {}. With the answers fixed, each is an \
         ordinary decision problem:",
        format_count(values.len(), "way")
    );
    let rows = values.iter().map(|(partial_policy, value)| {
        vec![line![code(format_partial_policy(partial_policy))], line![value]]
    });
    [vec![sentence![introduction]], write_table(&["answers", heading], rows, detail)].concat()
}

/// States that two policies that extend `partial_policies` have `relation`.
pub(super) fn write_policy_pair(partial_policies: [&PartialPolicy; 2], relation: &str) -> Step {
    let [first, second] = partial_policies.map(|policy| code(format_partial_policy(policy)));
    sentence!["A policy that answers ", first, " and one that answers ", second, relation]
}

fn write_induction(optima: &[Rc<HistoryOptimum>], detail: Detail) -> Vec<Step> {
    let introduction = "Each step reads only its own decision, so backward induction applies. After \
        each history, the decision optimises the expected payoff plus the discounted value that \
        remains:";
    let rows = optima.iter().map(|optimum| {
        let entries = optimum.decision.iter().flatten();
        let entries = entries.map(|(action, probability)| format!("{action}: {probability}"));
        let decision = match optimum.decision {
            Some(_) => code(format_braced(entries)),
            None => "none with rational probabilities".into(),
        };
        let history = optimum.history.to_value().to_short_string();
        vec![line![code(history)], line![decision], line![&optimum.value]]
    });
    let table = write_table(&["history", "decision", "remaining value"], rows, detail);
    [vec![sentence![introduction]], table].concat()
}

fn write_piecewise_value(pieces: &[(Cell, Number)], detail: Detail) -> Vec<Step> {
    let introduction = format!(
        "For a stochastic policy, the best value is a function of the unknown action \
         probabilities, in {}:",
        format_count(pieces.len(), "piece")
    );
    let rows =
        pieces.iter().map(|(cell, value)| vec![line![code(cell)], write_plain_number(value)]);
    [vec![sentence![introduction]], write_table(&["where", "value"], rows, detail)].concat()
}

fn write_difference(difference: &TraceDifference) -> Step {
    let history = line!["Yet after ", code(difference.history.to_value().to_short_string())];
    let action = difference.action.as_ref().map(|action| line![" with ", code(action)]);
    let [first, second] = &difference.probabilities;
    let probabilities = line![
        ", ",
        difference.outcome.as_str(),
        " has probability ",
        first,
        " for the first and ",
        second,
        " for the second."
    ];
    Step::Sentence([history, action.unwrap_or_default(), probabilities].concat())
}
