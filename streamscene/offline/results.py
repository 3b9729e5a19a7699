"""One file through the pipeline."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np

from streamscene.airings.listener import Listener
from streamscene.airings.repeats.take import Take
from streamscene.audio.cutter import Cut, Cutter
from streamscene.audio.pieces import Titled, length_s
from streamscene.audio.read import read_file
from streamscene.audio.tracks import TrackChoice
from streamscene.config import Analysis
from streamscene.effects.model import Model
from streamscene.effects.scoring import Windows
from streamscene.errors import InputError
from streamscene.events import Scene, StreamEvent, Title, Window
from streamscene.net.redact import redacted
from streamscene.pipeline import BATCH_HOPS, Pipeline
from streamscene.timeline.periods import HOUR_S

if TYPE_CHECKING:
    from streamscene.airings.loading import Watched

_QUIETEST_DB = 120  # below full scale, so that a level fits in a byte


@dataclass(frozen=True)
class Job:
    """What to do with each file."""

    model: Model
    settings: Analysis
    one_scene: bool = False
    windows: bool = False
    levels: bool = False
    repeats: bool = False
    watched: Sequence[Watched] = ()
    into_hour_s: Mapping[str, float] = field(default_factory=dict)  # by path: how long after a full hour it starts


@dataclass
class Result:
    """One file's events, as yet without categories."""

    stream: str
    events: list[StreamEvent] = field(default_factory=list)
    levels_db: bytearray = field(default_factory=bytearray)  # below full scale, one for each window, if asked for
    error: str | None = None
    takes: list[Take] = field(default_factory=list)  # to find repeats by, if asked for
    notes: list[str] = field(default_factory=list)  # for the user

    @property
    def scenes(self) -> list[Scene]:
        return [event for event in self.events if isinstance(event, Scene)]


class CutTaker(Protocol):
    """A pipeline, or what stands in its place."""

    settings: Analysis

    def take(self, cut: Cut) -> list[StreamEvent]: ...

    def end_with(self, cuts: Sequence[Cut]) -> list[StreamEvent]: ...


def stream_name(path: str) -> str:
    """Old archives have names that JSON cannot hold."""
    return path.encode(errors="backslashreplace").decode()


def file_events(
    pipeline: CutTaker,
    path: Path,
    progress: Callable[[int], None] | None = None,
    tell: Callable[[str], None] | None = None,
    on_title: Callable[[float, str], None] | None = None,
) -> Iterator[StreamEvent]:
    """Run a file through a pipeline. What could be read of a bad file comes before its InputError.

    `tell` is given a line if audio tracks are skipped, and `on_title` each title in an Ogg file, after its time.
    """
    settings = pipeline.settings
    cutter = Cutter(channel=settings.channel, loudness=settings.loudness, least_hops=BATCH_HOPS // 2)
    read_s = 0.0
    try:
        for piece in read_file(path, progress=progress, track=TrackChoice(settings.track, tell)):
            if isinstance(piece, Titled):
                if on_title:
                    on_title(round(read_s, 3), piece.title)
                continue
            read_s += length_s(piece)
            for cut in cutter.cut(piece):
                yield from pipeline.take(cut)
    except InputError:
        yield from pipeline.end_with(cutter.finish())
        raise
    yield from pipeline.end_with(cutter.finish())


def file_windows(model: Model, settings: Analysis, path: Path) -> Windows:
    """A file's windows as arrays, for fitting and for study."""
    batches: list[Windows] = []
    pipeline = Pipeline(model, settings, str(path), one_scene=True, on_windows=batches.append)
    try:
        for _ in file_events(pipeline, path):
            pass
    except InputError as error:
        raise InputError(f"{redacted(str(path))}: {error}") from None
    joined = {name: np.concatenate([getattr(batch, name) for batch in batches]) for name in Windows._fields}
    return Windows(**joined)


def analyze_file(
    job: Job,
    path: str,
    progress: Callable[[int], None] | None = None,
    on_window: Callable[[Window], None] | None = None,
) -> Result:
    """One file's result. With `on_window`, windows are handed over as they come instead of piling up in it."""
    result = Result(path)

    def keep_title(at_s: float, title: str) -> None:
        result.events.append(Title(pipeline.stream, at_s, title))

    def keep_levels(windows: Windows) -> None:
        result.levels_db += np.clip(-windows.level_db, 0, _QUIETEST_DB).astype(np.uint8).tobytes()

    listeners: list[Listener] = [*job.watched]
    if job.repeats:
        from streamscene.airings.repeats.keeper import TakeKeeper

        listeners.append(lambda _, start_s: TakeKeeper(result.takes, start_s))
    pipeline = Pipeline(
        job.model,
        job.settings,
        stream=stream_name(path),
        windows=job.windows,
        one_scene=job.one_scene,
        on_windows=keep_levels if job.levels else None,
        listeners=listeners,
    )
    into_hour_s = job.into_hour_s.get(path, 0.0)
    pipeline.hour_of = lambda at_s: (into_hour_s + at_s) // HOUR_S
    try:
        for event in file_events(pipeline, Path(path), progress, result.notes.append, keep_title):
            if on_window and isinstance(event, Window):
                on_window(event)
            else:
                result.events.append(event)
    except InputError as error:
        result.error = f"{redacted(str(path))}: {error}"
    return result
