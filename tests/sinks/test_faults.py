"""A fault reaches every sink, and the history."""

import json
import subprocess

import numpy as np

from streamscene.events import Fault, FaultStart
from streamscene.sinks.dashboard.state import DashboardState
from streamscene.sinks.faults import OpenFaults
from tests.running import Listening, jsonl, until
from tests.servers import Mosquitto, free_port, web_server
from tests.sinks.test_metrics import scrape
from tests.sinks.test_mqtt import shows
from tests.sounds import of, programme


def test_a_channel_that_dies_and_comes_back(stack, tmp_path):
    broker, hook, port = Mosquitto(stack).start(), web_server(stack, tmp_path), free_port()
    client = broker.watch()
    sinks = ["--mqtt", broker.url, "--webhook", hook.url, "--metrics", port, "--log-dir", tmp_path / "logs"]
    options = ["--raw", "16000:2", "--loudness", "--data-dir", tmp_path / "data"]
    listening = Listening(stack, "-", *options, *sinks, stdin=subprocess.PIPE)
    music = programme("M", seconds=15)

    def stored():
        return [row["label"] for row in of(jsonl("history", "--data-dir", tmp_path / "data"), "fault")]

    listening.send(np.stack([music, 0 * music], 1))
    assert listening.wait("fault_start", fault="dead_channel", channel=2)["start_time"]
    shows(client, fault__dead_channel="ON", fault__clipping="OFF")
    assert scrape(port)["streamscene_fault", "dead_channel", "stdin"] == 1
    assert stored() == ["dead channel 2"]

    listening.send(np.stack([music, music], 1))
    assert listening.wait("fault")["end_s"] == 15
    shows(client, fault__dead_channel="OFF")
    assert scrape(port)["streamscene_fault", "dead_channel", "stdin"] == 0
    until(lambda: [e["type"] for e in map(json.loads, hook.posts) if "fault" in e] == ["fault_start", "fault"])

    last_scene = of(listening.end(how=None), "scene")[-1]
    shows(client, loudness=f"{last_scene['loudness_lufs']:.1f}")
    assert stored() == ["dead channel 2"]
    assert any(",fault," in log.read_text() for log in (tmp_path / "logs").rglob("*.csv"))


def test_a_sensor_stays_on_until_the_last_dead_channel_is_back():
    faults = OpenFaults()
    for event in [FaultStart("a", "dead_channel", 0, 2), FaultStart("a", "dead_channel", 0, 3)]:
        faults.take(event)
    faults.take(Fault("a", "dead_channel", 0, 9, 2))
    assert faults.has("dead_channel") and faults.words == ["dead channel 3"]


def test_the_dashboard_names_a_fault_while_it_lasts():
    dashboard = DashboardState({"a": {"dog": 0.5}}, {"a": "a"}, parents={}, asked_for=())
    dashboard.take(FaultStart("a", "line_up_tone", 0))
    assert dashboard.streams["a"].troubles == ["LINE-UP TONE"] and dashboard.notes[-1].alarming
    dashboard.take(Fault("a", "line_up_tone", 0, 9))
    assert dashboard.streams["a"].troubles == []
