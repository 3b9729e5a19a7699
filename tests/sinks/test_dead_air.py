"""Dead air is off while a stream is offline, wherever it is shown."""

import asyncio

import pytest

from streamscene.config import Metrics, Mqtt, load_config
from streamscene.control.switchboard import Switchboard
from streamscene.effects.model import load_model
from streamscene.events import DeadAir, Status, Window
from streamscene.sinks.dashboard.state import DashboardState
from streamscene.sinks.metrics import MetricsSink
from streamscene.sinks.mqtt.topics import Topics
from tests.servers import free_port
from tests.sinks.test_metrics import scrape

EVENTS = {
    "D": DeadAir("a", 0, on=True),
    "d": DeadAir("a", 0, on=False),
    "-": Status("a", 0, online=False, reason="lost"),
    "+": Status("a", 0, online=True, reason=""),
    "w": Window("a", 0, 1, "dog", {"dog": 0}, level_db=-90),
}


@pytest.mark.parametrize(("letters", "shown"), [("+wD-+www", "00100011"), ("+wD-+wdww", "001000000")])
def test_it_returns_with_the_stream_only_if_the_silence_does(letters, shown):
    port = free_port()
    topics = Topics(
        Mqtt(url=""), Switchboard(load_config(streams=[{"source": "x", "name": "a"}]), load_model(), None), {"a": "a"}
    )
    dashboard = DashboardState({"a": {"dog": 0.5}}, {"a": "a"}, parents={}, asked_for=())

    async def follow():
        metrics = MetricsSink(Metrics(port=port), {"a": []}, list)
        running = asyncio.create_task(metrics.run())
        for letter, digit in zip(letters, shown, strict=True):
            event, on = EVENTS[letter], digit == "1"
            list(topics.messages(event))
            dashboard.take(event)
            metrics.take([event])
            samples = await asyncio.to_thread(scrape, port)
            assert dict(topics.state())["streamscene/a/dead_air"] == (b"ON" if on else b"OFF")
            assert dashboard.streams["a"].dead_air == samples["streamscene_dead_air", "a"] == on
            if letter == "-":
                assert ("streamscene_level_dbfs", "a") not in samples
        metrics.finish()
        await running

    asyncio.run(follow())
