//! The semantics of the property language. The expected values are calculated by hand.

use super::{assert_results, evaluate_property, parse_model};

/// A fair random walk from 1, which is absorbed at 0 and at 3.
const WALK: &str = r#"dtmc const T = 2;
    module walk x : [0..3] init 1; [move] x>0 & x<3 -> 0.5 : (x'=x-1) + 0.5 : (x'=x+1); endmodule
    label "top" = x=3;
    rewards "position" true : x; endrewards
    rewards "moves" [move] true : 1; endrewards
    rewards "signed" true : x-2; endrewards"#;

/// State 0 may idle for free, pay 4 to reach 1, or pay 1 to reach 1 or 2.
const SHORTCUT: &str = "mdp
    module m s : [0..2];
      [idle] s=0 -> true;  [pay] s=0 -> (s'=1);  [risk] s=0 -> 0.75 : (s'=1) + 0.25 : (s'=2);
    endmodule
    rewards [pay] true : 4; [risk] true : 1; endrewards";

#[test]
fn path_formulas_respect_their_step_bounds() {
    let cases = [
        (r#"P=? [ F "top" ]"#, "1/3"),
        ("P=? [ X x=2 ]", "1/2"),
        ("P=? [ X x=1 ]", "0"),
        ("P=? [ F<=0 x=1 ]", "1"),
        ("P=? [ F<=T (x=3) ]", "1/4"),
        ("P=? [ F<2 x=3 ]", "0"),
        ("P=? [ F<=2*T x=3 ]", "5/16"),
        ("P=? [ F>=1 x=1 ]", "1/4"),
        ("P=? [ F>2 x=1 ]", "1/16"),
        ("P=? [ F=2 x=1 ]", "1/4"),
        ("P=? [ F[2,3] x=2 ]", "1/8"),
        ("P=? [ x=1 U x=0 ]", "1/2"),
        ("P=? [ x>0 U>=2 x=0 ]", "1/6"),
        ("P=? [ G x>0 ]", "1/3"),
        ("P=? [ G<=2 x>0 ]", "1/2"),
        ("P=? [ x>0 W false ]", "1/3"),
        ("P=? [ x>0 W x=2 ]", "1/2"),
        ("P=? [ x=2 W>=1 x=3 ]", "1"),
        ("P=? [ x=1 W[1,1] x=2 ]", "1/2"),
        ("P=? [ x=2 R x>0 ]", "1/2"),
    ];
    assert_results(WALK, &cases);
}

#[test]
fn reward_formulas_select_their_structure_and_steps() {
    let cases = [
        ("R=? [ F x=0 | x=3 ]", "8/3"),
        (r#"R{"moves"}=? [ F x=0 | x=3 ]"#, "2"),
        ("R{T}=? [ C<=2 ]", "3/2"),
        ("R=? [ C<=0 ]", "0"),
        ("R=? [ F x=1 ]", "0"),
        (r#"R{"moves"}=? [ F "top" ]"#, "inf"),
        ("R=? [ I=0 ]", "1"),
        (r#"R{"signed"}=? [ I=5 ]"#, "-1"),
        (r#"R{"moves"}=? [ I=1 ]"#, "0"),
        ("T=? [ F x=0 | x=3 ]", "2"),
        ("T<T+1 [ F x=0 | x=3 ] & T<3", "true"),
    ];
    assert_results(WALK, &cases);
}

#[test]
fn a_minimum_reward_ranges_over_policies_that_reach_the_target() {
    let cases = [
        ("Rmin=? [ F s=1 ]", "4"),
        ("Rmin=? [ F s>0 ]", "1"),
        ("Rmax=? [ F s>0 ]", "inf"),
        ("Rmin=? [ F s=2 ]", "inf"),
        ("Rmin=? [ C<=9 ]", "0"),
        ("R{1}max=? [ C<=9 ]", "4"),
    ];
    assert_results(SHORTCUT, &cases);
}

#[test]
fn a_threshold_must_hold_under_every_policy() {
    let cases = [
        ("P<=1/4 [ F s=2 ]", "true"),
        ("P<1/4 [ F s=2 ]", "false"),
        ("P>0 [ F s=2 ]", "false"),
        ("Pmax>0 [ F s=2 ]", "true"),
        ("P>=0.75 [ G s!=2 ] & !P>0.75 [ G s!=2 ]", "true"),
        ("R>=4 [ F s=1 ] & !R<=1000 [ F s=1 ]", "true"),
        ("1 - Pmax=? [ F s=2 ] / 2", "7/8"),
    ];
    assert_results(SHORTCUT, &cases);
}

#[test]
fn filters_and_nested_operators_range_over_reachable_states() {
    let cases = [
        (r#"filter(sum, P=? [ F "top" ])"#, "2"),
        (r#"filter(max, P=? [ F "top" ], x<3)"#, "2/3"),
        (r#"filter(min, P=? [ F<=1 "top" ], x>1)"#, "1/2"),
        (r#"filter(range, R=? [ F "top" ], x>1)"#, "[0, inf]"),
        (r#"filter(state, R=? [ C<=2 ], x=2)"#, "4"),
        (r#"filter(first, P=? [ F "top" ])"#, "0"),
        (r#"filter(count, P>0 [ F "top" ])"#, "3"),
        (r#"filter(forall, !"deadlock" => P<1 [ F "top" ])"#, "true"),
        (r#"filter(exists, P>=1 [ X "init" ])"#, "false"),
        (r#"P=? [ F P>1/2 [ F "top" ] ]"#, "1/2"),
        (r#"P=? [ X P>0 [ X "top" ] ]"#, "1/2"),
        (r#"P=? [ F x = filter(max, x) ]"#, "1/3"),
        (r#"P=? [ F "top" {x=2} ]"#, "2/3"),
        (r#"P=? [ F "top" {x>0}{min}{max} ]"#, "[1/3, 1]"),
    ];
    assert_results(WALK, &cases);
}

#[test]
fn an_unset_double_is_a_parameter() {
    let model = include_str!("../../../problems/prism/commute.prism");
    let evaluate = |settings: &[&str]| {
        evaluate_property(&mut parse_model(model, settings).unwrap(), r#"Rmin=? [ F "arrived" ]"#)
    };
    assert_eq!(evaluate(&[]), "30; 5 * (1 + 2 * p) / p");
    assert_eq!(evaluate(&["p=[0, 1/8]"]), "30");
    assert_eq!(evaluate(&["p=0.9", "p=1/2"]), "20");
    // A constant that no probability reads ranges over the positive numbers.
    let priced = model.replace("const double p;", "const double p = 0.5; const double walk;");
    let mut problem = parse_model(&priced.replace(": 30", ": walk"), &[]).unwrap();
    assert_eq!(evaluate_property(&mut problem, r#"Rmin=? [ F "arrived" ]"#), "walk; 20");
}

#[test]
fn a_nested_operator_on_a_pomdp_is_undecided() {
    let mut problem =
        parse_model(include_str!("../../../problems/prism/doors.prism"), &[]).unwrap();
    let result = evaluate_property(&mut problem, r#"Pmax=? [ F P>0.5 [ F "won" ] ]"#);
    assert!(result.starts_with("undecided: an operator on a `pomdp`"), "{result}");
}
