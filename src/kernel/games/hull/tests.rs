use super::*;
use crate::kernel::tests::{expect_completed, expect_undecided, with_default_context};
use crate::math::examples::parse_cell;
use crate::model::Budget;

fn make_quarters(numbers: &[i64]) -> Vec<Number> {
    numbers.iter().map(|&number| Number::ratio(number, 4)).collect()
}

/// Checks `certificate` for the point with `masses` and `offset`, in quarters, against the two
/// point masses.
fn check_point(masses: [i64; 2], offset: i64, certificate: Membership) -> Result<(), Rejection> {
    let point =
        |masses: &[i64], b| Point { masses: make_quarters(masses), offset: Number::ratio(b, 4) };
    let generators = [&point(&[4, 0], 0), &point(&[0, 4], 0)];
    let goal = Goal { point: &point(&masses, offset), generators: &generators };
    match check_membership(&goal, certificate, &Context::new(&Cell::default(), &Budget::default()))
    {
        Ok(_) => Ok(()),
        Err(Failure::Rejected(rejection)) => Err(rejection),
        Err(Failure::Stopped(error)) => panic!("the check stopped: {error}"),
    }
}

fn make_inside(weights: &[i64]) -> Membership {
    Membership::Inside(make_quarters(weights))
}

fn make_outside(function: &[i64]) -> Membership {
    Membership::Outside(make_quarters(function))
}

#[test]
fn accepts_mixture_and_dominating_point() {
    assert_eq!(check_point([1, 3], 0, make_inside(&[1, 3])), Ok(()));
    assert_eq!(check_point([-1, 3], 2, make_inside(&[1, 3])), Ok(()));
}

#[test]
fn accepts_a_separating_function() {
    assert_eq!(check_point([1, 1], 1, make_outside(&[4, 4])), Ok(()));
}

#[test]
fn rejects_lists_of_the_wrong_length() {
    assert_eq!(check_point([4, 0], 0, make_inside(&[4])), Err(Rejection::Malformed));
    assert_eq!(check_point([1, 1], 0, make_outside(&[4, 4, 4])), Err(Rejection::Malformed));
}

#[test]
fn rejects_invalid_distribution() {
    assert_eq!(check_point([1, 1], 0, make_inside(&[1, 1])), Err(Rejection::NotADistribution));
    assert_eq!(check_point([-1, 5], 1, make_inside(&[-1, 5])), Err(Rejection::NotADistribution));
}

#[test]
fn rejects_insufficient_offset() {
    assert_eq!(check_point([1, 1], 1, make_inside(&[2, 2])), Err(Rejection::NotDominating));
}

#[test]
fn rejects_a_function_out_of_range() {
    assert_eq!(check_point([0, 0], 4, make_outside(&[8, 8])), Err(Rejection::OutOfRange(0)));
    assert_eq!(check_point([4, 4], 0, make_outside(&[0, -4])), Err(Rejection::OutOfRange(1)));
}

#[test]
fn rejects_non_strict_separation() {
    assert_eq!(check_point([0, 4], 0, make_outside(&[4, 0])), Err(Rejection::NotSeparated(1)));
}

/// Checks `certificate` for a point and one generator that have only offsets and no masses.
fn check_offsets(point: i64, generator: i64, certificate: Membership) -> Result<(), Rejection> {
    let [point, generator] = [point, generator].map(|b| Point { masses: vec![], offset: b.into() });
    let goal = Goal { point: &point, generators: &[&generator] };
    with_default_context(|context| expect_completed(check_membership(&goal, certificate, context)))
        .map(|_| ())
}

#[test]
fn accepts_certificates_for_offsets_only() {
    assert_eq!(check_offsets(2, 2, make_inside(&[4])), Ok(()));
    assert_eq!(check_offsets(1, 2, make_outside(&[])), Ok(()));
}

#[test]
fn rejects_an_offset_below_the_mixture() {
    assert_eq!(check_offsets(1, 2, make_inside(&[4])), Err(Rejection::NotDominating));
}

#[test]
fn rejects_separating_a_greater_offset() {
    assert_eq!(check_offsets(2, 1, make_outside(&[])), Err(Rejection::NotSeparated(0)));
}

#[test]
fn rejects_a_param_unless_the_goal_has_one() {
    let (cell, budget) = (parse_cell("p in (0, 1)"), Budget::default());
    let weights = || Membership::Inside(vec![cell.param(0), Number::one() - cell.param(0)]);
    let [zero, varying] = [0.into(), cell.param(0)].map(|offset| Point { masses: vec![], offset });
    let checked = |point| {
        let goal = Goal { point, generators: &[&zero, &zero] };
        check_membership(&goal, weights(), &Context::new(&cell, &budget)).map_err(Stop::from)
    };
    assert!(checked(&varying).is_ok());
    assert_eq!(expect_undecided(checked(&zero)), "p is not a parameter here");
}
