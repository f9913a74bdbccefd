//! The optimal bias among the policies that attain the optimal gain.

use std::rc::Rc;

use num_traits::{One, Zero};

use super::optimal_gain::solve_belief_mdp;
use crate::analysis::context::{AnalysisContext, cache_key};
use crate::analysis::expected_return::{extend_targets, is_tied, select_proper_choices};
use crate::analysis::rooted_environment::RootedEnvironment;
use crate::kernel::expected_return::{self, OptimalReturns};
use crate::kernel::learning::class::SolvedMember;
use crate::kernel::learning::gain::{self, ActionClass};
use crate::math::Number;
use crate::model::{ChoiceId, Context, MdpBuilder, NodeId, Sense, Stop, estimate_reduction_work};

/// The optimal biases of a belief MDP. They do not depend on the certificates.
pub struct OptimalBiases {
    pub solution: Rc<SolvedMember>,
    /// The optimal bias h of each node.
    pub values: Vec<Number>,
    /// Whether each choice satisfies g = Pg and g + h = r + Ph.
    is_optimal: Vec<bool>,
    /// Whether each choice is in a recurrent class of some bias-optimal policy.
    is_recurrent: Vec<bool>,
}

cache_key! { struct BiasKey { rooted: RootedEnvironment, sense: Sense } => OptimalBiases }

/// The optimal biases of the belief MDP of `rooted`.
pub fn solve_biases(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    sense: Sense,
) -> Result<Rc<OptimalBiases>, Stop> {
    analysis.get_or_compute(BiasKey { rooted: rooted.clone(), sense }, prove_optimal_biases)
}

/// Theorem (Denardo): let g and h solve the optimality equations. A policy attains g exactly when it
/// takes no trap, and only tight choices recur. Its bias is h, less its expected sum of bias
/// residuals, plus its long-run average of -h. So the best bias of a policy of tight choices is
/// h + u, where u is the optimal gain of those choices with the payoff -h. Any other policy that
/// attains g switches to tight choices at some time, and [`optimize_switching_time`] finds the best.
fn prove_optimal_biases(
    BiasKey { rooted, sense }: &BiasKey,
    analysis: &AnalysisContext<'_>,
) -> Result<OptimalBiases, Stop> {
    let (solution, context) = (solve_belief_mdp(analysis, rooted, *sense)?, &analysis.evaluation);
    let (graph, gains) = (solution.graph(), solution.gains());
    let reduce_bias = |node| gain::reduce_quotient(gains.bias(node), context);
    let potentials: Vec<Number> =
        graph.expanded_nodes().map(reduce_bias).collect::<Result<_, _>>()?;
    let is_tight = |choice| gains.get_action_class(choice) == ActionClass::Tight;
    let tight_graph =
        &gain::replace_payoffs(graph, is_tight, |node, _| -&potentials[node], context)?;
    let goal = gain::Goal { graph: tight_graph, sense: *sense };
    let offsets = gain::prove_gains(goal, analysis.prover, context)?;

    let (mut is_optimal, mut is_recurrent) =
        (vec![false; graph.choice_count()], vec![false; graph.choice_count()]);
    let tight_choices = graph.all_choices().filter(|&choice| is_tight(choice));
    for (choice, copy) in tight_choices.zip(tight_graph.all_choices()) {
        is_optimal[choice] = offsets.get_action_class(copy) != ActionClass::Trap;
        is_recurrent[choice] = offsets.get_action_class(copy) == ActionClass::Tight;
    }
    // A choice with a positive bias residual can improve h + u only if it changes u.
    let changes_offset = |node: NodeId| {
        graph
            .choices(node)
            .filter(|&choice| gains.get_action_class(choice) == ActionClass::Safe)
            .flat_map(|choice| graph.edges(choice))
            .any(|edge| offsets.gain(edge.target) != offsets.gain(node))
    };
    let values =
        NodeId::enumerate(potentials).map(|(node, potential)| potential + offsets.gain(node));
    let mut biases = OptimalBiases {
        solution: solution.clone(),
        values: values.collect(),
        is_optimal,
        is_recurrent,
    };
    if graph.expanded_nodes().any(changes_offset) {
        optimize_switching_time(analysis, &mut biases, *sense)?;
    }
    biases.is_recurrent =
        graph.find_end_components(|choice| biases.is_recurrent[choice], context.budget)?;
    Ok(biases)
}

