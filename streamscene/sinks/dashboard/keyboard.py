"""The keys that are pressed in the terminal."""

import asyncio
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from prompt_toolkit.input import Input, create_input
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys

INTERRUPT = "interrupt"  # Ctrl-C, which is a key like any other while keys are read
_SEQUENCE_S = 0.05  # Esc is a key of its own if nothing follows it so soon
_NAMES: dict[str, str] = {
    Keys.Up: "up",
    Keys.Down: "down",
    Keys.Left: "left",
    Keys.Right: "right",
    Keys.Tab: "tab",
    Keys.BackTab: "back-tab",
    Keys.Enter: "enter",
    Keys.ControlJ: "enter",
    Keys.Escape: "escape",
    Keys.Backspace: "backspace",
    Keys.ControlC: INTERRUPT,
}


def has_keyboard() -> bool:
    """A job in the background has none: the terminal would stop it for reading."""
    if not sys.stdout.isatty():
        return False
    if sys.platform == "win32":
        return True
    with suppress(OSError):
        return os.tcgetpgrp(sys.stdout.fileno()) == os.getpgrp()
    return False


class Keyboard:
    def __init__(self, pressed: asyncio.Event) -> None:
        """`pressed` is set whenever there are keys to take."""
        self._pressed = pressed
        self._keys: list[str] = []

    def take(self) -> list[str]:
        keys, self._keys = self._keys, []
        return keys

    @contextmanager
    def reading(self) -> Iterator[None]:
        """From the terminal itself, even if standard input brings the audio."""
        terminal = create_input(sys.stdin if sys.stdin and sys.stdin.isatty() else sys.stdout)
        with terminal.raw_mode(), terminal.attach(lambda: self._read(terminal)):
            yield

    def _read(self, terminal: Input) -> None:
        self._add(terminal.read_keys())
        asyncio.get_running_loop().call_later(_SEQUENCE_S, lambda: self._add(terminal.flush_keys()))

    def _add(self, presses: list[KeyPress]) -> None:
        keys = [_NAMES.get(press.key) if isinstance(press.key, Keys) else press.key for press in presses]
        self._keys += filter(None, keys)
        if self._keys:
            self._pressed.set()
