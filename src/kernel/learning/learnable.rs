//! Whether some family of policies brings the normalised regret to 0 in every member of a class.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::class::{Class, KnowledgeState};
use super::gain::ActionClass;
use super::revealing::RevealingMdp;
use super::{Certificate, Goal, Rejection, reject_malformed, require_condition};
use crate::kernel::{Fact, Failure, Prover};
use crate::math::Relation;
use crate::model::{BeliefMdp, Context, NodeId, Stop};

/// The role of an action in a policy family.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RuleKind {
    /// The action is optimal in every consistent member, as are all later actions until a member is
    /// eliminated.
    Commit,
    /// The action's observations are counted. After enough visits, only the maximum-likelihood
    /// block is kept.
    Test,
    /// The action moves towards a `Commit` or `Test` rule, which have rank 0, or eliminates a
    /// member with certainty.
    Move {
        /// The number of steps in which that is possible.
        rank: u32,
    },
}

/// A policy family's rule at one knowledge state.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Rule {
    /// The index of the action.
    pub action: u32,
    /// The role of the action.
    #[serde(rename = "purpose")]
    pub kind: RuleKind,
}

impl Rule {
    fn rank(self) -> u32 {
        match self.kind {
            RuleKind::Move { rank } => rank,
            RuleKind::Commit | RuleKind::Test => 0,
        }
    }
}

/// Rules under which the regret tends to 0, from each listed knowledge state, in each of its
/// members.
#[derive(Clone, Debug)]
pub struct Family(IndexMap<KnowledgeState, Rule, FxBuildHasher>);

impl Family {
    /// The knowledge states with their rules.
    pub fn rules(&self) -> impl ExactSizeIterator<Item = (&KnowledgeState, &Rule)> {
        self.0.iter()
    }

    /// The entry of `state`, if it has a rule.
    pub fn get_rule(&self, state: &[(u32, NodeId)]) -> Option<(&KnowledgeState, &Rule)> {
        self.0.get_key_value(state)
    }

    /// Whether the family learns from `state`. A single member needs no rule: its tight actions
    /// suffice.
    pub fn covers(&self, state: &[(u32, NodeId)]) -> bool {
        state.len() == 1 || self.0.contains_key(state)
    }
}

/// Whether a class is learnable, with the evidence.
pub enum Learnability {
    /// This family learns it.
    Learnable(Family),
    /// The members at the initial node of this MDP force a positive regret.
    Unlearnable(Box<RevealingMdp>),
}

/// Requests a learnability certificate for `class` from `prover`, and checks it.
pub fn prove_learnability(
    class: &Class,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Fact<Learnability>, Stop> {
    let certificate = super::request_certificate(&Goal::Learnable(class), prover, context)?;
    Ok(check_learnability(class, certificate, prover, context)?)
}

/// Checks `certificate`. For an unlearnable subclass, the gains of its revealing MDP are requested
/// from `prover`.
pub fn check_learnability(
    class: &Class,
    certificate: Certificate,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Fact<Learnability>, Failure<Rejection>> {
    match certificate {
        Certificate::Family(rules) => {
            let family = check_family(class, rules, context)?;
            require_condition(family.covers(&class.initial_state()), Rejection::StartUnlisted)?;
            Ok(Fact(Learnability::Learnable(family)))
        }
        Certificate::UnlearnableSubclass(members) => {
            let start: KnowledgeState =
                members.into_iter().map(|m| (m, BeliefMdp::INITIAL_NODE)).collect();
            require_condition(class.is_valid_state(&start), Rejection::Malformed)?;
            let revealing = RevealingMdp::build_and_solve(class, start, prover, context)?;
            let regret_bound = revealing.compute_regret_bound(class, NodeId::new(0));
            require_condition(
                context.cell.holds(&regret_bound, Relation::Greater)?,
                Rejection::NoRegretBound,
            )?;
            Ok(Fact(Learnability::Unlearnable(Box::new(revealing))))
        }
        _ => reject_malformed(),
    }
}

/// Checks that `rules` define a family that learns.
///
/// The family follows the rules, and on its nth visit to a test keeps the block that maximises the
/// likelihood of the n observations. It takes no trap unless it has discarded the true member.
/// Within a bounded time it tests, commits or eliminates a member with a fixed positive
/// probability, so it spends O(n) steps outside commitments, and only those steps have a bias
/// residual. A test errs with probability O(exp(-n δ²/2)), where δ is the minimum distance between
/// its blocks. With n near log(1 / (1 - γ)), both costs tend to 0.
pub fn check_family(
    class: &Class,
    rules: Vec<(KnowledgeState, Rule)>,
    context: &Context<'_>,
) -> Result<Family, Failure<Rejection>> {
    let family = Family(rules.into_iter().collect());
    for (entry, (state, rule)) in family.rules().enumerate() {
        require_condition(class.is_valid_state(state), Rejection::Malformed)?;
        let Some(state_action) = class.get_action(state, rule.action) else {
            return reject_malformed();
        };
        require_condition(
            state_action.classify_action() != ActionClass::Trap,
            Rejection::Unsafe(entry),
        )?;
        let successors = state_action.list_successors(context)?;
        let are_covered = |states: &[KnowledgeState]| states.iter().all(|next| family.covers(next));
        require_condition(are_covered(&successors), Rejection::SuccessorUnlisted(entry))?;

        let same_member_rules = successors.iter().filter(|next| next.len() == state.len());
        let mut same_member_rules =
            same_member_rules.filter_map(|next| family.0.get(next)).peekable();
        match rule.kind {
            RuleKind::Commit => {
                require_condition(
                    state_action.classify_action() == ActionClass::Tight,
                    Rejection::NotTight(entry),
                )?;
                let stays_committed = same_member_rules.all(|next| next.kind == RuleKind::Commit);
                require_condition(stays_committed, Rejection::CommitmentBroken(entry))?;
            }
            RuleKind::Test => {
                let blocks = state_action.partition_by_distribution(context)?;
                require_condition(blocks.len() > 1, Rejection::Uninformative(entry))?;
                require_condition(are_covered(&blocks), Rejection::BlockUnlisted(entry))?;
            }
            RuleKind::Move { rank } => {
                let makes_progress = same_member_rules.peek().is_none()
                    || same_member_rules.any(|next| next.rank() < rank);
                require_condition(makes_progress, Rejection::NoProgress(entry))?;
            }
        }
    }
    Ok(family)
}
