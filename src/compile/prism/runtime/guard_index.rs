//! A decision tree over the equations in guards, which skips most of the disabled commands.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::compile::built_in::BuiltIn;
use crate::compile::ir::{IrNode, Op};
use crate::compile::prism::definition::visit_nodes;
use crate::math::Comparator;
use crate::syntax::tree::{Connective, Operator};

/// The maximum number of equations of one guard that are indexed, which bounds the tree's depth.
const MAX_EQUATIONS: usize = 8;

/// A command's index, and the (slot, value) pairs that its guard requires.
type Entry = (u32, Vec<(usize, i64)>);

/// Each command is in exactly one node of the tree.
#[derive(Default)]
pub struct GuardIndex {
    commands: Vec<u32>,
    /// For each tested slot, the subtree of each value.
    switches: Vec<(usize, FxHashMap<i64, GuardIndex>)>,
}

impl GuardIndex {
    /// Indexes the constant-folded `guards` by their leading equations, if `is_enabled`.
    pub fn new<'a>(guards: impl Iterator<Item = &'a IrNode>, is_enabled: bool) -> GuardIndex {
        let list_equations = |guard| {
            let safe_conjuncts = list_conjuncts(guard).into_iter().take_while(|it| !may_fail(it));
            let limit = if is_enabled { MAX_EQUATIONS } else { 0 };
            safe_conjuncts.filter_map(read_equation).take(limit).collect()
        };
        GuardIndex::from_entries((0..).zip(guards.map(list_equations)).collect())
    }

    /// Places each entry under the slot, among those of its equations, that most entries test.
    fn from_entries(entries: Vec<Entry>) -> GuardIndex {
        let mut test_counts = FxHashMap::<usize, usize>::default();
        for (slot, _) in entries.iter().flat_map(|(_, equations)| equations) {
            *test_counts.entry(*slot).or_default() += 1;
        }
        let mut index = GuardIndex::default();
        let mut groups = BTreeMap::<usize, BTreeMap<i64, Vec<Entry>>>::new();
        for (command, mut equations) in entries {
            equations.sort_unstable_by_key(|(slot, _)| (test_counts[slot], *slot));
            match equations.pop() {
                Some((slot, value)) => groups
                    .entry(slot)
                    .or_default()
                    .entry(value)
                    .or_default()
                    .push((command, equations)),
                None => index.commands.push(command),
            }
        }
        for (slot, cases) in groups {
            let subtrees =
                cases.into_iter().map(|(value, it)| (value, GuardIndex::from_entries(it)));
            index.switches.push((slot, subtrees.collect()));
        }
        index
    }

    /// Passes to `add_commands` every command whose guard may hold or fail in `state`, and returns
    /// the work units used.
    pub fn find_candidates(&self, state: &[i64], add_commands: &mut impl FnMut(&[u32])) -> u64 {
        add_commands(&self.commands);
        let subtrees = self.switches.iter().filter_map(|(slot, cases)| cases.get(&state[*slot]));
        let subtree_work: u64 = subtrees.map(|it| it.find_candidates(state, add_commands)).sum();
        subtree_work + (self.commands.len() + self.switches.len()) as u64
    }
}

/// The operands of the nested conjunction `node`, in evaluation order.
pub fn list_conjuncts(node: &IrNode) -> Vec<&IrNode> {
    match node.op {
        Op::Logic(Connective::And) => node.operands.iter().flat_map(list_conjuncts).collect(),
        _ => vec![node],
    }
}

/// The slot and the value of `node`, if it equates a variable with an integer.
pub fn read_equation(node: &IrNode) -> Option<(usize, i64)> {
    let Op::Compare(comparators) = &node.op else { return None };
    let read_operands = |variable: &IrNode, value: &IrNode| match variable.op {
        Op::Local(slot) => Some((slot, value.as_constant()?.as_number().ok()?.to_i64()?)),
        _ => None,
    };
    match &node.operands[..] {
        [left, right] if **comparators == [Comparator::EQUAL] => {
            read_operands(left, right).or_else(|| read_operands(right, left))
        }
        _ => None,
    }
}

/// Whether `node` contains a partial operation, so that skipping it could hide an error.
pub fn may_fail(node: &IrNode) -> bool {
    let is_total =
        |it: &Operator| matches!(it, Operator::Add | Operator::Subtract | Operator::Multiply);
    let mut is_partial = false;
    visit_nodes(node, &mut |node| {
        is_partial |= match &node.op {
            Op::Arithmetic(operators) => !operators.iter().all(is_total),
            op => matches!(op, Op::Assert(_) | Op::BuiltIn(BuiltIn::Sqrt)),
        }
    });
    is_partial
}
