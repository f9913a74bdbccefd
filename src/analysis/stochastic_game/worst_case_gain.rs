//! The worst-case long-run average payoff of a policy in a supra-MDP.

use super::adversary_mdp::AdversaryExplorer;
use super::worst_case::{BestResponse, list_best_responses};
use super::{Evidence, create_observable_table};
use crate::analysis::context::{AnalysisContext, cache_key};
use crate::analysis::named_policy::NamedPolicy;
use crate::kernel::learning::gain;
use crate::math::Number;
use crate::model::hypothesis::NirvanaAdapter;
use crate::model::{Sense, Stop, Value};

cache_key! {
    /// A policy whose long-run average is evaluated in a game.
    pub struct WorstCaseGainKey { agent: NamedPolicy, game: Value, sense: Sense } => WorstCaseGain
}

/// The optimal gain of the adversary's MDP.
pub struct WorstCaseGain {
    pub gain: Number,
    /// One for every node.
    pub best_responses: Vec<BestResponse>,
}

/// The limit of the normalised worst case of `agent` in `game`, as the discount tends to 1. Neither
/// may depend on the discount.
///
/// **Theorem.** The worst case is the optimum of the adversary's MDP, as in
/// [`compute_worst_case`](super::compute_worst_case). If that MDP is finite, its normalised optimum
/// tends to its optimal gain, from the worst of the adversary's choices in `start`.
pub fn compute_worst_case_gain(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    game: &Value,
    sense: Sense,
) -> Result<Number, Stop> {
    let key = WorstCaseGainKey { agent: agent.clone(), game: game.clone(), sense };
    let solution = analysis.get_or_compute(key.clone(), solve_worst_case_gain)?;
    analysis.record(Evidence::WorstCaseGain { key: &key, solution: &solution });
    Ok(solution.gain.clone())
}

fn solve_worst_case_gain(
    key: &WorstCaseGainKey,
    analysis: &AnalysisContext<'_>,
) -> Result<WorstCaseGain, Stop> {
    let table = create_observable_table(analysis, &key.game)?;
    let policy = NirvanaAdapter(key.agent.policy.clone());
    let mut explorer = AdversaryExplorer::new(analysis, &policy, table);
    let mdp = explorer.explore(None)?;
    let goal = gain::Goal { graph: &mdp.graph, sense: key.sense.opposite() };
    let gains = gain::prove_gains(goal, analysis.prover, &analysis.evaluation)?;
    let choices = mdp.graph.expanded_nodes().map(|node| gains.find_best_choice(&mdp.graph, node));
    let initial_gains =
        mdp.initial_distributions.iter().map(|roots| gains.compute_weighted_gain(roots));
    let worst_gain =
        key.sense.opposite().find_first_best(initial_gains, |gain| gain, analysis.cell())?;
    Ok(WorstCaseGain {
        gain: worst_gain.expect("the adversary has a choice in `start`"),
        best_responses: list_best_responses(&explorer, &mdp, choices.collect())?,
    })
}
