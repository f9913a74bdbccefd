import json
from fractions import Fraction

import gymnasium
import pytest

import rlproof
from rlproof import Mdp


@pytest.mark.parametrize(
    ("name", "expected"), [("Taxi-v4", Fraction(793, 100)), ("CliffWalking-v1", -13)]
)
def test_undiscounted_value(name, expected):
    assert Mdp.from_gymnasium(gymnasium.make(name)).solve(discount=1).value == expected


def test_frozen_lake_equals_its_json_export(tmp_path):
    env = gymnasium.make("FrozenLake-v1")
    model = {"P": env.unwrapped.P, "start": env.unwrapped.initial_state_distrib}
    path = tmp_path / "lake.json"
    path.write_text(json.dumps(model, default=lambda array: array.tolist()))
    mdp, problem = Mdp.from_gymnasium(env), rlproof.load(path)
    assert mdp.solve(discount=1).value == Fraction(14, 17)
    assert mdp.solve(discount=0.99).values == [
        problem.eval("optimal_value(Model, discount: 0.99, from: s)", s=state)
        for state in range(16)
    ]


def test_tables_cover_unreachable_states():
    solution = Mdp.from_gymnasium(gymnasium.make("CliffWalking-v1")).solve(discount=1)
    # State 37 is on the cliff: up, ten steps right, and down.
    assert solution.values[37] == -12
    assert solution.action_values[36] == [-13, -113, -14, -14]
    assert solution.optimal_actions[0] == [1, 2]


def test_observation_and_statistics_wrappers_are_transparent():
    env = gymnasium.wrappers.FlattenObservation(gymnasium.make("CliffWalking-v1"))
    env = gymnasium.wrappers.RecordEpisodeStatistics(env)
    assert Mdp.from_gymnasium(env, start=35).solve(discount=1).value == -1


@pytest.mark.parametrize(
    ("make_environment", "message"),
    [
        (lambda: gymnasium.make("CartPole-v1"), "no transition table"),
        (lambda: gymnasium.make("Taxi-v4", fickle_passenger=True), "fickle_passenger"),
        (lambda: gymnasium.wrappers.ClipReward(gymnasium.make("Taxi-v4"), -1, 1), "ClipReward"),
        (lambda: gymnasium.wrappers.Autoreset(gymnasium.make("Taxi-v4")), "Autoreset"),
    ],
)
def test_environment_that_differs_from_its_table_is_rejected(make_environment, message):
    with pytest.raises(rlproof.BadInputError, match=message):
        Mdp.from_gymnasium(make_environment())
