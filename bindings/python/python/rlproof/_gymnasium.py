"""Reads the transition table of a Gymnasium environment."""

import math
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from ._convert import convert_label
from ._errors import BadInputError
from ._table import OutcomeTable, read_outcomes

# Gymnasium's wrappers that override `step` or `reset`, but keep the transitions and the rewards.
_TRANSPARENT_WRAPPERS = {
    "AddRenderObservation",
    "DelayObservation",
    "FrameStackObservation",
    "HumanRendering",
    "ObservationWrapper",
    "OrderEnforcing",
    "PassiveEnvChecker",
    "RecordEpisodeStatistics",
    "RecordVideo",
    "RenderCollection",
    "TimeAwareObservation",
    "TimeLimit",
    "Wrapper",
}


def unwrap_environment(env: Any) -> Any:
    """Return the innermost environment, if its table `P` describes `env`."""
    core = getattr(env, "unwrapped", env)
    if not hasattr(core, "P"):
        raise BadInputError(
            f"{type(core).__name__} has no transition table `P`\nhelp: use `Mdp.from_step`"
        )
    while env is not core:
        if not all(_is_transparent(env, method) for method in ("step", "reset")):
            raise BadInputError(
                f"the wrapper {type(env).__name__} may change the transitions or the rewards, "
                "which `P` does not reflect\nhelp: pass `env.unwrapped` to ignore the wrappers"
            )
        env = env.env
    for method in ("step", "reset"):
        if _overrides_builtin(core, method):
            raise BadInputError(
                f"{type(core).__name__} overrides `{method}`, so `P` and `initial_state_distrib` "
                "may not describe it\nhelp: if they do, use "
                "`Mdp.from_step(lambda state: env.unwrapped.P[state], start)`"
            )
    if getattr(core, "fickle_passenger", False):
        raise BadInputError("`P` does not reflect the option `fickle_passenger=True`")
    return core


def _overrides_builtin(core: Any, method: str) -> bool:
    """Return whether `core` replaces `method` of one of Gymnasium's own environments."""
    owners = [base for base in type(core).__mro__ if method in vars(base)]
    is_builtin = [owner.__module__.startswith("gymnasium.envs.") for owner in owners]
    return any(is_builtin) and (method in vars(core) or not is_builtin[0])


def _is_transparent(wrapper: Any, method: str) -> bool:
    if method in vars(wrapper):
        return False
    wrapper_type = type(wrapper)
    owner = next((base for base in wrapper_type.__mro__ if method in vars(base)), wrapper_type)
    return owner.__module__.startswith("gymnasium.") and owner.__name__ in _TRANSPARENT_WRAPPERS


def read_table(transitions: Any) -> tuple[list[Hashable], list[Hashable], OutcomeTable]:
    """Return the states, the actions and the outcomes of `transitions[state][action]`."""
    choices = {state: dict(_list_items(row)) for state, row in _list_items(transitions)}
    state_indices = _index_labels(choices)
    action_indices = _index_labels(action for row in choices.values() for action in row)
    table = OutcomeTable()
    for state, row in choices.items():
        for action, outcomes in row.items():
            for outcome in read_outcomes(outcomes, state, action, -math.inf):
                if outcome[1] not in state_indices:
                    raise BadInputError(
                        f"the next state {outcome[1]!r} of state {state!r} and action {action!r} "
                        "is not listed in `P`"
                    )
                next_index = state_indices[outcome[1]]
                table.add_outcome(state_indices[state], action_indices[action], next_index, outcome)
    return list(state_indices), list(action_indices), table


def _list_items(container: Any) -> Iterable[tuple[Any, Any]]:
    return container.items() if isinstance(container, Mapping) else enumerate(container)


def _index_labels(labels: Iterable[Any]) -> dict[Hashable, int]:
    """Number the distinct `labels`: in ascending order if they are integers, else as listed."""
    distinct: list[Any] = list(dict.fromkeys(labels))
    if all(isinstance(convert_label(label), int) for label in distinct):
        distinct = sorted(map(int, distinct))
    return {label: index for index, label in enumerate(distinct)}
