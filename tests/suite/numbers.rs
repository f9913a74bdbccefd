//! `ln`, `exp`, `sqrt`, `derivative`, `over:` and `solve_linear`.

use proptest::prelude::*;

use crate::support::{
    assert_as_written, assert_input_error, assert_undecided, create_seeded_config, eval,
};

#[test]
fn constants_have_their_published_digits() {
    assert_as_written(
        "claim exp(1) ~= 2.7182818284590452353602874713526624977572
        claim ln(2) ~= 0.6931471805599453094172321214581765680755
        claim ln(10) ~= 2.3025850929940456840179914546843642076011
        refute ln(2) ~= 0.6931471805599453094172321214581765680756
        claim exp(-1000000) < 1e-100 and exp(-inf) == 0 and ln(inf) == inf
        claim sqrt(sqrt(2)) ~= 1.189207115002721",
    );
}

#[test]
fn unproved_identity_is_undecided_in_every_form() {
    for expression in
        ["ln(4) == 2 * ln(2)", "ln(4) != 2 * ln(2)", "exp(ln(2)) <= 2", "1 / (ln(4) - 2 * ln(2))"]
    {
        assert_undecided("", expression, "may be equal");
    }
    assert_undecided("", "floor(ln(8) / ln(2))", "may be an integer");
    assert_undecided("param p in [0, 1]", "p * ln(2)", "not combined");
}

#[test]
fn bounds_from_a_query_pass_through_ln() {
    assert_as_written(
        "objective reward, discount 1/2
        mdp Counter { var t = 0; step { t += 1; reward if t % 2 == 1 then 1 else 0 } }
        claim ln(value(Counter)) ~= 0.2877",
    );
}

#[test]
fn printed_closed_form_parses_back() {
    for expression in [
        "1 - 2 * ln(3) / 5",
        "3 / (2 * ln(2))",
        "2 / ln(2) * ln(3)",
        "(1 + sqrt(2)) / (exp(-1) + 1)",
        "sqrt(ln(5)) / (ln(2) * ln(3))",
    ] {
        let text = eval("", expression);
        assert_as_written(&format!("claim abs(({text}) - ({expression})) < 1e-30"));
    }
}

#[test]
fn derivative_is_checked_on_every_boundary() {
    let params = "param p in [0, 1]\nparam q in [0, 1]\n";
    assert_as_written(&format!(
        "{params}claim derivative(p, abs(p - q) * (p - q)) == 2 * abs(p - q)
        claim derivative(p, abs(2 * p^2 - 1) * (2 * p^2 - 1)) == 8 * p * abs(2 * p^2 - 1)
        claim derivative(q, maximum(p * (q - p), over: p)) == q / 2
        claim limit(p -> 0, derivative(p, p^2) / p) == 2
        claim p != q implies derivative(p, max(p, q)) == (if p > q then 1 else 0)"
    ));
    assert_input_error(params, "show derivative(p, max(p, q))", "from below");
    assert_input_error(params, "show derivative(p, if p == 1 then 5 else p)", "discontinuous");
    assert_input_error(
        params,
        "let slope(x) = derivative(p, x)\nshow slope(p)",
        "evaluated outside",
    );
}

#[test]
fn local_that_is_evaluated_at_a_single_parameter_value_is_not_differentiated() {
    let declarations = "param p in [0, 1]\nparam q in [0, 1]\n";
    for statements in [
        "let compute_slope(x) = derivative(p, x)\nclaim p == 1/2 implies compute_slope(p^2) == 0",
        "let compute_slope() { let y = p^2; return derivative(p, y) }
        claim p == 1/2 implies compute_slope() == 0",
        "claim p == 1/2 implies [maximum(x, over: p) for x in [p]] == [1/2]",
    ] {
        assert_input_error(declarations, statements, "is evaluated outside");
    }
    assert_as_written(&format!(
        "{declarations}let table = {{1: p, 2: p^2}}
        claim p == 1/2 implies [derivative(p, table[k]) for k in 1..2] == [1, 1]
        objective reward, discount q, horizon 2
        mdp Chain {{ var s = 0; step {{ reward s }} }}
        claim [derivative(q, value(Chain, from: s)) for s in 1..2] == [1, 2]"
    ));
}

