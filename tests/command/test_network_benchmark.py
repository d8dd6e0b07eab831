import json
import re
import select
import signal
import socket
import threading
import time
from contextlib import contextmanager, suppress

import jsonschema
import pytest
from support.command import document, run
from support.running import control_group, running, wait_for
from support.serving import Metrics, listening, started

SHORT = ("--duration", "300ms")


class Relay:
    """Stands between the two ends, and counts or spoils what the streams carry."""

    def __init__(self, port, flip=None):
        self.port, self.flip = port, flip
        self.socket = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.socket.getsockname()[1]}"
        self.carried = {"up": 0, "down": 0}
        self.over = threading.Event()
        self.threads = [threading.Thread(target=self.accept)]
        self.threads[0].start()

    def accept(self):
        while not self.over.is_set():
            if select.select([self.socket], [], [], 0.02)[0]:
                near = self.socket.accept()[0]
                try:
                    far = socket.create_connection(("127.0.0.1", self.port))
                except OSError:
                    near.close()
                    continue
                for ends in ((near, far, "up"), (far, near, "down")):
                    self.threads.append(threading.Thread(target=self.carry, args=ends))
                    self.threads[-1].start()

    def carry(self, source, sink, direction):
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(65536):
                self.carried[direction] += len(data)
                if direction == self.flip and len(data) > 10000:
                    data = data[:5000] + bytes([data[5000] ^ 4]) + data[5001:]
                sink.sendall(data)
        for end in (source, sink):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        source.close()


@contextmanager
def relayed(listener, flip=None):
    relay = Relay(listener.port, flip)
    try:
        yield relay
    finally:
        relay.over.set()
        relay.threads[0].join()
        listener.process.kill()
        relay.socket.close()


def runs_of(suite):
    return {one["name"]: one for one in suite["runs"]}


def test_both_directions_and_the_round_trip():
    with listening() as listener:
        suite = document(
            "benchmark", "network", "--peer", listener.address, "--streams", 2, *SHORT, exits=(0,)
        )
        assert listener.finish() == (0, "")
    jsonschema.validate(suite, json.loads(run("schema", "suite").stdout))
    send, receive, round_trip = suite["runs"]
    assert [*runs_of(suite)] == ["tcp send", "tcp receive", "tcp round trip"]
    for one in (send, receive):
        assert one["results"]["verified"]
        assert one["network"]["throughput_gbps"] == pytest.approx(
            8 * one["results"]["bandwidth_gbs"]
        )
        assert one["network"]["streams"] == 2
        assert (one["status"], one["summary"]) == (
            "info",
            "speed not judged: the loopback has no link",
        )
    times = round_trip["results"]["latency_ms"]
    assert 0 < times["min"] <= times["p50"] <= times["p95"] <= times["p99"] <= times["max"]
    assert round_trip["results"]["latency_ns"] == pytest.approx(1e6 * times["p50"])


def test_traffic_that_a_pause_fell_into_is_measured_again():
    with listening() as listener, relayed(listener) as relay:
        with running("benchmark", "network", "--peer", relay.address, "--duration", 0.5) as warpt:
            wait_for(lambda: relay.carried["up"] > 1 << 20)
            warpt.process.send_signal(signal.SIGSTOP)
            time.sleep(2)
            warpt.process.send_signal(signal.SIGCONT)
            status, suite = warpt.finish()
        assert status == 0
    assert [one["duration_secs"] < 2 for one in suite["runs"]] == [True] * 3


def test_a_listener_under_a_quota_is_seen_to_wait_for_a_cpu():
    with control_group("cpu", {"cpu.cfs_quota_us": 10000}, {"cpu.max": "10000 100000"}) as join:
        with listening(preexec_fn=join) as listener:
            suite = document("benchmark", "network", "--peer", listener.address, "--duration", 3)
    for one in suite["runs"][:2]:
        assert 40 < one["conditions"]["cpu_wait"]["percent"] <= 100


def test_no_more_is_claimed_than_passed():
    with listening() as listener, relayed(listener) as relay:
        runs = runs_of(document("benchmark", "network", "--peer", relay.address, *SHORT))
    for name, direction in (("tcp send", "up"), ("tcp receive", "down")):
        claimed = 1e9 * runs[name]["results"]["bandwidth_gbs"] * runs[name]["duration_secs"]
        assert 0 < claimed <= relay.carried[direction]


@pytest.mark.parametrize(
    ("flip", "spoiled", "sound"), [("up", "send", "receive"), ("down", "receive", "send")]
)
def test_a_flipped_bit_fails_that_direction(flip, spoiled, sound):
    with listening() as listener, relayed(listener, flip) as relay:
        runs = runs_of(
            document(
                "benchmark", "network", "--peer", relay.address, "--streams", 1, *SHORT, exits=(1,)
            )
        )
    bad = runs[f"tcp {spoiled}"]
    assert (bad["status"], bad["results"]["verified"], bad["results"]["bandwidth_gbs"]) == (
        "fail",
        False,
        None,
    )
    words = bad["summary"].replace(",", "").split()
    assert int(words[-1], 16) ^ int(words[-3], 16) == 4
    assert runs[f"tcp {sound}"]["results"]["verified"]


