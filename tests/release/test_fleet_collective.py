"""`fleet run --collective` on eight nodes, with real PyTorch and Gloo over real sshd and Slurm.

n1 to n4 are on one bridge and n5 to n8 on another. A second network, eth1, is the other rail.
"""

import json

import jsonschema
import pytest
from support.browser import Browser
from support.cluster import Cluster, needs_root, wait_until
from support.collective import torch_fault
from support.command import run
from support.fleet import named
from support.frameworks import python_with

from bench.control_group import new_group

pytestmark = needs_root

# Gloo spins while it waits, so eight ranks keep two cores busy. The links are slow enough that they
# set each rate, and not the wait for a core, which can take a third off it at 200 Mb/s.
LINK_MEGABITS = 50
TOPOLOGY = """
SwitchName=left Nodes=n[1-4]
SwitchName=right Nodes=n[5-8]
SwitchName=top Switches=left,right
"""
WIRING = """
ip link add right type bridge; ip link set right up
ip link add rail type bridge; ip link set rail up
ip link add uplink type veth peer name downlink
ip link set uplink master switch up; ip link set downlink master right up
for n in 5 6 7 8; do ip link set to-n$n master right; done
for n in 1 2 3 4 5 6 7 8; do
  ip link add rail-n$n type veth peer name eth1 netns n$n
  ip link set rail-n$n master rail up
  ip -n n$n address add 10.78.0.$n/24 dev eth1
  ip -n n$n link set eth1 up
done
"""
# A node shows its own adapters only in a sysfs that is mounted from within its network.
OWN_SYSFS = """[ -n "$HAS_SYSFS" ] ||
  HAS_SYSFS=1 exec unshare -m sh -c 'mount -t sysfs sysfs /sys; exec "$0" "$@"' "$0" "$@"
"""


def shape(cluster, device, links, node=None):
    """Limits a device to the rate of that many healthy links."""
    limit = f"tbf rate {links * LINK_MEGABITS:g}mbit burst 32k latency 50ms"
    cluster.shell(f"tc qdisc replace dev {device} root {limit}", node=node)


@pytest.fixture(scope="module")
def running_cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster"), 8) as cluster:
        cluster.shell(WIRING)
        (cluster.folder / "topology.conf").write_text(TOPOLOGY)
        cluster.start_ssh(cluster.nodes)
        cluster.start_slurm(cluster.nodes, "TopologyPlugin=topology/tree\n")
        yield cluster


@pytest.fixture
def cluster(running_cluster):
    for node in running_cluster.nodes:
        running_cluster.before_warpt(node, OWN_SYSFS)
        shape(running_cluster, "eth0", 1, node)
        shape(running_cluster, "eth1", 1, node)
    shape(running_cluster, "uplink", 50)
    running_cluster.shell("ip link set rail-n3 master rail")
    yield running_cluster
    wait_until(lambda: not running_cluster.is_running("torch_rank"), "no rank is left")


def search(cluster, via, folder, *options, hosts="n[1-8]", more=()):
    test = ["--python", python_with("pytorch"), "--devices", "cpu", "--operations", "all-reduce"]
    test += ["--quick", "--min-size", "512KiB", "--max-size", "2MiB", "--deadline", 10, *more]
    return cluster.record(via, hosts, folder, "--collective", *options, "--", *test)


def shared(record):
    return [finding["summary"] for finding in record["collective"]["shared"]]


def rounds(record):
    return len({pair["round"] for pair in record["pairs"] if "across" not in pair})


def test_a_healthy_cluster_passes(cluster, tmp_path):
    record = search(cluster, "slurm", tmp_path)
    assert (record["status"], record["suspects"], shared(record)) == ("pass", [], [])
    assert record["usual_bandwidth_gbs"] == pytest.approx(LINK_MEGABITS / 8000, rel=0.15)
    assert any(pair.get("across") for pair in record["pairs"])


def test_a_throttled_node_is_found_confirmed_drained_and_cleared(cluster, tmp_path):
    shape(cluster, "eth0", 0.7, "n6")
    record = search(cluster, "ssh", tmp_path)
    jsonschema.validate(record, json.loads(run("schema", "fleet-pairs").stdout))
    assert (named(record["outliers"]), record["suspects"]) == ({("n6", "network")}, [])
    assert rounds(record) <= 4
    whole, without = record["collective"]["groups"]
    assert without["left_out"] == ["n6"]
    assert without["bandwidth_gbs"] > 1.15 * whole["bandwidth_gbs"]
    assert run("fleet", "report", tmp_path, "--drain-list").stdout == "n6\n"

    run("fleet", "report", tmp_path, "-o", tmp_path / "fleet.html")
    with Browser() as browser:
        browser.open(tmp_path / "fleet.html")
        assert browser.evaluate("document.querySelectorAll('.chart .series').length") == 2
        assert browser.texts("#pairs td:first-child") == cluster.nodes
        assert browser.problems == []

    shape(cluster, "eth0", 1, "n6")
    again = search(cluster, "ssh", tmp_path, "--resume")
    kept = [pair["bandwidth_gbs"] for pair in record["pairs"] if not pair["slow"]]
    assert [pair["bandwidth_gbs"] for pair in again["pairs"][: len(kept)]] == kept
    assert run("fleet", "report", tmp_path, "--drain-list").stdout.strip() == ""


