import os

import pytest
from support.command import document
from support.machine import CPU, GIB

ARM = "Features : fp asimd\nCPU implementer : 0x41\nCPU part : 0xd0c"


def counts(cpu):
    return cpu["sockets"], cpu["physical_cores"], cpu["logical_cores"]


def test_the_live_machine_agrees_with_the_kernel():
    listed = document("list")
    assert listed["cpu"]["arch"] == os.uname().machine
    assert listed["cpu"]["logical_cores"] == os.cpu_count()
    assert set(listed["cpu"]["usable_cpus"]) == os.sched_getaffinity(0)
    pages = os.sysconf("SC_PHYS_PAGES")
    assert listed["memory"]["total_bytes"] == pages * os.sysconf("SC_PAGE_SIZE")


def test_affinity_narrows_what_is_usable_but_not_what_is_there():
    last = max(os.sched_getaffinity(0))
    cpu = document("list", "cpu", preexec_fn=lambda: os.sched_setaffinity(0, {last}))["cpu"]
    assert (cpu["usable_cpus"], cpu["usable_cores"]) == ([last], 1)
    assert cpu["logical_cores"] == os.cpu_count()


def test_core_ids_that_restart_on_each_socket(bare_machine):
    bare_machine.add_cpus([[[0], [1]], [[2], [3]]])
    assert counts(bare_machine.list()["cpu"]) == (2, 4, 4)


def test_an_arm_board_whose_cpuinfo_has_no_topology(bare_machine):
    bare_machine.add_cpus([[[0], [1], [2], [3]]], cpuinfo=ARM)
    cpu = bare_machine.list()["cpu"]
    assert counts(cpu) == (1, 4, 4)
    assert (cpu["arch"], cpu["model"]) == ("aarch64", "Neoverse-N1")


def test_offline_cpus_keep_their_numbers(bare_machine):
    bare_machine.add_cpus([[[n] for n in range(8)]], offline=[2, 3])
    cpu = bare_machine.list()["cpu"]
    assert (cpu["online_cpus"], cpu["offline_cpus"]) == ([0, 1, 4, 5, 6, 7], [2, 3])
    assert counts(cpu) == (1, 6, 6)


@pytest.mark.parametrize("l1_kib", [lambda core: 32, lambda core: 48 if len(core) == 2 else 32])
def test_a_hybrid_cpu_has_two_kinds(bare_machine, l1_kib):
    cores = [[2 * n, 2 * n + 1] for n in range(8)] + [[n] for n in range(16, 20)]
    bare_machine.add_cpus([cores], l1_kib=l1_kib)
    cpu = bare_machine.list()["cpu"]
    assert counts(cpu) == (1, 12, 20)
    kinds = [(kind["name"], kind["physical_cores"], kind["cpus"]) for kind in cpu["core_kinds"]]
    assert kinds == [("performance", 8, "0-15"), ("efficiency", 4, "16-19")]


def test_every_cache_of_a_large_arm_server_is_counted(bare_machine):
    bare_machine.add_cpus([[[80 * s + n] for n in range(80)] for s in range(2)], cpuinfo=ARM)
    caches = bare_machine.list()["cpu"]["caches"]
    sizes = [(c["level"], c["instances"], c["size_bytes"], c["total_bytes"]) for c in caches]
    assert sizes == [
        (1, 160, 32768, 5 << 20),
        (2, 160, 1 << 20, 160 << 20),
        (3, 2, 32 << 20, 64 << 20),
    ]


def test_nodes_without_cpus_are_no_place_to_run(machine):
    machine.add_node(0, range(4), 16 * GIB)
    for node in range(1, 9):
        machine.add_node(node, [], 96 * GIB if node == 1 else 0)
    listed = machine.list()
    assert [node["id"] for node in listed["memory"]["nodes"] if node["cpus"]] == [0]
    assert {core["numa_node"] for core in listed["cpu"]["cores"]} == {0}
    assert machine.run("list", "memory").stdout.count("no CPUs") == 8


def test_only_vector_extensions_are_listed(machine):
    machine.write("proc/cpuinfo", "flags : fpu lm smep sme avx2 amx_bf16")
    assert machine.list()["cpu"]["instruction_sets"] == ["avx2", "amx_bf16"]


def test_a_pipe_in_a_recording_costs_only_its_own_value(machine):
    machine.path("proc/cpuinfo").unlink()
    os.mkfifo(machine.path("proc/cpuinfo"))
    listed = machine.list()
    assert listed["cpu"]["model"] is None
    assert counts(listed["cpu"]) == (1, 2, 4)
    assert [cache["instances"] for cache in listed["cpu"]["caches"]] == [2, 2, 1]
    assert listed["memory"]["total_bytes"] == 16 * GIB


@pytest.mark.parametrize("rubbish", ["", "zz,@@", "9999999999-"])
@pytest.mark.parametrize("name", ["online", "cpu0/topology/thread_siblings"])
def test_a_garbled_file_gives_the_right_count_or_none(machine, name, rubbish):
    machine.write(f"{CPU}/{name}", rubbish)
    cpu = machine.list()["cpu"]
    assert cpu["logical_cores"] == 4
    assert cpu["physical_cores"] in (2, None)


def test_a_link_does_not_lead_out_of_a_recording(machine):
    machine.path("proc/meminfo").unlink()
    machine.path("proc/meminfo").symlink_to("../" * 20 + "proc/1/../meminfo")
    machine.path("proc/sys").symlink_to("/proc/sys")
    listed = machine.list()
    assert (listed["memory"]["total_bytes"], listed["host"]) == (None, None)
