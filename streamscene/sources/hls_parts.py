"""Fetching one part of an HLS stream: its byte range, its decryption, and another try if the server falters."""

import urllib.request
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from http import HTTPStatus

from streamscene.audio import id3
from streamscene.errors import InputError
from streamscene.net.body import CUT_SHORT, Body
from streamscene.net.http import Web
from streamscene.sources.base import Source
from streamscene.sources.hls_lists import AES_BLOCK_BYTES, MALFORMED, Key, Part

MAX_ENCRYPTED_MB = 64  # an encrypted segment is held whole, so that a wrong key is known before it is decoded
_RETRY_WAITS_S = (0.25, 0.5)  # a segment may be listed just before it reaches the server


class Fetcher:
    def __init__(self, web: Web, source: Source) -> None:
        self._web = web
        self._source = source
        self._secrets: dict[str, bytes] = {}  # only the latest, by its address

    def fetch(self, part: Part) -> Iterator[bytes]:
        """The part's bytes as a decoder needs them, in chunks that are not empty."""
        chunks: Iterator[bytes] = self._download(part)
        if part.key:
            chunks = iter([_decrypted(_whole(chunks), self._secret(part.key), part.key.iv)])
        return _without_id3(chunks)

    def _download(self, part: Part) -> Generator[bytes]:
        """A try that follows a broken one leaves out what that delivered."""
        waits_s = list(_RETRY_WAITS_S)
        delivered_bytes = 0
        while True:
            try:
                for chunk in _sliced(self._request(part), delivered_bytes):
                    delivered_bytes += len(chunk)
                    yield chunk
                return
            except InputError:
                if not waits_s or self._source.abandoned or self._source.stop.wait(waits_s.pop(0)):
                    raise

    def _request(self, part: Part) -> Generator[bytes]:
        wanted = part.byte_range
        headers = {"Range": f"bytes={wanted.start}-{wanted.stop - 1}"} if wanted else {}
        with closing(Body(self._web.open(part.url, headers))) as body:
            if wanted is None or body.status == HTTPStatus.PARTIAL_CONTENT:
                yield from body.chunks()
            else:  # a server may ignore the range, and send the whole file
                yield from _sliced(body.chunks(), wanted.start, wanted.stop)

    def _secret(self, key: Key) -> bytes:
        if key.url not in self._secrets:
            secret = _inline(key.url) if key.url.startswith("data:") else _whole(self._download(Part(key.url)))
            if len(secret) != AES_BLOCK_BYTES:
                raise InputError(f"its HLS key has {len(secret)} bytes, not {AES_BLOCK_BYTES}; it may need a login")
            self._secrets = {key.url: secret}
        return self._secrets[key.url]


def _inline(data_url: str) -> bytes:
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.DataHandler())
    try:
        with opener.open(data_url) as content:
            return content.read()
    except ValueError:
        raise InputError(MALFORMED) from None


def _sliced(chunks: Iterable[bytes], start: int, stop: int | None = None) -> Generator[bytes]:
    """The bytes from `start` up to `stop`, counted across the chunks."""
    position = 0
    for chunk in chunks:
        end = None if stop is None else stop - position
        if kept := chunk[max(0, start - position) : end]:
            yield kept
        position += len(chunk)
        if stop is not None and position >= stop:
            return
    if stop is not None:
        raise InputError(CUT_SHORT)


def _whole(chunks: Iterable[bytes]) -> bytes:
    data = bytearray()
    for chunk in chunks:
        data += chunk
        if len(data) > MAX_ENCRYPTED_MB * 2**20:
            raise InputError(f"an encrypted HLS segment is over {MAX_ENCRYPTED_MB} MB; pipe it through ffmpeg")
    return bytes(data)


def _decrypted(data: bytes, secret: bytes, iv: bytes) -> bytes:
    # Few streams need these, so they are kept out of start-up.
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
    from cryptography.hazmat.primitives.padding import PKCS7

    decryptor = Cipher(algorithms.AES(secret), modes.CBC(iv)).decryptor()
    unpadder = PKCS7(8 * AES_BLOCK_BYTES).unpadder()
    try:
        return unpadder.update(decryptor.update(data) + decryptor.finalize()) + unpadder.finalize()
    except ValueError:
        raise InputError("its HLS key does not decrypt its segments; check the address and the login") from None


def _without_id3(chunks: Iterator[bytes]) -> Generator[bytes]:
    """Bare AAC and MP3 segments begin with tags (section 3.4), which amid a stream would be taken for damage."""
    head = b""
    tag_left_bytes = 0
    for chunk in chunks:
        head += chunk[tag_left_bytes:]
        tag_left_bytes = max(0, tag_left_bytes - len(chunk))
        while head.startswith(id3.MARK) and len(head) >= id3.HEAD_BYTES:
            tag_bytes = id3.tag_bytes(head)
            tag_left_bytes = max(0, tag_bytes - len(head))
            head = head[tag_bytes:]
        if len(head) >= id3.HEAD_BYTES:
            break
    if head:
        yield head
    yield from chunks
