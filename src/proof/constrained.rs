//! The proof of the optimum of a constrained MDP.

use super::ProofBuilder;
use super::steps::{Detail, Step, code, line, sentence, write_table};
use crate::analysis::constrained::{ConstrainedOptimum, Evidence};
use crate::analysis::rooted_environment::RootedEnvironment;
use crate::kernel::compute_dot_product;
use crate::math::Number;
use crate::model::{Sense, Value, Weighted};

pub(super) fn write_evidence(builder: &ProofBuilder<'_>, evidence: Evidence<'_>) {
    builder.add_derivation(|detail| match evidence {
        Evidence::Optimum { rooted, optimum } => {
            [explain_mixture(rooted, optimum, detail), explain_multipliers(optimum, detail)]
                .concat()
        }
        Evidence::Occupancies(states) => explain_occupancies(states, detail),
    });
}

fn explain_mixture(
    rooted: &RootedEnvironment,
    optimum: &ConstrainedOptimum,
    detail: Detail,
) -> Vec<Step> {
    let sign = optimum.mdp.objective.sense.sign();
    let (name, value) = (code(&rooted.name), optimum.compute_total(0) * &sign);
    if optimum.components.len() == 1 {
        return vec![sentence!["In ", name, " a deterministic policy has the value ", value, "."]];
    }
    let cost_headings: Vec<String> =
        (1..=optimum.multipliers.len()).map(|number| format!("cost {number}")).collect();
    let header: Vec<&str> = ["probability", "value"]
        .into_iter()
        .chain(cost_headings.iter().map(String::as_str))
        .collect();
    let rows = optimum.components.iter().map(|(column, weight)| {
        let costs = column.totals[1..].iter().map(|cost| line![cost]);
        [line![weight], line![&column.totals[0] * &sign]].into_iter().chain(costs).collect()
    });
    let opening = sentence![
        "In ",
        name,
        " the value ",
        value,
        " is attained by drawing one of these deterministic policies at the start:"
    ];
    [vec![opening], write_table(&header, rows, detail)].concat()
}

fn explain_multipliers(optimum: &ConstrainedOptimum, detail: Detail) -> Vec<Step> {
    let (ConstrainedOptimum { mdp, multipliers, .. }, sense) =
        (optimum, optimum.mdp.objective.sense);
    let write_row = |index: usize| {
        vec![
            line![(index + 1).to_string()],
            line![optimum.compute_total(index + 1)],
            line![&mdp.limits[index]],
            line![&multipliers[index]],
        ]
    };
    let header = ["constraint", "expected cost", "limit", "multiplier λ"];
    let allowance = compute_dot_product(multipliers, &mdp.limits);
    let relaxed_value = (optimum.compute_total(0) - &allowance) * sense.sign();
    let (penalty, correction) = if sense == Sense::Reward { ("-", "plus") } else { ("+", "minus") };
    let bound = sentence![
        format!(
            "With the payoff {sense} {penalty} λ · cost and no constraint, the optimal value is "
        ),
        relaxed_value,
        format!(". No policy within the limits is better than that {correction} λ · limit = "),
        allowance,
        ", and this one attains the bound."
    ];
    let table = write_table(&header, (0..multipliers.len()).map(write_row), detail);
    [vec![sentence!["Its expected costs are within the limits:"]], table, vec![bound]].concat()
}

fn explain_occupancies(states: &[(Value, Weighted<Value>)], detail: Detail) -> Vec<Step> {
    if states.is_empty() {
        return Vec::new();
    }
    let mut rows = Vec::new();
    for (state, occupancies) in states {
        let sum: Number = occupancies.iter().map(|(_, occupancy)| occupancy).sum();
        rows.extend(occupancies.iter().map(|(action, occupancy)| {
            vec![line![code(state)], line![code(action)], line![occupancy], line![occupancy / &sum]]
        }));
    }
    let opening = sentence![
        "A stationary policy has the same value and costs if it takes each action in proportion \
         to its occupancy: the expected discounted number of times that it is taken. It \
         randomises only here:"
    ];
    let header = ["state", "action", "occupancy", "probability"];
    [vec![opening], write_table(&header, rows.into_iter(), detail)].concat()
}
