"""One run of the command, followed through its events (docs/output.md)."""

from __future__ import annotations

import contextlib
import json
import os
import selectors
import signal
import subprocess
import sys
import time
import warnings
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import Any, Callable, cast

from warpt._executable import executable
from warpt._record import Document
from warpt.backends._serving import served
from warpt.errors import Interrupted, UnavailableError, UsageError, WarptError, WarptWarning
from warpt.records import DOCUMENTS

_POLL_SECONDS, _EXIT_POLL_SECONDS = 0.1, 0.001
# To stop a load, remove its files and report.
_WIND_UP_SECONDS = 60
# For a Ctrl-C that reached the command as well to take effect, so that it need not get a second.
_OWN_INTERRUPT_SECONDS = 0.25
_INTERRUPTED = (130, -signal.SIGINT)
_ERRORS = {2: UsageError, 3: UnavailableError}


def _ignore(*_: object) -> None:
    pass


class Run:
    """Leaving its `with` block ends the command, however that comes about.

    `shares_streams` leaves input and output to a program that the command runs. A `detached`
    command gets no Ctrl-C from the terminal.
    """

    def __init__(
        self, arguments: Sequence[str], *, shares_streams: bool = False, detached: bool = False
    ) -> None:
        self.on_progress: Callable[[float, str], object] = _ignore
        self.on_line: Callable[[bytes], object] = _ignore
        self._shares_streams = shares_streams
        self._interrupted = False
        self._document: Document | None = None
        self._error: dict[str, Any] | None = None
        self._warnings: list[str] = []
        self._said: list[bytes] = []
        self._unread: dict[int, bytearray] = defaultdict(bytearray)
        # Queued, so that a callback that raises does not cost the lines behind it.
        self._lines: deque[tuple[Callable[[bytes], object], bytes]] = deque()
        with contextlib.ExitStack() as resources:
            environment = resources.enter_context(served())
            self._selector = resources.enter_context(selectors.PollSelector())
            reader, writer = os.pipe()
            resources.callback(os.close, reader)
            pipe = None if shares_streams else subprocess.PIPE
            try:
                self._process = subprocess.Popen(
                    [executable(), *arguments],
                    stdin=None if shares_streams else subprocess.DEVNULL,
                    stdout=pipe,
                    stderr=pipe,
                    env={**environment, "WARPT_EVENTS_FD": str(writer)},
                    pass_fds=[writer],
                    start_new_session=detached,
                )
            except OSError as error:
                raise UnavailableError(f"cannot start the warpt command: {error}") from error
            finally:
                os.close(writer)
            self._selector.register(reader, selectors.EVENT_READ, self._take_event)
            for stream, take in (
                (self._process.stdout, lambda line: self.on_line(line)),
                (self._process.stderr, self._said.append),
            ):
                if stream:
                    resources.enter_context(stream)
                    self._selector.register(stream, selectors.EVENT_READ, take)
            self._resources = resources.pop_all()

    def __enter__(self) -> Run:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._resources:
            self.wind_up()

    def follow(self, until: Callable[[], bool] = lambda: False) -> None:
        """Hands on what the command says, until it has ended or `until()`."""
        while not until():
            if self._lines:
                take, line = self._lines.popleft()
                take(line)
                continue
            # Not until the pipes close: a child that is stuck in a driver may keep one for ever.
            ended = self._process.poll() is not None
            patience = _POLL_SECONDS if self._selector.get_map() else _EXIT_POLL_SECONDS
            ready = self._selector.select(0 if ended else patience)
            if ended and not ready:
                return
            for key, _ in ready:
                self._read(key)

    def interrupt(self) -> None:
        """Only once: a second signal makes the command leave without its report."""
        if not self._interrupted:
            self._interrupted = True
            self._process.send_signal(signal.SIGINT)

    def wind_up(self) -> None:
        """Asks the command to stop, and takes its report. A further Ctrl-C kills it."""
        self.on_progress = _ignore
        try:
            if self._shares_streams:
                self._follow_for(_OWN_INTERRUPT_SECONDS)
            self.interrupt()
            self._follow_for(_WIND_UP_SECONDS)
        finally:
            self._process.kill()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(1)

    def finish(self) -> Document:
        """Follows the command to its end."""
        try:
            self.follow()
        except KeyboardInterrupt:
            self.wind_up()
            raise Interrupted(self._document) from None
        # A profiled program's exit status is its own affair.
        if self._process.returncode in _INTERRUPTED and not self._shares_streams:
            raise Interrupted(self._document)
        return self.result()

    def finish_without_document(self) -> None:
        """For a command whose result is a file."""
        self.follow()
        self._conclude(self._process.returncode == 0)

    def result(self) -> Document:
        """Of a command that has ended."""
        self._conclude(self._document is not None)
        return cast(Document, self._document)

    def _conclude(self, succeeded: bool) -> None:
        for message in self._warnings:
            warn(message)
        status = self._process.returncode
        said = b"\n".join(self._said).decode(errors="replace")
        if self._error:
            raise _ERRORS.get(status, WarptError)(self._error["text"], self._error["hint"])
        if not succeeded:
            ending = f"ended with status {status}"
            if status is not None and status < 0:
                ending = f"was ended by a signal ({signal.strsignal(-status)})"
            raise WarptError(f"the warpt command {ending}, with no result\n{said[-2000:]}".strip())
        if said and sys.stderr:
            print(said, file=sys.stderr)

    def _follow_for(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        self.follow(lambda: time.monotonic() > deadline)

    def _read(self, key: selectors.SelectorKey) -> None:
        more = os.read(key.fd, 1 << 16)
        # A document is one line that may take thousands of reads, so only what is new is searched.
        *ends, rest = more.split(b"\n")
        for end in ends:
            self._lines.append((key.data, bytes(self._unread.pop(key.fd, b"") + end)))
        self._unread[key.fd] += rest
        if not more:
            self._selector.unregister(key.fd)

    def _take_event(self, line: bytes) -> None:
        event = json.loads(line)
        if event["event"] == "progress":
            self.on_progress(event["fraction"], event["text"])
        elif event["event"] == "warning":
            self._warnings.append(event["text"])
        elif event["event"] == "error":
            self._error = event
        elif event["event"] == "result":
            self._document = document_from(event["document"], event["text"])


def document_from(data: dict[str, Any], screen: str = "") -> Document:
    """Of the class that its `schema` names."""
    return DOCUMENTS.get(data["schema"].partition("/")[0], Document)(data, screen)


def warn(message: str) -> None:
    """As from the line that called this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, WarptWarning, stacklevel=level)
