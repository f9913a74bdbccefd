//! Backward induction for a predictor that reads only the decision of the current step.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use num_traits::Zero;
use rustc_hash::FxHashMap;

use super::unknown_probabilities::{
    DecisionPoint, DecisionProblem, Decisions, Optimum, make_undecided,
};
use super::{Evidence, PolicyDependentProblem};
use crate::analysis::context::{AnalysisContext, KeyPart};
use crate::math::{Number, Real};
use crate::model::hypothesis::PartialPolicy;
use crate::model::{Belief, Environment, History, Stop, TransitionCache, Value, Weighted};

/// The maximum horizon, which bounds the depth of the recursion.
const MAX_HORIZON: usize = 200;

/// A distribution over states, each given by its variables.
type StateDistribution = Weighted<Vec<Value>>;

/// The optimum after one history.
pub struct HistoryOptimum {
    pub history: History,
    /// The optimal expected sum of the remaining payoffs, discounted from `history` on.
    pub value: Real,
    /// An optimal distribution, if the next step reads it and one with rational probabilities is
    /// known.
    pub decision: Option<Weighted<Value>>,
    /// Whether the next step reads the policy.
    is_predicted: bool,
    /// The optima after the next step, except those after which the policy is never read.
    successors: Vec<Rc<HistoryOptimum>>,
}

/// The expected payoff of a step, and each history that follows it with its probability.
struct Step {
    payoff: Number,
    successors: Weighted<(History, StateDistribution)>,
}

struct Induction<'a> {
    analysis: &'a AnalysisContext<'a>,
    problem: &'a PolicyDependentProblem,
    horizon: usize,
    /// The optima by history, or by its length if the policy is never read after it.
    optima: RefCell<FxHashMap<(Value, StateDistribution), Rc<HistoryOptimum>>>,
    /// Cleared when a hypothesis of the theorem fails.
    is_applicable: Cell<bool>,
}

/// The optimum of `problem` over all policies, or `None` if the theorem does not apply.
///
/// **Theorem.** Suppose that each step calls `policy_at` only on the history so far, and that the
/// posterior over states after a history is constant on each piece of the range of the last
/// decision. Then the decisions after a history affect only the payoffs after it. So the optimal
/// value at a history is the optimum, over its action distribution, of the expected payoff plus the
/// discounted optimal value at the next history.
pub(super) fn solve_by_induction(
    analysis: &AnalysisContext<'_>,
    problem: &PolicyDependentProblem,
) -> Result<Option<Optimum<Arc<PartialPolicy>>>, Stop> {
    let horizon = problem.objective.horizon.filter(|horizon| (1..=MAX_HORIZON).contains(horizon));
    let Some(horizon) = horizon.filter(|_| problem.after.is_none() && problem.is_constant()) else {
        return Ok(None);
    };
    let (auxiliary, cell) = (&analysis.without_evidence(), analysis.cell());
    let (optima, is_applicable) = (RefCell::default(), Cell::new(true));
    let induction = Induction { analysis: auxiliary, problem, horizon, optima, is_applicable };
    let roots = induction.solve_roots();
    if !induction.is_applicable.get() {
        return Ok(None);
    }
    let (mut value, mut optima) = (Real::from(0), Vec::new());
    for (root, probability) in roots? {
        let weight = probability * problem.objective.normalization_factor();
        value = value.add(&root.value.mul(&weight.into(), cell)?, cell)?;
        optima.push(root);
    }
    let (mut partial_policy, mut is_attained, mut index) = (PartialPolicy::default(), true, 0);
    while let Some(optimum) = optima.get(index).cloned() {
        match &optimum.decision {
            Some(decision) => {
                partial_policy.insert_decision(&optimum.history, decision.clone(), cell)?
            }
            None => is_attained &= !optimum.is_predicted,
        }
        optima.extend(optimum.successors.iter().cloned());
        index += 1;
    }
    optima.retain(|optimum| optimum.is_predicted);
    analysis.record(Evidence::Induction(&optima));
    Ok(Some(Optimum { value, argument: is_attained.then(|| Arc::new(partial_policy)) }))
}

fn resolve_states(cache: &TransitionCache, belief: Belief) -> StateDistribution {
    belief.into_iter().map(|(state, weight)| (cache.get_variables(state), weight)).collect()
}

impl HistoryOptimum {
    fn reads_policy(&self) -> bool {
        self.is_predicted || !self.successors.is_empty()
    }
}

