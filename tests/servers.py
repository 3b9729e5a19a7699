"""Real servers, on loopback and for one test."""

import base64
import functools
import hashlib
import http.client
import http.server
import os
import socket
import socketserver
import ssl
import subprocess
import tempfile
import threading
import urllib.parse
import urllib.request
from contextlib import suppress
from pathlib import Path

from tests.running import start, until
from tests.sounds import program

MARKER = "m4rk3r"
PASSWORD = f"{MARKER}#@%z"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Server:
    def __init__(self, stack):
        self.stack, self.port = stack, free_port()
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.folder.chmod(0o777)  # servers that start as root become someone else

    def start(self):
        self.process = start(self.stack, *self.command, cwd=self.folder)
        until(lambda: answers(self.port))
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def file(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name


def certificate(folder):
    cert, key = folder / "cert.pem", folder / "key.pem"
    options = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
    options += ["-addext", "subjectAltName=DNS:localhost"]
    subprocess.run([program("openssl"), *options, "-out", cert, "-keyout", key], check=True, capture_output=True)
    key.chmod(0o644)
    return cert, key


class Mosquitto(Server):
    def __init__(self, stack, secure=False):
        super().__init__(stack)
        settings = f"listener {self.port} 127.0.0.1\nallow_anonymous {str(not secure).lower()}\n"
        self.url, self.secure = f"mqtt://127.0.0.1:{self.port}", secure
        self.login = ("me", PASSWORD) if secure else None
        if secure:
            self.cert, key = certificate(self.folder)
            passwords = self.file("passwords", f"me:{PASSWORD}\n")
            subprocess.run([program("mosquitto_passwd"), "-U", passwords], check=True)
            passwords.chmod(0o644)
            settings += f"certfile {self.cert}\nkeyfile {key}\npassword_file {passwords}\n"
        self.command = [program("mosquitto"), "-c", self.file("conf", settings)]

    def watch(self):
        """A client whose `seen` lists every (topic, payload), and whose `state` holds each topic's last."""
        from paho.mqtt.client import CallbackAPIVersion, Client

        client, subscribed = Client(CallbackAPIVersion.VERSION2, reconnect_on_failure=False), threading.Event()
        client.seen, client.state = [], {}

        def note(_client, _data, message):
            client.seen.append((message.topic, message.payload.decode(errors="replace")))
            client.state[message.topic] = message.payload.decode(errors="replace")

        client.on_message, client.on_subscribe = note, lambda *_: subscribed.set()
        if self.secure:
            client.tls_set(str(self.cert))
        if self.login:
            client.username_pw_set(*self.login)
        client.connect("localhost", self.port)
        client.subscribe("#")
        client.loop_start()
        self.stack.callback(client.loop_stop)
        self.stack.callback(client.disconnect)
        until(subscribed.is_set)
        return client


class Rtsp(Server):
    """mediamtx. Anyone may publish; reading takes the password."""

    def __init__(self, stack, secure=False):
        super().__init__(stack)
        settings = f"rtspAddress: 127.0.0.1:{self.port}\nrtspTransports: [tcp]\nlogDestinations: [file]\nlogFile: log\n"
        if secure:
            self.cert, key, self.tls_port = *certificate(self.folder), free_port()
            settings += f"rtspEncryption: optional\nrtspsAddress: 127.0.0.1:{self.tls_port}\n"
            settings += f"rtspServerCert: {self.cert}\nrtspServerKey: {key}\n"
        settings += "rtmp: false\nhls: false\nwebrtc: false\nsrt: false\npaths: {all_others: {}}\nauthInternalUsers:\n"
        digest = base64.b64encode(hashlib.sha256(PASSWORD.encode()).digest()).decode()
        settings += "- {user: any, permissions: [{action: publish}]}\n"
        settings += f"- {{user: me, pass: 'sha256:{digest}', permissions: [{{action: read}}]}}\n"
        self.command = [program("mediamtx"), self.file("conf.yml", settings)]

    def url(self, path, password=PASSWORD):
        return f"rtsp://me:{password}@127.0.0.1:{self.port}/{path}"

    def publish(self, path, *options):
        said = self.log.count(f"publishing to path '{path}'")
        process = play(
            self.stack, *options, "-f", "rtsp", "-rtsp_transport", "tcp", f"rtsp://127.0.0.1:{self.port}/{path}"
        )
        until(lambda: self.log.count(f"publishing to path '{path}'") > said)
        return process

    @property
    def log(self):
        return (self.folder / "log").read_text()


def play(stack, *options):
    return start(stack, program("ffmpeg"), "-re", "-stream_loop", -1, *options)


class Icecast(Server):
    def __init__(self, stack):
        super().__init__(stack)
        owner = "<security><changeowner><user>nobody</user><group>nogroup</group></changeowner></security>"
        settings = f"""<icecast><hostname>localhost</hostname>{owner * (os.getuid() == 0)}
            <authentication><source-password>s</source-password></authentication>
            <mount type="default"><charset>UTF-8</charset></mount>
            <listen-socket><port>{self.port}</port><bind-address>127.0.0.1</bind-address></listen-socket>
            <paths><logdir>{self.folder}</logdir><webroot>/usr/share/icecast2/web</webroot>
            <adminroot>/usr/share/icecast2/admin</adminroot></paths></icecast>"""
        self.command = [program("icecast2"), "-c", self.file("conf.xml", settings)]
        self.url = f"http://127.0.0.1:{self.port}/radio"

    def publish(self, path):
        target = f"icecast://source:s@127.0.0.1:{self.port}/radio"
        return play(
            self.stack, "-i", path, "-ar", 44100, "-b:a", "128k", "-content_type", "audio/mpeg", "-f", "mp3", target
        )

    def title(self, text):
        url = f"http://127.0.0.1:{self.port}/admin/metadata?mount=/radio&mode=updinfo&charset=UTF-8&song="
        login = {"Authorization": "Basic " + base64.b64encode(b"source:s").decode()}
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            urllib.request.Request(url + urllib.parse.quote(text), headers=login)
        ).close()


