"""Real mounts and interfaces, in namespaces that no other process sees."""

import json
import os
import subprocess
import sys

import pytest
from support.command import findings
from support.paths import REPOSITORY, WARPT

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="mounting needs root")
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
# Only a hang reaches it, or a wait of 2 s for each of 300 mounts in turn.
DEADLINE = 180


class Namespace:
    def __init__(self, folder):
        self.folder = folder
        private = ["unshare", "--mount", "--net", "--propagation", "private"]
        self.processes = [subprocess.Popen([*private, "sh", "-c", "echo ready; cat"], **PIPES)]
        assert self.processes[0].stdout.readline() == "ready\n"
        self.enter = ["nsenter", "--mount", "--net", "--target", str(self.processes[0].pid)]

    def shell(self, script):
        subprocess.run([*self.enter, "sh", "-ec", f"cd {self.folder}; {script}"], check=True)

    def hang(self, mode, count):
        folders = [self.folder / f"{mode}{number}" for number in range(count)]
        for folder in folders:
            folder.mkdir()
        daemon = [sys.executable, REPOSITORY / "tests/support/hung_fuse.py", mode, *folders]
        self.processes.append(subprocess.Popen([*self.enter, *daemon], **PIPES))
        assert self.processes[-1].stdout.readline() == "ready\n"
        return {str(folder) for folder in folders}

    def warpt(self, *arguments, wrapper=()):
        """The document, read through pipes to their end, which no stuck child may hold open."""
        command = [*self.enter, *wrapper, WARPT, *arguments, "--format", "json"]
        result = subprocess.run(command, capture_output=True, text=True, timeout=DEADLINE)
        return json.loads(result.stdout)

    def flagged(self, report, check_id):
        """The status of each of this test's own mounts that the check names."""
        named = {found["target"]: found["status"] for found in findings(report, check_id)}
        return {path: named[path] for path in named if path.startswith(str(self.folder))}

    def close(self):
        for process in reversed(self.processes):
            process.communicate(timeout=DEADLINE)


@pytest.fixture
def namespace(tmp_path):
    private = Namespace(tmp_path)
    yield private
    private.close()


@pytest.mark.parametrize(("mode", "count"), [("deaf", 1), ("mute", 1), ("mute", 300)])
def test_hung_mounts_cost_only_themselves(namespace, mode, count):
    hung = namespace.hang(mode, count)
    namespace.shell("mkdir good; mount -t tmpfs -o size=8m good good")
    listed = namespace.warpt("list")
    mounts = {mount["mount_point"]: mount for mount in listed["storage"]["filesystems"]}
    assert {mounts[path]["absent"]["total_bytes"]["reason"] for path in hung} == {"timed_out"}
    assert mounts[f"{namespace.folder}/good"]["total_bytes"] == 8 << 20
    report = namespace.warpt("check")
    assert namespace.flagged(report, "storage.mounts") == dict.fromkeys(hung, "fail")


def test_path_may_lead_through_a_hung_mount(namespace):
    (hung,) = namespace.hang("mute", 1)
    namespace.shell(r"mkdir bin; printf '#!/bin/sh\n: > $0.ran' > bin/smartctl; chmod +x bin/*")
    path = f"PATH={hung}/a:{hung}/b:{namespace.folder}/bin:/usr/bin"
    report = namespace.warpt("check", wrapper=["env", path])
    assert namespace.flagged(report, "storage.mounts") == {hung: "fail"}
    assert (namespace.folder / "bin/smartctl.ran").exists()


def test_a_mount_whose_daemon_has_died(namespace):
    (dead,) = namespace.hang("dead", 1)
    report = namespace.warpt("check", "storage")
    assert namespace.flagged(report, "storage.mounts") == {dead: "fail"}
    assert "not connected" in json.dumps(findings(report, "storage.mounts"))


def test_full_file_systems_among_hundreds(namespace):
    namespace.shell(
        "mkdir full files bound many; mount -t tmpfs -o size=1m full full;"
        "head -c 1048576 /dev/zero > full/data; mount --bind full bound;"
        "mount -t tmpfs -o nr_inodes=3 files files; touch files/a files/b;"
        "for n in $(seq 300); do mkdir many/$n; mount -t tmpfs -o size=${n}m roomy many/$n; done"
    )
    report = namespace.warpt("check", "storage")
    assert namespace.flagged(report, "storage.space") == {f"{namespace.folder}/full": "fail"}
    assert namespace.flagged(report, "storage.inodes") == {f"{namespace.folder}/files": "fail"}
    mounts = namespace.warpt("list", "storage")["storage"]["filesystems"]
    sizes = [mount["total_bytes"] for mount in mounts if mount["source"] == "roomy"]
    assert sizes == [number << 20 for number in range(1, 301)]


