"""Two made-up nodes: network namespaces joined by a virtual cable, and by nothing else."""

import json
import os
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from support.host import A100, CONNECTX, PORT, SWITCH, add_pci
from support.links import ACTIVE, add_efa
from support.machine import Machine
from support.paths import REPOSITORY
from support.running import control_group, wait_for
from support.serving import listening, started

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="namespaces need root")
SHORT = ("--duration", "300ms")


class Node:
    def __init__(self, stack, folder, number):
        self.folder, self.address = folder / f"node{number}", f"192.0.2.{number}"
        self.folder.mkdir()
        private = ["unshare", "--mount", "--net", "--uts", "--propagation", "private"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        holder = stack.enter_context(
            subprocess.Popen([*private, "sh", "-c", "echo ready; cat"], **pipes)
        )
        assert holder.stdout.readline() == "ready\n"
        self.pid = holder.pid
        self.enter = ["nsenter", "--mount", "--net", "--uts", "--target", str(self.pid)]
        self.shell(f"hostname node{number}; ip link set lo up")
        # Its own /sys would hide the control groups, which a container does see.
        self.shell(
            f"mount --rbind /sys/fs/cgroup {self.folder}; mount -t sysfs sysfs /sys;"
            f"mount --move {self.folder} /sys/fs/cgroup"
        )

    def shell(self, script):
        subprocess.run([*self.enter, "sh", "-ec", script], check=True)

    def pretend(self, path, **files):
        """Puts files of the test's own in place of this node's /sys/class."""
        if not any(self.folder.iterdir()):
            self.shell(f"mount --bind {self.folder} /sys/class")
        (self.folder / path).mkdir(parents=True)
        for name, content in files.items():
            (self.folder / path / name).write_text(f"{content}\n")

    def add_port(self, device, rate="400 Gb/sec (4X NDR)", state="4: ACTIVE"):
        self.pretend(
            f"infiniband/{device}/ports/1", rate=rate, state=state, link_layer="InfiniBand"
        )

    def received_bytes(self):
        return int(Path(f"/proc/{self.pid}/net/dev").read_text().partition("wire:")[2].split()[0])

    def listen(self, *arguments, address=None, **options):
        return listening(*arguments, address=address or self.address, wrapper=self.enter, **options)

    def test(self, command, *arguments, **options):
        """The exit status, and the document or else the complaint."""
        with started(
            command, "network", *arguments, "--format", "json", wrapper=self.enter, **options
        ) as peer:
            output, errors = peer.communicate(timeout=120)
        return peer.returncode, json.loads(output) if output else errors


def joined(stack, folder):
    pair = [Node(stack, folder, number) for number in (1, 2)]
    pair[0].shell(f"ip link add name wire type veth peer name wire netns {pair[1].pid}")
    for node in pair:
        node.shell(f"ip address add {node.address}/24 dev wire; ip link set wire up")
    return pair


@pytest.fixture
def nodes(tmp_path):
    with ExitStack() as stack:
        yield joined(stack, tmp_path)


@pytest.fixture(scope="module", autouse=True)
def cut_off(tmp_path_factory):
    """A stress test whose cable is pulled. Its 20 s of patience pass during the other tests."""
    with ExitStack() as stack:
        here, there = joined(stack, tmp_path_factory.mktemp("cut"))
        listener = stack.enter_context(there.listen(command="stress"))
        arguments = ["--peer", listener.address, "--duration", "1h", "--format", "json"]
        peer = stack.enter_context(started("stress", "network", *arguments, wrapper=here.enter))
        wait_for(lambda: here.received_bytes() > 1e6)
        there.shell("ip link set wire down")
        yield listener, peer


def test_two_nodes_by_default_port(nodes):
    here, there = nodes
    with there.listen(address="0.0.0.0") as listener:
        assert listener.address == "0.0.0.0:9838"
        status, suite = here.test("benchmark", "--peer", there.address, "--wait", "30s", *SHORT)
        assert listener.finish() == (0, "")
    assert (status, len(suite["runs"])) == (0, 3)
    for run in suite["runs"]:
        assert run["results"]["verified"]
        assert run["expected"] is None
        ends = [
            [run["network"][end][key] for key in ("host", "address", "interface", "mtu_bytes")]
            for end in ("local", "peer")
        ]
        assert ends == [
            ["node1", here.address, "wire", 1500],
            ["node2", there.address, "wire", 1500],
        ]


def test_ipv6(nodes):
    here, there = nodes
    for number, node in enumerate(nodes, 1):
        if subprocess.run(
            [*node.enter, "ip", "address", "add", f"2001:db8::{number}/64", "dev", "wire", "nodad"]
        ).returncode:
            pytest.skip("this kernel has no IPv6")
    with there.listen(address="[2001:db8::2]:0") as listener:
        status, suite = here.test("benchmark", "--peer", listener.address, "--wait", "30s", *SHORT)
    assert status == 0
    assert suite["runs"][0]["network"]["local"]["neighbour"]


def test_a_slow_lossy_direction_warns_against_the_slower_link(nodes):
    here, there = nodes
    shape = "tc qdisc add dev wire root tbf rate 50mbit burst 16k limit 24k"
    if subprocess.run([*here.enter, *shape.split()]).returncode:
        pytest.skip("this kernel cannot shape traffic")
    here.pretend("net/wire", type=1, operstate="up", speed=25000, mtu=1500)
    there.pretend("net/wire", type=1, operstate="up", speed=1000, mtu=1500)
    with there.listen() as listener:
        status, suite = here.test(
            "benchmark", "--peer", listener.address, "--duration", "4s", "--streams", 16, "--strict"
        )
    send = suite["runs"][0]
    assert (status, send["status"]) == (1, "warn")
    assert send["expected"]["source"] == "the 1 Gb/s link of wire on node2"
    assert 0 < send["network"]["throughput_gbps"] < 0.1
    assert send["network"]["retransmissions"] > 0


def test_a_listener_that_is_short_of_cpu_time_neither_blames_nor_clears_the_link(nodes):
    here, there = nodes
    for node in nodes:
        node.pretend("net/wire", type=1, operstate="up", speed=10000, mtu=1500)
    with control_group("cpu", {"cpu.cfs_quota_us": 5000}, {"cpu.max": "5000 100000"}) as join:
        with there.listen(preexec_fn=join) as listener:
            _, suite = here.test("benchmark", "--peer", listener.address, "--duration", "4s")
    send = suite["runs"][0]
    assert (send["status"], suite["status"]) == ("warn", "warn")
    assert "not judged: node2 waited for a CPU" in send["summary"]


def perftest(folder, **rates):
    scenario = json.dumps({"log": str(folder / "calls"), **rates})
    return {
        "PATH": f"{REPOSITORY}/tests/standins/perftest:{os.environ['PATH']}",
        "WARPT_PERFTEST": scenario,
    }


def test_rdma_on_each_port(nodes, tmp_path):
    here, there = nodes
    for node in nodes:
        node.add_port("mlx5_0")
        node.add_port("mlx5_1", rate="40 Gb/sec (4X QDR)")
        node.add_port("mlx5_2")
    here.add_port("mlx5_3")
    there.add_port("mlx5_3", state="1: DOWN")
    here.add_port("mlx5_4")
    there.add_port("ibp9s0", rate="200 Gb/sec (4X HDR)")
    counters = "infiniband/mlx5_0/ports/1/hw_counters"
    here.pretend(counters, packet_seq_err=5, local_ack_timeout_err=2)
    there.pretend(counters, packet_seq_err=300, local_ack_timeout_err=0)
    env = perftest(
        tmp_path, mlx5_0=[391.5, 190.25], mlx5_1=[26.5, 26.5], mlx5_4=[196, 196], ibp9s0=[196, 196]
    )
    with there.listen("--rdma", env=env) as listener:
        status, suite = here.test(
            "benchmark", "--peer", listener.address, "--rdma", *SHORT, env=env
        )
        assert listener.finish() == (0, "")
    trips = [run for run in suite["runs"][3:] if "round trip" in run["name"]]
    assert [run["name"][-3:] for run in trips] == ["0:1", "1:1", "4:1"]
    times = trips[0]["results"]["latency_ms"]
    assert [times[key] for key in ("min", "p50", "max")] == pytest.approx([0.002, 0.1, 0.198])
    runs = [run for run in suite["runs"][3:] if run not in trips]
    assert [run["network"]["retransmissions"] for run in runs[:3]] == [7, 300, None]
    assert [(run["name"], run["status"], run["network"]["throughput_gbps"]) for run in runs] == [
        ("rdma send mlx5_0:1", "pass", 391.5),
        ("rdma receive mlx5_0:1", "warn", 190.25),
        # QDR carries 32 Gb/s of data.
        ("rdma send mlx5_1:1", "pass", 26.5),
        ("rdma receive mlx5_1:1", "pass", 26.5),
        ("rdma send mlx5_2:1", "fail", None),
        ("rdma receive mlx5_2:1", "fail", None),
        ("rdma send mlx5_4:1", "pass", 196),
        ("rdma receive mlx5_4:1", "pass", 196),
    ]
    assert status == 1
    assert "Failed status 12" in runs[4]["summary"]
    assert runs[6]["network"]["peer"]["interface"] == "ibp9s0:1"
    assert suite["skipped"] == [
        {"name": "rdma mlx5_3:1", "reason": "the listener's port is not active"}
    ]
    calls = [json.loads(line) for line in (tmp_path / "calls").read_text().splitlines()]
    assert {call["bind_source_ip"] for call in calls if not call["host"]} == {there.address}


def rdma_runs(nodes, folder, fit, *arguments, listener=(), **rates):
    """Both nodes get the /sys that `fit` makes. Returns the suite, its RDMA runs and the calls."""
    machine = Machine(folder / "machine")
    fit(machine)
    for node in nodes:
        node.shell(f"mount --bind {machine.root}/sys /sys")
    env = perftest(folder, **rates)
    (folder / "calls").touch()
    with nodes[1].listen("--rdma", *listener, env=env) as there:
        peer = ("--peer", there.address, "--rdma")
        _, suite = nodes[0].test("benchmark", *peer, *arguments, *SHORT, env=env)
    calls = [json.loads(line) for line in (folder / "calls").read_text().splitlines()]
    return suite, {run["name"]: run["status"] for run in suite["runs"][3:]}, calls


def test_an_efa_is_measured_over_srd_and_not_held_to_its_ports_rate(nodes, tmp_path):
    _, runs, _ = rdma_runs(nodes, tmp_path, add_efa, rdmap79s0=[97, 97])
    assert list(runs.values()) == ["info"] * 3


def test_a_perftest_that_cannot_write_over_srd_blames_no_efa(nodes, tmp_path):
    complaint = " SRD connection only possible in SEND/READ verbs"
    suite, runs, _ = rdma_runs(nodes, tmp_path, add_efa, rdmap79s0=complaint)
    assert (runs, suite["complete"]) == ({}, False)
    assert complaint in suite["skipped"][0]["reason"]


def add_rail(machine, beside=True, gpu=A100):
    """An adapter and two GPUs, of which the second may be under its PCIe switch."""
    switch = "0000:00:02.0/0000:10:00.0"
    add_pci(machine, "0000:00:02.0", PORT)
    add_pci(machine, switch, SWITCH)
    add_pci(machine, "0000:00:01.0/0000:01:00.0", gpu)
    if beside:
        add_pci(machine, f"{switch}/0000:11:00.0/0000:12:00.0", gpu)
    folder = add_pci(machine, f"{switch}/0000:11:01.0/0000:13:00.0", CONNECTX) + "/infiniband/rail"
    machine.write_all(f"{folder}/ports/1", **ACTIVE)
    machine.link("sys/class/infiniband/rail", folder)


@pytest.mark.parametrize(
    ("beside", "gpu", "statuses"),
    [
        (True, [390, 90], ["pass", "warn"]),
        (False, [90, 90], ["info", "info"]),
        (True, " Completion with error at client", ["fail", "fail"]),
        (True, "Couldn't init GPU context: 1", []),
    ],
)
def test_gpu_memory_is_measured_beside_host_memory(nodes, tmp_path, beside, gpu, statuses):
    suite, runs, calls = rdma_runs(
        nodes, tmp_path, lambda machine: add_rail(machine, beside), rail=[390, 390], gpu=gpu
    )
    assert (runs["rdma send rail:1"], runs["rdma receive rail:1"]) == ("pass", "pass")
    assert [status for name, status in runs.items() if "GPU" in name] == statuses
    assert len(suite["skipped"]) == (0 if statuses else 1)
    nearest = "0000:12:00.0" if beside else "0000:01:00.0"
    chosen = {(call["use_cuda_bus_id"], call["use_cuda_dmabuf"]) for call in calls}
    assert chosen == {(None, False), (nearest, True)}


def test_an_amd_gpu_goes_by_its_place_in_the_drivers_list(nodes, tmp_path):
    def fit(machine):
        add_rail(machine, gpu=(0x1002, 0x74A1, 0x1200))
        for node, (units, bus) in enumerate([(0, 0), (1216, 0x01), (1216, 0x12)]):
            text = f"simd_count {units}\nlocation_id {bus << 8}\ndomain 0"
            machine.write(f"sys/class/kfd/kfd/topology/nodes/{node}/properties", text)

    _, runs, calls = rdma_runs(nodes, tmp_path, fit, rail=[390, 390], gpu=[390, 390])
    assert runs["rdma GPU send rail:1"] == "pass"
    assert {call["use_rocm"] for call in calls} == {None, "1"}


def test_a_traffic_class_and_a_gid_index_reach_both_ends(nodes, tmp_path):
    options = ("--traffic-class", "106", "--gid-index", "3")
    own = ("--gid-index", "5")
    _, _, calls = rdma_runs(nodes, tmp_path, add_rail, *options, listener=own, rail=[390, 390])
    seen = {(bool(call["host"]), call["tclass"], call["gid_index"]) for call in calls}
    assert seen == {(True, "106", "3"), (False, "106", "5")}


def test_zero_and_infinity_are_no_rates(nodes, tmp_path):
    suite, runs, _ = rdma_runs(nodes, tmp_path, add_rail, rail=[0, float("inf")])
    assert list(runs.values()) == ["fail", "fail"]
    assert [run["network"]["throughput_gbps"] for run in suite["runs"][3:]] == [None, None]


def test_the_real_perftest_takes_the_arguments_and_says_why_it_failed(nodes):
    assert shutil.which("ib_write_bw")
    here, there = nodes
    for node in nodes:
        node.add_port("made_up")
    with there.listen("--rdma") as listener:
        options = ("--rdma", "--traffic-class", "106", "--gid-index", "3")
        status, suite = here.test("benchmark", "--peer", listener.address, *options, *SHORT)
    assert (status, len(suite["runs"])) == (1, 5)
    for run in suite["runs"][3:]:
        # It looks for the device once it has accepted every option.
        assert run["summary"].count("Unable to find the Infiniband/RoCE device") >= 1


def test_the_real_ib_write_lat_takes_the_arguments(nodes, tmp_path):
    here, there = nodes
    for node in nodes:
        node.add_port("made_up")
    (tmp_path / "ib_write_bw").symlink_to(REPOSITORY / "tests/standins/perftest/ib_write_bw")
    env = perftest(tmp_path, made_up=[390, 390]) | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    with there.listen("--rdma", env=env) as listener:
        _, suite = here.test("benchmark", "--peer", listener.address, "--rdma", *SHORT, env=env)
    trip = suite["runs"][-1]
    assert (trip["name"], trip["status"]) == ("rdma round trip made_up:1", "fail")
    assert "Unable to find the Infiniband/RoCE device" in trip["summary"]


def test_rdma_needs_a_port_and_the_listeners_consent(nodes, tmp_path):
    here, there = nodes
    here.pretend("net")
    env = perftest(tmp_path)
    with there.listen() as listener:
        status, complaint = here.test("benchmark", "--peer", listener.address, "--rdma", env=env)
        assert status == 3
        assert "no InfiniBand or RoCE port" in complaint
        here.add_port("mlx5_0")
        status, complaint = here.test("benchmark", "--peer", listener.address, "--rdma", env=env)
        assert status == 3
        assert "started without --rdma" in complaint
    assert not (tmp_path / "calls").exists()


def test_stress_fails_when_the_cable_is_pulled(cut_off):
    listener, peer = cut_off
    report = json.loads(peer.communicate(timeout=120)[0])
    assert (listener.finish()[0], peer.returncode) == (1, 1)
    failed = {found["id"] for found in report["findings"] if found["status"] == "fail"}
    assert failed & {"stress.link", "stress.completed"}
