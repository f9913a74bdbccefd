//! The semantics of the language. Every expected value is calculated by hand from the definition.

use std::path::Path;

use rlproof::claims::{Options, Problem, Status};
use rlproof::solve::Solvers;

use crate::support::{assert_as_written, eval, get_error_message};

#[track_caller]
fn assert_values(declarations: &str, cases: &[(&str, &str)]) {
    for (expression, value) in cases {
        assert_eq!(eval(declarations, expression), *value, "{expression}");
    }
}

#[test]
fn arithmetic_is_exact() {
    assert_values(
        "",
        &[
            ("0.1 + 0.2", "3/10"),
            ("1e-3 * .5", "1/2000"),
            ("-2^2", "-4"),
            ("2^3^2", "512"),
            ("2^-2", "1/4"),
            ("0^0", "1"),
            ("(-1)^(10^30 + 1)", "-1"),
            ("-1 % 3", "2"),
            ("7/2 % 1", "1/2"),
            ("7 - 2 - 1", "4"),
            ("12 / 2 * 3", "18"),
            ("9223372036854775807 + 1", "9223372036854775808"),
            ("[floor(-1/2), ceil(-1/2), abs(-3)]", "[-1, 0, 3]"),
            ("[binomial(5, 2), binomial(5, 6), binomial(5, -1), binomial(0, 0)]", "[10, 0, 0, 1]"),
            ("[factorial(0), factorial(20)]", "[1, 2432902008176640000]"),
            ("sqrt(2) * sqrt(8)", "4"),
            ("sqrt(2) ~= 1.414", "true"),
            ("10^100 < inf", "true"),
            ("6 − 2 × 2 ≤ 2·1", "true"),
        ],
    );
}

#[test]
fn list_and_table_operations_match_their_definitions() {
    assert_values(
        "symbols a, b, c\nlet t = {a: 3, b: 1, c: 3}\nlet (x, (y, _)) = (1, (2, 3))",
        &[
            ("5..4", "[]"),
            ("[x, y] + (3..4)", "[1, 2, 3, 4]"),
            ("(0..9)[2..4]", "[2, 3, 4]"),
            ("[i * j for i in 1..3 for j in 1..i if j != 2]", "[1, 2, 3, 9]"),
            ("{k: t[k] + 1 for k in t if k != b}", "{a: 4, c: 4}"),
            ("[argmax(t), argmin(t)]", "[[a, c], [b]]"),
            (
                "[sum([]), product(1..4), min(3, 1, 2), max(t[k] for k in t), len(t)]",
                "[0, 24, 1, 3, 3]",
            ),
            ("[all([]), any([]), b in t, 3 not in [a, b]]", "[true, false, true, true]"),
            ("{(1, a): 2}[(1, a)]", "2"),
            ("{a: 1, b: 2} == {b: 2, a: 1}", "true"),
            ("[1] == [1, 2]", "false"),
            ("{a: 1} == {a: 1, b: 0}", "false"),
        ],
    );
}

#[test]
fn distribution_operations_match_their_definitions() {
    assert_values(
        "symbols a, b, c",
        &[
            ("uniform([a, b, a])", "{a: 2/3, b: 1/3}"),
            ("uniform([a, b])[c]", "0"),
            ("uniform([a]) == {a: 1, b: 0}", "true"),
            ("uniform([a, b]) == {a: 1/2}", "false"),
            ("uniform([a, b, c]) ~= {a: 0.33, b: 0.3, c: 0.333}", "true"),
            ("tv(flip(1/4), flip(2/3))", "5/12"),
            ("expect(x * y for x ~ uniform(1..2) for y ~ uniform(1..x))", "2"),
            ("chance(x == a for x ~ {a: 1/4, b: 1/2, a: 1/4})", "1/2"),
        ],
    );
}

#[test]
fn rounding_follows_the_digits_typed() {
    assert_as_written(
        "claim 3.305 ~= 3.30 and 3.295 ~= 3.30 and 3.34 ~= 3.3 and -0.26 ~= -0.3 and 1049 ~= 1.0e3
         refute 3.3051 ~= 3.30
         refute [1, 2] ~= [1.0, 2.1]
         refute [1, 2] ~= [1.0]",
    );
}

#[test]
fn connectives_are_lazy() {
    assert_as_written(
        "claim not (false and 1/0 == 1)
         claim true or 1/0 == 1
         claim false implies 1/0 == 1
         claim false implies false implies false
         claim (if true then 1 else 1/0) == 1
         refute 2 < 1 < 1/0",
    );
}

