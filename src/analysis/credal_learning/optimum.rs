//! Builds the learning process of a list of environments, and optimises over its policies.

use std::rc::Rc;

use crate::analysis::context::{AnalysisContext, KeyPart, Memoized, cache_key};
use crate::analysis::learnability::{MemoizedClass, SolvedClass};
use crate::kernel::Fact;
use crate::kernel::learning::limit::RegretLimit;
use crate::kernel::learning::process::{self, InfiniteProcess, LearningProcess};
use crate::kernel::learning::regrets::RegretGroup;
use crate::math::Number;
use crate::model::Stop;

/// The maximum number of members that a message names.
const MAX_NAMED_MEMBERS: usize = 4;

/// The reason for an undecided result is cached too, since finding it takes the exploration.
type ProcessResult = Result<Rc<Fact<LearningProcess>>, String>;

cache_key! {
    struct ProcessKey { class: MemoizedClass } => ProcessResult
}

cache_key! {
    struct OptimumKey {
        process: Memoized<ProcessKey, Fact<LearningProcess>>,
        groups: Vec<RegretGroup>,
    } => Fact<RegretLimit>
}

impl KeyPart for RegretGroup {
    fn is_constant(&self) -> bool {
        RegretGroup::is_constant(self)
    }
}

/// An optimal mixed policy of a learning process, with the prior that proves it optimal.
pub struct ProcessOptimum {
    pub class: Rc<SolvedClass>,
    pub process: Rc<Fact<LearningProcess>>,
    pub limit: Rc<Fact<RegretLimit>>,
    /// Whether deterministic policies were required, and shown to attain the optimum.
    pub is_derandomized: bool,
}

impl ProcessOptimum {
    /// Minimises the weighted sum of `groups` in `class`. It is undecided if the learning process
    /// is infinite.
    pub(super) fn solve_groups(
        analysis: &AnalysisContext<'_>,
        class: &MemoizedClass,
        groups: Vec<RegretGroup>,
    ) -> Result<ProcessOptimum, Stop> {
        let Memoized { key, entry } =
            analysis.memoize(ProcessKey { class: class.clone() }, prove_process)?;
        let process = ProcessResult::clone(&entry).map_err(Stop::undecided)?;
        let key = OptimumKey { process: Memoized { key, entry: process.clone() }, groups };
        let limit = analysis.get_or_compute(key, |OptimumKey { process, groups }, analysis| {
            let (class, context) = (&process.key.class.entry.class, &analysis.evaluation);
            process::prove_optimum(class, &process.entry, groups.clone(), analysis.prover, context)
        })?;
        Ok(ProcessOptimum { class: class.entry.clone(), process, limit, is_derandomized: false })
    }

    /// The long-run average payoff of the mixed policy in `member`.
    pub fn compute_member_gain(&self, member: u32) -> Number {
        let class = &self.class.class;
        let regret = &self.limit.member_regrets[member as usize];
        class.member(member).optimal_gain() - class.sense().sign() * regret
    }

    /// Returns undecided unless deterministic policies attain the optimum. `quantity` names it.
    pub(super) fn require_deterministic(&mut self, quantity: &str) -> Result<(), Stop> {
        self.is_derandomized = process::can_derandomize(&self.process, &self.limit.mixed_policy);
        if self.is_derandomized {
            return Ok(());
        }
        Err(Stop::undecided(format!(
            "the objective is `deterministic`, but {quantity} was found with a mixed policy that \
             randomises where the posteriors are not strongly connected"
        )))
    }
}

fn prove_process(key: &ProcessKey, analysis: &AnalysisContext<'_>) -> Result<ProcessResult, Stop> {
    let solved = &*key.class.entry;
    let process = process::prove_process(&solved.class, analysis.prover, &analysis.evaluation)?;
    Ok(process.map(Rc::new).map_err(|infinite| describe_infinite_process(solved, &infinite)))
}

fn describe_infinite_process(
    solved: &SolvedClass,
    InfiniteProcess(state): &InfiniteProcess,
) -> String {
    let names = state.iter().map(|&(member, _)| solved.get_name(member));
    let ellipsis = (state.len() > MAX_NAMED_MEMBERS).then_some("…");
    let names: Vec<&str> = names.take(MAX_NAMED_MEMBERS).chain(ellipsis).collect();
    let (member, node) = state[0];
    format!(
        "long-run queries on credal sets require finitely many posteriors, but the posterior over \
         {} takes infinitely many values at {}, because a noisy observation can recur there, \
         and each attempt to repeat it may leave the cycle or rule out a member",
        names.join(", "),
        solved.class.member(member).belief_mdp().describe_node(node)
    )
}
