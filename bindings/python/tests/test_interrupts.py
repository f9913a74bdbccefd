import os
import signal
import subprocess
import sys
import textwrap

import pytest
from conftest import COMMAND_PATH, SLOW_EXPRESSION

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals")


def run_script(source):
    command = [sys.executable, "-c", textwrap.dedent(source)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout


@pytest.mark.parametrize("call", [f"eval({SLOW_EXPRESSION!r})", "check()"])
def test_sigint_from_a_python_thread_stops_a_call(call):
    # The timer thread needs the GIL, and the last call needs the first to have stopped.
    output = run_script(f"""
        import os, signal, threading, rlproof
        signal.signal(signal.SIGINT, signal.default_int_handler)
        problem = rlproof.parse("show {SLOW_EXPRESSION}", budget=1_000_000)
        threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            problem.{call}
        except KeyboardInterrupt:
            print("interrupted", problem.eval("1 + 1"))
    """)
    assert output == "interrupted 2\n"


def test_sigint_stops_the_command(tmp_path):
    path = tmp_path / "slow.rlp"
    path.write_text(f"claim true\nshow {SLOW_EXPRESSION}")
    command = [COMMAND_PATH, "check", path, "--budget=1000000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=120) == -signal.SIGINT


def test_check_works_in_a_forked_process():
    output = run_script("""
        import os, rlproof
        problem = rlproof.parse("claim 1 < 2\\nclaim 2 < 3")
        problem.check()
        if os.fork() == 0:
            os._exit(0 if problem.check().ok else 1)
        print(os.wait()[1])
    """)
    assert output == "0\n"
