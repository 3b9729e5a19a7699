"""24 h of damaged MP3, replayed fast through 1,000 connections with stalls: memory, threads and files stay level.

python -m benchmarks.soak
"""

import socket
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack, suppress

import numpy as np
import psutil

from benchmarks import COMMAND, composed, row
from tests.running import start
from tests.servers import Mosquitto

STREAMS, CONNECTIONS, EACH_S = 50, 1000, 87
BYTES_PER_S, SPEED = 4000, 30


def main(stack: ExitStack) -> None:
    encode = [
        "ffmpeg",
        "-nostdin",
        "-v",
        "error",
        "-i",
        composed() / "film/film-0.wav",
        "-b:a",
        "32k",
        "-f",
        "mp3",
        "-",
    ]
    data, served = np.frombuffer(subprocess.check_output(encode), np.uint8), []
    server = stack.enter_context(socket.create_server(("127.0.0.1", 0)))

    def feed(connection: socket.socket, n: int) -> None:
        rng = np.random.default_rng(n)
        body = data[rng.integers(len(data) - EACH_S * BYTES_PER_S) :][: EACH_S * BYTES_PER_S].copy()
        for at in rng.integers(len(body) - 999, size=5):
            body[at : at + 999] = rng.integers(256, size=999)
        with connection, suppress(OSError):
            connection.recv(9999)
            connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
            for part in np.split(body, EACH_S):
                connection.sendall(part.tobytes())
                time.sleep(1 / SPEED)
            time.sleep(12 * (n % 25 == 0))  # a stall, with the socket open
        served.append(n)

    def accept() -> None:
        with suppress(OSError):
            for n in range(10**9):
                threading.Thread(target=feed, args=(server.accept()[0], n), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    folder = stack.enter_context(tempfile.TemporaryDirectory())
    sources = [f"http://127.0.0.1:{server.getsockname()[1]}/{n}" for n in range(STREAMS)]
    options = ["--mqtt", Mosquitto(stack).start().url, "--data-dir", folder]
    process = psutil.Process(start(stack, *COMMAND, "listen", *sources, *options).pid)
    row("connections", "hours of audio", "memory (MB)", "threads", "open files")
    for count in range(100, CONNECTIONS + 1, 100):
        files = 0
        while len(served) < count:
            files = max(files, process.num_fds())
            time.sleep(0.2)
        row(count, round(count * EACH_S / 3600, 1), process.memory_info().rss >> 20, process.num_threads(), files)


if __name__ == "__main__":
    with ExitStack() as owner:
        main(owner)
