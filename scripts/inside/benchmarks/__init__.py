"""What the benchmarks share."""

from collections.abc import Callable
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from statistics import median
from tempfile import gettempdir
from time import perf_counter

from .. import stage


def milliseconds(action: Callable[[], object], repeats: int = 5, before: Callable[[], object] | None = None) -> float:
    """The median time. `before` runs ahead of each repeat, off the clock."""
    times = []
    for _ in range(repeats):
        if before:
            before()
        # An operator prints its reports.
        with redirect_stdout(StringIO()):
            start = perf_counter()
            action()
            times.append(perf_counter() - start)
    return 1000 * median(times)


def fresh_figure() -> None:
    stage.clear()
    stage.add()


def scratch(name: str) -> Path:
    return Path(gettempdir(), name)


def target(claim: str, is_met: bool) -> None:
    print(f"{'met' if is_met else 'MISSED'}: {claim}", flush=True)
