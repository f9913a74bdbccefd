//! The algorithms of `std`, against their definitions computed in Rust.

use proptest::prelude::*;
use rlproof::math::Rational;

use crate::support::{assert_as_written, assert_input_error, create_seeded_config};

/// The states are 0 to 2, and this is the terminal one.
const TERMINAL: usize = 3;

/// A state, an action, a reward and the next state.
type Transition = (usize, usize, i64, usize);
type Episode = Vec<Transition>;

fn generate_episodes() -> impl Strategy<Value = Vec<Episode>> {
    let link_steps = |steps: Vec<(usize, usize, i64)>| {
        let next_states = steps.iter().skip(1).map(|step| step.0).chain([TERMINAL]);
        steps.iter().zip(next_states).map(|(&(s, a, r), next)| (s, a, r, next)).collect()
    };
    let episode = prop::collection::vec((0..TERMINAL, 0..2_usize, -3..4_i64), 1..6);
    prop::collection::vec(episode.prop_map(link_steps), 1..4)
}

fn get_step_size() -> Rational {
    Rational::new(1, 3)
}

fn get_discount() -> Rational {
    Rational::new(4, 5)
}

fn create_initial_values() -> Vec<Rational> {
    [1, 2, 3, 0].map(Rational::from).to_vec()
}

fn compute_n_step_return(values: &[Rational], suffix: &[Transition], n: usize) -> Rational {
    let steps = &suffix[..n.min(suffix.len())];
    let estimate = values[steps[steps.len() - 1].3].clone();
    steps.iter().rev().fold(estimate, |later, step| Rational::from(step.2) + get_discount() * later)
}

fn run_n_step_td(episodes: &[Episode], n: usize) -> Vec<Rational> {
    let mut values = create_initial_values();
    for episode in episodes {
        for (time, &(state, ..)) in episode.iter().enumerate() {
            let error = compute_n_step_return(&values, &episode[time..], n) - &values[state];
            values[state] += get_step_size() * error;
        }
    }
    values
}

/// TD(1/2), with each trace computed from the times of the earlier visits.
fn run_td_lambda(episodes: &[Episode]) -> Vec<Rational> {
    let (mut values, decay) = (create_initial_values(), get_discount() * Rational::new(1, 2));
    for episode in episodes {
        for time in 0..episode.len() {
            let error =
                compute_n_step_return(&values, &episode[time..], 1) - &values[episode[time].0];
            for (visit_time, visit) in episode[..=time].iter().enumerate() {
                values[visit.0] += get_step_size() * &error * decay.pow((time - visit_time) as i64);
            }
        }
    }
    values
}

/// The weighted mean of the n-step returns, for λ = 1/2.
fn compute_lambda_return(suffix: &[Transition]) -> Rational {
    let get_weight = |n: usize| Rational::new(1, 2).pow(n.min(suffix.len() - 1) as i64);
    (1..=suffix.len())
        .map(|n| get_weight(n) * compute_n_step_return(&create_initial_values(), suffix, n))
        .sum()
}

fn compute_mean_return(episodes: &[Episode], state: usize, visit_limit: usize) -> Rational {
    let mut returns = Vec::new();
    for episode in episodes {
        let times = (0..episode.len()).filter(|&time| episode[time].0 == state).take(visit_limit);
        returns.extend(times.map(|time| {
            compute_n_step_return(&create_initial_values(), &episode[time..], usize::MAX)
        }));
    }
    returns.iter().sum::<Rational>() / Rational::from(returns.len())
}

/// The flattened Q-table. `estimate` maps the next state's Q-values and the next action to a value.
fn run_control(
    episodes: &[Episode],
    estimate: impl Fn(&[Rational], usize) -> Rational,
) -> Vec<Rational> {
    let mut table = [0, 1, 2, 0, 1, 2].map(Rational::from).to_vec();
    for episode in episodes {
        for (time, &(state, action, reward, next)) in episode.iter().enumerate() {
            let later = episode.get(time + 1).map(|step| estimate(&table[2 * next..][..2], step.1));
            let error = Rational::from(reward) + get_discount() * later.unwrap_or_default()
                - &table[2 * state + action];
            table[2 * state + action] += get_step_size() * error;
        }
    }
    table
}

