use super::*;
use crate::kernel::expected_return::examples::parse_graph;
use crate::kernel::tests::{expect_undecided, with_default_context};
use crate::math::examples::parse_rational;

/// Bounds on one third of the return from node 0, at discount 2/3, with payoffs in [-2, 2].
fn compute_test_bounds(nodes: &[impl AsRef<str>], work: u64) -> Result<Fact<Bounds>, Stop> {
    let goal = Goal {
        graph: &parse_graph(&nodes.iter().map(AsRef::as_ref).collect::<Vec<_>>()),
        roots: &[(NodeId::new(0), parse_rational("1/3"))],
        discount: &parse_rational("2/3"),
        sense: Sense::Reward,
        min_payoff: &parse_rational("-2"),
        max_payoff: &parse_rational("2"),
    };
    with_default_context(|context| compute_bounds(&goal, work, context))
}

/// A path of `length` nodes that pay 1 each, followed by the frontier.
fn make_path(length: usize) -> Vec<String> {
    (1..=length).map(|next| format!("1 {next}")).collect()
}

#[track_caller]
fn assert_tight_enclosure(bounds: &Bounds, value: &str) {
    assert!(
        bounds.low <= parse_rational(value) && parse_rational(value) <= bounds.high,
        "{bounds:?}"
    );
    assert!(bounds.is_final && &bounds.high - &bounds.low < parse_rational("1e-12"), "{bounds:?}");
}

#[test]
fn interval_product_is_tightest_enclosure() {
    let (one, endpoints) = (1 << FRACTION_BITS, [-(1 << 59) - 1, -7, 0, 7, (1 << 59) + 1]);
    let factor = FixedPointInterval { low: one / 5, high: one / 3 };
    for (index, &low) in endpoints.iter().enumerate() {
        for &high in &endpoints[index..] {
            let corners = [low, high]
                .map(|endpoint| [endpoint * factor.low, endpoint * factor.high])
                .concat();
            let (min, max) = (corners.iter().min().unwrap(), corners.iter().max().unwrap());
            let product = FixedPointInterval { low, high }.multiply(factor);
            assert!((0..one).contains(&(min - product.low * one)), "{low} {high}");
            assert!((0..one).contains(&(product.high * one - max)), "{low} {high}");
        }
    }
}

#[test]
fn fully_explored_graph_has_tight_bounds() {
    // v = 2 + 2/3 (v/7 + 6w/7) and w = -2 + 2v/3, so v = 18/11.
    assert_tight_enclosure(
        &compute_test_bounds(&["2 0@1/7 1@6/7", "-2 0"], u64::MAX).unwrap(),
        "6/11",
    );
}

#[test]
fn node_count_grows_only_until_bounds_are_tight() {
    let bounds = compute_test_bounds(&make_path(300), u64::MAX).unwrap();
    assert_tight_enclosure(&bounds, "1");
    assert_eq!(bounds.node_count, 2 * INITIAL_NODE_COUNT);
}

#[test]
fn a_near_frontier_leaves_a_gap() {
    let bounds = compute_test_bounds(&make_path(2), u64::MAX).unwrap();
    assert!(
        !bounds.is_final
            && bounds.low <= parse_rational("-1/3")
            && bounds.high >= parse_rational("13/9")
    );
}

#[test]
fn low_work_limit_leaves_a_gap() {
    let gap = |work| {
        compute_test_bounds(&["1 0"], work).map(|bounds| &bounds.high - &bounds.low).unwrap()
    };
    assert!(gap(0) > gap(500) && gap(500) > gap(u64::MAX));
}

#[test]
fn rejects_a_payoff_below_the_range() {
    assert!(
        expect_undecided(compute_test_bounds(&["-3 0"], 0)).starts_with("the payoff -3 is outside")
    );
}

#[test]
fn rejects_a_payoff_above_the_range() {
    assert!(
        expect_undecided(compute_test_bounds(&["3 0"], 0)).starts_with("the payoff 3 is outside")
    );
}
