"""Middleware that lets nothing through to the dashboard without the join code."""

import html
import time
from collections import deque
from pathlib import Path
from string import Template
from urllib.parse import parse_qs, quote

from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from irt_core.classroom.room import COOKIE, Room
from irt_core.errors import WorkbenchError

MOST_WRONG, _WINDOW_SECONDS = 30, 60  # a whole room may be behind one address
_COOKIE_SECONDS = 7 * 86_400
_LONGEST_FORM = 1_000
_OPEN = "/_stcore/health"
_PAGE = Template(Path(__file__).with_name("join.html").read_text(encoding="utf-8"))


class Gate:
    def __init__(self, app: ASGIApp, room: Room) -> None:
        self._app, self._room = app, room
        self._wrong: deque[tuple[float, str]] = deque()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer: ASGIApp = self._app
        if scope["type"] != "lifespan" and scope["path"] != _OPEN:
            joined = self._room.knows(HTTPConnection(scope).cookies.get(COOKIE, ""))
            if scope["type"] == "websocket":
                answer = self._app if joined else WebSocketClose(1008)
            elif scope["method"] == "POST" and "_stcore" not in scope["path"]:
                request = Request(scope, receive)
                # The form may still be open in a second tab of somebody who has joined.
                answer = _back_to(request) if joined else await self._join(request)
            elif not joined:
                answer = _form()
        await answer(scope, receive, send)

    async def _join(self, request: Request) -> Response:
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > _LONGEST_FORM:
                return _form("That is too long for a code.", 413)
        who, now = request.client.host if request.client else "", time.monotonic()
        while self._wrong and self._wrong[0][0] < now - _WINDOW_SECONDS:
            self._wrong.popleft()
        if sum(host == who for _, host in self._wrong) >= MOST_WRONG:
            return _form("There were too many wrong codes. Wait a minute, and try again.", 429)
        if not self._room.admits(parse_qs(body.decode("latin-1")).get("code", [""])[0]):
            self._wrong.append((now, who))
            return _form("That is not this class's code. Check it, and try again.")
        try:
            token = self._room.join()
        except WorkbenchError as error:
            return _form(str(error))
        response, secure = _back_to(request), request.url.scheme == "https"
        response.set_cookie(COOKIE, token, _COOKIE_SECONDS, secure=secure, httponly=True)
        return response


def _back_to(request: Request) -> Response:
    """The address that was asked for, so that a link to a lesson works before joining too."""
    path, query = quote(request.scope["path"].lstrip("/")), request.url.query
    return RedirectResponse(f"/{path}{'?' * bool(query)}{query}", 303)


def _form(problem: str = "", status: int = 403) -> Response:
    page = _PAGE.substitute(problem=html.escape(problem))
    return HTMLResponse(page, status, {"Cache-Control": "no-store"})
