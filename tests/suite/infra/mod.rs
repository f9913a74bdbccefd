//! Hypotheses, updates and policy-dependent environments.

mod canonical;
mod causality;
mod edge_cases;
mod errors;
mod maximin_bounds;
mod predictor_optima;
mod properties;
