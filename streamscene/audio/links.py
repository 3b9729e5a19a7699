"""Cutting Ogg and MPEG-TS into links: stretches of bytes that each keep one codec and one set of tracks.

FFmpeg sets up its decoder once. It stops at an Ogg link of another format, and passes over a transport stream's
new PID or codec without a word. So each link is handed to it as a file of its own.
"""

import re
from typing import NamedTuple, Protocol

SNIFF_BYTES = 1152  # six packets of a transport stream
_READ_BYTES = 65_536

# RFC 3533: a page's capture pattern, its version, the flag of a first page, and a granule position of 0.
_OGG_FIRST_PAGE = b"OggS\0\2" + bytes(8)
_OGG_HEAD_BYTES = 27  # the last of them counts the segments, whose sizes follow

# ISO 13818-1.
_TS_SYNC = 0x47
_TS_PACKET_BYTES = 188
_TS_STRIDES = (188, 192, 204)  # plain, with a time code as on Blu-ray, and with error correction
_TS_UNIT_START = re.compile(rb"\x47[\x40-\x5f].(?:[\x10-\x1f]\x00[\x00\x02]\xb0|[\x30-\x3f])", re.DOTALL)
_TS_UNIT_START_BYTES = 7
_HAS_ADAPTATION_FIELD = 0x20
_PAT = 0  # the table that lists the programmes
_PMT = 2  # the table that lists one programme's tracks
_SECTION_HEAD_BYTES = 8
_CRC_BYTES = 4
_CRC_POLYNOMIAL = 0x104C11DB7
_PRIVATE_TYPE = 0x06  # its first descriptor says what it is: AC-3, Opus, subtitles...
_AUDIO_TYPES = {0x03, 0x04, _PRIVATE_TYPE, 0x0F, 0x11, 0x1C, 0x80, 0x81, 0x82, 0x83, 0x84, 0x85, 0x87}


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class _Scan(NamedTuple):
    """What some bytes hold. Those after `own_bytes` are scanned again, together with what follows them."""

    own_bytes: int  # how many belong to the present link for certain
    link_ends: bool = False  # right after those
    preamble: bytes = b""  # what the next link needs in front of it


class _Scanner(Protocol):
    def scan(self, data: bytes) -> _Scan: ...


def is_chainable(head: bytes) -> bool:
    """Whether what starts with these SNIFF_BYTES may have several links."""
    return _scanner(head) is not None


class Links:
    """A file that seems to end with each link, and goes on after `next_link`. Other formats are one link."""

    def __init__(self, file: Readable) -> None:
        self._file = file
        self._unscanned = b""
        while len(self._unscanned) < SNIFF_BYTES and (more := file.read(SNIFF_BYTES)):
            self._unscanned += more
        self._scanner = _scanner(self._unscanned)
        self._ready = b""
        self._next_preamble: bytes | None = None  # None until the link's end has been found
        self.link_bytes = 0  # how much of the present link has been read

    def read(self, size: int) -> bytes:
        while not self._ready and self._next_preamble is None:
            self._scan()
            if self._ready or self._next_preamble is not None:
                break
            more = self._file.read(_READ_BYTES)
            if not more:
                self._ready = self._unscanned
                self._unscanned = b""
                break
            self._unscanned += more
        data = self._ready[:size]
        self._ready = self._ready[size:]
        self.link_bytes += len(data)
        return data

    def next_link(self) -> bool:
        """Pass over what is left of this link, and say whether there is another."""
        if self._scanner is None:
            return False
        while self.read(_READ_BYTES):
            pass
        if self._next_preamble is None:
            return False
        self._ready = self._next_preamble
        self._next_preamble = None
        self.link_bytes = 0
        return True

    def _scan(self) -> None:
        scan = self._scanner.scan(self._unscanned) if self._scanner else _Scan(len(self._unscanned))
        self._ready = self._unscanned[: scan.own_bytes]
        self._unscanned = self._unscanned[scan.own_bytes :]
        if scan.link_ends:
            self._next_preamble = scan.preamble


def _scanner(head: bytes) -> _Scanner | None:
    if head.startswith(b"OggS"):
        return _OggScanner()
    if head.startswith((b"RIFF", b"RF64", b"FORM")):  # a steady level can look like a row of sync bytes
        return None
    for stride in _TS_STRIDES:
        for start in range(stride):
            if head[start::stride].startswith(bytes([_TS_SYNC] * 5)):
                return _TransportScanner(stride)
    return None


