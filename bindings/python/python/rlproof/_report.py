"""The results of checking a problem."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from ._piecewise import unwrap_answer
from ._values import Irrational

if TYPE_CHECKING:
    from ._native import RawReport, RawVerdict

Status: TypeAlias = Literal["as_written", "failed", "undecided", "bad_input"]

# A backslash escape, a code span or a formula of the library's Markdown.
_MARKDOWN_TOKEN = re.compile(r"\\(?P<escaped>.)|(?P<fence>`+).*?(?<!`)(?P=fence)(?!`)|\$[^$]*\$")


def escape_for_notebook(markdown: str) -> str:
    """Put each literal `$` and backslash in its own element, where MathJax finds no delimiter."""

    def replace_token(match: re.Match[str]) -> str:
        character = match["escaped"]
        return f"<span>&#{ord(character)};</span>" if character in ("$", "\\") else match[0]

    return _MARKDOWN_TOKEN.sub(replace_token, markdown)


@dataclass(frozen=True)
class Verdict:
    """The result of one `claim`, `refute` or `show`. It is true if `ok` is."""

    kind: Literal["claim", "refute", "show"]
    title: str | None
    statement: str
    status: Status
    finding: Literal["proved", "refuted", "shown", "undecided", "invalid"]
    witness: dict[str, Fraction | Irrational] | None
    """Parameter values at which a refuted expression is false. Omitted ones are arbitrary."""
    value: Any
    """The value of a `show`, as `Problem.eval` returns it."""
    reason: str | None
    """Why the statement is undecided or invalid."""
    assumptions: list[str] = field(repr=False)
    proof: str | None = field(repr=False)
    """The verdict with its proof as text, if there is a proof."""
    _text: str = field(repr=False)
    _markdown: str = field(repr=False)

    @property
    def ok(self) -> bool:
        """Whether a `claim` is proved, a `refute` is refuted, or a `show` has a value."""
        return self.status == "as_written"

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return self._text

    def _repr_markdown_(self) -> str:
        return escape_for_notebook(self._markdown)


class Report:
    """The `verdicts` on a problem's statements, and the worst `status`. It is true if `ok` is."""

    def __init__(self, raw_report: RawReport, evaluate: Callable[..., Any]) -> None:
        (self._json, self._text, self._markdown, self._latex), raw_verdicts = raw_report
        document = json.loads(self._json)
        entries = zip(document["files"][0]["verdicts"], raw_verdicts, strict=True)
        self.status: Status = document["status"]
        self.verdicts: list[Verdict] = [_build_verdict(*entry, evaluate) for entry in entries]

    @property
    def ok(self) -> bool:
        """Whether every verdict is `ok`. An undecided statement is not."""
        return self.status == "as_written"

    def to_markdown(self) -> str:
        """Render as Markdown, with math between dollar signs."""
        return self._markdown

    def to_latex(self) -> str:
        """Render as a LaTeX document."""
        return self._latex

    def to_json(self) -> str:
        """Render as the JSON of `rlproof check --format json`."""
        return self._json

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        errors = [str(verdict.reason) for verdict in self.verdicts if verdict.finding == "invalid"]
        return "\n".join([self._text.rstrip(), *errors])

    def _repr_markdown_(self) -> str:
        return escape_for_notebook(self._markdown)


def _build_verdict(entry: dict[str, Any], raw: RawVerdict, evaluate: Callable[..., Any]) -> Verdict:
    evaluate_statement = functools.partial(evaluate, entry["statement"])
    return Verdict(
        kind=entry["kind"],
        title=entry["title"],
        statement=entry["statement"],
        status=entry["status"],
        finding=entry["finding"],
        witness=raw.get("witness"),
        value=unwrap_answer(raw["answer"], evaluate_statement) if "answer" in raw else None,
        reason=raw.get("error", entry.get("reason")),
        assumptions=entry["assumptions"],
        proof=raw["text"] if entry["proof"] else None,
        _text=raw["text"],
        _markdown=raw["markdown"],
    )
