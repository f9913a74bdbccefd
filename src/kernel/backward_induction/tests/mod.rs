//! Compares backward induction, and the graphs that it reads, with recursion over histories.

mod arithmetics;

use std::collections::BTreeMap;
use std::sync::Arc;

use num_traits::{One, Zero};
use proptest::prelude::*;

use super::*;
use crate::math::examples::make_seeded_config;
use crate::math::{Bound, Cell, Param};
use crate::model::{
    BeliefGenerator, Environment, ExplorationLimit, Explorer, MdpBuilder, NextStateGenerator,
    Outcomes, Start, StateGenerator, Value,
};

const ACTIONS: usize = 2;

#[derive(Clone, Debug)]
struct Step {
    probability: Number,
    payoff: Number,
    observation: usize,
    next: Option<usize>,
}

/// An environment given by its steps for each state and action.
#[derive(Clone, Debug)]
struct TabularEnvironment {
    actions: Vec<Value>,
    start: Vec<Number>,
    rows: Vec<Vec<Step>>,
}

impl Environment for TabularEnvironment {
    fn actions(&self) -> &[Value] {
        &self.actions
    }

    fn start(&self, _: &Context<'_>) -> Result<Vec<Start>, Stop> {
        let start = |(state, probability): (usize, &Number)| Start {
            chance: probability.clone(),
            state: vec![state.into()],
            opening: None,
        };
        Ok(self.start.iter().enumerate().map(start).collect())
    }

    fn step(
        &self,
        state: &[Value],
        action: usize,
        outcomes: &mut Outcomes,
        _: &Context<'_>,
    ) -> Result<(), Stop> {
        let state = state[0].as_number()?.to_i64().unwrap() as usize;
        for Step { probability, payoff, observation, next } in
            self.get_row(state, action).iter().cloned()
        {
            let state = [next.unwrap_or(0).into()];
            outcomes.push(probability, payoff, Some(observation.into()), &state, next.is_none());
        }
        Ok(())
    }
}

#[derive(Clone, Debug)]
struct TestCase {
    model: TabularEnvironment,
    discount: Number,
    sense: Sense,
    horizon: usize,
    sees_state: bool,
}

impl TabularEnvironment {
    fn get_row(&self, state: usize, action: usize) -> &[Step] {
        &self.rows[state * ACTIONS + action]
    }
}

impl TestCase {
    /// The Q-value of `action` by definition, after a history whose joint probabilities with the
    /// states are `weights`.
    fn compute_q_value(&self, weights: &[(usize, Number)], action: usize, steps: usize) -> Number {
        let mut payoff = Number::zero();
        let mut histories = BTreeMap::<usize, Vec<(usize, Number)>>::new();
        for (state, weight) in weights {
            for step in self.model.get_row(*state, action) {
                payoff += weight * &step.probability * &step.payoff;
                let Some(next) = step.next else { continue };
                let observation = if self.sees_state { next } else { step.observation };
                histories.entry(observation).or_default().push((next, weight * &step.probability));
            }
        }
        let future: Number =
            histories.values().map(|next| self.find_best_action(next, steps - 1).1).sum();
        payoff + future * &self.discount
    }

    fn find_best_action(&self, weights: &[(usize, Number)], steps: usize) -> (usize, Number) {
        let actions = if steps == 0 { 0..0 } else { 0..ACTIONS };
        let q_values = actions.map(|action| (action, self.compute_q_value(weights, action, steps)));
        let regret = |(_, q_value): &(usize, Number)| {
            self.sense.compute_advantage(&Number::zero(), q_value).as_rational().cloned()
        };
        q_values.min_by_key(regret).unwrap_or_default()
    }

    /// Checks the value, the action values and the first choice at a root.
    fn check_root(
        &self,
        process: impl NextStateGenerator,
        root: NodeId,
        weights: &[(usize, Number)],
    ) {
        let (cell, budget) = (Cell::default(), Budget::default());
        let context = Context::new(&cell, &budget);
        let mut explorer = Explorer::new(process);
        explorer
            .explore(ExplorationLimit { max_depth: Some(self.horizon), max_nodes: None }, &context)
            .unwrap();
        let (graph, roots) = (explorer.mdp(), &[root]);
        let TestCase { ref discount, sense, horizon, .. } = *self;
        let goal = Goal { graph, roots, discount, sense, horizon, keep_policy: true };
        let induction = run_backward_induction(&goal, &context).unwrap();
        let (action, value) = self.find_best_action(weights, horizon);
        assert_eq!(induction.value(root), value);
        assert_eq!(
            induction.choice(0, root),
            Some(ChoiceId::new(graph.choices(root).start().index() + action))
        );
        for (action, choice) in graph.choices(root).enumerate() {
            assert_eq!(
                induction.action_value(choice),
                self.compute_q_value(weights, action, horizon)
            );
        }

        let layers = Layers::from_goal(&goal, &budget).unwrap();
        let with_fractions = sweep_layers(
            &goal,
            &layers,
            FractionArithmetic::new(&goal, &context).unwrap(),
            &budget,
        )
        .ok()
        .unwrap();
        assert_eq!(
            (with_fractions.value(root), &with_fractions.policy),
            (value, &induction.policy)
        );
    }
}

