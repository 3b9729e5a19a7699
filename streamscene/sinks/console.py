"""Events as lines on standard output, for people or for programs."""

import asyncio
import logging
import math
import sys
import threading
import time
from collections.abc import Collection, Sequence
from datetime import datetime, tzinfo

from streamscene import events
from streamscene.control.pause import pause_reason
from streamscene.effects.showing import is_shown
from streamscene.events import Event
from streamscene.files import printable
from streamscene.sinks.base import Batch, Sink
from streamscene.sinks.stdout import MAX_QUEUED_BYTES, StandardOutput
from streamscene.sound import Sound
from streamscene.timeline.spans import fault_words, figures_of

log = logging.getLogger("streamscene")
STALLED_S = 5.0  # a reader that takes nothing for this long no longer holds back the input
STALLED_WHEN_DUE_S = 1.5  # nor, after this long, an exit that is due
_MOMENT_S = 0.1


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
            if figures := figures_of(event):
                text += f" ({figures})"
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
        case events.MatchStart():
            text = f"{event.clip} is airing ({event.confidence:.2f})"
        case events.Match():
            what = f"part of {event.clip}" if event.partial else event.clip
            text = f"{what} aired for {event.end_s - event.start_s:.1f} s ({event.confidence:.2f})"
        case events.Activity():
            text = "activity" if event.on else "activity ended"
        case events.DeadAir():
            text = "dead air" if event.on else "dead air is over"
        case events.FaultStart():
            text = f"fault: {fault_words(event)}"
        case events.Fault():
            text = f"fault is over after {event.end_s - event.start_s:.0f} s: {fault_words(event)}"
        case events.Loudness():
            text = f"loudness of the {event.period}: {figures_of(event)}"
        case events.Clip():
            text = f"clip of {event.effect}: {event.url or event.path}"
        case events.Controls():
            text = "controls: " + ", ".join(_switches(event))
    if isinstance(event, events.EffectStart | events.Effect) and event.muted:
        text += " (muted)"
    return printable(text)


def _switches(controls: events.Controls) -> list[str]:
    switches = [pause_reason(controls) or "listening", "alerts muted" if controls.muted else "alerts on"]
    if controls.clips is not None:
        switches.append("clips on" if controls.clips else "clips off")
    return switches


def _origin(event: Event) -> str:
    """The stream, or the set of categories, that the event is about."""
    if isinstance(event, events.Category | events.EffectGroups):
        return event.catalogue
    return event.stream


class ConsoleSink(Sink):
    def __init__(
        self,
        *,
        jsonl: bool,
        windows: bool,
        zone: tzinfo,
        asked_for: Collection[str] = (),
        input_can_wait: bool = False,
        duration_s: float | None = None,
    ) -> None:
        """`input_can_wait` says that holding back the analysis loses no audio."""
        super().__init__()
        self.needs_windows = windows
        self._out = StandardOutput(sys.stdout.fileno())
        self._jsonl = jsonl
        self._zone = zone
        self._asked_for = asked_for
        self._input_can_wait = input_can_wait
        self._exit_due_at = time.monotonic() + (duration_s or math.inf)

    def take(self, batch: Batch) -> None:
        self._out.check_reader()
        wanted = [event for event in batch if not isinstance(event, Sound)]
        if not self.needs_windows:  # another sink may have asked for them
            wanted = [event for event in wanted if not isinstance(event, events.Window)]
        if self._jsonl:
            self.write([events.to_json(event) + b"\n" for event in wanted])
        else:
            self.write(self.text_lines(wanted))

    def write(self, lines: list[bytes]) -> None:
        self._out.put(lines)
        self.dropped = self._out.dropped

    def text_lines(self, wanted: Sequence[Event]) -> list[bytes]:
        now = datetime.now(self._zone).strftime("%Y-%m-%d %H:%M:%S")
        return [
            f"{now}  {printable(_origin(event))}  {describe(event)}\n".encode(sys.stdout.encoding, "replace")
            for event in wanted
            if not isinstance(event, events.Activity) and is_shown(event, self._asked_for)
        ]

    async def wait_for_room(self) -> None:
        """Keep a fast input to the pace of a slow reader."""
        while self._input_can_wait and self._out.queued_bytes > MAX_QUEUED_BYTES // 2:
            if self._out.stalled_s > STALLED_S or self._exit_is_due():
                return
            await asyncio.sleep(_MOMENT_S)

    async def run(self) -> None:
        try:
            await self.finished.wait()
        finally:
            self._out.flush(_MOMENT_S)  # after an error there is no summing up

    def sum_up(self) -> None:
        """Wait for the reader, as any filter does. Only one that has stalled is left behind, once the time is up."""
        while not self._out.flush(_MOMENT_S):
            if self._exit_is_due() and self._out.stalled_s > STALLED_WHEN_DUE_S:
                self._warn_of_unread_lines()
                return
        self._out.check_reader()

    def _exit_is_due(self) -> bool:
        return time.monotonic() >= self._exit_due_at

    def _warn_of_unread_lines(self) -> None:
        """From a thread, since standard error may be the same stalled pipe."""
        message = f"nothing reads standard output; {self._out.dropped + self._out.unwritten} lines were dropped"
        warning = threading.Thread(target=log.warning, args=[message], daemon=True)
        warning.start()
        warning.join(_MOMENT_S)
