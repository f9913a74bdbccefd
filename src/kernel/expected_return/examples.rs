//! Small graphs for tests.

use num_traits::{One, Zero};

use crate::math::Number;
use crate::math::examples::parse_rational;
use crate::model::{MdpBuilder, NodeId, SparseMdp};

/// A choice: its payoff, and its successor nodes with their probabilities. The run terminates with
/// the remaining probability.
pub type Row = (Number, Vec<(NodeId, Number)>);

/// Parses `text` as a rational constant.
pub fn parse_constant(text: &str) -> Number {
    parse_rational(text).into()
}

/// The graph with these choices at each node.
pub fn build_graph(nodes: &[Vec<Row>]) -> SparseMdp {
    let mut builder = MdpBuilder::default();
    for choices in nodes {
        for (action, (payoff, transitions)) in choices.iter().enumerate() {
            transitions.iter().for_each(|(target, probability)| {
                builder.add_outcome(probability, payoff, Some(*target))
            });
            let termination_probability = Number::one()
                - transitions.iter().map(|(_, probability)| probability).sum::<Number>();
            if !termination_probability.is_zero() {
                builder.add_outcome(&termination_probability, payoff, None);
            }
            builder.finish_choice(action);
        }
        builder.finish_node();
    }
    builder.into_mdp()
}

/// Parses a graph from one string per node. `"3 | 0 1@1/2 2@1/2"` has two choices: one pays 3 and
/// terminates, the other pays 0 and leads to node 1 or 2. An omitted probability is 1.
pub fn parse_graph(nodes: &[&str]) -> SparseMdp {
    let edge = |text: &str| {
        let (target, probability) = text.split_once('@').unwrap_or((text, "1"));
        (NodeId::new(target.parse().unwrap()), parse_constant(probability))
    };
    let row = |text: &str| {
        let mut tokens = text.split_whitespace();
        (parse_constant(tokens.next().unwrap()), tokens.map(edge).collect())
    };
    build_graph(&nodes.iter().map(|node| node.split('|').map(row).collect()).collect::<Vec<_>>())
}