/// Mostly small rationals, which produce ties and cancellation, and some that overflow a word.
fn generate_distribution(count: usize) -> impl Strategy<Value = Vec<Number>> {
    let weight = prop_oneof![30 => 1..5i64, 2 => 1..1000i64, 1 => 1..i64::MAX];
    prop::collection::vec(weight.prop_map(Number::from), count).prop_map(|weights| {
        let sum: Number = weights.iter().sum();
        weights.iter().map(|weight| weight / &sum).collect()
    })
}

fn generate_row(states: usize) -> impl Strategy<Value = Vec<Step>> {
    let numerator = prop_oneof![9 => -3..4i64, 1 => any::<i64>()];
    let step = (numerator, 1..4i64, 0..2usize, prop::option::weighted(0.9, 0..states));
    (prop::collection::vec(step, 3), (1..4usize).prop_flat_map(generate_distribution)).prop_map(
        |parts| {
            let step = |((numerator, denominator, observation, next), probability)| Step {
                probability,
                payoff: Number::ratio(numerator, denominator),
                observation,
                next,
            };
            parts.0.into_iter().zip(parts.1).map(step).collect()
        },
    )
}

fn generate_case(sees_state: bool) -> impl Strategy<Value = TestCase> {
    let model = (1..5usize).prop_flat_map(|states| {
        (
            generate_distribution(states),
            prop::collection::vec(generate_row(states), states * ACTIONS),
        )
    });
    let sense = prop_oneof![Just(Sense::Reward), Just(Sense::Loss)];
    (model, 0..7i64, sense, 1..5usize).prop_map(move |((start, rows), sixths, sense, horizon)| {
        let model =
            TabularEnvironment { actions: (0..ACTIONS).map(Value::from).collect(), start, rows };
        TestCase { model, discount: Number::ratio(sixths, 6), sense, horizon, sees_state }
    })
}

proptest! {
    #![proptest_config(make_seeded_config(200))]

    #[test]
    fn state_values_match_history_recursion(case in generate_case(true)) {
        let start = Start { chance: Number::one(), state: vec![0.into()], opening: None };
        let process = StateGenerator::new(Arc::new(case.model.clone()), &[start]);
        case.check_root(process, NodeId::new(0), &[(0, Number::one())]);
    }

    #[test]
    fn belief_values_match_history_recursion(case in generate_case(false)) {
        let (cell, budget) = (Cell::default(), Budget::default());
        let context = Context::new(&cell, &budget);
        let starts = case.model.start(&context).unwrap();
        let weights: Vec<_> = case.model.start.iter().cloned().enumerate().collect();
        for new in [BeliefGenerator::new, BeliefGenerator::new_unnormalized] {
            let process = new(Arc::new(case.model.clone()), &starts, &context).unwrap();
            case.check_root(process, NodeId::new(0), &weights);
        }
    }
}

/// Builds a graph from the payoff, the continuation probability and the target of each choice of
/// each node.
fn make_graph(nodes: &[Vec<(Number, Number, u32)>]) -> SparseMdp {
    let mut builder = MdpBuilder::default();
    for choices in nodes {
        for (action, (payoff, probability, target)) in choices.iter().enumerate() {
            builder.add_payoff(payoff);
            builder.add_outcome(probability, &Number::zero(), Some(NodeId::from(*target)));
            builder.finish_choice(action);
        }
        builder.finish_node();
    }
    builder.into_mdp()
}

fn run_induction(
    graph: &SparseMdp,
    discount: &Number,
    horizon: usize,
    cell: &Cell,
) -> Result<InductionResult, Stop> {
    let roots: Vec<NodeId> = graph.expanded_nodes().collect();
    let sense = Sense::Reward;
    let goal = Goal { graph, roots: &roots, discount, sense, horizon, keep_policy: false };
    Ok(run_backward_induction(&goal, &Context::new(cell, &Budget::default()))?.0)
}

fn make_unit_interval() -> Cell {
    let (low, high) = (Bound::Closed(0.into()), Bound::Open(1.into()));
    Cell::from_params(vec![Param { name: "gamma".into(), low, high }])
}

