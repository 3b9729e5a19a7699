"""Keeping one source going: its samples become hops in a ring, and it reconnects for ever."""

import threading
import time
from collections.abc import Sequence
from contextlib import closing
from typing import Any

import av

from streamscene.audio.cutter import Cutter, Hops, Tail
from streamscene.audio.pieces import Audio, Piece, Titled, length_s
from streamscene.errors import HopelessInputError, InputError
from streamscene.features import SAMPLE_RATE_HZ
from streamscene.live.clock import steady_s
from streamscene.live.naps import Naps, Turns
from streamscene.live.recorder import Recorder
from streamscene.live.ring import Hop, Offline, Outlook, Ring
from streamscene.net.backoff import Backoff
from streamscene.sources.base import STALL_S, Source

STOPPED = Offline("stopped", Outlook.ENDED)
_STEADY_S = 10.0  # a connection that lasted this long starts the back-off afresh
_STOP_POLL_S = 0.25  # how often a source that waits for room in the ring looks whether it is to stop
_BURST_WAIT_S = 2.0  # even a source that cannot wait gives the analysis this long to make room for a burst
_WATCH_S = 2.0  # stalls are looked for more often than this, unless the process itself is held up


class Feed:
    """One thread calls `run`. Another takes from `ring`, and may pause or stop it, and look for stalls."""

    def __init__(
        self, source: Source, wake: threading.Event, recorder: Recorder | None = None, cutter: Cutter | None = None
    ) -> None:
        self.source = source
        self.ring = Ring(wake)
        self.sample_rate_hz = SAMPLE_RATE_HZ  # of the latest audio
        self.recorder = recorder  # it may be replaced, and then ends its file with the next packet
        self._recording: Recorder | None = None  # the one that was last written to
        self._cutter = cutter or Cutter()
        self._alive_at = time.monotonic()  # of the last sample, or the start of the present or coming attempt
        self._watched_at = self._alive_at
        self.turns: Turns | None = None  # set while it is one of many, and is to nap
        self.paused = False  # while it is, nothing is recorded
        source.tap = self._record if recorder or not source.patient else None  # a reload may ask for a recorder

    def run(self) -> None:
        """Deliver until the source ends, fails for good or is stopped."""
        backoff = Backoff()
        while True:
            began_at = time.monotonic()
            self._alive_at = began_at
            offline = self._attempt()
            if self.source.stop.is_set():
                offline = STOPPED
            self._break_off(offline)
            if self._alive_at - began_at > _STEADY_S:
                backoff.reset()
            wait_s = backoff.next_wait_s()
            self._alive_at = time.monotonic() + wait_s  # waiting is no stall
            if offline.outlook is not Outlook.RETRYING:
                return
            if self.source.stop.wait(wait_s):
                return

    def stop(self) -> None:
        self.source.stop.set()
        self.source.interrupt()

    def interrupt_if_stalled(self, now: float) -> bool:
        """Give up a connection that has delivered nothing for STALL_S, and say so. `now` is monotonic time."""
        held_up_s = now - self._watched_at - _WATCH_S
        self._watched_at = now
        if held_up_s > 0 and self._alive_at < now:  # the source may have gone on sending, with nobody reading
            self._alive_at = min(now, self._alive_at + held_up_s)
        if now - self._alive_at < STALL_S:
            return False
        self._alive_at = now
        self.source.interrupt()
        return True

    def _record(self, packet: av.Packet[Any], frames: Sequence[av.AudioFrame]) -> None:
        recorder = None if self.paused else self.recorder
        if self._recording and self._recording is not recorder:
            self._recording.close()
        self._recording = recorder
        if recorder:
            recorder.write(packet, frames)

    def _attempt(self) -> Offline:
        """Connect once, deliver for as long as that lasts, and say why it is over."""
        source = self.source
        source.abandoned = False
        naps = Naps(source.stop)
        try:
            with closing(source.pieces()) as pieces:
                for piece in pieces:
                    if source.stop.is_set() or (source.abandoned and not source.patient):
                        break
                    self._deliver(piece)
                    if (turns := self.turns) and source.buffered and isinstance(piece, Audio):
                        naps.after(length_s(piece), turns)
        except HopelessInputError as error:
            return Offline(str(error), Outlook.FAILED)
        except InputError as error:
            return Offline(str(error), Outlook.FAILED if source.patient else Outlook.RETRYING)
        except Exception as error:  # one source's fault must not end the others; its text may hold the address
            outlook = Outlook.FAILED if source.patient else Outlook.RETRYING
            return Offline(f"it failed with {type(error).__name__}", outlook)
        finally:
            naps.end_turn()
        outlook = Outlook.ENDED if source.finite and not source.abandoned else Outlook.RETRYING
        return Offline("it has ended", outlook)

    def _deliver(self, piece: Piece) -> None:
        if isinstance(piece, Titled):
            self.ring.put(piece)
            return
        if isinstance(piece, Audio):
            self._alive_at = time.monotonic()
            self.sample_rate_hz = piece.sample_rate_hz
        for cut in self._cutter.cut(piece):
            if isinstance(cut, Hops):
                self._put_hops(cut)
            else:
                self.ring.put(cut)

    def _put_hops(self, hops: Hops) -> None:
        """Each hop is an item of its own, so that the ring's capacity bounds the audio in it."""
        for samples, reading in zip(hops.samples, hops.readings, strict=True):
            if self.source.patient:
                self._wait_for_room()
            else:
                self._wait_out_burst()
            self.ring.put(Hop(samples, arrived_s=steady_s(), reading=reading))

    def _wait_for_room(self) -> None:
        while self.ring.crowded:
            if self.source.stop.is_set():
                return
            self.ring.wait_until_taken(_STOP_POLL_S)
            self._alive_at = time.monotonic()

    def _wait_out_burst(self) -> None:
        deadline = time.monotonic() + _BURST_WAIT_S
        while self.ring.about_to_drop and time.monotonic() < deadline:
            if self.source.stop.is_set():
                return
            self.ring.wait_until_taken(_STOP_POLL_S)

    def _break_off(self, offline: Offline) -> None:
        if self._recording:
            self._recording.close()
        *_, tail = self._cutter.finish()  # no hop waits in a live stream's cutter
        assert isinstance(tail, Tail)
        if len(tail.samples):
            self.ring.put(tail)
        self.ring.put(offline)
