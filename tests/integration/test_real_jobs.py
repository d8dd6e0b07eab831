"""`monitor` on real PyTorch over Gloo, and on faults that need a real kernel."""

import json
import os
import subprocess
import sys

import pytest
from support.browser import Browser
from support.cluster import Cluster, needs_root
from support.command import run
from support.frameworks import environment_with, python_with
from support.jobs import watched
from support.paths import REPOSITORY, WARPT
from support.running import control_group

from bench.method import Unavailable
from bench.watched_jobs import torchrun, watch


def finding_of(habit, ranks, odd, *options, **more):
    try:
        seen = watch(str(python_with("pytorch")), habit, ranks, odd, *options, **more)
    except Unavailable as reason:
        if habit == "quota":
            pytest.skip(str(reason))
        raise
    assert len(seen.warnings()) == 1, seen.summary["findings"]
    return next(one for one in seen.summary["findings"] if one["status"] == "warn")


@pytest.mark.parametrize(
    ("habit", "ranks", "why"),
    [
        ("sleep", 2, "it sleeps"),
        ("work", 3, "computes for longer"),
        ("quota", 2, "quota of 0.2 CPUs"),
        ("spin", 2, "it sleeps"),
        ("loader", 2, "its data loaders"),
    ],
)
def test_a_straggler_is_named_with_its_cause(habit, ranks, why):
    found = finding_of(habit, ranks, 1, seconds=60)
    assert (found["id"], found["target"]) == ("job.straggler", "rank1")
    assert why in found["summary"]


def test_slow_loaders_are_not_a_straggler():
    found = finding_of("loaders", 2, 0, seconds=60)
    assert (found["id"], found["target"]) == ("job.input_bound", "rank0-1")


@pytest.mark.parametrize(
    ("habit", "why"), [("deadlock", "not in a collective"), ("skipped", "elsewhere in the code")]
)
def test_a_stall_names_its_rank_without_py_spy(habit, why):
    found = finding_of(habit, 3, 2, "--stall-after", 3)
    assert (found["id"], found["target"], why in found["summary"]) == ("job.stalled", "rank2", True)


def test_py_spy_shows_where_the_odd_rank_is():
    spy = environment_with("py-spy", ["py-spy==0.4.1"]).parent
    path = {"PATH": f"{spy}:{os.environ['PATH']}"}
    found = finding_of("skipped", 3, 0, "--stall-after", 3, env=path)
    odd, others = found["evidence"]
    assert (odd.split()[0], "barrier" in odd, "once (training_job.py" in odd) == (
        "rank0",
        True,
        True,
    )
    assert (others.split()[0], "average (training_job.py" in others) == ("rank1-2", True)


def test_a_job_that_pauses_to_save_is_healthy():
    seen = watch(str(python_with("pytorch")), "checkpoint", 2, 0, "--stall-after", 3, seconds=14)
    assert (seen.warnings(), seen.summary["job"]["exit_status"]) == ([], 0)
    assert all(len(rank["loader_pids"]) == 1 for rank in seen.summary["job"]["processes"])


STEPS = """
import json, time, torch, torch.distributed as dist, warpt
dist.init_process_group("gloo")
with warpt.monitor() as m:
    for _ in range(20):
        with m.phase("compute"):
            time.sleep(0.06 if dist.get_rank() == 1 else 0.02)
        with m.phase("sum"):
            dist.all_reduce(torch.ones(9))
        m.step()
slowest = m.slowest_rank()
if dist.get_rank() == 0:
    print(json.dumps([vars(slowest), [one.rank for one in m.summary.job.processes]]))
# Otherwise a thread of Gloo's may free the last tensors as Python ends, which aborts the rank.
dist.destroy_process_group()
"""


def test_phases_give_the_slowest_rank_exactly(tmp_path):
    (tmp_path / "steps.py").write_text(STEPS)
    env = {"PYTHONPATH": str(REPOSITORY / "python"), "WARPT_EXECUTABLE": str(WARPT)}
    command = torchrun(str(python_with("pytorch")), 2, tmp_path / "steps.py")
    output = subprocess.check_output(command, env=os.environ | env | {"GLOO_SOCKET_IFNAME": "lo"})
    slowest, ranks = json.loads(output)
    assert (slowest["rank"], slowest["arriving_at"], ranks) == (1, "sum", [0, 1])
    assert slowest["late_seconds"] == pytest.approx(0.04, abs=0.015)


