//! Members of a hypothesis as points, whose coordinates are the masses that they assign to events.
//!
//! One member is a mixture of others on a set of events if and only if it is on a subset whose mass
//! vectors span the rest. So only such subsets are kept, and policies with the same span are
//! merged.

use std::collections::{BTreeSet, VecDeque};

use indexmap::IndexMap;
use num_traits::Zero;
use rustc_hash::FxBuildHasher;

use super::Hypothesis;
use super::history_product::NIRVANA;
use crate::math::Number;
use crate::model::core::{Context, History, Stop, SymbolicMap, Value, Weighted};
use crate::model::environment::{Mixture, TransitionCache};
use crate::model::explore::{SparseVector, Subspace};

/// The suffix of the description of a trace whose last action is not available.
const UNAVAILABLE_SUFFIX: &str = ", the last action not being available";

/// An event, conditional on the agent's actions; or a scalar attribute of each member.
#[derive(Clone, Debug)]
pub struct Event {
    /// Its description.
    pub description: String,
    /// Its mass in each member.
    pub masses: Vec<Number>,
}

/// A deterministic policy, with events that span all events that are possible under it.
#[derive(Clone, Default)]
pub struct PolicyEvents {
    /// Its action after each reachable history.
    pub decisions: Vec<(History, Value)>,
    /// The events.
    pub events: Vec<Event>,
    /// The members in which it reaches Nirvana.
    pub nirvana_members: BTreeSet<usize>,
    span: Subspace,
}

/// A history with its payoffs, and the joint masses of those and each hidden state.
struct Trace {
    history: History,
    payoffs: Vec<Number>,
    terminal_suffix: Option<&'static str>,
    weights: SparseVector,
}

/// The traces of all the members of a hypothesis.
pub struct TraceExplorer<'a> {
    hypothesis: &'a Hypothesis,
    transition_cache: Option<TransitionCache>,
    /// For each member of the cached mixture, its index in the hypothesis and its scale.
    member_scales: Weighted<usize>,
    context: &'a Context<'a>,
    /// Whether the last call of [`TraceExplorer::enumerate_policies`] reached its depth limit in an episode that
    /// continues.
    pub is_truncated: bool,
}

