"""Each stream's controls: its settings, under what commands have set, within its hours."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime

from msgspec.structs import replace

from streamscene.config import Config, Stream
from streamscene.control.commands import SetClips, SetListening, SetMuted, SetThreshold, Switch
from streamscene.control.switches import Moved, Switches, SwitchFiles
from streamscene.effects.model import Model
from streamscene.effects.thresholds import reported_thresholds
from streamscene.errors import StreamsceneError, unknown
from streamscene.events import Controls
from streamscene.timeline.hours import Hours
from streamscene.timeline.periods import zone_named

log = logging.getLogger("streamscene")


class _Panel:
    """One stream's settings, ready to be combined with its switches."""

    def __init__(self, stream: Stream, model: Model) -> None:
        self.settings = stream
        self.hours = Hours(stream.hours)
        self.thresholds = reported_thresholds(model, stream)

    def without_lapsed(self, switches: Switches) -> Switches:
        in_settings = self.settings.thresholds
        kept = {e: moved for e, moved in switches.thresholds.items() if moved.in_settings == in_settings.get(e)}
        return replace(switches, thresholds=kept)


class Switchboard:
    """One thread changes it. Any may read `state`, `config` and `model`, which are replaced and never altered."""

    def __init__(self, config: Config, model: Model, data_dir: str | None) -> None:
        """What commands set is kept in `data_dir`, if there is one."""
        self.state: Mapping[str, Controls] = {}
        self._files = SwitchFiles(data_dir)
        self._switches: dict[str, Switches] = {}
        self._changed: set[str] = set()
        self._configure(config, model)
        self._forget_lapsed()
        # At the start there is news only of a stream that does not simply follow its settings.
        self._changed = {name for name, switches in self._switches.items() if switches != Switches()}
        self._changed |= {name for name, controls in self.state.items() if not controls.in_hours}

    def _configure(self, config: Config, model: Model) -> None:
        panels = {stream.name: _Panel(stream, model) for stream in config.streams}
        self._zone = zone_named(config.timezone) if any(stream.hours for stream in config.streams) else None
        self.config = config
        self.model = model
        self._panels = panels
        for name in panels:
            if name not in self._switches:
                self._switches[name] = self._files.load(name)
        self.state = {name: self._controls(name) for name in panels}

    @contextmanager
    def changing_to(self, config: Config, model: Model) -> Iterator[None]:
        """Go on with other settings or another model, unless they are bad or the block fails.

        The block must pass on every stream's `state`.
        """
        before = self.config, self.model
        self._configure(config, model)
        try:
            yield
        except BaseException:
            self._configure(*before)
            raise
        self._forget_lapsed()
        self._changed.clear()

    def _forget_lapsed(self) -> None:
        for name, panel in self._panels.items():
            switches = panel.without_lapsed(self._switches[name])
            if switches != self._switches[name]:
                self._switches[name] = switches
                self._save(name)

    def settings_of(self, stream: str) -> Stream | None:
        """None for a stream that a reload has just taken away."""
        return self._panels[stream].settings if stream in self._panels else None

    def thresholds_in_settings(self, stream: str) -> Mapping[str, float]:
        """Those of the effects that are on, as they would be without any command."""
        return self._panels[stream].thresholds if stream in self._panels else {}

    def check_stream(self, name: str) -> None:
        if name not in self._panels:
            raise unknown("stream", name, self._panels)

    def set(self, command: Switch) -> str:
        """Carry out a command, and say what holds now."""
        name = command.stream
        self.check_stream(name)
        before = self._switches[name]
        self._switches[name] = self._switched(before, command)
        self._update(name)
        reply = f"{name}: {_outcome(command, self.state[name])}"
        if self._switches[name] != before and not self._save(name):
            reply += ", but only until a restart"
        return reply

    def take_changes(self) -> list[Controls]:
        """The controls that have changed since the last call, by a command or by the time of day."""
        for name, panel in self._panels.items():
            if panel.settings.hours and self._in_hours(panel) != self.state[name].in_hours:
                self._update(name)
        changes = [controls for name, controls in self.state.items() if name in self._changed]
        self._changed.clear()
        return changes

    def _switched(self, switches: Switches, command: Switch) -> Switches:
        match command:
            case SetListening():
                return replace(switches, paused=not command.on)
            case SetMuted():
                return replace(switches, muted=command.on)
            case SetClips():
                if self.config.clips is None:
                    raise StreamsceneError("the settings ask for no clips; give --clips DIR, or a [clips] table")
                return replace(switches, clips=command.on)
            case SetThreshold():
                return replace(switches, thresholds=self._moved(switches.thresholds, command))

    def _moved(self, thresholds: Mapping[str, Moved], command: SetThreshold) -> dict[str, Moved]:
        panel = self._panels[command.stream]
        effect = command.effect
        if effect not in panel.thresholds:
            if effect in self.model.effects or effect in self.model.classes:
                raise StreamsceneError(f"{effect} is off in {command.stream}; switch it on in the settings")
            raise unknown("effect", effect, panel.thresholds)
        moved = dict(thresholds)
        if command.threshold is None:
            moved.pop(effect, None)
        elif 0 < command.threshold <= 1:
            moved[effect] = Moved(command.threshold, in_settings=panel.settings.thresholds.get(effect))
        else:
            raise StreamsceneError(f"a threshold is a number above 0 and up to 1, not {command.threshold}")
        return moved

    def _update(self, name: str) -> None:
        controls = self._controls(name)
        if controls != self.state[name]:
            self.state = {**self.state, name: controls}
            self._changed.add(name)

    def _controls(self, name: str) -> Controls:
        panel = self._panels[name]
        switches = panel.without_lapsed(self._switches[name])
        moved = {effect: moved.to for effect, moved in switches.thresholds.items() if effect in panel.thresholds}
        in_hours = self._in_hours(panel)
        return Controls(
            stream=name,
            start_s=0.0,  # its stream dates it
            listening=in_hours and not switches.paused,
            paused=switches.paused,
            in_hours=in_hours,
            clips=switches.clips if self.config.clips else None,
            muted=switches.muted,
            thresholds=panel.thresholds | moved,
        )

    def _in_hours(self, panel: _Panel) -> bool:
        return panel.hours.hold(datetime.fromtimestamp(time.time(), self._zone))

    def _save(self, name: str) -> bool:
        try:
            self._files.save(name, self._switches[name])
        except OSError as error:
            log.warning("%s: cannot keep its controls for the next start: %s: %s", name, error.filename, error.strerror)
            return False
        return True


def _outcome(command: Switch, controls: Controls) -> str:
    match command:
        case SetListening():
            if controls.paused:
                return "paused"
            return "listening" if controls.in_hours else "not paused, but outside its hours"
        case SetMuted():
            return "alerts are muted" if controls.muted else "alerts are on"
        case SetClips():
            return "clips are on" if controls.clips else "clips are off"
        case SetThreshold():
            return f"the threshold of {command.effect} is {controls.thresholds[command.effect]:.2g}"
