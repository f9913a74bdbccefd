//! Robust policy evaluation: the worst-case expected return of a policy in a supra-MDP.

use super::adversary_mdp::{AdversaryExplorer, AdversaryMdp};
use super::{Evidence, get_game, make_divergence_error};
use crate::analysis::context::{AnalysisContext, cache_key};
use crate::analysis::named_policy::NamedPolicy;
use crate::kernel::backward_induction;
use crate::kernel::expected_return::{self, OptimalReturns};
use crate::math::{Number, Real};
use crate::model::hypothesis::NirvanaAdapter;
use crate::model::{AdversaryChoice, ChoiceId, GameTable, NodeId, Objective, Stop, Value};

cache_key! {
    /// A policy to evaluate in a game.
    pub struct WorstCaseKey { agent: NamedPolicy, game: Value, objective: Objective } => WorstCaseSolution
}

/// The optimum of the adversary's MDP.
#[derive(Default)]
pub struct WorstCaseSolution {
    /// The worst-case expected return, before normalisation.
    value: Number,
    pub node_count: usize,
    /// The adversary's choices in `start`, each with the worst case that follows, if it is finite.
    pub initial_choices: Vec<(Vec<Value>, Option<Number>)>,
    /// One for every node or, with a finite horizon, for each initial node.
    pub best_responses: Vec<BestResponse>,
}

/// An optimal `choice` of the adversary after `action` at a state.
pub struct BestResponse {
    pub state_description: String,
    pub action: Value,
    pub choice: AdversaryChoice,
}

/// The worst-case expected return of `agent` in `game` under `objective`.
///
/// **Theorem.** Suppose that the adversary sees the history, the states so far and the action, but
/// not the policy's memory. The policy reads only the history, so given the history its memory is
/// independent of the states. Then the state, the latest observation, the conditional distribution
/// of the memory and the action are a sufficient statistic for the adversary. So the worst case
/// over all its history-dependent, randomised strategies is the optimum, in the opposite sense, of
/// the MDP over these tuples, from the worst of its choices in `start`.
pub fn compute_worst_case(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    game: &Value,
    objective: &Objective,
) -> Result<Real, Stop> {
    let key =
        WorstCaseKey { agent: agent.clone(), game: game.clone(), objective: objective.clone() };
    let solution = analysis.get_or_compute(key.clone(), solve_worst_case)?;
    analysis.record(Evidence::WorstCase { key: &key, solution: &solution });
    Ok((&solution.value * &objective.normalization_factor()).into())
}

fn solve_worst_case(
    key: &WorstCaseKey,
    analysis: &AnalysisContext<'_>,
) -> Result<WorstCaseSolution, Stop> {
    let table = GameTable::with_hidden_state(get_game(&key.game)?, &analysis.evaluation)?;
    if key.objective.horizon == Some(0) {
        return Ok(WorstCaseSolution::default());
    }
    let selections =
        Vec::from_iter(table.initial_choices().iter().map(|choice| choice.distributions.clone()));
    let policy = NirvanaAdapter(key.agent.policy.clone());
    let mut explorer = AdversaryExplorer::new(analysis, &policy, table);
    let mdp = explorer.explore(key.objective.horizon)?;
    let (values, choices) = solve_adversary_mdp(analysis, key, &mdp)?;
    let worst = key.objective.sense.opposite().find_first_best(
        values.iter().flatten(),
        |value| value,
        analysis.cell(),
    )?;
    let value =
        worst.ok_or_else(|| make_divergence_error(&describe_return(analysis, key)))?.clone();
    let initial_choices = selections.into_iter().zip(values).collect();
    let best_responses = list_best_responses(&explorer, &mdp, choices)?;
    Ok(WorstCaseSolution {
        value,
        node_count: mdp.graph.node_count(),
        initial_choices,
        best_responses,
    })
}

/// Describes `choices`, which belong to the first nodes of `mdp`.
pub(super) fn list_best_responses(
    explorer: &AdversaryExplorer<'_>,
    mdp: &AdversaryMdp,
    choices: Vec<ChoiceId>,
) -> Result<Vec<BestResponse>, Stop> {
    let mut best_responses = Vec::new();
    for (node, choice) in NodeId::enumerate(choices) {
        let choice = explorer.list_choices(node)?
            [mdp.graph.get_choice_offset(node, choice) as usize]
            .clone();
        let (state_description, action) = explorer.describe_node(node);
        best_responses.push(BestResponse { state_description, action, choice });
    }
    Ok(best_responses)
}

fn describe_return(analysis: &AnalysisContext<'_>, key: &WorstCaseKey) -> String {
    format!("the worst-case return of {} in {}", key.agent.name, analysis.get_name(&key.game))
}

/// The adversary's optimal value of `mdp` for each initial distribution, and its optimal choices by
/// node: at every node or, with a finite horizon, at the roots. A value is `None` if it diverges
/// in the agent's favour.
fn solve_adversary_mdp(
    analysis: &AnalysisContext<'_>,
    key: &WorstCaseKey,
    mdp: &AdversaryMdp,
) -> Result<(Vec<Option<Number>>, Vec<ChoiceId>), Stop> {
    let AdversaryMdp { graph, initial_distributions, roots } = mdp;
    let (discount, sense) = (&key.objective.discount, key.objective.sense.opposite());
    if let Some(horizon) = key.objective.horizon {
        let goal =
            backward_induction::Goal { graph, roots, discount, sense, horizon, keep_policy: true };
        let induction = backward_induction::run_backward_induction(&goal, &analysis.evaluation)?;
        let values = initial_distributions.iter().map(|distribution| {
            Some(
                distribution
                    .iter()
                    .map(|(root, probability)| probability * induction.value(*root))
                    .sum(),
            )
        });
        return Ok((
            values.collect(),
            roots.iter().map_while(|&root| induction.choice(0, root)).collect(),
        ));
    }
    let goal = expected_return::Goal { graph, discount, sense };
    let description = describe_return(analysis, key);
    match &*expected_return::prove_returns(&goal, analysis.prover, &analysis.evaluation)? {
        OptimalReturns::Bounded(optimum) => {
            let values = initial_distributions.iter().map(|it| optimum.compute_weighted_value(it));
            Ok((
                values.collect(),
                graph.expanded_nodes().map(|node| optimum.choice(node)).collect(),
            ))
        }
        OptimalReturns::Unbounded(_) => Err(make_divergence_error(&description)),
        OptimalReturns::Undefined(_) => {
            Err(Stop::invalid(format!("{description} is undefined: its partial sums oscillate")))
        }
    }
}
