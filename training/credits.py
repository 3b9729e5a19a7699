"""Write the credits of the open model's recordings, which their licences ask for.

python -m training.credits WORK/further
"""

import csv
import sys
from collections import defaultdict
from pathlib import Path

from streamscene.effects.model import MODELS
from training.recordings import REPORTING_FOLD, recording_of, rows

if __name__ == "__main__":
    folders = {"corpus": Path("../shared/corpus"), "pool": Path("../shared/pool"), "further": Path(sys.argv[1])}
    authors: dict[tuple[str, str], list[str]] = defaultdict(list)
    for origin, folder in folders.items():
        for row in rows(folder):
            recording = recording_of(row, origin)
            if recording.open and recording.fold != REPORTING_FOLD:
                authors[row["source"], row["licence"]].append(row.get("author") or "as the source credits them")
    with (MODELS / "CREDITS.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["github_repository_or_debian_package", "stated_licence", "clips", "authors"])
        for (source, licence), own in sorted(authors.items()):
            writer.writerow([source, licence, len(own), "; ".join(sorted(set(own)))])
