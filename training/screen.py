"""Drop from further sources' manifests the clips that are copies of the corpus's fold 4, which is for reporting.

python -m training.screen FOLDER...
"""

import csv
import sys
from pathlib import Path

import numpy as np
import soundfile
from scipy import fft

from training import vocabulary as words
from training.recordings import rows

LENGTH = 2**17
SAME = 0.12  # the peak of a phase-only cross-correlation; unrelated recordings stay far below


def phases(path: str) -> np.ndarray:
    spectrum = fft.rfft(soundfile.read(path, dtype="float32")[0][:LENGTH], LENGTH)[: LENGTH // 8 + 1]
    return spectrum / (np.abs(spectrum) + 1e-9)


def family(label: str) -> str:
    """Copies are looked for among labels that one sound could have been given."""
    label = words.RENAMED.get(label, label)
    if label in ("", "kitchen", "noise", "thunder", *words.BACKGROUND):
        return "ambience"
    return {"cheer": "applause", "explosion": "gunshot", "fireworks": "gunshot"}.get(label, label)


if __name__ == "__main__":
    reported: dict[str, list[np.ndarray]] = {}
    for row in rows(Path("../shared/corpus")):
        if row["fold"] == "4":
            reported.setdefault(family(row["label"]), []).append(phases(row["file"]).conj())
    stacks = {name: np.array(found) for name, found in reported.items()}
    for folder in map(Path, sys.argv[1:]):
        every = list(rows(folder))
        kept = [
            row
            for row in every
            if family(row["label"]) not in stacks
            or np.abs(fft.irfft(stacks[family(row["label"])] * phases(row["file"]))).max() < SAME
        ]
        with open(folder / "manifest.csv", "w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, [key for key in every[0] if key != "file"], extrasaction="ignore")
            writer.writeheader()
            writer.writerows(kept)
        print(folder, len(every) - len(kept), "dropped")
