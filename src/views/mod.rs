//! The computations of `tree`, `solve` and `plot`, without input or output. The command line and the
//! playground share them. No code here affects a verdict.

mod diagram;
mod error;
mod model;
mod plot;
mod solution;
mod solve;
mod state_table;
mod step_table;
mod tree_annotation;

pub use diagram::{ModelDiagram, RenderedView, TreeArguments, render_diagram};
pub use error::ViewError;
pub use model::{Horizon, ModelOptions, ModelSelection, SelectedModel};
pub use plot::build_plot;
pub use solve::{compute_solutions, render_graphic};