@needs_root
def test_memory_that_will_run_out_is_foretold(tmp_path):
    limit = 3 << 30
    with control_group("memory", {"memory.limit_in_bytes": limit}, {"memory.max": limit}) as join:
        job = watched(tmp_path, "leak", until="job.memory", seconds=70, preexec_fn=join)
    assert "will run out in about" in job.found()["job.memory", "job"]["summary"]


@needs_root
def test_a_kill_for_lack_of_memory_is_tied_to_its_rank(tmp_path):
    limit = 400 << 20
    with control_group("memory", {"memory.limit_in_bytes": limit}, {"memory.max": limit}) as join:
        job = watched(tmp_path, "hog", until="kernel.oom", seconds=20, preexec_fn=join)
    assert list(job.found()) == [("kernel.oom", "rank1")]


def test_more_threads_than_cpus_are_named(tmp_path):
    assert ("job.threads", "job") in watched(tmp_path, "threads", until="job.threads").found()


@needs_root
def test_a_rank_that_is_blocked_on_a_mount_is_named(tmp_path):
    (tmp_path / "hung").mkdir()
    daemon = f"{sys.executable} {REPOSITORY}/tests/support/hung_fuse.py deaf hung"
    script = f'sleep 12 | {daemon} >/dev/null & sleep 1; exec "$@"'
    private = ["unshare", "--mount", "--propagation", "private", "sh", "-c", script, "sh"]
    env = {"HUNG_MOUNT": tmp_path / "hung"}
    job = watched(
        tmp_path, "read", "--stall-after", 2, until="job.stalled", before=private, env=env
    )
    assert "blocked by storage" in job.found()["job.stalled", "rank1"]["summary"]


@needs_root
def test_the_tasks_of_srun_are_ranks(tmp_path):
    with Cluster(tmp_path, 1) as cluster:
        cluster.start_slurm(cluster.nodes)
        monitor = [WARPT, "monitor", "--summary", "job.json", "--", "srun", "-n", 2, "sleep", 5]
        assert cluster.run("salloc", "-n", 2, *monitor).returncode == 0
    ranks = json.loads((tmp_path / "job.json").read_text())["job"]["processes"]
    assert [(one["rank"], one["name"]) for one in ranks] == [(0, "sleep"), (1, "sleep")]


def test_the_pages_draw_a_job_a_profile_and_a_machine(tmp_path, machine):
    watched(tmp_path, "stop", "--stall-after", 2, "-o", "run.jsonl", until="job.stalled")
    run("snapshot", "-o", tmp_path / "node.tar.gz")
    commands = {
        "summary": ["report", tmp_path / "summary.json"],
        "stream": ["report", tmp_path / "run.jsonl"],
        "monitor": ["monitor", "-n", 2, "-i", 0.2],
        "profile": ["profile", "-w", "gemm", "-s", 1 << 16, "--duration", 0.2],
        "check": ["check", "cpu", "--root", machine.root],
        "snapshot": ["snapshot"],
        "archive": ["report", tmp_path / "node.tar.gz"],
    }
    with Browser() as browser:
        for name, command in commands.items():
            assert run(*command, "-o", tmp_path / f"{name}.html").returncode in (0, 1)
            browser.open(tmp_path / f"{name}.html")
            if name in ("summary", "stream"):
                assert browser.texts(".timeline > b")[:4] == ["rank0", "rank1", "rank2", "CPUs"]
                assert browser.texts(".timeline .row:nth-of-type(2) .mark") == ["job.stalled"]
            expected = {"monitor": "Timeline", "profile": "Wastes"}.get(name, "The machine")
            assert expected in browser.texts("h2")
            assert name != "profile" or any("Roofline" in title for title in browser.texts("h2"))
            assert name != "check" or any("CPU" in fact.upper() for fact in browser.texts("dt"))
        assert browser.problems == []
