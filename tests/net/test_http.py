"""Requests to servers of the test's own."""

import pytest

from streamscene.errors import InputError
from streamscene.net import http
from streamscene.net.address import parse_address
from tests.servers import answer, certificate, scripted_server, web_server


def test_certificates_are_loaded_only_for_https(stack, tmp_path):
    cert, key = certificate(tmp_path)
    plain = web_server(stack, tmp_path)
    secure = web_server(stack, tmp_path, (cert, key))
    web = http.Web(parse_address(plain.url), str(cert))
    http.tls_context.cache_clear()
    web.open(plain.url).close()
    assert http.tls_context.cache_info().currsize == 0
    web.open(secure.url, data=b"posted").close()
    assert http.tls_context.cache_info().currsize == 1
    assert secure.posts == [b"posted"]


def test_https_follows_redirects_and_names_errors(stack, tmp_path):
    cert, key = certificate(tmp_path)
    url = web_server(stack, tmp_path, (cert, key)).url
    (tmp_path / "folder").mkdir()
    web = http.Web(parse_address(url), str(cert))
    with web.open(f"{url}/folder") as response:
        assert response.url == f"{url}/folder/"
    with pytest.raises(http.RejectedError, match="nothing at that path"):
        web.open(f"{url}/missing")


@pytest.mark.parametrize("status, reason", [(401, http.WRONG_LOGIN), (403, http.FORBIDDEN)])
def test_only_401_blames_the_password(stack, status, reason):
    server = scripted_server(stack)
    server.answers["/"] = [answer(status=f"HTTP/1.0 {status} No")]
    with pytest.raises(http.RejectedError) as raised:
        http.Web(parse_address(server.url), None).open(server.url)
    assert str(raised.value) == reason


def test_a_login_does_not_follow_a_redirect_to_another_server(stack):
    own, other = scripted_server(stack), scripted_server(stack)
    own.answers["/"] = [answer("", f"Location: {other.url}/", status="HTTP/1.0 302 Found")]
    other.answers["/"] = [answer()]
    http.Web(parse_address(own.url.replace("//", "//me:pw@")), None).open(own.url).close()
    assert [headers["Authorization"] for _, headers in own.requests + other.requests] == ["Basic bWU6cHc=", None]


@pytest.mark.parametrize("status, error_type", [(400, http.RejectedError), (429, InputError), (503, InputError)])
def test_only_a_lasting_refusal_is_a_rejection(stack, tmp_path, status, error_type):
    server = web_server(stack, tmp_path)
    server.answers.append(status)
    with pytest.raises(InputError, match=f"answered {status}") as raised:
        http.Web(parse_address(server.url), None).open(server.url, data=b"{}")
    assert raised.type is error_type
