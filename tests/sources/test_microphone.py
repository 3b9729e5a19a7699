"""A real PortAudio device, and a fake one for what that cannot show."""

import os
import signal
import struct
import types

import numpy as np
import pytest

from streamscene.sources.capture import Blocks
from tests.running import Listening, assert_covered, cli, until
from tests.servers import Mosquitto, Pulse
from tests.sounds import of, real, room, wav

FAKE = """
import json, os, threading, time, types
devices = json.loads(open(os.environ["DEVICES"]).read())
default = types.SimpleNamespace(device=[0 if devices else -1, -1])
class PortAudioError(Exception): pass
def query_devices():
    fields = {"hostapi": 0, "max_input_channels": 2, "default_samplerate": 48000.0}
    return [{"name": name, "index": n, **fields} for n, name in enumerate(devices)]
class RawInputStream:
    def __init__(self, samplerate, blocksize, device, channels, dtype, callback):
        if (samplerate, channels, devices[device]) != (48000, 2, "USB Audio"):
            raise PortAudioError("Invalid sample rate")
        def run():
            for n in range(10**9):
                time.sleep(0.1)
                callback(bytes(8 * blocksize), blocksize, None, types.SimpleNamespace(input_overflow=n == 20))
        threading.Thread(target=run, daemon=True).start()
    def __enter__(self): return self
    def __exit__(self, *_): pass
"""


def test_a_recording_played_into_a_microphone_comes_out_of_a_broker(stack, tmp_path):
    pulse, broker = Pulse(stack).start(), Mosquitto(stack).start()
    assert "mic:testmic" in cli("devices", env=pulse.env).stdout
    client, listening = broker.watch(), Listening(stack, "--mqtt", broker.url, env=pulse.env)
    listening.wait("status", online=True)
    pulse.play(wav(tmp_path / "a.wav", np.concatenate([room(4, (1, real("dog"))), real("speech", 5)])))
    listening.end(signal.SIGINT)
    until(lambda: client.state["streamscene/mic/process"] == "offline")
    on = [topic for topic, payload in client.seen if "/effect/" in topic and payload == "ON"]
    assert [t for t in on if not t.endswith(("silence", "noise"))] == [
        f"streamscene/mic/effect/{e}" for e in ("dog", "speech")
    ]
    assert_covered(listening.events)


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["unplugged", "frozen"])
def test_a_microphone_that_fails_comes_back(stack, tmp_path, fault):
    pulse = Pulse(stack).start()
    listening = Listening(stack, "mic:testmic", env=pulse.env)
    listening.wait("effect_start", effect="silence")
    pulse.process.send_signal(fault)
    listening.wait("status", online=False)
    listening.wait("effect", effect="silence")
    pulse.kill()
    pulse.start()
    listening.wait("gap")
    pulse.play(wav(tmp_path / "a.wav", room(4, (1, real("dog")))))
    listening.wait("effect_start", effect="dog")
    assert_covered(listening.end())


def faked(tmp_path, code, devices="[]"):
    (tmp_path / "sounddevice.py").write_text(code)
    (tmp_path / "devices").write_text(devices)
    return os.environ | {"PYTHONPATH": str(tmp_path), "DEVICES": str(tmp_path / "devices")}


def test_a_late_microphone_is_awaited_by_name_at_its_own_rate_and_overflow_is_a_gap(stack, tmp_path):
    listening = Listening(stack, "mic:usb", env=faked(tmp_path, FAKE, '["Webcam"]'))
    assert "no microphone is named 'usb'" in listening.wait("status", online=False)["reason"]
    (tmp_path / "devices").write_text('["Webcam", "HDMI", "USB Audio"]')
    listening.wait("effect_start", effect="silence")
    assert listening.wait("gap")["start_s"] == pytest.approx(2, abs=0.1)
    listening.wait("context")
    events = listening.end()
    assert len(of(events, "status", online=True)) == len(of(events, "scene")) == len(of(events, "gap")) == 1


def test_blocks_that_nobody_reads_are_counted_as_lost():
    blocks = Blocks()
    fine = types.SimpleNamespace(input_overflow=False)
    for _ in range(blocks.queue.maxsize + 30):
        blocks.hand_over(b"", 0, None, fine)
    assert {blocks.queue.get() for _ in range(blocks.queue.maxsize)} == {struct.pack("d", 0)}
    blocks.hand_over(b"", 0, None, fine)
    assert struct.unpack("d", blocks.queue.get()) == pytest.approx([3])


@pytest.mark.parametrize(
    "code, cause", [("raise OSError", "libportaudio2"), (FAKE, "no microphone was found")], ids=["PortAudio", "device"]
)
def test_what_is_missing_is_named(tmp_path, code, cause):
    for command in ("listen", "devices"):
        (line,) = cli(command, status=1, env=faked(tmp_path, code)).stderr.splitlines()
        assert cause in line
