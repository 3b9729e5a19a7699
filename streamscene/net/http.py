"""HTTP and TLS for sources and sinks: certificates are verified, and a login goes only to its own host."""

import base64
import http.client
import ssl
import urllib.error
import urllib.request
from collections.abc import Iterator, Mapping
from functools import cache
from http import HTTPStatus
from typing import NoReturn
from urllib.parse import urlsplit

from streamscene import __version__
from streamscene.errors import InputError, StreamsceneError
from streamscene.net.address import Address

TIMEOUT_S = 8.0
CHUNK_BYTES = 16_384
WRONG_LOGIN = "the user name or password was refused; check them"
WRONG_PATH = "the server has nothing at that path; check the address, and that the stream is being published"
NO_ANSWER = "no answer in time; check that it is switched on and can be reached"
REFUSED = "the connection was refused; check the host and the port, and that the server is running"
NOT_WEB = "it leads to an address that is not http or https; give the stream's own address"
NETWORK_ERRORS = (OSError, http.client.HTTPException, UnicodeError)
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
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return WRONG_LOGIN
    if status == HTTPStatus.NOT_FOUND:
        return WRONG_PATH
    return f"the server answered {status}"


def _is_rejection(error: BaseException) -> bool:
    if not isinstance(error, urllib.error.HTTPError):
        return False
    return error.code < HTTPStatus.INTERNAL_SERVER_ERROR and error.code not in _WORTH_RETRYING


def body_chunks(response: http.client.HTTPResponse) -> Iterator[bytes]:
    """A response's body, each chunk as soon as it arrives."""
    while chunk := response.read1(CHUNK_BYTES):
        yield chunk


class Web:
    """Requests on behalf of one address that a user gave. It opens http and https, and nothing else."""

    def __init__(self, address: Address, ca_file: str | None, redirects: bool = True) -> None:
        self._address = address
        self._ca_file = ca_file
        self._redirects = redirects

    def open(
        self, url: str, headers: Mapping[str, str] | None = None, data: bytes | None = None
    ) -> http.client.HTTPResponse:
        """GET the address, or POST `data` to it. Raises InputError, in words that hold no secret."""
        all_headers = {"User-Agent": f"streamscene/{__version__}", **(headers or {})}
        try:
            request = urllib.request.Request(url, data=data, headers=all_headers)
            return self._opener().open(request, timeout=TIMEOUT_S)
        except (*NETWORK_ERRORS, ValueError) as error:
            if _is_rejection(error):
                raise RejectedError(reason_for(error)) from None
            raise InputError(reason_for(error)) from None

    def _opener(self) -> urllib.request.OpenerDirector:
        """Put together by hand, since urllib's own opener also takes files, FTP and proxies."""
        opener = urllib.request.OpenerDirector()
        opener.add_handler(_Login(self._address))
        opener.add_handler(urllib.request.HTTPHandler())
        opener.add_handler(_LazyHttps(self._ca_file))
        opener.add_handler(_OtherSchemes())
        opener.add_handler(urllib.request.HTTPErrorProcessor())
        opener.add_handler(urllib.request.HTTPDefaultErrorHandler())
        if self._redirects:
            opener.add_handler(urllib.request.HTTPRedirectHandler())
        return opener


class _Login(urllib.request.BaseHandler):
    """Adds an address's login to the requests for its own scheme, host and port, and to no others."""

    def __init__(self, address: Address) -> None:
        self._address = address

    def http_request(self, request: urllib.request.Request) -> urllib.request.Request:
        address = self._address
        if address.username is not None and self._is_own(request.full_url):
            token = base64.b64encode(f"{address.username}:{address.password or ''}".encode()).decode()
            request.add_unredirected_header("Authorization", f"Basic {token}")
        return request

    https_request = http_request

    def _is_own(self, url: str) -> bool:
        address = self._address
        parts = urlsplit(url)
        return (parts.scheme, parts.hostname, parts.port) == (address.scheme, address.host, address.port)


class _LazyHttps(urllib.request.BaseHandler):
    """Loads the certificates only when a request needs them. urllib's handler wants them when it is made."""

    def __init__(self, ca_file: str | None) -> None:
        self._ca_file = ca_file

    def https_open(self, request: urllib.request.Request) -> http.client.HTTPResponse:
        opener = urllib.request.OpenerDirector()  # it only fetches: errors and redirects are for the outer opener
        opener.add_handler(urllib.request.HTTPSHandler(context=tls_context(self._ca_file)))
        return opener.open(request, timeout=TIMEOUT_S)


class _OtherSchemes(urllib.request.BaseHandler):
    def unknown_open(self, request: urllib.request.Request) -> NoReturn:
        raise InputError(NOT_WEB)
