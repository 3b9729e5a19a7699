"""The part of a topic that lies below its stream's root, where more than one module must agree on it."""

from streamscene.files import slug

LISTENING = "listening"
CLIPS = "clips"
MUTE = "mute"
CATEGORY = "category"
SOUND = "sound"
CLIP = "clip"
AIRING = "airing"
LAST_SOUND = "last_sound"
LAST_SOUND_EVENT = "last_sound/event"


def effect(name: str) -> str:
    return f"effect/{slug(name)}"


def fault(kind: str) -> str:
    return f"fault/{kind}"


def threshold(name: str) -> str:
    return f"threshold/{slug(name)}"


def setter(leaf: str) -> str:
    """Where commands for a state go."""
    return f"{leaf}/set"
