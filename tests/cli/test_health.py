"""`health`, against a real `listen`."""

import signal
import subprocess
import time

import pytest

from streamscene.sinks.dashboard.health import STALLED_S, health_of
from streamscene.sinks.dashboard.state import StreamState
from tests.running import Listening, cli, refused
from tests.servers import MARKER, PASSWORD, free_port
from tests.sounds import room


def dead_camera():
    return f"rtsp://me:{PASSWORD}@127.0.0.1:{free_port()}/live"


def test_it_passes_only_while_listen_runs_and_answers(stack):
    assert "no `listen`" in refused("health")
    run = Listening(stack, "-", dead_camera(), "--raw", "16000", stdin=subprocess.PIPE)
    run.wait("status", online=False)
    deaf = cli("health", status=1)
    assert "no stream is being heard" in deaf.stderr
    assert "127.0.0.1: offline: the connection was refused" in deaf.stdout and MARKER not in deaf.stdout

    run.send(room(2))
    run.wait("status", online=True)
    assert "stdin: online" in cli("health").stdout

    run.process.send_signal(signal.SIGSTOP)
    assert "has not answered" in refused("health", "--timeout", 0.2)
    run.end(signal.SIGKILL, status=-signal.SIGKILL)  # which leaves its card
    assert "no `listen`" in refused("health")


def stream(online=False, pause_reason=None):
    state = StreamState("garden", "home", {})
    state.online, state.pause_reason = online, pause_reason
    return state


@pytest.mark.parametrize(
    ("streams", "healthy"),
    [
        ([stream(pause_reason="paused")], True),
        ([stream(pause_reason="outside its hours"), stream()], False),
        ([stream(online=True), stream()], True),
    ],
)
def test_a_stream_that_is_paused_need_not_be_heard(streams, healthy):
    assert (health_of(streams, time.monotonic()).problem is None) == healthy


def test_an_analysis_that_stands_still_is_unhealthy_though_its_streams_were_online():
    assert "stood still" in health_of([stream(online=True)], time.monotonic() - STALLED_S - 1).problem
