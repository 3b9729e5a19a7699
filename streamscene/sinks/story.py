"""What `demo` prints: what it hears as it goes, and at the end the scenes and categories that it found."""

from collections.abc import Iterator, Sequence
from datetime import UTC

from streamscene.effects.showing import is_shown
from streamscene.events import Category, Context, EffectStart, Event, Scene, Status
from streamscene.outputs.text import columns
from streamscene.sinks.console import ConsoleSink

_OPENING = "A made-up programme, in which three kinds of sound each come twice. Nothing is played aloud.\n\n"
_CLOSING = "\nNext, try `streamscene listen` on your microphone, or `streamscene analyze` on a recording.\n"


def _minutes(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))


class Story(ConsoleSink):
    def __init__(self, *, as_it_goes: bool) -> None:
        """Without `as_it_goes` it gives only the ending, as after the dashboard."""
        super().__init__(jsonl=False, windows=False, zone=UTC)
        self._as_it_goes = as_it_goes
        self._names: dict[int | None, str] = {}  # of the categories
        self._met: set[int | None] = set()
        self._context: int | None = None
        self._scenes: list[Scene] = []

    def text_lines(self, wanted: Sequence[Event]) -> list[bytes]:
        lines = [line for event in wanted if (line := self._line(event))]
        return [line.encode() for line in lines] if self._as_it_goes else []

    def _line(self, event: Event) -> str | None:
        match event:
            case Status(online=True):
                return _OPENING
            case EffectStart() if is_shown(event, ()):
                return f"  {_minutes(event.start_s)}  hears {event.effect}\n"
            case Context() if event.category != self._context:
                kind = "a kind of scene that it knows" if event.category in self._met else "a new kind of scene"
                self._met.add(event.category)
                self._context = event.category
                return f"  {_minutes(event.end_s)}    {kind}: {event.category_name}\n"
            case Category():
                self._names[event.category] = event.category_name
            case Scene():
                self._scenes.append(event)
        return None

    def sum_up(self) -> None:
        self.write([line.encode() for line in self._ending()])
        super().sum_up()

    def _ending(self) -> Iterator[str]:
        scenes = [(_minutes(one.start_s), _minutes(one.end_s), self._names[one.category]) for one in self._scenes]
        yield "\nScenes\n"
        yield from columns([("start", "end", "category"), *scenes], indent="  ")
        rows: list[Sequence[object]] = [("name", "scenes", "in all")]
        for id, name in self._names.items():
            if lengths_s := [scene.end_s - scene.start_s for scene in self._scenes if scene.category == id]:
                rows.append((name, len(lengths_s), _minutes(sum(lengths_s))))
        yield "\nCategories, found without labels\n"
        yield from columns(rows, indent="  ")
        yield _CLOSING
