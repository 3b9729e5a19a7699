"""`addon`, with a mock Supervisor, a real broker and a real camera, and the files that describe the containers."""

import os
import pwd
import subprocess
from tempfile import NamedTemporaryFile

import msgspec
import pytest
import yaml

from streamscene import __version__
from streamscene.cli.addon import Camera, Options
from streamscene.config import load_config
from streamscene.errors import InputError
from streamscene.history.database import default_data_dir
from streamscene.net.address import parse_address
from streamscene.net.supervisor import ask_for_broker
from tests.running import COMMAND, PATIENCE_S, cli, refused, start, until
from tests.servers import MARKER, PASSWORD, Mosquitto, Rtsp, answer, free_port, scripted_server
from tests.sounds import ROOT, need, program, programme, wav
from tests.supervisor import NO_BROKER, SERVICE, TOKEN, ComposeBroker, announced, supervisor, write_options


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("SUPERVISOR_TOKEN", TOKEN)


def addon(folder, mock, *cameras):
    options = write_options(folder, *cameras)
    return ["addon", "--options", options, "--config", folder / "streamscene.toml", "--supervisor", mock.url]


def test_it_waits_for_the_broker_and_publishes_what_a_camera_hears(stack, tmp_path):
    broker, rtsp = ComposeBroker(stack).start(), Rtsp(stack).start()
    rtsp.publish("cam", "-i", wav(tmp_path / "alarm.wav", programme("A")), "-c:a", "aac")
    mock = supervisor(stack, NO_BROKER, NO_BROKER, announced(broker.port))
    camera = {"name": "Front door", "url": f"rtsp://127.0.0.1:{rtsp.port}/cam", "username": "me", "password": PASSWORD}
    client, log = broker.watch(), stack.enter_context((tmp_path / "log").open("w+"))
    process = start(stack, *COMMAND, *addon(tmp_path, mock, camera), cwd=ROOT, stdout=log, stderr=log)

    until(lambda: ("streamscene/Front door/effect/smoke_alarm", "ON") in client.seen, (tmp_path / "log").read_text)
    assert any(topic.startswith("homeassistant/device/") for topic in client.state)
    assert cli("health").stdout == "Front door: online\n"
    process.terminate()
    assert process.wait(PATIENCE_S) == 0

    said = (tmp_path / "log").read_text()
    assert said.count("waiting for a broker") == 1
    assert [headers["Authorization"] for _, headers in mock.requests] == [f"Bearer {TOKEN}"] * 3
    assert MARKER not in said + broker.log.read_text() + str(client.seen)
    assert not [
        file for file in default_data_dir().rglob("*") if file.is_file() and MARKER.encode() in file.read_bytes()
    ]


def test_a_settings_file_applies_to_the_cameras_and_may_name_another_broker(stack, tmp_path):
    broker, mock = Mosquitto(stack).start(), supervisor(stack, NO_BROKER)
    (tmp_path / "streamscene.toml").write_text(f'only = ["dog"]\n[mqtt]\nurl = "{broker.url}"')
    camera = {"name": "yard", "url": f"rtsp://127.0.0.1:{free_port()}/cam", "username": "", "password": ""}
    client = broker.watch()
    start(stack, *COMMAND, *addon(tmp_path, mock, camera), cwd=ROOT)
    until(lambda: client.state.get("streamscene/yard/process") == "online")
    assert "streamscene/yard/effect/dog" in client.state and "streamscene/yard/effect/cat" not in client.state
    assert not mock.requests


@pytest.mark.parametrize(
    ("cameras", "cause"),
    [
        ([], "there is no camera"),
        ([{"name": "yard"}], "needs a `url`"),
        ([{"name": "yard", "url": f"127.0.0.1/{MARKER}"}], "camera 1: its address must begin with a scheme"),
        ([{"name": "yard", "url": "rtsp://127.0.0.1", "password": f"{MARKER}\0"}], "cameras[0].password"),
    ],
)
def test_bad_options_are_refused_without_waiting_for_a_broker(stack, tmp_path, cameras, cause):
    line = refused(*addon(tmp_path, supervisor(stack, NO_BROKER), *cameras))
    assert cause in line and MARKER not in line


def test_outside_home_assistant_it_asks_nobody(stack, tmp_path, monkeypatch):
    monkeypatch.delenv("SUPERVISOR_TOKEN")
    mock = supervisor(stack, NO_BROKER)
    assert "use `listen`" in refused(*addon(tmp_path, mock)) and not mock.requests


def test_root_reads_the_options_and_nothing_after_them(stack, tmp_path):
    need(os.getuid() == 0, "root")
    restored = default_data_dir() / "names/old"
    restored.parent.mkdir(parents=True)
    restored.symlink_to(wav(tmp_path / "elsewhere.wav", programme("Q", 1)))
    args = addon(tmp_path, supervisor(stack, NO_BROKER))
    with NamedTemporaryFile() as private:  # seen by all, and root's alone
        assert "Permission denied" in refused(*args, "--config", private.name, "--user", "nobody")
    assert {path.lstat().st_uid for path in (restored, restored.parent)} == {pwd.getpwnam("nobody").pw_uid}
    assert restored.stat().st_uid == 0


def test_the_token_follows_no_redirect_and_a_strange_answer_is_not_quoted(stack):
    elsewhere = scripted_server(stack)
    moved = answer("", f"Location: {elsewhere.url}{SERVICE}", status="HTTP/1.0 302 Found")
    mock = supervisor(stack, moved, announced(MARKER), announced(8883, ssl=True))
    for cause in ("answered 302", "^its answer has no host and port$"):
        with pytest.raises(InputError, match=cause):
            ask_for_broker(parse_address(mock.url), TOKEN)
    assert not elsewhere.requests
    assert str(ask_for_broker(parse_address(mock.url), TOKEN)) == "mqtts://127.0.0.1:8883"


def test_the_manifest_has_the_version_and_the_options_of_the_code():
    manifest = yaml.safe_load((ROOT / "config.yaml").read_text())
    assert manifest["version"] == __version__
    (camera,) = manifest["schema"]["cameras"]
    for table, schema in ((Options, manifest["schema"]), (Camera, camera)):
        required = {field.name: field.required for field in msgspec.structs.fields(table)}
        assert {name: not str(kind).endswith("?") for name, kind in schema.items()} == required


def test_the_compose_broker_lets_in_nobody_without_its_password(stack):
    from paho.mqtt import MQTTException, publish

    broker = ComposeBroker(stack).start()
    for login in (None, {"username": "streamscene", "password": PASSWORD}):  # which is the part before its colon
        with pytest.raises(MQTTException, match="Not authorized"):
            publish.single("topic", hostname="127.0.0.1", port=broker.port, auth=login)
    script = [program("sh"), ROOT / "configs/compose/broker/start.sh"]
    empty = subprocess.run(script, env={"MQTT_PASSWORD": ""}, capture_output=True, text=True)
    assert empty.returncode and "needs a password" in empty.stderr


def test_the_compose_settings_lead_to_its_broker_which_is_published_on_loopback():
    services = yaml.safe_load((ROOT / "configs/compose/compose.yaml").read_text())["services"]
    mqtt = load_config(ROOT / "configs/compose/settings/streamscene.toml").mqtt
    broker = services[parse_address(mqtt.url).host]
    assert mqtt.password_env in broker["environment"]
    assert broker["ports"] == ["${MQTT_ADDRESS:-127.0.0.1}:1883:1883"]
