use super::*;
use crate::kernel::tests::expect_undecided;

/// The cycle of nodes 0 and 1 pays 3 - 1. Node 0 may also terminate, or move to a zero-payoff loop.
fn make_cycle_case() -> Case {
    make_case(&["3 1 | 0 | 0 2", "-1 0", "0 2"], "1")
}

fn make_valid_certificate() -> Certificate {
    make_divergence(&[(0, 0, "0"), (1, 0, "-1")])
}

#[test]
fn accepts_class_with_positive_gain() {
    assert!(
        matches!(make_cycle_case().check(make_valid_certificate()), Ok(OptimalReturns::Unbounded(nodes)) if nodes == [0, 1].map(NodeId::new))
    );
}

#[test]
fn accepts_loss_unbounded_below() {
    let returns = make_case(&["-1 0"], "1").with_losses().check(make_divergence(&[(0, 0, "0")]));
    assert!(
        matches!(returns, Ok(OptimalReturns::Unbounded(nodes)) if nodes == [0].map(NodeId::new))
    );
}

#[test]
fn rejects_unfavorably_divergent_class() {
    assert_eq!(
        make_cycle_case().with_losses().expect_rejected(make_valid_certificate()),
        Rejection::NoGain
    );
}

#[test]
fn rejects_a_divergence_under_a_discount() {
    assert_eq!(
        Case { discount: parse_constant("0.99"), ..make_cycle_case() }
            .expect_rejected(make_valid_certificate()),
        Rejection::Malformed
    );
}

#[test]
fn rejects_a_node_or_a_choice_that_does_not_exist() {
    for member in [(3, 0, "0"), (u32::MAX, 0, "0"), (1, 1, "0"), (0, u32::MAX, "0")] {
        assert_eq!(
            make_cycle_case().expect_rejected(make_divergence(&[member])),
            Rejection::Malformed
        );
    }
}

#[test]
fn rejects_an_empty_class() {
    assert_eq!(make_cycle_case().expect_rejected(make_divergence(&[])), Rejection::NotRecurrent);
}

#[test]
fn rejects_class_that_is_not_closed() {
    assert_eq!(
        make_cycle_case().expect_rejected(make_divergence(&[(0, 0, "0")])),
        Rejection::NotRecurrent
    );
}

#[test]
fn rejects_a_class_that_may_end() {
    let rejection = make_case(&["1 0@0.999"], "1").expect_rejected(make_divergence(&[(0, 0, "0")]));
    assert_eq!(rejection, Rejection::NotRecurrent);
}

#[test]
fn rejects_gain_at_transient_node() {
    let class = make_divergence(&[(0, 2, "-1"), (2, 0, "0")]);
    assert_eq!(make_cycle_case().expect_rejected(class), Rejection::NotRecurrent);
}

#[test]
fn rejects_a_node_that_is_listed_twice() {
    let class = make_divergence(&[(0, 0, "0"), (1, 0, "-1"), (1, 0, "-1")]);
    assert_eq!(make_cycle_case().expect_rejected(class), Rejection::NotRecurrent);
}

#[test]
fn rejects_two_classes_as_one() {
    let class = make_divergence(&[(2, 0, "0"), (0, 0, "0"), (1, 0, "-1")]);
    assert_eq!(make_cycle_case().expect_rejected(class), Rejection::NotRecurrent);
}

#[test]
fn rejects_potentials_with_negative_residual() {
    assert_eq!(
        make_cycle_case().expect_rejected(make_divergence(&[(0, 0, "0"), (1, 0, "0")])),
        Rejection::NoGain
    );
}

#[test]
fn rejects_a_class_whose_gain_is_zero() {
    assert_eq!(
        make_cycle_case().expect_rejected(make_divergence(&[(2, 0, "5")])),
        Rejection::NoGain
    );
}

#[test]
fn rejects_a_potential_with_a_pole() {
    let cell = parse_cell("p in (0, 1)").to_sample_cell().unwrap();
    let param = Number::from_variable(&cell.variable(0));
    let pole = (&param - parse_constant("1/2")).reciprocal();
    let graph = build_graph(&[vec![(param, vec![(NodeId::new(0), Number::one())])]]);
    let certificate = Certificate::Divergence { class: vec![(NodeId::new(0), 0, pole)] };
    assert_eq!(
        Case { cell, graph, ..make_cycle_case() }.expect_rejected(certificate),
        Rejection::Pole(NodeId::new(0))
    );
}

#[test]
fn rejects_potential_valid_only_in_current_cell() {
    let cell = parse_cell("p in (0, 1)");
    let class = vec![
        (NodeId::new(0), 0, Number::zero()),
        (NodeId::new(1), 0, -cell.param(0) - parse_constant("1")),
    ];
    let checked = Case { cell, ..make_cycle_case() }.check(Certificate::Divergence { class });
    assert_eq!(expect_undecided(checked.map_err(Stop::from)), "p is not a parameter here");
}
