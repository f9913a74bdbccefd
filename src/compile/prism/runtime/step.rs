//! The choices of a state of a PRISM model, with their payoffs and observations.

use num_traits::{One, Zero};

use super::environment::{PayoffSource, PrismEnvironment, Termination};
use super::expression_table::Frame;
use super::transitions::{EvaluatedLabel, IntegerState};
use crate::compile::prism::definition::UNLABELED;
use crate::diagnostic::Diagnostic;
use crate::math::{Number, Relation};
use crate::model::{ChoiceVisitor, Context, Outcomes, Stop, Value, estimate_arithmetic_work};
use crate::syntax::prism::tree::ModelType;

impl Termination {
    /// `None` if an episode continues in `state`, and otherwise whether `state` is a target.
    pub fn classify_state(
        &self,
        state: &[Value],
        context: &Context<'_>,
    ) -> Result<Option<bool>, Stop> {
        if (self.target)(state, context)? {
            return Ok(Some(true));
        }
        let is_live = self.invariant.as_ref().map_or(Ok(true), |test| test(state, context))?;
        Ok((!is_live).then_some(false))
    }
}

impl PrismEnvironment {
    /// Calls `visit` with the outcomes of each choice in `state`, or only with those of
    /// `only_action`. The outcomes of the last choice remain in `outcomes`.
    ///
    /// A `dtmc` selects one of its choices uniformly. A state with no choice has an unlabeled
    /// self-loop, which earns no transition reward.
    pub(super) fn generate_choices(
        &self,
        state: &[Value],
        only_action: Option<usize>,
        outcomes: &mut Outcomes,
        context: &Context<'_>,
        visit: ChoiceVisitor<'_>,
    ) -> Result<(), Stop> {
        let (instance, definition) = (&*self.instance, &*self.instance.definition);
        context.budget.charge_work(20 + 2 * state.len() as u64)?;
        let mut frame = instance.expressions.load_frame(state, context);
        let (base, is_counter_full) = self.advance_counter(state)?;
        let selection = only_action.map(|action| self.action_list.split_action(action));
        // The unlabeled action depends on every guard, since it is the self-loop of a deadlock.
        let only_label = selection.map(|(label, _)| label).filter(|&label| label != UNLABELED);
        let enabled = instance.list_enabled_commands(&base, only_label, &mut frame)?;
        let labels = || instance.iter_enabled_labels(&enabled);
        let total_count = labels().fold(0usize, |sum, it| sum.saturating_add(it.choice_count));
        // Only an initial state can be both stepped from and terminal.
        let has_terminated = self.classify_state(state, context)?.is_some();
        let state_payoff = self.compute_payoff(None, is_counter_full, &mut frame)?;
        outcomes.clear();
        if total_count == 0 && selection.is_none_or(|selected| selected == (UNLABELED, 0)) {
            let payoff = if has_terminated { Number::zero() } else { state_payoff };
            self.push_outcome(Number::one(), &payoff, &base, outcomes, context)?;
            return visit(self.action_list.get_first_action(definition, UNLABELED, 1)?, outcomes);
        }
        let is_chain = definition.model_type == ModelType::Dtmc;
        let weight = (is_chain && total_count > 1).then(|| Number::from(total_count).reciprocal());
        let mut evaluated = EvaluatedLabel::default();
        for enabled_label in labels() {
            let (label, choice_count) = (enabled_label.label, enabled_label.choice_count);
            let ordinals = match selection.filter(|_| !is_chain) {
                None => 0..choice_count,
                Some((selected, ordinal)) if selected == label => {
                    ordinal..choice_count.min(ordinal + 1)
                }
                Some(_) => continue,
            };
            let first_action = match is_chain {
                true => 0,
                false => self.action_list.get_first_action(definition, label, choice_count)?,
            };
            if ordinals.is_empty() {
                continue;
            }
            let mut payoff = Number::zero();
            if !has_terminated {
                instance.evaluate_label(&enabled_label, &mut frame, &mut evaluated)?;
                payoff = &state_payoff
                    + self.compute_payoff(Some(label), is_counter_full, &mut frame)?;
            }
            for ordinal in ordinals {
                if !is_chain {
                    outcomes.clear();
                }
                evaluated.visit_outcomes(ordinal, &base, |mut probability, next| {
                    weight.iter().for_each(|weight| probability *= weight);
                    self.push_outcome(probability, &payoff, next, outcomes, context)
                })?;
                if !is_chain {
                    visit(first_action + ordinal, outcomes)?;
                }
            }
        }
        if is_chain { visit(0, outcomes) } else { Ok(()) }
    }

