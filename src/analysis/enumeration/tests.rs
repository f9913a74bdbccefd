use super::*;
use crate::analysis::test_support::{create_mdp, with_analysis};

#[test]
fn history_count_is_a_power_of_the_alphabet_size() {
    with_analysis(|analysis| {
        let (actions, observations) = ([0, 1].map(Value::from), [2, 3, 4].map(Value::from));
        let alphabet = Alphabet { actions: &actions, observations: &observations };
        let histories = list_histories(analysis, alphabet, 2).unwrap();
        assert_eq!(histories.as_list().unwrap().len(), 36);
    });
}

#[test]
fn stationary_policies_use_only_available_actions() {
    with_analysis(|analysis| {
        // State 0 has three actions, and state 1 has two.
        let rows = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 2)]
            .map(|(state, action)| (state, action, (1, 1), 0, Some(1 - state)));
        let policies = list_stationary_policies(analysis, &create_mdp("Pair", 3, &rows)).unwrap();
        assert_eq!(policies.unwrap().as_list().unwrap().len(), 6);
    });
}
