//! Compares symbolic results with those computed at single points.

use proptest::prelude::*;
use rlproof::claims::Piece;
use rlproof::math::{Number, Rational, Real, Region};
use rlproof::model::{Allowance, Value};
use rlproof::solve::Solvers;

use crate::random_model::{generate_model, generate_policy};
use crate::support::{create_seeded_config, eval, parse_problem};

/// Evaluates `expression` symbolically in the only parameter of `text`, and substitutes each of
/// `points`.
pub fn evaluate_at_points(text: &str, expression: &str, points: &[Rational]) -> Vec<String> {
    let mut problem = parse_problem(text);
    let expression = problem.expression("<test>", expression, &[]).unwrap();
    let pieces = problem.evaluate(&expression, &[], &Solvers, &Allowance::default()).unwrap();
    let evaluate_at = |point: &Rational| {
        let point = Number::from(point.clone());
        let contains_point = |piece: &&Piece| {
            Region::from_cells(0, &piece.cells)
                .contains(&Real::from(point.clone()), &piece.cells[0])
                .unwrap()
        };
        let [piece] = pieces.iter().filter(contains_point).collect::<Vec<_>>()[..] else {
            panic!("no one piece holds {point}")
        };
        match &piece.value {
            Value::Number(number) => {
                number.substitute_variable(&piece.cells[0].variable(0), &point).unwrap().to_string()
            }
            other => other.to_string(),
        }
    };
    points.iter().map(evaluate_at).collect()
}

proptest! {
    #![proptest_config(create_seeded_config(25))]

    #[test]
    fn a_symbolic_answer_is_right_at_random_points(
        model in generate_model(),
        policy_text in generate_policy(),
        is_discount in any::<bool>(),
        twelfths in 1..12_i64,
        thousandths in 0..1000_i64,
    ) {
        let points =
            [Rational::default(), Rational::new(twelfths, 12), Rational::new(thousandths, 1000)];
        let (objective, reset_probability) =
            if is_discount { ("discount x", "1/4") } else { ("discount 4/5", "x") };
        let format_problem = |declaration: &str| {
            model.format_declarations(declaration, objective, reset_probability) + &policy_text
        };
        for query in [
            "optimal_value(Seen)",
            "optimal_actions(Seen)",
            "regret(Agent, Seen)",
            "value(Agent, Hidden)",
            "optimal_value(Hidden, horizon: 3)",
        ] {
            let expected =
                points.each_ref().map(|x| eval(&format_problem(&format!("let x = {x}")), query));
            prop_assert_eq!(
                evaluate_at_points(&format_problem("param x in [0, 1)"), query, &points),
                expected,
                "{}",
                query
            );
        }
    }
}
