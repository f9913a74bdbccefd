import json
import math
from fractions import Fraction

import mdptoolbox.example
import numpy as np
import pytest
from scipy import sparse

import rlproof
from rlproof import Mdp

P, R = mdptoolbox.example.forest()
# The values in the MDP Toolbox's documentation, at discount 0.9.
FOREST_VALUES = [Fraction("26.244"), Fraction("29.484"), Fraction("33.484")]
TRANSITION_REWARDS = np.repeat(R.T[:, :, None], 3, axis=2)
PAIR_INDICES = {"s_indices": [0, 0, 1, 1, 2, 2], "a_indices": [0, 1, 0, 1, 0, 1]}


@pytest.mark.parametrize(
    ("transitions", "rewards", "options"),
    [
        (P, R, {}),
        (P.tolist(), R.astype(int).tolist(), {}),
        (list(P), TRANSITION_REWARDS, {}),
        ([[[Fraction(str(x)) for x in row] for row in matrix] for matrix in P], R, {}),
        (P.astype(str), R, {}),
        (*mdptoolbox.example.forest(is_sparse=True), {}),
        (
            [sparse.csc_array(it) for it in P],
            [sparse.coo_array(it) for it in TRANSITION_REWARDS],
            {},
        ),
        (P.swapaxes(0, 1), R, {}),
        (P.swapaxes(0, 1).reshape(6, 3), R.ravel(), PAIR_INDICES),
        (sparse.csr_matrix(P.swapaxes(0, 1).reshape(6, 3)), R.ravel(), PAIR_INDICES),
    ],
)
def test_every_layout_gives_the_forest_values(transitions, rewards, options):
    solution = Mdp.from_arrays(transitions, rewards, **options).solve(discount=0.9)
    assert solution.values == FOREST_VALUES
    assert solution.optimal_actions == [[0], [0], [0]]


def test_square_arrays_need_a_layout():
    # QuantEcon's example from Puterman, section 3.1.
    transitions, rewards = [[(0.5, 0.5), (0, 1)], [(0, 1), (0.5, 0.5)]], [[5, 10], [-1, -math.inf]]
    mdp = Mdp.from_arrays(transitions, rewards, layout="quantecon")
    solution = mdp.solve(discount=0.95)
    assert solution.values == [Fraction(-60, 7), -20]
    assert solution.action_values[1] == [-20, -math.inf]
    with pytest.raises(rlproof.BadInputError, match="fits both layouts"):
        Mdp.from_arrays([[(1, 0), (1, 0)], [(0, 1), (0, 1)]], [[0, 1], [2, 3]])


@pytest.mark.parametrize(
    "row",
    [
        [0.1, 0.2, 0.7],
        [1 / 3, 1 - 2 / 3, 1 / 3],
        [0.99995, 1 - 0.99995, 0.0],
        [0.9, 0.1, 1 - 0.9 - 0.1],
        [0.333333] * 3,
        np.float32([0.1, 0.2, 0.7]).tolist(),
        np.random.default_rng(0).dirichlet([1, 1, 1]).tolist(),
    ],
)
def test_floats_mean_what_they_mean_in_json(row, tmp_path):
    model = {"P": [[row] * 3], "R": [0.1 + 0.05, math.pi, 1e-7]}
    path = tmp_path / "model.json"
    path.write_text(json.dumps(model))
    expected = rlproof.load(path).eval("optimal_state_values(Model, discount: 1/2)")
    solution = Mdp.from_arrays(np.array(model["P"]), np.array(model["R"])).solve(discount=0.5)
    assert dict(enumerate(solution.values)) == expected


def test_discount_below_one_is_not_rounded_to_one():
    assert Mdp.from_arrays([[[1]]], [1]).solve(discount=1 - 2**-53).values == [10**16]


def test_large_integers_beside_floats_stay_exact():
    mdp = Mdp.from_arrays([[[1, 0], [0, 1]]], [10**30 + 1, 0.5])
    assert mdp.solve(discount=0).values == [10**30 + 1, Fraction(1, 2)]


