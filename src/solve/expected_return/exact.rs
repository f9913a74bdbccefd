//! Policy evaluation and policy improvement in exact arithmetic.

use num_traits::One;

use super::proper_policy::{StoppingPolicy, TerminationOptions};
use crate::kernel::expected_return::{Goal, SignChecker, Valuation};
use crate::math::{Estimate, EstimateAccumulator, Number, Unreduced};
use crate::model::{Budget, ChoiceId, Context, Edge, NodeId, Stop};
use crate::solve::linear::{self, Equation};

/// The values of `policy`, under which every run must terminate.
pub fn evaluate_policy(
    goal: &Goal<'_>,
    policy: &StoppingPolicy,
    budget: &Budget,
) -> Result<Vec<Unreduced>, Stop> {
    let graph = goal.graph;
    let term = |edge: &Edge| (edge.target.index(), goal.discount * graph.number(edge.probability));
    let equation = |choice: ChoiceId| Equation {
        constant: graph.payoff(choice).clone(),
        terms: graph.edges(choice).iter().map(term).collect(),
    };
    let equations = policy.iter().map(|choice| choice.map(equation).unwrap_or_default());
    linear::solve_unreduced(equations, budget)
}

/// The leading bits of a number, as a mantissa and an exponent.
pub type ScaledInteger = (i128, i64);

/// The mantissa and the exponent of `estimate`.
pub fn to_scaled_integer(estimate: Estimate) -> ScaledInteger {
    EstimateAccumulator::new(estimate).to_certain_sum().unwrap_or_default()
}

/// The Bellman residual of each choice, and of stopping at each node.
pub struct Residuals {
    pub choices: Vec<ScaledInteger>,
    pub stops: Vec<ScaledInteger>,
}

/// The policy improvement step, given the values of a policy.
pub struct PolicyImprover<'a> {
    goal: &'a Goal<'a>,
    values: &'a [Unreduced],
    context: &'a Context<'a>,
    valuation: Valuation<'a>,
    sign_checker: SignChecker<'a>,
    /// The choices whose residuals were computed exactly.
    exact_residuals: Vec<(ChoiceId, Option<Estimate>)>,
}

impl<'a> PolicyImprover<'a> {
    pub fn new(goal: &'a Goal<'a>, values: &'a [Unreduced], context: &'a Context<'a>) -> Self {
        let (valuation, sign_checker) = (Valuation::new(goal, values), SignChecker::new(context));
        PolicyImprover {
            goal,
            values,
            context,
            valuation,
            sign_checker,
            exact_residuals: Vec::new(),
        }
    }

    /// Switches each node of `policy` to its best option if that is strictly better, and returns
    /// whether any was. With a discount below 1 it also selects the first of tied choices, which
    /// preserves the values.
    pub fn improve_policy(
        &mut self,
        termination: &TerminationOptions,
        policy: &mut StoppingPolicy,
    ) -> Result<bool, Stop> {
        let (graph, mut improved) = (self.goal.graph, false);
        self.context.budget.charge_work((graph.choice_count() + graph.edge_count()) as u64)?;
        for node in graph.expanded_nodes() {
            let (current, mut best) = (policy[node], None);
            let stop = termination.may_stop(node).then_some(None);
            for option in graph.choices(node).map(Some).chain(stop).filter(|&o| o != current) {
                let is_excluded = |choice| {
                    self.valuation.is_provably_worse(node, choice)
                        || !termination.may_take(graph, node, choice)
                };
                if option.is_some_and(is_excluded) {
                    continue;
                }
                let residual = self.compute_residual(node, option)?;
                self.exact_residuals.extend(option.map(|choice| (choice, residual.to_estimate())));
                if self.is_improvement(&residual, best.as_ref())? {
                    (policy[node], best, improved) = (option, Some(residual), true);
                } else if best.is_none() && residual.is_zero() && !self.goal.discount.is_one() {
                    policy[node] = policy[node].min(option);
                }
            }
        }
        Ok(improved)
    }

    fn compute_residual(&self, node: NodeId, option: Option<ChoiceId>) -> Result<Unreduced, Stop> {
        let negated_value = (-Number::one(), &self.values[node]);
        match option {
            Some(choice) => self.valuation.compute_residual(node, choice, self.context),
            None => Ok(Unreduced::compute_weighted_sum([negated_value].into_iter())),
        }
    }

    /// Whether `residual` is a strict improvement, and a greater one than `best`.
    fn is_improvement(
        &mut self,
        residual: &Unreduced,
        best: Option<&Unreduced>,
    ) -> Result<bool, Stop> {
        let better = self.goal.sense.improvement_relation();
        let is_better = self.sign_checker.holds(residual, better)?;
        let Some(best) = best.filter(|_| is_better) else { return Ok(is_better) };
        let terms = [(Number::one(), residual), (-Number::one(), best)];
        self.sign_checker.holds(&Unreduced::compute_weighted_sum(terms.into_iter()), better)
    }

    /// Estimates of the residuals from the improvement step, or `None` if one of them contains a
    /// parameter.
    pub fn into_residuals(self) -> Option<Residuals> {
        let graph = self.goal.graph;
        let negated_value = |value: &Unreduced| Some(to_scaled_integer(-value.to_estimate()?));
        let stops = self.values.iter().map(negated_value).collect::<Option<_>>()?;
        let sources = ChoiceId::enumerate(graph.choice_sources());
        let estimate_residual =
            |(choice, node)| self.valuation.estimate_residual(node, choice).unwrap_or_default();
        let mut choices: Vec<ScaledInteger> = sources.map(estimate_residual).collect();
        for (choice, estimate) in self.exact_residuals {
            choices[choice] = to_scaled_integer(estimate?);
        }
        Some(Residuals { choices, stops })
    }
}
