//! The built-in functions.

use std::cmp::Ordering;
use std::sync::Arc;

use num_traits::{One, Zero};

use super::Interpreter;
use super::collection::{list_members, read_integer, read_unique_table};
use crate::compile::built_in::BuiltIn;
use crate::compile::ir::IrNode;
use crate::compile::limits::{MAX_BITS, make_digit_limit_error};
use crate::diagnostic::Diagnostic;
use crate::math::{Number, Rational, Real, Relation};
use crate::model::{
    BuiltInPolicy, MarkovPolicy, Object, Policy, Recipe, Stop, SymbolicMap, Table, Value,
    read_distribution,
};
use crate::syntax::tree::Operator;

impl Interpreter<'_> {
    pub(super) fn evaluate_built_in(
        &mut self,
        built_in: BuiltIn,
        operands: &[IrNode],
    ) -> Result<Value, Stop> {
        let base = self.memory.slots.len();
        for operand in operands {
            let argument = self.evaluate(operand)?;
            self.memory.slots.push(argument);
        }
        let result = self.apply_built_in(built_in, &self.memory.slots[base..]);
        self.memory.slots.truncate(base);
        result
    }

    fn apply_built_in(&self, built_in: BuiltIn, arguments: &[Value]) -> Result<Value, Stop> {
        let (x, cell) = (&arguments[0], self.context.cell);
        let make_policy = |policy: Arc<dyn Policy>| {
            Object::policy_from_recipe(Recipe::built_in(built_in.name(), arguments), policy)
        };
        if built_in != BuiltIn::Len
            && matches!(x, Value::List(_) | Value::Tuple(_) | Value::Table(_))
        {
            self.context.budget.charge_work(10 * get_length(x).unwrap_or(0) as u64)?;
        }
        Ok(match built_in {
            BuiltIn::Uniform => self.make_uniform(&list_members(x)?)?,
            BuiltIn::Flip => self.make_distribution(
                self.make_bernoulli(x)?.map(|(outcome, probability)| (outcome.into(), probability)),
            )?,
            BuiltIn::Abs => self.read_comparable(x)?.abs(cell)?.into(),
            BuiltIn::Floor => self.read_comparable(x)?.floor(cell)?.into(),
            BuiltIn::Ceil => (-self.read_comparable(x)?.neg().floor(cell)?).into(),
            BuiltIn::Sqrt | BuiltIn::Ln | BuiltIn::Exp => {
                self.apply_elementary(built_in, x)?.into()
            }
            BuiltIn::SolveLinear => self.solve_linear_system(x, &arguments[1])?,
            BuiltIn::Len => get_length(x)?.into(),
            BuiltIn::Binomial => {
                self.compute_binomial(read_natural(x)?, read_integer(&arguments[1])?)?.into()
            }
            BuiltIn::Factorial => self.multiply_range(&Rational::one(), &read_natural(x)?)?.into(),
            BuiltIn::Sum => self.reduce_items(read_sequence(built_in, x)?, Operator::Add, 0)?,
            BuiltIn::Product => {
                self.reduce_items(read_sequence(built_in, x)?, Operator::Multiply, 1)?
            }
            BuiltIn::All => (count_bools(read_sequence(built_in, x)?, false)? == 0).into(),
            BuiltIn::Any => (count_bools(read_sequence(built_in, x)?, true)? > 0).into(),
            BuiltIn::Min | BuiltIn::Max if arguments.len() > 1 => {
                self.find_extremum(built_in, arguments)?
            }
            BuiltIn::Min | BuiltIn::Max => {
                self.find_extremum(built_in, read_sequence(built_in, x)?)?
            }
            BuiltIn::Argmin | BuiltIn::Argmax => {
                self.find_extremal_keys(built_in, read_unique_table(x)?)?
            }
            BuiltIn::TotalVariation => self.compute_total_variation(x, &arguments[1])?,
            BuiltIn::Always => make_policy(Arc::new(BuiltInPolicy::new_always(x, cell)?)).into(),
            BuiltIn::Sequence => {
                make_policy(Arc::new(BuiltInPolicy::new_sequence(x, cell)?)).into()
            }
            BuiltIn::Stationary => {
                make_policy(Arc::new(MarkovPolicy::new_stationary(x, cell)?)).into()
            }
            BuiltIn::Markov => make_policy(Arc::new(MarkovPolicy::new(x, cell)?)).into(),
            BuiltIn::IsObservation => self.is_observation(x, arguments[1].as_list()?)?.into(),
            BuiltIn::Merit => self.apply_operator(
                &self.get_observation_payoff(x, &arguments[1])?,
                Operator::Multiply,
                &arguments[2],
            )?,
        })
    }

    /// Builds a distribution table from `outcomes`, summing the probabilities of equal outcomes.
    pub(super) fn make_distribution(
        &self,
        outcomes: impl IntoIterator<Item = (Value, Number)>,
    ) -> Result<Value, Stop> {
        let mut probabilities = SymbolicMap::<Number>::default();
        for (outcome, probability) in outcomes {
            self.charge_search(&outcome, probabilities.len())?;
            *probabilities.entry(outcome, self.context.cell)? += probability;
        }
        Ok(Table::from_distribution(probabilities).into())
    }

    fn make_uniform(&self, items: &[Value]) -> Result<Value, Stop> {
        let probability = compute_uniform_probability(items)?;
        self.make_distribution(items.iter().map(|item| (item.clone(), probability.clone())))
    }

    /// The two outcomes of `flip(probability)`, with their probabilities.
    #[inline]
    pub(super) fn make_bernoulli(&self, probability: &Value) -> Result<[(bool, Number); 2], Stop> {
        let (true_probability, cell) = (probability.as_number()?, self.context.cell);
        let false_probability = Number::one() - true_probability;
        if cell.holds(true_probability, Relation::Less)?
            || cell.holds(&false_probability, Relation::Less)?
        {
            return Err(Stop::invalid(format!(
                "the probability {} is not between 0 and 1",
                probability.to_short_string()
            )));
        }
        Ok([(true, true_probability.clone()), (false, false_probability)])
    }

    fn reduce_items(
        &self,
        items: &[Value],
        operator: Operator,
        identity: i32,
    ) -> Result<Value, Stop> {
        items.iter().try_fold(identity.into(), |accumulator, item| {
            self.apply_operator(&accumulator, operator, item)
        })
    }

    fn compute_binomial(&self, n: Rational, k: Rational) -> Result<Number, Stop> {
        let k = (&n - &k).min(k);
        if k.sign().is_lt() {
            return Ok(Number::zero());
        }
        // The result is at least (n / k)^k, and n / k is at least 2.
        let min_bits_per_factor = if k.is_zero() { 0 } else { (&n / &k).floor().bits() - 1 };
        if &k * Rational::from(min_bits_per_factor) > Rational::from(MAX_BITS) {
            return Err(make_digit_limit_error());
        }
        let factor_count = k.to_i64().ok_or_else(make_digit_limit_error)? as usize;
        self.context.budget.charge_work(factor_count as u64 * (100 + n.bits()))?;
        self.multiply_factors(&list_binomial_factors(&n, factor_count))
    }

    /// Multiplies `factors` in a balanced tree.
    fn multiply_factors(&self, factors: &[Rational]) -> Result<Number, Stop> {
        if factors.len() < 2 {
            return Ok(factors.first().map_or_else(Number::one, |factor| factor.clone().into()));
        }
        let (left, right) = factors.split_at(factors.len() / 2);
        let (left, right) = (self.multiply_factors(left)?, self.multiply_factors(right)?);
        self.apply_exact_operator(&left, Operator::Multiply, &right)
    }

    /// The product of the positive integers from `first` to `last`.
    fn multiply_range(&self, first: &Rational, last: &Rational) -> Result<Number, Stop> {
        match first.cmp(last) {
            Ordering::Greater => Ok(Number::one()),
            Ordering::Equal => Ok(first.clone().into()),
            Ordering::Less => {
                let middle = first.midpoint(last).floor();
                if (last - &middle) * Rational::from(middle.bits() - 1) > Rational::from(MAX_BITS) {
                    return Err(make_digit_limit_error());
                }
                let upper = self.multiply_range(&(&middle + Rational::one()), last)?;
                self.apply_exact_operator(
                    &self.multiply_range(first, &middle)?,
                    Operator::Multiply,
                    &upper,
                )
            }
        }
    }

    fn find_extremum(&self, built_in: BuiltIn, items: &[Value]) -> Result<Value, Stop> {
        let (first, rest) = items.split_first().ok_or_else(|| make_empty_input_error(built_in))?;
        let select = if built_in == BuiltIn::Min { Real::min } else { Real::max };
        let mut best = self.read_comparable(first)?;
        for item in rest {
            self.charge_comparison(first, item)?;
            best = select(&best, &self.read_comparable(item)?, self.context.cell)?;
        }
        Ok(best.into())
    }

    fn find_extremal_keys(&self, built_in: BuiltIn, table: &Table) -> Result<Value, Stop> {
        let relation = if built_in == BuiltIn::Argmin { Relation::Less } else { Relation::Greater };
        let mut best = table.iter().next().ok_or_else(|| make_empty_input_error(built_in))?.1;
        self.read_comparable(best)?;
        for (_, value) in table.iter().skip(1) {
            if self.compare_numbers(value, relation, best)? {
                best = value;
            }
        }
        let mut keys = Vec::new();
        for (key, value) in table.iter() {
            if std::ptr::eq(value, best) || !self.compare_numbers(best, relation, value)? {
                keys.push(key.clone());
            }
        }
        Ok(Value::list(keys))
    }

    fn compute_total_variation(&self, first: &Value, second: &Value) -> Result<Value, Stop> {
        let cell = self.context.cell;
        let second = self.make_distribution(read_distribution(second, cell)?)?;
        let first = self.make_distribution(read_distribution(first, cell)?)?;
        let (first, second, zero) =
            (read_unique_table(&first)?, read_unique_table(&second)?, Value::from(0));
        let compute_excess = |(key, probability): (&Value, &Value)| {
            self.charge_search(key, second.len())?;
            let counterpart = first.get_counterpart(key, second, cell)?.unwrap_or(&zero);
            let difference = self.apply_operator(probability, Operator::Subtract, counterpart)?;
            self.find_extremum(BuiltIn::Max, &[difference, zero.clone()])
        };
        let excesses = first.iter().map(compute_excess).collect::<Result<Vec<_>, _>>()?;
        self.reduce_items(&excesses, Operator::Add, 0)
    }

    /// Whether `value` is one of `declared`, or has the shape `(state, payoff)` of an MDP's
    /// observation.
    fn is_observation(&self, value: &Value, declared: &[Value]) -> Result<bool, Stop> {
        self.context.budget.charge_work(declared.len() as u64)?;
        let is_pair =
            matches!(value, Value::Tuple(pair) if matches!(pair[..], [_, Value::Number(_)]));
        declared.iter().try_fold(is_pair, |found, observation| {
            Ok(found || observation.equals(value, self.context.cell)?)
        })
    }

    /// The payoff of `observation`: its entry in `payoffs`, or the second element of an MDP's
    /// `(state, payoff)`.
    fn get_observation_payoff(&self, observation: &Value, payoffs: &Value) -> Result<Value, Stop> {
        match (read_unique_table(payoffs)?.get(observation, self.context.cell)?, observation) {
            (Some(payoff), _) => Ok(payoff.clone()),
            (None, Value::Tuple(pair)) if matches!(pair[..], [_, Value::Number(_)]) => {
                Ok(pair[1].clone())
            }
            (None, _) => Err(Diagnostic::new(format!(
                "the observation {} has no payoff",
                observation.to_short_string()
            ))
            .with_help("declare a payoff for each observation, as in `reward {won: 1, lost: 0}`")
            .into()),
        }
    }
}

