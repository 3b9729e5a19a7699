"""Cut the further sources into a folder like the corpus's: short 16 kHz clips and a manifest.csv.

python -m training.gather SOURCES OUT

SOURCES holds each source of further.csv: a Debian package unpacked under its name, or a repository checked out as
OWNER+NAME. Those that are not there are passed over.
"""

import argparse
import csv
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
from scipy import signal

from streamscene.audio.folders import walk
from streamscene.features import SAMPLE_RATE_HZ
from training import vocabulary
from training.recordings import rows

PIECE_S = 10
BY_NAME = "by name"
COLUMNS = ["path", "label", "group", "fold", "source", "source_path", "licence"]


def pieces(path: Path, count: int, channel: str) -> Iterator[np.ndarray]:
    """Up to `count` stretches, spread evenly over the file. `channel` counts from 1, or is empty for the mean."""
    with soundfile.SoundFile(path) as file:
        size = PIECE_S * file.samplerate
        count = max(1, min(count, file.frames // size))
        for n in range(count):
            if count > 1 or file.frames > 6 * size:
                file.seek(int((n + 0.5) * (file.frames - size) / count))
            block = file.read(size, dtype="float32", always_2d=True)
            samples = block[:, int(channel) - 1] if channel else block.mean(axis=1)
            yield signal.resample_poly(samples, SAMPLE_RATE_HZ, file.samplerate)


def label_by_name(path: Path) -> str:
    for pattern, effect in vocabulary.FILE_NAMES.items():
        if re.search(pattern, path.stem.lower()):
            return effect
    return ""


def group_of(path: Path, rule: dict[str, str]) -> str:
    """Clips of one original recording, speaker or pack share a group."""
    if rule["group"] == "freesound":
        return "freesound_" + path.stem.split("-")[1]
    if rule["group"] == "file":
        return f"{rule['source']}/{path.parent.name}/{path.stem}"
    return f"{rule['source']} {rule['group']}"


def files_of(folder: Path, rule: dict[str, str]) -> list[Path]:
    every = (Path(path) for path in walk(str(folder)))
    found = [path for path in every if re.search(rule["pattern"], path.relative_to(folder).as_posix())]
    if rule["most_files"]:
        return found[:: -(-len(found) // int(rule["most_files"]))]
    return found


def gather(sources: Path, out: Path, corpus: Path) -> Iterator[dict[str, str]]:
    in_corpus = {row["group"] for row in rows(corpus)}
    with Path(__file__).with_name("further.csv").open(newline="", encoding="utf-8") as file:
        rules = list(csv.DictReader(file))
    count = 0
    for rule in rules:
        folder = sources / rule["source"].replace("/", "+")
        if not folder.is_dir():
            continue
        for path in files_of(folder, rule):
            group = group_of(path, rule)
            if group in in_corpus:
                continue
            try:
                found = list(pieces(path, int(rule["pieces"]), rule["channel"]))
            except soundfile.SoundFileError:
                continue
            for samples in found:
                if len(samples) < SAMPLE_RATE_HZ // 5 or samples.std() < 1e-5:
                    continue
                count += 1
                soundfile.write(out / f"{count}.flac", samples / max(1, np.abs(samples).max()), SAMPLE_RATE_HZ)
                yield rule | {
                    "path": f"{count}.flac",
                    "label": label_by_name(path) if rule["label"] == BY_NAME else rule["label"],
                    "group": group,
                    "source_path": path.relative_to(folder).as_posix(),
                }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sources", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    args = parser.parse_args()
    args.out.mkdir(parents=True)
    with (args.out / "manifest.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, COLUMNS, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(gather(args.sources, args.out, args.shared / "corpus"))


if __name__ == "__main__":
    main()