/// Replaces `biases`, which are optimal among the policies of tight choices, by the optimal ones.
///
/// The difference is the value of an undiscounted stopping problem: stopping pays 0, and a choice
/// that is not a trap pays r - g + Ph - h, where h is `biases.values`. An end component of tied
/// choices pays 0, so never stopping there is the same as stopping.
fn optimize_switching_time(
    analysis: &AnalysisContext<'_>,
    biases: &mut OptimalBiases,
    sense: Sense,
) -> Result<(), Stop> {
    let OptimalBiases { solution, values, is_optimal, is_recurrent } = biases;
    let (graph, gains, context) = (solution.graph(), solution.gains(), &analysis.evaluation);
    let list_choices = |node| {
        graph.choices(node).filter(|&choice| gains.get_action_class(choice) != ActionClass::Trap)
    };
    let (mut builder, one) = (MdpBuilder::default(), Number::one());
    let stop_action = solution.belief_mdp().environment().actions().len() + 1;
    for node in graph.expanded_nodes() {
        for choice in list_choices(node) {
            let edges = graph.edges(choice);
            context
                .budget
                .charge_work((2 + edges.len() as u64) * estimate_reduction_work(&values[node]))?;
            let payoff = match is_optimal[choice] {
                true => Number::zero(),
                false => {
                    graph.compute_backup(choice, &one, |next| &values[next])
                        - gains.gain(node)
                        - &values[node]
                }
            };
            let targets =
                edges.iter().map(|edge| (edge.target, graph.number(edge.probability).clone()));
            builder.add_outcomes(&payoff, targets, false);
            builder.finish_choice(graph.choice(choice).action as usize);
        }
        builder.mark_terminating();
        builder.finish_choice(stop_action);
        builder.finish_node();
    }
    let goal = expected_return::Goal { graph: builder.mdp(), discount: &one, sense };
    let returns = expected_return::prove_returns(&goal, analysis.prover, context)?;
    let make_error = || Stop::undecided("the optimal bias was not proved to be finite");
    let OptimalReturns::Bounded(optimum) = &*returns else { return Err(make_error()) };
    for node in graph.expanded_nodes() {
        let improvement = optimum.value(node).ok_or_else(make_error)?;
        let is_unimproved = context.cell.is_zero(&improvement)?;
        values[node] += improvement;
        for (choice, copy) in list_choices(node).zip(goal.graph.choices(node)) {
            is_optimal[choice] = is_tied(goal.graph, optimum, node, copy, context)?;
            is_recurrent[choice] &= is_unimproved;
        }
    }
    Ok(())
}

impl OptimalBiases {
    /// The choices at `node` that attain the optimal gain and bias, with optimal play afterwards.
    pub fn list_optimal_choices(&self, node: NodeId) -> impl Iterator<Item = ChoiceId> + '_ {
        self.solution.graph().choices(node).filter(|&choice| self.is_optimal[choice])
    }

    /// The canonical bias-optimal choice of each node. `node_order` lists every node.
    ///
    /// Theorem: a policy of optimal choices attains the optimal bias exactly when its recurrent
    /// classes have only choices that recur under some bias-optimal policy. A node keeps its first
    /// optimal choice if the policy of first choices may lead from it to such a class. Otherwise it
    /// takes its first choice that may recur or, if it has none, the first that keeps such a class
    /// reachable.
    pub fn select_policy(
        &self,
        node_order: &[NodeId],
        context: &Context<'_>,
    ) -> Result<Vec<ChoiceId>, Stop> {
        let graph = self.solution.graph();
        let mut allowed: Vec<Vec<ChoiceId>> =
            graph.expanded_nodes().map(|node| self.list_optimal_choices(node).collect()).collect();
        let sources = graph.choice_sources();
        let is_first = |choice: ChoiceId| allowed[sources[choice]][0] == choice;
        let recurs_first = graph.find_end_components(
            |choice| is_first(choice) && self.is_recurrent[choice],
            context.budget,
        )?;
        let mut is_target: Vec<bool> =
            allowed.iter().map(|choices| recurs_first[choices[0]]).collect();
        extend_targets(graph, node_order, &allowed, &mut is_target);
        for node in graph.expanded_nodes() {
            let recurrent_choice = graph.choices(node).find(|&choice| self.is_recurrent[choice]);
            if let (Some(choice), false) = (recurrent_choice, is_target[node]) {
                (allowed[node], is_target[node]) = (vec![choice], true);
            }
        }
        select_proper_choices(graph, node_order, &mut allowed, is_target, context)?;
        Ok(allowed.iter().map(|choices| choices[0]).collect())
    }
}
