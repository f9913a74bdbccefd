mod fast_paths;
mod infinitesimals;
mod multivariate;
mod univariate;

use crate::math::examples::parse_number;
use crate::math::{Cell, Relation, SignError};

const RELATIONS: [Relation; 6] = [
    Relation::Less,
    Relation::AtMost,
    Relation::Equal,
    Relation::Unequal,
    Relation::AtLeast,
    Relation::Greater,
];

/// Decides a comparison such as `p * q <= 1/4`.
fn evaluate_comparison(cell: &Cell, comparison: &str) -> Result<bool, SignError> {
    let sides = |relation| Some((relation, comparison.split_once(&format!(" {relation} "))?));
    let (relation, (left, right)) = RELATIONS.into_iter().find_map(sides).unwrap();
    cell.compare(&parse_number(cell, left), relation, &parse_number(cell, right))
}

/// Each part into which `comparison` splits `full_cell`, with its result there, as text.
fn describe_parts(full_cell: &Cell, comparison: &str) -> Vec<String> {
    let parts = crate::math::examples::evaluate_on_parts(full_cell, &|cell| {
        evaluate_comparison(cell, comparison)
    });
    parts.iter().map(|(cell, result)| format!("{cell}: {result}")).collect()
}
