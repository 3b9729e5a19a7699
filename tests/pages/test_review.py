"""The review page of a running `listen`, in a real browser."""

import pytest
from selenium.webdriver import Keys

from tests.browsing import DESK, PHONE
from tests.reviewing import Reviewed
from tests.running import until
from tests.sounds import of, programme, real, room

VIEWS = ("Day", "Counts", "Categories", "Controls", "Corrections")


def bark():
    return room(12, (3, real("dog")))


@pytest.fixture
def page(stack, tmp_path, browser):
    """Open on a day that holds music and then a bark, with its clip."""
    page = Reviewed(stack, tmp_path, "--clips", tmp_path / "clips")
    page.listening.send(programme("MQ", 20))
    page.listening.send(bark())
    page.listening.send(programme("Q", 30))
    page.listening.wait("clip", effect="dog")
    browser.open(page.url)
    browser.find("#events li", "dog")
    yield page
    browser.driver.get("about:blank")


def test_an_event_has_a_picture_and_plays(page, browser):
    until(lambda: browser.run("return document.querySelector('#events li img')?.naturalWidth > 0"))
    browser.tab_to("Play dog")
    browser.press(Keys.ENTER)
    until(lambda: browser.run("return document.getElementById('audio').currentTime > 0"))
    loaded = browser.run("return performance.getEntriesByType('resource').map((entry) => entry.name)")
    assert loaded and all(address.startswith(page.url) for address in loaded)


def test_one_tap_corrects_and_another_undoes(page, browser):
    browser.size(PHONE)
    browser.click("#events button", "Not dog")
    browser.find("#events li.wrong", "not dog")
    page.listening.send(bark())
    page.listening.send(programme("S", 12))
    page.listening.wait("effect_start", effect="siren")
    assert len(of(page.listening.events, "effect_start", effect="dog")) == 1
    browser.click("nav a", "Corrections")
    browser.click("#correction-list button", "Undo")
    browser.find("#corrections-note", "There are none")
    page.listening.send(bark())
    page.listening.wait("effect_start", 2, effect="dog")


def test_it_shows_what_is_sounding_and_counts_by_day(page, browser):
    page.listening.send(programme("S", 12))
    browser.find("#now li", "siren")
    browser.open(f"{page.url}/#view=counts&effect=dog")
    assert browser.find("#count-total tr", "14 days").text.split()[2] == "1"


def test_the_keyboard_pauses_a_stream_and_moves_a_threshold(page, browser):
    before = page.controls()["thresholds"]["dog"]
    browser.tab_to("Controls")
    browser.press(Keys.ENTER)
    browser.find("#thresholds li", "dog")
    browser.tab_to("Listening")
    browser.press(" ")
    until(lambda: page.controls()["paused"])
    browser.tab_to("Find an effect")
    browser.press("dog")
    until(lambda: len(browser.texts("#thresholds li")) == 1)
    browser.tab_to("Threshold of dog")
    browser.press(Keys.RIGHT)
    until(lambda: page.controls()["thresholds"]["dog"] == pytest.approx(before + 0.01))


def test_a_categorys_name_stays_text_and_no_view_is_too_wide(page, browser):
    name = "<img src=x onerror=alert(1)>" + "w" * 60
    browser.click("nav a", "Categories")
    browser.tab_to("A name for music")
    browser.press(name, Keys.ENTER)
    browser.find("#category-list h2", name)
    assert page.listening.wait("category", category_name=name)["change"] == "renamed"
    for size in (DESK, PHONE):
        browser.size(size)
        for view in VIEWS:
            browser.click("nav a", view)
            browser.find(f"#{view.lower()}")
            assert not browser.overflows(), view
