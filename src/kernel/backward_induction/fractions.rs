//! Backward induction with a rational, or a rational function, at each node.

use num_traits::{One, Zero};

use super::common_denominator::{ClearedNumbers, get_constant_denominator};
use super::{Arithmetic, Goal, InductionError, LayerIndex, LayerMemory, Quotient};
use crate::math::{Cell, Number};
use crate::model::{
    ChoiceId, Context, NodeId, Stop, estimate_arithmetic_work, estimate_number_bytes,
};

pub(super) struct FractionArithmetic<'a> {
    goal: &'a Goal<'a>,
    context: &'a Context<'a>,
    /// A sample point of the cell, computed on first use.
    sample: Option<Option<Cell>>,
    cleared: ClearedNumbers,
    /// The discount, as a numerator over a positive integer.
    discount: (Number, Number),
    /// The discounted values of the next layer, times `scale`, which is a positive integer.
    next_values: Vec<Number>,
    scale: Number,
    /// The values of this layer, times `scale` and the cleared denominator.
    values: Vec<Number>,
    /// The Q-values of the choices at the most recent node, scaled like `values`.
    q_values: Vec<Number>,
    memory: LayerMemory,
}

impl<'a> FractionArithmetic<'a> {
    pub fn new(
        goal: &'a Goal<'a>,
        context: &'a Context<'a>,
    ) -> Result<FractionArithmetic<'a>, Stop> {
        let denominator = get_constant_denominator(goal.discount);
        Ok(FractionArithmetic {
            goal,
            context,
            sample: None,
            cleared: ClearedNumbers::new(goal.graph, context.budget)?,
            discount: (goal.discount * &denominator, denominator),
            next_values: Vec::new(),
            scale: Number::one(),
            values: Vec::new(),
            q_values: Vec::new(),
            memory: LayerMemory::default(),
        })
    }

    fn compute_q_value(&self, choice: ChoiceId, next_layer: &LayerIndex) -> Result<Number, Stop> {
        let graph = self.goal.graph;
        let mut q_value = self.cleared.number(graph.choice(choice).payoff) * &self.scale;
        for edge in graph.edges(choice) {
            if let Some(value) = next_layer.get_value(edge.target, &self.next_values) {
                q_value += self.cleared.number(edge.probability) * value;
            }
        }
        self.context.budget.charge_work(
            (1 + graph.edges(choice).len() as u64) * estimate_arithmetic_work(&q_value),
        )?;
        Ok(q_value)
    }

    /// The index of the first Q-value that is best throughout `cell`. The result does not depend on
    /// `guess`.
    fn find_best_choice(&self, guess: usize, cell: &Cell) -> Result<usize, Stop> {
        let (better, mut best) = (self.goal.sense.improvement_relation(), guess);
        for (index, q_value) in
            self.q_values.iter().enumerate().filter(|(index, _)| *index != guess)
        {
            let relation = if index < best { better.reversed().negated() } else { better };
            let difference = q_value - &self.q_values[best];
            let sign_work =
                if difference.is_constant() { 0 } else { 1000 + 30 * difference.word_count() };
            self.context.budget.charge_work(sign_work + estimate_arithmetic_work(q_value))?;
            if cell.holds(&difference, relation)? {
                best = index;
            }
        }
        Ok(best)
    }

    /// The best choice at a sample point. Starting from it avoids splitting the cell where two
    /// suboptimal Q-values cross.
    fn guess_best_choice(&mut self) -> usize {
        if self.q_values.len() <= 2 || self.q_values.iter().all(Number::is_constant) {
            return 0;
        }
        let sample = self.sample.get_or_insert_with(|| self.context.cell.to_sample_cell()).clone();
        sample.and_then(|point| self.find_best_choice(0, &point).ok()).unwrap_or(0)
    }
}

impl Arithmetic for FractionArithmetic<'_> {
    fn back_up_node(
        &mut self,
        node: NodeId,
        next_layer: &LayerIndex,
    ) -> Result<ChoiceId, InductionError> {
        let choices = self.goal.graph.choices(node);
        self.q_values.clear();
        for choice in choices.clone() {
            self.q_values.push(self.compute_q_value(choice, next_layer)?);
        }
        let guess = self.guess_best_choice();
        let best = self.find_best_choice(guess, self.context.cell)?;
        let value = self.q_values.get(best).ok_or(InductionError::Unsupported)?;
        self.memory.charge_value(estimate_number_bytes(value), self.context.budget)?;
        self.values.push(value.clone());
        Ok(ChoiceId::new(choices.start().index() + best))
    }

    fn get_q_value(
        &mut self,
        node: NodeId,
        choice: ChoiceId,
        _: &LayerIndex,
    ) -> Result<Quotient, InductionError> {
        let dividend =
            self.q_values[self.goal.graph.get_choice_offset(node, choice) as usize].clone();
        Ok(Quotient { dividend, divisor: &self.scale * &self.cleared.denominator })
    }

    fn step_back(&mut self) -> Result<(), InductionError> {
        let (numerator, denominator) = &self.discount;
        self.next_values.clear();
        for value in self.values.drain(..) {
            if !value.is_zero() && !numerator.is_one() {
                self.context.budget.charge_work(estimate_arithmetic_work(&value))?;
            }
            self.next_values.push(value * numerator);
        }
        self.context.budget.charge_work(estimate_arithmetic_work(&self.scale))?;
        self.scale *= &self.cleared.denominator * denominator;
        self.memory.start_next_layer();
        Ok(())
    }
}
