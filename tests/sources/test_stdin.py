import struct

import pytest

from tests.running import jsonl
from tests.sounds import RATE, of, programme


def test_a_wav_header_on_a_pipe_does_not_end_the_listening():
    said_bytes = 2 * RATE * 5
    header = struct.pack("<4sI8sIHHIIHH", b"RIFF", said_bytes + 36, b"WAVEfmt ", 16, 1, 1, RATE, 2 * RATE, 2, 16)
    samples = (programme("MS", 12) * 32767).astype("<i2").tobytes()
    events = jsonl("listen", "-", input=header + struct.pack("<4sI", b"data", said_bytes) + samples)
    assert of(events, "scene")[-1]["end_s"] == pytest.approx(24)
    assert of(events, "effect", effect="siren")
