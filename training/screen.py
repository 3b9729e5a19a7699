"""Drop from further sources' manifests the clips that are copies of the corpus's fold 4, which is for reporting.

python -m training.screen FOLDER...
"""

import csv
import sys
from pathlib import Path

import numpy as np
from scipy import fft

from training import vocabulary as words
from training.recordings import read, rows

LENGTH = 2**17
THINNING = 4  # only what lies under 2 kHz is compared
SAME = 0.12  # the peak of a cross-correlation: copies through MP3 reach 0.19 or more, unrelated recordings 0.07


def _whitened(spectrum: np.ndarray) -> np.ndarray:
    return spectrum / (np.abs(spectrum) + 1e-9)


def phases(path: str) -> np.ndarray:
    """Of the whitened sound's signs: with its sizes kept, any click would be a copy of any other."""
    samples = read(path)[:LENGTH]
    white = fft.irfft(_whitened(fft.rfft(samples, LENGTH)[: LENGTH // THINNING // 2 + 1]))
    return _whitened(fft.rfft(np.sign(white[: len(samples) // THINNING]), LENGTH // THINNING))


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
