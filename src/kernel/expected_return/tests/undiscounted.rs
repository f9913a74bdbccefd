use super::*;

/// The agent may loop forever with payoff 0, or terminate with `payoff`.
fn make_idle_case(payoff: &str) -> Case {
    make_case(&[&format!("0 0 | {payoff}")], "1")
}

/// Node 0 may terminate with payoff 1, or enter node 1, which pays -1 forever.
fn make_divergent_case() -> Case {
    make_case(&["1 | 5 1", "-1 1"], "1")
}

#[test]
fn accepts_terminating_policy() {
    assert_eq!(
        make_idle_case("1").expect_accepted(make_optimum(&["1"], &[1])).value(NodeId::new(0)),
        Some(parse_constant("1"))
    );
}

#[test]
fn rejects_idle_loop_with_nonzero_value() {
    assert_eq!(
        make_idle_case("1").expect_rejected(make_optimum(&["1"], &[0])),
        Rejection::NonzeroIdleValue(NodeId::new(0))
    );
}

#[test]
fn rejects_a_greater_fixed_point() {
    assert_eq!(
        make_idle_case("1").expect_rejected(make_optimum(&["7"], &[0])),
        Rejection::NonzeroIdleValue(NodeId::new(0))
    );
}

#[test]
fn rejects_idling_when_exit_payoff_is_positive() {
    assert_eq!(
        make_idle_case("1").expect_rejected(make_optimum(&["0"], &[0])),
        make_improvable(0, 1, "0", "1")
    );
}

#[test]
fn accepts_idling_when_exit_payoff_is_negative() {
    assert_eq!(
        make_idle_case("-1").expect_accepted(make_optimum(&["0"], &[0])).value(NodeId::new(0)),
        Some(Number::zero())
    );
}

#[test]
fn rejects_negative_value_avoidable_by_idling() {
    assert_eq!(
        make_idle_case("-1").expect_rejected(make_optimum(&["-1"], &[1])),
        Rejection::IdlingIsBetter(NodeId::new(0))
    );
}

#[test]
fn rejects_a_loss_that_a_longer_loop_avoids() {
    let case = make_case(&["0 1 | 2", "0 0"], "1").with_losses();
    assert_eq!(
        case.expect_rejected(make_optimum(&["2", "2"], &[1, 0])),
        Rejection::IdlingIsBetter(NodeId::new(0))
    );
}

#[test]
fn accepts_negative_value_when_loop_is_transient() {
    let optimum = make_case(&["0 0@1/2 1@1/2", "-1"], "1")
        .expect_accepted(make_optimum(&["-1", "-1"], &[0, 0]));
    assert_eq!(optimum.value(NodeId::new(0)), Some(parse_constant("-1")));
}

#[test]
fn accepts_divergent_node_without_value() {
    let case = make_divergent_case();
    let optimum = case.expect_accepted(make_optimum(&["1", "0"], &[0, 0]));
    assert_eq!(
        (optimum.value(NodeId::new(0)), optimum.value(NodeId::new(1))),
        (Some(parse_constant("1")), None)
    );
    assert_eq!(optimum.action_value(&case.graph, ChoiceId::new(1)), None);
    assert_eq!(
        optimum.compute_weighted_value(&[
            (NodeId::new(0), parse_constant("1/2")),
            (NodeId::new(1), parse_constant("1/2"))
        ]),
        None
    );
}

#[test]
fn rejects_policy_entering_divergent_node() {
    assert_eq!(
        make_divergent_case().expect_rejected(make_optimum(&["5", "0"], &[1, 0])),
        Rejection::RisksDivergence(NodeId::new(0))
    );
}

#[test]
fn rejects_avoidable_negative_loop() {
    let case = make_case(&["-1 0 | -9"], "1");
    assert_eq!(
        case.expect_rejected(make_optimum(&["0"], &[0])),
        make_not_attained(0, 0, "0", "-1")
    );
}

#[test]
fn rejects_favorable_loop_claimed_divergent() {
    let rejection =
        make_divergent_case().with_losses().expect_rejected(make_optimum(&["1", "0"], &[0, 0]));
    assert_eq!(rejection, make_improvable(1, 0, "0", "-1"));
}

#[test]
fn rejects_a_potential_with_a_pole() {
    let cell = parse_cell("p in (0, 1)").to_sample_cell().unwrap();
    let param = Number::from_variable(&cell.variable(0));
    let certificate = make_symbolic_optimum(&[(&param - parse_constant("1/2")).reciprocal()], &[0]);
    let graph = build_graph(&[vec![(-param, vec![(NodeId::new(0), Number::one())])]]);
    assert_eq!(
        Case { cell, graph, ..make_divergent_case() }.expect_rejected(certificate),
        Rejection::Pole(NodeId::new(0))
    );
}

#[test]
fn loop_with_cancelling_payoffs_has_undefined_return() {
    let returns = make_case(&["1 1 | 0", "-1 0"], "1").check(make_optimum(&["0", "-1"], &[1, 0]));
    assert!(
        matches!(returns, Ok(OptimalReturns::Undefined(nodes)) if nodes == [0, 1].map(NodeId::new))
    );
}

#[test]
fn zero_mean_random_walk_has_undefined_return() {
    let mut builder = MdpBuilder::default();
    builder.add_outcome(&parse_constant("1/2"), &parse_constant("1"), Some(NodeId::new(0)));
    builder.add_outcome(&parse_constant("1/2"), &parse_constant("-1"), Some(NodeId::new(0)));
    builder.finish_choice(0);
    builder.finish_node();
    let returns = Case { graph: builder.into_mdp(), ..make_divergent_case() }
        .check(make_optimum(&["0"], &[0]));
    assert!(
        matches!(returns, Ok(OptimalReturns::Undefined(nodes)) if nodes == [0].map(NodeId::new))
    );
}

#[test]
fn splits_off_the_one_value_at_which_a_loop_ties() {
    let cell = parse_cell("p in (-1, 1)");
    let to = |node| vec![(NodeId::new(node), Number::one())];
    let return_payoff = -cell.param(0).pow(2) - Number::one();
    let nodes = [
        vec![(Number::one(), to(1)), (Number::zero(), vec![])],
        vec![(return_payoff.clone(), to(0))],
    ];
    let case = Case { graph: build_graph(&nodes), cell, ..make_divergent_case() };
    let result = case.check(make_symbolic_optimum(&[Number::zero(), return_payoff], &[1, 0]));
    let Err(Failure::Stopped(Stop::Split(split))) = result else { panic!("expected a split") };
    assert_eq!(split.into_parts()[1].interval(0).to_string(), "{0}");
}

#[test]
fn vanishing_symbolic_payoff_is_undecided() {
    let full_cell = parse_cell("p in (1, 2)");
    let penalty = -(full_cell.param(0).pow(2) - parse_constant("2")).pow(2);
    let (cell, _) =
        crate::math::examples::evaluate_on_parts(&full_cell, &|cell| cell.is_zero(&penalty))
            .remove(1);
    let graph = build_graph(&[vec![
        (penalty, vec![(NodeId::new(0), Number::one())]),
        (parse_constant("-5"), vec![]),
    ]]);
    let result = Case { graph, cell, ..make_divergent_case() }.check(make_optimum(&["-5"], &[1]));
    assert!(matches!(result, Err(Failure::Stopped(Stop::Undecided(_)))));
}
