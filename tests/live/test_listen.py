"""`listen` as a library call and as a command, with its clock, its ring and its smaller sinks."""

import asyncio
import json
import signal
import subprocess
import threading
import time
import urllib.request

import numpy as np
import psutil
import pytest
import soundfile

import streamscene
from streamscene.audio import synth
from streamscene.audio.pieces import Audio
from streamscene.config import load_config
from streamscene.effects.model import load_model
from streamscene.live.clock import StreamClock
from streamscene.live.streams import LocalStreams
from streamscene.sources.base import Source
from tests.running import Listening, assert_alike, assert_covered, cli, jsonl, piped, refused, until
from tests.servers import free_port, web_server
from tests.sounds import RATE, of, programme, real, room, wav


async def blocks(samples, forever=False):
    for block in np.array_split(samples, 77):
        yield block
    await asyncio.sleep(1e6 * forever)


async def collected(source, **options):
    return [event async for event in streamscene.listen(source, **options)]


def essence(events):
    events = [e if isinstance(e, dict) else json.loads(streamscene.events.to_json(e)) for e in events]
    keys = ("start_s", "end_s", "effect", "scores", "effects")
    return [[e.get(key) for key in keys] for kind in ("window", "effect", "scene") for e in of(events, kind)]


def test_every_door_gives_the_same_labels_and_times(tmp_path):
    sound = (programme("MSA")[:-3000] * 32767).astype(np.int16)
    path = wav(tmp_path / "a.wav", sound)
    expected = essence(streamscene.analyze(path, windows=True))
    assert_alike(essence(asyncio.run(collected(blocks(sound), windows=True))), expected)
    assert not (tmp_path / "user-data").exists()
    assert_alike(essence(jsonl("listen", "-", "--windows", input=path.read_bytes())), expected)
    assert_alike(essence(jsonl("listen", "-", "--windows", "--raw", RATE, input=sound.tobytes())), expected)


def test_the_library_cancels_cleanly_and_leaves_signals_alone():
    async def main():
        handler, heard = signal.getsignal(signal.SIGTERM), asyncio.Event()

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


def test_the_demo_finds_three_kinds_twice_each(tmp_path):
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


def test_wall_times_follow_a_fast_clock_for_a_day_and_never_run_backwards():
    clock, rng, said = StreamClock(0, 1e9), np.random.default_rng(0), []
    for at_s in np.arange(0.5, 86400, 0.5).tolist():
        true = 1e9 + at_s / 1.0001
        assert clock.observe(at_s, true + rng.exponential(0.3), 5) == 0
        said.append(clock.unix(at_s))
        assert abs(said[-1] - true) < 1
    assert said == sorted(said) and clock.unix(40000) == said[79999]


def test_audio_that_the_analysis_is_too_slow_for_is_a_gap_and_later_times_hold():
    class Flood(Source):
        finite = True

        def pieces(self):
            yield Audio(programme("M", 2), RATE)
            began.wait()
            yield Audio(programme("QQQQS", 20), RATE)
            flooded.set()

    began, flooded, config = threading.Event(), threading.Event(), load_config(streams=[{"source": "x", "name": "x"}])
    engine, events = LocalStreams(load_model(), config, config.streams, False, {"x": Flood()}), []
    engine.start()
    while not of(events, "effect_start"):
        events += engine.poll()
    began.set()
    flooded.wait()
    while not engine.done:
        events += engine.poll()
    assert sum(gap.end_s - gap.start_s for gap in of(events, "gap")) == pytest.approx(70, abs=1)
    assert of(events, "effect", effect="siren")[0].start_s == pytest.approx(82, abs=1)


def test_dead_air_and_its_all_clear_reach_a_webhook_and_the_metrics(stack, tmp_path):
    hook, port = web_server(stack, tmp_path), free_port()
    hook.answers.append(503)
    listening = piped(stack, "--dead-air", 10, "--webhook", f"{hook.url}/in", "--metrics", port)
    listening.send(programme("MQM"))
    posted = lambda: of(list(map(json.loads, hook.posts)), "dead_air")  # noqa: E731
    until(lambda: len(posted()) == 2)
    assert [(e["on"], round(e["start_s"])) for e in posted()] == [(True, 20), (False, 40)]
    assert hook.posts[0] == hook.posts[1]
    with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as page:
        assert 'streamscene_effects_total{stream="stdin",effect="music"} 2\n' in page.read().decode()
    sockets = psutil.Process(listening.process.pid).net_connections()
    assert [s.laddr.ip for s in sockets if s.status == "LISTEN"] == ["127.0.0.1"]


def clipped(stack, tmp_path, sound, settings=""):
    (tmp_path / "c.toml").write_text(f"[clips]\nfolder = 'clips'\n{settings}")
    listening = piped(stack, "--config", tmp_path / "c.toml")
    listening.send(sound)
    listening.end(None)
    return listening, sorted((tmp_path / "clips").glob("*/*.flac"))


def test_a_clip_holds_its_sound_after_the_pre_roll(stack, tmp_path):
    _, (clip,) = clipped(stack, tmp_path, room(130, (111.3, 0.2 * synth.smoke_alarm(3))), "effects = ['smoke_alarm']")
    assert np.argmax(np.abs(soundfile.read(clip)[0]) > 0.1) / RATE == pytest.approx(3, abs=0.8)


def test_no_clip_holds_speech_if_so_asked(stack, tmp_path):
    sound = room(50, (5, real("speech", 12, 0.02)), (10, real("dog", level=0.1)), (35, real("dog")))
    listening, clips = clipped(stack, tmp_path, sound, "effects = ['dog']\nskip_speech = true")
    assert len(of(listening.events, "effect", effect="dog")) == 2 and len(clips) == 1


def test_the_oldest_clips_go_first_and_other_files_stay(stack, tmp_path):
    mine = wav(tmp_path / "clips" / "stdin" / "mine.wav", room(60))
    _, clips = clipped(stack, tmp_path, programme("SQ" * 6, 10), "effects = ['siren']\nmax_mb = 0.8")
    assert 0 < len(clips) < 6 and sum(clip.stat().st_size for clip in clips) <= 8e5 and mine.exists()
    assert clips[-1].name > time.strftime("%Y%m%dT%H%M%S", time.gmtime(time.time() + 30))  # the audio ran ahead


def test_a_failing_disk_costs_one_warning(stack, tmp_path):
    (tmp_path / "clips").touch()
    listening, _ = clipped(stack, tmp_path, programme("SQ" * 4, 10))
    assert len(listening.errors) == 1 and len(of(listening.events, "effect", effect="siren")) == 4


def test_no_audio_is_stored_unasked(stack, tmp_path):
    listening = Listening(stack, "-", "--raw", RATE, stdin=subprocess.PIPE)
    listening.send(programme("SM"))
    listening.end(None)
    assert [path.name for path in tmp_path.rglob("*.*")] == ["history.sqlite"]