impl Induction<'_> {
    /// The content of `result`. `None` means that the theorem does not apply.
    fn require_applicable<T>(&self, result: Option<T>) -> Result<T, Stop> {
        self.is_applicable.set(self.is_applicable.get() && result.is_some());
        let result = result.filter(|_| self.is_applicable.get());
        result.ok_or_else(|| Stop::undecided("backward induction does not apply"))
    }

    fn solve_roots(&self) -> Result<Weighted<Rc<HistoryOptimum>>, Stop> {
        let context = &self.analysis.evaluation;
        let list_roots = |environment: Arc<dyn Environment>| {
            let starts = environment.checked_start(context)?;
            let mut cache = TransitionCache::new(environment);
            Ok((cache.compute_initial_beliefs(&starts, context)?, cache))
        };
        let roots = self.problem.predictor.probe_partial_policy(&Arc::default(), list_roots)?;
        let (beliefs, cache) = self.require_applicable(roots)?;
        let solve_root = |((initial_observation, belief), probability)| {
            let history = History { initial_observation, steps: Vec::new() };
            Ok((self.solve_history(history, resolve_states(&cache, belief))?, probability))
        };
        beliefs.into_iter().map(solve_root).collect()
    }

    fn solve_history(
        &self,
        history: History,
        states: StateDistribution,
    ) -> Result<Rc<HistoryOptimum>, Stop> {
        let is_constant = |(state, weight): &(Vec<Value>, Number)| {
            weight.is_constant() && state.iter().all(Value::is_constant)
        };
        self.require_applicable(
            (states.iter().all(is_constant) && history.is_constant()).then_some(()),
        )?;
        let (step_count, budget) = (history.steps.len(), self.analysis.evaluation.budget);
        budget.charge_work(100 * (states.len() * (1 + step_count)) as u64)?;
        let [length_key, history_key] =
            [step_count.into(), history.to_value()].map(|key| (key, states.clone()));
        let find_optimum = |key| self.optima.borrow().get(key).cloned();
        if let Some(optimum) = find_optimum(&length_key).or_else(|| find_optimum(&history_key)) {
            return Ok(optimum);
        }
        budget.charge_memory(500 + 200 * (states.len() + step_count) as u64)?;
        let optimum = Rc::new(self.optimise_decision(history, &states)?);
        let key = if optimum.reads_policy() { history_key } else { length_key };
        self.optima.borrow_mut().insert(key, optimum.clone());
        Ok(optimum)
    }

    fn optimise_decision(
        &self,
        history: History,
        states: &StateDistribution,
    ) -> Result<HistoryOptimum, Stop> {
        let (analysis, mut actions, mut is_predicted) = (self.analysis, Vec::new(), false);
        for action in self.problem.predictor.actions() {
            let step = self.execute_step(analysis, &Arc::default(), &history, states, action)?;
            is_predicted |= step.is_none();
            actions.extend((!matches!(step, Some(None))).then(|| action.clone()));
        }
        self.require_applicable(actions.first())?;
        let successors = RefCell::new(Vec::new());
        let evaluate = |analysis: &AnalysisContext<'_>, decisions: &Decisions| {
            let successors = &mut successors.borrow_mut();
            self.evaluate_decision(analysis, &history, states, &decisions[0], successors).map(Some)
        };
        let problem = DecisionProblem {
            points: vec![DecisionPoint { condition: String::new(), actions }],
            sense: self.problem.objective.sense,
            is_constant: true,
            evaluate: &evaluate,
        };
        let (value, mut decision);
        if is_predicted {
            let optimum = problem.find_stochastic_optimum(analysis)?;
            // Only the successors of the selected decision are kept.
            successors.take();
            if let Some(decisions) = &optimum.argument {
                evaluate(analysis, decisions)?;
            }
            (value, decision) = (optimum.value, optimum.argument);
        } else {
            (value, decision) = (problem.find_deterministic_optimum(analysis)?.value, None);
        }
        let decision = decision.as_mut().and_then(Vec::pop);
        Ok(HistoryOptimum { history, value, decision, is_predicted, successors: successors.take() })
    }

    /// The value of `decision` at `history`, followed by optimal decisions. Appends the optima of
    /// the next histories that read the policy to `successors`.
    fn evaluate_decision(
        &self,
        analysis: &AnalysisContext<'_>,
        history: &History,
        states: &StateDistribution,
        decision: &Weighted<Value>,
        successors: &mut Vec<Rc<HistoryOptimum>>,
    ) -> Result<Real, Stop> {
        let (cell, mut value) = (analysis.cell(), Real::from(0));
        let prediction =
            Arc::new(PartialPolicy::default().with_decision(history, decision.clone(), cell)?);
        for (action, action_probability) in decision {
            let step = self.execute_step(analysis, &prediction, history, states, action)?;
            let step = self.require_applicable(step.flatten())?;
            value = value.add(&(step.payoff * action_probability).into(), cell)?;
            for ((next_history, next_states), probability) in step.successors {
                let optimum = self.solve_history(next_history, next_states)?;
                let weight = probability * action_probability * &self.problem.objective.discount;
                if !weight.is_constant() && optimum.value.as_number().is_none() {
                    let history = optimum.history.to_value().to_short_string();
                    return Err(make_undecided(format!(
                        "the optimal value after {history} is irrational"
                    )));
                }
                value = value.add(&optimum.value.mul(&weight.into(), cell)?, cell)?;
                successors.extend(optimum.reads_policy().then_some(optimum));
            }
        }
        Ok(value)
    }

    /// The step of `action` under `prediction`. The outer `None` means that it reads a decision that
    /// `prediction` lacks, and the inner one that `action` is not available.
    fn execute_step(
        &self,
        analysis: &AnalysisContext<'_>,
        prediction: &Arc<PartialPolicy>,
        history: &History,
        states: &StateDistribution,
        action: &Value,
    ) -> Result<Option<Option<Step>>, Stop> {
        let context = &analysis.evaluation;
        let execute = |environment: Arc<dyn Environment>| {
            let action_index = environment.find_action_index(action)?;
            let mut cache = TransitionCache::new(environment);
            let belief: Belief = states
                .iter()
                .map(|(state, weight)| (cache.intern_state(state), weight.clone()))
                .collect();
            let branches = cache.compute_branches(&belief, action_index, context)?;
            if branches.is_empty() {
                return Ok(None);
            }
            let mut step = Step { payoff: Number::zero(), successors: Vec::new() };
            for branch in branches {
                step.payoff += &branch.probability * &branch.payoff;
                if !branch.is_terminal && history.steps.len() + 1 < self.horizon {
                    let next_history = history.with_step(action.clone(), branch.observation);
                    let next_states = resolve_states(&cache, branch.belief);
                    step.successors.push(((next_history, next_states), branch.probability));
                }
            }
            Ok(Some(step))
        };
        context.budget.with_temporary_memory(|| {
            self.problem.predictor.probe_partial_policy(prediction, execute)
        })
    }
}
