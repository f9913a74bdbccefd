//! The theorems on random classes, against one another and against independent computations.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::subsequence;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use rlproof::kernel::supra_learning::product::ProductGame;
use rlproof::kernel::supra_learning::{Learnability, RegretBound, check_forced_regret};
use rlproof::kernel::{Certificate, Goal, Prover};
use rlproof::math::Relation;
use rlproof::solve::Solvers;

use super::tabular::{Table, with_class};
use crate::support::{assert_as_written, create_seeded_config, eval};

const HEADER: &str = "actions 0..1
    observations 0..3
    param gamma in [0, 1)
    objective reward, discount gamma, normalized\n";

/// A table with four states. With `has_doors`, states 2 and 3 are absorbing, and each action in
/// state 1 leads to one of them.
fn generate_table(
    max_picks: usize,
    max_outcomes: usize,
    has_doors: bool,
) -> impl Strategy<Value = Table> {
    let pick = subsequence(vec![0, 1, 2, 3], 1..=max_outcomes);
    (vec(vec(pick, 1..=max_picks), 8), vec(0..3_i64, 4)).prop_map(
        move |(mut picks, mut rewards)| {
            if has_doors {
                picks.splice(2.., [2, 3, 2, 2, 3, 3].map(|state| vec![vec![state]]));
                rewards[2..].copy_from_slice(&[3, 0]);
            }
            Table { picks, rewards }
        },
    )
}

/// Two or three tables. Most classes have the same rewards in all, and in most of those with doors,
/// action 0 leads from state 0 to the doors.
fn generate_class(max_picks: usize) -> impl Strategy<Value = Vec<Table>> {
    let flags = (1..=2_usize, prop::array::uniform3(prop::bool::weighted(0.8)));
    flags.prop_flat_map(move |(max_outcomes, [has_doors, has_path, has_common_rewards])| {
        vec(generate_table(max_picks, max_outcomes, has_doors), 2..=3).prop_map(
            move |mut tables| {
                tables[1].picks.swap(2, 3);
                let rewards = tables[0].rewards.clone();
                for table in &mut tables {
                    if has_common_rewards {
                        table.rewards.clone_from(&rewards);
                    }
                    if has_doors && has_path {
                        table.picks[0] = vec![vec![1]];
                    }
                }
                tables
            },
        )
    })
}

fn sample_values<T>(strategy: impl Strategy<Value = T>, count: u32) -> Vec<T> {
    let mut runner = TestRunner::new(create_seeded_config(count));
    (0..count).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}

/// What each theorem proves about a class, whether or not another one applies.
#[derive(Debug)]
struct TheoremResults {
    is_learnable_in_phases: bool,
    is_learnable_in_product: bool,
    product_bound: Option<RegretBound>,
    strategy_bound: Option<RegretBound>,
}

impl TheoremResults {
    fn compute(tables: &[Table]) -> TheoremResults {
        with_class(tables, |class, context| {
            let product = ProductGame::build_and_solve(class, &Solvers, context).unwrap().unwrap();
            let has_cost = context.cell.holds(&product.cost, Relation::Greater).unwrap();
            let has_converse = class.find_converse_violation(context).unwrap().is_none();
            let strategy_bound = match Solvers.prove(&Goal::SupraLearning(class), context) {
                Ok(Certificate::SupraLearning(certificate)) => {
                    match &*check_forced_regret(class, certificate, &Solvers, context).unwrap() {
                        Learnability::Unlearnable(bound, _) => Some(bound.clone()),
                        _ => panic!("an accepted certificate must refute the class"),
                    }
                }
                _ => None,
            };
            TheoremResults {
                is_learnable_in_phases: class.find_phase_violation(context).unwrap().is_none(),
                is_learnable_in_product: !has_cost,
                product_bound: (has_cost && has_converse)
                    .then(|| product.compute_forced_regret(class, context).unwrap()),
                strategy_bound,
            }
        })
    }

