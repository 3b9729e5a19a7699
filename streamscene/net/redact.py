"""Finding addresses within other text, mistyped ones too, and taking out all but scheme, host and port.

It would rather take out too much than too little.
"""

import os
import re

_HIDDEN = "..."  # stands for a host that cannot be told from a secret

_PLAIN_HOST = r"""(?:
    (?: localhost | \d{1,3}(?:\.\d{1,3}){3} | \[[0-9a-f:.]+\] | (?:[\w-]{1,63}\.){1,8}[a-z]{2,24} ) (?::\w{0,8})?
  | [a-z][\w.-]{0,253} :\d{1,5}
)"""
_WORD_START = r"""(?<![^\s'"=<(])"""
KNOWN_SCHEME = r"(?:https?|rtsps?|rtmps?|mqtts?|wss?|udp|rtp|tcp|srt)"
# It matches a scheme, or what there is of one. Without a whole scheme, an address is known by what follows.
_START = re.compile(
    rf"""
    (?P<whole> (?<![a-z0-9]) [a-z][a-z0-9+.-]{{1,16}} :/+ )
  | {_WORD_START} (?:
        {KNOWN_SCHEME} [:;.]? [/\\]+
      | {KNOWN_SCHEME} : (?=[^\s@/?]*[/?])
      | :/+
      | \w{{0,8}} [:;]? (?: // | \\\\ ) (?=\S)
      | (?: \w{{2,8}} [:;]? / )? (?=
            {_PLAIN_HOST} [/\\?\#]                      # HOST/PATH
          | [^\s:/'"=]{{0,256}} : \S [^@]{{0,256}} @   # USER:PASSWORD@
          | [^\s:/'"=]{{1,256}} @ {_PLAIN_HOST} [/?\#]  # TOKEN@HOST/
        )
      | (?= [\w.-]{{1,256}} (?:/[^\s?]{{0,1024}})? \? [^\s=]{{1,256}} = )   # NAME/PATH?KEY=
    )
    """,
    re.IGNORECASE | re.VERBOSE,
)
_HOST_AND_PORT = re.compile(r"(?:\[[0-9a-f:.]+\]|[\w.-]*)(?::\d{1,5}(?![\w-]))?", re.IGNORECASE)
_END_OF_HOST = re.compile(r"""$|\s|[:;,.)'">]+(?:\s|$)""")
_END_OF_PATH = re.compile(r"""[:;] |['"][:;,.)]?(?:\s|$)|$""")  # a path may hold spaces
_PATH_START = re.compile(r"[/\\?#]")
_END_OF_NAME = re.compile(r"""/|[:;] |['"]|$""")


def redacted(text: str) -> str:
    """The text with everything but scheme, host and port taken out of each address in it."""
    kept = []
    position = 0
    while start := _next_address(text, position):
        host, end = _host_and_end(text, start.end())
        kept += [text[position : start.end()], host]
        position = max(end, start.start() + 1)
    return "".join(kept) + text[position:]


def is_mistyped_address(path: str) -> bool:
    """Whether what was taken for a path names nothing on disk, and looks like an address."""
    return not os.path.lexists(path) and _next_address(path, 0) is not None


def _next_address(text: str, position: int) -> re.Match[str] | None:
    for start in _START.finditer(text, position):
        if start["whole"] or not _is_on_disk(text, start.start()):
            return start
    return None


def _is_on_disk(text: str, start: int) -> bool:
    """Whether the name at `start` is a file's or a folder's, by itself or with all the words before it."""
    end = _END_OF_NAME.search(text, start)
    assert end is not None, "the text's end matches"
    return os.path.lexists(text[start : end.start()]) or os.path.lexists(text[: end.start()])


def _host_and_end(text: str, start: int) -> tuple[str, int]:
    """What can be shown of the address that follows a scheme at `start`, and where it ends."""
    host_start = max(start, text.rfind("@") + 1)  # a password may hold anything, so the last @ counts
    host = _HOST_AND_PORT.match(text, host_start)
    assert host is not None, "an empty host matches"
    end = host.end()
    if not _END_OF_HOST.match(text, end):
        path_end = _END_OF_PATH.search(text, end)
        assert path_end is not None, "the text's end matches"
        end = path_end.start()
    if _PATH_START.search(text, start, host_start):  # the @ may be in the path, with a token after it
        return _HIDDEN, end
    return host[0], end
