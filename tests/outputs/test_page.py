"""`--format html` in a real browser."""

import os
from datetime import UTC

import pytest
from selenium import webdriver
from selenium.webdriver.common.action_chains import ActionChains

from streamscene.outputs.html import page
from streamscene.timeline.spans import Span, Timeline
from tests.running import cli, until
from tests.sounds import program, programme, wav


@pytest.fixture
def browser():
    os.environ |= {"SE_AVOID_STATS": "true", "SE_OFFLINE": "true"}
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    for flag in (
        "headless",
        "no-sandbox",
        "disable-dev-shm-usage",
        "window-size=1300,900",
        "host-resolver-rules=MAP * ~NOTFOUND",
    ):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as driver:
        yield driver
        assert [entry for entry in driver.get_log("browser") if entry["level"] == "SEVERE"] == []


@pytest.mark.parametrize("embed", [False, True])
def test_a_click_plays_from_there(browser, tmp_path, embed):
    tape = wav(tmp_path / "a #1 <b>.wav", programme("MSA"))
    cli("analyze", tape, "-o", tmp_path / "out" / "page.html", *["--embed-audio"] * embed)
    if embed:
        tape.unlink()
    browser.get((tmp_path / "out" / "page.html").as_uri())
    assert browser.find_element("id", "name").text == str(tape)
    assert len(browser.find_elements("css selector", "#legend span")) == 3
    until(lambda: browser.execute_script("return audio.readyState"))
    ActionChains(browser).move_to_element_with_offset(browser.find_element("id", "timeline"), 65, 0).click().perform()
    assert browser.execute_script("return audio.paused") is False
    assert until(
        lambda: browser.execute_script("return audio.played.length && audio.played.start(0)")
    ) == pytest.approx(30, abs=1)


def test_a_day_zooms_and_names_stay_text(browser, tmp_path):
    name = "</script><img src=x onerror=alert(1)>"
    spans = [Span("", "scene", n * 30, n * 30 + 30, name, None, n % 5 + 1, name, {name: 0.5}) for n in range(2880)]
    spans += [Span("", "effect", n * 4, n * 4 + 1, f"effect {n % 20}", 0.9) for n in range(21000)]
    (tmp_path / "day.html").write_text("".join(page([Timeline(name, spans)], UTC, tmp_path, False)))
    browser.get((tmp_path / "day.html").as_uri())
    assert browser.find_element("id", "name").text == name and not browser.find_elements("tag name", "img")
    picture = "return $('timeline').toDataURL()"
    before = until(lambda: browser.execute_script("return !asked") and browser.execute_script(picture))
    browser.find_element("id", "in").click()
    until(lambda: browser.execute_script(picture) != before)
    assert browser.execute_script("return to - from") == pytest.approx(0.4 * 86400)
