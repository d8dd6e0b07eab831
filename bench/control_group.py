"""Confines processes to a real control group, for the benchmarks and the tests."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from bench.method import Unavailable

EMPTYING_SECONDS = 30


@contextmanager
def new_group(
    controller: str, version_1: Mapping[str, object], version_2: Mapping[str, object]
) -> Iterator[Path]:
    """The file of members of a group beneath this process's own, which has those settings."""
    lines = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    own = {name: path for _, names, path in lines for name in names.split(",")}
    top, settings = (controller, version_1) if controller in own else ("", version_2)
    group = Path(f"/sys/fs/cgroup/{top}{own.get(top, '')}/warpt-test-{os.getpid()}")
    members = group / "cgroup.procs"
    try:
        try:
            group.mkdir()
            for name, value in settings.items():
                with (group / name).open("r+") as setting:
                    setting.write(str(value))
        except OSError as error:
            raise Unavailable(f"no {controller} limit can be set here: {error}") from error
        yield members
    finally:
        give_up = time.monotonic() + EMPTYING_SECONDS
        while members.exists() and members.read_text() and time.monotonic() < give_up:
            time.sleep(0.02)
        if group.exists():
            group.rmdir()
