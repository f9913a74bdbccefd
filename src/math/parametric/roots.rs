//! The roots of a polynomial in one variable, as rational functions of the parameters.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Zero};

use crate::math::algebraic::isolate_roots;
use crate::math::work_limit::{WorkLimit, record_work};
use crate::math::{
    Cell, Multivariate, Number, Rational, Real, Relation, Side, SignError, Variable,
};

/// The coefficients of a polynomial, lowest power first. The last is non-zero throughout the cell.
type Coefficients = Vec<Number>;

/// The roots in `variable` of the numerator of `function` strictly between `low` and `high`,
/// throughout `cell`. It is `None` if the numerator is 0 for every value of `variable`.
///
/// Candidates count only if they divide the polynomial exactly. Sturm's theorem then shows that the
/// quotient has no root in the interval, or else the result is undecided.
pub(super) fn find_roots(
    function: &Number,
    variable: &Variable,
    [low, high]: [&Real; 2],
    cell: &Cell,
) -> Result<Option<Vec<Number>>, SignError> {
    let coefficients = function.to_parts().0.coefficients_in(variable);
    let mut polynomial =
        trim_zeros(coefficients.into_iter().map(Number::from_polynomial).collect(), cell)?;
    if polynomial.is_empty() {
        return Ok(None);
    }
    let (mut roots, symbol) = (Vec::new(), Number::from_variable(variable));
    for candidate in guess_roots(&evaluate_polynomial(&polynomial, &symbol).to_parts().0, variable)?
    {
        let length = polynomial.len();
        while evaluate_polynomial(&polynomial, &candidate).is_zero() {
            polynomial = divide_polynomials(polynomial, &[-&candidate, Number::one()]).0;
        }
        if polynomial.len() < length && is_strictly_between(&candidate, [low, high], cell)? {
            roots.push(candidate);
        }
    }
    let sequence = build_sturm_sequence(polynomial, cell)?;
    if count_sign_changes(&sequence, low, Side::Above, cell)?
        != count_sign_changes(&sequence, high, Side::Below, cell)?
    {
        return Err(SignError::Unknown(format!(
            "`over:` needs a root in {variable} of {}, which is not a rational function of the other \
             parameters",
            evaluate_polynomial(&sequence[0], &symbol)
        )));
    }
    Ok(Some(roots))
}

fn is_strictly_between(
    number: &Number,
    [low, high]: [&Real; 2],
    cell: &Cell,
) -> Result<bool, SignError> {
    let (value, relation) = (Real::from(number.clone()), Relation::Less);
    Ok(low.compare(relation, &value, cell)? && value.compare(relation, high, cell)?)
}

/// `cell` with a new infinitesimal, and a number infinitesimally near `endpoint` on its `side`.
/// `endpoint` is a rational function or an infinity.
pub(super) fn approach_endpoint(endpoint: &Real, side: Side, cell: &Cell) -> (Cell, Number) {
    let (inner_cell, offset) = cell.approach_point(None, &Rational::zero(), side);
    let number =
        endpoint.as_number().map_or_else(|| -offset.reciprocal(), |center| center + &offset);
    (inner_cell, number)
}

fn trim_zeros(mut coefficients: Vec<Number>, cell: &Cell) -> Result<Coefficients, SignError> {
    while coefficients.last().map_or(Ok(false), |last| cell.is_zero(last))? {
        coefficients.pop();
    }
    Ok(coefficients)
}

fn evaluate_polynomial(polynomial: &[Number], point: &Number) -> Number {
    polynomial.iter().rev().fold(Number::zero(), |sum, coefficient| sum * point + coefficient)
}

/// The quotient and the remainder. The remainder's last coefficient may be 0.
fn divide_polynomials(
    mut remainder: Vec<Number>,
    divisor: &[Number],
) -> (Coefficients, Vec<Number>) {
    let (leading, lower) = divisor.split_last().expect("the divisor is not 0");
    let mut quotient = Vec::new();
    while remainder.len() >= divisor.len() {
        let factor = remainder.pop().unwrap_or_default() / leading;
        for (entry, coefficient) in remainder.iter_mut().rev().zip(lower.iter().rev()) {
            record_work(1000 + factor.word_count() * coefficient.word_count());
            *entry -= &factor * coefficient;
        }
        quotient.insert(0, factor);
    }
    (quotient, remainder)
}

