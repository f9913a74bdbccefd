//! Queries that are errors, and queries that are undecided.

use crate::support::{assert_input_error, assert_undecided};

const MODELS: &str = "
actions left, right
observations hit, miss
objective reward, horizon 2
environment Target(good) { step(a) { observe if a == good then hit else miss; if a == good { reward 1 } } }
environment Dodger { step(a) { let seen ~ policy_at([]); observe hit; if a != seen { reward 1 } } }
environment Locked { step(a) { require a == left; observe hit } }
environment Fussy { step(a) { observe hit; if policy_at([])[left] == 1/3 { reward 1 } } }
let C = credal([Target(left), Target(right)])
let h = [(left, hit)]
let Toss = always(uniform(actions))
";

#[test]
fn invalid_queries_report_their_cause() {
    for (query, message) in [
        ("maximin_value(credal([]))", "the class is empty"),
        ("minimax_regret([])", "the class is empty"),
        ("maximin_value([Target(left)])", "is a list, not a hypothesis"),
        ("maximin_value(credal([1]))", "expected a hypothesis or an environment"),
        ("maximin_value(mix({C: 1/2}))", "the probabilities sum to 1/2"),
        (
            "maximin_value(credal([C, Locked]))",
            "availability of action `right` depends on the hidden state",
        ),
        ("maximin_value(nirvana(Dodger))", "needs a `deterministic` objective"),
        (
            "infra_regret(Toss, C, deterministic: true, horizon: 1)",
            "is strictly better than every deterministic policy",
        ),
        ("raw_update(credal([Dodger]), h, Toss)", "is policy-dependent"),
        ("raw_update(C, h + h + h, Toss)", "more than the horizon of 2"),
        ("raw_update(C, [hit], Toss)", "is not an (action, observation) pair"),
        ("infra_update(C, h, always(right))", "cannot rescale the update"),
        ("condition(credal([Target(right)]), h)", "in every member, the episode cannot continue"),
        ("maximin_value(raw_update(C, h, Toss), discount: 1/2)", "was updated under the objective"),
        ("mix({C: 1/2, raw_update(C, h, Toss): 1/2})", "differ in their time step"),
        ("belief(raw_update(C, h, Toss), Toss)", "are not probability distributions"),
        ("dynamically_consistent(1, C, h, Toss)", "expected `raw_update`"),
        ("worst_case(always(right), credal([Locked]))", "not available"),
    ] {
        assert_input_error(MODELS, &format!("show {query}"), message);
    }
}

#[test]
fn unsupported_queries_are_undecided() {
    for (query, reason) in [
        ("optimal_value(Fussy)", "no optimal stochastic policy was found"),
        ("maximin_value(credal([nirvana(Dodger), Dodger]))", "Nirvana is not supported together"),
    ] {
        assert_undecided(MODELS, query, reason);
    }
}
