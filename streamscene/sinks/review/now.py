"""What is going on in each stream. It is kept up from events alone, so it costs no work for each window."""

from collections.abc import Collection
from dataclasses import dataclass, field

from streamscene import events
from streamscene.effects.showing import is_shown
from streamscene.timeline.spans import fault_words

_DEAD_AIR = "dead air"


@dataclass
class StreamNow:
    online: bool = False
    reason: str = "connecting"
    scene: events.Context | None = None
    sounding: dict[str, events.EffectStart] = field(default_factory=dict)  # by effect
    airing: set[str] = field(default_factory=set)  # watched clips
    activity: bool = False
    title: str = ""
    faults: set[str] = field(default_factory=set)  # in words
    news: int = 0  # counts the events, any of which may have changed what the history holds

    def take(self, event: events.StreamEvent) -> None:
        self.news += 1
        match event:
            case events.EffectStart():
                self.sounding[event.effect] = event
            case events.Effect():
                self.sounding.pop(event.effect, None)
            case events.MatchStart():
                self.airing.add(event.clip)
            case events.Match():
                self.airing.discard(event.clip)
            case events.Context():
                self.scene = event
            case events.Scene():
                if self.scene and self.scene.start_s < event.end_s:
                    self.scene = None
            case events.Status():
                self.online, self.reason = event.online, event.reason
            case events.Activity():
                self.activity = event.on
            case events.Title():
                self.title = event.title
            case events.DeadAir(on=True):
                self.faults.add(_DEAD_AIR)
            case events.DeadAir():
                self.faults.discard(_DEAD_AIR)
            case events.FaultStart():
                self.faults.add(fault_words(event))
            case events.Fault():
                self.faults.discard(fault_words(event))

    def shown(self, asked_for: Collection[str]) -> dict[str, object]:
        return vars(self) | {"sounding": [start for start in self.sounding.values() if is_shown(start, asked_for)]}
