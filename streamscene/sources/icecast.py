"""Audio in one HTTP response, with the titles that Icecast and Shoutcast servers put into it."""

import re
from collections.abc import Callable, Generator

from streamscene.net.body import Body
from streamscene.text import decoded

ASK_FOR_TITLES = {"Icy-MetaData": "1"}
_ENDLESS_BYTES = 2**31 - 1  # some servers give this length, or more, to a stream that has none
_TEXT_UNIT_BYTES = 16  # a block of text starts with one byte, its length in these units
_INTERVAL = re.compile(r"\s*0*([1-9][0-9]{0,9})\s*")
# Quotes are not escaped, so a title ends only where another field, the padding or the block's end follows.
_TITLE = re.compile(rb"StreamTitle='(.*?)'(?:;\s*\w+=|;?\s*(?:\0|$))", re.DOTALL | re.IGNORECASE)


def is_live(body: Body) -> bool:
    """Whether it is a broadcast, and not a file."""
    return body.declared_bytes is None or body.declared_bytes >= _ENDLESS_BYTES or "icy-name" in body.headers


def chunks(body: Body, on_title: Callable[[str], None]) -> Generator[bytes]:
    """The audio, with the block of text that follows every `icy-metaint` bytes of it cut out."""
    if interval := _INTERVAL.fullmatch(body.headers.get("icy-metaint", "")):
        return _between_texts(body, int(interval[1]), on_title)
    return body.chunks()


def _between_texts(body: Body, interval_bytes: int, on_title: Callable[[str], None]) -> Generator[bytes]:
    left_bytes = interval_bytes
    last_title = None
    while chunk := body.read_some(left_bytes):
        yield chunk
        left_bytes -= len(chunk)
        if left_bytes == 0:
            found = _TITLE.search(body.read(_TEXT_UNIT_BYTES * int.from_bytes(body.read(1))))
            if found and found[1] != last_title:
                last_title = found[1]
                on_title(decoded(last_title))
            left_bytes = interval_bytes
