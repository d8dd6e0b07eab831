"""`stress gpu` on stand-in H100s."""

import json
import os
import re
import signal
from contextlib import contextmanager

import jsonschema
import pytest
from support.command import document, run
from support.gpu_runtime import (
    NO_PORTABLE_RUNTIMES,
    cuda,
    h100s,
    hip,
    uuid_of,
    without_real_gpus,
)
from support.nvidia import nvml
from support.running import running

pytestmark = without_real_gpus

SMALL = {"WARPT_STANDIN_GPU_MIB": "1"}
TWO = ["healthy", "healthy"]
JOB = "[1]\nprocesses = 4242 9000"
BESIDE_GPUS = ("--memory", "8MiB", "--threads", 1)


@pytest.fixture
def cards(tmp_path):
    return lambda roles=TWO, changes="": h100s(roles, tmp_path, changes) | SMALL


def stress(*arguments, env, seconds=0.3, **options):
    return document("stress", "gpu", "--duration", seconds, *arguments, env=env, **options)


def statuses(report):
    return {device["name"]: device["status"] for device in report["devices"]}


def found(report, finding_id, target):
    (only,) = (f for f in report["findings"] if (f["id"], f["target"]) == (finding_id, target))
    return only


def alarms(report):
    raised = [f for f in report["findings"] if f["status"] in ("warn", "fail")]
    assert all(finding["evidence"] and finding["fix"] for finding in raised)
    return {(f["id"], f["target"], f["status"]) for f in raised}


@contextmanager
def changed_under_load(env, changes, seconds):
    """Once both GPUs are working, NVML starts to give these answers."""
    variables = os.environ | {name: str(value) for name, value in env.items()}
    with running("stress", "gpu", "--monitor", "--duration", seconds, env=variables) as warpt:
        warpt.wait_until_monitored(lambda line: "matrix" in line)
        scenario = env["WARPT_NVML_SCENARIO"]
        edited = scenario.with_suffix(".new")
        edited.write_text(f"{scenario.read_text()}\n{changes}\n")
        edited.replace(scenario)
        yield warpt


def test_healthy_gpus_at_their_power_cap_pass_through_every_phase(cards):
    env = cards(changes="[all]\nreasons = 0x4\npower_mw = 699000\nclock1 = 1700\n[1]\nfield82 = 55")
    report = stress(env=env, seconds=6, exits=(0,))
    jsonschema.validate(report, json.loads(run("schema", "stress").stdout))
    assert (alarms(report), statuses(report)) == (set(), {"gpu0": "pass", "gpu1": "pass"})
    assert found(report, "stress.ecc", "gpu")["status"] == "pass"
    for device, memory_heat in zip(report["devices"], (40, 55), strict=True):
        assert (device["rate"], device["rate_unit"]) == (pytest.approx(790, rel=0.01), "TFLOP/s")
        peaks = {key: extent["max"] for key, extent in device["telemetry"].items()}
        assert (peaks["power_watts"], peaks["clock_mhz"]) == (699, 1700)
        assert (peaks["temperature_celsius"], peaks["memory_temperature_celsius"]) == (
            33,
            memory_heat,
        )
        assert device["gpu"]["throttled_seconds"] == device["gpu"]["new_ecc_uncorrected"] == 0
        assert device["gpu"]["power_capped_seconds"] > 3
        phases = [point["phase"] for point in device["history"]]
        assert list(dict.fromkeys(phases)) == ["matrix", "memory", "pulses"]
        assert {p["phase"] for p in device["history"] if "rate" in p} == {"matrix"}


def test_it_fills_nine_tenths_of_free_memory(cards):
    report = stress(env=cards(["healthy"]) | {"WARPT_STANDIN_GPU_MIB": "10"})
    summary = found(report, "stress.coverage", "gpu0")["summary"]
    assert 8.8 <= float(re.match(r"([\d.]+) MiB tested", summary)[1]) <= 9
    assert "bf16, cuBLAS 12.8" in summary


@pytest.mark.parametrize(
    ("env", "engine"),
    [
        (cuda(["healthy"], cublas=False), "bf16, warpt tensor kernel"),
        (cuda(["healthy"]) | {"WARPT_STANDIN_GPU_CAPABILITY": 75}, "fp16, cuBLAS"),
        (hip(["healthy"]), "bf16, hipBLAS"),
    ],
)
def test_each_runtime_uses_its_matrix_units(env, engine):
    report = stress(env=env | SMALL, exits=(0,))
    (device,) = report["devices"]
    assert engine in found(report, "stress.coverage", device["name"])["summary"]
    assert found(report, "stress.temperature", device["name"])["status"] == "skip"


