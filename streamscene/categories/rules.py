"""What a category does to an event: it labels it or mutes it. Live and for files alike."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from operator import itemgetter

from streamscene.categories.catalogue import Catalogue, KnownCategory
from streamscene.errors import StreamsceneError
from streamscene.events import Context, Effect, EffectStart, Scene
from streamscene.files import printable
from streamscene.makeup import plain_scene

Mute = Mapping[str, Sequence[str]]  # a category's name, in any case, or its id: the effects that are muted in it

MAX_NAME = 100  # characters


def checked_name(name: str) -> str:
    """A name that a user gives a category, without the spaces round it."""
    name = name.strip()
    if not 0 < len(name) <= MAX_NAME or name.isdecimal() or name != printable(name):
        raise StreamsceneError(f"a category's name is 1 to {MAX_NAME} printable characters, and not a number")
    return name


def rename(catalogue: Catalogue, category: KnownCategory, name: str) -> None:
    name = checked_name(name)
    namesake = catalogue.named(name)
    if namesake and namesake is not category:
        raise StreamsceneError(f"another category is called {name!r}; to join them use `categories merge`")
    catalogue.rename(category, name)


def labelled[Labelled: EffectStart | Effect | Scene | Context](
    event: Labelled, category: KnownCategory | None
) -> Labelled:
    if category is None:
        return event
    return replace(event, category=category.id, category_name=category.name)


def is_muted(mute: Mute, category: KnownCategory | None, effect: str) -> bool:
    if category is None:
        return False
    return any(effect in effects and category.goes_by(name) for name, effects in mute.items())


def labelled_scene(scene: Scene, category: KnownCategory | None, unusual: bool) -> Scene:
    """The scene as users see it, without its makeup."""
    return labelled(replace(plain_scene(scene), unusual=unusual), category)


def mostly_in[T](start_s: float, end_s: float, changes: Sequence[tuple[float, T]]) -> T:
    """What holds for most of a stretch, given since when each thing held, in order. The first has always held."""
    first = max(0, bisect_right(changes, start_s, key=itemgetter(0)) - 1)
    last = max(first + 1, bisect_left(changes, end_s, key=itemgetter(0)))
    edges_s = [start_s, *(at_s for at_s, _ in changes[first + 1 : last]), end_s]
    seconds: defaultdict[T, float] = defaultdict(float)
    for (_, thing), (from_s, to_s) in zip(changes[first:last], pairwise(edges_s), strict=True):
        seconds[thing] += to_s - from_s
    return max(seconds, key=seconds.__getitem__)
