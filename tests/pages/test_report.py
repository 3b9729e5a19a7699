"""`--format html` in a real browser."""

import shutil
import threading
from datetime import UTC
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from streamscene.outputs.html import page
from streamscene.outputs.playback import linked_file
from streamscene.timeline.spans import Figures, Span, SpanKind, Timeline
from tests.browsing import PHONE
from tests.running import cli, until
from tests.sounds import ffmpeg, programme, room, wav

RATE = 8000
LENGTH_S = 300
BASE_HZ, HZ_PER_S = 300, 10


def scene(start_s, end_s, category, name, **fields):
    return Span("", "scene", start_s, end_s, name, None, category, name, {name: 0.9}, (start_s + end_s) / 2, **fields)


SHOW = [
    scene(0, 100, 1, "talk"),
    Span("", "effect", 0, 150, "speech", 0.9),
    Span("", "effect", 40, 40.5, "door", 0.8),
    scene(100, 280, 2, "songs"),
    Span("", "effect", 120, 280, "music", 0.9),
    scene(280, 300, 1, "talk"),
]


@pytest.fixture(scope="module")
def tape(tmp_path_factory):
    """A tone whose pitch tells the time, under stretches of hiss that vary a codec's bit rate."""
    at_s = np.arange(RATE * LENGTH_S) / RATE
    rng = np.random.default_rng(0)
    hiss = np.repeat(rng.random(LENGTH_S // 10) > 0.3, 10 * RATE) * rng.standard_normal(len(at_s))
    tone = np.sin(2 * np.pi * (BASE_HZ * at_s + HZ_PER_S / 2 * at_s**2))
    return wav(tmp_path_factory.mktemp("tape") / "show.wav", 0.3 * tone + 0.03 * hiss, RATE)


def timeline(path, spans=SHOW, **fields):
    return Timeline(str(path), spans, levels_db=bytes([20]) * 2 * LENGTH_S, **fields)


def write(folder, *timelines, zone=UTC):
    (folder / "page.html").write_text("".join(page(timelines, zone, folder, embed=False)), encoding="utf-8")
    return (folder / "page.html").as_uri()


@pytest.fixture
def report(browser, tape, tmp_path):
    browser.open(write(tmp_path, timeline(tape)))
    return browser


def is_playing(browser):
    return browser.run("return !audio.paused && !audio.muted && !audio.seeking && audio.readyState > 2")


def assert_plays_from(browser, at_s):
    """Some stretch that the browser has played begins there."""
    script = "return Array.from({length: audio.played.length}, (_, n) => audio.played.start(n))"
    until(lambda: any(abs(start_s - at_s) < 0.3 for start_s in browser.run(script)), lambda: browser.run(script))
    assert is_playing(browser)


def rgb(browser, selector, text=""):
    colour = browser.find(selector, text).value_of_css_property("background-color")
    return [int(part) for part in colour.partition("(")[2].split(",")[:3]]


def painted(browser, lane, share):
    script = """const canvas = document.querySelector(`[data-lane='${arguments[0]}'] canvas`);
        return [...canvas.getContext("2d").getImageData(canvas.width * arguments[1], canvas.height / 2, 1, 1).data]"""
    return browser.run(script, lane, share)[:3]


@pytest.mark.parametrize("embed", [False, True])
def test_the_command_writes_a_page_that_plays(browser, tmp_path, embed):
    recording = wav(tmp_path / "a #1 <b>.wav", programme("MSA"))
    cli("analyze", recording, "-o", tmp_path / "out" / "page.html", *["--embed-audio"] * embed)
    if embed:
        recording.unlink()
    browser.open((tmp_path / "out" / "page.html").as_uri())
    assert browser.text("h1") == str(recording)
    browser.click_at(browser.point(None, 30))
    assert_plays_from(browser, 30)
    assert browser.run("return performance.getEntriesByType('resource').filter((e) => /^http/.test(e.name))") == []


def test_a_scene_and_a_short_event_play_from_their_starts(report):
    report.click_at(report.point("Scenes", 200))
    assert_plays_from(report, 100)
    report.click_at(report.point("door", 41.2))  # just after it, as a hand does
    assert_plays_from(report, 40)
    assert report.text("#now") == "door effect · 0:40 to 0:40 (0.5 s) · 80% sure"


def test_totals_give_air_time_and_time_by_category(report):
    assert report.texts("#airtime tr") == [
        "speech 2 min 40%",
        "music 2 min 10 s 43%",
        "speech over music 30 s 10%",
        "other 20 s 7%",
    ]
    assert report.texts("#categories tr") == ["2songs 3 min 60%", "1talk 2 min 40%"]


def test_the_keyboard_and_a_screen_reader_reach_everything(report):
    row = report.tab_to("talk, scene · 0:00 to 1:40")
    assert row.aria_role == "button"
    report.press(Keys.DOWN, Keys.DOWN)
    assert report.focused().accessible_name.startswith("door, effect · 0:40")
    report.press(Keys.ENTER)
    assert_plays_from(report, 40)
    report.press(" ")
    assert report.run("return audio.paused") and report.find("#play").accessible_name == "Play"
    report.press("n")
    assert_plays_from(report, 100)
    assert report.run("return announcement.textContent") == "songs, 1:40"
    report.press(" ", "n")
    assert_plays_from(report, 120)
    report.press(" ", "p")
    assert report.text("#now-name") == "songs"
    Select(report.find("#filter")).select_by_visible_text("Scenes (3)")
    report.tab_to("Next").send_keys(" ")
    assert_plays_from(report, 280)


def test_a_phone_has_labels_details_and_pinch(browser, tape, tmp_path):
    browser.size(PHONE)
    groups = (tuple(f"effect_{n}" for n in range(20)),)
    browser.open(write(tmp_path, timeline(tape, groups=groups)))
    assert not browser.overflows()
    assert browser.texts("[data-lane=Scenes] .plot span") == ["1 talk", "2 songs", "1"]
    for selector in (".axis span", "#mixes .heads span"):
        boxes = [element.rect for element in browser.driver.find_elements("css selector", selector)]
        assert len(boxes) > 1 and all(a["x"] + a["width"] <= b["x"] + 1 for a, b in pairwise(boxes))
        assert min(box["width"] for box in boxes) >= 16

    browser.touch([browser.point("door", 47)])
    assert "0:40 to 0:40 (0.5 s)" in browser.find("#now", "door").text
    browser.press(" ")
    middle = browser.point("Scenes", 150)
    browser.touch(*([middle | {"x": middle["x"] + side * apart} for side in (-1, 1)] for apart in (30, 60, 90, 120)))
    assert browser.view() == pytest.approx([112.5, 187.5], abs=2)
    assert browser.run("return visualViewport.scale") == 1


LISTEN = """
    const context = new AudioContext({sampleRate: 16000}), ear = context.createAnalyser();
    Object.assign(ear, {fftSize: 4096, smoothingTimeConstant: 0});
    context.createMediaElementSource(audio).connect(ear).connect(context.destination);
    window.pitchAndPlayhead = () => {
        const bins = new Float32Array(2048), head = document.querySelector(".playhead");
        ear.getFloatFrequencyData(bins);
        const share = parseFloat(head.style.left) / head.parentNode.clientWidth;
        return [bins.indexOf(Math.max(...bins)) * 16000 / 4096, share];
    };"""


@pytest.mark.parametrize("table", [True, False], ids=["with a seek table", "without"])
def test_a_variable_bit_rate_plays_what_is_under_the_playhead(browser, tape, tmp_path, table):
    mp3 = ffmpeg("-i", tape, "-q:a", 4, "-compression_level", 9, "-write_xing", int(table), tmp_path / "show.mp3")
    browser.open(write(tmp_path, timeline(mp3)))
    browser.click_at(browser.point(None, 1))
    browser.run(LISTEN)
    browsers_own_errors_s = []
    worst = max(linked_file(mp3).landings[:-1], key=lambda landing: abs(landing.offset_s))
    worst_s = worst.first_s + worst.offset_s + 0.5
    for at_s in (95, worst_s - 3, worst_s):  # the last is a short step forward
        browser.click_at(browser.point(None, at_s))
        until(lambda: is_playing(browser))
        since_s = browser.run("return audio.currentTime")
        until(lambda: browser.run("return audio.currentTime") > since_s + 0.6)  # noqa: B023
        (pitch_hz, share), reported_s = browser.run("return [pitchAndPlayhead(), audio.currentTime]")
        heard_s = (pitch_hz - BASE_HZ) / HZ_PER_S + 0.15  # the ear's window lies in the past
        assert heard_s == pytest.approx(share * LENGTH_S, abs=0.5)
        assert share * LENGTH_S > at_s
        browsers_own_errors_s.append(abs(heard_s - reported_s))
    assert max(browsers_own_errors_s) > 1


def test_the_view_follows_and_the_row_lights_up(report):
    report.click_at(report.point(None, 97))
    report.press(" ", *"+++++")
    from_s, to_s = report.view()
    assert to_s - from_s == 5
    report.run("audio.playbackRate = 4")
    report.press(" ")
    until(lambda: report.view()[0] > max(from_s, 100))
    assert report.find(".playhead") and "songs" in report.find("#list [aria-current]").text

    report.size((1300, 500))
    report.click("#mixes .row", "4:40")
    assert_plays_from(report, 290)
    assert "4:40" in report.text("#mixes [aria-current]") and report.view()[1] > 290
    pause = report.run("return play.getBoundingClientRect().toJSON()")
    report.click_at({"x": pause["x"] + 9, "y": pause["y"] + 9})
    assert report.run("return audio.paused && scrollY > 0")


@pytest.mark.parametrize("table", ["#mixes", "#recordings"])
def test_a_double_click_in_an_archive_and_back(browser, tape, tmp_path, table):
    busy = [scene(0, 300, 3, "street"), *(Span("", "effect", n, n + 9, f"effect {n}", 0.9) for n in range(10))]
    first, second, third = (shutil.copy(tape, tmp_path / name) for name in ("a.wav", "b.wav", "c.wav"))
    browser.open(write(tmp_path, timeline(first), timeline(second, busy), timeline(third)))
    row = browser.find(f"{table} .row", "b.wav")
    place = "return arguments[0].getBoundingClientRect().toJSON()"
    browser.run("arguments[0].scrollIntoView({block: 'center'})", row)
    before = browser.run(place, row)
    browser.click_at({"x": before["x"] + 60, "y": before["y"] + 9}, count=2)
    assert browser.run(place, row)["y"] == pytest.approx(before["y"], abs=1)

    def named():
        chosen = Select(browser.find("#choice")).first_selected_option.text
        return {name[-5:] for name in (browser.text("h1"), chosen, browser.run("return audio.src"))}

    assert named() == {"b.wav"}
    browser.open("about:blank")
    browser.driver.back()
    until(lambda: named() == {"b.wav"})
    browser.driver.back()
    until(lambda: named() == {"a.wav"})


def test_the_wrong_file_gets_a_warning_and_another_try(browser, tape, tmp_path):
    recording = tmp_path / "show.wav"
    shutil.copy(tape, recording)
    url = write(tmp_path, timeline(recording))
    moved = recording.rename(tmp_path / "renamed.wav")
    next_hour = wav(tmp_path / "other" / "show.wav", np.zeros(RATE * LENGTH_S), RATE)
    assert next_hour.stat().st_size == moved.stat().st_size
    browser.open(url)
    browser.find("#notice", "show.wav is no longer at ./show.wav")
    browser.driver.find_element("id", "pick").send_keys(str(next_hour))
    browser.find("#notice", "not the file that was analysed")
    browser.click_at(browser.point("Scenes", 200))
    assert browser.run("return audio.paused") and browser.find("#pick-button")

    browser.driver.find_element("id", "pick").send_keys(str(moved))
    until(lambda: not browser.texts("#notice"))
    browser.click_at(browser.point("Scenes", 200))
    assert_plays_from(browser, 100)

    wav(recording, room(20))
    browser.open(url)
    browser.find("#notice", "it lasts 20 s, not 5 min")


def test_colours_and_the_legend_are_true_for_what_is_shown(browser, tape, tmp_path):
    flicker = [
        span for n in range(0, 9000, 10) for span in (scene(n, n + 9, 4, "hum"), scene(n + 9, n + 10, 5, "tick"))
    ]
    browser.open(write(tmp_path, timeline(tape), Timeline("flicker", flicker)))
    assert browser.texts(".legend li") == ["2 songs 3 min", "1 talk 2 min"]
    talk, songs = rgb(browser, ".legend .badge", "1"), rgb(browser, ".legend .badge", "2")
    assert [painted(browser, "Scenes", share) for share in (0.1, 0.5, 0.98)] == [talk, songs, talk]
    assert painted(browser, "speech", 0.45) not in (talk, songs, [0, 0, 0])  # it runs through both
    browser.click_at(browser.point(None, 200))
    browser.press(" ", "+", "+")
    assert browser.texts(".legend li") == ["2 songs 48 s"]

    Select(browser.find("#choice")).select_by_index(1)
    hum = rgb(browser, ".legend .badge", "4")
    assert all(painted(browser, "Scenes", share) == hum for share in np.linspace(0.1, 0.9, 9))


def test_a_trackpad_zooms_as_far_as_a_wheel_for_the_same_distance(report):
    def span_after(steps):
        report.press("0")
        for _ in range(steps):
            report.mouse("mouseWheel", report.point("Scenes", 150), deltaX=0, deltaY=-100 / steps)
        until(lambda: np.diff(report.view())[0] < 260)
        return np.diff(report.view())[0]

    assert 200 < span_after(20) == pytest.approx(span_after(1), rel=0.02)
    from_s, to_s = report.view()
    report.mouse("mouseWheel", report.point("Scenes", 150), deltaX=40, deltaY=3)
    until(lambda: report.view()[0] > from_s)
    assert np.diff(report.view())[0] == pytest.approx(to_s - from_s)


@pytest.mark.parametrize(
    ("name", "codec", "words"),
    [("show.aiff", "pcm_s16be", "PCM_S16BE IN AIFF"), ("show.mkv", "ac3", "AC3 IN MATROSKA")],
)
def test_a_format_that_cannot_be_played_is_named(browser, tape, tmp_path, name, codec, words):
    recording = ffmpeg("-i", tape, "-t", 2, "-ar", 32000, "-c:a", codec, tmp_path / name)
    browser.open(write(tmp_path, timeline(recording)))
    browser.find("#notice", f"This browser cannot play {name}, which is {words}. Make the page with --embed-audio")
    browser.driver.find_element("id", "pick").send_keys(str(tape))
    browser.click("#anyway")
    browser.click_at(browser.point("Scenes", 200))
    assert_plays_from(browser, 100)


def test_a_server_without_ranges_still_plays_from_the_click(browser, tape, tmp_path, stack):
    write(tmp_path, timeline(shutil.copy(tape, tmp_path)))
    server = stack.enter_context(
        ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    )
    threading.Thread(target=server.serve_forever).start()
    stack.callback(server.shutdown)
    browser.open(f"http://127.0.0.1:{server.server_port}/page.html")
    browser.click_at(browser.point("Scenes", 200))
    assert_plays_from(browser, 100)


def test_labels_can_be_read_after_a_switch_to_dark(report):
    def brightness():
        script = """return [[".lane .name", "color"], [".axis span", "color"], ["#mixes .heads span", "color"],
            [".card", "backgroundColor"]].map(([at, key]) => getComputedStyle(document.querySelector(at))[key])"""
        return [np.mean([int(part) for part in colour[4:-1].split(",")]) for colour in report.run(script)]

    *inks, ground = brightness()
    assert all(ink < ground - 120 for ink in inks)
    report.theme("dark")
    *inks, ground = brightness()
    assert all(ink > ground + 120 for ink in inks)


def test_repeats_matches_loudness_and_faults(browser, tape, tmp_path):
    loud = Figures(-16.04, 5.5, -0.3)
    spans = [
        scene(0, 300, 1, "talk", loudness=Figures(-23.0, 3.0, -6.0)),
        Span("", "loudness", 0, 300, "file", loudness=loud),
        Span("", "repeat", 20, 35, "item 1"),
        Span("", "fault", 50, 80, "dead channel 2"),
        Span("", "match", 90, 95, "ident.wav", 0.9),
        Span("", "repeat", 200, 205, "item 1 (part)"),
    ]
    browser.open(write(tmp_path, timeline(tape, spans, origin_unix=1_798_984_800), zone=ZoneInfo("Europe/Paris")))
    assert browser.texts(".lane .name") == ["Scenes", "Level", "LUFS", "Faults", "Matches", "Repeats"]
    assert browser.texts("[data-lane=LUFS] .plot span") == ["-23.0"]
    assert browser.texts("#loudness tbody tr") == ["Whole file -16.0 5.5 -0.3"]
    assert browser.texts("#faults tbody tr") == ["dead channel 2 15:00:50 30 s"]
    assert browser.texts("#matches tbody tr") == ["ident.wav 1 5 s"]
    assert browser.texts("#repeats tbody tr") == ["item 1 2 20 s"]
    browser.click("#repeats button")
    assert_plays_from(browser, 20)
    browser.press("n")
    assert_plays_from(browser, 200)


def test_every_kind_of_span_can_be_shown(browser, tmp_path):
    spans = [Span("", kind, 0, 60, f"a {kind}", loudness=Figures(-23, 1, -9)) for kind in SpanKind]
    browser.open(write(tmp_path, Timeline("kitchen", spans)))
    listed = browser.text("#list")
    assert {kind for kind in SpanKind if f"a {kind}" not in listed} == {"loudness", "clip"}


def test_a_day_zooms_and_names_stay_text(browser, tmp_path):
    name = "</script><img src=x onerror=alert(1)> $data"
    spans = [scene(n * 30, n * 30 + 30, n % 15 + 1, name) for n in range(2880)]
    spans += [Span("", "effect", n * 4, n * 4 + 1, f"{name} {n % 20}", 0.9) for n in range(21000)]
    browser.open(write(tmp_path, Timeline(name, sorted(spans, key=lambda span: span.start_s))))
    assert browser.text("h1") == name and not browser.driver.find_elements("tag name", "img")
    browser.click("[aria-label='Zoom in']")
    assert np.diff(browser.view())[0] == pytest.approx(0.4 * 86400)
    browser.run("document.querySelector('#list .row').focus()")
    browser.press(Keys.END)
    assert "23:59:30" in browser.focused().text
