//! Enumerates the initial states of a PRISM model.

use super::expression_table::interpret_node;
use super::guard_index::{list_conjuncts, may_fail, read_equation};
use super::instance::PrismInstance;
use crate::compile::ir::IrNode;
use crate::compile::prism::definition::list_slots;
use crate::diagnostic::Diagnostic;
use crate::model::{Context, Stop, Value};

impl PrismInstance {
    /// The initial states, in lexicographic order. There is at least one.
    pub fn list_initial_states(&self, context: &Context<'_>) -> Result<Vec<Vec<Value>>, Stop> {
        let mut ranges = self.ranges.clone();
        for (slot, variable) in self.definition.variables.iter().enumerate() {
            if let Some(node) = &variable.initial_value {
                let value = self.evaluate_constant(node, context)?;
                let value = self.check_range(slot, &value, node.span)?;
                ranges[slot] = value..=value;
            }
        }
        let condition = self.fold_initial_condition(context)?;
        // Entry `n` holds the conjuncts that are tested once the first `n` variables have values.
        let mut conjuncts: Vec<Vec<&IrNode>> = vec![Vec::new(); ranges.len() + 1];
        let mut is_ordered = false;
        for conjunct in list_conjuncts(&condition) {
            // A conjunct that may fail runs only if those before it hold.
            is_ordered |= may_fail(conjunct);
            let last_slot = list_slots(conjunct).into_iter().max();
            let depth = if is_ordered { ranges.len() } else { last_slot.map_or(0, |it| it + 1) };
            conjuncts[depth].push(conjunct);
            if let Some((slot, value)) = read_equation(conjunct) {
                ranges[slot] = value.max(*ranges[slot].start())..=value.min(*ranges[slot].end());
            }
        }
        let make_error =
            |message: String| Diagnostic::new(message).with_span(condition.span).into();
        if let Some(slot) = ranges.iter().position(|range| *range == (i64::MIN..=i64::MAX)) {
            let name = &self.definition.variables[slot].name.text;
            return Err(make_error(format!(
                "the `init` block must equate the unbounded variable `{name}` with a constant"
            )));
        }
        let (mut states, mut prefix, mut remaining) = (Vec::new(), Vec::new(), Vec::new());
        loop {
            if test_all(&conjuncts[prefix.len()], &prefix, context)? {
                match ranges.get(prefix.len()) {
                    Some(range) => remaining.push(range.clone()),
                    None => {
                        context.budget.charge_memory(self.estimate_state_bytes())?;
                        states.push(prefix.clone());
                    }
                }
            }
            while remaining.pop_if(|range| range.is_empty()).is_some() {}
            let Some(value) = remaining.last_mut().and_then(Iterator::next) else { break };
            prefix.truncate(remaining.len() - 1);
            prefix.push(value.into());
        }
        match states.is_empty() {
            true => Err(make_error("no state satisfies the `init` block".to_owned())),
            false => Ok(states),
        }
    }

    /// The approximate size in bytes of a state as a list of values.
    pub fn estimate_state_bytes(&self) -> u64 {
        48 + 24 * self.ranges.len() as u64
    }
}

fn test_all(conjuncts: &[&IrNode], slots: &[Value], context: &Context<'_>) -> Result<bool, Stop> {
    context.budget.charge_work(8)?;
    for conjunct in conjuncts {
        if !interpret_node(conjunct, slots, context)?.as_bool()? {
            return Ok(false);
        }
    }
    Ok(true)
}
