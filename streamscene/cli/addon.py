"""`addon`: `listen`, with the cameras of a Home Assistant add-on's options and the broker that its Supervisor names."""

import os
import sys
import time
from argparse import Namespace
from pathlib import Path
from typing import Annotated, Any

import msgspec

from streamscene.cli import complain
from streamscene.cli.listen import listen
from streamscene.cli.parser import parse
from streamscene.config import Table, checked, load_config, read_text
from streamscene.errors import InputError, StreamsceneError
from streamscene.history.database import default_data_dir
from streamscene.net.address import Address, is_url, parse_address
from streamscene.net.backoff import Backoff
from streamscene.net.supervisor import ask_for_broker

_TOKEN_VARIABLE = "SUPERVISOR_TOKEN"
_Password = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]*$")]  # which a variable can hold


class Camera(Table, frozen=True, kw_only=True):
    name: str
    url: str
    username: str = ""  # a field that was emptied is "", and one that was never filled is absent
    password: _Password = ""


class Options(Table, frozen=True, kw_only=True):
    """The `schema` of config.yaml."""

    cameras: tuple[Camera, ...]


def addon(args: Namespace) -> int:
    token = os.environ.get(_TOKEN_VARIABLE)
    if not token:
        raise StreamsceneError(f"{_TOKEN_VARIABLE} is not set, so this is no Home Assistant add-on; use `listen`")
    options = _read_options(Path(args.options))
    if args.user:
        _become(args.user, default_data_dir())
    settings_file = args.config if os.path.lexists(args.config) else None
    fixed: dict[str, Any] = {}
    if options.cameras:
        fixed["streams"] = [_stream(camera, number) for number, camera in enumerate(options.cameras, 1)]
    config = load_config(settings_file, **fixed)
    if not config.streams:
        raise StreamsceneError("there is no camera; add one on the add-on's Configuration tab")
    if config.mqtt is None:
        broker = _wait_for_broker(parse_address(args.supervisor), token)
        fixed["mqtt"] = {"url": str(broker), **_login(broker.username, broker.password, "ADDON_MQTT_PASSWORD")}
    listen_args = parse(["listen"])
    listen_args.config = settings_file
    listen_args.fixed_settings = fixed
    return listen(listen_args)


def _read_options(path: Path) -> Options:
    try:
        values = msgspec.json.decode(read_text(path))
    except msgspec.DecodeError as error:
        raise StreamsceneError(f"{path}: {error}") from None
    return checked(Options, values, "the add-on's options")


def _become(user: str, data_dir: Path) -> None:
    """Give the data folder to that user, since a restored backup may be root's, and give up being root."""
    if sys.platform == "win32":
        raise StreamsceneError("Windows cannot change users; leave out --user")
    import pwd

    try:
        account = pwd.getpwnam(user)
    except KeyError:
        raise StreamsceneError(f"there is no user {user!r}; give another --user") from None
    if os.geteuid() != 0:
        raise StreamsceneError("only root can change users; leave out --user")
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    for folder, _, files in os.walk(data_dir):
        for path in (folder, *(os.path.join(folder, name) for name in files)):
            os.lchown(path, account.pw_uid, account.pw_gid)
    os.setgroups([])
    os.setgid(account.pw_gid)
    os.setuid(account.pw_uid)
    os.environ["HOME"] = account.pw_dir


def _stream(camera: Camera, number: int) -> dict[str, str]:
    if not is_url(camera.url):
        raise StreamsceneError(f"camera {number}: its address must begin with a scheme, as in rtsp://HOST/PATH")
    login = _login(camera.username, camera.password, f"ADDON_CAMERA_{number}_PASSWORD")
    return {"name": camera.name.strip(), "source": camera.url.strip(), **login}


def _login(username: str | None, password: str | None, variable: str) -> dict[str, str]:
    """Settings take a password by way of a variable."""
    login = {}
    if username:
        login["username"] = username
    if password:
        os.environ[variable] = password
        login["password_env"] = variable
    return login


def _wait_for_broker(supervisor: Address, token: str) -> Address:
    """The broker's add-on may be starting too, or be installed later. Each reason is told once."""
    backoff = Backoff()
    problem = ""
    while True:
        try:
            return ask_for_broker(supervisor, token)
        except InputError as error:
            if str(error) != problem:
                complain(f"waiting for a broker; start the Mosquitto broker add-on (asking the Supervisor: {error})")
            problem = str(error)
        time.sleep(backoff.next_wait_s())
