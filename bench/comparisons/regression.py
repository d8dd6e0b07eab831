"""The error rates of --fail-on-regression, on real runs."""

import json
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.method import Case, Share
from bench.programs import warpt

RUN = ["bench", "-w", "gemm", "--quick"]
PAIRS = 40


def has_regressed(slowdown: float) -> bool | None:
    """Of a fresh pair of runs. The baseline is scaled to stand for code that used to be faster."""
    baseline = warpt(*RUN)
    baseline["results"]["gflops"] /= 1 - slowdown
    with TemporaryDirectory() as folder:
        path = Path(folder, "baseline.json")
        path.write_text(json.dumps(baseline))
        run = warpt(*RUN, "--baseline", path, "--fail-on-regression", 5, may_be_undecided=True)
    answer: bool | None = run["regression"]["regressed"]
    return answer


@cache
def answers(slowdown: float) -> list[bool | None]:
    return [has_regressed(slowdown) for _ in range(PAIRS)]


def gives(answer: bool, slowdown: float) -> Callable[[], bool]:
    pairs = iter(range(PAIRS))
    return lambda: answers(slowdown)[next(pairs)] is answer


def cases() -> Iterator[Case]:
    yield Share("regression false alarms", gives(True, 0), PAIRS, 0.05, lower_is_better=True)
    yield Share("regression of 20% caught", gives(True, 0.2), PAIRS, 0.95)
    yield Share("regression of 20% passed", gives(False, 0.2), PAIRS, 0.05, lower_is_better=True)
