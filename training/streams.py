"""Compose the streams from which a model's projections learn what a change of scene is.

python -m training.streams SOURCES WORK/streams [--open]
"""

import argparse
import csv
import subprocess
import sys
import tempfile
from pathlib import Path

from training.programmes import compose_all, whole_songs
from training.recordings import REPORTING_FOLD, recording_of, rows

FILM_SEEDS = range(21, 25)
SEEDS = range(21, 31)
# Film scenes need every key effect. Where no open recording has one, these stand in.
STAND_INS = {"cheer": "applause", "car_crash": "glass_break", "car_racing": "engine"}


def write_corpus(corpus: Path, only_open: bool, folder: Path) -> None:
    """A manifest of the corpus's training folds, or of their open part."""
    kept = [row for row in rows(corpus) if int(row["fold"]) != REPORTING_FOLD]
    if only_open:
        kept = [row for row in kept if recording_of(row, "corpus").open]
        for label, stand_in in STAND_INS.items():
            kept += [row | {"label": label} for row in kept if row["label"] == stand_in]
    with (folder / "manifest.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(kept[0]))
        writer.writeheader()
        writer.writerows(row | {"path": Path(row["file"]).resolve()} for row in kept)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sources", type=Path, help="as for `training.gather`: the whole songs come from there")
    parser.add_argument("out", type=Path)
    parser.add_argument("--open", action="store_true", help="only audio that may be used commercially")
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        write_corpus(args.shared / "corpus", args.open, Path(folder))
        for seed in SEEDS:
            sets = ["radio", "home", "film"] if seed in FILM_SEEDS else ["radio", "home"]
            options = ["--corpus", folder, "--folds", "1", "2", "3", "--seed", str(seed), "--sets", *sets]
            compose = args.shared / "yardstick/compose.py"
            subprocess.run([sys.executable, compose, args.out / str(seed), *options], check=True)
        corpus = [recording_of(row, "corpus") for row in rows(Path(folder))]
        compose_all(whole_songs(args.sources, [0], args.open), corpus, args.out / "whole/radio")


if __name__ == "__main__":
    main()
