//! Games with a hidden state, by nested Benders decomposition.
//!
//! The value at a node is a convex function of the belief. Each plan is a linear lower bound, and
//! interpolation between solved beliefs is an upper bound. A belief is solved only where the two
//! differ, so histories that reach the same node share their work.

mod programs;

use rustc_hash::FxHashMap;

use crate::kernel::compute_dot_product;
use crate::kernel::games::hidden_state::{
    BeliefNode, Goal, Plan, Reply, Strategies, compute_plan_scores,
};
use crate::math::{Number, Relation};
use crate::model::{Context, Sense, Stop, Weighted};
use programs::{interpolate_beliefs, solve_step};

/// The maximum depth of the recursion over beliefs, which the stack limits.
const MAX_DEPTH: usize = 200;

/// Finds optimal strategies for `goal`.
pub(super) fn find_strategies(goal: &Goal, context: &Context<'_>) -> Result<Strategies, Stop> {
    let (strategies, plan_scores, belief_scores, belief_indices) = Default::default();
    let mut search = Search {
        goal,
        context,
        strategies,
        plan_scores,
        belief_scores,
        belief_indices,
        plans_by_node: vec![Vec::new(); goal.nodes.len()],
        beliefs_by_node: vec![Vec::new(); goal.nodes.len()],
    };
    // The point masses give each node a first plan, and make every interpolation feasible.
    for &node in goal.order.iter().filter(|&&node| node != 0) {
        let state_count = goal.count_states(node);
        for state in 0..state_count {
            let belief = (0..state_count).map(|other| Number::from(usize::from(other == state)));
            search.solve_belief(node, belief.collect(), 0)?;
        }
    }
    search.solve_belief(0, goal.prior.clone(), 0)?;
    let Strategies { plans, beliefs } = search.strategies;
    Ok(Strategies {
        plans: remove_unreachable(plans, |plan| plan.next.iter_mut().collect()),
        beliefs: remove_unreachable(beliefs, |belief| {
            belief.replies.iter_mut().flat_map(|reply| &mut reply.next).collect()
        }),
    })
}

struct Search<'a> {
    goal: &'a Goal,
    context: &'a Context<'a>,
    strategies: Strategies,
    plan_scores: Vec<Vec<Number>>,
    /// The exact value of each solved belief.
    belief_scores: Vec<Number>,
    belief_indices: FxHashMap<(usize, Vec<Number>), usize>,
    plans_by_node: Vec<Vec<usize>>,
    beliefs_by_node: Vec<Vec<usize>>,
}

/// Optimal play after one action at one belief.
struct ActionSolution {
    score: Number,
    plan: Plan,
    reply: Reply,
}

