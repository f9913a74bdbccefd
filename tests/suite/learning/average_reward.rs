//! Compares average-reward queries with the limits of discounted ones.

use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::{assert_as_written, create_seeded_config};

/// For each state and action: two successors (the largest index is terminal), the probability of
/// the first in thirds, and the payoff.
type TransitionTable = Vec<(usize, usize, i32, i32)>;

fn generate_table(state_count: usize) -> impl Strategy<Value = TransitionTable> {
    vec(
        (0..=state_count, 0..state_count, prop_oneof![Just(0), Just(3), 0..=3], -2..=3),
        2 * state_count,
    )
}

fn format_declarations(sense: &str, tables: &[TransitionTable], state_count: usize) -> String {
    format!(
        "actions 0..1
         param gamma in [0, 1)
         objective {sense}, discount gamma
         let laws = {tables:?}
         mdp M(i) {{
           var s = 0
           step(a) {{
             let (first, second, thirds, pay) = laws[i][2 * s + a]
             {sense} pay
             s ~ {{first: thirds / 3, second: 1 - thirds / 3}}
             if s == {state_count} {{ terminate }}
           }}
         }}
        "
    )
}

fn generate_sense() -> impl Strategy<Value = &'static str> {
    prop_oneof![Just("reward"), Just("loss")]
}

proptest! {
    #![proptest_config(create_seeded_config(40))]

    #[test]
    fn gain_and_bias_are_the_leading_laurent_coefficients(
        table in generate_table(4),
        sense in generate_sense(),
    ) {
        assert_as_written(&(format_declarations(sense, &[table], 4) + "
            claim optimal_gain(M(0)) == limit(gamma -> 1, optimal_value(M(0), normalized: true))
            claim all(
              limit(gamma -> 1, value(pi, M(0)) - gain(pi, M(0)) / (1 - gamma)) == bias(pi, M(0))
              for pi in [always(0), always(uniform(actions)), sequence([1, 0, 1])]
            )
            claim traps(M(0)) == [
              (s, a) for s in states(M(0)) for a in actions
              if limit(gamma -> 1, optimal_action_value(M(0), a, from: s, normalized: true))
                != optimal_gain(M(0), from: s)
            ]"));
    }

    #[test]
    fn limit_regret_is_the_limit_of_the_least_regret(
        tables in vec(generate_table(3), 2),
        sense in generate_sense(),
    ) {
        // With deterministic transitions, the set of reachable posteriors is finite.
        let make_deterministic = |table: &TransitionTable| {
            table.iter().map(|&(s, t, _, payoff)| (s, t, 3, payoff % 2)).collect()
        };
        let tables: Vec<TransitionTable> = tables.iter().map(make_deterministic).collect();
        assert_as_written(
            &(format_declarations(sense, &tables, 3)
                + "
            let z = {M(0): 1/3, M(1): 2/3}
            # A query inside a function is evaluated at the discount 1 - ε.
            let compute_regret(prior) = least_bayes_regret(prior, normalized: true)
            let find_bayes_optimal(prior) = optimal_policy(mixture(prior))
            claim limit_regret(z) == limit(gamma -> 1, compute_regret(z))
            claim learnable(z) == (limit_regret([M(0), M(1)]) == 0)
            claim learnable(z) == learns(find_bayes_optimal(z), z)"),
        );
    }
}
