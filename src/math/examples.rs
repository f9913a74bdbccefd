//! Constructors of numbers and cells for tests.

use proptest::test_runner::{Config, RngSeed};

use super::{Bound, Cell, Number, Param, Rational, SignError};

pub fn make_seeded_config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn parse_rational(text: &str) -> Rational {
    text.parse().unwrap()
}

/// The full parameter space of `declarations` such as `p in [0, 1); r in (0, inf)`.
pub fn parse_cell(declarations: &str) -> Cell {
    let bound = |text: &str| match text.trim_matches(['[', ']', '(', ')']) {
        "inf" | "-inf" => Bound::Infinite,
        value if text.contains(['[', ']']) => Bound::Closed(parse_rational(value)),
        value => Bound::Open(parse_rational(value)),
    };
    let param = |text: &str| {
        let (name, interval) = text.split_once(" in ").unwrap();
        let (low, high) = interval.split_once(", ").unwrap();
        Param { name: name.into(), low: bound(low), high: bound(high) }
    };
    Cell::from_params(declarations.split("; ").map(param).collect())
}

/// The value in `cell` of `formula`, which may use `+ - * / ^` and parentheses.
pub fn parse_number(cell: &Cell, formula: &str) -> Number {
    let formula = formula.trim();
    for operators in ["+-", "*/", "^"] {
        let mut depth = 0;
        for (index, symbol) in formula.char_indices().rev() {
            depth += i32::from(symbol == ')') - i32::from(symbol == '(');
            if depth == 0 && operators.contains(symbol) {
                let (left, right) = (
                    parse_number(cell, &formula[..index]),
                    parse_number(cell, &formula[index + 1..]),
                );
                return match symbol {
                    '+' => left + right,
                    '-' => left - right,
                    '*' => left * right,
                    '/' => left / right,
                    _ => left.pow(right.to_i64().unwrap()),
                };
            }
        }
    }
    match cell.params().iter().position(|param| param.name == formula) {
        Some(index) => cell.param(index),
        None if formula.is_empty() => 0.into(),
        None if formula.starts_with('(') => parse_number(cell, &formula[1..formula.len() - 1]),
        None => parse_rational(formula).into(),
    }
}

/// The result of `query` on each part of `cell`, repeating it after every split.
pub fn evaluate_on_parts<T>(
    cell: &Cell,
    query: &impl Fn(&Cell) -> Result<T, SignError>,
) -> Vec<(Cell, T)> {
    match query(cell) {
        Ok(result) => vec![(cell.clone(), result)],
        Err(SignError::Split(split)) => {
            split.into_parts().iter().flat_map(|part| evaluate_on_parts(part, query)).collect()
        }
        Err(error) => panic!("{error:?} in {cell}"),
    }
}
