"""Keeping one source going: its samples become hops in a ring, and it reconnects for ever."""

import threading
import time
from contextlib import closing

from streamscene.audio.conform import Conformer
from streamscene.audio.pieces import Audio, Lost, Piece
from streamscene.errors import HopelessInputError, InputError
from streamscene.features import SAMPLE_RATE_HZ
from streamscene.live.recorder import Recorder
from streamscene.live.ring import Hop, Offline, Ring, Tail
from streamscene.net.backoff import Backoff
from streamscene.sources.base import Source

_STEADY_S = 10.0  # a connection that lasted this long starts the back-off afresh


class Feed:
    def __init__(self, source: Source, wake: threading.Event, recorder: Recorder | None = None) -> None:
        self.source, self.ring, self._recorder = source, Ring(wake), recorder
        self.alive_at = time.monotonic()  # of the last sample, or the start of the present attempt
        self.sample_rate_hz = SAMPLE_RATE_HZ
        self._conformer = Conformer(SAMPLE_RATE_HZ)
        source.tap = recorder.write if recorder else None

    def deliver(self, piece: Piece) -> None:
        if isinstance(piece, Audio):
            self.alive_at, self.sample_rate_hz = time.monotonic(), piece.sample_rate_hz
            for hop in self._conformer.push(*piece):
                while self.source.patient and self.ring.crowded and not self.source.stop.wait(0.005):
                    self.alive_at = time.monotonic()
                self.ring.put(Hop(hop, time.time()))
            return
        if isinstance(piece, Lost) and not piece.filled:
            self.ring.put(Tail(self._conformer.finish()))
        self.ring.put(piece)

    def break_off(self, offline: Offline) -> None:
        if len(tail := self._conformer.finish()):
            self.ring.put(Tail(tail))
        self.ring.put(offline)

    def run(self) -> None:
        """The body of the source's thread."""
        backoff = Backoff()
        while True:
            began = self.alive_at = time.monotonic()
            offline = self._attempt()
            if self._recorder:
                self._recorder.close()
            self.break_off(offline)
            if self.alive_at - began > _STEADY_S:
                backoff.reset()
            wait_s = backoff.next_wait_s()
            self.alive_at = time.monotonic() + wait_s
            if offline.ended or self.source.stop.wait(wait_s):
                return

    def _attempt(self) -> Offline:
        source = self.source
        source.abandoned = False
        try:
            with closing(source.pieces()) as pieces:
                for piece in pieces:
                    if source.stop.is_set() or (source.abandoned and not source.patient):
                        break
                    self.deliver(piece)
            offline = Offline("it has ended", ended=source.finite and not source.abandoned)
        except InputError as error:
            hopeless = isinstance(error, HopelessInputError)
            offline = Offline(str(error), ended=hopeless, failed=hopeless)
        except Exception as error:  # one source's fault must not end the others; its text may hold the address
            offline = Offline(f"it failed with {type(error).__name__}", ended=source.patient, failed=source.patient)
        return Offline("stopped", ended=True) if source.stop.is_set() else offline
