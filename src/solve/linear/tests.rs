//! Each solution is substituted into its equations, whose solution is unique.

use proptest::collection::vec;
use proptest::prelude::*;

use super::*;
use crate::kernel::expected_return::examples::parse_constant;
use crate::math::Cell;
use crate::math::examples::{make_seeded_config, parse_cell};

/// A constant, and some unknowns with relative weights.
type RowSpec = (i64, Vec<(usize, i64)>);
type SystemSpec = Vec<RowSpec>;

fn generate_system(max_unknowns: usize) -> impl Strategy<Value = SystemSpec> {
    (1..=max_unknowns, 2..7usize)
        .prop_flat_map(|(count, width)| vec((-3..4i64, vec((0..count, 1..9i64), 0..width)), count))
}

/// Scales the relative weights of each row of `spec` so that they sum to `row_sum(row)`.
fn build_equations(
    spec: &SystemSpec,
    row_sum: impl Fn(usize) -> Number,
    unit: &Number,
) -> Vec<Equation> {
    let equation = |(row, (constant, weights)): (usize, &RowSpec)| {
        let weights: std::collections::BTreeMap<usize, i64> = weights.iter().copied().collect();
        let sum: i64 = weights.values().sum();
        let term = |(column, relative_weight)| {
            (column, row_sum(row) * Number::ratio(relative_weight, sum))
        };
        Equation {
            constant: unit * Number::from(*constant),
            terms: weights.into_iter().map(term).collect(),
        }
    };
    spec.iter().enumerate().map(equation).collect()
}

fn solve_equations(equations: Vec<Equation>) -> Result<Vec<Number>, Stop> {
    solve_system(equations, &Context::new(&Cell::default(), &Budget::default()))
}

#[track_caller]
fn assert_solves(equations: Vec<Equation>) {
    let solution = solve_equations(equations.clone()).unwrap();
    for (Equation { constant, terms }, value) in equations.into_iter().zip(&solution) {
        let weighted_sum: Number =
            terms.iter().map(|(column, weight)| weight * &solution[*column]).sum();
        assert_eq!(*value, constant + weighted_sum);
    }
}

fn make_params() -> (Number, Number) {
    let cell = parse_cell("p in (0, 1); q in (0, 1)");
    (cell.param(0), cell.param(1))
}

proptest! {
    #![proptest_config(make_seeded_config(24))]

    #[test]
    fn solves_small_coefficients(spec in generate_system(70)) {
        assert_solves(build_equations(&spec, |_| parse_constant("0.95"), &Number::one()));
    }

    #[test]
    fn solves_multiword_weights(spec in generate_system(30)) {
        let row_sum = |row| Number::one() - parse_constant(["1e-12", "1e-17", "1e-40"][row % 3]);
        assert_solves(build_equations(&spec, row_sum, &Number::one()));
    }

    #[test]
    fn solves_large_constants(spec in generate_system(30)) {
        assert_solves(build_equations(&spec, |_| parse_constant("1/2"), &parse_constant("7/3").pow(900)));
    }

    #[test]
    fn solves_symbolic_discount(spec in generate_system(14)) {
        assert_solves(build_equations(&spec, |_| make_params().0, &Number::one()));
    }

    #[test]
    fn solves_symbolic_weights_and_constants(spec in generate_system(10)) {
        let (p, one) = (make_params().0, Number::one());
        let row_sums = [&one - &p, &one - p.pow(3), &p / (&one + &p)];
        assert_solves(build_equations(&spec, |row| row_sums[row % 3].clone(), &(p.pow(4) - one)));
    }

    #[test]
    fn solves_matrix_singular_at_param_zero(spec in generate_system(10)) {
        assert_solves(build_equations(&spec, |_| Number::one() - make_params().0, &Number::one()));
    }

    #[test]
    fn solves_two_params(spec in generate_system(6)) {
        let (p, q) = make_params();
        assert_solves(build_equations(&spec, |row| if row % 2 == 0 { p.clone() } else { &p * &q }, &q));
    }
}

/// Each unknown depends on five others, so that there are many tear variables.
fn make_coupled_system(count: usize) -> SystemSpec {
    let relative_weight =
        |row, step: usize| ((row * step + step * step) % count, 1 + (row * step % 7) as i64);
    (0..count).map(|row| (1, (1..6).map(|step| relative_weight(row, step)).collect())).collect()
}

#[test]
fn finds_small_solution_despite_large_determinant() {
    let solution = solve_equations(build_equations(
        &make_coupled_system(300),
        |_| parse_constant("0.999"),
        &Number::one(),
    ))
    .unwrap();
    assert!(solution.iter().all(|value| *value == Number::from(1000)));
}

#[test]
fn singular_system_is_error() {
    for (count, unit) in
        [(1, Number::one()), (3, Number::one()), (60, Number::one()), (9, make_params().0)]
    {
        let error =
            solve_equations(build_equations(&make_coupled_system(count), |_| Number::one(), &unit))
                .unwrap_err();
        assert_eq!(error.to_string(), "a linear system is singular");
    }
}

#[test]
fn band_matrix_tear_count_equals_bandwidth() {
    for width in 1..4usize {
        let row = |row: usize| {
            let columns = row.saturating_sub(width)..(row + width + 1).min(50);
            columns.map(|column| (column, Multivariate::one())).collect()
        };
        assert_eq!(Tearing::new(&(0..50).map(row).collect::<Vec<_>>()).tear_variables.len(), width);
    }
}

#[test]
fn the_primes_are_the_greatest_below_their_bound() {
    let distances: Vec<u64> =
        field::Field::iterate_fields().take(4).map(|field| (1 << 58) - field.prime).collect();
    assert_eq!(distances, [27, 57, 63, 137]);
}
