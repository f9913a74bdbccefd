//! Edge cases of the definitions. Each expected value is calculated by hand.

use crate::support::assert_as_written;

#[test]
fn mdps_may_be_members_with_observable_payoffs() {
    assert_as_written(
        "actions left, right
        objective reward, horizon 2
        mdp Lever(good) { var s = 0; step(a) { if a == good { reward 1 } } }
        let C = credal([Lever(left), Lever(right)])
        claim maximin_value(C) == 3/2 and maximin_value(C, deterministic: true) == 1
        claim worst_case(maximin_policy(C), C) == 3/2
        let U = raw_update(C, [(left, (0, 1))], always(left))
        claim a_measures(U) == [(1, 0), (0, 0)] and maximin_value(U) == 0
        claim maximin_value(condition(C, [(left, (0, 1))])) == 1
        claim Lever(left) in condition(C, [(left, (0, 1))])",
    );
}

#[test]
fn initial_observation_is_a_source_of_randomness_and_a_history() {
    assert_as_written(
        "actions left, right
        observations sun, rain
        objective reward, horizon 1, deterministic
        environment Day(good, sunny) {
          start { observe ~ {sun: sunny, rain: 1 - sunny} }
          step(a) { observe sun; if a == good { reward 1 } }
        }
        let C = credal([Day(left, 1/2), Day(right, 1/4)])
        claim maximin_value(C) == 1/2 and maximin_optimal(maximin_policy(C), C)
        let U = raw_update(C, [sun], always(right))
        claim a_measures(U) == [(1/2, 0), (1/4, 3/4)]
        claim [worst_case(always(a), U) for a in actions] == [1/2, 0]
        claim belief(C, always(left))[1] == {[sun, (left, sun)]: 1/4, [rain, (left, sun)]: 3/4}",
    );
}

#[test]
fn possibly_terminal_history_keeps_its_full_mass() {
    assert_as_written(
        "actions go
        observations tick
        objective reward, horizon 3
        environment Frail { step(a) { observe tick; reward 1; let ends ~ flip(1/4); if ends { terminate } } }
        let U = raw_update(credal([Frail]), [(go, tick)], always(go))
        claim a_measures(U) == [(1, 0)] and maximin_value(U) == 1 + 3/4 + 9/16
        claim a_measures(raw_update(U, [(go, tick)], always(go))) == [(3/4, 1/4)]
        claim a_measures(raw_update(U, [], always(go))) == a_measures(U)
        claim maximin_value(condition(credal([Frail]), [(go, tick)])) == 1 + 3/4",
    );
}

#[test]
fn zero_probability_observation_gives_no_information() {
    assert_as_written(
        "actions left, right
        observations hint, nothing
        param p in [0, 1]
        objective reward, horizon 2
        environment Hint(good) {
          var late = false
          step(a) {
            let shown ~ flip(if good == left then p else 0)
            observe if shown then hint else nothing
            if late and a == good { reward 1 }
            late = true
          }
        }
        let C = credal([Hint(left), Hint(right)])
        claim maximin_value(C) == 1 / (2 - p)
        claim maximin_value(C, deterministic: true) == p
        claim infra_regret(maximin_policy(C), C) == 0
        claim len(a_measures(condition(C, [(left, nothing)]))) == if p == 1 then 1 else 2
        claim (Hint(left) in credal([Hint(right)])) == false",
    );
}

#[test]
fn membership_depends_on_a_parameter() {
    assert_as_written(
        "actions go
        observations 0..1
        param p in [0, 1]
        environment Coin(bias) { step(a) { observe ~ {1: bias, 0: 1 - bias} } }
        let C = credal([Coin(1/4), Coin(1/2)])
        claim equivalent(C, credal([C, Coin(p)]), horizon: 1) == (1/4 <= p <= 1/2)
        claim (Coin(p) in C) == (p == 1/4 or p == 1/2)",
    );
}

#[test]
fn availability_distinguishes_hypotheses() {
    assert_as_written(
        "actions stay, leave
        observations tick
        objective reward, horizon 2
        environment Door(opens) {
          var t = 0
          step(a) { require a == stay or t >= opens; observe tick; t += 1 }
        }
        claim equivalent(credal([Door(2)]), credal([Door(3)]))
        claim not equivalent(credal([Door(1)]), credal([Door(2)]))",
    );
}

#[test]
fn shortest_paths_need_no_discount() {
    assert_as_written(
        "actions left, right
        observations wall, out
        objective loss
        environment Exit(door, cost) {
          step(a) { loss cost; observe if a == door then out else wall; if a == door { terminate } }
        }
        let Class = [Exit(left, 1), Exit(right, 3)]
        claim maximin_value(credal(Class)) == 3
        claim maximin_value(credal(Class), deterministic: true) == 3
        claim minimax_regret(Class) == 3/4 and minimax_regret(Class, deterministic: true) == 1",
    );
}

