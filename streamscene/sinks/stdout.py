"""Standard output, written by a thread of its own, so that neither its reader nor its disk can hold up the rest."""

import logging
import threading
import time
from collections import deque
from collections.abc import Iterable
from enum import Enum, auto
from io import RawIOBase

log = logging.getLogger("streamscene")
MAX_QUEUED_BYTES = 32_000_000  # beyond this the oldest lines are dropped and counted
_WRITE_BYTES = 4096  # a pipe takes this much whole or not at all, so its reader never gets half a line
_RETRY_S = 1.0  # after the disk has failed
_POLL_S = 0.01


class Flow(Enum):
    OPEN = auto()
    FAILING = auto()  # the last write failed, and will be tried again
    READER_LEFT = auto()


class StandardOutput:
    """Lines go out whole and in order. Once the reader has left, `check_reader` raises BrokenPipeError."""

    def __init__(self, descriptor: int) -> None:
        self.flow = Flow.OPEN
        self.dropped = 0  # lines
        self.queued_bytes = 0
        # Not sys.stdout: a write that is stuck there holds a lock, which the flush at exit needs.
        self._file: RawIOBase = open(descriptor, "wb", buffering=0, closefd=False)  # noqa: SIM115
        self._changed = threading.Condition()
        self._queue: deque[bytes] = deque()
        self._being_written = 0  # lines
        self._moved_at = time.monotonic()
        threading.Thread(target=self._run, name="standard output", daemon=True).start()

    @property
    def unwritten(self) -> int:
        """How many lines are still to go out."""
        with self._changed:
            return len(self._queue) + self._being_written

    @property
    def stalled_s(self) -> float:
        """For how long lines have been waiting without any of them being taken."""
        return time.monotonic() - self._moved_at if self.unwritten else 0.0

    def check_reader(self) -> None:
        if self.flow is Flow.READER_LEFT:
            raise BrokenPipeError

    def put(self, lines: Iterable[bytes]) -> None:
        """Never waits."""
        with self._changed:
            if not self.unwritten:
                self._moved_at = time.monotonic()
            for line in lines:
                self._queue.append(line)
                self.queued_bytes += len(line)
            while self.queued_bytes > MAX_QUEUED_BYTES:
                self.queued_bytes -= len(self._queue.popleft())
                self.dropped += 1
            if self._queue:
                self._changed.notify_all()

    def flush(self, timeout_s: float) -> bool:
        """Wait until all is written, or writing fails. False means that the time ran out first."""
        with self._changed:
            return self._changed.wait_for(lambda: not self.unwritten or self.flow is not Flow.OPEN, timeout_s)

    def _run(self) -> None:
        told_dropped = 0
        while self.flow is not Flow.READER_LEFT:
            self._write(self._next_lines())
            if self.dropped > told_dropped and not self._queue:  # once it has caught up, so that it is said once
                log.warning("standard output fell too far behind; %d lines were dropped", self.dropped - told_dropped)
                told_dropped = self.dropped
            with self._changed:
                self._being_written = 0
                self._changed.notify_all()

    def _next_lines(self) -> bytes:
        """Wait for a line, and take as many with it as fit in one write."""
        with self._changed:
            self._changed.wait_for(lambda: self._queue)
            data = self._queue.popleft()
            self._being_written = 1
            while self._queue and len(data) + len(self._queue[0]) <= _WRITE_BYTES:
                data += self._queue.popleft()
                self._being_written += 1
            self.queued_bytes -= len(data)
            return data

    def _write(self, data: bytes) -> None:
        while data:
            try:
                written = self._file.write(data)
            except ConnectionError:
                self._set_flow(Flow.READER_LEFT)
                return
            except OSError as error:
                if self.flow is Flow.OPEN:
                    log.warning("cannot write to standard output: %s; listening goes on", error.strerror)
                self._set_flow(Flow.FAILING)
                time.sleep(_RETRY_S)
                continue
            if written is None:  # a full pipe that was opened not to block
                time.sleep(_POLL_S)
            else:
                data = data[written:]
                self._moved_at = time.monotonic()
                self._set_flow(Flow.OPEN)

    def _set_flow(self, flow: Flow) -> None:
        with self._changed:
            self.flow = flow
            self._changed.notify_all()
