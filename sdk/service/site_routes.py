"""The routes of a site: its status, its events and their snapshots, and its metrics."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, HTTPException, Query
from fastapi.responses import JSONResponse, Response, StreamingResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from sdk.errors import SdkError
from sdk.service.database import Event, StoreError
from sdk.service.metrics import registry_of
from sdk.service.parameters import only
from sdk.service.search import as_csv, find_events, find_snapshot
from sdk.service.site import Site
from sdk.service.snapshots import close_up

_DEFAULT_LIMIT, _HIGHEST_LIMIT = 100, 10_000
# No cache keeps a plate past its time, and no other site's page can embed a snapshot.
_PRIVATE = {"Cache-Control": "no-store", "Cross-Origin-Resource-Policy": "same-origin"}


def site_routes(site: Site) -> APIRouter:
    """They are plain functions, which FastAPI runs in threads, since SQLite blocks."""
    router = APIRouter()
    registry = registry_of(site)

    def snapshot_of(event_id: str) -> tuple[Event, bytes]:
        with _http_errors():
            found = find_snapshot(site.store.folder, event_id)
        if not found:
            raise HTTPException(404, "there is no such snapshot; it may have passed the store's limits")
        return found

    @router.get("/status")
    def status() -> Response:
        """The state of each camera, destination and list, and of the store."""
        with _http_errors():
            return JSONResponse(site.status(), headers=_PRIVATE)

    @router.get("/events", dependencies=[Depends(only("plate", "camera", "since", "until", "limit", "format"))])
    def events(
        plate: str | None = None,
        camera: str | None = None,
        since: str | None = None,
        until: str | None = None,
        limit: Annotated[int | None, Query(ge=1, le=_HIGHEST_LIMIT)] = None,
        format: Literal["json", "csv"] = "json",
    ) -> Response:
        """Stored events, newest first. By default, JSON has up to 100 and says if there are `more`; CSV has all."""
        with _http_errors():
            found = find_events(site.store.folder, plate, camera, since, until)
            if format == "csv":
                headers = _PRIVATE | {"Content-Disposition": 'attachment; filename="events.csv"'}
                return StreamingResponse(as_csv(islice(found, limit)), media_type="text/csv", headers=headers)
            newest = list(islice(found, limit or _DEFAULT_LIMIT))
            return JSONResponse({"events": newest, "more": next(found, None) is not None}, headers=_PRIVATE)

    @router.get("/events/{event_id}/snapshot.jpg", response_class=Response)
    def snapshot(event_id: str) -> Response:
        """The event's best frame, whole and with nothing drawn on it."""
        return Response(snapshot_of(event_id)[1], media_type="image/jpeg", headers=_PRIVATE)

    @router.get("/events/{event_id}/plate.jpg", response_class=Response)
    def plate_close_up(event_id: str) -> Response:
        """A small part of the snapshot, round the plate."""
        event, jpeg = snapshot_of(event_id)
        return Response(close_up(jpeg, event["plate"]["box"]), media_type="image/jpeg", headers=_PRIVATE)

    @router.get("/metrics", response_class=Response)
    def metrics() -> Response:
        """The status, for Prometheus."""
        with _http_errors():
            return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    return router


@contextmanager
def _http_errors() -> Iterator[None]:
    try:
        yield
    except SdkError as error:
        raise HTTPException(503 if isinstance(error, StoreError) else 422, str(error)) from error
