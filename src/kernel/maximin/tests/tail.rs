use std::sync::Arc;

use super::super::{compute_tail_bound, enclose_maximin, find_payoff_range};
use crate::math::{Cell, Number, Real};
use crate::model::hypothesis::{AMeasure, Hypothesis};
use crate::model::{Budget, Context, Environment, Objective, Outcomes, Sense, Start, Stop, Value};

/// An environment that has only a declared payoff range.
struct DeclaredRange(Option<(i64, i64)>);

impl Environment for DeclaredRange {
    fn actions(&self) -> &[Value] {
        &[]
    }

    fn start(&self, _: &Context<'_>) -> Result<Vec<Start>, Stop> {
        unreachable!("the tail bound explores no state")
    }

    fn step(&self, _: &[Value], _: usize, _: &mut Outcomes, _: &Context<'_>) -> Result<(), Stop> {
        unreachable!("the tail bound explores no state")
    }

    fn payoff_range(&self, _: &Context<'_>) -> Result<Option<(Number, Number)>, Stop> {
        Ok(self.0.map(|(low, high)| (low.into(), high.into())))
    }
}

fn create_member(range: Option<(i64, i64)>) -> AMeasure {
    AMeasure::from_environment("mu".to_owned(), Value::symbol("mu"), Arc::new(DeclaredRange(range)))
}

fn create_discounted_objective() -> Objective {
    Objective { discount: Number::ratio(2, 3), ..Objective::new(Sense::Reward) }
}

fn find_range(members: &[AMeasure], objective: &Objective) -> Option<[Number; 2]> {
    let (cell, budget) = (Cell::default(), Budget::default());
    let (hypothesis, context) = (Hypothesis::new(members.to_vec()), &Context::new(&cell, &budget));
    find_payoff_range(&hypothesis, objective, |member| member.payoff_range(context), context)
        .unwrap()
}

#[test]
fn payoff_range_contains_zero_and_each_weighted_range() {
    let objective = create_discounted_objective();
    let positive = create_member(Some((2, 5)));
    assert_eq!(find_range(std::slice::from_ref(&positive), &objective), Some([0.into(), 5.into()]));

    let halved = create_member(Some((-6, 8))).scale_by(&Number::ratio(1, 2));
    let mut terminated = create_member(None);
    terminated.continuing_mass = 0.into();
    assert_eq!(
        find_range(&[positive, halved, terminated], &objective),
        Some([(-3).into(), 5.into()])
    );
}

#[test]
fn payoff_range_is_none_where_the_tail_bound_does_not_apply() {
    let (objective, bounded) = (create_discounted_objective(), [create_member(Some((0, 1)))]);
    assert_eq!(find_range(&bounded, &Objective::new(Sense::Reward)), None);
    assert_eq!(find_range(&bounded, &Objective { horizon: Some(3), ..objective.clone() }), None);

    let mut with_nirvana = bounded[0].clone();
    with_nirvana.nirvana_depth = 1;
    for unbounded in [create_member(None), with_nirvana] {
        assert_eq!(find_range(&[bounded[0].clone(), unbounded], &objective), None);
    }
}

#[test]
fn tail_bound_is_the_remainder_of_the_geometric_series() {
    // The series of (2/3)^t sums to 3, so 3 - 1 - 2/3 = 4/3 remains after two steps.
    for (normalized, delay, expected) in [
        (false, 1.into(), Number::ratio(4, 3)),
        (false, Number::ratio(1, 2), Number::ratio(2, 3)),
        (true, 1.into(), Number::ratio(4, 9)),
    ] {
        let objective = Objective { is_normalized: normalized, ..create_discounted_objective() };
        let actual = compute_tail_bound([(-1).into(), 2.into()], 2, &objective, &delay);
        assert_eq!(actual, [-&expected, &expected + &expected]);
    }
}

#[test]
fn enclosure_negates_scores_but_not_the_tail_for_losses() {
    let (scores, tail_bound) = ([&10.into(), &20.into()], [(-1).into(), 3.into()]);
    for (sense, low, high) in [(Sense::Reward, 9, 23), (Sense::Loss, -21, -7)] {
        assert_eq!(
            enclose_maximin(scores, &tail_bound, sense),
            Real::from_bounds(low.into(), high.into())
        );
    }
}
