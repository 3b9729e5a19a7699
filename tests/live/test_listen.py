"""`listen` as a library call and as a command."""

import asyncio
import json
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest

import streamscene
from tests.running import PATIENCE_S, Listening, assert_alike, assert_covered, cli, jsonl, refused, until
from tests.sounds import RATE, ROOT, of, programme, wav


async def blocks(samples, forever=False):
    for block in np.array_split(samples, 77):
        yield block
    if forever:
        await asyncio.Event().wait()


async def collected(source, **options):
    return [event async for event in streamscene.listen(source, **options)]


def essence(events):
    events = [e if isinstance(e, dict) else json.loads(streamscene.events.to_json(e)) for e in events]
    keys = ("start_s", "end_s", "effect", "scores", "effects")
    return [[e.get(key) for key in keys] for type in ("window", "effect", "scene") for e in of(events, type)]


def test_every_door_gives_the_same_labels_and_times(tmp_path):
    sound = (programme("MSA")[:-3000] * 32767).astype(np.int16)
    path = wav(tmp_path / "a.wav", sound)
    from_file = streamscene.analyze(path, windows=True)
    assert len(of(from_file, "scene")) == 3
    expected = essence(from_file)
    assert_alike(essence(asyncio.run(collected(blocks(sound), windows=True))), expected)
    assert not (tmp_path / "user-data").exists()
    assert_alike(essence(jsonl("listen", "-", "--windows", input=path.read_bytes())), expected)
    assert_alike(essence(jsonl("listen", "-", "--windows", "--raw", RATE, input=sound.tobytes())), expected)


def test_the_library_cancels_cleanly_and_leaves_signals_alone():
    async def main():
        handler = signal.getsignal(signal.SIGTERM)
        heard = asyncio.Event()

        async def follow():
            async for event in streamscene.listen(blocks(programme("S"), forever=True)):
                if event.type == "effect_start":
                    heard.set()

        task = asyncio.create_task(follow())
        await heard.wait()
        assert signal.getsignal(signal.SIGTERM) == handler
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert len(asyncio.all_tasks()) == 1

    before = set(threading.enumerate())
    asyncio.run(main())
    until(lambda: set(threading.enumerate()) <= before)


def test_the_library_raises_for_a_bad_source(tmp_path):
    with pytest.raises(streamscene.InputError, match="no such file"):
        asyncio.run(collected(tmp_path / "missing.wav"))
    with pytest.raises(TypeError, match="int16"):
        asyncio.run(collected(blocks(np.zeros(999, np.int64))))
    assert "no such file" in refused("listen", tmp_path / "missing.wav")
    assert "--raw" in cli("listen", "-", input=b"text" * 9999, status=1).stderr


def test_the_demo_finds_three_categories_twice_each(tmp_path):
    events = jsonl("demo", "--speed", 1000)
    assert [scene["category"] for scene in of(events, "scene")] == [1, 2, 3, 1, 3, 2]
    assert {"music", "siren", "smoke_alarm"} <= {event["effect"] for event in of(events, "effect")}
    assert not (tmp_path / "user-data").exists()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_open_scene_of_a_file_played_at_its_pace(stack, tmp_path, how):
    listening = Listening(stack, wav(tmp_path / "tape.wav", programme("S", 600)))
    assert listening.wait("effect_start", stream="tape")["start_time"].endswith("+00:00")
    assert_covered(listening.end(how))
    assert of(listening.events, "scene")[0]["end_s"] < 300


def test_duration_ends_it(tmp_path):
    assert "scene of" in cli("listen", wav(tmp_path / "a.wav", programme("S", 600)), "--duration", 3).stdout
    events = jsonl("listen", tmp_path / "a.wav", "--duration", 3)
    assert of(events, "status")[-1]["reason"] == "stopped"
    assert 0 < of(events, "scene")[-1]["end_s"] < 10


WARNING_AT_EACH_POLL = """
import logging
from streamscene.cli import main
from streamscene.live.streams import LocalStreams
poll = LocalStreams.poll
def warn_and_poll(self):
    logging.getLogger("streamscene").warning("a warning")
    return poll(self)
LocalStreams.poll = warn_and_poll
main()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("redirection", ["2>/dev/full", "2>&-", "2>&0"], ids=["full", "closed", "not writable"])
def test_a_broken_standard_error_stops_nothing(redirection):
    command = [sys.executable, "-c", WARNING_AT_EACH_POLL, "listen", "-", "--raw", str(RATE), "--format", "jsonl"]
    shell = ["sh", "-c", f'exec "$@" {redirection}', "sh"]
    done = subprocess.run([*shell, *command], input=bytes(6 * RATE), capture_output=True, cwd=ROOT, timeout=PATIENCE_S)
    assert done.returncode == 0
    assert of([json.loads(line) for line in done.stdout.splitlines()], "scene")[-1]["end_s"] == 3


def test_an_exit_that_has_to_be_forced_is_a_failure():
    stuck = "import time, streamscene.cli as cli, streamscene.live.streams as s\n"
    stuck += "s.LocalStreams.poll = lambda _: time.sleep(999)\ncli.main()"
    command = [sys.executable, "-c", stuck, "listen", "-", "--duration", "0.1"]
    done = subprocess.run(command, input=b"", capture_output=True, cwd=ROOT, timeout=PATIENCE_S)
    assert done.returncode == 1 and b"gave up waiting" in done.stderr