    /// The variables of `state` with the step counter advanced, and whether that counter had
    /// reached its limit.
    fn advance_counter(&self, state: &[Value]) -> Result<(IntegerState, bool), Stop> {
        let mut variables = IntegerState::new();
        for value in state {
            let integer = value.as_number()?.to_i64();
            variables.push(integer.ok_or_else(|| value.make_type_error("an integer"))?);
        }
        let counter = variables.get_mut(self.instance.count_variables());
        let unfinished = counter.filter(|counter| **counter < self.options.counter_limit as i64);
        let is_full = unfinished.map(|counter| *counter += 1).is_none();
        Ok((variables, is_full))
    }

    fn classify_state(&self, state: &[Value], context: &Context<'_>) -> Result<Option<bool>, Stop> {
        self.options.termination.as_ref().map_or(Ok(None), |it| it.classify_state(state, context))
    }

    /// The payoff of a transition with `label` or, if it is `None`, of the state in `frame`.
    fn compute_payoff(
        &self,
        label: Option<usize>,
        is_counter_full: bool,
        frame: &mut Frame<'_>,
    ) -> Result<Number, Stop> {
        let structure = match self.options.payoff {
            PayoffSource::One if label.is_none() => return Ok(Number::one()),
            PayoffSource::Rewards(index) | PayoffSource::NonNegativeRewards(index) => index,
            PayoffSource::DelayedStateReward(index) if label.is_none() && is_counter_full => index,
            _ => return Ok(Number::zero()),
        };
        let items = &self.instance.definition.reward_structures[structure].items;
        frame.context.budget.charge_work(items.len() as u64)?;
        let (mut sum, mut last_span) = (Number::zero(), None);
        for (index, (item_label, node)) in self.instance.reward_items[structure].clone().zip(items)
        {
            if *item_label == label {
                let value = frame.evaluate(index)?;
                let reward = value.as_number().map_err(|error| error.with_span(node.span))?;
                if !reward.is_zero() {
                    (sum, last_span) = (sum + reward, Some(node.span));
                }
            }
        }
        let must_be_non_negative =
            matches!(self.options.payoff, PayoffSource::NonNegativeRewards(_));
        if must_be_non_negative && frame.context.cell.holds(&sum, Relation::Less)? {
            let message =
                format!("the reward is {sum}, but `F` and `C` require non-negative rewards");
            return Err(Diagnostic::new(message).with_span(last_span).into());
        }
        Ok(sum)
    }

    #[inline]
    fn push_outcome(
        &self,
        probability: Number,
        payoff: &Number,
        next: &[i64],
        outcomes: &mut Outcomes,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        let budget = context.budget;
        budget.charge_work(estimate_arithmetic_work(&probability) + next.len() as u64)?;
        let retained_bytes =
            outcomes.iter().len() as u64 * (64 + self.instance.estimate_state_bytes());
        budget.with_temporary_memory(|| budget.charge_memory(retained_bytes))?;
        let variables = next.iter().map(|&variable| Value::from(variable));
        if self.options.termination.is_none() && !self.instance.definition.is_partially_observable()
        {
            outcomes.push_with(|| (probability, payoff.clone(), None), variables, false);
            return Ok(());
        }
        let next: Vec<Value> = variables.collect();
        let (class, observation) =
            (self.classify_state(&next, context)?, self.observe_state(&next, context)?);
        let payoff = match (self.options.payoff, class) {
            (PayoffSource::TargetIndicator, Some(true)) => Number::one(),
            _ => payoff.clone(),
        };
        outcomes.push(probability, payoff, observation, &next, class.is_some());
        Ok(())
    }
}
