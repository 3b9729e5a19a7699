"""What a category does to an event: it labels it, mutes it, or shows it to be unusual. Live and for files alike."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from streamscene.categories.catalogue import Catalogue, KnownCategory, Match
from streamscene.errors import StreamsceneError
from streamscene.events import Context, Effect, EffectStart, Scene
from streamscene.files import printable

Mute = Mapping[str, Sequence[str]]  # a category's name, in any case, or its id: the effects that are muted in it
_Labelled = TypeVar("_Labelled", bound=EffectStart | Effect | Scene | Context)

MAX_NAME = 100  # characters
LEAST_OTHER_SCENES = 7  # until so many others are known, nearly every scene is the first of its category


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


def labelled(event: _Labelled, category: KnownCategory | None) -> _Labelled:
    if category is None:
        return event
    return replace(event, category=category.id, category_name=category.name)


def is_muted(mute: Mute, category: KnownCategory | None, effect: str) -> bool:
    if category is None:
        return False
    return any(effect in effects and category.goes_by(name) for name, effects in mute.items())


def labelled_scene(scene: Scene, match: Match, catalogue: Catalogue, *, counted: bool) -> Scene:
    """The scene under the category that users see, and flagged if it is unusual.

    `counted` says whether the catalogue's numbers of scenes already include this one.
    """
    if match.category is None:
        return scene
    if _is_unusual(match.category, match.fair, catalogue, counted):
        scene = replace(scene, unusual=True)
    return labelled(scene, catalogue.public(match.category.id))


def _is_unusual(category: KnownCategory, fair: bool, catalogue: Catalogue, counted: bool) -> bool:
    """Whether a scene is unlike the others that are known: far from its category, or alone in one nobody named."""
    itself = 1 if counted else 0
    if catalogue.scene_count() - itself < LEAST_OTHER_SCENES:
        return False
    alone = category.scenes == itself
    return not fair or (alone and not category.pinned)
