use super::*;
use crate::analysis::expected_return::compute_optimal_value;
use crate::analysis::optimality::create_mixture;
use crate::analysis::test_support::{create_mdp, create_objective, with_analysis};
use crate::math::Relation;
use crate::model::Table;

/// The uniform mixture of two one-action coins, whose payoff is 1 with probability 1/3 or 2/3.
/// Infinitely many beliefs are reachable.
fn create_unknown_coin(analysis: &AnalysisContext<'_>) -> RootedEnvironment {
    let mut prior = Table::default();
    for thirds in [1, 2] {
        let rows = [(0, 0, (thirds, 3), 1, Some(0)), (0, 0, (3 - thirds, 3), 0, Some(0))];
        let coin = create_mdp(&format!("Coin{thirds}"), 1, &rows);
        prior.push(coin, Number::ratio(1, 2).into(), analysis.cell()).unwrap();
    }
    let mixture = create_mixture(analysis, &prior.into()).unwrap();
    RootedEnvironment::from_value(analysis, &mixture).unwrap()
}

/// The expected payoff of every step is 1/2, so the value is 1 / (2 (1 - discount)).
#[test]
fn bounds_enclose_the_value_of_an_infinite_belief_mdp() {
    with_analysis(|analysis| {
        let rooted = create_unknown_coin(analysis);
        for (objective, expected) in
            [(create_objective(0, 1), Number::ratio(1, 2)), (create_objective(3, 4), 2.into())]
        {
            let value = compute_optimal_value(analysis, &rooted, &objective).unwrap();
            let margin = Number::ratio(1, 100);
            for (relation, bound) in
                [(Relation::Greater, &expected - &margin), (Relation::Less, &expected + &margin)]
            {
                assert!(
                    value.compare(relation, &bound.into(), analysis.cell()).unwrap(),
                    "{value}"
                );
            }
        }
    });
}
