"""The blocking work of `listen`, a step at a time: commands, audio, and the history."""

from collections.abc import Mapping
from typing import Protocol

from streamscene.config import Config
from streamscene.control.commands import Command, Correction, NameScene
from streamscene.control.controller import Controller
from streamscene.corrections.corrector import Corrections
from streamscene.corrections.marks import Trace
from streamscene.effects.model import Model
from streamscene.errors import StreamsceneError
from streamscene.events import Controls, Event
from streamscene.live.correcting import Correcting
from streamscene.live.history_writer import HistoryWriter
from streamscene.live.streams import Output
from streamscene.sound import Sound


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
            streams.correct(self._correcting.changed(self._switchboard.model) or Corrections())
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
            assert self._correcting is not None, "nothing can send commands to streams that are not correctable"
            return self._correcting.carry_out(command)
        match command:
            case NameScene():
                self._switchboard.check_stream(command.stream)
                self._news += self._history.name_running_scene(command.stream, command.name)
                return f"{command.stream}: the scene is called {command.name.strip()}"
            case _:
                return self._switchboard.set(command)

    def _pass_on_corrections(self) -> None:
        if self._correcting and (corrections := self._correcting.changed(self._switchboard.model)):
            self._streams.correct(corrections)

    def _pass_on_controls(self) -> None:
        for controls in self._switchboard.take_changes():
            self._streams.control(controls)
