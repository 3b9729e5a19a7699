"""The buffer between a source's thread and the analysis."""

import threading
from collections import deque
from enum import Enum, auto
from typing import NamedTuple

from streamscene.audio.cutter import Dropout, Outage, Tail
from streamscene.audio.meter import NO_READING, Reading
from streamscene.audio.pieces import Titled
from streamscene.features import HOP_S, SAMPLE_RATE_HZ, Floats

CAPACITY = 60  # items, so 30 s of audio
_FELL_BEHIND = "the analysis fell behind; run fewer streams on this machine"


class Hop(NamedTuple):
    samples: Floats  # (8000,)
    arrived_s: float  # by the steady clock
    reading: Reading = NO_READING


class Outlook(Enum):
    """What is to be expected of a source that has ceased to deliver."""

    RETRYING = auto()
    ENDED = auto()  # it has no more to give, or was stopped
    FAILED = auto()  # no further attempt could succeed


class Offline(NamedTuple):
    reason: str
    outlook: Outlook


Item = Hop | Tail | Dropout | Outage | Titled | Offline


class Ring:
    """Holds CAPACITY items. When it is full the oldest is dropped, and its audio is reported as lost.

    Of the titles and the breaks that are dropped, the latest of each is still delivered.
    """

    def __init__(self, wake: threading.Event) -> None:
        """`wake` is set whenever there is something to take."""
        self._wake = wake
        self._lock = threading.Lock()
        self._taken = threading.Condition(self._lock)
        self._items: deque[Item] = deque()
        self._dropped_s = 0.0
        self._dropped_title: Titled | None = None
        self._dropped_break: Offline | None = None

    @property
    def crowded(self) -> bool:
        """A source that is able to wait should do so now."""
        return len(self._items) > CAPACITY // 2

    @property
    def about_to_drop(self) -> bool:
        """It is full, and has lost no audio yet."""
        return len(self._items) == CAPACITY and not self._dropped_s

    def wait_until_taken(self, most_s: float) -> None:
        with self._lock:
            if self._items:
                self._taken.wait(most_s)

    def put(self, item: Item) -> None:
        with self._lock:
            if len(self._items) == CAPACITY:
                self._drop_oldest()
            self._items.append(item)
        self._wake.set()

    def take(self) -> deque[Item]:
        """All the items, after an outage for any audio that was dropped."""
        if not self._items:
            return deque()
        with self._lock:
            items = self._items
            if self._dropped_title:
                items.appendleft(self._dropped_title)
            if self._dropped_break:
                items.appendleft(self._dropped_break)
            if self._dropped_s:
                items.appendleft(Outage(self._dropped_s, _FELL_BEHIND))
            self._items = deque()
            self._dropped_s = 0.0
            self._dropped_title = None
            self._dropped_break = None
            self._taken.notify()
        return items

    def _drop_oldest(self) -> None:
        match oldest := self._items.popleft():
            case Hop():
                self._dropped_s += HOP_S
            case Tail():
                self._dropped_s += len(oldest.samples) / SAMPLE_RATE_HZ
            case Outage():
                self._dropped_s += oldest.seconds
            case Titled():
                self._dropped_title = oldest
            case Offline():
                self._dropped_break = oldest
            case Dropout():
                pass  # the silence that fills it is in the hops
