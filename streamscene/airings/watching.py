"""The way in for those who may have no clips to watch, and then load nothing."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from streamscene.airings.loading import Watched


def watched_in(folder: str | None, complain: Callable[[str], None] | None = None) -> list[Watched]:
    """The listeners that the setting `watch` asks for: one, or none."""
    if folder is None:
        return []
    from streamscene.airings.loading import Watched

    return [Watched([folder], complain)]
