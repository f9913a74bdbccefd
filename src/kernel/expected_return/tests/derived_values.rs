//! Quantities derived from an optimum, and from estimates of values.

use super::*;

#[test]
fn divergent_nodes_have_no_value_or_advantage() {
    let case = make_case(&["3 | 5 1 | 1 0@1/2", "-1 1"], "1");
    let optimum = case.expect_accepted(make_optimum(&["3", "0"], &[0, 0]));
    let residual = |choice| {
        optimum
            .compute_advantage(&case.graph, NodeId::new(0), choice)
            .map(|residual| residual.to_reduced())
    };
    assert_eq!(
        [0, 1, 2].map(ChoiceId::new).map(residual),
        [Some(parse_constant("0")), None, Some(parse_constant("-1/2"))]
    );
    let value = |node| optimum.unreduced_value(node).map(Unreduced::to_reduced);
    assert_eq!([0, 1].map(NodeId::new).map(value), [Some(parse_constant("3")), None]);
}

#[test]
fn estimates_exclude_only_worse_choices() {
    let Case { graph, discount, sense, .. } = &make_case(&["1 0 | 1 | 3"], "1/2");
    let (goal, values) =
        (Goal { graph, discount, sense: *sense }, [Unreduced::from(&parse_constant("2"))]);
    let valuation = Valuation::new(&goal, &values);
    assert_eq!(
        [0, 1, 2]
            .map(ChoiceId::new)
            .map(|choice| valuation.is_provably_worse(NodeId::new(0), choice)),
        [false, true, false]
    );
}
