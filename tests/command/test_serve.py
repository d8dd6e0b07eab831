import re
import socket
from contextlib import ExitStack

import pytest
from support import gpu_runtime
from support.command import document, run
from support.host import add_chip
from support.nvidia import nvml, without_real_gpus
from support.paths import REPOSITORY
from support.serving import Metrics, serving
from support.traffic import add_telemetry, replace


@pytest.fixture
def server(machine):
    add_telemetry(machine)
    with serving("--root", machine.root) as running:
        yield running


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), timeout=60)


def status_of(server, request):
    with connect(server) as connection:
        connection.sendall(request)
        return int(connection.makefile("rb").readline().split()[1])


def test_telemetry_is_in_base_units_and_the_unknown_is_left_out(server):
    metrics = server.metrics()
    assert server.address.startswith("127.0.0.1:")
    assert metrics.value("warpt_cpu_seconds_total", cpu="2", mode="user") == 1.5
    assert metrics.all("warpt_cpu_frequency_hertz") == [({"cpu": "0"}, 2.4e9)]
    assert metrics.value("warpt_cpu_temperature_celsius") == 61
    assert metrics.value("warpt_memory_size_bytes") == 16 << 30
    assert metrics.all("warpt_pressure_stalled_seconds_total") == [({"resource": "io"}, 2.5)]
    assert metrics.value("warpt_disk_read_bytes_total", device="sda") == 1 << 20
    assert metrics.value("warpt_disk_busy_seconds_total", device="sda") == 1.5
    assert metrics.value("warpt_link_received_bytes_total", device="eth0", physical="true") == 1000
    assert metrics.value("warpt_link_speed_bytes_per_second", device="eth0") == 25e9 / 8
    assert metrics.value("warpt_cpu_power_watts") is None


def test_check_states_follow_the_machine(machine, tmp_path):
    add_telemetry(machine)
    order = tmp_path / "order.txt"
    order.write_text("cpu.cores=2\n")

    def failing(metrics):
        return [
            labels["check"] for labels, on in metrics.all("warpt_check_status", status="fail") if on
        ]

    with serving("--root", machine.root, "--expect", order, "--check-interval", "50ms") as server:
        metrics = server.reviewed()
        assert failing(metrics) == []
        states = {
            (s["check"], s["target"], s["status"])
            for s, on in metrics.all("warpt_check_status")
            if on
        }
        assert states == {
            (f["id"], f["target"], f["status"]) for f in machine.check("--expect", order)["checks"]
        }
        replace(order, "cpu.cores=64")
        metrics = server.metrics(failing)
        assert failing(metrics) == ["expect.cpu.cores"]
        assert metrics.value("warpt_check_verdict", status="fail") == 1

        order.unlink()
        metrics = server.metrics(lambda now: now.value("warpt_source_up", source="checks") == 0)
        assert not metrics.all("warpt_check_status")
        assert metrics.value("warpt_load1") == 0.5
        server.process.terminate()
        status, errors = server.finish()
    assert status == 0
    assert errors.count("warpt check exited with status 2") == 1


def test_scrapes_share_one_sample(machine):
    add_telemetry(machine)
    with serving("--root", machine.root, "--interval", "1h") as server:
        first = server.page()
        replace(machine.path("proc/loadavg"), "7.00 0.40 0.30 1/100 4242")
        assert server.page() == first


@without_real_gpus
def test_gpus_that_come_late_and_one_that_is_lost(tmp_path):
    env = nvml(
        "full-load",
        tmp_path,
        "[driver]\ncount = 2\n[1]\nuncorrected = 3\n[driver]\nnvmlInit_v2 = 9",
    )
    scenario = env["WARPT_NVML_SCENARIO"]
    with serving("--check-interval", "200ms", env=env) as server:
        assert not server.metrics().all("warpt_gpu_info")
        replace(scenario, scenario.read_text().replace("nvmlInit_v2 = 9", ""))
        metrics = server.metrics(lambda now: now.value("warpt_gpu_power_watts", gpu="1"))
        assert metrics.value("warpt_gpu_utilization_ratio", gpu="1") == 1
        assert metrics.value("warpt_gpu_frequency_hertz", gpu="1") == 1.7e9
        assert metrics.value("warpt_gpu_throttle_reason", gpu="1", reason="power_cap") == 1
        assert metrics.value("warpt_gpu_throttled", gpu="1") == 0
        assert metrics.value("warpt_gpu_ecc_errors_total", gpu="1", type="uncorrected") == 3
        replace(scenario, scenario.read_text() + "[1]\nevery_call = 15")
        metrics = server.metrics(lambda now: now.value("warpt_gpu_state", gpu="1", state="lost"))
        assert metrics.value("warpt_gpu_power_watts", gpu="1") is None
        assert metrics.value("warpt_gpu_info", gpu="1") == 1


@without_real_gpus
def test_redact_hides_a_gpus_uuid():
    arguments = ("monitor", "-i", "10ms", "--format", "prometheus")
    assert "b6ab95-8259" in run(*arguments, env=nvml("a100-pcie")).stdout
    redacted = run(*arguments, "--redact", env=nvml("a100-pcie")).stdout
    assert "warpt_gpu_info" in redacted
    assert "b6ab95-8259" not in redacted


def test_a_label_stays_text(machine):
    add_chip(machine, "board", temp1_input=30000, temp1_label='a"} 1\nfake\\')
    metrics = Metrics(machine.run("monitor", "-i", "1ms", "--format", "prometheus").stdout)
    ((labels, value),) = metrics.all("warpt_sensor_temperature_celsius")
    assert (labels["label"], value) == ('a"} 1?fake\\', 30)


