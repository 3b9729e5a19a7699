"""Commands, and the entities that Home Assistant is told of, on a real Mosquitto."""

import json

import pytest

from streamscene.config import Mqtt
from streamscene.sinks.mqtt.topics import Topics
from tests.control.driving import controller_for
from tests.running import piped, until
from tests.servers import Mosquitto
from tests.sinks.test_mqtt import ROOT, shows
from tests.sounds import of, programme


def payloads(client, ending):
    return [json.loads(payload) for topic, payload in list(client.seen) if topic.endswith(ending) and payload]


def reply_to(client, leaf, payload):
    before = len(payloads(client, "/reply"))
    client.publish(f"{ROOT}/{leaf}", payload, qos=1)
    return until(lambda: payloads(client, "/reply")[before:])[0]


def topics_for(mqtt=None, **values):
    return Topics(mqtt or Mqtt(url="x"), controller_for("a", **values).switchboard, {"a": "a"})


def entities(**values):
    (config,) = [json.loads(payload) for topic, payload in topics_for(**values).state() if topic.endswith("/config")]
    return {entity["name"]: entity for entity in config["components"].values()}


def enabled(**values):
    return {name for name, entity in entities(**values).items() if entity["enabled_by_default"]}


def test_each_command_acts_and_a_retained_or_bad_one_does_not(stack, tmp_path):
    broker = Mosquitto(stack).start()
    client = broker.watch()
    client.publish(f"{ROOT}/listening/set", "OFF", qos=1, retain=True).wait_for_publish()
    listening = piped(stack, "--mqtt", broker.url, "--only", "siren", "--clips", tmp_path / "clips")
    shows(client, process="online")
    assert reply_to(client, "mute/set", " on\n")["message"] == "stdin: alerts are muted"
    shows(client, listening="ON", mute="ON", clips="ON")
    listening.send(programme("S", 40))
    listening.wait("context")
    until(lambda: of(payloads(client, "/event"), "muted_effect_start"))
    assert client.state[f"{ROOT}/effect/siren"] == "OFF" and not payloads(client, "/sound")

    client.publish(f"{ROOT}/mute/set", "OFF")
    shows(client, effect__siren="ON", last_sound="siren")
    assert reply_to(client, "category/set", "Straße")["ok"]
    assert reply_to(client, "threshold/siren/set", "0,8")["ok"]
    shows(client, category="Straße", threshold__siren="0.8")
    for leaf, payload, words in [
        ("listening/set", "maybe", "send ON or OFF"),
        ("listening/set", b"\xff", "not UTF-8"),
        ("listening/set", "O" * 2000, "over 1000 bytes"),
        ("listen/set", "OFF", "did you mean 'listening'"),
        ("threshold/siren/set", "nan", "above 0"),
        ("threshold/dog/set", "0.5", "dog is off"),
        ("command", "{", "not a command"),
    ]:
        reply = reply_to(client, leaf, payload)
        assert not reply["ok"] and words in reply["message"]

    assert reply_to(client, "command", '{"command": "set_listening", "stream": "stdin", "on": false}')["ok"]
    shows(client, listening="OFF", status="offline", effect__siren="OFF")
    (clip,) = until(lambda: payloads(client, "/clip"))
    assert clip["event_type"] == "siren" and clip["length_s"] >= 3
    assert [sound["event_type"] for sound in payloads(client, "/sound")] == ["siren"]


def test_commands_can_be_switched_off_and_the_entities_that_are_no_more_are_removed(stack, tmp_path):
    broker = Mosquitto(stack).start()
    client, first = broker.watch(), piped(stack, "--mqtt", broker.url)
    shows(client, process="online", effect__dog="OFF")
    first.send(programme("Q", 1))
    first.end(None)
    shows(client, process="offline")
    (tmp_path / "c.toml").write_text(f"ignore = ['dog']\n[mqtt]\nurl = '{broker.url}'\ncommands = false")
    second = piped(stack, "--config", tmp_path / "c.toml")
    shows(client, process="online", effect__dog="", threshold__dog="", listening="ON")
    client.publish(f"{ROOT}/listening/set", "OFF", qos=1).wait_for_publish()
    client.publish("homeassistant/status", "online")  # its answer shows that what came before has been read
    until(lambda: payloads(client, "/config")[3:])
    second.send(programme("S", 4))
    assert of(second.end(None), "effect", effect="siren") and not of(second.events, "controls")

    before, removing, after, again = (config["components"] for config in payloads(client, "/config"))
    gone = {before[id]["name"] for id, entity in removing.items() if entity.keys() == {"platform"}}
    assert gone == {entity["name"] for id, entity in before.items() if id not in after} > {"Dog", "Listening"}
    assert after == again and not any("command_topic" in entity for entity in after.values())


def test_a_dozen_entities_are_enabled_and_those_that_the_settings_speak_of():
    usual = enabled()
    assert len(usual) == 12 and usual > {"Listening", "Mute alerts", "Sound", "Last sound", "Smoke alarm", "Dog"}
    more = enabled(thresholds={"cat": 0.5}, dead_air_s=9, clips={"folder": "x"}) - usual
    assert more == {"Cat", "Cat threshold", "Dead air", "Clips", "Clip"}
    chosen = entities(only=["cat", "dog"])
    assert {name for name in chosen if "Cat" in name or "Dog" in name} <= enabled(only=["cat", "dog"])
    assert "Smoke alarm" not in chosen and sorted(chosen["Sound"]["event_types"]) == ["cat", "dog"]


def test_each_built_in_effect_has_an_icon_of_its_own():
    sensors = [entity for entity in entities().values() if "/effect/" in entity["state_topic"]]
    assert len(sensors) > 40 and all(entity["icon"] != "mdi:ear-hearing" for entity in sensors)


@pytest.mark.parametrize(
    "held", [b"", b"[]", b'{"components": {"x": {"platform": "sensor", "state_topic": "other/x"}}}']
)
def test_no_topic_but_the_streams_own_is_cleared(held):
    topics = topics_for()
    topics.note_discovery(topics.discovery("a"), held)
    assert all(payload for _, payload in topics.state())
