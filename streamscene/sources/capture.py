"""The process that owns one microphone, and writes what it hears to standard output.

PortAudio learns of new devices only by ending every stream in the process, hangs when its sound
server does, and lets ALSA write over the terminal. In a process of its own, none of that spreads.
It is run by its path, so it imports nothing of streamscene's.

Output: one line of JSON (`rate` and `channels`, `devices`, or `error`), then float32 samples.
"""

import json
import queue
import sys
from typing import Any

NO_PORTAUDIO = "PortAudio is not installed; on Debian or Ubuntu run `sudo apt install libportaudio2`"
_BLOCK_S = 0.1
_QUEUE_BLOCKS = 100  # when these are waiting, the process ends, and the source reconnects with a gap


def say(**header: object) -> None:
    sys.stdout.buffer.write(json.dumps(header).encode() + b"\n")
    sys.stdout.buffer.flush()


def choose(sounddevice: Any, inputs: list[dict[str, Any]], name: str) -> dict[str, Any] | None:
    """The device with this name, or the one whose name holds it. No other ever stands in."""
    if not name:
        found = [device for device in inputs if device["index"] == sounddevice.default.device[0]]
        missing = "no microphone was found; connect one, or give a file or an address to listen to"
    else:
        found = [device for device in inputs if device["name"].casefold() == name.casefold()]
        found = found or [device for device in inputs if name.casefold() in device["name"].casefold()]
        missing = f"no microphone is named {name!r}; connect it, or pick a name from `streamscene devices`"
    found = [device for device in found if device["hostapi"] == found[0]["hostapi"]]
    if len(found) == 1:
        return found[0]
    several = f"{name!r} fits {len(found)} microphones; give more of a name from `streamscene devices`"
    say(error=several if found else missing)
    return None


def capture(sounddevice: Any, device: dict[str, Any]) -> None:
    rate, most = int(device["default_samplerate"]), device["max_input_channels"]
    channels = most if most <= 8 else 2  # sound servers claim 32 or more, and mix to any count
    blocks: queue.Queue[bytes] = queue.Queue(_QUEUE_BLOCKS)

    def hand_over(block: Any, _frames: int, _time: object, status: Any) -> None:
        blocks.put_nowait(b"" if status.input_overflow else bytes(block))

    with sounddevice.RawInputStream(
        rate, int(rate * _BLOCK_S), device["index"], channels, "float32", callback=hand_over
    ):
        say(rate=rate, channels=channels)
        while block := blocks.get(timeout=5):  # an overflow has no count: only a new connection can measure it
            sys.stdout.buffer.write(block)
            sys.stdout.buffer.flush()


def main() -> None:
    try:
        import sounddevice
    except OSError:
        return say(error=NO_PORTAUDIO, hopeless=True)
    inputs = [device for device in sounddevice.query_devices() if device["max_input_channels"]]
    if len(sys.argv) < 2:
        return say(devices=inputs, default=sounddevice.default.device[0])
    try:
        if device := choose(sounddevice, inputs, sys.argv[1]):
            capture(sounddevice, device)
    except sounddevice.PortAudioError as error:
        say(error=f"the microphone cannot be opened ({error.args[0]}); check that no other program holds it")


if __name__ == "__main__":
    main()
