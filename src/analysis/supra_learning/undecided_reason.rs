//! The reason why no learnability theorem applies to a class of supra-MDPs.

use crate::kernel::supra_learning::Learnability;
use crate::kernel::supra_learning::class::{HypothesisNode, SupraClass, Violation};
use crate::kernel::supra_learning::product::ProductGame;
use crate::model::{Context, Stop};

/// Is undecided, with the conditions that `class` violates, if `learnability` is unknown.
pub(super) fn require_verdict(
    class: &SupraClass,
    learnability: &Learnability,
    context: &Context<'_>,
) -> Result<(), Stop> {
    let Learnability::Unknown { phase_violation, converse_violation, search_failure } =
        learnability
    else {
        return Ok(());
    };
    let phase_reason = describe_violation(class, phase_violation);
    let conditions = match converse_violation {
        None => format!(
            "learning in phases requires {phase_reason}; the product game has more than {} nodes",
            ProductGame::get_node_limit(context)
        ),
        Some(Violation::DifferentPayoffs { .. }) => format!(
            "the product game has no strategy without regret; its converse and learning in phases \
             require {phase_reason}"
        ),
        Some(violation) => format!(
            "learning in phases requires {phase_reason}; the product game has no strategy without \
             regret, but its converse requires {}",
            describe_violation(class, violation)
        ),
    };
    Err(Stop::undecided(format!("no theorem decides this class: {conditions}; {search_failure}")))
}

/// The condition of `violation`, followed by the counterexample.
fn describe_violation(class: &SupraClass, violation: &Violation) -> String {
    let describe_gain = |comparative: &str, entry: HypothesisNode| {
        let hypothesis = class.get_hypothesis(entry.0);
        format!(
            "that no state is {comparative} than the start, and {} has a maximin {} of {} per step \
             against {} at the start",
            class.describe_node(entry),
            class.sense(),
            hypothesis.gains.get_gain(entry.1),
            hypothesis.get_initial_gain()
        )
    };
    match violation {
        Violation::DifferentPayoffs { nodes, action, payoffs: [first, second] } => {
            let action = class.get_hypothesis(nodes[0].0).mdp.get_action_value(*action);
            let [first_node, second_node] = nodes.map(|entry| class.describe_node(entry));
            format!(
                "that the history determines the {sense}, and action {} with one observation has \
                 {sense} {first} in {first_node} and {second} in {second_node}",
                action.map(ToString::to_string).unwrap_or_default(),
                sense = class.sense()
            )
        }
        Violation::WorseState(entry) => describe_gain("worse", *entry),
        Violation::BetterState(entry) => describe_gain("better", *entry),
        Violation::RandomStep(entry) => format!(
            "that each pick has one outcome, and {} has a random step",
            class.describe_node(*entry)
        ),
    }
}
