//! For arbitrary certificates, the kernel does not panic and accepts only correct values.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::math::Variable;

const NODES: &[&str] = &["0 0 | 0 1 | 1 2", "1 | 0 0", "-1 2"];

fn generate_number() -> impl Strategy<Value = Number> {
    let (known, foreign) = (Variable::new(0, "p"), Variable::new(usize::MAX, "q"));
    let constants = ["0", "1", "1", "1", "1/2", "-2", "1e3000", "-1e-3000"].map(parse_constant);
    let functions =
        [known, foreign].map(|x| (Number::from_variable(&x) - parse_constant("1/2")).reciprocal());
    select([&constants[..], &functions[..]].concat())
}

fn generate_certificate() -> impl Strategy<Value = Certificate> {
    let index = || select(&[0, 0, 0, 1, 1, 2, u32::MAX][..]);
    let length = || select(&[3, 3, 3, 3, 3, 3, 0, 4][..]);
    let optimum = (length(), length())
        .prop_flat_map(move |(values, indices)| {
            (vec(generate_number(), values), vec(index(), indices))
        })
        .prop_map(|(values, policy)| make_symbolic_optimum(&values, &policy));
    let class = vec((index().prop_map(NodeId::from), index(), generate_number()), 0..4);
    prop_oneof![4 => optimum, 1 => class.prop_map(|class| Certificate::Divergence { class })]
}

proptest! {
    #![proptest_config(make_seeded_config(2000))]

    #[test]
    fn only_the_true_values_are_accepted(certificate in generate_certificate()) {
        for (discount, expected) in [("1", "1"), ("1/2", "1/2")] {
            let case = Case { cell: parse_cell("p in (0, 1)"), ..make_case(NODES, discount) };
            match case.check(certificate.clone()) {
                Ok(OptimalReturns::Bounded(optimum)) => prop_assert_eq!(optimum.value(NodeId::new(0)), Some(parse_constant(expected))),
                Ok(other) => prop_assert!(false, "accepted {other:?}"),
                Err(_) => {}
            }
        }
    }
}

#[test]
fn oversized_values_exceed_budget_before_summation() {
    let cell = parse_cell("p in (0, 1); q in (0, 1)");
    let high_degree = |param| (cell.param(param).pow(5000) + Number::one()).reciprocal();
    let certificate =
        make_symbolic_optimum(&[high_degree(0), high_degree(1), Number::zero()], &[1, 0, 0]);
    let result = Case { cell, ..make_case(NODES, "1/2") }.check(certificate);
    assert!(matches!(result, Err(Failure::Stopped(Stop::Undecided(_)))));
}
