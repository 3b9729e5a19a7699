"""Listening to several named streams at once."""

import json
import socket

from streamscene.audio.pieces import Audio, length_s
from streamscene.config import Stream
from streamscene.sources.choose import source_for


def config(tmp_path, **streams):
    """The arguments for these streams. Each is its source, or a dict of its settings."""
    lines = []
    for name, stream in streams.items():
        settings = stream if isinstance(stream, dict) else {"source": stream}
        lines += ["[[streams]]", f"name = '{name}'"]
        lines += [f"{key} = {json.dumps(str(value))}" for key, value in settings.items()]
    (tmp_path / "streams.toml").write_text("\n".join(lines))
    return "--config", tmp_path / "streams.toml"


def reason(listening, stream):
    return listening.wait("status", stream=stream, online=False)["reason"]


def unpaced(source):
    """The source for what a user typed, made to deliver as fast as it can."""
    made = source_for(Stream(source=str(source)))
    made.paced = lambda pieces: pieces
    return made


def heard_s(pieces):
    return sum(length_s(piece) for piece in pieces if isinstance(piece, Audio))


def refusing_port(stack):
    """A port that is ours for the test, and on which nothing listens."""
    holder = stack.enter_context(socket.socket())
    holder.bind(("127.0.0.1", 0))
    return holder.getsockname()[1]
