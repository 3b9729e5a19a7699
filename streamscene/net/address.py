"""Addresses that may hold a secret, in their user part, their path or their query."""

import os
import re
from dataclasses import dataclass, field, replace
from urllib.parse import SplitResult, quote, unquote, urlsplit

from streamscene.errors import StreamsceneError
from streamscene.net.redact import KNOWN_SCHEME
from streamscene.net.redact import redacted as redacted

_URL = re.compile(r"(?P<scheme>[a-zA-Z][a-zA-Z0-9+.-]+)://(?P<rest>.*)", re.DOTALL)
_LOGIN = re.compile(r"(?P<username>[^/:?#\[]*)(?::(?P<password>.*))?@", re.DOTALL)  # up to the last @
_PORT_AND_PATH = re.compile(r"\d*[/?#]")
_HOST_AND_PATH = re.compile(r"@.*[/?#]", re.DOTALL)
_SECOND_SCHEME = re.compile(rf"{KNOWN_SCHEME}(?::/|//)", re.IGNORECASE)  # it would be taken for the host
_PATH_START = re.compile(r"[/?#]")
_HOST = re.compile(r"[\w.-]+|[0-9a-f.]*:[0-9a-f:.]+(?:%[\w.-]+)?")  # a name or IPv4, or else IPv6
_PERCENT_ENCODED = re.compile(r"(?:[^%]|%[0-9a-fA-F]{2})*")
_KEPT_IN_PATH = "%/?&=:;@+,$!*'()[]~"  # all else is percent-encoded


def is_url(text: str) -> bool:
    return bool(_URL.match(text.strip()))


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
        return f"{self.scheme}://{self._host_and_port()}"

    def url(self, login: bool = False) -> str:
        """The whole address, to connect to and never to show."""
        if not login or self.username is None:
            return f"{self}{self.rest}"
        username = quote(self.username, safe="")
        password = quote(self.password or "", safe="")
        return f"{self.scheme}://{username}:{password}@{self._host_and_port()}{self.rest}"

    def _host_and_port(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{host}:{self.port}" if self.port else host


def parse_address(text: str, username: str | None = None, password_env: str | None = None) -> Address:
    """An address as users type it: a password may hold #, @, / or %, raw or percent-encoded."""
    found = _URL.match(text.strip())
    if not found or _SECOND_SCHEME.match(found["rest"]):
        raise StreamsceneError("an address must begin with its scheme, as in mqtt://HOST or https://HOST")
    scheme = found["scheme"].lower()
    rest = found["rest"]
    password = None
    if login := _LOGIN.match(rest):
        if _may_hold_a_path(login, has_other_password=password_env is not None):
            raise StreamsceneError(
                f"cannot tell whether the @ in a {scheme} address ends a password; write / in a password as %2F, "
                "? as %3F and # as %23, and @ in a path or query as %40"
            )
        username = _decoded(login["username"]) or None
        password = _decoded(login["password"])
        rest = rest[login.end() :]
    if password_env is not None:
        password = password_from(password_env)
    if password and username is None:
        username = ""  # so that the password is still sent
    return replace(_without_login(scheme, rest), username=username, password=password)


def _may_hold_a_path(login: re.Match[str], *, has_other_password: bool) -> bool:
    """Whether what looks like a login could as well be HOST:PORT/PATH@ or USER:PASSWORD@HOST/PATH@."""
    password = login["password"] or ""
    if has_other_password and _PATH_START.search(password):
        return True
    return bool(_PORT_AND_PATH.match(password) or _HOST_AND_PATH.search(login[0]))


def _decoded(text: str | None) -> str | None:
    """Text that cannot be percent-encoded was typed raw."""
    if text and _PERCENT_ENCODED.fullmatch(text):
        return unquote(text)
    return text


def password_from(variable: str) -> str:
    if variable not in os.environ:
        raise StreamsceneError("the variable that `password_env` names is not set; give it a name, not the password")
    return os.environ[variable]


def _without_login(scheme: str, rest: str) -> Address:
    """The address whose HOST:PORT/PATH?QUERY is `rest`."""
    invalid = f"a {scheme} address has no valid host and port; check what stands between its // and its path"
    try:
        parts = urlsplit(f"{scheme}://{rest}")
        port = parts.port
    except ValueError:
        raise StreamsceneError(invalid) from None
    host = parts.hostname
    if not host and scheme in ("udp", "rtp"):
        host = "0.0.0.0"  # these listen, and with no host they do so on every interface
    if not host or not _HOST.fullmatch(host):
        raise StreamsceneError(invalid)
    return Address(scheme, host, port, rest=encoded_path(parts))


def encoded_path(parts: SplitResult) -> str:
    """Path and query as they are sent: spaces and accents are percent-encoded, and nothing is encoded twice."""
    path = f"{parts.path}?{parts.query}" if parts.query else parts.path
    return quote(path, safe=_KEPT_IN_PATH, errors="surrogateescape")
