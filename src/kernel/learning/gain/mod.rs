//! The optimal long-run average payoff (gain), including multichain and periodic models.

use std::cmp::Ordering;

use num_traits::Zero;
use serde::{Deserialize, Serialize};

use super::{Rejection, reject_malformed, require_condition};
use crate::kernel::weights::has_pole;
use crate::kernel::{Fact, Failure, Prover, get_checking_context};
use crate::math::{Number, Unreduced};
use crate::model::{Budget, ChoiceId, Context, Edge, MdpBuilder, NodeId, Sense, SparseMdp, Stop};

/// The optimal gain of every node. A terminated episode pays 0 forever.
#[derive(Clone, Copy)]
pub struct Goal<'a> {
    /// The graph, fully explored.
    pub graph: &'a SparseMdp,
    /// Whether payoffs are maximised or minimised.
    pub sense: Sense,
}

/// A solution of the two optimality equations.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Certificate {
    /// The gain g of each node.
    pub gains: Vec<Number>,
    /// A bias h of each node. The equations do not determine it uniquely.
    #[serde(with = "crate::math::stored_unreduced")]
    pub biases: Vec<Unreduced>,
}

impl Certificate {
    /// The expected gain of the successor of `choice`.
    fn compute_next_gain(&self, graph: &SparseMdp, choice: ChoiceId) -> Number {
        graph.compute_expectation(choice, |next| &self.gains[next])
    }

    /// The gain residual: the amount by which the expected next gain of `choice` is worse than the
    /// gain of `node`.
    pub fn compute_gain_residual(
        &self,
        goal: Goal<'_>,
        node: NodeId,
        choice: ChoiceId,
        budget: &Budget,
    ) -> Result<Number, Stop> {
        let (node_gain, edges) = (&self.gains[node], goal.graph.edges(choice));
        budget.charge_work((1 + edges.len() as u64) * node_gain.word_count())?;
        let has_equal_gains = edges.iter().all(|edge| self.gains[edge.target] == *node_gain);
        if has_equal_gains && !goal.graph.choice(choice).may_terminate {
            return Ok(Number::zero());
        }
        let next = self.compute_next_gain(goal.graph, choice);
        budget.charge_work(
            (1 + edges.len() as u64) * (20 + node_gain.word_count() + next.word_count()).pow(2) / 4,
        )?;
        Ok(goal.sense.compute_advantage(node_gain, &next))
    }

    /// The bias residual: the amount by which the payoff of `choice` plus its expected next bias is
    /// worse than g + h at `node`.
    pub fn compute_bias_residual(
        &self,
        goal: Goal<'_>,
        node: NodeId,
        choice: ChoiceId,
        budget: &Budget,
    ) -> Result<Unreduced, Stop> {
        let (graph, bias) = (goal.graph, &self.biases[node]);
        let (gain, payoff) = (&self.gains[node], graph.payoff(choice));
        let (edges, size) = (graph.edges(choice), gain.word_count() + bias.word_count());
        budget.charge_work((3 + edges.len() as u64) * (60 + 4 * size) + size * size / 16)?;
        let sign = goal.sense.sign();
        let gain_minus_payoff = Unreduced::from(&(gain - payoff));
        let successor_term =
            |edge: &Edge| (-&sign * graph.number(edge.probability), &self.biases[edge.target]);
        let node_terms = [(sign.clone(), &gain_minus_payoff), (sign.clone(), bias)];
        Ok(Unreduced::compute_weighted_sum(
            node_terms.into_iter().chain(edges.iter().map(successor_term)),
        ))
    }
}

/// The sign that `quotient` has throughout the cell.
pub fn decide_sign(quotient: &Unreduced, context: &Context<'_>) -> Result<Ordering, Stop> {
    match quotient.sign() {
        Some(sign) => Ok(sign),
        None => Ok(context.cell.sign(&reduce_quotient(quotient, context)?)?),
    }
}

/// `quotient` in lowest terms. This takes quadratic time.
pub fn reduce_quotient(quotient: &Unreduced, context: &Context<'_>) -> Result<Number, Stop> {
    context.budget.charge_work(20 + quotient.word_count().saturating_pow(2))?;
    Ok(quotient.to_reduced())
}

/// The classification of a choice by its long-run effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ActionClass {
    /// It irreversibly worsens the gain.
    Trap,
    /// It preserves the gain, but has a positive bias residual.
    Safe,
    /// It preserves the gain, and has a zero bias residual.
    Tight,
}

/// The optimal gains, with the class of every choice.
#[derive(Clone, Debug)]
pub struct Gains {
    solution: Certificate,
    action_classes: Vec<ActionClass>,
}

impl Gains {
    /// The optimal gain of `node`.
    pub fn gain(&self, node: NodeId) -> &Number {
        &self.solution.gains[node]
    }

    /// A bias that, with the gains, solves the optimality equations.
    pub fn bias(&self, node: NodeId) -> &Unreduced {
        &self.solution.biases[node]
    }

    /// The weighted sum of the gains of these nodes.
    pub fn compute_weighted_gain(&self, nodes: &[(NodeId, Number)]) -> Number {
        nodes.iter().map(|(node, weight)| weight * self.gain(*node)).sum()
    }

    /// The optimal gain after `choice`.
    pub fn compute_next_gain(&self, graph: &SparseMdp, choice: ChoiceId) -> Number {
        self.solution.compute_next_gain(graph, choice)
    }

    /// The class of `choice`.
    pub fn get_action_class(&self, choice: ChoiceId) -> ActionClass {
        self.action_classes[choice]
    }

