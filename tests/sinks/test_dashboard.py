"""The dashboard, in a real terminal."""

import json
import re
import shlex
import signal
import stat
import subprocess
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client

import pytest
from rich.style import Style

from streamscene.events import Context, Scene
from streamscene.sinks.dashboard.channel import cards_in
from streamscene.sinks.dashboard.state import StreamState
from streamscene.sinks.dashboard.text import COLOURS, band_of, wrapped
from tests.running import COMMAND, Listening, piped, refused, until
from tests.servers import free_port
from tests.sounds import ROOT, of, program, programme, real, room, wav


@pytest.fixture
def terminal(stack, tmp_path):
    tmux = [program("tmux"), "-u", "-S", str(tmp_path / "tmux"), "-f", "/dev/null"]

    def screen(*options):
        return subprocess.check_output([*tmux, "capture-pane", "-p", *options], text=True)

    def run(*args, env="", name="listen"):
        line = shlex.join([*COMMAND, name, *map(str, args)])
        command = f"{env} LC_ALL=C.UTF-8 {line}; echo exit $? $(stty -a | grep -o ' icanon'); sleep 999"
        subprocess.run(
            [*tmux, "new-session", "-d", "-x", "80", "-y", "24", "trap : INT; " + command], check=True, cwd=ROOT
        )
        stack.callback(subprocess.run, [*tmux, "kill-server"])
        return screen, lambda *keys: subprocess.run([*tmux, "send-keys", "--", *keys], check=True)

    return run


def showing(screen, *texts):
    return until(lambda: (now := screen()) and all(text in now for text in texts) and now, screen)


def test_it_shows_why_nothing_fired_and_names_stay_text(terminal, tmp_path):
    tape = wav(tmp_path / "[red]a\x1b[2J.wav", programme("S", 200))
    screen, press = terminal(tape, "--ignore", "siren", env="NO_COLOR=1")
    showing(screen, "● [red]a [2J", "/off", " dB ", "1 of 1 online", "categories")
    assert not re.search(r"\x1b\[[39][0-8]", screen("-e"))
    press("C-c")
    showing(screen, "exit 0 icanon")


def test_fifty_streams_fit_in_pages(terminal, tmp_path):
    screen, press = terminal(*[wav(tmp_path / "cam.wav", programme("S", 200))] * 50)
    showing(screen, "50 of 50 online", "page 1 of 3", "cam-2 ", "siren")
    assert len(showing(screen, "cam-50").splitlines()) == 24
    press("Left", "p")
    showing(screen, "page 3 of 3", "49 of 50 online, 1 paused", "‖ cam-50")


def test_keys_work_beside_piped_audio(terminal, tmp_path):
    tape = wav(tmp_path / "a.wav", programme("S", 12))
    screen, press = terminal("-", env=f"(cat {tape}; sleep 5) |")
    showing(screen, "? help")
    press("?")
    showing(screen, "name the running scene", "sounding, but muted")
    press("Escape")
    showing(screen, "categories")
    press("q")
    showing(screen, "exit 0 icanon")


def test_a_long_reason_is_shown_whole(terminal, stack):
    address = f"http://127.0.0.1:{free_port()}/radio.mp3"
    reason = Listening(stack, address).wait("status", online=False)["reason"]
    assert len(reason) > 55
    screen, _ = terminal(address)
    panel = showing(screen, "refused").partition("─ events")[0]
    assert reason in " ".join(panel.split())


def test_it_attaches_to_a_running_listen_and_controls_it(terminal, stack, tmp_path):
    bark = room(10, (2, real("dog", 2)))
    listen = piped(stack, "--data-dir", tmp_path)
    listen.send(bark)
    listen.wait("effect", effect="dog")
    screen, press = terminal("--data-dir", tmp_path, name="dashboard")
    showing(screen, "dog started", "w not dog")
    press("w")
    showing(screen, "stdin: that was not dog")
    listen.send(bark)
    assert re.search(r"  dog .* corrected ", showing(screen, "dog held back by a correction", " corrected "))
    listen.send(programme("S", 12))
    showing(screen, "▶ siren")
    assert len(of(listen.events, "effect_start", effect="dog")) == 1

    press("u", "/", "dog", "Enter", "-", "-")
    moved = listen.wait("controls", 2)["thresholds"]["dog"]
    showing(screen, "›   dog", f"/{moved:.2f}")
    press("+")
    assert listen.wait("controls", 3)["thresholds"]["dog"] == pytest.approx(moved + 0.05)
    press("Escape")
    until(lambda: "›" not in screen())
    press("n", "[b]Tea tim", "x", "BSpace", "e", "Enter", "m")
    listen.wait("context", category_name="[b]Tea time")
    listen.wait("controls", muted=True)
    listen.send(room(4, (1, real("dog", 3))))
    assert re.search(r"▷ dog .* muted ", showing(screen, "▷ dog", "ALERTS MUTED", "[b]Tea time"))
    press("p")
    listen.wait("controls", paused=True)
    showing(screen, "‖ stdin", "stdin paused")
    press("q")
    showing(screen, "exit 0 icanon")
    assert listen.process.poll() is None
    assert not of(listen.end(), "window")
    assert not list((tmp_path / "running").iterdir())


def test_only_its_user_gets_in_and_a_killed_listen_leaves_nothing_in_the_way(stack, tmp_path):
    tape = wav(tmp_path / "a.wav", programme("S", 200))
    killed = Listening(stack, tape, "--data-dir", tmp_path)
    ((path, card),) = until(lambda: cards_in(tmp_path)).items()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600 and stat.S_IMODE(path.parent.stat().st_mode) == 0o700
    with pytest.raises(AuthenticationError):
        Client(card.address, authkey=b"a guess")
    with Client(card.address, authkey=card.key) as connection:
        connection.send_bytes(b"not JSON")
        with pytest.raises(EOFError):
            connection.recv_bytes()
    with Client(card.address, authkey=card.key) as connection:
        connection.send_bytes(json.dumps({"width": 80, "height": 24, "keys": None}).encode())
        assert b"streamscene" in connection.recv_bytes()
    killed.end(signal.SIGKILL, status=-signal.SIGKILL)
    assert "no `listen` of yours is running" in refused("dashboard", "--data-dir", tmp_path)
    Listening(stack, tape, "--data-dir", tmp_path)
    until(lambda: list(cards := cards_in(tmp_path)) and path not in cards)


@pytest.mark.parametrize("category", range(1, len(COLOURS) + 1))
def test_a_scenes_name_stands_out_from_its_band(category):
    def luminance(colour):
        linear = [((value / 255 + 0.055) / 1.055) ** 2.4 for value in colour.get_truecolor()]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    style = Style.parse(band_of(category))
    assert (luminance(style.bgcolor) + 0.05) / (luminance(style.color) + 0.05) >= 4.5  # WCAG's least contrast


def test_wrapping_loses_nothing():
    assert wrapped("no such 文字文字文字 path\x1b", 8) == ["no such", "文字文字", "文字", "path"]
    assert wrapped("", 8) == [""]


def test_a_new_context_does_not_recolour_the_scene_before_it():
    stream = StreamState("a", "home", {})
    stream.take(Context("a", 0, 5, {}, category=1, since_s=0))
    stream.take(Context("a", 0, 66, {}, category=2, since_s=61))
    assert list(stream.scenes) == [(0, 1), (61, 2)]
    stream.take(Scene("a", 0, 60, {"birds": 1}, 30, category=1))
    assert list(stream.scenes) == [(0, 1), (60, 2)]
