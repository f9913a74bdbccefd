//! Compares random hypotheses with brute force over all deterministic policies.
//!
//! The reference side of each claim uses only `value`, `probability` and `optimal_value` of
//! ordinary environments, which do not depend on the code for hypotheses.

use proptest::prelude::*;

use crate::support::{assert_as_written, create_seeded_config};

/// Each hidden state and action has a probability of observation 1, a payoff, and a probability of
/// switching the state. With `stops`, observation 1 in state 1 terminates the episode. Bit k of a
/// policy's code is its action after the k-th observation sequence.
const MODELS: &str = "
environment World(table, stops) {
  var s = 0
  step(a) {
    let (shows, pays, switches) = table[2 * s + a]
    let seen ~ flip(shows / 3)
    observe if seen then 1 else 0
    PAY if seen then pays else 1 - s
    if stops and seen and s == 1 { terminate }
    let moves ~ flip(switches / 2)
    if moves { s = 1 - s }
  }
}
let bit(code, k) = floor(code / 2^k) % 2
policy Coded(code) {
  var node = 1
  act { choose bit(code, node - 1) }
  update(a, o) { node = 2 * node + o }
}
";

fn generate_table() -> impl Strategy<Value = String> {
    prop::array::uniform4((0..4, -2..4, 0..3)).prop_map(|rows| format!("{rows:?}"))
}

pub(super) fn generate_class(sizes: std::ops::Range<usize>) -> impl Strategy<Value = String> {
    let member = (generate_table(), any::<bool>())
        .prop_map(|(table, stops)| format!("World({table}, {stops})"));
    prop::collection::vec(member, sizes).prop_map(|members| format!("[{}]", members.join(", ")))
}

/// Generates the declarations of a file, which define `best`, `worst` and `beats` for the
/// objective's sense.
pub(super) fn generate_preamble(horizon: usize) -> impl Strategy<Value = String> {
    let senses =
        prop_oneof![Just(("reward", "max", "min", ">")), Just(("loss", "min", "max", "<"))];
    let discounts =
        prop_oneof![Just(""), Just(", discount 1/2"), Just(", discount 2/3, normalized")];
    (senses, discounts).prop_map(move |((sense, best, worst, beats), discount)| {
        format!(
            "actions 0..1\nobservations 0..1\nobjective {sense}, horizon {horizon}{discount}\n{}
            let best(xs) = {best}(xs)\nlet worst(xs) = {worst}(xs)\nlet beats(x, y) = x {beats} y\n",
            MODELS.replace("PAY", sense)
        )
    })
}

/// Generates an environment that depends on the policy's decisions at the empty history and at one
/// other.
fn generate_policy_dependent() -> impl Strategy<Value = String> {
    (prop::array::uniform4(generate_table()), 0..2, 0..2, 0..2, 0..2).prop_map(
        |(tables, action, observation, early, late)| {
            format!(
                "environment Reader {{
              var t = 0
              step(a) {{
                let first ~ if t == {early} then policy_at([]) else {{0: 1}}
                let later ~ if t == {late} then policy_at([({action}, {observation})]) else {{0: 1}}
                let (shows, pays, unused) = [{}][2 * first + later][2 * t + a]
                let seen ~ flip(shows / 3)
                observe if seen then 1 else 0
                PAY pays
                t += 1
              }}
            }}
            # Bit 0 of the code is the first action, and bit 1 + 2a + o the action after (a, o).
            policy Full(code) {{
              var node = 0
              act {{ choose bit(code, node) }}
              update(a, o) {{ node = 1 + 2 * a + o }}
            }}\n",
                tables.join(", ")
            )
        },
    )
}

fn append_environment(preamble: &str, environment: &str) -> String {
    let sense = if preamble.contains("objective loss") { "loss" } else { "reward" };
    format!("{preamble}{}", environment.replace("PAY", sense))
}

