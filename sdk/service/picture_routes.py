"""The routes that take a picture and give what a model sees in it."""

import asyncio
import base64
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from fastapi.responses import JSONResponse, Response
from starlette.requests import ClientDisconnect

from sdk.errors import ImageError, SdkError
from sdk.media.drawing import draw
from sdk.media.frame import Frame
from sdk.media.pictures import count_pixels, open_frame
from sdk.plates.reader import PlateReader
from sdk.results import Classification, Detection, Line, Plate, to_record
from sdk.runtime.cores import usable_cores
from sdk.service.catalogue import Catalogue
from sdk.service.parameters import only
from sdk.service.pixel_budget import PixelBudget
from sdk.service.snapshots import encode_jpeg

Record = dict[str, Any]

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
_PREVIEW_SIDE = 2048  # pixels; no screen shows more


@dataclass
class Plates:
    """The answer of `/plates`."""

    plates: list[Plate]


@dataclass
class Detections:
    """The answer of `/detect`."""

    detections: list[Detection]


def picture_routes(reader: PlateReader, catalogue: Catalogue) -> APIRouter:
    """`/plates`, `/classify`, `/detect` and `/read`, and the page's `/preview` of each."""
    router = APIRouter()
    answer = _Workers().answer
    no_parameters = [Depends(only())]

    def model(task: str, name: str) -> Callable[[], Any]:
        """A function that gives the predictor, so that a worker loads it and not the event loop."""
        if name not in catalogue.names(task):
            raise HTTPException(404, f"there is no such model; choose from {', '.join(catalogue.names(task))}")
        return lambda: catalogue.predictor(task, name)

    @router.post("/plates", response_model=Plates, openapi_extra=_UPLOAD, dependencies=no_parameters)
    async def plates(request: Request) -> Response:
        """The plates in a picture, best first. The reader's options are flags of `serve`."""
        return await answer(request, lambda frame: to_record(reader.predict(frame)))

    @router.post("/classify/{name}", response_model=Classification, openapi_extra=_UPLOAD)
    async def classify(request: Request, name: str, top_k: Annotated[int, Query(ge=1)] = 3) -> Response:
        """A picture's class."""
        classifier = model("classify", name)
        return await answer(request, lambda frame: to_record(classifier().predict(frame, top_k=top_k)))

    @router.post("/detect/{name}", response_model=Detections, openapi_extra=_UPLOAD, dependencies=no_parameters)
    async def detect(request: Request, name: str) -> Response:
        """The objects in a picture, best first."""
        detector = model("detect", name)
        return await answer(request, lambda frame: to_record(detector().predict(frame), "detections"))

    @router.post("/read/{name}", response_model=Line, openapi_extra=_UPLOAD, dependencies=no_parameters)
    async def read(request: Request, name: str) -> Response:
        """The text in a picture of one line."""
        line_reader = model("read", name)
        return await answer(request, lambda frame: to_record(line_reader().predict(frame)))

    @router.post("/preview/plates", include_in_schema=False)
    async def preview_plates(request: Request) -> Response:
        return await answer(request, lambda frame: _with_drawing(reader, frame, "plates"))

    @router.post("/preview/{task}/{name}", include_in_schema=False)
    async def preview(request: Request, task: str, name: str) -> Response:
        predictor = model(task, name)
        return await answer(request, lambda frame: _with_drawing(predictor(), frame, "detections"))

    return router


class _Workers:
    """One thread a core, which decode and predict within one budget of pixels."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(usable_cores())
        self._budget = PixelBudget()

    async def answer(self, request: Request, work: Callable[[Frame], Record]) -> Response:
        try:
            return JSONResponse(await asyncio.wrap_future(self._pool.submit(self._run, work, await _upload(request))))
        except ImageError as error:
            is_form = "urlencoded" in request.headers.get("content-type", "")
            raise HTTPException(400, f"{error}{' (curl needs --data-binary, not -d)' if is_form else ''}") from error
        except SdkError as error:  # the model cannot be loaded or run
            raise HTTPException(500, str(error)) from error
        except MemoryError as error:
            raise HTTPException(413, "the server has too little memory for this picture; send a smaller one") from error
        except ClientDisconnect:
            return Response(status_code=400)

    def _run(self, work: Callable[[Frame], Record], picture: bytes) -> Record:
        with self._budget.hold(count_pixels(picture)):
            return work(open_frame(picture))


def _with_drawing(predictor: Any, frame: Frame, key: str) -> Record:
    result = predictor.predict(frame)
    drawing = encode_jpeg(draw(frame, result), _PREVIEW_SIDE)
    return to_record(result, key) | {"drawing": base64.b64encode(drawing).decode()}


async def _upload(request: Request) -> bytes:
    if not request.headers.get("content-type", "").startswith("multipart/form-data"):
        return await request.body()
    async with request.form(max_files=1, max_fields=8) as form:
        for value in form.values():
            if not isinstance(value, str):
                return await value.read()
    raise HTTPException(400, "the form has no file; send the picture as the field `file`")
