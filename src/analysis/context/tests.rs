use super::*;
use crate::model::Budget;

cache_key! {
    struct WorkKey { work: usize } => usize
}

/// Reads the entry for `work` on a new budget. Its computation charges `work` and returns `result`.
/// Returns the entry and the work charged.
fn read_entry(cache: &Cache, work: usize, result: usize, is_local: bool) -> (usize, u64) {
    let (cell, budget) = (Cell::default(), Budget::default());
    let entry = cache.get_or_compute(WorkKey { work }, &Context::new(&cell, &budget), |key| {
        if is_local {
            cache.mark_local();
        }
        budget.charge_work(key.work as u64).map(|()| result)
    });
    (*entry.unwrap(), budget.used_work())
}

#[test]
fn computed_entry_is_charged_once_to_each_statement() {
    let cache = Cache::default();
    assert_eq!(read_entry(&cache, 500, 1, false), (1, 500));
    assert_eq!(read_entry(&cache, 500, 2, false), (1, 0));
    cache.finish_statement();
    assert_eq!(read_entry(&cache, 500, 3, false), (1, 500));
}

#[test]
fn entry_that_reads_local_state_is_dropped_after_the_statement() {
    let cache = Cache::default();
    assert_eq!(read_entry(&cache, 500, 1, true).0, 1);
    assert_eq!(read_entry(&cache, 500, 2, true).0, 1);
    cache.finish_statement();
    assert_eq!(read_entry(&cache, 500, 3, true).0, 3);
}
