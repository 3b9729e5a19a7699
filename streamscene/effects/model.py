"""A model file: plain arrays in NumPy's .npz container, never a pickle. docs/effects.md lists them."""

import zipfile
from collections.abc import Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamscene.effects.encoder import Encoder
from streamscene.effects.hmm import Hmms
from streamscene.errors import StreamsceneError
from streamscene.features import Floats
from streamscene.files import replacing

FORMAT_VERSION = 1
DEFAULT_MODEL = Path(__file__).parent.parent / "models" / "default.npz"
GENERAL_EFFECTS = ("speech", "music", "noise", "silence")
AMBIENT_EFFECTS = (
    *("noise", "silence", "rain", "wind", "sea_waves", "water", "fire", "birds", "crickets"),
    *("traffic", "engine", "train", "washing_machine", "vacuum", "frying", "dishes", "footsteps"),
)
COUNTER = "not_"  # a taught effect named not_dog holds back the events of dog
MAX_MODEL_BYTES = 256 * 2**20
Arrays = Mapping[str, NDArray[Any]]


class Model:
    """The encoder, each effect's HMMs and calibration, and each profile's projection.

    Effects stand in the order: the encoder's own, silence, then those that a user taught.
    """

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self.effects: tuple[str, ...] = tuple(arrays["effects"].tolist())
        self.taught_weights: Floats = arrays["taught_weights"]
        self.taught_bias: Floats = arrays["taught_bias"]
        self.built_in = len(self.effects) - len(self.taught_bias)
        self.activities = np.flatnonzero([effect not in AMBIENT_EFFECTS for effect in self.effects[: self.built_in]])
        self.calibration: Floats = arrays["calibration"]
        self.thresholds: Floats = arrays["thresholds"]
        self.enabled: NDArray[np.bool_] = arrays["enabled"]
        # On disk the last two axes are (effect or counter, effect).
        parts = (arrays[f"hmm_{part}"] for part in ("start", "transitions", "means", "variances"))
        self.hmms = Hmms(*(part.reshape(*part.shape[:-2], -1).astype(np.float32) for part in parts))
        self.vetoes = [
            (self.effects.index(name.removeprefix(COUNTER)), n)
            for n, name in enumerate(self.effects)
            if name.startswith(COUNTER)
        ]

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.arrays["trunk"].tobytes(), self.arrays["head"].tobytes())

    def projection(self, name: str) -> Floats:
        """The LDA (features + 1, dimensions) of a profile. Its last row is an offset."""
        if f"lda_{name}" not in self.arrays:
            raise StreamsceneError(f"the model has no projection {name!r}; fit one with `streamscene fit-scenes`")
        return self.arrays[f"lda_{name}"]

    def save(self, path: Path) -> None:
        with replacing(path) as part, part.open("wb") as file:
            np.savez(file, allow_pickle=False, **self.arrays)

    def __reduce__(self) -> tuple[type["Model"], tuple[Arrays]]:
        return Model, (self.arrays,)  # for worker processes: sessions cannot travel


def load_model(path: str | Path | None = None) -> Model:
    """The model in a file, or the one that ships with streamscene."""
    return _default_model() if path is None else _read(Path(path))


@cache
def _default_model() -> Model:
    return _read(DEFAULT_MODEL)


def _read(path: Path) -> Model:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_MODEL_BYTES:
                raise StreamsceneError(f"{path}: a model holds at most {MAX_MODEL_BYTES >> 20} MB")
        with np.load(path, allow_pickle=False) as file:
            arrays = dict(file)
        if arrays["format_version"] > FORMAT_VERSION:
            raise StreamsceneError(f"{path}: model format {arrays['format_version']} is too new; upgrade streamscene")
        return Model(arrays)
    except OSError as error:
        raise StreamsceneError(f"{path}: cannot read the model: {error.strerror}; check the path") from None
    except (zipfile.BadZipFile, KeyError, ValueError):
        raise StreamsceneError(f"{path}: not a whole streamscene model; make one with `streamscene train`") from None
