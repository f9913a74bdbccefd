//! The optimisation objective.

use std::cmp::Ordering;
use std::fmt;

use num_traits::{One, Zero};

use super::Stop;
use crate::diagnostic::Diagnostic;
use crate::math::{Cell, Number, Relation};

/// The direction of optimisation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sense {
    /// The return is maximised.
    Reward,
    /// The return is minimised.
    Loss,
}

impl Sense {
    /// `x - y` for rewards and `y - x` for losses, so that it is positive if `x` is better.
    pub fn compute_advantage(self, x: &Number, y: &Number) -> Number {
        match self {
            Sense::Reward => x - y,
            Sense::Loss => y - x,
        }
    }

    /// The relation "is better than".
    pub fn improvement_relation(self) -> Relation {
        match self {
            Sense::Reward => Relation::Greater,
            Sense::Loss => Relation::Less,
        }
    }

    /// The factor, 1 or -1, that converts between a return and a score, which is always maximised.
    pub fn sign(self) -> Number {
        self.compute_advantage(&Number::one(), &Number::zero())
    }

    /// The sign of the optimal infinite return.
    pub fn direction(self) -> Ordering {
        match self {
            Sense::Reward => Ordering::Greater,
            Sense::Loss => Ordering::Less,
        }
    }

    /// The first of `items` whose `get_return` is optimal throughout `cell`.
    pub fn find_first_best<T>(
        self,
        items: impl IntoIterator<Item = T>,
        get_return: impl Fn(&T) -> &Number,
        cell: &Cell,
    ) -> Result<Option<T>, Stop> {
        let mut items = items.into_iter();
        let Some(mut best) = items.next() else { return Ok(None) };
        for item in items {
            if cell.compare(get_return(&item), self.improvement_relation(), get_return(&best))? {
                best = item;
            }
        }
        Ok(Some(best))
    }

    /// The opponent's sense.
    pub fn opposite(self) -> Sense {
        match self {
            Sense::Reward => Sense::Loss,
            Sense::Loss => Sense::Reward,
        }
    }

    /// "greatest" or "least".
    pub fn optimum_adjective(self) -> &'static str {
        match self {
            Sense::Reward => "greatest",
            Sense::Loss => "least",
        }
    }
}

impl fmt::Display for Sense {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Sense::Reward => "reward",
            Sense::Loss => "loss",
        })
    }
}

/// The return by which policies are compared: the sum over t of discount^t times the payoff, or
/// the long-run average payoff.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Objective {
    /// Whether the return is maximised or minimised.
    pub sense: Sense,
    /// The discount, from 0 to 1.
    pub discount: Number,
    /// The number of steps, or `None` for an infinite horizon.
    pub horizon: Option<usize>,
    /// Whether the return is multiplied by 1 - discount.
    pub is_normalized: bool,
    /// Whether the optimum ranges over deterministic policies only.
    pub is_deterministic: bool,
    /// Whether policies are compared by their long-run average payoff (gain). This overrides
    /// `discount`, `horizon` and `is_normalized`.
    pub is_average: bool,
}

impl Objective {
    /// The undiscounted infinite-horizon return, over all policies.
    pub fn new(sense: Sense) -> Objective {
        let discount = Number::one();
        Objective {
            sense,
            discount,
            horizon: None,
            is_normalized: false,
            is_deterministic: false,
            is_average: false,
        }
    }

    /// Checks that the discount is in [0, 1] throughout `cell`. If the objective is normalised or
    /// has an infinite horizon, a discount that equals 1 there is replaced by the constant 1. The
    /// settings that `is_average` overrides are reset to their defaults.
    pub fn validate_discount(mut self, cell: &Cell) -> Result<Objective, Stop> {
        if self.is_average {
            let is_deterministic = self.is_deterministic;
            return Ok(Objective {
                is_average: true,
                is_deterministic,
                ..Objective::new(self.sense)
            });
        }
        let one = Number::one();
        if cell.holds(&self.discount, Relation::Less)?
            || cell.compare(&self.discount, Relation::Greater, &one)?
        {
            let discount = &self.discount;
            return Err(Stop::invalid(format!("the discount {discount} is not between 0 and 1")));
        }
        let must_compare_with_one = self.is_normalized || self.horizon.is_none();
        if must_compare_with_one && cell.compare(&self.discount, Relation::Equal, &one)? {
            self.discount = one;
        }
        if self.is_normalized && self.discount.is_one() {
            return Err(Diagnostic::new(
                "`normalized` with discount 1 would multiply every return by 0",
            )
            .with_help("give a discount below 1, or omit `normalized`")
            .into());
        }
        Ok(self)
    }

    /// The factor by which the discounted sum is multiplied.
    pub fn normalization_factor(&self) -> Number {
        if self.is_normalized { Number::one() - &self.discount } else { Number::one() }
    }
}

impl fmt::Display for Objective {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.sense)?;
        if !self.discount.is_one() {
            write!(f, ", discount {}", self.discount)?;
        }
        if let Some(horizon) = self.horizon {
            write!(f, ", horizon {horizon}")?;
        }
        f.write_str(if self.is_average { ", average" } else { "" })?;
        f.write_str(if self.is_normalized { ", normalized" } else { "" })?;
        f.write_str(if self.is_deterministic { ", deterministic" } else { "" })
    }
}
