//! Optimal expected returns by enumerating every deterministic stationary policy, with dense
//! elimination.

use num_traits::{One, Zero};

use crate::kernel::expected_return::examples::Row;
use crate::math::Number;
use crate::model::Sense;

/// The solution of a goal.
#[derive(Debug, PartialEq)]
pub enum Outcome {
    /// The value of each node, or `None` if it diverges unfavourably.
    Bounded(Vec<Option<Number>>),
    Unbounded,
    Undefined,
}

/// Solves x = payoffs + discount * P x, with x = 0 at the stopped nodes, by Gauss-Jordan
/// elimination.
fn solve_values(
    chain: &[&Row],
    discount: &Number,
    payoff: impl Fn(usize) -> Number,
    is_stopped: impl Fn(usize) -> bool,
) -> Vec<Number> {
    let count = chain.len();
    let mut rows = vec![vec![Number::zero(); count + 1]; count];
    for (node, row) in rows.iter_mut().enumerate() {
        row[node] = Number::one();
        if !is_stopped(node) {
            row[count] = payoff(node);
            chain[node]
                .1
                .iter()
                .for_each(|(next, probability)| row[*next] -= discount * probability);
        }
    }
    for pivot in 0..count {
        let unit: Vec<Number> =
            rows[pivot].iter().map(|entry| entry / &rows[pivot][pivot]).collect();
        for row in &mut rows {
            let factor = row[pivot].clone();
            row.iter_mut().zip(&unit).for_each(|(entry, unit)| *entry -= &factor * unit);
        }
        rows[pivot] = unit;
    }
    rows.into_iter().map(|row| row[count].clone()).collect()
}

/// For each node, the nodes reachable from it, including itself.
fn find_reachable_sets(chain: &[&Row]) -> Vec<Vec<usize>> {
    let reachable_from = |start| {
        let (mut reachable, mut next) = (vec![start], 0);
        while let Some(&node) = reachable.get(next) {
            let row: &Row = chain[node];
            for (target, _) in &row.1 {
                reachable.extend((!reachable.contains(&target.index())).then_some(target.index()));
            }
            next += 1;
        }
        reachable
    };
    (0..chain.len()).map(reachable_from).collect()
}

/// The expected returns of the policy whose Markov chain is `chain`.
pub fn evaluate_policy(chain: &[&Row], discount: &Number, sense: Sense) -> Outcome {
    let payoff = |node: usize| chain[node].0.clone();
    if !discount.is_one() {
        return Outcome::Bounded(
            solve_values(chain, discount, payoff, |_| false).into_iter().map(Some).collect(),
        );
    }
    let reachable_sets = find_reachable_sets(chain);
    let never_terminates =
        |node: usize| chain[node].1.iter().map(|(_, p)| p).sum::<Number>().is_one();
    let is_recurrent = |node: usize| {
        reachable_sets[node]
            .iter()
            .all(|&n| never_terminates(n) && reachable_sets[n].contains(&node))
    };
    let (mut divergent, mut undefined) = (Vec::new(), false);
    for node in (0..chain.len()).filter(|&node| is_recurrent(node) && !payoff(node).is_zero()) {
        // The gain has the sign of the expected payoff between two visits.
        let values_until_return = solve_values(chain, discount, payoff, |n| {
            n == node || !reachable_sets[node].contains(&n)
        });
        let next_value: Number =
            chain[node].1.iter().map(|(n, p)| p * &values_until_return[*n]).sum();
        let cycle_sign = (payoff(node) + next_value).as_rational().unwrap().sign();
        if sense.improvement_relation().holds_for(cycle_sign) {
            return Outcome::Unbounded;
        }
        undefined |= cycle_sign.is_eq();
        divergent.push(node);
    }
    let is_finite = |node: usize| !reachable_sets[node].iter().any(|n| divergent.contains(n));
    let values = solve_values(chain, discount, payoff, is_recurrent).into_iter().enumerate();
    match undefined {
        true => Outcome::Undefined,
        false => Outcome::Bounded(values.map(|(n, value)| is_finite(n).then_some(value)).collect()),
    }
}

/// The optimal expected returns over all policies.
pub fn find_optimum(nodes: &[Vec<Row>], discount: &Number, sense: Sense) -> Outcome {
    let (mut best, mut undefined) = (vec![None::<Number>; nodes.len()], false);
    for mut code in 0..nodes.iter().map(Vec::len).product() {
        let mut chain = Vec::new();
        for choices in nodes {
            chain.push(&choices[code % choices.len()]);
            code /= choices.len();
        }
        match evaluate_policy(&chain, discount, sense) {
            Outcome::Unbounded => return Outcome::Unbounded,
            Outcome::Undefined => undefined = true,
            Outcome::Bounded(values) => {
                for (best, value) in best.iter_mut().zip(values) {
                    let signed_value = |x: &Number| {
                        sense.compute_advantage(x, &Number::zero()).as_rational().cloned()
                    };
                    *best = best.take().into_iter().chain(value).max_by_key(signed_value);
                }
            }
        }
    }
    if undefined { Outcome::Undefined } else { Outcome::Bounded(best) }
}
