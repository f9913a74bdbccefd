//! Signed affine measures, and their conversion from and to values.

use num_traits::Zero;

use crate::diagnostic::Diagnostic;
use crate::kernel::games::hull::Point;
use crate::math::{Cell, Number, Relation};
use crate::model::{
    Context, Stop, SymbolicMap, Table, Value, read_distribution, sort_and_deduplicate,
};

/// A signed measure m with an offset b.
#[derive(Clone)]
pub struct Measure {
    /// The non-zero masses, sorted by outcome.
    pub(super) masses: SymbolicMap<Number>,
    pub(super) offset: Number,
}

impl Measure {
    /// The measure with `masses` and `offset`. The masses of a repeated outcome are summed.
    pub(super) fn new(
        masses: impl IntoIterator<Item = (Value, Number)>,
        offset: Number,
        cell: &Cell,
    ) -> Result<Measure, Stop> {
        let (mut sums, mut nonzero) = (SymbolicMap::<Number>::default(), SymbolicMap::default());
        for (outcome, mass) in masses {
            *sums.entry(outcome, cell)? += mass;
        }
        for outcome in
            sort_and_deduplicate(sums.iter().map(|(outcome, _)| outcome.clone()).collect(), cell)?
        {
            let mass = sums.get(&outcome, cell)?.cloned().unwrap_or_default();
            if !cell.is_zero(&mass)? {
                *nonzero.entry(outcome, cell)? = mass;
            }
        }
        Ok(Measure { masses: nonzero, offset })
    }

    /// Reads the table `masses` and the number `offset`, which need not form an sa-measure.
    pub fn from_parts_unchecked(
        masses: &Value,
        offset: &Value,
        cell: &Cell,
    ) -> Result<Measure, Stop> {
        let Value::Table(table) = masses else {
            return Err(masses.make_type_error("a table of masses"));
        };
        let read_entry =
            |(outcome, mass): (&Value, &Value)| Ok((outcome.clone(), mass.as_number()?.clone()));
        let entries = table.all_entries().map(read_entry).collect::<Result<Vec<_>, Stop>>()?;
        Measure::new(entries, offset.as_number()?.clone(), cell)
    }

    /// Reads an sa-measure `(m, b)`, or a distribution, whose b is 0.
    pub fn from_value(value: &Value, cell: &Cell) -> Result<Measure, Stop> {
        let measure = match value {
            Value::Table(_) => {
                return Measure::new(read_distribution(value, cell)?, Number::zero(), cell);
            }
            Value::Tuple(pair) if pair.len() == 2 => {
                Measure::from_parts_unchecked(&pair[0], &pair[1], cell)?
            }
            _ => return Err(value.make_type_error("an sa-measure (m, b) or a distribution")),
        };
        let min_expectation =
            measure.to_point(&measure.masses, cell)?.compute_min_expectation(cell)?;
        if cell.holds(&min_expectation, Relation::Less)? {
            let (offset, negative) = (&measure.offset, &measure.offset - &min_expectation);
            let message =
                format!("b = {offset} is less than the total negative mass of m, {negative}");
            let note = format!("so {} is not an sa-measure", value.to_short_string());
            return Err(Diagnostic::new(message).with_note(note).into());
        }
        Ok(measure)
    }

    /// The pair `(m, b)`. A missing outcome of m reads as 0.
    pub fn to_value(&self) -> Value {
        Value::tuple([
            Table::from_distribution(self.masses.clone()).into(),
            self.offset.clone().into(),
        ])
    }

    pub fn has_negative_mass(&self, cell: &Cell) -> Result<bool, Stop> {
        for (_, mass) in self.masses.iter() {
            if cell.holds(mass, Relation::Less)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Each outcome, with its mass times `factor`.
    pub(super) fn scale_masses<'a>(
        &'a self,
        factor: &'a Number,
    ) -> impl Iterator<Item = (Value, Number)> + 'a {
        self.masses.iter().map(move |(outcome, mass)| (outcome.clone(), mass * factor))
    }

    /// m(`function`) + b.
    pub(super) fn compute_expectation(
        &self,
        function: impl Fn(&Value) -> Result<Number, Stop>,
        context: &Context<'_>,
    ) -> Result<Number, Stop> {
        let mut sum = self.offset.clone();
        for (outcome, mass) in self.masses.iter() {
            sum += mass * function(outcome)?;
            context.budget.charge_work(50 * sum.word_count())?;
        }
        Ok(sum)
    }

    /// The kernel's dense form of this measure, over `outcomes`, which must include its support.
    pub(super) fn to_point<T>(
        &self,
        outcomes: &SymbolicMap<T>,
        cell: &Cell,
    ) -> Result<Point, Stop> {
        let get_mass = |(outcome, _)| {
            Ok(self.masses.get_identical(outcome, cell)?.cloned().unwrap_or_default())
        };
        let masses = outcomes.iter().map(get_mass).collect::<Result<_, Stop>>()?;
        Ok(Point { masses, offset: self.offset.clone() })
    }
}
