"""Using a page in a real browser, as a user does."""

import os
from contextlib import contextmanager

from selenium import webdriver
from selenium.webdriver.common.action_chains import ActionChains

from tests.running import until
from tests.sounds import program

DESK, PHONE = (1300, 900), (390, 844)
_FLAGS = (
    "headless",
    "no-sandbox",
    "disable-dev-shm-usage",
    "window-size=1400,1100",
    "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "allow-file-access-from-files",  # so that a test can listen to what a page plays
)


@contextmanager
def chromium():
    os.environ |= {"SE_AVOID_STATS": "true", "SE_OFFLINE": "true"}
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    for flag in _FLAGS:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as driver:
        yield driver


class Browser:
    def __init__(self, driver):
        self.driver = driver
        self.run = driver.execute_script
        self.size(DESK)
        self.theme("light")

    def size(self, size):
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": size == PHONE}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.driver.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": size == PHONE})

    def theme(self, name):
        features = [{"name": "prefers-color-scheme", "value": name}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def open(self, url):
        self.driver.get(url)
        self.drawn()

    def drawn(self):
        self.driver.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def script_errors(self):
        log = self.driver.get_log("browser")
        return [entry["message"] for entry in log if entry["level"] == "SEVERE" and entry["source"] != "network"]

    def find(self, selector, text=""):
        """The first such element on show that holds the text, once there is one."""
        script = """return [...document.querySelectorAll(arguments[0])]
            .find((element) => element.checkVisibility() && element.innerText.includes(arguments[1]))"""
        return until(lambda: self.run(script, selector, text), lambda: (selector, text, self.text("body")))

    def texts(self, selector):
        script = """return [...document.querySelectorAll(arguments[0])]
            .filter((element) => element.checkVisibility()).map((element) => element.innerText)"""
        return [" ".join(text.split()) for text in self.run(script, selector)]

    def text(self, selector):
        return " ".join(self.texts(selector))

    def click(self, selector, text=""):
        element = self.find(selector, text)
        self.run("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()
        self.drawn()

    def press(self, *keys):
        ActionChains(self.driver, duration=0).send_keys(*keys).perform()
        self.drawn()

    def focused(self):
        return self.driver.switch_to.active_element

    def tab_to(self, name):
        """Presses Tab until a control has the focus whose name, for a screen reader, starts so."""
        for _ in range(60):
            self.press("\t")
            if self.focused().accessible_name.startswith(name):
                return self.focused()
        raise AssertionError(f"Tab does not reach {name}")

    def overflows(self):
        return self.run("return document.documentElement.scrollWidth > document.documentElement.clientWidth")

    def view(self):
        """The stretch that the timeline shows."""
        self.drawn()
        return self.run("const {from, to} = document.querySelector('.range').dataset; return [+from, +to]")

    def point(self, lane, at_s):
        """Where a moment of a lane, or else of the axis, is in the window."""
        from_s, to_s = self.view()
        plot = self.find(f"[data-lane='{lane}'] canvas" if lane else ".axis")
        box = self.run(
            "arguments[0].scrollIntoView({block: 'nearest'}); return arguments[0].getBoundingClientRect().toJSON()",
            plot,
        )
        return {"x": box["x"] + box["width"] * (at_s - from_s) / (to_s - from_s), "y": box["y"] + box["height"] / 2}

    def mouse(self, type, point, **fields):
        self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", {"type": type, **point, **fields})

    def click_at(self, point, count=1):
        for nth in range(1, count + 1):
            self.mouse("mousePressed", point, button="left", clickCount=nth)
            self.mouse("mouseReleased", point, button="left", clickCount=nth)
            self.drawn()

    def touch(self, *moments):
        """Each moment is where the fingers are."""
        for type, fingers in [("touchStart", moments[0]), *(("touchMove", m) for m in moments[1:]), ("touchEnd", [])]:
            points = [finger | {"id": n} for n, finger in enumerate(fingers)]
            self.driver.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": type, "touchPoints": points})
            self.drawn()
