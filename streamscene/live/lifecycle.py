"""The states of a live stream, and what moves it between them.

| state   | samples arrive | Offline, RETRYING | Offline, ENDED | Offline, FAILED |
|---------|----------------|-------------------|----------------|-----------------|
| WAITING | ONLINE         | WAITING           | UNHEARD        | FAILED          |
| ONLINE  | ONLINE         | OFFLINE           | ENDED          | FAILED          |
| OFFLINE | ONLINE         | OFFLINE           | ENDED          | FAILED          |

ENDED, UNHEARD and FAILED are final.
"""

from enum import Enum, auto

from streamscene.live.ring import Offline, Outlook


class State(Enum):
    WAITING = auto()  # for its first samples
    ONLINE = auto()
    OFFLINE = auto()  # it has delivered, and may again
    ENDED = auto()
    UNHEARD = auto()  # it ended without ever delivering
    FAILED = auto()


_FINAL = (State.ENDED, State.UNHEARD, State.FAILED)


class Lifecycle:
    def __init__(self, offline_reason: str = "") -> None:
        self.state = State.WAITING
        self.offline_reason = offline_reason  # the latest cause of its not delivering; empty if none is known
        self.failure: str | None = None  # what to tell the user of a stream that is UNHEARD or FAILED

    @property
    def online(self) -> bool:
        return self.state is State.ONLINE

    @property
    def over(self) -> bool:
        return self.state in _FINAL

    def go_online(self) -> None:
        if not self.over:
            self.state = State.ONLINE

    def go_offline(self, offline: Offline) -> None:
        if self.over:
            return
        self.state = self._state_after(offline.outlook)
        if offline.outlook is Outlook.FAILED:
            self.failure = offline.reason
        elif self.state is State.UNHEARD:
            self.failure = self.offline_reason or "no samples arrived"  # the cause before this one, which only ended it
        self.offline_reason = offline.reason

    def _state_after(self, outlook: Outlook) -> State:
        if outlook is Outlook.FAILED:
            return State.FAILED
        if self.state is State.WAITING:
            return State.UNHEARD if outlook is Outlook.ENDED else State.WAITING
        return State.ENDED if outlook is Outlook.ENDED else State.OFFLINE
