"""Load for `listen` and for its peer: loopback stations and cameras, a real broker, and what the processes then use."""

import json
import os
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import psutil

from benchmarks import COMMAND
from tests.running import start
from tests.servers import PASSWORD, Mosquitto, Rtsp

SETTLING_S = 14
MEASURED_S = 24
PACKET_S = 0.1
_WAV_HEADER_BYTES = 44
_APART_S = 7  # between two listeners' places in the recording


class Load(NamedTuple):
    cpu: float  # share of a core
    memory_mb: float
    behind_s: float  # at the end, of the stream that was furthest behind
    lost_s: float


def stations(stack: ExitStack, recording: Path, seconds: float, count: int) -> list[str]:
    """Each listener gets a recording of constant bit rate from a point of its own, at its pace, and out of step."""
    data = recording.read_bytes()
    header = data[:_WAV_HEADER_BYTES] if recording.suffix == ".wav" else b""
    size = 2 * round((len(data) - len(header)) / seconds * PACKET_S / 2)
    server = stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=999))

    def feed(connection: socket.socket, n: int) -> None:
        with connection, suppress(OSError):
            connection.recv(9999)
            time.sleep(n * 0.377 % 1)
            connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + header)
            began = time.monotonic()
            first = len(header) + size * round(n * _APART_S % (seconds / 2) / PACKET_S)
            for sent, at in enumerate(range(first, len(data), size)):
                time.sleep(max(0.0, began + sent * PACKET_S - time.monotonic()))
                connection.sendall(data[at : at + size])

    def accept() -> None:
        with suppress(OSError):
            for n in range(10**9):
                threading.Thread(target=feed, args=(server.accept()[0], n), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    return [f"http://127.0.0.1:{server.getsockname()[1]}/{n}" for n in range(count)]


def cameras(stack: ExitStack, recording: Path, count: int) -> list[str]:
    """A real RTSP server. Each camera sends at its own moments."""
    server = Rtsp(stack).start()
    for n in range(count):
        server.publish(f"camera{n}", "-ss", n * _APART_S, "-i", recording, "-c:a", "copy")
    return [server.url(f"camera{n}", quote(PASSWORD, safe="")) for n in range(count)]


def _cpu(processes: Sequence[subprocess.Popen]) -> float:
    """The share of a core that they use, once they have settled."""

    def used_s() -> float:
        threads = (thread for process in processes for thread in Path(f"/proc/{process.pid}/task").iterdir())
        return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9

    time.sleep(SETTLING_S + len(processes) / 10)
    before_s = used_s()
    time.sleep(MEASURED_S)
    assert all(process.poll() is None for process in processes)
    return (used_s() - before_s) / MEASURED_S


def decoding(sources: Sequence[str]) -> float:
    """The share of a core that an ffmpeg for each takes to give 16 kHz mono."""
    options = ["-rtsp_transport", "tcp"] if sources[0].startswith("rtsp") else []
    output = ["-ac", 1, "-ar", 16000, "-f", "s16le", "-"]
    with ExitStack() as stack:
        return _cpu([start(stack, "ffmpeg", "-nostdin", *options, "-i", source, *output) for source in sources])


def _length_s(span: dict[str, str]) -> float:
    return (datetime.fromisoformat(span["end_time"]) - datetime.fromisoformat(span["start_time"])).total_seconds()


def load(stack: ExitStack, sources: Sequence[str], *options: str, all_heard: bool = True) -> Load:
    """With MQTT and a history."""
    folder = stack.enter_context(tempfile.TemporaryDirectory())
    options = ("--mqtt", Mosquitto(stack).start().url, "--data-dir", folder, "--format", "lines", *options)
    terminal = os.environ | {"FORCE_COLOR": "1", "TERM": "xterm-256color", "COLUMNS": "160", "LINES": "50"}
    process = start(stack, *COMMAND, "listen", *sources, *options, env=terminal)
    began_unix = time.time()
    time.sleep(len(sources) / 20)
    cpu = _cpu([process])
    memory_mb = psutil.Process(process.pid).memory_info().rss / 2**20
    stopped_unix = time.time()
    process.terminate()
    process.wait()
    history = subprocess.check_output(
        [*COMMAND, "history", "--data-dir", folder, "--format", "jsonl"], stderr=subprocess.DEVNULL
    )
    spans = list(map(json.loads, history.splitlines()))
    reached = dict.fromkeys({span["stream"] for span in spans}, began_unix)
    for span in spans:
        reached[span["stream"]] = max(reached[span["stream"]], datetime.fromisoformat(span["end_time"]).timestamp())
    assert len(reached) == len(sources) or not all_heard
    behind_s = stopped_unix - (min(reached.values()) if len(reached) == len(sources) else began_unix)
    return Load(cpu, memory_mb, behind_s, lost_s=sum(_length_s(span) for span in spans if span["type"] == "gap"))