class _Files(http.server.SimpleHTTPRequestHandler):
    def do_POST(self):
        self.server.posts.append(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(self.server.answers.pop(0) if self.server.answers else 204)
        self.end_headers()

    def log_message(self, *_):
        pass


def web_server(stack, folder, tls=None):
    """Serves a folder, and notes what is posted."""
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(_Files, directory=folder))
    server.posts, server.answers = [], []
    server.url = f"https://localhost:{server.server_port}" if tls else f"http://127.0.0.1:{server.server_port}"
    if tls:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*tls)
        server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    stack.callback(server.server_close)
    stack.callback(server.shutdown)
    return server


class _Scripted(socketserver.StreamRequestHandler):
    def handle(self):
        with suppress(OSError):
            path = self.rfile.readline().split()[1].decode()
            self.server.requests.append((path, http.client.parse_headers(self.rfile)))
            answers = self.server.answers.get(path, [b"HTTP/1.0 404 Not Found\r\n\r\n"])
            self.wfile.write(answers.pop(0) if len(answers) > 1 else answers[0])


def answer(body=b"", *headers, status="HTTP/1.0 200 OK"):
    """A whole response, which declares its length."""
    body = body.encode() if isinstance(body, str) else body
    return "\r\n".join([status, *headers, f"Content-Length: {len(body)}", "", ""]).encode() + body


def scripted_server(stack):
    """Gives each path in `answers` its list of raw responses in turn, the last for ever, and notes the `requests`."""
    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Scripted)
    server.daemon_threads = True
    server.answers, server.requests = {}, []
    server.url = f"http://127.0.0.1:{server.server_address[1]}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    stack.callback(server.server_close)
    stack.callback(server.shutdown)
    return server


class Pulse(Server):
    """A sound server whose one input, `default` or `testmic`, hears what is played to it."""

    def __init__(self, stack):
        super().__init__(stack)
        self.folder.chmod(0o700)
        self.env = os.environ | dict.fromkeys(["HOME", "XDG_RUNTIME_DIR"], str(self.folder))
        self.env["PULSE_SERVER"] = f"unix:{self.folder}/s"
        self.file(".asoundrc", 'pcm.testmic { type pulse\n device "mic.monitor"\n hint.description "Test" }')

    def start(self):
        (self.folder / "s").unlink(missing_ok=True)
        options = ["-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm=yes"]
        modules = [f"module-native-protocol-unix socket={self.folder}/s", "module-null-sink sink_name=mic norewinds=1"]
        self.process = start(self.stack, program("pulseaudio"), *options, *(f"-L{m}" for m in modules), env=self.env)
        until((self.folder / "s").exists)
        return self

    def play(self, path):
        subprocess.run([program("paplay"), "-d", "mic", path], env=self.env, check=True)
