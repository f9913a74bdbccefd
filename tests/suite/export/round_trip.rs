//! A model that is exported and read back has the same values.

use proptest::prelude::*;

use super::{create_directory, evaluate_prism_export, list_arguments};
use crate::cli_harness::{METACHARACTER_PROBLEM, TestDirectory};
use crate::random_model::generate_model;
use crate::support::{create_seeded_config, resolve_project_path};

/// Asserts that the PRISM export of `model` has the value of `query` in `in.rlp`.
#[track_caller]
fn assert_prism_value(directory: &TestDirectory, model: &str, query: &str, options: &[&str]) {
    directory.get_stdout(&list_arguments(model, "out.prism", options));
    let expected = directory.get_stdout(&["eval", "in.rlp", query]);
    assert_eq!(evaluate_prism_export(directory, &[]), expected, "{}", directory.read("out.prism"));
}

/// Asserts that `query`, in which `Model` stands for `model`, has the same value in `in.rlp` and in
/// the Cassandra export.
#[track_caller]
fn assert_cassandra_value(directory: &TestDirectory, model: &str, query: &str) {
    directory.get_stdout(&list_arguments(model, "out.pomdp", &[]));
    let expected = directory.get_stdout(&["eval", "in.rlp", &query.replace("Model", model)]);
    let actual = directory.get_stdout(&["eval", "out.pomdp", query]);
    assert_eq!(actual, expected, "{}", directory.read("out.pomdp"));
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..create_seeded_config(24) })]

    #[test]
    fn random_mdp_keeps_its_optimal_value(
        model in generate_model(),
        objective in prop::sample::select(&[
            "discount 2/3", "discount 0.9, normalized", "discount 0", "horizon 4",
            "discount 1/2, horizon 3",
        ][..]),
    ) {
        let problem = model.format_declarations("", objective, "1/7");
        let directory = TestDirectory::with_files(&[("in.rlp", &problem)]);
        assert_prism_value(&directory, "Seen", "optimal_value(Seen)", &[]);
        let query = "optimal_value(Seen, from: {1: 1/3, 2: 2/3})";
        if directory.run(&["eval", "in.rlp", query]).status == 0 {
            assert_prism_value(&directory, "Seen", query, &["--from", "{1: 1/3, 2: 2/3}"]);
        }
        let horizon = objective.split_once("horizon ").map_or("forever", |(_, steps)| steps);
        assert_cassandra_value(&directory, "Seen", &format!("optimal_value(Model, horizon: {horizon})"));
    }

    #[test]
    fn random_pomdp_and_mixture_keep_their_optimal_values(
        model in generate_model(),
        discount in prop::sample::select(&["1", "2/3"][..]),
    ) {
        let problem = model.format_declarations("", &format!("discount {discount}, horizon 3"), "0");
        let problem = format!(
            "{problem}mdp Other {{ var s = 0; step(a) {{ s ~ uniform([0, a]); {} s }} }}",
            if model.is_loss { "loss" } else { "reward" }
        );
        let directory = TestDirectory::with_files(&[("in.rlp", &problem)]);
        for model in ["Hidden", "mixture({Seen: 2/3, Other: 1/3})"] {
            assert_prism_value(&directory, model, &format!("optimal_value({model})"), &[]);
            assert_cassandra_value(&directory, model, "optimal_value(Model, horizon: 3)");
        }
    }
}

#[test]
fn chain_keeps_its_value() {
    let directory = create_directory("");
    assert_prism_value(&directory, "Decay", "value(Decay)", &[]);
    directory.get_stdout(&list_arguments("Decay", "out.mdp", &[]));
    // V(1) = 1 / (1 - 9/20) and V(2) = (2 + 3/10 V(1)) / (1 - 3/10).
    assert_eq!(directory.get_stdout(&["eval", "out.mdp", "optimal_value(Model)"]), "40/11\n");
}

#[test]
fn parameter_stays_symbolic_in_prism() {
    let directory = create_directory("");

    directory.get_stdout(&list_arguments("Walk", "out.prism", &["--discount", "p^2 / (1 + p)"]));
    for setting in ["p=1/100", "p=2/3"] {
        let query = "optimal_value(Walk, discount: p^2 / (1 + p))";
        let expected = directory.get_stdout(&["eval", "in.rlp", query, "--set", setting]);
        assert_eq!(evaluate_prism_export(&directory, &["--set", setting]), expected);
    }
}

