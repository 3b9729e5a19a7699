"""The built package, outside the checkout."""

import json
import os
import subprocess
import sys

import pytest

from tests.sounds import ROOT, need, of, program


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_it_installs_and_runs_the_demo_elsewhere(tmp_path, way):
    env = {key: value for key, value in os.environ.items() if key not in ("VIRTUAL_ENV", "UV_PYTHON", "PYTHONPATH")}

    def uv(*args):
        subprocess.run([program("uv"), "-q", *args], check=True, cwd=tmp_path, env=env)

    if way == "wheel":
        uv("build", "--wheel", "--python", sys.executable, "-o", ".", ROOT)
    else:
        need((ROOT / ".git").exists(), "a git checkout")
    uv("venv", "--python", sys.executable)
    uv("pip", "install", next(tmp_path.glob("*.whl")) if way == "wheel" else f"git+{ROOT.as_uri()}")
    command = [tmp_path / ".venv/bin/streamscene"]
    lines = subprocess.check_output([*command, "demo", "--speed", "1000", "--format", "jsonl"], cwd=tmp_path, env=env)
    assert len(of(list(map(json.loads, lines.splitlines())), "scene")) >= 4
    assert list((tmp_path / ".venv").rglob("timeline.js"))
