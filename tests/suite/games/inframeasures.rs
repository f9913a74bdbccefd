//! Inframeasures on a finite set.

use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::{assert_as_written, assert_input_error, create_seeded_config, eval};

const COIN: &str = "symbols h, t\nlet Any = infradistribution([{h: 1}, {t: 1}])\n";

#[test]
fn minimal_points_are_the_sorted_vertices() {
    let points = "[{t: 1}, {h: 1/2, t: 1/2}, ({h: 0}, 1), ({h: 1, t: 0}, 0), ({h: 1/2}, 1/4)]";
    let vertices = eval(COIN, &format!("minimal_points(inframeasure({points}))"));
    assert_eq!(vertices, "[({h: 1/2}, 1/4), ({h: 1}, 0), ({t: 1}, 0)]");
}

#[test]
fn equality_can_depend_on_a_parameter() {
    assert_as_written(&format!(
        "{COIN}param b in [0, 2]
         claim (inframeasure([{{h: 1}}, {{t: 1}}, ({{}}, b)]) == Any) == (b >= 1)
         claim (({{h: 1/2}}, b) in Any) == (b >= 1/2)"
    ));
}

#[test]
fn invalid_arguments_are_errors() {
    for (expression, expected) in [
        ("sa_measure({h: -1/2, t: 1}, 1/3)", "less than the total negative mass"),
        ("a_measure({h: 1}, -1)", "less than the total negative mass"),
        ("a_measure({h: -1/2}, 1)", "negative mass"),
        ("inframeasure([({h: -1}, 1)])", "negative mass"),
        ("inframeasure([])", "empty"),
        ("inframeasure([{h: 1/2}])", "sum to 1/2"),
        ("infradistribution([({h: 1}, 1/2)])", "not normalised"),
        ("worst_expectation({h: 2, t: 0}, Any)", "in [0, 1]"),
        ("worst_expectation({h: 1}, Any)", "no value at t"),
        ("infra_update(Any, [h], 0)", "divide by zero"),
        ("mix({Any: 1/2})", "sum to 1/2"),
    ] {
        assert_input_error(COIN, &format!("show {expression}"), expected);
    }
}

proptest! {
    #![proptest_config(create_seeded_config(25))]

    /// Compares each operation with its definition on expectations, computed from the unpruned
    /// generators.
    #[test]
    fn operations_match_their_definitions_on_expectations(
        first in vec((vec(0..=4, 3), 0..=3), 1..=4),
        second in vec((vec(0..=4, 3), 0..=3), 1..=3),
        functions in vec(vec(0..=3, 3), 3),
    ) {
        assert_as_written(&format!(
            "let quarters(xs) = {{x: xs[x] / 4 for x in 0..2}}
             let points(list) = [(quarters(m), b / 4) for (m, b) in list]
             let least(f, list) = min(sum(m[x] * f[x] for x in 0..2) + b for (m, b) in points(list))
             let fs = [{{x: xs[x] / 3 for x in 0..2}} for xs in {functions:?}]
             let H = inframeasure(points({first:?}))
             let K = inframeasure(points({second:?}))
             claim all(worst_expectation(f, H) == least(f, {first:?}) for f in fs)
             claim all(point in H for point in points({first:?}))
             let within(A, B) = all(point in B for point in minimal_points(A))
             claim (H == K) == (within(H, K) and within(K, H))
             claim all(
               worst_expectation(f, mix({{H: 1/3, K: 2/3}})) ==
                 (least(f, {first:?}) + 2 * least(f, {second:?})) / 3
               for f in fs
             )
             let glued = {{x: fs[1][x] * fs[0][x] + (1 - fs[1][x]) * fs[2][x] for x in 0..2}}
             claim worst_expectation(fs[0], raw_update(H, fs[1], fs[2])) == least(glued, {first:?})"
        ));
    }
}
