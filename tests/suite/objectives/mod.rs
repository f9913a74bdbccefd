//! Return statistics, the long-run average, constrained MDPs and Gittins indices.

mod average;
mod constrained;
mod gittins;
mod return_statistics;
mod symbolic;
