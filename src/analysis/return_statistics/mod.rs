//! The return as a random variable: its distribution, its moments, and the moments of its
//! importance-sampling estimate.

mod distribution;
mod importance_sampling;
mod moments;
mod payoff_chain;

use super::named_policy::NamedPolicy;
use super::rooted_environment::RootedEnvironment;
use crate::math::Number;
use crate::model::{NodeId, Objective, Value};

pub use distribution::compute_return_distribution;
pub use importance_sampling::compute_estimate_moment;
pub use moments::{compute_return_moment, compute_return_variance};
pub use payoff_chain::PayoffChain;

/// Specifies a random return.
#[derive(Clone, Copy)]
pub struct ReturnQuery<'a> {
    pub agent: &'a NamedPolicy,
    pub rooted: &'a RootedEnvironment,
    pub objective: &'a Objective,
}

/// A `finding` about the return of `query`.
pub struct Evidence<'a> {
    pub query: ReturnQuery<'a>,
    pub finding: Finding<'a>,
}

/// What is established about a return. Its numbers are normalised unless they are per node.
pub enum Finding<'a> {
    /// Each return with its probability. No payoff follows the first `step_count` steps.
    Distribution {
        probabilities: &'a [(Value, Number)],
        step_count: usize,
    },
    /// The moments, from order 0, under a finite horizon.
    FiniteHorizonMoments(&'a [Number]),
    /// For each order from 0, the moment from each node of `chain`.
    NodeMoments {
        chain: &'a PayoffChain,
        moments: &'a [Vec<Number>],
    },
    Variance {
        mean: &'a Number,
        second_moment: &'a Number,
    },
    /// The next finding is about the estimate's moment of `order`, for the policy `target`.
    Estimate {
        target: &'a NamedPolicy,
        order: usize,
    },
    /// The estimate's moment is summed over the steps of the horizon.
    FiniteHorizonEstimate,
    /// The estimate's moment from some nodes of `chain`.
    NodeEstimates {
        chain: &'a PayoffChain,
        order: usize,
        moments: &'a [(NodeId, Number)],
    },
    /// The paths from `node` have an infinite total weight. `cycle_weight` is a lower bound on that
    /// of the cycles through `node`. If `is_discounted`, the weight of a step includes the discount
    /// to the moment's order.
    DivergentEstimate {
        chain: &'a PayoffChain,
        node: NodeId,
        cycle_weight: Option<&'a Number>,
        is_discounted: bool,
    },
}
