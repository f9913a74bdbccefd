use super::*;
use crate::analysis::test_support::with_analysis;
use crate::math::Cell;

/// The masses of the outcomes 0 and 1, and the offset, in eighths.
type Eighths = [i64; 3];

/// The distributions that give outcome 0 a probability from 1/4 to 3/4.
const INTERVAL: &[Eighths] = &[[2, 6, 0], [6, 2, 0]];

fn create_measure(eighths: Eighths) -> Measure {
    let [first, second, offset] = eighths.map(|numerator| Number::ratio(numerator, 8));
    Measure::new([(0.into(), first), (1.into(), second)], offset, &Cell::default()).unwrap()
}

fn create_set(analysis: &AnalysisContext<'_>, points: &[Eighths]) -> Value {
    let points: Vec<Measure> = points.iter().copied().map(create_measure).collect();
    create_inframeasure(analysis, &points).unwrap()
}

fn read_set(set: &Value) -> &Inframeasure {
    Inframeasure::from_value(set).unwrap()
}

fn create_indicator(outcome: usize) -> OutcomeFunction {
    OutcomeFunction::from_value(&Value::list([outcome.into()]), &Cell::default()).unwrap()
}

#[track_caller]
fn assert_vertices(set: &Value, expected: &[Eighths]) {
    let actual: Vec<Value> = read_set(set).vertices.iter().map(Measure::to_value).collect();
    assert_eq!(actual.len(), expected.len(), "{actual:?}");
    for &point in expected {
        assert!(
            actual.contains(&create_measure(point).to_value()),
            "{point:?} is not in {actual:?}"
        );
    }
}

#[test]
fn convex_combinations_and_dominated_points_are_not_vertices() {
    with_analysis(|analysis| {
        let set = create_set(analysis, &[[4, 4, 0], [6, 2, 0], [2, 6, 1], [2, 6, 0]]);
        assert_vertices(&set, INTERVAL);
        assert!(are_equal(analysis, &set, &create_set(analysis, INTERVAL)).unwrap());
        let subset = create_set(analysis, &[[2, 6, 0], [4, 4, 0]]);
        assert!(!are_equal(analysis, &set, &subset).unwrap());
        assert!(!are_equal(analysis, &subset, &set).unwrap());
    });
}

#[test]
fn membership_includes_the_upper_completion() {
    with_analysis(|analysis| {
        let set = create_set(analysis, INTERVAL);
        // (1, 7, 1) is the vertex (2, 6, 0) plus the sa-measure (-1, 1, 1).
        for (point, expected) in [([4, 4, 0], true), ([1, 7, 1], true), ([1, 7, 0], false)] {
            let actual = contains_point(analysis, read_set(&set), &create_measure(point));
            assert_eq!(actual.unwrap(), expected, "{point:?}");
        }
    });
}

#[test]
fn worst_expectation_includes_the_offset() {
    with_analysis(|analysis| {
        let set = create_set(analysis, &[[0, 4, 3], [6, 2, 0]]);
        for (outcome, expected) in [(0, Number::ratio(3, 8)), (1, Number::ratio(2, 8))] {
            let actual =
                compute_worst_expectation(analysis, read_set(&set), &create_indicator(outcome));
            assert_eq!(actual.unwrap(), expected);
        }
    });
}

#[test]
fn mixture_is_the_weighted_minkowski_sum() {
    with_analysis(|analysis| {
        let parts = [INTERVAL, &[[8, 0, 2]]]
            .map(|points| (create_set(analysis, points), Number::ratio(1, 2)));
        assert_vertices(&mix_inframeasures(analysis, &parts).unwrap(), &[[5, 3, 1], [7, 1, 1]]);
    });
}

#[test]
fn raw_update_moves_off_event_utility_to_the_offset() {
    with_analysis(|analysis| {
        let set = create_set(analysis, &[[2, 6, 0]]);
        let utility =
            OutcomeFunction::from_value(&Number::ratio(1, 2).into(), analysis.cell()).unwrap();
        let updated = compute_raw_update(analysis, read_set(&set), &create_indicator(0), &utility);
        assert_vertices(&updated.unwrap(), &[[2, 0, 3]]);
    });
}

#[test]
fn renormalization_maps_the_range_to_the_unit_interval() {
    with_analysis(|analysis| {
        // E(0) = 1/8 and E(1) = 5/8, so the scale factor is 2.
        let set = create_set(analysis, &[[4, 0, 1], [0, 3, 2]]);
        let renormalized = renormalize_inframeasure(analysis, read_set(&set)).unwrap();
        assert_vertices(&renormalized, &[[8, 0, 0], [0, 6, 2]]);
        let constant = create_set(analysis, &[[0, 0, 1]]);
        let result = renormalize_inframeasure(analysis, read_set(&constant));
        assert!(matches!(result, Err(Stop::Invalid(_))));
    });
}
