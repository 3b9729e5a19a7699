"""A reader of standard output that stalls, dawdles or leaves, and a disk that fills."""

import asyncio
import fcntl
import json
import os
import subprocess
import sys
import threading
import time
from datetime import UTC

import pytest

from streamscene.events import Title
from streamscene.sinks import console, stdout
from streamscene.sinks.console import ConsoleSink
from streamscene.sinks.stdout import StandardOutput
from tests.running import COMMAND, PATIENCE_S, start, until
from tests.servers import Mosquitto
from tests.sounds import ROOT, of, programme, wav

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses /dev/full and the size of a pipe")
FORMATS = ["lines", "jsonl", "dashboard"]


@pytest.fixture
def pipe(stack):
    """The two ends of a pipe that holds 4096 bytes."""
    reading, writing = os.pipe()
    fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, 4096)
    return stack.enter_context(open(reading, "rb", 0)), stack.enter_context(open(writing, "wb", 0))


def listen(stack, *args, **options):
    process = start(stack, *COMMAND, "listen", *args, cwd=ROOT, stderr=subprocess.PIPE, **options)
    stack.callback(process.stderr.close)
    return process


@pytest.mark.parametrize("output_format", FORMATS)
def test_a_stalled_reader_stops_neither_mqtt_nor_the_duration(stack, tmp_path, pipe, output_format):
    pipe[1].write(bytes(4096))
    broker = Mosquitto(stack).start()
    client = broker.watch()
    tape = wav(tmp_path / "a.wav", programme("S", 200))
    process = listen(stack, tape, "--format", output_format, "--mqtt", broker.url, "--duration", 4, stdout=pipe[1])
    assert process.wait(PATIENCE_S) == 0
    assert ("streamscene/a/effect/siren", "ON") in client.seen
    assert (b"lines were dropped" in process.stderr.read()) == (output_format != "dashboard")


@pytest.mark.parametrize("output_format", FORMATS)
def test_a_full_disk_costs_one_warning(stack, tmp_path, output_format):
    tape = wav(tmp_path / "a.wav", programme("S", 2))
    with open("/dev/full", "wb") as full:
        process = listen(stack, tape, "--format", output_format, stdout=full)
    assert process.wait(PATIENCE_S) == 0
    (warning,) = process.stderr.readlines()
    assert b"standard output: No space left" in warning


def test_a_reader_that_leaves_ends_it(stack, tmp_path, pipe):
    process = listen(stack, wav(tmp_path / "a.wav", programme("S", 200)), "--windows", stdout=pipe[1])
    pipe[0].readline()
    pipe[0].close()
    assert process.wait(PATIENCE_S) == 141 and process.stderr.read() == b""


def test_a_reader_that_comes_late_gets_every_line(stack, tmp_path, pipe):
    with wav(tmp_path / "a.wav", programme("SM", 30)).open("rb") as tape:
        process = listen(stack, "-", "--format", "jsonl", "--windows", stdin=tape, stdout=pipe[1])
    pipe[1].close()
    first = pipe[0].readline()
    time.sleep(4)  # longer than any other sink is waited for
    events = [json.loads(line) for line in [first, *pipe[0].readall().splitlines()]]
    assert [window["start_s"] for window in of(events, "window")] == [n / 2 for n in range(119)]
    assert of(events, "status", online=False) and process.wait(PATIENCE_S) == 0


def test_a_slow_reader_holds_back_an_input_that_can_wait(pipe, monkeypatch):
    for module in (stdout, console):
        monkeypatch.setattr(module, "MAX_QUEUED_BYTES", 20_000)
    monkeypatch.setattr(sys, "stdout", pipe[1])
    lines = []
    reader = threading.Thread(target=lambda: lines.extend(pipe[0]))  # a byte at a time
    reader.start()

    async def feed():
        sink = ConsoleSink(jsonl=True, windows=False, zone=UTC, input_can_wait=True)
        for n in range(1000):
            sink.take([Title("a", n, "title")])
            await sink.wait_for_room()
        sink.sum_up()

    asyncio.run(feed())
    pipe[1].close()
    reader.join()
    assert [json.loads(line)["start_s"] for line in lines] == list(range(1000))


@pytest.mark.parametrize("blocking", [True, False])
def test_overflow_drops_the_oldest_whole_lines_and_says_so(pipe, monkeypatch, caplog, blocking):
    monkeypatch.setattr(stdout, "MAX_QUEUED_BYTES", 10_000)
    os.set_blocking(pipe[1].fileno(), blocking)
    out = StandardOutput(pipe[1].fileno())
    lines = [b"%09d\n" % n for n in range(3000)]
    out.put(lines)
    assert [pipe[0].readline() for _ in range(1000)] == lines[2000:] and out.dropped == 2000
    until(lambda: "2000 lines were dropped" in caplog.text)


def test_writing_resumes_in_mid_line_when_the_disk_has_room(tmp_path):
    script = """
import resource, time
from streamscene.sinks.stdout import Flow, StandardOutput
_, most = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (6, most))
out = StandardOutput(1)
out.put([b"one\\n", b"two\\n", b"three\\n"])
out.flush(60)
assert out.flow is Flow.FAILING
resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
while out.unwritten:
    time.sleep(0.05)
"""
    with (tmp_path / "out").open("wb") as file:
        subprocess.run([sys.executable, "-c", script], stdout=file, stderr=subprocess.PIPE, check=True, timeout=60)
    assert (tmp_path / "out").read_text() == "one\ntwo\nthree\n"
