"""Radio over HTTP: Icecast, lists and certificates, from real servers that fail."""

import socket
import threading

from streamscene.net.http import NOT_WEB
from tests.running import Listening, assert_covered, jsonl, until
from tests.servers import Icecast, certificate, web_server
from tests.sounds import ffmpeg, of, programme, wav
from tests.sources.streams import config, reason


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


def test_the_lists_that_icecast_hands_out(stack, bark, tmp_path):
    server = Icecast(stack).start()
    server.publish(bark)
    listening = Listening(stack, *config(tmp_path, m3u=f"{server.url}.m3u", xspf=f"{server.url}.xspf"))
    for name in ("m3u", "xspf"):
        listening.wait("effect_start", stream=name, effect="dog")


def test_certificates_are_verified_for_segments_too(stack, bark, tmp_path):
    (tmp_path / "other").mkdir()
    cert, key = certificate(tmp_path)
    trusted = web_server(stack, tmp_path, (cert, key))
    other = web_server(stack, tmp_path, certificate(tmp_path / "other"))
    ffmpeg("-i", bark, "-f", "hls", "-hls_base_url", f"{other.url}/", tmp_path / "a.m3u8")
    streams = {
        "trusting": {"source": f"{trusted.url}/bark.wav", "ca_file": cert},
        "wary": f"{trusted.url}/bark.wav",
        "segment": {"source": f"{trusted.url}/a.m3u8", "ca_file": cert},
    }
    listening = Listening(stack, *config(tmp_path, **streams))
    listening.wait("effect_start", stream="trusting", effect="dog")
    for name in ("wary", "segment"):
        assert reason(listening, name).startswith("its certificate is not trusted (self")


def test_a_list_cannot_open_a_local_file(stack, bark, tmp_path):
    server = web_server(stack, tmp_path)
    (tmp_path / "web.m3u").write_text(f"#EXTM3U\n{server.url}/{bark.name}\n")
    (tmp_path / "local.m3u").write_text(f"#EXTM3U\n{bark.as_uri()}\n")
    (tmp_path / "local.m3u8").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:8\n#EXTINF:8,\n{bark.as_uri()}\n")
    streams = {"web": f"{server.url}/web.m3u", "m3u": f"{server.url}/local.m3u", "hls": f"{server.url}/local.m3u8"}
    listening = Listening(stack, *config(tmp_path, **streams))
    listening.wait("effect_start", stream="web", effect="dog")
    assert reason(listening, "m3u") == NOT_WEB
    assert reason(listening, "hls") == NOT_WEB
