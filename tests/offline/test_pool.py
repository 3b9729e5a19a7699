import os
import signal
import subprocess

from tests.running import COMMAND, PATIENCE_S, start, until
from tests.sounds import ROOT


def writing_end(fifo):
    """It opens only once someone reads."""
    try:
        return os.open(fifo, os.O_WRONLY | os.O_NONBLOCK)
    except OSError:
        return None


def test_workers_end_with_a_killed_parent(tmp_path, stack):
    fifos = [tmp_path / f"{n}.wav" for n in range(2)]
    for fifo in fifos:
        os.mkfifo(fifo)  # one worker hangs here, and the other waits for a task
    options = {"stdout": subprocess.PIPE, "cwd": ROOT, "start_new_session": True}
    process = start(stack, *COMMAND, "analyze", *fifos, "--jobs", 2, **options)
    stack.callback(os.close, until(lambda: writing_end(fifos[0])))
    process.kill()
    try:
        assert process.communicate(timeout=PATIENCE_S)[0] == b""  # the output closes with the last worker
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        raise