#[test]
fn policy_must_terminate_in_members_that_the_adversary_never_chooses() {
    assert_as_written(
        "actions wait, fall, leave
        observations cheap, dear
        objective loss
        environment Room(sign, toll) {
          var fallen = false
          step(a) {
            observe sign
            loss if a == leave then toll else 1
            if a == leave and not fallen { terminate }
            if a == fall { fallen = true }
          }
        }
        claim maximin_value(credal([Room(cheap, 2), Room(dear, 9)])) == 9
        environment Hall(sign, toll) {
          var entered = false
          step(a) { observe sign; loss 1; if entered and a == leave { loss toll; terminate }; entered = true }
        }
        claim maximin_value(credal([Hall(cheap, 2), Hall(dear, 9)])) == 11",
    );
}

#[test]
fn infinite_belief_space_gives_bounds() {
    assert_as_written(
        "actions left, right
        observations win, lose
        objective reward, discount 1/10
        reward {win: 1, lose: 0}
        environment Arms(good) {
          step(a) { observe ~ if a == good then {win: 2/3, lose: 1/3} else {win: 1/3, lose: 2/3} }
        }
        # The first pull has expected reward 1/2, the second 5/9, and each later one from 5/9 to 2/3.
        claim 0.5617 < maximin_value(credal([Arms(left), Arms(right)])) < 0.563",
    );
}

#[test]
fn an_update_drops_a_member_that_reaches_nirvana_off_the_history() {
    assert_as_written(
        "actions low, high
        observations heads, tails
        objective loss, horizon 2, deterministic
        environment Reader {
          step(a) {
            let expected ~ policy_at([(low, heads)])
            if expected == high { loss 1 }
            observe ~ uniform([heads, tails])
          }
        }
        let N = nirvana(Reader)
        claim a_measures(N) == [(1, 0), (1, 0)]
        claim a_measures(raw_update(N, [(low, tails)], always(low))) == [(1/2, 0)]
        claim a_measures(raw_update(N, [(low, heads)], always(low))) == [(1/2, 0), (1/2, 1)]
        claim worst_case(always(low), N) == 0 and worst_case(always(high), N) == 2
        claim len(belief(N, always(low))) == 1
        claim not pseudocausal(Reader)",
    );
}

#[test]
fn optimal_policy_against_a_predictor_may_have_irrational_probabilities() {
    assert_as_written(
        "actions go, stop
        observations tick
        objective reward, horizon 1
        environment Twice {
          step(a) {
            let first ~ policy_at([])
            let second ~ policy_at([])
            if a == go and (first, second) != (go, go) { reward 9 }
            observe tick
          }
        }
        claim optimal_value(Twice) == sqrt(12) and optimal_value(Twice, deterministic: true) == 0",
    );
}

#[test]
fn uniform_policy_is_optimal_against_a_three_action_predictor() {
    assert_as_written(
        "actions 1..3
        observations tick
        objective loss, horizon 1
        environment Death { step(a) { let city ~ policy_at([]); if a == city { loss 1 }; observe tick } }
        claim optimal_value(Death) == 1/3 and optimal(always(uniform(actions)), Death)",
    );
}

#[test]
fn predictor_supports_an_infinite_horizon() {
    assert_as_written(
        "actions greedy, modest
        observations tick
        param gamma in [0, 1)
        objective reward, discount gamma, normalized, deterministic
        environment Patron {
          step(a) {
            let opened ~ policy_at([])
            if opened == modest { reward 2 }
            if a == greedy { reward 1 }
            observe tick
          }
        }
        claim optimal_value(Patron) == 2 + gamma and maximin_value(nirvana(Patron)) == 2 + gamma
        claim optimal(optimal_policy(Patron), Patron) and pseudocausal(Patron)
        claim optimal_value(Patron, after: [(greedy, tick)]) == 1
        claim value(always(modest), Patron, after: [(greedy, tick)]) == 2",
    );
}

#[test]
fn order_of_a_policy_distribution_is_not_observable() {
    assert_as_written(
        "actions left, right
        observations tick
        objective reward, horizon 1
        environment Nosy { step(a) { observe tick; if [k for k in policy_at([])][0] == right { reward 1 } } }
        claim value(always({right: 1/2, left: 1/2}), Nosy) == 0",
    );
}

#[test]
fn mdp_may_be_policy_dependent() {
    assert_as_written(
        "actions low, high
        objective reward, horizon 2, deterministic
        mdp Judge {
          var s = 0
          step(a) {
            let later ~ policy_at([(low, (1, 0))])
            if s == 1 and later == low { reward 3 }
            if a == high { reward 1 }
            s = 1
          }
        }
        claim value(stationary({0: low, 1: high}), Judge) == 1
        claim optimal_value(Judge) == 5 and value(optimal_policy(Judge), Judge) == 5",
    );
}
