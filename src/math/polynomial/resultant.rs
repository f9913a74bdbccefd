//! Elimination of a variable from two polynomials.

use num_traits::{One, Zero};

use super::{Multivariate, Variable, dense};
use crate::math::work_limit::{WorkLimit, WorkLimitExceeded};

impl Multivariate {
    /// The resultant of `self` and `other` in `variable`, up to sign, by Collins's subresultant
    /// sequence.
    pub fn compute_resultant(
        &self,
        other: &Self,
        variable: &Variable,
        work_limit: &mut WorkLimit,
    ) -> Result<Self, WorkLimitExceeded> {
        let (mut dividend, mut short) =
            (self.coefficients_in(variable), other.coefficients_in(variable));
        if dividend.len() < short.len() {
            std::mem::swap(&mut dividend, &mut short);
        }
        let (mut leading, mut scale) = (Self::one(), Self::one());
        while let [_, .., next_leading] = &short[..] {
            let degree_difference = dividend.len() - short.len();
            let divisor = leading.multiply_with_limit(
                &scale.pow_with_limit(degree_difference, work_limit)?,
                work_limit,
            )?;
            let remainder = compute_pseudo_remainder(dividend, &short, work_limit)?;
            let remainder = remainder
                .iter()
                .map(|c| c.divide_with_limit(&divisor, work_limit))
                .collect::<Result<_, _>>()?;
            leading = next_leading.clone();
            scale = update_scale(&scale, &leading, degree_difference, work_limit)?;
            (dividend, short) = (short, remainder);
        }
        short.first().map_or(Ok(Self::zero()), |last| {
            update_scale(&scale, last, dividend.len() - 1, work_limit)
        })
    }

    /// `self * other`, charged to `work_limit`.
    pub fn multiply_with_limit(
        &self,
        other: &Self,
        work_limit: &mut WorkLimit,
    ) -> Result<Self, WorkLimitExceeded> {
        work_limit.charge_work(self.estimate_product_cost(other))?;
        Ok(self * other)
    }

    fn divide_with_limit(
        &self,
        divisor: &Self,
        work_limit: &mut WorkLimit,
    ) -> Result<Self, WorkLimitExceeded> {
        work_limit.charge_work(self.estimate_product_cost(divisor) / 2)?;
        Ok(self.divide_exact(divisor))
    }

    fn pow_with_limit(
        &self,
        exponent: usize,
        work_limit: &mut WorkLimit,
    ) -> Result<Self, WorkLimitExceeded> {
        (0..exponent).try_fold(Self::one(), |power, _| power.multiply_with_limit(self, work_limit))
    }
}

/// `leading^degree_difference / scale^(degree_difference - 1)`.
fn update_scale(
    scale: &Multivariate,
    leading: &Multivariate,
    degree_difference: usize,
    work_limit: &mut WorkLimit,
) -> Result<Multivariate, WorkLimitExceeded> {
    match degree_difference {
        0 => Ok(scale.clone()),
        _ => leading.pow_with_limit(degree_difference, work_limit)?.divide_with_limit(
            &scale.pow_with_limit(degree_difference - 1, work_limit)?,
            work_limit,
        ),
    }
}

/// The remainder after the dividend is multiplied by the leading coefficient of `divisor` once per
/// division step.
fn compute_pseudo_remainder(
    mut remainder: Vec<Multivariate>,
    divisor: &[Multivariate],
    work_limit: &mut WorkLimit,
) -> Result<Vec<Multivariate>, WorkLimitExceeded> {
    let (lower, leading) = (&divisor[..divisor.len() - 1], &divisor[divisor.len() - 1]);
    while remainder.len() > lower.len() {
        let highest = remainder.pop().unwrap_or_default();
        for coefficient in &mut remainder {
            *coefficient = coefficient.multiply_with_limit(leading, work_limit)?;
        }
        for (target, term) in remainder.iter_mut().rev().zip(lower.iter().rev()) {
            *target -= highest.multiply_with_limit(term, work_limit)?;
        }
    }
    dense::trim_zeros(&mut remainder);
    Ok(remainder)
}
