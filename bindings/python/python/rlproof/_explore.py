"""Enumerates the states that a step function reaches."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

from ._errors import BadInputError, UndecidedError
from ._table import Outcome, OutcomeTable, read_outcomes


def _get_types(state: Hashable) -> Hashable:
    """Return the types in `state`, which distinguish equal states such as `1` and `True`."""
    if isinstance(state, tuple):
        return type(state), tuple(map(_get_types, state))
    return type(state)


def explore_states(
    function: Callable[..., Any],
    start_states: Iterable[Hashable],
    actions: Iterable[Hashable] | Callable[[Any], Iterable[Hashable]] | None,
    marker: float,
    max_states: int,
) -> tuple[list[Hashable], list[Hashable], OutcomeTable]:
    """Return the states, the actions and the outcomes, by breadth-first search.

    A state that is reached only by terminating is listed, but `function` is not called on it.
    Equal states of different types are one state, and must have equal outcomes.
    """
    fixed_actions = list(actions) if isinstance(actions, Iterable) else None

    def list_choices(state: Hashable) -> Iterable[tuple[Hashable, Any]]:
        if actions is not None:
            available = actions(state) if fixed_actions is None else fixed_actions  # type: ignore[operator]
            return ((action, function(state, action)) for action in dict.fromkeys(available))
        choices = function(state)
        if not isinstance(choices, Mapping):
            raise BadInputError(
                f"without `actions`, `function({state!r})` must return a dict from each action to "
                f"its outcomes, found {choices!r}"
            )
        return choices.items()

    def read_choices(state: Hashable) -> dict[Hashable, list[Outcome]]:
        return {
            action: read_outcomes(outcomes, state, action, marker)
            for action, outcomes in list_choices(state)
        }

    queue = list(start_states)
    queued_keys = {(state, _get_types(state)) for state in queue}
    representatives: dict[Hashable, Hashable] = {}
    state_indices = {state: index for index, state in enumerate(queue)}
    action_indices = {action: i for i, action in enumerate(dict.fromkeys(fixed_actions or []))}
    table = OutcomeTable()
    for state in queue:
        choices, is_duplicate = read_choices(state), state in representatives
        representative = representatives.setdefault(state, state)
        if is_duplicate and choices != read_choices(representative):
            raise BadInputError(
                f"the states {representative!r} and {state!r} are equal in Python, but their "
                "outcomes differ\nhelp: use unequal values for different states"
            )
        for action, outcomes in choices.items():
            action_index = action_indices.setdefault(action, len(action_indices))
            for outcome in outcomes:
                _, next_state, _, is_terminal = outcome
                next_index = state_indices.setdefault(next_state, len(state_indices))
                if not is_duplicate:
                    table.add_outcome(state_indices[state], action_index, next_index, outcome)
                key = (next_state, _get_types(next_state))
                if not is_terminal and key not in queued_keys:
                    queued_keys.add(key)
                    queue.append(next_state)
            if len(state_indices) > max_states:
                raise UndecidedError(
                    f"undecided: `function` reaches more than `max_states={max_states}` states"
                )
    return list(state_indices), list(action_indices), table
