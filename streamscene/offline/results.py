"""One file through the pipeline."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from streamscene.audio.pieces import Audio, Lost, length_s
from streamscene.audio.read import read_file
from streamscene.config import Analysis
from streamscene.effects.model import Model
from streamscene.effects.scoring import Windows
from streamscene.errors import InputError
from streamscene.events import Gap, Scene, StreamEvent, Window
from streamscene.pipeline import Pipeline


@dataclass(frozen=True)
class Job:
    """What to do with each file."""

    model: Model
    settings: Analysis
    one_scene: bool = False
    windows: bool = False
    levels: bool = False


@dataclass
class Result:
    """One file's events, as yet without categories."""

    stream: str
    events: list[StreamEvent] = field(default_factory=list)
    levels_db: bytearray = field(default_factory=bytearray)  # below full scale, one for each window, if asked for
    error: str | None = None

    @property
    def scenes(self) -> list[Scene]:
        return [event for event in self.events if isinstance(event, Scene)]


def file_events(
    chain: Pipeline, path: Path, progress: Callable[[int], None] | None = None
) -> Iterator[list[StreamEvent]]:
    """Run a file through a chain. What could be read of a bad file comes before its InputError."""
    seconds = 0.0
    try:
        for piece in read_file(path, progress=progress):
            if isinstance(piece, Audio):
                yield chain.push(*piece)
            elif isinstance(piece, Lost) and piece.filled:
                yield [Gap(chain.stream, round(seconds, 3), round(seconds + piece.seconds, 3), piece.reason)]
            elif isinstance(piece, Lost):
                yield chain.skip(piece.seconds, piece.reason)
            seconds += length_s(piece)
    except InputError:
        yield chain.finish()
        raise
    yield chain.finish()


def file_windows(model: Model, settings: Analysis, path: Path) -> Windows:
    """A file's windows as arrays, for fitting and for study."""
    chain, kept = Pipeline(model, settings, str(path), one_scene=True), list[Windows]()
    chain.kept = kept
    try:
        for _ in file_events(chain, path):
            pass
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return Windows(*map(np.concatenate, zip(*kept, strict=True)))


def analyze_file(
    job: Job,
    path: str,
    progress: Callable[[int], None] | None = None,
    on_window: Callable[[Window], None] | None = None,
) -> Result:
    """One file's result. With `on_window`, windows are handed over as they come instead of piling up in it."""
    name = path.encode(errors="backslashreplace").decode()  # old archives have names that JSON cannot hold
    chain, result = Pipeline(job.model, job.settings, name, windows=job.windows, one_scene=job.one_scene), Result(path)
    chain.kept = [] if job.levels else None
    try:
        for events in file_events(chain, Path(path), progress):
            for event in events:
                if on_window and isinstance(event, Window):
                    on_window(event)
                else:
                    result.events.append(event)
            while chain.kept:
                result.levels_db += np.clip(-chain.kept.pop(0).level_db, 0, 120).astype(np.uint8).tobytes()
    except InputError as error:
        result.error = f"{path}: {error}"
    return result
