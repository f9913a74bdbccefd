from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import TypeAlias, TypedDict, final

from ._convert import Limits, Number
from ._table import OutcomeTable
from ._values import Answer, Irrational

class RawVerdict(TypedDict, total=False):
    text: str
    markdown: str
    witness: dict[str, Fraction | Irrational]
    answer: Answer
    error: str

# The report as JSON, text, Markdown and LaTeX; and its verdicts.
RawReport: TypeAlias = tuple[list[str], list[RawVerdict]]

@final
class Model: ...

@final
class CompiledProblem:
    def __new__(
        cls,
        path: Path,
        text: str,
        properties: tuple[Path, str] | None,
        settings: list[tuple[str, str]],
    ) -> CompiledProblem: ...
    @property
    def parameters(self) -> list[str]: ...
    @property
    def statement_sources(self) -> list[str]:
        """The name of the source of each statement."""

    def evaluate(self, text: str, variables: dict[str, object], limits: Limits) -> Answer: ...
    def check(self, first_index: int, with_proof: bool, limits: Limits) -> RawReport: ...
    def list_payoff_kinds(self) -> list[str]:
        """Return `reward` or `loss` for each cell of the objective, if there is one."""

def build_models(
    states: Sequence[object],
    actions: Sequence[object],
    table: OutcomeTable,
    start: list[tuple[int, Number]] | None,
) -> tuple[Model, Model]:
    """Return the MDP, and a copy that starts uniformly in the states that have an action."""

def read_text(path: Path) -> str: ...
def read_number(number: Number) -> Fraction: ...
def read_discount(number: Number) -> Fraction: ...
def read_distribution(numbers: Sequence[Number], name: str) -> list[tuple[int, Fraction]]:
    """Return the positive probabilities of `numbers`, with their indices."""

def run_command(arguments: list[str]) -> int: ...
