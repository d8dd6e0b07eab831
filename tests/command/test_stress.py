import json
import os
import random
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support.command import document, run, unsanitized
from support.running import buffers, control_group, flip_bit, running, stopped, stuck_word, wait_for

MIB = 1 << 20
SMALL = ("--memory", "32MiB", "--threads", 1)


def found(report, finding_id, target):
    (only,) = (f for f in report["findings"] if (f["id"], f["target"]) == (finding_id, target))
    return only


def devices(report, target):
    return [device for device in report["devices"] if device["target"] == target]


def has_rate(line):
    """A line of --monitor on which the first target is working."""
    return line.split()[1][0].isdigit()


def memory_limit(mebibytes):
    limit = mebibytes * MIB
    return control_group("memory", {"memory.limit_in_bytes": limit}, {"memory.max": limit})


def test_targets_run_together_and_report_their_rates():
    report = document("stress", "cpu", "memory", "--duration", 1.5, *SMALL, exits=(0,))
    assert (report["schema"], report["status"], report["errors"]) == ("warpt.stress/1", "pass", [])
    assert report["targets"] == ["cpu", "memory"]
    assert report["elapsed_seconds"] >= 1.5
    assert [device["rate_unit"] for device in report["devices"]] == ["GFLOP/s", "GB/s"]
    for device in report["devices"]:
        rates = [point["rate"] for point in device["history"]]
        assert 0 < min(rates) <= device["rate"] <= max(rates)
    assert found(report, "stress.coverage", "memory")["summary"].startswith("32 MiB tested")
    assert found(report, "stress.throttling", "cpu")["status"] == "skip"
    assert report["machine"]["cpu_use_percent"]["max"] > 0


def test_the_shortest_run_still_verifies_something():
    report = document("stress", "cpu", "memory", "--duration", "1ms", *SMALL, exits=(0,))
    assert all(device["rate"] > 0 for device in report["devices"])


def test_monitor_goes_to_standard_error_and_the_verdict_to_standard_output():
    result = run("stress", "memory", "--duration", 1, "--monitor", *SMALL)
    header, *rows = result.stderr.strip().splitlines()
    assert "memory GB/s" in header
    assert rows[-1].split()[-1] == "0"
    assert result.stdout.splitlines()[-1] == "PASS  memory for 1 s, no errors"