fn format_list(numbers: impl IntoIterator<Item = Rational>) -> String {
    format!(
        "[{}]",
        numbers.into_iter().map(|number| number.to_string()).collect::<Vec<_>>().join(", ")
    )
}

fn format_problem(episodes: &[Episode], sense: &str, claims: &[(&str, Vec<Rational>)]) -> String {
    let format_claim = |(call, expected): &(&str, Vec<Rational>)| {
        format!("claim list_entries({call}) == {}\n", format_list(expected.clone()))
    };
    format!(
        "import \"std\"
        objective {sense}
        let episodes = {episodes:?}
        let V = {{s: s + 1 for s in 0..2}}
        let Q = {{(s, a): (2 * s + a) % 3 for s in 0..2 for a in 0..1}}
        let list_entries(table) = [table[key] for key in table]
        {}",
        claims.iter().map(format_claim).collect::<String>()
    )
}

proptest! {
    #![proptest_config(create_seeded_config(20))]

    #[test]
    fn prediction_matches_its_definition(episodes in generate_episodes(), n in 1..4_usize) {
        let keep_live = |values: Vec<Rational>| values[..TERMINAL].to_vec();
        let text = format_problem(&episodes, "reward", &[
            ("td_zero(V, episodes, 1/3, 4/5)", keep_live(run_n_step_td(&episodes, 1))),
            (&format!("n_step_td(V, episodes, {n}, 1/3, 4/5)"), keep_live(run_n_step_td(&episodes, n))),
            ("n_step_td(V, episodes, inf, 1/3, 4/5)", keep_live(run_n_step_td(&episodes, usize::MAX))),
            ("td_lambda(V, episodes, 1/2, 1/3, 4/5)", keep_live(run_td_lambda(&episodes))),
        ]);
        let (first, state) = (&episodes[0], episodes[0][0].0);
        let suffixes = || (0..first.len()).map(|time| &first[time..]);
        assert_as_written(&format!(
            "{text}claim n_step_returns(V, episodes[0], {n}, 4/5) == {}
            claim lambda_returns(V, episodes[0], 1/2, 4/5) == {}
            claim first_visit_monte_carlo(episodes, 4/5)[{state}] == {}
            claim every_visit_monte_carlo(episodes, 4/5)[{state}] == {}
            let batch = batch_td(episodes, 4/5)
            claim all(
              sum(r + 4/5 * (if t == {TERMINAL} then 0 else batch[t]) - batch[s]
                for episode in episodes for (s, _, r, t) in episode if s == state) == 0
              for state in 0..2)",
            format_list(suffixes().map(|suffix| compute_n_step_return(&create_initial_values(), suffix, n))),
            format_list(suffixes().map(compute_lambda_return)),
            compute_mean_return(&episodes, state, 1),
            compute_mean_return(&episodes, state, usize::MAX),
        ));
    }

    #[test]
    fn control_matches_its_definition(episodes in generate_episodes(), is_loss in any::<bool>()) {
        let find_best = |row: &[Rational]| usize::from((row[1] > row[0]) != is_loss);
        let mix_actions = |row: &[Rational], likely: usize| {
            Rational::new(3, 4) * &row[likely] + Rational::new(1, 4) * &row[1 - likely]
        };
        assert_as_written(&format_problem(&episodes, if is_loss { "loss" } else { "reward" }, &[
            ("sarsa(Q, episodes, 1/3, 4/5)", run_control(&episodes, |row, action| row[action].clone())),
            ("q_learning(Q, episodes, 1/3, 4/5)", run_control(&episodes, |row, _| row[find_best(row)].clone())),
            (
                "expected_sarsa(Q, episodes, {s: {0: 1/4, 1: 3/4} for s in 0..2}, 1/3, 4/5)",
                run_control(&episodes, |row, _| mix_actions(row, 1)),
            ),
            (
                "epsilon_greedy_expected_sarsa(Q, episodes, 1/2, 1/3, 4/5)",
                run_control(&episodes, |row, _| mix_actions(row, find_best(row))),
            ),
        ]));
    }
}

#[test]
fn sarsa_needs_the_action_after_a_truncated_episode() {
    let declarations = "import \"std\"\nlet Q = {(0, 0): 0, (1, 0): 2, (1, 1): 6}\n";
    assert_as_written(&format!(
        "{declarations}claim sarsa(Q, [[(0, 0, 1, 1, 1)]], 1, 1/2)[(0, 0)] == 4"
    ));
    assert_input_error(declarations, "show sarsa(Q, [[(0, 0, 1, 1)]], 1, 1/2)", "fifth component");
}

