"""A short recording of each event, from before it began."""

import asyncio
import logging
import math
from collections import defaultdict, deque
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from streamscene.audio.write import audio_writer
from streamscene.config import Clips
from streamscene.effects.model import GENERAL_EFFECTS
from streamscene.effects.tracker import LATEST_START_S
from streamscene.events import Effect, EffectStart, Status, Window
from streamscene.features import HOP_S, SAMPLE_RATE_HZ, WINDOW_S, Floats
from streamscene.files import enforce_cap, finish_timed, slug, timed_path
from streamscene.sinks.base import Batch, Sink
from streamscene.sound import Sound
from streamscene.timeline.walltime import unix_times

log = logging.getLogger("streamscene")
MAX_QUEUED = 32  # when the disk is this far behind, new clips are dropped and counted
POST_ROLL_S = 1.0
SPEECH_TRACE = 0.15  # far under the threshold: a lost clip is better than a stored voice
BYTES_PER_MB = 1e6


@dataclass
class _OpenClip:
    """A clip whose end has not been heard yet."""

    event: EffectStart
    start_s: float
    end_s: float


class _FinishedClip(NamedTuple):
    event: EffectStart
    samples: Floats


class _Hop(NamedTuple):
    start_s: float
    samples: Floats


class _Tape:
    """One stream's latest audio, where it may hold speech, and the clips that are still to be cut from it."""

    def __init__(self) -> None:
        self._hops: deque[_Hop] = deque()
        self._speech_starts_s: deque[float] = deque()  # of windows
        self._open: list[_OpenClip] = []

    def add_sound(self, sound: Sound) -> None:
        for n, samples in enumerate(sound.hops):
            self._hops.append(_Hop(sound.start_s + n * HOP_S, samples))

    def add_window(self, window: Window) -> None:
        if window.scores["speech"] >= SPEECH_TRACE:
            self._speech_starts_s.append(window.start_s)

    def open_clip(self, clip: _OpenClip) -> None:
        self._open.append(clip)

    def end_clip(self, effect: Effect) -> None:
        for clip in self._open:
            if clip.event.effect == effect.effect and clip.event.start_s == effect.start_s:
                clip.end_s = min(clip.end_s, effect.end_s + POST_ROLL_S)

    def pop_clips(self, heard_s: float) -> list[_OpenClip]:
        """Take out the clips that are over by `heard_s`."""
        over = [clip for clip in self._open if clip.end_s <= heard_s]
        self._open = [clip for clip in self._open if clip.end_s > heard_s]
        return over

    def forget(self, before_s: float) -> None:
        """Drop what is older, unless an open clip needs it."""
        needed_from_s = min([before_s, *(clip.start_s for clip in self._open)]) - WINDOW_S
        while self._hops and self._hops[0].start_s < needed_from_s:
            self._hops.popleft()
        while self._speech_starts_s and self._speech_starts_s[0] < needed_from_s:
            self._speech_starts_s.popleft()

    def may_hold_speech(self, clip: _OpenClip) -> bool:
        return any(clip.start_s - WINDOW_S < start_s < clip.end_s for start_s in self._speech_starts_s)

    def cut(self, clip: _OpenClip) -> Floats:
        parts = [np.empty(0, np.float32)]
        for hop in self._hops:
            if clip.start_s - HOP_S < hop.start_s < clip.end_s:
                start = max(0, round((clip.start_s - hop.start_s) * SAMPLE_RATE_HZ))
                end = round((clip.end_s - hop.start_s) * SAMPLE_RATE_HZ)
                parts.append(hop.samples[start:end])
        return np.concatenate(parts)


class ClipSink(Sink):
    needs_windows = True

    def __init__(self, settings: Clips) -> None:
        super().__init__()
        self._settings = settings
        self._folder = Path(settings.folder)
        self._tapes: dict[str, _Tape] = defaultdict(_Tape)  # by stream
        self._queue: deque[_FinishedClip] = deque()

    def take(self, batch: Batch) -> None:
        for event in batch:
            match event:
                case Sound():
                    self._tapes[event.stream].add_sound(event)
                case Window():
                    tape = self._tapes[event.stream]
                    tape.add_window(event)
                    self._queue_clips(tape, heard_s=event.start_s)
                    tape.forget(before_s=event.start_s - LATEST_START_S - self._settings.pre_roll_s)
                case EffectStart(muted=False) if self._is_wanted(event):
                    start_s = event.start_s - self._settings.pre_roll_s
                    latest_end_s = event.start_s + self._settings.max_s
                    self._tapes[event.stream].open_clip(_OpenClip(event, start_s, latest_end_s))
                case Effect():
                    self._tapes[event.stream].end_clip(event)
                case Status(online=False):
                    self._queue_clips(self._tapes[event.stream], heard_s=math.inf)

    def _is_wanted(self, event: EffectStart) -> bool:
        """One sound gets one clip, under the most specific name that is wanted."""
        wanted = self._settings.effects
        if wanted:
            return event.effect in wanted and event.child not in wanted
        return event.effect not in GENERAL_EFFECTS and not event.child

    def _queue_clips(self, tape: _Tape, heard_s: float) -> None:
        for clip in tape.pop_clips(heard_s):
            if len(self._queue) >= MAX_QUEUED:
                self.dropped += 1
                continue
            if self._settings.skip_speech and tape.may_hold_speech(clip):
                continue
            samples = tape.cut(clip)
            if len(samples):
                self._queue.append(_FinishedClip(clip.event, samples))
                self.wake.set()

    async def run(self) -> None:
        failing = False
        while await self.wait_for_items(self._queue):
            try:
                await asyncio.to_thread(self._write, self._queue.popleft())
                failing = False
            except (OSError, av.FFmpegError) as error:
                if not failing:
                    log.warning("%s: cannot save clips: %s; listening goes on", self._folder, error.strerror)
                failing = True
                self.dropped += 1

    def _write(self, clip: _FinishedClip) -> None:
        event = clip.event
        path = timed_path(self._folder, event.stream, unix_times(event).start, f".{slug(event.effect)}.clip.flac")
        try:
            with audio_writer(path, SAMPLE_RATE_HZ, 1) as write:
                write(clip.samples)
        finally:  # on a full disk too, where the cap may make room for the next
            finish_timed(path)
            enforce_cap(self._folder, "clip", self._settings.max_mb * BYTES_PER_MB)
