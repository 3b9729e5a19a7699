"""A model file: plain arrays in NumPy's .npz container, never a pickle. docs/effects.md lists them."""

import zipfile
import zlib
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamscene.config import SHIPPED_MODELS
from streamscene.effects.encoder import Encoder
from streamscene.effects.habits import Habit, habits_in
from streamscene.effects.hmm import Hmms
from streamscene.effects.kinship import Kinship
from streamscene.errors import StreamsceneError
from streamscene.features import HOP_SAMPLES, Floats
from streamscene.files import replacing

FORMAT_VERSION = 2
MODELS = Path(__file__).parent.parent / "models"
DEFAULT_MODEL = MODELS / "default.npz"
GENERAL_EFFECTS = ("speech", "music", "noise", "silence")
AMBIENT_EFFECTS = (
    *("noise", "silence", "rain", "wind", "sea_waves", "water", "fire", "birds", "crickets"),
    *("traffic", "engine", "train", "washing_machine", "vacuum", "frying", "dishes", "footsteps"),
)
COUNTER = "not_"  # a taught effect named not_dog holds back the events of dog
READOUT_THRESHOLD = 0.5  # of taught effects and AudioSet's classes
BANK_SCALE = 512  # a model keeps its background's unit embeddings in bytes, multiplied by this
MAX_MODEL_BYTES = 256 * 2**20
Arrays = Mapping[str, NDArray[Any]]


class Calibration(NamedTuple):
    """From each effect's log likelihood ratio to the logit of its confidence."""

    slope: Floats
    offset: Floats


class NamedClasses(NamedTuple):
    """Readouts of the embedding for the AudioSet classes in use. A name that several classes share takes their best."""

    weights: Floats  # (512, classes), those of one name side by side
    bias: Floats
    first_columns: list[int]  # for each name


class Figures(NamedTuple):
    """NaN where it was not measured."""

    recall: float
    false_per_hour: float


class Veto(NamedTuple):
    effect: int
    by: int


