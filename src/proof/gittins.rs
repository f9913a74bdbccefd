//! The proof of a Gittins index.

use super::ProofBuilder;
use super::steps::{code, sentence};
use crate::analysis::gittins::Evidence;

pub(super) fn write_evidence(builder: &ProofBuilder<'_>, Evidence { arm, sense }: Evidence<'_>) {
    builder.add_derivation(|_| {
        vec![sentence![
            "The Gittins index of ",
            code(&arm.name),
            format!(
                " is the {} discounted {sense} per unit of discounted time, over the stopping \
                 times. An agent that restarts the arm whenever it stops gets that rate forever. \
                 So the index is the normalized optimal value if each step may ",
                sense.optimum_adjective()
            ),
            code("continue"),
            " from the current state or ",
            code("restart"),
            " from the initial one."
        ]]
    });
}
