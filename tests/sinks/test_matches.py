"""A watched clip reaches every sink, and the history."""

import json

from pytest import approx

from streamscene.events import Match, MatchStart
from streamscene.sinks.dashboard.state import DashboardState
from tests.airings.air import cut, on_air, tune, voice
from tests.running import jsonl, piped, until
from tests.servers import Mosquitto, free_port, web_server
from tests.sinks.test_metrics import scrape
from tests.sinks.test_mqtt import shows
from tests.sounds import of, wav


def test_a_jingle_is_announced_while_it_airs(stack, tmp_path):
    broker, hook, port = Mosquitto(stack).start(), web_server(stack, tmp_path), free_port()
    client = broker.watch()
    jingle = tune(1, 8)
    folder = wav(tmp_path / "clips/jingle.wav", jingle).parent
    sinks = ["--mqtt", broker.url, "--webhook", hook.url, "--metrics", port, "--log-dir", tmp_path / "logs"]
    listening = piped(stack, "--watch", folder, "--data-dir", tmp_path / "data", *sinks)

    listening.send(on_air(voice(0, 3), cut(jingle, 0, 3)))
    start = listening.wait("match_start", clip="jingle")
    assert start["start_s"] == approx(3, abs=0.03) and start["start_time"]
    shows(client, airing="jingle")
    assert scrape(port)["streamscene_matches_total", "jingle", "stdin"] == 1

    listening.send(on_air(cut(jingle, 3, 8), voice(1, 3)))
    assert listening.wait("match", partial=False)["end_s"] == approx(11, abs=0.03)
    shows(client, airing="None")
    until(lambda: [e["type"] for e in map(json.loads, hook.posts) if "match" in e["type"]] == ["match_start", "match"])

    listening.end(how=None)
    assert [row["clip"] for row in of(jsonl("history", "--data-dir", tmp_path / "data"), "match")] == ["jingle"]
    assert any(",match," in log.read_text() for log in (tmp_path / "logs").rglob("*.csv"))


def test_the_dashboard_notes_an_airing():
    dashboard = DashboardState({"a": {"dog": 0.5}}, {"a": "a"}, parents={}, asked_for=())
    dashboard.take(MatchStart("a", "jingle", 0, 0.9, 0))
    dashboard.take(Match("a", "jingle", 0, 3, 0.9, True, 0, 3))
    assert [note.text for note in dashboard.notes] == [
        "jingle is airing (0.90)",
        "part of jingle aired for 3.0 s (0.90)",
    ]
