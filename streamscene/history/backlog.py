"""Changes to the history's spans. They wait here until a commit has succeeded, however often one fails."""

from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from streamscene.history.database import History
from streamscene.makeup import Makeup
from streamscene.timeline.spans import Span

MAX_WAITING_ROWS = 50_000  # some 40 MB; beyond it the oldest are dropped, and counted


@dataclass(eq=False)
class Row:
    """A span's place in the history."""

    catalogue: str
    id: int | None = None  # None until it is written, and again if that is rolled back
    makeup: Makeup | None = None  # a scene's


class _Relabelling(NamedTuple):
    catalogue: str
    write: Callable[[], None]


class Backlog:
    def __init__(self, history: History) -> None:
        self._history = history
        self._spans: OrderedDict[Row, Span] = OrderedDict()
        self._ends_unix: dict[Row, float] = {}  # of rows that are stored, and have only grown
        self._relabellings: list[_Relabelling] = []
        self._added: list[Row] = []  # in the transaction that is open
        self.dropped = 0

    def __len__(self) -> int:
        return len(self._spans) + len(self._ends_unix) + len(self._relabellings)

    def put(self, row: Row, span: Span) -> None:
        self._ends_unix.pop(row, None)
        self._spans[row] = span
        if len(self._spans) > MAX_WAITING_ROWS:
            self._spans.popitem(last=False)
            self.dropped += 1

    def extend(self, row: Row, end_unix: float) -> None:
        if span := self._spans.get(row):
            self._spans[row] = replace(span, end_s=max(span.start_s, end_unix))
        elif row.id is not None:
            self._ends_unix[row] = end_unix

    def relabel(self, catalogue: str, write: Callable[[], None]) -> None:
        """Change the categories of stored rows in the open transaction, and again if that is rolled back."""
        self.relabel_later(catalogue, write)
        write()

    def relabel_later(self, catalogue: str, write: Callable[[], None]) -> None:
        """Change the categories of stored rows with the next commit."""
        self._relabellings.append(_Relabelling(catalogue, write))

    def rebase(self, catalogue: str, new_ids: Mapping[int, int]) -> None:
        """Follow a catalogue that another process has changed, in which some of our categories have new ids."""
        self._relabellings = [each for each in self._relabellings if each.catalogue != catalogue]
        for row, span in list(self._spans.items()):
            if row.catalogue == catalogue and span.category is not None and span.category in new_ids:
                self._spans[row] = replace(span, category=new_ids[span.category])

    def write(self) -> None:
        """Write all that waits in the open transaction. `committed` or `rolled_back` must follow."""
        for row, span in self._spans.items():
            if row.id is None:
                self._added.append(row)
            row.id = self._history.put(span, row.catalogue, row.id, row.makeup)
        for row, end_unix in self._ends_unix.items():
            assert row.id is not None
            self._history.extend(row.id, end_unix)
        for relabelling in self._relabellings:
            relabelling.write()

    def committed(self) -> None:
        self._spans.clear()
        self._ends_unix.clear()
        self._relabellings.clear()
        self._added.clear()

    def rolled_back(self) -> None:
        """SQLite will give the ids of the rows that were added to other rows."""
        for row in self._added:
            row.id = None
        self._added.clear()
