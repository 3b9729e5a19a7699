"""Events as lines on standard output, for people or for programs."""

import sys
from collections.abc import Sequence
from datetime import datetime, tzinfo

from streamscene import events
from streamscene.events import Event
from streamscene.files import printable
from streamscene.sinks.base import Batch, Sink
from streamscene.timed import Sound


def describe(event: Event) -> str:
    """The event in a few words, without its stream or time."""
    match event:
        case events.Window():
            text = f"window {event.effect} {event.scores[event.effect]:.2f} at {event.level_db:.0f} dBFS"
        case events.EffectStart():
            text = f"{event.effect} started ({event.confidence:.2f})"
        case events.Effect():
            text = f"{event.effect} ended after {event.end_s - event.start_s:.1f} s ({event.confidence:.2f})"
        case events.Scene():
            category = event.category_name or "not heard"
            text = f"scene of {event.end_s - event.start_s:.0f} s ended: {category}"
            if event.unusual:
                text = f"unusual {text}"
        case events.Context():
            text = f"context is {event.category_name}"
        case events.Category():
            other = {"split": f" off {event.other}", "merged": f" into {event.other}"}.get(event.change, "")
            text = f"category {event.category} {event.change}{other}: {event.category_name}"
        case events.EffectGroups():
            text = "effect groups: " + "; ".join(", ".join(group) for group in event.groups)
        case events.Gap():
            text = f"gap of {event.end_s - event.start_s:.1f} s: {event.reason}"
        case events.Status():
            text = "online" if event.online else "offline"
            if event.reason:
                text += f": {event.reason}"
        case events.Title():
            text = f"title: {event.title}"
        case events.Activity():
            text = "activity" if event.on else "activity ended"
        case events.DeadAir():
            text = "dead air" if event.on else "dead air is over"
    return printable(text)


def _origin(event: Event) -> str:
    """The stream, or the set of categories, that the event is about."""
    if isinstance(event, events.Category | events.EffectGroups):
        return event.catalogue
    return event.stream


class ConsoleSink(Sink):
    """A reader that stalls does stall the analysis, which then reports gaps: no line is ever dropped."""

    def __init__(self, *, jsonl: bool, windows: bool, zone: tzinfo) -> None:
        super().__init__()
        self.needs_windows = windows
        self._out = sys.stdout
        self._jsonl = jsonl
        self._zone = zone

    def take(self, batch: Batch) -> None:
        wanted = [event for event in batch if not isinstance(event, Sound)]
        if not self.needs_windows:  # another sink may have asked for them
            wanted = [event for event in wanted if not isinstance(event, events.Window)]
        if self._jsonl:
            self._out.buffer.write(b"".join(events.to_json(event) + b"\n" for event in wanted))
        else:
            self._write_text(wanted)
        self._out.flush()

    def _write_text(self, wanted: Sequence[Event]) -> None:
        now = datetime.now(self._zone).strftime("%Y-%m-%d %H:%M:%S")
        for event in wanted:
            if not isinstance(event, events.Activity):
                self._out.write(f"{now}  {printable(_origin(event))}  {describe(event)}\n")
