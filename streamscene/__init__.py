"""Sound effects, scene boundaries and scene categories, live or from files."""

import importlib
import os
from typing import TYPE_CHECKING

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # onnxruntime reads this as it loads

if TYPE_CHECKING:
    from streamscene.analyzer import Analyzer as Analyzer
    from streamscene.errors import InputError as InputError
    from streamscene.errors import StreamsceneError as StreamsceneError
    from streamscene.events import Activity as Activity
    from streamscene.events import Break as Break
    from streamscene.events import Category as Category
    from streamscene.events import Clip as Clip
    from streamscene.events import Context as Context
    from streamscene.events import Controls as Controls
    from streamscene.events import DeadAir as DeadAir
    from streamscene.events import Effect as Effect
    from streamscene.events import EffectGroups as EffectGroups
    from streamscene.events import EffectStart as EffectStart
    from streamscene.events import Event as Event
    from streamscene.events import Fault as Fault
    from streamscene.events import FaultStart as FaultStart
    from streamscene.events import Gap as Gap
    from streamscene.events import Loudness as Loudness
    from streamscene.events import Match as Match
    from streamscene.events import MatchStart as MatchStart
    from streamscene.events import Repeat as Repeat
    from streamscene.events import Scene as Scene
    from streamscene.events import Status as Status
    from streamscene.events import Title as Title
    from streamscene.events import Window as Window
    from streamscene.live.listen import listen as listen
    from streamscene.offline.analyze import analyze as analyze
    from streamscene.offline.find import find as find

__version__ = "0.2.0"

# Loaded on first use, so that a command pays only for the parts that it runs.
_EXPORTS = {
    "analyzer": ("Analyzer",),
    "offline.analyze": ("analyze",),
    "offline.find": ("find",),
    "live.listen": ("listen",),
    "errors": ("InputError", "StreamsceneError"),
    "events": (
        "Activity",
        "Break",
        "Category",
        "Clip",
        "Context",
        "Controls",
        "DeadAir",
        "Effect",
        "EffectGroups",
        "EffectStart",
        "Event",
        "Fault",
        "FaultStart",
        "Gap",
        "Loudness",
        "Match",
        "MatchStart",
        "Repeat",
        "Scene",
        "Status",
        "Title",
        "Window",
    ),
}
__all__ = [name for names in _EXPORTS.values() for name in names]


def __getattr__(name: str) -> object:
    for module, names in _EXPORTS.items():
        if name in names:
            return getattr(importlib.import_module(f"streamscene.{module}"), name)
    raise AttributeError(f"module 'streamscene' has no attribute {name!r}")
