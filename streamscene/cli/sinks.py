"""The sinks that the options and settings of `listen` ask for. Each one's module is loaded only if it is wanted."""

import math
import os
import sys
from argparse import Namespace
from collections.abc import Mapping
from datetime import tzinfo

from streamscene.config import Stream
from streamscene.control.controller import Controller
from streamscene.effects.model import Model
from streamscene.effects.thresholds import check_effects, reported_thresholds, switched_on
from streamscene.sinks.base import Sink
from streamscene.sinks.console import ConsoleSink
from streamscene.sinks.dashboard.service import DashboardService
from streamscene.timeline.periods import zone_named

_Thresholds = Mapping[str, float]  # by effect; infinite for one that is off


def build_sinks(args: Namespace, controller: Controller) -> list[Sink]:
    config, model = controller.switchboard.config, controller.switchboard.model
    zone = zone_named(config.timezone)
    thresholds = {stream.name: _thresholds(model, stream) for stream in config.streams}
    display = _display(args, controller, zone)
    deliveries = _deliveries(controller, thresholds, zone)
    sinks = [display, *deliveries]
    if config.data_dir:
        sinks.append(DashboardService(controller, config.data_dir, zone))
    if config.metrics:
        from streamscene.sinks.metrics import MetricsSink

        sinks.append(MetricsSink(config.metrics, _effects_on(thresholds), [display, *deliveries]))
    return sinks


def _thresholds(model: Model, stream: Stream) -> _Thresholds:
    return dict.fromkeys(model.effects, math.inf) | reported_thresholds(model, stream)


def _effects_on(thresholds: Mapping[str, _Thresholds]) -> dict[str, list[str]]:
    """For each stream, the effects that it can report."""
    return {stream: [effect for effect in own if math.isfinite(own[effect])] for stream, own in thresholds.items()}


def _default_format() -> str:
    if sys.stdout.isatty() and os.environ.get("TERM") != "dumb":
        return "dashboard"
    return "lines"


def _display(args: Namespace, controller: Controller, zone: tzinfo) -> Sink:
    """The sink that has standard output."""
    config = controller.switchboard.config
    output_format = args.format or _default_format()
    asked_for = {effect for stream in config.streams for effect in switched_on(stream)}
    if output_format != "dashboard":
        return ConsoleSink(
            jsonl=output_format == "jsonl",
            windows=args.windows,
            zone=zone,
            asked_for=asked_for,
            input_can_wait=all(stream.source == "-" for stream in config.streams),
            duration_s=args.duration,
        )
    from streamscene.sinks.dashboard.sink import Dashboard

    return Dashboard(controller, zone)


def _deliveries(controller: Controller, thresholds: Mapping[str, _Thresholds], zone: tzinfo) -> list[Sink]:
    """The sinks that deliver to a server or a disk."""
    config, model = controller.switchboard.config, controller.switchboard.model
    sinks: list[Sink] = []
    if config.mqtt:
        from streamscene.sinks.mqtt.connection import MqttSink

        sinks.append(MqttSink(config.mqtt, controller))
    if config.webhook:
        from streamscene.sinks.webhook import WebhookSink

        check_effects(model, config.webhook.effects)
        sinks.append(WebhookSink(config.webhook))
    if config.clips:
        from streamscene.sinks.clips import ClipSink

        check_effects(model, config.clips.effects)
        sinks.append(ClipSink(config.clips, controller))
    if config.logs and config.data_dir:
        from streamscene.sinks.logs import LogSink

        sinks.append(LogSink(config.logs, config.data_dir, [stream.name for stream in config.streams], zone))
    return sinks
