"""The socket of a server of ours."""

import socket

from streamscene.errors import StreamsceneError


def listening_socket(host: str, port: int, what: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise StreamsceneError(f"cannot serve {what}: {error.strerror}; give another port or host") from None
