//! A constrained MDP as an explicit graph, and its deterministic policies.

use std::collections::BTreeMap;

use num_traits::{One, Zero};

use crate::analysis::context::AnalysisContext;
use crate::analysis::expected_return::{
    list_support, run_backward_induction, select_canonical_choices,
};
use crate::analysis::rooted_environment::RootedEnvironment;
use crate::analysis::rooted_environment::state_kinds::check_state_kinds;
use crate::diagnostic::Diagnostic;
use crate::kernel::expected_return::{
    Goal, OccupancyGoal, OptimalReturns, Optimum, prove_occupancy, prove_returns,
};
use crate::kernel::learning::gain::replace_payoffs;
use crate::kernel::{add_product, compute_dot_product};
use crate::math::Number;
use crate::model::{
    ChoiceId, Context, ExplorationLimit, Explorer, MdpBuilder, NodeId, Objective, Sense, SparseMdp,
    StateGenerator, Stop, Table, Value, Worklist,
};

/// An MDP in which each choice has a vector of payoffs: first the score, which is maximised, and
/// then each cost. All are normalised if the objective is.
pub struct ConstrainedMdp {
    pub explorer: Explorer<StateGenerator>,
    /// The upper bound on each expected cost.
    pub limits: Vec<Number>,
    pub objective: Objective,
    payoffs: Vec<Vec<Number>>,
}

/// A deterministic policy.
pub struct Column {
    /// The expected discounted sum of each payoff.
    pub totals: Vec<Number>,
    /// The choice at each node. It is empty with a finite horizon.
    pub choices: Vec<ChoiceId>,
}

/// The Markov chain of a stationary policy, restricted to the nodes that it reaches.
struct PolicyChain {
    /// The node of the MDP for each node of `graph`.
    nodes: Worklist<NodeId>,
    graph: SparseMdp,
    initial_distribution: Vec<(NodeId, Number)>,
}

impl ConstrainedMdp {
    /// Explores the MDP `rooted`. `constraints` is a list of pairs of a cost table and a limit.
    pub fn explore(
        analysis: &AnalysisContext<'_>,
        rooted: &RootedEnvironment,
        constraints: &Value,
        objective: &Objective,
    ) -> Result<ConstrainedMdp, Stop> {
        let context = &analysis.evaluation;
        let read = |constraint| read_constraint(analysis, rooted, constraint);
        let (costs, limits): (Vec<&Table>, _) =
            constraints.as_list()?.iter().map(read).collect::<Result<_, _>>()?;
        let starts = rooted.list_initial_states(context)?;
        let mut explorer = Explorer::new(StateGenerator::new(rooted.environment.clone(), &starts));
        explorer
            .explore(ExplorationLimit { max_depth: objective.horizon, max_nodes: None }, context)?;
        let (graph, factor, mut payoffs) =
            (explorer.mdp(), objective.normalization_factor(), Vec::new());
        for (choice, node) in ChoiceId::enumerate(graph.choice_sources()) {
            let action = rooted.environment.actions()[graph.choice(choice).action as usize].clone();
            let key = Value::tuple([explorer.generator.observable_state(node), action]);
            let mut row = vec![graph.payoff(choice) * objective.sense.sign() * &factor];
            for table in &costs {
                let cost = table.get(&key, context.cell)?.map(Value::as_number).transpose()?;
                row.push(cost.map_or_else(Number::zero, |cost| cost * &factor));
            }
            context.budget.charge_memory(32 * (1 + row.len() as u64))?;
            payoffs.push(row);
        }
        Ok(ConstrainedMdp { explorer, limits, objective: objective.clone(), payoffs })
    }

    /// Whether the returns are undiscounted sums over an infinite horizon, which may diverge.
    pub fn may_diverge(&self) -> bool {
        self.objective.horizon.is_none() && self.objective.discount.is_one()
    }

