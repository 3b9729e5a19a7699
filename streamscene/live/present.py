"""The events that still hold, so that a sink which starts late can be told how things stand."""

from collections.abc import Collection
from typing import NamedTuple

from streamscene import events
from streamscene.events import StreamEvent
from streamscene.sinks.base import Batch


class _Subject(NamedTuple):
    stream: str
    kind: type
    name: object = None  # where several of a kind can go on at once


class Present:
    def __init__(self) -> None:
        self._holding: dict[_Subject, StreamEvent] = {}  # oldest first

    def of(self, streams: Collection[str]) -> list[StreamEvent]:
        return [event for event in self._holding.values() if event.stream in streams]

    def take(self, batch: Batch) -> None:
        for event in batch:
            match event:
                case events.Window():  # most are, and they need no more than this
                    pass
                case events.Status() | events.Context() | events.Title() | events.Activity() | events.DeadAir():
                    self._note(_Subject(event.stream, type(event)), event)
                case events.EffectStart() | events.Effect():
                    self._note(_Subject(event.stream, events.Effect, event.effect), event)
                case events.FaultStart() | events.Fault():
                    self._note(_Subject(event.stream, events.Fault, (event.fault, event.channel)), event)
                case events.MatchStart() | events.Match():
                    self._note(_Subject(event.stream, events.Match, event.clip), event)

    def _note(self, subject: _Subject, event: StreamEvent) -> None:
        self._holding.pop(subject, None)
        if not isinstance(event, events.Effect | events.Fault | events.Match):  # which say that it is over
            self._holding[subject] = event