def test_a_slow_gpu_is_named_beside_its_siblings(cards):
    report = stress(env=cards(["healthy", "lagging", "healthy"]), seconds=6, exits=(0,))
    assert statuses(report) == {"gpu0": "pass", "gpu1": "warn", "gpu2": "pass"}
    assert found(report, "stress.slow_device", "gpu")["summary"].startswith("gpu1 ran 17% slower")
    assert found(report, "stress.throttling", "gpu")["status"] == "pass"


@pytest.mark.parametrize(
    ("role", "kind", "words"),
    [
        ("wrong", "wrong_result", "by the host's arithmetic, row 0, column 0"),
        ("nan", "wrong_result", "nan"),
        ("idle", "no_work", "no work was done"),
        ("flaky", "wrong_result", "a product differs"),
        ("stuck_bit", "wrong_result", "lost its pattern: 1 wrong word at byte 0x1000"),
        ("hanging", "hang", "no progress for 4 s"),
        ("crashing", "crash", "killed"),
        ("failing", "crash", "CUDA_ERROR_ECC_UNCORRECTABLE"),
    ],
)
def test_a_faulty_gpu_fails_by_name_while_the_other_goes_on(cards, role, kind, words):
    env = cards(["healthy", role]) | ({"WARPT_GPU_DEADLINE": "4s"} if role == "hanging" else {})
    report = stress(env=env, exits=(1,))
    assert statuses(report) == {"gpu0": "pass", "gpu1": "fail"}
    assert report["devices"][0]["rate"] > 0
    assert {error["device"] for error in report["errors"]} == {"gpu1"}
    assert any(e["kind"] == kind and words in e["summary"] for e in report["errors"])
    assert {target for _, target, _ in alarms(report)} == {"gpu1"}
    if role == "stuck_bit":
        assert report["errors"][0]["wrong_bits"] == [0]


def test_a_gpu_that_overheats_is_stopped_alone(cards):
    with changed_under_load(cards(), "[1]\ntemperature = 90", 5) as warpt:
        status, report = warpt.finish()
    assert (status, alarms(report)) == (1, {("stress.temperature", "gpu1", "fail")})
    assert "the limit is 89 C" in found(report, "stress.temperature", "gpu1")["evidence"][0]
    cool, hot = (device["history"][-1]["time_seconds"] for device in report["devices"])
    assert hot < cool - 0.5


@pytest.mark.parametrize(
    ("arguments", "changes", "words"),
    [(["--max-temperature", 33], "", "core reached 33 C"), ([], "[0]\nfield82 = 96", "memory")],
)
def test_other_temperature_limits(cards, arguments, changes, words):
    report = stress(*arguments, env=cards(["healthy"], changes), seconds=50, exits=(1,))
    assert words in found(report, "stress.temperature", "gpu0")["summary"]
    assert report["elapsed_seconds"] < 40


@pytest.mark.parametrize(
    ("reasons", "status"), [("0x48", "fail"), ("0x80", "fail"), ("0x8", "warn")]
)
def test_time_slowed_by_a_fault_is_counted(cards, reasons, status):
    report = stress(env=cards(changes=f"[1]\nreasons = {reasons}"), seconds=1.5)
    assert alarms(report) == {("stress.slowdown", "gpu1", status)}
    steady, slowed = (device["gpu"]["throttled_seconds"] for device in report["devices"])
    assert steady == 0 < round(slowed, 6) <= 1.5


def test_only_new_ecc_errors_count(cards):
    env = cards(changes="[all]\ncorrected = 5\nuncorrected = 1")
    with changed_under_load(env, "[0]\ncorrected = 8\n[1]\nuncorrected = 3", 3) as warpt:
        status, report = warpt.finish()
    assert (status, alarms(report)) == (1, {("stress.ecc", "gpu1", "fail")})
    totals = [device["gpu"] for device in report["devices"]]
    assert [(t["new_ecc_corrected"], t["new_ecc_uncorrected"]) for t in totals] == [(3, 0), (0, 2)]
    assert statuses(report) == {"gpu0": "pass", "gpu1": "fail"}


def test_a_gpu_that_is_lost_during_or_before_the_load_fails(cards):
    env = cards()
    with changed_under_load(env, "[1]\nevery_call = 15", 3) as warpt:
        _, report = warpt.finish()
    assert alarms(report) == alarms(stress(env=env)) == {("stress.completed", "gpu1", "fail")}