    /// The canonical policy that maximises the sum of the payoffs weighted by `weights`.
    pub fn find_best_column(
        &self,
        analysis: &AnalysisContext<'_>,
        weights: &[Number],
    ) -> Result<Column, Stop> {
        let (graph, context) = (self.explorer.mdp(), &analysis.evaluation);
        let weigh_payoffs =
            |_, choice: ChoiceId| compute_dot_product(weights, &self.payoffs[choice]);
        let weighted_graph = &replace_payoffs(graph, |_| true, weigh_payoffs, context)?;
        if let Some(horizon) = self.objective.horizon {
            let totals = self.optimize_over_horizon(weighted_graph, horizon, context)?;
            return Ok(Column { totals, choices: Vec::new() });
        }
        let choices = self.with_optimum(analysis, weighted_graph, |optimum| {
            optimum
                .compute_weighted_value(&self.explorer.initial_distribution())
                .ok_or_else(make_divergence_error)?;
            let nodes: Vec<NodeId> = graph.expanded_nodes().collect();
            select_canonical_choices(weighted_graph, optimum, &nodes, self.may_diverge(), context)
        })?;
        let chain = self.build_chain(&choices);
        let compute_total = |index: usize| {
            self.evaluate_chain(analysis, &chain, |node| self.payoffs[choices[node]][index].clone())
        };
        let totals = (0..weights.len()).map(compute_total).collect::<Result<_, _>>()?;
        Ok(Column { totals, choices })
    }

    /// The expected discounted visits to each node that the policy of `choices` reaches.
    pub fn compute_visits(
        &self,
        analysis: &AnalysisContext<'_>,
        choices: &[ChoiceId],
    ) -> Result<Vec<(NodeId, Number)>, Stop> {
        let (chain, context) = (self.build_chain(choices), &analysis.evaluation);
        if self.may_diverge()
            && chain.graph.find_end_components(|_| true, context.budget)?.contains(&true)
        {
            return Err(Stop::undecided(
                "`constrained_policy` requires a discount below 1 or episodes that always end, \
                 but an episode of the optimal policy may not end",
            ));
        }
        let mut sources = vec![Number::zero(); chain.graph.node_count()];
        for (node, probability) in chain.initial_distribution {
            sources[node] = probability;
        }
        let goal = OccupancyGoal {
            chain: &chain.graph,
            sources: &sources,
            discount: &self.objective.discount,
        };
        let visits = prove_occupancy(&goal, analysis.prover, context)?;
        Ok(chain.nodes.keys().iter().copied().zip(visits.iter().cloned()).collect())
    }

    /// The chain of the policy that takes `choices`.
    fn build_chain(&self, choices: &[ChoiceId]) -> PolicyChain {
        let (graph, mut nodes, mut builder) =
            (self.explorer.mdp(), Worklist::default(), MdpBuilder::default());
        let roots = self.explorer.initial_distribution().into_iter();
        let initial_distribution = roots
            .map(|(node, probability)| (NodeId::new(nodes.insert(node)), probability))
            .collect();
        while let Some(node) = nodes.pop() {
            let targets = graph.edges(choices[node]).iter().map(|edge| {
                (NodeId::new(nodes.insert(edge.target)), graph.number(edge.probability).clone())
            });
            builder.add_outcomes(
                &Number::zero(),
                targets,
                graph.choice(choices[node]).may_terminate,
            );
            builder.finish_choice(0);
            builder.finish_node();
        }
        PolicyChain { nodes, graph: builder.into_mdp(), initial_distribution }
    }

    /// The expected discounted sum of `get_payoff`, a function of the MDP's node, along `chain`.
    fn evaluate_chain(
        &self,
        analysis: &AnalysisContext<'_>,
        chain: &PolicyChain,
        get_payoff: impl Fn(NodeId) -> Number,
    ) -> Result<Number, Stop> {
        let get_payoff = |node: NodeId, _| get_payoff(chain.nodes[node.index()]);
        let graph = &replace_payoffs(&chain.graph, |_| true, get_payoff, &analysis.evaluation)?;
        self.with_optimum(analysis, graph, |optimum| {
            optimum
                .compute_weighted_value(&chain.initial_distribution)
                .ok_or_else(make_divergence_error)
        })
    }

