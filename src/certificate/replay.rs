//! The prover that looks up each goal in a certificate file.

use std::cell::{self, RefCell};

use rustc_hash::FxHashMap;

use super::CertificateFile;
use super::chain_prover::ChainProver;
use super::file::Answer;
use super::fingerprint::Fingerprint;
use super::substitution::list_instances;
use super::trial::{Rank, has_matching_shape, rank_certificate};
use crate::kernel::{Certificate, Goal, Prover, bounds};
use crate::math::Cell;
use crate::model::{Allowance, Budget, Context, Stop};

/// The budget for one statement's trial checks, as a multiple of the statement's own. A subgoal is
/// checked once for itself and twice for each trial of its parent.
const TRIAL_BUDGET_MULTIPLE: u64 = 4;
/// The work charged for each trial, besides that of the kernel's check.
const WORK_PER_TRIAL: u64 = 1_000;

/// The entries of a certificate file as one list, indexed by goal.
#[derive(Default)]
pub(crate) struct EntryIndex<'a> {
    entries: Vec<(&'a Answer, Option<&'a Fingerprint>)>,
    /// For each statement of the original problem, the index of its first entry.
    statement_offsets: Vec<usize>,
    indices_by_goal: FxHashMap<&'a str, Vec<usize>>,
}

impl<'a> EntryIndex<'a> {
    pub fn new(file: &'a CertificateFile) -> Self {
        let mut index = EntryIndex::default();
        for (statement, answers) in file.statements.iter().enumerate() {
            index.statement_offsets.push(index.entries.len());
            for (position, answer) in answers.iter().enumerate() {
                let fingerprint =
                    file.fingerprints.get(statement).and_then(|all| all.get(position));
                if let Some(Fingerprint { goal, .. }) = fingerprint {
                    index.indices_by_goal.entry(goal).or_default().push(index.entries.len());
                }
                index.entries.push((answer, fingerprint));
            }
        }
        index
    }
}

/// Answers the goals of one statement from all entries of a file. It tries, in order:
///
/// 1. the entry that was recorded for the same goal, cell and effort;
/// 2. the best entry for the same goal that the kernel accepts in a trial check;
/// 3. the best of all entries that the kernel accepts in a trial check.
pub(crate) struct Replay<'a> {
    index: &'a EntryIndex<'a>,
    /// The index after that of the last entry used. A search starts here and moves outwards, so a
    /// file without fingerprints takes linear time if its goals keep their order.
    cursor: cell::Cell<usize>,
    /// The last cell that had variables. The kernel drops the cell for the subgoals of a constant
    /// goal, but their stored certificates may need its pinned values.
    parameter_cell: RefCell<Cell>,
    trial_budget: Budget,
}

/// A certificate of the file, with the index of its entry.
type Candidate<'a> = (usize, &'a Certificate);

impl Prover for Replay<'_> {
    fn is_replay(&self) -> bool {
        true
    }

    fn get_chain_prover(&self) -> Option<&dyn Prover> {
        Some(&ChainProver)
    }

    fn prove(&self, goal: &Goal<'_>, context: &Context<'_>) -> Result<Certificate, Stop> {
        if !context.cell.variables().is_empty() {
            self.parameter_cell.replace(context.cell.clone());
        }
        let cursor = self.cursor.get();
        let fingerprint = Fingerprint::compute(goal, context);
        let selected = self.find_certificate(goal, &fingerprint, context);
        // This also keeps the unbilled work of the trials out of the statement's budget.
        let trial_status = self.trial_budget.charge_work(0);
        self.cursor.set(selected.as_ref().map_or(cursor, |(index, _)| index + 1));
        match selected {
            Some((_, certificate)) => Ok(certificate),
            None => trial_status.and(Err(self.explain_missing(&fingerprint))),
        }
    }
}

impl<'a> Replay<'a> {
    pub fn new(index: &'a EntryIndex<'a>, statement: usize, allowance: &Allowance) -> Self {
        let multiple = allowance.multiplier.saturating_mul(TRIAL_BUDGET_MULTIPLE);
        Replay {
            index,
            cursor: index.statement_offsets.get(statement).copied().unwrap_or(0).into(),
            parameter_cell: RefCell::default(),
            trial_budget: Budget::new(&Allowance { multiplier: multiple, ..allowance.clone() }),
        }
    }

