"""A name says only what is there."""

import pytest

from streamscene.categories.naming import Namer
from streamscene.config import load_profile
from streamscene.makeup import Makeup, Traits

ROOM = Traits(level_db=-55, swing_db=1, band=12)
TALK = Makeup({"speech": 0.9}, {"speech": 1}, ROOM)


def name(makeup, others=None, present=""):
    return Namer(makeup, others or {}, load_profile("home")).name(present, 7)


@pytest.mark.parametrize(
    ("effects", "reported", "expected"),
    [
        ({"water": 0.6, "dishes": 0.3}, {"water": 1, "dishes": 0.8}, "water + dishes"),
        ({"siren": 0.5, "gunshot": 0.4}, {"siren": 1, "gunshot": 0.4}, "siren"),
        ({"noise": 0.7, "water": 0.2, "music": 0.2}, {"noise": 1}, "quiet hum"),
        ({"speech": 0.9, "music": 0.01}, {"speech": 1, "music": 1}, "speech"),
    ],
)
def test_it_uses_only_effects_that_most_scenes_report(effects, reported, expected):
    assert name(Makeup(effects, reported, ROOM)) == expected


@pytest.mark.parametrize(
    ("makeup", "expected"),
    [
        (Makeup({"speech": 0.9, "dog": 0.1}, {"speech": 1, "dog": 1}, ROOM), "speech + dog"),
        (Makeup(TALK.effects, TALK.reported, Traits(-35, 1, 12)), "speech (louder)"),
        (Makeup({"speech": 0.4}, TALK.reported, ROOM), "speech (fainter)"),
        (TALK, "speech #7"),
    ],
)
def test_a_number_is_the_last_way_to_tell_two_apart(makeup, expected):
    assert name(makeup, {"speech": TALK}) == expected


def test_two_names_never_differ_by_their_order_alone():
    def both(speech, music):
        return Makeup({"speech": speech, "music": music}, {"speech": 1, "music": 1}, ROOM)

    assert name(both(0.5, 0.9), {"speech + music": both(0.6, 0.4)}) == "speech + music (more music)"


def test_a_name_stays_while_it_is_true():
    def with_dishes(share):
        return Makeup({"water": 0.6, "dishes": 0.1}, {"water": 1, "dishes": share}, ROOM)

    assert name(with_dishes(0.5), present="water + dishes") == "water + dishes"
    assert name(with_dishes(0.4), present="water + dishes") == "water"
    assert name(TALK, present="speech (louder)") == "speech"
