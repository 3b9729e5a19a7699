"""Pairs of peaks as numbers to look up: both frequencies, and the time between them."""

from typing import NamedTuple

import numpy as np

from streamscene.airings.prints import BINS, FRAMES_PER_S, Ints, Peaks

FAN = 40  # a stream's peak is paired with this many before it
_SPAN_FRAMES = 32
HASHES = BINS * BINS * _SPAN_FRAMES
_CLIP_FAN = 32  # fewer than a stream's, in which a voice may add peaks between the clip's
_CLIP_PEAKS_PER_S = 56
_LEAST_APART_FRAMES = 2  # the harmonics of one note are no news
_MOST_APART_BINS = 80  # a voice leaves some bands alone, and a pair must lie in one of them


class Landmarks(NamedTuple):
    hashes: Ints
    frames: Ints  # of the later peak
    ranks: Ints  # from 0, for the likeliest of its second to be heard again


def _as_later(peaks: Peaks) -> Ints:
    """A pair's hash is the sum of this, for its later peak, and of the next, for its earlier one."""
    return peaks.bins * (BINS * _SPAN_FRAMES) + peaks.frames


def _as_earlier(peaks: Peaks) -> Ints:
    return peaks.bins * _SPAN_FRAMES - peaks.frames


def stream_hashes(peaks: Peaks) -> Ints:
    """(n, FAN), for all peaks but the first FAN. A pair that lies too far apart gets some other pair's hash."""
    earlier = _as_earlier(peaks)
    fans = np.ndarray((len(earlier) - FAN, FAN), earlier.dtype, earlier, strides=2 * earlier.strides)
    hashes = _as_later(peaks)[FAN:, None] + fans
    hashes &= HASHES - 1
    return hashes


def ranks_within(groups: Ints, order: Ints) -> Ints:
    """Each member's place in its group, from 0. `order` sorts the members by group, and then by merit."""
    in_order = groups[order]
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order)) - np.searchsorted(in_order, in_order)
    return ranks


def clip_landmarks(peaks: Peaks, most_per_s: int) -> Landmarks:
    """The pairs of a clip's highest peaks."""
    half_seconds = peaks.frames // (FRAMES_PER_S // 2)
    peak_ranks = ranks_within(half_seconds, np.lexsort((-peaks.heights, half_seconds)))
    places = np.flatnonzero(peak_ranks < _CLIP_PEAKS_PER_S // 2)
    peaks = peaks.at(places)
    peak_ranks = peak_ranks[places]

    later = np.arange(len(places))[:, None]
    earlier = np.maximum(later - np.arange(1, _CLIP_FAN + 1), 0)
    apart_frames = peaks.frames[later] - peaks.frames[earlier]
    usable = (apart_frames >= _LEAST_APART_FRAMES) & (apart_frames < _SPAN_FRAMES)
    usable &= np.abs(peaks.bins[later] - peaks.bins[earlier]) <= _MOST_APART_BINS
    usable &= places[later] - places[earlier] <= _CLIP_FAN
    usable &= np.arange(_CLIP_FAN) < later
    later, earlier = np.nonzero(usable)[0], earlier[usable]

    frames = peaks.frames[later]
    whole_seconds = frames // FRAMES_PER_S
    weaker_ranks = np.maximum(peak_ranks[later], peak_ranks[earlier])
    ranks = ranks_within(whole_seconds, np.argsort(whole_seconds * _CLIP_PEAKS_PER_S + weaker_ranks, kind="stable"))
    kept = ranks < most_per_s
    hashes = _as_later(peaks)[later] + _as_earlier(peaks)[earlier]
    return Landmarks(hashes[kept].astype(np.int32), frames[kept].astype(np.int32), ranks[kept].astype(np.int16))
