"""The buffer between a source's thread and the analysis."""

import threading
from collections import deque
from typing import NamedTuple

from streamscene.audio.pieces import Lost, Titled
from streamscene.features import HOP_S, Floats

CAPACITY = 60  # items, so 30 s of audio


class Hop(NamedTuple):
    samples: Floats  # (8000,)
    arrived_unix: float


class Tail(NamedTuple):
    """The samples after the last whole hop, when the audio breaks off."""

    samples: Floats


class Offline(NamedTuple):
    reason: str
    ended: bool = False  # for good
    failed: bool = False


Item = Hop | Tail | Lost | Titled | Offline


class Ring:
    """Holds CAPACITY items. When it is full the oldest is dropped, and its audio is reported as lost."""

    def __init__(self, wake: threading.Event) -> None:
        self._items: deque[Item] = deque()
        self._lock, self._wake = threading.Lock(), wake
        self._dropped_s = 0.0

    @property
    def crowded(self) -> bool:
        """A source that is able to wait should do so now."""
        return len(self._items) > CAPACITY // 2

    def put(self, item: Item) -> None:
        with self._lock:
            if len(self._items) == CAPACITY:
                oldest = self._items.popleft()
                if isinstance(oldest, Hop) or (isinstance(oldest, Lost) and not oldest.filled):
                    self._dropped_s += HOP_S if isinstance(oldest, Hop) else oldest.seconds
            self._items.append(item)
        self._wake.set()

    def take(self) -> deque[Item]:
        if not self._items:
            return deque()
        with self._lock:
            items, self._items = self._items, deque()
            if self._dropped_s:
                items.appendleft(Lost(self._dropped_s, "the analysis fell behind; run fewer streams on this machine"))
            self._dropped_s = 0.0
        return items
