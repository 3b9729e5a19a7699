"""The library's call for one file: all its events at once, with their final categories."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from streamscene.airings.watching import watched_in
from streamscene.config import load_config
from streamscene.effects.thresholds import model_for
from streamscene.errors import InputError
from streamscene.events import Event
from streamscene.offline.categorise import categorise
from streamscene.offline.results import Job, analyze_file


def analyze(
    path: str | Path,
    *,
    profile: str = "home",
    model: str | Path | None = None,
    windows: bool = False,
    scene_length: float = 1.0,
    thresholds: Mapping[str, float] | None = None,
    only: Sequence[str] = (),
    ignore: Sequence[str] = (),
    enable: Sequence[str] = (),
    loudness: bool = False,
    watch: str | Path | None = None,
    repeats: bool = False,
    track: int | str | None = None,
    channel: int | None = None,
) -> list[Event]:
    """The events of one audio or video file, with their final categories. Raises InputError for a bad file."""
    settings = load_config(
        model=model,
        profile=profile,
        scene_length=scene_length,
        thresholds=thresholds,
        only=only,
        ignore=ignore,
        enable=enable,
        loudness=loudness,
        watch=watch,
        track=track,
        channel=channel,
    )
    job = Job(model_for(settings), settings, windows=windows, repeats=repeats, watched=watched_in(settings.watch))
    result = analyze_file(job, str(path))
    if result.error:
        raise InputError(result.error)
    if repeats:
        from streamscene.offline.repeats import RepeatSearch

        search = RepeatSearch()
        search.take(result)
        search.finish([result])
    _, summary = categorise([result], settings)  # also gives the result's events their categories
    return [*result.events, *summary]
