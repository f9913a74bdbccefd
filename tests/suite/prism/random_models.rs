//! Random PRISM models agree with the same models in the problem language, and their symbolic
//! results agree with single points.

use proptest::prelude::*;

use super::{evaluate_property, parse_model};
use crate::support::{create_seeded_config, eval};

const STATE_COUNT: usize = 3;

/// For each state of a component, its two successors and its reward.
type Component = Vec<(usize, usize, usize)>;

fn generate_component() -> impl Strategy<Value = Component> {
    prop::collection::vec((0..STATE_COUNT, 0..STATE_COUNT, 0..3usize), STATE_COUNT)
}

/// Two modules that move together under `both`, and alone under their own actions. A module moves
/// to its first successor with probability `p`.
fn format_prism_model(components: &[Component; 2]) -> String {
    let (mut model, mut rewards) = ("mdp const double p;\n".to_owned(), String::new());
    for (name, component) in ["x", "y"].into_iter().zip(components) {
        model += &format!("module {name}_module {name} : [0..{}];\n", STATE_COUNT - 1);
        for (state, (first, second, reward)) in component.iter().enumerate() {
            let command =
                format!("{name}={state} -> p : ({name}'={first}) + 1-p : ({name}'={second});");
            model += &format!("[both] {command} [only_{name}] {command}\n");
            rewards += &format!("[only_{name}] {name}={state} : {reward};\n");
        }
        model += "endmodule\n";
    }
    format!("{model} rewards {rewards} [both] true : 1; endrewards")
}

/// The model of [`format_prism_model`] at p = 1/3, in the problem language.
fn format_problem([left, right]: &[Component; 2]) -> String {
    format!(
        "actions both, only_x, only_y
        objective reward
        let left = {left:?}
        let right = {right:?}
        let targets = [(2, y) for y in 0..2]
        mdp M {{
          var x = 0
          var y = 0
          step(a) {{
            reward if a == both then 1 else if a == only_x then left[x][2] else right[y][2]
            if a != only_y {{ let i ~ {{0: 1/3, 1: 2/3}}; x = left[x][i] }}
            if a != only_x {{ let j ~ {{0: 1/3, 1: 2/3}}; y = right[y][j] }}
          }}
        }}"
    )
}

proptest! {
    #![proptest_config(create_seeded_config(24))]

    #[test]
    fn prism_agrees_with_the_problem_language(left in generate_component(), right in generate_component()) {
        let components = [left, right];
        let mut problem = parse_model(&format_prism_model(&components), &["p=1/3"]).unwrap();
        for (property, expression) in [
            ("Pmax=? [ F x=2 ]", "max_reach_probability(M, targets)"),
            ("Pmin=? [ G<=3 x!=2 ]", "1 - max_reach_probability(M, targets, within: 3)"),
            ("Rmax=? [ C<=4 ]", "optimal_value(M, horizon: 4)"),
            ("optimal_value(Model, discount: 1/2)", "optimal_value(M, discount: 1/2)"),
        ] {
            let expected = eval(&format_problem(&components), expression);
            prop_assert_eq!(evaluate_property(&mut problem, property), expected, "{}", property);
        }
    }

    #[test]
    fn symbolic_results_agree_with_single_points(left in generate_component(), right in generate_component()) {
        let model = format_prism_model(&[left, right]);
        for operator in ["Pmax=? [ y!=1 U x=2 ]", "Rmin=? [ F x=2 ]", "Rmax=? [ C<=3 ]"] {
            for point in ["1/5", "1/2"] {
                let mut fixed = parse_model(&model, &[&format!("p={point}")]).unwrap();
                let value = evaluate_property(&mut fixed, operator);
                let relation = if value == "inf" { "> 1000000".to_owned() } else { format!("= {value}") };
                let claim = format!("p={point} => ({operator}) {relation}");
                prop_assert_eq!(evaluate_property(&mut parse_model(&model, &[]).unwrap(), &claim), "true");
            }
        }
    }
}
