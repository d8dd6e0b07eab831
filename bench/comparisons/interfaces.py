"""What a call through Python or C++ costs, against the command that it runs."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.comparisons.history import RUNS, long_history
from bench.method import Case, Comparison, Measure
from bench.programs import BUILD, WARPT, warpt
from bench.simulated_fleet import Host, Simulator

CALLS_IN_CPP = ("list", "check", "benchmark", "stress", "validate")
PYTHON_CALL = """
import sys, time, warpt
start = time.perf_counter()
eval(sys.argv[1])
print(time.perf_counter() - start)
"""


@dataclass(frozen=True)
class Call:
    command: str
    python: str
    reads_history: bool = False


CALLS = [
    Call("status", "warpt.status()"),
    Call("list", "warpt.list()"),
    Call("check", "warpt.check()"),
    Call(
        "benchmark --workload gemm --duration 0.2", "warpt.benchmark(workload='gemm', duration=0.2)"
    ),
    Call("stress cpu --duration 1", "warpt.stress('cpu', duration=1)"),
    Call("validate --quick", "warpt.validate(quick=True)"),
    Call("profile -- true", "warpt.profile(['true'])"),
    Call("compare a.json b.json", "warpt.compare('a.json', 'b.json')"),
    Call("report a.json -o page.html", "warpt.report('a.json', to='page.html')"),
    Call("snapshot -o node.tar.gz", "warpt.snapshot('node.tar.gz')"),
    Call(f"history list --limit {RUNS}", f"warpt.history(limit={RUNS})", reads_history=True),
    Call("history trend", "warpt.history('trend')", reads_history=True),
]


@cache
def saved_documents() -> TemporaryDirectory[str]:
    """Two validations of eight GPUs."""
    folder = TemporaryDirectory()
    real = Simulator(real=warpt("validate", "--quick", "--duration", 1))
    real.write(Path(folder.name), [Host("a"), Host("b")])
    return folder


def output_of_call(call: Call, *command: object) -> bytes:
    folder = saved_documents().name
    variables = {
        "PYTHONPATH": str(Path(__file__).parents[2] / "python"),
        "WARPT_EXECUTABLE": str(WARPT),
        "WARPT_HISTORY": long_history().name if call.reads_history else f"{folder}/history",
    }
    result = subprocess.run(
        list(map(str, command)), cwd=folder, env=os.environ | variables, capture_output=True
    )
    # The command's 1 may only mean a slow machine.
    if result.returncode not in ((0, 1) if command[0] == WARPT else (0,)):
        raise RuntimeError(result.stderr.decode())
    return result.stdout


def through_command(call: Call) -> float:
    name, *words = call.command.split()
    start = time.perf_counter()
    output_of_call(call, WARPT, name, *([] if "-o" in words else ["--format=json"]), *words)
    return 1000 * (time.perf_counter() - start)


def through_python(call: Call) -> float:
    return 1000 * float(output_of_call(call, sys.executable, "-c", PYTHON_CALL, call.python))


def through_cpp(call: Call) -> float:
    driver = BUILD / "bench" / "api_call"
    return 1000 * float(output_of_call(call, driver, WARPT, *call.command.split()))


def the_command(call: Call) -> dict[str, Measure]:
    # The first call makes the inputs, which must not be timed.
    through_command(call)
    return {"the command": partial(through_command, call)}


def cases() -> Iterator[Case]:
    compare = partial(Comparison, unit="ms", lower_is_better=True)
    for call in CALLS:
        name = " ".join(call.command.split()[: 1 + call.reads_history])
        command = partial(the_command, call)
        for interface, through in (("Python", through_python), ("C++", through_cpp)):
            if through is through_python or name in CALLS_IN_CPP:
                title = f"interfaces, {name} through {interface}"
                # Python must make an object of each of the long history's half a million figures.
                least = 1 / 3 if call.reads_history else 0.75
                yield compare(title, ours=partial(through, call), peers=command, at_least=least)
