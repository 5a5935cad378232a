"""The routes."""

import asyncio
import base64
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import cv2
from fastapi import FastAPI, HTTPException, Query, Request
from fastapi.responses import FileResponse, JSONResponse, Response
from starlette.requests import ClientDisconnect

import sdk
from sdk.errors import ImageError
from sdk.media.drawing import draw
from sdk.media.font import FONT_FILE
from sdk.media.pictures import load_image
from sdk.plates.reader import PlateReader
from sdk.results import Classification, Plate, to_record
from sdk.runtime.devices import usable_cores
from sdk.service.guard import Guard
from sdk.vision.classifier import Classifier

_BYTES = {"type": "string", "format": "binary"}
_UPLOAD = {
    "requestBody": {
        "required": True,
        "content": {
            "application/octet-stream": {"schema": _BYTES},
            "multipart/form-data": {"schema": {"type": "object", "properties": {"file": _BYTES}}},
        },
    }
}
_PAGE_POLICY = "default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'"


@dataclass
class Plates:
    plates: list[Plate]


def create_app(
    reader: PlateReader, classifiers: dict[str, Classifier], *, token: str | None = None, host: str = "127.0.0.1"
) -> FastAPI:
    # FastAPI's documentation pages load scripts from elsewhere; /openapi.json stays.
    app = FastAPI(title="edgesight", version=sdk.__version__, docs_url=None, redoc_url=None)
    app.add_middleware(Guard, token=token, host=host)
    pool = ThreadPoolExecutor(usable_cores())

    async def answer(request: Request, work: Callable[[bytes], dict[str, Any]]) -> Response:
        try:
            return JSONResponse(await asyncio.wrap_future(pool.submit(work, await _upload(request))))
        except ImageError as error:
            is_form = "urlencoded" in request.headers.get("content-type", "")
            raise HTTPException(400, f"{error}{' (curl needs --data-binary, not -d)' if is_form else ''}") from error
        except ClientDisconnect:
            return Response(status_code=400)

    def classifier(name: str) -> Classifier:
        if name not in classifiers:
            raise HTTPException(404, f"there is no such classifier; choose from {', '.join(classifiers)}")
        return classifiers[name]

    @app.post("/plates", response_model=Plates, openapi_extra=_UPLOAD)
    async def plates(request: Request) -> Response:
        """The plates in a picture, best first."""
        if request.query_params:  # a caller must not believe that ?min_score= was applied
            raise HTTPException(422, "/plates takes no parameters; give the reader's options to `serve`")
        return await answer(request, lambda picture: to_record(reader.predict(picture)))

    @app.post("/classify/{name}", response_model=Classification, openapi_extra=_UPLOAD)
    async def classify(request: Request, name: str, top_k: Annotated[int, Query(ge=1)] = 3) -> Response:
        """A picture's class."""
        chosen = classifier(name)
        return await answer(request, lambda picture: to_record(chosen.predict(picture, top_k=top_k)))

    @app.post("/preview/{name}", include_in_schema=False)
    async def preview(request: Request, name: str) -> Response:
        predictor = reader if name == "plates" else classifier(name)

        def work(picture: bytes) -> dict[str, Any]:
            image = load_image(picture)
            result = predictor.predict(image)
            drawing = cv2.imencode(".jpg", draw(image, result))[1].tobytes()
            return to_record(result) | {"drawing": base64.b64encode(drawing).decode()}

        return await answer(request, work)

    @app.get("/health")
    async def health() -> dict[str, Any]:
        """That the server is up, and what it serves."""
        return {"status": "ok", "device": reader.device, "classifiers": list(classifiers), "needs_token": bool(token)}

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(Path(__file__).with_name("page.html"), headers={"Content-Security-Policy": _PAGE_POLICY})

    @app.get("/font.otf", include_in_schema=False)
    async def font() -> Response:
        return FileResponse(FONT_FILE)

    return app


async def _upload(request: Request) -> bytes:
    if not request.headers.get("content-type", "").startswith("multipart/form-data"):
        return await request.body()
    async with request.form(max_files=1, max_fields=8) as form:
        for value in form.values():
            if not isinstance(value, str):
                return await value.read()
    raise HTTPException(400, "the form has no file; send the picture as the field `file`")