impl Search<'_> {
    /// Adds `belief` at `node` with its exact value, and a plan that attains it. Returns its index.
    fn solve_belief(
        &mut self,
        node: usize,
        belief: Vec<Number>,
        depth: usize,
    ) -> Result<usize, Stop> {
        if depth > MAX_DEPTH {
            return Err(Stop::undecided(format!(
                "the search for the maximin exceeds {MAX_DEPTH} consecutive steps with a hidden state"
            )));
        }
        let (actions, context) = (&self.goal.nodes[node], self.context);
        let solutions =
            (0..actions.len()).map(|action| self.solve_action(node, action, &belief, depth));
        let solutions: Vec<ActionSolution> = solutions.collect::<Result<_, _>>()?;
        let best = Sense::Reward.find_first_best(&solutions, |it| &it.score, context.cell)?;
        let ActionSolution { score, plan, .. } = best.expect("a node has an action");
        let scores =
            compute_plan_scores(&actions[plan.action], &plan.next, &self.plan_scores, context)?;
        if !self.plans_by_node[node].iter().any(|&other| self.plan_scores[other] == scores) {
            self.plans_by_node[node].push(self.plan_scores.len());
            self.plan_scores.push(scores);
            self.strategies.plans.push(plan.clone());
        }
        let index = self.belief_scores.len();
        self.belief_scores.push(score.clone());
        self.beliefs_by_node[node].push(index);
        self.belief_indices.insert((node, belief.clone()), index);
        context.budget.charge_memory(400 * (belief.len() * (1 + actions.len())) as u64)?;
        let replies = solutions.into_iter().map(|solution| solution.reply).collect();
        self.strategies.beliefs.push(BeliefNode { node, belief, replies });
        Ok(index)
    }

    /// Minimises over Murphy's replies, adding plans as cuts until none is violated.
    fn solve_action(
        &mut self,
        node: usize,
        index: usize,
        belief: &[Number],
        depth: usize,
    ) -> Result<ActionSolution, Stop> {
        let (goal, context) = (self.goal, self.context);
        let action = &goal.nodes[node][index];
        let mut cuts =
            Vec::from_iter(action.branches.iter().map(|&next| vec![self.plans_by_node[next][0]]));
        loop {
            let step = context.budget.with_temporary_memory(|| {
                solve_step(action, belief, &cuts, &self.plan_scores, context)
            })?;
            let (mut score, masses) = goal.compute_step(action, belief, &step.weights, context)?;
            if self.add_violated_cuts(&action.branches, &masses, &mut cuts)? {
                continue;
            }
            let mut next = Vec::new();
            for (&next_node, masses) in action.branches.iter().zip(&masses) {
                next.push(self.decompose_masses(next_node, masses, depth)?);
            }
            if !self.add_violated_cuts(&action.branches, &masses, &mut cuts)? {
                score += next.iter().map(|it| self.sum_belief_scores(it)).sum::<Number>();
                let plan = Plan { node, action: index, next: step.next_plans };
                return Ok(ActionSolution {
                    score,
                    plan,
                    reply: Reply { weights: step.weights, next },
                });
            }
        }
    }

    /// Adds to the `cuts` of each branch a plan that is better at its `masses`. Returns whether
    /// there was one.
    fn add_violated_cuts(
        &self,
        branches: &[usize],
        masses: &[Vec<Number>],
        cuts: &mut [Vec<usize>],
    ) -> Result<bool, Stop> {
        let mut is_violated = false;
        for ((&node, masses), cuts) in branches.iter().zip(masses).zip(cuts) {
            let (plan, _) =
                self.find_best_plan(cuts.iter().chain(&self.plans_by_node[node]), masses)?;
            if !cuts.contains(&plan) {
                cuts.push(plan);
                is_violated = true;
            }
        }
        Ok(is_violated)
    }

    /// The first of the non-empty `plans` with the greatest score at `masses`, and that score.
    fn find_best_plan<'p>(
        &self,
        plans: impl Iterator<Item = &'p usize>,
        masses: &[Number],
    ) -> Result<(usize, Number), Stop> {
        let scores = Vec::from_iter(
            plans.map(|&plan| (plan, compute_dot_product(masses, &self.plan_scores[plan]))),
        );
        let word_count: u64 = scores.iter().map(|(_, score)| score.word_count()).sum();
        self.context.budget.charge_work(40 * masses.len() as u64 * word_count)?;
        let best = Sense::Reward.find_first_best(scores, |(_, score)| score, self.context.cell)?;
        Ok(best.unwrap_or_default())
    }

    /// `masses` at `node` as a combination of solved beliefs whose weighted values are its value.
    fn decompose_masses(
        &mut self,
        node: usize,
        masses: &[Number],
        depth: usize,
    ) -> Result<Weighted<usize>, Stop> {
        let (total, context) = (masses.iter().sum::<Number>(), self.context);
        if context.cell.is_zero(&total)? {
            return Ok(Vec::new());
        }
        let key = (node, Vec::from_iter(masses.iter().map(|mass| mass / &total)));
        if let Some(&index) = self.belief_indices.get(&key) {
            return Ok(vec![(index, total)]);
        }
        let points = Vec::from_iter(self.beliefs_by_node[node].iter().map(|&index| {
            (index, &self.strategies.beliefs[index].belief[..], &self.belief_scores[index])
        }));
        let combination = context
            .budget
            .with_temporary_memory(|| interpolate_beliefs(&points, masses, context))?;
        let (_, lower) = self.find_best_plan(self.plans_by_node[node].iter(), masses)?;
        if context.cell.compare(&self.sum_belief_scores(&combination), Relation::Equal, &lower)? {
            return Ok(combination);
        }
        Ok(vec![(self.solve_belief(node, key.1, depth + 1)?, total)])
    }

    fn sum_belief_scores(&self, combination: &Weighted<usize>) -> Number {
        combination.iter().map(|(index, weight)| weight * &self.belief_scores[*index]).sum()
    }
}

/// The `entries` that the last one reaches through `list_references`, renumbered.
fn remove_unreachable<T>(
    mut entries: Vec<T>,
    list_references: fn(&mut T) -> Vec<&mut Weighted<usize>>,
) -> Vec<T> {
    let mut is_reached = vec![false; entries.len()];
    is_reached[entries.len() - 1] = true;
    for (index, entry) in entries.iter_mut().enumerate().rev() {
        if is_reached[index] {
            list_references(entry)
                .into_iter()
                .flatten()
                .for_each(|(next, _)| is_reached[*next] = true);
        }
    }
    let (mut new_indices, mut kept) = (Vec::new(), Vec::new());
    for (mut entry, is_reached) in entries.into_iter().zip(is_reached) {
        new_indices.push(kept.len());
        if is_reached {
            list_references(&mut entry)
                .into_iter()
                .flatten()
                .for_each(|(next, _)| *next = new_indices[*next]);
            kept.push(entry);
        }
    }
    kept
}
