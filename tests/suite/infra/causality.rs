//! Compares `causal` and `pseudocausal` with their definitions, applied to all deterministic policies.

use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use crate::support::{assert_as_written, create_seeded_config};

/// Twice the probability of observation 1, by prediction, time and action. The prediction is
/// `2 * first + later`, for the actions after the empty history and after `[(0, 1)]`.
type ObservationTable = [[[i64; 2]; 2]; 4];

/// Four times the probability of each history, whose index has the bits a1, o1, a2, o2.
type HistoryDistribution = [i64; 16];

/// Bit 0 of a policy is its first action, and bit `1 + 2a + o` its action after `(a, o)`.
const POLICY_COUNT: usize = 32;

const DECLARATIONS: &str = "
actions 0..1
observations 0..1
objective reward, horizon 2
environment Reader(table) {
  var t = 0
  step(a) {
    let first ~ policy_at([])
    let later ~ policy_at([(0, 1)])
    let is_one ~ flip(table[2 * first + later][t][a] / 2)
    observe if is_one then 1 else 0
    t += 1
  }
}
";

fn get_action(policy: usize, node: usize) -> usize {
    policy >> node & 1
}

fn takes_actions(policy: usize, history: usize) -> bool {
    get_action(policy, 0) == history >> 3
        && get_action(policy, 1 + (history >> 2)) == history >> 1 & 1
}

fn compute_distribution(table: &ObservationTable, policy: usize) -> HistoryDistribution {
    let rows = table[2 * get_action(policy, 0) + get_action(policy, 2)];
    let get_weight = |time: usize, step: usize| match step & 1 {
        1 => rows[time][step >> 1],
        _ => 2 - rows[time][step >> 1],
    };
    std::array::from_fn(|history| {
        i64::from(takes_actions(policy, history))
            * get_weight(0, history >> 2)
            * get_weight(1, history & 3)
    })
}

fn list_policy_pairs() -> impl Iterator<Item = (usize, usize)> {
    (0..POLICY_COUNT).flat_map(|first| (0..POLICY_COUNT).map(move |second| (first, second)))
}

fn is_causal(table: &ObservationTable) -> bool {
    list_policy_pairs().all(|(first, second)| {
        let [x, y] = [first, second].map(|policy| compute_distribution(table, policy));
        (0..16).all(|h| !takes_actions(first, h) || !takes_actions(second, h) || x[h] == y[h])
    })
}

/// Whether `point` lies on the segment from `start` to `end`.
fn is_on_segment(point: &HistoryDistribution, [start, end]: [HistoryDistribution; 2]) -> bool {
    let Some(pivot) = (0..16).find(|&h| start[h] != end[h]) else { return *point == start };
    let (offset, length) = (point[pivot] - start[pivot], end[pivot] - start[pivot]);
    (0..=length * length).contains(&(offset * length))
        && (0..16).all(|h| (point[h] - start[h]) * length == offset * (end[h] - start[h]))
}

fn is_pseudocausal(tables: [&ObservationTable; 2]) -> bool {
    list_policy_pairs().all(|(first, second)| {
        tables.iter().all(|table| {
            let point = compute_distribution(table, first);
            (0..16).any(|h| point[h] > 0 && !takes_actions(second, h))
                || is_on_segment(&point, tables.map(|table| compute_distribution(table, second)))
        })
    })
}

/// Generates two tables that differ from a common one in few entries, so both verdicts are frequent.
fn generate_tables() -> impl Strategy<Value = [ObservationTable; 2]> {
    let base = prop::array::uniform2(prop::array::uniform2(0..3i64));
    let changes = prop::collection::vec((0..4usize, 0..2usize, 0..2usize, 0..3i64), 0..5);
    (base, prop::array::uniform2(changes)).prop_map(|(base, changes)| {
        changes.map(|changes| {
            let mut table = [base; 4];
            for (prediction, time, action, weight) in changes {
                table[prediction][time][action] = weight;
            }
            table
        })
    })
}

#[test]
fn causality_queries_agree_with_their_definitions() {
    let verdicts = std::cell::RefCell::new(Vec::new());
    let check_tables = |[x, y]: [ObservationTable; 2]| {
        let expected = [is_causal(&x), is_pseudocausal([&x, &x]), is_pseudocausal([&x, &y])];
        let [causal, single, pair] = expected;
        assert_as_written(&format!(
            "{DECLARATIONS}let X = Reader({x:?})\nlet Y = Reader({y:?})
            claim causal(X) == {causal}
            claim pseudocausal(X) == {single}
            claim pseudocausal(credal([X])) == {single}
            claim pseudocausal(credal([X, Y])) == {pair}"
        ));
        verdicts.borrow_mut().push(expected);
        Ok(())
    };
    TestRunner::new(create_seeded_config(80)).run(&generate_tables(), check_tables).unwrap();
    for query in 0..3 {
        let true_count = verdicts.borrow().iter().filter(|expected| expected[query]).count();
        assert!((5..=75).contains(&true_count), "query {query} holds in {true_count} of 80 cases");
    }
}

#[test]
fn other_members_can_make_a_hypothesis_pseudocausal() {
    assert_as_written(
        "actions one_box, two_box
        observations full, empty, done
        objective reward, horizon 1
        environment Glass {
          start { let intent ~ policy_at([full]); observe if intent == one_box then full else empty }
          step(a) { observe done }
        }
        environment Empty { start { observe empty }; step(a) { observe done } }
        claim not pseudocausal(credal([Glass]))
        claim pseudocausal(credal([Glass, Empty]))
        claim not pseudocausal(mix({Glass: 1/2, Empty: 1/2}))
        claim pseudocausal(nirvana(Glass)) and causal(Empty)"
    );
}

#[test]
fn mixture_weights_may_depend_on_the_policy() {
    // A policy that would take action 0 after observation 1 observes its action; any other observes 0.
    assert_as_written(
        "actions 0..1
        observations 0..1
        objective reward, horizon 1
        environment Reader {
          var copies = false
          start { let intent ~ policy_at([1]); copies = intent == 0; observe 0 }
          step(a) { observe if copies then a else 0 }
        }
        environment Constant(o) { start { observe 0 }; step(a) { observe o } }
        claim pseudocausal(credal([Reader, Constant(0), Constant(1)]))
        claim not pseudocausal(credal([Reader, Constant(0)]))",
    );
}
