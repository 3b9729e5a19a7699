"""From each hop's symptoms to faults that start and end."""

from dataclasses import dataclass
from typing import NamedTuple

from streamscene.audio.symptoms import Findings, Symptom
from streamscene.events import Fault, FaultKind, FaultStart
from streamscene.features import HOP_S


class _Rule(NamedTuple):
    needed_s: float  # with the symptom, before the fault is announced
    doubt: float  # each hop without it until then takes back so many that had it
    pause_s: float  # without it, before the fault is over
    outlasts_quiet: bool  # it shows only while something sounds, so silence does not end it


_RULES = {
    FaultKind.DEAD_CHANNEL: _Rule(needed_s=5.0, doubt=2.0, pause_s=3.0, outlasts_quiet=True),
    FaultKind.OPPOSITE_PHASE: _Rule(needed_s=5.0, doubt=2.0, pause_s=3.0, outlasts_quiet=True),
    FaultKind.CLIPPING: _Rule(needed_s=1.5, doubt=0.2, pause_s=5.0, outlasts_quiet=False),
    FaultKind.LINE_UP_TONE: _Rule(needed_s=3.0, doubt=0.5, pause_s=2.0, outlasts_quiet=False),  # idents interrupt it
}


@dataclass
class _Case:
    start_s: float
    end_s: float  # of the last hop with the symptom
    evidence_s: float = 0.0
    absent_s: float = 0.0
    announced: bool = False


class FaultTracker:
    """For one run of audio."""

    def __init__(self, stream: str) -> None:
        self._stream = stream
        self._cases: dict[Symptom, _Case] = {}

    @property
    def is_idle(self) -> bool:
        """A hop without symptoms would change nothing."""
        return not self._cases

    def hear(self, at_s: float, findings: Findings) -> list[FaultStart | Fault]:
        """The events that the hop which starts at `at_s` decides."""
        events: list[FaultStart | Fault] = []
        for symptom in findings.symptoms:
            case = self._cases.setdefault(symptom, _Case(at_s, at_s))
            case.end_s = round(at_s + HOP_S, 3)
            case.evidence_s += HOP_S
            case.absent_s = 0.0
            if not case.announced and case.evidence_s >= _RULES[symptom.fault].needed_s:
                case.announced = True
                events.append(FaultStart(self._stream, symptom.fault.value, case.start_s, symptom.channel))
        for symptom in [symptom for symptom in self._cases if symptom not in findings.symptoms]:
            if not (findings.too_quiet and _RULES[symptom.fault].outlasts_quiet):
                events += self._miss(symptom)
        return events

    def finish(self, end_s: float) -> list[Fault]:
        """A fault that nothing has yet spoken against lasts to the end."""
        return [
            self._fault(symptom, case, case.end_s if case.absent_s else end_s)
            for symptom, case in self._cases.items()
            if case.announced
        ]

    def _miss(self, symptom: Symptom) -> list[Fault]:
        case, rule = self._cases[symptom], _RULES[symptom.fault]
        case.absent_s += HOP_S
        case.evidence_s -= rule.doubt * HOP_S
        if case.absent_s < rule.pause_s and (case.announced or case.evidence_s > 0):
            return []
        del self._cases[symptom]
        return [self._fault(symptom, case, case.end_s)] if case.announced else []

    def _fault(self, symptom: Symptom, case: _Case, end_s: float) -> Fault:
        return Fault(self._stream, symptom.fault.value, case.start_s, end_s, symptom.channel)
