//! The payoffs that floating-point policy iteration maximises.

use crate::model::{ChoiceId, NodeId, SparseMdp};

/// The payoff of each option. Greater is better.
pub trait Payoffs {
    fn get_choice_payoff(&self, graph: &SparseMdp, choice: ChoiceId) -> f64;
    fn get_stopping_payoff(&self, node: NodeId) -> f64;
}

/// The graph's own payoffs, by the index of their number.
pub struct GraphPayoffs(pub Vec<f64>);

impl Payoffs for GraphPayoffs {
    #[inline]
    fn get_choice_payoff(&self, graph: &SparseMdp, choice: ChoiceId) -> f64 {
        self.0[graph.choice(choice).payoff as usize]
    }

    fn get_stopping_payoff(&self, _: NodeId) -> f64 {
        0.0
    }
}

/// Bellman residuals as payoffs (potential-based shaping). They shift every policy's values by the
/// same amounts, so optimal policies are unchanged.
pub struct ShapedPayoffs {
    pub choices: Vec<f64>,
    pub stops: Vec<f64>,
}

impl Payoffs for ShapedPayoffs {
    #[inline]
    fn get_choice_payoff(&self, _: &SparseMdp, choice: ChoiceId) -> f64 {
        self.choices[choice]
    }

    fn get_stopping_payoff(&self, node: NodeId) -> f64 {
        self.stops[node]
    }
}
