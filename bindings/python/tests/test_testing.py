import math
from fractions import Fraction

import mdptoolbox.example
import mdptoolbox.mdp
import pytest

from rlproof import Mdp
from rlproof.testing import assert_policy_optimal, assert_values_close


def solve_bandit(rewards):
    return Mdp.from_arrays([[[1]]] * len(rewards), [rewards]).solve(discount=0.5)


def test_policy_iteration_passes():
    transitions, rewards = mdptoolbox.example.forest(S=20)
    solver = mdptoolbox.mdp.PolicyIteration(transitions, rewards, 0.9)
    solver.run()
    solution = Mdp.from_arrays(transitions, rewards).solve(discount=0.9)
    assert_values_close(solver.V, solution, atol=1e-10)
    assert_policy_optimal(solver.policy, solution)


def test_value_error_names_the_state_and_the_gap():
    solution = Mdp.from_arrays([[[1, 0], [0, 1]]], [1, 2]).solve(discount=0.5)
    assert_values_close([2, 4.25], solution, atol=0.25)
    assert_values_close({0: 2, 1: 4.25}, solution, atol=0, rtol="1/16")
    with pytest.raises(AssertionError, match=r"state 1 has value 4\.25.*the gap is 1/4"):
        assert_values_close([2.125, 4.25], solution)
    with pytest.raises(AssertionError, match="state 0 has value nan"):
        assert_values_close([math.nan, 4], solution)
    with pytest.raises(AssertionError, match="no entry for state 1"):
        assert_values_close({0: 2}, solution)


@pytest.mark.parametrize("policy", [[0], [2], [[0.5, 0, 0.5]]])
def test_any_tie_is_optimal(policy):
    assert_policy_optimal(policy, solve_bandit([1, 0, 1]))


def test_gap_below_float_precision_fails():
    gap = Fraction(1, 10**30)
    solution = solve_bandit([1, 1 - gap])
    with pytest.raises(AssertionError, match=f"state 0 .*the gap is {gap}") as caught:
        assert_policy_optimal([1], solution)
    assert (caught.value.state, caught.value.gap) == (0, gap)
    # The gap recurs at every step, so the value falls short by twice as much.
    assert_policy_optimal([1], solution, atol=2 * gap)
    with pytest.raises(AssertionError, match="under `policy`"):
        assert_policy_optimal([1], solution, atol=gap)


def test_greedy_policy_that_never_collects_the_reward_fails():
    choices = {"wait": [(1, "start", 0)], "finish": [(1, "end", 1, True)]}
    solution = Mdp.from_step(lambda _: choices, "start").solve(discount=1)
    assert solution.optimal_actions["start"] == ["wait", "finish"]
    assert_policy_optimal({"start": "finish"}, solution)
    with pytest.raises(AssertionError, match="state 'start' .*the gap is 1 "):
        assert_policy_optimal({"start": "wait"}, solution)


def test_incomplete_policy_and_unavailable_action_fail():
    solution = solve_bandit([1, -math.inf])
    with pytest.raises(AssertionError, match="unavailable action 1"):
        assert_policy_optimal([1], solution)
    with pytest.raises(AssertionError, match="no entry for state 0"):
        assert_policy_optimal({}, solution)
