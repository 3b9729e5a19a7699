"""What every live source has in common."""

import threading
import time
from collections.abc import Generator, Iterable

from streamscene.audio.decode import Tap
from streamscene.audio.pieces import Piece, length_s
from streamscene.audio.tracks import ANY_TRACK

BLOCK_S = 0.1
STALL_S = 10.0  # this long without a sample is offline
QUICK_START = {"analyzeduration": "500000", "max_probe_packets": "4"}  # FFmpeg probes for 0.5 s, not for its usual 5
Pieces = Generator[Piece]


class Source:
    """One thread owns a source and calls `pieces`, again after each failure. Others may only `interrupt` it."""

    finite = False  # when its audio ends, it is done
    patient = False  # it can be made to wait, so its audio is never dropped, and may come at any pace
    buffered = False  # a second of its audio can wait to be read

    def __init__(self) -> None:
        self.stop = threading.Event()
        self.abandoned = False  # set while the present connection is to be given up
        self.tap: Tap | None = None
        self.track = ANY_TRACK

    def pieces(self) -> Pieces:
        """Connect and deliver. Raises InputError, in words that hold no secret."""
        raise NotImplementedError

    def interrupt(self) -> None:
        """Give up the present connection. Closing a container from another thread would abort the process."""
        self.abandoned = True

    def paced(self, pieces: Iterable[Piece], speed: float = 1.0) -> Pieces:
        """The pieces, none before it would have finished playing."""
        due_at = None
        for piece in pieces:
            if due_at is None:  # playing starts with the first piece, however long that took to come
                due_at = time.monotonic()
            due_at += length_s(piece) / speed
            if self.stop.wait(max(0.0, due_at - time.monotonic())):
                return
            yield piece
