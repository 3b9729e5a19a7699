"""The music-use sheet: a row for each piece of music, with its time in the foreground and as a bed under speech."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from datetime import tzinfo
from itertools import pairwise
from typing import NamedTuple

from streamscene.outputs.labels import csv_line, wall_time
from streamscene.timeline.spans import EFFECT_KINDS, Span, SpanKind, Timeline
from streamscene.timeline.stretches import Stretch, Stretches

COLUMNS = "stream piece start_s end_s length_s foreground_s bed_s use title start_time end_time"
_LONGEST_REST_S = 10.0  # within one scene, music that comes back this soon is the same piece
_SHORTEST_PIECE_S = 5.0  # no cut leaves less
_TITLE_LAG_S = 15.0  # a station's title may come this long before or after its piece starts
_LONGEST_SONG_TITLE_S = 600.0  # a title that stands for longer names a programme, which may hold several pieces
_OF_THE_SCENE = 0.5  # the mean confidence from which an effect fills a scene


class _Title(NamedTuple):
    start_s: float
    end_s: float
    text: str


class _Log:
    """What the sheet needs of one timeline."""

    def __init__(self, spans: Iterable[Span]) -> None:
        sounding: dict[str, list[Stretch]] = {"music": [], "speech": []}
        dead_air = []
        self._titles: list[_Title] = []
        self._boundaries_s: list[float] = []
        self._song_changes_s: list[float] = []  # boundaries with foreground music on both sides
        after_song = False
        for span in spans:
            if span.kind in EFFECT_KINDS and span.label in sounding:
                sounding[span.label].append(Stretch(span.start_s, span.end_s))
            elif span.kind == SpanKind.DEAD_AIR:
                dead_air.append(Stretch(span.start_s, span.end_s))
            elif span.kind == SpanKind.TITLE:
                self._titles.append(_Title(span.start_s, span.end_s, span.label))
            elif span.kind == SpanKind.SCENE:
                self._boundaries_s.append(span.start_s)
                is_song = span.effects.get("music", 0) >= _OF_THE_SCENE > span.effects.get("speech", 0)
                if is_song and after_song:
                    self._song_changes_s.append(span.start_s)
                after_song = is_song
        self.music = Stretches(sounding["music"]).without(Stretches(dead_air))
        self.foreground = self.music.without(Stretches(sounding["speech"]))

    def pieces(self) -> Iterator[Stretch]:
        for run in self._runs():
            for start_s, end_s in pairwise([run.start_s, *self._cuts_s(run), run.end_s]):
                if heard := self.music.within(Stretch(start_s, end_s)):
                    yield Stretch(heard[0].start_s, heard[-1].end_s)

    def title_of(self, piece: Stretch) -> str:
        """The one that stood for the longest part of it, which must be no mere edge."""

        def shared_s(title: _Title) -> float:
            return min(title.end_s, piece.end_s) - max(title.start_s, piece.start_s)

        best = max(self._titles_during(piece), key=shared_s, default=None)
        return best.text if best and shared_s(best) >= min(piece.length_s / 2, _TITLE_LAG_S) else ""

    def _runs(self) -> list[Stretch]:
        """The music, with its short rests filled."""
        runs: list[Stretch] = []
        for heard in self.music:
            rest = Stretch(runs[-1].end_s, heard.start_s) if runs else None
            if rest and rest.length_s <= _LONGEST_REST_S and not _inside(self._boundaries_s, rest, margin_s=-1.0):
                runs[-1] = Stretch(runs[-1].start_s, heard.end_s)
            else:
                runs.append(heard)
        return runs

    def _cuts_s(self, run: Stretch) -> list[float]:
        """Where one piece gives way to the next: at a new title, or at a change of song that no title denies."""
        titles = self._titles_during(run)
        changes_s = _inside(self._song_changes_s, run, margin_s=_SHORTEST_PIECE_S)
        cuts_s = set()
        for title_s in _inside([title.start_s for title in titles], run, margin_s=_TITLE_LAG_S):
            near_s = _inside(self._boundaries_s, Stretch(title_s, title_s), margin_s=-_TITLE_LAG_S)
            cuts_s.add(_nearest(near_s, title_s))
        songs = Stretches(
            Stretch(title.start_s, title.end_s)
            for title in titles
            if title.text and title.end_s - title.start_s <= _LONGEST_SONG_TITLE_S
        )
        cuts_s.update(change_s for change_s in changes_s if not songs.within(Stretch(change_s, change_s + 1)))
        return sorted(cuts_s)

    def _titles_during(self, stretch: Stretch) -> Sequence[_Title]:
        first = bisect_right(self._titles, stretch.start_s, key=lambda title: title.end_s)
        return self._titles[first : bisect_left(self._titles, stretch.end_s, key=lambda title: title.start_s)]


def _inside(moments_s: Sequence[float], stretch: Stretch, margin_s: float) -> Sequence[float]:
    """Of rising moments, those that lie at least so far inside a stretch."""
    first = bisect_left(moments_s, stretch.start_s + margin_s)
    return moments_s[first : bisect_right(moments_s, stretch.end_s - margin_s)]


def _nearest(moments_s: Sequence[float], to_s: float) -> float:
    return min(moments_s, key=lambda moment_s: abs(moment_s - to_s), default=to_s)


def music_sheet(timelines: Sequence[Timeline], zone: tzinfo) -> Iterator[str]:
    yield csv_line(COLUMNS.split())
    for timeline in timelines:
        log = _Log(timeline.spans)
        for number, piece in enumerate(log.pieces(), 1):
            foreground_s = log.foreground.seconds_within(piece)
            bed_s = log.music.seconds_within(piece) - foreground_s
            seconds = [round(each_s, 2) for each_s in (*piece, piece.length_s, foreground_s, max(0.0, bed_s))]
            use = "bed" if bed_s > foreground_s else "foreground"
            times = [wall_time(timeline, at_s, zone) for at_s in piece]
            yield csv_line([timeline.stream, number, *seconds, use, log.title_of(piece), *times])