#[test]
fn invalid_expressions_are_errors_and_never_false() {
    for (expression, expected) in [
        ("[1, 2] == [2, (1, 2)]", "cannot compare a number"),
        ("true == 1", "cannot compare a boolean"),
        ("[a] == a", "cannot compare a list"),
        ("[1, 2] in [(1, 2)]", "cannot compare a list"),
        ("true in {1: 2}", "cannot compare a boolean"),
        ("flip(1/2)[1] == 0", "cannot compare a number"),
        ("a < 1", "expected a number"),
        ("sum({1: 2}) == 1", "the keys or to the values"),
        ("[1][-1] == 1", "negative"),
        ("all(1 / x > 1 for x in [1, 0])", "division by zero"),
        ("0^-1 == 1", "division by zero"),
        ("{a: 1, a: 1} == {a: 2}", "repeated"),
        ("min([]) == 0", "at least one item"),
        ("1", "boolean"),
    ] {
        let message = get_error_message(&format!("symbols a\nrefute {expression}"));
        assert!(message.contains(expected), "{expression}: {message}");
    }
}

#[test]
fn params_split_comparisons_and_keys() {
    assert_as_written(
        "param p in [0, 1]
         claim max(p, 1 - p) >= 1/2
         claim abs(p - 1/2) == tv(flip(p), flip(1/2))
         claim floor(2 * p) in 0..2
         claim (p in [0, 1]) == (p * (1 - p) == 0)
         claim len(uniform([p, 1/2])) == (if p == 1/2 then 1 else 2)
         claim argmax({0: p, 1: 1 - p}) == [0, 1] implies p == 1/2
         refute p != 1/3",
    );
}

#[test]
fn limit_rejects_a_parameter_bound_outside_it() {
    let text = "param p in [0, 1)\nparam q in [0, 1]\nlet at_one(x) = limit(p -> 1, x * p)\n";
    assert_as_written(&format!("{text}claim at_one(q) == q"));
    assert!(
        get_error_message(&format!("{text}claim at_one(p) == p")).contains("is evaluated outside")
    );
}

#[test]
fn each_branch_of_a_sample_starts_from_the_same_variables() {
    assert_as_written(
        "actions go
         objective reward, horizon 1
         mdp Coins {
           var heads = 0
           var seen = {true: 0, false: 0}
           step(a) {
             for i in 1..3 {
               let side ~ flip(1/3)
               seen[side] += i
               if side { heads += 1 }
             }
             reward heads^2 + seen[true]
           }
         }
         claim optimal_value(Coins) == (2/3 + 1) + 6/3",
    );
}

#[test]
fn the_table_of_payoffs_adds_to_the_statements() {
    assert_as_written(
        "actions go
         observations small, large
         objective loss, horizon 2
         loss {small: 1, large: 5}
         environment E(extra) { step(a) { loss extra; observe ~ {small: 3/4, large: 1/4} } }
         claim optimal_value(E(10)) == 24
         claim E(1) == E(2 - 1) and E(1) != E(2)",
    );
}

#[test]
fn initial_observation_precedes_the_first_action() {
    assert_as_written(
        "actions 0, 1
         observations 0, 1
         objective reward, horizon 1
         environment Hint {
           var side ~ uniform(0..1)
           start { observe ~ {side: 3/4, 1 - side: 1/4} }
           step(a) { if a == side { reward 1 }; observe side }
         }
         policy Follow { act(o) { choose o } }
         claim optimal_value(Hint) == 3/4 == value(Follow, Hint)
         claim value(always(0), Hint) == 1/2",
    );
}

#[test]
fn a_beta_prior_gives_the_rule_of_succession() {
    assert_as_written(
        "actions toss
         observations true, false
         objective reward, horizon 3
         environment Coin { var theta ~ beta(1, 1); step(a) { observe ~ flip(theta) } }
         claim predict(Coin, [(toss, true), (toss, true)], toss)[true] == 3/4
         claim probability([(toss, true), (toss, false)], always(toss), Coin) == 1/6",
    );
}

/// A deterministic arm with reward 1/2, and a risky arm with reward 1 with probability `p`.
const BANDIT: &str = "
    import \"std\"
    actions sure, risky
    observations half, won, lost
    objective reward, horizon 3
    reward {half: 1/2, won: 1, lost: 0}
    environment Arms(p) { step(a) { observe ~ if a == sure then {half: 1} else {won: p, lost: 1 - p} } }
    let unlucky = [(sure, half), (risky, lost)]
    let lucky = [(sure, half), (risky, won)]
