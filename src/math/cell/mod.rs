//! Cells: subsets of parameter space on which a comparison has a constant result.

mod boundary;
mod decomposition;
mod domain;
mod format;
mod infinitesimal;
mod multivariate_sign;
mod narrowing;
mod order_simplices;
mod projection;
mod search;
mod sign;
mod sign_filter;
mod split_tree;
#[cfg(test)]
mod tests;
mod witness;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use num_traits::Zero;

use super::algebraic::Point;
use super::number::MAX_FORMULA_LENGTH;
use super::polynomial::Multivariate;
use super::real::BoundsError;
use super::signs::SignSet;
use super::work_limit::WorkLimitExceeded;
use super::{Algebraic, Interval, Number, Rational, Variable};
use domain::Domain;
use infinitesimal::Infinitesimal;
pub use narrowing::Narrowing;
use sign_filter::Window;
pub use witness::Witness;

/// One endpoint of a parameter's interval.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Bound {
    /// An excluded endpoint.
    Open(Rational),
    /// An included endpoint.
    Closed(Rational),
    /// The interval is unbounded on this side.
    Infinite,
}

/// A named parameter that ranges over an interval.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Param {
    /// Its name.
    pub name: String,
    /// The lower endpoint.
    pub low: Bound,
    /// The upper endpoint.
    pub high: Bound,
}

/// Why a sign query has no single result on a cell.
#[derive(Clone, Debug)]
pub enum SignError {
    /// The result varies over the cell: repeat the query on each part.
    Split(Split),
    /// The query could not be decided, for this reason.
    Unknown(String),
    /// Enclosures were too wide to decide the query.
    Imprecise,
}

impl SignError {
    pub(super) fn division_by_zero() -> Self {
        Self::Unknown("a divisor is 0 for some parameter values".into())
    }
}

impl From<WorkLimitExceeded> for SignError {
    fn from(_: WorkLimitExceeded) -> Self {
        Self::Unknown("the polynomials involved are too large to decide their signs".into())
    }
}

impl From<BoundsError> for SignError {
    fn from(BoundsError(reason): BoundsError) -> Self {
        Self::Unknown(reason)
    }
}

/// A partition of a cell.
#[derive(Clone, Debug)]
pub struct Split(Vec<Cell>);

impl Split {
    /// The parts, which for one parameter are in ascending order.
    pub fn into_parts(self) -> Vec<Cell> {
        self.0
    }
}

/// The constraint that a polynomial's sign is in a set.
type Condition = (Multivariate, SignSet);

/// A set of parameter values: an interval for each parameter, and sign conditions that couple
/// several. It may also have infinitesimals. With several parameters it may be empty: only a
/// witness proves that it is not.
#[derive(Clone, Default)]
pub struct Cell {
    data: Arc<CellData>,
    /// Outermost first.
    infinitesimals: Option<Arc<[Infinitesimal]>>,
}

#[derive(Default)]
struct CellData {
    constraints: Constraints,
    split_record: OnceLock<Arc<split_tree::SplitRecord>>,
    /// A verified member of the cell, computed on first use.
    sample_point: OnceLock<Option<Point>>,
    /// For each bounded parameter, a fixed-point window that contains its interval, computed on
    /// first use.
    windows: OnceLock<Vec<Option<Window>>>,
    /// For each additional condition that has been searched, whether it may be satisfiable in the
    /// cell.
    feasibility_cache: Mutex<BTreeMap<Condition, bool>>,
}

#[derive(Clone, Default)]
struct Constraints {
    params: Arc<[Param]>,
    domain: Domain,
    conditions: BTreeMap<Multivariate, SignSet>,
    /// Parameters that equal a function of the others throughout the cell. These follow from the
    /// fields above.
    substitutions: BTreeMap<Variable, Number>,
}

impl Constraints {
    fn add_substitution(&mut self, variable: &Variable, value: Number) {
        self.substitutions.retain(|_, existing| {
            existing
                .substitute_variable(variable, &value)
                .map(|updated| *existing = updated)
                .is_some()
        });
        self.substitutions.insert(variable.clone(), value);
    }

    fn restrict_interval(&mut self, variable: &Variable, interval: Interval) {
        if let Some(value) = interval.as_point().and_then(Algebraic::as_rational) {
            self.add_substitution(variable, value.clone().into());
        }
        self.domain.0[variable.index()] = interval;
    }
}

impl From<Constraints> for Cell {
    fn from(constraints: Constraints) -> Self {
        Self {
            data: Arc::new(CellData { constraints, ..CellData::default() }),
            infinitesimals: None,
        }
    }
}

impl Cell {
    /// The full parameter space of `params`.
    pub fn from_params(params: Vec<Param>) -> Self {
        let domain = Domain(params.iter().map(Interval::from_param).collect());
        let mut constraints =
            Constraints { params: params.into(), domain, ..Constraints::default() };
        for (index, param) in constraints.params.clone().iter().enumerate() {
            constraints
                .restrict_interval(&Variable::new(index, &param.name), Interval::from_param(param));
        }
        constraints.into()
    }

