//! The queries about states, on grids of 25 and of 2,500 states.

pub const MODEL_FILE: &str = "benches/models/state-queries.rlp";

/// Each query, with `$n` for the side of the grid.
const TEMPLATES: &[&str] = &[
    "len(state_values(Random, Grid($n, true)))",
    "len(action_values(Random, Grid($n, true)))",
    "len(optimal_state_values(Grid($n, true)))",
    "len(optimal_action_values(Grid($n, true)))",
    "len(optimal_state_values(Grid($n, true), horizon: 50, terminal: create_values($n)))",
    "greedy(create_values($n), Grid($n, true))",
    "len([available_actions(Grid($n, true), s) for s in states(Grid($n, true))])",
    "policy_memory(Counter, [(north, (0, 0)) for t in 1..$n * $n])",
    "len(state_distribution(Random, Grid($n, true), at: 100))",
    "len(stationary_distribution(Drift, Grid($n, false)))",
    "len(occupancy(Random, Grid($n, true)))",
    "len(occupancy(Random, Grid($n, true), horizon: 100))",
    "reach_probability(Drift, Grid($n, true), [($n, $n)])",
    "max_reach_probability(Grid($n, true), [($n, $n)], within: 4 * $n)",
    "max_reach_probability(Grid($n, true), [($n, $n)])",
    "min_reach_probability(Grid($n, true), [($n, $n)])",
    "hitting_time(Random, Grid($n, false), [($n, $n)])",
    "return_time(Random, Grid($n, false), (1, 1))",
];

pub fn list_queries() -> impl Iterator<Item = String> {
    TEMPLATES.iter().flat_map(|template| ["5", "50"].map(|side| template.replace("$n", side)))
}
