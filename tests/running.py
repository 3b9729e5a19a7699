"""Running streamscene as a user does."""

import json
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

from tests.sounds import ROOT, of

COMMAND = [sys.executable, "-m", "streamscene"]
PATIENCE_S = 60


def cli(*args, status=0, **options):
    done = subprocess.run([*COMMAND, *map(str, args)], capture_output=True, cwd=ROOT, timeout=300, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return done


def refused(*args, status=1):
    """The one line that a command fails with."""
    (line,) = cli(*args, status=status).stderr.splitlines()
    return line


def jsonl(*args, **options):
    return [json.loads(line) for line in cli(*args, "--format", "jsonl", **options).stdout.splitlines()]


def until(condition, what=None):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting; {what() if what else ''}"
        time.sleep(0.05)
    return result


def start(stack, *command, **options):
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(list(map(str, command)), **quiet | options)
    stack.callback(process.wait)
    stack.callback(process.kill)
    return process


class Listening:
    """A running `listen`, and all that it has said."""

    def __init__(self, stack, *args, prefix=(), **options):
        self.events, self.errors = [], []
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": ROOT}
        self.process = start(stack, *prefix, *COMMAND, "listen", "--format", "jsonl", *args, **pipes | options)
        self._readers = [
            threading.Thread(target=self._read, args=each, daemon=True)
            for each in (
                (self.process.stdout, self.events, json.loads),
                (self.process.stderr, self.errors, bytes.decode),
            )
        ]
        for reader in self._readers:
            reader.start()

    @staticmethod
    def _read(pipe, into, parse):
        with pipe:
            for line in pipe:
                into.append(parse(line))

    def wait(self, type, count=1, **fields):
        said = lambda: [e for e in self.events if e["type"] != "window"][-8:] + self.errors  # noqa: E731
        return until(lambda: of(self.events, type, **fields)[count - 1 :], said)[0]

    def send(self, samples):
        """Give it audio, if it was started on `-` with --raw 16000."""
        with suppress(BrokenPipeError):
            self.process.stdin.write((samples * 32767).astype("<i2").tobytes())
            self.process.stdin.flush()

    def end(self, how=signal.SIGTERM, status=0):
        self.process.send_signal(how) if how else self.process.stdin.close()
        self.process.wait(PATIENCE_S)
        for reader in self._readers:
            reader.join()
        assert self.process.returncode == status and "Traceback" not in self.text, self.errors
        return self.events

    @property
    def text(self):
        return json.dumps(self.events) + "".join(self.errors)


def piped(stack, *args):
    return Listening(stack, "-", "--raw", "16000", *args, stdin=subprocess.PIPE)


def assert_covered(events):
    """Scenes follow one another from zero, and every effect that starts ends."""
    scenes = [(scene["start_s"], scene["end_s"]) for scene in of(events, "scene")]
    assert [start for start, _ in scenes] == [0, *(end for _, end in scenes[:-1])]
    assert all(start < end for start, end in scenes)
    starts, ends = (
        sorted((e["effect"], e["start_s"]) for e in of(events, kind)) for kind in ("effect_start", "effect")
    )
    assert starts == ends


def assert_alike(ours, theirs):
    """The same labels and times, with scores within 1e-4 (and the last digit that is written)."""
    if isinstance(ours, dict):
        assert ours.keys() == theirs.keys()
        ours, theirs = list(ours.values()), [theirs[key] for key in ours]
    if isinstance(ours, list):
        for pair in zip(ours, theirs, strict=True):
            assert_alike(*pair)
    else:
        assert abs(ours - theirs) <= 1.01e-4 if isinstance(ours, float) else ours == theirs
