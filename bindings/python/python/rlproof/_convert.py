"""Converts Python arguments to the types that the native module accepts."""

import contextlib
import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

from . import _native
from ._errors import BadInputError

Number: TypeAlias = int | float | Fraction
NumberLike: TypeAlias = Number | Decimal | str

MAX_BUDGET = 1_000_000


@dataclass(frozen=True)
class Limits:
    """The multiplier of the default budget, and the timeout of one call in seconds."""

    budget: int = 1
    timeout: float | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.budget, numbers.Integral) or not 1 <= self.budget <= MAX_BUDGET:
            raise BadInputError(
                f"`budget` must be an integer from 1 to {MAX_BUDGET}, found {self.budget!r}"
            )
        if self.timeout is not None and not self.timeout >= 0:
            raise BadInputError(f"`timeout` must be a number of seconds, found {self.timeout!r}")


def convert_number(number: Any, name: str) -> Number:
    """Convert `number` to a built-in type without changing its value. Errors call it `name`."""
    if type(number) in (int, float, Fraction):
        return number  # type: ignore[no-any-return]
    if isinstance(number, numbers.Rational):
        return Fraction(int(number.numerator), int(number.denominator))
    if isinstance(number, numbers.Real):
        return float(number)
    if isinstance(number, Decimal | str):
        with contextlib.suppress(ValueError, ArithmeticError):
            return Fraction(number)
    elif getattr(number, "shape", None) == ():
        return convert_number(number.item(), name)
    raise BadInputError(f"expected a number in {name}, found {number!r}")


def read_exact(number: Any, name: str) -> Fraction:
    """Return the exact value of `number`. A float is read as it is in a JSON model."""
    number = convert_number(number, name)
    if not isinstance(number, float):
        return Fraction(number)
    if not math.isfinite(number):
        raise BadInputError(f"expected a finite number in {name}, found {number!r}")
    return _native.read_number(number)


def read_parameter(number: Any, name: str) -> Fraction:
    """Apply `read_exact` to a possible discount, which is 1 only if `number` equals 1."""
    number = convert_number(number, name)
    if isinstance(number, float) and 0 <= number <= 1:
        return _native.read_discount(number)
    return read_exact(number, name)


def format_setting(value: Any, name: str) -> str:
    """Return the source text that sets the parameter `name` to `value`."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    return str(read_parameter(value, f"`{name}`"))


def convert_value(value: Any, name: str) -> object:
    """Convert `value` recursively to a value of the language. Errors call it `name`."""
    if isinstance(value, bool | str):
        return value
    if hasattr(value, "_get_model"):
        return value._get_model()
    if hasattr(value, "tolist"):
        return convert_value(value.tolist(), name)
    if isinstance(value, tuple):
        return tuple(convert_value(item, name) for item in value)
    if isinstance(value, list | range):
        return [convert_value(item, name) for item in value]
    if isinstance(value, Mapping):
        table = {convert_value(key, name): convert_value(item, name) for key, item in value.items()}
        if len(table) < len(value):
            raise BadInputError(f"two keys in {name} have the same exact value")
        return table
    if not isinstance(value, numbers.Number):
        raise BadInputError(
            f"expected a number, bool, str, tuple, list, dict, array or Mdp in {name}, "
            f"found {value!r}"
        )
    return read_parameter(value, name)


def convert_label(label: Any) -> object:
    """Return the language's name for a state or an action: itself if possible, else its `repr`."""
    if type(label) in (int, bool, str, Fraction):
        return label
    if isinstance(label, tuple):
        return tuple(map(convert_label, label))
    if getattr(label, "shape", None) == ():
        return convert_label(label.item())
    return repr(label)
