//! Gains, traps and learnability.

mod average_reward;
mod credal_properties;
mod credal_sets;
mod properties;
mod queries;
mod rejections;
mod tabular;
