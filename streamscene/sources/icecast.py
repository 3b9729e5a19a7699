"""Audio in one HTTP response, with the titles that Icecast and Shoutcast servers put into it."""

import re
from collections.abc import Callable, Generator
from http.client import HTTPResponse

from streamscene.net.http import CHUNK_BYTES, body_chunks

ASK_FOR_TITLES = {"Icy-MetaData": "1"}
_ENDLESS_BYTES = 2**31 - 1  # some servers give this length, or more, to a stream that has none
_TEXT_UNIT_BYTES = 16  # a block of text starts with one byte, its length in these units
# Quotes are not escaped, so a title ends only where another field, the padding or the block's end follows.
_TITLE = re.compile(r"StreamTitle='(.*?)';(?=\w+=|\0|$)", re.DOTALL)


def is_live(response: HTTPResponse) -> bool:
    """Whether it is a broadcast, and not a file."""
    return response.length is None or response.length >= _ENDLESS_BYTES or "icy-name" in response.headers


def chunks(response: HTTPResponse, on_title: Callable[[str], None]) -> Generator[bytes]:
    """The audio, with the block of text that follows every `icy-metaint` bytes of it cut out."""
    with response:
        interval = response.headers.get("icy-metaint", "")
        if interval.isdecimal() and int(interval) > 0:
            yield from _between_texts(response, int(interval), on_title)
        else:
            yield from body_chunks(response)


def _between_texts(response: HTTPResponse, interval_bytes: int, on_title: Callable[[str], None]) -> Generator[bytes]:
    left_bytes = interval_bytes
    while chunk := response.read1(min(left_bytes, CHUNK_BYTES)):
        yield chunk
        left_bytes -= len(chunk)
        if left_bytes == 0:
            if found := _TITLE.search(_read_text(response)):
                on_title(found[1])
            left_bytes = interval_bytes


def _read_text(response: HTTPResponse) -> str:
    length_bytes = _TEXT_UNIT_BYTES * int.from_bytes(response.read(1))
    return response.read(length_bytes).decode(errors="replace")
