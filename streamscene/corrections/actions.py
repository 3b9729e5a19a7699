"""Making and undoing corrections, for a running `listen` and the command line alike. Each says what it did."""

from collections.abc import Sequence

from streamscene.corrections.marks import ANY_SOUND, GUARDED_EFFECTS, GUARDED_HOLD_S, GUARDED_MARKS, Verdict
from streamscene.corrections.store import CorrectionStore, KeptEvent
from streamscene.effects.model import COUNTER, GENERAL_EFFECTS
from streamscene.effects.taught import MAX_EFFECTS, effect_name
from streamscene.errors import StreamsceneError

MAX_CORRECTIONS = 2_000
ENOUGH_EXAMPLES = 3
_RESERVED_NAMES = (ANY_SOUND, "noise", "silence", "other")


def latest(store: CorrectionStore, stream: str | None, effect: str | None, any_sound: bool = False) -> KeptEvent:
    """The last event of an effect. Without one, of any but speech and music, and with `any_sound` even of none."""
    passed_over = GENERAL_EFFECTS if any_sound else (*GENERAL_EFFECTS, ANY_SOUND)
    for event in reversed(store.events()):
        is_chosen = event.effect == effect if effect else event.effect not in passed_over
        if is_chosen and stream in (None, event.stream):
            return event
    where = f" in {stream}" if stream else ""
    raise StreamsceneError(f"there is no recent {effect or 'sound'}{where} to correct")


def judge(store: CorrectionStore, event: KeptEvent, verdict: Verdict) -> str:
    if event.effect == ANY_SOUND:
        raise StreamsceneError("that sound raised no effect, so it is neither wrong nor right; it can only be taught")
    _check_room(store, event)
    store.correct(event.number, verdict, event.taught)
    if verdict is Verdict.RIGHT:
        return f"{event.stream}: that was {event.effect}"
    reply = f"{event.stream}: that was not {event.effect}"
    if event.effect in GUARDED_EFFECTS:
        reply += f"; for safety it takes {GUARDED_MARKS} like marks to hold it back, for {GUARDED_HOLD_S:.0f} s at most"
    return reply


def teach(store: CorrectionStore, event: KeptEvent, typed_name: str) -> str:
    name = effect_name(typed_name)
    if not name or name.isdecimal() or name.startswith(COUNTER) or name in _RESERVED_NAMES:
        raise StreamsceneError(f"{typed_name!r} cannot be an effect's name; give one such as 'front door'")
    _check_room(store, event)
    others = [each.taught for each in store.corrections() if each.taught and each.number != event.number]
    if len({name, *others}) > MAX_EFFECTS:
        raise StreamsceneError(f"{MAX_EFFECTS} effects have been taught; undo one first")
    is_contradicted = event.effect == name and event.verdict is Verdict.WRONG
    store.correct(event.number, None if is_contradicted else event.verdict, name)
    examples = others.count(name) + 1
    if examples < ENOUGH_EXAMPLES:
        return f"{event.stream}: that was {name}; teach it {ENOUGH_EXAMPLES - examples} more to make it sure"
    return f"{event.stream}: that was {name}, which now has {examples} examples"


def undo(store: CorrectionStore, number: int | None) -> str:
    """All that was said of one event: by default, of the one that was corrected last."""
    chosen = [event for event in store.corrections() if number in (None, event.number)]
    if not chosen:
        raise StreamsceneError("there is no correction" + (" to undo" if number is None else f" of event {number}"))
    event = chosen[-1]
    store.correct(event.number, None, None)
    return f"{event.stream}: undone: {described(event)}"


def unteach(store: CorrectionStore, examples: Sequence[KeptEvent]) -> str:
    """Forget a taught effect. What else was said of its examples stays."""
    for event in examples:
        store.correct(event.number, event.verdict, None)
    return f"{examples[0].taught} is no longer taught"


def described(event: KeptEvent) -> str:
    """An event's correction in a few words, or nothing if it has none."""
    said = []
    if event.verdict:
        said.append(f"not {event.effect}" if event.verdict is Verdict.WRONG else f"really {event.effect}")
    if event.taught:
        said.append(f"is {event.taught}")
    return ", ".join(said)


def _check_room(store: CorrectionStore, event: KeptEvent) -> None:
    if event.corrected_unix is None and len(store.corrections()) >= MAX_CORRECTIONS:
        raise StreamsceneError(f"there are {MAX_CORRECTIONS} corrections; undo some first")
