"""Cameras and radio, from real servers that fail."""

import signal
import socket
import threading
from urllib.parse import quote

import pytest

from streamscene.errors import StreamsceneError
from streamscene.net.address import parse_address, redacted
from tests.running import Listening, assert_covered, cli, jsonl, until
from tests.servers import MARKER, PASSWORD, Icecast, Rtsp, certificate, free_port, play, web_server
from tests.sounds import ffmpeg, of, programme, real, room, wav

PICTURE = ["-f", "lavfi", "-re", "-i", "color=s=32x32:r=5"]


@pytest.fixture
def bark(tmp_path):
    return wav(tmp_path / "bark.wav", room(8, (2, real("dog")[:24000])))


def config(tmp_path, **streams):
    tables = [f"[[streams]]\nname = '{name}'\nsource = '{url}'\n" for name, url in streams.items()]
    (tmp_path / "streams.toml").write_text("".join(tables))
    return "--config", tmp_path / "streams.toml"


def reason(listening, stream):
    return listening.wait("status", stream=stream, online=False)["reason"]


def test_cameras_of_every_kind_at_once_and_each_failure_with_its_own_reason(stack, bark, tmp_path):
    server = Rtsp(stack).start()
    codecs = {"alaw": "pcm_alaw -ar 8000", "mulaw": "pcm_mulaw -ar 8000", "aac": "aac -ac 2", "aac48": "aac -ar 48000"}
    for name, codec in codecs.items():
        server.publish(name, "-i", bark, *PICTURE * (name == "aac"), "-c:a", *codec.split())
    server.publish("blind", *PICTURE)
    good = {name: server.url(name) for name in codecs} | {"encoded": server.url(f"alaw?k={MARKER}", quote(PASSWORD))}
    bad = {
        "password": server.url("alaw", MARKER),
        "nothing at that path": server.url(f"nowhere/{MARKER}"),
        "connection was refused": f"rtsp://me:{PASSWORD}@127.0.0.1:{free_port()}/?k={MARKER}",
        "no audio track": server.url("blind"),
    }
    listening = Listening(stack, *config(tmp_path, **good, **bad), "--data-dir", tmp_path / "data")
    for name in good:
        listening.wait("effect_start", stream=name, effect="dog")
    assert all(cause in reason(listening, cause) for cause in bad)
    assert "narrow band" in listening.wait("status", stream="alaw")["reason"]
    assert "reading from path 'aac', with TCP, 1 track" in server.log
    events = listening.end(status=1)
    assert len(of(events, "status", stream="connection was refused")) <= 2
    assert MARKER not in listening.text
    assert MARKER.encode() not in b"".join(path.read_bytes() for path in (tmp_path / "data").iterdir())


@pytest.mark.parametrize("fault", ["killed", "frozen"])
def test_a_camera_that_fails_comes_back_with_a_gap(stack, bark, fault):
    server = Rtsp(stack).start()
    server.publish("cam", "-i", bark, "-c:a", "pcm_mulaw")
    listening = Listening(stack, server.url("cam"))
    listening.wait("effect_start", effect="dog")
    if fault == "frozen":
        server.process.send_signal(signal.SIGSTOP)
        listening.wait("status", online=False)
    server.kill()
    listening.wait("status", online=False)
    server.start().publish("cam", "-i", bark, "-c:a", "pcm_mulaw")
    gap, barks = listening.wait("gap"), len(of(listening.events, "effect_start", effect="dog"))
    assert listening.wait("effect_start", barks + 1, effect="dog")["start_s"] >= gap["end_s"]
    assert_covered(listening.end())


def test_a_server_that_answers_and_sends_nothing_is_never_online(stack, bark):
    server, tries = stack.enter_context(socket.create_server(("127.0.0.1", 0))), []

    def serve():
        for body in (b"", b"", b"", bark.read_bytes(), None):
            connection = stack.enter_context(server.accept()[0])
            tries.append(connection.recv(9999))
            if body is not None:  # the last connection stalls
                connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + body)
                connection.close()

    threading.Thread(target=serve, daemon=True).start()
    listening = Listening(stack, f"http://127.0.0.1:{server.getsockname()[1]}/")
    listening.wait("status", online=True)
    assert len(tries) >= 4
    until(lambda: len(tries) == 5)
    assert_covered(listening.end())
    assert len(of(listening.events, "status", online=True)) == 1


