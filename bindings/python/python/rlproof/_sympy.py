"""Converts values to SymPy. Importing this module imports SymPy."""

import re
from fractions import Fraction
from typing import Any

import sympy

from ._values import Formula, Interval, Irrational, Piece

_FUNCTIONS = {"sqrt": sympy.sqrt, "ln": sympy.log, "exp": sympy.exp}
_RELATIONS = {
    "<": sympy.Lt,
    "<=": sympy.Le,
    ">": sympy.Gt,
    ">=": sympy.Ge,
    "=": sympy.Eq,
    "!=": sympy.Ne,
}


def parse_formula(text: str) -> Any:
    """Parse the library's `text` for a number. Every name is a symbol, `gamma` included."""
    names: dict[str, Any] = {}

    def replace_name(match: re.Match[str]) -> str:
        name, parenthesis = match.groups()
        placeholder = f"x{len(names)}"
        names[placeholder] = _FUNCTIONS[name] if parenthesis else sympy.Symbol(name)
        return placeholder + parenthesis

    source = re.sub(r"√(\d+)", r"sqrt(\1)", re.sub(r"(?<=\d)√", "*√", text))
    source = re.sub(r"([^\W\d]\w*)(\(?)", replace_name, source).replace("^", "**")
    if not re.fullmatch(r"[x\d +\-*/()]+", source) or re.search(r"\d +[x\d]", source):
        raise ValueError(f"`{text}` has no SymPy form")
    return sympy.parse_expr(source, names)


def select_root(coefficients: tuple[int, ...], low: Fraction, high: Fraction) -> Any:
    """Return the root between `low` and `high` of a polynomial, given constant term first."""
    polynomial = sympy.Poly(coefficients[::-1], sympy.Symbol("x"))
    if polynomial.count_roots(low, high) != 1:
        raise ValueError(f"the bounds do not isolate one root of {polynomial.as_expr()}")
    return sympy.rootof(polynomial, polynomial.count_roots(None, low))


def convert_value(value: Any) -> Any:
    """Convert a number, a boolean, or a list or tuple of them."""
    if isinstance(value, Formula | Irrational):
        return value.to_sympy()
    if isinstance(value, list | tuple):
        return sympy.Tuple(*map(convert_value, value))
    if isinstance(value, bool | Fraction | float):
        return sympy.sympify(value)
    raise ValueError(f"`{value}` has no SymPy form")


def convert_pieces(pieces: list[Piece]) -> Any:
    """Convert `pieces` to a `sympy.Piecewise`, or to a plain expression if there is one piece."""
    if len(pieces) == 1:
        return convert_value(pieces[0].value)
    return sympy.Piecewise(*((convert_value(it.value), _convert_condition(it)) for it in pieces))


def _convert_condition(piece: Piece) -> Any:
    if piece._intervals is not None:
        name, intervals = piece._intervals
        return sympy.Or(*(_convert_interval(it, sympy.Symbol(name)) for it in intervals))
    cells = (sympy.And(*map(_parse_comparisons, cell.split(", "))) for cell in piece._cells)
    return sympy.Or(*cells)


def _convert_interval(interval: Interval, symbol: Any) -> Any:
    low, high = convert_value(interval.low), convert_value(interval.high)
    is_open = (not interval.is_low_closed, not interval.is_high_closed)
    return sympy.Interval(low, high, *is_open).as_relational(symbol)


def _parse_comparisons(text: str) -> Any:
    """Parse a chain such as `0 <= p < 1/2`."""
    parts = re.split(r" (<=?|>=?|!?=) ", text)
    operands = [parse_formula(part) for part in parts[::2]]
    links = zip(operands, parts[1::2], operands[1:], strict=False)
    return sympy.And(*(_RELATIONS[relation](left, right) for left, relation, right in links))
