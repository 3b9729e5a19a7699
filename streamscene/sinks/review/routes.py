"""The page's addresses. docs/review.md lists them."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from pathlib import Path

import msgspec
from aiohttp import web

from streamscene.config import Stream, catalogue_name
from streamscene.control.commands import MAX_COMMAND_BYTES, decode_command
from streamscene.control.controller import Controller
from streamscene.effects.thresholds import switched_on
from streamscene.errors import StreamsceneError, unknown
from streamscene.pages.document import document
from streamscene.pages.items import zone_name
from streamscene.sinks.review.answers import Answers
from streamscene.sinks.review.guard import HEADERS, Guard
from streamscene.sinks.review.links import Links
from streamscene.sinks.review.now import StreamNow
from streamscene.sinks.review.pictures import clip_png

MAX_WAITING = 200  # questions for the history; further ones are refused
_YEARS = range(1971, 9000)

_Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


def clip_address(token: str) -> str:
    return f"/clip/{token}.flac"


class Routes:
    def __init__(self, controller: Controller, guard: Guard, links: Links, now: Mapping[str, StreamNow]) -> None:
        self._controller = controller
        self._guard = guard
        self._links = links
        self._now = now
        self._answers = Answers(controller.switchboard, links)
        # One thread, so that watchers take turns with each other and not with the analysis.
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="review")
        self._waiting = 0

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    def application(self) -> web.Application:
        app = web.Application(middlewares=[self._guarded], client_max_size=MAX_COMMAND_BYTES)
        app.add_routes(
            [
                web.get("/", self._page, name="page"),
                web.get(clip_address("{token}"), self._clip, name="clip"),
                web.get("/picture/{token}.png", self._picture),
                web.get(r"/sketch/{number:[0-9]{1,15}}.png", self._sketch),
                web.get("/api/now", self._streams_now),
                web.get("/api/day", self._day),
                web.get("/api/counts", self._counts),
                web.get("/api/categories", self._categories),
                web.get("/api/corrections", self._corrections),
                web.post("/api/command", self._command),
            ]
        )
        app.on_response_prepare.append(_add_headers)
        return app

    @web.middleware
    async def _guarded(self, request: web.Request, handler: _Handler) -> web.StreamResponse:
        name = request.match_info.route.name
        self._guard.check_host(request)
        self._guard.check_site(request, may_be_linked=name in ("page", "clip"))
        if name != "clip":  # its link is its own key
            self._guard.check_login(request)
        try:
            return await handler(request)
        except StreamsceneError as refusal:
            raise web.HTTPBadRequest(text=str(refusal).encode(errors="replace").decode()) from None

    async def _beside[**P, T](self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        if self._waiting >= MAX_WAITING:
            raise web.HTTPServiceUnavailable(text=f"{MAX_WAITING} questions are waiting; try again")
        self._waiting += 1
        try:
            return await asyncio.wrap_future(self._thread.submit(work, *args, **kwargs))
        finally:
            self._waiting -= 1

    def _stream(self, request: web.Request) -> Stream:
        name = request.query.get("stream", "")
        stream = self._controller.switchboard.settings_of(name)
        if stream is None:
            raise unknown("stream", name, self._controller.state)
        return stream

    def _clip_path(self, request: web.Request) -> Path:
        path = self._links.path(request.match_info["token"])
        if path is None:
            raise web.HTTPNotFound(text="There is no such clip. Old ones are deleted to make room.")
        return path

    async def _page(self, request: web.Request) -> web.Response:
        return _compressed(document("review").encode(), "text/html")

    async def _clip(self, request: web.Request) -> web.FileResponse:
        return web.FileResponse(self._clip_path(request), headers={"Content-Type": "audio/flac"})

    async def _picture(self, request: web.Request) -> web.Response:
        return web.Response(body=await self._beside(clip_png, self._clip_path(request)), content_type="image/png")

    async def _sketch(self, request: web.Request) -> web.Response:
        picture = await self._beside(self._answers.sketch, int(request.match_info["number"]))
        if picture is None:
            return web.Response(status=204)  # it is too old, or someone spoke
        return web.Response(body=picture, content_type="image/png")

    async def _streams_now(self, request: web.Request) -> web.Response:
        config, state, zone = self._controller.switchboard.config, self._controller.state, self._answers.zone
        streams = [
            {
                "name": stream.name,
                "now": self._now[stream.name].shown(switched_on(stream)),
                "controls": state[stream.name],
            }
            for stream in config.streams
        ]
        today = datetime.now(zone).date()
        return _json({"now_unix": time.time(), "today": today, "zone": zone_name(zone), "streams": streams})

    async def _day(self, request: web.Request) -> web.Response:
        return _json(await self._beside(self._answers.day, self._stream(request), _day_in(request)))

    async def _counts(self, request: web.Request) -> web.Response:
        return _json(await self._beside(self._answers.counts, self._stream(request), _day_in(request)))

    async def _categories(self, request: web.Request) -> web.Response:
        return _json(await self._beside(self._answers.categories, catalogue_name(self._stream(request))))

    async def _corrections(self, request: web.Request) -> web.Response:
        return _json(await self._beside(self._answers.corrections))

    async def _command(self, request: web.Request) -> web.Response:
        if request.content_type != "application/json":  # which no other site can send without asking first
            raise web.HTTPUnsupportedMediaType(text="send a command as application/json")
        return _json({"reply": await self._controller.send(decode_command(await request.read()))})


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)


def _day_in(request: web.Request) -> date:
    try:
        day = date.fromisoformat(request.query.get("day", ""))
    except ValueError:
        day = date.min
    if day.year not in _YEARS:
        raise StreamsceneError("give a day such as 2027-01-31")
    return day


def _json(answer: object) -> web.Response:
    return _compressed(msgspec.json.encode(answer), "application/json")


def _compressed(body: bytes, content_type: str) -> web.Response:
    response = web.Response(body=body, content_type=content_type, charset="utf-8")
    response.enable_compression()
    return response
