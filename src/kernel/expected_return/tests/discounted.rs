use super::*;

/// Node 0 may loop with payoff 1, or move to node 1, which loops with payoff 3. At discount 1/2 the
/// returns are 2 and 3.
fn make_two_loop_case() -> Case {
    make_case(&["1 0 | 0 1", "3 1"], "1/2")
}

/// Two terminating choices whose payoffs differ in the fortieth decimal place.
fn make_near_tie_case() -> Case {
    make_case(&[&format!("1 | 1.{}1", "0".repeat(39))], "1/2")
}

fn sum_geometric_series(payoff: Number, case: &Case) -> Number {
    payoff / (Number::one() - &case.discount)
}

#[test]
fn accepts_optimum_and_derives_values() {
    let case = make_two_loop_case();
    let optimum = case.expect_accepted(make_optimum(&["3", "6"], &[1, 0]));
    assert_eq!(
        (optimum.value(NodeId::new(0)), optimum.choice(NodeId::new(0))),
        (Some(parse_constant("3")), ChoiceId::new(1))
    );
    assert_eq!(optimum.action_value(&case.graph, ChoiceId::new(0)), Some(parse_constant("5/2")));
    assert_eq!(
        optimum.compute_weighted_value(&[
            (NodeId::new(0), parse_constant("1/3")),
            (NodeId::new(1), parse_constant("2/3"))
        ]),
        Some(parse_constant("5"))
    );
}

#[test]
fn accepts_the_least_loss() {
    assert_eq!(
        make_two_loop_case()
            .with_losses()
            .expect_accepted(make_optimum(&["2", "6"], &[0, 0]))
            .value(NodeId::new(0)),
        Some(parse_constant("2"))
    );
}

#[test]
fn accepts_either_of_two_choices_that_tie() {
    for index in 0..2 {
        let optimum =
            make_case(&["1 0 | 2"], "1/2").expect_accepted(make_optimum(&["2"], &[index]));
        assert_eq!(optimum.choice(NodeId::new(0)), ChoiceId::new(index as usize));
    }
}

#[test]
fn accepts_a_negative_denominator() {
    let json = r#"{"optimum": {"policy": [1, 0],
        "values": {"denominators": ["-4"], "numerators": [["-12", 0], ["-24", 0]]}}}"#;
    assert_eq!(
        make_two_loop_case()
            .expect_accepted(serde_json::from_str(json).unwrap())
            .value(NodeId::new(1)),
        Some(parse_constant("6"))
    );
}

#[test]
fn rejects_a_worse_policy_over_a_negative_denominator() {
    let json = r#"{"optimum": {"policy": [0, 0],
        "values": {"denominators": ["-4"], "numerators": [["-8", 0], ["-24", 0]]}}}"#;
    assert_eq!(
        make_two_loop_case().expect_rejected(serde_json::from_str(json).unwrap()),
        make_improvable(0, 1, "2", "3")
    );
}

#[test]
fn rejects_lists_of_the_wrong_length() {
    for (values, policy) in [
        (&["3"][..], &[1, 0][..]),
        (&["3", "6", "0"], &[1, 0]),
        (&["3", "6"], &[1]),
        (&["3", "6"], &[1, 0, 0]),
        (&[], &[]),
    ] {
        assert_eq!(
            make_two_loop_case().expect_rejected(make_optimum(values, policy)),
            Rejection::Malformed
        );
    }
}

#[test]
fn rejects_a_choice_that_the_node_does_not_have() {
    for index in [2, u32::MAX] {
        assert_eq!(
            make_two_loop_case().expect_rejected(make_optimum(&["3", "6"], &[index, 0])),
            Rejection::Malformed
        );
    }
}

#[test]
fn rejects_a_graph_with_a_frontier() {
    assert_eq!(
        make_case(&["0 1"], "1/2").expect_rejected(make_optimum(&["0", "0"], &[0, 0])),
        Rejection::Malformed
    );
}

#[test]
fn rejects_an_upper_bound_that_no_policy_attains() {
    assert_eq!(
        make_two_loop_case().expect_rejected(make_optimum(&["4", "8"], &[1, 0])),
        make_not_attained(1, 0, "8", "7")
    );
}

