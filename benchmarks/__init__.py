"""Measurements. Each module is a command: python -m benchmarks.NAME. They need ../shared."""

import json
import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
SHARED = Path(__file__).resolve().parents[2] / "shared"
WORK = Path(os.environ.get("STREAMSCENE_WORK", "build/benchmarks"))
COMMAND = [sys.executable, "-m", "streamscene"]
sys.path.append(str(SHARED / "yardstick"))


def composed(folds: Sequence[int] = (4,), seed: int = 0) -> Path:
    """The yardstick's sets, composed once."""
    folder = WORK / f"folds-{'-'.join(map(str, folds))}-seed-{seed}"
    if not (folder / "covered" / "covered-7.scenes.tsv").exists():
        options = ["--seed", str(seed), "--folds", *map(str, folds)]
        subprocess.run([sys.executable, SHARED / "yardstick/compose.py", folder, *options], check=True)
    return folder


def events(*args: object) -> list[dict[str, Any]]:
    command = [*COMMAND, "analyze", *map(str, args), "--format", "jsonl"]
    return list(map(json.loads, subprocess.check_output(command).splitlines()))


def scored(folder: Path, found: Iterable[dict[str, Any]]) -> dict[str, Any]:
    from score import read_events, score

    return score(folder, read_events(map(json.dumps, found)))


def yamnet() -> Any:
    import peer

    return peer.Yamnet()


def row(*cells: object) -> None:
    """A line of a Markdown table."""
    print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)
