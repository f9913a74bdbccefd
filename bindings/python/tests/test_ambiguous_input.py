"""Input with two readings has the documented one, or is an error."""

from fractions import Fraction

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv

import rlproof
from rlproof import BadInputError, Mdp


@pytest.mark.parametrize("method", ["step", "reset"])
def test_overridden_environment_method_is_rejected(method):
    subclass = type("ShapedLake", (FrozenLakeEnv,), {method: lambda *_: None})
    patched_core, patched_wrapper = FrozenLakeEnv(), gymnasium.make("FrozenLake-v1")
    for env in (patched_core, patched_wrapper):
        setattr(env, method, lambda *_: None)
    for env in (subclass(), patched_core, patched_wrapper):
        with pytest.raises(BadInputError, match=f"overrides `{method}`|the wrapper TimeLimit"):
            Mdp.from_gymnasium(env)


def test_subclass_with_inherited_methods_is_accepted():
    env = type("RenamedLake", (FrozenLakeEnv,), {})()
    assert Mdp.from_gymnasium(env).solve(1).value == Fraction(14, 17)
    assert Mdp.from_step(lambda state: env.P[state], 0).solve(1).value == Fraction(14, 17)


def test_equal_states_with_different_outcomes_are_rejected():
    def get_outcomes(state, _action):
        return [(1, "end", 5, True)] if state is True else [(1, True, 0)]

    with pytest.raises(BadInputError, match="states 1 and True are equal"):
        Mdp.from_step(get_outcomes, 1, ["go"])


def test_equal_states_with_equal_outcomes_are_merged():
    mdp = Mdp.from_step(lambda state, _: [(1, (not state[0],), state[0])], (0,), ["go"])
    assert mdp.solve(0.5).values == {(0,): Fraction(2, 3), (1,): Fraction(4, 3)}


@pytest.mark.parametrize(
    "actions", [[True, False], [1, 0], {"up", "down"}, lambda _: [2, 1], [(0, 1), (1, 0)]]
)
def test_ambiguous_probability_list_is_rejected(actions):
    mdp = Mdp.from_step(lambda state, _: [(1, state, 0)], 0, actions)
    with pytest.raises(BadInputError, match="ambiguous"):
        mdp.evaluate({0: np.array([1, 0])}, 0.5)


@pytest.mark.parametrize(("actions", "expected"), [([2, 1], 2), (lambda _: [1, 0], 0)])
def test_unambiguous_probability_list_is_accepted(actions, expected):
    mdp = Mdp.from_step(lambda state, action: [(1, state, action)], 0, actions)
    assert mdp.evaluate({0: [1, 0]}, 0).value == expected


def test_integer_matrix_is_not_promoted_to_float():
    rewards = [np.array([[2**60 + 1]]), np.array([[0.5]])]
    assert Mdp.from_arrays([np.eye(1)] * 2, rewards).solve(0).values == [2**60 + 1]


def test_masked_reward_is_rejected():
    with pytest.raises(BadInputError, match="masked"):
        Mdp.from_arrays([[[1]], [[1]]], np.ma.array([[1.0, 5.0]], mask=[[False, True]]))


def test_payoff_kind_is_checked_inside_an_array(job):
    models = np.array([Mdp.from_arrays([[[1]]], [1], start=0, payoff="loss")])
    with pytest.raises(BadInputError, match="payoff='loss'"):
        job.eval("optimal_value(models[0])", models=models, gamma=0.5)


@pytest.mark.parametrize("name", ["budget", "timeout"])
def test_limit_with_the_name_of_a_parameter_is_rejected(name):
    source = f"param {name} in [0, 9]\nclaim {name} > 0"
    with pytest.raises(BadInputError, match="ambiguous"):
        rlproof.parse(source, **{name: 1})
    assert rlproof.parse(source).check(**{name: 1}).ok


def test_piecewise_ignores_later_mutation_of_a_variable(job):
    weights = [2]
    function = job.eval("gamma * weights[0]", weights=weights)
    weights[0] = 100
    assert function(0.5) == 1


def test_interval_reads_a_float_as_eval_does():
    assert 0.1 in rlproof.Interval(Fraction(0), Fraction(1, 10))
    assert 0.1 not in rlproof.Interval(Fraction(1, 10), Fraction(1), is_low_closed=False)


def test_keyword_matches_a_parameter_that_python_normalizes():
    problem = rlproof.parse("param ϵ in [0, 1]\nclaim ϵ > 0")
    assert problem.eval("2 * ϵ", ϵ=1) == 2
    assert problem.eval("2 * ϵ")(ϵ=1) == 2
    assert problem.check(ϵ=1).ok


def test_equal_closed_forms_are_not_reported_unequal(job):
    with pytest.raises(rlproof.UndecidedError):
        _ = job.eval("ln(6)") == job.eval("ln(2) + ln(3)")
    with pytest.raises(rlproof.UndecidedError):
        bool(job.eval("ln(6) - ln(2) - ln(3)"))
    assert job.eval("ln(6)") not in (job.eval("ln(5)"), job.eval("ln(6) / 10^60"), 0, None)
    assert job.eval("sqrt(2)") == job.eval("sqrt(8) / 2")
    assert len({job.eval("sqrt(2)"), job.eval("sqrt(2)")}) == 1
