//! Reduces the operators `P`, `R` and `T` to reachability and to expected returns.

use std::rc::Rc;
use std::sync::Arc;

use num_traits::One;

use super::{PropertyChecker, StateList};
use crate::analysis::expected_return::{compute_initial_optima, compute_optimal_value};
use crate::analysis::reachability::{
    Measure, PolicyRange, ReachQuery, StatePredicate, compute_initial_values,
    compute_payoff_until_termination,
};
use crate::analysis::rooted_environment::{InitialCondition, RootedEnvironment};
use crate::compile::prism::{
    ConstantExpression, EnvironmentOptions, PathGoal, PathOperator, PathQuantity, PayoffSource,
    PrismEnvironment, StateFormula, StateTest, Termination, UntilFormula,
};
use crate::diagnostic::{Diagnostic, Span};
use crate::math::{Number, Real, Relation};
use crate::model::{Objective, Sense, Stop, Value};
use crate::queries::query_context::read_count;

/// The expectation of a measure on the runs until a target.
struct TargetGoal<'a> {
    target: &'a StateFormula,
    invariant: Option<&'a StateFormula>,
    /// The earliest step at which a visit to a target counts.
    min_steps: usize,
    max_steps: Option<usize>,
    /// `None` for the probability of a visit.
    payoff: Option<PayoffSource>,
    sense: Option<Sense>,
    /// The span of the operator, which identifies the goal in cache keys.
    span: Span,
}