def test_every_bit_flipped_at_any_moment_is_found_with_its_place():
    size = 64 * MIB
    chance = random.Random(1)
    offsets = [size - 8, 0, *(8 * word for word in chance.sample(range(size // 8), 38))]
    with running("stress", "memory", "--memory", size, "--duration", 3) as warpt:
        child = warpt.load("memory")
        (start,) = wait_for(lambda: buffers(child, size))
        flips = {start + offset: chance.randrange(64) for offset in offsets}
        for address, bit in flips.items():
            with stopped(child):
                flip_bit(child, address, bit)
            time.sleep(chance.random() / 100)
        status, report = warpt.finish()
    assert (status, report["status"]) == (1, "fail")
    errors = {int(error["address"], 16): error for error in report["errors"]}
    assert errors.keys() == flips.keys()
    assert sum(device["wrong_results"] for device in report["devices"]) == len(flips)
    for address, error in errors.items():
        assert error["wrong_bits"] == [flips[address]]
        assert int(error["expected"], 16) ^ int(error["actual"], 16) == 1 << error["wrong_bits"][0]
        assert error["address"] in error["summary"]
        if physical := error["location"]["physical_address"]:
            assert int(physical, 16) % 4096 == int(error["address"], 16) % 4096


def test_a_flood_of_wrong_words_is_counted_but_not_all_listed():
    with running("stress", "memory", "--duration", 1.5, *SMALL) as warpt:
        child = warpt.load("memory")
        (start,) = wait_for(lambda: buffers(child, 32 * MIB))
        with stopped(child):
            for word in range(500):
                flip_bit(child, start + 4096 * word, 0)
        _, report = warpt.finish()
    assert len(report["errors"]) == 100
    assert report["devices"][0]["wrong_results"] == 500


@pytest.mark.parametrize(("offset", "what"), [(4000, "operand"), (2 * MIB + 4000, "answer")])
def test_a_bit_flipped_under_the_cpu_load_names_one_core(offset, what):
    threads = min(2, len(os.sched_getaffinity(0)))
    with running("stress", "cpu", "--threads", threads, "--duration", 30, "--monitor") as warpt:
        child = warpt.load("cpu")
        warpt.wait_until_monitored(has_rate)
        address = buffers(child, 4 * MIB)[0] + offset
        flip_bit(child, address, 0, word_bytes=4)
        warpt.wait_until_monitored(lambda line: line.startswith("FAIL"))
        warpt.process.send_signal(signal.SIGINT)
        _, report = warpt.finish()
    (error,) = report["errors"]
    assert f"FP32 {what} changed" in error["summary"]
    assert (int(error["address"], 16), error["wrong_bits"]) == (address, [0])
    assert error["device"] == f"cpu{error['cpu']}"
    assert [d["name"] for d in report["devices"] if d["status"] == "fail"] == [error["device"]]
    assert report["status"] == "fail"


def test_a_fault_is_told_of_long_before_the_run_ends():
    with running("stress", "memory", "--duration", "1h", *SMALL) as warpt:
        child = warpt.load("memory")
        (start,) = wait_for(lambda: buffers(child, 32 * MIB))
        flip_bit(child, start, 0)
        assert warpt.process.stderr.readline().startswith("FAIL  memory: wrong word")


def test_a_wrong_product_is_named_by_row_and_column():
    with running("stress", "cpu", "--threads", 1, "--duration", 30, "--monitor") as warpt:
        child = warpt.load("cpu")
        warpt.wait_until_monitored(has_rate)
        # After 2 MiB of operands and the 768 by 256 answer. It is soon computed again.
        (start,) = buffers(child, 4 * MIB)
        with stuck_word(child, start + 2 * MIB + 4 * (768 * 256 + 2 * 256 + 5), b"\0\0\0\x7f"):
            warpt.wait_until_monitored(lambda line: line.startswith("FAIL"))
        warpt.process.send_signal(signal.SIGINT)
        _, report = warpt.finish()
    assert any("product wrong in row 2, column 5" in e["summary"] for e in report["errors"])


@pytest.mark.parametrize(
    ("sent", "kind", "words"),
    [
        (signal.SIGKILL, "crash", "killed"),
        (signal.SIGTERM, "crash", "stopped before the time was up"),
        (signal.SIGSTOP, "hang", "did not answer"),
    ],
)
def test_a_lost_load_fails_and_the_other_goes_on(sent, kind, words):
    with running("stress", "cpu", "memory", "--duration", 1.5, *SMALL) as warpt:
        cpu_load = warpt.load("cpu")
        os.kill(cpu_load, sent)
        status, report = warpt.finish()
    (error,) = report["errors"]
    assert (status, error["target"], error["kind"]) == (1, "cpu", kind)
    assert words in error["summary"]
    assert found(report, "stress.completed", "cpu")["status"] == "fail"
    assert {device["status"] for device in devices(report, "memory")} == {"pass"}
    wait_for(lambda: not Path(f"/proc/{cpu_load}").exists())


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_still_writes_the_report(sent, tmp_path):
    saved = tmp_path / "report.json"
    with running("stress", "cpu", "memory", "--duration", "1h", "-o", saved, *SMALL) as warpt:
        children = [warpt.load("cpu"), warpt.load("memory")]
        warpt.process.send_signal(sent)
        assert warpt.process.wait(timeout=20) == 130
    report = json.loads(saved.read_text())
    assert (report["interrupted"], report["status"], report["errors"]) == (True, "warn", [])
    assert not any(Path(f"/proc/{child}/fd/1").exists() for child in children)


def test_a_busy_neighbour_is_noise_and_not_a_fault():
    first = min(os.sched_getaffinity(0))

    def pin():
        os.sched_setaffinity(0, {first})

    with subprocess.Popen([sys.executable, "-c", "while True: pass"], preexec_fn=pin) as neighbour:
        try:
            report = document("stress", "cpu", "--duration", 1.5, preexec_fn=pin, exits=(0,))
        finally:
            neighbour.kill()
    assert (report["status"], report["noisy"]) == ("pass", True)
    assert found(report, "stress.noise", "cpu")["status"] == "info"


def test_a_cpu_quota_sizes_the_load():
    with control_group("cpu", {"cpu.cfs_quota_us": 50000}, {"cpu.max": "50000 100000"}) as enter:
        report = document("stress", "cpu", "--duration", 1.5, preexec_fn=enter, exits=(0,))
    (device,) = report["devices"]
    assert device["telemetry"]["cpu_time_percent"]["mean"] < 70
    assert report["machine"]["quota_throttled_percent"] is not None
    assert report["status"] == "pass"


@unsanitized
def test_a_memory_limit_sizes_the_load():
    with memory_limit(128) as enter:
        report = document("stress", "cpu", "memory", "--duration", 1, preexec_fn=enter, exits=(0,))
        refused = run("stress", "memory", "--memory", "128MiB", preexec_fn=enter)
    assert report["errors"] == []
    assert refused.returncode == 2
    assert "this process can take" in refused.stderr


GROW = """
import time
held = []
for _ in range(50):
    held.append(b"x" * (4 << 20))
    time.sleep(0.01)
"""


@unsanitized
def test_it_gives_memory_back_to_a_growing_neighbour_and_takes_it_again():
    arguments = ("stress", "memory", "--memory", "160MiB", "--duration", "1h", "--monitor")
    with memory_limit(320) as enter, running(*arguments, preexec_fn=enter) as warpt:
        warpt.wait_until_monitored(has_rate)
        subprocess.run([sys.executable, "-c", GROW], preexec_fn=enter, check=True)
        statm = Path(f"/proc/{warpt.load('memory')}/statm")
        wait_for(lambda: int(statm.read_text().split()[1]) * resource.getpagesize() > 160 * MIB)
        warpt.process.send_signal(signal.SIGINT)
        _, report = warpt.finish()
    assert report["errors"] == []
    assert "it shrank to" in found(report, "stress.coverage", "memory")["summary"]


@unsanitized
def test_it_stays_within_ulimit():
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (1024 * MIB, 1024 * MIB))

    arguments = ("stress", "cpu", "memory", "--threads", 1, "--duration", 0.3)
    assert document(*arguments, preexec_fn=limit)["errors"] == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["memory", "--memory", "900TiB"], "more than"),
        (["memory", "--memory", "512"], "too little"),
        (["memory", "--memory", "lots"], "--memory"),
        (["cpu", "--memory", "1GiB"], "not named"),
        (["cpu", "--threads", "60000"], "threads asked for"),
        (["--duration", "0"], "--duration"),
        (["memroy"], "memory"),
        (["--root", "/"], "--root"),
        (["-o", "/no/such/folder/report.json"], "/no/such/folder"),
    ],
)
def test_impossible_requests_are_refused_before_any_load(arguments, words):
    result = run("stress", *arguments, timeout=20)
    assert (result.returncode, result.stdout) == (2, "")
    assert words in result.stderr
