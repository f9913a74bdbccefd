//! Compares the search for deterministic policies with exhaustive enumeration.

use std::collections::HashSet;

use proptest::prelude::*;

use super::*;
use crate::kernel::maximin::pareto::{FrontSearch, Pruning};
use crate::kernel::tests::with_default_context;
use crate::math::examples::make_seeded_config;
use crate::solve::Solvers;

const MEMBERS: usize = 2;
const NODES: u32 = 3;

/// `first` plus the discounted scores of each policy that follows `transitions` for `steps` steps.
fn enumerate_continuations(
    mdp: &MultiObjectiveMdp,
    first: Vec<Score>,
    transitions: &[BeliefEdge],
    discount: &Number,
    steps: usize,
) -> Vec<Vec<Score>> {
    let mut sums = vec![first];
    for transition in transitions.iter().filter(|_| steps > 0) {
        let (weight, mut extended) = (discount * &transition.probability, Vec::new());
        let add = |(x, y): (&Score, &Score)| Some(x.as_ref()? + &weight * y.as_ref()?);
        for choice in &mdp.nodes[transition.target] {
            let reward = |(member, reward): &(usize, Number)| {
                (!choice.nirvana_members.contains(member)).then(|| reward.clone())
            };
            let rewards = choice.payoffs.iter().map(reward).collect();
            for later in
                enumerate_continuations(mdp, rewards, &choice.edges, &mdp.discount, steps - 1)
            {
                extended.extend(sums.iter().map(|sum| sum.iter().zip(&later).map(add).collect()));
            }
        }
        sums = extended;
    }
    sums
}

fn enumerate_scores(mdp: &MultiObjectiveMdp, steps: usize) -> Vec<Vec<Score>> {
    let offsets = mdp.offsets.iter().cloned().map(Some).collect();
    enumerate_continuations(mdp, offsets, &mdp.roots, &1.into(), steps)
}

fn find_min_score(scores: &[Score]) -> Score {
    scores.iter().flatten().min_by_key(|score| score.as_rational()).cloned()
}

fn find_best(mdp: &MultiObjectiveMdp, refinement_level: u32) -> DeterministicSolution {
    let search = |context: &Context<'_>| {
        find_best_deterministic(mdp, &Solvers, &Context { refinement_level, ..*context }).unwrap()
    };
    DeterministicSolution::clone(&with_default_context(search))
}

fn assert_finds_the_best(mdp: &MultiObjectiveMdp, steps: usize) {
    let min_scores: Option<Vec<_>> =
        enumerate_scores(mdp, steps).iter().map(|row| find_min_score(row)).collect();
    let expected =
        min_scores.and_then(|all| all.into_iter().max_by_key(|x| x.as_rational().cloned()));
    let actual = find_best(mdp, 0);
    assert_eq!([&actual.min_score, &actual.bound, &find_min_score(&actual.scores)], [&expected; 3]);
    if mdp.nirvana_depth == 0 {
        let policy_scores =
            with_default_context(|context| compute_scores(mdp, &actual.policy, &Solvers, context))
                .unwrap();
        assert_eq!(actual.scores, policy_scores.into_iter().map(Some).collect::<Vec<_>>());
    }
}

fn compute_front(mdp: &MultiObjectiveMdp, pruning: Pruning<'_>) -> Vec<Vec<Score>> {
    let (depth, leaf) = (mdp.horizon.unwrap(), &|_, _| None);
    let front = with_default_context(|context| {
        FrontSearch { mdp, pruning, depth, leaf, steps: vec![], context }.run()
    });
    front.unwrap().into_keys().collect()
}

fn generate_transitions(count: std::ops::Range<usize>) -> impl Strategy<Value = Vec<BeliefEdge>> {
    let transition = (1..4i64, 0..NODES)
        .prop_map(|(numerator, target)| make_transition(Number::ratio(numerator, 7), target));
    prop::collection::vec(transition, count)
}

/// If `nirvana` is true, a choice may reach Nirvana.
fn generate_mdp(
    roots: usize,
    actions: usize,
    nirvana: bool,
) -> impl Strategy<Value = MultiObjectiveMdp> {
    let choice = (any::<[i8; MEMBERS]>(), generate_transitions(2..3), 0..8usize);
    let choice = choice.prop_map(move |(rewards, transitions, member)| BeliefChoice {
        payoffs: rewards
            .iter()
            .map(|reward| Number::from(i64::from(reward % 16)))
            .enumerate()
            .collect(),
        nirvana_members: Vec::from_iter((nirvana && member < MEMBERS).then_some(member)),
        may_terminate: true,
        edges: transitions,
        ..BeliefChoice::default()
    });
    let nodes = prop::collection::vec(prop::collection::vec(choice, actions), NODES as usize);
    (nodes, generate_transitions(roots..roots + 1), 1..4i64).prop_map(
        move |(nodes, roots, thirds)| MultiObjectiveMdp {
            offsets: vec![Number::ratio(-249, 5), Number::ratio(-201, 4)],
            roots,
            nodes,
            discount: Number::ratio(thirds, 3),
            horizon: Some(3),
            nirvana_depth: if nirvana { 3 } else { 0 },
        },
    )
}