@pytest.mark.parametrize(
    ("transitions", "rewards", "options", "message"),
    [
        ([[[0.5, 0.4], [0, 1]]], [0, 0], {}, "state 0 and action 0 sums to 0.9"),
        ([[[1, 0], [0, 0]]], [0, 0], {}, "state 1 and action 0 sums to 0"),
        ([[["0.999999", 0], [0, 1]]], [0, 0], {}, "sums to 999999/1000000"),
        ([[[1.5, -0.5], [0, 1]]], [0, 0], {}, "negative"),
        ([[[1, Fraction(-1, 10**30)], [0, 1]]], [0, 0], {}, "negative"),
        ([[[math.nan, 1], [0, 1]]], [0, 0], {}, "state 0 and action 0.*NaN"),
        ([[[1, None], [0, 1]]], [0, 0], {}, "expected a number in `P`, found None"),
        ([[[1, 0], [1]]], [0, 0], {}, "expected a number in `P`"),
        ([[[1]]], [math.inf], {}, "payoffs of the row of state 0 and action 0"),
        ([[[1]]], [-math.inf], {}, "state 0 has no available action"),
        (P, R.T, {}, r"`R` has shape \(2, 3\)"),
        (P, R, {"layout": "quantecon"}, "expected"),
        ([], [], {}, "shape"),
        (P, R, {"start": 3}, "3 in `start` is not a state"),
        (P, R, {"start": [0.5, 0.5]}, "`start` has length 2"),
        (P, R, {"start": {0: 0.5}}, "`start` sums to 0.5"),
        ([[1], [1]], [0, 0], {"s_indices": [0, 0], "a_indices": [0, 0]}, "twice"),
    ],
)
def test_invalid_arrays_are_rejected(transitions, rewards, options, message):
    with pytest.raises(rlproof.BadInputError, match=message):
        Mdp.from_arrays(transitions, rewards, **options)


def test_value_needs_a_start():
    assert Mdp.from_arrays(P, R, start=[0.5, 0, 0.5]).solve(0.9).value == Fraction("29.864")
    with pytest.raises(rlproof.BadInputError, match="no `start`"):
        _ = Mdp.from_arrays(P, R).solve(0.9).value


def test_horizon_and_losses():
    assert Mdp.from_arrays(P, R).solve(1, horizon=1).values == [0, 1, 4]
    solution = Mdp.from_arrays(P, -R, payoff="loss").solve(0.9)
    assert solution.values == [-value for value in FOREST_VALUES]
    assert solution.optimal_actions == [[0], [0], [0]]


def test_divergent_return_is_an_error():
    with pytest.raises(rlproof.BadInputError):
        Mdp.from_arrays(P, R).solve(discount=1)


@pytest.mark.parametrize(
    "policy",
    [[1, 1, 1], np.ones(3, dtype=int), np.array([[0.0, 1.0]] * 3), {0: 1, 1: {1: 1}, 2: [0, 1]}],
)
def test_evaluate_accepts_arrays_and_dicts(policy):
    assert Mdp.from_arrays(P, R).evaluate(policy, discount=0.9).values == [0, 1, 2]


@pytest.mark.parametrize(
    ("policy", "message"),
    [([0, 0], "length 2"), ([0, 0, 2], "not an action"), ([[0.5, 0.4]] * 3, "sums to 0.9")],
)
def test_invalid_policy_is_rejected(policy, message):
    with pytest.raises(rlproof.BadInputError, match=message):
        Mdp.from_arrays(P, R).evaluate(policy, discount=0.9)


def test_mdp_is_a_variable_of_eval():
    mdp = Mdp.from_arrays(P, R, start=0)
    problem = rlproof.parse("param gamma in [0, 1)\nobjective reward, discount gamma")
    assert problem.eval("optimal_value(M)", M=mdp)(0.9) == FOREST_VALUES[0]
    assert problem.eval("optimal(always(0), M)", M=mdp, gamma="9/10") is True
    with pytest.raises(rlproof.BadInputError, match="the objective is `loss`"):
        rlproof.parse("objective loss, discount 1/2").eval("optimal_value(M)", M=mdp)
