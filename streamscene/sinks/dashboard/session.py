"""One person at the dashboard: their keys become choices and commands, and they get pictures back."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from datetime import tzinfo

from streamscene.control import commands
from streamscene.control.controller import Controller
from streamscene.errors import StreamsceneError, unknown
from streamscene.events import Controls
from streamscene.sinks.dashboard.exchange import SMALLEST_HEIGHT, SMALLEST_WIDTH, Glance, Picture
from streamscene.sinks.dashboard.layout import draw
from streamscene.sinks.dashboard.panels import effects_by_strength
from streamscene.sinks.dashboard.state import DashboardState, Heard, StreamState
from streamscene.sinks.dashboard.view import Question, Reply, View

THRESHOLD_STEP = 0.05
_LEAST_THRESHOLD = 0.01
_REPLY_SHOWN_S = 8.0
_COMMAND_WAIT_S = 5.0
_MAX_ANSWER = 100  # characters


class Session:
    def __init__(self, state: DashboardState, controller: Controller, zone: tzinfo) -> None:
        self._state = state
        self._controller = controller
        self._zone = zone
        self._view = View(stream=next(iter(state.streams)))
        self._width = SMALLEST_WIDTH
        self._wants_to_leave = False
        self._offered: dict[tuple[str, str | None], Heard | None] = {}  # by the choice in the last picture

    async def picture(self, glance: Glance) -> Picture:
        view = self._view
        view.has_keys = glance.keys is not None
        self._width = max(glance.width, SMALLEST_WIDTH)
        for key in glance.keys or ():
            view.reply = None
            try:
                self._leave_what_is_gone()
                await self._press(key)
            except StreamsceneError as refusal:
                self._tell(str(refusal), is_refusal=True)
        if view.reply and time.monotonic() > view.reply.until:
            view.reply = None
        self._leave_what_is_gone()
        lines = draw(self._state, view, self._width, max(glance.height, SMALLEST_HEIGHT), self._zone)
        self._offered = {(view.stream, view.effect): self._stream.last_event(view.effect)}
        return Picture(lines, self._wants_to_leave)

    def _leave_what_is_gone(self) -> None:
        if self._view.stream not in self._state.streams:  # the settings have dropped it
            self._view.stream = next(iter(self._state.streams))
            self._view.effect = None
        if self._view.effect not in self._controller.switchboard.model.effects:  # it is no longer taught
            self._view.effect = None

    @property
    def _stream(self) -> StreamState:
        return self._state.streams[self._view.stream]

    @property
    def _controls(self) -> Controls:
        if (controls := self._controller.state.get(self._view.stream)) is None:
            raise StreamsceneError(f"{self._view.stream} is no longer in the settings")
        return controls

    async def _press(self, key: str) -> None:
        view = self._view
        if view.question:
            await self._type(view.question, key)
        elif view.showing_help and key in ("?", "escape", "enter", "q"):
            view.showing_help = False
        else:
            view.showing_help = key == "?"
            self._choose(key)
            await self._command(key)

    def _choose(self, key: str) -> None:
        match key:
            case "right" | "tab":
                self._step_stream(1)
            case "left" | "back-tab":
                self._step_stream(-1)
            case "down":
                self._step_effect(1)
            case "up":
                self._step_effect(-1)
            case "/":
                self._ask("choose the effect", self._find_effect)
            case "escape":
                self._view.effect = None
                self._view.stream_was_chosen = False
            case "q":
                self._wants_to_leave = True

    async def _command(self, key: str) -> None:
        stream, controls = self._view.stream, self._controls
        match key:
            case "p":
                await self._send(commands.SetListening(stream, on=controls.paused))
            case "m":
                await self._send(commands.SetMuted(stream, on=not controls.muted))
            case "c":
                await self._send(commands.SetClips(stream, on=not controls.clips))
            case "+" | "=":
                await self._move_threshold(THRESHOLD_STEP)
            case "-":
                await self._move_threshold(-THRESHOLD_STEP)
            case "0":
                await self._send(commands.SetThreshold(stream, self._chosen_effect(), None))
            case "n":
                self._ask(f"name the scene in {stream}", lambda name: self._send(commands.NameScene(stream, name)))
            case "w" | "r":
                await self._judge(commands.MarkWrong if key == "w" else commands.MarkRight)
            case "t":
                self._teach()
            case "u":
                await self._send(commands.Undo())

    def _step_stream(self, step: int) -> None:
        names = list(self._state.streams)
        self._view.stream = names[(names.index(self._view.stream) + step) % len(names)]
        self._view.stream_was_chosen = True
        self._view.effect = None

    def _hold_lanes(self) -> list[str]:
        view = self._view
        if view.effect is None:
            view.effects = effects_by_strength(self._stream, self._width)
        known = self._controller.switchboard.model.effects
        view.effects = [effect for effect in view.effects if effect in known]
        view.effects += sorted(self._controls.thresholds.keys() - set(view.effects))
        view.stream_was_chosen = True
        return view.effects

    def _step_effect(self, step: int) -> None:
        view = self._view
        if effects := self._hold_lanes():
            view.effect = effects[(effects.index(view.effect) + step) % len(effects) if view.effect else 0]

    async def _find_effect(self, typed: str) -> None:
        effects = self._hold_lanes()
        name = "_".join(typed.lower().split())
        found = [effect for effect in sorted(effects) if effect.startswith(name)]
        if not found:
            raise unknown("effect", typed, effects)
        self._view.effect = found[0]
        self._view.effects = [found[0], *(effect for effect in effects if effect != found[0])]

    def _chosen_effect(self) -> str:
        if self._view.effect is None:
            raise StreamsceneError("first choose an effect, with ↑ and ↓, or with / and its name")
        return self._view.effect

    async def _move_threshold(self, step: float) -> None:
        effect = self._chosen_effect()
        present = self._controls.thresholds.get(effect, 1.0)  # the command refuses an effect that is off
        moved = min(1.0, max(_LEAST_THRESHOLD, round(present + step, 2)))
        await self._send(commands.SetThreshold(self._view.stream, effect, moved))

    async def _judge(self, verdict: type[commands.MarkWrong | commands.MarkRight]) -> None:
        """The event is the one that the picture named, even if another has come since."""
        stream, effect = self._view.stream, self._view.effect
        event = self._offered.get((stream, effect)) or self._stream.last_event(effect)
        if event is None:
            raise StreamsceneError(f"{stream} has had no event to mark yet")
        await self._send(verdict(stream, event.effect, event.start_unix))

    def _teach(self) -> None:
        """The sound is the last one now, not when its name has been typed."""
        stream, sound = self._view.stream, self._stream.last_sound
        if sound is None:
            raise StreamsceneError(f"{stream} has had no sound to teach yet")
        self._ask(
            f"the last sound in {stream} ({sound.effect}) was",
            lambda name: self._send(commands.Teach(stream, name, sound.effect, sound.start_unix)),
        )

    def _ask(self, text: str, on_answer: Callable[[str], Awaitable[None]]) -> None:
        self._view.question = Question(text, on_answer)

    async def _type(self, question: Question, key: str) -> None:
        if key in ("enter", "escape"):
            self._view.question = None
            if key == "enter" and question.answer.strip():
                await question.on_answer(question.answer)
        elif key == "backspace":
            question.answer = question.answer[:-1]
        elif len(key) == 1 and len(question.answer) < _MAX_ANSWER:
            question.answer += key

    async def _send(self, command: commands.Command) -> None:
        self._view.stream_was_chosen = True
        try:
            self._tell(await asyncio.wait_for(self._controller.send(command), _COMMAND_WAIT_S), is_refusal=False)
        except TimeoutError:
            raise StreamsceneError("the analysis is busy, and has not answered") from None
        self._leave_what_is_gone()
        self._stream.follow(self._controls)  # their event is still on the way

    def _tell(self, text: str, is_refusal: bool) -> None:
        self._view.reply = Reply(text, is_refusal, until=time.monotonic() + _REPLY_SHOWN_S)
