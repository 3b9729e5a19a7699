"""`train`, `fit-scenes`, `evaluate`, `effects` and model files."""

import json
import shutil

import numpy as np
import pytest

import streamscene
from streamscene.audio import synth
from streamscene.effects.model import DEFAULT_MODEL, load_model
from tests.running import cli, refused
from tests.sounds import clips, of, programme, real, room, wav


def chime(notes_hz, take):
    rng = np.random.default_rng(take)
    notes = [(0.35 * n, synth.struck(1.2, hz, 0.4, [(1, 1), (2.76, 0.4)])) for n, hz in enumerate(notes_hz)]
    return room(
        3, (rng.uniform(0.1, 0.5), rng.uniform(0.03, 0.1) * synth.placed(2.3, notes)), level=rng.uniform(5e-4, 3e-3)
    )


OURS, THEIRS = [1568, 1245, 1865], [620, 490]


def starts(path, model, effect):
    return [e.start_s for e in of(streamscene.analyze(path, model=model), "effect", effect=effect)]


def test_a_chime_is_taught_from_five_clips_and_nothing_else_changes(tmp_path):
    for take in range(5):
        wav(tmp_path / "own" / "Front Door" / f"{take}.wav", chime(OURS, take))
    model = tmp_path / "model.npz"
    assert cli("train", tmp_path / "own", "-o", model).stdout.splitlines()[1].split()[:4] == [
        "front_door",
        "5",
        "1.00",
        "1.00",
    ]
    day = wav(
        tmp_path / "day.wav", np.concatenate([room(10), chime(OURS, 6), room(10), chime(THEIRS, 7), programme("MSA")])
    )
    assert starts(day, model, "front_door") == [pytest.approx(10, abs=1)]
    before, after = (of(streamscene.analyze(day, model=m, windows=True), "window") for m in (None, model))
    assert all(old.scores.items() <= new.scores.items() for old, new in zip(before, after, strict=True))
    assert "front_door" in cli("effects", "--model", model).stdout
    with np.load(model, allow_pickle=False) as arrays:
        assert arrays["trunk"].tobytes() == load_model().arrays["trunk"].tobytes()


def test_labels_in_a_long_recording_teach_too_and_a_built_in_name_is_kept_apart(tmp_path):
    wav(tmp_path / "own" / "long.wav", np.concatenate([part for n in range(5) for part in (room(6), chime(OURS, n))]))
    (tmp_path / "own" / "long.txt").write_text("".join(f"{9 * n + 6}\t{9 * n + 8.5}\tdoorbell\n" for n in range(5)))
    assert "doorbell is built in" in cli("train", tmp_path / "own", "-o", tmp_path / "m").stdout
    assert starts(wav(tmp_path / "new.wav", chime(OURS, 9)), tmp_path / "m", "my_doorbell")


def test_counter_examples_hold_back_a_built_in_effect(tmp_path):
    wrong = lambda take: room(4, (0.3 + take / 9, real("dog", level=0.03 + take / 99)))  # noqa: E731
    for take in range(3):
        wav(tmp_path / "own" / "not dog" / f"{take}.wav", wrong(take))
    cli("train", tmp_path / "own", "-o", tmp_path / "m")
    again = wav(tmp_path / "again.wav", wrong(5))
    assert starts(again, None, "dog") and not starts(again, tmp_path / "m", "dog")
    before, after = (sum(bool(starts(path, m, "dog")) for path in clips("dog")[8:]) for m in (None, tmp_path / "m"))
    assert after >= 0.75 * before > 0


def test_the_report_says_what_is_confused(tmp_path):
    for take in range(8):
        wav(tmp_path / "own" / "ab"[take % 2] / f"{take}.wav", chime(OURS, take))
    for path in clips("frog")[:5]:
        shutil.copy(path, wav(tmp_path / "own" / "frog" / path.with_suffix(".wav").name, room(1)))
    a, b, frog = cli("train", tmp_path / "own", "-o", tmp_path / "m").stdout.splitlines()[1:4]
    assert ("b (" in a or "a (" in b) and "(" not in frog


def test_bad_examples_and_bad_models_are_refused(tmp_path):
    (tmp_path / "own").mkdir()
    assert "holds 0 effects" in refused("train", tmp_path / "own", "-o", tmp_path / "m")
    quiet = wav(tmp_path / "own" / "a" / "1.wav", np.zeros(16000))
    assert "1.wav: it is silent" in refused("train", tmp_path / "own", "-o", tmp_path / "m")
    assert "not a model of yours" in refused("train", tmp_path / "own", "-o", quiet)
    (tmp_path / "cut.npz").write_bytes(DEFAULT_MODEL.read_bytes()[:99999])
    np.savez(tmp_path / "pickle.npz", format_version=np.array([{}]))
    np.savez(tmp_path / "new.npz", format_version=99)
    for name, cause in [("cut", "not a whole"), ("pickle", "not a whole"), ("new", "too new"), ("none", "No such")]:
        assert cause in refused("effects", "--model", tmp_path / f"{name}.npz")


def test_effects_lists_forty_with_figures():
    rows = [line.split() for line in cli("effects").stdout.splitlines()[1:-2]]
    assert sum(len(row) == 4 and row[2] != "-" for row in rows) >= 40


@pytest.fixture
def labelled(tmp_path):
    tape = wav(tmp_path / "set" / "a.wav", programme("MSAMSA"))
    tape.with_suffix(".scenes.txt").write_text(
        "".join(f"{20 * n}\t{20 * n + 20}\t{c}\n" for n, c in enumerate("MSAMSA"))
    )
    tape.with_suffix(".effects.txt").write_text("20\t40\tSiren\n0\t20\tmusic\n60\t80\tmusic\n5\t6\tdog\n")
    return tape.parent


def test_evaluate_counts_hits_misses_and_false_alarms(labelled):
    figures = json.loads(cli("evaluate", labelled, "--format", "json").stdout)
    siren, dog = figures["effects"]["siren"], figures["effects"]["dog"]
    assert (siren["precision"], siren["recall"], siren["false_per_hour"], dog["recall"]) == (
        0.5,
        1,
        pytest.approx(30),
        0,
    )
    assert figures["boundaries"]["f1"] == 1 and figures["categories"]["ari"] > 0.9
    assert "boundaries: precision 1.00" in cli("evaluate", labelled).stdout


def test_fit_scenes_learns_what_is_not_a_change(labelled, tmp_path):
    tape = wav(labelled / "a.wav", programme("MSMSAAAAQQQQ", 12))
    tape.with_suffix(".scenes.txt").write_text("0\t48\tshow\n48\t96\talarm\n96\t144\tquiet\n")
    cli("fit-scenes", labelled, "-o", tmp_path / "m")
    usual, fitted = (of(streamscene.analyze(tape, model=model), "scene") for model in (None, tmp_path / "m"))
    assert len(usual) > 3 and [scene.end_s for scene in fitted] == pytest.approx([48, 96, 144], abs=2)


def test_fit_scenes_refuses_labels_past_the_end(labelled, tmp_path):
    (labelled / "a.scenes.txt").write_text("".join(f"{20_000 * n}\t{20_000 * n + 20_000}\t{n}\n" for n in range(6)))
    assert "a label starts at 100000 s" in refused("fit-scenes", labelled, "-o", tmp_path / "m")
