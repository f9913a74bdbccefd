//! The history tree and its merged graph, as petgraph graphs with exact probabilities.
//!
//! It is drawn for users, and is the reference implementation for tests of the optimised code. So
//! it uses only [`Environment`] and [`Policy`], and favours simplicity over speed.
//!
//! ```
//! use rlproof::claims::Problem;
//! use rlproof::model::tree::Unfolding;
//! use rlproof::model::Allowance;
//!
//! let text = "actions toss\nobservations H, T
//!             environment Coin { step(a) { observe ~ {H: 1/3, T: 2/3} } }";
//! let mut problem = Problem::parse("coin.rlp".as_ref(), text, &[])?;
//! let coin = problem.expression("coin", "Coin", &[])?;
//! let probabilities = problem.in_cells(
//!     &rlproof::solve::Solvers,
//!     &Allowance::default(),
//!     |scope| {
//!         let coin = scope.environment(&scope.evaluate(&coin, &[])?, None)?;
//!         let tree = Unfolding::new(&*coin, 2).tree(scope.context)?;
//!         Ok(tree.leaves().map(|leaf| leaf.chance.to_string()).collect::<Vec<_>>())
//!     },
//!     |_| false,
//! )?;
//! assert_eq!(probabilities[0].1, ["1/9", "2/9", "2/9", "4/9"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod position;
mod unfolding;

use petgraph::graph::{DiGraph, NodeIndex};

pub use position::Position;
pub use unfolding::Unfolding;

use crate::math::Number;
use crate::model::core::Value;
#[cfg(doc)]
use crate::model::core::{Environment, Policy};

/// A history tree, or the graph in which its positions with equal futures are merged.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    /// The root has index 0, and the other nodes follow in breadth-first order.
    pub graph: DiGraph<TreeNode, TreeEdge>,
}

/// A node of a [`Tree`].
#[derive(Clone, Debug)]
pub enum TreeNode {
    /// A random draw before the first action: of a member, or of the initial observation.
    InitialChance,
    /// A history. The agent acts next, unless this is a leaf.
    Position(Position),
    /// The agent has taken this action, and the environment steps next.
    Action(Value),
}

/// An edge of a [`Tree`].
#[derive(Clone, Debug)]
pub enum TreeEdge {
    /// A member of a mixture is sampled.
    Member {
        /// Its index.
        index: usize,
        /// Its weight.
        probability: Number,
    },
    /// The agent receives an initial observation.
    InitialObservation {
        /// The observation.
        observation: Option<Value>,
        /// Its probability.
        probability: Number,
    },
    /// The agent acts.
    Action {
        /// The probability that the policy takes the action; `None` if there is no policy.
        probability: Option<Number>,
    },
    /// The environment steps.
    Observation {
        /// The observation.
        observation: Value,
        /// The joint probability of the observation and the termination flag.
        probability: Number,
        /// The expected payoff of the step, conditional on both.
        payoff: Number,
    },
}

impl Tree {
    /// Each position, with its node.
    pub fn positions(&self) -> impl Iterator<Item = (NodeIndex, &Position)> {
        self.graph.node_indices().filter_map(|node| match &self.graph[node] {
            TreeNode::Position(position) => Some((node, position)),
            _ => None,
        })
    }

    /// Whether `node` has no successor: the episode has terminated, or the depth limit is reached.
    pub fn is_leaf(&self, node: NodeIndex) -> bool {
        self.graph.neighbors(node).next().is_none()
    }

    /// The positions at the leaves.
    pub fn leaves(&self) -> impl Iterator<Item = &Position> {
        self.positions().filter(|(node, _)| self.is_leaf(*node)).map(|(_, position)| position)
    }
}
