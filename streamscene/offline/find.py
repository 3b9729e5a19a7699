"""Looking for clips in files. It takes no model, and says nothing else about them."""

from collections.abc import Callable, Sequence
from pathlib import Path

from streamscene.airings.loading import Watched
from streamscene.audio.cutter import Cut, Hops, Outage, Tail
from streamscene.config import Analysis, load_config
from streamscene.errors import InputError
from streamscene.events import Gap, Match, StreamEvent
from streamscene.features import SAMPLE_RATE_HZ
from streamscene.net.redact import redacted
from streamscene.offline.results import Result, file_events, stream_name


class _Search:
    """In a pipeline's place."""

    def __init__(self, watched: Watched, settings: Analysis, stream: str) -> None:
        self.settings = settings
        self._watched = watched
        self._stream = stream
        self._time_s = 0.0
        self._matcher = watched(stream, 0.0)

    def take(self, cut: Cut) -> list[StreamEvent]:
        events: list[StreamEvent] = []
        if isinstance(cut, Hops):
            self._time_s += cut.samples.size / SAMPLE_RATE_HZ
            events += [event for _, event in self._matcher.push(cut.samples)]
        elif isinstance(cut, Tail):
            self._pass(len(cut.samples) / SAMPLE_RATE_HZ)
            events += self._matcher.finish(cut.samples, self._time_s)
        elif isinstance(cut, Outage):  # which follows a tail
            start_s = self._time_s
            self._pass(cut.seconds)
            events.append(Gap(self._stream, start_s, self._time_s, cut.reason))
            self._matcher = self._watched(self._stream, self._time_s)
        return [event for event in events if isinstance(event, Match | Gap)]

    def end_with(self, cuts: Sequence[Cut]) -> list[StreamEvent]:
        return [event for cut in cuts for event in self.take(cut)]

    def _pass(self, seconds: float) -> None:
        self._time_s = round(self._time_s + seconds, 3)


def search_file(
    watched: Watched, settings: Analysis, path: str, progress: Callable[[int], None] | None = None
) -> Result:
    """A file's matches, and the gaps in which none could be heard, in order of their starts."""
    result = Result(path)
    search = _Search(watched, settings, stream_name(path))
    try:
        for event in file_events(search, Path(path), progress, result.notes.append):
            result.events.append(event)
    except InputError as error:
        result.error = f"{redacted(path)}: {error}"
    result.events.sort(key=lambda event: event.start_s)
    return result


def find(
    clips: str | Path | Sequence[str | Path],
    path: str | Path,
    *,
    track: int | str | None = None,
    channel: int | None = None,
) -> list[Match]:
    """Every airing in one file of the clips, which are files or folders. Raises InputError for a bad file."""
    settings = load_config(track=track, channel=channel)
    given = [clips] if isinstance(clips, str | Path) else clips
    result = search_file(Watched([str(clip) for clip in given]), settings, str(path))
    if result.error:
        raise InputError(result.error)
    return [event for event in result.events if isinstance(event, Match)]
