//! Certificates for Markov chains, by the kernel's own Gaussian elimination.

use num_traits::{One, Zero};

use crate::kernel::learning::gain;
use crate::kernel::{Certificate, Goal, Prover, evaluate_chain, expected_return, learning};
use crate::math::{Number, Unreduced};
use crate::model::{ChoiceId, Context, MdpBuilder, NodeId, SparseMdp, Stop};

/// Answers the goals for returns and gains on a graph that has one choice at each node. The index
/// of a choice is then that of its node.
pub(super) struct ChainProver;

impl Prover for ChainProver {
    fn prove(&self, goal: &Goal<'_>, context: &Context<'_>) -> Result<Certificate, Stop> {
        match goal {
            Goal::ExpectedReturn(expected_return::Goal { graph, discount, .. }) => {
                let values = match compute_returns(graph, discount, context)? {
                    Some(values) => values.iter().map(Unreduced::from).collect(),
                    // A bias is the value where the return converges, and a potential elsewhere.
                    None => compute_gains(graph, context)?.biases,
                };
                let policy = vec![0; graph.node_count()];
                Ok(Certificate::ExpectedReturn(expected_return::Certificate::Optimum {
                    values,
                    policy,
                }))
            }
            Goal::Learning(learning::Goal::Gain(goal)) => Ok(Certificate::Learning(
                learning::Certificate::Gain(compute_gains(goal.graph, context)?),
            )),
            _ => Err(Stop::undecided("the goal is not about a Markov chain")),
        }
    }
}

/// The return from each node, or `None` if `discount` is 1 and a recurrent class has a payoff.
fn compute_returns(
    chain: &SparseMdp,
    discount: &Number,
    context: &Context<'_>,
) -> Result<Option<Vec<Number>>, Stop> {
    let choices: Vec<ChoiceId> = (0..chain.node_count()).map(ChoiceId::new).collect();
    evaluate_chain(chain, &choices, discount, Default::default(), context)
}

/// The gains, and the biases that are 0 at one reference node of each recurrent class.
///
/// The gain of a class is the expected payoff between two visits to its reference node, divided by
/// the expected number of steps between them.
fn compute_gains(chain: &SparseMdp, context: &Context<'_>) -> Result<gain::Certificate, Stop> {
    let is_recurrent = chain.find_end_components(|_| true, context.budget)?;
    let mut is_reference = vec![false; chain.node_count()];
    for component in chain.find_components(|choice| is_recurrent[choice]) {
        is_reference[component[0]] = is_recurrent[component[0]];
    }
    let sum_payoffs = |get_payoff: &dyn Fn(usize) -> Number| {
        let get_payoff = |node| if is_reference[node] { Number::zero() } else { get_payoff(node) };
        compute_stopped_returns(chain, &is_reference, get_payoff, context)
    };
    let payoffs = sum_payoffs(&|node| chain.payoff(ChoiceId::new(node)).clone())?;
    let step_counts = sum_payoffs(&|_| Number::one())?;
    let get_class_gain = |node: usize| {
        if !is_reference[node] {
            return Number::zero();
        }
        let payoff =
            chain.compute_backup(ChoiceId::new(node), &Number::one(), |next| &payoffs[next]);
        let later_steps = chain.compute_expectation(ChoiceId::new(node), |next| &step_counts[next]);
        &payoff / &(Number::one() + later_steps)
    };
    let gains = compute_stopped_returns(chain, &is_reference, get_class_gain, context)?;
    let biases = sum_payoffs(&|node| chain.payoff(ChoiceId::new(node)) - &gains[node])?;
    Ok(gain::Certificate { gains, biases: biases.iter().map(Unreduced::from).collect() })
}

/// The undiscounted returns of `chain` with the payoffs `get_payoff`, if it terminates after each
/// node that `is_reference`.
fn compute_stopped_returns(
    chain: &SparseMdp,
    is_reference: &[bool],
    get_payoff: impl Fn(usize) -> Number,
    context: &Context<'_>,
) -> Result<Vec<Number>, Stop> {
    let mut builder = MdpBuilder::default();
    for (node, &is_reference) in is_reference.iter().enumerate() {
        let edges = if is_reference { &[] } else { chain.edges_from(NodeId::new(node)) };
        let targets =
            edges.iter().map(|edge| (edge.target, chain.number(edge.probability).clone()));
        let may_terminate = is_reference || chain.choice(ChoiceId::new(node)).may_terminate;
        builder.add_outcomes(&get_payoff(node), targets, may_terminate);
        builder.finish_choice(0);
        builder.finish_node();
    }
    compute_returns(builder.mdp(), &Number::one(), context)?
        .ok_or_else(|| Stop::undecided("a recurrent class has no reference node"))
}
