"""The learned frame encoder, run by onnxruntime on one thread.

Its trunk hears each hop alone. Its head hears a hop's summary among its neighbours', and gives
every effect a logit for each quarter of a second. Neither keeps state, so any hops can share a call.
"""

from typing import NamedTuple

import numpy as np
import onnxruntime

from streamscene.arrays import joined
from streamscene.features import Floats, level_db, spectra

FRAMES_PER_HOP = 2
PAST_HOPS = 6
FUTURE_HOPS = 1
CONTEXT_HOPS = PAST_HOPS + 1 + FUTURE_HOPS
_TRUNK_BATCH = 16  # keeps the activations in cache
_QUIETEST = 1e-5  # gives digital silence a logarithm


class Heard(NamedTuple):
    """What the trunk makes of each hop."""

    summary: Floats  # (n, 256), for the head
    embedding: Floats  # (n, 512): square roots, for scenes and for users' own effects
    quiet_spectrum: Floats  # (n, 64): the logarithm of each band in its quietest 40 ms
    level_db: Floats  # (n,)


def _session(graph: bytes) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def _keep_freed_memory() -> None:
    """Once glibc has freed a block this large it keeps smaller ones, instead of faulting each batch in anew."""
    np.empty(2**23, np.uint8)


class Encoder:
    def __init__(self, trunk: bytes, head: bytes) -> None:
        _keep_freed_memory()
        self._trunk = _session(trunk)
        self._head = _session(head)

    def mel(self, hops: Floats) -> Floats:
        """The mel magnitudes (n, 48, 64) that the trunk starts from."""
        return self._trunk.run(["mel"], {"spectra": spectra(hops)})[0]

    def hear(self, hops: Floats) -> Heard:
        """Run the trunk on one or more hops (n, 8000)."""
        batches = [
            self._trunk.run(["summary", "embedding", "quiet"], {"spectra": spectra(hops[at : at + _TRUNK_BATCH])})
            for at in range(0, len(hops), _TRUNK_BATCH)
        ]
        summary, embedding, quiet = map(joined, zip(*batches, strict=True))
        return Heard(summary, np.sqrt(embedding), np.log(quiet + _QUIETEST), level_db(hops))

    def logits(self, summaries: Floats, levels_db: Floats) -> Floats:
        """Frame logits (n, 2, effects), from each hop's context: summaries (n, 8, 256) and levels (n, 8)."""
        return self._head.run(["logits"], {"summaries": summaries, "levels_db": levels_db})[0]
