"""What `train`, `fit-scenes` and `evaluate` share: their inputs and their output."""

import zipfile
from pathlib import Path

from streamscene.audio.folders import recordings
from streamscene.cli.targets import refuse_overwriting, refuse_unwritable
from streamscene.effects.model import MODELS, load_model, model_path
from streamscene.errors import InputError, StreamsceneError


def all_recordings(inputs: list[str]) -> list[Path]:
    """The recordings in files and folders. One input that cannot be read stops the command."""
    paths, problems = recordings(inputs)
    if problems:
        raise InputError(problems[0])
    for path in paths:
        if not Path(path).exists():
            raise InputError(f"{path}: no such file; check the path")
    return [Path(path) for path in paths]


def model_target(output: str, base: str | None) -> Path:
    """Where to write a model. Only a model of the user's own may be overwritten, and not the one built on."""
    path = Path(output)
    if path.exists():
        if not zipfile.is_zipfile(path) or path.resolve().parent == MODELS.resolve():
            raise StreamsceneError(f"{path}: it is there already, and not a model of yours; give -o another name")
        load_model(path)  # refuses any other zip file
    refuse_overwriting([path], [model_path(base)])
    refuse_unwritable(path)
    return path
