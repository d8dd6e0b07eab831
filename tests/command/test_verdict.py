"""A pass is earned: what was not shown to work is said so, in every format."""

import json
import os
import re
import signal
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from support.command import document, run
from support.gpu_runtime import NO_PORTABLE_RUNTIMES, cuda, h100s, without_real_gpus
from support.nvidia import nvml
from support.paths import WARPT
from support.saved import save

pytestmark = without_real_gpus

VALIDATE = ["validate", "--quick", "--duration", "0.3"]
STRESS = ["stress", "gpu", "--duration", "0.3"]
SMALL = {"WARPT_STANDIN_GPU_MIB": "1"}
NO_RUNTIME = nvml("h100-x8") | NO_PORTABLE_RUNTIMES
EIGHT = [f"gpu{index}" for index in range(8)]


def validate(tmp_path, env, *arguments):
    saved = tmp_path / "validate.json"
    result = run(*VALIDATE, *arguments, "-o", saved, env=env, timeout=300)
    return result, json.loads(saved.read_text())


def cells(report):
    return {row["name"]: (row["health"], row["speed"], row["load"]) for row in report["parts"]}


def idle(report):
    return [gap["target"] for gap in report["unproven"] if gap["id"] == "unproven.no_work"]


def last_line(result):
    return result.stdout.splitlines()[-1]


def test_eight_gpus_without_a_runtime_are_incomplete_on_the_screen_and_wherever_it_is_kept(
    tmp_path,
):
    result, report = validate(tmp_path, NO_RUNTIME)
    assert (result.returncode, report["status"], report["complete"]) == (3, "warn", False)
    assert idle(report) == EIGHT
    assert [row["name"] for row in report["parts"]] == [*EIGHT, "cpu", "memory", "storage"]
    assert cells(report)["gpu7"] == ("pass", "untested", "untested")
    assert last_line(result).startswith("INCOMPLETE  gpu0-7 not shown to work")
    assert result.stdout.count("unproven.no_work") == 1
    assert "correct under load" not in result.stdout
    assert len(result.stdout.splitlines()) <= 40

    # The first release wrote no verdict, and called this a pass.
    for key in ("complete", "unproven", "parts", "concerns"):
        del report[key]
    for name in ("latest", save(tmp_path / "first.json", report | {"status": "pass"})):
        page = tmp_path / "page.html"
        assert last_line(run("report", name, "-o", page)).startswith("INCOMPLETE")
        text = page.read_text()
        assert '<section class="verdict warn"><h2>INCOMPLETE' in text
        assert text.index(">gpu0<") < text.index(">cpu<") < text.index("What needs attention")
    assert last_line(run("history", "show", "latest")).startswith("INCOMPLETE")


def test_they_are_errors_in_junit_and_fail_under_strict():
    result = run(*VALIDATE, "--strict", "--format", "junit", env=NO_RUNTIME, timeout=300)
    suite = ElementTree.fromstring(result.stdout)
    errors = [case.get("name") for case in suite.iter("testcase") if case.find("error") is not None]
    assert result.returncode == 1
    assert {f"unproven.no_work [{name}]" for name in EIGHT} <= set(errors)
    assert int(suite.get("errors")) == len(errors)
    assert "INCOMPLETE" in result.stderr


def test_hiding_every_gpu_is_incomplete_in_prometheus(tmp_path):
    env = h100s(["healthy"] * 2, tmp_path) | SMALL | {"CUDA_VISIBLE_DEVICES": ""}
    result = run(*VALIDATE, "--format", "prometheus", env=env, timeout=300)
    assert result.returncode == 3
    assert "\nwarpt_validate_complete 0\n" in result.stdout
    assert 'warpt_validate_verdict{status="pass"} 0' in result.stdout
    assert 'warpt_validate_part{part="gpu1",aspect="load",status="untested"} 1' in result.stdout


def test_a_gpu_that_works_is_proven_and_one_left_out_on_purpose_is_counted(tmp_path):
    result, report = validate(tmp_path, h100s(["healthy"] * 2, tmp_path) | SMALL, "--devices", 0)
    assert (result.returncode, idle(report), report["devices"]) == (0, [], ["gpu0"])
    assert cells(report)["gpu0"] == ("pass", "pass", "pass")
    assert cells(report)["gpu1"] == ("pass", "untested", "untested")
    assert "1 GPU left out (gpu1)" in last_line(result)


def test_a_runtime_that_cannot_start_fails_every_gpu_in_one_entry(tmp_path):
    env = h100s(["healthy"] * 8, tmp_path) | {"WARPT_STANDIN_GPU_INIT": 999}
    result, report = validate(tmp_path, env)
    assert (result.returncode, report["status"], report["complete"]) == (1, "fail", False)
    assert all(cells(report)[name][1:] == ("fail", "fail") for name in EIGHT)
    assert result.stdout.count("nvidia_uvm") == 1
    assert last_line(result).startswith("FAIL  gpu0-7 failed")
    assert len(result.stdout.splitlines()) <= 40


