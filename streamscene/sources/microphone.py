"""Microphones, each at its own rate and through its own process."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from streamscene.audio.pieces import Audio
from streamscene.errors import HopelessInputError, InputError
from streamscene.sources.base import BLOCK_S, Pieces, Source

_SILENT = "the sound system does not answer; check that it is running"


@contextmanager
def _capturing(*name: str) -> Iterator["subprocess.Popen[bytes]"]:
    command = [sys.executable, "-P", str(Path(__file__).with_name("capture.py")), *name]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        command, stdin=quiet, stdout=subprocess.PIPE, stderr=quiet, start_new_session=True
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def _header(output: IO[bytes] | None) -> dict[str, Any]:
    assert output is not None
    header: dict[str, Any] = json.loads(output.readline() or "{}") or {"error": _SILENT}
    if "error" in header:
        raise (HopelessInputError if header.get("hopeless") else InputError)(header["error"])
    return header


def devices() -> dict[str, Any]:
    """PortAudio's input `devices`, and the index of the `default` one."""
    with _capturing() as process:
        return _header(process.stdout)


class Microphone(Source):
    def __init__(self, name: str, awaited: bool) -> None:
        """A microphone that is not `awaited` must be there at the start."""
        super().__init__()
        self._name, self._awaited = name, awaited
        self._process: subprocess.Popen[bytes] | None = None

    def interrupt(self) -> None:
        if self._process:
            self._process.kill()

    def pieces(self) -> Pieces:
        with _capturing(self._name) as self._process:
            output = self._process.stdout
            try:
                header = _header(output)
            except InputError as error:
                if self._awaited:
                    raise
                raise HopelessInputError(str(error)) from None
            self._awaited, size = True, 4 * header["channels"] * int(header["rate"] * BLOCK_S)
            while output and len(block := output.read(size)) == size:
                yield Audio(np.frombuffer(block, np.float32).reshape(-1, header["channels"]), header["rate"])
        raise InputError("the microphone has stopped; check that it is still connected")