#[test]
fn undiscounted_property_depends_on_whether_every_policy_terminates() {
    let directory = create_directory(
        "mdp Exit(can_stay) { step(a) {
           let ends ~ flip(if can_stay and a == wait then 0 else 1/4)
           reward if a == wait then -1 else -2
           if ends { terminate }
         } }",
    );
    directory.get_stdout(&list_arguments("Exit(false)", "out.prism", &["--discount", "1"]));
    assert_eq!(evaluate_prism_export(&directory, &[]), "-4\n");
    directory.get_stdout(&list_arguments("Exit(true)", "out.prism", &["--discount", "1"]));
    assert!(directory.read("out.prism").contains("// Property: Rmin=? [ C ]\n"));
}

#[test]
fn availability_that_the_history_determines_is_observable() {
    let directory = create_directory(
        "environment Fuel { var fuel = 2; var side ~ uniform([0, 1])
           step(a) {
             require a != max or fuel > 0
             if a == max { fuel -= 1; reward 1 + side }
             observe ~ {quiet: (1 + side) / 3, noisy: (2 - side) / 3}
           } }",
    );
    assert_prism_value(&directory, "Fuel", "optimal_value(Fuel, horizon: 4)", &["--horizon", "4"]);
}

#[test]
fn long_fraction_stays_exact() {
    let directory = create_directory("mdp Pay(x) { step(a) { reward x } }");
    for payoff in ["1/3 + 1/10^30", "0.333333333333333333", "-10^12/7", "1/2^20"] {
        let model = format!("Pay({payoff})");
        assert_prism_value(&directory, &model, &format!("optimal_value({model})"), &[]);
        assert_cassandra_value(&directory, &model, "optimal_value(Model)");
    }
    let result = directory.run(&list_arguments("Pay(1/3 + 1/10^30)", "out.mdp", &[]));
    assert!(result.stderr.contains("the file has fractions"), "{}", result.stderr);
}

#[test]
fn metacharacters_and_keywords_in_names_do_not_change_the_model() {
    let problem = METACHARACTER_PROBLEM.replace("γ in [0, 1)", "γ in [1/2, 1/2]");
    let problem = problem.replace("μ_1 in [0, 1]", "μ_1 in [1/4, 1/4]");
    let keyword_problem = r#"
        actions "a b", "a-b", a_b, a_b_2, T, s, start, endmodule, "", -1, 1
        objective reward, horizon 2
        mdp Names { var x = 0; step(a) { reward if a == "a-b" then 3 else 1; x = a } }"#;
    for (problem, model) in [(&*problem, "Ünder_世界"), (keyword_problem, "(\nNames\r\n)")] {
        let directory = TestDirectory::with_files(&[("in.rlp", problem)]);
        let query = "optimal_value(Model, horizon: 2)";
        assert_prism_value(&directory, model, &query.replace("Model", model), &["--horizon", "2"]);
        assert_cassandra_value(&directory, model, query);
    }
}

#[test]
fn imported_models_keep_their_values() {
    let [lathe, commute] = ["problems/hidden-state/lathe.pomdp", "problems/prism/commute.prism"]
        .map(|path| std::fs::read_to_string(resolve_project_path(path)).unwrap());
    let directory = TestDirectory::with_files(&[("lathe.pomdp", &lathe), ("commute.nm", &commute)]);
    directory.write("in.rlp", "import \"lathe.pomdp\" as Lathe");
    let query = "optimal_value(Lathe, horizon: 3)";
    assert_prism_value(&directory, "Lathe", query, &["--horizon", "3"]);
    assert_cassandra_value(&directory, "Lathe", "optimal_value(Model, horizon: 3)");
    directory.write("in.rlp", "import \"commute.nm\" as Commute\nobjective loss, discount 9/10");
    let model = "Commute(1/2, rewards: \"minutes\", until: \"arrived\")";
    assert_prism_value(&directory, model, &format!("optimal_value({model})"), &[]);
}

#[test]
fn model_with_many_rewards_and_terminal_states_keeps_its_value() {
    let directory = create_directory(
        "mdp Ladder { var rung = 0
           step(a) {
             rung += 1
             reward if a == wait then (rung % 5) / 3 else rung % 7 - 2
             let ends ~ flip(if rung == 40 then 1 else 1/50)
             if ends { terminate }
           } }",
    );
    assert_prism_value(&directory, "Ladder", "optimal_value(Ladder)", &[]);
}
