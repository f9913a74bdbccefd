//! Compiled `policy` declarations. The memory is the value of the only variable, or the tuple of
//! all variables.

use num_traits::One;

use super::{ModelInstance, make_missing_output_error, merge_equal_outcomes, unpack_variables};
use crate::compile::interpreter::HostCallbacks;
use crate::compile::ir::IrRoutine;
use crate::diagnostic::Span;
use crate::math::Number;
use crate::model::{Context, Decision, Policy, Stop, Value, View, Weighted};

impl ModelInstance {
    fn unpack_memory<'m>(&self, memory: &'m Value) -> Result<&'m [Value], Stop> {
        unpack_variables(memory, self.model.variables.len())
            .ok_or_else(|| memory.make_type_error("this policy's memory"))
    }

    /// The distribution of the memory after running `routine`, which chooses no action.
    fn compute_memory_distribution(
        &self,
        routine: &IrRoutine,
        variables: &[Value],
        arguments: &[&Value],
        context: &Context<'_>,
    ) -> Result<Weighted<Value>, Stop> {
        let mut memories = Vec::new();
        self.run_routine(
            routine,
            variables,
            arguments,
            HostCallbacks::default(),
            context,
            |path, _, variables| {
                memories.push((Value::from_variables(variables), path.probability));
                Ok(())
            },
        )?;
        Ok(merge_equal_outcomes(memories))
    }
}

impl Policy for ModelInstance {
    fn start(&self, context: &Context<'_>) -> Result<Weighted<Value>, Stop> {
        self.compute_memory_distribution(&self.start, &[], &[], context)
    }

    fn act(
        &self,
        memory: &Value,
        view: &View<'_>,
        context: &Context<'_>,
    ) -> Result<Vec<Decision>, Stop> {
        let (routine, variables, mut decisions) =
            (&self.main, self.unpack_memory(memory)?, Vec::new());
        let observed_state = (routine.argument_count > 0)
            .then(|| view.get_state())
            .transpose()
            .map_err(|error| error.with_span(routine.span))?;
        let callbacks =
            HostCallbacks { available: Some(view.available), ..HostCallbacks::default() };
        self.run_routine(
            routine,
            variables,
            observed_state.as_slice(),
            callbacks,
            context,
            |path, exit, next_variables| {
                let (action, _) =
                    path.output.ok_or_else(|| make_missing_output_error(routine, exit))?;
                decisions.push((
                    (
                        action,
                        if next_variables == variables {
                            memory.clone()
                        } else {
                            Value::from_variables(next_variables)
                        },
                    ),
                    path.probability,
                ));
                Ok(())
            },
        )?;
        Ok(merge_equal_outcomes(decisions)
            .into_iter()
            .map(|((action, memory), probability)| Decision { chance: probability, action, memory })
            .collect())
    }

    fn update(
        &self,
        memory: &Value,
        action: &Value,
        observation: &Value,
        context: &Context<'_>,
    ) -> Result<Weighted<Value>, Stop> {
        match &self.update {
            Some(routine) => self.compute_memory_distribution(
                routine,
                self.unpack_memory(memory)?,
                &[action, observation],
                context,
            ),
            None => Ok(vec![(memory.clone(), Number::one())]),
        }
    }

    fn has_memory(&self) -> bool {
        !self.model.variables.is_empty()
    }

    fn reads_available(&self) -> bool {
        self.model.effects.reads_available
    }

    fn is_prevalidated(&self) -> bool {
        true
    }

    fn span(&self) -> Option<Span> {
        Some(self.model.span)
    }
}
