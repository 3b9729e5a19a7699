"""One stream's latest audio, and the clips that are still to be cut from it."""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from streamscene.events import Effect, EffectStart, Window
from streamscene.features import HOP_S, SAMPLE_RATE_HZ, WINDOW_S, Floats
from streamscene.sound import Sound

POST_ROLL_S = 1.0


@dataclass
class OpenClip:
    """A clip whose end has not been heard yet."""

    event: EffectStart
    start_s: float
    end_s: float
    least_score: float | None = None  # the settings' threshold, if a command has lowered it

    @property
    def cause(self) -> str:
        """The effect whose scores keep the event going."""
        return self.event.child or self.event.effect


class _Hop(NamedTuple):
    start_s: float
    samples: Floats


class Tape:
    def __init__(self) -> None:
        self.open: list[OpenClip] = []
        self._hops: deque[_Hop] = deque()
        self._windows: deque[Window] = deque()

    @property
    def heard_s(self) -> float:
        """The start of the latest window."""
        return self._windows[-1].start_s if self._windows else 0.0

    def add_sound(self, sound: Sound) -> None:
        for n, samples in enumerate(sound.hops):
            self._hops.append(_Hop(sound.start_s + n * HOP_S, samples))

    def add_window(self, window: Window) -> None:
        self._windows.append(window)

    def end_clip(self, effect: Effect) -> None:
        for clip in self.open:
            if clip.event.effect == effect.effect and clip.event.start_s == effect.start_s:
                clip.end_s = min(clip.end_s, effect.end_s + POST_ROLL_S)

    def pop_clips(self, heard_s: float) -> list[OpenClip]:
        """Take out the clips that are over by `heard_s`."""
        over = [clip for clip in self.open if clip.end_s <= heard_s]
        self.open = [clip for clip in self.open if clip.end_s > heard_s]
        return over

    def forget(self, before_s: float) -> None:
        """Drop what is older, unless an open clip needs it."""
        needed_from_s = min([before_s, *(clip.start_s for clip in self.open)]) - WINDOW_S
        while self._hops and self._hops[0].start_s < needed_from_s:
            self._hops.popleft()
        while self._windows and self._windows[0].start_s < needed_from_s:
            self._windows.popleft()

    def windows_reaching(self, clip: OpenClip, effect: str, score: float) -> list[Window]:
        """The windows that overlap a clip, and in which an effect has at least this score."""
        return [
            window
            for window in self._windows
            if clip.start_s - WINDOW_S < window.start_s < clip.end_s and window.scores.get(effect, 0.0) >= score
        ]

    def cut(self, clip: OpenClip) -> Floats:
        """Its samples. If the audio broke off first, its end is moved there."""
        parts = [np.empty(0, np.float32)]
        heard_until_s = clip.start_s
        for hop in self._hops:
            if clip.start_s - HOP_S < hop.start_s < clip.end_s:
                start = max(0, round((clip.start_s - hop.start_s) * SAMPLE_RATE_HZ))
                end = round((clip.end_s - hop.start_s) * SAMPLE_RATE_HZ)
                parts.append(hop.samples[start:end])
                heard_until_s = hop.start_s + len(hop.samples) / SAMPLE_RATE_HZ
        clip.end_s = min(clip.end_s, heard_until_s)
        return np.concatenate(parts)