impl<'a> TraceExplorer<'a> {
    /// An explorer of the traces of `hypothesis`.
    pub fn new(
        hypothesis: &'a Hypothesis,
        context: &'a Context<'a>,
    ) -> Result<TraceExplorer<'a>, Stop> {
        let (cache, member_scales) = match hypothesis.build_joint_mixture()? {
            Some(joint) => (Some(TransitionCache::new(joint.mixture)), joint.member_scales),
            None => (None, Vec::new()),
        };
        Ok(TraceExplorer {
            hypothesis,
            transition_cache: cache,
            member_scales,
            context,
            is_truncated: false,
        })
    }

    /// Events that span all events within `horizon`, for any actions.
    ///
    /// A step is linear in the weights, so a trace whose weights are a linear combination of those
    /// of traces no longer than it does not extend the span.
    pub fn find_spanning_events(&mut self, horizon: Option<usize>) -> Result<Vec<Event>, Stop> {
        let (mut policy_events, mut states) = (self.build_constant_events()?, Subspace::default());
        let mut queue = VecDeque::from(self.list_initial_traces()?);
        while let Some(trace) = queue.pop_front() {
            self.record_trace(&trace, &mut policy_events)?;
            let is_expandable =
                trace.terminal_suffix.is_none() && horizon != Some(trace.history.steps.len());
            if is_expandable && states.insert(trace.weights.clone(), self.context)? {
                for action in 0..self.list_actions().len() {
                    queue.extend(self.extend_trace(&trace, action)?);
                }
            }
        }
        Ok(policy_events.events)
    }

    /// The deterministic policies for `depth` steps, one for each span.
    pub fn enumerate_policies(&mut self, depth: usize) -> Result<Vec<PolicyEvents>, Stop> {
        self.is_truncated = false;
        let (constants, initial_traces) =
            (self.build_constant_events()?, self.list_initial_traces()?);
        self.extend_policy(constants, initial_traces, depth)
    }

    /// The extensions of `policy` by `traces`, which have equal length, and by a policy of `depth`
    /// steps after each of them.
    fn extend_policy(
        &mut self,
        mut policy: PolicyEvents,
        traces: Vec<Trace>,
        depth: usize,
    ) -> Result<Vec<PolicyEvents>, Stop> {
        let mut by_history = SymbolicMap::<Vec<Trace>>::default();
        for trace in traces {
            self.record_trace(&trace, &mut policy)?;
            if trace.terminal_suffix.is_none() {
                by_history.entry(trace.history.to_value(), self.context.cell)?.push(trace);
            }
        }
        let mut policies = vec![policy];
        self.is_truncated |= depth == 0 && !by_history.is_empty();
        for (_, group) in by_history.into_iter().filter(|_| depth > 0) {
            let (continuations, mut combined) =
                (self.enumerate_decisions(&group, depth)?, Vec::new());
            for policy in &policies {
                for continuation in &continuations {
                    combined.push(policy.merge_with(continuation, self.context)?);
                }
            }
            policies = deduplicate_by_span(combined);
        }
        Ok(policies)
    }

    /// The policies of `depth` steps from the history that the traces of `group` share.
    fn enumerate_decisions(
        &mut self,
        group: &[Trace],
        depth: usize,
    ) -> Result<Vec<PolicyEvents>, Stop> {
        let mut policies = Vec::new();
        for (index, action) in self.list_actions().into_iter().enumerate() {
            let mut next = Vec::new();
            for trace in group {
                next.extend(self.extend_trace(trace, index)?);
            }
            if next.iter().any(|trace| trace.terminal_suffix != Some(UNAVAILABLE_SUFFIX)) {
                let policy = PolicyEvents {
                    decisions: vec![(group[0].history.clone(), action)],
                    ..PolicyEvents::default()
                };
                policies.extend(self.extend_policy(policy, next, depth - 1)?);
            }
        }
        if policies.is_empty() {
            return Err(Stop::invalid(format!(
                "no action is available after {}",
                group[0].history
            )));
        }
        Ok(deduplicate_by_span(policies))
    }

    fn list_actions(&self) -> Vec<Value> {
        self.hypothesis.members[0].environment.actions().to_vec()
    }

    fn build_constant_events(&self) -> Result<PolicyEvents, Stop> {
        let (mut policy, members) = (PolicyEvents::default(), || self.hypothesis.members.iter());
        for (description, masses) in [
            ("the mass λ", members().map(|member| member.mass.clone()).collect()),
            ("the offset b", members().map(|member| member.offset.clone()).collect()),
            (
                "the return on the history",
                members().map(|member| member.accrued_return.clone()).collect(),
            ),
        ] {
            policy
                .add_event(&Event { description: description.to_owned(), masses }, self.context)?;
        }
        Ok(policy)
    }

    fn list_initial_traces(&mut self) -> Result<Vec<Trace>, Stop> {
        let Some(cache) = &mut self.transition_cache else { return Ok(Vec::new()) };
        let starts = cache.environment().checked_start(self.context)?;
        let trace = |((initial_observation, belief), probability): (
            (Option<Value>, Weighted<u32>),
            Number,
        )| Trace {
            history: History { initial_observation, steps: Vec::new() },
            payoffs: Vec::new(),
            terminal_suffix: None,
            weights: belief
                .into_iter()
                .map(|(state, weight)| (state, weight * &probability))
                .collect(),
        };
        Ok(cache.compute_initial_beliefs(&starts, self.context)?.into_iter().map(trace).collect())
    }

    /// The extensions of `trace` by `action`. In states where it is not available, the trace
    /// terminates.
    fn extend_trace(&mut self, trace: &Trace, action: usize) -> Result<Vec<Trace>, Stop> {
        let (Some(cache), context) = (&mut self.transition_cache, self.context) else {
            return Ok(Vec::new());
        };
        let action_value = cache.environment().actions()[action].clone();
        let extend_trace = |observation: &Value, payoff: &Number, terminal_suffix| Trace {
            history: trace.history.with_step(action_value.clone(), observation.clone()),
            payoffs: trace.payoffs.iter().chain([payoff]).cloned().collect(),
            terminal_suffix,
            weights: SparseVector::new(),
        };
        let mut unavailable =
            extend_trace(&Value::symbol("none"), &Number::zero(), Some(UNAVAILABLE_SUFFIX));
        let mut next = SymbolicMap::<Option<Trace>>::default();
        for (&state, weight) in &trace.weights {
            let row = cache.get_transitions(state, action, context)?;
            unavailable.weights.extend(row.is_empty().then(|| (state, weight.clone())));
            for step in row.iter() {
                context.budget.charge_work(
                    200 + 40 * trace.payoffs.len() as u64 + weight.word_count().pow(2),
                )?;
                let observation = cache.get_observation(step.observation);
                let key = Value::tuple([
                    observation.clone(),
                    step.payoff.clone().into(),
                    step.is_terminal.into(),
                ]);
                let terminal_suffix = step.is_terminal.then_some(" and then the end");
                let successor = next.entry(key, context.cell)?.get_or_insert_with(|| {
                    extend_trace(observation, &step.payoff, terminal_suffix)
                });
                *successor.weights.entry(step.next).or_default() += weight * &step.probability;
            }
        }
        context
            .budget
            .charge_memory(next.len() as u64 * (200 + 80 * trace.payoffs.len() as u64))?;
        let unavailable = Some(unavailable).filter(|unavailable| !unavailable.weights.is_empty());
        Ok(next.into_iter().filter_map(|(_, trace)| trace).chain(unavailable).collect())
    }

    fn record_trace(&self, trace: &Trace, policy: &mut PolicyEvents) -> Result<(), Stop> {
        let Some(cache) = &self.transition_cache else { return Ok(()) };
        let is_nirvana =
            trace.history.steps.last().is_some_and(|(_, observation)| *observation == *NIRVANA);
        let mut masses = vec![Number::zero(); self.hypothesis.members.len()];
        for (state, weight) in &trace.weights {
            let (index, scale) =
                &self.member_scales[Mixture::split_state(&cache.get_variables(*state)).0];
            masses[*index] += weight * scale;
            policy.nirvana_members.extend(is_nirvana.then_some(*index));
        }
        let (history, payoffs) =
            (&trace.history, Value::list(trace.payoffs.iter().cloned().map(Value::from)));
        let description =
            format!("{history} paying {payoffs}{}", trace.terminal_suffix.unwrap_or_default());
        self.context.budget.charge_work(10 * (description.len() + masses.len()) as u64)?;
        policy.add_event(&Event { description, masses }, self.context)
    }
}