    /// The one cell of a problem that has no parameters.
    pub fn without_params() -> &'static Self {
        static CELL: LazyLock<Cell> = LazyLock::new(Cell::default);
        &CELL
    }

    /// The product of this cell and the interval of `param`, or `None` if the cell has an
    /// infinitesimal.
    pub fn with_param(&self, param: Param) -> Option<Self> {
        let mut constraints = self.constraints().clone();
        constraints.domain.0.push(Interval::from_param(&param));
        constraints.params = constraints.params.iter().cloned().chain([param]).collect();
        (!self.has_infinitesimal()).then(|| constraints.into())
    }

    fn constraints(&self) -> &Constraints {
        &self.data.constraints
    }

    /// The subset in which `variable` lies in the smaller `interval`, without infinitesimals.
    fn with_interval(&self, variable: &Variable, interval: Interval) -> Self {
        let mut constraints = self.constraints().clone();
        constraints.restrict_interval(variable, interval);
        constraints.into()
    }

    /// The cell's conditions or, if they are longer than [`MAX_FORMULA_LENGTH`], a description.
    pub fn to_short_string(&self) -> String {
        let conditions = self.to_string();
        if conditions.len() <= MAX_FORMULA_LENGTH {
            return conditions;
        }
        match self.find_witness() {
            Some(witness) => format!("a region that contains {witness}"),
            None => {
                let params = self.list_constrained_params().into_iter();
                let names = Vec::from_iter(params.map(|index| self.params()[index].name.as_str()));
                format!("a region of the values of {}", names.join(" and "))
            }
        }
    }

    /// The parameters, as declared.
    pub fn params(&self) -> &[Param] {
        &self.constraints().params
    }

    /// The variable that represents parameter `index` where it has no substitution.
    pub fn variable(&self, index: usize) -> Variable {
        Variable::new(index, &self.params()[index].name)
    }

    /// The variable of parameter `index`, or its value if the cell sets it to a rational, to a
    /// function of other parameters, or to a function of an infinitesimal.
    pub fn param(&self, index: usize) -> Number {
        let variable = self.variable(index);
        let substituted = self
            .get_substitution(index)
            .or_else(|| self.constraints().substitutions.get(&variable));
        substituted.cloned().unwrap_or_else(|| Number::from_variable(&variable))
    }

    /// The interval of `param`. Conditions on several parameters may restrict it further.
    pub fn interval(&self, param: usize) -> &Interval {
        &self.constraints().domain.0[param]
    }

    /// `number`, from a larger cell, with this cell's substitutions applied. Returns `None` if that
    /// makes its denominator 0.
    pub fn specialize_number(&self, number: &Number) -> Option<Number> {
        if !self.substitutes_any_variable(number) {
            return Some(number.clone());
        }
        let denominator = self
            .apply_substitutions(number.denominator())
            .filter(|denominator| !denominator.is_zero())?;
        Some(self.apply_substitutions(number.numerator())? / denominator)
    }

    fn substitutes_any_variable(&self, number: &Number) -> bool {
        let substitutions = &self.constraints().substitutions;
        !substitutions.is_empty()
            && number.variables().iter().any(|variable| substitutions.contains_key(variable))
    }

    fn apply_substitutions(&self, number: Number) -> Option<Number> {
        self.constraints().substitutions.iter().try_fold(number, |remaining, (variable, value)| {
            remaining.substitute_variable(variable, value)
        })
    }

    /// Whether every property that holds throughout `self` is known to hold throughout `other`.
    /// This is false if an additional infinitesimal of `other` redefines a parameter.
    pub fn contains(&self, other: &Self) -> bool {
        let (outer, inner) = (self.constraints(), other.constraints());
        let is_subset = || {
            outer.params == inner.params
                && outer
                    .domain
                    .0
                    .iter()
                    .zip(&inner.domain.0)
                    .all(|(outer, inner)| outer.contains(inner))
                && (outer.conditions.iter()).all(|(polynomial, &signs)| {
                    inner.conditions.get(polynomial).is_some_and(|s| s.is_subset(signs))
                })
        };
        self.infinitesimals_extend_to(other)
            && (Arc::ptr_eq(&self.data, &other.data) || is_subset())
    }

    /// The indices of the parameters that the cell constrains beyond their declarations, in
    /// ascending order.
    pub fn list_constrained_params(&self) -> Vec<usize> {
        let coupled = self
            .constraints()
            .conditions
            .keys()
            .flat_map(Multivariate::variables)
            .map(Variable::index);
        self.list_restricted_params().chain(coupled).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The indices of the parameters whose intervals are smaller than declared.
    fn list_restricted_params(&self) -> impl Iterator<Item = usize> {
        (0..self.params().len())
            .filter(|&index| *self.interval(index) != Interval::from_param(&self.params()[index]))
    }
}
