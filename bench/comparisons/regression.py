"""The error rates of --fail-on-regression, on real runs."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.method import Case, Share
from bench.programs import warpt

RUN = ["bench", "-w", "gemm", "--quick"]


def is_flagged(slowdown: float) -> bool:
    """Of a fresh pair of runs. The baseline is scaled to stand for code that used to be faster."""
    baseline = warpt(*RUN)
    baseline["results"]["gflops"] /= 1 - slowdown
    with TemporaryDirectory() as folder:
        path = Path(folder, "baseline.json")
        path.write_text(json.dumps(baseline))
        run = warpt(*RUN, "--baseline", path, "--fail-on-regression", 5, may_be_undecided=True)
    return bool(run["regression"]["verdict"] == "regression")


def cases() -> Iterator[Case]:
    yield Share("regression false alarms", partial(is_flagged, 0), 40, 0.05, lower_is_better=True)
    yield Share("regression of 20% caught", partial(is_flagged, 0.2), 40, 0.95)