    /// Calls `read` with the greatest infinite-horizon returns of `graph`, and then frees them.
    fn with_optimum<T>(
        &self,
        analysis: &AnalysisContext<'_>,
        graph: &SparseMdp,
        read: impl FnOnce(&Optimum) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let goal = Goal { graph, discount: &self.objective.discount, sense: Sense::Reward };
        analysis.evaluation.budget.with_temporary_memory(|| {
            match &*prove_returns(&goal, analysis.prover, &analysis.evaluation)? {
                OptimalReturns::Bounded(optimum) => read(optimum),
                _ => Err(make_divergence_error()),
            }
        })
    }

    /// The totals of the first policy that is optimal in `weighted_graph` over `horizon` steps.
    fn optimize_over_horizon(
        &self,
        weighted_graph: &SparseMdp,
        horizon: usize,
        context: &Context<'_>,
    ) -> Result<Vec<Number>, Stop> {
        let mut totals = vec![Number::zero(); 1 + self.limits.len()];
        if horizon == 0 {
            return Ok(totals);
        }
        let (graph, roots) = (self.explorer.mdp(), self.explorer.initial_distribution());
        let objective = Objective { sense: Sense::Reward, ..self.objective.clone() };
        let induction = context.budget.with_temporary_memory(|| {
            run_backward_induction(
                weighted_graph,
                &list_support(&roots),
                &objective,
                horizon,
                true,
                context,
            )
        })?;
        // The discounted probability of each node at the current time.
        let mut layer: BTreeMap<NodeId, Number> = roots.into_iter().collect();
        for time in 0..horizon {
            if layer.is_empty() {
                break;
            }
            for (node, weight) in std::mem::take(&mut layer) {
                let choice = induction.choice(time, node).expect("`node` is reachable at `time`");
                for (total, payoff) in totals.iter_mut().zip(&self.payoffs[choice]) {
                    add_product(total, &weight, payoff, context)?;
                }
                let weight = weight * &objective.discount;
                for edge in graph.edges(choice) {
                    let sum = layer.entry(edge.target).or_default();
                    add_product(sum, &weight, graph.number(edge.probability), context)?;
                }
            }
        }
        Ok(totals)
    }
}

fn make_divergence_error() -> Stop {
    Stop::undecided(
        "with discount 1 and an infinite horizon, the constrained optimum depends on a policy \
         whose episodes need not end, and whose expected payoff or cost is not finite",
    )
}

/// The cost table and the limit of `constraint`. Each key must be a state and an action of `rooted`.
fn read_constraint<'a>(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    constraint: &'a Value,
) -> Result<(&'a Table, Number), Stop> {
    let (costs, limit) = match constraint {
        Value::Tuple(pair) if pair.len() == 2 => (&pair[0], &pair[1]),
        _ => return Err(constraint.make_type_error("a constraint `(cost table, limit)`")),
    };
    let Value::Table(table) = costs else { return Err(costs.make_type_error("a table of costs")) };
    if let Some((key, _)) = table.duplicate_entries().first() {
        return Err(Stop::invalid(format!("the cost of {key} is listed twice")));
    }
    let mut states = Vec::new();
    for (key, cost) in table.iter() {
        let add_note = |error: Stop| {
            let note = format!("in the cost of {}", key.to_short_string());
            error.map_diagnostic(|diagnostic: Diagnostic| diagnostic.with_note(note))
        };
        let (state, action) = match key {
            Value::Tuple(pair) if pair.len() == 2 => (&pair[0], &pair[1]),
            _ => return Err(key.make_type_error("`(state, action)` as the key of a cost")),
        };
        rooted.environment.find_action_index(action).map_err(add_note)?;
        rooted.environment.resolve_state(state, &analysis.evaluation).map_err(add_note)?;
        cost.as_number().map_err(add_note)?;
        states.push(state);
    }
    check_state_kinds(analysis, rooted, states)?;
    Ok((table, limit.as_number()?.clone()))
}
