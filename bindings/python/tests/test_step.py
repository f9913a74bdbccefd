from dataclasses import dataclass
from fractions import Fraction

import pytest

import rlproof
from rlproof import Mdp


def place_bet(capital, stake):
    """The gambler's problem of Sutton and Barto, example 4.3, with a goal of 4."""
    assert 0 < capital < 4
    outcomes = [(0.4, capital + stake), (0.6, capital - stake)]
    return [(p, state, int(state == 4), state in (0, 4)) for p, state in outcomes]


def test_gambler_plays_boldly():
    mdp = Mdp.from_step(place_bet, 1, lambda capital: range(1, min(capital, 4 - capital) + 1))
    solution = mdp.solve(discount=1)
    assert solution.value == Fraction(4, 25)
    assert solution.values == {
        0: 0,
        1: Fraction(4, 25),
        2: Fraction(2, 5),
        3: Fraction(16, 25),
        4: 0,
    }
    assert solution.optimal_actions == {0: [], 1: [1], 2: [2], 3: [1], 4: []}
    # The gambler's ruin formula with odds 3/2: (3/2 - 1) / ((3/2)^4 - 1).
    assert mdp.evaluate({1: 1, 2: 1, 3: 1}, discount=1).value == Fraction(8, 65)


@dataclass(frozen=True)
class Room:
    name: str


def test_any_hashable_is_a_state_and_function_may_list_the_actions():
    def list_choices(room):
        return {"stay": [(1, room, len(room.name))], None: [(1, Room("hall"), 0)]}

    mdp = Mdp.from_step(list_choices, {Room("a"): 0.5, Room("hall"): 0.5})
    solution = mdp.solve(discount="1/2")
    assert solution.value == 6
    assert solution.action_values[Room("a")] == {"stay": 3, None: 4}


def test_named_states_and_actions_are_symbols_in_eval():
    mdp = Mdp.from_step(lambda state, action: [(1, action, state == "up")], "down", ["up", "down"])
    problem = rlproof.parse("actions up, down\nobjective reward, discount 1/2")
    assert problem.eval("value(always(up), M, from: up)", M=mdp) == 2


def test_infinite_state_space_is_undecided():
    with pytest.raises(rlproof.UndecidedError, match="max_states=50"):
        Mdp.from_step(lambda state, _: [(1, state + 1, 0)], 0, ["go"], max_states=50)


@pytest.mark.parametrize(
    ("outcomes", "message"),
    [
        (None, "expected a list"),
        ((0, 1, True), r"expected `\(probability"),
        ([(1, [0], 0)], "not hashable"),
        ([(0, 0, 0)], "sum to 0"),
        ([(0.5, 0, 0)], "state 0 and action go sums to 0.5"),
        ([], "no available action"),
    ],
)
def test_invalid_outcomes_are_rejected(outcomes, message):
    with pytest.raises(rlproof.BadInputError, match=message):
        Mdp.from_step(lambda *_: outcomes, 0, ["go"])
