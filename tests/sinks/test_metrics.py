"""The Prometheus endpoint, on loopback."""

import asyncio
import socket
import urllib.request

import pytest
from prometheus_client.parser import text_string_to_metric_families

from streamscene.config import Metrics
from streamscene.errors import StreamsceneError
from streamscene.events import DeadAir, Effect, EffectStart, FaultKind, FaultStart, Gap, Scene, Status, Window
from streamscene.sinks.base import Sink
from streamscene.sinks.metrics import MetricsSink
from tests.servers import answers, free_port

HALL = 'the "hall"\\'  # a name that must be escaped


def scrape(port):
    """Each sample's value, by its name and then its labels' values in the order of their names."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://127.0.0.1:{port}/metrics") as page:
        families = text_string_to_metric_families(page.read().decode())
    return {
        (sample.name, *(sample.labels[label] for label in sorted(sample.labels))): sample.value
        for family in families
        for sample in family.samples
    }


def test_the_page_holds_these_series_and_no_others():
    port = free_port()
    other = Sink()

    async def serve_and_scrape():
        sink = MetricsSink(Metrics(port=port), {HALL: ["dog", "siren"], "idle": ["dog"]}, lambda: [other])
        running = asyncio.create_task(sink.run())
        sink.take(
            [
                Status(HALL, 0, online=True, reason=""),
                Window(HALL, 0, 1, "dog", {}, level_db=-40),
                Window(HALL, 0.5, 1.5, "dog", {}, level_db=-30),
                EffectStart(HALL, "dog", 0, 1),
                Effect(HALL, "dog", 0, 1, 1),
                EffectStart(HALL, "siren", 1, 1),
                Scene(HALL, 0, 2, {"dog": 1}, 1, loudness_lufs=-23),
                Gap(HALL, 2, 4.5, "lost"),
                Scene(HALL, 2, 4.5, {}, 3),
                DeadAir(HALL, 5, on=True),
                FaultStart(HALL, "clipping", 5),
            ]
        )
        other.dropped = 3
        samples = await asyncio.to_thread(scrape, port)
        sink.finish()
        await running
        return samples

    assert asyncio.run(serve_and_scrape()) == {
        ("streamscene_online", HALL): 1,
        ("streamscene_online", "idle"): 0,
        ("streamscene_level_dbfs", HALL): -30,
        ("streamscene_effect_on", "dog", HALL): 0,
        ("streamscene_effect_on", "siren", HALL): 1,
        ("streamscene_effect_on", "dog", "idle"): 0,
        ("streamscene_effects_total", "dog", "idle"): 0,
        ("streamscene_dead_air", HALL): 1,
        ("streamscene_dead_air", "idle"): 0,
        **{("streamscene_fault", kind, stream): 0 for kind in FaultKind for stream in (HALL, "idle")},
        ("streamscene_fault", "clipping", HALL): 1,
        ("streamscene_loudness_lufs", HALL): -23,
        ("streamscene_audio_seconds_total", HALL): 1,
        ("streamscene_audio_seconds_total", "idle"): 0,
        ("streamscene_lost_seconds_total", HALL): 2.5,
        ("streamscene_lost_seconds_total", "idle"): 0,
        ("streamscene_effects_total", "dog", HALL): 1,
        ("streamscene_effects_total", "siren", HALL): 1,
        ("streamscene_scenes_total", HALL): 1,
        ("streamscene_scenes_total", "idle"): 0,
        ("streamscene_dropped_messages_total", "Sink"): 3,
    }
    assert not answers(port)


def test_a_port_that_is_taken_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(StreamsceneError, match=f"cannot serve metrics: .*in use.*{port}.*give another port"):
            MetricsSink(Metrics(port=port), {"a": []}, list)
