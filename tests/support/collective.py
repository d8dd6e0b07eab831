"""Starts the ranks of `benchmark collective` on the loopback."""

import json
import os
import subprocess

from support.paths import WARPT

SMALL = ["--quick", "--min-size", "1KiB", "--max-size", "256KiB", "--duration", "50ms"]

# Put first on a rank's PYTHONPATH, this plays the fault that WARPT_TEST_FAULT names. Once it
# has started, it joins the control group whose file of members WARPT_TEST_GROUP names.
FAULTY_TORCH = """
import os, signal, time
if os.environ.get("WARPT_TEST_FAULT"):
    import torch.distributed as dist
    fault, real = os.environ["WARPT_TEST_FAULT"], dist.all_reduce

    def all_reduce(tensor):
        if len(tensor) > 10_000 and fault == "stopped":
            os.kill(os.getpid(), signal.SIGSTOP)
        if len(tensor) > 10_000 and "WARPT_TEST_GROUP" in os.environ:
            with open(os.environ.pop("WARPT_TEST_GROUP"), "w") as members:
                members.write("0")
        real(tensor)
        if len(tensor) > 10_000 and fault == "wrong":
            tensor[77] += 1

    dist.all_reduce = all_reduce
    if fault == "late":
        import json
        loads = json.loads
        json.loads = lambda *arguments: time.sleep(0.3) or loads(*arguments)
"""


def torch_fault(folder, fault):
    """The variables that make a rank of real PyTorch stopped, wrong, late or starved."""
    (folder / "faulty").mkdir(exist_ok=True)
    (folder / "faulty/sitecustomize.py").write_text(FAULTY_TORCH)
    return {"PYTHONPATH": folder / "faulty", "WARPT_TEST_FAULT": fault}


def start_rank(*arguments, env):
    return subprocess.Popen(
        [WARPT, "benchmark", "collective", *map(str, arguments)],
        env=os.environ | {name: str(value) for name, value in env.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def run_ranks(environments, *arguments, ranks=None, own=None):
    """One result for each rank. `own` has further arguments for some ranks, by their number."""

    def start(rank, address):
        place = ["--rank", rank, "--ranks", ranks or len(environments), "--rendezvous", address]
        return start_rank(*place, *arguments, *(own or {}).get(rank, []), env=environments[rank])

    processes = [start(0, "127.0.0.1:0")]
    try:
        address = processes[0].stdout.readline().removeprefix("listening on ").strip()
        assert address, processes[0].communicate()[1]
        processes += [start(rank, address) for rank in range(1, len(environments))]
        said = [process.communicate(timeout=180) for process in processes]
    finally:
        for process in processes:
            process.kill()
    return [
        subprocess.CompletedProcess(process.args, process.returncode, *outputs)
        for process, outputs in zip(processes, said, strict=True)
    ]


def suite_of(environments, *arguments, **options):
    """Rank 0's document. The other ranks must end quietly."""
    first, *others = run_ranks(environments, "--format", "json", *arguments, **options)
    assert first.returncode in (0, 1), first.stderr
    assert [(other.returncode, other.stdout) for other in others] == [(0, "")] * len(others)
    suite = json.loads(first.stdout)
    assert first.returncode == (suite["status"] == "fail")
    return suite


def failures(suite):
    return [run["summary"] for run in suite["runs"] if run["status"] == "fail"]
