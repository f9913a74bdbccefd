//! Generates small MDPs with many ties, and solves them by enumerating stationary policies.

use proptest::prelude::*;
use proptest::sample::select;
use rlproof::math::Rational;

pub const STATE_COUNT: usize = 3;
/// The actions as declared, which is not their alphabetical order.
pub const ACTIONS: [&str; 3] = ["mid", "up", "down"];
/// The successor index that ends the episode.
const TERMINAL: usize = STATE_COUNT;
/// The states as tables. The first two differ only in order.
const TABLE_STATES: [&str; STATE_COUNT] =
    ["{up: 1, down: 1}", "{down: 1, up: 1}", "{up: 0, down: 1}"];

/// The index of an action for each state.
pub type Policy = [usize; STATE_COUNT];

/// The effect of one action in one state.
#[derive(Clone, Debug)]
struct Transition {
    reward: i64,
    /// Two successor indices, each with probability 1/2.
    successors: [usize; 2],
}

#[derive(Clone, Debug)]
pub struct TiedMdp {
    transitions: [[Transition; ACTIONS.len()]; STATE_COUNT],
    has_table_states: bool,
}

/// Generates an MDP whose rewards are 0, 1 or 2. If `is_episodic`, only a step that surely
/// terminates has a reward, so that undiscounted returns are finite and cycles tie with the actions
/// that collect them.
pub fn generate_mdp(is_episodic: bool) -> impl Strategy<Value = TiedMdp> {
    let parts = (select(&[0, 1, 1, 2][..]), 0..=TERMINAL, 0..=TERMINAL, prop::bool::weighted(0.75));
    let transition = parts.prop_map(move |(reward, first, second, is_deterministic)| {
        let successors = [first, if is_deterministic { first } else { second }];
        let has_reward = !is_episodic || successors == [TERMINAL; 2];
        Transition { reward: if has_reward { reward } else { 0 }, successors }
    });
    let transitions = prop::array::uniform3(prop::array::uniform3(transition));
    (transitions, any::<[bool; 2]>()).prop_map(
        |(mut transitions, [has_table_states, is_forward_only])| {
            // Without backward transitions, a search from a later state finds only part of the MDP.
            for (state, row) in transitions.iter_mut().enumerate().filter(|_| is_forward_only) {
                for transition in row {
                    transition.successors = transition.successors.map(|next| next.max(state));
                }
            }
            TiedMdp { transitions, has_table_states }
        },
    )
}

impl TiedMdp {
    /// The state with this index, in the language's syntax.
    pub fn format_state(&self, index: usize) -> String {
        if self.has_table_states { TABLE_STATES[index].to_owned() } else { index.to_string() }
    }

    /// Declares `M`, which starts at state 0; `Shaped(potential)`, which adds potential-based
    /// shaping to its rewards; and models whose bodies run queries or take models as arguments.
    pub fn format_declarations(&self, params: &str, discount: &str) -> String {
        let format_row = |row: &[Transition; ACTIONS.len()]| {
            let entries =
                ACTIONS.iter().zip(row).map(|(action, Transition { reward, successors })| {
                    format!("{action}: ({reward}, {successors:?})")
                });
            format!("{{{}}}", Vec::from_iter(entries).join(", "))
        };
        let rows = self.transitions.each_ref().map(format_row).join(", ");
        let states = [0, 1, 2].map(|index| self.format_state(index)).join(", ");
        let index = match self.has_table_states {
            true => "if s[up] == 0 then 2 else if argmax(s)[0] == up then 0 else 1",
            false => "s",
        };
        let actions = ACTIONS.join(", ");
        format!(
            "actions {actions}
            {params}
            objective reward, discount {discount}
            let rows = [{rows}]
            let S = [{states}]
            let get_index(s) = {index}
            mdp Shaped(potential) {{
              var s = S[0]
              step(a) {{
                let (payoff, successors) = rows[get_index(s)][a]
                let next ~ uniform(successors)
                reward payoff - potential[get_index(s)]
                if next == {TERMINAL} {{ terminate }}
                if potential[next] != 0 {{ reward {discount} * potential[next] }}
                s = S[next]
              }}
            }}
            let M = Shaped([0, 0, 0])
            policy Planner(model) {{ act(s) {{ choose optimal_actions(model, from: s)[0] }} }}
            mdp Option(model) {{
              var s = 0
              step(a) {{
                if a == up {{ reward 2 + optimal_value(model, from: S[1], horizon: 1); terminate }}
                if a == down {{ reward 1 }}
              }}
            }}
            policy Committed {{ act {{ choose optimal_actions(Option(M))[0] }} }}
            let is_blackwell(pi, model) = blackwell_optimal(pi, model)
            "
        )
    }

