"""The blocking work of `listen`, a step at a time: commands, audio, and the history."""

import logging
from collections.abc import Mapping
from typing import Protocol

from streamscene.config import Config
from streamscene.control.commands import Command, Correction, NameCategory, NameScene, Teach
from streamscene.control.controller import Controller
from streamscene.corrections.marks import Trace
from streamscene.corrections.sorting import Corrections
from streamscene.effects.model import Model
from streamscene.effects.taught import effect_name
from streamscene.errors import StreamsceneError
from streamscene.events import Controls, Event
from streamscene.live.correcting import Correcting
from streamscene.live.history_writer import HistoryWriter
from streamscene.live.streams import Output
from streamscene.sound import Sound

log = logging.getLogger("streamscene")


class Streams(Protocol):
    """Live streams, wherever they are analysed: `LocalStreams`, or `RayStreams` on a cluster."""

    def start(self) -> None: ...
    def poll(self) -> list[Output]: ...
    def prepare(self, config: Config) -> None: ...
    def configure(
        self, model: Model, config: Config, controls: Mapping[str, Controls], windows: bool | None = None
    ) -> list[Output]: ...
    def control(self, controls: Controls) -> None: ...
    def correct(self, corrections: Corrections) -> None: ...
    def take_traces(self) -> list[Trace]: ...
    def watch(self, on: bool) -> None: ...
    def wake(self) -> None: ...
    def stop(self) -> None: ...
    @property
    def done(self) -> bool: ...
    @property
    def failures(self) -> dict[str, str]: ...


class Analysis:
    """It must all be done on one thread, to which the history's database belongs. That thread also makes it."""

    def __init__(self, streams: Streams, controller: Controller, correctable: bool = True) -> None:
        self._streams = streams
        self._controller = controller
        self._switchboard = controller.switchboard
        self._history = HistoryWriter(self._switchboard.config)
        self._news: list[Event | Sound] = []  # what commands have brought about, to be announced by this step
        controller.wake = streams.wake
        self._correcting = Correcting(self._switchboard.config.data_dir) if correctable else None
        if self._correcting:
            news = self._correcting.news(self._switchboard.model, self._switchboard.config)
            streams.correct(news.corrections if news else Corrections())
        self._pass_on_controls()  # before any audio
        streams.start()

    def step(self) -> list[Event | Sound]:
        for request in self._controller.take_requests():
            try:
                reply = self._carry_out(request.command)
            except StreamsceneError as refusal:
                request.reply.set_exception(refusal)
            else:
                self._pass_on_controls()
                request.reply.set_result(reply)
        self._streams.watch(self._controller.watchers > 0)
        self._pass_on_corrections()
        self._pass_on_controls()
        news, self._news = self._news, []
        if news:
            self._streams.wake()
        return news + self._process(self._streams.poll())

    def follow_switchboard(self, windows: bool | None = None) -> list[Event | Sound]:
        """Within its `changing_to`: take up its settings and model, and give the ends of what that cuts short."""
        switchboard = self._switchboard
        outputs = self._streams.configure(switchboard.model, switchboard.config, switchboard.state, windows)
        ends = self._process(outputs)
        self._history.configure(switchboard.config)
        return ends

    def _process(self, outputs: list[Output]) -> list[Event | Sound]:
        if self._correcting:
            self._correcting.keep(outputs, self._streams.take_traces(), self._switchboard.config)
        return self._history.process([*outputs, *self._controller.take_clips()])

    def last_step(self) -> list[Event | Sound]:
        """Once the streams are done: the clips that ended with them."""
        clips = self._controller.take_clips()
        return self._history.process(clips) if clips else []

    def close(self) -> None:
        """Store the last events of streams that have been told to stop."""
        self._controller.close()
        while not self._streams.done:
            self.step()
        self._history.close()
        if self._correcting:
            self._correcting.close()

    def _carry_out(self, command: Command) -> str:
        """Do what a command asks, and say what was done. To refuse it, raise StreamsceneError."""
        if isinstance(command, Correction):
            return self._correct(command)
        match command:
            case NameScene():
                self._switchboard.check_stream(command.stream)
                self._news += self._history.name_running_scene(command.stream, command.name)
                return f"{command.stream}: the scene is called {command.name.strip()}"
            case NameCategory():
                self._switchboard.check_stream(command.stream)
                self._news += self._history.name_category(command.stream, command.category, command.name)
                return f"category {command.category} is called {command.name.strip()}"
            case _:
                return self._switchboard.set(command)

    def _correct(self, command: Correction) -> str:
        assert self._correcting is not None, "nothing can send commands to streams that are not correctable"
        reply = self._correcting.carry_out(command)
        self._pass_on_corrections()
        effects_on = self._switchboard.thresholds_in_settings
        if isinstance(command, Teach) and effect_name(command.name) not in effects_on(command.stream):
            reply += "; but the settings leave it out here: see `only`, `enable` and `ignore`"
        return reply

    def _pass_on_corrections(self) -> None:
        switchboard = self._switchboard
        news = self._correcting.news(switchboard.model, switchboard.config) if self._correcting else None
        if news is None:
            return
        self._streams.correct(news.corrections)
        if news.model is not switchboard.model:
            try:
                with switchboard.changing_to(switchboard.config, news.model):
                    self._news += self.follow_switchboard()
            except StreamsceneError as error:
                log.warning("the taught effects stay as they were until the settings are reloaded: %s", error)

    def _pass_on_controls(self) -> None:
        for controls in self._switchboard.take_changes():
            self._streams.control(controls)
