"""The HTTP application: the page, the picture routes and, where there is one, the site's routes."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastapi import FastAPI, HTTPException
from fastapi.responses import FileResponse, Response

import sdk
from sdk.media.font import FONT_FILE
from sdk.plates.reader import PlateReader
from sdk.service.catalogue import Catalogue
from sdk.service.guard import Guard
from sdk.service.picture_routes import picture_routes

if TYPE_CHECKING:
    from sdk.service.site import Site

_PAGE = Path(__file__).with_name("page")
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'",
    "Cache-Control": "no-cache",  # an upgrade must not leave a browser with old scripts
}
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css"}  # Windows' registry can have them wrong


def create_app(
    reader: PlateReader,
    catalogue: Catalogue,
    site: "Site | None" = None,
    *,
    token: str | None = None,
    host: str = "127.0.0.1",
) -> FastAPI:
    """The ASGI application. `host` is the address that it listens on; the caller starts and stops the site."""
    # FastAPI's documentation pages load scripts from elsewhere; /openapi.json stays.
    app = FastAPI(title="edgesight", version=sdk.__version__, docs_url=None, redoc_url=None)
    app.add_middleware(Guard, token=token, host=host)
    app.include_router(picture_routes(reader, catalogue))
    if site:
        from sdk.service.site_routes import site_routes

        app.include_router(site_routes(site))
    assets = {path.name: path for path in _PAGE.iterdir() if path.suffix in _MEDIA_TYPES}

    @app.get("/health")
    async def health() -> dict[str, Any]:
        """That the server is up, and what it serves. The status is "degraded" while a site's store has trouble."""
        return {
            "status": "degraded" if site and site.store.problem else "ok",
            "device": reader.device,
            "classifiers": catalogue.names("classify"),
            "detectors": catalogue.names("detect"),
            "readers": catalogue.names("read"),
            "site": site is not None,
            "needs_token": bool(token),
        }

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_PAGE / "index.html", headers=_PAGE_HEADERS)

    @app.get("/page/{name}", include_in_schema=False)
    async def asset(name: str) -> Response:
        if name not in assets:
            raise HTTPException(404)
        return FileResponse(assets[name], headers=_PAGE_HEADERS, media_type=_MEDIA_TYPES[assets[name].suffix])

    @app.get("/font.otf", include_in_schema=False)
    async def font() -> Response:
        return FileResponse(FONT_FILE)

    @app.get("/token", include_in_schema=False, status_code=204)
    async def check_token() -> None:
        """Lets the page try a token: the guard refuses a wrong one."""

    return app
