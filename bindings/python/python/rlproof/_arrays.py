"""Reads the array layouts of the MDP Toolbox and QuantEcon."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._convert import convert_number
from ._errors import BadInputError
from ._table import OutcomeTable


class Rows(NamedTuple):
    """A matrix with a row for each state-action pair, as its nonzero entries."""

    state_count: int
    states: NDArray[Any]
    """The state of each row."""
    actions: NDArray[Any]
    """The action of each row."""
    entry_rows: NDArray[Any]
    entry_columns: NDArray[Any]
    probabilities: NDArray[Any]
    payoffs: NDArray[Any]
    """The payoff of each entry."""
    is_unavailable: NDArray[Any]
    """Whether every payoff of each row is the marker of an unavailable action."""


def read_arrays(
    transitions: Any, rewards: Any, layout: str | None, indices: tuple[Any, Any], marker: float
) -> tuple[int, int, OutcomeTable]:
    """Return the number of states, the number of actions and the outcomes."""
    if layout not in (None, "toolbox", "quantecon"):
        raise BadInputError(f"`layout` must be 'toolbox' or 'quantecon', found {layout!r}")
    transitions, rewards = _convert_array(transitions, "`P`"), _convert_array(rewards, "`R`")
    if _is_sparse(rewards):
        rewards = rewards.toarray()
    if any(index is not None for index in indices):
        rows = _read_pairs(transitions, rewards, indices, marker)
    else:
        if (layout or _infer_layout(transitions, rewards)) == "quantecon":
            shape = _get_shape(transitions)
            if isinstance(transitions, list) or len(shape) != 3 or _get_shape(rewards) != shape[:2]:
                raise _make_shape_error(transitions, rewards, "(S, A, S) and (S, A)")
            transitions = transitions.swapaxes(0, 1)
        rows = _read_toolbox(transitions, rewards, marker)
    return rows.state_count, int(rows.actions.max()) + 1, _build_table(rows, marker)


def _is_sparse(array: Any) -> bool:
    return hasattr(array, "tocoo")


def _convert_array(array: Any, name: str) -> Any:
    """Return a dense array, a sparse matrix, or a list of equally shaped matrices."""
    if _is_sparse(array):
        return array
    if isinstance(array, np.ma.MaskedArray) and array.mask.any():
        raise BadInputError(f"{name} has masked entries\nhelp: replace them with `filled`")
    is_numeric = isinstance(array, np.ndarray) and array.dtype.kind in "iuf"
    if is_numeric:
        return np.asarray(array, dtype=float if array.dtype.kind == "f" else None)
    is_sequence = isinstance(array, list | tuple) or np.ndim(array) == 1
    if is_sequence and any(getattr(item, "ndim", 0) == 2 for item in array):
        matrices = [_convert_array(item, name) for item in array]
        if len({_get_shape(matrix) for matrix in matrices}) > 1:
            raise BadInputError(f"the matrices in {name} differ in shape")
        if any(map(_is_sparse, matrices)):
            return matrices
        has_mixed_types = len({matrix.dtype for matrix in matrices}) > 1
        return np.stack(matrices, dtype=object if has_mixed_types else None)
    # The type `object` prevents the promotion of exact numbers to floats.
    convert_item = np.frompyfunc(lambda item: convert_number(item, name), 1, 1)
    return np.asarray(convert_item(np.asarray(array, dtype=object)), dtype=object)


def _get_shape(array: Any) -> tuple[int, ...]:
    return (len(array), *array[0].shape) if isinstance(array, list) else tuple(array.shape)


def _make_shape_error(transitions: Any, rewards: Any, expected: str) -> BadInputError:
    return BadInputError(
        f"`P` has shape {_get_shape(transitions)} and `R` has shape {_get_shape(rewards)}, "
        f"expected {expected}"
    )


def _infer_layout(transitions: Any, rewards: Any) -> str:
    shape = _get_shape(transitions)
    if isinstance(transitions, list) or len(shape) != 3 or len(_get_shape(rewards)) != 2:
        return "toolbox"
    if shape[0] != shape[2]:
        return "toolbox"
    if shape[0] == shape[1] and not np.array_equal(transitions, transitions.swapaxes(0, 1)):
        raise BadInputError(
            f"`P` has shape {shape}, which fits both layouts: pass layout='toolbox' for "
            "P[action][state][next], or layout='quantecon' for P[state][action][next]"
        )
    return "quantecon"


def _list_entries(matrix: Any) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Return the rows, columns and values of the nonzero entries of `matrix`."""
    if not _is_sparse(matrix):
        rows, columns = np.nonzero(matrix != 0)
        return rows, columns, matrix[rows, columns]
    entries = matrix.tocoo()
    is_nonzero = entries.data != 0
    values = _convert_array(entries.data[is_nonzero], "`P`")
    return entries.row[is_nonzero].astype(np.intp), entries.col[is_nonzero], values