    /// The first tight choice of `node`. The policy of these choices attains the gains.
    pub fn find_best_choice(&self, graph: &SparseMdp, node: NodeId) -> ChoiceId {
        let tight =
            graph.choices(node).find(|&choice| self.action_classes[choice] == ActionClass::Tight);
        tight.expect("the check found a tight choice at every node")
    }
}

/// Requests the gains from `prover`, and checks the certificate.
pub fn prove_gains(
    goal: Goal<'_>,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Fact<Gains>, Stop> {
    Ok(match super::request_certificate(&super::Goal::Gain(goal), prover, context)? {
        super::Certificate::Gain(certificate) => check_gains(goal, certificate, context),
        _ => reject_malformed(),
    }?)
}

/// Checks that no choice has a negative gain residual, that none with a zero gain residual has a
/// negative bias residual, and that every node has a choice with both residuals 0.
///
/// Adding a large multiple of g to h then makes every bias residual at least 0, and changes none
/// where the gain residual is 0. The sums telescope: no policy's average is better than g, and
/// tight choices attain it.
pub fn check_gains(
    goal: Goal<'_>,
    solution: Certificate,
    context: &Context<'_>,
) -> Result<Fact<Gains>, Failure<Rejection>> {
    let (graph, context) = (goal.graph, &get_checking_context(goal.graph.is_constant(), context));
    let has_valid_lengths =
        [solution.gains.len(), solution.biases.len()] == [graph.node_count(); 2];
    require_condition(has_valid_lengths && graph.is_fully_explored(), Rejection::Malformed)?;
    for (node, (gain, bias)) in
        graph.expanded_nodes().zip(solution.gains.iter().zip(&solution.biases))
    {
        let varying_bias =
            bias.sign().is_none().then(|| reduce_quotient(bias, context)).transpose()?;
        for number in varying_bias.iter().chain(Some(gain).filter(|gain| !gain.is_constant())) {
            require_condition(!has_pole(number, context)?, Rejection::Pole(node))?;
        }
    }
    let mut action_classes = Vec::with_capacity(graph.choice_count());
    for node in graph.expanded_nodes() {
        for choice in graph.choices(node) {
            action_classes.push(classify_choice(goal, &solution, node, choice, context)?);
        }
        require_condition(
            action_classes[graph.choices(node).indices()].contains(&ActionClass::Tight),
            Rejection::NotAttained(node),
        )?;
    }
    Ok(Fact(Gains { solution, action_classes }))
}

fn classify_choice(
    goal: Goal<'_>,
    solution: &Certificate,
    node: NodeId,
    choice: ChoiceId,
    context: &Context<'_>,
) -> Result<ActionClass, Failure<Rejection>> {
    let action = goal.graph.choice(choice).action;
    let gain_residual = solution.compute_gain_residual(goal, node, choice, context.budget)?;
    let rejection = match context.cell.sign(&gain_residual)? {
        Ordering::Greater => return Ok(ActionClass::Trap),
        Ordering::Less => Rejection::GainImproves { node, action, improvement: -gain_residual },
        Ordering::Equal => {
            let bias_residual =
                solution.compute_bias_residual(goal, node, choice, context.budget)?;
            match decide_sign(&bias_residual, context)? {
                Ordering::Greater => return Ok(ActionClass::Safe),
                Ordering::Equal => return Ok(ActionClass::Tight),
                Ordering::Less => Rejection::BiasImproves {
                    node,
                    action,
                    improvement: -bias_residual.to_reduced(),
                },
            }
        }
    };
    Err(Failure::Rejected(rejection))
}

/// The bias of each node of `chain`, which has one choice at each node.
///
/// Among the solutions h of g + h = r + Ph, the bias is the one whose own long-run average is 0. So
/// it is h minus the gain of the same chain with payoff h.
pub fn prove_biases(
    chain: &SparseMdp,
    gains: &Fact<Gains>,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Fact<Vec<Number>>, Stop> {
    let biases = chain.expanded_nodes().map(|node| reduce_quotient(gains.bias(node), context));
    let biases: Vec<Number> = biases.collect::<Result<_, _>>()?;
    let graph = &replace_payoffs(chain, |_| true, |node, _| biases[node].clone(), context)?;
    let averages = prove_gains(Goal { graph, sense: Sense::Reward }, prover, context)?;
    Ok(Fact(
        chain.expanded_nodes().zip(biases).map(|(node, bias)| bias - averages.gain(node)).collect(),
    ))
}

/// The fully explored `graph`, restricted to the choices that satisfy `is_kept`, with payoffs given
/// by `payoff`.
pub fn replace_payoffs(
    graph: &SparseMdp,
    is_kept: impl Fn(ChoiceId) -> bool,
    payoff: impl Fn(NodeId, ChoiceId) -> Number,
    context: &Context<'_>,
) -> Result<SparseMdp, Stop> {
    let mut builder = MdpBuilder::default();
    for node in graph.expanded_nodes() {
        for choice in graph.choices(node).filter(|&choice| is_kept(choice)) {
            let (payoff, edges) = (payoff(node, choice), graph.edges(choice));
            context.budget.charge_work((1 + edges.len() as u64) * 40 * payoff.word_count())?;
            let targets =
                edges.iter().map(|edge| (edge.target, graph.number(edge.probability).clone()));
            builder.add_outcomes(&payoff, targets, graph.choice(choice).may_terminate);
            builder.finish_choice(graph.choice(choice).action as usize);
        }
        builder.finish_node();
    }
    Ok(builder.into_mdp())
}

#[cfg(test)]
mod tests;
