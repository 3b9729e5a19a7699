"""One live stream's rows in the history. What is still going on has a row too, which grows."""

from dataclasses import replace
from typing import NamedTuple

from streamscene.categories.labeller import Labeller
from streamscene.events import Context, DeadAir, EffectStart, FaultStart, Status, StreamEvent, Title
from streamscene.history.backlog import Backlog, Row
from streamscene.makeup import makeup_of
from streamscene.timeline.spans import EFFECT_KINDS, Span, SpanKind, open_span_of, span_of
from streamscene.timeline.walltime import UnixTimes, unix_times

CHECKPOINT_S = 10.0  # how often the running scene and effects are brought up to date in the history


class _Slot(NamedTuple):
    """A stream has at most one open row of each kind, except that each effect and each fault has its own."""

    kind: str
    effect: str | None = None


class StreamRecord:
    def __init__(self, backlog: Backlog, catalogue: str, labeller: Labeller) -> None:
        """Scenes are stored under the ids that the labeller has for them, which are those before users' merges."""
        self._backlog = backlog
        self.catalogue = catalogue
        self.labeller = labeller
        self._open_rows: dict[_Slot, Row] = {}
        self._next_checkpoint_s = 0.0

    @property
    def running_scene_row(self) -> int | None:
        row = self._open_rows.get(_Slot(SpanKind.SCENE))
        return row.id if row else None

    @property
    def open_rows(self) -> list[int]:
        return [row.id for row in self._open_rows.values() if row.id is not None]

    def checkpoint(self, running: Context, now: bool = False) -> None:
        """Give a new running scene its row, and from time to time bring all open rows up to now."""
        if self.labeller.current is None:
            return
        if _Slot(SpanKind.SCENE) in self._open_rows and running.end_s < self._next_checkpoint_s and not now:
            return
        self._next_checkpoint_s = running.end_s + CHECKPOINT_S
        self._extend_open_rows(unix_times(running).end)
        self._open(replace(running, category=self.labeller.current)).makeup = makeup_of(running)

    def store(self, event: StreamEvent) -> None:
        """Store an event that has been labelled."""
        match event:
            case EffectStart() | FaultStart() | DeadAir(on=True):
                self._open(event)
            case Title():
                self._end(SpanKind.TITLE, unix_times(event).start)
                self._open(event)
            case DeadAir(on=False):
                self._end(SpanKind.DEAD_AIR, unix_times(event).start)
            case Status(online=False):
                self._extend_open_rows(unix_times(event).start)
            case _:
                self._finish(event)

    def _open(self, event: StreamEvent) -> Row:
        span = open_span_of(event)
        assert span is not None
        row = self._open_rows[_slot_of(span)] = self._put(span, unix_times(event))
        return row

    def _finish(self, event: StreamEvent) -> None:
        span = span_of(event)
        if span is None:
            return
        if span.kind != SpanKind.SCENE:
            self._put(span, unix_times(event))
            return
        # A scene's label is not stored: it is whatever its category is called when it is read.
        placed = self.labeller.placed
        self._put(replace(span, label="", category=placed.category), unix_times(event)).makeup = placed.makeup

    def _put(self, span: Span, times: UnixTimes) -> Row:
        """Store a span in place of the open row that it continues, which is then no longer open."""
        row = self._open_rows.pop(_slot_of(span), None) or Row(self.catalogue)
        self._backlog.put(row, _by_wall_clock(span, times))
        return row

    def _extend_open_rows(self, end_unix: float) -> None:
        for row in self._open_rows.values():
            self._backlog.extend(row, end_unix)

    def _end(self, kind: SpanKind, end_unix: float) -> None:
        row = self._open_rows.pop(_Slot(kind), None)
        if row is not None:
            self._backlog.extend(row, end_unix)


def _slot_of(span: Span) -> _Slot:
    if span.kind in EFFECT_KINDS:  # one that outlasts its muting keeps its row
        return _Slot(SpanKind.EFFECT, effect=span.label)
    if span.kind == SpanKind.FAULT:
        return _Slot(span.kind, span.label)
    return _Slot(span.kind)


def _by_wall_clock(span: Span, times: UnixTimes) -> Span:
    typical_unix = None
    if span.typical_s is not None:
        typical_unix = times.start + span.typical_s - span.start_s
    return replace(span, start_s=times.start, end_s=times.end, typical_s=typical_unix)