def _read_toolbox(transitions: Any, rewards: Any, marker: float) -> Rows:
    shape, reward_shape = _get_shape(transitions), _get_shape(rewards)
    if len(shape) != 3 or shape[1] != shape[2] or 0 in shape:
        raise _make_shape_error(transitions, rewards, "`P` to be (A, S, S), or (S, A, S)")
    action_count, state_count, _ = shape
    if reward_shape not in (shape, (state_count,), (state_count, action_count)):
        expected = f"`R` to be {(state_count,)}, {(state_count, action_count)} or {shape}"
        raise _make_shape_error(transitions, rewards, expected)
    parts = []
    for action, matrix in enumerate(transitions):
        rows, columns, probabilities = _list_entries(matrix)
        if len(reward_shape) == 3:
            reward = rewards[action].tocsr() if _is_sparse(rewards[action]) else rewards[action]
            payoffs = np.asarray(reward[rows, columns]).ravel() if len(rows) else probabilities
            is_unavailable = np.asarray((reward == marker).sum(axis=1)).ravel() == state_count
        else:
            reward = rewards if len(reward_shape) == 1 else rewards[:, action]
            payoffs, is_unavailable = reward[rows], reward == marker
        parts.append((rows + action * state_count, columns, probabilities, payoffs, is_unavailable))
    actions, states = np.divmod(np.arange(action_count * state_count), state_count)
    return Rows(state_count, states, actions, *map(np.concatenate, zip(*parts, strict=True)))


def _read_pairs(transitions: Any, rewards: Any, indices: tuple[Any, Any], marker: float) -> Rows:
    shape = _get_shape(transitions)
    if len(shape) != 2 or 0 in shape or _get_shape(rewards) != shape[:1]:
        raise _make_shape_error(transitions, rewards, "(L, S) and (L,) for L state-action pairs")
    states, actions = map(np.asarray, indices)
    for name, array in (("s_indices", states), ("a_indices", actions)):
        if array.shape != shape[:1] or array.dtype.kind not in "iu" or array.min() < 0:
            raise BadInputError(f"`{name}` must hold {shape[0]} non-negative integers")
    if states.max() >= shape[1]:
        raise BadInputError(f"`s_indices` holds {states.max()}, but `P` has {shape[1]} states")
    if len(np.unique(np.stack([states, actions]), axis=1)[0]) < len(states):
        raise BadInputError("`s_indices` and `a_indices` list a state-action pair twice")
    rows, columns, probabilities = _list_entries(transitions)
    return Rows(
        shape[1], states, actions, rows, columns, probabilities, rewards[rows], rewards == marker
    )


def _build_table(rows: Rows, marker: float) -> OutcomeTable:
    is_available = ~rows.is_unavailable
    is_available[rows.entry_rows[rows.payoffs == marker]] = False
    entry_counts = np.bincount(rows.entry_rows, minlength=len(rows.states))
    for row in np.flatnonzero(is_available & (entry_counts == 0))[:1]:
        raise BadInputError(
            f"the row of state {rows.states[row]} and action {rows.actions[row]} sums to 0, not 1"
            f"\nhelp: a payoff of {marker} in `R` marks an unavailable action"
        )
    is_kept = is_available[rows.entry_rows]
    kept_rows = rows.entry_rows[is_kept]
    return OutcomeTable(
        state_indices=rows.states[kept_rows].tolist(),
        action_indices=rows.actions[kept_rows].tolist(),
        next_indices=rows.entry_columns[is_kept].tolist(),
        probabilities=rows.probabilities[is_kept].tolist(),
        payoffs=rows.payoffs[is_kept].tolist(),
        terminal_flags=[False] * len(kept_rows),
    )