#[test]
fn dynamic_programming_matches_explicit_backups() {
    assert_as_written(
        "import \"std\"
        actions gamble, cash
        objective reward, discount 0.95, normalized
        mdp Two {
          var s = 1
          step(a) {
            require s == 1 or a == gamble
            if s == 2 { reward -1 } else if a == gamble { reward 5; s ~ uniform(1..2) } else { reward 10; s = 2 }
          }
        }
        let Cash = stationary({1: cash, 2: gamble})
        let iterates = value_iteration(Two, {1: 0, 2: 0}, 30)
        let apply_backup(V) = {1: max(5 + 0.95 * (V[1] + V[2]) / 2, 10 + 0.95 * V[2]), 2: -1 + 0.95 * V[2]}
        claim len(iterates) == 31 and iterates[0] == {1: 0, 2: 0}
        claim all(iterates[k] == apply_backup(iterates[k - 1]) for k in 1..30)
        claim policy_evaluation(Cash, Two, {1: 0, 2: 0}, 2)[2] == {1: 9.05, 2: -1.95}
        claim [value(pi, Two, normalized: false) for pi in policy_iteration(Cash, Two)] == [-9, -60/7]
        claim td_fixed_point(Cash, Two, {1: [1, 0], 2: [1, 1]}, {1: 1, 2: 3}) == [-9, -11]",
    );
}

#[test]
fn chain_fixed_point_matches_the_explicit_system() {
    assert_as_written(
        "import \"std\"
        param gamma in [0, 1)
        objective reward, discount gamma
        let P = [{0: 1/2, 1: 1/2}, {0: 1/4, 2: 3/4}, {0: 1/2, 2: 1/2}]
        mdp Chain { var s = 0; step { reward [1, 0, 2][s]; s ~ P[s] } }
        let determinant = 80 - 100 * gamma + 23 * gamma^2
        claim chain_td_fixed_point(Chain, [[1, 0], [1, 1], [0, 2]], stationary_distribution(Chain)) ==
          [8 * (4 + 3 * gamma) / determinant, 8 * (8 - 5 * gamma) / determinant]",
    );
}

/// The expected number of pulls of the second arm in `step_count` steps of UCB1, in floating point.
fn count_second_arm_pulls(pulls: [f64; 2], wins: [f64; 2], step_count: u32) -> f64 {
    if step_count == 0 {
        return pulls[1];
    }
    let indices = [0, 1].map(|arm| match pulls[arm] == 0.0 {
        true => f64::INFINITY,
        false => wins[arm] / pulls[arm] + (2.0 * (pulls[0] + pulls[1]).ln() / pulls[arm]).sqrt(),
    });
    let best_arms: Vec<usize> = (0..2).filter(|&arm| indices[arm] >= indices[1 - arm]).collect();
    let pull_arm = |&arm: &usize| {
        let (mut pulls, mut more_wins, mean) = (pulls, wins, [0.7, 0.4][arm]);
        pulls[arm] += 1.0;
        more_wins[arm] += 1.0;
        mean * count_second_arm_pulls(pulls, more_wins, step_count - 1)
            + (1.0 - mean) * count_second_arm_pulls(pulls, wins, step_count - 1)
    };
    best_arms.iter().map(pull_arm).sum::<f64>() / best_arms.len() as f64
}

#[test]
fn ucb_regret_matches_a_tree_enumeration() {
    let expected = 0.3 * count_second_arm_pulls([0.0; 2], [0.0; 2], 9);
    assert_as_written(&format!(
        "import \"std\"
        actions 0..1
        observations 0..1
        objective reward, horizon 9
        reward {{0: 0, 1: 1}}
        environment Bandit {{ step(a) {{ observe ~ [{{1: 0.7, 0: 0.3}}, {{1: 0.4, 0: 0.6}}][a] }} }}
        claim abs(regret(UCB1, Bandit) - {expected}) < 1e-12
        claim regret(UCB(sqrt(2)), Bandit) == regret(UCB1, Bandit)
        claim regret(UCB(0), Bandit) == regret(EmpiricalGreedy, Bandit)"
    ));
}
