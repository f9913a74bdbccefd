//! Small random models and policies, written in the language.

use proptest::prelude::*;

pub const STATE_COUNT: usize = 3;

/// One outcome of a step.
#[derive(Clone, Debug)]
struct Outcome {
    weight: u32,
    next: usize,
    observation: usize,
    payoff: i32,
    ends: bool,
}

/// For each state and each of two actions, its outcomes.
#[derive(Clone, Debug)]
pub struct Model {
    rows: Vec<Vec<Outcome>>,
    pub is_loss: bool,
}

pub fn generate_model() -> impl Strategy<Value = Model> {
    let parts = (1..4_u32, 0..STATE_COUNT, 0..2_usize, -2..4, prop::bool::weighted(0.15));
    let outcome = parts.prop_map(|(weight, next, observation, payoff, ends)| Outcome {
        weight,
        next,
        observation,
        payoff,
        ends,
    });
    let rows = prop::collection::vec(prop::collection::vec(outcome, 1..4), 2 * STATE_COUNT);
    (rows, any::<bool>()).prop_map(|(rows, is_loss)| Model { rows, is_loss })
}

impl Model {
    /// Declares the MDP `Seen` and the POMDP `Hidden`, which have the same transitions. With
    /// probability `reset_probability` a step goes to state 0 instead.
    pub fn format_declarations(
        &self,
        params: &str,
        objective: &str,
        reset_probability: &str,
    ) -> String {
        let format_row = |outcomes: &Vec<Outcome>| {
            let sum: u32 = outcomes.iter().map(|outcome| outcome.weight).sum();
            let format_entry = |Outcome { weight, next, observation, payoff, ends }: &Outcome| {
                format!("({next}, {observation}, {payoff}, {ends}): {weight}/{sum}")
            };
            format!("{{{}}}", outcomes.iter().map(format_entry).collect::<Vec<_>>().join(", "))
        };
        let rows = self.rows.iter().map(format_row).collect::<Vec<_>>().join(",\n");
        let sense = if self.is_loss { "loss" } else { "reward" };
        let format_step = |observe: &str| {
            format!(
                "step(a) {{
                  let (next, o, pay, ends) ~ rows[2 * s + a]
                  s ~ {{next: 1 - {reset_probability}, 0: {reset_probability}}}
                  {sense} pay; {observe}
                  if ends {{ terminate }}
                }}"
            )
        };
        let (mdp_step, pomdp_step) = (format_step(""), format_step("observe o"));
        format!(
            "actions 0..1\nobservations 0..1\n{params}\nobjective {sense}, {objective}
            let rows = [{rows}]
            mdp Seen {{ var s = 0; {mdp_step} }}
            environment Hidden {{ var s ~ {{0: 1/3, 1: 2/3}}; {pomdp_step} }}\n"
        )
    }
}

/// Generates `Agent`, a stochastic policy with one random bit of memory.
pub fn generate_policy() -> impl Strategy<Value = String> {
    prop::array::uniform4(0..5).prop_map(|[start, first, second, switch]| {
        format!(
            "policy Agent {{
              var bit ~ flip({start}/4)
              act {{ let one ~ flip(if bit then {first}/4 else {second}/4); choose if one then 1 else 0 }}
              update(a, o) {{ if a == 1 {{ bit ~ flip({switch}/4) }} }}
            }}\n"
        )
    })
}
