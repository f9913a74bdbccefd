//! The Markov chain that a policy induces on an environment.

use super::explorer::make_terminal_marker;
use super::product_state_interner::{ForcedAction, ProductStateInterner};
use super::{
    LabeledEdge, NextStateGenerator, PolicyProduct, ProductState, ProductTransition, RootNode,
};
use crate::math::Number;
use crate::model::core::{
    Context, Decision, Environment, Stop, SymbolicMap, Value, Weighted, estimate_arithmetic_work,
    normalize,
};
use crate::model::mdp::{MdpBuilder, NodeId};

/// The generator whose nodes are [`ProductState`]s. Each has one choice, which follows the policy.
pub struct InducedChain {
    product: PolicyProduct,
    nodes: ProductStateInterner,
    roots: Weighted<RootNode>,
    /// If terminal states are nodes, the memory of those nodes.
    terminal_marker: Option<Value>,
}

impl InducedChain {
    /// The chain with the initial distribution `product_states`.
    pub fn new(product: PolicyProduct, product_states: Weighted<ProductState>) -> InducedChain {
        let unforced = product_states
            .into_iter()
            .map(|(product_state, probability)| ((product_state, None), probability));
        InducedChain::with_roots(product, unforced.collect())
    }

    /// The chain in which the first action is `action`.
    ///
    /// Where the policy takes `action` with positive probability, its memory is conditioned on
    /// that.
    pub fn with_first_action(
        product: PolicyProduct,
        product_states: Weighted<ProductState>,
        action: &Value,
        context: &Context<'_>,
    ) -> Result<InducedChain, Stop> {
        let groups = group_decisions(&product, product_states, context)?;
        let roots = groups.into_iter().flat_map(|group| force_action(group, action)).collect();
        Ok(InducedChain::with_roots(product, roots))
    }

    /// The union of [`InducedChain::with_first_action`] over the actions that are available in each
    /// of `product_states`, which are those of an MDP.
    pub fn with_each_first_action(
        product: PolicyProduct,
        product_states: Weighted<ProductState>,
        context: &Context<'_>,
    ) -> Result<InducedChain, Stop> {
        let mut roots = Vec::new();
        for group in group_decisions(&product, product_states, context)? {
            let ((product_state, _), _) = &group[0];
            for action in product.list_available_actions(product_state, context)? {
                context.budget.charge_work(50 * group.len() as u64)?;
                roots.extend(force_action(group.clone(), &action));
            }
        }
        Ok(InducedChain::with_roots(product, roots))
    }

    /// The action that replaces the policy's at `node`, if there is one.
    pub fn get_forced_action(&self, node: NodeId) -> Option<&Value> {
        self.nodes.get(node).1.as_ref().map(|(action, _)| action)
    }

    /// The product of the policy and the environment.
    pub fn product(&self) -> &PolicyProduct {
        &self.product
    }

    /// The node of `product_state`, if it has been discovered.
    pub fn find_node(&self, product_state: ProductState) -> Option<NodeId> {
        self.nodes.find(product_state)
    }

    /// The environment's variables at `node`.
    pub fn get_variables(&self, node: NodeId) -> Vec<Value> {
        self.product.get_variables(&self.nodes.get(node).0)
    }

    /// Makes each terminal outcome lead to a node for its state. Those nodes must not be expanded.
    pub fn keep_terminal_states(&mut self) {
        self.terminal_marker = Some(make_terminal_marker());
    }

    /// The environment's variables at `node`, and whether the episode has terminated there.
    pub fn get_state(&self, node: NodeId) -> (Vec<Value>, bool) {
        let (product_state, _) = self.nodes.get(node);
        let is_terminal = self.terminal_marker.as_ref() == Some(&product_state.memory);
        (self.product.get_variables(&product_state), is_terminal)
    }

    /// The distribution of the decision at `node`.
    pub fn list_decisions(
        &self,
        node: NodeId,
        context: &Context<'_>,
    ) -> Result<Vec<Decision>, Stop> {
        match self.nodes.get(node) {
            (_, Some((action, memory))) => Ok(vec![Decision {
                chance: 1.into(),
                action: action.clone(),
                memory: memory.clone(),
            }]),
            (product_state, None) => self.product.list_decisions(&product_state, context),
        }
    }

