//! The canonical maximin strategy of a game with no horizon. It is derived from the value of every
//! node, which is unique, so it does not depend on the strategies in a certificate.

use std::collections::BTreeMap;

use num_traits::One;

use super::group_choices_by_action;
use super::infinite_horizon::{Goal, Guarantees};
use crate::kernel::Fact;
use crate::kernel::elimination::evaluate_chain;
use crate::math::{Number, Relation};
use crate::model::{ChoiceId, ChoiceRange, Context, NodeId, Sense, Stop};

/// A solution of Shapley's equation: each value is the best over actions of the worst over responses.
struct FixedPoint<'a> {
    goal: &'a Goal<'a>,
    /// The value of each node.
    values: Vec<Number>,
    /// The payoff plus the discounted mean of the next values, for each choice.
    backups: Vec<Number>,
    /// For each node and action, a choice whose backup is worst for the agent.
    responses: Vec<Vec<ChoiceId>>,
    context: &'a Context<'a>,
}

/// For each node, a choice of the first declared action that attains the node's value. Returns
/// `None` if the discount is 1 and the value of some node is not established.
///
/// With a discount below 1, Shapley's equation has one solution, and every strategy that is greedy
/// for it is optimal. With discount 1, see `FixedPoint::is_guaranteed`.
pub fn select_canonical_choices(
    goal: &Goal<'_>,
    guarantees: &Fact<Guarantees>,
    context: &Context<'_>,
) -> Result<Option<Fact<Vec<ChoiceId>>>, Stop> {
    let Some(point) = FixedPoint::find(goal, guarantees, context)? else { return Ok(None) };
    let mut strategy = Vec::new();
    for node in goal.graph.expanded_nodes() {
        strategy.extend(point.list_greedy_actions(node).next().transpose()?);
    }
    if goal.discount.is_one() {
        let is_agent_guaranteed = |strategy: &[ChoiceRange]| {
            point.is_guaranteed(strategy.iter().cloned().flatten(), goal.sense)
        };
        if !is_agent_guaranteed(&strategy)? {
            strategy = point.select_attaining_actions()?;
        }
        let responses = point.responses.iter().flatten().copied();
        if !is_agent_guaranteed(&strategy)?
            || !point.is_guaranteed(responses, goal.sense.opposite())?
        {
            return Ok(None);
        }
    }
    Ok(Some(Fact(strategy.into_iter().map(|choices| choices.start()).collect())))
}

