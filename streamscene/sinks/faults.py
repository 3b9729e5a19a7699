"""Faults as sensors show them."""

from streamscene.events import Fault, FaultStart, StreamEvent
from streamscene.timeline.spans import fault_words


class OpenFaults:
    """One stream's. Several channels can be dead at once, and come back one by one."""

    def __init__(self) -> None:
        self._kinds: dict[str, str] = {}  # by the fault's words

    def take(self, event: StreamEvent) -> None:
        match event:
            case FaultStart():
                self._kinds[fault_words(event)] = event.fault
            case Fault():
                self._kinds.pop(fault_words(event), None)

    def has(self, kind: str) -> bool:
        return kind in self._kinds.values()

    @property
    def words(self) -> list[str]:
        return list(self._kinds)
