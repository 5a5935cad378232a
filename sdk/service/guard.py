"""What a request must pass before it costs anything: its host and origin, the token, its size and the load."""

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
# These hold nothing of the site's. Every other route needs the token, where one is set.
_PUBLIC_PATHS = {"/", "/health", "/openapi.json", "/font.otf"}
_PUBLIC_FOLDER = "/page/"


class Guard:
    """ASGI middleware that refuses what the server must not answer, and meters the bodies of the rest."""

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
        if scope["method"] != "POST":  # its body is never read, and its answer may take long to download
            return await self._app(scope, receive, send)
        size, deadline = 0, asyncio.get_running_loop().time() + _UPLOAD_SECONDS

        async def metered() -> Message:
            nonlocal size
            try:
                message = await asyncio.wait_for(receive(), deadline - asyncio.get_running_loop().time())
            except asyncio.TimeoutError:
                raise HTTPException(408, f"the upload took over {_UPLOAD_SECONDS} seconds") from None
            except asyncio.CancelledError:
                raise HTTPException(503, "the server is stopping") from None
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
        refusal = self._check_token(request, self._token) if self._token else self._check_caller_is_local(request)
        if refusal or request.method != "POST":
            return refusal
        if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return _too_large()
        return _busy() if self._in_flight >= MAX_IN_FLIGHT else None

    def _check_token(self, request: Request, token: str) -> HTTPException | None:
        path = request.scope["path"]
        if request.method in ("GET", "HEAD") and (path in _PUBLIC_PATHS or path.startswith(_PUBLIC_FOLDER)):
            return None
        scheme, _, given = request.headers.get("authorization", "").encode("latin-1").partition(b" ")
        if scheme.lower() != b"bearer":
            problem = "send the token as `Authorization: Bearer TOKEN`"
        elif not secrets.compare_digest(given.strip(), token.encode(errors="surrogateescape")):
            problem = "the token is wrong"
        else:
            return None
        return HTTPException(401, problem, {"WWW-Authenticate": "Bearer"})

    def _check_caller_is_local(self, request: Request) -> HTTPException | None:
        # Any web page in a local browser can send a request here, under its own origin or by pointing its own
        # name at 127.0.0.1.
        if request.url.hostname not in self._hosts:
            return HTTPException(403, "with no token, the server answers only as localhost; set EDGESIGHT_TOKEN")
        own_origin = f"http://{request.headers.get('host')}"
        if request.headers.get("origin", own_origin) != own_origin:
            return HTTPException(403, "with no token, the server answers no other web page; set EDGESIGHT_TOKEN")
        return None


def _too_large() -> HTTPException:
    return HTTPException(413, f"the body is over {MAX_BODY_BYTES // 10**6} MB; send a smaller picture")


def _busy() -> HTTPException:
    return HTTPException(503, "the server is busy; try again", {"Retry-After": "1"})
