"""Bytes that people and their programs wrote, as text."""

# Among all encodings, a few words do not tell Windows-1252 from its neighbours. It has all of Latin-1's letters.
_USUAL_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


def decoded(data: bytes) -> str:
    """UTF-8, UTF-16, Windows-1252 or Latin-1, without its byte-order mark. Bytes that fit none become U+FFFD."""
    import chardet  # most runs read no such text

    encoding = chardet.detect(data, include_encodings=_USUAL_ENCODINGS, max_bytes=len(data) + 1)["encoding"]
    return data.decode(encoding or "utf-8", errors="replace")  # binary data has no encoding
