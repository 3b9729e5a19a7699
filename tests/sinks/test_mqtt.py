"""A real Mosquitto."""

import asyncio
import json
import os
import re
import signal
from functools import partial

import aiomqtt
import numpy as np
from paho.mqtt.client import MQTT_ERR_NO_CONN

from streamscene.config import Mqtt
from streamscene.events import Effect
from streamscene.sinks.mqtt.connection import MAX_QUEUED, MqttSink, _reason
from tests.control.driving import controller_for
from tests.running import Listening, piped, until
from tests.servers import MARKER, PASSWORD, Mosquitto, free_port
from tests.sounds import RATE, programme, real, room, wav

ROOT = "streamscene/stdin"


def shows(client, **states):
    wanted = {f"{ROOT}/{leaf.replace('__', '/')}": state for leaf, state in states.items()}
    until(lambda: wanted.items() <= client.state.items(), lambda: {topic: client.state.get(topic) for topic in wanted})


def payload_pattern(entity):
    """What Home Assistant accepts as the entity's state."""
    if entity["platform"] in ("binary_sensor", "switch"):
        return "ON|OFF"
    if entity["platform"] == "number":
        return r"0\.\d+|1"
    if entity["platform"] == "event":
        return rf'\{{"event_type":"({"|".join(entity["event_types"])})",.*'
    if "state_class" in entity:
        return r"-?\d+"
    return ".{1,255}"


def test_sensors_clear_after_quiet_and_when_the_stream_is_cut(stack):
    broker = Mosquitto(stack).start()
    client, listening = broker.watch(), piped(stack, "--mqtt", broker.url)
    listening.send(programme("S", 8))
    shows(client, effect__siren="ON", status="online", process="online", category="siren")
    listening.send(room(8))
    shows(client, effect__siren="OFF")
    listening.send(programme("S", 8))
    shows(client, effect__siren="ON")
    shows(client, effect__siren="OFF", status="offline", process="online")  # the pipe has stalled
    listening.process.kill()
    shows(client, process="offline")


def test_state_and_discovery_return_with_the_broker_and_with_home_assistant(stack):
    broker = Mosquitto(stack)
    listening = piped(stack, "--mqtt", broker.url)
    listening.send(programme("M", 4))
    listening.wait("effect_start", effect="music")
    for _ in range(2):
        client = broker.start().watch()
        shows(client, process="online", effect__dog="OFF")
        (discovery,) = [topic for topic in client.state if topic.startswith("homeassistant/")]
        client.state.clear()
        client.publish("homeassistant/status", "online")
        until(partial(client.state.get, discovery))
        shows(client, process="online", effect__dog="OFF")
        broker.kill()


def test_a_frozen_broker_slows_nothing(stack):
    broker = Mosquitto(stack).start()
    client, listening = broker.watch(), piped(stack, "--mqtt", broker.url)
    shows(client, process="online")
    broker.process.send_signal(signal.SIGSTOP)
    listening.send(programme("MS" * 15))
    listening.wait("scene", 28)
    broker.process.send_signal(signal.SIGCONT)
    until(lambda: sum('"type":"scene"' in payload for _, payload in client.seen) >= 28)
    broker.process.send_signal(signal.SIGSTOP)
    listening.end()


def test_the_queue_is_bounded_and_counts_what_it_drops():
    async def fill():
        sink = MqttSink(Mqtt(url="127.0.0.1"), controller_for("a"))
        sink.take([Effect("a", "dog", n, n + 1, 1) for n in range(MAX_QUEUED + 7)])
        return sink.dropped

    assert asyncio.run(fill()) == 7


def test_discovery_fits_the_payloads_across_a_restart_over_tls_and_leaks_nothing(stack, tmp_path):
    broker, tape = Mosquitto(stack, secure=True).start(), wav(tmp_path / "a.wav", programme("S", 6))
    dead = f"rtsp://me:{PASSWORD}@127.0.0.1:{free_port()}/{MARKER}"
    (tmp_path / "c.toml").write_text(
        f"[mqtt]\nurl = 'mqtts://localhost:{broker.port}'\nusername = 'me'\n"
        f"password_env = 'PW'\nca_file = '{broker.cert}'\n"
        f"[[streams]]\nname = 'hall/#+ é'\nsource = '{tape}'\n[[streams]]\nsource = '{dead}'\n"
    )
    client, configs = broker.watch(), []
    for _ in range(2):
        client.seen.clear()
        listening = Listening(stack, "--config", tmp_path / "c.toml", env=os.environ | {"PW": PASSWORD})
        until(lambda: any(topic.endswith("/category") and payload == "siren" for topic, payload in client.seen))
        listening.end(status=1)
        configs.append({topic: json.loads(payload) for topic, payload in client.seen if topic.endswith("/config")})
        assert MARKER not in str(client.seen) + listening.text
    assert configs[0] == configs[1] and all(
        re.fullmatch(r"homeassistant/device/[\w-]+/config", t, re.A) for t in configs[0]
    )
    hall, camera = configs[0].values()
    assert hall["device"]["name"] == "hall/#+ é"
    assert {payload for topic, payload in client.seen if topic == camera["availability"][1]["topic"]} == {"offline"}
    entities = list(hall["components"].values())
    assert len({entity["unique_id"] for entity in [*entities, *camera["components"].values()]}) == 2 * len(entities)
    for entity in entities:
        payloads = {payload for topic, payload in client.seen if topic == entity["state_topic"]}
        assert payloads and all(re.fullmatch(payload_pattern(entity), payload) for payload in payloads)


def test_a_wrong_password_and_an_unknown_certificate_are_named(stack, tmp_path):
    broker = Mosquitto(stack, secure=True).start()
    (tmp_path / "c.toml").write_text(
        f"[mqtt]\nurl = 'mqtts://me:{MARKER}@localhost:{broker.port}'\nca_file = '{broker.cert}'"
    )
    wrong = piped(stack, "--config", tmp_path / "c.toml")
    unknown = piped(stack, "--mqtt", f"mqtts://me:{PASSWORD}@localhost:{broker.port}")
    until(
        lambda: "password was refused" in wrong.text and "certificate is not trusted" in unknown.text,
        lambda: wrong.text + unknown.text,
    )
    assert MARKER not in wrong.text + unknown.text


def test_a_dead_broker_is_not_a_wrong_password():
    assert _reason(aiomqtt.MqttCodeError(MQTT_ERR_NO_CONN, "Could not publish message")) == "the connection was lost"


def test_a_steady_level_and_a_hovering_sound_do_not_flap(stack):
    broker = Mosquitto(stack).start()
    client, listening = broker.watch(), piped(stack, "--mqtt", broker.url)
    shows(client, process="online")
    listening.send(
        room(600, level=0.01) + np.resize(np.pad(real("dog", level=0.02)[: RATE // 2], (0, 2 * RATE)), 600 * RATE)
    )
    listening.end(None)
    shows(client, process="offline")
    topics = [topic for topic, _ in client.seen]
    assert topics.count(f"{ROOT}/level") <= 5 and 2 <= topics.count(f"{ROOT}/effect/dog") <= 9
