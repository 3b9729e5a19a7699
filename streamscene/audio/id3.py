"""The length of an ID3v2 tag, which may stand before MP3 or AAC frames."""

MARK = b"ID3"
HEAD_BYTES = 10
_SIZE = slice(6, HEAD_BYTES)  # seven bits in each byte


def tag_bytes(head: bytes) -> int:
    """The size of the tag that starts with these bytes, its head included."""
    size_bytes = 0
    for seven_bits in head[_SIZE]:
        size_bytes = size_bytes * 128 + seven_bits
    return HEAD_BYTES + size_bytes
