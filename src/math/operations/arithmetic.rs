//! Arithmetic on exact numbers, enclosures and infinities.

use std::cmp::Ordering;

use num_traits::Zero;

use crate::math::signs::multiply_signs;
use crate::math::{Algebraic, Cell, ClosedForm, Number, Real, Relation, SignError};

/// The precision to which an algebraic number is bounded when the other operand is an enclosure.
const ENCLOSURE_BITS: u64 = 256;

/// The maximum exponent in a power of an algebraic number or an enclosure.
const MAX_EXPONENT: u64 = 4096;

type RealResult = Result<Real, SignError>;

impl Real {
    /// Lower and upper bounds on a finite number, as rational functions.
    fn compute_bounds(&self) -> Result<(Number, Number), SignError> {
        match self {
            Self::Exact(number) => Ok((number.clone(), number.clone())),
            Self::Algebraic(value) => {
                let (low, high) = value.compute_bounds(ENCLOSURE_BITS);
                Ok((low.into(), high.into()))
            }
            Self::ClosedForm(form) => form.to_enclosure().compute_bounds(),
            Self::Enclosure(low, high) => Ok((low.clone(), high.clone())),
            Self::Infinite(_) => {
                Err(SignError::Unknown("this operation on infinity is undefined".into()))
            }
        }
    }

    fn to_algebraic(&self, cell: &Cell) -> Result<Algebraic, SignError> {
        match self {
            Self::Algebraic(value) => Ok(value.clone()),
            Self::Exact(number) => cell.evaluate_constant(number)?.ok_or_else(|| {
                SignError::Unknown(format!(
                    "{} depends on a parameter, so it can be compared with an irrational number \
                     but not combined with one",
                    number.to_short_string()
                ))
            }),
            _ => Err(SignError::Imprecise),
        }
    }

    /// `self` as a rational, an algebraic number or a closed form.
    pub(super) fn to_constant(&self, cell: &Cell) -> RealResult {
        match self {
            Self::ClosedForm(_) | Self::Exact(Number::Rational(_)) => Ok(self.clone()),
            _ => self.to_algebraic(cell).map(Self::from),
        }
    }

    fn sign(&self, cell: &Cell) -> Result<Ordering, SignError> {
        for (relation, sign) in
            [(Relation::Greater, Ordering::Greater), (Relation::Less, Ordering::Less)]
        {
            if self.compare(relation, &0.into(), cell)? {
                return Ok(sign);
            }
        }
        Ok(Ordering::Equal)
    }

    fn is_enclosure(&self) -> bool {
        matches!(self, Self::Enclosure(..))
    }

    /// `-self`.
    pub fn neg(&self) -> Self {
        match self {
            Self::Exact(number) => Self::Exact(-number),
            Self::Algebraic(value) => Self::Algebraic(value.neg()),
            Self::ClosedForm(form) => form.neg(),
            Self::Enclosure(low, high) => Self::Enclosure(-high, -low),
            Self::Infinite(sign) => Self::Infinite(sign.reverse()),
        }
    }

    /// `self + other`. Fails for infinities of opposite sign.
    pub fn add(&self, other: &Self, cell: &Cell) -> RealResult {
        match (self, other) {
            (Self::Exact(left), Self::Exact(right)) => Ok(Self::Exact(left + right)),
            (Self::Infinite(left), Self::Infinite(right)) if left != right => {
                Err(SignError::Unknown("inf - inf is undefined".into()))
            }
            (Self::Infinite(sign), _) | (_, Self::Infinite(sign)) => Ok(Self::Infinite(*sign)),
            (Self::Enclosure(..), _) | (_, Self::Enclosure(..)) => {
                let ((a, b), (c, d)) = (self.compute_bounds()?, other.compute_bounds()?);
                Ok(Self::from_bounds(a + c, b + d))
            }
            (Self::ClosedForm(_), _) | (_, Self::ClosedForm(_)) => {
                Ok(ClosedForm::add_constants(self.to_constant(cell)?, other.to_constant(cell)?)?)
            }
            _ => Ok(self.to_algebraic(cell)?.add(&other.to_algebraic(cell)?)?.into()),
        }
    }

    /// `self - other`.
    pub fn sub(&self, other: &Self, cell: &Cell) -> RealResult {
        self.add(&other.neg(), cell)
    }

