import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from support.command import document, run, unsanitized
from support.paths import WARPT


def bench(*arguments, seconds="50ms", **options):
    return document("bench", "--duration", seconds, *arguments, **options)


@contextmanager
def started(*command, **options):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for_load(process):
    """Until it has used a second of CPU time, by when it is past its set-up."""
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
        if int(fields[11]) >= os.sysconf("SC_CLK_TCK"):
            return
        time.sleep(0.02)
    pytest.fail("the load never started")


def test_the_default_run_is_a_1024_gemm_whose_figures_agree():
    report = bench("-b", "cpu")
    setup, results, times = report["benchmark"], report["results"], report["results"]["latency_ms"]
    assert report["schema"] == "warpt.run/1"
    assert (setup["backend"], setup["workload"], setup["size"]) == ("Simd", "Gemm", 1048576)
    assert results["verified"] is True
    assert results["gflops"] == pytest.approx(2 * 1024**3 / times["p50"] / 1e6)
    assert results["throughput_ops_sec"] == pytest.approx(1000 / times["mean"])
    assert times["min"] <= times["p50"] <= times["p95"] <= times["p99"] <= times["max"]
    assert setup["iterations"] * times["mean"] / 1000 <= report["duration_secs"]
    if report["expected"]:
        share = 100 * results["gflops"] / report["expected"]["value"]
        assert results["percent_of_peak"] == pytest.approx(share)


@pytest.mark.parametrize(("variant", "arrays"), [("triad", 3), ("copy", 2), ("read", 1)])
def test_bandwidth_counts_each_array_once_and_is_not_judged(variant, arrays):
    report = bench("-w", "bandwidth", "--variant", variant, "-s", 100003)
    results = report["results"]
    milliseconds = results["latency_ms"]["p50"]
    assert results["bandwidth_gbs"] == pytest.approx(4 * arrays * 100003 / milliseconds / 1e6)
    assert (report["status"], report["expected"], results["verified"]) == ("info", None, True)


def test_a_small_awkward_shape_is_verified_but_cannot_fail_on_speed():
    report = bench("--shape", "7,129,33", "--precision", "fp64", exits=(0,))
    assert report["benchmark"]["flops_per_iteration"] == 2 * 7 * 129 * 33
    assert report["results"]["verified"] is True


def test_the_suite_covers_arithmetic_caches_and_dram():
    suite = document("benchmark", "--quick", "--duration", "500ms", timeout=180)
    names = {report["name"] for report in suite["runs"]}
    assert {"peak FP32", "peak FP64", "DRAM triad", "DRAM latency"} <= names
    assert all(report["results"]["verified"] for report in suite["runs"])


def test_text_shows_the_figure_and_its_unit():
    lines = run("bench", "-w", "latency", "-s", 1024, "--duration", "50ms").stdout.splitlines()
    assert any(line.split()[::2] == ["Measured", "ns"] for line in lines)


def test_it_runs_where_it_is_allowed_to():
    cpu = max(os.sched_getaffinity(0))
    report = bench("-w", "peak", preexec_fn=lambda: os.sched_setaffinity(0, {cpu}))
    assert report["benchmark"]["cpus"] == str(cpu)


def test_a_busy_neighbour_is_noise_and_not_a_failure():
    cpu = min(os.sched_getaffinity(0))
    pinned = {"preexec_fn": lambda: os.sched_setaffinity(0, {cpu})}
    with started(sys.executable, "-c", "while True: pass", **pinned):
        report = bench("-w", "peak", seconds=1, exits=(0,), **pinned)
    assert report["noisy"]
    assert "cpu.neighbour" in [cause["id"] for cause in report["causes"]]


def test_an_absent_backend_exits_3_alone_and_is_skipped_in_a_comparison():
    hidden = {"env": {"HIP_VISIBLE_DEVICES": "-1"}}
    assert run("bench", "-b", "hip", **hidden).returncode == 3
    suite = bench("--compare", "simd,hip", "-s", 4096, **hidden)
    assert [report["benchmark"]["backend"] for report in suite["runs"]] == ["Simd"]
    assert [skipped["name"] for skipped in suite["skipped"]] == ["hip"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-s 0", "--size"),
        ("-s 99999999999999", "of memory"),
        ("-w bandwidth -s 9223372036854775807", "of memory"),
        ("--shape 4294967296,4294967296,1", "of memory"),
        ("--shape 8,8", "M,N,K"),
        ("--shape 8,0,8", "at least 1"),
        ("--shape 8,x,8", "'x'"),
        ("--shape 8,8,8 -s 64", "only one"),
        ("-w peak --shape 8", "no shape"),
        ("-w gem", "gemm"),
        ("-b smid", "simd"),
        ("-w latency --precision fp32", "no fp32"),
        ("-w bandwidth --variant tried", "triad"),
        ("--threads 60000", "may use"),
        ("--duration 0", "--duration"),
    ],
)
def test_an_impossible_request_exits_2_with_its_cause(arguments, cause):
    result = run("bench", *arguments.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr


@pytest.mark.parametrize(
    "what",
    [
        "cpu",
        "--workload=peak",
        "--shape=6000,6000,6000",
        "-w conv --shape 1,64,256,256,64,63",
        "-w attention --shape 1,400000,32",
    ],
)
def test_ctrl_c_gives_a_partial_report(what):
    with started(WARPT, "bench", *what.split(), "--duration", "1h", "--format", "json") as process:
        wait_for_load(process)
        process.send_signal(signal.SIGINT)
        report = json.loads(process.communicate(timeout=30)[0])
    assert (process.returncode, report["interrupted"]) == (130, True)
    assert "wrong" not in report.get("summary", "")


def flip_a_bit_in_the_largest_mapping(pid):
    spans = []
    for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
        span, permissions, *rest = line.split()
        if permissions == "rw-p" and len(rest) == 3:
            spans.append([int(end, 16) for end in span.split("-")])
    start, end = max(spans, key=lambda span: span[1] - span[0])
    # In the last array, which is an input; byte 2 of a float is high in its fraction.
    address = (start + (end - start) * 3 // 4) // 4 * 4 + 2
    with open(f"/proc/{pid}/mem", "r+b", buffering=0) as memory:
        byte = os.pread(memory.fileno(), 1, address)[0]
        os.pwrite(memory.fileno(), bytes([byte ^ 0x40]), address)


@unsanitized
@pytest.mark.parametrize("variant", ["triad", "read"])
def test_a_flipped_bit_exits_1_with_no_figure(variant):
    arguments = f"bench -w bandwidth --variant {variant} -s 16000000 --threads 1 --duration 1m"
    with started(WARPT, *arguments.split(), "--format", "json") as process:
        wait_for_load(process)
        flip_a_bit_in_the_largest_mapping(process.pid)
        report = json.loads(process.communicate(timeout=90)[0])
    assert (process.returncode, report["status"], report["score"]["grade"]) == (1, "fail", "F")
    assert report["results"]["bandwidth_gbs"] is None
    assert report["summary"].startswith("wrong result: on CPU")