#[test]
fn a_long_horizon_sums_a_geometric_series() {
    let graph = make_graph(&[vec![(Number::from(-3), Number::ratio(6, 7), 0)]]);
    let induction = run_induction(&graph, &Number::ratio(9, 10), 2000, &Cell::default()).unwrap();
    let (ratio, one) = (Number::ratio(27, 35), Number::one());
    assert_eq!(
        induction.value(NodeId::new(0)),
        Number::from(-3) * (&one - ratio.pow(2000)) / (one - ratio)
    );
}

#[test]
fn zero_horizon_has_zero_value() {
    let graph = make_graph(&[vec![(Number::one(), Number::one(), 0)]]);
    assert!(
        run_induction(&graph, &Number::one(), 0, &Cell::default())
            .unwrap()
            .value(NodeId::new(0))
            .is_zero()
    );
}

#[test]
fn unrelated_denominators_give_exact_values() {
    let node = |n: u32| vec![(Number::ratio(1, i64::from(n) + 1), Number::ratio(1, 2), n)];
    let graph = make_graph(&(0..2000).map(node).collect::<Vec<_>>());
    let induction = run_induction(&graph, &Number::one(), 3, &Cell::default()).unwrap();
    assert_eq!(induction.value(NodeId::new(1998)), Number::ratio(7, 4 * 1999));
}

#[test]
fn a_symbolic_discount_gives_a_polynomial() {
    let cell = make_unit_interval();
    let self_loop = |payoff: i32| (Number::from(payoff), Number::ratio(1, 2), 0);
    let induction =
        run_induction(&make_graph(&[vec![self_loop(1), self_loop(4)]]), &cell.param(0), 3, &cell)
            .unwrap();
    let gamma = cell.param(0);
    assert_eq!(
        induction.value(NodeId::new(0)),
        Number::from(4) + Number::from(2) * &gamma + gamma.pow(2)
    );
}

#[test]
fn discount_dependent_choice_splits_cell() {
    let make_choice = |payoff: i32, target| (Number::from(payoff), Number::one(), target);
    let graph = make_graph(&[
        vec![make_choice(1, 1), make_choice(0, 2)],
        vec![make_choice(0, 1)],
        vec![make_choice(2, 1)],
    ]);
    let cell = make_unit_interval();
    assert!(matches!(run_induction(&graph, &cell.param(0), 2, &cell), Err(Stop::Split(_))));
}

#[test]
fn a_frontier_before_the_horizon_gives_no_fact() {
    let graph = make_graph(&[vec![(Number::one(), Number::one(), 1)]]);
    let (one, cell) = (Number::one(), Cell::default());
    assert_eq!(run_induction(&graph, &one, 1, &cell).unwrap().value(NodeId::new(0)), one);
    assert!(matches!(run_induction(&graph, &one, 2, &cell), Err(Stop::Undecided(_))));
}

#[test]
fn a_chain_with_a_symbolic_discount_is_summed_forward() {
    let make_node =
        |payoff, probability, target| vec![(Number::ratio(payoff, 3), probability, target)];
    let cell = make_unit_interval();
    let gamma = cell.param(0);
    let symbolic_probability = Number::one() / (Number::from(2) + &gamma);
    let graph =
        make_graph(&[make_node(1, Number::ratio(2, 7), 1), make_node(-5, symbolic_probability, 0)]);
    let (discount, budget) = (&gamma / Number::from(2), Budget::default());
    let (graph, discount, sense) = (&graph, &discount, Sense::Loss);
    let goal = Goal {
        graph,
        roots: &[0, 1].map(NodeId::new),
        discount,
        sense,
        horizon: 9,
        keep_policy: false,
    };
    assert!(series::is_applicable(&goal));
    let context = Context::new(&cell, &budget);
    let forward = run_backward_induction(&goal, &context).unwrap();
    let backward = run_backward_induction(&Goal { keep_policy: true, ..goal }, &context).unwrap();
    let mut values = [Number::zero(), Number::zero()];
    for _ in 0..9 {
        values = [0, 1]
            .map(ChoiceId::new)
            .map(|choice| graph.compute_backup(choice, discount, |to| &values[to]));
    }
    assert_eq!([forward.value(NodeId::new(0)), forward.value(NodeId::new(1))], values);
    assert_eq!([backward.value(NodeId::new(0)), backward.value(NodeId::new(1))], values);
}

#[test]
fn crossing_suboptimal_choices_do_not_split_cell() {
    let cell = make_unit_interval();
    let self_loop = |payoff| (payoff, Number::one(), 0);
    let payoffs = [cell.param(0), Number::ratio(1, 2), 2.into(), 2.into()];
    let induction =
        run_induction(&make_graph(&[payoffs.map(self_loop).into()]), &Number::one(), 2, &cell)
            .unwrap();
    assert_eq!(
        (induction.value(NodeId::new(0)), induction.best_choices[&NodeId::new(0)]),
        (4.into(), ChoiceId::new(2))
    );
}
