//! The gain and the bias of a policy.

use super::Evidence;
use crate::analysis::context::{AnalysisContext, Memoized, cache_key};
use crate::analysis::expected_return;
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::rooted_environment::RootedEnvironment;
use crate::kernel::Fact;
use crate::kernel::learning::gain::{self, Gains};
use crate::math::Number;
use crate::model::{Budget, ExplorationLimit, Explorer, Sense, Stop};

/// The maximum number of nodes of an induced chain, at the default budget.
const MAX_CHAIN_NODES: usize = 300_000;

/// The maximum number of nodes of an induced chain under `budget`.
pub fn get_chain_node_limit(budget: &Budget) -> usize {
    MAX_CHAIN_NODES.saturating_mul(budget.multiplier() as usize)
}

/// The finite Markov chain that a policy induces in an environment, with its gains.
pub struct SolvedChain {
    pub explorer: Box<Explorer>,
    pub gains: Fact<Gains>,
}

impl SolvedChain {
    /// The mean gain under the initial distribution.
    pub fn compute_initial_gain(&self) -> Number {
        self.gains.compute_weighted_gain(&self.explorer.initial_distribution())
    }
}

cache_key! {
    pub struct ChainKey { agent: NamedPolicy, rooted: RootedEnvironment } => SolvedChain
}

cache_key! {
    struct BiasKey { chain: Memoized<ChainKey, SolvedChain> } => Fact<Vec<Number>>
}

/// The long-run average payoff of `agent` in `rooted`.
///
/// Theorem: if g = Pg and g + h = r + Ph on a finite Markov chain, then the expected average payoff
/// converges to the mean of g under the initial distribution.
pub fn compute_gain(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    rooted: &RootedEnvironment,
) -> Result<Number, Stop> {
    let chain = &*solve_chain(analysis, agent, rooted)?.entry;
    analysis.record(Evidence::PolicyGains { agent, rooted, chain, biases: None });
    Ok(chain.compute_initial_gain())
}

/// The bias of `agent` in `rooted`: the Cesàro sum of the expected differences between payoff and
/// gain.
///
/// Theorem: on a finite Markov chain, this is the mean under the initial distribution of the unique
/// h with g + h = r + Ph whose long-run average is 0 from every node.
pub fn compute_bias(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    rooted: &RootedEnvironment,
) -> Result<Number, Stop> {
    let memoized = solve_chain(analysis, agent, rooted)?;
    let biases =
        analysis.get_or_compute(BiasKey { chain: memoized.clone() }, |key, analysis| {
            let SolvedChain { explorer, gains } = &*key.chain.entry;
            expected_return::prove_on_chain(analysis, &key.chain.key.agent, |prover| {
                gain::prove_biases(explorer.mdp(), gains, prover, &analysis.evaluation)
            })
        })?;
    let chain = &*memoized.entry;
    analysis.record(Evidence::PolicyGains { agent, rooted, chain, biases: Some(&biases) });
    let initial_distribution = chain.explorer.initial_distribution().into_iter();
    Ok(initial_distribution.map(|(node, probability)| probability * &biases[node]).sum())
}

/// The chain that `agent` induces in `rooted`. It is undecided if the chain exceeds the node limit.
pub fn solve_chain(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    rooted: &RootedEnvironment,
) -> Result<Memoized<ChainKey, SolvedChain>, Stop> {
    analysis.memoize(ChainKey { agent: agent.clone(), rooted: rooted.clone() }, prove_chain_gains)
}

fn prove_chain_gains(
    ChainKey { agent, rooted }: &ChainKey,
    analysis: &AnalysisContext<'_>,
) -> Result<SolvedChain, Stop> {
    let context = &analysis.evaluation;
    let max_nodes = get_chain_node_limit(context.budget);
    let limit = ExplorationLimit { max_nodes: Some(max_nodes), max_depth: None };
    let explorer = expected_return::explore_graph(analysis, rooted, Some(agent), limit)?;
    if !explorer.mdp().is_fully_explored() {
        return Err(Stop::undecided(format!(
            "a long-run average requires a finite Markov chain, but the chain of {} in {} has \
             more than {max_nodes} nodes",
            agent.name, rooted.name
        )));
    }
    // Each node has one choice, so the gains do not depend on the sense.
    let goal = gain::Goal { graph: explorer.mdp(), sense: Sense::Reward };
    let gains = expected_return::prove_on_chain(analysis, agent, |prover| {
        gain::prove_gains(goal, prover, context)
    })?;
    Ok(SolvedChain { explorer, gains })
}