fn build_sturm_sequence(
    polynomial: Coefficients,
    cell: &Cell,
) -> Result<Vec<Coefficients>, SignError> {
    let terms = polynomial.iter().enumerate().skip(1);
    let mut next: Coefficients = terms.map(|(power, term)| term * Number::from(power)).collect();
    let (mut sequence, work_limit) = (vec![polynomial], &mut WorkLimit::maximum());
    while !next.is_empty() {
        let word_count: u64 = next.iter().map(Number::word_count).sum();
        work_limit.charge_work(word_count.saturating_pow(2).saturating_mul(100))?;
        let (_, remainder) = divide_polynomials(sequence[sequence.len() - 1].clone(), &next);
        sequence.push(next);
        next = trim_zeros(remainder.iter().map(|coefficient| -coefficient).collect(), cell)?;
    }
    Ok(sequence)
}

/// The number of sign changes in `sequence` infinitesimally near `endpoint`, where no sign is 0.
fn count_sign_changes(
    sequence: &[Coefficients],
    endpoint: &Real,
    side: Side,
    cell: &Cell,
) -> Result<usize, SignError> {
    let (cell, point) = approach_endpoint(endpoint, side, cell);
    let signs =
        sequence.iter().map(|polynomial| cell.sign(&evaluate_polynomial(polynomial, &point)));
    let signs = signs.collect::<Result<Vec<Ordering>, _>>()?;
    Ok(signs.windows(2).filter(|pair| pair[0] != pair[1]).count())
}

/// Candidates for the roots in `variable` that are rational functions, by Kronecker substitution.
///
/// Such a root times the leading coefficient is a polynomial. With a large base substituted for each
/// other variable it is an integer, whose digits are that polynomial's coefficients.
fn guess_roots(polynomial: &Multivariate, variable: &Variable) -> Result<Vec<Number>, SignError> {
    let leading = polynomial.coefficients_in(variable).pop().unwrap_or_default();
    let (mut packed, mut bases, work_limit) =
        (polynomial.clone(), Vec::new(), &mut WorkLimit::maximum());
    for other in polynomial.variables().into_iter().filter(|&other| other != variable) {
        work_limit.charge_work(packed.estimate_factoring_cost())?;
        let base = BigInt::one() << (2 * packed.bits() + polynomial.degree_in(other) as u64 + 16);
        packed = packed.substitute_variable(
            other,
            &Multivariate::Constant(base.clone()),
            &Multivariate::one(),
        );
        bases.push((other, base));
    }
    let Some(packed) = packed.to_univariate().filter(|packed| packed.degree() > 0) else {
        return Ok(Vec::new());
    };
    let roots = isolate_roots(&packed, None, None, work_limit)?;
    let unpack_root = |root: &Rational| {
        let scaled = Multivariate::Constant(
            (root * Rational::from(packed.leading_coefficient())).numerator(),
        );
        let numerator = bases
            .iter()
            .rev()
            .fold(scaled, |packed, (other, base)| unpack_digits(packed, other, base));
        Number::from_quotient(&numerator, &leading)
    };
    Ok(roots.iter().filter_map(|root| root.as_rational()).map(unpack_root).collect())
}

/// The polynomial with coefficients of magnitude at most `base` / 2 that is `packed` at `variable` =
/// `base`.
fn unpack_digits(mut packed: Multivariate, variable: &Variable, base: &BigInt) -> Multivariate {
    let (mut unpacked, mut power, half_base) =
        (Multivariate::zero(), Multivariate::one(), base / 2);
    while !packed.is_zero() {
        let upper =
            packed.map_coefficients(&|value| Integer::div_floor(&(value + &half_base), base));
        unpacked.add_product(&(packed - upper.map_coefficients(&|value| value * base)), &power);
        power *= Multivariate::from_variable(variable);
        packed = upper;
    }
    unpacked
}
