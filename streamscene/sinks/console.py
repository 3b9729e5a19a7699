"""Events as lines on standard output, for people or for programs."""

import sys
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
            kind = event.category_name or "not heard"
            text = f"{'unusual ' * event.unusual}scene of {event.end_s - event.start_s:.0f} s ended: {kind}"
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
            text = ("online" if event.online else "offline") + f": {event.reason}" * bool(event.reason)
        case events.Title():
            text = f"title: {event.title}"
        case events.Activity():
            text = "activity" if event.on else "activity ended"
        case events.DeadAir():
            text = "dead air" if event.on else "dead air is over"
    return printable(text)


class Lines(Sink):
    """A reader that stalls does stall the analysis, which then reports gaps: no line is ever dropped."""

    def __init__(self, jsonl: bool, windows: bool, zone: tzinfo) -> None:
        super().__init__()
        self._out = sys.stdout
        self._jsonl, self.needs_windows, self._zone = jsonl, windows, zone

    def take(self, batch: Batch) -> None:
        told = [e for e in batch if not isinstance(e, Sound) and (self.needs_windows or e.type != "window")]
        if self._jsonl:
            self._out.buffer.write(b"".join(events.to_json(event) + b"\n" for event in told))
        else:
            now = datetime.now(self._zone).strftime("%Y-%m-%d %H:%M:%S")
            for event in told:
                stream = getattr(event, "stream", None) or getattr(event, "catalogue", "")
                self._out.write(f"{now}  {printable(stream)}  {describe(event)}\n" * (event.type != "activity"))
        self._out.flush()
