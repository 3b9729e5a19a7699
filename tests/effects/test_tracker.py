"""Confidences are spelt as digits, one for each window: 9 is 0.9."""

import numpy as np
import pytest

from streamscene.effects.habits import Habit
from streamscene.effects.kinship import Kinship
from streamscene.effects.tracker import LATEST_START_S, EffectTracker

HABITS = {
    "shot": Habit(),
    "train": Habit(evidence=4, pause_s=10, rivals=("wind",)),
    "wind": Habit(evidence=4, pause_s=10, rivals=("train",)),
    "alarm": Habit(),
    "smoke_alarm": Habit(parent="alarm"),
    "beep": Habit(evidence=1, hidden_by=("smoke_alarm",)),
}
NAMES = list(HABITS)


def told(thresholds=None, block=1000, **spelt):
    """Each event, with the window that decided it."""
    confidence = np.zeros((max(map(len, spelt.values())) + 30, len(NAMES)))
    for name, digits in spelt.items():
        confidence[: len(digits), NAMES.index(name)] = [int(digit) / 10 for digit in digits]
    own = np.array([(thresholds or {}).get(name, 0.5) for name in NAMES])
    tracker = EffectTracker("a", Kinship(NAMES, list(HABITS.values()), np.full(len(NAMES), 0.5)), own)
    blocks = np.split(confidence, range(block, len(confidence), block))
    return [each for some in blocks for each in tracker.push(np.where(np.isfinite(own), some, 0), some)]


def effects(**options):
    return [(e.effect, e.start_s, e.end_s) for _, e in told(**options) if e.type == "effect"]


def test_a_shot_needs_one_window_and_a_train_many():
    assert effects(shot="0060") == [("shot", 1.5, 1.75)]
    assert effects(train="009990000999") == []
    assert effects(train="0099999") == [("train", 1.5, 3.5)]


def test_a_lasting_sound_is_announced_late_with_its_true_start():
    window, start = told(train="0000" + "7" * 30)[0]
    assert (window, start.start_s) == (11, 2.5)


@pytest.mark.parametrize("seed", range(20))
def test_no_start_is_announced_over_eight_seconds_late_and_blocks_change_nothing(seed):
    rng = np.random.default_rng(seed)
    spelt = {name: "".join(rng.choice(list("456667"), 300)) for name in ("train", "smoke_alarm")}
    events = told(**spelt)
    starts = [(window, event) for window, event in events if event.type == "effect_start"]
    assert "train" in {event.effect for _, event in starts}
    heard_s = 1.5  # from a window's start to the end of the audio that its scores need
    assert all(window / 2 + heard_s - event.start_s <= LATEST_START_S for window, event in starts)
    assert told(block=seed + 1, **spelt) == events


def test_a_steady_sound_that_wavers_is_one_event():
    assert effects(wind="999999" + "0" * 15 + "44999") == [("wind", 0.0, 13.0)]


def test_the_stronger_of_two_look_alikes_wins_even_if_it_is_ignored():
    both = {"train": "8" * 20, "wind": "9" * 20}
    assert [name for name, *_ in effects(**both)] == ["wind"]
    assert effects(thresholds={"wind": np.inf}, **both) == []
    assert [name for name, *_ in effects(train="8" * 20)] == ["train"]


def test_a_low_threshold_is_heard_beside_a_rival():
    assert {name for name, *_ in effects(thresholds={"train": 0.1}, train="8" * 20, wind="9" * 20)} == {"train", "wind"}


def test_a_parent_sounds_with_its_child_and_says_so():
    events = [event for _, event in told(smoke_alarm="0999", beep="0999")]
    assert [(e.type, e.effect, e.start_s, e.child) for e in events] == [
        ("effect_start", "smoke_alarm", 1.0, None),
        ("effect_start", "alarm", 1.0, "smoke_alarm"),
        ("effect", "smoke_alarm", 1.0, None),
        ("effect", "alarm", 1.0, "smoke_alarm"),
    ]


def test_a_parent_stands_for_itself_when_its_child_is_ignored_and_the_other_way_round():
    sound = {"smoke_alarm": "0999", "alarm": "0999"}
    assert {(e.effect, e.child) for _, e in told(thresholds={"smoke_alarm": np.inf}, **sound)} == {("alarm", None)}
    assert {e.effect for _, e in told(thresholds={"alarm": np.inf}, **sound)} == {"smoke_alarm"}
