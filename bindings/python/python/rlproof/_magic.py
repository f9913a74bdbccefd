"""The IPython magics `%%rlp`, `%rlp_problem` and `%rlp_reset`."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic import Magics, cell_magic, line_magic, magics_class
from IPython.display import display

from ._convert import Limits
from ._errors import BadInputError
from ._problem import Problem, Source

_NOTEBOOK_NAME = "session.ipynb"


def _compile_cells(cells: Iterable[str]) -> Problem:
    """Compile `cells` as a notebook, so that they mean what they mean to `rlproof check`."""
    notebook = {"cells": [{"cell_type": "code", "source": cell} for cell in cells]}
    return Problem(Source(Path(_NOTEBOOK_NAME), json.dumps(notebook)), Limits())


@magics_class
class RlpMagics(Magics):
    """Collects the `%%rlp` cells of a session into one problem."""

    def __init__(self, shell: Any) -> None:
        super().__init__(shell)
        # The text of each cell by its ID, or by its body if the front end sends no IDs.
        self._cells: dict[str, str] = {}
        shell.events.register("pre_run_cell", self._remove_stale_cells)

    @cell_magic
    def rlp(self, line: str, body: str) -> None:
        """Add this cell to the problem, and check its statements. `--proof` prints the proofs.

        Running a cell again replaces its earlier text. The cell fails unless every statement has
        the expected verdict.
        """
        metadata = self._get_metadata()
        key = metadata.get("cellId") or metadata.get("colab", {}).get("cell_id") or body
        cells = self._cells | {key: f"%%rlp {line}\n{body}"}
        self._clear_cell(key)
        cell_count = list(cells).index(key) + 1
        try:
            problem = _compile_cells(list(cells.values())[:cell_count])
            sources = problem._compiled.statement_sources
            statement_count = sources.count(f"{_NOTEBOOK_NAME}:cell {cell_count}")
            report = problem._check_from(len(sources) - statement_count, "--proof" in line)
        except BadInputError as error:
            hint = "\nnote: `%rlp_reset` removes the earlier cells" if cell_count > 1 else ""
            raise UsageError(f"{error}{hint}") from None
        self._cells = cells
        if report.verdicts:
            display(report)
        if not report.ok:
            failures = [it for it in report.verdicts if not it.ok]
            raise UsageError(
                "\n".join(f"{it.reason or it.finding}: {it.kind} {it.statement}" for it in failures)
            )

    @line_magic
    def rlp_problem(self, line: str) -> Problem:
        """Return the `Problem` of the `%%rlp` cells that have run."""
        return _compile_cells(self._cells.values())

    @line_magic
    def rlp_reset(self, line: str) -> None:
        """Remove every `%%rlp` cell from the problem."""
        self._cells.clear()

    def _get_metadata(self) -> dict[str, Any]:
        """Return the metadata of the current execute request. A terminal has none."""
        return dict(getattr(self.shell, "parent_header", {}).get("metadata") or {})

    def _clear_cell(self, key: str | None) -> None:
        """Discard the text of the cell `key`, but keep its position."""
        if key in self._cells:
            self._cells[key] = ""

    def _remove_stale_cells(self, info: Any) -> None:
        """Discard the deleted cells, and the earlier text of the cell that is about to run."""
        self._clear_cell(info.cell_id)
        for key in self._get_metadata().get("deletedCells", []):
            self._cells.pop(key, None)