#[test]
fn rejects_the_right_values_with_the_wrong_policy() {
    assert_eq!(
        make_two_loop_case().expect_rejected(make_optimum(&["3", "6"], &[0, 0])),
        make_not_attained(0, 0, "3", "5/2")
    );
}

#[test]
fn rejects_a_value_that_is_wrong_in_the_fortieth_decimal() {
    let close = format!("3.{}1", "0".repeat(39));
    assert_eq!(
        make_two_loop_case().expect_rejected(make_optimum(&[&close, "6"], &[1, 0])),
        make_not_attained(0, 1, &close, "3")
    );
}

#[test]
fn rejects_the_values_of_a_worse_policy() {
    assert_eq!(
        make_two_loop_case().expect_rejected(make_optimum(&["2", "6"], &[0, 0])),
        make_improvable(0, 1, "2", "3")
    );
}

#[test]
fn rejects_the_greatest_loss() {
    let rejection =
        make_two_loop_case().with_losses().expect_rejected(make_optimum(&["3", "6"], &[1, 0]));
    assert_eq!(rejection, make_improvable(0, 0, "3", "5/2"));
}

#[test]
fn accepts_the_better_side_of_a_near_tie() {
    assert_eq!(
        make_near_tie_case()
            .with_losses()
            .expect_accepted(make_optimum(&["1"], &[0]))
            .value(NodeId::new(0)),
        Some(Number::one())
    );
}

#[test]
fn rejects_the_worse_side_of_a_near_tie() {
    let rejection = make_near_tie_case().expect_rejected(make_optimum(&["1"], &[0]));
    assert!(
        matches!(rejection, Rejection::Improvable { node, action: 1, .. } if node.index() == 0)
    );
}

#[test]
fn accepts_a_closed_form_that_is_optimal_throughout() {
    let case = make_two_loop_case().with_discount_range("1/3", "1");
    let loop_value = sum_geometric_series(parse_constant("3"), &case);
    let values = [&case.discount * &loop_value, loop_value];
    assert_eq!(
        case.expect_accepted(make_symbolic_optimum(&values, &[1, 0])).value(NodeId::new(0)),
        Some(values[0].clone())
    );
}

#[test]
fn rejects_a_closed_form_that_is_optimal_nowhere() {
    let case = make_two_loop_case().with_discount_range("1/3", "1");
    let values = ["1", "3"].map(|payoff| sum_geometric_series(parse_constant(payoff), &case));
    let rejection = case.expect_rejected(make_symbolic_optimum(&values, &[0, 0]));
    assert!(
        matches!(rejection, Rejection::Improvable { node, action: 1, .. } if node.index() == 0)
    );
}

#[test]
fn rejects_values_correct_at_one_discount_only() {
    let rejection = make_two_loop_case()
        .with_discount_range("1/3", "1")
        .expect_rejected(make_optimum(&["3", "6"], &[1, 0]));
    assert!(matches!(rejection, Rejection::NotAttained { node, .. } if node.index() == 0));
}

#[test]
fn rejects_a_closed_form_that_is_optimal_in_a_part_but_not_at_the_point() {
    let case = make_two_loop_case().with_discount_range("0", "1");
    let values = ["1", "3"].map(|payoff| sum_geometric_series(parse_constant(payoff), &case));
    let rejection = case.expect_rejected(make_symbolic_optimum(&values, &[0, 0]));
    assert!(
        matches!(rejection, Rejection::Improvable { node, action: 1, .. } if node.index() == 0)
    );
}

#[test]
fn splits_where_a_closed_form_stops_being_optimal() {
    let case = make_two_loop_case().with_discount_range("0", "1");
    let loop_value = sum_geometric_series(parse_constant("3"), &case);
    let values = [&case.discount * &loop_value, loop_value];
    let Err(Failure::Stopped(Stop::Split(split))) =
        case.check(make_symbolic_optimum(&values, &[1, 0]))
    else {
        panic!("expected a split");
    };
    let parts: Vec<_> =
        split.into_parts().iter().map(|part| part.interval(0).to_string()).collect();
    assert_eq!(parts, ["(0, 1/3)", "[1/3, 1)"]);
}