";

#[test]
fn the_standard_policies_decide_as_defined() {
    assert_as_written(&format!(
        "{BANDIT}
         claim decide(EmpiricalGreedy, [(sure, half)]) == {{risky: 1}}
         claim value(EmpiricalGreedy, Arms(1/4)) == 1/2 + 1/4 + (1/4 * 1/4 + 3/4 * 1/2)
         claim decide(EpsilonGreedy(1/5), unlucky) == {{sure: 9/10, risky: 1/10}}
         claim decide(DecayingEpsilonGreedy(1), lucky) == {{sure: 1/6, risky: 5/6}}
         claim decide(ExploreThenCommit(1), lucky + [(risky, lost), (risky, lost)]) == {{risky: 1}}
         claim decide(WinStay([won]), lucky) == {{risky: 1}}
         claim decide(WinStay([won]), unlucky) == {{sure: 1}}
         claim decide(Thompson(uniform([Arms(1/4), Arms(3/4)])), lucky) == {{sure: 1/4, risky: 3/4}}"
    ));
}

#[test]
fn standard_policies_minimize_loss() {
    let losses = BANDIT.replace("reward", "loss");
    assert_as_written(&format!("{losses}claim decide(EmpiricalGreedy, lucky) == {{sure: 1}}"));
}

#[test]
fn equal_tables_in_another_order_share_no_cache_entry() {
    assert_as_written(
        "actions a, b
         objective reward, horizon 2
         let (ab, ba) = ({a: 1, b: 1}, {b: 1, a: 1})
         mdp Pays(t) { step(x) { if argmax(t)[0] == a { reward 1 } } }
         mdp Holds { var t = ab; step(x) { if argmax(t)[0] == a { reward 1 }; t = ba } }
         claim ab == ba and Pays(ab) == Pays(ba) and {ab: 7}[ba] == 7
         claim [optimal_value(Pays(ab)), optimal_value(Pays(ba))] == [2, 0]
         claim optimal_value(Holds) == 1",
    );
}

#[test]
fn a_long_list_is_searched_like_a_short_one() {
    assert_as_written(
        "let evens = [2 * k for k in 0..99]\nclaim all((n in evens) == (n % 2 == 0) for n in 0..199)",
    );
}

#[test]
fn user_name_shadows_a_built_in() {
    assert_as_written(
        "import \"std\"
         let sum(x) = x + 1
         let WinStay = 2
         let step = 3
         claim sum(WinStay) == step",
    );
}

#[test]
fn identifiers_are_unicode_normalized() {
    assert_as_written("let caf\u{e9} = 1\nclaim cafe\u{301} == 1");
}

#[test]
fn import_adds_declarations_and_no_claims() {
    let directory = tempfile::tempdir().unwrap();
    let write_file =
        |name: &str, text: &str| std::fs::write(directory.path().join(name), text).unwrap();
    write_file("base.rlp", "let one = 1\nclaim false");
    write_file("more.rlp", "import \"base.rlp\"\nlet two = one + one");
    write_file("main.rlp", "import \"base.rlp\"\nimport \"more.rlp\"\nclaim two == 2 * one");
    let problem = Problem::load(&directory.path().join("main.rlp"), &[]).unwrap();
    let verdicts = problem.check(&Solvers, &Options::default()).unwrap().verdicts;
    assert_eq!(
        verdicts.iter().map(|verdict| verdict.status()).collect::<Vec<_>>(),
        [Status::AsWritten]
    );
}

#[test]
fn a_setting_turns_a_param_into_a_constant() {
    let parse_with_setting = |value: &str| {
        Problem::parse(
            Path::new("test.rlp"),
            "param p in (0, 1)\nclaim p == 1/4",
            &[("p".into(), value.into())],
        )
    };
    let verdicts =
        parse_with_setting("0.25").unwrap().check(&Solvers, &Options::default()).unwrap().verdicts;
    assert_eq!(verdicts[0].status(), Status::AsWritten);
    assert!(parse_with_setting("1").err().unwrap().to_string().contains("outside its interval"));
}

#[test]
fn a_block_ends_its_statement_and_a_number_may_have_a_plus() {
    assert_as_written(
        "actions -1, +1
         objective reward, horizon 2
         mdp Walk { step(a) { if a > 0 { reward 1 } reward a } }
         policy Turn { var next = -1; act { choose next } update(a, o) { next = +1 } }
         claim value(Turn, Walk) ~= +1.0",
    );
}
