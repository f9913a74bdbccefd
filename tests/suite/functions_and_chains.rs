//! Functions with a body, and Markov chains.

use crate::support::{assert_as_written, assert_input_error};

#[test]
fn function_has_its_own_frame() {
    assert_as_written(
        "let sum_to(n) { var t = 0; for i in 1..n { t += i }; return t }
        let find_index(xs, x) {
          for i in 0..len(xs) - 1 { if sum_to(xs[i]) == x { return i } }
          return -1
        }
        let increment(t) { var t = t; t[0][1] += 1; return t }
        let original = {0: [1, 2]}
        claim [10 * k + find_index([1, 2, 3], k) for k in [3, 4]] == [31, 39]
        claim (increment(original), original) == ({0: [1, 3]}, {0: [1, 2]})",
    );
}

#[test]
fn function_in_a_step_does_not_disturb_backtracking() {
    assert_as_written(
        "objective reward, horizon 2
        let scale = 2
        let multiply(x) { var t = 0; for _ in 1..scale { t += x }; return t }
        mdp M { var s = 1; step { let x ~ uniform(0..2); s += multiply(x); reward multiply(s) } }
        claim value(M) == 2 * (3 + 5)",
    );
}

#[test]
fn function_compares_parameters_only_where_its_caller_may() {
    let declarations = "param p in [0, 1]
        objective reward, horizon 1
        let clip(x) { if x > 1/2 { return 1/2 } else { return x } }
        mdp M { var s = 1; step { reward clip(s * p) } }\n";
    assert_as_written(&format!("{declarations}claim clip(p) == min(p, 1/2)"));
    assert_input_error(declarations, "show value(M)", "no comparison may depend on a parameter");
}

#[test]
fn new_keywords_remain_valid_names() {
    assert_as_written(
        "objective reward, horizon 2
        let ln(x) = x
        let derivative = 3
        mdp M { var return = 0; var var = 1; step { return += var; reward ln(return) } }
        claim value(M) == derivative",
    );
}

#[test]
fn entry_update_costs_the_same_in_a_large_table() {
    // Copying or counting the table at each update would exhaust the work budget.
    assert_as_written(
        "let fill(n) {
          var t = {k: 0 for k in 1..n}
          for k in 1..n { t[k] += 2^2000 + k }
          return t
        }
        claim fill(30000)[30000] == 2^2000 + 30000",
    );
}

#[test]
fn chain_agrees_with_a_one_action_mdp() {
    let step = "{ reward s; s ~ {min(s + 1, 2): p, 0: 1 - p} }";
    assert_as_written(&format!(
        "actions go
        param p in (0, 1)
        objective reward, discount 1/2
        mdp Chain {{ var s = 0; step {step} }}
        mdp Controlled {{ var s = 0; step(a) {step} }}
        let Go = always(go)
        claim value(Chain, from: 1) == value(Go, Controlled, from: 1)
        claim value(Chain, after: [0, (1, 0)]) == value(Go, Controlled, from: 1)
        claim gain(Chain) == gain(Go, Controlled)
        claim transition(Chain, 1) == transition(Controlled, 1, go)
        claim probability([(1, 0), (2, 1)], Chain) == p^2"
    ));
}

#[test]
fn priors_and_hypotheses_of_chains_omit_the_policy() {
    assert_as_written(
        "observations 0..1
        objective reward, horizon 2
        reward {0: 0, 1: 1}
        environment Coin(bias) { step { observe ~ {1: bias, 0: 1 - bias} } }
        mdp Robust { var s = 0; step { s ~ murphy([{1: 1}, {0: 1/2, 1: 1/2}]); reward s } }
        let prior = {Coin(1/4): 1/2, Coin(3/4): 1/2}
        claim value(mixture(prior)) == 1
        claim posterior(prior, [1, 1])[Coin(3/4)] == 9/10
        claim predict(mixture(prior), [1])[1] == 5/8
        claim worst_case(credal([Coin(1/4), Coin(3/4)])) == 1/2
        claim worst_case(Robust) == 1",
    );
}
