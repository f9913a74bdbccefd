use num_traits::Zero;
use proptest::prelude::*;

use super::*;
use crate::kernel::compute_dot_product;
use crate::math::Cell;
use crate::math::examples::make_seeded_config;
use crate::model::Budget;

fn make_numbers(values: &[i64]) -> Vec<Number> {
    values.iter().map(|&value| value.into()).collect()
}

#[test]
fn unconstrained_direction_is_unbounded() {
    let (cell, budget) = (Cell::default(), Budget::default());
    let constraint =
        Constraint { weights: make_numbers(&[1, -1]), relation: Relation::AtMost, bound: 1.into() };
    let actual = maximize(&make_numbers(&[1, 0]), &[constraint], &Context::new(&cell, &budget));
    assert_eq!(actual.unwrap(), Solution::Unbounded);
}

proptest! {
    #![proptest_config(make_seeded_config(256))]

    #[test]
    fn every_solution_satisfies_duality(
        objective in prop::array::uniform3(-3..4i64),
        rows in prop::collection::vec((prop::array::uniform3(-2..3i64), 0..3usize, -2..4i64), 0..5),
    ) {
        let (cell, budget) = (Cell::default(), Budget::default());
        let holds = |x: &Number, relation, y: &Number| cell.compare(x, relation, y).unwrap();
        let relations = [Relation::AtMost, Relation::Equal, Relation::AtLeast];
        let constraints: Vec<Constraint> = rows
            .into_iter()
            .chain([([1, 1, 1], 0, 9)])
            .map(|(weights, kind, bound)| Constraint {
                weights: make_numbers(&weights),
                relation: relations[kind],
                bound: bound.into(),
            })
            .collect();
        let (objective, zero) = (make_numbers(&objective), Number::zero());
        let bounds = || constraints.iter().map(|constraint| &constraint.bound);
        let solution = maximize(&objective, &constraints, &Context::new(&cell, &budget)).unwrap();
        let (duals, dual_bounds) = match solution {
            Solution::Optimal { point, duals } => {
                prop_assert!(point.iter().all(|x| holds(x, Relation::AtLeast, &zero)));
                for Constraint { weights, relation, bound } in &constraints {
                    prop_assert!(holds(&compute_dot_product(weights, &point), *relation, bound));
                }
                prop_assert_eq!(compute_dot_product(&objective, &point), compute_dot_product(&duals, bounds()));
                (duals, objective)
            }
            Solution::Infeasible(duals) => {
                prop_assert!(holds(&compute_dot_product(&duals, bounds()), Relation::Less, &zero));
                (duals, make_numbers(&[0; 3]))
            }
            Solution::Unbounded => panic!("the unknowns sum to 9 at most"),
        };
        for (column, coefficient) in dual_bounds.iter().enumerate() {
            let cost = compute_dot_product(&duals, constraints.iter().map(|row| &row.weights[column]));
            prop_assert!(holds(&cost, Relation::AtLeast, coefficient));
        }
        for (&Constraint { relation, .. }, dual) in constraints.iter().zip(&duals) {
            prop_assert!(relation == Relation::Equal || holds(&zero, relation, dual));
        }
    }
}
