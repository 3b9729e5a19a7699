"""Load for `listen`: a loopback server of real-time WAV streams, a real broker, and what the process then uses."""

import json
import os
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks import COMMAND
from tests.running import start
from tests.servers import Mosquitto, free_port

MEASURED_S = 25
PACKET_S = 0.1
SECOND = 32_000  # bytes


class Load(NamedTuple):
    cpu: float  # share of a core, without the sources' threads
    all_cpu: float
    memory_mb: float
    lost_s: float


def _serve(stack: ExitStack, recording: Path) -> int:
    """Each listener gets the recording from a point of its own, at its pace, and out of step with the others."""
    data, server = recording.read_bytes(), stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=999))

    def feed(connection: socket.socket, n: int) -> None:
        with connection, suppress(OSError):
            connection.recv(9999)
            time.sleep(n * 0.377 % 1)
            connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + data[:44])
            began, size = time.monotonic(), int(PACKET_S * SECOND)
            for sent, at in enumerate(range(44 + n * 15 * SECOND, len(data), size)):
                time.sleep(max(0.0, began + sent * PACKET_S - time.monotonic()))
                connection.sendall(data[at : at + size])

    def accept() -> None:
        with suppress(OSError):
            for n in range(10**9):
                threading.Thread(target=feed, args=(server.accept()[0], n % 200), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    return server.getsockname()[1]


def _cpu_s(pid: int) -> dict[int, int]:
    return {
        int(t.name): int((t / "schedstat").read_text().split()[0]) / 1e9 for t in Path(f"/proc/{pid}/task").iterdir()
    }


def _length_s(span: dict[str, str]) -> float:
    return (datetime.fromisoformat(span["end_time"]) - datetime.fromisoformat(span["start_time"])).total_seconds()


def load(stack: ExitStack, recording: Path, streams: int, *options: str) -> Load:
    """With no streams, it listens to a port that refuses."""
    folder, port = (
        Path(stack.enter_context(tempfile.TemporaryDirectory())),
        _serve(stack, recording) if streams else free_port(),
    )
    sources = [f"http://127.0.0.1:{port}/{n}" for n in range(max(streams, 1))]
    options = ("--mqtt", Mosquitto(stack).start().url, "--data-dir", str(folder), "--format", "lines", *options)
    terminal = os.environ | {"FORCE_COLOR": "1", "TERM": "xterm-256color", "COLUMNS": "160", "LINES": "50"}
    process = start(stack, *COMMAND, "listen", *sources, *options, env=terminal)
    time.sleep(12)
    before = _cpu_s(process.pid)
    time.sleep(MEASURED_S)
    used = {thread: (s - before.get(thread, 0)) / MEASURED_S for thread, s in _cpu_s(process.pid).items()}
    memory_mb = psutil.Process(process.pid).memory_info().rss / 2**20
    process.terminate()
    process.wait()
    history = subprocess.check_output(
        [*COMMAND, "history", "--data-dir", folder, "--format", "jsonl"], stderr=subprocess.DEVNULL
    )
    spans = list(map(json.loads, history.splitlines()))
    assert len({span["stream"] for span in spans}) == streams
    lost_s = sum(_length_s(span) for span in spans if span["type"] == "gap")
    # The loop's thread and the analysis's are the two oldest that work; each source's thread receives and decodes.
    own = [thread for thread in sorted(used) if used[thread]][:2]
    return Load(sum(used[thread] for thread in own), sum(used.values()), memory_mb, lost_s)
