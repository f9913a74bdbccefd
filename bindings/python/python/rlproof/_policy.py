"""Reads stationary policies."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any, TypeAlias

from . import _native
from ._convert import convert_number
from ._errors import BadInputError

if TYPE_CHECKING:
    from ._mdp import Mdp

# The positive probabilities, by the index of the state and then of the action.
PolicyTable: TypeAlias = dict[int, dict[int, Fraction]]


def read_policy(mdp: Mdp, policy: Any) -> PolicyTable:
    """Read the `policy` argument of `Mdp.evaluate`."""
    entries = mdp._list_by_state(policy, "`policy`")
    return {
        index: _read_choice(mdp, choice, f"`policy[{mdp.states[index]!r}]`")
        for index, choice in entries
    }


def _list_column_actions(mdp: Mdp, row: Sequence[Any], name: str) -> Sequence[Any]:
    """Return the action of each probability in `row`, or raise if `row` is ambiguous."""
    indices = tuple(range(len(row)))
    are_indices = mdp._action_indices.keys() == set(indices)
    if tuple(row) in mdp.actions:
        cause = f"it may be the action {tuple(row)!r}"
    elif not mdp._has_action_order:
        if are_indices:
            return indices
        cause = "`actions` is not a list, so it defines no order"
    elif are_indices and mdp.actions != indices:
        cause = f"the positions and the values of the actions {list(mdp.actions)} differ"
    else:
        return mdp.actions
    raise BadInputError(
        f"{name} is ambiguous as a list of probabilities: {cause}"
        "\nhelp: pass an action, or a dict from actions to probabilities"
    )


def _read_choice(mdp: Mdp, choice: Any, name: str) -> dict[int, Fraction]:
    choice = choice.tolist() if hasattr(choice, "tolist") else choice
    if isinstance(choice, Hashable) and choice in mdp._action_indices:
        return {mdp._action_indices[choice]: Fraction(1)}
    if isinstance(choice, list | tuple):
        if len(choice) != len(mdp.actions):
            raise BadInputError(
                f"{name} has length {len(choice)}, expected {len(mdp.actions)}: "
                "one probability for each action"
            )
        choice = dict(zip(_list_column_actions(mdp, choice, name), choice, strict=True))
    weights = choice if isinstance(choice, Mapping) else {choice: 1}
    for action in weights:
        if action not in mdp._action_indices:
            raise BadInputError(f"{action!r} in {name} is not an action")
    actions = [mdp._action_indices[action] for action in weights]
    numbers = [convert_number(weight, name) for weight in weights.values()]
    return {actions[index]: it for index, it in _native.read_distribution(numbers, name)}
