//! Maximin gains of supra-MDPs, and the learnability of classes of them.

mod properties;
mod queries;
mod rejections;
mod shortcuts;
mod tabular;
