"""Entities, commands and the blueprint, in a real Home Assistant core with only `http`, `api` and `mqtt`.

Home Assistant needs a Python of its own (`pip install homeassistant paho-mqtt aiohasupervisor`). That one runs this
file, in a network namespace, with streamscene's Python as the argument:

    unshare -n sh -c 'ip link set lo up && HA/bin/python benchmarks/home_assistant.py .venv/bin/python'
"""

import asyncio
import logging
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from homeassistant import auth, bootstrap, config_entries, core, loader
from homeassistant.const import __version__
from homeassistant.helpers import entity_registry
from homeassistant.setup import async_setup_component

ROOT = Path(__file__).resolve().parent.parent
BROKER_PORT = 1883
PATIENCE_S = 60
_SYNTHESIS = """
import sys
from tests.sounds import programme
sys.stdout.buffer.write((programme(sys.argv[1], 12) * 32767).astype("<i2").tobytes())
"""


class Complaints(logging.Handler):
    """What Home Assistant's MQTT, templates and automations warn of."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.lines: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.name.startswith(("homeassistant.components", "homeassistant.helpers")):
            self.lines.append(record.getMessage())


class Listen:
    """A `listen` with one stream, kitchen, which hears what it is sent."""

    def __init__(self, stack: ExitStack, python: str, folder: Path) -> None:
        self._stack = stack
        self._python = python
        self._settings = folder / "streamscene.toml"

    def configure(self, settings: str) -> None:
        stream = "[[streams]]\nname = 'kitchen'\nsource = '-'\nraw = '16000'"
        self._settings.write_text(f"data_dir = 'data'\n{settings}\n[mqtt]\nurl = '127.0.0.1'\n{stream}")

    def start(self) -> None:
        command = [self._python, "-m", "streamscene", "listen", "--config", self._settings]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, cwd=ROOT)
        self._stack.callback(self.process.kill)

    def reload(self, settings: str) -> None:
        self.configure(settings)
        self.process.send_signal(signal.SIGHUP)

    async def hear(self, letters: str) -> None:
        """12 s for each letter of `tests.sounds.programme`."""
        command = [self._python, "-c", _SYNTHESIS, letters]
        await asyncio.to_thread(subprocess.run, command, stdout=self.process.stdin, cwd=ROOT, check=True)


class Home:
    def __init__(self, hass: core.HomeAssistant) -> None:
        self.hass = hass
        self.notifications: list[dict] = []
        hass.services.async_register("notify", "phone", lambda call: self.notifications.append(dict(call.data)))

    def state(self, entity: str) -> str | None:
        state = self.hass.states.get(entity.replace(".", ".kitchen_"))
        return state.state if state else None

    def entities(self, enabled: bool) -> list[str]:
        entries = entity_registry.async_get(self.hass).entities.values()
        ours = [entry for entry in entries if entry.platform == "mqtt" and entry.disabled != enabled]
        return sorted(entry.entity_id.replace("kitchen_", "") for entry in ours)

    async def call(self, entity: str, service: str, **data: object) -> None:
        data["entity_id"] = entity.replace(".", ".kitchen_")
        await self.hass.services.async_call(entity.partition(".")[0], service, data, blocking=True)

    async def shows(self, entity: str, state: str | None) -> None:
        await check(f"{entity} is {state}", lambda: self.state(entity) == state)


async def check(claim: str, holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not holds():
        if time.monotonic() > deadline:
            raise TimeoutError(claim)
        await asyncio.sleep(0.05)
    print("ok:", claim, flush=True)


async def start_home(folder: Path) -> Home:
    (folder / "configuration.yaml").touch()
    hass = core.HomeAssistant(str(folder))
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth.auth_manager_from_config(hass, [], [])
    for component in ("homeassistant", "http", "api", "mqtt"):
        assert await async_setup_component(hass, component, {}), component
    await hass.async_start()
    entry = config_entries.ConfigEntry(
        domain="mqtt",
        title="broker",
        data={"broker": "127.0.0.1", "port": BROKER_PORT, "protocol": "5"},
        options={},
        source="user",
        version=2,
        minor_version=1,
        unique_id=None,
        discovery_keys={},
        subentries_data=None,
    )
    await hass.config_entries.async_add(entry)
    assert entry.state is config_entries.ConfigEntryState.LOADED
    return Home(hass)


async def use_blueprint(home: Home) -> None:
    folder = Path(home.hass.config.path("blueprints/automation/streamscene"))
    folder.mkdir(parents=True)
    shutil.copy(ROOT / "configs/sound_heard.blueprint.yaml", folder)
    inputs = {"sounds": ["event.kitchen_sound"], "clips": ["event.kitchen_clip"], "notify": "notify.phone"}
    automation = {"alias": "kitchen notice", "use_blueprint": {"path": "streamscene/sound_heard.blueprint.yaml"}}
    automation["use_blueprint"]["input"] = inputs
    assert await async_setup_component(home.hass, "automation", {"automation": [automation]})
    await home.shows("automation.notice", "on")


async def check_entities(home: Home, listen: Listen) -> None:
    listen.configure("")
    listen.start()
    await listen.hear("Q")
    await home.shows("binary_sensor.smoke_alarm", "off")
    await check("a dozen entities are enabled", lambda: len(home.entities(enabled=True)) == 12)
    print("   ", *home.entities(enabled=True), f"and {len(home.entities(enabled=False))} disabled")

    listen.reload("ignore = ['dog', 'cat']")
    everything = lambda: home.entities(enabled=True) + home.entities(enabled=False)  # noqa: E731
    await check(
        "ignored effects have no entities", lambda: not {"binary_sensor.dog", "binary_sensor.cat"} & {*everything()}
    )

    listen.reload("only = ['smoke_alarm', 'siren']\nclips.folder = 'clips'\nclips.effects = ['smoke_alarm']")
    await listen.hear("Q")
    await home.shows("binary_sensor.siren", "off")
    await home.shows("binary_sensor.speech", None)
    print("   ", *home.entities(enabled=True), f"and {len(home.entities(enabled=False))} disabled")


async def check_blueprint(home: Home, listen: Listen) -> None:
    await use_blueprint(home)
    await listen.hear("SQAQ")
    await home.shows("sensor.last_sound", "smoke_alarm")
    await check("the alarm, and not the siren, is notified, then its clip", lambda: len(home.notifications) == 2)
    first, second = home.notifications
    print("   ", first, "\n   ", second)
    assert first["data"]["tag"] == second["data"]["tag"] and "Clip: " in second["message"]


async def check_commands(home: Home, listen: Listen) -> None:
    await home.call("switch.mute_alerts", "turn_on")
    await home.shows("switch.mute_alerts", "on")
    await listen.hear("AQS")
    await home.shows("binary_sensor.siren", "off")
    await home.call("switch.mute_alerts", "turn_off")
    await home.shows("binary_sensor.siren", "on")
    await home.call("number.siren_threshold", "set_value", value=0.85)
    await home.shows("number.siren_threshold", "0.85")
    await home.call("switch.clips", "turn_off")
    await home.shows("switch.clips", "off")
    await home.call("switch.listening", "turn_off")
    await home.shows("binary_sensor.siren", "unavailable")

    listen.process.kill()
    await home.shows("switch.listening", "unavailable")
    listen.start()
    await home.shows("switch.listening", "off")
    await home.shows("number.siren_threshold", "0.85")
    await home.call("switch.listening", "turn_on")
    await home.shows("switch.listening", "on")
    await listen.hear("S")
    await home.shows("binary_sensor.siren", "on")
    await check("neither a muted alarm nor a restart was notified", lambda: len(home.notifications) == 2)


async def main(python: str, folder: Path, stack: ExitStack) -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("run this in a network namespace of its own")
    complaints = Complaints()
    logging.basicConfig(level=logging.WARNING)
    broker = subprocess.Popen(["mosquitto", "-p", str(BROKER_PORT)], stderr=subprocess.DEVNULL)
    stack.callback(broker.kill)
    home = await start_home(folder)
    logging.getLogger().addHandler(complaints)
    print("Home Assistant", __version__)
    try:
        listen = Listen(stack, python, folder)
        await check_entities(home, listen)
        # It logs each entity that is removed, even in the way that its docs ask for. Only those reloads remove any.
        complaints.lines = [line for line in complaints.lines if not line.startswith("Removing ")]
        await check_blueprint(home, listen)
        await check_commands(home, listen)
        assert not complaints.lines, complaints.lines
        print("ok: Home Assistant complained of nothing")
    finally:
        await home.hass.async_stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as owner:
        asyncio.run(main(sys.argv[1], Path(scratch), owner))
