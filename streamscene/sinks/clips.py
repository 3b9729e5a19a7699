"""A short recording of each event, from before it began."""

import asyncio
import logging
from collections import defaultdict, deque
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from streamscene.audio.write import audio_writer
from streamscene.config import Clips
from streamscene.effects.model import GENERAL_EFFECTS
from streamscene.events import Effect, EffectStart, Status, Window
from streamscene.features import HOP_S, SAMPLE_RATE_HZ, WINDOW_S, Floats
from streamscene.files import enforce_cap, slug, timed_path
from streamscene.sinks.base import Batch, Sink
from streamscene.timed import Sound
from streamscene.timeline.walltime import unix

log = logging.getLogger("streamscene")
MAX_QUEUED = 32  # when the disk is this far behind, new clips are dropped and counted
POST_ROLL_S = 1.0
SPEECH_TRACE = 0.15  # far under the threshold: a lost clip is better than a stored voice


@dataclass
class _Clip:
    event: EffectStart
    start_s: float
    end_s: float


class _Tape:
    """One stream's latest hops and the windows that may hold speech, each with its start."""

    def __init__(self) -> None:
        self.hops: deque[tuple[float, Floats]] = deque()
        self.speech: deque[float] = deque()
        self.open: list[_Clip] = []

    def forget(self, before_s: float) -> None:
        before_s = min([before_s, *(clip.start_s for clip in self.open)]) - WINDOW_S
        while self.hops and self.hops[0][0] < before_s:
            self.hops.popleft()
        while self.speech and self.speech[0] < before_s:
            self.speech.popleft()

    def cut(self, start_s: float, end_s: float) -> Floats:
        parts = [
            hop[max(0, round((start_s - at_s) * SAMPLE_RATE_HZ)) : round((end_s - at_s) * SAMPLE_RATE_HZ)]
            for at_s, hop in self.hops
            if start_s - HOP_S < at_s < end_s
        ]
        return np.concatenate([np.empty(0, np.float32), *parts])


class ClipSink(Sink):
    needs_windows = True

    def __init__(self, settings: Clips) -> None:
        super().__init__()
        self._settings, self._folder = settings, Path(settings.folder)
        self._tapes: dict[str, _Tape] = defaultdict(_Tape)
        self._queue: deque[tuple[EffectStart, Floats]] = deque()

    def take(self, batch: Batch) -> None:
        settings = self._settings
        for event in batch:
            tape = self._tapes[getattr(event, "stream", "")]
            match event:
                case Sound():
                    tape.hops += ((event.start_s + n * HOP_S, hop) for n, hop in enumerate(event.hops))
                case Window():
                    tape.speech += [event.start_s] * (event.scores["speech"] >= SPEECH_TRACE)
                    self._complete(tape, event.start_s)
                    tape.forget(event.start_s - settings.pre_roll_s)
                case EffectStart(effect=effect) if effect in settings.effects or not (
                    settings.effects or effect in GENERAL_EFFECTS
                ):
                    tape.open.append(_Clip(event, event.start_s - settings.pre_roll_s, event.start_s + settings.max_s))
                case Effect():
                    for clip in tape.open:
                        if (clip.event.effect, clip.event.start_s) == (event.effect, event.start_s):
                            clip.end_s = min(clip.end_s, event.end_s + POST_ROLL_S)
                case Status(online=False):
                    self._complete(tape, float("inf"))

    def _complete(self, tape: _Tape, heard_s: float) -> None:
        for clip in [clip for clip in tape.open if clip.end_s <= heard_s]:
            tape.open.remove(clip)
            voiced = any(clip.start_s - WINDOW_S < at_s < clip.end_s for at_s in tape.speech)
            if len(self._queue) >= MAX_QUEUED:
                self.dropped += 1
            elif not (voiced and self._settings.skip_speech) and len(samples := tape.cut(clip.start_s, clip.end_s)):
                self._queue.append((clip.event, samples))
                self.wake.set()

    async def run(self) -> None:
        failing = False
        while self._queue or not self.finished.is_set():
            if not self._queue:
                await self.more()
                continue
            try:
                await asyncio.to_thread(self._write, *self._queue.popleft())
                failing = False
            except (OSError, av.FFmpegError) as error:
                if not failing:
                    log.warning("%s: cannot save clips: %s; listening goes on", self._folder, error.strerror)
                failing, self.dropped = True, self.dropped + 1

    def _write(self, event: EffectStart, samples: Floats) -> None:
        path = timed_path(self._folder, event.stream, unix(event.start_time), f".{slug(event.effect)}.clip.flac")
        with audio_writer(path, SAMPLE_RATE_HZ, 1) as write:
            write(samples)
        enforce_cap(self._folder, "clip", self._settings.max_mb * 1e6)