def test_two_throttled_nodes(cluster, tmp_path):
    for node in ("n2", "n7"):
        shape(cluster, "eth0", 0.5, node)
    record = search(cluster, "slurm", tmp_path)
    assert named(record["outliers"]) == {("n2", "network"), ("n7", "network")}
    assert shared(record) == []


def test_a_node_that_is_short_of_cpu_time_is_in_doubt_and_not_drained(cluster, tmp_path):
    with new_group("cpu", {"cpu.cfs_quota_us": 1000}, {"cpu.max": "1000 100000"}) as members:
        fault = torch_fault(cluster.folder, "starved") | {"WARPT_TEST_GROUP": members}
        cluster.before_warpt("n3", **fault)
        record = search(cluster, "ssh", tmp_path, hosts="n[1-4]", more=["--deadline", 60])
    assert (record["status"], record["outliers"]) == ("warn", [])
    (suspect,) = record["suspects"]
    assert (suspect["host"], suspect["cause"][:19]) == ("n3", "n3 waited for a CPU")
    assert [finding["id"] for finding in record["collective"]["shared"]] in ([], ["cpu.wait"])
    assert run("fleet", "report", tmp_path, "--drain-list").stdout.strip() == ""


def test_a_throttled_uplink_drains_no_node(cluster, tmp_path):
    shape(cluster, "uplink", 0.5)
    record = search(cluster, "ssh", tmp_path, "--topology", cluster.folder / "topology.conf")
    assert (record["outliers"], record["suspects"]) == ([], [])
    (finding,) = shared(record)
    assert "uplinks between switches left and right" in finding
    assert "left and right" in run("fleet", "report", tmp_path).stdout


def test_a_dead_rail_is_named_with_its_node(cluster, tmp_path):
    cluster.shell("ip link set rail-n3 nomaster")
    options = {"hosts": "n[1-4]", "more": ["--start-timeout", 15]}
    record = search(cluster, "ssh", tmp_path, "--rails", "eth0,eth1", **options)
    assert named(record["outliers"]) == {("n3", "eth1")}


def test_a_slow_rail_is_confirmed_drains_no_node_and_is_cleared_when_mended(cluster, tmp_path):
    def search_rails(links, *options):
        for node in ("n1", "n2"):
            shape(cluster, "eth1", links, node)
        return search(cluster, "ssh", tmp_path, "--rails", "eth0,eth1", *options, hosts="n[1-2]")

    record = search_rails(0.5)
    (finding,) = shared(record)
    assert (finding.startswith("rail eth1 carries"), record["outliers"]) == (True, [])
    assert [pair["slow"] for pair in record["pairs"] if pair.get("rail") == "eth1"] == [True, True]
    assert shared(search_rails(1, "--resume")) == []


@pytest.mark.parametrize(("fault", "words"), [("stopped", "did not arrive"), ("wrong", "value 77")])
def test_a_rank_that_stops_or_corrupts_its_sum(cluster, tmp_path, fault, words):
    cluster.before_warpt("n4", OWN_SYSFS, **torch_fault(cluster.folder, fault))
    record = search(cluster, "ssh", tmp_path / "out")
    assert named(record["outliers"]) == {("n4", "network")}
    whole, without = record["collective"]["groups"]
    assert words in whole["summary"]
    assert "on n4" in whole["summary"]
    assert without["status"] == "pass"


def test_a_missing_engine_blames_no_node(cluster, tmp_path):
    options = ["--collective", "--", "--python", "/usr/bin/python3", "--devices", "cpu"]
    result = cluster.run(*cluster.fleet_run("ssh", "n[1-2]", tmp_path, *options))
    assert (result.returncode, "PyTorch is not installed" in result.stderr) == (3, True)


def test_srun_gives_each_rank_its_place_and_a_late_one_is_named(cluster):
    cluster.before_warpt("n2", **torch_fault(cluster.folder, "late"))
    test = ["--python", python_with("pytorch"), "--devices", "cpu", "--operations", "all-reduce"]
    test += ["--quick", "--min-size", "2MiB", "--max-size", "2MiB", "--format", "json"]
    result = cluster.run(
        "srun", "-w", "n[1-3]", "-N3", cluster.launcher, "benchmark", "collective", *test
    )
    (only,) = json.loads(result.stdout)["runs"]
    assert (only["collective"]["ranks"], only["collective"]["hosts"]) == (3, 3)
    assert only["causes"][0]["summary"].startswith("rank 1 on n2 arrives")
