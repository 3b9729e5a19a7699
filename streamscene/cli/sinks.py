"""The sinks that the options and settings of `listen` ask for. Each one's module is loaded only if it is wanted."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from datetime import tzinfo
from functools import partial

from streamscene.config import Clips, Logs, Metrics, Mqtt, Web, Webhook
from streamscene.control.controller import Controller
from streamscene.effects.showing import BACKDROP
from streamscene.effects.thresholds import check_effects, switched_on
from streamscene.live.outlets import Recipe, Recipes
from streamscene.sinks.base import Sink
from streamscene.sinks.console import ConsoleSink
from streamscene.sinks.dashboard.service import DashboardService
from streamscene.timeline.periods import zone_named


def sink_recipes(args: Namespace, controller: Controller, sinks: Callable[[], Sequence[Sink]]) -> Recipes:
    """Those that the controller's present settings ask for. `sinks` gives the ones that are running."""
    config, model = controller.switchboard.config, controller.switchboard.model
    zone = zone_named(config.timezone)
    streams = [stream.name for stream in config.streams]
    recipes = {"display": _display(args, controller, zone)}
    if args.story and _format(args) == "dashboard":
        recipes["story"] = Recipe(partial(_story, as_it_goes=False))
    if config.data_dir:
        recipes["dashboard"] = Recipe(partial(DashboardService, controller, config.data_dir, zone), (streams, zone))
    if config.mqtt:
        recipes["mqtt"] = Recipe(partial(_mqtt, config.mqtt, controller), (config.mqtt, streams))
    if config.webhook:
        check_effects(model, config.webhook.effects)
        recipes["webhook"] = Recipe(partial(_webhook, config.webhook), config.webhook)
    if config.clips:
        check_effects(model, config.clips.effects)
        recipes["clips"] = Recipe(partial(_clips, config.clips, controller), config.clips)
    if config.logs and config.data_dir:
        build = partial(_logs, config.logs, config.data_dir, streams, zone)
        recipes["logs"] = Recipe(build, (config.logs, streams, zone))
    if config.web and config.data_dir:
        recipes["web"] = Recipe(partial(_review, config.web, controller, config.data_dir), config.web, exclusive=True)
    if config.metrics:
        build = partial(_metrics, config.metrics, controller, sinks)
        recipes["metrics"] = Recipe(build, (config.metrics, streams), exclusive=True)
    return recipes


def _format(args: Namespace) -> str:
    if args.format:
        return args.format
    if sys.stdout.isatty() and os.environ.get("TERM") != "dumb":
        return "dashboard"
    return "lines"


def _display(args: Namespace, controller: Controller, zone: tzinfo) -> Recipe:
    """The sink that has standard output."""
    output_format = _format(args)
    if output_format == "dashboard":
        return Recipe(partial(_dashboard, controller, zone), zone, exclusive=True)
    if args.story and args.format is None and not args.windows:
        return Recipe(partial(_story, as_it_goes=True))
    config = controller.switchboard.config
    asked_for = {effect for stream in config.streams for effect in switched_on(stream)}
    jsonl = output_format == "jsonl"
    console = partial(
        ConsoleSink,
        jsonl=jsonl,
        windows=args.windows,
        zone=zone,
        asked_for=asked_for,
        input_can_wait=all(stream.source == "-" for stream in config.streams),
        duration_s=args.duration,
    )
    return Recipe(console, None if jsonl else (asked_for & set(BACKDROP), zone))


def _dashboard(controller: Controller, zone: tzinfo) -> Sink:
    from streamscene.sinks.dashboard.sink import Dashboard

    return Dashboard(controller, zone)


def _story(*, as_it_goes: bool) -> Sink:
    from streamscene.sinks.story import Story

    return Story(as_it_goes=as_it_goes)


def _mqtt(settings: Mqtt, controller: Controller) -> Sink:
    from streamscene.sinks.mqtt.connection import MqttSink

    return MqttSink(settings, controller)


def _webhook(settings: Webhook) -> Sink:
    from streamscene.sinks.webhook import WebhookSink

    return WebhookSink(settings)


def _clips(settings: Clips, controller: Controller) -> Sink:
    from streamscene.sinks.clips import ClipSink

    return ClipSink(settings, controller)


def _logs(settings: Logs, data_dir: str, streams: list[str], zone: tzinfo) -> Sink:
    from streamscene.sinks.logs import LogSink

    return LogSink(settings, data_dir, streams, zone)


def _review(settings: Web, controller: Controller, data_dir: str) -> Sink:
    from streamscene.sinks.review.sink import ReviewSink

    return ReviewSink(settings, controller, data_dir)


def _metrics(settings: Metrics, controller: Controller, sinks: Callable[[], Sequence[Sink]]) -> Sink:
    from streamscene.sinks.metrics import MetricsSink

    effects = {stream: list(controls.thresholds) for stream, controls in controller.state.items()}
    return MetricsSink(settings, effects, sinks)
