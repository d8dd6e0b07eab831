"""What each main input costs at ten times its usual size, over what it costs at that size."""

import io
import json
import re
import tarfile
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from bench.method import Bound, Case
from bench.programs import WARPT, output_of
from bench.simulated_fleet import Simulator, mixed_fleet

FACTOR = 10
# A sort's logarithm, and caches that the larger input no longer fits.
ALLOWANCE = 1.25


def document(form: str, runs: int) -> bytes:
    command = [WARPT, "bench", "-w", "gemm", "-s", 4096, "--duration", "1ms", "--format", form]
    # Its verdict is not the point, and a warning would spoil the text.
    run = output_of(["sh", "-c", '"$@" 2>/dev/null; [ $? -le 1 ]', "sh", *command])
    if form == "json":
        return json.dumps({"schema": "warpt.suite/1", "runs": [json.loads(run)] * runs}).encode()
    if form == "yaml":
        item = "  - " + run.rstrip().replace("\n", "\n    ") + "\n"
        return ("schema: warpt.suite/1\nruns:\n" + item * runs).encode()
    item = "[[runs]]\n" + re.sub(r"(?m)^\s*(\[+)", r"\1runs.", run) + "\n"
    return ('schema = "warpt.suite/1"\n' + item * runs).encode()


def runs_of_hosts(hosts: int) -> bytes:
    """Each has its own name and its GPUs' UUIDs, all of which must be looked for everywhere."""
    run = json.loads(document("json", 1))["runs"][0]
    runs = [
        run | {"host": f"node{i:05}", "gpus": [{"uuid": str(uuid.uuid4())} for _ in range(8)]}
        for i in range(hosts)
    ]
    return json.dumps({"schema": "warpt.suite/1", "runs": runs}).encode()


def expectations(conditions: int) -> bytes:
    return "".join(f"memory.total>={i + 1}KiB\n" for i in range(conditions)).encode()


def results(entries: int) -> bytes:
    texts = dict.fromkeys(["architecture", "memory", "platform", "note"], "text")
    entry = texts | {"vendor": "nvidia", "fp32bs": 256, "fp16bs": 256, "date": "2025.3.20"}
    rows = [entry | {"device": f"Card {i}", "fp32": i + 1, "fp16": i + 2} for i in range(entries)]
    return json.dumps({"metadata": {"lastUpdated": "2025-11-19"}, "benchmarks": rows}).encode()


def nsight(launches: int) -> bytes:
    metrics = ["Duration,us,12.5", "Achieved Occupancy,%,61.5", "L2 Hit Rate,%,80.5"] * 10
    rows = (f"{i},kernel{i // 10},{metric}\n" for i in range(launches) for metric in metrics)
    return ("ID,Kernel Name,Metric Name,Metric Unit,Metric Value\n" + "".join(rows)).encode()


def prices(rows: int) -> bytes:
    return ("host,price\n" + "".join(f"n{i + 1:05},2.50\n" for i in range(rows))).encode()


def hosts(count: int) -> bytes:
    return "".join(f"n{i + 1:05}\n" for i in range(count)).encode()


def snapshot(files: int) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for i in range(files):
            member = tarfile.TarInfo(f"sys/devices/{i // 20}/{i}")
            member.size = 100
            archive.addfile(member, io.BytesIO(bytes(member.size)))
    return packed.getvalue()


def kernel_log(lines: int) -> bytes:
    xid = "[{0}.5] NVRM: Xid (PCI:0000:3b:00): 31, pid={0}, name=python, Ch 00000008\n"
    return "".join(xid.format(i) for i in range(lines)).encode()


@dataclass(frozen=True)
class Input:
    name: str
    file: str
    make: Callable[[int], bytes]
    usual: int
    # With {file}, and {fleet} for a folder of one host's document.
    line: str


INPUTS = [
    *(
        Input(f"{form} document", f"a.{form}", partial(document, form), 50, "compare {file} {file}")
        for form in ("json", "yaml", "toml")
    ),
    Input("redacted hosts", "a.json", runs_of_hosts, 50, "compare {file} {file} --redact"),
    Input("expectations", "order.txt", expectations, 100, "check expect --expect {file}"),
    Input("results", "results.json", results, 1000, "results stats --file {file}"),
    Input("Nsight CSV", "kernels.csv", nsight, 1000, "profile --import {file}"),
    Input(
        "prices",
        "prices.csv",
        prices,
        5000,
        "fleet place {fleet} --work 1PFLOP --deadline 1h --prices {file}",
    ),
    Input("host file", "hosts.txt", hosts, 5000, "fleet report {fleet} --host-file {file}"),
    Input("snapshot", "node.tar.gz", snapshot, 5000, "list memory --root {file}"),
    Input("kernel log", "kern.log", kernel_log, 50_000, "check kernel --kernel-log {file}"),
]


@cache
def prepared(given: Input, size: int) -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory()
    Path(folder.name, given.file).write_bytes(given.make(size))
    Simulator().write(Path(folder.name, "fleet"), mixed_fleet(1))
    return folder


def cost(given: Input, size: int) -> dict[str, float]:
    folder = Path(prepared(given, size).name)
    words = [w.format(file=folder / given.file, fleet=folder / "fleet") for w in given.line.split()]
    # A verdict of 1 is let through; a refusal is not.
    script = '"$@" >/dev/null; [ $? -le 1 ]'
    command = ["time", "-f", "%M", "sh", "-c", script, "sh", WARPT, *words, "--no-history"]
    # GNU time's own clock counts hundredths of a second.
    started = time.perf_counter()
    text = output_of(command)
    return {"time": time.perf_counter() - started, "memory": float(text.split()[-1])}


def growth(given: Input, figure: str) -> float:
    return cost(given, FACTOR * given.usual)[figure] / cost(given, given.usual)[figure]


def cases() -> Iterator[Case]:
    for given in INPUTS:
        for figure in ("time", "memory"):
            yield Bound(
                f"scaling of {given.name}, {figure}",
                f"at {FACTOR * given.usual}, over that at {given.usual}",
                partial(growth, given, figure),
                FACTOR * ALLOWANCE,
                lower_is_better=True,
            )
