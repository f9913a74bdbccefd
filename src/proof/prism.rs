//! Writes the values that decide a PRISM property in one state.

use super::builder::ProofBuilder;
use super::steps::{Inline, Line, Step, code, line};
use crate::compile::prism::{PathGoal, PathOperator};
use crate::model::{Sense, Value};

/// States whether a formula `holds` in `state`, where its `operators` have the given values.
pub(super) fn write_property_at_state(
    builder: &ProofBuilder<'_>,
    state: &str,
    operators: &[(&PathOperator, &Value)],
    holds: bool,
) {
    let describe_operator = |&(operator, value): &(&PathOperator, &Value)| {
        let extreme = match operator.sense {
            None => "",
            Some(Sense::Reward) => "greatest ",
            Some(Sense::Loss) => "least ",
        };
        let quantity = match operator.goal {
            PathGoal::Probability { .. } => "probability",
            _ => "expectation",
        };
        let text = builder.sources.format_one_line(operator.span);
        line![format!("the {extreme}{quantity} in "), code(text), " is ", value]
    };
    let description: Line = match operators {
        [] => line![format!("the formula is {holds}")],
        _ => operators
            .iter()
            .map(describe_operator)
            .collect::<Vec<_>>()
            .join(&Inline::from(", and ")),
    };
    let step = Step::Sentence(
        [line!["In the state ", code(state), ", "], description, line!["."]].concat(),
    );
    match holds {
        true => builder.add_derivation(|_| vec![step]),
        false => builder.add_counterexample(step),
    }
}
