//! Tests each rule with certificates that it accepts, and with ones that it rejects for the
//! expected reason.

mod any_certificate;
mod derived_values;
mod discounted;
mod divergent;
mod undiscounted;

use num_traits::{One, Zero};

use super::examples::{build_graph, parse_constant, parse_graph};
use super::*;
use crate::math::Cell;
use crate::math::examples::{make_seeded_config, parse_cell};
use crate::model::{Budget, MdpBuilder};

fn make_optimum(values: &[&str], policy: &[u32]) -> Certificate {
    make_symbolic_optimum(
        &values.iter().map(|value| parse_constant(value)).collect::<Vec<_>>(),
        policy,
    )
}

fn make_symbolic_optimum(values: &[Number], policy: &[u32]) -> Certificate {
    Certificate::Optimum {
        values: values.iter().map(Unreduced::from).collect(),
        policy: policy.to_vec(),
    }
}

fn make_divergence(class: &[(u32, u32, &str)]) -> Certificate {
    let member = |&(node, index, potential): &(u32, u32, &str)| {
        (node.into(), index, parse_constant(potential))
    };
    Certificate::Divergence { class: class.iter().map(member).collect() }
}

struct Case {
    graph: SparseMdp,
    discount: Number,
    sense: Sense,
    cell: Cell,
}

/// A case that maximises rewards and has no parameters.
fn make_case(nodes: &[&str], discount: &str) -> Case {
    Case {
        graph: parse_graph(nodes),
        discount: parse_constant(discount),
        sense: Sense::Reward,
        cell: Cell::default(),
    }
}

impl Case {
    fn with_losses(self) -> Case {
        Case { sense: Sense::Loss, ..self }
    }

    /// This case with a symbolic discount in the open interval from `low` to `high`.
    fn with_discount_range(self, low: &str, high: &str) -> Case {
        let cell = parse_cell(&format!("gamma in ({low}, {high})"));
        Case { discount: cell.param(0), cell, ..self }
    }

    fn check(&self, certificate: Certificate) -> Result<OptimalReturns, Failure<Rejection>> {
        let goal = Goal { graph: &self.graph, discount: &self.discount, sense: self.sense };
        check_returns(&goal, certificate, &Context::new(&self.cell, &Budget::default()))
            .map(|fact| fact.0)
    }

    #[track_caller]
    fn expect_accepted(&self, certificate: Certificate) -> Optimum {
        match self.check(certificate) {
            Ok(OptimalReturns::Bounded(optimum)) => optimum,
            other => panic!("expected an optimum, found {other:?}"),
        }
    }

    #[track_caller]
    fn expect_rejected(&self, certificate: Certificate) -> Rejection {
        match self.check(certificate) {
            Err(Failure::Rejected(rejection)) => rejection,
            other => panic!("expected a rejection, found {other:?}"),
        }
    }
}

fn make_not_attained(node: u32, action: u32, value: &str, backup: &str) -> Rejection {
    Rejection::NotAttained {
        node: node.into(),
        action,
        value: parse_constant(value),
        backup: parse_constant(backup),
    }
}

fn make_improvable(node: u32, action: u32, value: &str, backup: &str) -> Rejection {
    Rejection::Improvable {
        node: node.into(),
        action,
        value: parse_constant(value),
        backup: parse_constant(backup),
    }
}
