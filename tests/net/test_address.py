"""Addresses as users type them, and the secrets in them."""

from urllib.parse import quote

import pytest

from streamscene.errors import StreamsceneError
from streamscene.net.address import parse_address, redacted
from tests.running import cli
from tests.servers import MARKER
from tests.sources.streams import refusing_port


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
    "command, status, cause",
    [
        ("listen srt://me:{secret}@{host}/?k={secret}", 1, "unknown scheme 'srt'"),
        ("listen rtsp:/me:{secret}@{host}/x", 1, "no such file"),
        ("listen rtsp://me:{secret}@{host}port/x", 1, "no valid host and port"),
        ("listen - --mqt x --url=mqtt://me:{secret}@{host}", 2, "--url=mqtt://127.0.0.1"),
        ("analyze http://me:{secret}@{host}/x?k={secret}", 1, "no such file"),
    ],
)
def test_a_mistyped_address_does_not_leak(stack, command, status, cause):
    arguments = command.format(secret=MARKER, host=f"127.0.0.1:{refusing_port(stack)}").split()
    done = cli(*arguments, status=status)
    assert cause in done.stderr
    assert MARKER not in done.stdout + done.stderr