@pytest.mark.parametrize("command", [STRESS, ["benchmark", "gpu", "--quick"]], ids=lambda c: c[0])
@pytest.mark.parametrize(
    ("role", "cause"), [(None, "cuda does not list it"), ("prohibited", "compute mode")]
)
def test_a_gpu_that_its_runtime_does_not_give_fails(tmp_path, command, role, cause):
    env = h100s(["healthy", role], tmp_path) | SMALL
    report = document(*command, env=env, exits=(1,), timeout=120)
    assert (report["status"], report["complete"], idle(report)) == ("fail", False, ["gpu1"])
    assert cause in json.dumps(report.get("concerns") or report["findings"])


def test_gpus_that_a_variable_chooses_are_all_that_must_work(tmp_path):
    env = h100s(["healthy"] * 2, tmp_path) | SMALL | {"CUDA_VISIBLE_DEVICES": "0"}
    report = document(*STRESS, env=env | {"CUDA_DEVICE_ORDER": "PCI_BUS_ID"}, exits=(0,))
    assert (report["complete"], [one["name"] for one in report["devices"]]) == (True, ["gpu0"])


def test_stress_names_the_busy_gpu_that_it_left_alone(tmp_path):
    env = h100s(["healthy"] * 2, tmp_path, "[1]\nprocesses = 4242 9000") | SMALL
    result = run(*STRESS, env=env)
    assert result.returncode == 3
    assert last_line(result).startswith("INCOMPLETE  gpu1 not shown to work")
    assert result.stdout.count("4242") == 1


def test_stress_names_the_slices_that_it_did_not_reach(tmp_path):
    slices = "[0]\nmig_mode = 1 1\nmost_slices = 7\n" + "".join(
        f"slice{n}.name = NVIDIA H100 80GB HBM3 MIG 1g.10gb\nslice{n}.uuid = MIG-{n}\n"
        f"slice{n}.memory_mib = 9728 0 12\nslice{n}.multiprocessors = 14\n"
        for n in range(3)
    )
    report = document(*STRESS, env=h100s(["healthy"], tmp_path, slices) | SMALL, exits=(3,))
    assert idle(report) == ["gpu0.1", "gpu0.2"]


def test_a_gpu_that_another_process_has_to_itself_is_not_blamed():
    report = document("benchmark", "gpu", "--quick", env=cuda(["healthy", "taken"]), exits=(3,))
    assert (report["status"], len(idle(report))) == ("warn", 1)


def test_stress_does_not_blame_it_either(tmp_path):
    report = document(*STRESS, env=h100s(["healthy", "taken"], tmp_path) | SMALL, exits=(3,))
    assert (report["status"], report["errors"]) == ("warn", [])
    assert [gap["target"] for gap in report["unproven"]] == idle(report) == ["gpu1"]


@pytest.mark.parametrize(("third", "code"), [("healthy", 0), (None, 1), ("taken", 3)])
def test_an_all_reduce_does_not_pass_without_one_of_the_gpus(tmp_path, third, code):
    arguments = ["bench", "-w", "allreduce", "-b", "cuda", "-s", 4096, "--duration", "50ms"]
    result = run(*arguments, env=h100s(["healthy", "healthy", third], tmp_path))
    assert result.returncode == code, result.stdout + result.stderr
    assert code != 1 or "does not list it" in result.stdout


