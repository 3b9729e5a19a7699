"""Joining a Ray cluster that is already running."""

import logging
import socket
import sys

import ray

from streamscene.errors import StreamsceneError

_ANSWER_WAIT_S = 5.0
_WORKER_ENVIRONMENT = {"env_vars": {"OPENBLAS_NUM_THREADS": "1", "ORT_DISABLE_TELEMETRY": "1"}}


def connect(address: str) -> int:
    """Join the cluster, and give the number of its nodes."""
    sys.stdout = sys.stderr  # Ray prints its news there; our own outputs hold on to the real one
    try:
        if address != "auto":
            _check_that_it_answers(address)
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, runtime_env=_WORKER_ENVIRONMENT)
    except OSError, ValueError:
        raise StreamsceneError(f"no Ray cluster answers at {address}; give HOST:PORT of its head") from None
    nodes = ray.nodes()  # type: ignore[no-untyped-call]
    return len([node for node in nodes if node["Alive"]])


def _check_that_it_answers(address: str) -> None:
    """Ray itself would try for minutes."""
    host, _, port = address.removeprefix("ray://").rpartition(":")
    socket.create_connection((host.strip("[]"), int(port)), timeout=_ANSWER_WAIT_S).close()