def test_a_file_system_that_goes_read_only_beneath_its_mount(namespace):
    namespace.shell(
        "truncate -s 16M image; mkfs.ext4 -q image; mkdir data other;"
        "mount -o loop image data; mount --bind data other"
    )
    assert namespace.flagged(namespace.warpt("check", "storage"), "storage.read_only") == {}
    # The state that an error leaves, without putting an error in this machine's kernel log.
    namespace.shell("mount -o remount,ro other; umount other")
    report = namespace.warpt("check", "storage")
    assert namespace.flagged(report, "storage.read_only") == {f"{namespace.folder}/data": "fail"}


def storage_load(namespace, command, folder, *arguments):
    load = [WARPT, command, "storage", "--path", namespace.folder / folder, "--duration", "50ms"]
    return subprocess.run(
        [*namespace.enter, *load, *arguments], capture_output=True, text=True, timeout=DEADLINE
    )


@pytest.mark.parametrize("command", ["benchmark", "stress"])
@pytest.mark.parametrize(
    ("options", "message"),
    [("ro", "mounted read-only"), ("size=4m", "4 MiB free"), ("nr_inodes=4", "out of inodes")],
)
def test_a_mount_that_cannot_take_a_load(namespace, command, options, message):
    namespace.shell(f"mkdir data; mount -t tmpfs -o {options} data data")
    result = storage_load(namespace, command, "data")
    assert result.returncode == 3
    assert message in result.stderr


@pytest.mark.parametrize("command", ["benchmark", "stress"])
def test_a_load_on_a_hung_mount_ends(namespace, command):
    namespace.hang("mute", 1)
    result = storage_load(namespace, command, "mute0", "--io-timeout", "300ms")
    assert result.returncode == 3
    assert "did not answer in 300 ms" in result.stderr


def test_a_small_file_system_is_never_filled(namespace):
    namespace.shell("truncate -s 32M image; mkfs.ext4 -q image; mkdir data; mount image data")
    report = json.loads(storage_load(namespace, "benchmark", "data", "--format", "json").stdout)
    assert (len(report["runs"]), report["skipped"]) == (11, [])
    assert max(run["storage"]["data_bytes"] for run in report["runs"]) < 16 << 20
    assert report["runs"][0]["storage"]["direct_io"]
    namespace.shell('test "$(ls data)" = lost+found')


def test_a_file_system_without_direct_io(namespace):
    namespace.shell("mkdir data; mount -t ramfs data data")
    arguments = ["--pattern", "read", "--file-size", "8MiB", "--format", "json"]
    (run,) = json.loads(storage_load(namespace, "benchmark", "data", *arguments).stdout)["runs"]
    assert (run["storage"]["direct_io"], run["storage"]["maybe_cached"]) == (False, True)
    assert run["storage"]["fallbacks"][0].startswith("no direct I/O")


def test_addresses_of_a_real_interface(namespace):
    namespace.shell(
        "mount -t sysfs sysfs /sys; ip link add near mtu 4000 type veth peer name far;"
        "ip address add 10.9.8.7/22 dev near; ip address add 10.9.0.1/32 dev near label near:1"
    )
    links = namespace.warpt("list", "network")["network"]["interfaces"]
    (near,) = [link for link in links if link["name"] == "near"]
    assert near["addresses"] == ["10.9.8.7/22", "10.9.0.1/32"]
    assert (near["kind"], near["mtu_bytes"], near["rate_gbps"]) == ("virtual", 4000, None)


def hang_pci_devices(namespace, mode, count):
    namespace.shell("mount -t tmpfs none /sys/bus; mkdir -p /sys/bus/pci/devices")
    for bus, hung in enumerate(namespace.hang(mode, count)):
        namespace.shell(f"ln -s {hung} /sys/bus/pci/devices/0000:0{bus}:00.0")


def test_the_output_ends_though_a_read_cannot_be_killed(namespace):
    hang_pci_devices(namespace, "mute", 1)
    script = f"{WARPT} list pci --format json & exec >&-"
    command = [*namespace.enter, "sh", "-c", script]
    result = subprocess.run(command, stdout=subprocess.PIPE, timeout=DEADLINE)
    assert "timed_out" in str(json.loads(result.stdout)["pci"])


def test_a_bus_on_which_everything_hangs_says_so(namespace):
    hang_pci_devices(namespace, "deaf", 5)
    pci = namespace.warpt("list", "pci")["pci"]
    assert pci["devices"] is None
    assert pci["absent"]["devices"]["reason"] == "timed_out"
    (found,) = findings(namespace.warpt("check", "pci"), "pci.link_width")
    assert "did not answer" in found["summary"]
