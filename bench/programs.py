"""Runs warpt and its peers."""

import json
import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from bench.method import Unavailable

BUILD = Path(os.environ.get("WARPT_BUILD", Path(__file__).resolve().parents[1] / "build"))
WARPT = BUILD / "warpt"
# Put before warpt, it lets exit status 1 through, which may only mean a slow machine.
ANY_VERDICT = ("sh", "-c", '"$@"; [ $? -le 1 ]', "sh")

Cpus = tuple[int, ...]


def peer_environment(env: Mapping[str, str]) -> dict[str, str]:
    # Settings left in the caller's environment could hold a peer back.
    tuning = ("OPENBLAS_", "GOTO_", "BLIS_", "DNNL_", "ONEDNN_", "MKL_", "ATEN_", "OMP_", "GOMP_")
    clean = {name: value for name, value in os.environ.items() if not name.startswith(tuning)}
    return {**clean, **env}


def pinned(command: Sequence[object], cpus: Cpus) -> list[str]:
    pin = ["taskset", "-c", ",".join(map(str, cpus))] if cpus else []
    return [*pin, *map(str, command)]


def output_of(
    command: Sequence[object], cpus: Cpus = (), env: Mapping[str, str] | None = None
) -> str:
    """Standard output and error of a peer, run on those CPUs."""
    try:
        result = subprocess.run(
            pinned(command, cpus),
            env=peer_environment(env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Unavailable(str(error)) from error
    if result.returncode != 0:
        raise Unavailable(
            f"{command[0]} exited {result.returncode}: {result.stdout[-200:].strip()}"
        )
    return result.stdout


def warpt(*arguments: object, may_be_undecided: bool = False) -> Any:
    """The command's document. Exit status 1 is let through: it may only mean a slow machine."""
    command = [str(WARPT), "--format", "json", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode == 3 and not may_be_undecided:
        raise Unavailable(result.stderr.strip())
    if result.returncode not in (0, 1, 3):
        raise RuntimeError(f"{' '.join(command)}: {result.stderr}")
    return json.loads(result.stdout)


def warpt_run(cpus: Cpus, seconds: float, *arguments: object) -> Any:
    """One verified `warpt bench` run, on one of the sets that cpu_sets() gives."""
    run = warpt("bench", "--threads", len(cpus), "--duration", seconds, *arguments)
    if not run["results"]["verified"]:
        raise RuntimeError(run["summary"])
    return run


def percent_of_limit(run: Any) -> float:
    if run["results"]["percent_of_peak"] is None:
        raise Unavailable(run["summary"])
    return float(run["results"]["percent_of_peak"])


def mean_rate(run: Any, work: str) -> float:
    """Billions of `work` a second over all samples, for a peer that gives no median."""
    return float(run["results"]["throughput_ops_sec"] * run["benchmark"][work] / 1e9)


@cache
def cpu_sets() -> dict[str, Cpus]:
    """The CPUs that warpt chooses for one thread and for all, by a label for each."""
    sets = {}
    for threads in (["--threads", "1"], []):
        listed = warpt("bench", "-w", "peak", "--duration", "10ms", *threads)["benchmark"]["cpus"]
        spans = [span.split("-") for span in listed.split(",")]
        cpus = tuple(cpu for span in spans for cpu in range(int(span[0]), int(span[-1]) + 1))
        sets["1 thread" if len(cpus) == 1 else f"{len(cpus)} threads"] = cpus
    return sets


@cache
def cpu_flags() -> set[str]:
    return set(Path("/proc/cpuinfo").read_text().split())


def likwid(kernel: str, cpus: Cpus, kilobytes: int, iterations: int, figure: str) -> float:
    """likwid-bench's `figure`, in thousands. glibc gives it the huge pages that warpt asks for."""
    workgroup = f"N:{kilobytes}kB:{len(cpus)}"
    text = output_of(
        ["likwid-bench", "-t", kernel, "-W", workgroup, "-i", iterations],
        cpus,
        {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"},
    )
    found = re.search(rf"^{figure}:\s+([\d.]+)", text, re.MULTILINE)
    if not found:
        raise Unavailable(f"likwid-bench printed no {figure}")
    return float(found[1]) / 1000
