"""A real two-node Ray cluster, in a network namespace that holds nothing but loopback."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from tests.running import COMMAND, Listening, assert_covered, jsonl, refused, start, until
from tests.servers import free_port
from tests.sounds import ROOT, need, of, program, programme, wav

HOST = "127.0.0.2"  # Ray swaps 127.0.0.1 for the machine's own address
ADDRESS = f"{HOST}:6379"


class Cluster:
    def __init__(self, stack):
        need(Path(sys.executable).with_name("ray").exists(), "the extra `ray`")
        need(
            subprocess.run([program("unshare"), "-n", "true"]).returncode == 0, "the right to make a network namespace"
        )
        self.stack, self.folder = stack, stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        holder = start(
            stack,
            "unshare",
            "-n",
            "sh",
            "-c",
            f"{program('ip')} link set lo up; echo; exec sleep 9999",
            stdout=subprocess.PIPE,
        )
        stack.enter_context(holder.stdout).readline()
        self.inside = [program("nsenter"), f"--net=/proc/{holder.pid}/ns/net"]
        self.env = os.environ | {"RAY_USAGE_STATS_ENABLED": "0", "RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": "test"}
        self.env |= {"RAY_TMPDIR": self.folder}
        self.head = self.node("--head", "--include-dashboard=false", "--disable-usage-stats")

    def node(self, *options):
        log = Path(tempfile.mkdtemp(dir=self.folder), "log")
        command = [
            Path(sys.executable).with_name("ray"),
            "start",
            "--block",
            "--num-cpus=1",
            f"--node-ip-address={HOST}",
        ]
        options = ["--object-store-memory=100000000", *(options or [f"--address={ADDRESS}"])]
        with log.open("w") as file:
            process = start(
                self.stack,
                *self.inside,
                *command,
                *options,
                env=self.env | {"PYTHONUNBUFFERED": "1"},
                stdout=file,
                stderr=file,
                cwd=ROOT,
            )
        node = psutil.Process(process.pid)
        self.stack.callback(kill, node)
        until(lambda: "block forever" in log.read_text(), log.read_text)
        return node


def kill(node):
    with suppress(psutil.Error):
        for process in [node, *node.children(recursive=True)]:
            with suppress(psutil.Error):
                process.kill()


def runs(node, name):
    with suppress(psutil.Error):
        return any(name in " ".join(child.cmdline()) for child in node.children(recursive=True))


def test_files_and_streams_survive_the_loss_of_a_node(stack, tmp_path):
    cluster = Cluster(stack)
    for n in range(10):
        wav(tmp_path / "archive" / f"{n}.wav", programme(["MS", "SM", "QS"][n % 3] * 8))
    doomed = cluster.node()
    command = [
        *cluster.inside,
        *COMMAND,
        "analyze",
        tmp_path / "archive",
        "--ray",
        ADDRESS,
        "-o",
        tmp_path / "out.jsonl",
    ]
    analysis = start(stack, *command, env=cluster.env, cwd=ROOT, stderr=None)
    until(lambda: runs(doomed, "ray::_work"))
    kill(doomed)
    assert analysis.wait() == 0
    assert list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())) == jsonl(
        "analyze", tmp_path / "archive"
    )

    doomed, siren = cluster.node(), wav(tmp_path / "siren.wav", programme("S"))
    urls = [f"udp://127.0.0.1:{port}" for port in (5004, 5006)]
    for url in urls:
        start(stack, *cluster.inside, program("ffmpeg"), "-re", "-stream_loop", -1, "-i", siren, "-f", "mpegts", url)
    listening = Listening(stack, *urls, "--ray", ADDRESS, prefix=cluster.inside, env=cluster.env)
    contexts = [listening.wait("context", stream=name) for name in ("127.0.0.1", "127.0.0.1-2")]
    assert contexts[0]["category"] is not None
    assert contexts[0]["category"] == contexts[1]["category"]
    kill(doomed)
    gap = listening.wait("gap", reason="its machine was lost")
    assert listening.wait("effect_start", 2, stream=gap["stream"], effect="siren")["start_s"] >= gap["end_s"]
    events = listening.end()
    for context in contexts:
        assert_covered([event for event in events if event.get("stream") == context["stream"]])
    assert {event["stream"] for event in of(events, "gap", reason="its machine was lost")} == {gap["stream"]}


def test_no_cluster_is_a_plain_error(tmp_path):
    need(Path(sys.executable).with_name("ray").exists(), "the extra `ray`")
    assert "no Ray cluster" in refused(
        "analyze", wav(tmp_path / "a.wav", programme("Q")), "--ray", f"127.0.0.1:{free_port()}"
    )
