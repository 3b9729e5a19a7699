"""The memory that an export takes does not grow with the history."""

import tracemalloc

import pytest

from streamscene.cli import stored
from streamscene.cli.parser import parse
from streamscene.events import Effect, EffectStart, Scene
from tests.history.writing import timed, writer

SCENES = 2000
MOST_BYTES = 800_000  # the spans alone would take twice as much


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    with writer(folder) as own:
        for start_s in range(0, 60 * SCENES, 60):
            events = [
                EffectStart("a", "music", start_s, 0.9),
                Effect("a", "music", start_s, start_s + 60, 0.9),
                Scene("a", start_s, start_s + 60, {"music": 0.9}, start_s),
            ]
            own.process(map(timed, events))
    return folder


@pytest.mark.parametrize("format", ["jsonl", "csv", "dcase", "audacity", "vtt", "table", "airtime", "ffmetadata"])
def test_an_export_holds_few_rows_at_a_time(folder, tmp_path, format):
    args = parse(["history", "--data-dir", str(folder), "--format", format, "-o", str(tmp_path / "out")])
    stored.history(args)  # which loads its modules
    tracemalloc.start()
    try:
        stored.history(args)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < MOST_BYTES
    assert "music" in (tmp_path / "out").read_text()