impl PolicyEvents {
    /// A subset of `events` whose mass vectors span the rest.
    pub fn select_basis(
        events: impl IntoIterator<Item = Event>,
        context: &Context<'_>,
    ) -> Result<Vec<Event>, Stop> {
        let mut policy = PolicyEvents::default();
        events.into_iter().try_for_each(|event| policy.add_event(&event, context))?;
        Ok(policy.events)
    }

    fn add_event(&mut self, event: &Event, context: &Context<'_>) -> Result<(), Stop> {
        let entries = (0..).zip(event.masses.iter().cloned()).filter(|(_, mass)| !mass.is_zero());
        if self.span.insert(entries.collect(), context)? {
            self.events.push(event.clone());
        }
        Ok(())
    }

    fn merge_with(
        &self,
        other: &PolicyEvents,
        context: &Context<'_>,
    ) -> Result<PolicyEvents, Stop> {
        let mut combined = self.clone();
        combined.decisions.extend(other.decisions.iter().cloned());
        combined.nirvana_members.extend(&other.nirvana_members);
        other.events.iter().try_for_each(|event| combined.add_event(event, context))?;
        let word_count = combined.decisions.iter().map(|(history, _)| 8 + 6 * history.steps.len());
        let word_count = word_count
            .chain(combined.events.iter().map(|event| 16 + 8 * event.masses.len()))
            .sum::<usize>() as u64;
        context.budget.charge_work(4 * word_count)?;
        context.budget.charge_memory(8 * word_count)?;
        Ok(combined)
    }
}

fn deduplicate_by_span(policies: Vec<PolicyEvents>) -> Vec<PolicyEvents> {
    let mut by_span = IndexMap::<_, PolicyEvents, FxBuildHasher>::default();
    for policy in policies {
        by_span.entry((policy.span.clone(), policy.nirvana_members.clone())).or_insert(policy);
    }
    by_span.into_values().collect()
}
