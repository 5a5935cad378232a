"""What a request must pass before it costs anything: its host, the token, its size and the load."""

import asyncio
import secrets

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 64_000_000
MAX_IN_FLIGHT = 64
_MAX_HELD_BYTES = 512_000_000  # of all bodies together
_UPLOAD_SECONDS = 120


class Guard:
    def __init__(self, app: ASGIApp, token: str | None, host: str) -> None:
        self._app, self._token = app, token
        self._hosts = {"localhost", "127.0.0.1", "::1", host}
        self._in_flight = self._held = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        refusal = self._refusal(Request(scope))
        if refusal:
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            return await response(scope, receive, send)
        size, deadline = 0, asyncio.get_running_loop().time() + _UPLOAD_SECONDS

        async def metered() -> Message:
            nonlocal size
            try:
                message = await asyncio.wait_for(receive(), deadline - asyncio.get_running_loop().time())
            except asyncio.TimeoutError:
                raise HTTPException(408, f"the upload took over {_UPLOAD_SECONDS} seconds") from None
            length = len(message.get("body", b""))
            size, self._held = size + length, self._held + length
            if size > MAX_BODY_BYTES:
                raise _too_large()
            if self._held > _MAX_HELD_BYTES:
                raise _busy()
            return message

        self._in_flight += 1
        try:
            await self._app(scope, metered, send)
        finally:
            self._in_flight, self._held = self._in_flight - 1, self._held - size

    def _refusal(self, request: Request) -> HTTPException | None:
        # With no token, a web page could reach this server by pointing its own name at 127.0.0.1.
        if not self._token and request.url.hostname not in self._hosts:
            return HTTPException(403, "with no token, the server answers only as localhost; set EDGESIGHT_TOKEN")
        if request.method != "POST":
            return None
        given = request.headers.get("authorization", "").encode("latin-1")
        if self._token and not secrets.compare_digest(given, f"Bearer {self._token}".encode()):
            return HTTPException(401, "send the token as `Authorization: Bearer TOKEN`", {"WWW-Authenticate": "Bearer"})
        if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return _too_large()
        return _busy() if self._in_flight >= MAX_IN_FLIGHT else None


def _too_large() -> HTTPException:
    return HTTPException(413, f"the body is over {MAX_BODY_BYTES // 10**6} MB; send a smaller picture")


def _busy() -> HTTPException:
    return HTTPException(503, "the server is busy; try again", {"Retry-After": "1"})
