"""Events that reach a webhook."""

import json
import urllib.request

import psutil

from tests.running import piped, until
from tests.servers import free_port, web_server
from tests.sounds import of, programme


def test_dead_air_and_its_all_clear_reach_a_webhook_and_the_metrics(stack, tmp_path):
    hook = web_server(stack, tmp_path)
    port = free_port()
    hook.answers.append(503)
    listening = piped(stack, "--dead-air", 10, "--webhook", f"{hook.url}/in", "--metrics", port)
    listening.send(programme("MQM"))

    def posted():
        return of([json.loads(post) for post in hook.posts], "dead_air")

    until(lambda: len(posted()) == 2)
    assert [(e["on"], round(e["start_s"])) for e in posted()] == [(True, 20), (False, 40)]
    assert hook.posts[0] == hook.posts[1]
    with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as page:
        assert 'streamscene_effects_total{effect="music",stream="stdin"} 2.0\n' in page.read().decode()
    sockets = psutil.Process(listening.process.pid).net_connections()
    assert [s.laddr.ip for s in sockets if s.status == "LISTEN"] == ["127.0.0.1"]
