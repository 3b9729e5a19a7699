"""`corrections`: list, make and undo them. A running `listen` follows within a second or two."""

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import datetime, tzinfo

from streamscene.cli import complain
from streamscene.cli.settings import settings
from streamscene.corrections import actions
from streamscene.corrections.marks import ANY_SOUND, Verdict
from streamscene.corrections.store import CorrectionStore, KeptEvent
from streamscene.effects.model import GENERAL_EFFECTS
from streamscene.effects.taught import effect_name
from streamscene.errors import StreamsceneError, unknown
from streamscene.files import printable
from streamscene.history.database import default_data_dir
from streamscene.outputs.text import columns
from streamscene.timeline.periods import zone_named


def corrections(args: Namespace) -> None:
    config = settings(args)
    data_dir = config.data_dir or default_data_dir()
    with closing(CorrectionStore(data_dir)) as store:
        if store.path is None:
            raise StreamsceneError(f"no event is kept in {data_dir}; run `streamscene listen`, or give its --data-dir")
        if args.stream and args.stream not in (streams := {event.stream for event in store.events()}):
            raise unknown("stream", args.stream, streams)
        if args.action in ("list", "recent"):
            _show(store, args, zone_named(config.timezone))
            return
        with store.transaction():
            replies = list(_act(store, args))
    for reply in replies:
        print(printable(reply))


def _show(store: CorrectionStore, args: Namespace, zone: tzinfo) -> None:
    """Words choose effects. Recent speech and music are shown only if they are asked for."""
    events = store.corrections() if args.action == "list" else store.events()
    events = [event for event in events if args.stream in (None, event.stream)]
    if args.words:
        events = [event for event in events if event.effect in args.words or event.taught in args.words]
    elif args.action == "recent":
        events = [event for event in events if event.effect not in GENERAL_EFFECTS]
    if args.action == "recent":
        events = events[-args.count :]
    if not events:
        complain("there are no such events" if args.words or args.action == "recent" else "there are no corrections")
        return
    rows: list[Sequence[object]] = [("event", "start", "stream", "effect", "confidence", "correction")]
    for event in events:
        start = f"{datetime.fromtimestamp(event.start_unix, zone):%Y-%m-%d %H:%M:%S}"
        confidence = "-" if event.effect == ANY_SOUND else f"{event.confidence:.2f}"
        rows.append((event.number, start, event.stream, event.effect, confidence, actions.described(event)))
    sys.stdout.writelines(columns(rows))


def _act(store: CorrectionStore, args: Namespace) -> Iterator[str]:
    if args.action == "undo":
        for word in args.words or [None]:
            yield _undo(store, word)
    elif args.action == "teach":
        if not args.words:
            raise StreamsceneError("write `streamscene corrections teach NAME EVENT...`, with quotes round any spaces")
        name, *words = args.words
        replies = [actions.teach(store, _event(store, word, args), name) for word in words or [None]]
        yield replies[-1]
    else:
        for word in args.words or [None]:
            event = _event(store, word, args)
            yield f"{actions.judge(store, event, Verdict(args.action))} (event {event.number})"


def _undo(store: CorrectionStore, word: str | None) -> str:
    if word is None or word.isdecimal():
        return actions.undo(store, None if word is None else int(word))
    examples = [event for event in store.corrections() if event.taught == effect_name(word)]
    if not examples:
        raise unknown("taught effect", word, store.taught())
    return actions.unteach(store, examples)


def _event(store: CorrectionStore, word: str | None, args: Namespace) -> KeptEvent:
    """The event of this number, or the last of this effect, or else the last of all."""
    events = store.events()
    if word is not None and word.isdecimal():
        for event in events:
            if event.number == int(word):
                return event
        raise StreamsceneError(f"there is no event {word}; see `streamscene corrections recent`")
    if word is not None and word not in (effects := {event.effect for event in events}):
        raise unknown("recent effect", word, effects)
    return actions.latest(store, args.stream, word, any_sound=args.action == "teach")
