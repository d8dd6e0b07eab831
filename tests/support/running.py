"""Reaches into a warpt that is still running, and confines one to a real control group."""

import json
import os
import re
import signal
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from bench.control_group import new_group
from bench.method import Unavailable
from support.paths import WARPT


def wait_for(condition, seconds=30):
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up, "waited in vain"
        time.sleep(0.005)
    return value


def children(pid):
    listings = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for listing in listings for child in listing.read_text().split()]


def state_of(pid):
    """As ps has it: T while it is stopped, and Z once it has ended."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def has_ended(pid):
    return state_of(pid) == "Z"


class Running:
    def __init__(self, process):
        self.process = process

    def load(self, name):
        """The id of the process that runs that load, once there is one."""

        def look():
            with suppress(FileNotFoundError, ProcessLookupError):
                for listing in Path(f"/proc/{self.process.pid}/task").glob("*/children"):
                    for pid in listing.read_text().split():
                        threads = Path(f"/proc/{pid}/task").glob("*/comm")
                        if any(thread.read_text() == f"load:{name}\n" for thread in threads):
                            return int(pid)
            return None

        return wait_for(look)

    def wait_until_monitored(self, condition):
        """Reads the output of --monitor up to the first line that meets the condition."""
        assert any(condition(line) for line in self.process.stderr), "it ended first"

    def finish(self):
        """The exit status and the document."""
        output, errors = self.process.communicate(timeout=60)
        assert output, errors
        return self.process.returncode, json.loads(output)


@contextmanager
def running(*arguments, **options):
    command = [WARPT, "--format", "json", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes, **options) as process:
        try:
            yield Running(process)
        finally:
            process.kill()


def buffers(pid, size):
    """Where the process's huge-page buffers of that size start."""
    if not Path("/sys/kernel/mm/transparent_hugepage").exists():
        pytest.skip("without transparent huge pages the buffers cannot be told apart")
    mappings = re.findall(
        r"^([0-9a-f]+)-([0-9a-f]+) .*?^VmFlags:(.*?)$",
        Path(f"/proc/{pid}/smaps").read_text(),
        re.MULTILINE | re.DOTALL,
    )
    spans = [(int(start, 16), int(end, 16)) for start, end, flags in mappings if " hg" in flags]
    return [start for start, end in spans if end - start == size]


def open_memory(pid):
    try:
        return os.open(f"/proc/{pid}/mem", os.O_RDWR)
    except PermissionError:
        pytest.skip("this user may not write to another process's memory")


@contextmanager
def stuck_word(pid, address, value):
    """Keeps writing it. A bit that is flipped again and again would be right half of the time."""
    memory, done = open_memory(pid), threading.Event()

    def write():
        while not done.wait(0.0003):
            os.pwrite(memory, value, address)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        yield
    finally:
        done.set()
        writer.join()
        os.close(memory)


@contextmanager
def stopped(pid):
    """Stops every thread. A running one may overwrite a word that it read just before a flip."""
    os.kill(pid, signal.SIGSTOP)
    try:
        threads = os.listdir(f"/proc/{pid}/task")
        wait_for(lambda: all(state_of(thread) == "T" for thread in threads))
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def flip_bit(pid, address, bit, word_bytes=8):
    memory = open_memory(pid)
    word = int.from_bytes(os.pread(memory, word_bytes, address), "little")
    os.pwrite(memory, (word ^ 1 << bit).to_bytes(word_bytes, "little"), address)
    os.close(memory)


@contextmanager
def control_group(controller, version_1, version_2):
    """A new group beneath this process's own, with those settings. Yields a preexec_fn."""
    try:
        with new_group(controller, version_1, version_2) as members:
            yield lambda: members.write_text("0")
    except Unavailable as refusal:
        pytest.skip(str(refusal))
