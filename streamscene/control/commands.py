"""The commands. MQTT, the dashboard and the review page all send these, and nothing else.

Each is JSON too: {"command": "set_muted", "stream": "kitchen", "on": true}.
"""

import msgspec

from streamscene.errors import StreamsceneError

MAX_COMMAND_BYTES = 65_536


class _Command(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag_field="command"):
    pass


class SetListening(_Command, frozen=True, tag="set_listening"):
    """Pause a stream, or resume it."""

    stream: str
    on: bool


class SetClips(_Command, frozen=True, tag="set_clips"):
    """Stop or go on saving the clips that the settings ask for."""

    stream: str
    on: bool


class SetMuted(_Command, frozen=True, tag="set_muted"):
    """Hold back a stream's alerts. Its effects are still stored and shown, as muted."""

    stream: str
    on: bool


class SetThreshold(_Command, frozen=True, tag="set_threshold"):
    """Move the threshold of an effect that is on. None goes back to that of the settings."""

    stream: str
    effect: str
    threshold: float | None


class NameScene(_Command, frozen=True, tag="name_scene"):
    """Make the running scene's kind a category of this name."""

    stream: str
    name: str


class NameCategory(_Command, frozen=True, tag="name_category"):
    """Name one of the categories that a stream uses."""

    stream: str
    category: int
    name: str


class MarkWrong(_Command, frozen=True, tag="mark_wrong"):
    """An event was not what it was called. Without `start_unix` it is the last, of `effect` if that is given."""

    stream: str
    effect: str | None = None
    start_unix: float | None = None


class MarkRight(_Command, frozen=True, tag="mark_right"):
    """An event was what it was called, so no correction is to hold back its like."""

    stream: str
    effect: str | None = None
    start_unix: float | None = None


class Teach(_Command, frozen=True, tag="teach"):
    """An event is an example of the effect `name`, which may be new. `effect` may also be "activity"."""

    stream: str
    name: str
    effect: str | None = None
    start_unix: float | None = None


class Undo(_Command, frozen=True, tag="undo"):
    """Take back what was said of the event of this number, or else of the one that was corrected last."""

    event: int | None = None


Correction = MarkWrong | MarkRight | Teach | Undo
Switch = SetListening | SetClips | SetMuted | SetThreshold  # these set something that lasts
Command = Switch | Correction | NameScene | NameCategory


def decode_command(data: bytes) -> Command:
    """The command in a JSON object. Raises StreamsceneError if it holds none."""
    if len(data) > MAX_COMMAND_BYTES:
        raise StreamsceneError(f"a command has at most {MAX_COMMAND_BYTES} bytes")
    try:
        return msgspec.json.decode(data, type=Command)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise StreamsceneError(f"not a command: {error}") from None
