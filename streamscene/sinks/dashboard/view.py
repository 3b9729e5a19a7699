"""What one person at the dashboard has chosen, is typing, and was last told."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass
class Question:
    """A line that is being typed."""

    text: str
    on_answer: Callable[[str], Awaitable[None]]
    answer: str = ""


class Reply(NamedTuple):
    text: str
    is_refusal: bool
    until: float  # by the monotonic clock


@dataclass
class View:
    stream: str
    has_keys: bool = True
    stream_was_chosen: bool = False  # until then, pages turn by themselves
    effect: str | None = None
    effects: list[str] = field(default_factory=list)  # while one is chosen, the lanes keep this order
    showing_help: bool = False
    question: Question | None = None
    reply: Reply | None = None