    /// The value of `policy` in each state.
    fn evaluate_policy(&self, policy: Policy, discount: &Rational) -> Vec<Rational> {
        let get_transition = |state: usize| &self.transitions[state][policy[state]];
        // A state that can reach no reward has value 0. Fixing that keeps the system regular.
        let mut reaches_reward = [false; STATE_COUNT + 1];
        for state in (0..STATE_COUNT * STATE_COUNT).map(|step| step % STATE_COUNT) {
            let Transition { reward, successors } = get_transition(state);
            reaches_reward[state] =
                *reward != 0 || successors.iter().any(|&next| reaches_reward[next]);
        }
        let mut matrix = vec![vec![Rational::from(0); STATE_COUNT + 1]; STATE_COUNT];
        for (state, row) in matrix.iter_mut().enumerate() {
            let Transition { reward, successors } = get_transition(state);
            (row[state], row[STATE_COUNT]) = (1.into(), (*reward).into());
            for &next in successors.iter().filter(|&&next| reaches_reward[next]) {
                row[next] = &row[next] - &(discount * &Rational::new(1, 2));
            }
        }
        // Gauss-Jordan elimination. An M-matrix needs no pivoting.
        for pivot in 0..STATE_COUNT {
            let pivot_row: Vec<Rational> =
                matrix[pivot].iter().map(|entry| entry / &matrix[pivot][pivot]).collect();
            for row in &mut matrix {
                *row = row.iter().zip(&pivot_row).map(|(x, y)| x - &(&row[pivot] * y)).collect();
            }
            matrix[pivot] = pivot_row;
        }
        matrix.iter().map(|row| row[STATE_COUNT].clone()).collect()
    }

    /// The optimal value of each state, and the policies that attain all of them, in lexicographic
    /// order.
    pub fn solve(&self, discount: &Rational) -> (Vec<Rational>, Vec<Policy>) {
        let policies = (0..27).map(|code| [code / 9, code / 3 % 3, code % 3]);
        let evaluated: Vec<(Policy, Vec<Rational>)> =
            policies.map(|policy| (policy, self.evaluate_policy(policy, discount))).collect();
        let find_maximum =
            |state: usize| evaluated.iter().map(|(_, values)| values[state].clone()).max().unwrap();
        let optimal_values: Vec<Rational> = (0..STATE_COUNT).map(find_maximum).collect();
        let optimal = evaluated.iter().filter(|(_, values)| *values == optimal_values);
        let optimal_policies = optimal.map(|(policy, _)| *policy).collect();
        (optimal_values, optimal_policies)
    }

    /// The indices of the states that some policy reaches from state 0, ascending.
    pub fn find_reachable_states(&self) -> Vec<usize> {
        let mut reachable = std::collections::BTreeSet::from([0]);
        for _ in 1..STATE_COUNT {
            let transitions =
                reachable.clone().into_iter().flat_map(|state| &self.transitions[state]);
            reachable.extend(transitions.flat_map(|transition| transition.successors));
            reachable.remove(&TERMINAL);
        }
        reachable.into_iter().collect()
    }
}
