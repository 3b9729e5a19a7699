import numpy as np
import pytest
from pytest import approx

from streamscene.airings.clips import clip_of
from streamscene.airings.index import Index
from streamscene.airings.matcher import Matcher
from streamscene.errors import InputError
from streamscene.features import HOP_S, HOP_SAMPLES
from tests.airings.air import cut, on_air, tune, voice
from tests.sounds import RATE, of


def decided(clips, samples, hops_at_once=64):
    """Each event, with the time at which it was known."""
    matcher = Matcher(Index([clip_of(name, clip) for name, clip in clips.items()]), "air", 0.0)
    count = len(samples) // HOP_SAMPLES
    hops = samples[: count * HOP_SAMPLES].reshape(count, HOP_SAMPLES)
    pushes = [matcher.push(hops[at : at + hops_at_once]) for at in range(0, count, hops_at_once)]
    timed = [((hop + 1) * HOP_S, event) for push in pushes for hop, event in push]
    end_s = len(samples) / RATE
    return timed + [(end_s, event) for event in matcher.finish(samples[hops.size :], end_s)]


def matches(clips, samples):
    events = [event for _, event in decided(clips, samples)]
    assert sorted(e.clip for e in of(events, "match_start")) == sorted(e.clip for e in of(events, "match"))
    return [(e.clip, e.start_s, e.end_s, e.partial) for e in sorted(of(events, "match"), key=lambda e: e.start_s)]


def whole(clip, start_s, end_s):
    return clip, approx(start_s, abs=0.03), approx(end_s, abs=0.03), False


def part(clip, start_s, end_s):
    return clip, approx(start_s, abs=0.2), approx(end_s, abs=0.2), True


def test_each_clip_that_airs_is_found_and_no_other():
    clips = {"sting": tune(0, 1), "jingle": tune(1, 4), "slogan": voice(0, 2), "unused": tune(2, 5)}
    samples = on_air(voice(1, 2.31), clips["sting"], tune(3, 3), clips["jingle"], clips["slogan"], voice(2, 3))
    expected = [whole("sting", 2.31, 3.31), whole("jingle", 6.31, 10.31), whole("slogan", 10.31, 12.31)]
    assert matches(clips, samples) == expected


@pytest.mark.parametrize("seconds", [1, 1.7, 5])
def test_airings_back_to_back_from_the_first_sample_to_the_last(seconds):
    clip = tune(1, seconds)
    expected = [whole("a", n * seconds, (n + 1) * seconds) for n in range(3)]
    assert matches({"a": clip}, on_air(clip, clip, clip)) == expected


def test_a_clip_under_a_voice_as_loud_is_whole():
    samples = voice(1, 10) + on_air(np.zeros(2 * RATE), tune(1, 6), np.zeros(2 * RATE))
    assert matches({"bed": tune(1, 6)}, samples) == [whole("bed", 2, 8)]


def test_silence_around_a_clip_need_not_air():
    clip = on_air(np.zeros(RATE), tune(1, 3), np.zeros(RATE))
    assert matches({"a": clip}, on_air(voice(1, 3), tune(1, 3), voice(2, 3))) == [whole("a", 2, 7)]


@pytest.mark.parametrize(("start_s", "end_s"), [(0, 4), (3, 7), (6, 10)])
def test_a_part_says_which_part(start_s, end_s):
    clips, samples = {"a": tune(1, 10)}, on_air(voice(1, 7), cut(tune(1, 10), start_s, end_s), voice(2, 7))
    assert matches(clips, samples) == [part("a", 7, 11)]
    match = decided(clips, samples)[-1][1]
    assert (match.clip_start_s, match.clip_end_s) == approx((start_s, end_s), abs=0.2)


def test_a_recording_that_begins_or_ends_within_a_clip_holds_a_part():
    clip = tune(1, 8)
    samples = on_air(cut(clip, 4, 8), voice(1, 3), cut(clip, 0, 5))
    assert matches({"a": clip}, samples) == [part("a", 0, 4), part("a", 7, 12)]


def test_another_advert_on_the_same_bed_is_not_this_one():
    adverts = {str(n): voice(n, 8) + 0.5 * tune(1, 8) for n in (0, 1)}
    found = matches(adverts, on_air(voice(2, 2), adverts["1"], voice(3, 2)))
    assert [match for match in found if not match[3]] == [whole("1", 2, 10)]


@pytest.mark.parametrize("pace", [0.998, 1.002])
def test_a_player_whose_clock_is_off(pace):
    clip = on_air(*(tune(n, 10) for n in range(4)))
    played = np.interp(np.arange(0, len(clip) - 1, pace), np.arange(len(clip)), clip).astype(np.float32)
    ((_, start_s, end_s, partial),) = matches({"a": clip}, on_air(voice(1, 2), played, voice(2, 2)))
    assert (start_s, end_s, partial) == (approx(2, abs=0.1), approx(2 + 40 / pace, abs=0.1), False)


def test_a_start_is_announced_within_three_seconds():
    (at_s, start), _ = decided({"a": tune(1, 10)}, on_air(voice(1, 2.2), tune(1, 10), voice(2, 2)), hops_at_once=1)
    assert start.type == "match_start" and start.start_s == approx(2.2, abs=0.03) and at_s - start.start_s <= 3


def test_the_size_of_a_push_changes_nothing():
    clips = {"a": tune(0, 2), "b": tune(1, 8)}
    samples = on_air(voice(1, 2.1), clips["a"] + voice(0, 2), cut(clips["b"], 2, 6), voice(2, 3.3))
    assert decided(clips, samples, 1) == decided(clips, samples, 7) == decided(clips, samples, 1000) != []


@pytest.mark.parametrize(
    ("samples", "reason"),
    [
        (np.zeros(2 * RATE), "silence"),
        (0.1 * np.sin(np.arange(2 * RATE) * 0.3927), "steady tone"),
        (np.random.default_rng(0).normal(0, 0.1, RATE // 4), "too short"),
    ],
)
def test_a_clip_that_could_be_anything_is_refused(samples, reason):
    with pytest.raises(InputError, match=reason):
        clip_of("a", samples)
