"""The common form of an MDP from any source."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from ._convert import Number, convert_number
from ._errors import BadInputError

Payoff: TypeAlias = Literal["reward", "loss"]
Outcome: TypeAlias = tuple[Number, Hashable, Number, bool]


def get_unavailable_marker(payoff: Payoff) -> float:
    """Return the payoff that marks an action as unavailable."""
    if payoff not in ("reward", "loss"):
        raise BadInputError(f"`payoff` must be 'reward' or 'loss', found {payoff!r}")
    return -math.inf if payoff == "reward" else math.inf


@dataclass
class OutcomeTable:
    """Columns with one entry for each outcome. An action with no outcome is unavailable."""

    state_indices: list[int] = field(default_factory=list)
    action_indices: list[int] = field(default_factory=list)
    next_indices: list[int] = field(default_factory=list)
    probabilities: list[Number] = field(default_factory=list)
    payoffs: list[Number] = field(default_factory=list)
    terminal_flags: list[bool] = field(default_factory=list)

    def add_outcome(self, state: int, action: int, next_state: int, outcome: Outcome) -> None:
        """Append `outcome`, given the indices of its state, action and next state."""
        self.state_indices.append(state)
        self.action_indices.append(action)
        self.next_indices.append(next_state)
        self.probabilities.append(outcome[0])
        self.payoffs.append(outcome[2])
        self.terminal_flags.append(outcome[3])


def read_outcomes(
    outcomes: Iterable[Sequence[Any]], state: Hashable, action: Hashable, marker: float
) -> list[Outcome]:
    """Return the possible `outcomes` of `action` in `state`, or none if it is unavailable."""
    name = f"the outcomes of state {state!r} and action {action!r}"
    if not isinstance(outcomes, Iterable):
        raise BadInputError(f"expected a list as {name}, found {outcomes!r}")
    row = [_read_outcome(outcome, name) for outcome in outcomes]
    possible = [outcome for outcome in row if outcome[0] != 0]
    if any(outcome[2] == marker for outcome in possible) or all(it[2] == marker for it in row):
        return []
    if not possible:
        raise BadInputError(f"the probabilities in {name} sum to 0, not 1")
    return possible


def _read_outcome(outcome: Any, name: str) -> Outcome:
    if not isinstance(outcome, tuple | list) or len(outcome) not in (3, 4):
        raise BadInputError(
            f"expected `(probability, next_state, reward[, terminated])` in {name}, "
            f"found {outcome!r}"
        )
    probability, next_state, payoff, is_terminal = (*outcome, False)[:4]
    if is_terminal not in (True, False):
        raise BadInputError(f"expected a bool as `terminated` in {name}, found {is_terminal!r}")
    if not isinstance(next_state, Hashable):
        raise BadInputError(f"the next state {next_state!r} in {name} is not hashable")
    probability, payoff = convert_number(probability, name), convert_number(payoff, name)
    return probability, next_state, payoff, bool(is_terminal)
