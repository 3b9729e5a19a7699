"""What stands around the add-on: the compose file's broker, and a mock of Home Assistant's Supervisor."""

import json
import os
from pathlib import Path

from tests.running import start, until
from tests.servers import PASSWORD, Mosquitto, Server, answer, answers, scripted_server
from tests.sounds import ROOT, program

TOKEN = "t0k3n-m4rk3r"
SERVICE = "/services/mqtt"
NO_BROKER = answer('{"result": "error", "message": "Service not enabled"}', status="HTTP/1.0 400 Bad Request")
BROKER_PASSWORD = f"{PASSWORD}: $HOME 'é\\n"


class ComposeBroker(Mosquitto):
    """Mosquitto, started by the compose file's own script."""

    def __init__(self, stack):
        Server.__init__(self, stack)
        self.secure, self.login = False, ("streamscene", BROKER_PASSWORD)
        self.log = self.folder / "log"

    def start(self):
        env = {
            "PATH": f"{Path(program('mosquitto')).parent}:{os.environ['PATH']}",
            "TMPDIR": str(self.folder),
            "MQTT_PASSWORD": BROKER_PASSWORD,
            "MQTT_LISTENER": f"{self.port} 127.0.0.1",
        }
        log = self.stack.enter_context(self.log.open("w"))
        script = (ROOT / "configs/compose/broker/start.sh").read_text()  # as text: that user may not reach the checkout
        user = "nobody" if os.getuid() == 0 else None
        self.process = start(self.stack, "sh", "-c", script, env=env, user=user, stdout=log, stderr=log)
        until(lambda: answers(self.port), self.log.read_text)
        return self


def announced(port, **more):
    """The Supervisor's answer once the Mosquitto add-on has started."""
    service = {"host": "127.0.0.1", "port": port, "ssl": False, "protocol": "3.1.1", "addon": "core_mosquitto"}
    login = {"username": "streamscene", "password": BROKER_PASSWORD}
    return answer(json.dumps({"result": "ok", "data": service | login | more}))


def supervisor(stack, *responses):
    server = scripted_server(stack)
    server.answers[SERVICE] = list(responses)
    return server


def write_options(folder, *cameras):
    """As the Supervisor writes them: for its own user alone."""
    path = folder / "options.json"
    path.write_text(json.dumps({"cameras": cameras}))
    path.chmod(0o600)
    return path