def test_it_only_answers_reads_of_its_own_pages(server):
    assert server.request("/healthz").text == "ok\n"
    page = server.request("/metrics?x=1")
    assert page.getheader("Content-Type").startswith("text/plain; version=0.0.4")
    head = server.request("/metrics", "HEAD")
    assert (head.status, head.text) == (200, "")
    assert server.request("/other").status == 404
    assert server.request("/metrics", "POST").status == 405
    assert status_of(server, b"POST /metrics HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi") == 405
    assert status_of(server, b"GET /healthz HTTP/1.0\n\n") == 200
    assert status_of(server, b"GET http://localhost/healthz HTTP/1.1\r\n\r\n") == 200
    assert status_of(server, b"\r\n\r\n") == 400
    assert status_of(server, b"\xff\x00 hello\r\n\r\n") == 400


def test_a_page_comes_whole_and_plain_whatever_is_asked(server):
    ranges = b"Range: bytes=" + b",".join([b"0-"] * 2600)
    for header in (ranges, b"Accept-Encoding: br, gzip", b"Expect: 100-continue"):
        with connect(server) as connection:
            connection.sendall(b"GET /healthz HTTP/1.1\r\n" + header + b"\r\n\r\n")
            answer = connection.makefile("rb").read()
        assert answer.startswith(b"HTTP/1.1 200 OK\r\n")
        assert answer.endswith(b"\r\n\r\nok\n")


def test_an_oversized_request_is_cut_off(server):
    assert status_of(server, b"GET /metrics HTTP/1.1\r\nX: " + b"a" * 8000 + b"\r\n\r\n") == 200
    assert status_of(server, b"GET /metrics HTTP/1.1\r\nX: " + b"a" * 20000) == 431


def test_a_slow_request_is_cut_off(machine):
    with serving("--root", machine.root, "--timeout", "200ms") as server:
        assert status_of(server, b"GET /metr") == 408


def test_idle_connections_do_not_keep_a_scrape_out(machine):
    with serving("--root", machine.root, "--timeout", "1h") as server, ExitStack() as stack:
        idle = [stack.enter_context(connect(server)) for _ in range(140)]
        assert server.request("/metrics").status == 200
        assert idle[0].recv(1) == b""


def test_a_port_that_is_taken(server):
    result = run("serve", "--listen", server.address)
    assert result.returncode == 2
    assert "Address already in use" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--listen", "127.0.0.1:70000"], "not an address"),
        (["--listen", "http://127.0.0.1:0"], "not an address"),
        (["--listen", "0", "--skip", "nothing"], "nothing"),
        (["--listen", "0", "--kernel-log", "-"], "must name a file"),
        (["--listen", "0", "--format", "json"], "Prometheus"),
    ],
)
def test_bad_usage(arguments, message):
    result = run("serve", *arguments)
    assert result.returncode == 2
    assert message in result.stderr


def test_check_writes_metrics_and_keeps_its_exit_status(machine, tmp_path):
    result = machine.run("check", "--expect", "cpu.cores=64", "-o", tmp_path / "check.prom")
    assert result.returncode == 1
    assert "FAIL" in result.stdout
    metrics = Metrics((tmp_path / "check.prom").read_text())
    assert metrics.value("warpt_check_status", check="expect.cpu.cores", status="fail") == 1
    assert metrics.value("warpt_check_timestamp_seconds") > 1.7e9


def test_a_command_without_metrics_says_so():
    result = run("version", "--format", "prometheus")
    assert result.returncode == 2
    assert "does not write Prometheus metrics" in result.stderr


def test_the_latest_benchmark_of_each_kind_is_served():
    arguments = ("bench", "-w", "peak", "--threads", 1, "--duration", "10ms")
    document(*arguments)
    latest = document(*arguments)
    with serving() as server:
        ((labels, value),) = server.reviewed().all("warpt_benchmark_flops_per_second")
    assert labels == {"name": latest["name"], "backend": "simd", "threads": "1"}
    assert value == pytest.approx(1e9 * latest["results"]["gflops"], rel=1e-12)


@gpu_runtime.without_real_gpus
def test_a_failed_benchmark_hides_the_pass_before_it(tmp_path):
    for role, status in (("healthy", 0), ("wrong", 1)):
        line = ("bench", "-b", "cuda", "-w", "gemm", "-s", 16384, "--duration", "10ms")
        assert run(*line, env=gpu_runtime.h100s([role], tmp_path)).returncode == status
    with serving() as server:
        metrics = server.reviewed()
    assert metrics.value("warpt_benchmark_status", status="fail") == 1
    assert not metrics.all("warpt_benchmark_flops_per_second")


def test_a_damaged_history_costs_only_the_benchmarks(history):
    document("bench", "-w", "peak", "--threads", 1, "--duration", "10ms")
    for store in history.glob("*.*"):
        if store.is_file():
            store.write_text("damaged" * 1000)
    with serving() as server:
        metrics = server.reviewed()
    assert metrics.value("warpt_source_up", source="history") == 0
    assert metrics.value("warpt_source_up", source="checks") == 1


def test_the_manual_the_rules_and_the_dashboard_name_real_metrics():
    def names_in(*paths):
        return {name for path in paths for name in re.findall(r"\bwarpt_\w+", path.read_text())}

    sources = [
        *(REPOSITORY / "src/views/metrics").iterdir(),
        REPOSITORY / "src/cli/commands/serve.cpp",
    ]
    written = names_in(*sources) - {"warpt_name"}
    assert names_in(REPOSITORY / "docs/monitor.md") == written
    deployed = [path for path in (REPOSITORY / "deploy").rglob("*") if path.is_file()]
    assert names_in(*deployed) <= written
