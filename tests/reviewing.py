"""A `listen --web` that a test feeds through a pipe, and asks over loopback."""

import base64
import http.client
import json
from contextlib import closing
from typing import NamedTuple

from tests.running import piped, until
from tests.servers import free_port


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes


def login(username, password):
    return {"Authorization": "Basic " + base64.b64encode(f"{username}:{password}".encode()).decode()}


class Reviewed:
    """Its stream is called stdin. `settings` is TOML that follows the line `[web]`."""

    def __init__(self, stack, folder, *args, settings=""):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.settings = folder / "settings.toml"
        self.settings.write_text(f"[web]\n{settings}")
        self.listening = piped(stack, "--config", self.settings, "--web", self.port, "--data-dir", folder, *args)
        until(self.is_up, lambda: self.listening.errors)

    def is_up(self):
        try:
            return self.request("/")
        except ConnectionError:
            return None

    def request(self, path, headers=None, body=None):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("POST" if body else "GET", path, body, headers or {})
            answer = connection.getresponse()
            return Answer(answer.status, answer.headers, answer.read())

    def ask(self, question):
        answer = self.request(f"/api/{question}")
        assert answer.status == 200, answer.body
        return json.loads(answer.body)

    def command(self, command, headers=None, **fields):
        body = json.dumps({"command": command, "stream": "stdin", **fields})
        return self.request("/api/command", {"Content-Type": "application/json"} | (headers or {}), body)

    def controls(self):
        return self.ask("now")["streams"][0]["controls"]