class _OggScanner:
    """A link starts with a first page for each of its tracks, and ends before the next such page."""

    def __init__(self) -> None:
        self._at_link_start = True  # nothing but first pages has been passed

    def scan(self, data: bytes) -> _Scan:
        start = data.find(_OGG_FIRST_PAGE)
        if start < 0:
            own_bytes = len(data) - _unfinished_bytes(data, _OGG_FIRST_PAGE)
            if own_bytes:
                self._at_link_start = False
            return _Scan(own_bytes)
        if start > 0 or not self._at_link_start:
            self._at_link_start = True
            return _Scan(start, link_ends=True)
        if len(data) < _OGG_HEAD_BYTES:
            return _Scan(0)
        body_start = _OGG_HEAD_BYTES + data[_OGG_HEAD_BYTES - 1]
        page_bytes = body_start + sum(data[_OGG_HEAD_BYTES:body_start])
        return _Scan(page_bytes if page_bytes <= len(data) else 0)


def _unfinished_bytes(data: bytes, mark: bytes) -> int:
    """How many of the last bytes could be the start of the mark."""
    return max(size for size in range(len(mark)) if data.endswith(mark[:size]))


class _TransportScanner:
    """A link ends before a table from which a programme or an audio track has gone, or that brings the first audio.

    Tables are found by their look and proved by their checksum, so damage and lost alignment do no harm.
    """

    def __init__(self, stride: int) -> None:
        self._stride = stride
        self._sections: dict[int, bytes] = {}  # the latest table on each PID
        self._pat_packet = b""

    def scan(self, data: bytes) -> _Scan:
        for match in _TS_UNIT_START.finditer(data):
            packet = data[match.start() : match.start() + _TS_PACKET_BYTES]
            if len(packet) < _TS_PACKET_BYTES:
                return _Scan(match.start())
            if self._starts_link(packet):
                self._sections.clear()
                return _Scan(match.start(), link_ends=True, preamble=self._pat_packet)
        last_sync = data.find(_TS_SYNC, max(0, len(data) - _TS_UNIT_START_BYTES))
        return _Scan(len(data) if last_sync < 0 else last_sync)

    def _starts_link(self, packet: bytes) -> bool:
        pid = _bits(packet[1:3], 13)
        section = _section(packet)
        before = self._sections.get(pid)
        if section is None or section == before or _crc(section):
            return False
        self._sections[pid] = section
        if section[0] == _PAT:
            self._pat_packet = packet.ljust(self._stride, b"\0")
            return before is not None and not _entries(before) <= _entries(section)
        if before is None:
            return False
        old, new = _entries(before), _entries(section)
        return not old <= new if old else bool(new)


def _bits(field: bytes, count: int) -> int:
    """The number in a field's lowest bits."""
    return int.from_bytes(field) % 2**count


def _section(packet: bytes) -> bytes | None:
    """The PAT or PMT in a packet, if it holds one whole and in force."""
    payload = packet[5 + packet[4] :] if packet[3] & _HAS_ADAPTATION_FIELD else packet[4:]
    section = payload[1 + payload[0] :] if payload else b""
    if len(section) < _SECTION_HEAD_BYTES or section[0] not in (_PAT, _PMT):
        return None
    size_bytes = 3 + _bits(section[1:3], 12)
    in_force = section[5] & 1
    if in_force and _SECTION_HEAD_BYTES + _CRC_BYTES <= size_bytes <= len(section):
        return section[:size_bytes]
    return None


def _entries(section: bytes) -> set[bytes]:
    """A PAT's programmes, or a PMT's audio tracks, each as the bytes that tell it from any other."""
    body = section[_SECTION_HEAD_BYTES:-_CRC_BYTES]
    if section[0] == _PAT:
        return {body[start : start + 4] for start in range(0, len(body), 4)}
    tracks = set()
    rest = body[4 + _bits(body[2:4], 12) :]
    while len(rest) >= 5:
        end = 5 + _bits(rest[3:5], 12)
        type_and_pid, descriptors = rest[:3], rest[5:end]
        if rest[0] == _PRIVATE_TYPE:
            tracks.add(type_and_pid + descriptors[:1])
        elif rest[0] in _AUDIO_TYPES:
            tracks.add(type_and_pid)
        rest = rest[end:]
    return tracks


def _crc(section: bytes) -> int:
    """CRC-32/MPEG-2, which is 0 for a sound section."""
    crc = 0xFFFFFFFF
    for byte in section:
        crc ^= byte << 24
        for _ in range(8):
            crc <<= 1
            if crc >> 32:
                crc ^= _CRC_POLYNOMIAL
    return crc
