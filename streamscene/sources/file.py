"""A recording, played at its own pace as if it were live."""

from pathlib import Path

from streamscene.audio.read import read_file
from streamscene.errors import HopelessInputError, InputError
from streamscene.net.address import redacted
from streamscene.sources.base import BLOCK_S, Pieces, Source


class PlayedFile(Source):
    finite = True
    patient = True

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path

    def pieces(self) -> Pieces:
        try:
            yield from self.paced(read_file(self._path, BLOCK_S, tap=self.tap))
        except InputError as error:
            shown = redacted(str(self._path))  # a mistyped address is taken for a path
            raise HopelessInputError(f"{shown}: {error}") from None
