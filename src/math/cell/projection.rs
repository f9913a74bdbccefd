//! Lazard's projection, as proved by McCallum, Parusiński and Paunescu (2019).
//!
//! Take coprime square-free polynomials. Over a connected cell on which their leading and trailing
//! coefficients, discriminants and resultants each have a constant Lazard valuation, their roots in
//! the last variable form disjoint sections, and each polynomial has a constant valuation, hence a
//! constant sign, on and between the sections.

use std::collections::BTreeSet;

use num_traits::{One, Zero};

use super::Domain;
use crate::math::Variable;
use crate::math::polynomial::Multivariate;
use crate::math::signs::SignSet;
use crate::math::work_limit::{WorkLimit, WorkLimitExceeded};

/// For each variable of `order`, the polynomials in it and in earlier variables whose roots bound
/// the cells.
pub(super) fn project_polynomials(
    domain: &Domain,
    order: &[Variable],
    polynomials: Vec<Multivariate>,
    work_limit: &mut WorkLimit,
) -> Result<Vec<Vec<Multivariate>>, WorkLimitExceeded> {
    let mut levels = vec![Vec::new(); order.len()];
    let mut pending = BTreeSet::new();
    for polynomial in &polynomials {
        pending.extend(find_vanishing_factors(domain, polynomial, work_limit)?);
    }
    for (level, variable) in order.iter().enumerate().rev() {
        let mut level_polynomials: Vec<_> =
            pending.iter().filter(|c| c.degree_in(variable) > 0).cloned().collect();
        pending.retain(|c| c.degree_in(variable) == 0);
        if level > 0 {
            let interval = domain.get_interval(variable);
            let endpoints = [interval.start.value(), interval.end.value()].into_iter().flatten();
            level_polynomials.extend(endpoints.map(|endpoint| {
                Multivariate::from_univariate(variable, &endpoint.defining_polynomial())
            }));
            level_polynomials = compute_coprime_basis(level_polynomials, work_limit)?;
            for projection in compute_projection_set(&level_polynomials, variable, work_limit)? {
                pending.extend(find_vanishing_factors(domain, &projection, work_limit)?);
            }
        }
        levels[level] = level_polynomials;
    }
    Ok(levels)
}

/// The factors of `polynomial`, except those proved to have no root in `domain`, which is the only
/// region searched.
fn find_vanishing_factors(
    domain: &Domain,
    polynomial: &Multivariate,
    work_limit: &mut WorkLimit,
) -> Result<Vec<Multivariate>, WorkLimitExceeded> {
    let mut factors = Vec::new();
    if !domain.bound_signs(polynomial, work_limit)?.is_subset(SignSet::NONZERO) {
        work_limit.charge_work(polynomial.estimate_factoring_cost())?;
        for (factor, _) in polynomial.factorize().1 {
            if !domain.bound_signs(&factor, work_limit)?.is_subset(SignSet::NONZERO) {
                factors.push(factor);
            }
        }
    }
    Ok(factors)
}

/// Coprime polynomials such that each of the square-free `polynomials` is a product of some of
/// them.
fn compute_coprime_basis(
    polynomials: Vec<Multivariate>,
    work_limit: &mut WorkLimit,
) -> Result<Vec<Multivariate>, WorkLimitExceeded> {
    let mut basis: Vec<Multivariate> = Vec::new();
    for mut remaining in polynomials {
        let mut refined = Vec::new();
        for member in basis {
            work_limit.charge_work(1000 * (member.word_count() + remaining.word_count()))?;
            let common = member.gcd(&remaining);
            remaining = remaining.divide_exact(&common);
            refined.extend([member.divide_exact(&common), common]);
        }
        refined.push(remaining);
        refined.retain(|member| !member.is_one());
        basis = refined;
    }
    Ok(basis)
}

/// The leading and trailing coefficients, discriminants and pairwise resultants of `basis` in
/// `variable`.
fn compute_projection_set(
    basis: &[Multivariate],
    variable: &Variable,
    work_limit: &mut WorkLimit,
) -> Result<BTreeSet<Multivariate>, WorkLimitExceeded> {
    let mut projections = BTreeSet::new();
    for (index, polynomial) in basis.iter().enumerate() {
        let coefficients = polynomial.coefficients_in(variable);
        let leading = &coefficients[coefficients.len() - 1];
        projections.insert(leading.clone());
        projections.extend(coefficients.iter().find(|c| !c.is_zero()).cloned());
        if coefficients.len() > 2 {
            projections.insert(
                polynomial
                    .compute_resultant(&polynomial.derivative(variable), variable, work_limit)?
                    .divide_exact(leading),
            );
        }
        for other in &basis[..index] {
            projections.insert(polynomial.compute_resultant(other, variable, work_limit)?);
        }
    }
    Ok(projections)
}
