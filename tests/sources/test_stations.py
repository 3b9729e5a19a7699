"""Stations' lists, status lines and titles, as servers send them and as people save them."""

import gzip
import random

import pytest

from streamscene.audio.pieces import Titled
from streamscene.errors import HopelessInputError, InputError
from streamscene.net.body import CUT_SHORT
from streamscene.sources.playlist import MAX_LIST_BYTES, parse_playlist
from tests.servers import answer, scripted_server
from tests.sounds import ffmpeg
from tests.sources.streams import heard_s, unpaced

PATH = "/caf%C3%A9%20live?a=1&b=2"
LISTS = {
    "a.m3u": "# Café\r\n\r\n#EXTINF:-1,Café\r\n{url}/gone\r\n {url}/café live?a=1&b=2 \r\n",
    "a.pls": "; saved\n[Playlist]\nFile2 = {url}/café live?a=1&b=2\nTitle1=x\nFile1={url}/gone\n",
    "a.xspf": """<?xml version="1.0" encoding="UTF-8"?>\n<playlist xmlns="http://xspf.org/ns/0/" version="1">
        <location>{url}/page</location><trackList><track><location>{url}/café live?a=1&amp;b=2</location></track>
        </trackList></playlist>""",
    "a.asx": '<ASX version="3.0"><Entry><REF HREF="{url}/café live?a=1&b=2"/></entry></asx>',
}


@pytest.fixture
def mp3(bark, tmp_path):
    """Two seconds."""
    ffmpeg("-i", bark, "-t", 2, "-ar", 44100, "-write_xing", 0, "-id3v2_version", 0, tmp_path / "a.mp3")
    return (tmp_path / "a.mp3").read_bytes()


@pytest.fixture
def station(stack, mp3):
    server = scripted_server(stack)
    server.answers[PATH] = [b"ICY 200 OK\r\nicy-name:Test\r\n\r\n" + mp3]
    return server


@pytest.mark.parametrize("name", LISTS)
def test_lists_on_disk_and_on_the_web_under_any_name(station, tmp_path, name):
    for encoding in ("utf-8", "utf-8-sig", "latin-1", "utf-16"):
        data = LISTS[name].format(url=station.url).encode(encoding)
        (tmp_path / name).write_bytes(data)
        station.answers["/listen"] = [answer(data, "Content-Type: text/html")]
        for source in (tmp_path / name, f"{station.url}/listen"):
            assert heard_s(unpaced(source).pieces()) == pytest.approx(2, abs=0.1), encoding


def test_a_compressed_list_with_a_cookie_and_a_login(station):
    entry = station.url.replace("//", "//me:p%77@") + PATH
    station.answers["/a.m3u"] = [answer(gzip.compress(entry.encode()), "Content-Encoding: gzip", "Set-Cookie: a=b")]
    assert heard_s(unpaced(f"{station.url}/a.m3u").pieces()) == pytest.approx(2, abs=0.1)
    _, headers = station.requests[-1]
    assert (headers["Cookie"], headers["Authorization"]) == ("a=b", "Basic bWU6cHc=")


def test_a_jingle_leads_on_to_the_station_and_is_heard_once(station, mp3):
    station.answers["/jingle.m3u"] = [answer(mp3, "Content-Type: audio/x-mpegurl")]  # audio, whatever it is called
    station.answers["/page"] = [answer("<html>Sorry</html>")]
    station.answers["/a.m3u"] = [answer(f"jingle.m3u\npage\n{PATH}")]
    source = unpaced(f"{station.url}/a.m3u")
    assert heard_s(source.pieces()) == pytest.approx(4, abs=0.2)
    assert not source.finite
    assert heard_s(source.pieces()) == pytest.approx(2, abs=0.1)


def test_a_file_that_breaks_off_goes_on_where_it_stopped(station, mp3):
    station.answers["/a"] = [answer(mp3)[: len(mp3) // 2], answer(mp3)]
    source = unpaced(f"{station.url}/a")
    pieces = []
    with pytest.raises(InputError, match=CUT_SHORT):
        pieces.extend(source.pieces())
    pieces.extend(source.pieces())
    assert heard_s(pieces) == pytest.approx(2, abs=0.15)
    assert source.finite


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8"])
def test_titles(station, mp3, encoding):
    titles = ["Björn Müller - Café", "Guns N' Roses';x", "Mötley Crüe"]
    texts = [f"StreamTitle='{title}';StreamUrl='';".encode(encoding).ljust(64, b"\0") for title in titles]
    body = b"".join(mp3[1000 * n : 1000 * (n + 1)] + b"\4" + text for n, text in enumerate(texts))
    station.answers["/;"] = [b"ICY 200 OK\r\nicy-metaint:1000\r\n\r\n" + body]
    assert [piece.title for piece in unpaced(f"{station.url}/;").pieces() if isinstance(piece, Titled)] == titles


def test_lists_that_lead_nowhere(station, tmp_path):
    station.answers["/a.m3u"] = [answer("a.m3u\n" * 50)]
    with pytest.raises(InputError, match="over 4 deep"):
        list(unpaced(f"{station.url}/a.m3u").pieces())
    assert len(station.requests) < 25
    for text, cause in [("a.mp3", "names no http"), ("#" * (MAX_LIST_BYTES + 1), "over 4 MB"), ("<a", "XML")]:
        (tmp_path / "a.m3u").write_text(text)
        with pytest.raises(HopelessInputError, match=cause):
            list(unpaced(tmp_path / "a.m3u").pieces())


def test_any_damage_to_a_list_gives_entries_or_a_reason():
    rng = random.Random(1)
    for _ in range(400):
        data = bytearray(rng.choice(list(LISTS.values())).format(url="http://a").encode())
        for _ in range(3):
            data[rng.randrange(len(data))] = rng.choice(b"\0\n<>[]&=;\xff")
        try:
            playlist = parse_playlist("http://a/", bytes(data))
            assert all(isinstance(playlist.resolved(entry), str) for entry in playlist.entries())
        except InputError as error:
            assert str(error).startswith("its list")