impl PropertyChecker<'_> {
    /// The value of `operator` at each of `states`.
    ///
    /// Theorem: the extreme probability of a negated path formula is 1 minus the opposite extreme of
    /// the formula. A lower bound on the step of a visit, and the step of `I=k`, are conditions on the
    /// state once a saturating step counter is a part of it.
    pub(super) fn evaluate_operator(
        &self,
        operator: &PathOperator,
        states: &StateList,
    ) -> Result<Vec<Value>, Stop> {
        let &PathOperator { sense, span, .. } = operator;
        if self.property.instance.definition.is_partially_observable() && states.len() > 1 {
            return Err(Stop::undecided(
                "an operator on a `pomdp` has a value only from a single state, so it cannot be \
                 nested in a path formula, or evaluated at several initial or filtered states",
            ));
        }
        let values = match &operator.goal {
            PathGoal::Probability { formula, is_negated } => {
                let UntilFormula { invariant, bounds, target } = formula;
                let (invariant, (min_steps, max_steps)) =
                    (invariant.as_ref(), self.evaluate_bounds(bounds)?);
                let sense = sense.map(|sense| if *is_negated { sense.opposite() } else { sense });
                let goal = TargetGoal {
                    target,
                    invariant,
                    min_steps,
                    max_steps,
                    payoff: None,
                    sense,
                    span,
                };
                let mut values = self.solve_goal(&goal, states)?;
                for value in values.iter_mut().filter(|_| *is_negated) {
                    *value = Real::Exact(Number::one()).sub(value, self.query.cell())?;
                }
                values
            }
            PathGoal::Reachability(quantity, target) => {
                let payoff = Some(match quantity {
                    PathQuantity::Steps => PayoffSource::One,
                    PathQuantity::Reward(index) => {
                        PayoffSource::NonNegativeRewards(self.find_rewards(index)?)
                    }
                });
                let (invariant, min_steps, max_steps) = Default::default();
                self.solve_goal(
                    &TargetGoal { target, invariant, min_steps, max_steps, payoff, sense, span },
                    states,
                )?
            }
            PathGoal::Cumulative(index, steps) => {
                let payoff = PayoffSource::NonNegativeRewards(self.find_rewards(index)?);
                let options = EnvironmentOptions { payoff, ..EnvironmentOptions::default() };
                self.compute_totals(options, self.evaluate_step_count(steps)?, operator, states)?
            }
            PathGoal::Instantaneous(index, steps) => {
                let payoff = PayoffSource::DelayedStateReward(self.find_rewards(index)?);
                let counter_limit = self.evaluate_step_count(steps)?;
                let options = EnvironmentOptions { payoff, counter_limit, termination: None };
                self.compute_totals(options, counter_limit + 1, operator, states)?
            }
        };
        Ok(values.into_iter().map(Value::from).collect())
    }

    /// The optimal expected sum of `horizon` payoffs from each of `states`.
    fn compute_totals(
        &self,
        options: EnvironmentOptions,
        horizon: usize,
        operator: &PathOperator,
        states: &StateList,
    ) -> Result<Vec<Real>, Stop> {
        let rooted = self.create_rooted_environment(options, operator.span, states)?;
        let objective = Objective::new(operator.sense.unwrap_or(Sense::Reward));
        let objective = Objective { horizon: Some(horizon), ..objective };
        compute_initial_optima(self.query.analysis, &rooted, &objective)
    }

    fn solve_goal(&self, goal: &TargetGoal<'_>, states: &StateList) -> Result<Vec<Real>, Stop> {
        let (mut target, counter_limit) = (self.create_test(goal.target)?, goal.min_steps);
        if counter_limit > 0 {
            let (test, limit) = (target, Value::from(counter_limit));
            target = Arc::new(move |state, context| {
                Ok(state.last() == Some(&limit) && test(state, context)?)
            });
        }
        let invariant = goal.invariant.map(|formula| self.create_test(formula)).transpose()?;
        if self.property.instance.definition.is_partially_observable() {
            return Ok(vec![self.solve_on_beliefs(
                goal,
                Termination { target, invariant },
                states,
            )?]);
        }
        let create_predicate = |formula: &StateFormula, test: StateTest| StatePredicate {
            key: encode_span(goal.span),
            name: self.property.format_formula(formula),
            test: Rc::new(move |state, context| test(state, context)),
        };
        let measure = match goal.payoff {
            Some(_) => Measure::Payoff,
            None => Measure::Probability {
                stay_within: goal
                    .invariant
                    .zip(invariant)
                    .map(|(it, test)| create_predicate(it, test)),
                max_steps: goal.max_steps,
            },
        };
        // The extremes coincide in a chain, so the one that requires no end components is used.
        let chain_sense = if goal.payoff.is_some() { Sense::Reward } else { Sense::Loss };
        let options = EnvironmentOptions {
            payoff: goal.payoff.unwrap_or_default(),
            counter_limit,
            termination: None,
        };
        let query = ReachQuery {
            rooted: self.create_rooted_environment(options, goal.span, states)?,
            policies: PolicyRange::from_sense(goal.sense.unwrap_or(chain_sense)),
            target: create_predicate(goal.target, target),
            measure,
        };
        let values = compute_initial_values(self.query.analysis, &query)?;
        Ok(values.into_iter().map(|(value, _)| value).collect())
    }

    /// The value of `goal` in a `pomdp` from its only state in `states`, over the policies that see
    /// only the observables. An episode ends at `termination`, which the agent may observe, since no
    /// later action affects the value.
    fn solve_on_beliefs(
        &self,
        goal: &TargetGoal<'_>,
        termination: Termination,
        states: &StateList,
    ) -> Result<Real, Stop> {
        let (analysis, sense) = (self.query.analysis, goal.sense.unwrap_or(Sense::Reward));
        let root = [&states[0][..], &[0.into()]].concat();
        if let Some(is_target) = termination.classify_state(&root, &analysis.evaluation)? {
            return Ok(i64::from(is_target && goal.payoff.is_none()).into());
        }
        let options = EnvironmentOptions {
            payoff: goal.payoff.unwrap_or(PayoffSource::TargetIndicator),
            counter_limit: goal.min_steps,
            termination: Some(termination),
        };
        let rooted = self.create_rooted_environment(options, goal.span, states)?;
        if goal.payoff.is_some() {
            return compute_payoff_until_termination(analysis, &rooted, sense);
        }
        let objective = Objective { horizon: goal.max_steps, ..Objective::new(sense) };
        compute_optimal_value(analysis, &rooted, &objective)
    }

    /// The model with `options`, started uniformly in `states`. `span` must determine `options`.
    fn create_rooted_environment(
        &self,
        options: EnvironmentOptions,
        span: Span,
        states: &StateList,
    ) -> Result<RootedEnvironment, Stop> {
        let (instance, context) = (&self.property.instance, &self.query.analysis.evaluation);
        let mut environment = PrismEnvironment::new(instance, options, context)?;
        if instance.definition.is_partially_observable() {
            environment = environment.remove_unused_actions(context)?;
        }
        context.budget.charge_memory(states.len() as u64 * instance.estimate_state_bytes())?;
        let weight = Number::from(states.len()).reciprocal();
        let roots =
            states.iter().map(|it| (environment.append_counter(it.clone()), weight.clone()));
        Ok(RootedEnvironment {
            model: Value::tuple([self.property.instance_key.clone(), encode_span(span)]),
            name: "Model".to_owned(),
            initial_condition: InitialCondition::Distribution(roots.collect()),
            environment: Arc::new(environment),
        })
    }

    fn evaluate_step_count(&self, steps: &ConstantExpression) -> Result<usize, Stop> {
        let value =
            self.property.instance.evaluate_constant(steps, &self.query.analysis.evaluation)?;
        read_count(&value, "a number of steps").map_err(|error| error.with_span(steps.span))
    }

    /// The first and the last step that satisfy `bounds`.
    fn evaluate_bounds(
        &self,
        bounds: &[(Relation, ConstantExpression)],
    ) -> Result<(usize, Option<usize>), Stop> {
        let (mut first, mut end) = (0, None);
        for (relation, bound) in bounds {
            let count = self.evaluate_step_count(bound)?;
            match relation {
                Relation::Less => end = Some(count),
                Relation::AtMost => end = Some(count + 1),
                Relation::AtLeast => first = count,
                Relation::Greater => first = count + 1,
                Relation::Equal | Relation::Unequal => (first, end) = (count, Some(count + 1)),
            }
            if end.is_some_and(|end| end <= first) {
                return Err(Diagnostic::new("no step satisfies this bound")
                    .with_span(bound.span)
                    .into());
            }
        }
        Ok((first, end.map(|end| end - 1)))
    }

    /// The 0-based index of the reward structure with the 1-based `index`.
    fn find_rewards(&self, index: &ConstantExpression) -> Result<usize, Stop> {
        let instance = &self.property.instance;
        let key = instance.evaluate_constant(index, &self.query.analysis.evaluation)?;
        Ok(instance
            .definition
            .find_reward_structure(&key)
            .map_err(|it| it.with_span(index.span))?)
    }
}

fn encode_span(Span { file, start, end }: Span) -> Value {
    Value::tuple([file, start, end].map(|offset| i64::from(offset).into()))
}
