"""What looks like a fault in one block of the original channels. Only symptoms that last make a fault."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamscene.audio.channels import Blocks
from streamscene.events import FaultKind
from streamscene.features import Floats

_LEAST_POWER = 10 ** (-55 / 10)  # under -55 dBFS, the channels cannot be told from their noise
_DEAD_POWER = 10 ** (-35 / 10)  # of the loudest channel's
_SURROUND_CHANNELS = range(5, 9)  # only their front pair is judged, since the others may rightly be silent

_LINE_UP_HZ = (400, 440, 800, 900, 1000)
_MISTUNING = 0.025  # also takes in 997 and 1020 Hz
_MAX_SINE_CREST = 4.0  # peak power over mean power: 2 for a clean sine, and over 8 for noise
_SINE_BINS = 2  # either side of the strongest; the main lobe of a Hann window
_SINE_PURITY = 0.95

_FULL_SCALE = 0.9  # from here on
_BAND = 0.2  # a lossy codec scatters clipped samples over about this much
_PILED_SHARE = 0.005  # of samples in the band at full scale
_PILED_RATIO = 0.8  # to those in the band below. In loud records that are limited but not clipped it is about 0.4
_FLAT_SHARE = 0.0005  # of samples inside flat tops at full scale
_TURNED_DOWN_FLAT_SHARE = 0.005  # the same lower down, where coarse samples are flat by chance
_FLATNESS = 1e-4  # 16 bits reach one step further down than up
_SHOULDER = 0.99  # of a flat top. A round one has more samples between this and itself than on it
_LEAST_FLAT_LEVEL = 0.1  # sound may have been turned down since it was clipped
_ASYMMETRY = 0.001  # it then still reaches as far up as down
_MAX_SQUARE_SLOPES = 0.05  # a square wave has hardly any samples between its tops


class Symptom(NamedTuple):
    fault: FaultKind
    channel: int | None = None  # from 1


class Findings(NamedTuple):
    """What one block shows."""

    symptoms: tuple[Symptom, ...] = ()
    too_quiet: bool = False  # to compare the channels


NO_FINDINGS = Findings()


def examine(blocks: Blocks, opposed: NDArray[np.bool], sample_rate_hz: int) -> list[Findings]:
    """Each block's findings. The sums clear nearly all blocks, so that their samples need no further pass."""
    findings = [NO_FINDINGS] * len(opposed)
    if opposed.shape[1] > 1:
        findings = list(map(_compared, blocks.power.tolist(), opposed.tolist(), strict=True))
    peak = np.maximum(blocks.highest, -blocks.lowest)
    swing = (blocks.highest - blocks.lowest) / 2
    may_be_sine = np.square(swing) < _MAX_SINE_CREST * blocks.power
    may_be_clipped = (peak >= _FULL_SCALE) | ((peak >= _LEAST_FLAT_LEVEL) & (peak - swing < _ASYMMETRY * peak))
    for block, channel in zip(*np.nonzero((may_be_sine | may_be_clipped) & (blocks.power > _LEAST_POWER)), strict=True):
        samples = blocks.samples[block, channel]
        sine_hz = _sine_hz(samples, sample_rate_hz) if may_be_sine[block, channel] else None
        if sine_hz is not None and any(abs(sine_hz - hz) <= _MISTUNING * hz for hz in _LINE_UP_HZ):
            findings[block] = _with(findings[block], FaultKind.LINE_UP_TONE)
        elif sine_hz is None and may_be_clipped[block, channel]:
            size = np.abs(samples)
            if _piles_up_at_full_scale(size) or _has_flat_tops(size, float(peak[block, channel])):
                findings[block] = _with(findings[block], FaultKind.CLIPPING)
    return findings


def _with(findings: Findings, fault: FaultKind) -> Findings:
    if Symptom(fault) in findings.symptoms:
        return findings
    return findings._replace(symptoms=(*findings.symptoms, Symptom(fault)))


def _compared(powers: list[float], opposed: list[bool]) -> Findings:
    """What the channels of one block say of each other."""
    if len(powers) in _SURROUND_CHANNELS:
        powers, opposed = powers[:2], opposed[:2]
    loudest = max(powers)
    if loudest < _LEAST_POWER:
        return Findings(too_quiet=True)
    if min(powers) >= _DEAD_POWER * loudest and not any(opposed):
        return NO_FINDINGS
    dead = [channel for channel, power in enumerate(powers, 1) if power < _DEAD_POWER * loudest]
    symptoms = [Symptom(FaultKind.DEAD_CHANNEL, channel) for channel in dead]
    phases = {is_opposed for channel, is_opposed in enumerate(opposed, 1) if channel not in dead}
    if len(phases) > 1:
        symptoms.append(Symptom(FaultKind.OPPOSITE_PHASE))
    return Findings(tuple(symptoms))


def _sine_hz(samples: Floats, sample_rate_hz: int) -> float | None:
    """The frequency of a block that is one steady sine."""
    power = np.square(np.abs(np.fft.rfft((samples - samples.mean()) * np.hanning(len(samples)))))
    strongest = int(power.argmax())
    if power[max(0, strongest - _SINE_BINS) : strongest + _SINE_BINS + 1].sum() < _SINE_PURITY * power.sum():
        return None
    return strongest * sample_rate_hz / len(samples)


def _piles_up_at_full_scale(size: Floats) -> bool:
    piled = _count(size, _FULL_SCALE, _FULL_SCALE + _BAND)
    if piled < _PILED_SHARE * len(size):
        return False
    return piled >= _PILED_RATIO * _count(size, _FULL_SCALE - _BAND, _FULL_SCALE)


def _has_flat_tops(size: Floats, peak: float) -> bool:
    on_top = size >= peak * (1 - _FLATNESS)
    flat = int(np.count_nonzero(on_top[:-2] & on_top[1:-1] & on_top[2:]))
    if flat < (_FLAT_SHARE if peak >= _FULL_SCALE else _TURNED_DOWN_FLAT_SHARE) * len(size):
        return False
    is_round = _count(size, _SHOULDER * peak, (1 - _FLATNESS) * peak) > flat
    is_square = _count(size, peak / 2, _SHOULDER * peak) < _MAX_SQUARE_SLOPES * flat
    return not (is_round or is_square)


def _count(size: Floats, least: float, beyond: float) -> int:
    return int(np.count_nonzero((size >= least) & (size < beyond)))
