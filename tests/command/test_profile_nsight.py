"""Nsight Compute's CSV in each of its forms, and `--ncu` with a stand-in for the tool."""

import pytest
from support.command import run, unsanitized
from support.paths import SHARED, needs_shared
from support.profile import METRICS, nsight, profile, profiled, raw_page, why

CAPTURES = SHARED / "captures/ncu"
DETAILS = '"ID","Kernel Name","Grid Size","CC","Metric Name","Metric Unit","Metric Value"\n'


def imported(tmp_path, text, *arguments, encoding="utf-8"):
    (tmp_path / "ncu.csv").write_bytes(text.encode(encoding))
    return profile("--import", tmp_path / "ncu.csv", *arguments)


def values(category):
    return {key: value for key, value in category.items() if key != "absent" and value is not None}


def durations(*launches, unit="ns"):
    return DETAILS + "".join(
        f'"{index}","{kernel}","({grid}, 1, 1)","8.0","Duration","{unit}","{time}"\n'
        for index, (kernel, grid, time) in enumerate(launches)
    )


def test_every_metric_reaches_its_key(tmp_path):
    report = imported(tmp_path, raw_page())
    assert report["gpu_compute"] == {
        "sm_utilization_pct": 31.5,
        "achieved_occupancy_pct": 12.5,
        "warp_execution_efficiency_pct": 50,
        "branch_efficiency_pct": 62.5,
        "tensor_core_utilization_pct": 0,
        "ipc": 1.25,
        "flop16_ops": 1_000_000,
        "flop32_ops": 4_000_000,
        "register_usage_per_thread": 40,
        "shared_memory_per_block": 4608,
        "grid_dimensions": [64, 1, 1],
        "block_dimensions": [128, 2, 1],
    }
    assert list(values(report["gpu_memory"]).values()) == [20, 41, 82, 25, 100, 50, 77]
    assert why(report["gpu_memory"], "shared_store_efficiency_pct").startswith("not_applicable")
    assert list(report["gpu_stalls"].values()) == [11, 22, 33, 68]
    assert list(report["throughput"].values()) == pytest.approx([2.5, 2500, 625, 4])
    assert [(waste["muda_type"], waste["impact_pct"]) for waste in report["muda"]] == [
        ("inventory", 87.5),
        ("transport", 75),
        ("waiting", 68),
        ("motion", 50),
    ]
    assert report["hardware"]["cpu"] is None


@needs_shared
class TestRecordings:
    def test_details_with_rules(self):
        report = profile("--import", CAPTURES / "details-with-rules-cc7.5.csv")
        assert report["timing"]["wall_clock_time_us"] == pytest.approx(21058.944, abs=0.1)
        assert report["throughput"]["bandwidth_gbps"] == pytest.approx(196.456, abs=0.001)
        compute = report["gpu_compute"]
        assert (compute["achieved_occupancy_pct"], compute["ipc"]) == (96.26, 0.03)
        assert list(values(report["gpu_memory"]).values()) == [61.84, 0.46, 4.58]
        assert values(report["gpu_stalls"]) == {"warp_scheduler_idle_pct": 99.18}
        assert ("transport", 74.14) in [(w["muda_type"], w["impact_pct"]) for w in report["muda"]]

    def test_details_from_windows(self):
        path = CAPTURES / "details-metrics-windows-cc7.5.csv"
        report = profile("--import", path)
        assert [kernel["launches"] for kernel in report["gpu_kernels"]] == [3, 1, 1]
        assert report["kernel"]["name"] == "volta_sgemm_128x32_nn"
        assert report["timing"]["wall_clock_time_us"] is report["gpu_stalls"] is None
        chosen = profile("--import", path, "--kernel", "winograd")
        assert chosen["gpu_compute"]["sm_utilization_pct"] == 56.27

    def test_raw(self):
        report = profile("--import", CAPTURES / "raw-b200.csv")
        assert report["timing"]["wall_clock_time_us"] == pytest.approx(6.4)
        gpu = [value for key, value in report["hardware"].items() if key.startswith("gpu")]
        assert gpu == pytest.approx(["NVIDIA B200", "10.0", 178.35, 7672.32, "Gen5 x16"], abs=0.01)
        assert report["kernel"]["registers_per_thread"] == 18
        assert report["kernel"]["grid"] == [2048, 1, 1]

    def test_summary(self):
        report = profile("--import", CAPTURES / "summary-per-kernel-cc8.0.csv")
        assert report["kernel"]["name"] == "kernel_B"
        assert values(report["timing"]) == pytest.approx(
            {"wall_clock_time_us": 93.18816, "samples": 100}, abs=1e-3
        )
        assert report["gpu_kernels"][1]["total_us"] == pytest.approx(7695.296, abs=0.01)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (durations(("k", 1, "3,456")), "utf-8"),
        (durations(("k", 1, "3,456")).replace("\n", "\r\n"), "utf-16"),
        (durations(("k", 1, "3.46"), unit="usecond"), "utf-8-sig"),
        (durations(("k", 1, "3.456,00")), "utf-8"),
        (
            durations(("k", 1, "3,456"), unit="us").replace('","', '";"').replace("8.0", "8,0"),
            "utf-8",
        ),
        ('"epoch 1, loss 2\n==PROF== Connected\n' + durations(("k", 1, "3456")), "utf-8"),
    ],
)
def test_as_locales_and_shells_save_it(tmp_path, text, encoding):
    timing = imported(tmp_path, text, encoding=encoding)["timing"]
    assert timing["wall_clock_time_us"] == pytest.approx(3.456, abs=0.005)