/// The probability of each of `items` under `make_uniform`.
pub(super) fn compute_uniform_probability(items: &[Value]) -> Result<Number, Stop> {
    match items.len() {
        0 => Err(make_empty_input_error(BuiltIn::Uniform)),
        count => Ok(Number::ratio(1, count as i64)),
    }
}

#[cold]
fn make_empty_input_error(built_in: BuiltIn) -> Stop {
    Stop::invalid(format!("`{}` requires at least one item, found none", built_in.name()))
}

fn get_length(value: &Value) -> Result<usize, Stop> {
    match value {
        Value::List(items) | Value::Tuple(items) => Ok(items.len()),
        Value::Table(_) => read_unique_table(value).map(Table::len),
        _ => Err(value.make_type_error("a list, a tuple or a table")),
    }
}

/// The items of `value` that `built_in` iterates over. A table is an error, since its keys or its
/// values could be meant.
fn read_sequence(built_in: BuiltIn, value: &Value) -> Result<&[Value], Stop> {
    match value {
        Value::List(items) | Value::Tuple(items) => Ok(items),
        Value::Table(_) => {
            let name = built_in.name();
            let diagnostic = Diagnostic::new(format!(
                "`{name}` of a table is ambiguous: it could apply to the keys or to the values"
            ));
            Err(diagnostic
                .with_help(format!("write `{name}(t[k] for k in t)` for the values"))
                .into())
        }
        _ => Err(value.make_type_error("a list")),
    }
}

