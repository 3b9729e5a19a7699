"""`dashboard`: the dashboard of a `listen` that is already running."""

import asyncio
import signal
import sys
from argparse import Namespace
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection
from pathlib import Path

import msgspec

from streamscene.cli import complain
from streamscene.cli.settings import settings
from streamscene.errors import StreamsceneError, unknown
from streamscene.history.database import default_data_dir
from streamscene.sinks.dashboard.channel import Card, cards_in, is_answering, not_running
from streamscene.sinks.dashboard.exchange import Glance, Picture
from streamscene.sinks.dashboard.screen import Screen

_ANSWER_WAIT_S = 15.0
_POLL_S = 0.005


def dashboard(args: Namespace) -> None:
    card = _chosen_card(settings(args).data_dir or default_data_dir(), args.stream)
    if not sys.stdout.isatty():
        raise StreamsceneError("the dashboard needs a terminal; to read what was heard, use `streamscene history`")
    try:
        connection = Client(card.address, authkey=card.key)
    except OSError, EOFError, AuthenticationError:
        raise StreamsceneError("`listen` did not let this terminal in; close some of its other dashboards") from None
    try:
        with connection:
            asyncio.run(_show(connection))
    except TimeoutError:
        raise StreamsceneError(f"`listen` has not answered for {_ANSWER_WAIT_S:.0f} s") from None
    except EOFError, ConnectionError:
        complain("`listen` has ended")
    except msgspec.DecodeError:
        raise StreamsceneError("that `listen` is of another version; restart it") from None


def _chosen_card(data_dir: str | Path, stream: str | None) -> Card:
    cards = [card for card in cards_in(data_dir).values() if is_answering(card)]
    if not cards:
        raise not_running(data_dir)
    chosen = [card for card in cards if stream is None or stream in card.streams]
    if stream and not chosen:
        raise unknown("stream", stream, [name for card in cards for name in card.streams])
    if len(chosen) > 1 and stream is None:
        choices = " or ".join(card.streams[0] for card in chosen)
        raise StreamsceneError(f"`listen` is running {len(chosen)} times; give --stream {choices}")
    return chosen[0]


async def _show(connection: Connection) -> None:
    async def picture_for(glance: Glance) -> Picture:
        connection.send_bytes(msgspec.json.encode(glance))
        async with asyncio.timeout(_ANSWER_WAIT_S):
            while not connection.poll():
                await asyncio.sleep(_POLL_S)
        return msgspec.json.decode(connection.recv_bytes(), type=Picture)

    screen = Screen()
    signal.signal(signal.SIGTERM, lambda *_: screen.close())  # so that the terminal is put back as it was
    await screen.show(picture_for)
