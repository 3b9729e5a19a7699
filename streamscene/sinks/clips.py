"""A short recording of each event, from before it began."""

import asyncio
import logging
import math
from collections import defaultdict, deque
from pathlib import Path
from typing import NamedTuple

import av

from streamscene.audio.write import audio_writer
from streamscene.config import Clips
from streamscene.control.controller import Controller
from streamscene.effects.model import GENERAL_EFFECTS
from streamscene.effects.tracker import LATEST_START_S
from streamscene.events import Clip, Controls, Effect, EffectStart, Status, Window
from streamscene.features import SAMPLE_RATE_HZ, Floats
from streamscene.files import enforce_cap, finish_timed, slug, timed_path
from streamscene.sinks.base import Batch, Sink
from streamscene.sinks.tape import POST_ROLL_S, OpenClip, Tape
from streamscene.sound import Sound
from streamscene.timeline.walltime import stamped, unix_times

log = logging.getLogger("streamscene")
MAX_QUEUED = 32  # when the disk is this far behind, new clips are dropped and counted
SPEECH_TRACE = 0.15  # far under the threshold: a lost clip is better than a stored voice
BYTES_PER_MB = 1e6
_Taped = Sound | Window | EffectStart | Effect | Status


class _FinishedClip(NamedTuple):
    event: EffectStart
    end_s: float
    samples: Floats


class ClipSink(Sink):
    needs_windows = True

    def __init__(self, settings: Clips, controller: Controller) -> None:
        super().__init__()
        self._settings = settings
        self._controller = controller
        self._folder = Path(settings.folder).absolute()
        self._tapes: dict[str, Tape] = defaultdict(Tape)  # by stream
        self._switched_off: set[str] = set()  # streams
        self._lowered: dict[str, dict[str, float]] = defaultdict(dict)  # by stream and effect: the settings' threshold
        self._queue: deque[_FinishedClip] = deque()
        self._idle = asyncio.Event()
        self._idle.set()

    def take(self, batch: Batch) -> None:
        for event in batch:
            if isinstance(event, Controls):
                self._follow(event)
            elif isinstance(event, _Taped) and event.stream not in self._switched_off:
                self._take(event, self._tapes[event.stream])

    def _take(self, event: _Taped, tape: Tape) -> None:
        match event:
            case Sound():
                tape.add_sound(event)
            case Window():
                tape.add_window(event)
                self._queue_clips(tape, heard_s=event.start_s)
                tape.forget(before_s=event.start_s - LATEST_START_S - self._settings.pre_roll_s)
            case EffectStart(muted=False) if self._is_wanted(event):
                self._open_clip(event, tape)
            case Effect():
                tape.end_clip(event)
            case Status(online=False):
                self._queue_clips(tape, heard_s=math.inf)

    def _follow(self, controls: Controls) -> None:
        stream = controls.stream
        if controls.clips:
            self._switched_off.discard(stream)
        else:
            self._switched_off.add(stream)
            self._tapes.pop(stream, None)
        in_settings = self._controller.switchboard.thresholds_in_settings(stream)
        self._lowered[stream] = {
            effect: asked for effect, asked in in_settings.items() if controls.thresholds.get(effect, asked) < asked
        }
        for clip in self._tapes[stream].open:
            clip.least_score = self._lowered[stream].get(clip.cause, clip.least_score)

    def _is_wanted(self, event: EffectStart) -> bool:
        """One sound gets one clip, under the most specific name that is wanted."""
        wanted = self._settings.effects
        if wanted:
            return event.effect in wanted and event.child not in wanted
        return event.effect not in GENERAL_EFFECTS and not event.child

    def _open_clip(self, event: EffectStart, tape: Tape) -> None:
        from_s = event.start_s
        if from_s < tape.heard_s - LATEST_START_S:  # it was muted until now, and its start is no longer on the tape
            from_s = tape.heard_s
        clip = OpenClip(event, from_s - self._settings.pre_roll_s, from_s + self._settings.max_s)
        clip.least_score = self._lowered[event.stream].get(clip.cause)
        tape.open.append(clip)

    def _queue_clips(self, tape: Tape, heard_s: float) -> None:
        for clip in tape.pop_clips(heard_s):
            if not self._keep_to_settings(clip, tape):
                continue
            if len(self._queue) >= MAX_QUEUED:
                self.dropped += 1
                continue
            samples = tape.cut(clip)
            if len(samples):
                self._queue.append(_FinishedClip(clip.event, clip.end_s, samples))
                self._idle.clear()
                self.wake.set()

    def _keep_to_settings(self, clip: OpenClip, tape: Tape) -> bool:
        """Trim a clip to what the settings ask for, and say whether there is any. A command must not add to that."""
        if clip.least_score is not None:
            sure = tape.windows_reaching(clip, clip.cause, clip.least_score)
            if not sure:
                return False
            clip.start_s = max(clip.start_s, sure[0].start_s - self._settings.pre_roll_s)
            clip.end_s = min(clip.end_s, sure[-1].end_s + POST_ROLL_S)
        return not (self._settings.skip_speech and tape.windows_reaching(clip, "speech", SPEECH_TRACE))

    def finish(self) -> None:
        """After a reload, clips may still be open. They end where the audio was last judged."""
        for tape in self._tapes.values():
            for clip in tape.open:
                clip.end_s = min(clip.end_s, tape.heard_s)
            self._queue_clips(tape, heard_s=math.inf)
        super().finish()

    async def settle(self) -> None:
        await self._idle.wait()

    async def run(self) -> None:
        failing = False
        while await self.wait_for_items(self._queue):
            clip = self._queue.popleft()
            try:
                path = await asyncio.to_thread(self._write, clip)
            except (OSError, av.FFmpegError) as error:
                if not failing:
                    log.warning("%s: cannot save clips: %s; listening goes on", self._folder, error.strerror)
                failing = True
                self.dropped += 1
            else:
                failing = False
                self._controller.announce(_announcement(clip, path))
            if not self._queue:
                self._idle.set()

    def _write(self, clip: _FinishedClip) -> Path:
        event = clip.event
        path = timed_path(self._folder, event.stream, unix_times(event).start, f".{slug(event.effect)}.clip.flac")
        try:
            with audio_writer(path, SAMPLE_RATE_HZ, 1) as write:
                write(clip.samples)
        finally:  # on a full disk too, where the cap may make room for the next
            finish_timed(path)
            enforce_cap(self._folder, "clip", self._settings.max_mb * BYTES_PER_MB)
        return path


def _announcement(finished: _FinishedClip, path: Path) -> Clip:
    effect = finished.event
    clip = Clip(
        stream=effect.stream,
        effect=effect.effect,
        start_s=effect.start_s,
        end_s=round(max(effect.start_s, finished.end_s), 3),
        length_s=round(len(finished.samples) / SAMPLE_RATE_HZ, 3),
        confidence=effect.confidence,
        path=str(path).encode(errors="replace").decode(),  # a folder's name need not be valid Unicode
    )
    dated = stamped(clip, lambda at_s: unix_times(effect).start + at_s - effect.start_s)
    assert isinstance(dated, Clip)
    return dated
