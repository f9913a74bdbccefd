"""Proves or refutes claims about reinforcement learning, exactly.

`load` and `parse` compile a problem in the `.rlp` language. `Mdp` builds a model from a Gymnasium
environment, from arrays or from a function. `rlproof.testing` checks floating-point solvers.
"""

from typing import Any

from . import testing
from ._errors import BadInputError, Error, UndecidedError
from ._graphics import Svg
from ._mdp import Mdp
from ._piecewise import Piecewise
from ._problem import Problem, load, parse
from ._report import Report, Verdict
from ._solution import Evaluation, Solution
from ._values import Formula, Interval, Irrational, Opaque, Piece

__all__ = [
    "BadInputError",
    "Error",
    "Evaluation",
    "Formula",
    "Interval",
    "Irrational",
    "Mdp",
    "Opaque",
    "Piece",
    "Piecewise",
    "Problem",
    "Report",
    "Solution",
    "Svg",
    "UndecidedError",
    "Verdict",
    "load",
    "parse",
    "testing",
]


def load_ipython_extension(shell: Any) -> None:
    """Register the `%%rlp` magic. IPython calls this for `%load_ext rlproof`."""
    from ._magic import RlpMagics

    shell.register_magics(RlpMagics)
