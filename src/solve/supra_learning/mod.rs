//! The search for strategies of Murphy that make a class of supra-MDPs unlearnable.

mod imitation;

use crate::kernel::supra_learning::class::SupraClass;
use crate::kernel::supra_learning::strategy::Strategy;
use crate::kernel::supra_learning::{Certificate, check_forced_regret};
use crate::model::{Context, Stop};
use crate::solve::Solvers;

/// Each candidate may use the remaining work divided by this number.
const CANDIDATE_BUDGET_DIVISOR: u64 = 8;

/// Tries each pair of hypotheses, and then the whole class. The strategies of such a group either
/// imitate one another, or are optimal in their own hypotheses.
pub fn find_certificate(class: &SupraClass, context: &Context<'_>) -> Result<Certificate, Stop> {
    let count = class.hypotheses().len() as u32;
    let pairs = (0..count).flat_map(|second| (0..second).map(move |first| vec![first, second]));
    for group in pairs.chain((count > 2).then(|| (0..count).collect())) {
        for find_strategies in [imitation::find_imitating_strategies, list_optimal_strategies] {
            let try_candidate = |context: &Context<'_>| {
                let certificate =
                    Certificate { strategies: find_strategies(class, &group, context).ok()? };
                check_forced_regret(class, certificate.clone(), &Solvers, context).ok()?;
                Some(certificate)
            };
            let certificate = context.budget.with_sub_budget(CANDIDATE_BUDGET_DIVISOR, |budget| {
                try_candidate(&Context { budget, ..*context })
            });
            if let Some(certificate) = certificate {
                return Ok(certificate);
            }
            context.budget.charge_work(1_000)?;
        }
    }
    Err(Stop::undecided("no strategies of the adversary were found that force regret"))
}

fn list_optimal_strategies(
    _: &SupraClass,
    group: &[u32],
    _: &Context<'_>,
) -> Result<Vec<Strategy>, Stop> {
    let create_strategy =
        |&hypothesis: &u32| Strategy { hypothesis, tracked: vec![hypothesis], rules: Vec::new() };
    Ok(group.iter().map(create_strategy).collect())
}
