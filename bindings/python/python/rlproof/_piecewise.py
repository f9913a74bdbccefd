"""A value that depends on the parameters."""

from collections.abc import Callable
from typing import Any

from ._values import Answer, Piece


class Piecewise:
    """A function of `parameters`, with one of `pieces` for each region of their values.

    Call it with positional or keyword values of the parameters to get the exact value there.
    """

    def __init__(self, answer: Answer, evaluate: Callable[..., Any]) -> None:
        self.pieces: list[Piece] = answer.pieces
        self.parameters: list[str] = answer.parameters
        self._text, self._evaluate = answer.text, evaluate

    def __call__(self, /, *arguments: Any, **parameters: Any) -> Any:
        if len(arguments) > len(self.parameters):
            raise TypeError(f"expected values for {self.parameters}, found {len(arguments)} values")
        return self._evaluate(**dict(zip(self.parameters, arguments, strict=False)), **parameters)

    def __bool__(self) -> bool:
        raise TypeError(f"the truth value depends on {', '.join(self.parameters)}: {self._text}")

    def __repr__(self) -> str:
        return self._text

    def to_sympy(self) -> Any:
        """Convert to a SymPy expression in the plain `Symbol` of each parameter."""
        from ._sympy import convert_pieces

        return convert_pieces(self.pieces)


def unwrap_answer(answer: Answer, evaluate: Callable[..., Any]) -> Any:
    """Return the constant value of `answer`, or else a `Piecewise` that calls `evaluate`."""
    if len(answer.pieces) == 1 and not answer.parameters:
        return answer.pieces[0].value
    return Piecewise(answer, evaluate)
