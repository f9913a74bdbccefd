//! Probabilistic choice: the rest of the body runs once for each outcome of a draw.

use num_traits::{One, Zero};
use smallvec::SmallVec;

use super::Interpreter;
use super::body::{ExecutionPath, PathCallback, RoutineRun};
use super::built_in::compute_uniform_probability;
use super::collection::{list_members, read_tuple};
use crate::compile::built_in::BuiltIn;
use crate::compile::ir::{AssignTarget, IrNode, Op};
use crate::compile::limits::{MAX_SAMPLES_PER_PATH, with_recursion_depth};
use crate::diagnostic::Span;
use crate::math::{Number, Relation};
use crate::model::{
    Stop, Value, check_probability_sum, is_positive_probability, read_distribution,
};
use crate::syntax::tree::Operator;

/// The recursion depth charged for one draw.
const SAMPLE_STACK_DEPTH: u32 = 6;

/// One outcome of a draw.
enum SampledValue<'d> {
    Value(&'d Value),
    /// The value of an expression.
    Node(&'d IrNode),
    /// The result of a beta-Bernoulli draw, and the slot of its pseudo-counts.
    BetaBernoulli(bool, usize),
}

impl Interpreter<'_> {
    /// Assigns each outcome of `distribution` to `target`, and continues `path` from the
    /// instruction at `program_counter`.
    pub(super) fn execute_sample(
        &mut self,
        run: &mut RoutineRun<'_, impl PathCallback>,
        program_counter: usize,
        target: &AssignTarget,
        mut distribution: &IrNode,
        path: &ExecutionPath,
        span: Span,
    ) -> Result<(), Stop> {
        if path.sample_count == MAX_SAMPLES_PER_PATH {
            return Err(Stop::invalid(format!(
                "an execution path makes more than {MAX_SAMPLES_PER_PATH} random draws"
            )));
        }
        while let Op::If = distribution.op {
            distribution = self.select_branch(&distribution.operands)?;
        }
        let mut visit_outcome =
            |interpreter: &mut Self, draw_outcome: SampledValue<'_>, probability: &Number| {
                if !is_positive_probability(probability, interpreter.context.cell)? {
                    return Ok(());
                }
                let mut path = interpreter.extend_path(path, probability)?;
                let trail_start = path.trail_start;
                match draw_outcome {
                    SampledValue::Value(value) => {
                        interpreter.assign_value(target, value.clone(), &mut path, span)?
                    }
                    SampledValue::Node(node) => {
                        interpreter.assign_expression(target, node, &mut path, span)?
                    }
                    SampledValue::BetaBernoulli(outcome, slot) => {
                        interpreter.store_slot(
                            slot,
                            interpreter.compute_posterior_counts(slot, outcome)?,
                            &path,
                        );
                        interpreter.assign_value(target, outcome.into(), &mut path, span)?;
                    }
                }
                interpreter.execute_from(run, program_counter, path)?;
                interpreter.unwind_trail(trail_start);
                Ok(())
            };
        with_recursion_depth(SAMPLE_STACK_DEPTH, || {
            self.for_each_outcome(distribution, &mut visit_outcome)
        })
        .map_err(|error| error.with_span(distribution.span))
    }

    /// Checks that the probabilities of `distribution` sum to 1, and then calls `visit_outcome` on
    /// each outcome. Equal outcomes are not merged.
    fn for_each_outcome(
        &mut self,
        distribution: &IrNode,
        visit_outcome: &mut impl FnMut(&mut Self, SampledValue<'_>, &Number) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        match (&distribution.op, &distribution.operands[..]) {
            (Op::Categorical(probabilities), outcomes) => {
                outcomes.iter().zip(probabilities).try_for_each(|(outcome, probability)| {
                    visit_outcome(self, SampledValue::Node(outcome), probability)
                })
            }
            (Op::BuiltIn(BuiltIn::Flip), [probability]) => {
                let probability = self.evaluate(probability)?;
                self.make_bernoulli(&probability)?.iter().try_for_each(|(is_true, probability)| {
                    visit_outcome(self, SampledValue::Value(&Value::Bool(*is_true)), probability)
                })
            }
            (Op::BuiltIn(BuiltIn::Uniform), [items]) => {
                let items = self.evaluate_with(items, list_members)?;
                let uniform_probability = compute_uniform_probability(&items)?;
                items.iter().try_for_each(|item| {
                    visit_outcome(self, SampledValue::Value(item), &uniform_probability)
                })
            }
            (Op::BetaBernoulli(slot), _) => {
                let (true_count, false_count) = self.get_beta_counts(*slot)?;
                let probability = self.apply_exact_operator(
                    true_count,
                    Operator::Divide,
                    &(true_count + false_count),
                )?;
                self.make_bernoulli(&probability.into())?.iter().try_for_each(
                    |(is_true, probability)| {
                        visit_outcome(
                            self,
                            SampledValue::BetaBernoulli(*is_true, *slot),
                            probability,
                        )
                    },
                )
            }
            (Op::Table, entries) => {
                let mut probabilities = SmallVec::<[Number; 4]>::new();
                for entry in entries.chunks_exact(2) {
                    probabilities.push(self.evaluate_with(&entry[1], |probability| {
                        probability.as_number().cloned()
                    })?);
                }
                self.check_probabilities(probabilities.iter().map(Ok))?;
                entries.iter().step_by(2).zip(&probabilities).try_for_each(|(key, probability)| {
                    visit_outcome(self, SampledValue::Node(key), probability)
                })
            }
            (op, operands) => {
                let value = if let Op::Murphy = op {
                    self.get_adversary_choice(&operands[0], distribution.span)?
                } else {
                    self.evaluate(distribution)?
                };
                let Value::Table(table) = &value else {
                    return Err(make_distribution_type_error(&value));
                };
                let mut entries = table.all_entries();
                self.check_probabilities(
                    entries.clone().map(|(_, probability)| probability.as_number()),
                )?;
                let choice_count = self.adversary_choice_spans.len();
                self.adversary_choice_spans
                    .extend(matches!(op, Op::Murphy).then_some(distribution.span));
                let result = entries.try_for_each(|(key, probability)| {
                    visit_outcome(self, SampledValue::Value(key), probability.as_number()?)
                });
                self.adversary_choice_spans.truncate(choice_count);
                result
            }
        }
    }

    fn check_probabilities<'n>(
        &self,
        probabilities: impl Iterator<Item = Result<&'n Number, Stop>>,
    ) -> Result<(), Stop> {
        let (mut sum, mut count) = (Number::zero(), 0);
        for probability in probabilities {
            let probability = probability?;
            is_positive_probability(probability, self.context.cell)?;
            (sum, count) =
                (self.apply_exact_operator(&sum, Operator::Add, probability)?, count + 1);
        }
        check_probability_sum(&sum, count, self.context.cell)
    }

    /// Extends `path` by a draw whose outcome has `probability`.
    #[inline]
    fn extend_path(
        &self,
        path: &ExecutionPath,
        probability: &Number,
    ) -> Result<ExecutionPath, Stop> {
        Ok(ExecutionPath {
            probability: if path.probability.is_one() {
                probability.clone()
            } else {
                self.apply_exact_operator(&path.probability, Operator::Multiply, probability)?
            },
            payoff: path.payoff.clone(),
            output: path.output.clone(),
            sample_count: path.sample_count + 1,
            trail_start: self.memory.trail.len(),
        })
    }

    /// Restores the slots that were written since the trail had length `trail_start`.
    #[inline]
    fn unwind_trail(&mut self, trail_start: usize) {
        for (slot, previous_value) in self.memory.trail.drain(trail_start..) {
            self.memory.slots[slot] = previous_value;
        }
    }

    /// The distribution that the adversary (Murphy) selects from `options`.
    fn get_adversary_choice(&mut self, options: &IrNode, span: Span) -> Result<Value, Stop> {
        let options = self.evaluate(options)?;
        let options = options.as_list()?;
        if options.is_empty() {
            return Err(Stop::invalid("`murphy` requires at least one distribution, found none"));
        }
        options
            .iter()
            .try_for_each(|option| read_distribution(option, self.context.cell).map(drop))?;
        let adversary = self
            .host
            .adversary
            .ok_or_else(|| Stop::invalid("`murphy` cannot be evaluated here"))?;
        let occurrence = self
            .adversary_choice_spans
            .iter()
            .filter(|&&previous_span| previous_span == span)
            .count();
        let selected =
            options.get(adversary.choose_distribution(span, occurrence, options)?).cloned();
        selected.ok_or_else(|| {
            Stop::invalid("the adversary's choice is out of range for the list given to `murphy`")
        })
    }

    /// The pseudo-counts of `beta(a, b)`. Bernoulli draws with that prior follow Pólya's urn
    /// scheme.
    pub(super) fn evaluate_beta_prior(&mut self, operands: &[IrNode]) -> Result<Value, Stop> {
        let counts = self.evaluate_all(operands)?;
        for count in &counts {
            if !self.context.cell.holds(count.as_number()?, Relation::Greater)? {
                return Err(Stop::invalid(format!(
                    "expected positive arguments to `beta`, found {}",
                    count.to_short_string()
                )));
            }
        }
        Ok(Value::tuple(counts))
    }

    fn get_beta_counts(&self, slot: usize) -> Result<(&Number, &Number), Stop> {
        let counts = read_tuple(self.get_local(slot), 2)?;
        Ok((counts[0].as_number()?, counts[1].as_number()?))
    }

    /// The pseudo-counts in `slot` after a draw with the result `outcome`.
    fn compute_posterior_counts(&self, slot: usize, outcome: bool) -> Result<Value, Stop> {
        let (true_count, false_count) = self.get_beta_counts(slot)?;
        let counts = [
            true_count + Number::from(i32::from(outcome)),
            false_count + Number::from(i32::from(!outcome)),
        ];
        Ok(Value::tuple(counts.map(Value::from)))
    }
}

#[cold]
fn make_distribution_type_error(value: &Value) -> Stop {
    value.make_type_error("a distribution").map_diagnostic(|diagnostic| match value {
        Value::List(_) => {
            diagnostic.with_help("`uniform(xs)` gives each item the same probability")
        }
        _ => {
            diagnostic.with_help("`~` draws from a table of probabilities, and `=` assigns a value")
        }
    })
}
