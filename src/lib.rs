//! Proves or refutes claims about reinforcement learning, exactly.
//!
//! [`check`] and [`evaluate`] go from text to an answer in one call. `docs/library.md` covers
//! errors, [`Mdp::from_arrays`], imports, cancellation and the Cargo features.
//!
//! ```
//! assert_eq!(rlproof::evaluate("let p = 0.1", "3 * p")?.to_string(), "3/10");
//! # Ok::<(), rlproof::Error>(())
//! ```
//!
//! A [`claims::Problem`] is compiled from the problem language. Checking it asks a
//! [`kernel::Prover`] for certificates, which the [`kernel`] checks, and gives a [`claims::Report`].
//!
//! ```
//! use rlproof::claims::{Options, Problem, Status};
//! use rlproof::solve::Solvers;
//!
//! let text = "
//!     actions stay, leave
//!     param gamma in [0, 1)
//!     objective reward, discount gamma
//!     mdp Job {
//!       var day = 0
//!       step(a) { if a == stay { reward 1 } else { reward 2; terminate } }
//!     }
//!     claim optimal(always(stay), Job) == (gamma >= 1/2)
//! ";
//! let report = Problem::parse("job.rlp".as_ref(), text, &[])?.check(&Solvers, &Options::default())?;
//! assert_eq!(report.status(), Status::AsWritten);
//! # Ok::<(), rlproof::claims::BadInput>(())
//! ```
//!
//! [`render::report`] writes the verdicts and proofs as text, Markdown, LaTeX or JSON.
//!
//! # Models written in Rust
//!
//! Implement [`model::Environment`] or [`model::Policy`], and pass it to an expression as a variable.
//!
//! ```
//! use std::sync::Arc;
//!
//! use rlproof::claims::Problem;
//! use rlproof::math::Number;
//! use rlproof::model::*;
//!
//! /// Pays 1 a step, and ends each time with chance 1/3.
//! struct Leak(Vec<Value>);
//!
//! impl Environment for Leak {
//!     fn actions(&self) -> &[Value] {
//!         &self.0
//!     }
//!
//!     fn start(&self, _: &Context<'_>) -> Result<Vec<Start>, Stop> {
//!         Ok(vec![Start { chance: 1.into(), state: Vec::new(), opening: None }])
//!     }
//!
//!     fn step(&self, state: &[Value], _: usize, outcomes: &mut Outcomes, _: &Context<'_>) -> Result<(), Stop> {
//!         for (thirds, ends) in [(2, false), (1, true)] {
//!             outcomes.push(Number::ratio(thirds, 3), 1.into(), Some(ends.into()), state, ends);
//!         }
//!         Ok(())
//!     }
//! }
//!
//! // The recipe names the model in messages and proofs.
//! let leak = Arc::new(Leak(vec![Value::symbol("wait")]));
//! let leak = Object::environment(Recipe::built_in("Leak", &[]), leak).into();
//!
//! let mut problem = Problem::parse("leak.rlp".as_ref(), "objective reward", &[])?;
//! let question = problem.expression("question", "optimal_value(mu)", &["mu"])?;
//! let pieces = problem.evaluate(&question, &[leak], &rlproof::solve::Solvers, &Allowance::default())?;
//! assert_eq!(pieces[0].value, 3.into());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`model::tree`] unfolds any environment and policy into a petgraph history tree.

mod analysis;
#[cfg(feature = "solvers")]
mod api;
mod certificate;
pub mod claims;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod compile;
pub mod diagnostic;
mod error;
mod formats;
pub mod kernel;
#[cfg(feature = "cli")]
mod lean;
pub mod math;
mod mdp;
pub mod model;
mod parallel;
mod proof;
mod queries;
pub mod render;
#[cfg(feature = "solvers")]
pub mod solve;
mod syntax;
#[cfg(all(feature = "graphics", feature = "solvers"))]
#[doc(hidden)]
pub mod views;

#[cfg(feature = "solvers")]
pub use api::{Answer, check, evaluate};
#[doc(inline)]
pub use compile::{FileSystemLoader, MemoryLoader, SourceLoader};
pub use error::{Error, Location};
#[doc(hidden)]
pub use formats::{NumberReader, SparseOutcome, SparseTable};
pub use mdp::Mdp;

/// Runs the examples of the manual's page on the library.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryManual;
