//! The semantics of the modelling language. The expected values are calculated by hand.

use super::assert_results;

#[test]
fn operators_have_prism_precedence_and_exact_arithmetic() {
    let model =
        "dtmc const k = 9; const double quarter = 1/4; prob legacy = .5e0; const bool yes = !false;
        module m x : [-9..9] init 9; b : bool; endmodule";
    let identities = [
        "x/2 = 4.5 & k/2 = 4.5 & quarter = 0.25 & legacy = 1/2 & yes",
        "-x^2 = 81 & 2^3^2 = 512 & 2*x^2 = 162 & x-4-3 = 2 & x/3/3 = 1",
        "!x=0 & (b = !true & x>0) & (x<10 = true)",
        "mod(-x, 4) = 3 & func(mod, x, 4) = 1 & func(max, x, 10, 3) = 10 & min(x, 2.5) = 2.5",
        "round(-x/2) = -4 & round(x/2) = 5 & floor(-x/2) = -5 & ceil(x/2) = 5 & ceil(-x/2) = -4",
        "0.1*x + 0.1 = 1 & pow(x, 30) = pow(3, 60) & pow(x*1.0, -1) = 1/9 & pow(x, 0.5) = 3",
        "(b => b => false) & (b <=> false) & (true | false & false) & (b => false <=> true)",
        "(x=1 ? 1 : x=9 ? 2 : 3) = 2 & (x>0 ? b ? 1 : 2 : 3) = 2",
        "(x=9 | 1/(x-9) > 0) & !(x!=9 & mod(1, x-9) = 0) & (x=9 ? 0 : 1/(x-9)) = 0",
    ];
    assert_results(model, &identities.map(|identity| (identity, "true")));
}

