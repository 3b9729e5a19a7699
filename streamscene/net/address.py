"""Addresses that may hold a secret, in their user part, their path or their query."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import quote, unquote, urlsplit

from streamscene.errors import StreamsceneError

_URL = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]+)://(.*)", re.DOTALL)
_ENCODED = re.compile(r"(?:[^%]|%[0-9a-fA-F]{2})*")


def is_url(text: str) -> bool:
    return bool(_URL.match(text.strip()))


def redacted(text: str) -> str:
    """The text with everything but scheme and host taken out of each address in it."""
    text = re.sub(r"(?s)(?:(:/+).*|(?<!\S)[^\s:@/]+:(?!/)\S+)@", lambda found: found[1] or "", text)
    return re.sub(r"(\b[a-zA-Z][\w+.-]+://?[^\s/?#'\"]+)[/?#][^\s'\"]*?(?=:? |:?$|['\"])", r"\1", text)


@dataclass(frozen=True)
class Address:
    """Its text is scheme, host and port alone, so that it can be shown anywhere."""

    scheme: str
    host: str
    port: int | None
    rest: str = field(repr=False)  # path and query
    username: str | None = field(default=None, repr=False)
    password: str | None = field(default=None, repr=False)

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}" + (f":{self.port}" if self.port else "")

    def url(self, login: bool = False) -> str:
        user = f"{quote(self.username or '', safe='')}:{quote(self.password or '', safe='')}@"
        return str(self).replace("://", "://" + user * (login and self.username is not None)) + self.rest


def parse_address(text: str, username: str | None = None, password_env: str | None = None) -> Address:
    """An address as users type it: a password may hold #, @, / or %, raw or percent-encoded."""
    found = _URL.match(text.strip())
    if not found:
        raise StreamsceneError("an address must begin with its scheme, as in mqtt://HOST or https://HOST")
    scheme, rest, password = found[1].lower(), found[2], None
    if login := re.match(r"([^/:?#\[]*)(?::(.*))?@", rest, re.DOTALL):
        if re.match(r"\d+[/?#]", login[2] or ""):
            raise StreamsceneError(
                f"cannot tell whether the @ in a {scheme} address ends a password; write / in a password as %2F, "
                "and @ in a path as %40"
            )
        username, password = (unquote(part) if part and _ENCODED.fullmatch(part) else part for part in login.groups())
        rest, username = rest[login.end() :], username or None
    if password_env is not None:
        if password_env not in os.environ:
            raise StreamsceneError(
                "the variable that `password_env` names is not set; give it a name, not the password"
            )
        password = os.environ[password_env]
    try:
        parts = urlsplit(f"{scheme}://{rest}")
        host, port = parts.hostname or ("0.0.0.0" if scheme in ("udp", "rtp") else ""), parts.port
    except ValueError:
        host = ""
    if not host or re.search(r"\s", host):
        raise StreamsceneError(
            f"a {scheme} address has no valid host and port; write {scheme}://USER:PASSWORD@HOST:PORT/PATH"
        )
    path = quote(parts.path + "?" * bool(parts.query) + parts.query, safe="%/?&=:;@+,$!*'()[]~")
    return Address(scheme, host, port, path, "" if username is None and password else username, password)
