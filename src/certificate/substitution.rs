//! Rewrites the variables of a stored certificate for the cell in which it is replayed.

use crate::kernel::{Certificate, expected_return, games, learning, maximin};
use crate::math::{Cell, Number, Unreduced, Variable};
use crate::model::Budget;

/// Returns the forms in which `certificate` may answer a goal in `cell`.
///
/// In the first form, variables are matched to the cell's by name, since adding or removing a param
/// changes their indices. In the second, which is omitted if it is the same, each param that the
/// cell pins is replaced by its value.
pub(super) fn list_instances(
    certificate: &Certificate,
    cell: &Cell,
    budget: &Budget,
) -> Vec<Certificate> {
    let variables = cell.variables();
    let mut renamed = certificate.clone();
    if variables.is_empty() {
        return vec![renamed];
    }
    let rename = |stored: &Variable| {
        let current = variables.iter().find(|variable| variable.name() == stored.name());
        Number::from_variable(current.filter(|_| !variables.contains(stored)).unwrap_or(stored))
    };
    substitute_variables(&mut renamed, &rename, budget);
    let pin = |variable: &Variable| match variables[..cell.params().len()].contains(variable) {
        true => cell.param(variable.index()),
        false => Number::from_variable(variable),
    };
    let mut pinned = renamed.clone();
    if substitute_variables(&mut pinned, &pin, budget) {
        vec![renamed, pinned]
    } else {
        vec![renamed]
    }
}

/// Replaces each variable by `get_value` of it, and returns whether `certificate` changed.
///
/// A number stays as it is if its denominator would be 0, or if `budget` is exhausted.
fn substitute_variables(
    certificate: &mut Certificate,
    get_value: &dyn Fn(&Variable) -> Number,
    budget: &Budget,
) -> bool {
    let is_replaced = |variable: &Variable| get_value(variable) != Number::from_variable(variable);
    let substitute = |number: &Number| {
        number.variables().iter().try_fold(number.clone(), |result, variable| {
            budget.charge_work(result.word_count().saturating_pow(2)).ok()?;
            result.substitute_variable(variable, &get_value(variable))
        })
    };
    let mut is_changed = false;
    let (numbers, quotients) = list_numbers(certificate);
    for number in numbers {
        if number.variables().iter().any(is_replaced)
            && let Some(result) = substitute(number)
        {
            (*number, is_changed) = (result, true);
        }
    }
    for quotient in quotients {
        let polynomials = [quotient.numerator(), quotient.denominator()];
        if polynomials.iter().flat_map(|polynomial| polynomial.variables()).any(is_replaced)
            && budget.charge_work(quotient.word_count().saturating_pow(2)).is_ok()
            && let Some(result) = substitute(&quotient.to_reduced())
        {
            (*quotient, is_changed) = (Unreduced::from(&result), true);
        }
    }
    is_changed
}

/// Lists the numbers of `certificate` that may contain variables.
fn list_numbers(certificate: &mut Certificate) -> (Vec<&mut Number>, &mut [Unreduced]) {
    use games::hull::Membership;
    let numbers = match certificate {
        Certificate::ExpectedReturn(expected_return::Certificate::Optimum { values, .. }) => {
            return (Vec::new(), values);
        }
        Certificate::Learning(learning::Certificate::Gain(solution)) => {
            return (solution.gains.iter_mut().collect(), &mut solution.biases);
        }
        Certificate::ExpectedReturn(expected_return::Certificate::Divergence { class }) => {
            class.iter_mut().map(|(_, _, potential)| potential).collect()
        }
        Certificate::Learning(learning::Certificate::Saddle(saddle)) => saddle
            .mixed_policy
            .iter_mut()
            .map(|(_, weight)| weight)
            .chain(&mut saddle.prior)
            .collect(),
        Certificate::SupraLearning(certificate) => {
            let rules = certificate.strategies.iter_mut().flat_map(|strategy| &mut strategy.rules);
            rules.flat_map(|rule| &mut rule.weights).collect()
        }
        Certificate::Games(games::Certificate::HiddenState(strategies)) => {
            list_hidden_state_numbers(strategies)
        }
        Certificate::Maximin(maximin::Certificate::Saddle { mixed_policy, prior }) => {
            mixed_policy.iter_mut().map(|(_, weight)| weight).chain(prior).collect()
        }
        Certificate::Maximin(
            maximin::Certificate::Inside(numbers) | maximin::Certificate::Outside(numbers),
        )
        | Certificate::Games(games::Certificate::Membership(
            Membership::Inside(numbers) | Membership::Outside(numbers),
        )) => numbers.iter_mut().collect(),
        Certificate::Learning(
            learning::Certificate::Family(_) | learning::Certificate::UnlearnableSubclass(_),
        )
        | Certificate::Games(games::Certificate::Strategies(_))
        | Certificate::PomdpBounds(_) => Vec::new(),
    };
    (numbers, &mut [])
}

fn list_hidden_state_numbers(strategies: &mut games::hidden_state::Strategies) -> Vec<&mut Number> {
    let plan_entries = strategies.plans.iter_mut().flat_map(|plan| &mut plan.next).flatten();
    let mut numbers: Vec<_> = plan_entries.map(|(_, weight)| weight).collect();
    for belief_node in &mut strategies.beliefs {
        numbers.extend(&mut belief_node.belief);
        for reply in &mut belief_node.replies {
            numbers.extend(reply.weights.iter_mut().flatten());
            numbers.extend(reply.next.iter_mut().flatten().map(|(_, weight)| weight));
        }
    }
    numbers
}