@pytest.mark.parametrize("sign", [JOB, "[1]\nmemory_mib = 81559 469 30000"])
def test_another_jobs_gpu_is_left_alone_unless_forced(cards, sign):
    env = cards(changes=sign)
    report = stress(env=env, exits=(3,))
    assert (statuses(report), report["complete"]) == ({"gpu0": "pass"}, False)
    assert found(report, "stress.in_use", "gpu1")["summary"].startswith("left alone")
    assert stress("--devices", "0,1", env=env, exits=(3,))["status"] == "warn"
    assert statuses(stress("--force", env=env)) == {"gpu0": "pass", "gpu1": "pass"}


def test_nothing_left_to_stress_is_not_a_pass(cards):
    env = cards(changes=JOB.replace("[1]", "[all]"))
    result = run("stress", "gpu", env=env)
    assert (result.returncode, result.stdout) == (3, "")
    assert "process 4242" in result.stderr
    assert "--force" in result.stderr
    assert (
        document("stress", "--duration", 0.1, *BESIDE_GPUS, env=env, exits=(3,))["status"] == "warn"
    )


def test_a_device_that_no_runtime_reaches_is_skipped_with_the_reason():
    env = nvml("h100-x8") | NO_PORTABLE_RUNTIMES
    report = document("stress", "--duration", 0.1, *BESIDE_GPUS, env=env, exits=(3,))
    skip = found(report, "stress.coverage", "gpu1")
    assert skip["status"] == "skip"
    assert skip["summary"].startswith("no runtime reaches NVIDIA H100")


@pytest.mark.parametrize("arguments", [["gpu"], ["cpu", "gpu"], ["-b", "cuda"]])
def test_without_a_gpu_it_exits_3(arguments):
    result = run("stress", *arguments, env=NO_PORTABLE_RUNTIMES)
    assert (result.returncode, result.stdout) == (3, "")
    assert "there is no GPU to stress" in result.stderr


def test_plain_stress_includes_gpus_and_devices_chooses_among_them(cards):
    env = cards(["wrong", "healthy", "healthy"])
    report = document("stress", "--duration", 0.3, *BESIDE_GPUS, env=env, exits=(1,))
    assert report["targets"] == ["cpu", "gpu", "memory"]
    report = document("stress", "--devices", f"1,{uuid_of(2)}", "--duration", 0.1, env=env)
    assert statuses(report) == {"gpu1": "pass", "gpu2": "pass"}


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("stress gpu --devices 7", "no device '7'"),
        ("validate --devices 7", "no device '7'"),
        ("stress gpu -b simd", "not a GPU runtime"),
        ("stress gpu -b cudda", "cuda"),
        ("stress cpu --force", "--force is for the gpu target"),
        ("stress gpu --max-temperature 900", "--max-temperature"),
    ],
)
def test_bad_options_are_refused(cards, command, words):
    result = run(*command.split(), env=cards())
    assert (result.returncode, result.stdout) == (2, "")
    assert words in result.stderr


def test_validate_loads_only_the_chosen_devices(cards):
    env = cards(["wrong", "healthy"]) | {"WARPT_STANDIN_GPU_MIB": "128"}
    report = document(
        "validate", "--quick", "--duration", 0.3, "--devices", 1, env=env, timeout=300
    )
    setups = [one["benchmark"] for one in report["benchmark"]["runs"]]
    assert {setup["device"]["label"] for setup in setups if "device" in setup} == {"gpu1"}
    assert [name for name in statuses(report["stress"]) if "gpu" in name] == ["gpu1"]
    assert report["stress"]["errors"] == []


def test_an_interrupted_run_does_not_claim_clean_counters(cards):
    with changed_under_load(cards(), "", 50) as warpt:
        warpt.process.send_signal(signal.SIGINT)
        status, report = warpt.finish()
    assert (status, alarms(report)) == (130, {("stress.interrupted", "stress", "warn")})
    assert found(report, "stress.ecc", "gpu")["status"] == "skip"


def test_redact_hides_the_identity_of_a_failed_card(cards):
    env = cards(changes="[1]\nreasons = 0x80")
    for form in ("text", "json"):
        shown = run(
            "stress", "gpu", "--duration", 0.6, "--redact", "--format", form, env=env
        ).stdout
        assert "VBIOS" in shown
        assert uuid_of(1) not in shown
        assert "1652923034001" not in shown
