//! Value tables, state distributions and reachability.

mod edge_cases;
mod history_tree;
mod identities;