impl<'a> FixedPoint<'a> {
    /// Runs strategy iteration from the certified strategies, which are checked only at the nodes
    /// that they reach. It stops only at a solution, whatever the initial strategies are.
    fn find(
        goal: &'a Goal<'a>,
        guarantees: &Guarantees,
        context: &'a Context<'a>,
    ) -> Result<Option<FixedPoint<'a>>, Stop> {
        let Goal { graph, discount, sense, .. } = *goal;
        let (mut choices, mut responses) =
            (guarantees.choices.clone(), guarantees.responses.clone());
        let mut estimates: BTreeMap<NodeId, Number> =
            guarantees.list_best_response_values().collect();
        loop {
            let fixed_values = std::mem::take(&mut estimates);
            let evaluate = || evaluate_chain(graph, &choices, discount, fixed_values, context);
            let Some(values) = context.budget.with_temporary_memory(evaluate)? else {
                return Ok(None);
            };
            let mut backups = Vec::new();
            for choice in graph.all_choices() {
                let backup = graph.compute_backup(choice, discount, |next| &values[next]);
                let work = 20 * backup.word_count() + backup.word_count().pow(2);
                context.budget.charge_work((1 + graph.edges(choice).len() as u64) * work)?;
                backups.push(backup);
            }
            let is_better = |left: ChoiceId, right: ChoiceId| {
                context.cell.compare(&backups[left], sense.improvement_relation(), &backups[right])
            };
            let mut is_solution = true;
            for (node, choice) in graph.expanded_nodes().zip(&mut choices) {
                for (candidates, response) in
                    group_choices_by_action(graph, node).zip(&mut responses[node])
                {
                    for candidate in candidates.clone() {
                        *response =
                            if is_better(*response, candidate)? { candidate } else { *response };
                    }
                    *choice = if candidates.contains(choice) { *response } else { *choice };
                }
                let value = &values[node];
                is_solution &= context.cell.compare(&backups[*choice], Relation::Equal, value)?;
            }
            // The agent's strategy is improved only against Murphy's best responses.
            if !is_solution {
                continue;
            }
            for (choice, node_responses) in choices.iter_mut().zip(&responses) {
                for &response in node_responses {
                    if is_better(response, *choice)? {
                        (*choice, is_solution) = (response, false);
                    }
                }
            }
            if is_solution {
                return Ok(Some(FixedPoint { goal, values, backups, responses, context }));
            }
        }
    }

    /// Whether the backup of `choice` equals the value of its `node`.
    fn is_tight(&self, node: NodeId, choice: ChoiceId) -> Result<bool, Stop> {
        let (backup, value) = (&self.backups[choice], &self.values[node]);
        Ok(self.context.cell.compare(backup, Relation::Equal, value)?)
    }

    /// The choices of each action whose worst response is tight, in declaration order.
    fn list_greedy_actions(&self, node: NodeId) -> impl Iterator<Item = Result<ChoiceRange, Stop>> {
        let responses = group_choices_by_action(self.goal.graph, node).zip(&self.responses[node]);
        responses.filter_map(move |(choices, &response)| {
            self.is_tight(node, response).map(|is_tight| is_tight.then_some(choices)).transpose()
        })
    }

    /// With discount 1, whether the player with this `sense` gets at least the values by leaving the
    /// opponent only `choices`, none of whose backups is worse for that player than its value.
    ///
    /// A run that takes choices that are not tight infinitely often diverges in the player's favour.
    /// Almost every other run ends, or stays in an end component of tight choices. So it suffices
    /// that those components pay nothing, and that no value in them is better than 0. If this holds
    /// for both players, the values are those of the game.
    fn is_guaranteed(
        &self,
        choices: impl Iterator<Item = ChoiceId>,
        sense: Sense,
    ) -> Result<bool, Stop> {
        let (graph, Context { cell, budget, .. }) = (self.goal.graph, self.context);
        let (owners, mut is_allowed) = (graph.choice_sources(), vec![false; graph.choice_count()]);
        choices.for_each(|choice| is_allowed[choice] = true);
        // Testing only the choices on a cycle avoids splitting the cell at irrelevant ties.
        let mut is_allowed = graph.find_end_components(|choice| is_allowed[choice], budget)?;
        for (choice, is_allowed) in ChoiceId::enumerate(&mut is_allowed) {
            *is_allowed = *is_allowed && self.is_tight(owners[choice], choice)?;
        }
        let is_recurrent = graph.find_end_components(|choice| is_allowed[choice], budget)?;
        for choice in graph.all_choices().filter(|&choice| is_recurrent[choice]) {
            let value = &self.values[owners[choice]];
            if graph.choice(choice).has_payoff || cell.holds(value, sense.improvement_relation())? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// For each node in turn, the first greedy action with which the values can still be collected.
    fn select_attaining_actions(&self) -> Result<Vec<ChoiceRange>, Stop> {
        let greedy_actions =
            self.goal.graph.expanded_nodes().map(|node| self.list_greedy_actions(node).collect());
        let mut candidates: Vec<Vec<ChoiceRange>> = greedy_actions.collect::<Result<_, _>>()?;
        for node in 0..candidates.len() {
            while candidates[node].len() > 1 {
                let later_actions = candidates[node].split_off(1);
                if !self.can_attain_values(&candidates)? {
                    candidates[node] = later_actions;
                }
            }
        }
        Ok(candidates.into_iter().flatten().collect())
    }

    /// Whether the agent, using only `candidates` against tight responses, can force from every node a
    /// positive probability of ending or of reaching a value that is no better than 0.
    fn can_attain_values(&self, candidates: &[Vec<ChoiceRange>]) -> Result<bool, Stop> {
        let (graph, cell) = (self.goal.graph, self.context.cell);
        let is_positive = self
            .values
            .iter()
            .map(|value| cell.holds(value, self.goal.sense.improvement_relation()));
        let mut is_pending: Vec<bool> = is_positive.collect::<Result<_, _>>()?;
        loop {
            self.context
                .budget
                .charge_work(4 * (graph.choice_count() + graph.edge_count()) as u64)?;
            let previous = is_pending.clone();
            for node in graph.expanded_nodes().rev().filter(|&node| previous[node]) {
                for choices in &candidates[node] {
                    let mut can_stall = false;
                    for choice in
                        choices.clone().filter(|&choice| !graph.choice(choice).may_terminate)
                    {
                        let mut edges = graph.edges(choice).iter();
                        can_stall |= edges.all(|edge| is_pending[edge.target])
                            && self.is_tight(node, choice)?;
                    }
                    is_pending[node] &= can_stall;
                }
            }
            if is_pending == previous {
                return Ok(!is_pending.contains(&true));
            }
        }
    }
}
