"""A running `listen`'s side of the corrections: it keeps traces, takes the commands, and notices any change."""

import logging
import math
import time
import zipfile
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import NamedTuple

import numpy as np

from streamscene.config import Config
from streamscene.control.commands import Correction, MarkRight, MarkWrong, Teach, Undo
from streamscene.corrections import actions
from streamscene.corrections.likeness import space_of
from streamscene.corrections.marks import Mark, Trace, Verdict
from streamscene.corrections.sorting import Corrections
from streamscene.corrections.store import CorrectionStore, KeptEvent
from streamscene.corrections.tracer import is_start, traced_name
from streamscene.effects.model import Model
from streamscene.effects.taught import with_room_for
from streamscene.effects.thresholds import effects_named, model_for
from streamscene.errors import StreamsceneError
from streamscene.events import Effect, StreamEvent
from streamscene.history.retention import DAY_S
from streamscene.live.streams import Output
from streamscene.sound import Sound

log = logging.getLogger("streamscene")
KEPT_DAYS = 30.0  # how long an event can be corrected, unless the history is kept for less
_LOCK_WAIT_S = 0.25
_FORGET_EVERY_S = 3600.0
_SAME_TROUBLE_S = 600.0  # failures closer together than this share one warning


def live_model(config: Config) -> Model:
    """The settings' model, with the effects that corrections have taught."""
    model = model_for(config)
    with suppress(StreamsceneError), closing(CorrectionStore(config.data_dir)) as store:  # `Correcting` will warn
        return _with_taught(model, store, config)
    return model


def _with_taught(model: Model, store: CorrectionStore, config: Config) -> Model:
    """An effect that has been undone stays while the settings speak of it, or they could no longer be used."""
    spoken_of = {effect for output in (config.clips, config.webhook) if output for effect in output.effects}
    for settings in (config, *config.streams):
        spoken_of.update(effects_named(settings))
    return with_room_for(model, [*store.taught(), *spoken_of.intersection(store.ever_taught())])


class News(NamedTuple):
    corrections: Corrections
    model: Model  # the one in use, unless an effect has been taught or undone


class _Kind(NamedTuple):
    stream: str
    effect: str


class _Begun(NamedTuple):
    """The latest event of a kind, whose trace may still grow."""

    start_s: float
    start_unix: float
    number: int | None = None  # once it is stored