proptest! {
    #![proptest_config(make_seeded_config(16))]

    #[test]
    fn every_policy_is_counted_and_scored(mdp in generate_mdp(2, 2, true)) {
        let (mdp, all) = (&MultiObjectiveMdp { horizon: Some(2), ..mdp.clone() }, enumerate_scores(&mdp, 2));
        assert_eq!(with_default_context(|context| count_policies(mdp, 2, context)).unwrap(), all.len() as u64);
        let actual = with_default_context(|context| enumerate_policies(mdp, 2, context)).unwrap();
        let actual: HashSet<_> = actual.iter().map(|(_, scores)| scores).collect();
        assert_eq!(actual, all.iter().collect());
    }

    #[test]
    fn front_contains_optimum(mdp in any::<bool>().prop_flat_map(|has_nirvana| generate_mdp(1, 2, has_nirvana))) {
        assert_finds_the_best(&mdp, 3);
    }

    #[test]
    fn the_best_is_found_near_the_bayes_value(mdp in generate_mdp(1, 3, false)) {
        assert_finds_the_best(&mdp, 3);
    }

    #[test]
    fn no_policy_within_the_gap_is_lost(mdp in generate_mdp(1, 2, false), sixteenths in 1..9i64) {
        let (prior, gap) = (&make_thirds(&[1, 2]), &Number::ratio(sixteenths, 16));
        let fraction = |number: Number| number.as_rational().cloned();
        let mean = |scores: &Vec<Score>| compute_dot_product(prior, scores.iter().flatten());
        let (all, front) = (enumerate_scores(&mdp, 3), compute_front(&mdp, Pruning::NearBayes { prior, gap }));
        let best = all.iter().map(|scores| fraction(mean(scores))).max().unwrap();
        for scores in all.iter().filter(|scores| fraction(mean(scores) + gap) >= best) {
            let at_least = |(x, y): (&Number, &Number)| x.as_rational() >= y.as_rational();
            let dominates = |kept: &Vec<Score>| {
                kept.iter().flatten().zip(scores.iter().flatten()).all(at_least)
            };
            assert!(front.iter().any(dominates), "{scores:?}");
        }
    }

    #[test]
    fn acyclic_mdp_needs_no_horizon(
        mut mdp in any::<bool>().prop_flat_map(|has_nirvana| generate_mdp(2, 2, has_nirvana)),
    ) {
        for (node, choices) in NodeId::enumerate(&mut mdp.nodes) {
            choices.iter_mut().for_each(|choice| choice.edges.retain(|transition| transition.target > node));
        }
        assert_finds_the_best(&MultiObjectiveMdp { horizon: None, ..mdp }, NODES as usize);
    }
}

#[test]
fn refinement_narrows_infinite_horizon_bounds() {
    // Member 0 scores some x from 0 to 2, and member 1 scores 2(2 - x). These meet at 4/3, and a
    // search of n steps finds the multiples of 2/2^n.
    let looping = make_two_reward_mdp(1, &[make_transition(1.into(), 0)]);
    let mdp = MultiObjectiveMdp { horizon: None, discount: Number::ratio(1, 2), ..looping };
    for (refinement_level, min_score) in [(0, Number::ratio(5, 4)), (1, Number::ratio(21, 16))] {
        let actual = find_best(&mdp, refinement_level);
        assert_eq!([actual.min_score, actual.bound], [Some(min_score), Some(Number::ratio(4, 3))]);
        assert!(
            matches!(actual.method, BoundSource::Prior(prior) if prior.weights == make_thirds(&[2, 1]))
        );
    }
}

#[test]
fn pruning_removes_suboptimal_vectors() {
    // Two steps make three sums. The first step's choices are never pruned, but the second's are.
    let mut mdp = make_two_reward_mdp(2, &[make_transition(1.into(), 0)]);
    let (prior, gap) = (&make_thirds(&[1, 2]), &Number::ratio(1, 2));
    let sizes = |mdp: &MultiObjectiveMdp| {
        [Pruning::Disabled, Pruning::Pareto, Pruning::NearBayes { prior, gap }]
            .map(|pruning| compute_front(mdp, pruning).len())
    };
    assert_eq!(sizes(&mdp), [3, 3, 2]);
    mdp.nodes[0][0].payoffs.clear();
    assert_eq!(sizes(&mdp), [3, 2, 2]);
}

#[test]
fn pruning_uses_minimum_reach_probability() {
    let roots = [3, 1].map(|quarters| make_transition(Number::ratio(quarters, 4), 0)).into();
    let (prior, gap) = (&make_thirds(&[1, 2]), &Number::ratio(1, 4));
    let front = compute_front(
        &MultiObjectiveMdp { roots, ..make_two_reward_mdp(1, &[]) },
        Pruning::NearBayes { prior, gap },
    );
    assert!(front.contains(&vec![Some(Number::ratio(1, 4)), Some(Number::ratio(3, 2))]));
}
