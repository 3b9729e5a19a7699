"""The buffer between a source and the analysis."""

import threading

import numpy as np

from streamscene.audio.cutter import Tail
from streamscene.audio.pieces import Titled
from streamscene.live.ring import CAPACITY, Hop, Offline, Outlook, Ring


def test_a_full_ring_counts_a_tail_and_keeps_the_latest_title_and_break():
    ring = Ring(threading.Event())
    hop = Hop(np.zeros(8000), 0)
    offline = Offline("reset", Outlook.RETRYING)
    for item in [Titled("old"), hop, Tail(np.zeros(4000)), offline, Titled("new"), *[hop] * CAPACITY]:
        ring.put(item)
    outage, kept_break, title, *hops = ring.take()
    assert (outage.seconds, kept_break, title, len(hops)) == (0.75, offline, Titled("new"), CAPACITY)
    ring.put(hop)
    assert len(ring.take()) == 1
