"""The `rlproof` command."""

import signal
import sys

from . import _native


def main() -> int:
    """Run the command in `sys.argv`, and return its exit code."""
    # Python's SIGINT handler only sets a flag, which the command does not poll.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run_command(["rlproof", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
