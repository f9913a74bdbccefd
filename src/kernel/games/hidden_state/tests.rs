use super::*;
use crate::kernel::expected_return::examples::parse_constant;
use crate::kernel::games::Rejection;
use crate::kernel::tests::{expect_completed, with_default_context};
use crate::solve::Solvers;

/// Murphy chooses one of two hidden states. The agent then scores 1 if its action equals the state.
fn create_matching_game() -> Goal {
    let choose_state = |state| Response {
        score: 0.into(),
        successors: vec![Successor { branch: 0, state, weight: 1.into() }],
    };
    let guess = |action: usize| {
        let respond = |state| {
            vec![Response { score: usize::from(state == action).into(), successors: Vec::new() }]
        };
        SupportAction { branches: Vec::new(), responses: vec![respond(0), respond(1)] }
    };
    let start = SupportAction {
        branches: vec![1],
        responses: vec![vec![choose_state(0), choose_state(1)]],
    };
    Goal {
        prior: vec![1.into()],
        nodes: vec![vec![start], vec![guess(0), guess(1)]],
        order: vec![1, 0],
    }
}

fn parse_numbers(texts: [&str; 2]) -> Vec<Number> {
    texts.map(parse_constant).to_vec()
}

/// Both players mix uniformly.
fn create_optimal_strategies() -> Strategies {
    let halves = parse_numbers(["1/2", "1/2"]);
    let guess = |action| Plan { node: 1, action, next: Vec::new() };
    let start =
        Plan { node: 0, action: 0, next: vec![halves.iter().cloned().enumerate().collect()] };
    let last_reply = Reply { weights: vec![vec![1.into()]; 2], next: Vec::new() };
    let first_reply = Reply { weights: vec![halves.clone()], next: vec![vec![(0, 1.into())]] };
    Strategies {
        plans: vec![guess(0), guess(1), start],
        beliefs: vec![
            BeliefNode { node: 1, belief: halves, replies: vec![last_reply; 2] },
            BeliefNode { node: 0, belief: vec![1.into()], replies: vec![first_reply] },
        ],
    }
}

/// Checks the optimal strategies after `modify`, and returns the score.
fn check_modified(modify: impl FnOnce(&mut Strategies)) -> Result<Number, Rejection> {
    let mut strategies = create_optimal_strategies();
    modify(&mut strategies);
    let result = with_default_context(|context| {
        check_equilibrium(&create_matching_game(), strategies, context)
    });
    expect_completed(result).map(|fact| fact.score.clone())
}

#[test]
fn randomised_score_exceeds_deterministic_score() {
    assert_eq!(check_modified(|_| {}), Ok(Number::ratio(1, 2)));
    with_default_context(|context| {
        let goal = create_matching_game();
        assert_eq!(prove_equilibrium(&goal, &Solvers, context).unwrap().score, Number::ratio(1, 2));
        assert_eq!(compute_deterministic_value(&goal, context).unwrap().score, 0.into());
    });
}

#[test]
fn suboptimal_strategy_is_rejected_with_its_gap() {
    let half = Number::ratio(1, 2);
    assert_eq!(
        check_modified(|it| it.plans[2].next[0] = vec![(0, 1.into())]),
        Err(Rejection::Gap { lower: 0.into(), upper: half.clone() })
    );
    let choose_first_state = |it: &mut Strategies| {
        it.beliefs[0].belief = parse_numbers(["1", "0"]);
        it.beliefs[1].replies[0].weights[0] = parse_numbers(["1", "0"]);
    };
    assert_eq!(
        check_modified(choose_first_state),
        Err(Rejection::Gap { lower: half, upper: 1.into() })
    );
}

#[test]
fn belief_that_is_not_the_posterior_is_rejected() {
    let modifications: [fn(&mut Strategies); 3] = [
        |it| it.beliefs[1].replies[0].weights[0] = parse_numbers(["1", "0"]),
        |it| it.beliefs[1].replies[0].next[0].clear(),
        |it| it.beliefs[1].replies[0].next[0][0].1 = Number::ratio(1, 2),
    ];
    for modify in modifications {
        assert_eq!(check_modified(modify), Err(Rejection::WrongPosterior(1)));
    }
}

#[test]
fn invalid_weights_are_rejected() {
    let modifications: [fn(&mut Strategies); 4] = [
        |it| it.plans[2].next[0][0].1 = 1.into(),
        |it| it.beliefs[0].belief = parse_numbers(["1/4", "1/4"]),
        |it| it.beliefs[0].replies[0].weights[0][0] = 0.into(),
        |it| it.beliefs[1].replies[0].next[0] = vec![(0, 2.into()), (0, (-1).into())],
    ];
    for modify in modifications {
        assert_eq!(check_modified(modify), Err(Rejection::NotADistribution));
    }
}

#[test]
fn malformed_strategies_are_rejected() {
    let modifications: [fn(&mut Strategies); 12] = [
        |it| it.plans.clear(),
        |it| it.plans.truncate(2),
        |it| it.plans[0].action = 2,
        |it| it.plans[2].next.clear(),
        |it| it.plans[2].next[0][0].0 = 2,
        |it| it.plans.push(Plan { node: 0, action: 0, next: vec![vec![(2, 1.into())]] }),
        |it| it.beliefs.truncate(1),
        |it| it.beliefs[0].node = 2,
        |it| it.beliefs[0].belief = vec![1.into()],
        |it| it.beliefs[0].replies.truncate(1),
        |it| it.beliefs[0].replies[0].weights.truncate(1),
        |it| it.beliefs[1].replies[0].next[0][0].0 = 1,
    ];
    for modify in modifications {
        assert_eq!(check_modified(modify), Err(Rejection::Malformed));
    }
}

#[test]
fn initial_belief_must_equal_the_prior() {
    let mut goal = create_matching_game();
    goal.nodes.remove(0);
    (goal.prior, goal.order) = (parse_numbers(["1", "0"]), vec![0]);
    let Strategies { mut plans, mut beliefs } = create_optimal_strategies();
    (plans[0].node, beliefs[0].node) = (0, 0);
    let strategies = Strategies { plans: plans[..1].to_vec(), beliefs: beliefs[..1].to_vec() };
    let result = with_default_context(|context| check_equilibrium(&goal, strategies, context));
    assert_eq!(expect_completed(result).err(), Some(Rejection::Malformed));
}
