"""Small files made by ffmpeg, and what reading them gives."""

import subprocess

from streamscene.audio.pieces import Lost, Titled, length_s
from tests.sounds import ffmpeg, program


def tone(path, *options, seconds=4, before=()):
    """`before` are inputs and options that go in front of the tone."""
    return ffmpeg(*before, "-f", "lavfi", "-i", f"sine=440:d={seconds}:r=48000", *options, path)


def streamed(path, *options, seconds=4):
    """Written through a pipe, so that its header cannot be finished."""
    command = [program("ffmpeg"), "-v", "error", "-f", "lavfi", "-i", f"sine=440:d={seconds}", *map(str, options), "-"]
    path.write_bytes(subprocess.run(command, check=True, capture_output=True, stdin=subprocess.DEVNULL).stdout)
    return path


def picture(seconds):
    return ["-f", "lavfi", "-i", f"color=s=32x32:r=25:d={seconds}"]


def joined(path, *parts):
    path.write_bytes(b"".join(part.read_bytes() for part in parts))
    return path


def total_s(pieces):
    return sum(map(length_s, pieces))


def holes(pieces):
    return [piece.seconds for piece in pieces if isinstance(piece, Lost)]


def titles(pieces):
    return [piece.title for piece in pieces if isinstance(piece, Titled)]
