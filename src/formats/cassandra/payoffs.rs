//! The table `R`, whose wildcards are never expanded.

use rustc_hash::FxHashMap;

use super::axis::Selector;
use crate::math::Rational;

const ANY: u32 = u32::MAX;

/// Payoffs by action, state, next state and observation.
#[derive(Default)]
pub struct Payoffs {
    /// The last payoff given for each pattern, with its rank among all entries.
    entries: FxHashMap<[u32; 4], (usize, Rational)>,
    /// Each arrangement of wildcards that occurs.
    shapes: Vec<[bool; 4]>,
    count: usize,
}

impl Payoffs {
    pub fn set(&mut self, pattern: [Selector; 4], payoff: Rational) {
        let shape = pattern.map(|selector| selector.is_none());
        if !self.shapes.contains(&shape) {
            self.shapes.push(shape);
        }
        self.count += 1;
        self.entries.insert(pattern.map(|selector| selector.unwrap_or(ANY)), (self.count, payoff));
    }

    /// The payoffs of all entries, in no order.
    pub fn iter_values(&self) -> impl Iterator<Item = &Rational> {
        self.entries.values().map(|(_, payoff)| payoff)
    }

    /// The payoff of the last entry that matches, or 0.
    pub fn get(&self, step: [u32; 4]) -> Rational {
        let matching = self.shapes.iter().filter_map(|shape| {
            let pattern = [0, 1, 2, 3].map(|field| if shape[field] { ANY } else { step[field] });
            self.entries.get(&pattern)
        });
        matching.max_by_key(|(rank, _)| rank).map(|(_, payoff)| payoff.clone()).unwrap_or_default()
    }
}
