"""`health`: whether the `listen` of a data folder is running, keeping up, and hearing something."""

import threading
from argparse import Namespace
from concurrent.futures import Future
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client

import msgspec

from streamscene.cli.settings import settings
from streamscene.errors import StreamsceneError
from streamscene.files import printable
from streamscene.history.database import default_data_dir
from streamscene.sinks.dashboard.channel import Card, cards_in, not_running
from streamscene.sinks.dashboard.health import QUESTION, Health, StreamHealth


def health(args: Namespace) -> None:
    data_dir = settings(args).data_dir or default_data_dir()
    answers = [_ask_within(card, args.timeout) for card in cards_in(data_dir).values()]
    running = [answer for answer in answers if answer is not None]
    if not running:
        raise not_running(data_dir)
    for answer in running:
        for stream in answer.streams:
            print(printable(f"{stream.name}: {_in_words(stream)}"))
    for answer in running:
        if answer.problem:
            raise StreamsceneError(answer.problem)


def _in_words(stream: StreamHealth) -> str:
    if stream.pause_reason:
        return stream.pause_reason
    return "online" if stream.online else f"offline: {stream.offline_reason}"


def _ask_within(card: Card, timeout_s: float) -> Health | None:
    """None if that `listen` is gone. A thread asks, since a connection takes no time limit."""
    answer: Future[Health] = Future()

    def ask() -> None:
        try:
            with Client(card.address, authkey=card.key) as connection:
                connection.send_bytes(QUESTION)
                answer.set_result(msgspec.json.decode(connection.recv_bytes(), type=Health))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, name="health", daemon=True).start()
    try:
        return answer.result(min(timeout_s, threading.TIMEOUT_MAX))
    except ConnectionRefusedError, FileNotFoundError:
        return None
    except TimeoutError:
        raise StreamsceneError(f"`listen` has not answered for {timeout_s:g} s; restart it") from None
    except OSError, EOFError, AuthenticationError, msgspec.DecodeError:
        raise StreamsceneError("`listen` gave no answer; it may be ending, or have too many dashboards") from None
