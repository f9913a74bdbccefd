"""Assertions that compare the output of a floating-point solver with the exact solution."""

import math
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any

from ._convert import NumberLike, convert_number, read_exact
from ._errors import BadInputError
from ._policy import PolicyTable, read_policy
from ._solution import Evaluation, Solution

__all__ = ["assert_policy_optimal", "assert_values_close"]

# Hides this module's frames in pytest's tracebacks.
__tracebackhide__ = True

# Python refuses by default to print an integer of more than 4,300 digits.
_MAX_PRINTED_BITS = 2_000


def assert_values_close(
    values: Any, expected: Evaluation, *, atol: NumberLike = 1e-6, rtol: NumberLike = 0
) -> None:
    """Assert that `values`, an array or a dict by state, is close to `expected.values`.

    Each error must be at most `atol + rtol * abs(exact value)`. The comparison is exact, and uses
    the binary value of each float. The `AssertionError` names the state with the largest error, and
    its attributes `state` and `gap` hold that state and error.
    """
    mdp, exact_values = expected.mdp, expected._state_values
    absolute, relative = _read_tolerance(atol, "`atol`"), _read_tolerance(rtol, "`rtol`")
    entries = dict(mdp._list_by_state(values, "`values`"))
    errors = {}
    for index, (state, exact) in enumerate(zip(mdp.states, exact_values, strict=True)):
        if index not in entries and not expected._action_value_rows[index]:
            continue
        if index not in entries:
            raise AssertionError(f"`values` has no entry for state {state!r}")
        value = convert_number(entries[index], "`values`")
        if isinstance(value, float) and not math.isfinite(value):
            raise AssertionError(
                f"state {state!r} has value {value}, expected {_format_number(exact)}"
            )
        if (error := abs(Fraction(value) - exact)) > absolute + relative * abs(exact):
            errors[index] = error
    if errors:
        index = max(errors, key=errors.__getitem__)
        description = (
            f"has value {entries[index]}, expected {_format_number(exact_values[index])} "
            f"within atol={atol}, rtol={rtol}"
        )
        raise _make_failure(expected, errors, index, description)


def assert_policy_optimal(policy: Any, solution: Solution, *, atol: NumberLike = 0) -> None:
    """Assert that the value of `policy` is within `atol` of the optimum in every state.

    `policy` is as in `Mdp.evaluate`. Any choice among tied actions passes, unless it loops forever
    without collecting the optimal value. The `AssertionError` names a state and the exact gap,
    which its attributes `state` and `gap` hold.
    """
    if not isinstance(solution, Solution):
        raise TypeError(f"`solution` must be a result of `Mdp.solve`, found {solution!r}")
    mdp, tolerance = solution.mdp, _read_tolerance(atol, "`atol`")
    table = read_policy(mdp, policy)
    if solution.horizon is None:
        _assert_greedy(table, solution, tolerance)
        if solution.discount < 1 and tolerance == 0:
            return
    evaluation = Evaluation(mdp, table, solution.discount, solution.horizon, solution._limits)
    values, optimal_values = evaluation._state_values, solution._state_values
    gaps = {index: abs(optimal_values[index] - value) for index, value in enumerate(values)}
    if gaps := {index: gap for index, gap in gaps.items() if gap > tolerance}:
        index = max(gaps, key=gaps.__getitem__)
        description = (
            f"has value {_format_number(values[index])} under `policy`, but its optimal value is "
            f"{_format_number(optimal_values[index])}"
        )
        raise _make_failure(solution, gaps, index, description)


def _assert_greedy(table: PolicyTable, solution: Solution, tolerance: Fraction) -> None:
    """Assert that the mean Q-value of each choice in `table` is within `tolerance` of the best."""
    mdp, gaps = solution.mdp, {}
    select_best = max if mdp.payoff == "reward" else min
    for index, row in enumerate(solution._action_value_rows):
        if not row:
            continue
        if index not in table:
            raise AssertionError(f"`policy` has no entry for state {mdp.states[index]!r}")
        for action in table[index].keys() - row.keys():
            raise AssertionError(
                f"in state {mdp.states[index]!r}, `policy` takes the unavailable action "
                f"{mdp.actions[action]!r}"
            )
        best = select_best(row.values())
        gap = sum(
            (
                weight * abs(best - row[it])
                for it, weight in table[index].items()
                if row[it] != best
            ),
            start=Fraction(0),
        )
        if gap > tolerance:
            gaps[index] = gap
    if gaps:
        index = max(gaps, key=gaps.__getitem__)
        actions = [mdp.actions[action] for action in table[index]]
        optimal_actions = solution.optimal_actions[mdp.states[index]]
        description = f"has the optimal actions {optimal_actions}, but `policy` takes {actions}"
        raise _make_failure(solution, gaps, index, description)


def _make_failure(
    expected: Evaluation, gaps: dict[int, Fraction], index: int, description: str
) -> AssertionError:
    state = expected.mdp.states[index]
    error = AssertionError(
        f"state {state!r} {description}: the gap is {_format_number(gaps[index])} "
        f"({len(gaps)} of {len(expected.mdp.states)} states fail)"
    )
    vars(error).update(state=state, gap=gaps[index])
    return error


def _read_tolerance(tolerance: NumberLike, name: str) -> Fraction:
    exact = read_exact(tolerance, name)
    if exact < 0:
        raise BadInputError(f"{name} must be non-negative, found {tolerance!r}")
    return exact


def _format_number(number: Fraction) -> str:
    """Format `number` exactly and as a decimal, or only as a decimal if it is very long."""
    decimal = Context(prec=6).divide(Decimal(number.numerator), Decimal(number.denominator))
    if max(number.numerator.bit_length(), number.denominator.bit_length()) > _MAX_PRINTED_BITS:
        return f"about {decimal}"
    return str(number) if number.denominator == 1 else f"{number} ≈ {decimal}"