proptest! {
    #![proptest_config(create_seeded_config(12))]

    #[test]
    fn the_deterministic_maximin_is_the_best_of_all_policies(
        preamble in generate_preamble(3),
        class in generate_class(2..4),
    ) {
        assert_as_written(&format!("{preamble}
            let K = {class}
            let C = credal(K)
            let rows = [[value(Coded(n), mu) for mu in K] for n in 0..127]
            let bests = [optimal_value(mu) for mu in K]
            claim maximin_value(C, deterministic: true) == best([worst(row) for row in rows])
            claim maximin_optimal(maximin_policy(C, deterministic: true), C, deterministic: true)
            claim minimax_regret(K, deterministic: true) ==
              min(max(abs(row[i] - bests[i]) for i in 0..len(K) - 1) for row in rows)
            claim not beats(maximin_value(C, deterministic: true), maximin_value(C))"));
    }

    #[test]
    fn pruning_by_the_prior_loses_no_policy(
        preamble in generate_preamble(4),
        class in generate_class(2..3),
    ) {
        // With a parameter no prior is requested, so the right side is computed from unpruned
        // Pareto fronts.
        assert_as_written(&format!("{preamble}
            param w in (0, 1)
            let C = credal({class})
            environment Over {{ step(a) {{ observe 2; terminate }} }}
            claim w * maximin_value(C, deterministic: true) ==
              maximin_value(mix({{C: w, Over: 1 - w}}), deterministic: true)").replace("observations 0..1", "observations 0..2"));
    }

    #[test]
    fn the_randomised_maximin_is_the_worst_priors_bayes_value(
        preamble in generate_preamble(3),
        class in generate_class(2..3),
    ) {
        let extreme = if preamble.contains("objective loss") { "maximum" } else { "minimum" };
        assert_as_written(&format!("{preamble}
            param w in [0, 1]
            let K = {class}
            let C = credal(K)
            claim maximin_value(C) == {extreme}(optimal_value(mixture({{K[0]: w, K[1]: 1 - w}})))"));
    }

    #[test]
    fn maximin_policy_attains_the_maximin_value(
        preamble in generate_preamble(4),
        class in generate_class(2..5),
    ) {
        assert_as_written(&format!("{preamble}
            let K = {class}
            let C = credal(K)
            claim worst([value(maximin_policy(C), mu) for mu in K]) == maximin_value(C)
            claim not beats(maximin_value(C), optimal_value(mixture(uniform(K))))"));
    }

    #[test]
    fn infinite_horizon_maximin_is_near_that_of_a_long_horizon(
        tables in prop::collection::vec(prop::array::uniform4((0..2, -2..3, 0..2)), 2..4),
        sense in prop_oneof![Just("reward"), Just("loss")],
    ) {
        // Each member is deterministic, so the belief space is finite. The return after 6 steps is
        // at most 4/3^6.
        assert_as_written(&format!("actions 0..1\nobservations 0..1
            param gamma in [0, 1/3]
            objective {sense}, discount gamma
            environment Machine(table) {{
              var s = 0
              step(a) {{ let (shown, pays, next) = table[2 * s + a]; observe shown; {sense} pays; s = next }}
            }}
            let K = [Machine(table) for table in {tables:?}]
            let C = credal(K)
            let gap(pure) = maximin_value(C, discount: 1/3, deterministic: pure) -
              maximin_value(C, discount: 1/3, deterministic: pure, horizon: 6)
            claim abs(gap(false)) <= 4 / 3^6 and abs(gap(true)) <= 4 / 3^6
            claim infra_regret(maximin_policy(C), C) == 0
            claim gamma == 1/5 implies minimax_regret(K) == minimax_regret(K, discount: 1/5)
            claim 0 <= least_bayes_regret({{K[0]: 1/3, K[1]: 2/3}}) <= minimax_regret(K)"));
    }

    #[test]
    fn an_update_is_dynamically_consistent(
        preamble in generate_preamble(4),
        class in generate_class(1..4),
        [first, second] in prop::array::uniform2((0..2, 0..2)),
    ) {
        assert_as_written(&format!("{preamble}
            let K = {class}
            let h = [{first:?}, {second:?}]
            let Coin = always({{0: 1/3, 1: 2/3}})
            # Tosses the coin, until the history has happened.
            policy Spliced(code) {{
              var matched = 0
              var node = 1
              act {{ choose ~ if matched == 2 then {{bit(code, node - 1): 1}} else {{0: 1/3, 1: 2/3}} }}
              update(a, o) {{
                if matched == 2 {{ node = 2 * node + o }}
                else if matched >= 0 {{ matched = if (a, o) == h[matched] then matched + 1 else -1 }}
              }}
            }}
            let AtOnce = raw_update(credal(K), h, Coin)
            let Stepwise = raw_update(raw_update(credal(K), [h[0]], Coin), [h[1]], Coin)
            let from_the_start = [worst([value(Spliced(n), mu) for mu in K]) for n in 0..7]
            claim [worst_case(Coded(n), AtOnce) for n in 0..7] == from_the_start
            claim [worst_case(Coded(n), Stepwise) for n in 0..7] == from_the_start
            claim maximin_value(AtOnce, deterministic: true) == best(from_the_start)
            claim [mass for (mass, b) in a_measures(AtOnce)] == [probability(h, Coin, mu) for mu in K]
            claim a_measures(Stepwise) == a_measures(AtOnce) and equivalent(Stepwise, AtOnce)
            claim dynamically_consistent(raw_update, credal(K), h, Coin)"));
    }

    #[test]
    fn a_mix_averages_worst_cases(
        preamble in generate_preamble(2),
        one in generate_class(1..3),
        other in generate_class(1..3),
    ) {
        assert_as_written(&format!("{preamble}
            let A = credal({one})
            let B = credal({other})
            let mean(n) = worst_case(Coded(n), A) / 3 + 2 * worst_case(Coded(n), B) / 3
            let M = mix({{A: 1/3, B: 2/3}})
            claim all(worst_case(Coded(n), M) == mean(n) for n in 0..7)
            claim maximin_value(M, deterministic: true) == best([mean(n) for n in 0..7])"));
    }
}

proptest! {
    #![proptest_config(create_seeded_config(40))]

    #[test]
    fn hypotheses_are_equivalent_iff_every_policy_has_the_same_extreme_points(
        probabilities in prop::collection::vec(prop::array::uniform2(0..3), 2..6),
        split in 1..5usize,
    ) {
        let split = split.min(probabilities.len() - 1);
        assert_as_written(&format!("actions 0..1\nobservations 0..1\nobjective reward, horizon 1
            environment Arms(ones) {{ step(a) {{ observe ~ {{1: ones[a] / 2, 0: 1 - ones[a] / 2}} }} }}
            let some = {:?}
            let every = {probabilities:?}
            let range(list, a) = (min(ones[a] for ones in list), max(ones[a] for ones in list))
            let hull(list) = credal([Arms(ones) for ones in list])
            claim equivalent(hull(some), hull(every)) == all(range(some, a) == range(every, a) for a in actions)
            claim len(belief(hull(every), always(0))) == if range(every, 0)[0] == range(every, 0)[1] then 1 else 2",
            &probabilities[..split]));
    }

    #[test]
    fn best_response_to_a_predictor_matches_brute_force(
        preamble in generate_preamble(2),
        environment in generate_policy_dependent(),
    ) {
        assert_as_written(&format!(
            "{}
            let values = [value(Full(n), Reader) for n in 0..31]
            let floors = [worst_case(Full(n), nirvana(Reader), deterministic: true) for n in 0..31]
            claim optimal_value(Reader, deterministic: true) == best(values)
            claim value(optimal_policy(Reader, deterministic: true), Reader) == best(values)
            claim maximin_value(nirvana(Reader), deterministic: true) == best(floors)
            claim all(not beats(floors[n], values[n]) for n in 0..31)
            claim pseudocausal(Reader) implies floors == values",
            append_environment(&preamble, &environment)
        ));
    }
}