class Model:
    """The encoder, each effect's HMMs and calibration, and each profile's projection.

    Effects stand in the order: the encoder's own, silence, those that a user taught, then the AudioSet classes
    that the settings name. The others among those classes are never computed.
    """

    def __init__(self, arrays: Arrays, named: tuple[str, ...] = ()) -> None:
        self.arrays = arrays
        self._named = named
        stored: list[str] = arrays["effects"].tolist()
        self.effects = (*stored, *named)
        self.taught_weights: Floats = arrays["taught_weights"]
        self.taught_bias: Floats = arrays["taught_bias"]
        self.built_in = len(stored) - len(self.taught_bias)
        self.silence = self.built_in - 1
        self.noise = stored.index("noise")
        self.activities = np.flatnonzero([effect not in AMBIENT_EFFECTS for effect in stored[: self.built_in]])
        self.thresholds: Floats = np.append(arrays["thresholds"], [READOUT_THRESHOLD] * len(named))
        self.enabled: NDArray[np.bool_] = np.append(arrays["enabled"], np.zeros(len(named), bool))
        self.habits: list[Habit] = habits_in(arrays, self.effects)
        self.kinship = Kinship(self.effects, self.habits, self.thresholds)
        self.named = self._named_classes() if named else None
        self.vetoes = [
            Veto(self.effects.index(name.removeprefix(COUNTER)), n)
            for n, name in enumerate(stored)
            if name.startswith(COUNTER) and name.removeprefix(COUNTER) in self.effects
        ]
        # A class is scored as silence is, whose HMMs pass a calibrated logit through unchanged.
        scored_as = [*range(len(stored)), *[self.silence] * len(named)]
        self.calibration = Calibration(*arrays["calibration"][:, scored_as])
        self.hmms = Hmms(
            start=_own_then_counters(arrays["hmm_start"][..., scored_as]),
            transitions=_own_then_counters(arrays["hmm_transitions"][..., scored_as]),
            means=_own_then_counters(arrays["hmm_means"][..., scored_as]),
            variances=_own_then_counters(arrays["hmm_variances"][..., scored_as]),
        )

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.arrays["trunk"].tobytes(), self.arrays["head"].tobytes())

    @cached_property
    def encoder_id(self) -> str:
        """Embeddings can be compared only if this is the same."""
        return f"{zlib.crc32(self.arrays['trunk'].data):08x}{zlib.crc32(self.arrays['head'].data):08x}"

    def check_encoder(self) -> None:
        """Refuse now, and not at the first audio, a model whose encoder is damaged."""
        try:
            self.encoder.hear(np.zeros((1, HOP_SAMPLES), np.float32))
        except Exception:  # onnxruntime's errors have no base of their own
            raise StreamsceneError("the model's encoder is damaged; make one with `streamscene train`") from None

    def is_same(self, other: Model) -> bool:
        """Whether it scores as the other does, though it may have been read again."""
        if self is other:
            return True
        if self.effects != other.effects or self.arrays.keys() != other.arrays.keys():
            return False
        return all(array.tobytes() == other.arrays[key].tobytes() for key, array in self.arrays.items())

    def figures(self, effect: int) -> Figures:
        """What was measured of an effect. AudioSet's classes have no figures of their own."""
        if effect >= len(self.arrays["figures"]):
            return Figures(np.nan, np.nan)
        return Figures(*self.arrays["figures"][effect].tolist())

    @cached_property
    def classes(self) -> dict[str, str]:
        """The AudioSet classes that can be named, with their full titles. Our own effects keep their names."""
        found: dict[str, list[str]] = {}
        if "classes" in self.arrays:
            for name, title in zip(self.arrays["classes"].tolist(), self.arrays["class_titles"].tolist(), strict=True):
                found.setdefault(name, []).append(title)
        own = set(self.arrays["effects"].tolist())
        return {name: "; ".join(titles) for name, titles in found.items() if name not in own}

    def naming(self, names: Iterable[str]) -> Model:
        """The model that also scores those of these names that are AudioSet classes."""
        wanted = {name for name in names if name not in self.effects and name in self.classes}
        if not wanted:
            return self
        return Model(self.arrays, tuple(sorted({*self._named, *wanted})))

    def _named_classes(self) -> NamedClasses:
        columns: list[int] = []
        first_columns = []
        for name in self._named:
            first_columns.append(len(columns))
            columns += np.flatnonzero(self.arrays["classes"] == name).tolist()
        weights = np.ascontiguousarray(self.arrays["class_weights"][:, columns], np.float32)
        return NamedClasses(weights, self.arrays["class_bias"][columns], first_columns)

    def projection(self, name: str) -> Floats:
        """The LDA (features + 1, dimensions) of a profile. Its last row is an offset."""
        if f"lda_{name}" not in self.arrays:
            raise StreamsceneError(f"the model has no projection {name!r}; fit one with `streamscene fit-scenes`")
        return self.arrays[f"lda_{name}"]

    def save(self, path: Path) -> None:
        with replacing(path, follow_link=True) as part, part.open("wb") as file:
            np.savez(file, allow_pickle=False, **self.arrays)

    def __reduce__(self) -> tuple[type[Model], tuple[Arrays, tuple[str, ...]]]:
        return Model, (self.arrays, self._named)  # for worker processes: sessions cannot travel


def _own_then_counters(stored: Floats) -> Floats:
    """On disk the last two axes are (own or counter, effect); `Hmms` wants them as one."""
    return np.ascontiguousarray(stored.reshape(*stored.shape[:-2], -1), np.float32)


def model_path(name: str | Path | None) -> Path:
    """The file that a user means: one of their own, or one that ships with streamscene, by its name."""
    if name is None:
        return DEFAULT_MODEL
    if name in SHIPPED_MODELS and not Path(name).is_file():
        return MODELS / f"{name}.npz"
    return Path(name)


def load_model(name: str | Path | None = None) -> Model:
    path = model_path(name)
    return _shipped(path) if path.parent == MODELS else _read(path)


@cache
def _shipped(path: Path) -> Model:
    return _read(path)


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
    except zipfile.BadZipFile, KeyError, ValueError, IndexError:
        raise StreamsceneError(f"{path}: not a whole streamscene model; make one with `streamscene train`") from None
