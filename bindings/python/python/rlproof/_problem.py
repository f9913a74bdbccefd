"""Compiled problems."""

import contextlib
import functools
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from . import _native
from ._convert import Limits, convert_value, format_setting
from ._errors import BadInputError
from ._graphics import Svg, run_drawing_command
from ._mdp import Mdp
from ._piecewise import unwrap_answer
from ._report import Report


@dataclass(frozen=True)
class Source:
    """The inputs of a compilation. `path` determines the format and the import directory."""

    path: Path
    text: str
    properties: tuple[Path, str] | None = None
    settings: tuple[tuple[str, str], ...] = ()

    def with_parameters(self, parameters: Mapping[str, Any]) -> "Source":
        """Return a copy in which `parameters` override the settings."""
        settings = {name: format_setting(value, name) for name, value in parameters.items()}
        return replace(self, settings=tuple((dict(self.settings) | settings).items()))


class Problem:
    """A compiled problem. Create one with `load` or `parse`.

    In every method, a keyword that names a parameter fixes it for that call. Its value is a number,
    or an expression such as `"9/10"`.
    """

    def __init__(self, source: Source, limits: Limits) -> None:
        self._source, self._limits = source, limits
        self._compiled = _native.CompiledProblem(
            source.path, source.text, source.properties, list(source.settings)
        )

    @property
    def parameters(self) -> list[str]:
        """The names of the parameters, in declared order."""
        return self._compiled.parameters

    def eval(self, expression: str, /, **variables: Any) -> Any:
        """Return the exact value of `expression`, without running the problem's statements.

        A keyword that is not a parameter is a variable of `expression`: a number, bool, tuple,
        list, dict, array or `Mdp`. A string is a number if it parses as one, and else a symbol.

        The result is a `Fraction`, bool, str, tuple, list, dict, `Irrational`, `Opaque` or infinite
        float; an `Interval` if only bounds are certified; or a `Piecewise` if it depends on a
        parameter. Raises `BadInputError` or `UndecidedError`.
        """
        names = [name for name in variables if self._find_parameter(name) in self.parameters]
        problem = self._with_parameters({name: variables.pop(name) for name in names})
        values = {name: _convert_variable(name, it, expression) for name, it in variables.items()}
        problem._check_payoff_kinds(variables)
        return problem._evaluate(expression, values)

    def check(self, /, *, proof: bool = True, **parameters: Any) -> Report:
        """Check every statement, with proofs unless `proof` is false.

        A failed, undecided or invalid statement raises no exception, so test `Report.ok`. Raises
        `BadInputError` if there is no statement.
        """
        if not self._compiled.statement_sources:
            raise BadInputError("nothing to check: there is no `claim`, `refute` or `show`")
        return self._with_parameters(parameters)._check_from(0, proof)

    def draw_tree(
        self,
        env: str | None = None,
        *,
        policy: str | None = None,
        depth: int | None = None,
        merge: bool = False,
        **parameters: Any,
    ) -> Svg:
        """Draw the history tree of the expression `env`, as `rlproof tree` does."""
        options = {"env": env, "policy": policy, "depth": depth, "format": "svg"}
        arguments = self._list_arguments("tree", options, parameters) + ["--merge"] * merge
        return run_drawing_command(arguments, self._source.text)

    def draw_solution(
        self, env: str | None = None, *, policy: str | None = None, **parameters: Any
    ) -> Svg:
        """Draw the value grid, state graph or controller of `env`, as `rlproof solve` does."""
        options = {"env": env, "policy": policy, "format": "svg"}
        arguments = self._list_arguments("solve", options, parameters)
        return run_drawing_command(arguments, self._source.text)

    def plot(self, /, *expressions: str, over: str | None = None, **parameters: Any) -> Svg:
        """Plot `expressions` against `over`, such as `"p in [0, 1]"`, as `rlproof plot` does."""
        arguments = self._list_arguments("plot", {"over": over}, parameters)
        return run_drawing_command([*arguments, "--", *expressions], self._source.text)

    def __repr__(self) -> str:
        return f"<Problem {self._source.path.name}>"

    def _with_parameters(self, parameters: Mapping[str, Any]) -> "Problem":
        if not parameters:
            return self
        settings = {self._find_parameter(name): value for name, value in parameters.items()}
        return Problem(self._source.with_parameters(settings), self._limits)

    def _find_parameter(self, keyword: str) -> str:
        """Return the parameter that Python normalizes to `keyword`, or else `keyword`."""
        if keyword in self.parameters:
            return keyword
        return next((it for it in self.parameters if _normalize_name(it) == keyword), keyword)

    def _evaluate(self, expression: str, values: dict[str, object], /, **parameters: Any) -> Any:
        """Evaluate with the converted `values`, which the caller of `eval` cannot mutate."""
        problem = self._with_parameters(parameters)
        answer = problem._compiled.evaluate(expression, values, self._limits)
        return unwrap_answer(answer, functools.partial(problem._evaluate, expression, values))

    def _check_from(self, first_index: int, proof: bool) -> Report:
        return Report(self._compiled.check(first_index, proof, self._limits), self.eval)

    def _check_payoff_kinds(self, variables: Mapping[str, Any]) -> None:
        """Reject an `Mdp` of rewards under `objective loss`, and the converse."""
        for name, value in variables.items():
            for mdp_kind in {mdp.payoff for mdp in _find_mdps(value)}:
                for kind in set(self._compiled.list_payoff_kinds()) - {mdp_kind}:
                    raise BadInputError(
                        f"`{name}` has `payoff={mdp_kind!r}`, but the objective is `{kind}`"
                    )

    def _list_arguments(
        self, command: str, options: Mapping[str, object], parameters: Mapping[str, Any]
    ) -> list[str]:
        source = self._source.with_parameters(parameters)
        options = {
            **options,
            "stdin-as": source.path,
            "properties": source.properties and source.properties[0],
            "budget": self._limits.budget,
            "timeout": self._limits.timeout,
        }
        flags = [f"--{name}={value}" for name, value in options.items() if value is not None]
        return [command, "-", *flags, *(f"--set={name}={it}" for name, it in source.settings)]


