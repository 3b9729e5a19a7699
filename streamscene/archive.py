"""Files, as fast as they go, with categories found over all of them together."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from streamscene.categories import Catalogue, Kind, cluster
from streamscene.chain import Chain
from streamscene.config import Analysis, load_config, load_profile
from streamscene.context import is_muted, labelled
from streamscene.effects import Windows
from streamscene.errors import InputError
from streamscene.events import Effect, EffectStart, Event, Gap, Scene, StreamEvent, Window
from streamscene.model import Model, load_model
from streamscene.sources.decode import Audio, Lost, length_s
from streamscene.sources.file import read_file

_MIN_SCENES_FOR_UNUSUAL = 8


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


def file_events(chain: Chain, path: Path, progress: Callable[[int], None] | None = None) -> Iterator[list[StreamEvent]]:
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
    chain, kept = Chain(model, settings, str(path), one_scene=True), list[Windows]()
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
    chain, result = Chain(job.model, job.settings, name, windows=job.windows, one_scene=job.one_scene), Result(path)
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


def categorise(
    results: Sequence[Result], settings: Analysis, stored: Catalogue | None = None
) -> tuple[Catalogue, list[Event]]:
    """Give the results' scenes and effects their final categories: found now, or the nearest of a stored set."""
    mixes = [scene.effects for result in results for scene in result.scenes if scene.effects]
    catalogue = stored or Catalogue(settings.profile, load_profile(settings.profile))
    summary: list[Event] = []
    if stored:
        places = [stored.nearest(mix) for mix in mixes]
        summary += [stored.event("found", kind) for kind in stored.visible()]
    elif mixes:
        ids, changes = catalogue.adopt(mixes, [None] * len(mixes), cluster(mixes, catalogue.profile))
        few = len(mixes) < _MIN_SCENES_FOR_UNUSUAL
        fair = catalogue.fit(mixes, ids)
        places = [(id, few or (near and catalogue.kinds[id].scenes > 1)) for id, near in zip(ids, fair, strict=True)]
        summary += changes
    else:
        places = []
    placed = iter((catalogue.public(id) if id else None, usual) for id, usual in places)
    for result in results:
        _label(result, {scene.start_s: next(placed) for scene in result.scenes if scene.effects}, settings.mute)
    return catalogue, summary


def _label(result: Result, places: Mapping[float, tuple[Kind | None, bool]], mute: Mapping[str, Sequence[str]]) -> None:
    starts, events = list(places), result.events
    kept = 0
    for event in events:  # in place, so that a long file's events are not held twice
        if isinstance(event, Scene) and event.effects:
            kind, usual = places[event.start_s]
            event = labelled(event if usual else replace(event, unusual=True), kind)
        elif isinstance(event, Effect | EffectStart):
            kind = places[starts[max(0, bisect_right(starts, event.start_s) - 1)]][0]
            if is_muted(mute, kind, event.effect):
                continue
            event = labelled(event, kind)
        events[kept], kept = event, kept + 1
    del events[kept:]


def analyze(
    path: str | Path,
    *,
    profile: str = "home",
    model: str | Path | None = None,
    windows: bool = False,
    scene_length: float = 1.0,
    thresholds: Mapping[str, float] | None = None,
    ignore: Sequence[str] = (),
    enable: Sequence[str] = (),
) -> list[Event]:
    """The events of one audio or video file, with their final categories. Raises InputError for a bad file."""
    settings = load_config(
        profile=profile, scene_length=scene_length, thresholds=thresholds, ignore=ignore, enable=enable
    )
    result = analyze_file(Job(load_model(model), settings, windows=windows), str(path))
    if result.error:
        raise InputError(result.error)
    summary = categorise([result], settings)[1]
    return [*result.events, *summary]
