"""The dashboard, in a real terminal."""

import re
import shlex
import subprocess

import pytest

from tests.running import COMMAND, until
from tests.sounds import ROOT, program, programme, wav


@pytest.fixture
def terminal(stack, tmp_path):
    tmux = [program("tmux"), "-u", "-S", str(tmp_path / "tmux"), "-f", "/dev/null"]

    def screen(*options):
        return subprocess.check_output([*tmux, "capture-pane", "-p", *options], text=True)

    def run(*args, env=""):
        command = f"LC_ALL=C.UTF-8 {env} {shlex.join([*COMMAND, 'listen', *map(str, args)])}; echo exit $?; sleep 999"
        subprocess.run(
            [*tmux, "new-session", "-d", "-x", "80", "-y", "24", "trap : INT; " + command], check=True, cwd=ROOT
        )
        stack.callback(subprocess.run, [*tmux, "kill-server"])
        return screen, lambda key: subprocess.run([*tmux, "send-keys", key], check=True)

    return run


def showing(screen, *texts):
    return until(lambda: (now := screen()) and all(text in now for text in texts) and now, screen)


def test_it_shows_why_nothing_fired_and_names_stay_text(terminal, tmp_path):
    tape = wav(tmp_path / "[red]a\x1b[2J.wav", programme("S", 200))
    screen, press = terminal(tape, "--ignore", "siren", env="NO_COLOR=1")
    showing(screen, "● [red]a [2J", "/off", " dB ", "1 of 1 online", "categories")
    assert not re.search(r"\x1b\[[39][0-8]", screen("-e"))
    press("C-c")
    showing(screen, "exit 0")


def test_fifty_streams_fit_in_pages(terminal, tmp_path):
    screen, _ = terminal(*[wav(tmp_path / "cam.wav", programme("S", 200))] * 50)
    showing(screen, "50 of 50 online", "page 1 of 3", "cam-2 ", "siren")
    assert len(showing(screen, "cam-50").splitlines()) == 24