/// The number of `booleans` that equal `expected`.
fn count_bools(booleans: &[Value], expected: bool) -> Result<usize, Stop> {
    booleans.iter().map(|boolean| Ok(usize::from(boolean.as_bool()? == expected))).sum()
}

fn read_natural(value: &Value) -> Result<Rational, Stop> {
    let number = read_integer(value)?;
    if number.sign().is_lt() {
        return Err(Stop::invalid(format!(
            "expected a non-negative integer, found {}",
            value.to_short_string()
        )));
    }
    Ok(number)
}

/// Returns integers whose product is `n` choose `k`: `n`, `n - 1`, ..., `n - k + 1` with the prime
/// factors of `k!` divided out, so that no partial product exceeds the result.
fn list_binomial_factors(n: &Rational, k: usize) -> Vec<Rational> {
    let mut factors: Vec<_> = (0..k).map(|offset| n - Rational::from(offset)).collect();
    let (mut is_composite, n) = (vec![false; k + 1], n.numerator());
    for prime in 2..=k {
        if is_composite[prime] {
            continue;
        }
        (prime..=k).step_by(prime).for_each(|multiple| is_composite[multiple] = true);
        let powers = std::iter::successors(Some(prime), |power| power.checked_mul(prime));
        // By Legendre's formula, each power contributes k / power factors of `prime` to k!.
        for power in powers.take_while(|&power| power <= k) {
            let first_multiple = (&n % power).iter_u64_digits().next().unwrap_or(0) as usize;
            for factor in factors[first_multiple..].iter_mut().step_by(power).take(k / power) {
                *factor = &*factor / Rational::from(prime);
            }
        }
    }
    factors
}
