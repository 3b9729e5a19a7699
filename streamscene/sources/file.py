"""A recording, played at its own pace as if it were live."""

from pathlib import Path

from streamscene.audio.read import read_file
from streamscene.errors import HopelessInputError, InputError
from streamscene.net.redact import is_mistyped_address, redacted
from streamscene.sources.base import BLOCK_S, Pieces, Source


class PlayedFile(Source):
    finite = True
    patient = True

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path

    def pieces(self) -> Pieces:
        try:
            yield from self.paced(read_file(self._path, BLOCK_S, tap=self.tap, track=self.track))
        except InputError as error:
            raise HopelessInputError(self._explained(error)) from None

    def _explained(self, error: InputError) -> str:
        path = str(self._path)
        if is_mistyped_address(path):
            return f"{redacted(path)}: no such file; if it is an address, begin it with a scheme, such as http://"
        return f"{path}: {error}"
