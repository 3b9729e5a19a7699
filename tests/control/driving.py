"""A `listen` in this process, which a test feeds, commands and steps by hand."""

import queue

from streamscene.audio.pieces import Audio
from streamscene.config import load_config
from streamscene.control.controller import Controller
from streamscene.control.switchboard import Switchboard
from streamscene.live.analysis import Analysis
from streamscene.live.correcting import live_model
from streamscene.live.streams import LocalStreams
from streamscene.sources.base import Source
from tests.running import until
from tests.sounds import RATE


class Fed(Source):
    finite = True
    patient = True

    def __init__(self):
        super().__init__()
        self.blocks = queue.Queue()

    def pieces(self):
        while (samples := self.blocks.get()) is not None:
            yield Audio(samples, RATE)
            self.blocks.task_done()


def settings(**values):
    return load_config(streams=[{"source": "x", "name": "x"}], **values)


def controller_for(stream, **values):
    """For a sink that is tested by itself."""
    config = load_config(streams=[{"source": "x", "name": stream}], **values)
    return Controller(Switchboard(config, live_model(config), config.data_dir))


class Driven:
    """One stream, called x. `events` holds all that has been announced."""

    def __init__(self, stack, **values):
        config = settings(**values)
        model = live_model(config)
        self._source = Fed()
        self._streams = LocalStreams(model, config, config.streams, windows=False, sources={"x": self._source})
        self.controller = Controller(Switchboard(config, model, config.data_dir))
        self._analysis = Analysis(self._streams, self.controller)
        self._ended = False
        self.events = []
        stack.callback(self.end)

    def step(self):
        self._streams.wake()
        self.events += self._analysis.step()

    def hear(self, samples):
        """Give the events of this audio."""
        first = len(self.events)
        self._source.blocks.put(samples)
        until(lambda: self.step() or not self._source.blocks.unfinished_tasks)
        self.step()
        return self.events[first:]

    def send(self, command):
        reply = self.controller.submit(command)
        self.step()
        return reply.result(0)

    def end(self):
        if not self._ended:
            self._ended = True
            self._source.blocks.put(None)
            until(lambda: self.step() or self._streams.done)
            self._analysis.close()
        return self.events
