"""The exception types."""


class Error(Exception):
    """The base class of `BadInputError` and `UndecidedError`."""


class BadInputError(Error, ValueError):
    """The text, the expression or the model is invalid.

    `file`, `line` and `column` locate the cause if it is in a source text, and are otherwise
    `None`. Lines and columns count from 1.
    """

    def __init__(
        self,
        message: str,
        file: str | None = None,
        line: int | None = None,
        column: int | None = None,
    ) -> None:
        super().__init__(message)
        self.file, self.line, self.column = file, line, column


class UndecidedError(Error):
    """The input is valid, but no answer was established. The message gives the reason."""
