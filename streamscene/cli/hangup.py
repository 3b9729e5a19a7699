"""SIGHUP, which asks for a reload, unless it says that the terminal has been closed."""

import math
import os
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable

from streamscene.config import Config, forget_profiles
from streamscene.control.controller import Controller
from streamscene.errors import StreamsceneError
from streamscene.live.analysis import Streams
from streamscene.live.correcting import live_model
from streamscene.live.monitor import Reload, warn_of_refused_reload

_LOOK_EVERY_S = 1.0  # for the terminal
_JUST_NOW_S = 3.0  # a terminal that went longer ago than this is not what a signal is about
_CLOSING_S = 0.2  # a shell that is told to leave passes the signal on a moment before its terminal goes


def _has_terminal() -> bool:
    try:
        os.close(os.open("/dev/tty", os.O_RDONLY | os.O_NONBLOCK))
    except OSError:
        return False
    return True


class Hangups:
    """Signals that come before `serve` wait for it."""

    def __init__(self) -> None:
        self.reloads: queue.SimpleQueue[Reload] = queue.SimpleQueue()
        self._signals: queue.SimpleQueue[None] = queue.SimpleQueue()  # a handler may put into this kind
        self._terminal_seen_at = -math.inf  # by time.monotonic
        if sys.platform != "win32":
            under_nohup = signal.signal(signal.SIGHUP, lambda *_: self._signals.put(None)) == signal.SIG_IGN
            if not under_nohup and _has_terminal():
                self._terminal_seen_at = time.monotonic()

    def serve(
        self, read: Callable[[], Config], streams: Streams, controller: Controller, stop: Callable[[], None]
    ) -> None:
        """From now on, on a thread of its own, so that reading holds up no audio."""

        def run() -> None:
            while self._wait_for_signal():
                self._load(read, streams, controller)
            stop()  # nobody expects a microphone to stay open once its window is closed

        threading.Thread(target=run, name="reload", daemon=True).start()

    def _wait_for_signal(self) -> bool:
        """Wait until a reload is asked for. False means that the signal was the terminal's."""
        while True:
            if math.isfinite(self._terminal_seen_at) and _has_terminal():
                self._terminal_seen_at = time.monotonic()
            attached = time.monotonic() - self._terminal_seen_at < _JUST_NOW_S
            try:
                self._signals.get(timeout=_LOOK_EVERY_S if attached else None)
                break
            except queue.Empty:
                continue
        time.sleep(_CLOSING_S)
        while not self._signals.empty():  # one reading answers them all
            self._signals.get()
        return not attached or _has_terminal()

    def _load(self, read: Callable[[], Config], streams: Streams, controller: Controller) -> None:
        restore_profiles = forget_profiles()
        try:
            config = read()
            if config.data_dir != controller.switchboard.config.data_dir:
                raise StreamsceneError("another `data_dir` takes a restart")
            model = live_model(config)
            model.check_encoder()
            streams.prepare(config)
        except (StreamsceneError, OSError) as error:
            restore_profiles()
            warn_of_refused_reload(error)
            return
        self.reloads.put(Reload(config, model, restore_profiles))
        streams.wake()
