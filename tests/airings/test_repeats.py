import csv
import io

import numpy as np
import pytest
from pytest import approx

import streamscene
from streamscene.airings.repeats.archive import Shelf
from streamscene.airings.repeats.events import repeats
from streamscene.airings.repeats.keeper import TakeKeeper
from tests.airings.air import cut, on_air, tune, voice
from tests.running import cli, jsonl
from tests.sounds import RATE, ffmpeg, field, of, wav


def found(**recordings):
    shelf = Shelf()
    for name, samples in recordings.items():
        takes = []
        TakeKeeper(takes, 0.0).finish(samples, len(samples) / RATE)
        shelf.add(name, takes)
    events = [event for own in repeats(shelf, list(recordings)).values() for event in own]
    shelf.close()
    return events


def spans(events):
    return [(e.stream, e.item, approx(e.start_s, abs=0.2), approx(e.end_s, abs=0.2)) for e in of(events, "repeat")]


def test_items_are_numbered_by_count_across_recordings():
    rare, often = tune(0, 5), tune(1, 3)
    events = found(
        a=on_air(voice(0, 4), rare, voice(1, 7), often, voice(2, 4)),
        b=on_air(often, voice(3, 8), rare, voice(4, 8), often),
    )
    assert spans(events) == [("a", 2, 4, 9), ("a", 1, 16, 19), ("b", 1, 0, 3), ("b", 2, 11, 16), ("b", 1, 24, 27)]
    assert [event.count for event in events] == [2, 3, 3, 2, 3]


def test_adverts_in_changing_order_stay_apart_and_make_breaks():
    x, y, z = tune(0, 4), voice(0, 4), tune(1, 4)
    events = found(a=on_air(voice(1, 8), x, y, z, voice(2, 8), z, y, x, voice(3, 8), y, voice(4, 4)))
    assert [event.item for event in of(events, "repeat")] == [2, 1, 3, 3, 1, 2, 1]
    breaks = [(event.start_s, event.end_s, event.items) for event in of(events, "break")]
    assert breaks == [
        (approx(8, abs=0.2), approx(20, abs=0.2), (2, 1, 3)),
        (approx(28, abs=0.2), approx(40, abs=0.2), (3, 1, 2)),
    ]


def test_an_item_that_the_recording_cuts_off_is_a_part():
    item = tune(1, 8)
    events = found(a=on_air(voice(0, 4), item, voice(1, 8), item, voice(2, 8), cut(item, 0, 4)))
    assert [(event.item, event.partial) for event in events] == [(1, False), (1, False), (1, True)]


@pytest.mark.parametrize(
    "samples",
    [np.zeros(0), np.zeros(100), np.zeros(30 * RATE), 0.1 * np.sin(np.arange(30 * RATE) * 0.3927)],
    ids=["nothing", "a moment", "silence", "a tone"],
)
def test_what_has_nothing_to_know_it_by_does_not_repeat(samples):
    assert found(a=samples, b=samples) == []


def test_real_radio():
    (path,) = field("radio/")
    events = of(streamscene.analyze(path, repeats=True), "repeat")
    marks = [line.split() for line in path.with_suffix(".repeats.tsv").read_text().splitlines()]
    for item, name in enumerate(["fillA", "fillB", "fillC"], 1):
        starts_s = [float(start) for start, _, own in marks if own == name]
        assert [event.start_s for event in of(events, "repeat", item=item)] == approx(starts_s, abs=0.5)


def test_the_command_over_two_codecs_with_a_journal(tmp_path):
    x, y = tune(0, 5), tune(1, 4)
    first = wav(tmp_path / "in/a.wav", on_air(voice(0, 4), x, y, voice(1, 4)))
    second = wav(tmp_path / "b.wav", on_air(voice(2, 3), y, x, voice(3, 3)))
    options = [first.parent, "--repeats", "--resume", tmp_path / "journal"]
    assert "nothing aired more than once" in cli("analyze", *options).stdout

    ffmpeg("-i", second, "-b:a", "48k", tmp_path / "in/b.mp3")
    events = jsonl("analyze", *options, "--jobs", 2)
    assert [(event["item"], round(event["start_s"])) for event in of(events, "repeat")] == [
        (1, 4),
        (2, 9),
        (2, 3),
        (1, 7),
    ]
    assert "breaks: 2" in cli("analyze", *options).stdout
    rows = csv.DictReader(io.StringIO(cli("analyze", *options, "--format", "airtime").stdout))
    assert [float(row["break_s"]) for row in rows] == approx([9, 9], abs=0.3)