def _normalize_name(name: str) -> str:
    """Normalize `name` as Python does an identifier."""
    return unicodedata.normalize("NFKC", name)


def _convert_variable(name: str, value: Any, expression: str) -> object:
    if _normalize_name(name) not in re.findall(r"\w+", _normalize_name(expression)):
        raise BadInputError(f"`{name}` is not a parameter, and does not occur in the expression")
    if isinstance(value, str):
        with contextlib.suppress(ValueError, ZeroDivisionError):
            return Fraction(value)
    return convert_value(value, f"`{name}`")


def _find_mdps(value: Any) -> Iterator[Mdp]:
    if isinstance(value, Mdp):
        yield value
    elif getattr(value, "dtype", None) == "object":
        yield from _find_mdps(value.tolist())
    elif isinstance(value, list | tuple | Mapping):
        for item in value.items() if isinstance(value, Mapping) else value:
            yield from _find_mdps(item)


def load(
    path: str | os.PathLike[str],
    /,
    *,
    properties: str | os.PathLike[str] | None = None,
    budget: int | None = None,
    timeout: float | None = None,
    **parameters: Any,
) -> Problem:
    """Compile a `.rlp` file, a Markdown document, a notebook, or a model in another format.

    `properties` is the properties file of a PRISM model. `budget` multiplies the default work
    limit, and `timeout` limits each later call, in seconds. Other keywords fix parameters.
    """
    # Absolute paths keep imports valid if the working directory changes.
    source = Source(*_read_file(path), _read_file(properties) if properties else None)
    return _compile_source(source.with_parameters(parameters), budget, timeout)


def parse(
    text: str, /, *, budget: int | None = None, timeout: float | None = None, **parameters: Any
) -> Problem:
    """Compile `text`, whose imports are relative to the working directory. See `load`."""
    source = Source(Path("<text>"), text)
    return _compile_source(source.with_parameters(parameters), budget, timeout)


def _compile_source(source: Source, budget: int | None, timeout: float | None) -> Problem:
    """Compile `source`, and reject a limit that has the name of one of its parameters."""
    problem = Problem(source, Limits(1 if budget is None else budget, timeout))
    for name, value in (("budget", budget), ("timeout", timeout)):
        if value is not None and name in problem.parameters:
            raise BadInputError(
                f"`{name}={value!r}` is ambiguous: `{name}` is both a limit and a parameter"
                "\nhelp: set the parameter in `eval` or `check`, or rename it"
            )
    return problem


def _read_file(path: str | os.PathLike[str]) -> tuple[Path, str]:
    return Path(path).absolute(), _native.read_text(Path(path))