#[test]
fn a_dtmc_selects_uniformly_among_all_enabled_combinations() {
    // The start has four choices: two identical unlabeled commands, and two combinations of `a`.
    let model = r#"dtmc
        module left x : [0..3];
          [] x=0 -> (x'=1);  [] x=0 -> (x'=1);  [a] x=0 -> (x'=2);  [a] x=0 -> (x'=3);
        endmodule
        module right y : [0..1]; [a] true -> 1/3 : (y'=1) + 2/3 : true; endmodule
        rewards [a] true : 8; [a] x=0 : 2; [] true : 1; true : 100; endrewards"#;
    let cases = [
        ("P=? [ F x=1 ]", "1/2"),
        ("P=? [ F x=3 & y=1 ]", "1/12"),
        ("R=? [ F x>0 ]", "211/2"),
        // The self-loop of a deadlock earns the state reward, but not that of `[]`.
        ("R=? [ C<=3 ]", "611/2"),
        (r#"P=? [ X "deadlock" ]"#, "1"),
    ];
    assert_results(model, &cases);
}

#[test]
fn an_action_requires_every_module_that_mentions_it() {
    let model = "mdp
        module a x : [0..2]; [go] x=0 -> 0.5 : (x'=1) + 0.5 : (x'=2); [never] true -> (x'=x+7); endmodule
        module b y : [0..2]; [go] y=0 -> (y'=1); [go] y=0 -> 0.25 : (y'=1) + 0.75 : (y'=2); endmodule
        module c [never] false -> true; endmodule";
    let cases = [("Pmax=? [ F x=1 & y=1 ]", "1/2"), ("Pmin=? [ F x=1 & y=1 ]", "1/8")];
    assert_results(model, &cases);
}

#[test]
fn updates_read_the_source_state_and_skip_branches_of_probability_zero() {
    let model = "dtmc global g : [0..5] init 5;
        module m x : [0..2] init 1; y : [0..2] init 2;
          [] g=5 -> x/4 : (x'=y) & (y'=x) & (g'=0) + x/4 : (g'=0) & (y'=x) & (x'=y)
                  + 1/2 : (g'=1) + (x-1) : (x'=99);
          [] g=4 -> 0.1 : (x'=99);
        endmodule";
    assert_results(model, &[("P=? [ F x=2 & y=1 ]", "1/2")]);
}

#[test]
fn renaming_is_simultaneous_and_follows_the_expansion_of_formulas() {
    let model = "
        module second = first [x=y, y=x, start=finish, LOW=HIGH] endmodule
        formula is_behind = x < y;
        module first x : [0..3] init LOW; [start] is_behind -> (x'=y); endmodule
        const LOW = HIGH - 2; const HIGH = 3;
        rewards [start] true : 1; [finish] true : 10; endrewards
        nondeterministic";
    assert_results(model, &[("x=1 & y=3", "true"), ("Rmax=? [ C<=5 ]", "1")]);
}

#[test]
fn an_init_block_ranges_over_all_valuations() {
    let model = "probabilistic
        module m x : [0..3]; b : bool; n : int; [] x<3 -> 0.5 : (x'=x+1) + 0.5 : true; endmodule
        init (b | x=0) & n=-4 & x!=3 & 6/(3-x) > 0 endinit";
    let cases = [
        (r#"filter(count, true, "init")"#, "4"),
        ("T=? [ F x=3 ]", "[2, 6]"),
        (r#"filter(avg, T=? [ F x=3 ], "init")"#, "9/2"),
        ("T<=5 [ F x=3 ]", "false"),
        ("P=? [ F x=3 ]", "1"),
    ];
    assert_results(model, &cases);
}

#[test]
fn equations_in_an_init_block_avoid_enumeration() {
    let model = "dtmc module m x : [0..2000000000]; y : [0..2000000000]; endmodule
        init x=1999999999 & 7=y endinit";
    assert_results(model, &[("x + y", "2000000006")]);
}

#[test]
fn many_modules_synchronise_without_enumerating_disabled_combinations() {
    // There are 3^40 combinations of commands, of which one is enabled in each state.
    let copies = (1..40).map(|index| format!("module m{index} = m0 [x0=x{index}] endmodule\n"));
    let model = format!(
        "mdp module m0 x0 : [0..2]; [a] x0<1 -> (x0'=1); [a] x0=1 -> (x0'=2); [a] x0>1 -> true;
         endmodule {}",
        copies.collect::<String>()
    );
    assert_results(&model, &[("Tmax=? [ F x39=2 ]", "2")]);
}

#[test]
fn the_guard_index_does_not_hide_an_error() {
    let model = "dtmc module m x : [0..1]; [] 1/x > 0 & x=1 -> true; endmodule";
    assert_results(model, &[("P=? [ F x=1 ]", "test.prism:1:30: division by zero")]);
}

#[test]
fn a_pomdp_policy_sees_only_the_observables() {
    let model = include_str!("../../../problems/prism/doors.prism");
    let cases = [
        (r#"Pmax=? [ F "won" ]"#, "4/5"),
        (r#"Pmin=? [ F "won" ]"#, "1/5"),
        (r#"Pmax=? [ F<=2 "won" ]"#, "1/2"),
        (r#"Pmax=? [ hint=0 U "won" ]"#, "1/2"),
        (r#"Pmin=? [ G !"won" ]"#, "1/5"),
        ("Pmax=? [ F stage=0 ]", "1"),
        ("Pmax=? [ X prize=1 ]", "1/2"),
        ("Rmax=? [ F stage>1 ]", "4/5"),
        ("Rmax=? [ C<=3 ]", "4/5"),
        ("Tmin=? [ F stage>1 ]", "2"),
        (r#"Tmin=? [ F "won" ]"#, "inf"),
    ];
    assert_results(model, &cases);
    let transparent =
        model.replace("endobservables", r#"endobservables observable "left" = prize=1;"#);
    assert_results(
        &transparent,
        &[(r#"Pmax=? [ F "won" ]"#, "1"), (r#"Pmax=? [ F "left" ]"#, "1/2")],
    );
}

#[test]
fn renaming_a_formula_is_an_error() {
    let model = "dtmc formula f = x=0; formula g = false;
        module m x : [0..1]; [] f -> (x'=1); endmodule
        module n = m [x=y, f=g] endmodule";
    let error = super::parse_model(model, &[]).err().unwrap();
    assert_eq!(super::format_error(&error), "test.prism:3:30: the formula `f` cannot be renamed");
}