    /// `self * other`, with 0 times infinity defined as 0.
    pub fn mul(&self, other: &Self, cell: &Cell) -> RealResult {
        match (self, other) {
            (Self::Exact(left), Self::Exact(right)) => Ok(Self::Exact(left * right)),
            (Self::Infinite(sign), factor) | (factor, Self::Infinite(sign)) => {
                Ok(match multiply_signs(*sign, factor.sign(cell)?) {
                    Ordering::Equal => 0.into(),
                    sign => Self::Infinite(sign),
                })
            }
            (Self::Enclosure(..), _) | (_, Self::Enclosure(..)) => {
                let ((a, b), (c, d)) = (self.compute_bounds()?, other.compute_bounds()?);
                let (mut low, mut high) = (&a * &c, &a * &c);
                for product in [a * &d, &b * c, b * d] {
                    low = select_number(&low, Relation::AtMost, &product, cell)?;
                    high = select_number(&high, Relation::AtLeast, &product, cell)?;
                }
                Ok(Self::from_bounds(low, high))
            }
            (Self::ClosedForm(_), _) | (_, Self::ClosedForm(_)) => {
                Ok(ClosedForm::multiply_constants(
                    &self.to_constant(cell)?,
                    &other.to_constant(cell)?,
                )?)
            }
            _ => Ok(self.to_algebraic(cell)?.mul(&other.to_algebraic(cell)?)?.into()),
        }
    }

    /// `self / other`. A divisor of 0 only makes the result undecided: the caller reports it as an
    /// error.
    pub fn div(&self, other: &Self, cell: &Cell) -> RealResult {
        if other.compare(Relation::Equal, &0.into(), cell)? {
            return Err(SignError::division_by_zero());
        }
        let reciprocal = match other {
            Self::Exact(number) => Self::Exact(number.reciprocal()),
            Self::Algebraic(value) => Self::from(1).to_algebraic(cell)?.div(value)?.into(),
            Self::ClosedForm(form) => form.compute_reciprocal()?,
            Self::Enclosure(low, high) => Self::Enclosure(high.reciprocal(), low.reciprocal()),
            Self::Infinite(_) => return self.compute_bounds().map(|_| 0.into()),
        };
        self.mul(&reciprocal, cell)
    }

    /// `self^exponent`, with `0^0 = 1`. The caller bounds the size of an exact result.
    pub fn pow(&self, exponent: i64, cell: &Cell) -> RealResult {
        match self {
            Self::Exact(number) if exponent < 0 && cell.is_zero(number)? => {
                Err(SignError::division_by_zero())
            }
            Self::Exact(number) => Ok(number.pow(exponent).into()),
            _ if exponent.unsigned_abs() > MAX_EXPONENT => Err(SignError::Unknown(format!(
                "only a rational number can be raised to a power above {MAX_EXPONENT}"
            ))),
            _ if exponent == 0 => Ok(1.into()),
            _ if exponent < 0 => Self::from(1).div(&self.pow(-exponent, cell)?, cell),
            Self::Enclosure(..) => {
                let (low, high) = if exponent % 2 == 0 {
                    self.abs(cell)?.compute_bounds()?
                } else {
                    self.compute_bounds()?
                };
                Ok(Self::from_bounds(low.pow(exponent), high.pow(exponent)))
            }
            _ => {
                let half = self.pow(exponent / 2, cell)?;
                let square = half.mul(&half, cell)?;
                if exponent % 2 == 0 { Ok(square) } else { square.mul(self, cell) }
            }
        }
    }

    /// The absolute value.
    pub fn abs(&self, cell: &Cell) -> RealResult {
        match self.max(&self.neg(), cell)? {
            Self::Enclosure(low, high) => Ok(Self::from_bounds(
                select_number(&low, Relation::AtLeast, &Number::zero(), cell)?,
                high,
            )),
            exact => Ok(exact),
        }
    }

    /// The minimum of `self` and `other`.
    pub fn min(&self, other: &Self, cell: &Cell) -> RealResult {
        self.select_extreme(Relation::AtMost, other, cell)
    }

    /// The maximum of `self` and `other`.
    pub fn max(&self, other: &Self, cell: &Cell) -> RealResult {
        self.select_extreme(Relation::AtLeast, other, cell)
    }

    /// The operand that satisfies the non-strict inequality `relation` with the other.
    fn select_extreme(&self, relation: Relation, other: &Self, cell: &Cell) -> RealResult {
        if let (Self::Exact(left), Self::Exact(right)) = (self, other) {
            return select_number(left, relation, right, cell).map(Self::Exact);
        } else if self.holds_for_all_members(relation, other, cell)? {
            return Ok(self.clone());
        } else if !(self.is_enclosure() || other.is_enclosure())
            || other.holds_for_all_members(relation, self, cell)?
        {
            return Ok(other.clone());
        }
        let ((a, b), (c, d)) = (self.compute_bounds()?, other.compute_bounds()?);
        Ok(Self::from_bounds(
            select_number(&a, relation, &c, cell)?,
            select_number(&b, relation, &d, cell)?,
        ))
    }
}

/// Whichever of `left` and `right` satisfies the non-strict inequality `relation` with the other. A
/// tie at an endpoint of `cell` does not split it.
fn select_number(
    left: &Number,
    relation: Relation,
    right: &Number,
    cell: &Cell,
) -> Result<Number, SignError> {
    match cell.compare(left, relation, right) {
        Ok(holds) => Ok(if holds { left } else { right }.clone()),
        Err(_) if matches!(cell.compare(right, relation, left), Ok(true)) => Ok(right.clone()),
        Err(error) => Err(error),
    }
}