def test_the_longest_kernel_in_its_longest_size(tmp_path):
    page = durations(("a", 1, 5000), ("b", 1, 1000), ("b", 8, 2000), ("b", 8, 4000))
    report = imported(tmp_path, page)
    assert (report["kernel"]["name"], report["kernel"]["grid"]) == ("b", [8, 1, 1])
    assert report["timing"]["wall_clock_time_us"] == pytest.approx(3)
    assert "2 sizes" in report["notes"][0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "Kernel Name"),
        ("NVR\0\x01", "it is a report"),
        (DETAILS, "no kernel"),
        (durations(("k", 1, "n/a")), "none of the metrics"),
        (durations(("k", 1, "-5")), "line 2"),
        (durations(("k", 1, "5"), unit="parsec"), "no unit of time"),
        (durations(("k", 1, "3.456")), "decimal mark"),
        (durations(("k", 1, "123456"))[:-4], "never closed"),
    ],
)
def test_a_bad_file_is_refused(text, message):
    result = run("profile", "--import", "-", input=text)
    assert result.returncode == 2
    assert message in result.stderr


def test_a_file_beside_a_command(tmp_path):
    report = imported(tmp_path, raw_page(), "--", "true")
    assert (report["kernel"]["name"], report["gpu_compute"]["ipc"]) == ("true", 1.25)
    assert report["cpu_memory"]["rss_peak_mb"] > 0


@unsanitized
def test_reading_a_large_file_is_not_counted_as_the_commands_memory(tmp_path):
    unread = [(f"other_metric_{index}", "", "1") for index in range(2000)]
    report = imported(tmp_path, raw_page(["k"] * 400, METRICS + unread), "--", "true")
    assert report["cpu_memory"]["rss_peak_mb"] < 20


def test_a_command_runs_once_under_the_tool(tmp_path):
    variables = nsight(tmp_path, "==PROF== Connected\n" + raw_page(["a.b"] * 2))
    command = ["--ncu", "--kernel", "a.b", "--", "sh", "-c", "cat; exit 7"]
    report, result = profiled(*command, env=variables, input="once", exits=7)
    assert result.stdout == "once"
    assert (report["kernel"]["name"], report["timing"]["samples"]) == ("a.b", 2)
    asked = dict(
        line.partition("=")[::2] for line in (tmp_path / "arguments").read_text().splitlines()
    )
    assert (asked["--clock-control"], asked["--kernel-name"]) == ("none", r"regex:a\.b")
    assert asked["--metrics"].split(",") == [name for name, _, _ in METRICS]


def test_a_tool_that_is_refused_or_missing(tmp_path):
    variables = nsight(tmp_path, "==ERROR== ERR_NVGPUCTRPERM - The user does not have permission\n")
    report = profile("--ncu", "--", "true", env=variables)
    assert why(report, "gpu_compute").startswith("permission_denied")
    result = run("profile", "--ncu", "--", "/bin/echo", env={"PATH": "/none", "CUDA_HOME": "/none"})
    assert (result.returncode, result.stdout) == (3, "")


def test_without_wasmtime():
    result = run("profile", "--wasm", "-", input="(module)", env={"WARPT_WASMTIME": "/none.so"})
    assert result.returncode == 3
    assert "pip install wasmtime" in result.stderr
