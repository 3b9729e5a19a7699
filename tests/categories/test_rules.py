"""Labelling, muting and `unusual` mean the same live, for files, and against stored categories."""

import pytest

from streamscene.categories.catalogue import Catalogue
from streamscene.categories.labeller import Labeller
from streamscene.config import load_config, load_profile
from streamscene.events import Context, Effect, EffectStart, Scene
from streamscene.makeup import DescribedContext, by_effects
from streamscene.offline.categorise import categorise
from streamscene.offline.results import Result
from tests.sounds import of

MIXES = {"m": {"music": 0.9}, "w": {"water": 0.9}, "b": {"birds": 0.9}, "t": {"traffic": 0.9}, "-": {}}
SCENE_S = 30


def events_of(letters):
    """A scene for each letter, with a bark in it; a dash is lost audio."""
    events = []
    for n, letter in enumerate(letters):
        start_s = n * SCENE_S
        if MIXES[letter]:
            events += [
                Context("a", start_s, start_s + 5, MIXES[letter]),
                EffectStart("a", "dog", start_s + 10, 0.9),
                Effect("a", "dog", start_s + 10, start_s + 11, 0.9),
            ]
        events.append(Scene("a", start_s, start_s + SCENE_S, MIXES[letter], start_s))
    return events


def new_catalogue():
    return Catalogue("home", load_profile("home"))


def live(letters, mute=None, catalogue=None):
    labeller = Labeller(mute or {})
    catalogue = catalogue or new_catalogue()
    return [told for event in events_of(letters) for told in labeller.label(event, catalogue)]


def offline(letters, mute=None, catalogue=None):
    result = Result("a", events_of(letters))
    categorise([result], load_config(mute=mute), catalogue)
    return result.events


def stars(events):
    return "".join("*" if scene.unusual else "." for scene in of(events, "scene"))


either_way = pytest.mark.parametrize("label", [live, offline])


@either_way
@pytest.mark.parametrize(
    ("letters", "unusual"),
    [
        ("mwb", "..."),
        ("mmmmmmw", "......."),
        ("mmmmmmmw", ".......*"),
        ("mmm-mmmw", "........"),
        ("mmmmmmwwb", "........*"),
        ("mmmmmmmm", "........"),
    ],
)
def test_a_scene_unlike_seven_others_is_unusual(label, letters, unusual):
    assert stars(label(letters)) == unusual


def test_live_knows_only_the_past_and_a_file_is_known_whole():
    assert stars(live("wwmmmmmmbb")) == "........*."
    assert stars(offline("wmmmmmmmbb")) == "*........."


@either_way
def test_where_many_scenes_are_new_none_is_unusual(label):
    assert stars(label("wbmmmmmmt")) == "........."


@either_way
def test_a_kind_never_heard_before_is_unusual_in_a_place_that_has_had_others(label):
    assert stars(label("w" + "mb" * 30 + "t")).endswith("." * 50 + "*")


@either_way
@pytest.mark.parametrize(("heard", "unusual"), [("mmmmmm", ".."), ("mmmmmmm", "*.")])
def test_stored_categories_count_as_what_has_been_heard(label, heard, unusual):
    catalogue = new_catalogue()
    live(heard, catalogue=catalogue)
    assert stars(label("wm", catalogue=catalogue)) == unusual


@either_way
@pytest.mark.parametrize(("named", "unusual"), [(False, "*"), (True, ".")])
def test_the_first_scene_of_a_category_that_a_user_named_is_not_unusual(label, named, unusual):
    catalogue = new_catalogue()
    live("mmmmmmm", catalogue=catalogue)
    category, _ = catalogue.place(by_effects(MIXES["w"]))
    if named:
        catalogue.rename(category, "bath")
    assert stars(label("w", catalogue=catalogue)) == unusual


@either_way
def test_effects_take_their_scenes_category_and_lost_audio_has_none(label):
    events = label("mw-m")
    assert [scene.category_name for scene in of(events, "scene")] == ["music", "water", None, "music"]
    for type in ("effect_start", "effect"):
        assert [effect.category_name for effect in of(events, type)] == ["music", "water", "music"]


@either_way
@pytest.mark.parametrize(
    ("mute", "heard_s"),
    [({"MUSIC": ["dog"]}, [40]), ({"2": ["dog"]}, [10, 70]), ({"music": ["siren"]}, [10, 40, 70])],
)
def test_an_effect_is_muted_by_its_categorys_name_or_id(label, mute, heard_s):
    events = label("mwm", mute)
    for type in ("effect_start", "effect"):
        assert [effect.start_s for effect in of(events, type, muted=False)] == heard_s
        muted_s = [effect.start_s for effect in of(events, f"muted_{type}", muted=True)]
        assert sorted(heard_s + muted_s) == [10, 40, 70]


@either_way
def test_a_merged_category_labels_and_mutes_as_the_one_that_took_it_in(label):
    catalogue = new_catalogue()
    live("mw", catalogue=catalogue)
    catalogue.merge(catalogue.named("water"), into=catalogue.named("music"))
    events = label("w", {"music": ["dog"]}, catalogue)
    assert [scene.category_name for scene in of(events, "scene")] == ["music"]
    assert not of(events, "effect") and of(events, "muted_effect", category_name="music")


def test_live_a_muted_effect_is_announced_once_it_outlasts_its_category():
    labeller = Labeller({"music": ["dog"]})
    catalogue = new_catalogue()
    labeller.label(Context("a", 0, 5, MIXES["m"]), catalogue)
    (muted,) = labeller.label(EffectStart("a", "dog", 10, 0.9), catalogue)
    assert muted.type == "muted_effect_start"
    (start,) = of(labeller.label(Context("a", 30, 35, MIXES["w"]), catalogue), "effect_start")
    (end,) = of(labeller.label(Effect("a", "dog", 10, 60, 0.9), catalogue), "effect", muted=False)
    assert (start.start_s, start.category_name, end.category_name) == (10, "water", "water")


@either_way
def test_an_effect_carries_the_category_in_which_most_of_it_lies(label, monkeypatch):
    events = [
        Context("a", 0, 5, MIXES["m"]),
        EffectStart("a", "dog", 28, 0.9),
        Scene("a", 0, 30, MIXES["m"], 0),
        Context("a", 30, 35, MIXES["w"]),
        Effect("a", "dog", 28, 40, 0.9),
        Scene("a", 30, 60, MIXES["w"], 30),
    ]
    monkeypatch.setitem(globals(), "events_of", lambda _: events)
    assert [effect.category_name for effect in of(label(""), "effect")] == ["water"]


def test_a_context_that_no_longer_fits_stops_muting_at_once():
    talk = {"speech": 0.9}
    lull = DescribedContext("a", 0, 20, talk, makeup=by_effects(talk), since_s=0, in_lull=True)
    for misfit in (lull, Context("a", 0, 20, {"baby_cry": 0.9})):
        labeller, catalogue = Labeller({"speech": ["baby_cry"]}), new_catalogue()
        labeller.label(Context("a", 0, 17, talk), catalogue)
        assert of(labeller.label(EffectStart("a", "baby_cry", 18, 0.9), catalogue), "muted_effect_start")
        assert of(labeller.label(misfit, catalogue), "effect_start", effect="baby_cry")
