"""The errors that a user can do something about. Each message names the cause and the way out."""

import difflib
from collections.abc import Iterable

_MAX_LISTED = 80  # names in one message: enough for all the built-in effects


class StreamsceneError(Exception):
    """A bad setting, model or label file, or an output that cannot be written."""


class InputError(StreamsceneError):
    """Audio that cannot be read. A live source tries again."""


class HopelessInputError(InputError):
    """Audio that trying again will not bring."""


def unknown(what: str, name: str, known: Iterable[str]) -> StreamsceneError:
    """The error for a name that is not among `known`, with the likeliest intended one."""
    choices = sorted(known)
    close = difflib.get_close_matches(name.lower(), choices, 1)
    if close:
        hint = f"did you mean {close[0]!r}?"
    elif len(choices) > _MAX_LISTED:
        hint = f"choose from {', '.join(choices[:_MAX_LISTED])}, ..."
    else:
        hint = f"choose from {', '.join(choices) or '(there are none)'}"
    return StreamsceneError(f"unknown {what} {name!r}; {hint}")
