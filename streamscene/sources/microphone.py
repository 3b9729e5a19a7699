"""Microphones, each at its own rate and through its own process, which runs capture.py."""

import json
import struct
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from streamscene.audio.pieces import Audio, Piece, loss
from streamscene.errors import HopelessInputError, InputError
from streamscene.sources.base import BLOCK_S, Pieces, Source

_CAPTURE_SCRIPT = Path(__file__).with_name("capture.py")
_LOST_S = struct.Struct("d")  # leads each block
_SAMPLE_BYTES = np.dtype(np.float32).itemsize


def devices() -> dict[str, Any]:
    """PortAudio's input `devices`, and the index of the `default` one."""
    with _capturing() as process:
        assert process.stdout is not None
        return _read_header(process.stdout)


class Microphone(Source):
    def __init__(self, name: str, awaited: bool) -> None:
        """A microphone that is not `awaited` must be there at the start."""
        super().__init__()
        self._name = name
        self._awaited = awaited
        self._process: subprocess.Popen[bytes] | None = None

    def interrupt(self) -> None:
        if self._process:
            self._process.kill()

    def pieces(self) -> Pieces:
        with _capturing(self._name) as process:
            self._process = process
            assert process.stdout is not None
            try:
                header = _read_header(process.stdout)
            except InputError as error:
                if self._awaited:
                    raise
                raise HopelessInputError(str(error)) from None
            self._awaited = True  # one that has been there may come back
            yield from _read_blocks(process.stdout, sample_rate_hz=header["rate"], channels=header["channels"])
        raise InputError("the microphone has stopped; check that it is still connected")


@contextmanager
def _capturing(*arguments: str) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(
        [sys.executable, "-P", str(_CAPTURE_SCRIPT), *arguments],  # -P: the script's neighbours hide no module
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # Ctrl-C is for us, and we end it
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def _read_header(output: IO[bytes]) -> dict[str, Any]:
    line = output.readline()
    if not line:
        raise InputError("the sound system does not answer; check that it is running")
    header: dict[str, Any] = json.loads(line)
    if header.get("hopeless"):
        raise HopelessInputError(header["error"])
    if "error" in header:
        raise InputError(header["error"])
    return header


def _read_blocks(output: IO[bytes], sample_rate_hz: int, channels: int) -> Iterator[Piece]:
    block_bytes = _LOST_S.size + _SAMPLE_BYTES * channels * int(sample_rate_hz * BLOCK_S)
    while True:
        block = output.read(block_bytes)
        if len(block) < block_bytes:
            return
        (lost_s,) = _LOST_S.unpack_from(block)
        if lost_s:
            yield from loss(lost_s, "the microphone's input overflowed", sample_rate_hz, channels)
        yield Audio(np.frombuffer(block, np.float32, offset=_LOST_S.size).reshape(-1, channels), sample_rate_hz)
