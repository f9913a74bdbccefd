"""Times conversion and exact solving beside pymdptoolbox's policy iteration.

Each time is the least CPU time of three runs. Install a release build first.
"""

import time
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

import mdptoolbox.example
import mdptoolbox.mdp
import numpy as np

from rlproof import Mdp
from rlproof.testing import assert_values_close

DISCOUNT = 0.95
RUN_COUNT = 3
T = TypeVar("T")


def measure_milliseconds(function: Callable[[], T]) -> tuple[float, T]:
    """Return the least CPU time of `function`, and its result."""
    durations = []
    for _ in range(RUN_COUNT):
        start = time.process_time()
        result = function()
        durations.append(time.process_time() - start)
    return 1000 * min(durations), result


def make_random_arrays(state_count: int, successor_count: int, *, is_rounded: bool) -> Any:
    """Return `P` and `R` with 4 actions: multiples of 1/100, or arbitrary doubles."""
    generator = np.random.default_rng(0)
    transitions = np.zeros((4, state_count, state_count))
    for row in transitions.reshape(-1, state_count):
        weights = generator.dirichlet(np.ones(successor_count))
        successors = generator.choice(state_count, successor_count, replace=False)
        row[successors] = generator.multinomial(100, weights) / 100 if is_rounded else weights
    rewards = generator.random((state_count, 4))
    return transitions, rewards.round(2) if is_rounded else rewards


def print_row(name: str, transitions: Any, rewards: Any) -> None:
    """Time both solvers on one model, and check that their values agree."""

    def run_policy_iteration() -> Any:
        solver = mdptoolbox.mdp.PolicyIteration(transitions, rewards, DISCOUNT)
        solver.run()
        return solver.V

    conversion_time, mdp = measure_milliseconds(lambda: Mdp.from_arrays(transitions, rewards))
    solve_time, solution = measure_milliseconds(lambda: mdp.solve(DISCOUNT, budget=100))
    toolbox_time, values = measure_milliseconds(run_policy_iteration)
    assert_values_close(values, solution)
    print(f"| {name} | {conversion_time:.1f} | {solve_time:.1f} | {toolbox_time:.1f} |", flush=True)


def main() -> None:
    """Print the results as a Markdown table."""
    warnings.filterwarnings("ignore", module="mdptoolbox|scipy")
    print("| model | `from_arrays`, ms | `solve`, ms | pymdptoolbox, ms |\n|---|--:|--:|--:|")
    print_row("forest, 3 states", *mdptoolbox.example.forest())
    print_row("forest, 1,000 states, dense", *mdptoolbox.example.forest(S=1000))
    print_row("forest, 2,000 states, sparse", *mdptoolbox.example.forest(S=2000, is_sparse=True))
    print_row(
        "random hundredths, 500 states, 5 successors", *make_random_arrays(500, 5, is_rounded=True)
    )
    print_row("random doubles, 50 states, dense", *make_random_arrays(50, 50, is_rounded=False))


if __name__ == "__main__":
    main()