#[test]
fn over_is_undecided_for_a_local_that_depends_on_an_enclosing_limit() {
    let declarations = "param p, q in [0, 1]\nlet find_best(x) = maximum(x * p, over: p)\n";
    assert_undecided(declarations, "limit(q -> 1, find_best(q))", "the local `x`");
}

#[test]
fn over_reports_only_errors_that_are_reached() {
    let params = "param p in [0, 1]\nparam q in [0, 1]\nparam w in (-inf, inf)\n";
    assert_as_written(&format!(
        "{params}let fit(target) = minimizer((w - target)^2, over: w)
        claim fit(2 * q) == 2 * q
        claim q > 0 implies maximum(p / q, over: p) == 1 / q
        claim where(p <= q, over: p) == where(2 * p <= 2 * q, over: p)
        refute where(p <= q, over: p) == where(p <= q^2, over: p)"
    ));
    assert_input_error(params, "show maximum(p / q, over: p)", "division by zero");
    assert_input_error(params, "show minimizer(p * q, over: p)", "more than one point");
    assert_input_error(params, "show maximum(w * q, over: w)", "there is no maximum");
    assert_undecided(params, "threshold(3 * p^2 > q + 1, over: p)", "not a rational function");
}

proptest! {
    #![proptest_config(create_seeded_config(12))]

    /// At a rational q the sweep has one parameter, and takes the path that isolates real roots.
    #[test]
    fn over_agrees_with_single_points([a, b, c] in prop::array::uniform3(-3..=3), sixths in 0..=6) {
        let body = |q: &str| format!("abs(p - {q}) * ({a}) + (p - {q} / 2)^2 * ({b}) + ({c}) * p");
        let condition = |q: &str| format!("(p - {q}) * (4 * p + ({a}) * {q} - 1) * (({b}) + {q}) < 0");
        let point = format!("({sixths}/6)");
        let list_queries = |q: &str| {
            let (body, condition) = (body(q), condition(q));
            [("maximum", body.clone()), ("minimum", body), ("where", condition)]
        };
        for ((query, symbolic), (_, fixed)) in list_queries("q").into_iter().zip(list_queries(&point)) {
            // The filter selects the point only after the result is computed on the whole range of q.
            assert_as_written(&format!(
                "param p in [0, 1]\nparam q in [0, 1]
                claim all(result == {query}({fixed}) for result in [{query}({symbolic}, over: p)] if q == {point})"
            ));
        }
    }

    #[test]
    fn derivative_agrees_with_difference_quotients([a, b, c] in prop::array::uniform3(1..=4), sixths in 0..=6) {
        assert_as_written(&format!(
            "param p in [0, 1]\nparam h in (0, 1)
            objective reward, discount 3/4
            mdp M(x) {{ var s = 0; step {{ reward [{a}, -{b}, {c}][s]; s ~ {{(s + 1) % 3: x, 0: 1 - x}} }} }}
            let (point, side) = ({sixths}/6, if {sixths} == 6 then -1 else 1)
            let expected = limit(h -> 0, (value(M(point + side * h)) - value(M(point))) / (side * h))
            claim all(slope == expected for slope in [derivative(p, value(M(p)))] if p == point)"
        ));
    }

    #[test]
    fn solve_linear_recovers_the_solution(
        lower in prop::array::uniform3(-3..=3),
        upper in prop::array::uniform3(-3..=3),
        solution in prop::array::uniform3(-9..=9),
        rotation in 0..3,
    ) {
        // A row permutation of a product of unit triangular matrices is never singular.
        let ([a, b, c], [d, e, f]) = (lower, upper);
        assert_as_written(&format!(
            "param p in [-2, 2]
            let (L, U) = ([[1, 0, 0], [{a} + p, 1, 0], [{b}, {c}, 1]], [[1, {d}, {e}], [0, 1, {f} * p], [0, 0, 1]])
            let A = [[sum(L[(i + {rotation}) % 3][k] * U[k][j] for k in 0..2) for j in 0..2] for i in 0..2]
            let x = {solution:?}
            claim solve_linear(A, [sum(row[j] * x[j] for j in 0..2) for row in A]) == x"
        ));
    }
}
