//! Formats a cell as the constraints that distinguish it from the full parameter space.

use std::fmt;

use num_bigint::BigInt;

use super::Cell;
use crate::math::Relation;
use crate::math::polynomial::Multivariate;

/// Formats the comparison of `polynomial` with 0, with each term on the side where it is positive.
fn format_condition(polynomial: &Multivariate, relation: Relation) -> String {
    let left = polynomial.map_coefficients(&|coefficient| coefficient.max(&BigInt::ZERO).clone());
    let right = &left - polynomial;
    let right_goes_first = right.main_variable().is_some() && right.variables() < left.variables();
    let (left, relation, right) =
        if right_goes_first { (right, relation.reversed(), left) } else { (left, relation, right) };
    format!(
        "{} {} {}",
        left.to_expanded_source(),
        relation.to_string().replace("==", "="),
        right.to_expanded_source()
    )
}

impl fmt::Display for Cell {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let conditions = &self.constraints().conditions;
        let mut displayed: Vec<usize> = self.list_restricted_params().collect();
        if displayed.is_empty() && conditions.is_empty() && self.infinitesimals.is_none() {
            displayed.extend(0..self.params().len());
        }
        let intervals = displayed
            .iter()
            .map(|&index| self.interval(index).format_condition(&self.params()[index].name));
        let conditions = conditions
            .iter()
            .filter_map(|(c, signs)| Some(format_condition(c, signs.to_relation()?)));
        let infinitesimals =
            self.infinitesimals().iter().map(|infinitesimal| match &infinitesimal.substitution {
                Some((index, value)) => {
                    format!(
                        "{} = {value} for small {} > 0",
                        self.params()[*index].name,
                        infinitesimal.variable
                    )
                }
                None => format!("small {} > 0", infinitesimal.variable),
            });
        formatter
            .pad(&intervals.chain(conditions).chain(infinitesimals).collect::<Vec<_>>().join(", "))
    }
}

impl fmt::Debug for Cell {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Cell({self})")
    }
}
