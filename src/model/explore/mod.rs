//! State-space exploration: everything that builds an explicit model.

mod adversary_enumerator;
mod belief_generator;
mod belief_mdp;
mod explorer;
mod game_table;
mod induced_chain;
mod long_paths;
mod product;
mod product_state_interner;
mod state_generator;
mod subspace;
mod supports;
mod supra_mdp;
pub mod trace_equivalence;
mod worklist;

pub use adversary_enumerator::{InitialChoice, list_initial_choices};
pub use belief_generator::BeliefGenerator;
pub use belief_mdp::{BeliefMdp, ObservedTransition};
pub use explorer::{ExplorationLimit, Explorer, LabeledEdge, NextStateGenerator, RootNode};
pub use game_table::{AdversaryChoice, GameSuccessor, GameTable, RootChoice};
pub use induced_chain::InducedChain;
pub use long_paths::probe_long_paths;
pub use product::{PolicyProduct, ProductState, ProductTransition};
pub use state_generator::StateGenerator;
pub(super) use subspace::{SparseVector, Subspace};
pub use supports::{list_initial_supports, list_successor_supports};
pub use supra_mdp::{Pick, PickOutcome, SupraAction, SupraMdp};
pub use worklist::Worklist;