    fn is_proved(&self) -> bool {
        self.is_learnable_in_phases || self.is_learnable_in_product
    }

    fn list_bounds(&self) -> impl Iterator<Item = &RegretBound> {
        self.product_bound.iter().chain(&self.strategy_bound)
    }
}

#[test]
fn theorems_never_contradict_one_another() {
    let classes = sample_values(generate_class(2), 150);
    // The classes that phases, the product game, its converse, and strategies decide.
    let (mut counts, mut refuted_count) = ([0; 4], 0);
    for tables in &classes {
        let results = TheoremResults::compute(tables);
        let is_refuted = results.list_bounds().count() > 0;
        assert!(!(results.is_proved() && is_refuted), "{results:?}\n{tables:?}");
        refuted_count += usize::from(is_refuted);
        counts[0] += usize::from(results.is_learnable_in_phases);
        counts[1] += usize::from(results.is_learnable_in_product);
        counts[2] += usize::from(results.product_bound.is_some());
        counts[3] += usize::from(results.strategy_bound.is_some());
    }
    assert!(3 * refuted_count >= classes.len(), "only {refuted_count} classes are refuted");
    assert!(counts.iter().all(|&count| count >= 10), "a theorem is rarely applied: {counts:?}");
}

#[test]
fn single_pick_classes_have_the_classical_results() {
    let classes = sample_values(generate_class(1), 40);
    let mut refuted_count = 0;
    for tables in &classes {
        let mut text = HEADER.to_owned();
        for (name, has_adversary) in [("Supra", true), ("Plain", false)] {
            let names = Vec::from_iter((0..tables.len()).map(|index| format!("{name}{index}")));
            for (table, name) in tables.iter().zip(&names) {
                text += &table.format_declaration(name, has_adversary);
            }
            text += &format!("let {name} = [{}]\n", names.join(", "));
        }
        let results = TheoremResults::compute(tables);
        let is_learnable = eval(&text, "learnable(Plain)") == "true";
        assert!(is_learnable || !results.is_proved(), "{results:?}\n{text}");
        assert_eq!(results.list_bounds().count() == 0, is_learnable, "{results:?}\n{text}");
        refuted_count += usize::from(!is_learnable);
        text += "claim learnable(Supra) == learnable(Plain)
            claim [maximin_gain(C) for C in Supra] == [optimal_gain(mu) for mu in Plain]
            claim learns(always(0), Supra) == learns(always(0), Plain)\n";
        // The classical limit is exact if no step is random.
        if tables.iter().flat_map(|table| &table.picks).all(|picks| picks[0].len() == 1) {
            text += "claim limit_regret(Supra) == limit_regret(Plain)\n";
            for RegretBound { prior, regret } in results.list_bounds() {
                let entries =
                    prior.iter().enumerate().map(|(i, weight)| format!("Plain{i}: {weight}"));
                let prior = Vec::from_iter(entries).join(", ");
                text += &format!("claim limit_regret({{{prior}}}) >= {regret}\n");
            }
        }
        assert_as_written(&text);
    }
    assert!(3 * refuted_count >= classes.len(), "only {refuted_count} classes are refuted");
}

/// The horizons differ by 60, which is a multiple of every period on four states.
#[test]
fn gains_agree_with_long_horizons_and_with_discount_limits() {
    let tables = any::<bool>().prop_flat_map(|has_doors| generate_table(2, 2, has_doors));
    for table in sample_values(tables, 20) {
        assert_as_written(&format!(
            "{HEADER}{}
             let compute_total(n) = maximin_value(G, discount: 1, normalized: false, horizon: n)
             claim -1/200 < (compute_total(180) - compute_total(120)) / 60 - maximin_gain(G) < 1/200
             claim limit(gamma -> 1, maximin_value(G)) == maximin_gain(G)
             claim learns(always(0), [G]) == (limit(gamma -> 1, infra_regret(always(0), G)) == 0)",
            table.format_declaration("G", true)
        ));
    }
}
