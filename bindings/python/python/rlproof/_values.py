"""The Python forms of the language's values. The native module constructs them."""

import math
import numbers
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

from ._convert import read_parameter
from ._errors import UndecidedError

# Exceeds the relative error of two decimals with the 40 significant digits of an `Irrational`.
_DECIMAL_ERROR_BOUND = Fraction(1, 10**37)


class _ReducedRatio(NamedTuple):
    numerator: int
    denominator: int


numbers.Rational.register(_ReducedRatio)


def make_fraction(numerator: int, denominator: int) -> Fraction:
    """Make a `Fraction` from coprime parts. Copying a `Rational` skips a quadratic-time gcd."""
    return Fraction(_ReducedRatio(numerator, denominator))  # type: ignore[call-overload, no-any-return]


def make_table(entries: list[tuple[Any, Any]]) -> dict[Any, Any] | list[tuple[Any, Any]]:
    """Return a dict, or `entries` if two keys are equal in Python, as `1` and `true` are."""
    table = {_make_key(key): value for key, value in entries}
    return table if len(table) == len(entries) else entries


def _make_key(key: Any) -> Any:
    if type(key) is Fraction:
        return key.numerator if key.denominator == 1 else key
    if isinstance(key, list | tuple):
        return tuple(map(_make_key, key))
    return _make_key(list(key.items())) if isinstance(key, dict) else key


@dataclass(frozen=True)
class Opaque:
    """A value with no Python form, such as a policy. `text` is its description."""

    kind: str
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Formula:
    """A rational function of the parameters, inside a `Piecewise`. `text` is its source."""

    text: str

    def __str__(self) -> str:
        return self.text

    def to_sympy(self) -> Any:
        """Convert to a SymPy expression."""
        from ._sympy import parse_formula

        return parse_formula(self.text)


@dataclass(frozen=True)
class Irrational:
    """An exact number that is algebraic, or built with `ln`, `exp` and `sqrt`.

    Two forms may have the same value, as `ln(6) - ln(2)` and `ln(3)` do. `==` and `bool` raise
    `UndecidedError` unless the forms are identical or their certified digits differ.
    """

    text: str
    _decimal: str | None = field(repr=False)
    # An algebraic number's polynomial, constant term first, and a lower and an upper bound.
    _root: tuple[tuple[int, ...], Fraction, Fraction] | None = field(repr=False)

    def __str__(self) -> str:
        return self.text

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Irrational):
            if (self.text, self._root) == (other.text, other._root):
                return True
            other_value = None if other._decimal is None else Fraction(other._decimal)
        elif isinstance(other, int | Fraction) or isinstance(other, float) and math.isfinite(other):
            other_value = read_parameter(other, "`other`")
        else:
            return NotImplemented
        if self._decimal is not None and other_value is not None:
            value = Fraction(self._decimal)
            if abs(value - other_value) > abs(value) * _DECIMAL_ERROR_BOUND:
                return False
        raise UndecidedError(
            f"undecided: `{self}` may equal `{other}`\nhelp: compare them with `Problem.eval`"
        )

    def __bool__(self) -> bool:
        return self != 0

    def __float__(self) -> float:
        return float(self.to_sympy() if self._decimal is None else self._decimal)

    def to_sympy(self) -> Any:
        """Convert to an exact SymPy number."""
        from ._sympy import parse_formula, select_root

        return parse_formula(self.text) if self._root is None else select_root(*self._root)


@dataclass(frozen=True)
class Interval:
    """Certified bounds on a number, or one interval of the result of `where`.

    An endpoint is a `Fraction`, an `Irrational`, a `Formula` or an infinite `float`.
    """

    low: Any
    high: Any
    is_low_closed: bool = True
    is_high_closed: bool = True

    def __str__(self) -> str:
        opening, closing = "(["[self.is_low_closed], ")]"[self.is_high_closed]
        return f"{opening}{self.low}, {self.high}{closing}"

    def __contains__(self, number: Fraction | float) -> bool:
        """Compare exactly, reading a float as `Problem.eval` does: 0.1 is 1/10.

        Raise `TypeError` if an endpoint is an `Irrational` or a `Formula`.
        """
        if isinstance(number, float) and math.isfinite(number):
            number = read_parameter(number, "`number`")
        is_above = self.low <= number if self.is_low_closed else self.low < number
        is_below = number <= self.high if self.is_high_closed else number < self.high
        return bool(is_above and is_below)


@dataclass(frozen=True)
class Piece:
    """The `value` of an expression where `condition` holds. `None` means everywhere."""

    condition: str | None
    value: Any
    # The parameter and its intervals, if `condition` constrains only one parameter.
    _intervals: tuple[str, list[Interval]] | None = field(repr=False, compare=False)
    # The cells whose union is `condition`, each as comma-separated comparisons.
    _cells: list[str] = field(repr=False, compare=False)


class Answer(NamedTuple):
    """The pieces of a value, the parameters that it depends on and, if there are any, its text."""

    pieces: list[Piece]
    parameters: list[str]
    text: str
