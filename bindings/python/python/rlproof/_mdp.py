"""Finite MDPs that are built in Python."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal

from . import _native
from ._convert import Limits, Number, NumberLike, convert_label, convert_number
from ._errors import BadInputError
from ._explore import explore_states
from ._gymnasium import read_table, unwrap_environment
from ._policy import read_policy
from ._solution import Evaluation, Solution
from ._table import OutcomeTable, Payoff, get_unavailable_marker


class Mdp:
    """A finite MDP with exact numbers. Create one with a `from_` method.

    `states` and `actions` list the labels, and `payoff` is `"reward"` or `"loss"`. A float is read
    as it is in a JSON model: 0.1 is 1/10, and 0.33333333333333337 is 1/3.
    """

    def __init__(
        self,
        states: Sequence[Hashable],
        actions: Sequence[Hashable],
        table: OutcomeTable,
        start: Any,
        payoff: Payoff,
        *,
        is_indexed: bool,
        has_action_order: bool = True,
    ) -> None:
        self.states: tuple[Any, ...] = tuple(states)
        self.actions: tuple[Any, ...] = tuple(actions)
        self.payoff: Payoff = payoff
        self._is_indexed, self._has_start = is_indexed, start is not None
        self._has_action_order = has_action_order
        self._state_indices = {state: index for index, state in enumerate(states)}
        self._action_indices = {action: index for index, action in enumerate(actions)}
        self._state_names = [convert_label(state) for state in states]
        self._action_names = [convert_label(action) for action in actions]
        start_entries = None if start is None else self._read_start(start)
        self._check_dead_ends(table, start_entries or [])
        self._model, self._covering_model = _native.build_models(
            self._state_names, self._action_names, table, start_entries
        )

    @classmethod
    def from_gymnasium(cls, env: Any, *, start: Any = None) -> "Mdp":
        """Read the table `P` and the `initial_state_distrib` of a tabular Gymnasium environment.

        The states are those of `env.unwrapped`, and a `TimeLimit` is ignored. A wrapper that may
        change the transitions or the rewards is an error. `start` replaces the initial
        distribution, and is as in `from_arrays`.
        """
        core = unwrap_environment(env)
        states, actions, table = read_table(core.P)
        start = getattr(core, "initial_state_distrib", None) if start is None else start
        is_indexed = all(labels == list(range(len(labels))) for labels in (states, actions))
        return cls(states, actions, table, start, "reward", is_indexed=is_indexed)

    @classmethod
    def from_arrays(
        cls,
        P: Any,
        R: Any,
        *,
        start: Any = None,
        layout: Literal["toolbox", "quantecon"] | None = None,
        s_indices: Any = None,
        a_indices: Any = None,
        payoff: Payoff = "reward",
    ) -> "Mdp":
        """Read transition probabilities `P` and payoffs `R`: arrays, sparse matrices or lists.

        - `"toolbox"`: `P[action][state][next]`, with `R[state]`, `R[state][action]` or
          `R[action][state][next]`.
        - `"quantecon"`: `P[state][action][next]`, with `R[state][action]`.
        - With `s_indices` and `a_indices`: `P[pair][next]`, with `R[pair]`.

        `layout` is required only if the shapes fit both. A reward of `-inf`, or a loss of `inf`,
        marks an unavailable action. `start` is a state, a probability for each state, or a dict
        from states to probabilities.
        """
        from ._arrays import read_arrays

        marker, indices = get_unavailable_marker(payoff), (s_indices, a_indices)
        state_count, action_count, table = read_arrays(P, R, layout, indices, marker)
        return cls(range(state_count), range(action_count), table, start, payoff, is_indexed=True)

    @classmethod
    def from_step(
        cls,
        function: Callable[..., Any],
        start: Hashable | Mapping[Any, NumberLike],
        actions: Iterable[Hashable] | Callable[[Any], Iterable[Hashable]] | None = None,
        *,
        payoff: Payoff = "reward",
        max_states: int = 1_000_000,
    ) -> "Mdp":
        """Explore `function` from `start`: a hashable state, or a dict of their probabilities.

        `function(state, action)` returns outcomes `(probability, next_state, reward)`, each with an
        optional fourth item `terminated`. An action with no outcome is unavailable. `actions` lists
        the actions, or is a function of the state. Without it, `function(state)` returns a dict
        from each action to its outcomes. More than `max_states` states raise `UndecidedError`.
        """
        if not isinstance(start, Mapping | Hashable):
            raise BadInputError(f"`start` must be a hashable state or a dict, found {start!r}")
        weights = start if isinstance(start, Mapping) else {start: 1}
        weights = {state: it for state, it in weights.items() if convert_number(it, "`start`") != 0}
        marker = get_unavailable_marker(payoff)
        states, labels, table = explore_states(function, weights, actions, marker, max_states)
        is_ordered = isinstance(actions, Iterable) and not isinstance(actions, set | frozenset)
        return cls(
            states, labels, table, weights, payoff, is_indexed=False, has_action_order=is_ordered
        )

    def solve(
        self,
        discount: NumberLike,
        *,
        horizon: int | None = None,
        budget: int = 1,
        timeout: float | None = None,
    ) -> Solution:
        """Compute the optimal values over `horizon` steps, or over an infinite horizon.

        `budget` multiplies the default work limit. `timeout` limits each solve, in seconds.
        """
        return Solution(self, None, discount, horizon, Limits(budget, timeout))

    def evaluate(
        self,
        policy: Any,
        discount: NumberLike,
        *,
        horizon: int | None = None,
        budget: int = 1,
        timeout: float | None = None,
    ) -> Evaluation:
        """Compute the values of the stationary `policy`. The other arguments are as in `solve`.

        `policy` is an array or a dict by state. Each entry is an action, a probability for each
        action, or a dict from actions to probabilities.
        """
        limits = Limits(budget, timeout)
        return Evaluation(self, read_policy(self, policy), discount, horizon, limits)

    def __repr__(self) -> str:
        return f"<Mdp with {len(self.states)} states and {len(self.actions)} actions>"

    def _get_model(self) -> _native.Model:
        return self._model

    def _get_state_index(self, state: Any, name: str) -> int:
        if not isinstance(state, Hashable) or state not in self._state_indices:
            raise BadInputError(f"{state!r} in {name} is not a state")
        return self._state_indices[state]

    def _list_by_state(self, container: Any, name: str) -> list[tuple[int, Any]]:
        """Return the entries of a dict or a sequence by state, each with the state's index."""
        if isinstance(container, Mapping):
            return [(self._get_state_index(state, name), it) for state, it in container.items()]
        entries = container.tolist() if hasattr(container, "tolist") else container
        if not isinstance(entries, Sequence):
            raise BadInputError(f"{name} must be an array or a dict, found {container!r}")
        if len(entries) != len(self.states):
            raise BadInputError(
                f"{name} has length {len(entries)}, expected {len(self.states)}: "
                "one entry for each state"
            )
        if self._is_indexed:
            return list(enumerate(entries))
        if self._state_indices.keys() != set(range(len(entries))):
            raise BadInputError(f"{name} must be a dict, since the states are not indices")
        return [(self._state_indices[state], entry) for state, entry in enumerate(entries)]

    def _read_start(self, start: Any) -> list[tuple[int, Number]]:
        is_state = isinstance(start, Hashable) and start in self._state_indices
        if is_state or not isinstance(start, Iterable):
            return [(self._get_state_index(start, "`start`"), 1)]
        entries = self._list_by_state(start, "`start`")
        return [(index, convert_number(number, "`start`")) for index, number in entries]

    def _check_dead_ends(self, table: OutcomeTable, start: list[tuple[int, Number]]) -> None:
        """Require an action in each state, except one that is entered only by terminating."""
        dead_ends = set(range(len(self.states))).difference(table.state_indices)
        if not dead_ends:
            return
        targets = set(zip(table.next_indices, table.terminal_flags, strict=True))
        targets.update((index, False) for index, probability in start if probability != 0)
        for index in sorted(dead_ends):
            if (index, False) in targets or (index, True) not in targets:
                raise BadInputError(
                    f"the state {self.states[index]!r} has no available action\nhelp: mark the "
                    "outcomes that enter it as terminated, or give it a self-loop with payoff 0"
                )
