"""Model files, the two that ship, and AudioSet's classes."""

import json
import subprocess

import numpy as np
import pytest

import streamscene
from streamscene.effects.model import MODELS, load_model
from tests.running import cli, jsonl, refused
from tests.sounds import ROOT, need, of, programme, real, room, wav

RELEASE_OF_FORMAT_1 = "3a200b5"


@pytest.fixture
def format_1(tmp_path):
    shown = subprocess.run(
        ["git", "show", f"{RELEASE_OF_FORMAT_1}:streamscene/models/default.npz"], cwd=ROOT, capture_output=True
    )
    need(shown.returncode == 0, "the git history")
    (tmp_path / "old.npz").write_bytes(shown.stdout)
    return tmp_path / "old.npz"


def test_a_model_of_format_1_scores_as_it_did_and_can_be_added_to(format_1, tmp_path):
    stored = json.loads((ROOT / "tests/stored/model-1.json").read_text())
    tape = wav(tmp_path / "a.wav", programme("MSAQ", 12))
    events = streamscene.analyze(tape, model=format_1, windows=True)
    scores = [[window.scores[effect] for effect in stored["effects"]] for window in of(events, "window")[::4]]
    np.testing.assert_allclose(scores, stored["scores"], atol=0.02)
    assert [[e.effect, e.start_s, e.end_s] for e in of(events, "effect")] == stored["events"]
    for n in range(3):
        clip = wav(tmp_path / "own" / "frog" / f"{n}.wav", real("frog", n=n))
    cli("train", tmp_path / "own", "--model", format_1, "-o", tmp_path / "more.npz")
    assert of(streamscene.analyze(clip, model=tmp_path / "more.npz"), "effect", effect="frog")
    assert "unknown effect 'sheep'" in refused("analyze", tape, "--model", format_1, "--enable", "sheep")


def test_the_open_model_is_named_in_options_and_in_settings(tmp_path):
    tape = wav(tmp_path / "a.wav", room(12, (4, real("dog"))))
    (tmp_path / "c.toml").write_text('model = "open"')
    by_option = jsonl("analyze", tape, "--model", "open")
    assert of(by_option, "effect", effect="dog") and by_option != jsonl("analyze", tape)
    assert jsonl("analyze", tape, "--config", tmp_path / "c.toml") == by_option
    assert "not a model of yours" in refused("train", tmp_path, "-o", MODELS / "open.npz")


def test_the_shipped_models_stay_under_twelve_megabytes():
    assert sum(path.stat().st_size for path in MODELS.iterdir()) < 12e6


def test_a_class_is_scored_only_when_it_is_named_and_changes_no_other_score(tmp_path):
    tape = wav(tmp_path / "a.wav", room(30, (3, real("sheep")), (20, real("frog", n=1))))
    usual, named = (jsonl("analyze", tape, "--windows", *more) for more in ([], ["--enable", "sheep,frog,jackhammer"]))
    for before, after in zip(of(usual, "window"), of(named, "window"), strict=True):
        assert after["scores"].keys() - before["scores"].keys() == {"sheep", "frog", "jackhammer"}
        assert before["scores"].items() <= after["scores"].items()
    starts_s = {
        name: [e["start_s"] for e in of(named, "effect", effect=name)] for name in ("sheep", "frog", "jackhammer")
    }
    assert starts_s == {"sheep": [pytest.approx(4, abs=2)], "frog": [pytest.approx(21, abs=2)], "jackhammer": []}


def test_every_one_of_the_521_classes_has_a_name_that_works():
    model = load_model()
    names = model.arrays["classes"].tolist()
    assert len(names) == 521 and {"chicken", "police_car_siren", "hi_hat", "inside"} <= set(names)
    analyzer = streamscene.Analyzer(16000, enable=names, windows=True)
    scores = max(of(analyzer.push(real("frog", 5)), "window"), key=lambda window: window.scores["frog"]).scores
    assert scores.keys() >= set(names) and scores["frog"] > 0.5 > scores["jackhammer"]


def test_each_stream_reports_only_the_classes_that_it_names(tmp_path):
    tape = wav(tmp_path / "a.wav", real("frog", 5))
    (tmp_path / "c.toml").write_text(
        f"mute = {{ TV = ['sheep'] }}\n[[streams]]\nname = 'a'\nsource = '{tape}'\n"
        f"[[streams]]\nname = 'b'\nsource = '{tape}'\nthresholds = {{ frog = 0.4 }}\n"
    )
    events = jsonl("listen", "--config", tmp_path / "c.toml")
    assert {event["stream"] for event in of(events, "effect", effect="frog")} == {"b"}


def test_effects_searches_the_classes():
    lines = cli("effects", "bell").stdout.splitlines()
    assert {"doorbell", "church_bells", "bicycle_bell", "cowbell"} <= {line.split()[0] for line in lines if line}
    assert "Chicken, rooster" in cli("effects", "rooster").stdout and "jackhammer" not in cli("effects").stdout
    assert "did you mean 'jackhammer'" in refused("effects", "jackhamer")
    assert "did you mean 'jackhammer'" in refused("analyze", ROOT / "README.md", "--enable", "jackhamer")