    fn find_certificate(
        &self,
        goal: &Goal<'_>,
        fingerprint: &Fingerprint,
        context: &Context<'_>,
    ) -> Option<(usize, Certificate)> {
        let (entries, cursor) = (&self.index.entries, self.cursor.get());
        let get_candidate = |index: usize| match entries.get(index)? {
            (Answer::Offered(certificate), _) if has_matching_shape(goal, certificate) => {
                Some((index, &**certificate))
            }
            _ => None,
        };
        let same_goal = self.get_goal_indices(fingerprint).iter().copied();
        let mut same_goal: Vec<Candidate<'a>> = same_goal.filter_map(get_candidate).collect();
        same_goal.sort_by_key(|(index, _)| index.abs_diff(cursor));
        let mut same_context = same_goal.clone();
        same_context.retain(|(index, _)| entries[*index].1 == Some(fingerprint));
        let context = &Context { budget: &self.trial_budget, ..*context };
        match (goal, &same_context[..]) {
            // The tightness of bounds also depends on the budget that the solver had left.
            (Goal::PomdpBounds(goal), [_, _, ..]) => {
                let (index, merged) = merge_bounds(goal, same_context.into_iter(), context)?;
                return Some((index, Certificate::PomdpBounds(merged)));
            }
            (_, &[(index, certificate), ..]) => return Some((index, certificate.clone())),
            _ => {}
        }
        let outward_indices = (0..entries.len())
            .flat_map(|distance| [Some(cursor + distance), cursor.checked_sub(distance + 1)]);
        let all = outward_indices.flatten().filter_map(get_candidate);
        // With a single candidate in a form that needs no substitution, a trial decides nothing.
        if self.parameter_cell.borrow().variables().is_empty()
            && let [(index, certificate)] = all.clone().take(2).collect::<Vec<_>>()[..]
            && entries[index].1.is_none()
        {
            return Some((index, certificate.clone()));
        }
        self.select_best(goal, same_goal.into_iter(), context)
            .or_else(|| self.select_best(goal, all, context))
    }

    fn select_best(
        &self,
        goal: &Goal<'_>,
        candidates: impl Iterator<Item = Candidate<'a>>,
        context: &Context<'_>,
    ) -> Option<(usize, Certificate)> {
        if let Goal::PomdpBounds(goal) = goal {
            let (index, merged) = merge_bounds(goal, candidates, context)?;
            // A higher effort would search the same entries again.
            let merged = bounds::Certificate { is_final: true, ..merged };
            return Some((index, Certificate::PomdpBounds(merged)));
        }
        let (cursor, cell) = (self.cursor.get(), self.parameter_cell.borrow().clone());
        let mut best: Option<(Rank, usize, Certificate)> = None;
        let candidates =
            candidates.take_while(|_| context.budget.charge_work(WORK_PER_TRIAL).is_ok());
        for (index, stored) in candidates {
            for certificate in list_instances(stored, &cell, context.budget) {
                // The entries for the subgoals follow that of their parent.
                self.cursor.set(index + 1);
                let rank = rank_certificate(goal, &certificate, self, context);
                self.cursor.set(cursor);
                self.parameter_cell.replace(cell.clone());
                let Some(rank) = rank else { continue };
                if rank == Rank::Optimal || (rank == Rank::OptimalAtPoint && index == cursor) {
                    return Some((index, certificate));
                }
                if best.as_ref().is_none_or(|(best_rank, ..)| rank < *best_rank) {
                    best = Some((rank, index, certificate));
                }
            }
        }
        best.map(|(_, index, certificate)| (index, certificate))
    }

    fn get_goal_indices(&self, fingerprint: &Fingerprint) -> &[usize] {
        self.index.indices_by_goal.get(fingerprint.goal.as_str()).map_or(&[], Vec::as_slice)
    }

    /// The stop for a goal without a certificate, with the solver's reason if the file has one.
    fn explain_missing(&self, fingerprint: &Fingerprint) -> Stop {
        let entries = &self.index.entries;
        let same_goal = self.get_goal_indices(fingerprint).iter().map(|&index| &entries[index]);
        let at_cursor = entries.get(self.cursor.get()).filter(|(_, stored)| stored.is_none());
        let reason = same_goal.chain(at_cursor).find_map(|(answer, _)| match answer {
            Answer::GaveUp(reason) => Some(reason.as_str()),
            Answer::Offered(_) => None,
        });
        Stop::undecided(reason.unwrap_or(
            "the certificate file has no certificate that the kernel accepts for this; \
             `check --certificate` saves a new file",
        ))
    }
}

/// Combines the controller with the greatest lower bound and the cover with the least upper bound.
/// The kernel checks the two independently.
fn merge_bounds<'a>(
    goal: &bounds::Goal<'_>,
    candidates: impl Iterator<Item = Candidate<'a>>,
    context: &Context<'_>,
) -> Option<(usize, bounds::Certificate)> {
    let mut best: Option<(usize, bounds::Bounds)> = None;
    for (index, candidate) in candidates {
        let Certificate::PomdpBounds(certificate) = candidate else { continue };
        let Ok(bounds) = bounds::check_bounds(goal, certificate.clone(), context) else { continue };
        let (_, best) = best.get_or_insert_with(|| (index, (*bounds).clone()));
        if bounds.low > best.low {
            best.low = bounds.low.clone();
            best.certificate.controller = certificate.controller.clone();
        }
        if bounds.high < best.high {
            best.high = bounds.high.clone();
            best.certificate.belief_grid = certificate.belief_grid.clone();
        }
        if best.low == best.high {
            break;
        }
    }
    best.map(|(index, bounds)| (index, bounds.certificate))
}
