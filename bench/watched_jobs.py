"""Runs training_job.py under `warpt monitor`, and listens to what it finds."""

import contextlib
import json
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.control_group import new_group
from bench.method import Unavailable
from bench.programs import WARPT

SCRIPT = Path(__file__).with_name("training_job.py")
PATIENCE_SECONDS = 30


@dataclass(frozen=True)
class Watched:
    summary: Any
    # From the start of the habit to the first live warning, and that warning's id and target.
    seconds: float | None
    first: tuple[str, str] | None

    def warnings(self) -> list[tuple[str, str]]:
        found = self.summary["findings"]
        return [(one["id"], one["target"]) for one in found if one["status"] in ("warn", "fail")]


def torchrun(python: str, ranks: int, *arguments: object) -> list[str]:
    launcher = [python, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    return [*launcher, f"--nproc-per-node={ranks}", *map(str, arguments)]


def kill_marked(mark: str) -> None:
    """torchrun gives each rank a session of its own, and does not end one that is stopped."""
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            is_ours = mark.encode() in (folder / "environ").read_bytes()
            if is_ours and (folder / "comm").read_text() != "warpt\n":
                os.kill(int(folder.name), signal.SIGKILL)


def watch(
    python: str,
    habit: str,
    ranks: int,
    odd: int,
    *options: object,
    seconds: float = PATIENCE_SECONDS + 2,
    env: Mapping[str, str] | None = None,
) -> Watched:
    """Ends the job at the first warning, or when its time is up."""
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        variables = {**os.environ, **(env or {}), "GLOO_SOCKET_IFNAME": "lo", "JOB_MARK": folder}
        if habit == "quota":
            fifth_of_a_cpu = new_group("cpu", {"cpu.cfs_quota_us": 20000}, {"cpu.max": 20000})
            variables["QUOTA_PROCS"] = str(stack.enter_context(fifth_of_a_cpu))
        summary, log = Path(folder, "summary.json"), Path(folder, "log")
        command = [WARPT, "monitor", "--summary", summary, *options, "--"]
        monitor = subprocess.Popen(
            [*map(str, command), *torchrun(python, ranks, SCRIPT, habit, odd, seconds)],
            env=variables,
            stderr=stack.enter_context(log.open("w")),
        )
        began, first = None, None
        while monitor.poll() is None and not first:
            time.sleep(0.2)
            said = log.read_text()
            if began is None and "the habit begins" in said:
                began = time.monotonic()
            first = re.search(r"^warpt: (?:WARN|FAIL) (\S+) (\S+):", said, re.MULTILINE)
            if began and time.monotonic() > began + seconds + 15:
                break
        waited = time.monotonic() - began if first and began else None
        kill_marked(folder)
        monitor.wait()
        if began is None and not first:
            raise Unavailable(log.read_text()[-500:])
        return Watched(json.loads(summary.read_text()), waited, first and (first[1], first[2]))
