//! What queries report for a proof, besides the evidence of the analyses.

use std::cmp::Ordering;

use crate::analysis::evidence::Observer;
use crate::compile::prism::PathOperator;
use crate::math::{Cell, Number, ParametricRegion, Real};
use crate::model::{Comparison, QueryCall, QuerySignature, Value};

pub enum QueryEvent<'a> {
    /// The `result` of a `call` that the statement makes.
    Result {
        signature: &'a QuerySignature,
        call: &'a QueryCall<'a>,
        result: &'a Value,
    },
    /// A comparison on which the verdict rests.
    Comparison(Comparison),
    /// Whether a formula of a PRISM property `holds` in `state`, and the values of its operators.
    PropertyAtState {
        state: &'a str,
        operators: &'a [(&'a PathOperator, &'a Value)],
        holds: bool,
    },
    /// The discount is set to this number, which is infinitesimally below 1.
    DiscountNearOne(&'a Number),
    /// The parameter `name` is set to `value`, which is infinitesimally near a limit point.
    LimitSubstitution {
        name: &'a str,
        value: &'a Number,
    },
    Limit {
        name: &'a str,
        point: &'a Value,
        limit: &'a Value,
    },
    /// The `derivative` in the parameter `name` of an expression that has `value` in the cell. Unless
    /// `is_interior`, it is a limit of difference quotients.
    Derivative {
        name: &'a str,
        value: &'a Real,
        derivative: &'a Number,
        is_interior: bool,
    },
    /// The value of an expression in each part of the range of the parameter `name`.
    Partition {
        name: &'a str,
        parts: &'a [(Cell, Value)],
    },
    /// Like `Partition`, for `regions` that depend on the other parameters.
    Slices {
        name: &'a str,
        regions: &'a [ParametricRegion],
        values: &'a [Value],
    },
    Threshold(&'a Real),
    Extremum {
        name: &'a str,
        direction: Ordering,
        value: &'a Real,
        attained_on: &'a ParametricRegion,
    },
}

/// An [`Observer`] that also receives [`QueryEvent`]s. It returns nothing, so it cannot change a
/// verdict.
pub trait QueryObserver: Observer {
    /// Receives `event`.
    fn record_event(&self, event: QueryEvent<'_>);
}
