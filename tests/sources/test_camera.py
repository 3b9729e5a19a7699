"""Cameras, UDP and RTP, from real servers that fail."""

import signal
from urllib.parse import quote

import pytest

from streamscene.net.address import parse_address
from streamscene.sources.camera import _options
from tests.running import Listening, assert_covered
from tests.servers import MARKER, PASSWORD, Rtsp, free_port, play
from tests.sounds import of
from tests.sources.streams import config, reason, refusing_port

PICTURE = ["-f", "lavfi", "-re", "-i", "color=s=32x32:r=5"]


def test_cameras_of_every_kind_at_once_and_each_failure_with_its_own_reason(stack, bark, tmp_path):
    server = Rtsp(stack).start()
    codecs = {"alaw": "pcm_alaw -ar 8000", "mulaw": "pcm_mulaw -ar 8000", "aac": "aac -ac 2", "aac48": "aac -ar 48000"}
    for name, codec in codecs.items():
        picture = PICTURE if name == "aac" else []
        server.publish(name, "-i", bark, *picture, "-c:a", *codec.split())
    server.publish("blind", *PICTURE)
    good = {name: server.url(name) for name in codecs} | {"encoded": server.url(f"alaw?k={MARKER}", quote(PASSWORD))}
    bad = {
        "password": server.url("alaw", MARKER),
        "nothing at that path": server.url(f"nowhere/{MARKER}"),
        "connection was refused": f"rtsp://me:{PASSWORD}@127.0.0.1:{refusing_port(stack)}/?k={MARKER}",
        "no audio track": server.url("blind"),
    }
    listening = Listening(stack, *config(tmp_path, **good, **bad), "--data-dir", tmp_path / "data")
    for name in good:
        listening.wait("effect_start", stream=name, effect="dog")
    for cause in bad:
        assert cause in reason(listening, cause)
    assert "narrow band" in listening.wait("status", stream="alaw")["reason"]
    assert "reading from path 'aac', with TCP, 1 track" in server.log
    events = listening.end(status=1)
    assert len(of(events, "status", stream="connection was refused")) <= 2
    assert MARKER not in listening.text
    for path in (tmp_path / "data").rglob("*"):
        assert MARKER not in path.name
        assert path.is_dir() or MARKER.encode() not in path.read_bytes()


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
    gap = listening.wait("gap")
    barks = len(of(listening.events, "effect_start", effect="dog"))
    assert listening.wait("effect_start", barks + 1, effect="dog")["start_s"] >= gap["end_s"]
    assert_covered(listening.end())


@pytest.mark.parametrize("scheme, options", [("udp", "-c:a mp2 -f mpegts"), ("rtp", "-c:a pcm_mulaw -ar 8000 -f rtp")])
def test_udp_and_rtp(stack, bark, scheme, options):
    url = f"{scheme}://127.0.0.1:{free_port()}"
    play(stack, "-i", bark, *options.split(), url)
    assert Listening(stack, url).wait("effect_start", effect="dog")["stream"] == "127.0.0.1"


@pytest.mark.parametrize(
    "host, pinned",
    [("ffmpeg-box", True), ("224.lan", True), ("[::1]", True), ("239.1.1.1", False), ("[ff02::1]", False)],
)
def test_only_a_multicast_group_is_heard_on_every_interface(host, pinned):
    assert ("localaddr" in _options(parse_address(f"udp://{host}:5000"), None)) == pinned


def test_a_cameras_certificate_is_verified(stack, bark, tmp_path):
    camera = Rtsp(stack, secure=True).start()
    camera.publish("cam", "-i", bark, "-c:a", "pcm_mulaw")
    url = f"rtsps://me:{PASSWORD}@localhost:{camera.tls_port}/cam"
    listening = Listening(stack, *config(tmp_path, trusting={"source": url, "ca_file": camera.cert}, wary=url))
    listening.wait("effect_start", stream="trusting", effect="dog")
    # FFmpeg gives a bad certificate no error of its own, so the cause is shown by `ca_file` being the only difference.
    assert "(Input/output error); check the address and, for TLS, the certificate" in reason(listening, "wary")
    assert not of(listening.events, "status", stream="wary", online=True)
