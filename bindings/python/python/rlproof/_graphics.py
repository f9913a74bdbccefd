"""Draws diagrams and plots with the `rlproof` command."""

import os
import subprocess
import sys
import warnings
from dataclasses import dataclass
from pathlib import Path

from ._errors import BadInputError, UndecidedError

_ERRORS_BY_EXIT_CODE = {2: BadInputError, 3: UndecidedError}


@dataclass(frozen=True, repr=False)
class Svg:
    """An SVG image, which a notebook displays. `text` is its source."""

    text: str

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the image to the file at `path`."""
        Path(path).write_text(self.text, encoding="utf-8")

    def __repr__(self) -> str:
        return f"<Svg of {len(self.text)} characters>"

    def _repr_svg_(self) -> str:
        return self.text


def run_drawing_command(arguments: list[str], source_text: str) -> Svg:
    """Run the command `arguments` on `source_text`. Its notes become warnings."""
    # The command handles signals and may exit, so it needs its own process. Replacing
    # `sys.path[0]` selects this installation, whatever the working directory contains.
    launcher = (
        "import sys; sys.path[0] = sys.argv.pop(1); "
        "from rlproof.__main__ import main; sys.exit(main())"
    )
    result = subprocess.run(
        [sys.executable, "-c", launcher, str(Path(__file__).parent.parent), *arguments],
        input=source_text.encode(),
        capture_output=True,
        env={**os.environ, "NO_COLOR": "1"},
        check=False,
    )
    message = result.stderr.decode(errors="replace").strip()
    if result.returncode != 0:
        raise _ERRORS_BY_EXIT_CODE.get(result.returncode, RuntimeError)(message)
    if message:
        warnings.warn(message, stacklevel=3)
    return Svg(result.stdout.decode())
