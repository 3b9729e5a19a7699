import pytest

from tests.browsing import Browser, chromium


@pytest.fixture(scope="session")
def driver():
    with chromium() as running:
        yield running


@pytest.fixture
def browser(driver):
    browser = Browser(driver)
    yield browser
    errors = browser.script_errors()
    driver.get("about:blank")
    assert errors == []
