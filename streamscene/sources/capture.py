"""The process that owns one microphone, and writes what it hears to standard output.

PortAudio learns of new devices only by ending every stream in the process, hangs when its sound
server does, and lets ALSA write over the terminal. In a process of its own, none of that spreads.
It is run by its path, so it imports nothing of streamscene's.

Its one argument is the microphone's name, empty for the default one. With none, it lists the devices.
Output: one line of JSON (`rate` and `channels`, `devices`, or `error`), then blocks.
A block is the seconds that were lost just before it, as a float64, and then 0.1 s of float32 samples.
"""

import json
import queue
import struct
import sys
import time
from typing import Any

NO_PORTAUDIO = "PortAudio is not installed; on Debian or Ubuntu run `sudo apt install libportaudio2`"
_BLOCK_S = 0.1
_QUEUE_BLOCKS = 100  # when these are waiting, new ones are dropped, and counted as lost
_LEAST_OVERFLOW_S = 0.01  # what is reported of an overflow that is too short to measure
_STALL_S = 5.0  # a lost device raises nothing: its blocks only cease, and after this long the process ends
_MAX_REAL_CHANNELS = 8  # sound servers claim 32 or more, and mix to any count

Device = dict[str, Any]


class NoSuchMicrophoneError(Exception):
    """The name fits no device, or several."""


def say(**header: object) -> None:
    send(json.dumps(header).encode() + b"\n")


def send(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def default_device(inputs: list[Device], default_index: int) -> Device:
    for device in inputs:
        if device["index"] == default_index:
            return device
    raise NoSuchMicrophoneError("no microphone was found; connect one, or give a file or an address to listen to")


def named_device(inputs: list[Device], name: str) -> Device:
    """The device with this name, or the one whose name holds it. No other ever stands in."""
    found = [device for device in inputs if device["name"].casefold() == name.casefold()]
    if not found:
        found = [device for device in inputs if name.casefold() in device["name"].casefold()]
    if not found:
        raise NoSuchMicrophoneError(
            f"no microphone is named {name!r}; connect it, or pick a name from `streamscene devices`"
        )
    host_api = found[0]["hostapi"]  # one device is listed again under each API that reaches it
    found = [device for device in found if device["hostapi"] == host_api]
    if len(found) > 1:
        raise NoSuchMicrophoneError(
            f"{name!r} fits {len(found)} microphones; give more of a name from `streamscene devices`"
        )
    return found[0]


class Blocks:
    """Takes blocks from PortAudio's thread, and notes what is lost between them."""

    def __init__(self) -> None:
        self.queue: queue.Queue[bytes] = queue.Queue(_QUEUE_BLOCKS)
        self._lost_s = 0.0
        self._last_at: float | None = None

    def hand_over(self, block: Any, _frames: int, _time: object, status: Any) -> None:
        now = time.monotonic()
        if status.input_overflow and self._last_at is not None:  # it has no count: the delay is the only measure
            self._lost_s += max(now - self._last_at - _BLOCK_S, _LEAST_OVERFLOW_S)
        self._last_at = now
        try:
            self.queue.put_nowait(struct.pack("d", self._lost_s) + bytes(block))
            self._lost_s = 0.0
        except queue.Full:
            self._lost_s += _BLOCK_S


def capture(sounddevice: Any, device: Device) -> None:
    """Send blocks until the device ceases to give any."""
    rate = int(device["default_samplerate"])
    channels = device["max_input_channels"]
    if channels > _MAX_REAL_CHANNELS:
        channels = 2
    blocks = Blocks()
    with sounddevice.RawInputStream(
        samplerate=rate,
        blocksize=int(rate * _BLOCK_S),
        device=device["index"],
        channels=channels,
        dtype="float32",
        callback=blocks.hand_over,
    ):
        say(rate=rate, channels=channels)
        while True:
            send(blocks.queue.get(timeout=_STALL_S))


def main(name: str | None = None) -> None:
    try:
        import sounddevice
    except OSError:
        say(error=NO_PORTAUDIO, hopeless=True)
        return
    inputs = [device for device in sounddevice.query_devices() if device["max_input_channels"]]
    default_index, _default_output = sounddevice.default.device
    if name is None:
        say(devices=inputs, default=default_index)
        return
    try:
        device = named_device(inputs, name) if name else default_device(inputs, default_index)
        capture(sounddevice, device)
    except NoSuchMicrophoneError as error:
        say(error=str(error))
    except sounddevice.PortAudioError as error:
        say(error=f"the microphone cannot be opened ({error.args[0]}); check that no other program holds it")


if __name__ == "__main__":
    main(*sys.argv[1:])
