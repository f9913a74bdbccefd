//! Writes the reasons for a refutation.

use super::builder::{CellProof, ProofBuilder};
use super::comparisons;
use super::steps::{Step, code, sentence};
use crate::math::{Cell, Number, Param, Witness};

/// The equations substituted in `cell`, then the counterexamples, then the compared values.
pub fn write_reasons(
    builder: &ProofBuilder<'_>,
    cell: &Cell,
    cell_proof: &CellProof,
    witness: &Witness,
) -> Vec<Step> {
    let compared = cell_proof.comparisons.iter();
    let values = compared.flat_map(|comparison| {
        comparisons::write_refuting_comparison(builder, comparison, witness)
    });
    let mut reasons: Vec<Step> = cell_proof.counterexamples.iter().cloned().chain(values).collect();
    if !reasons.is_empty() {
        reasons.splice(..0, describe_substitutions(cell));
    }
    reasons
}

/// States the parameters that `cell` replaces by functions of others. The witness states constant
/// ones.
fn describe_substitutions(cell: &Cell) -> Option<Step> {
    let format_equation = |(index, param): (usize, &Param)| {
        let value = cell.param(index);
        let is_substituted =
            !value.is_constant() && value != Number::from_variable(&cell.variable(index));
        is_substituted.then(|| format!("{} = {value}", param.name))
    };
    let equations: Vec<String> =
        cell.params().iter().enumerate().filter_map(format_equation).collect();
    (!equations.is_empty()).then(|| sentence!["Substitute ", code(equations.join(", ")), "."])
}
