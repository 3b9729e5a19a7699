"""Addresses as users type them, and the secrets in them."""

import itertools
import random
from pathlib import Path
from urllib.parse import quote

import pytest

from streamscene.config import Stream
from streamscene.errors import StreamsceneError
from streamscene.net.address import parse_address, redacted
from streamscene.sources.choose import named
from tests.running import cli
from tests.servers import MARKER
from tests.sources.streams import refusing_port


@pytest.mark.parametrize("typed", ["a#b/c@d%e", quote("a#b/c@d%e", safe="")])
def test_reserved_characters_in_a_password_are_encoded_once(typed):
    address = parse_address(f"rtsp://me:{typed}@cam:554/live")
    assert address.url(login=True) == "rtsp://me:a%23b%2Fc%40d%25e@cam:554/live"
    assert str(address) == "rtsp://cam:554"


@pytest.mark.parametrize(
    "rest",
    [
        "me:pw@a/live@b/x",
        "me:pw@a:80?to=me@b",
        "me:pw@a#@b",
        "me:a#b@c/d%e@cam",
        "a:80/x@b",
        "a:/x@b",
        "x://me:pw@a",
    ],
)
def test_an_address_that_can_be_read_two_ways_is_refused(rest):
    with pytest.raises(StreamsceneError, match="cannot tell whether the @"):
        parse_address(f"rtsp://{rest}")


@pytest.mark.parametrize("rest", ["a/live@b/x", "a?to=me@b", "me@a/live@b", "me:p@w@a/live%40b"])
def test_an_at_sign_that_can_be_read_one_way_leaves_the_host(rest):
    assert parse_address(f"http://{rest}").host == "a"


@pytest.mark.parametrize("rest", ["a&token=x", "a;token", "a\\live", "a b"])
def test_a_token_is_never_part_of_a_host(rest):
    with pytest.raises(StreamsceneError, match="no valid host"):
        parse_address(f"http://{rest}")


@pytest.mark.parametrize(
    "text, shown",
    [
        ("rtsp://me:a%23b@cam:554/live: refused", "rtsp://cam:554: refused"),
        ("rtsp://me:a/b c@cam:554/live: refused", "rtsp://...: refused"),
        ("http://a/x?mail=me@b&token=c: refused", "http://...: refused"),
        ("mqtt://[::1]:1883: refused; see a/b", "mqtt://[::1]:1883: refused; see a/b"),
        ("bad value 'radio.example/my key'; see", "bad value 'radio.example'; see"),
        ("missing/a.wav: no such file", "missing/a.wav: no such file"),
        ("/no.where/2024.01/a@b.wav: no such file", "/no.where/2024.01/a@b.wav: no such file"),
    ],
)
def test_what_is_shown(text, shown):
    assert redacted(text) == shown


@pytest.mark.parametrize("typed", ["mqtt://mqtt//me:pw@a", "mqtt://mqtt:/a", "rtsp://rtsp://me:pw@a"])
def test_a_second_scheme_is_not_taken_for_the_host(typed):
    with pytest.raises(StreamsceneError, match="must begin with its scheme"):
        parse_address(typed)


def test_a_folder_that_is_named_like_a_host_is_shown_whole(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("radio.example", "my shows.old"):
        (tmp_path / name).mkdir()
        assert redacted(f"{name}/a.wav: empty") == f"{name}/a.wav: empty"


def test_no_slip_in_a_scheme_shows_a_secret():
    schemes = ["", "http://", "http:/", "http//", "http:", "//", "://", "http;//", "htp//", "http:\\\\", "<rtsp://"]
    logins = ["", f"me:{MARKER}@", f"me:a/{MARKER} #@@", f"{MARKER}@"]
    hosts = ["radio.example", "127.0.0.1:9", "cam:554", "localhost", "[::1]:80"]
    paths = [
        f"/{MARKER}",
        f"/a b/c?k={MARKER}",
        f"?k={MARKER}",
        f"/a@{MARKER}",
        f"/?a=b@c&k={MARKER}",
        f"/it's/{MARKER}",
    ]
    for parts in itertools.product(schemes, logins, hosts, paths):
        typed = "".join(parts)
        for given in (typed, str(Path(typed))):
            assert MARKER not in redacted(f"{given}: no such file"), given
        if "://" not in typed[1:]:
            assert named([Stream(source=typed)])[0].name == "stream", typed


def test_any_address_is_refused_or_keeps_its_login_for_its_own_host():
    rng = random.Random(1)
    for _ in range(5000):
        password, path = ("".join(rng.choices("ab1@/?#:% []é", k=rng.randrange(6))) for _ in range(2))
        typed = f"http://me:{password}@own:80/{path}"
        redacted(typed)
        try:
            address = parse_address(typed)
        except StreamsceneError as error:
            assert "cannot tell" in str(error), typed
        else:
            assert (address.host, address.port, address.username) == ("own", 80, "me"), typed


def test_a_password_from_the_environment(monkeypatch):
    with pytest.raises(StreamsceneError, match="not set"):
        parse_address("rtsp://cam", "me", "CAMERA_SECRET")
    monkeypatch.setenv("CAMERA_SECRET", "a%41")
    assert parse_address("rtsp://cam", "me", "CAMERA_SECRET").password == "a%41"


@pytest.mark.parametrize(
    "command, status, cause",
    [
        ("listen srt://me:{secret}@{host}/?k={secret}", 1, "unknown scheme 'srt'"),
        ("listen rtsp:/me:{secret}@{host}/x", 1, "no such file"),
        ("listen rtsp://me:{secret}@{host}port/x", 1, "no valid host and port"),
        ("listen - --mqt x --url=mqtt://me:{secret}@{host}", 2, "--url=mqtt://127.0.0.1"),
        ("listen {host}/live?token={secret} --format jsonl", 1, "begin it with a scheme"),
        ("analyze http//{host}/{secret}", 1, "no such file"),
        ("analyze http://me:{secret}@{host}/x?k={secret}", 1, "no such file"),
    ],
)
def test_a_mistyped_address_does_not_leak(stack, command, status, cause):
    arguments = command.format(secret=MARKER, host=f"127.0.0.1:{refusing_port(stack)}").split()
    done = cli(*arguments, status=status)
    assert cause in done.stderr
    assert MARKER not in done.stdout + done.stderr