@pytest.mark.parametrize("command", ["benchmark", "stress"])
def test_a_listener_that_dies_is_a_failure(command):
    with listening() as listener, relayed(listener) as relay:
        with started(command, "network", "--peer", relay.address, "--duration", "1h") as peer:
            wait_for(lambda: relay.carried["up"] > 1e6)
            listener.process.kill()
            output = peer.communicate(timeout=60)[0]
    assert peer.returncode == 1
    assert re.search("lost the listener|a stream broke|cannot open a stream", output), output


def test_ctrl_c_gives_a_partial_report_and_frees_the_listener():
    with listening() as listener, relayed(listener) as relay:
        with started(
            "benchmark", "network", "--peer", relay.address, "--duration", "1h", "--format", "json"
        ) as peer:
            wait_for(lambda: relay.carried["up"] > 1e6)
            busy = run("benchmark", "network", "--peer", listener.address)
            peer.send_signal(signal.SIGINT)
            suite = json.loads(peer.communicate(timeout=60)[0])
        listener.finish()
    assert (peer.returncode, suite["interrupted"], suite["status"]) == (130, True, "warn")
    assert busy.returncode == 3
    assert "busy with another peer" in busy.stderr


def test_a_listener_whose_peer_dies_ends():
    with listening() as listener, relayed(listener) as relay:
        with started("benchmark", "network", "--peer", relay.address, "--duration", "1h"):
            wait_for(lambda: relay.carried["up"] > 1e6)
        status, errors = listener.finish()
    assert status == 1
    assert "lost the peer" in errors


def test_a_listener_that_nobody_calls_ends():
    with listening("--wait", "100ms") as listener:
        status, errors = listener.finish()
    assert status == 3
    assert "no peer came" in errors


def test_strangers_do_not_use_the_listener_up():
    with listening() as listener, socket.create_connection(("127.0.0.1", listener.port)):
        answers = []
        for greeting in (
            b"GET / HTTP/1.0",
            b"warpt-network/9 control",
            b"warpt-network/1 stream x",
        ):
            with socket.create_connection(("127.0.0.1", listener.port), timeout=60) as stranger:
                stranger.sendall(greeting + b"\n")
                answers.append(stranger.makefile().read())
        assert answers[0] == ""
        assert "another version" in answers[1]
        assert "no test" in answers[2]
        result = run(
            "benchmark", "network", "--peer", listener.address, *SHORT, "--format", "prometheus"
        )
    assert Metrics(result.stdout).value("warpt_benchmark_bytes_per_second", name="tcp send") > 0


def test_a_port_that_is_closed_or_speaks_otherwise():
    with socket.socket() as other:
        other.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{other.getsockname()[1]}"
        for command in ("benchmark", "stress"):
            refused = run(command, "network", "--peer", address)
            assert refused.returncode == 3
            assert "Connection refused" in refused.stderr
        with started("benchmark", "network", "--peer", address, "--wait", "1m") as peer:
            other.listen()
            with other.accept()[0] as connection:
                connection.sendall(b"220 mail ready\r\n")
                assert "does not speak as" in peer.communicate(timeout=60)[1]
        assert peer.returncode == 3


def test_stress_holds_both_directions():
    with listening(command="stress") as listener:
        report = document("stress", "--peer", listener.address, "--duration", "700ms", exits=(0,))
        assert listener.finish() == (0, "")
    assert report["targets"] == ["network"]
    assert [(one["name"], one["rate"] > 0) for one in report["devices"]] == [
        ("tcp send", True),
        ("tcp receive", True),
    ]


def test_stress_finds_a_flipped_bit():
    with listening() as listener, relayed(listener, "up") as relay:
        with started(
            "stress",
            "network",
            "--peer",
            relay.address,
            "--duration",
            "1h",
            "--monitor",
            "--format",
            "json",
        ) as peer:
            assert any("arrived as" in line for line in peer.stderr)
            peer.send_signal(signal.SIGINT)
            report = json.loads(peer.communicate(timeout=60)[0])
    assert report["status"] == "fail"
    assert {(error["kind"], error["device"]) for error in report["errors"]} == {
        ("wrong_result", "tcp send")
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("benchmark network", "two machines"),
        ("stress network", "another machine"),
        ("benchmark network --peer 127.0.0.1:0", "not 0"),
        ("benchmark network --peer a/b", "not an address"),
        ("benchmark network --peer 127.0.0.1:0 --streams 0", "--streams"),
        ("benchmark network --peer 127.0.0.1:0 -w gemm", "not for a network test"),
        ("benchmark network --listen 0 --peer 127.0.0.1:0", "not for the listener"),
        ("benchmark network --listen 0 --duration 5", "not for the listener"),
        ("stress cpu --listen 0", "not for the listener"),
        ("stress cpu --peer 127.0.0.1:0", "was not named"),
    ],
)
def test_bad_usage(arguments, message):
    result = run(*arguments.split())
    assert result.returncode == 2
    assert message in result.stderr
