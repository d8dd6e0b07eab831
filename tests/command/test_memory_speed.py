"""Memory's speed, judged on this machine."""

import json
import os
import subprocess

import pytest
from support.machine import GIB
from support.paths import WARPT

NODES = "sys/devices/system/node"


def memory_suite(machine, *paths):
    """The quick suite on this machine, with those paths of the made-up one in place of its own."""
    if not {0, 1} <= os.sched_getaffinity(0) or os.cpu_count() != 2:
        pytest.skip("it describes each of two CPUs")
    mounts = "".join(f'mount --bind "$0/{path}" /{path} && ' for path in paths)
    mounted = ["unshare", "-rm", "sh", "-c", mounts + 'exec "$@"', machine.root]
    if subprocess.run([*mounted, "true"], capture_output=True).returncode != 0:
        pytest.skip("this user may not have a mount namespace")
    command = [*mounted, WARPT, "--format", "json", "benchmark", "memory", "--quick"]
    return json.loads(subprocess.run(command, capture_output=True, timeout=120).stdout)


@pytest.mark.parametrize(("mebibytes", "threads"), [(200, set()), (600, {1}), (1200, {1, 2})])
def test_dram_is_measured_on_the_threads_whose_caches_the_free_memory_overflows(
    machine, mebibytes, threads
):
    caches = [f"sys/devices/system/cpu/cpu{cpu}/cache" for cpu in (0, 1)]
    for cpu, folder in enumerate(caches):
        cache = {"type": "Unified", "level": 3, "size": "65536K", "shared_cpu_list": cpu}
        for name, value in cache.items():
            machine.write(f"{folder}/index0/{name}", str(value))
    machine.write("proc/meminfo", f"MemTotal: 8000000 kB\nMemAvailable: {mebibytes << 10} kB\n")
    suite = memory_suite(machine, "proc/meminfo", *caches)

    setups = [run["benchmark"] for run in suite["runs"]]
    assert {one["threads"] for one in setups if one["memory_level"] == "DRAM"} == threads
    assert ("DRAM" in [one["name"] for one in suite["skipped"]]) == (2 not in threads)


def test_each_node_is_measured_alone_and_far_data_is_not_judged(machine):
    for node in (0, 1):
        machine.add_node(node, [node], 8 * GIB)
    machine.write(f"{NODES}/online", "0-1")
    runs = memory_suite(machine, NODES)["runs"]

    alone = {run["name"]: run for run in runs if "numa_node" in run["benchmark"]}
    assert {name: run["benchmark"]["cpus"] for name, run in alone.items()} == {
        "DRAM triad of node 0": "0",
        "DRAM triad of node 1": "1",
    }
    # The real kernel puts all pages on node 0, which for the made-up node 1 is far away.
    far = alone["DRAM triad of node 1"]
    assert "memory.remote" in [cause["id"] for cause in far["causes"]]
    assert far["status"] == "info"
    for run in runs:
        assert run["expected"] or run["absent"]["expected"]["detail"]
        if run["expected"] and run["expected"].get("floor"):
            assert run["results"]["percent_of_peak"] is None
