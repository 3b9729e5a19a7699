"""The names of the label formats, apart from `outputs.labels` so that settings and `--help` can list them."""

from enum import StrEnum


class LabelFormat(StrEnum):
    AUDACITY = "audacity"
    VTT = "vtt"
    DCASE = "dcase"
    CSV = "csv"
    FFMETADATA = "ffmetadata"
    CUE = "cue"
