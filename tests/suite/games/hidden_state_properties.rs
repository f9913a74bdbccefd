//! Games with a hidden state against the credal set of all the adversary's pure strategies.

use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::{assert_as_written, create_seeded_config};

/// Declares `Game(m)` for each model m of `rows`, and `Strategies(m)`, which has one member for
/// each pure strategy of the adversary.
///
/// The adversary has two options in `start`, and after each history at each (state, action) of
/// `choice_points`. Payoffs do not depend on its choice, so the last step needs no strategy.
fn format_models(
    rows: &[Vec<(i32, i32, i32)>],
    choice_points: &[(usize, usize)],
    horizon: usize,
    sense: &str,
) -> String {
    let mut histories = vec!["[]".to_owned()];
    if horizon == 3 {
        histories.extend((0..4).map(|step| format!("[({}, {})]", step / 2, step % 2)));
    }
    let keys = histories.iter().flat_map(|history| {
        choice_points.iter().map(move |(s, a)| format!("({history}, {s}, {a})"))
    });
    let indices: Vec<String> =
        keys.zip(1..).map(|(key, index)| format!("{key}: {index}")).collect();
    let strategies: Vec<Vec<usize>> = (0..2 << indices.len())
        .map(|bits| (0..=indices.len()).map(|index| bits >> index & 1).collect())
        .collect();
    format!(
        "actions 0..1
         observations 0..1
         objective {sense}, horizon {horizon}, discount 3/4
         let rows = {rows:?}
         let joint(p, q) = {{(0, 0): p * q, (0, 1): p * (1 - q), (1, 0): (1 - p) / 4, (1, 1): 3 * (1 - p) / 4}}
         let laws = [[joint(p / 2, q / 2) for (p, q, _) in row] for row in rows]
         let payoffs = [[payoff for (_, _, payoff) in row] for row in rows]
         let initial = [{{0: 3/4, 1: 1/4}}, {{1: 1}}]
         let indices = {{{}}}
         environment Game(m) {{
           var s ~ murphy(initial)
           step(a) {{
             {sense} payoffs[m][2 * s + a] + (if s == a then 3 else 0)
             let options = [laws[m][2 * s + a], laws[m][4 + 2 * s + a]]
             let (t, o) ~ murphy(if (s, a) in {choice_points:?} then options else [options[0]])
             s = t; observe o
           }}
         }}
         environment Fixed(m, strategy) {{
           var s ~ initial[strategy[0]]
           var h = []
           step(a) {{
             {sense} payoffs[m][2 * s + a] + (if s == a then 3 else 0)
             let option = if (h, s, a) in indices then strategy[indices[(h, s, a)]] else 0
             let (t, o) ~ laws[m][4 * option + 2 * s + a]
             s = t; h = h + [(a, o)]; observe o
           }}
         }}
         let Strategies(m) = credal([Fixed(m, strategy) for strategy in {strategies:?}])
         policy Noisy {{
           var bias ~ {{0: 1/3, 1: 2/3}}
           act {{ choose ~ {{bias: 3/4, 1 - bias: 1/4}} }}
           update(a, o) {{ if o == 1 {{ bias = 1 - bias }} }}
         }}
         let agree(actual, expected) = (
           maximin_value(actual) == maximin_value(expected)
           and maximin_value(actual, deterministic: true) == maximin_value(expected, deterministic: true)
           and worst_case(Noisy, actual) == worst_case(Noisy, expected)
         )
        ",
        indices.join(", ")
    )
}

fn create_rows_strategy() -> impl Strategy<Value = Vec<Vec<(i32, i32, i32)>>> {
    vec(vec((0..=2, 0..=2, -1..=1), 8), 2)
}

fn create_sense_strategy() -> impl Strategy<Value = &'static str> {
    prop_oneof![Just("reward"), Just("loss")]
}

proptest! {
    #![proptest_config(create_seeded_config(6))]

    #[test]
    fn two_steps_agree_with_enumeration(rows in create_rows_strategy(), sense in create_sense_strategy()) {
        let models = format_models(&rows, &[(0, 0), (0, 1), (1, 0), (1, 1)], 2, sense);
        let best = if sense == "reward" { "max" } else { "min" };
        assert_as_written(&format!(
            "{models}
             environment Coin {{ step(a) {{ observe ~ uniform(0..1) }} }}
             let agents = policies(Coin)
             claim agree(Game(0), Strategies(0))
             claim maximin_value(Game(0), deterministic: true) == {best}(worst_case(pi, Strategies(0)) for pi in agents)"
        ));
    }

    #[test]
    fn three_steps_agree_with_enumeration(
        rows in create_rows_strategy(),
        sense in create_sense_strategy(),
        choice_point in (0..2_usize, 0..2_usize),
    ) {
        let models = format_models(&rows, &[choice_point], 3, sense);
        assert_as_written(&format!("{models}claim agree(Game(0), Strategies(0))"));
    }

    #[test]
    fn mixes_and_hulls_agree_with_enumeration(rows in create_rows_strategy(), sense in create_sense_strategy()) {
        let models = format_models(&rows, &[(1, 0)], 2, sense);
        assert_as_written(&format!(
            "{models}
             let blend(x, y) = mix({{x: 1/3, y: 2/3}})
             let Plain = Fixed(1, [0, 1])
             claim agree(blend(Game(0), Game(1)), blend(Strategies(0), Strategies(1)))
             claim agree(credal([Game(0), Game(1)]), credal([Strategies(0), Strategies(1)]))
             claim agree(
               credal([blend(Game(0), credal([Game(0), Plain])), Game(1)]),
               credal([blend(Strategies(0), credal([Strategies(0), Plain])), Strategies(1)])
             )"
        ));
    }

    /// The second observation identifies the part. Normalised payoffs are at most 3 in magnitude.
    #[test]
    fn discounted_value_is_the_limit_of_finite_horizons(
        rows in vec(vec((0..=4, -3..=3), 4), 2),
        sense in create_sense_strategy(),
    ) {
        assert_as_written(&format!(
            "actions 0..1
             observations 0..1
             objective {sense}, discount 1/2, normalized
             let rows = {rows:?}
             environment Part(m) {{
               var time = 0
               step(a) {{
                 let (o, payoff) ~ murphy([
                   {{(0, payoff): p / 4, (1, m - a): 1 - p / 4}} for (p, payoff) in [rows[m][a], rows[m][2 + a]]
                 ])
                 {sense} payoff
                 observe if time == 1 then m else o
                 time = min(time + 1, 2)
               }}
             }}
             claim all(
               abs(maximin_value(C, deterministic: d) - maximin_value(C, deterministic: d, horizon: 20)) <= 3 / 2^20
               for C in [mix({{Part(0): 1/3, Part(1): 2/3}}), credal([Part(0), Part(1)])]
               for d in [false, true]
             )"
        ));
    }
}
