"""HTTP and TLS for sources and sinks: certificates are verified, and a login goes only to its own host."""

import base64
import http.client
import ssl
import urllib.error
import urllib.request
from collections.abc import Mapping
from functools import cache
from http import HTTPStatus
from typing import NamedTuple, NoReturn
from urllib.parse import unquote, urlsplit

from streamscene import __version__
from streamscene.errors import InputError, StreamsceneError
from streamscene.net.address import Address, encoded_path
from streamscene.net.icy import Connection, SecureConnection

TIMEOUT_S = 8.0
WRONG_LOGIN = "the user name or password was refused; check them"
FORBIDDEN = "the server forbids access (403); the address may have expired, or be closed to this user or region"
WRONG_PATH = "the server has nothing at that path; check the address, and that the stream is being published"
NO_ANSWER = "no answer in time; check that it is switched on and can be reached"
REFUSED = "the connection was refused; check the host and the port, and that the server is running"
NOT_WEB = "it leads to an address that is not http or https; give the stream's own address"
NETWORK_ERRORS = (OSError, http.client.HTTPException, UnicodeError)
_DEFAULT_PORTS = {"http": 80, "https": 443}
_WORTH_RETRYING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)  # as are the server's own errors


class RejectedError(InputError):
    """The server understood the request and will not have it."""


@cache
def tls_context(ca_file: str | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError:
        raise StreamsceneError(f"{ca_file}: not a readable PEM certificate; check `ca_file`") from None


def reason_for(error: BaseException) -> str:
    """A network error in plain words. None of the error's own text is used: it may quote the address."""
    if isinstance(error, urllib.error.HTTPError):
        error.close()
        return _reason_for_status(error.code)
    if isinstance(error, urllib.error.URLError) and isinstance(error.reason, BaseException):
        return reason_for(error.reason)
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message}); give its issuer's as `ca_file`"
    if isinstance(error, TimeoutError):
        return NO_ANSWER
    if isinstance(error, ConnectionRefusedError):
        return REFUSED
    cause = getattr(error, "strerror", None) or type(error).__name__
    return f"the connection failed ({cause}); check the address"


def _reason_for_status(status: int) -> str:
    if status == HTTPStatus.UNAUTHORIZED:
        return WRONG_LOGIN
    if status == HTTPStatus.FORBIDDEN:
        return FORBIDDEN
    if status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
        return WRONG_PATH
    return f"the server answered {status}"


def _is_rejection(error: BaseException) -> bool:
    if not isinstance(error, urllib.error.HTTPError):
        return False
    return error.code < HTTPStatus.INTERNAL_SERVER_ERROR and error.code not in _WORTH_RETRYING


class Web:
    """Requests on behalf of one address that a user gave, or of a list on disk. It opens only http and https."""

    def __init__(
        self, address: Address | None, ca_file: str | None, redirects: bool = True, cookies: bool = False
    ) -> None:
        # Put together by hand, since urllib's own opener also takes files, FTP and proxies.
        self._opener = urllib.request.OpenerDirector()
        self._opener.add_handler(_Logins(address))
        self._opener.add_handler(_Connections(ca_file))
        self._opener.add_handler(_OtherSchemes())
        self._opener.add_handler(urllib.request.HTTPErrorProcessor())
        self._opener.add_handler(urllib.request.HTTPDefaultErrorHandler())
        if redirects:
            self._opener.add_handler(urllib.request.HTTPRedirectHandler())
        if cookies:
            self._opener.add_handler(urllib.request.HTTPCookieProcessor())

    def open(
        self, url: str, headers: Mapping[str, str] | None = None, data: bytes | None = None
    ) -> http.client.HTTPResponse:
        """GET the address, or POST `data` to it. Raises InputError, in words that hold no secret."""
        all_headers = {"User-Agent": f"streamscene/{__version__}", "Accept": "*/*", **(headers or {})}
        try:
            request = urllib.request.Request(url, data=data, headers=all_headers)
            return self._opener.open(request, timeout=TIMEOUT_S)
        except (*NETWORK_ERRORS, ValueError) as error:
            if _is_rejection(error):
                raise RejectedError(reason_for(error)) from None
            raise InputError(reason_for(error)) from None


class _Origin(NamedTuple):
    scheme: str
    host: str | None
    port: int | None

    @classmethod
    def of(cls, url: str) -> _Origin:
        parts = urlsplit(url)
        return cls(parts.scheme, parts.hostname, parts.port or _DEFAULT_PORTS.get(parts.scheme))


class _Logins(urllib.request.BaseHandler):
    """Moves logins from addresses to the requests for their own scheme, host and port, and to no others."""

    handler_order = 100  # before the handlers that read the request's host

    def __init__(self, address: Address | None) -> None:
        self._headers: dict[_Origin, str] = {}
        if address is not None and address.username is not None:
            self._add(_Origin.of(str(address)), address.username, address.password or "")

    def http_request(self, request: urllib.request.Request) -> urllib.request.Request:
        parts = urlsplit(request.full_url)
        origin = _Origin.of(request.full_url)
        if parts.username is not None:  # in a list's entry or a redirect
            self._add(origin, unquote(parts.username), unquote(parts.password or ""))
        _, _, host_and_port = parts.netloc.rpartition("@")
        request.full_url = f"{parts.scheme}://{host_and_port}{encoded_path(parts._replace(path=parts.path or '/'))}"
        if origin in self._headers:
            request.add_unredirected_header("Authorization", self._headers[origin])
        return request

    https_request = http_request

    def _add(self, origin: _Origin, username: str, password: str) -> None:
        token = base64.b64encode(f"{username}:{password}".encode(errors="surrogateescape")).decode()
        self._headers[origin] = f"Basic {token}"


class _Connections(urllib.request.HTTPHandler):
    """Loads the certificates only when a request needs them. urllib's HTTPS handler wants them when it is made."""

    def __init__(self, ca_file: str | None) -> None:
        super().__init__()
        self._ca_file = ca_file

    def http_open(self, request: urllib.request.Request) -> http.client.HTTPResponse:
        return self.do_open(Connection, request)

    def https_open(self, request: urllib.request.Request) -> http.client.HTTPResponse:
        return self.do_open(SecureConnection, request, context=tls_context(self._ca_file))

    def https_request(self, request: urllib.request.Request) -> urllib.request.Request:
        return self.http_request(request)


class _OtherSchemes(urllib.request.BaseHandler):
    def unknown_open(self, request: urllib.request.Request) -> NoReturn:
        raise InputError(NOT_WEB)
