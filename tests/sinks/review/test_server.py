"""The review page's server, in a running `listen`."""

import signal
import socket
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from streamscene.config import Web
from streamscene.errors import StreamsceneError
from streamscene.sinks.review.guard import MAX_WRONG_LOGINS, Guard
from streamscene.sinks.review.links import KEY_FILE, Links
from tests.reviewing import Reviewed, login
from tests.running import refused, until
from tests.sounds import programme

PASSWORD = "correct hörse"
LOGIN = "username = 'me'\npassword_env = 'PAGE_PASSWORD'\n"
QUESTIONS = ("now", "day?stream=stdin&day=2027-01-31", "categories?stream=stdin", "corrections")


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    with ExitStack() as stack:
        yield Reviewed(stack, tmp_path_factory.mktemp("page"))


def clip_of(page, count=1):
    page.listening.send(programme("QSQ", 8))
    return page.listening.wait("clip", count, effect="siren")


def test_only_its_own_names_are_answered(page):
    for host, status in {"localhost": 200, "[::1]": 200, "other.example": 403, "localhost.example": 403}.items():
        assert page.request("/api/now", {"Host": f"{host}:{page.port}"}).status == status


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "document"},
        {"X-Forwarded-For": "192.0.2.1"},
    ],
)
def test_other_sites_and_proxies_can_neither_ask_nor_command(page, headers):
    assert page.request("/api/now", headers).status == 403
    assert page.command("set_muted", headers, on=True).status == 403
    assert not page.controls()["muted"]


def test_another_site_may_link_to_the_page_but_not_frame_it(page):
    linked = page.request("/", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})
    assert linked.status == 200 and "frame-ancestors 'none'" in linked.headers["Content-Security-Policy"]
    assert page.request("/", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"}).status == 403
    assert page.command("set_muted", {"Content-Type": "text/plain"}, on=True).status == 415  # as a form would send it


def test_bad_questions_and_commands_are_told_why(page):
    as_json = {"Content-Type": "application/json"}
    for answer, reason in [
        (page.request("/api/day?stream=stdn&day=2027-01-31"), b"stdin"),
        (page.request("/api/counts?stream=stdin&day=0001-01-01"), b"give a day"),
        (page.request("/api/command", as_json, b"\xff"), b"not a command"),
        (page.command("set_threshold", effect="dog", threshold=7), b"up to 1"),
        (page.command("set_clips", on=True), b"ask for no clips"),
        (page.command("name_category", category=99, name="tea"), b"no category 99"),
    ]:
        assert answer.status == 400 and reason in answer.body
    assert page.request("/api/command", as_json, b" " * 100_000).status == 413
    assert page.listening.errors == []


def test_an_empty_history_has_answers(page):
    assert all(page.ask(question) for question in QUESTIONS)


def test_a_login_guards_all_but_a_clips_own_link(stack, tmp_path, monkeypatch):
    monkeypatch.setenv("PAGE_PASSWORD", PASSWORD)
    page = Reviewed(stack, tmp_path, "--clips", tmp_path / "clips", "--only", "siren", settings=LOGIN)
    clip = clip_of(page)
    address = urlsplit(clip["url"]).path
    assert clip["url"] == page.url + address
    sound = Path(clip["path"]).read_bytes()
    assert page.request(address).body == sound
    assert page.request(address, {"Range": "bytes=4-7"}).body == sound[4:8]
    assert page.request(address, {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "audio"}).status == 403

    picture = address.replace("/clip/", "/picture/").replace(".flac", ".png")
    for path in ("/", picture, "/sketch/1.png", *(f"/api/{question}" for question in QUESTIONS)):
        assert page.request(path).status == 401
        assert page.request(path, login("me", PASSWORD)).status == 200
    assert page.command("set_listening", on=False).status == 401
    another = Links(str(tmp_path / "elsewhere")).token(clip["path"])
    for path in (f"/clip/{another}.flac", address.replace("/clip/", "/clip/A"), f"/clip/{Path(clip['path']).name}"):
        assert page.request(path).status == 404

    assert page.request("/", login("you", PASSWORD)).status == 401
    statuses = [page.request("/", login("me", "mistyped")).status for _ in range(2 * MAX_WRONG_LOGINS + 1)]
    assert set(statuses) == {401, 429}
    page.listening.end()
    assert "correct h" not in page.listening.text


def test_a_link_outlasts_a_restart_but_not_its_file(tmp_path):
    clip = tmp_path / "a.flac"
    clip.touch()
    token = Links(str(tmp_path)).token(str(clip))
    assert Links(str(tmp_path)).path(token) == clip
    assert (tmp_path / KEY_FILE).stat().st_mode & 0o077 == 0
    clip.unlink()
    assert Links(str(tmp_path)).path(token) is None
    clip.symlink_to(tmp_path / KEY_FILE)
    assert Links(str(tmp_path)).path(token) is None


@pytest.mark.parametrize(
    "settings", [{"host": "0.0.0.0"}, {"host": "::"}, {"url": "https://sounds.example"}, {"username": "me"}]
)
def test_beyond_loopback_it_needs_a_login(settings):
    with pytest.raises(StreamsceneError, match="needs a login"):
        Guard(Web(**settings))


def test_a_port_in_use_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "give another port" in refused("listen", "-", "--web", taken.getsockname()[1])


def test_a_reload_changes_the_login_and_the_links_and_keeps_what_is_sounding(stack, tmp_path, monkeypatch):
    monkeypatch.setenv("PAGE_PASSWORD", PASSWORD)
    page = Reviewed(stack, tmp_path, "--clips", tmp_path / "clips", "--only", "siren")

    def reload(settings, outcome):
        page.settings.write_text(f"[web]\n{settings}")
        page.listening.process.send_signal(signal.SIGHUP)
        until(lambda: outcome in "".join(page.listening.errors), lambda: page.listening.errors)
        until(page.is_up)

    page.listening.send(programme("QS", 8))
    page.listening.wait("effect_start", effect="siren")
    reload("url = 'https://sounds.example'", "needs a login")
    assert [start["effect"] for start in page.ask("now")["streams"][0]["now"]["sounding"]] == ["siren"]

    reload(f"{LOGIN}url = 'https://sounds.example/home/'", "were reloaded")
    proxied = {"Host": "sounds.example", "X-Forwarded-For": "192.0.2.1"}
    assert page.request("/", proxied).status == 401
    assert page.request("/", proxied | login("me", PASSWORD)).status == 200
    assert clip_of(page)["url"].startswith("https://sounds.example/home/clip/")
