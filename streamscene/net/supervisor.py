"""Asking Home Assistant's Supervisor for the MQTT broker, which another add-on has announced to it."""

from contextlib import closing

import msgspec

from streamscene.errors import InputError
from streamscene.net.address import Address
from streamscene.net.body import Body
from streamscene.net.http import Web

_MAX_ANSWER_BYTES = 2**16


class _Service(msgspec.Struct, frozen=True):
    host: str
    port: int
    ssl: bool = False
    username: str | None = None
    password: str | None = None


class _Answer(msgspec.Struct, frozen=True):
    data: _Service


def ask_for_broker(supervisor: Address, token: str) -> Address:
    """Raises InputError. While no add-on provides a broker, the Supervisor answers 400."""
    web = Web(None, ca_file=None, redirects=False)  # a redirect would take the token along
    with closing(Body(web.open(f"{supervisor}/services/mqtt", {"Authorization": f"Bearer {token}"}))) as body:
        answer = body.read(_MAX_ANSWER_BYTES)
    try:
        service = msgspec.json.decode(answer, type=_Answer).data
    except msgspec.DecodeError, UnicodeError:
        raise InputError("its answer has no host and port") from None
    scheme = "mqtts" if service.ssl else "mqtt"
    return Address(scheme, service.host, service.port, rest="", username=service.username, password=service.password)
