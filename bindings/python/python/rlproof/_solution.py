"""The exact values of an `Mdp`."""

from __future__ import annotations

import operator
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _native
from ._convert import Limits, NumberLike, read_parameter
from ._errors import BadInputError, UndecidedError
from ._policy import PolicyTable
from ._table import get_unavailable_marker
from ._values import Interval

if TYPE_CHECKING:
    from ._mdp import Mdp


class Evaluation:
    """The exact values of a policy in `mdp`, for `discount` and `horizon`.

    A table is a list if the MDP's states and actions are indices, and a dict for `Mdp.from_step`.
    It covers every state, reachable or not, and is computed at its first use. A state that is
    entered only by terminating has value 0 and no actions.
    """

    def __init__(
        self,
        mdp: Mdp,
        policy: PolicyTable | None,
        discount: NumberLike,
        horizon: int | None,
        limits: Limits,
    ) -> None:
        self.mdp = mdp
        self.discount: Fraction = read_parameter(discount, "`discount`")
        self.horizon: int | None = None if horizon is None else operator.index(horizon)
        if not 0 <= self.discount <= 1:
            raise BadInputError(f"`discount` must be from 0 to 1, found {discount!r}")
        if self.horizon is not None and self.horizon < 0:
            raise BadInputError(f"`horizon` must be non-negative, found {horizon!r}")
        self._policy, self._limits = policy, limits
        # One result is computed now, so that a divergent return raises here.
        _ = self.value if mdp._has_start else self.values

    @cached_property
    def value(self) -> Fraction:
        """The expected return from the initial distribution."""
        if not self.mdp._has_start:
            raise BadInputError("the MDP has no `start`\nhelp: pass `start`, or use `values`")
        value: Fraction = self._run_query("value", self.mdp._model)
        return value

    @cached_property
    def values(self) -> Any:
        """The `Fraction` `values[state]`: the expected return from `state`."""
        return self._arrange_by_state(self._state_values)

    @cached_property
    def action_values(self) -> Any:
        """The Q-value `action_values[state][action]`.

        For an unavailable action, a list holds `-inf` (`inf` for losses), and a dict has no entry.
        """
        mdp, rows = self.mdp, self._action_value_rows
        if mdp._is_indexed:
            marker = get_unavailable_marker(mdp.payoff)
            return [[row.get(action, marker) for action in mdp.actions] for row in rows]
        return self._arrange_by_state(
            [{mdp.actions[index]: value for index, value in row.items()} for row in rows]
        )

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.mdp!r} at discount {self.discount}>"

    @cached_property
    def _state_values(self) -> list[Fraction]:
        table = self._run_query("state_values", self.mdp._covering_model)
        return [table.get(name, Fraction(0)) for name in self.mdp._state_names]

    @cached_property
    def _action_value_rows(self) -> list[dict[int, Fraction]]:
        """The Q-values of the available actions, by the index of the state and of the action."""
        table = self._run_query("action_values", self.mdp._covering_model)
        actions = list(enumerate(self.mdp._action_names))
        return [
            {index: table[state, action] for index, action in actions if (state, action) in table}
            for state in self.mdp._state_names
        ]

    def _arrange_by_state(self, entries: list[Any]) -> Any:
        if self.mdp._is_indexed:
            return list(entries)
        return dict(zip(self.mdp.states, entries, strict=True))

    def _run_query(self, query: str, model: _native.Model) -> Any:
        """Evaluate `query` of the policy or, if there is none, `optimal_{query}`."""
        variables: dict[str, object] = {"mdp_": model, "discount_": self.discount}
        call = f"optimal_{query}(mdp_"
        if self._policy is not None:
            states, actions = self.mdp._state_names, self.mdp._action_names
            variables["policy_"] = {
                states[state]: {actions[action]: it for action, it in choice.items()}
                for state, choice in self._policy.items()
            }
            call = f"{query}(stationary(policy_), mdp_"
        horizon = "forever" if self.horizon is None else self.horizon
        expression = f"{call}, discount: discount_, horizon: {horizon})"
        problem = _native.CompiledProblem(Path("<mdp>"), f"objective {self.mdp.payoff}", None, [])
        try:
            result = problem.evaluate(expression, variables, self._limits).pieces[0].value
        except BadInputError as error:
            # The location is in `expression`, which the caller did not write.
            location = f"{error.file}:{error.line}:{error.column}: "
            raise BadInputError(str(error).removeprefix(location)) from None
        for value in result.values() if isinstance(result, dict) else [result]:
            if isinstance(value, Interval):
                raise UndecidedError(f"undecided: only bounds are certified: {value}")
        return result


class Solution(Evaluation):
    """The exact optimal values of `mdp`. With a `horizon`, they are those of the first step."""

    @cached_property
    def optimal_actions(self) -> Any:
        """The list `optimal_actions[state]` of every action with the best Q-value."""
        select_best = max if self.mdp.payoff == "reward" else min
        entries = []
        for row in self._action_value_rows:
            best = select_best(row.values(), default=None)
            entries.append([self.mdp.actions[index] for index in row if row[index] == best])
        return self._arrange_by_state(entries)
