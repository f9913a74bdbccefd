use super::infinite_horizon::{Guarantee, Strategies};
use super::*;
use crate::kernel::backward_induction;
use crate::kernel::expected_return::examples::{parse_constant, parse_graph};
use crate::kernel::tests::{FixedProver, expect_completed, expect_undecided, with_default_context};
use crate::math::Number;
use crate::model::{MdpBuilder, Sense};
use crate::solve::Solvers;

/// The game with the choices of the graph `nodes`, in which each consecutive pair is the responses
/// to one action.
fn parse_game(nodes: &[&str]) -> SparseMdp {
    let (ungrouped, mut builder) = (parse_graph(nodes), MdpBuilder::default());
    for node in ungrouped.expanded_nodes() {
        for (index, choice) in ungrouped.choices(node).enumerate() {
            let edges = ungrouped.edges(choice).iter();
            let targets =
                edges.map(|edge| (edge.target, ungrouped.number(edge.probability).clone()));
            builder.add_outcomes(
                ungrouped.payoff(choice),
                targets,
                ungrouped.choice(choice).may_terminate,
            );
            builder.finish_choice(index / 2);
        }
        builder.finish_node();
    }
    builder.into_mdp()
}

/// Action 0 terminates with payoff 9 or 2, chosen by Murphy. Action 1 pays 1 or 3, and leads to a
/// node that pays 4 forever.
const TWO_ACTION_GAME: &[&str] = &["9 | 2 | 1 1 | 3 1", "4 1"];

fn check_guarantees(
    nodes: &[&str],
    discount: &str,
    actions: &[u32],
    responses: &[&[u32]],
) -> Result<[Guarantee; 2], Rejection> {
    let (graph, discount) = (&parse_game(nodes), &parse_constant(discount));
    let goal = infinite_horizon::Goal {
        graph,
        start: &[(NodeId::new(0), 1.into())],
        discount,
        sense: Sense::Reward,
    };
    let responses = responses.iter().map(|indices| indices.to_vec()).collect();
    let strategies = Strategies { actions: actions.to_vec(), responses };
    let fact = with_default_context(|context| {
        expect_completed(infinite_horizon::check_strategies(&goal, &strategies, &Solvers, context))
    })?;
    Ok([fact.agent.clone(), fact.murphy.clone()])
}

fn check_two_action_game(
    actions: &[u32],
    responses: &[&[u32]],
) -> Result<[Guarantee; 2], Rejection> {
    check_guarantees(TWO_ACTION_GAME, "1/2", actions, responses)
}

fn make_guarantees(values: [i64; 2]) -> Result<[Guarantee; 2], Rejection> {
    Ok(values.map(|value| Guarantee::Value(value.into())))
}

fn solve_finite_game(sense: Sense, horizon: usize) -> finite_horizon::FiniteGameSolution {
    let (graph, discount) = (&parse_game(TWO_ACTION_GAME), &parse_constant("1/2"));
    let goal = backward_induction::Goal {
        graph,
        roots: &[NodeId::new(0)],
        discount,
        sense,
        horizon,
        keep_policy: true,
    };
    finite_horizon::FiniteGameSolution::clone(
        &with_default_context(|context| finite_horizon::run_backward_induction(&goal, context))
            .unwrap(),
    )
}

#[test]
fn accepts_best_responses() {
    assert_eq!(check_two_action_game(&[1, 0], &[&[1, 0], &[0]]), make_guarantees([5, 5]));
}

#[test]
fn suboptimal_strategies_only_widen_bounds() {
    assert_eq!(check_two_action_game(&[0, 0], &[&[0, 1], &[0]]), make_guarantees([2, 9]));
    assert_eq!(check_two_action_game(&[1, 0], &[&[1, 1], &[0]]), make_guarantees([5, 7]));
}

#[test]
fn divergent_return_has_no_finite_guarantee() {
    let [agent, murphy] = check_guarantees(&["1 0"], "1", &[0], &[&[0]]).unwrap();
    assert_eq!([agent, murphy], [Guarantee::Divergent, Guarantee::None]);
}

#[test]
fn induction_computes_maximin_values() {
    let values =
        |sense| [0, 1, 2, 3].map(|horizon| solve_finite_game(sense, horizon).value(NodeId::new(0)));
    assert_eq!(values(Sense::Reward), [0, 2, 3, 4].map(Number::from));
    assert_eq!(values(Sense::Loss), [0, 3, 5, 6].map(Number::from));
}

#[test]
fn induction_records_root_q_values_and_policy() {
    let solution = solve_finite_game(Sense::Reward, 2);
    assert_eq!(
        solution.root_q_values(NodeId::new(0)),
        [(ChoiceId::new(1), 2.into()), (ChoiceId::new(2), 3.into())]
    );
    let policy: Vec<Vec<_>> =
        solution.policy().map(|choices| choices.clone().into_iter().collect()).collect();
    assert_eq!(
        policy,
        [[(NodeId::new(0), ChoiceId::new(2))], [(NodeId::new(1), ChoiceId::new(4))]]
    );
}

#[test]
fn rejects_missing_node() {
    assert_eq!(check_two_action_game(&[1], &[&[1, 0], &[0]]), Err(Rejection::Malformed));
    assert_eq!(check_two_action_game(&[1, 0], &[&[1, 0]]), Err(Rejection::Malformed));
}

#[test]
fn rejects_an_action_that_does_not_exist() {
    assert_eq!(check_two_action_game(&[2, 0], &[&[1, 0], &[0]]), Err(Rejection::Malformed));
}

#[test]
fn rejects_response_of_another_action() {
    assert_eq!(check_two_action_game(&[1, 0], &[&[2, 0], &[0]]), Err(Rejection::Malformed));
}

#[test]
fn rejects_action_without_response() {
    assert_eq!(check_two_action_game(&[0, 0], &[&[1], &[0]]), Err(Rejection::Malformed));
}

#[test]
fn rejects_a_game_with_a_frontier() {
    assert_eq!(
        check_guarantees(&["1 1"], "1/2", &[0, 0], &[&[0], &[0]]),
        Err(Rejection::Malformed)
    );
}

#[test]
fn rejects_certificate_for_another_goal() {
    let (graph, discount) = (&parse_game(TWO_ACTION_GAME), &parse_constant("1/2"));
    let goal = infinite_horizon::Goal {
        graph,
        start: &[(NodeId::new(0), 1.into())],
        discount,
        sense: Sense::Reward,
    };
    let inside = Certificate::Membership(hull::Membership::Inside(Vec::new()));
    let prover = FixedProver(Ok(crate::kernel::Certificate::Games(inside)));
    let result =
        with_default_context(|context| infinite_horizon::prove_guarantees(&goal, &prover, context));
    assert!(expect_undecided(result).ends_with(&Rejection::Malformed.to_string()));
}
