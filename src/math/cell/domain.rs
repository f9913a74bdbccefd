//! A box in parameter space, and Bernstein bounds on the signs of a polynomial on it.

use num_traits::{One, Zero};

use crate::math::polynomial::{
    Multivariate, compute_bernstein_coefficients, estimate_bernstein_cost, substitute_affine,
};
use crate::math::signs::SignSet;
use crate::math::work_limit::{WorkLimit, WorkLimitExceeded};
use crate::math::{Interval, Rational, Variable};

/// An interval for each parameter.
#[derive(Clone, Default)]
pub(super) struct Domain(pub Vec<Interval>);

impl Domain {
    pub fn get_interval(&self, variable: &Variable) -> &Interval {
        &self.0[variable.index()]
    }

    /// A superset of the signs that `polynomial` takes on the box.
    pub fn bound_signs(
        &self,
        polynomial: &Multivariate,
        work_limit: &mut WorkLimit,
    ) -> Result<SignSet, WorkLimitExceeded> {
        let Multivariate::Powers(variable, coefficients) = polynomial else {
            return Ok(polynomial.leading_sign().into());
        };
        let interval = self.get_interval(variable);
        let (low, high) = interval.compute_rational_hull();
        let endpoint_bits = low.iter().chain(&high).map(Rational::bits).max().unwrap_or(1);
        work_limit.charge_work(
            2000 + estimate_bernstein_cost(
                coefficients.len() - 1,
                polynomial.word_count(),
                0,
                endpoint_bits,
            ),
        )?;
        let ray = |start: &Rational, direction: Rational| {
            substitute_affine::<Multivariate>(coefficients, start, &direction)
        };
        let (low_closed, high_closed) = (interval.low().is_closed, interval.high().is_closed);
        let (zero, one) = (Rational::zero(), Rational::one());
        match (&low, &high) {
            (Some(low), Some(high)) => self.combine_signs(
                &compute_bernstein_coefficients::<Multivariate>(coefficients, low, high),
                low_closed,
                high_closed,
                work_limit,
            ),
            (Some(low), None) => self.combine_signs(&ray(low, one), low_closed, false, work_limit),
            (None, Some(high)) => {
                self.combine_signs(&ray(high, -one), high_closed, false, work_limit)
            }
            (None, None) => Ok(self.combine_signs(&ray(&zero, -&one), true, false, work_limit)?
                | self.combine_signs(&ray(&zero, one), true, false, work_limit)?),
        }
    }

    /// The possible signs of positive combinations of all `terms`, together with those of the first
    /// term alone if `includes_first`, and of the last alone if `includes_last`.
    fn combine_signs(
        &self,
        terms: &[Multivariate],
        includes_first: bool,
        includes_last: bool,
        work_limit: &mut WorkLimit,
    ) -> Result<SignSet, WorkLimitExceeded> {
        let (mut interior_signs, mut endpoint_signs) = (SignSet::ZERO, SignSet::NONE);
        for (index, term) in terms.iter().enumerate() {
            let signs = self.bound_signs(term, work_limit)?;
            interior_signs = interior_signs + signs;
            if interior_signs == SignSet::ANY {
                break;
            } else if (includes_first && index == 0) || (includes_last && index + 1 == terms.len())
            {
                endpoint_signs = endpoint_signs | signs;
            }
        }
        Ok(interior_signs | endpoint_signs)
    }
}
