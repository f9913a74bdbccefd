//! Renders verdicts, proofs, errors and graphics. No code here affects a verdict.

mod controller;
mod diagnostic;
mod export;
mod graphics;
mod number;
mod report;
mod solution;
mod terminal;
mod value;

#[doc(hidden)]
pub use controller::ControllerView;
pub use diagnostic::render_diagnostic;
#[doc(hidden)]
pub use export::{ExplicitModel, ExportedText, render_cassandra, render_prism};
#[cfg(feature = "graphics")]
pub use graphics::{Curve, Plot};
pub use graphics::{Diagram, TreeAnnotations, TreeLabeler};
pub use report::{Format, RunResults, StreamRenderer, report};
#[doc(hidden)]
pub use solution::{
    ActionDirection, SolutionReport, StateSolution, StateValue, render_solutions_json,
    render_solutions_text,
};
pub use terminal::Colour;
pub use value::{render_pieces_json, render_pieces_text};

/// Compiles the examples of `docs/ci.md` as doctests.
#[cfg(doctest)]
#[doc = include_str!("../../docs/ci.md")]
struct CiDocExamples;