    /// The transitions from `node`.
    pub fn list_transitions(
        &self,
        node: NodeId,
        context: &Context<'_>,
    ) -> Result<Vec<ProductTransition>, Stop> {
        let (product_state, decisions) =
            (self.nodes.get(node).0, self.list_decisions(node, context)?);
        let mut transitions = Vec::new();
        for decision in &decisions {
            self.product.apply_decision(&product_state, decision, &mut transitions, context)?;
        }
        context.budget.charge_work(
            transitions.iter().map(|step| 30 + estimate_arithmetic_work(&step.probability)).sum(),
        )?;
        Ok(transitions)
    }

    fn with_roots(
        product: PolicyProduct,
        initial_states: Weighted<(ProductState, ForcedAction)>,
    ) -> InducedChain {
        let (nodes, roots, terminal_marker) = Default::default();
        let mut chain = InducedChain { product, nodes, roots, terminal_marker };
        for ((product_state, forced_action), probability) in initial_states {
            let observation = chain.product.get_policy_observation(&product_state);
            let node = chain.nodes.intern(product_state, forced_action);
            chain.roots.push((RootNode { node, observation }, probability));
        }
        chain
    }

    fn intern_state(
        &mut self,
        product_state: ProductState,
        context: &Context<'_>,
    ) -> Result<NodeId, Stop> {
        let node = self.nodes.intern(product_state, None);
        context.budget.charge_memory(self.nodes.take_bytes())?;
        Ok(node)
    }
}

/// The joint weights of `product_states` and the policy's decisions, by the policy's observation.
fn group_decisions(
    product: &PolicyProduct,
    product_states: Weighted<ProductState>,
    context: &Context<'_>,
) -> Result<Vec<Weighted<(ProductState, Decision)>>, Stop> {
    let mut groups = SymbolicMap::<Weighted<(ProductState, Decision)>>::default();
    for (product_state, probability) in product_states {
        let group = groups
            .entry(Value::list(product.get_policy_observation(&product_state)), context.cell)?;
        for decision in product.list_decisions(&product_state, context)? {
            let probability = &probability * &decision.chance;
            group.push(((product_state.clone(), decision), probability));
        }
    }
    Ok(groups.into_iter().map(|(_, group)| group).collect())
}

/// The roots that take `action` in place of the decisions of `group`, with the same total weight.
fn force_action(
    mut group: Weighted<(ProductState, Decision)>,
    action: &Value,
) -> Weighted<(ProductState, ForcedAction)> {
    let observation_probability = normalize(&mut group);
    if group.iter().any(|((_, decision), _)| decision.action == *action) {
        group.retain(|((_, decision), _)| decision.action == *action);
        normalize(&mut group);
    }
    let make_root =
        |((product_state, decision), probability): ((ProductState, Decision), Number)| {
            (
                (product_state, Some((action.clone(), decision.memory))),
                probability * &observation_probability,
            )
        };
    group.into_iter().map(make_root).collect()
}

impl NextStateGenerator for InducedChain {
    fn environment(&self) -> &dyn Environment {
        self.product.environment()
    }

    fn roots(&self) -> &Weighted<RootNode> {
        &self.roots
    }

    fn expand_node(
        &mut self,
        node: NodeId,
        builder: &mut MdpBuilder,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        for ProductTransition { probability, transition, next, .. } in
            self.list_transitions(node, context)?
        {
            let make_terminal_state = |memory| ProductState {
                state: transition.next,
                memory,
                last_observation: None,
                belief_support: None,
            };
            let next = next.or_else(|| self.terminal_marker.clone().map(make_terminal_state));
            let target = next.map(|next| self.intern_state(next, context)).transpose()?;
            builder.add_outcome(&probability, &transition.payoff, target);
        }
        builder.finish_choice(0);
        Ok(())
    }

    fn list_edges(
        &mut self,
        node: NodeId,
        context: &Context<'_>,
    ) -> Result<Vec<LabeledEdge>, Stop> {
        let mut edges = Vec::new();
        for ProductTransition { action, transition, next, .. } in
            self.list_transitions(node, context)?
        {
            if let Some(next) = next {
                let observation = self.product.get_observation(&transition);
                edges.push(LabeledEdge {
                    action,
                    observation,
                    target: self.intern_state(next, context)?,
                });
            }
        }
        Ok(edges)
    }

    fn describe_node(&self, node: NodeId) -> String {
        let (product_state, forced_action) = self.nodes.get(node);
        if self.terminal_marker.as_ref() == Some(&product_state.memory) {
            return self.environment().describe_state(&self.get_variables(node));
        }
        let description = self.product.describe_state(&product_state);
        forced_action
            .as_ref()
            .map_or(description.clone(), |(action, _)| format!("{description}, doing {action}"))
    }
}
