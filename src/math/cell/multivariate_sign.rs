//! Signs of multivariate functions: factor, test each sign class for feasibility, and split on one
//! factor.

use std::sync::PoisonError;

use num_traits::One;

use super::sign::{SignClasses, find_sign_class};
use super::{Cell, SignError, Split, search};
use crate::math::polynomial::Multivariate;
use crate::math::signs::SignSet;
use crate::math::work_limit::WorkLimit;
use crate::math::{Number, Variable};

/// The maximum number of multivariate conditions in a cell.
const MAX_CONDITIONS: usize = 24;

impl Cell {
    pub(super) fn classify_multivariate_sign(
        &self,
        number: &Number,
        sign_classes: SignClasses,
    ) -> Result<SignSet, SignError> {
        let (numerator, denominator) = number.to_parts();
        let denominator_signs = self.bound_signs(&denominator);
        if denominator_signs.is_subset(SignSet::NONZERO) {
            if let Some(sign_class) =
                find_sign_class(sign_classes, self.bound_signs(&numerator) * denominator_signs)
            {
                return Ok(sign_class);
            }
        } else if self.is_zero(&number.denominator())? {
            return Err(SignError::division_by_zero());
        }
        // The quotient has the sign of the product, from which factors of known sign can be
        // removed.
        let (mut determined_sign, mut undetermined) = (SignSet::POSITIVE, Vec::new());
        for (factor, power) in
            [self.factor_polynomial(&numerator)?, self.factor_polynomial(&denominator)?].concat()
        {
            let signs = self.bound_signs(&factor).pow(power);
            if signs.as_single().is_some() {
                determined_sign = determined_sign * signs;
            } else {
                undetermined.push((factor, 2 - power % 2, signs));
            }
        }
        let known = undetermined
            .iter()
            .fold(determined_sign, |signs, (.., factor_signs)| signs * *factor_signs);
        if let Some(sign_class) = find_sign_class(sign_classes, known) {
            return Ok(sign_class);
        }
        let product: Multivariate =
            undetermined.iter().map(|(factor, power, _)| factor.pow(*power)).product();
        let product_classes: Vec<SignSet> =
            sign_classes.iter().map(|&sign_class| sign_class * determined_sign).collect();
        if product.variables().len() == 1 {
            return Ok(self.classify_sign(&Number::from_polynomial(product), &product_classes)?
                * determined_sign);
        }
        let possible = product_classes.iter().map(|&signs| signs & (known * determined_sign));
        let possible: Vec<SignSet> =
            possible.filter(|&signs| self.may_be_feasible(&product, signs)).collect();
        let signs = match (&possible[..], &undetermined[..]) {
            ([only], _) => *only * determined_sign,
            ([], _) | (_, [(_, 1, _)]) => return Err(self.split_on_factor(&product, &possible)),
            _ => {
                let mut signs = determined_sign;
                for (factor, power, _) in undetermined {
                    signs = signs
                        * SignSet::from(self.sign(&Number::from_polynomial(factor))?).pow(power);
                    if find_sign_class(sign_classes, signs * SignSet::ANY).is_some() {
                        break;
                    }
                }
                signs
            }
        };
        Ok(find_sign_class(sign_classes, signs).expect("the signs lie within one answer"))
    }

    /// The factors of `polynomial` with their multiplicities, including the constant. The cell's
    /// conditions are tried as divisors.
    fn factor_polynomial(
        &self,
        polynomial: &Multivariate,
    ) -> Result<Vec<(Multivariate, usize)>, SignError> {
        WorkLimit::maximum().charge_work(polynomial.estimate_factoring_cost())?;
        let (constant, coprime_factors) = polynomial.factorize();
        let mut factors = vec![(constant.into(), 1)];
        for (mut remaining, power) in coprime_factors {
            // A factor that is itself a condition is not divided, so that the same split is not
            // requested again.
            for divisor in self.constraints().conditions.keys() {
                if let Some(quotient) = remaining
                    .divide(divisor)
                    .filter(|_| !self.constraints().conditions.contains_key(&remaining))
                {
                    factors.push((divisor.clone(), power));
                    remaining = quotient;
                }
            }
            factors.push((remaining, power));
        }
        // Splitting on a univariate factor is cheapest, so those come first.
        factors.sort_by_key(|(factor, _)| factor.variables().len());
        Ok(factors)
    }

    /// A superset of the signs of `polynomial` in the cell, computed without a search.
    fn bound_signs(&self, polynomial: &Multivariate) -> SignSet {
        let on_box = self
            .constraints()
            .domain
            .bound_signs(polynomial, &mut WorkLimit::from_divisor(10))
            .unwrap_or(SignSet::ANY);
        on_box & self.constraints().conditions.get(polynomial).copied().unwrap_or(SignSet::ANY)
    }

    /// Returns false only if it proves that `polynomial` has none of `signs` anywhere in the cell.
    pub(super) fn may_be_feasible(&self, polynomial: &Multivariate, signs: SignSet) -> bool {
        let cache = || self.data.feasibility_cache.lock().unwrap_or_else(PoisonError::into_inner);
        let condition = (polynomial.clone(), signs);
        let cached = cache().get(&condition).copied();
        cached.unwrap_or_else(|| {
            let may_be_feasible = signs != SignSet::NONE
                && !search::is_infeasible(
                    &self.constraints().domain,
                    &self.constraints().conditions,
                    &condition,
                );
            cache().insert(condition, may_be_feasible);
            may_be_feasible
        })
    }

    /// Splits the cell into one part for each of the sign `sets` of `factor`. If `sets` is empty,
    /// the cell has been proved empty.
    fn split_on_factor(&self, factor: &Multivariate, sets: &[SignSet]) -> SignError {
        if self.constraints().conditions.len() >= MAX_CONDITIONS {
            return SignError::Unknown(format!(
                "the result depends on more than {MAX_CONDITIONS} conditions on several parameters"
            ));
        }
        let part = |&signs: &SignSet| {
            let mut shape = self.constraints().clone();
            shape.conditions.insert(factor.clone(), signs);
            if let Some((variable, value)) =
                (signs == SignSet::ZERO).then(|| self.solve_linear_factor(factor)).flatten()
            {
                shape.add_substitution(&variable, value);
            }
            Cell::from(shape)
        };
        SignError::Split(Split(sets.iter().map(part).collect()))
    }

    /// A parameter in which `factor` is linear with a nowhere-zero slope, and its value where
    /// `factor` is 0.
    fn solve_linear_factor(&self, factor: &Multivariate) -> Option<(Variable, Number)> {
        let linear = factor.variables().into_iter().rev().filter_map(|variable| {
            let [constant, slope] = factor.coefficients_in(variable).try_into().ok()?;
            self.bound_signs(&slope)
                .is_subset(SignSet::NONZERO)
                .then_some((variable, constant, slope))
        });
        let (variable, constant, slope) =
            linear.min_by_key(|(_, _, slope)| (slope.word_count(), !slope.is_one()))?;
        Some((variable.clone(), -Number::from_quotient(&constant, &slope)))
    }
}
