import subprocess
import sysconfig
from pathlib import Path

import pytest

import rlproof

REPOSITORY_ROOT = Path(__file__).parents[3]
COMMAND_PATH = Path(sysconfig.get_path("scripts")) / "rlproof"
JOB_SOURCE = """
actions stay, leave
param gamma in [0, 1)
objective reward, discount gamma
mdp Job {
  var day = 0
  step(a) { if a == stay { reward 1 } else { reward 2; terminate } }
}
"""
# Runs for minutes with a large budget.
SLOW_EXPRESSION = "sum([sum([i * j for j in 1..100000]) for i in 1..100000])"


def run_command(*arguments):
    return subprocess.run([COMMAND_PATH, *arguments], capture_output=True, encoding="utf-8")


@pytest.fixture
def job():
    return rlproof.parse(JOB_SOURCE)