def test_icecast_through_lists_with_titles_logs_and_a_recording(stack, tmp_path):
    server, lists = Icecast(stack).start(), web_server(stack, tmp_path)
    source = wav(tmp_path / "a.wav", programme("M"))
    server.publish(source)
    (tmp_path / "a.pls").write_text(f"[playlist]\r\nNumberOfEntries=1\r\nFile1={server.url}\r\n")
    (tmp_path / "a.m3u").write_text(f"\ufeff#EXTM3U\n#EXTINF:-1,x\n{lists.url}/gone\n{server.url}\n")
    keep = ["--record", tmp_path / "kept", "--log-dir", tmp_path / "logs", "--log-format", "csv,vtt", "--rotate", "day"]
    listening = Listening(stack, *config(tmp_path, pls=f"{lists.url}/a.pls", m3u=f"{lists.url}/a.m3u"), *keep)
    for name in ("pls", "m3u"):
        listening.wait("effect_start", stream=name, effect="music")
    server.title("=Björk's; song")
    listening.wait("title", stream="pls", title="=Björk's; song")
    server.kill()
    listening.wait("status", stream="pls", online=False)
    server.start().publish(source)
    listening.wait("status", 2, stream="pls", online=True)
    listening.end()
    log = "".join(path.read_text() for path in (tmp_path / "logs" / "pls").glob("*.csv"))
    assert ",'=Björk's; song," in log and ",scene," in log and list((tmp_path / "logs" / "m3u").glob("*.vtt"))
    assert of(jsonl("analyze", min((tmp_path / "kept" / "pls").glob("*.programme.mp3"))), "effect", effect="music")


@pytest.mark.parametrize("segments", ["mpegts", "fmp4"])
def test_live_hls(stack, bark, tmp_path, segments):
    options = f"-c:a aac -f hls -hls_time 1 -hls_segment_type {segments} -master_pl_name top.m3u8".split()
    play(stack, "-i", bark, *options, tmp_path / "live.m3u8")
    until((tmp_path / "top.m3u8").exists)
    listening = Listening(stack, f"{web_server(stack, tmp_path).url}/top.m3u8")
    first, second = (listening.wait("effect_start", n, effect="dog")["start_s"] for n in (2, 3))
    assert second - first == pytest.approx(8, abs=0.6) and not of(listening.end(), "gap")


@pytest.mark.parametrize("scheme, options", [("udp", "-c:a mp2 -f mpegts"), ("rtp", "-c:a pcm_mulaw -ar 8000 -f rtp")])
def test_udp_and_rtp(stack, bark, scheme, options):
    url = f"{scheme}://127.0.0.1:{free_port()}"
    play(stack, "-i", bark, *options.split(), url)
    assert Listening(stack, url).wait("effect_start", effect="dog")["stream"] == "127.0.0.1"


def test_certificates_are_verified(stack, bark, tmp_path):
    camera = Rtsp(stack, secure=True).start()
    camera.publish("cam", "-i", bark, "-c:a", "pcm_mulaw")
    tls = certificate(tmp_path)
    trusted, other = (
        web_server(stack, tmp_path, tls),
        web_server(stack, tmp_path, (camera.cert, camera.folder / "key.pem")),
    )
    ffmpeg("-i", bark, "-f", "hls", "-hls_base_url", f"{other.url}/", tmp_path / "a.m3u8")
    rtsps, trusting = f"rtsps://me:{PASSWORD}@localhost:{camera.tls_port}/cam", "{}'\nca_file = '{}".format
    good = {"https": trusting(f"{trusted.url}/bark.wav", tls[0]), "rtsps": trusting(rtsps, camera.cert)}
    bad = {"https?": f"{trusted.url}/bark.wav", "rtsps?": rtsps, "segment?": trusting(f"{trusted.url}/a.m3u8", tls[0])}
    listening = Listening(stack, *config(tmp_path, **good, **bad))
    for name in good:
        listening.wait("effect_start", stream=name, effect="dog")
    assert all("certificate" in reason(listening, name) for name in bad)


def test_a_list_cannot_open_a_local_file(stack, bark, tmp_path):
    (tmp_path / "a.m3u").write_text(f"#EXTM3U\nfile://{bark}\n")
    assert Listening(stack, f"{web_server(stack, tmp_path).url}/a.m3u").wait("status")["online"] is False


@pytest.mark.parametrize("typed", ["a#b@c/d%e", quote("a#b@c/d%e", safe="")])
def test_reserved_characters_in_a_password_are_encoded_once(typed):
    address = parse_address(f"rtsp://me:{typed}@cam:554/live")
    assert address.url(login=True) == "rtsp://me:a%23b%40c%2Fd%25e@cam:554/live"
    assert str(address) == redacted(f"rtsp://me:{typed}@cam:554/live") == "rtsp://cam:554"


def test_a_password_from_the_environment(monkeypatch):
    with pytest.raises(StreamsceneError, match="not set"):
        parse_address("rtsp://cam", "me", "CAMERA_SECRET")
    monkeypatch.setenv("CAMERA_SECRET", "a%41")
    assert parse_address("rtsp://cam", "me", "CAMERA_SECRET").password == "a%41"


@pytest.mark.parametrize(
    "args, status",
    [
        (["listen", f"srt://me:{MARKER}@127.0.0.1/?k={MARKER}"], 1),
        (["listen", f"rtsp:/me:{MARKER}@127.0.0.1/x"], 1),
        (["listen", f"rtsp://me:{MARKER}@127.0.0.1:port/x"], 1),
        (["listen", "-", "--mqt", "x", f"--url=mqtt://me:{MARKER}@127.0.0.1"], 2),
        (["analyze", f"http://me:{MARKER}@127.0.0.1/x?k={MARKER}"], 1),
    ],
)
def test_a_mistyped_address_does_not_leak(args, status):
    done = cli(*args, status=status)
    assert done.stderr and MARKER not in done.stdout + done.stderr
