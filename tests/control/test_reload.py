"""SIGHUP, on a real `listen`."""

import os
import pty
import signal
import subprocess
import urllib.request

import numpy as np

from streamscene.effects.model import Model, load_model
from tests.running import COMMAND, PATIENCE_S, Listening, assert_covered, start, until
from tests.servers import Mosquitto, free_port
from tests.sounds import ROOT, of, program, programme, wav

PIPE = "[[streams]]\nname = 'hall'\nsource = '-'\nraw = '16000'\n"


class Reloading(Listening):
    def __init__(self, stack, folder, settings):
        self._file = folder / "streamscene.toml"
        self._file.write_text(settings)
        super().__init__(stack, "--config", self._file, stdin=subprocess.PIPE)

    def reload(self, settings):
        """Give what it says to that."""
        self._file.write_text(settings)
        before = len(self.errors)
        self.process.send_signal(signal.SIGHUP)
        return until(lambda: [line for line in self.errors[before:] if "reloaded" in line], lambda: self.errors)[0]


def test_settings_and_model_are_taken_up_bad_ones_are_not_and_no_audio_is_lost(stack, tmp_path):
    arrays = load_model().arrays
    habits = np.frombuffer(arrays["habits"].tobytes().replace(b"siren", b"horns"), np.uint8)
    renamed = {"effects": np.char.replace(arrays["effects"], "siren", "horns"), "habits": habits}
    Model(arrays | renamed).save(tmp_path / "other.npz")
    Model(arrays | {"trunk": arrays["trunk"][:999]}).save(tmp_path / "damaged.npz")
    listening = Reloading(stack, tmp_path, "only = ['siren']\n" + PIPE)
    listening.send(programme("AS", 40))
    listening.wait("effect_start", effect="siren")
    for bad, words in (
        ("only = [\n", "not valid TOML"),
        ("only = ['dgo']\n", "did you mean 'dog'"),
        ("hours = 'always'\n", "cannot read the hours"),
        ("model = 'absent.npz'\n", "cannot read the model"),
        ("model = 'damaged.npz'\n", "encoder is damaged"),
        ("data_dir = 'other'\n", "takes a restart"),
        ("loudness = true\nmqtt.url = 'mqtt://127.0.0.1:1'\n", "`loudness` takes a restart"),
    ):
        said = listening.reload(bad + PIPE)
        assert "the old ones stay" in said and words in said
    assert "were reloaded" in listening.reload("only = ['siren', 'smoke_alarm']\n" + PIPE)
    listening.send(programme("SA", 40))
    listening.wait("effect_start", effect="smoke_alarm")
    assert "were reloaded" in listening.reload("model = 'other.npz'\nonly = ['horns']\n" + PIPE)
    listening.send(programme("S", 10))
    events = listening.end(None)
    effects = [(event["effect"], round(event["start_s"], -1)) for event in of(events, "effect")]
    assert effects == [("siren", 40), ("smoke_alarm", 120), ("horns", 160)]
    assert of(events, "scene")[-1]["end_s"] == 170 and not of(events, "gap")
    assert_covered(events)


def test_streams_and_sinks_come_and_go(stack, tmp_path):
    broker, port = Mosquitto(stack).start(), free_port()
    watcher = broker.watch()
    yard = f"[[streams]]\nname = 'yard'\nsource = '{wav(tmp_path / 'yard.wav', programme('S', 120))}'\n"
    sinks = f"mqtt.url = '{broker.url}'\nmetrics.port = {port}\n"
    listening = Reloading(stack, tmp_path, PIPE)
    listening.send(programme("A", 100))
    listening.wait("effect_start", effect="smoke_alarm")

    assert "were reloaded" in listening.reload(sinks + PIPE + yard)
    until(lambda: watcher.state.get("streamscene/yard/effect/siren") == "ON")
    assert watcher.state["streamscene/hall/effect/smoke_alarm"] == "ON"  # it began before there was a broker
    assert "streamscene/hall/sound" not in watcher.state  # and is not told again

    assert "were reloaded" in listening.reload(sinks + PIPE)
    assert listening.wait("effect", effect="siren", stream="yard")
    until(lambda: watcher.state["streamscene/yard/status"] == "offline")
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://127.0.0.1:{port}") as page:
        text = page.read().decode()
    assert 'stream="hall"' in text and 'stream="yard"' not in text
    listening.end()


def test_closing_its_terminal_still_ends_it(stack, tmp_path):
    ours, theirs = pty.openpty()
    command = [program("setsid"), "--ctty", *COMMAND, "listen", wav(tmp_path / "a.wav", programme("S", 120))]
    process = start(stack, *command, "--format", "lines", stdin=theirs, stdout=subprocess.PIPE, cwd=ROOT)
    os.close(theirs)
    stack.enter_context(process.stdout).readline()
    os.close(ours)
    assert process.wait(PATIENCE_S) == 0