def test_the_last_line_of_stress_names_what_failed_and_counts_what_was_left_out(tmp_path):
    assert last_line(run(*STRESS, env=h100s(["healthy", None], tmp_path) | SMALL)).endswith(
        "gpu1 failed"
    )
    chosen = {"CUDA_VISIBLE_DEVICES": "0", "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}
    result = run(*STRESS, env=h100s(["healthy"] * 2, tmp_path) | SMALL | chosen)
    assert last_line(result).endswith("1 GPU left out (gpu1)")


def test_a_profile_that_regressed_fails_on_its_page_too(tmp_path):
    profile = document("profile", "-w", "gemm", "-s", 4096, "--duration", "30ms", "--no-history")
    del profile["run"]
    for regressed, word in ((True, "FAIL"), (False, "WARN")):
        profile["regression"] = {"regressed": regressed, "regression_pct": 79.0}
        result = run(
            "report", save(tmp_path / "profile.json", profile), "-o", tmp_path / "page.html"
        )
        assert last_line(result).startswith(word)


def test_a_busy_cpu_does_not_prove_its_speed():
    cpu = min(os.sched_getaffinity(0))

    def pin():
        os.sched_setaffinity(0, {cpu})

    spin = [sys.executable, "-c", "while True: pass"]
    loops = [subprocess.Popen(spin, preexec_fn=pin) for _ in range(6)]
    try:
        report = document("benchmark", "cpu", "--quick", preexec_fn=pin, exits=(0,), timeout=120)
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()
    assert (report["status"], report["complete"]) == ("warn", False)
    assert "other processes took" in report["unproven"][0]["summary"]


@pytest.mark.parametrize("target", [[], ["kernel"]])
def test_a_check_that_judged_nothing_does_not_pass(tmp_path, target):
    (tmp_path / "proc").mkdir()
    (tmp_path / "sys").mkdir()
    arguments = ["check", *target, "--root", tmp_path]
    report = document(*arguments, exits=(0,))
    assert (report["status"], report["complete"]) == ("warn", False)
    assert last_line(run(*arguments)).startswith("WARN  incomplete: nothing was judged")
    assert run(*arguments, "--strict").returncode == 1


STEAL = {
    "id": "monitor.steal",
    "target": "cpu",
    "status": "info",
    "summary": "the hypervisor took 20% of CPU time",
    "evidence": [],
    "fix": "Move to another instance.",
}


@pytest.mark.parametrize("notes", [[], [STEAL]])
def test_a_page_of_what_was_only_watched_does_not_pass(tmp_path, notes):
    summary, page = tmp_path / "monitor.json", tmp_path / "page.html"
    assert run("monitor", "-o", summary, "--", "true").returncode == 0
    save(summary, json.loads(summary.read_text()) | {"findings": notes})
    result = run("report", summary, "-o", page)
    assert result.returncode == 0
    assert "nothing was judged" in last_line(result)
    assert "unproven.nothing_judged" in page.read_text()
    assert "PASS" not in page.read_text()
    assert run("report", summary, "-o", page, "--strict").returncode == 1


@pytest.mark.parametrize(
    "command", [["benchmark", "cpu"], ["bench", "-w", "peak", "--duration", "30"]]
)
def test_an_interrupted_benchmark_is_not_a_pass(command):
    process = subprocess.Popen(
        [WARPT, *command, "--format", "json", "--verbose"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    assert process.stderr.readline()
    process.send_signal(signal.SIGINT)
    report = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, report["interrupted"]) == (130, True)
    assert report["status"] != "pass"


def test_an_interrupted_validation_is_an_error_in_junit():
    process = subprocess.Popen(
        [WARPT, "validate", "--format", "junit", "--verbose"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    assert process.stderr.readline() == b"checking\n"
    process.send_signal(signal.SIGINT)
    suite = ElementTree.fromstring(process.communicate(timeout=60)[0])
    assert "interrupted" in next(suite.iter("error")).get("message")


def test_one_fault_on_eight_gpus_is_one_entry(tmp_path):
    brake = (nvml("power-brake")["WARPT_NVML_SCENARIO"]).read_text().replace("[3]", "[all]")
    changes = brake[brake.index("[all]") :]
    result = run("check", "gpu", env=nvml("h100-x8", tmp_path, changes))
    assert result.stdout.count("gpu.throttle") == result.stdout.count("Next:") == 1
    assert "gpu0-7: the power brake is on" in result.stdout
    assert last_line(result).startswith("FAIL  1 failed, ")


def test_check_counts_its_passes_and_ends_with_the_answer(machine):
    arguments = ["check", "--root", machine.root, "--expect", "cpu.cores=2"]
    result = run(*arguments)
    listed = [line.split()[1] for line in result.stdout.splitlines() if line.startswith("pass ")]
    assert listed == ["expect.cpu.cores"]
    assert re.fullmatch(r"PASS  \d+ passed, .*; 1 of 1 expectation met", last_line(result))
    assert "pass  cpu.offline" in run(*arguments, "--verbose").stdout


def test_the_first_screen_says_that_gpus_are_hidden():
    assert "hidden" not in run(env=nvml("h100-x8")).stdout
    assert "6 hidden" in run(env=nvml("h100-x8") | {"CUDA_VISIBLE_DEVICES": "0,1"}).stdout


def test_status_is_another_name_for_the_first_screen(machine):
    assert document("status", "--root", machine.root)["schema"] == "warpt.status/1"


def test_a_snapshot_is_not_taken_for_a_document(machine, tmp_path):
    archive = tmp_path / "node.tar.gz"
    assert run("snapshot", "--root", machine.root, "-o", archive).returncode == 0
    result = run("bench", "-w", "gemm", "--baseline", archive)
    assert result.returncode == 2
    assert "--root" in result.stderr
    assert "CSV" not in result.stderr