class Correcting:
    """Used by one thread. Trouble with the file is a warning: the streams go on with the corrections that they have."""

    def __init__(self, data_dir: str | None) -> None:
        self._data_dir = data_dir
        self._opened: CorrectionStore | None = None
        self._revision: int | None = None  # of the file, when the corrections were last read
        self._state: list[KeptEvent] = []  # the corrections then
        self._grown = False  # whether the trace of one of them has changed since
        self._model: Model | None = None  # the one in use then
        self._marks: dict[int, Mark] = {}  # by event
        self._lost: set[str] = set()  # encoders whose models cannot be read
        self._models: dict[str, Model] = {}  # by encoder: all that this run has heard with, or read marks of
        self._begun: dict[_Kind, list[_Begun]] = {}
        self._forget_at = 0.0
        self._failed_at = -math.inf

    @property
    def _store(self) -> CorrectionStore:
        if self._opened is None:
            self._opened = CorrectionStore(self._data_dir, create=True, lock_wait_s=_LOCK_WAIT_S)
        return self._opened

    def close(self) -> None:
        if self._opened:
            self._opened.close()

    def carry_out(self, command: Correction) -> str:
        store = self._store
        self._revision = None
        with store.transaction():
            match command:
                case MarkWrong():
                    return actions.judge(store, self._event_of(command), Verdict.WRONG)
                case MarkRight():
                    return actions.judge(store, self._event_of(command), Verdict.RIGHT)
                case Teach():
                    return actions.teach(store, self._event_of(command), command.name)
                case Undo():
                    return actions.undo(store, command.event)

    def _event_of(self, command: MarkWrong | MarkRight | Teach) -> KeptEvent:
        if command.start_unix is None:
            return actions.latest(self._store, command.stream, command.effect, any_sound=isinstance(command, Teach))
        if command.effect is None:
            raise StreamsceneError("give the event's effect along with its start")
        event = self._store.event_at(command.stream, command.effect, command.start_unix)
        if event is None:
            raise StreamsceneError(f"nothing is kept of that {command.effect}; correct a more recent one")
        return event

    def news(self, model: Model, config: Config) -> News | None:
        """What the streams are to follow, if it has changed since the last call, perhaps through another process.

        Call it before the streams hear anything with `model`.
        """
        self._models.setdefault(model.encoder_id, model)
        is_other_model = model is not self._model
        try:
            revision = self._store.revision()
            if revision == self._revision and not is_other_model:
                return None
            state = self._store.corrections()
            news = None
            if state != self._state or self._grown or is_other_model:
                news = News(self._read(state), _with_taught(model, self._store, config))
        except StreamsceneError as error:
            self._warn(error)
            return None
        self._revision, self._state, self._grown, self._model = revision, state, False, model
        return news

    def _read(self, events: Sequence[KeptEvent]) -> Corrections:
        """Only the marks that are new are read from the file."""
        marks = {}
        for event in events:
            if mark := self._marks.get(event.number) or self._read_mark(event):
                marks[event.number] = mark._replace(verdict=event.verdict, taught=event.taught)
        self._marks = marks
        return Corrections(marks.values(), {mark.encoder: self._models[mark.encoder] for mark in marks.values()})

    def _read_mark(self, event: KeptEvent) -> Mark | None:
        encoder, embeddings, levels_db = self._store.windows(event.number)
        if encoder not in self._models and encoder not in self._lost:
            try:
                self._models[encoder] = Model(dict(np.load(self._store.model_file(encoder))))
            except zipfile.BadZipFile, EOFError, KeyError, ValueError:
                log.warning(
                    "%s: an earlier model is damaged, so the corrections of its time do not hold", self._store.path
                )
                self._lost.add(encoder)
        if encoder not in self._models:
            return None
        points = space_of(self._models[encoder]).points(embeddings)
        return Mark(
            event.stream, event.effect, event.verdict, event.taught, encoder, event.confidence, points, levels_db
        )

    def keep(self, outputs: Sequence[Output], traces: Sequence[Trace], config: Config) -> None:
        """Store the traces of the events that are announced, which alone have wall-clock times."""
        for output in outputs:
            if not isinstance(output, Sound):
                self._note_start(output)
        newest = {(trace.stream, trace.effect, trace.start_s): trace for trace in traces}
        try:
            if newest or time.monotonic() >= self._forget_at:
                self._write(list(newest.values()), config)
        except StreamsceneError as error:
            self._warn(error)
        for trace in traces:
            del self._begun.get(_Kind(trace.stream, trace.effect), [])[:-1]

    def _note_start(self, event: StreamEvent) -> None:
        name = traced_name(event)
        if name is None or event.start_unix is None:
            return
        begun = self._begun.setdefault(_Kind(event.stream, name), [])
        if is_start(event):
            begun.append(_Begun(event.start_s, event.start_unix))
        elif isinstance(event, Effect) and begun:  # the history goes by this time, which may have been adjusted
            begun[-1] = begun[-1]._replace(start_unix=event.start_unix)

    def _write(self, traces: Sequence[Trace], config: Config) -> None:
        store = self._store
        begun = {kind: list(self._begun.get(kind, ())) for kind in {_Kind(t.stream, t.effect) for t in traces}}
        with store.transaction():
            if time.monotonic() >= self._forget_at:
                self._forget_at = time.monotonic() + _FORGET_EVERY_S
                kept_s = min(KEPT_DAYS, config.retention_days or KEPT_DAYS) * DAY_S
                store.forget([stream.name for stream in config.streams], time.time() - kept_s)
            for trace in traces:
                events = begun[_Kind(trace.stream, trace.effect)]
                for n, event in enumerate(events):
                    if event.start_s == trace.start_s:
                        store.keep_model(trace.encoder, self._models[trace.encoder].arrays)
                        number = store.put(trace, event.start_unix, event.number)
                        events[n] = event._replace(number=number)
            store.trim()
        self._begun |= begun  # only now, since a number that was rolled back will be given again
        for number in self._marks.keys() & {event.number for events in begun.values() for event in events}:
            del self._marks[number]
            self._revision, self._grown = None, True

    def _warn(self, error: StreamsceneError) -> None:
        now = time.monotonic()
        if now - self._failed_at > _SAME_TROUBLE_S:
            log.warning("%s; new events cannot be corrected, and corrections not yet read do not hold", error)
        self._failed_at = now
