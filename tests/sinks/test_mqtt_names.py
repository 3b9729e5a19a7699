"""Two processes whose streams have one name, on one real Mosquitto."""

import asyncio
import json
from contextlib import AsyncExitStack, asynccontextmanager

import pytest

from streamscene.config import Mqtt
from streamscene.events import EffectStart
from streamscene.sinks.mqtt.connection import MqttSink
from tests.control.driving import controller_for
from tests.running import piped, until
from tests.servers import Mosquitto

DEVICE = "homeassistant/device/streamscene_mic_"


@pytest.fixture
def broker(stack):
    return Mosquitto(stack).start()


@asynccontextmanager
async def hearing(broker, effect, data_dir):
    """A process whose stream `mic` hears this effect."""
    sink = MqttSink(Mqtt(url=broker.url), controller_for("mic", only=["dog", "cat", "siren"], data_dir=data_dir))
    sink.take([EffectStart("mic", effect, 0, 1)])
    running = asyncio.create_task(sink.run())
    try:
        yield
    finally:
        sink.finish()
        await running


async def shows(client, states):
    wanted = {f"streamscene/{leaf}": state for leaf, state in states.items()}
    await asyncio.to_thread(until, lambda: wanted.items() <= client.state.items(), lambda: client.seen)


def test_the_second_gives_way_and_they_never_swap(broker, tmp_path):
    client = broker.watch()

    async def run():
        async with hearing(broker, "dog", tmp_path / "a"):
            await shows(client, {"mic/process": "online"})
            async with hearing(broker, "cat", tmp_path / "b"):
                await shows(client, {"mic-2/process": "online", "mic-2/effect/cat": "ON"})
            await shows(client, {"mic-2/process": "offline"})
            assert ("streamscene/mic/process", "offline") not in client.seen
        async with hearing(broker, "cat", tmp_path / "b"):
            await shows(client, {"mic-2/process": "online", "mic/process": "offline"})
            async with hearing(broker, "dog", tmp_path / "a"):
                await shows(client, {"mic/process": "online"})

    asyncio.run(run())
    assert {topic for topic, payload in client.seen if payload == "ON" and "/effect/" in topic} == {
        "streamscene/mic/effect/dog",
        "streamscene/mic-2/effect/cat",
    }
    first, second = (json.loads(payload) for topic, payload in client.state.items() if topic.startswith(DEVICE))
    assert (first["device"]["name"], second["device"]["name"]) == ("mic", "mic-2")
    ids = {entity["unique_id"] for each in (first, second) for entity in each["components"].values()}
    assert len(ids) == 2 * len(first["components"]) == 38


def test_three_that_start_at_once_get_a_name_each(broker, tmp_path):
    client = broker.watch()

    async def run():
        async with AsyncExitStack() as processes:
            for effect in ("dog", "cat", "siren"):
                await processes.enter_async_context(hearing(broker, effect, tmp_path / effect))
            await shows(client, {f"{name}/process": "online" for name in ("mic", "mic-2", "mic-3")})

            def sounding():
                on = [topic for topic, payload in client.state.copy().items() if payload == "ON"]
                return sorted(topic.split("/")[1] for topic in on if "/effect/" in topic)

            await asyncio.to_thread(until, lambda: sounding() == ["mic", "mic-2", "mic-3"], sounding)

    asyncio.run(run())


def test_one_that_met_its_own_earlier_run_returns_to_its_name(broker, tmp_path):
    client = broker.watch()

    async def run():
        async with hearing(broker, "dog", tmp_path):
            await shows(client, {"mic/process": "online"})
            async with hearing(broker, "cat", tmp_path):
                await shows(client, {"mic-2/process": "online"})
        async with hearing(broker, "siren", tmp_path):
            await shows(client, {"mic/effect/siren": "ON"})

    asyncio.run(run())


def test_a_lone_process_keeps_its_name_after_a_crash_with_a_new_data_folder(stack, broker, tmp_path):
    client = broker.watch()
    for folder in "ab":
        client.seen.clear()
        listening = piped(stack, "--mqtt", broker.url, "--data-dir", tmp_path / folder)
        until(lambda: ("streamscene/stdin/process", "online") in client.seen)
        listening.process.kill()
        until(lambda: client.state["streamscene/stdin/process"] == "offline")
        client.publish("streamscene/stdin/process", "online", qos=1, retain=True)  # as if the broker had missed it
        until(lambda: client.state["streamscene/stdin/process"] == "online")
    assert {topic.split("/")[1] for topic in client.state} == {"stdin", "device"}


def test_a_late_will_and_stray_claims_change_nothing(broker, tmp_path):
    client = broker.watch()

    async def run():
        async with hearing(broker, "dog", tmp_path):
            await shows(client, {"mic/process": "online"})
            client.seen.clear()
            for payload in ("mine", "{}", "[1]", ""):
                client.publish("streamscene/mic/owner", payload)
            client.publish("streamscene/mic/process", "offline", retain=True)
            await asyncio.to_thread(until, lambda: ("streamscene/mic/process", "online") in client.seen)

    asyncio.run(run())
