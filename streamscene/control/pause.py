"""A stretch in which a live stream is not listened to. Its audio still comes, and only keeps the time."""

from dataclasses import dataclass

from streamscene.events import Controls

PAUSED = "paused"
OUTSIDE_HOURS = "outside its hours"


def pause_reason(controls: Controls) -> str | None:
    """Why a stream with these controls is not listened to, if it is not."""
    if controls.listening:
        return None
    return PAUSED if controls.paused else OUTSIDE_HOURS


@dataclass
class Pause:
    reason: str
    start_s: float
    lifted: bool = False  # it ends with the next hop, which may hold sound from before it was lifted
