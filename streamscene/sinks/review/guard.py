"""Who is let in. The page serves private audio, and a browser will send requests to it on behalf of any site."""

import base64
import hmac
import ipaddress
import socket
import time
from collections import Counter
from urllib.parse import urlsplit

from aiohttp import web

from streamscene.config import Web
from streamscene.errors import StreamsceneError
from streamscene.net.address import password_from

MAX_WRONG_LOGINS = 10  # from one address, in each period
LOGIN_PERIOD_S = 60
_MAX_COUNTED_ADDRESSES = 10_000  # further ones wait for the next period
_OWN_REQUESTS = ("same-origin", "none")  # values of Sec-Fetch-Site; "none" is an address that was typed
_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Real-IP")

# Every answer has these, so that no other site can frame it or embed it, and no shared cache keeps it.
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def _ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    address = _ip_address(host)
    return address.is_loopback if address else host == "localhost"


def _host_in(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


class Guard:
    def __init__(self, settings: Web) -> None:
        """Refuses settings that would open the page to other machines without a login."""
        self._names = {settings.host.lower()}
        self._origin = None
        if settings.url:
            if not _host_in(settings.url):
                raise StreamsceneError("the `url` of [web] names no host; write it as https://sounds.example")
            self._names.add(_host_in(settings.url))
            self._origin = "://".join(urlsplit(settings.url.lower())[:2])
        self._username = settings.username
        self._password = None if settings.password_env is None else password_from(settings.password_env)
        if self._password == "":
            raise StreamsceneError("the review page's password is empty; set the variable that `password_env` names")
        if self._password is None and (settings.username or not all(map(_is_loopback, self._names))):
            raise StreamsceneError(
                "beyond loopback the review page needs a login; give [web] a `password_env`, the name of a variable "
                "that holds the password"
            )
        if not _is_loopback(settings.host):
            machine = socket.gethostname().lower()
            self._names |= {machine, f"{machine}.local"}
        self._wrong_logins: Counter[str | None] = Counter()  # by address
        self._period_began = time.monotonic()

    def check_host(self, request: web.Request) -> None:
        """Another site can point its own name at this address, and its scripts then count as ours."""
        host = _host_in(f"//{request.headers.get('Host', '')}")
        reached_at = request.get_extra_info("sockname", ("",))[0]
        if not host or not (_is_loopback(host) or host in self._names or host == reached_at):
            raise web.HTTPForbidden(text="The page does not go by this name. To give it one, set `url` in [web].")

    def check_site(self, request: web.Request, *, may_be_linked: bool) -> None:
        """Another site may lead its user here by a link, which shows that site nothing, and may do no more."""
        origin = request.headers.get("Origin")
        own_origins = (None, self._origin, f"http://{request.host}", f"https://{request.host}")
        is_own = request.headers.get("Sec-Fetch-Site", "none") in _OWN_REQUESTS
        is_link = may_be_linked and request.headers.get("Sec-Fetch-Dest") == "document"
        if origin not in own_origins or not (is_own or is_link):
            raise web.HTTPForbidden(text="The page takes no requests from other sites.")

    def check_login(self, request: web.Request) -> None:
        if self._password is None:
            if any(header in request.headers for header in _PROXY_HEADERS):
                raise web.HTTPForbidden(text="Behind a proxy the page needs a login. Set `password_env` in [web].")
            return
        if time.monotonic() - self._period_began > LOGIN_PERIOD_S:
            self._period_began = time.monotonic()
            self._wrong_logins.clear()
        if self._wrong_logins[request.remote] >= MAX_WRONG_LOGINS or len(self._wrong_logins) >= _MAX_COUNTED_ADDRESSES:
            raise web.HTTPTooManyRequests(text="Too many wrong logins. Try again in a minute.")
        if authorization := request.headers.get("Authorization"):
            if self._is_right(authorization, self._password):
                return
            self._wrong_logins[request.remote] += 1
        challenge = {"WWW-Authenticate": 'Basic realm="streamscene", charset="UTF-8"'}
        raise web.HTTPUnauthorized(headers=challenge, text="The page needs a login.")

    def _is_right(self, authorization: str, password: str) -> bool:
        scheme, _, encoded = authorization.partition(" ")
        try:
            given_name, _, given_password = base64.b64decode(encoded).partition(b":")
        except ValueError:
            return False
        name_fits = self._username is None or given_name == self._username.encode()
        password_fits = hmac.compare_digest(given_password, password.encode(errors="surrogateescape"))
        return scheme.lower() == "basic" and name_fits and password_fits
