"""Does the HMM across windows earn its place? The field recordings of places, with parts of it taken away.

python -m benchmarks.habits
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from benchmarks import row
from streamscene.effects.model import Model, load_model

WITHOUT = {
    "one window starts any event": {"evidence": 0.0, "rivals": (), "hidden_by": ()},
    "with rivals": {"evidence": 0.0},
    "with evidence across windows": {"rivals": (), "hidden_by": ()},
    "with both, as shipped": {},
}

if __name__ == "__main__":
    model = load_model()
    row("Tracker", "heard", "strays per hour")
    for name, changes in WITHOUT.items():
        habits = {effect: replace(habit, **changes) for effect, habit in zip(model.effects, model.habits, strict=True)}
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.npz")
            Model({**model.arrays, "habits": np.frombuffer(msgspec.json.encode(habits), np.uint8)}).save(path)
            figures = json.loads(subprocess.check_output([sys.executable, "-m", "benchmarks.field", "--model", path]))
        row(name, figures["heard"], round(figures["strays_per_hour"]))
